//! The books, as one owner reads them.

use anyhow::Result;
use shared_proto::{
    api::{Direction, StatementLine, StatementParams},
    ids::OwnerId,
    time::Timestamp,
};

use super::credit_account;
use crate::backends::db::{Db, Row, sql};

/// Up to `limit` lines from after `position`, oldest first, each with its own position.
pub async fn lines(
    db: &Db,
    owner: OwnerId,
    period: &StatementParams,
    position: u64,
    limit: u32,
) -> Result<Vec<(u64, StatementLine)>> {
    let (since, until) = (period.since.unwrap_or(Timestamp::MIN), period.until.unwrap_or(Timestamp::MAX));
    let (mut position, mut last) = (position, u64::MAX);
    // Rows are read in the order of their ids, so a period's bounds spare it those before and after.
    if period.since.is_some() || period.until.is_some() {
        let bounds = sql(
            "SELECT MIN(id) AS first, MAX(id) AS last, COUNT(*) AS n FROM ledger WHERE owner = $1 AND at >= $2 AND at < $3",
        );
        let bounds = bounds.bind(owner).bind(since).bind(until).one(db).await?;
        if bounds.get::<u64>("n")? == 0 {
            return Ok(Vec::new());
        }
        (position, last) = (position.max(bounds.get::<u64>("first")? - 1), bounds.get("last")?);
    }
    let select = sql("SELECT l.id, l.at, l.kind, l.to_account, l.amount, l.balance, l.golem, l.reference,
                COALESCE(p.tx_hash, w.tx_hash) AS tx_hash
         FROM ledger l
         LEFT JOIN payments p ON l.kind = 'deposit' AND p.id = l.reference
         LEFT JOIN withdrawals w ON w.id = l.reference AND w.state = 'paid'
         WHERE l.owner = $1 AND l.id > $2 AND l.id <= $6 AND l.balance IS NOT NULL AND l.at >= $3 AND l.at < $4
         ORDER BY l.id LIMIT $5")
    .bind(owner)
    .bind(position)
    .bind(since)
    .bind(until)
    .bind(limit)
    .bind(last);
    let account = credit_account(owner);
    let read = |row: &Row| {
        let line = StatementLine {
            at: row.get("at")?,
            kind: row.get("kind")?,
            direction: if row.get::<String>("to_account")? == account {
                Direction::In
            } else {
                Direction::Out
            },
            amount: row.get("amount")?,
            balance: row.get("balance")?,
            golem: row.maybe("golem")?,
            reference: row.get("reference")?,
            transaction: row.maybe("tx_hash")?,
        };
        Ok((row.get("id")?, line))
    };
    select.all(db).await?.iter().map(read).collect()
}
