//! The prices that were named of late. Each holds for anyone, since a version 1 client echoes nothing of its offer.

use std::time::Duration;

use anyhow::Result;
use shared_proto::{ids::ListingId, money::Usdc, time::Timestamp};

use crate::backends::db::{Db, sql};

/// Four minutes to read a listing, and then an offer's time to pay for it.
const LIFE: Duration = Duration::from_secs(360);
/// A quote is stored for this much longer, so that naming it again is seldom a write.
const SLACK: Duration = Duration::from_secs(60);

/// Whether the price can be paid until `time`.
pub async fn holds(db: &Db, listing: ListingId, price: Usdc, time: Timestamp) -> Result<bool> {
    let select = sql("SELECT price FROM quotes WHERE listing = $1 AND price = $2 AND expires_at >= $3");
    Ok(select.bind(listing).bind(price).bind(time).optional(db).await?.is_some())
}

pub async fn give(db: &Db, listing: ListingId, price: Usdc, now: Timestamp) -> Result<()> {
    if holds(db, listing, price, now + LIFE).await? {
        return Ok(());
    }
    let upsert = sql("INSERT INTO quotes (listing, price, expires_at) VALUES ($1, $2, $3)
         ON CONFLICT (listing, price) DO UPDATE SET expires_at = $3");
    db.write(upsert.bind(listing).bind(price).bind(now + LIFE + SLACK)).await.map(drop)
}

pub async fn purge(db: &Db, now: Timestamp) -> Result<()> {
    db.write(sql("DELETE FROM quotes WHERE expires_at < $1").bind(now)).await.map(drop)
}
