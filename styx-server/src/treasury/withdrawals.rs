//! The queries on `withdrawals`. Each change runs in its owner's turn.
//!
//! ```text
//! waiting ◄─► sending ─► paid
//!    └───────────┴─► cancelling ─► cancelled | paid
//! ```

use anyhow::Result;
use shared_proto::{
    api::{Payout, PayoutState},
    ids::{Address, Bytes32, OwnerId},
    money::Usdc,
    signed::{Signed, Withdrawal},
    time::Timestamp,
};

use crate::{
    audit_log::{Actor, Deed},
    backends::db::{Db, Json, Row, Target, Tx, sql},
    ledger::{self, Posting},
};

macro_rules! select {
    ($rest:literal) => {
        sql(concat!(
            "SELECT place, id, owner, number, destination, amount, request, requested_at, state, valid_before,
                    signature, tx_hash, problem FROM withdrawals ",
            $rest
        ))
    };
}

/// A withdrawal with what its owner is not shown.
#[derive(Clone)]
pub struct Stored {
    pub place: u64,
    pub payout: Payout,
    pub number: u32,
    pub request: Option<Signed<Withdrawal>>,
    /// In Unix seconds. Nothing that the treasury has signed for it can land later.
    pub valid_before: u64,
    /// Under the master key.
    pub signature: Option<String>,
    /// What the facilitator last named, until it is paid.
    pub transaction: Option<Bytes32>,
}

impl Stored {
    fn read(row: &Row) -> Result<Self> {
        let (state, transaction) = (row.get("state")?, row.maybe::<Bytes32>("tx_hash")?);
        let payout = Payout {
            id: row.get("id")?,
            owner: row.get("owner")?,
            to: row.get("destination")?,
            amount: row.get("amount")?,
            state,
            requested_at: row.get("requested_at")?,
            transaction: transaction.filter(|_| state == PayoutState::Paid).map(|hash| hash.to_string()),
            problem: row.maybe("problem")?,
        };
        Ok(Self {
            place: row.get("place")?,
            payout,
            number: row.get("number")?,
            request: row.maybe("request")?.map(|Json(request)| request),
            valid_before: row.get("valid_before")?,
            signature: row.maybe("signature")?,
            transaction,
        })
    }
}

pub async fn find(on: impl Into<Target<'_>>, id: Bytes32) -> Result<Option<Stored>> {
    select!("WHERE id = $1").bind(id).optional(on).await?.as_ref().map(Stored::read).transpose()
}

/// The one that has, or may yet have, this number's nonce.
pub async fn numbered(on: impl Into<Target<'_>>, owner: OwnerId, number: u32) -> Result<Option<Stored>> {
    let select = select!("WHERE owner = $1 AND number = $2 AND state <> 'cancelled'");
    select.bind(owner).bind(number).optional(on).await?.as_ref().map(Stored::read).transpose()
}

pub async fn next_number(db: &Db, owner: OwnerId) -> Result<u32> {
    let select = sql(
        "SELECT COALESCE(MAX(number) + 1, 0) AS next FROM withdrawals WHERE owner = $1 AND state = 'paid'",
    );
    select.bind(owner).one(db).await?.get("next")
}

/// Up to `limit` from before `place`, newest first.
pub async fn list(db: &Db, owner: OwnerId, place: u64, limit: u32) -> Result<Vec<Stored>> {
    let select = select!("WHERE owner = $1 AND place < $2 ORDER BY place DESC LIMIT $3");
    select.bind(owner).bind(place).bind(limit).all(db).await?.iter().map(Stored::read).collect()
}

/// Oldest first.
pub async fn open(db: &Db) -> Result<Vec<Stored>> {
    let select = select!("WHERE state IN ('waiting', 'sending', 'cancelling') ORDER BY place");
    select.all(db).await?.iter().map(Stored::read).collect()
}

pub async fn count_open(db: &Db) -> Result<u64> {
    sql("SELECT COUNT(*) AS open FROM withdrawals WHERE state IN ('waiting', 'sending', 'cancelling')")
        .one(db)
        .await?
        .get("open")
}

