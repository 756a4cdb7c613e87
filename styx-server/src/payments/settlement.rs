//! The seam between the gate and whatever moves money.

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use shared_proto::{
    ids::{Address, Bytes32},
    money::Usdc,
    time::Timestamp,
    x402::{Authorization, Payment, Token},
};

/// A transfer that has happened.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Landing {
    /// The hash. A facilitator may fail to give one.
    pub transaction: Option<Bytes32>,
    /// Our own RPC shows it, deep enough to be final. Otherwise it may be no more than a facilitator's word.
    pub confirmed: bool,
}

/// The answer to an attempt to settle.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Submitted {
    Settled(Landing),
    /// This attempt moved nothing, for the reason given. Another may have.
    Refused(String),
}

/// What the chain says of an authorization.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fate {
    /// Exactly this transfer happened.
    Settled(Landing),
    /// It has not happened, and still can.
    Unused,
    /// The chain's time has passed its `validBefore`, and its nonce is free.
    Expired,
    /// Its nonce was cancelled, or spent on another transfer.
    Displaced,
}

/// Where to look for a transfer.
#[derive(Debug, Clone, Copy)]
pub struct Clue {
    /// It did not happen before this.
    pub since: Timestamp,
    pub transaction: Option<Bytes32>,
}

/// An `Err` from any method means that nothing is known, and is never taken for a refusal.
#[async_trait]
pub trait Settlement: Send + Sync {
    /// Why the payment would not settle now, if it would not. Moves nothing.
    async fn verify(&self, payment: &Payment) -> Result<Option<String>>;

    /// Safe to repeat: an authorization's nonce can be used once.
    async fn settle(&self, payment: &Payment) -> Result<Submitted>;

    async fn look_up(&self, authorization: &Authorization, clue: Clue) -> Result<Fate>;

    /// Looks for many recent transfers to one payee at once, and gives the transaction of each that is final. That one
    /// is missing says nothing.
    async fn find_final(&self, authorizations: &[Authorization]) -> Result<Vec<Option<Bytes32>>> {
        Ok(vec![None; authorizations.len()])
    }

    /// About how long a transfer takes to be final.
    fn finality(&self) -> Duration {
        Duration::ZERO
    }

    /// Whether the nonce was used or cancelled.
    async fn is_spent(&self, from: Address, nonce: Bytes32) -> Result<bool>;

    async fn balance(&self, holder: Address) -> Result<Usdc>;
}

/// What a token lets happen once, and so what names a payment.
pub fn payment_id(token: &Token, from: Address, nonce: Bytes32) -> String {
    format!("{}:{from}:{nonce}", token.network())
}
