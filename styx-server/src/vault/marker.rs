//! An empty blob that ties the blob store to its database. Without it, a forgotten setting or an unmounted
//! disk would look like the loss of every backup, and the sweeper would act on that.

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::{StreamExt, stream};
use shared_proto::ids::Bytes32;

use super::{Vault, tiers};
use crate::backends::{blobs::StoreFailed, db::sql};

impl Vault {
    /// Makes the blob store ready, and marks it as this database's unless either has blobs that the other lacks.
    pub async fn prepare_store(&self) -> Result<()> {
        self.blobs.prepare(&tiers::lifecycle_rules()).await?;
        let known = self.marker().await?;
        let any_blob = sql("SELECT id FROM vault_entries WHERE blob_key IS NOT NULL LIMIT 1");
        if !self.is_marked(&known).await? && any_blob.optional(&self.db).await?.is_none() {
            for prefix in tiers::prefixes() {
                ensure!(
                    self.blobs.keys(&prefix).await?.is_empty(),
                    "the blob store has another database's blobs, under {prefix}. Check DATABASE_URL, STORAGE_BUCKET \
                     and --data-dir; a new database needs a store of its own"
                );
            }
            // A new name, so that a store that was marked by mistake before is this database's no longer.
            let marker = format!("marker/{}", &Bytes32::random().to_string()[2..18]);
            self.blobs.put(&marker, stream::empty().boxed()).await?;
            let swap = sql("INSERT INTO meta (key, value) VALUES ('blob_marker', $1)
                            ON CONFLICT (key) DO UPDATE SET value = $1 WHERE meta.value = $2");
            self.db.write(swap.bind(marker).bind(known)).await?;
        }
        self.check_store().await
    }

    /// Fails unless the blob store answers, and is the one that has this database's blobs.
    pub async fn check_store(&self) -> Result<()> {
        let marker = self.marker().await?;
        if self.is_marked(&marker).await? {
            return Ok(());
        }
        let marker = marker.context("the blob store was never prepared; run `styx-server migrate`")?;
        let foreign = anyhow!(
            "it is not this database's, since it lacks {marker}. Check STORAGE_BUCKET and --data-dir. \
             If the blobs are lost for good, make an empty blob of that name"
        );
        Err(foreign.context(StoreFailed))
    }

    async fn marker(&self) -> Result<Option<String>> {
        let row = sql("SELECT value FROM meta WHERE key = 'blob_marker'").optional(&self.db).await?;
        row.map(|row| row.get("value")).transpose()
    }

    async fn is_marked(&self, marker: &Option<String>) -> Result<bool> {
        let Some(marker) = marker else { return Ok(false) };
        Ok(self.blobs.get(marker).await?.is_some())
    }
}
