//! Whoever settles, with a limit on each wait for them.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use shared_proto::{
    api::Code,
    ids::{Address, Bytes32},
    x402::{Authorization, Payment, Token},
};

use super::{Clue, Fate, Settlement, Submitted};
use crate::http::{ApiError, ApiResult};

/// After a long outage, a search of the chain's logs takes many queries.
const JOB_PATIENCE: Duration = Duration::from_secs(600);

/// How x402 payments are taken. A free server has none.
#[derive(Clone)]
pub struct Till {
    pub settlement: Arc<dyn Settlement>,
    pub token: Token,
    pub payee: Address,
    /// Appended to what a payer reads.
    pub notice: &'static str,
    /// For each call that moves money, or that a request waits on.
    pub timeout: Duration,
}

async fn within<T>(limit: Duration, call: impl Future<Output = Result<T>>) -> Result<T> {
    let late = || format!("settlement did not answer within {} s", limit.as_secs());
    tokio::time::timeout(limit, call).await.with_context(late)?
}

impl Till {
    /// Why the payment would not settle, if it would not.
    pub async fn verify(&self, payment: &Payment) -> ApiResult<Option<String>> {
        within(self.timeout, self.settlement.verify(payment)).await.map_err(|error| {
            tracing::warn!("could not verify a payment: {error:#}");
            ApiError::new(
                Code::Unavailable,
                "payments cannot be checked just now, and nothing was taken; try again",
            )
            .retry_after(Duration::from_secs(2))
        })
    }

    pub async fn settle(&self, payment: &Payment) -> Result<Submitted> {
        within(self.timeout, self.settlement.settle(payment)).await
    }

    pub async fn find_final(&self, authorizations: &[Authorization]) -> Result<Vec<Option<Bytes32>>> {
        within(self.timeout, self.settlement.find_final(authorizations)).await
    }

    /// `patient` if no request waits for the answer.
    pub async fn look_up(&self, authorization: &Authorization, clue: Clue, patient: bool) -> Result<Fate> {
        let limit = if patient { JOB_PATIENCE } else { self.timeout };
        within(limit, self.settlement.look_up(authorization, clue)).await
    }
}
