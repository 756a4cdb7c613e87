//! What USDC's state and logs say of authorized transfers (EIP-3009).

use std::{
    collections::{BTreeMap, HashMap},
    ops::RangeInclusive,
    sync::atomic::Ordering,
};

use alloy::{
    primitives::{B256, U256},
    rpc::types::{Filter, Log},
    sol,
    sol_types::{SolCall, SolEvent},
};
use anyhow::{Context, Result, anyhow};
use serde_json::json;
use shared_proto::{
    ids::{Address, Bytes32},
    money::Usdc,
    time::Timestamp,
    x402::Token,
};

use super::{Chain, ChainFailed, Declined, evm, ours};

/// In blocks: about an hour on Base.
pub(super) const MAX_LOG_SPAN: u64 = 2_000;
/// Nonces in one filter. Nodes take up to 1,000.
const MAX_NONCES: usize = 250;
/// In seconds: how far our clock may be ahead of the chain's.
const CLOCK_MARGIN: u64 = 3_600;

sol! {
    function balanceOf(address holder) returns (uint256);
    function authorizationState(address authorizer, bytes32 nonce) returns (bool);

    event Transfer(address indexed from, address indexed to, uint256 value);
    event AuthorizationUsed(address indexed authorizer, bytes32 indexed nonce);
    event AuthorizationCanceled(address indexed authorizer, bytes32 indexed nonce);
}

/// A transfer that was made by authorization.
#[derive(Debug, Clone)]
pub struct Moved {
    pub from: Address,
    pub to: Address,
    pub amount: Usdc,
    pub nonce: Bytes32,
    pub transaction: Bytes32,
    pub block: u64,
}

/// What a nonce was spent on.
pub enum Usage {
    Moved(Moved),
    Cancelled { block: u64 },
}

fn usdc(value: U256) -> Usdc {
    Usdc::from_micros(value.saturating_to())
}

/// Each `AuthorizationUsed` with the `Transfer` that the token emits next. A transaction can hold several
/// payments, so any matching `Transfer` would let one pass for two.
fn pair_up(token: &Token, logs: &[Log]) -> Vec<Moved> {
    let logs: Vec<_> =
        logs.iter().filter(|log| log.address() == evm(token.address) && !log.removed).collect();
    let pair = |pair: &[&Log]| {
        let used = AuthorizationUsed::decode_log_data(pair[0].data()).ok()?;
        let transfer =
            Transfer::decode_log_data(pair[1].data()).ok().filter(|log| log.from == used.authorizer)?;
        Some(Moved {
            from: ours(transfer.from),
            to: ours(transfer.to),
            amount: usdc(transfer.value),
            nonce: Bytes32(used.nonce.0),
            transaction: Bytes32(pair[0].transaction_hash?.0),
            block: pair[0].block_number?,
        })
    };
    logs.windows(2).filter_map(pair).collect()
}

impl Chain {
    async fn read<C: SolCall>(&self, token: &Token, call: C, block: Option<u64>) -> Result<C::Return> {
        self.call(token.address, &call, block).await?.context("USDC reverted a read").context(ChainFailed)
    }

    pub async fn balance(&self, token: &Token, holder: Address) -> Result<Usdc> {
        self.read(token, balanceOfCall { holder: evm(holder) }, None).await.map(usdc)
    }

    /// Whether the nonce was used or cancelled, as of `block` or else now.
    pub async fn is_spent(
        &self,
        token: &Token,
        from: Address,
        nonce: Bytes32,
        block: Option<u64>,
    ) -> Result<bool> {
        self.read(token, authorizationStateCall { authorizer: evm(from), nonce: nonce.0.into() }, block).await
    }

    /// The authorized transfers of one transaction, in order. `None` if the RPC does not know it.
    pub async fn moved_in(&self, token: &Token, transaction: Bytes32) -> Result<Option<Vec<Moved>>> {
        // Only what is needed, since a receipt's other fields differ between chains.
        #[derive(serde::Deserialize)]
        struct Receipt {
            logs: Vec<Log>,
        }
        let receipt: Option<Receipt> = self.ask("eth_getTransactionReceipt", json!([transaction])).await?;
        Ok(receipt.map(|receipt| pair_up(token, &receipt.logs)))
    }

    /// How many blocks are worth asking about at once.
    pub fn log_span(&self) -> u64 {
        self.log_span.load(Ordering::Relaxed)
    }

