//! Facts about the database as a whole, by name.

use std::time::Duration;

use anyhow::Result;

use super::db::{Db, Target, Tx, sql};

/// Present from a restore until an audit has squared the books. It says how the restore came to be known.
const HOLD: &str = "hold";
/// How long a job that a hold stops waits before it looks again.
pub const HOLD_WAIT: Duration = Duration::from_secs(600);

const SET_IF_MISSING: &str = "INSERT INTO meta (key, value) VALUES ($1, $2) ON CONFLICT DO NOTHING";

pub async fn get(on: impl Into<Target<'_>>, key: &str) -> Result<Option<String>> {
    let row = sql("SELECT value FROM meta WHERE key = $1").bind(key).optional(on).await?;
    row.map(|row| row.get("value")).transpose()
}

pub async fn set(tx: &mut Tx, key: &str, value: &str) -> Result<()> {
    let upsert =
        sql("INSERT INTO meta (key, value) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET value = $2");
    upsert.bind(key).bind(value).run(tx).await.map(drop)
}

/// Sets the fact unless it is set, and gives what it is now.
pub async fn settle(db: &Db, key: &str, value: &str) -> Result<String> {
    db.write(sql(SET_IF_MISSING).bind(key).bind(value)).await?;
    Ok(get(db, key).await?.unwrap_or_else(|| value.into()))
}

/// Why payouts and sweeping wait, if they do.
pub async fn hold(on: impl Into<Target<'_>>) -> Result<Option<String>> {
    get(on, HOLD).await
}

/// Does nothing during a hold.
pub async fn begin_hold(tx: &mut Tx, why: &str) -> Result<()> {
    if sql(SET_IF_MISSING).bind(HOLD).bind(why).run(tx).await? == 1 {
        super::namespaces::reincarnate(tx).await?;
    }
    Ok(())
}

/// Does nothing if the hold is no longer the one that was begun for `why`.
pub async fn end_hold(db: &Db, why: &str) -> Result<()> {
    db.write(sql("DELETE FROM meta WHERE key = $1 AND value = $2").bind(HOLD).bind(why)).await.map(drop)
}