/// Whether such a payout was booked from the chain since `since`. What its owner signed for it is lost.
pub async fn was_just_recovered(
    tx: &mut Tx,
    owner: OwnerId,
    to: Address,
    amount: Usdc,
    since: Timestamp,
) -> Result<bool> {
    let select = sql("SELECT id FROM withdrawals
         WHERE owner = $1 AND request IS NULL AND destination = $2 AND amount = $3 AND requested_at > $4");
    Ok(select.bind(owner).bind(to).bind(amount).bind(since).optional(tx).await?.is_some())
}

/// The newest 200 that were asked for since `since`, and are paid.
pub async fn paid_since(db: &Db, since: Timestamp) -> Result<Vec<Stored>> {
    let select = select!("WHERE state = 'paid' AND requested_at > $1 ORDER BY place DESC LIMIT 200");
    select.bind(since).all(db).await?.iter().map(Stored::read).collect()
}

pub struct New {
    pub id: Bytes32,
    pub owner: OwnerId,
    pub number: u32,
    pub to: Address,
    pub amount: Usdc,
    pub request: Option<Signed<Withdrawal>>,
    /// Set for one that is paid already.
    pub transaction: Option<Bytes32>,
}

pub async fn insert(tx: &mut Tx, new: New, now: Timestamp) -> Result<()> {
    sql("INSERT INTO withdrawals (id, owner, number, destination, amount, request, requested_at, state, tx_hash)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)")
        .bind(new.id)
        .bind(new.owner)
        .bind(new.number)
        .bind(new.to)
        .bind(new.amount)
        .bind(new.request.map(Json))
        .bind(now)
        .bind(if new.transaction.is_some() { PayoutState::Paid } else { PayoutState::Waiting })
        .bind(new.transaction)
        .run(tx)
        .await
        .map(drop)
}

/// Changes the state and what is signed. `false` if either has changed since `was` was read.
pub async fn advance(
    tx: &mut Tx,
    was: &Stored,
    state: PayoutState,
    valid_before: u64,
    signature: Option<String>,
) -> Result<bool> {
    let update = sql("UPDATE withdrawals SET state = $4, valid_before = $5, signature = $6,
             problem = CASE WHEN $5 > valid_before THEN NULL ELSE problem END
         WHERE id = $1 AND state = $2 AND valid_before = $3");
    let update = update.bind(was.payout.id).bind(was.payout.state).bind(was.valid_before);
    Ok(update.bind(state).bind(valid_before).bind(signature).run(tx).await? == 1)
}

/// Notes what came of a try at sending it.
pub async fn note_try(
    db: &Db,
    id: Bytes32,
    transaction: Option<Bytes32>,
    problem: Option<String>,
) -> Result<()> {
    let update = sql("UPDATE withdrawals SET tx_hash = $2, problem = $3 WHERE id = $1 AND state = 'sending'");
    db.write(update.bind(id).bind(transaction).bind(problem)).await.map(drop)
}

/// Books it as paid, unless it is closed.
pub async fn mark_paid(
    tx: &mut Tx,
    stored: &Stored,
    transaction: Option<Bytes32>,
    at: Timestamp,
) -> Result<()> {
    let Payout { id, owner, amount, .. } = stored.payout;
    let update = sql("UPDATE withdrawals SET state = 'paid', tx_hash = $2, signature = NULL, problem = NULL
         WHERE id = $1 AND state NOT IN ('paid', 'cancelled')");
    if update.bind(id).bind(transaction).run(tx).await? == 1 {
        ledger::pay_out(tx, &Posting { owner, golem: None, amount, reference: &id.to_string(), at }).await?;
        Deed { owner, actor: Actor::Server, at }.record(tx, "withdrawal_paid", id).await?;
    }
    Ok(())
}

/// Gives its amount back as credit, unless it has changed since it was read.
pub async fn refund(tx: &mut Tx, stored: &Stored, at: Timestamp) -> Result<()> {
    let Payout { id, owner, amount, .. } = stored.payout;
    if advance(tx, stored, PayoutState::Cancelled, 0, None).await? {
        ledger::cancel_withdrawal(
            tx,
            &Posting { owner, golem: None, amount, reference: &id.to_string(), at },
        )
        .await?;
        Deed { owner, actor: Actor::Server, at }.record(tx, "withdrawal_cancelled", id).await?;
    }
    Ok(())
}
