//! Taking a claimed payment to its outcome. The request starts this; a retry or a job can finish it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use shared_proto::{
    api::Code,
    ids::Bytes32,
    x402::{Payment, Receipt},
};

use super::{
    Fate, Gate, Submitted, Till,
    claims::{self, Claim, Pending, State},
    idempotency::{self, Earlier, Outcome},
};
use crate::{
    backends::db::Tx,
    http::{ApiError, ApiResult},
    jobs::{self, Next},
    ledger::{self, Posting},
};

pub const RESOLVE_JOB: &str = "resolve_payment";

/// For each call to whoever settles. A block on Base takes two seconds.
const SETTLEMENT_TIMEOUT: Duration = Duration::from_secs(30);
/// The job asks again after a quarter of the payment's age, within these bounds.
const RETRY_BOUNDS: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(3_600));

async fn in_time<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(SETTLEMENT_TIMEOUT, call).await.context("settlement did not answer in time")?
}

impl Till {
    /// Why the payment would not settle, if it would not.
    pub(super) async fn verify(&self, payment: &Payment) -> ApiResult<Option<String>> {
        in_time(self.settlement.verify(payment)).await.map_err(|error| {
            tracing::warn!("could not verify a payment: {error:#}");
            ApiError::new(
                Code::Unavailable,
                "payments cannot be checked just now, and nothing was taken; try again",
            )
            .retry_after(RETRY_BOUNDS.0)
        })
    }
}

