//! The sandbox, made to fail as a facilitator can.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use anyhow::{Result, bail};
use async_trait::async_trait;
use shared_proto::{
    ids::{Address, Bytes32},
    money::Usdc,
    x402::{Authorization, Payment},
};
use styx_server::payments::{Clue, Fate, Settlement, Submitted};

/// What goes wrong with one call to settle.
pub enum Fault {
    /// The money moves, and the answer never comes.
    LoseReply,
    /// The call never arrives.
    LoseRequest,
    /// It is refused, though it is good.
    Refuse,
    /// This other payment lands first.
    Preempt(Box<Payment>),
}

pub type Faults = Arc<Mutex<VecDeque<Fault>>>;

pub struct Unreliable {
    pub sandbox: Arc<dyn Settlement>,
    pub faults: Faults,
}

#[async_trait]
impl Settlement for Unreliable {
    async fn verify(&self, payment: &Payment) -> Result<Option<String>> {
        self.sandbox.verify(payment).await
    }

    async fn settle(&self, payment: &Payment) -> Result<Submitted> {
        assert!(!payment.accepted.extra.contains_key("quote"), "the secret quote reached the facilitator");
        let fault = self.faults.lock().unwrap().pop_front();
        match fault {
            None => {}
            Some(Fault::Refuse) => return Ok(Submitted::Refused("insufficient_funds".into())),
            Some(Fault::LoseRequest) => bail!("connection refused"),
            Some(Fault::LoseReply) => {
                bail!("connection reset after {:?}", self.sandbox.settle(payment).await?)
            }
            Some(Fault::Preempt(other)) => {
                assert!(matches!(self.sandbox.settle(&other).await?, Submitted::Settled(_)))
            }
        }
        self.sandbox.settle(payment).await
    }

    async fn look_up(&self, authorization: &Authorization, clue: Clue) -> Result<Fate> {
        self.sandbox.look_up(authorization, clue).await
    }

    async fn find_final(&self, authorizations: &[Authorization]) -> Result<Vec<Option<Bytes32>>> {
        self.sandbox.find_final(authorizations).await
    }

    fn finality(&self) -> std::time::Duration {
        self.sandbox.finality()
    }

    async fn is_spent(&self, from: Address, nonce: Bytes32) -> Result<bool> {
        self.sandbox.is_spent(from, nonce).await
    }

    async fn balance(&self, holder: Address) -> Result<Usdc> {
        self.sandbox.balance(holder).await
    }
}
