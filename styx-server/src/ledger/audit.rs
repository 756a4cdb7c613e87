//! The sums of the books.

use anyhow::Result;
use shared_proto::money::Usdc;

use super::{BONDS, COMMONS, ESCROW, LOSSES, PAYOUTS, REVENUE, TREASURY};
use crate::backends::db::{Db, sql};

/// `received` + `lost` = `earned` + `owed` + `paid_out`.
#[derive(Debug, Default, serde::Serialize)]
pub struct Totals {
    /// Less what was reversed.
    pub received: Usdc,
    pub earned: Usdc,
    /// Owners' credit, escrows, bonds, what Lethe's lineages are due, and withdrawals that are not paid yet.
    pub owed: Usdc,
    pub paid_out: Usdc,
    pub lost: Usdc,
}

pub async fn totals(db: &Db) -> Result<Totals> {
    let select = sql("SELECT
        CAST(COALESCE(SUM(CASE WHEN kind = 'deposit' THEN amount WHEN kind = 'reversal' THEN -amount END), 0) AS BIGINT) AS received,
        CAST(COALESCE(SUM(CASE WHEN to_account = $2 THEN amount END), 0) AS BIGINT) AS earned,
        CAST(COALESCE(SUM(CASE WHEN to_account IN ($3, $5, $6, $7) THEN amount
                 WHEN from_account IN ($3, $5, $6, $7) THEN -amount END), 0)
            + (SELECT COALESCE(SUM(amount), 0) FROM balances) AS BIGINT) AS owed,
        CAST(COALESCE(SUM(CASE WHEN to_account = $1 AND kind <> 'reversal' THEN amount END), 0) AS BIGINT) AS paid_out,
        CAST(COALESCE(SUM(CASE WHEN from_account = $4 THEN amount WHEN to_account = $4 THEN -amount END), 0) AS BIGINT) AS lost
        FROM ledger");
    let row = select
        .bind(TREASURY)
        .bind(REVENUE)
        .bind(PAYOUTS)
        .bind(LOSSES)
        .bind(ESCROW)
        .bind(BONDS)
        .bind(COMMONS)
        .one(db)
        .await?;
    // Books that were tampered with may sum to less than nothing, which `audit` then names.
    let sum = |name| row.get(name).map(|sum: i64| Usdc::from_micros(sum.max(0).unsigned_abs()));
    Ok(Totals {
        received: sum("received")?,
        earned: sum("earned")?,
        owed: sum("owed")?,
        paid_out: sum("paid_out")?,
        lost: sum("lost")?,
    })
}

/// Unlike [`totals`], this does not read the whole ledger.
pub async fn all_credit(db: &Db) -> Result<Usdc> {
    sql("SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) AS amount FROM balances")
        .one(db)
        .await?
        .get("amount")
}

/// Describes each account that does not hold the sum of its entries. `payouts` holds the open withdrawals,
/// `escrow` the open purchases and disputes, `bonds` the bonds, and `commons` what lineages are due.
pub async fn audit(db: &Db) -> Result<Vec<String>> {
    let select = sql("SELECT account, CAST(SUM(amount) AS BIGINT) AS excess FROM (
            SELECT account, amount FROM balances
            UNION ALL SELECT $4, amount FROM withdrawals WHERE state NOT IN ('paid', 'cancelled')
            UNION ALL SELECT $5, price FROM purchases WHERE closed_at IS NULL
             UNION ALL SELECT $5, fee FROM disputes WHERE state = 'open'
             UNION ALL SELECT $6, amount FROM bonds
             UNION ALL SELECT $7, due FROM lethe_lineages
             UNION ALL SELECT $7, amount FROM lethe_shares
             UNION ALL SELECT from_account, amount FROM ledger
            UNION ALL SELECT to_account, -amount FROM ledger
        ) AS entries WHERE account NOT IN ($1, $2, $3) GROUP BY account HAVING SUM(amount) <> 0");
    let rows = select
        .bind(TREASURY)
        .bind(REVENUE)
        .bind(LOSSES)
        .bind(PAYOUTS)
        .bind(ESCROW)
        .bind(BONDS)
        .bind(COMMONS)
        .all(db)
        .await?;
    rows.iter()
        .map(|row| {
            let (account, excess) = (row.get::<String>("account")?, row.get::<i64>("excess")?);
            Ok(format!("the balance of {account} differs from its ledger entries by {excess} millionths"))
        })
        .collect()
}
