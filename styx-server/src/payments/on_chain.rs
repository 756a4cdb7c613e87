//! Settlement in USDC: a facilitator sends the transfers, and our own RPC says what became of them.

use std::{collections::HashMap, time::Duration};

use anyhow::{Result, bail};
use async_trait::async_trait;
use shared_proto::{
    ids::{Address, Bytes32},
    money::Usdc,
    x402::{Authorization, Payment, Token},
};

use super::{Clue, Facilitator, Fate, Landing, Settlement, Submitted};
use crate::backends::chain::{Chain, Usage};

/// Words of the reasons that a facilitator gives before it has sent anything. After any other, such as a
/// timeout of its own, a transaction may be on its way; after "nonce used", our own RPC may be behind.
const NOTHING_SENT: [&str; 6] =
    ["insufficient", "signature", "valid_before", "valid_after", "recipient", "not_allowed"];

pub struct OnChain {
    pub facilitator: Facilitator,
    pub chain: Chain,
    pub token: Token,
}

#[async_trait]
impl Settlement for OnChain {
    async fn verify(&self, payment: &Payment) -> Result<Option<String>> {
        self.facilitator.verify(payment).await
    }

    async fn settle(&self, payment: &Payment) -> Result<Submitted> {
        let reason = match self.facilitator.settle(payment).await? {
            Ok(transaction) => return Ok(Submitted::Settled(Landing { transaction, confirmed: false })),
            Err(reason) => reason,
        };
        let Authorization { from, nonce, value, .. } = payment.payload.authorization;
        if !reason.contains("pending") {
            if NOTHING_SENT.iter().any(|word| reason.contains(word)) || self.is_spent(from, nonce).await? {
                return Ok(Submitted::Refused(reason));
            }
            if self.balance(from).await? < value {
                return Ok(Submitted::Refused("insufficient_funds".into()));
            }
        }
        bail!("the facilitator says {reason}")
    }

    async fn look_up(&self, authorization: &Authorization, clue: Clue) -> Result<Fate> {
        let Authorization { from, to, value, nonce, valid_before, .. } = *authorization;
        // Every read names its block, so that a node that lags fails rather than misleads.
        let (head, safe) = self.chain.tip().await?;
        let mut known = None;
        if let Some(transaction) = clue.transaction {
            let moved = self.chain.moved_in(&self.token, transaction).await?;
            known = moved.into_iter().flatten().find(|moved| (moved.from, moved.nonce) == (from, nonce));
        }
        let usage = match known {
            Some(moved) => Usage::Moved(moved),
            None if self.chain.is_spent(&self.token, from, nonce, Some(head.number)).await? => {
                self.chain.usage(&self.token, from, nonce, head.number, clue.since).await?
            }
            None if safe.time >= valid_before.0 => return Ok(Fate::Expired),
            None => return Ok(Fate::Unused),
        };
        let block = match usage {
            Usage::Moved(moved) if (moved.to, moved.amount) == (to, value) => {
                let confirmed = moved.block <= safe.number;
                return Ok(Fate::Settled(Landing { transaction: Some(moved.transaction), confirmed }));
            }
            Usage::Moved(other) => other.block,
            Usage::Cancelled { block } => block,
        };
        Ok(if block <= safe.number { Fate::Displaced } else { Fate::Unused })
    }

    async fn find_final(&self, authorizations: &[Authorization]) -> Result<Vec<Option<Bytes32>>> {
        let Some(first) = authorizations.first() else { return Ok(Vec::new()) };
        let nonces: Vec<_> = authorizations.iter().map(|authorization| authorization.nonce).collect();
        let (_, safe) = self.chain.tip().await?;
        let moved = self.chain.moved_lately(&self.token, first.to, &nonces, safe.number).await?.into_iter();
        let moved: HashMap<_, _> = moved
            .map(|moved| ((moved.from, moved.to, moved.amount, moved.nonce), moved.transaction))
            .collect();
        let find = |&Authorization { from, to, value, nonce, .. }: &Authorization| {
            moved.get(&(from, to, value, nonce)).copied()
        };
        Ok(authorizations.iter().map(find).collect())
    }

    fn finality(&self) -> Duration {
        self.chain.finality()
    }

    async fn is_spent(&self, from: Address, nonce: Bytes32) -> Result<bool> {
        self.chain.is_spent(&self.token, from, nonce, None).await
    }

    async fn balance(&self, holder: Address) -> Result<Usdc> {
        self.chain.balance(&self.token, holder).await
    }
}
