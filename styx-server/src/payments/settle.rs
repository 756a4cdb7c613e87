//! Taking a claimed payment to its outcome. The request starts this; a retry or a job can finish it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use shared_proto::{api::Code, ids::Bytes32, time::Timestamp, x402::Authorization};

use super::{
    CONFIRM_JOB, Clue, Fate, Gate, Landing, Submitted, Till,
    claims::{self, Claim, Pending, State},
    confirm::ROUND,
    idempotency::{self, Earlier, Outcome},
};
use crate::{
    backends::db::{Tx, sql},
    http::ApiError,
    jobs::{self, Next},
    ledger::{self, Posting},
    metrics,
};

pub const RESOLVE_JOB: &str = "resolve_payment";

const EXPIRED: &str = "it expired before it was settled";
const DISPLACED: &str = "its nonce was cancelled, or spent on another transfer";

/// How long a job waits before it asks again about something of this age.
pub fn retry_wait(age: Duration) -> Duration {
    (age / 4).clamp(Duration::from_secs(2), Duration::from_secs(3_600))
}

impl Gate {
    /// Commits all that is needed to finish the request, before any money can move.
    /// `false` if another request has the payment or the key.
    pub(super) async fn open(
        &self,
        till: &Till,
        id: &str,
        digest: Bytes32,
        pending: &Pending,
    ) -> Result<bool> {
        let mut tx = self.db.join().await?;
        tx.take_turn(pending.owner).await?;
        let now = self.clock.now();
        let charged = pending.authorization().value;
        let request = Earlier { digest, charged, outcome: Outcome::Payment(id.into()) };
        if !claims::begin_settling(&mut tx, &self.secrets, id, digest, pending).await?
            || !idempotency::take(&mut tx, pending.owner, pending.key_hash, request, now).await?
        {
            return tx.end(false).await.map(|()| false);
        }
        jobs::push(&mut tx, RESOLVE_JOB, id, now + till.timeout).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// The first attempt.
    pub(super) async fn settle(&self, till: &Till, id: &str, pending: &Pending) -> Result<Claim> {
        let began = self.clock.now();
        let attempt = async {
            match till.settle(&pending.payment).await? {
                Submitted::Settled(landing) => self.complete(till, id, pending, landing).await,
                // "Nonce used" is also the answer when someone else has submitted this very transfer.
                Submitted::Refused(reason) => match look_up(till, pending, began, false).await? {
                    Fate::Settled(landing) => self.complete(till, id, pending, landing).await,
                    Fate::Expired | Fate::Displaced => self.fail(id, pending, &reason).await,
                    Fate::Unused => {
                        let Authorization { from, nonce, .. } = *pending.authorization();
                        ensure!(
                            !till.settlement.is_spent(from, nonce).await?,
                            "its nonce is spent, and the RPC has yet to say on what"
                        );
                        self.refuse(id, pending, &reason).await
                    }
                },
            }
        };
        if let Err(error) = attempt.await {
            metrics::payment("unknown");
            claims::mark_unknown(&self.db, id).await?;
            return Err(error);
        }
        self.reload(id).await
    }

    /// Finds out what became of a payment that may yet move money, and sends an open one again if nothing has.
    /// It is `patient` if no request waits for it.
    pub(super) async fn resolve(&self, till: &Till, claim: Claim, patient: bool) -> Result<Claim> {
        let (State::Open(pending) | State::Refused { pending, .. }) = &claim.state else { return Ok(claim) };
        match look_up(till, pending, claim.claimed_at, patient).await? {
            Fate::Settled(landing) => self.complete(till, &claim.id, pending, landing).await?,
            Fate::Expired => self.fail(&claim.id, pending, EXPIRED).await?,
            Fate::Displaced => self.fail(&claim.id, pending, DISPLACED).await?,
            Fate::Unused if claims::count_attempt(&self.db, &claim.id).await? => {
                match till.settle(&pending.payment).await {
                    Ok(Submitted::Settled(landing)) => {
                        self.complete(till, &claim.id, pending, landing).await?
                    }
                    // A refusal settles nothing here, since an earlier attempt may still land.
                    Ok(Submitted::Refused(_)) => {}
                    // The chain will tell, with or without the facilitator.
                    Err(error) => tracing::warn!("could not send a payment again: {error:#}"),
                }
            }
            Fate::Unused => {}
        }
        self.reload(&claim.id).await
    }

    pub async fn run_resolve_job(&self, id: &str) -> Result<Next> {
        let Some(claim) = claims::find(&self.db, &self.secrets, id).await? else { return Ok(Next::Done) };
        let till = self.till.as_ref().context("a payment is open, but the server takes none")?;
        let claim = self.resolve(till, claim, true).await?;
        let is_open = matches!(claim.state, State::Open(_) | State::Refused { .. });
        Ok(if is_open {
            Next::Again(retry_wait(self.clock.now().since(claim.claimed_at)))
        } else {
            Next::Done
        })
    }

    /// Does now what the jobs of all open and unconfirmed payments would.
    pub async fn catch_up(&self) -> Result<()> {
        let select = sql("SELECT id FROM payments WHERE pending IS NOT NULL OR standing = 'unconfirmed'");
        for row in select.all(&self.db).await? {
            let id: String = row.get("id")?;
            if let Some(till) = &self.till {
                claims::salvage(&self.db, &self.secrets, &id, &till.token).await?;
            }
            self.run_resolve_job(&id).await?;
            self.run_confirm_job(&id).await?;
        }
        Ok(())
    }

    /// The work, as JSON, of each payment whose outcome is still open.
    pub async fn open_work(&self) -> Result<Vec<String>> {
        let mut work = Vec::new();
        for row in sql("SELECT id, pending FROM payments WHERE state IN ('settling', 'unknown')")
            .all(&self.db)
            .await?
        {
            // One that cannot be read is a fault that the audit of secrets reports.
            if let Ok(pending) =
                self.secrets.unwrap(&row.get::<String>("id")?, &row.get::<String>("pending")?)
            {
                work.push(serde_json::from_slice::<Pending>(&pending)?.work);
            }
        }
        Ok(work)
    }

    async fn reload(&self, id: &str) -> Result<Claim> {
        claims::find(&self.db, &self.secrets, id).await?.with_context(|| format!("payment {id} has vanished"))
    }

    /// Books the money and makes the work visible, in one commit.
    async fn complete(&self, till: &Till, id: &str, pending: &Pending, landing: Landing) -> Result<()> {
        let Pending { owner, golem, .. } = *pending;

        let work = (self.decode)(&pending.kind, &pending.work)?;
        let mut tx = self.db.join().await?;
        tx.take_turn(owner).await?;
        let Some(refused) = claims::lock(&mut tx, id, pending).await? else { return tx.end(false).await };
        let at = self.clock.now();
        let deposit = Posting { owner, golem, amount: pending.authorization().value, reference: id, at };
        ledger::deposit(&mut tx, &deposit).await?;
        tx.mark().await?;
        // Its payer was told that it failed, and may have paid again.
        let applied = match refused {
            true => Err(ApiError::new(Code::PaymentRefused, "it arrived after it had been refused")),
            false => work.apply(&mut tx, owner, at).await,
        };
        let (state, result) = match applied {
            Ok(json) => {
                if !pending.is_top_up {
                    let fee = Posting { reference: &work.reference(), ..deposit };
                    ensure!(
                        ledger::charge(&mut tx, &pending.kind, work.pot(), &fee).await?,
                        "a deposit did not cover its own fee"
                    );
                }
                ("settled", json)
            }
            Err(refusal) if refusal.is_refusal() => {
                tx.undo_to_mark().await?;
                self.give_up(&mut tx, id, pending).await?;
                ("credited", refusal.detail)
            }
            Err(error) => return Err(error.into()),
        };
        claims::close(&mut tx, id, state, Some(&landing), &result).await?;
        jobs::cancel(&mut tx, RESOLVE_JOB, id).await?;
        if !landing.confirmed {
            jobs::push(&mut tx, CONFIRM_JOB, id, at + till.settlement.finality() + ROUND).await?;
        }
        tx.commit().await.inspect(|()| metrics::payment(state))
    }

    /// Gives up the work. The job goes on watching, in case someone else submits the payment.
    async fn refuse(&self, id: &str, pending: &Pending, reason: &str) -> Result<()> {
        let mut tx = self.db.begin_for(pending.owner).await?;
        if claims::refuse(&mut tx, id, reason).await? {
            metrics::payment("refused");
            self.give_up(&mut tx, id, pending).await?;
        }
        tx.commit().await
    }

    /// Closes a payment that can never move money.
    async fn fail(&self, id: &str, pending: &Pending, reason: &str) -> Result<()> {
        if pending.owner.address() != pending.authorization().from {
            self.forget_owner(id).await?;
        }
        let mut tx = self.db.begin_for(pending.owner).await?;
        if claims::lock(&mut tx, id, pending).await?.is_some() {
            self.give_up(&mut tx, id, pending).await?;
            claims::close(&mut tx, id, "failed", None, reason).await?;
            metrics::payment("failed");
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

async fn look_up(till: &Till, pending: &Pending, since: Timestamp, patient: bool) -> Result<Fate> {
    till.look_up(pending.authorization(), Clue { since, transaction: None }, patient).await
}
