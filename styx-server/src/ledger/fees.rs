//! Fees, summed by the UTC day.

use anyhow::Result;
use shared_proto::{
    api::SpendDay,
    ids::OwnerId,
    time::{Timestamp, days},
};

use super::{COMMONS, ESCROW, REVENUE};
use crate::backends::db::{Db, Row, sql};

const DAY_MILLIS: i64 = days(1).as_millis() as i64;

fn midnight(time: Timestamp) -> Timestamp {
    Timestamp::from_millis(time.millis().div_euclid(DAY_MILLIS) * DAY_MILLIS)
}

fn read(row: &Row) -> Result<SpendDay> {
    Ok(SpendDay {
        day: Timestamp::from_millis(row.get::<i64>("day")? * DAY_MILLIS).day(),
        golem: row.maybe("golem")?,
        kind: row.get("kind")?,
        amount: row.get("amount")?,
    })
}

/// One owner's, and what it paid into escrow or to Lethe, from the day of `since` through that of `until`.
/// A price or a dispute's fee that has been refunded is left out.
pub async fn of_owner(db: &Db, owner: OwnerId, since: Timestamp, until: Timestamp) -> Result<Vec<SpendDay>> {
    let select =
        sql("SELECT at / 86400000 AS day, golem, kind, CAST(SUM(amount) AS BIGINT) AS amount FROM ledger l
         WHERE owner = $1 AND to_account IN ($2, $5, $6) AND balance IS NOT NULL AND at >= $3 AND at < $4
         AND (kind <> 'purchase' OR (SELECT state FROM purchases WHERE id = l.reference) <> 'refunded')
         AND (kind <> 'dispute' OR (SELECT state FROM disputes WHERE purchase = l.reference) IN ('open', 'rejected'))
         GROUP BY 1, 2, 3 ORDER BY 1, COALESCE(golem, ''), 3");
    let select =
        select.bind(owner).bind(REVENUE).bind(midnight(since)).bind(midnight(until) + days(1)).bind(ESCROW);
    select.bind(COMMONS).all(db).await?.iter().map(read).collect()
}

/// Everyone's together, from the day of `since` on.
pub async fn of_all(db: &Db, since: Timestamp) -> Result<Vec<SpendDay>> {
    let select = sql("SELECT at / 86400000 AS day, CAST(NULL AS TEXT) AS golem, kind, CAST(SUM(amount) AS BIGINT) AS amount
         FROM ledger WHERE to_account = $1 AND at >= $2 GROUP BY 1, 3");
    select.bind(REVENUE).bind(midnight(since)).all(db).await?.iter().map(read).collect()
}