    /// In as many queries as the RPC needs.
    async fn logs(&self, filter: &Filter, blocks: RangeInclusive<u64>) -> Result<Vec<Log>> {
        let (mut logs, mut from, mut span) = (Vec::new(), *blocks.start(), self.log_span());
        while from <= *blocks.end() {
            let to = (from + span - 1).min(*blocks.end());
            match self
                .ask::<Vec<Log>>("eth_getLogs", json!([filter.clone().from_block(from).to_block(to)]))
                .await
            {
                Err(error) if error.is::<Declined>() && to > from => span = (to - from).div_ceil(2),
                found => {
                    logs.extend(found?.into_iter().filter(|log| !log.removed));
                    from = to + 1;
                }
            }
        }
        // It grows again, in case the refusals had another cause.
        self.log_span.store((span + span / 8 + 1).min(MAX_LOG_SPAN), Ordering::Relaxed);
        Ok(logs)
    }

    /// Finds what a spent nonce was spent on, searching back from the block `head` to the time `since`.
    pub async fn usage(
        &self,
        token: &Token,
        from: Address,
        nonce: Bytes32,
        head: u64,
        since: Timestamp,
    ) -> Result<Usage> {
        let filter = Filter::new()
            .address(evm(token.address))
            .event_signature(vec![AuthorizationUsed::SIGNATURE_HASH, AuthorizationCanceled::SIGNATURE_HASH])
            .topic1(evm(from).into_word())
            .topic2(B256::from(nonce.0));
        let lagging = || {
            anyhow!("the nonce {nonce} of {from} is spent, but it has no log of that").context(ChainFailed)
        };
        let mut last = head;
        loop {
            let first = last.saturating_sub(self.log_span() - 1);
            if let Some(log) = self.logs(&filter, first..=last).await?.first() {
                let (block, transaction) = log.block_number.zip(log.transaction_hash).ok_or_else(lagging)?;
                if log.topic0() == Some(&AuthorizationCanceled::SIGNATURE_HASH) {
                    return Ok(Usage::Cancelled { block });
                }
                let mut moved = self.moved_in(token, Bytes32(transaction.0)).await?.into_iter().flatten();
                let moved = moved.find(|moved| (moved.from, moved.nonce) == (from, nonce));
                return moved.map(Usage::Moved).ok_or_else(lagging);
            }
            if first == 0 || self.block(Some(first)).await?.time + CLOCK_MARGIN < since.seconds() {
                return Err(lagging());
            }
            last = first - 1;
        }
    }

    /// The transfers to `payee` that used any of `nonces`, in the last span of blocks up to `last`.
    pub async fn moved_lately(
        &self,
        token: &Token,
        payee: Address,
        nonces: &[Bytes32],
        last: u64,
    ) -> Result<Vec<Moved>> {
        let (filter, first) =
            (Filter::new().address(evm(token.address)), last.saturating_sub(self.log_span() - 1));
        let mut uses = Vec::new();
        for nonces in nonces.chunks(MAX_NONCES) {
            let nonces: Vec<_> = nonces.iter().map(|nonce| B256::from(nonce.0)).collect();
            let used = filter.clone().event_signature(AuthorizationUsed::SIGNATURE_HASH).topic2(nonces);
            uses.extend(self.logs(&used, first..=last).await?);
        }
        let Some(first) = uses.iter().filter_map(|log| log.block_number).min() else { return Ok(Vec::new()) };
        let received = filter.event_signature(Transfer::SIGNATURE_HASH).topic2(evm(payee).into_word());
        let place = |log: &Log| Some((log.block_hash, log.transaction_hash?, log.log_index?));
        let transfers = self.logs(&received, first..=last).await?.into_iter();
        let mut transfers: HashMap<_, _> = transfers.filter_map(|log| Some((place(&log)?, log))).collect();
        let paired = uses.into_iter().filter_map(|used| {
            let (block, transaction, index) = place(&used)?;
            pair_up(token, &[used, transfers.remove(&(block, transaction, index.checked_add(1)?))?]).pop()
        });
        Ok(paired.filter(|moved| moved.block <= last).collect())
    }

    /// The transactions in which `holder` sent or received USDC, each with its number of such transfers.
    pub async fn dealings(
        &self,
        token: &Token,
        holder: Address,
        blocks: RangeInclusive<u64>,
    ) -> Result<BTreeMap<Bytes32, u64>> {
        let transfers = Filter::new().address(evm(token.address)).event_signature(Transfer::SIGNATURE_HASH);
        let (holder, mut dealings) = (evm(holder).into_word(), BTreeMap::new());
        for filter in [transfers.clone().topic1(holder), transfers.topic2(holder)] {
            for transaction in
                self.logs(&filter, blocks.clone()).await?.iter().filter_map(|log| log.transaction_hash)
            {
                *dealings.entry(Bytes32(transaction.0)).or_default() += 1;
            }
        }
        Ok(dealings)
    }
}
