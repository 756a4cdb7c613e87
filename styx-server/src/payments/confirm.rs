//! A facilitator's word is enough to do the work, but not to pay the money out again. This holds each booked
//! payment to our own RPC, and reverses one that never happened.

use std::time::Duration;

use anyhow::{Context, Result};
use shared_proto::{
    ids::{Bytes32, OwnerId},
    money::Usdc,
    time::Timestamp,
    x402::Authorization,
};

use super::{Clue, Fate, Gate, Landing, Till, settle::retry_wait};
use crate::{
    audit_log::{Actor, Deed},
    backends::db::{Json, Sql, Target, sql},
    jobs::{self, Next},
    ledger::{self, Posting},
    metrics,
};

pub const CONFIRM_JOB: &str = "confirm_payment";
/// How many payments a withdrawal checks by itself, rather than wait for their jobs.
const MAX_AT_ONCE: u32 = 5;
/// A payment's job waits this much longer than it must, so that it can confirm those that came meanwhile too.
pub(super) const ROUND: Duration = Duration::from_secs(1);
/// How long there is no round after one that failed, or missed the payment that it was begun for.
const PAUSE: Duration = Duration::from_secs(10);
/// A round looks only at the newest blocks.
const RECENT: Duration = Duration::from_secs(600);
/// Fewer are looked up one by one, which then takes no more calls. More wait for the next round.
const IN_A_ROUND: std::ops::RangeInclusive<usize> = 3..=2_000;
/// Payments in one commit of a round.
const CONFIRMED_AT_ONCE: usize = 250;

/// What was booked for `owner`, or for anyone, and is not yet confirmed.
pub async fn unconfirmed(on: impl Into<Target<'_>>, owner: Option<OwnerId>) -> Result<Usdc> {
    // SQLite uses a partial index only if the statement repeats its condition.
    let select = sql("SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) AS amount FROM payments
         WHERE standing <> 'confirmed' AND standing = 'unconfirmed' AND ($1 IS NULL OR owner = $1)");
    select.bind(owner).one(on).await?.get("amount")
}

/// Whether a payment that `owner` had begun by `time` has this standing.
pub async fn has_standing(
    on: impl Into<Target<'_>>,
    owner: OwnerId,
    standing: &str,
    time: Timestamp,
) -> Result<bool> {
    let select = sql(
        "SELECT id FROM payments WHERE standing <> 'confirmed' AND standing = $1 AND owner = $2 AND claimed_at <= $3 LIMIT 1",
    );
    Ok(select.bind(standing).bind(owner).bind(time).optional(on).await?.is_some())
}

fn judge(id: &str, standing: &str, transaction: Option<Bytes32>) -> Sql {
    let update =
        sql("UPDATE payments SET standing = $2, tx_hash = $3 WHERE id = $1 AND standing = 'unconfirmed'");
    update.bind(id).bind(standing).bind(transaction)
}

impl Gate {
    pub async fn confirm_for(&self, owner: OwnerId) -> Result<()> {
        let select = sql(
            "SELECT id FROM payments WHERE standing <> 'confirmed' AND standing = 'unconfirmed' AND owner = $1 LIMIT $2",
        );
        for row in select.bind(owner).bind(MAX_AT_ONCE).all(&self.db).await? {
            self.confirm(&row.get::<String>("id")?, false).await?;
        }
        Ok(())
    }

    pub async fn run_confirm_job(&self, id: &str) -> Result<Next> {
        // A round that is under way may well confirm it.
        if let Some(till) = &self.till
            && let Ok(mut vain_at) = tokio::time::timeout(ROUND, self.vain_round.lock()).await
            && vain_at.is_none_or(|time| !(time..time + PAUSE).contains(&self.clock.now()))
        {
            let found = self.confirm_with_others(till, id).await.unwrap_or_else(|error| {
                tracing::warn!("could not confirm payments together: {error:#}");
                Some(false)
            });
            *vain_at = (found == Some(false)).then(|| self.clock.now());
        }
        self.confirm(id, true).await
    }

    /// Confirms all the recent payments that a few queries find, and says whether `id` was one. The others are left to
    /// their own jobs. `None` if it was not worth asking.
    async fn confirm_with_others(&self, till: &Till, id: &str) -> Result<Option<bool>> {
        let since = self.clock.now() - RECENT;
        let own =
            sql("SELECT id FROM payments WHERE id = $1 AND standing = 'unconfirmed' AND claimed_at > $2");
        if own.bind(id).bind(since).optional(&self.db).await?.is_none() {
            return Ok(None);
        }
        let select = sql("SELECT id, transfer FROM payments
             WHERE standing <> 'confirmed' AND standing = 'unconfirmed' AND claimed_at > $1 ORDER BY claimed_at LIMIT $2");
        let (mut ids, mut transfers) = (Vec::<String>::new(), Vec::new());
        for row in select.bind(since).bind(*IN_A_ROUND.end() as u64).all(&self.db).await? {
            ids.push(row.get("id")?);
            transfers.push(row.get::<Json<Authorization>>("transfer")?.0);
        }
        if !IN_A_ROUND.contains(&ids.len()) {
            return Ok(None);
        }
        let found = ids.into_iter().zip(till.find_final(&transfers).await?);
        let mut found: Vec<_> = found.filter_map(|(id, transaction)| Some((id, transaction?))).collect();
        // So that two servers lock them in one order.
        found.sort();
        for some in found.chunks(CONFIRMED_AT_ONCE) {
            let mut tx = self.db.join().await?;
            for (id, transaction) in some {
                judge(id, "confirmed", Some(*transaction)).run(&mut tx).await?;
                jobs::cancel(&mut tx, CONFIRM_JOB, id).await?;
            }
            tx.commit().await?;
        }
        Ok(Some(found.iter().any(|(found, _)| found == id)))
    }

    async fn confirm(&self, id: &str, patient: bool) -> Result<Next> {
        let select = sql(
            "SELECT owner, transfer, tx_hash, claimed_at FROM payments WHERE id = $1 AND standing = 'unconfirmed'",
        );
        let Some(row) = select.bind(id).optional(&self.db).await? else { return Ok(Next::Done) };
        let till = self.till.as_ref().context("a payment is unconfirmed, but the server takes none")?;
        let (owner, Json::<Authorization>(transfer)) = (row.get("owner")?, row.get("transfer")?);
        let clue = Clue { since: row.get("claimed_at")?, transaction: row.maybe("tx_hash")? };
        match till.look_up(&transfer, clue, patient).await? {
            Fate::Settled(Landing { confirmed: true, transaction }) => {
                self.db.write(judge(id, "confirmed", transaction)).await?;
            }
            Fate::Settled(_) | Fate::Unused => {
                return Ok(Next::Again(retry_wait(self.clock.now().since(clue.since))));
            }
            Fate::Expired | Fate::Displaced => {
                let mut tx = self.db.begin_for(owner).await?;
                if judge(id, "reversed", None).run(&mut tx).await? == 1 {
                    let at = self.clock.now();
                    let reversal = Posting { owner, golem: None, amount: transfer.value, reference: id, at };
                    let lost = ledger::take_back(&mut tx, "reversal", &reversal).await?;
                    Deed { owner, actor: Actor::Server, at }.record(&mut tx, "payment_reversed", id).await?;
                    tx.commit().await?;
                    metrics::payment("reversed");
                    tracing::error!(id, %lost, "the facilitator reported a payment that the chain does not have");
                }
            }
        }
        Ok(Next::Done)
    }
}
