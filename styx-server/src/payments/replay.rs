//! Answering from what is stored: the result of a payment, or of an earlier request under the same key.

use std::time::Duration;

use anyhow::Context;
use shared_proto::{api::Code, ids::Bytes32};

use super::{
    Ask, Gate, Order, Reply, Till,
    claims::{self, Claim, State},
    idempotency::{self, Outcome},
    order::receipt_header,
};
use crate::http::{ApiError, ApiResult};

impl Gate {
    /// The result of a payment that was seen before. `None` if it is new, or the caller's to go on with.
    pub(super) async fn replay_payment<O: Order>(
        &self,
        till: &Till,
        id: &str,
        order: &mut O,
        ask: &Ask,
    ) -> ApiResult<Option<Reply>> {
        let Some(claim) = claims::find(&self.db, &self.secrets, id).await? else { return Ok(None) };
        if matches!(claim.state, State::Failed { .. }) {
            return Ok(None);
        }
        if !claim.admits(ask) {
            // A version 1 client has no quote to echo, and was told to come back.
            let claim = if ask.speaks_v1 {
                self.resolve(till, claim, false).await.map_err(still_pending)?
            } else {
                claim
            };
            return match claim.state {
                State::Open(_) if ask.speaks_v1 => Err(pending()),
                State::Failed { .. } => Ok(None),
                State::Refused { reason, .. } if ask.speaks_v1 => {
                    Err(self.refusal(till, order, ask, &reason))
                }
                // That much is on the chain.
                State::Settled { paid, .. } | State::Credited { paid, .. } => {
                    let (name, receipt) = receipt_header(&till.token, ask, paid);
                    Err(used("went through, so do not pay again").with_header(name, receipt))
                }
                _ => Err(used("was used")),
            };
        }
        if matches!(claim.state, State::Claimed) {
            return Ok(None);
        }
        match self.resolve(till, claim, false).await.map_err(still_pending)? {
            Claim { state: State::Failed { .. }, .. } => Ok(None),
            claim => self.answer(till, claim, order, ask).await.map(Some),
        }
    }

    /// The result of an earlier request under this one's key. `None` if there was none, or it bought nothing.
    pub(super) async fn replay_key<O: Order>(&self, order: &mut O, ask: &Ask) -> ApiResult<Option<Reply>> {
        let Some(key) = ask.key_hash() else { return Ok(None) };
        let Some(earlier) = idempotency::find(&self.db, key).await? else { return Ok(None) };
        let (json, receipt) = match earlier.outcome {
            Outcome::Done(json) => (json, None),
            Outcome::Payment(id) => {
                let till = self.till.as_ref().context("a key names a payment, but the server takes none")?;
                let claim = claims::find(&self.db, &self.secrets, &id)
                    .await?
                    .context("a key's payment is missing")?;
                match self.resolve(till, claim, false).await.map_err(still_pending)?.state {
                    State::Settled { json, paid, .. } => (json, Some(receipt_header(&till.token, ask, paid))),
                    State::Credited { .. } | State::Refused { .. } | State::Failed { .. } => return Ok(None),
                    State::Claimed | State::Open(_) => return Err(pending()),
                }
            }
        };
        if earlier.digest != digest(order).await? {
            return Err(conflict(Code::IdempotencyConflict, "Idempotency-Key"));
        }
        Ok(Some(Reply { json, charged: earlier.charged, receipt }))
    }

    pub(super) async fn answer<O: Order>(
        &self,
        till: &Till,
        claim: Claim,
        order: &mut O,
        ask: &Ask,
    ) -> ApiResult<Reply> {
        match claim.state {
            State::Settled { amount, digest: paid_for, paid, json } => {
                if paid_for != digest(order).await? {
                    return Err(conflict(Code::PaymentUsed, "payment"));
                }
                Ok(Reply { json, charged: amount, receipt: Some(receipt_header(&till.token, ask, paid)) })
            }
            State::Credited { paid, why } => {
                let (name, receipt) = receipt_header(&till.token, ask, paid);
                let detail = format!("the payment was taken and is now the owner's credit, because {why}");
                Err(ApiError::new(Code::PaymentCredited, detail).with_header(name, receipt))
            }
            State::Refused { reason, .. } | State::Failed { reason } => {
                Err(self.refusal(till, order, ask, &reason))
            }
            State::Claimed | State::Open(_) => Err(pending()),
        }
    }
}

/// Tells requests apart across routes too.
pub(super) async fn digest<O: Order>(order: &mut O) -> ApiResult<Bytes32> {
    Ok(Bytes32::sha256([O::KIND.as_bytes(), &order.digest().await?.0].concat()))
}

fn used(what: &str) -> ApiError {
    let how =
        "send the same request with the same Idempotency-Key or the offer's quote, or signed in as the payer";
    ApiError::new(Code::PaymentUsed, format!("this payment {what}. To collect its result, {how}"))
}

fn conflict(code: Code, what: &str) -> ApiError {
    ApiError::new(code, format!("this {what} was used for another request; use a new one"))
}

/// Never a 402, which would make a client pay again.
fn pending() -> ApiError {
    let detail = "the payment may have gone through. Do not pay again: send the same request, unchanged";
    ApiError::new(Code::PaymentPending, detail).retry_after(Duration::from_secs(1))
}

pub(super) fn still_pending(error: anyhow::Error) -> ApiError {
    tracing::warn!("a payment's outcome is not known yet: {error:#}");
    pending()
}
