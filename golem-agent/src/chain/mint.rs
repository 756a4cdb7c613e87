//! Minting an ERC-8004 id: the one transaction that an owner sends by itself.

use std::time::{Duration, Instant};

use alloy_consensus::{SignableTransaction, TxEip1559};
use alloy_primitives::{B256, Bytes, Signature, U64, U128, U256, keccak256};
use alloy_sol_types::{SolCall, SolEvent, sol};
use serde::Deserialize;
use serde_json::{Value, json};
use shared_proto::{
    agent::Registry,
    ids::{Address, Bytes32},
    keys::SecretKey,
};

use super::Rpc;
use crate::{
    error::{Error, ErrorKind, Result},
    events::Events,
};

/// For the transaction to be mined. A block on Base takes two seconds.
const PATIENCE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(500);

sol! {
    function register(string agentURI) returns (uint256);
    event Transfer(address indexed from, address indexed to, uint256 indexed id);
}

/// An amount of the chain's own coin, written in ETH.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ether(u128);

impl Ether {
    pub const fn from_wei(wei: u128) -> Self {
        Self(wei)
    }
}

impl std::str::FromStr for Ether {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = Some(text.trim()).filter(|text| text.starts_with(|c: char| c.is_ascii_digit()));
        let wei =
            number.and_then(|number| alloy_primitives::utils::parse_ether(number).ok()?.try_into().ok());
        wei.map(Self).ok_or_else(|| Error::invalid("use an amount of ETH such as 0.001"))
    }
}

impl std::fmt::Display for Ether {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(alloy_primitives::utils::format_ether(self.0).trim_end_matches('0').trim_end_matches('.'))
    }
}

#[derive(Deserialize)]
struct Receipt {
    status: U64,
    logs: Vec<Log>,
}

#[derive(Deserialize)]
struct Log {
    address: Address,
    topics: Vec<B256>,
}

impl Rpc {
    /// Gives the new id, and the transaction that minted it.
    pub fn register(
        &self,
        wallet: &SecretKey,
        registry: Registry,
        uri: &str,
        max_gas: Ether,
        events: &Events,
    ) -> Result<(u64, Bytes32)> {
        let transaction = self.prepare(wallet.address(), registry, uri, max_gas)?;
        let signature = wallet.sign_digest(Bytes32(transaction.signature_hash().0));
        let mut raw = Vec::new();
        transaction
            .into_signed(Signature::from_raw(&signature.0).expect("our signatures have 65 bytes"))
            .eip2718_encode(&mut raw);
        let hash = Bytes32(keccak256(&raw).0);

        events.notice(format!("Sending the transaction {hash}."));
        let unsure = |error: Error| {
            error.hint(format!("if {hash} is mined all the same, give its id to `golem owner agent`"))
        };
        match self.ask::<Value>("eth_sendRawTransaction", json!([Bytes::from(raw)])) {
            Err(error) if error.kind() == ErrorKind::Unreachable => return Err(unsure(error)),
            sent => sent?,
        };
        let receipt = self.await_receipt(hash).map_err(unsure)?;
        let minted = receipt
            .logs
            .iter()
            .filter(|log| log.address == registry.address && receipt.status == U64::ONE)
            .find_map(|log| {
                let transfer = Transfer::decode_raw_log(&log.topics, &[]).ok()?;
                transfer
                    .id
                    .try_into()
                    .ok()
                    .filter(|_| transfer.from.is_zero() && transfer.to.0 == wallet.address().0)
            });
        Ok((
            minted.ok_or_else(|| {
                Error::new(ErrorKind::Refused, format!("the transaction {hash} minted no id"))
            })?,
            hash,
        ))
    }

    fn prepare(&self, from: Address, registry: Registry, uri: &str, max_gas: Ether) -> Result<TxEip1559> {
        let chain_id: u64 = self.ask::<U64>("eth_chainId", json!([]))?.to();
        if chain_id != registry.chain_id {
            return Err(Error::invalid(format!(
                "the RPC serves chain {chain_id}, and the server's registry is {registry}"
            )));
        }
        let input = Bytes::from(registerCall { agentURI: uri.into() }.abi_encode());
        let gas: u64 = self
            .ask::<U64>("eth_estimateGas", json!([{ "from": from, "to": registry.address, "data": input }]))?
            .to();
        let fee = |method| self.ask::<U128>(method, json!([])).map(|fee| fee.to::<u128>());
        // Room for the state and the price to change before it is mined. What is not needed is not paid.
        let (gas_limit, max_fee_per_gas) =
            (gas.saturating_add(gas / 4), fee("eth_gasPrice")?.saturating_mul(2));
        let most = Ether(max_fee_per_gas.saturating_mul(gas_limit.into()));
        if most > max_gas {
            let why =
                format!("its gas could cost {most} ETH, over the {max_gas} of --max-gas; nothing was sent");
            return Err(Error::new(ErrorKind::OverBudget, why));
        }
        let held = Ether(self.ask::<U256>("eth_getBalance", json!([from, "latest"]))?.saturating_to());
        if held < most {
            let why =
                format!("its gas could cost {most} ETH, and the wallet {} holds {held}", from.checksummed());
            return Err(Error::new(ErrorKind::Refused, why).hint(format!("send it ETH on chain {chain_id}")));
        }
        Ok(TxEip1559 {
            chain_id,
            nonce: self.ask::<U64>("eth_getTransactionCount", json!([from, "pending"]))?.to(),
            gas_limit,
            max_fee_per_gas,
            max_priority_fee_per_gas: fee("eth_maxPriorityFeePerGas")?.min(max_fee_per_gas),
            to: alloy_primitives::Address::from(registry.address.0).into(),
            input,
            ..TxEip1559::default()
        })
    }

    fn await_receipt(&self, hash: Bytes32) -> Result<Receipt> {
        let began = Instant::now();
        loop {
            match self.ask("eth_getTransactionReceipt", json!([hash])) {
                Ok(Some(receipt)) => return Ok(receipt),
                _ if began.elapsed() < PATIENCE => std::thread::sleep(POLL_INTERVAL),
                Ok(None) => {
                    return Err(Error::new(ErrorKind::Unreachable, "it was not mined in two minutes"));
                }
                Err(error) => return Err(error),
            }
        }
    }
}
