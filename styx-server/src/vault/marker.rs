//! An empty blob that ties the blob store to its database. Without it, a forgotten setting or an unmounted
//! disk would look like the loss of every backup, and the sweeper would act on that.

use anyhow::{Context, Result, anyhow};
use futures_util::{StreamExt, stream};
use shared_proto::ids::Bytes32;

use super::{Vault, tiers};
use crate::backends::{blobs::StoreFailed, db::sql};

impl Vault {
    /// Makes the blob store ready, and marks it as this database's unless another has its blobs.
    pub async fn prepare_store(&self) -> Result<()> {
        self.blobs.prepare(&tiers::lifecycle_rules()).await?;
        let name = sql("INSERT INTO meta (key, value) VALUES ('blob_marker', $1) ON CONFLICT DO NOTHING");
        self.db.write(name.bind(format!("marker/{}", &Bytes32::random().to_string()[2..18]))).await?;
        let marker = self.marker().await?;
        let any_blob = sql("SELECT id FROM vault_entries WHERE blob_key IS NOT NULL LIMIT 1");
        if self.blobs.get(&marker).await?.is_none() && any_blob.optional(&self.db).await?.is_none() {
            let marked = self.blobs.put(&marker, stream::empty().boxed()).await;
            // Another server may have been quicker.
            return self.check_store().await.or(marked);
        }
        self.check_store().await
    }

    /// Fails unless the blob store answers, and is the one that has this database's blobs.
    pub async fn check_store(&self) -> Result<()> {
        let marker = self.marker().await?;
        let foreign = || {
            anyhow!(
                "it is not this database's, since it lacks {marker}. Check STORAGE_BUCKET and --data-dir. \
                 If the blobs are lost for good, make an empty blob of that name"
            )
        };
        self.blobs.get(&marker).await?.map(drop).ok_or_else(foreign).context(StoreFailed)
    }

    async fn marker(&self) -> Result<String> {
        sql("SELECT value FROM meta WHERE key = 'blob_marker'").one(&self.db).await?.get("value")
    }
}
