//! How much each owner may keep, and download in a day.

use anyhow::Result;
use shared_proto::{
    api::{Code, Usage, VaultEntry},
    ids::OwnerId,
    time::Timestamp,
};

use super::Vault;
use crate::{
    audit_log::{Actor, Deed},
    backends::db::{Target, Tx, sql},
    config::Limits,
    http::{ApiError, ApiResult},
    identity::Caller,
};

async fn usage(on: impl Into<Target<'_>>, owner: OwnerId, limits: &Limits, now: Timestamp) -> Result<Usage> {
    let select = sql("SELECT stored, CASE WHEN day = $2 THEN downloaded ELSE 0 END AS downloaded, storage_quota, download_quota
         FROM usage WHERE owner = $1");
    let row = select.bind(owner).bind(now.day()).optional(on).await?;
    let read = |name, default| {
        row.as_ref().map_or(Ok(None), |row| row.maybe(name)).map(|value| value.unwrap_or(default))
    };
    Ok(Usage {
        stored: read("stored", 0)?,
        storage_quota: read("storage_quota", limits.storage_bytes)?,
        downloaded: read("downloaded", 0)?,
        download_quota: read("download_quota", limits.download_bytes)?,
    })
}

/// Refuses `size` more bytes if they would pass `quota`.
pub async fn check_room(on: impl Into<Target<'_>>, owner: OwnerId, size: u64, quota: u64) -> ApiResult<()> {
    let row = sql("SELECT stored FROM usage WHERE owner = $1").bind(owner).optional(on).await?;
    check_fit(row.map_or(Ok(0), |row| row.get("stored"))?, size, quota)
}

pub fn check_fit(stored: u64, size: u64, quota: u64) -> ApiResult<()> {
    if stored + size <= quota {
        return Ok(());
    }
    let why = format!(
        "the owner keeps {stored} bytes, and {size} more would pass its quota of {quota}; delete old entries, or ask the operator"
    );
    Err(ApiError::new(Code::StorageQuota, why))
}

/// `change` is negative for what is deleted.
pub async fn count_stored(tx: &mut Tx, owner: OwnerId, change: i64) -> Result<()> {
    let upsert = sql(
        "INSERT INTO usage (owner, stored) VALUES ($1, $2) ON CONFLICT (owner) DO UPDATE SET stored = usage.stored + $2",
    );
    upsert.bind(owner).bind(change).run(tx).await.map(drop)
}

impl Vault {
    pub async fn usage(&self, owner: OwnerId) -> Result<Usage> {
        usage(&self.db, owner, &self.limits, self.clock.now()).await
    }

    /// Gives one owner quotas of its own. `None` leaves one as it is; `Some(None)` goes back to the setting.
    pub async fn set_quotas(
        &self,
        owner: OwnerId,
        storage: Option<Option<u64>>,
        downloads: Option<Option<u64>>,
    ) -> Result<()> {
        let mut tx = self.db.begin_for(owner).await?;
        count_stored(&mut tx, owner, 0).await?;
        let changes = [
            ("storage", storage, "UPDATE usage SET storage_quota = $2 WHERE owner = $1"),
            ("downloads", downloads, "UPDATE usage SET download_quota = $2 WHERE owner = $1"),
        ];
        for (name, bytes, update) in changes {
            let Some(bytes) = bytes else { continue };
            sql(update).bind(owner).bind(bytes).run(&mut tx).await?;
            let quota = bytes.map_or("the default".into(), |bytes| format!("{bytes} bytes"));
            Deed { owner, actor: Actor::Operator, at: self.clock.now() }
                .record(&mut tx, "quota_set", format!("{name}: {quota}"))
                .await?;
        }
        tx.commit().await
    }

    /// Counts and logs a download. The day's first is always let through, so that no quota locks an entry in.
    pub(super) async fn count_download(&self, caller: &Caller, entry: &VaultEntry) -> ApiResult<()> {
        let (owner, now) = (caller.owner(), self.clock.now());
        let mut tx = self.db.begin_for(owner).await?;
        let Usage { downloaded, download_quota, .. } = usage(&mut tx, owner, &self.limits, now).await?;
        if downloaded > 0 && downloaded + entry.size > download_quota {
            let why = format!(
                "the owner has downloaded {downloaded} bytes today, and its quota is {download_quota} a UTC day"
            );
            return Err(ApiError::new(Code::DownloadQuota, why).retry_at_midnight(now));
        }
        let update = sql("UPDATE usage SET day = $2, downloaded = $3 WHERE owner = $1");
        update.bind(owner).bind(now.day()).bind(downloaded + entry.size).run(&mut tx).await?;
        caller.deed(now).record(&mut tx, "entry_downloaded", entry.id).await?;
        Ok(tx.commit().await?)
    }
}
