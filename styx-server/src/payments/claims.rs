//! The state of each x402 payment. Every transition is one conditional statement, so of any number of
//! servers that try it, one succeeds.
//!
//! ```text
//! claimed ─► settling ─► [unknown] ─► settled | credited | failed
//!               └───────► refused ──► credited | failed
//! ```
//!
//! A failed payment's nonce can be claimed again, under a new authorization.

use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use shared_proto::{
    ids::{Address, Bytes32, GolemId, HexBytes, OwnerId},
    money::Usdc,
    time::{Timestamp, days},
    x402::{Authorization, Offer, Payment, Token, Transfer},
};

use super::{Ask, Landing, Order, TopUpWork};
use crate::backends::{
    chain::Moved,
    db::{Db, Json, Tx, sql},
    secrets::Secrets,
};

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
    Settled { amount: Usdc, digest: Bytes32, paid: Paid, json: String },
    /// The money came, the work could no longer be done, and the money is credit.
    Credited { paid: Paid, why: String },
    /// No money moved, and none can.
    Failed { reason: String },
}

/// What a receipt says.
#[derive(Clone, Copy)]
pub struct Paid {
    pub payer: Address,
    pub transaction: Option<Bytes32>,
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

impl Pending {
    pub fn authorization(&self) -> &Authorization {
        &self.payment.payload.authorization
    }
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

pub async fn find(db: &Db, secrets: &Secrets, id: &str) -> Result<Option<Claim>> {
    let select = sql("SELECT state, payer, caller, key_hash, quote_hash, claimed_at, amount, digest, pending, tx_hash, result
         FROM payments WHERE id = $1");
    let Some(row) = select.bind(id).optional(db).await? else { return Ok(None) };
    let paid = Paid { payer: row.get("payer")?, transaction: row.maybe("tx_hash")? };
    let pending =
        || anyhow::Ok(serde_json::from_slice(&secrets.unwrap(id, &row.get::<String>("pending")?)?)?);
    let state = match &*row.get::<String>("state")? {
        "claimed" => State::Claimed,
        "settling" | "unknown" => State::Open(pending()?),
        "settled" => State::Settled {
            amount: row.get("amount")?,
            digest: row.get("digest")?,
            paid,
            json: row.get("result")?,
        },
        "credited" => State::Credited { paid, why: row.get("result")? },
        "refused" => State::Refused { reason: row.get("result")?, pending: pending()? },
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
                      VALUES ($1, 'claimed', $2, $3, $4, $5, $6)
         ON CONFLICT (id) DO UPDATE SET state = 'claimed', caller = $3, key_hash = $4, quote_hash = $5, claimed_at = $6
         WHERE payments.state = 'failed'")
    .bind(id)
    .bind(payer)
    .bind(ask.caller.map(|caller| caller.owner()))
    .bind(ask.key_hash())
    .bind(ask.quote_hash())
    .bind(now);
    let mut tx = db.join().await?;
    let is_new = insert.run(&mut tx).await? == 1;
    // With a session, no answer rests on the claim before `begin_settling` has found it.
    if is_new && ask.caller.is_some() {
        tx.commit_soon().await?
    } else {
        tx.commit().await?
    }
    Ok(is_new)
}

/// Gives up a claim that was never sent for settling, so that the payer can use the payment again.
pub async fn release(db: &Db, id: &str) -> Result<()> {
    db.write(sql("DELETE FROM payments WHERE id = $1 AND state = 'claimed'").bind(id)).await.map(drop)
}

pub async fn begin_settling(
    tx: &mut Tx,
    secrets: &Secrets,
    id: &str,
    digest: Bytes32,
    pending: &Pending,
) -> Result<bool> {
    let update =
        sql("UPDATE payments SET state = 'settling', attempts = 1, owner = $2, transfer = $3, amount = $4,
         digest = $5, pending = $6 WHERE id = $1 AND state = 'claimed'")
        .bind(id)
        .bind(pending.owner)
        .bind(Json(pending.authorization().clone()))
        .bind(pending.authorization().value)
        .bind(digest)
        .bind(secrets.wrap(id, &serde_json::to_vec(pending)?));
    Ok(update.run(tx).await? == 1)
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

/// Locks a payment for `tx` to close, and says whether it was refused. `None` if it is closed, or is open again
/// under another authorization, of which the caller knows nothing.
pub async fn lock(tx: &mut Tx, id: &str, pending: &Pending) -> Result<Option<bool>> {
    let lock = sql("UPDATE payments SET state = state
         WHERE id = $1 AND pending IS NOT NULL AND transfer = $2 AND owner = $3 RETURNING state");
    let row =
        lock.bind(id).bind(Json(pending.authorization().clone())).bind(pending.owner).optional(tx).await?;
    row.map(|row| Ok(row.get::<String>("state")? == "refused")).transpose()
}

/// Records the outcome of a payment that `tx` has locked.
pub async fn close(
    tx: &mut Tx,
    id: &str,
    state: &str,
    landing: Option<&Landing>,
    result: &str,
) -> Result<()> {
    sql("UPDATE payments SET state = $2, tx_hash = $3, standing = $4, result = $5, pending = NULL WHERE id = $1")
        .bind(id)
        .bind(state)
        .bind(landing.and_then(|landing| landing.transaction))
        .bind(landing.map(|landing| if landing.confirmed { "confirmed" } else { "unconfirmed" }.to_owned()))
        .bind(result)
        .run(tx)
        .await
        .map(drop)
}

/// Gives up the work of an open payment whose master key is lost. It is still watched, and is credit if it lands.
pub async fn salvage(db: &Db, secrets: &Secrets, id: &str, token: &Token) -> Result<()> {
    let select =
        sql("SELECT pending, transfer, owner, key_hash FROM payments WHERE id = $1 AND pending IS NOT NULL");
    let Some(row) = select.bind(id).optional(db).await? else { return Ok(()) };
    let (wrapped, Json::<Authorization>(authorization)) =
        (row.get::<String>("pending")?, row.get("transfer")?);
    if !secrets.is_lost(db, id, &wrapped).await? {
        return Ok(());
    }
    let (terms, work) =
        (Offer::new(token, authorization.value, authorization.to, 0), TopUpWork::of(authorization.value));
    let pending = Pending {
        payment: Payment::new(terms, Transfer { signature: HexBytes(Vec::new()), authorization }),
        owner: row.get("owner")?,
        golem: None,
        key_hash: row.maybe("key_hash")?,
        is_top_up: true,
        kind: TopUpWork::KIND.into(),
        work: serde_json::to_string(&work)?,
    };
    let update = sql(
        "UPDATE payments SET state = 'refused', result = $4, pending = $3 WHERE id = $1 AND pending = $2",
    );
    let update = update.bind(id).bind(wrapped).bind(secrets.wrap(id, &serde_json::to_vec(&pending)?));
    db.write(update.bind("the server lost its request")).await.map(drop)
}

/// Records a payment that only the chain remembers. `false` if the books have it after all.
pub async fn book_stray(
    tx: &mut Tx,
    id: &str,
    owner: OwnerId,
    moved: &Moved,
    now: Timestamp,
) -> Result<bool> {
    let upsert = sql("INSERT INTO payments (id, state, payer, claimed_at, owner, amount, tx_hash, result, standing)
         VALUES ($1, 'credited', $2, $3, $4, $5, $6, $7, 'confirmed')
         ON CONFLICT (id) DO UPDATE SET state = 'credited', owner = $4, amount = $5, tx_hash = $6, result = $7,
             standing = 'confirmed' WHERE payments.state IN ('claimed', 'failed')");
    let why = "its request was lost when the server's database was restored";
    let upsert = upsert
        .bind(id)
        .bind(moved.from)
        .bind(now)
        .bind(owner)
        .bind(moved.amount)
        .bind(moved.transaction)
        .bind(why);
    Ok(upsert.run(tx).await? == 1)
}

/// Forgets what an owner's payments bought. The payments stay, as the ledger does.
pub async fn erase(tx: &mut Tx, owner: OwnerId) -> Result<()> {
    sql("DELETE FROM idempotency_keys WHERE owner = $1 AND payment IS NULL").bind(owner).run(tx).await?;
    sql("UPDATE payments SET result = '{}' WHERE owner = $1 AND state = 'settled'")
        .bind(owner)
        .run(tx)
        .await
        .map(drop)
}

pub async fn purge(db: &Db, now: Timestamp) -> Result<()> {
    let delete = sql("DELETE FROM payments
                      WHERE state NOT IN ('settled', 'credited') AND pending IS NULL AND claimed_at < $1");
    db.write(delete.bind(now - RETENTION)).await.map(drop)
}
