//! The seam between the gate and whatever moves money.

use anyhow::Result;
use async_trait::async_trait;
use shared_proto::x402::{Authorization, Payment, Token};

/// The answer to an attempt to settle.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Submitted {
    /// With the transaction's hash.
    Settled(String),
    /// This attempt moved nothing, for the reason given. Another may have.
    Refused(String),
}

/// What the chain says of an authorization.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fate {
    /// Exactly this transfer happened, in the transaction given.
    Settled(String),
    /// It has not happened, and still can.
    Unused,
    /// It has not happened, and never will.
    Void(String),
}

/// An `Err` from any method means that nothing is known, and is never taken for a refusal.
#[async_trait]
pub trait Settlement: Send + Sync {
    /// Why the payment would not settle now, if it would not. Moves nothing.
    async fn verify(&self, payment: &Payment) -> Result<Option<String>>;

    /// Safe to repeat: an authorization's nonce can be used once.
    async fn settle(&self, payment: &Payment) -> Result<Submitted>;

    async fn look_up(&self, authorization: &Authorization) -> Result<Fate>;
}

/// What a token lets happen once, and so what names a payment.
pub(super) fn payment_id(token: &Token, authorization: &Authorization) -> String {
    format!("{}:{}:{}", token.network(), authorization.from, authorization.nonce)
}
