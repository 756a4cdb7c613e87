//! Blobs that no entry holds. Each is recorded before it is written, with a job to remove it, so that no
//! crash can leave one behind.

use std::time::Duration;

use anyhow::Result;
use shared_proto::{api::Code, ids::OwnerId, time::Timestamp};

use super::{Vault, tiers};
use crate::{
    backends::{
        db::{Db, Tx, sql},
        meta,
    },
    http::{ApiError, ApiResult},
    jobs::{self, Next},
};

pub const REMOVE_JOB: &str = "remove_blob";

/// How long past its request's window a staged blob waits for the outcome of its payment.
const OUTCOME_WAIT: Duration = Duration::from_secs(3_600);

impl Vault {
    /// Picks the key for a new blob, which is removed unless an entry adopts it in time.
    pub(super) async fn reserve(
        &self,
        owner: OwnerId,
        tier: tiers::Tier,
        size: u64,
        window: Duration,
    ) -> ApiResult<String> {
        self.reserve_key(owner, tiers::new_blob_key(tier), size, window).await
    }

    /// The same, for a blob that is not a Vault entry's.
    pub async fn reserve_key(
        &self,
        owner: OwnerId,
        key: String,
        size: u64,
        window: Duration,
    ) -> ApiResult<String> {
        let mut tx = self.db.begin_for(owner).await?;
        let staged = sql("SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) AS size FROM loose_blobs
                          WHERE owner = $1 AND condemned = 0");
        let staged: u64 = staged.bind(owner).one(&mut tx).await?.get("size")?;
        // One upload is always let through, so that no setting makes a blob of legal size impossible.
        if staged > 0 && staged + size > self.limits.staging_bytes {
            let detail = format!(
                "this owner's unfinished uploads would pass {} bytes; wait for them",
                self.limits.staging_bytes
            );
            return Err(ApiError::new(Code::RateLimited, detail).retry_after(Duration::from_secs(5)));
        }
        record(&mut tx, owner, &key, size, false, self.clock.now() + window + OUTCOME_WAIT).await?;
        tx.commit().await?;
        Ok(key)
    }

    /// Gives up a reserved key.
    pub async fn unreserve(&self, key: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        abandon(&mut tx, key, self.clock.now()).await?;
        tx.commit().await
    }

    pub async fn run_remove_job(&self, key: &str) -> Result<Next> {
        if meta::hold(&self.db).await?.is_some() {
            return Ok(Next::Again(meta::HOLD_WAIT));
        }
        // Once condemned it cannot be adopted, so an entry never holds a blob that is being removed.
        if self.db.write(sql(CONDEMN).bind(key)).await? == 1 {
            self.check_store().await?;
            self.blobs.delete(key).await?;
            self.db.write(sql("DELETE FROM loose_blobs WHERE blob_key = $1").bind(key)).await?;
        }
        Ok(Next::Done)
    }
}

const CONDEMN: &str = "UPDATE loose_blobs SET condemned = 1 WHERE blob_key = $1";

async fn record(
    tx: &mut Tx,
    owner: OwnerId,
    key: &str,
    size: u64,
    condemned: bool,
    remove_at: Timestamp,
) -> Result<()> {
    let insert = sql("INSERT INTO loose_blobs (blob_key, owner, size, condemned) VALUES ($1, $2, $3, $4)");
    insert.bind(key).bind(owner).bind(size).bind(condemned).run(tx).await?;
    jobs::push(tx, REMOVE_JOB, key, remove_at).await
}

/// The blobs that wait for an entry to adopt them.
pub async fn staged(db: &Db) -> Result<Vec<String>> {
    sql("SELECT blob_key FROM loose_blobs WHERE condemned = 0")
        .all(db)
        .await?
        .iter()
        .map(|row| row.get("blob_key"))
        .collect()
}

/// Keeps a staged blob from being removed. `false` if it is not staged.
pub async fn take(tx: &mut Tx, key: &str) -> Result<bool> {
    if sql("DELETE FROM loose_blobs WHERE blob_key = $1 AND condemned = 0").bind(key).run(tx).await? == 0 {
        return Ok(false);
    }
    jobs::cancel(tx, REMOVE_JOB, key).await.map(|()| true)
}

/// Hands a staged blob to an entry.
pub async fn adopt(tx: &mut Tx, key: &str) -> ApiResult<()> {
    let too_late =
        || ApiError::new(Code::RequestTimeout, "the request took so long that its upload was discarded");
    take(tx, key).await?.then_some(()).ok_or_else(too_late)
}

/// Has a staged blob removed now. Does nothing if an entry has adopted it.
pub async fn abandon(tx: &mut Tx, key: &str, now: Timestamp) -> Result<()> {
    if sql(CONDEMN).bind(key).run(tx).await? == 1 {
        jobs::start(tx, REMOVE_JOB, key, now).await?;
    }
    Ok(())
}

/// Takes a blob from the entry that held it, to be removed at `remove_at`.
pub async fn discard(tx: &mut Tx, owner: OwnerId, key: &str, size: u64, remove_at: Timestamp) -> Result<()> {
    record(tx, owner, key, size, true, remove_at).await
}
