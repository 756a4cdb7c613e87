//! What came of each `Idempotency-Key`. A key's row commits with its effect or its settling, never before,
//! so a crash cannot leave a key blocked.

use std::time::Duration;

use anyhow::Result;
use shared_proto::{
    ids::{Bytes32, OwnerId},
    money::Usdc,
    time::{Timestamp, days},
};

use crate::backends::db::{Db, Tx, sql};

const RETENTION: Duration = days(7);

pub struct Earlier {
    pub digest: Bytes32,
    pub charged: Usdc,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// Done, from credit or for free: the reply's JSON.
    Done(String),
    /// Whatever becomes of this payment.
    Payment(String),
}

pub async fn find(db: &Db, key: Bytes32) -> Result<Option<Earlier>> {
    let select = sql("SELECT digest, payment, result, charged FROM idempotency_keys WHERE key_hash = $1");
    let Some(row) = select.bind(key).optional(db).await? else { return Ok(None) };
    let outcome = match row.maybe("payment")? {
        Some(payment) => Outcome::Payment(payment),
        None => Outcome::Done(row.get("result")?),
    };
    Ok(Some(Earlier { digest: row.get("digest")?, charged: row.get("charged")?, outcome }))
}

pub async fn is_taken(tx: &mut Tx, key: Option<Bytes32>) -> Result<bool> {
    let Some(key) = key else { return Ok(false) };
    Ok(sql("SELECT charged FROM idempotency_keys WHERE key_hash = $1")
        .bind(key)
        .optional(tx)
        .await?
        .is_some())
}

/// `false` if another request has the key. Then `tx` must be rolled back.
pub async fn take(
    tx: &mut Tx,
    owner: OwnerId,
    key: Option<Bytes32>,
    request: Earlier,
    now: Timestamp,
) -> Result<bool> {
    let Some(key) = key else { return Ok(true) };
    let (payment, result) = match request.outcome {
        Outcome::Payment(payment) => (Some(payment), None),
        Outcome::Done(result) => (None, Some(result)),
    };
    let insert =
        sql("INSERT INTO idempotency_keys (key_hash, digest, payment, result, charged, created_at, owner)
         VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING");
    let insert = insert
        .bind(key)
        .bind(request.digest)
        .bind(payment)
        .bind(result)
        .bind(request.charged)
        .bind(now)
        .bind(owner);
    Ok(insert.run(tx).await? == 1)
}

/// Frees a key whose payment bought nothing, so that the request can be made again under it.
pub async fn release(tx: &mut Tx, key: Option<Bytes32>, payment: &str) -> Result<()> {
    let delete = sql("DELETE FROM idempotency_keys WHERE key_hash = $1 AND payment = $2");
    delete.bind(key).bind(payment).run(tx).await.map(drop)
}

pub async fn purge(db: &Db, now: Timestamp) -> Result<()> {
    let delete = sql("DELETE FROM idempotency_keys WHERE created_at < $1 AND NOT EXISTS
                      (SELECT 1 FROM payments WHERE id = idempotency_keys.payment AND pending IS NOT NULL)");
    db.write(delete.bind(now - RETENTION)).await.map(drop)
}
