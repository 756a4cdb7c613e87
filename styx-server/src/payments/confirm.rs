//! A facilitator's word is enough to do the work, but not to pay the money out again. This holds each booked
//! payment to our own RPC, and reverses one that never happened.

use anyhow::{Context, Result};
use shared_proto::{ids::OwnerId, money::Usdc, time::Timestamp, x402::Authorization};

use super::{Clue, Fate, Gate, Landing, settle::retry_wait};
use crate::{
    audit_log::{Actor, Deed},
    backends::db::{Json, Target, sql},
    jobs::Next,
    ledger::{self, Posting},
    metrics,
};

pub const CONFIRM_JOB: &str = "confirm_payment";
/// How many payments a withdrawal checks by itself, rather than wait for their jobs.
const MAX_AT_ONCE: u32 = 5;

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
        self.confirm(id, true).await
    }

    async fn confirm(&self, id: &str, patient: bool) -> Result<Next> {
        let select = sql(
            "SELECT owner, transfer, tx_hash, claimed_at FROM payments WHERE id = $1 AND standing = 'unconfirmed'",
        );
        let Some(row) = select.bind(id).optional(&self.db).await? else { return Ok(Next::Done) };
        let till = self.till.as_ref().context("a payment is unconfirmed, but the server takes none")?;
        let (owner, Json::<Authorization>(transfer)) = (row.get("owner")?, row.get("transfer")?);
        let clue = Clue { since: row.get("claimed_at")?, transaction: row.maybe("tx_hash")? };
        let judge = |standing: &str| {
            sql("UPDATE payments SET standing = $2, tx_hash = $3 WHERE id = $1 AND standing = 'unconfirmed'")
                .bind(id)
                .bind(standing)
        };
        match till.look_up(&transfer, clue, patient).await? {
            Fate::Settled(Landing { confirmed: true, transaction }) => {
                self.db.write(judge("confirmed").bind(transaction)).await?;
            }
            Fate::Settled(_) | Fate::Unused => {
                return Ok(Next::Again(retry_wait(self.clock.now().since(clue.since))));
            }
            Fate::Expired | Fate::Displaced => {
                let mut tx = self.db.begin_for(owner).await?;
                if judge("reversed").bind(None::<String>).run(&mut tx).await? == 1 {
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
