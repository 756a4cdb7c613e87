//! The books: double-entry and append-only.
//!
//! Money enters from `treasury` into an owner's `credit:…`, and leaves it for `revenue`. A payment made with
//! a request takes both steps at once, so money for work that cannot be done is simply left as credit.

pub mod allowance;

use anyhow::{Result, ensure};
use shared_proto::{
    ids::{GolemId, OwnerId},
    money::Usdc,
    time::Timestamp,
};

use crate::backends::db::{Db, Target, Tx, sql};

const TREASURY: &str = "treasury";
const REVENUE: &str = "revenue";

/// One movement of money.
pub struct Posting<'a> {
    pub owner: OwnerId,
    /// On whose request.
    pub golem: Option<GolemId>,
    pub amount: Usdc,
    /// The payment or entry that it is for.
    pub reference: &'a str,
    pub at: Timestamp,
}

fn credit_account(owner: OwnerId) -> String {
    format!("credit:{owner}")
}

pub async fn balance(on: impl Into<Target<'_>>, owner: OwnerId) -> Result<Usdc> {
    let row = sql("SELECT amount FROM balances WHERE account = $1")
        .bind(credit_account(owner))
        .optional(on)
        .await?;
    row.map_or(Ok(Usdc::ZERO), |row| row.get("amount"))
}

/// Credits a settled payment. The database refuses a second deposit with the same reference.
pub async fn deposit(tx: &mut Tx, posting: &Posting<'_>) -> Result<()> {
    let account = credit_account(posting.owner);
    let add = sql("INSERT INTO balances (account, amount) VALUES ($1, $2)
                   ON CONFLICT (account) DO UPDATE SET amount = balances.amount + $2");
    add.bind(&*account).bind(posting.amount).run(tx).await?;
    record(tx, "deposit", TREASURY, &account, posting).await
}

/// Takes a fee from credit, for work of the given kind. `false`, and no change, if there is too little.
pub async fn charge(tx: &mut Tx, kind: &str, posting: &Posting<'_>) -> Result<bool> {
    if posting.amount == Usdc::ZERO {
        return Ok(true);
    }
    let account = credit_account(posting.owner);
    let take = sql("UPDATE balances SET amount = amount - $2 WHERE account = $1 AND amount >= $2");
    if take.bind(&*account).bind(posting.amount).run(tx).await? == 0 {
        return Ok(false);
    }
    record(tx, kind, &account, REVENUE, posting).await?;
    Ok(true)
}

async fn record(tx: &mut Tx, kind: &str, from: &str, to: &str, posting: &Posting<'_>) -> Result<()> {
    let insert =
        sql("INSERT INTO ledger (at, kind, from_account, to_account, amount, owner, golem, reference)
                      VALUES ($1, $2, $3, $4, $5, $6, $7, $8)")
        .bind(posting.at)
        .bind(kind)
        .bind(from)
        .bind(to)
        .bind(posting.amount)
        .bind(posting.owner)
        .bind(posting.golem)
        .bind(posting.reference);
    ensure!(insert.run(tx).await? == 1, "the ledger took no row");
    Ok(())
}

#[derive(Debug, Default, serde::Serialize)]
pub struct Totals {
    pub received: Usdc,
    pub earned: Usdc,
    /// Owners' credit.
    pub owed: Usdc,
}

pub async fn totals(db: &Db) -> Result<Totals> {
    let row = sql("SELECT
        (SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM ledger WHERE from_account = $1) AS received,
        (SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM ledger WHERE to_account = $2) AS earned,
        (SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM balances) AS owed")
    .bind(TREASURY)
    .bind(REVENUE)
    .one(db)
    .await?;
    Ok(Totals { received: row.get("received")?, earned: row.get("earned")?, owed: row.get("owed")? })
}

/// Describes each account whose running balance is not the sum of its entries.
pub async fn audit(db: &Db) -> Result<Vec<String>> {
    let rows = sql("SELECT account, CAST(SUM(amount) AS BIGINT) AS excess FROM (
            SELECT account, amount FROM balances
            UNION ALL SELECT from_account, amount FROM ledger
            UNION ALL SELECT to_account, -amount FROM ledger
        ) AS entries WHERE account NOT IN ($1, $2) GROUP BY account HAVING SUM(amount) <> 0")
    .bind(TREASURY)
    .bind(REVENUE)
    .all(db)
    .await?;
    rows.iter()
        .map(|row| {
            let (account, excess) = (row.get::<String>("account")?, row.get::<i64>("excess")?);
            Ok(format!("the balance of {account} differs from its ledger entries by {excess} millionths"))
        })
        .collect()
}
