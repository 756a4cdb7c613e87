//! The state of each x402 payment. Every transition is one conditional statement, so of any number of
//! servers that try it, one succeeds.
//!
//! ```text
//! claimed ─► settling ─► [unknown] ─► settled | credited | failed
//!               └───────► refused ──► credited | failed
//! ```

use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use shared_proto::{
    ids::{Address, Bytes32, GolemId, OwnerId},
    money::Usdc,
    time::{Timestamp, days},
    x402::{Payment, Receipt},
};

use super::Ask;
use crate::backends::db::{Db, Json, Tx, sql};

/// How long a payment that took no money is remembered. Those that did are kept for good.
const RETENTION: Duration = days(7);

pub struct Claim {
    pub id: String,
    pub state: State,
    pub claimed_at: Timestamp,
    payer: Address,
    caller: Option<OwnerId>,
    key_hash: Option<Bytes32>,
    quote_hash: Option<Bytes32>,
}

pub enum State {
    /// Ours alone to use. It has never been sent for settling.
    Claimed,
    /// Being settled, or sent with no answer. The money may have moved.
    Open(Box<Pending>),
    /// Settling was refused, and the work given up. Until it expires, someone else could still submit it.
    Refused { reason: String, pending: Box<Pending> },
    /// The money came and the work is done.
    Settled { amount: Usdc, digest: Bytes32, receipt: Receipt, json: String },
    /// The money came, the work could no longer be done, and the money is credit.
    Credited { receipt: Receipt, why: String },
    /// No money moved, and none can.
    Failed { reason: String },
}

/// All that it takes to finish a request without its caller.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pending {
    pub payment: Payment,
    pub owner: OwnerId,
    pub golem: Option<GolemId>,
    pub key_hash: Option<Bytes32>,
    pub is_top_up: bool,
    pub kind: String,
    pub work: String,
}

impl Claim {
    /// A used payment is public, so showing it proves nothing. This asks for something that is not.
    pub fn admits(&self, ask: &Ask) -> bool {
        let same = |ours: Option<Bytes32>, theirs| ours.is_some() && ours == theirs;
        let knows_a_secret = same(self.key_hash, ask.key_hash()) || same(self.quote_hash, ask.quote_hash());
        let same_account = self.caller == ask.caller.map(|caller| caller.owner());
        (knows_a_secret && same_account) || ask.caller.is_some_and(|caller| caller.address() == self.payer)
    }
}

pub async fn find(db: &Db, id: &str) -> Result<Option<Claim>> {
    let select = sql("SELECT state, payer, caller, key_hash, quote_hash, claimed_at, amount, digest, pending, receipt, result
                      FROM payments WHERE id = $1");
    let Some(row) = select.bind(id).optional(db).await? else { return Ok(None) };
    let receipt = || row.get("receipt").map(|Json(receipt)| receipt);
    let state = match &*row.get::<String>("state")? {
        "claimed" => State::Claimed,
        "settling" | "unknown" => State::Open(row.get::<Json<_>>("pending")?.0),
        "settled" => State::Settled {
            amount: row.get("amount")?,
            digest: row.get("digest")?,
            receipt: receipt()?,
            json: row.get("result")?,
        },
        "credited" => State::Credited { receipt: receipt()?, why: row.get("result")? },
        "refused" => State::Refused { reason: row.get("result")?, pending: row.get::<Json<_>>("pending")?.0 },
        "failed" => State::Failed { reason: row.get("result")? },
        other => bail!("payment {id} has the unknown state {other}"),
    };
    Ok(Some(Claim {
        id: id.into(),
        state,
        claimed_at: row.get("claimed_at")?,
        payer: row.get("payer")?,
        caller: row.maybe("caller")?,
        key_hash: row.maybe("key_hash")?,
        quote_hash: row.maybe("quote_hash")?,
    }))
}

/// `false` if the payment is claimed already.
pub async fn claim(db: &Db, id: &str, payer: Address, ask: &Ask, now: Timestamp) -> Result<bool> {
    let insert = sql("INSERT INTO payments (id, state, payer, caller, key_hash, quote_hash, claimed_at)
                      VALUES ($1, 'claimed', $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING")
    .bind(id)
    .bind(payer)
    .bind(ask.caller.map(|caller| caller.owner()))
    .bind(ask.key_hash())
    .bind(ask.quote_hash())
    .bind(now);
    Ok(db.write(insert).await? == 1)
}

/// Gives up a claim that was never sent for settling, so that the payer can use the payment again.
pub async fn release(db: &Db, id: &str) -> Result<()> {
    db.write(sql("DELETE FROM payments WHERE id = $1 AND state = 'claimed'").bind(id)).await.map(drop)
}

pub async fn begin_settling(tx: &mut Tx, id: &str, digest: Bytes32, pending: Pending) -> Result<bool> {
    let update =
        sql("UPDATE payments SET state = 'settling', attempts = 1, amount = $2, digest = $3, pending = $4
                      WHERE id = $1 AND state = 'claimed'");
    let amount = pending.payment.payload.authorization.value;
    Ok(update.bind(id).bind(amount).bind(digest).bind(Json(pending)).run(tx).await? == 1)
}

pub async fn mark_unknown(db: &Db, id: &str) -> Result<()> {
    let update = sql("UPDATE payments SET state = 'unknown' WHERE id = $1 AND state = 'settling'");
    db.write(update.bind(id)).await.map(drop)
}

/// Notes that the payment is about to be sent again. `false` if its outcome is known by now.
pub async fn count_attempt(db: &Db, id: &str) -> Result<bool> {
    let update = sql("UPDATE payments SET state = 'unknown', attempts = attempts + 1
         WHERE id = $1 AND state IN ('settling', 'unknown')");
    Ok(db.write(update.bind(id)).await? == 1)
}

/// Gives up on the first attempt. `false` if there has been another, which may be in flight.
pub async fn refuse(tx: &mut Tx, id: &str, reason: &str) -> Result<bool> {
    let update =
        sql("UPDATE payments SET state = 'refused', result = $2 WHERE id = $1 AND state = 'settling'");
    Ok(update.bind(id).bind(reason).run(tx).await? == 1)
}

/// Locks a payment for `tx` to close, and says whether it was refused. `None` if it is closed.
pub async fn lock(tx: &mut Tx, id: &str) -> Result<Option<bool>> {
    let lock = sql("UPDATE payments SET state = state WHERE id = $1 AND pending IS NOT NULL RETURNING state");
    lock.bind(id).optional(tx).await?.map(|row| Ok(row.get::<String>("state")? == "refused")).transpose()
}

/// Records the outcome of a payment that `tx` has locked.
pub async fn close(tx: &mut Tx, id: &str, state: &str, receipt: Option<Receipt>, result: &str) -> Result<()> {
    let update =
        sql("UPDATE payments SET state = $2, receipt = $3, result = $4, pending = NULL WHERE id = $1");
    update.bind(id).bind(state).bind(receipt.map(Json)).bind(result).run(tx).await.map(drop)
}

pub async fn purge(db: &Db, now: Timestamp) -> Result<()> {
    let delete = sql("DELETE FROM payments
                      WHERE state NOT IN ('settled', 'credited') AND pending IS NULL AND claimed_at < $1");
    db.write(delete.bind(now - RETENTION)).await.map(drop)
}