impl Gate {
    /// Commits all that is needed to finish the request, before any money can move.
    /// `false` if another request has the payment or the key.
    pub(super) async fn open(&self, id: &str, digest: Bytes32, pending: &Pending) -> Result<bool> {
        let mut tx = self.db.begin_for(pending.owner).await?;
        let now = self.clock.now();
        let charged = pending.payment.payload.authorization.value;
        let request = Earlier { digest, charged, outcome: Outcome::Payment(id.into()) };
        if !claims::begin_settling(&mut tx, id, digest, pending.clone()).await?
            || !idempotency::take(&mut tx, pending.key_hash, request, now).await?
        {
            return Ok(false);
        }
        jobs::push(&mut tx, RESOLVE_JOB, id, now + SETTLEMENT_TIMEOUT).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// The first attempt.
    pub(super) async fn settle(&self, till: &Till, id: &str, pending: &Pending) -> Result<Claim> {
        let attempt = async {
            match in_time(till.settlement.settle(&pending.payment)).await? {
                Submitted::Settled(transaction) => self.complete(till, id, pending, transaction).await,
                // "Nonce used" is also the answer when someone else has submitted this very transfer.
                Submitted::Refused(reason) => match look_up(till, pending).await? {
                    Fate::Settled(transaction) => self.complete(till, id, pending, transaction).await,
                    Fate::Void(_) => self.fail(id, pending, &reason).await,
                    Fate::Unused => self.refuse(id, pending, &reason).await,
                },
            }
        };
        if let Err(error) = attempt.await {
            claims::mark_unknown(&self.db, id).await?;
            return Err(error);
        }
        self.reload(id).await
    }

    /// Finds out what became of a payment that may yet move money, and sends an open one again if nothing has.
    pub(super) async fn resolve(&self, till: &Till, claim: Claim) -> Result<Claim> {
        let (State::Open(pending) | State::Refused { pending, .. }) = &claim.state else { return Ok(claim) };
        match look_up(till, pending).await? {
            Fate::Settled(transaction) => self.complete(till, &claim.id, pending, transaction).await?,
            Fate::Void(reason) => self.fail(&claim.id, pending, &reason).await?,
            Fate::Unused => {
                // A refusal settles nothing here, since an earlier attempt may still land.
                if claims::count_attempt(&self.db, &claim.id).await?
                    && let Submitted::Settled(transaction) =
                        in_time(till.settlement.settle(&pending.payment)).await?
                {
                    self.complete(till, &claim.id, pending, transaction).await?;
                }
            }
        }
        self.reload(&claim.id).await
    }

    pub async fn run_resolve_job(&self, id: &str) -> Result<Next> {
        let Some(claim) = claims::find(&self.db, id).await? else { return Ok(Next::Done) };
        let till = self.till.as_ref().context("a payment is open, but the server now takes none")?;
        let claim = self.resolve(till, claim).await?;
        let wait = (self.clock.now().since(claim.claimed_at) / 4).clamp(RETRY_BOUNDS.0, RETRY_BOUNDS.1);
        Ok(if matches!(claim.state, State::Open(_) | State::Refused { .. }) {
            Next::Again(wait)
        } else {
            Next::Done
        })
    }

    async fn reload(&self, id: &str) -> Result<Claim> {
        claims::find(&self.db, id).await?.with_context(|| format!("payment {id} has vanished"))
    }

    /// Books the money and makes the work visible, in one commit.
    async fn complete(&self, till: &Till, id: &str, pending: &Pending, transaction: String) -> Result<()> {
        let Pending { owner, golem, .. } = *pending;
        let authorization = &pending.payment.payload.authorization;
        let work = (self.decode)(&pending.kind, &pending.work)?;
        let receipt =
            Receipt { success: true, transaction, network: till.token.network(), payer: authorization.from };

        let mut tx = self.db.begin_for(owner).await?;
        let Some(refused) = claims::lock(&mut tx, id).await? else { return Ok(()) };
        let at = self.clock.now();
        let deposit = Posting { owner, golem, amount: authorization.value, reference: id, at };
        ledger::deposit(&mut tx, &deposit).await?;
        tx.mark().await?;
        // Its payer was told that it failed, and may have paid again.
        let applied = match refused {
            true => Err(ApiError::new(Code::PaymentRefused, "it arrived after it had been refused")),
            false => work.apply(&mut tx, owner, at).await,
        };
        match applied {
            Ok(json) => {
                if !pending.is_top_up {
                    let fee = Posting { reference: &work.reference(), ..deposit };
                    ensure!(
                        ledger::charge(&mut tx, &pending.kind, &fee).await?,
                        "a deposit did not cover its own fee"
                    );
                }
                claims::close(&mut tx, id, "settled", Some(receipt), &json).await?;
            }
            Err(refusal) if refusal.is_refusal() => {
                tx.undo_to_mark().await?;
                self.give_up(&mut tx, id, pending).await?;
                claims::close(&mut tx, id, "credited", Some(receipt), &refusal.detail).await?;
            }
            Err(error) => return Err(error.into()),
        }
        jobs::cancel(&mut tx, RESOLVE_JOB, id).await?;
        tx.commit().await
    }

    /// Gives up the work. The job goes on watching, in case someone else submits the payment.
    async fn refuse(&self, id: &str, pending: &Pending, reason: &str) -> Result<()> {
        let mut tx = self.db.begin_for(pending.owner).await?;
        if claims::refuse(&mut tx, id, reason).await? {
            self.give_up(&mut tx, id, pending).await?;
        }
        tx.commit().await
    }

    /// Closes a payment that can never move money.
    async fn fail(&self, id: &str, pending: &Pending, reason: &str) -> Result<()> {
        let mut tx = self.db.begin_for(pending.owner).await?;
        if claims::lock(&mut tx, id).await?.is_some() {
            self.give_up(&mut tx, id, pending).await?;
            claims::close(&mut tx, id, "failed", None, reason).await?;
            jobs::cancel(&mut tx, RESOLVE_JOB, id).await?;
        }
        tx.commit().await
    }

    /// Releases the staged work and the key.
    async fn give_up(&self, tx: &mut Tx, id: &str, pending: &Pending) -> Result<()> {
        (self.decode)(&pending.kind, &pending.work)?.abandon(tx, self.clock.now()).await?;
        idempotency::release(tx, pending.key_hash, id).await
    }
}

async fn look_up(till: &Till, pending: &Pending) -> Result<Fate> {
    in_time(till.settlement.look_up(&pending.payment.payload.authorization)).await
}
