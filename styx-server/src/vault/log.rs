//! The Vault as the store of sealed logs: a golem's deltas, and its clade's batches.

use anyhow::Result;
use shared_proto::{
    api::{VaultEntry, WriteParams},
    ids::{ObjectId, OwnerId},
    sealed::ObjectType,
};

use super::{Upload, Vault, WriteOrder, entries::Stored};
use crate::{
    backends::{
        db::{Tx, sql},
        namespaces,
    },
    http::ApiResult,
    identity::Caller,
    payments::{Ask, Reply},
};

/// A batch of a clade's log.
pub struct Logged {
    pub position: u64,
    pub entry: VaultEntry,
    /// If they are in its row.
    pub bytes: Option<Vec<u8>>,
}

/// Its counter is the position of the last batch that was deleted.
pub(super) fn trimmed(owner: OwnerId) -> String {
    format!("clade-trimmed:{owner}")
}

pub(super) async fn note_deletion(tx: &mut Tx, stored: &Stored) -> Result<()> {
    if stored.entry.object_type != ObjectType::CladeBatch {
        return Ok(());
    }
    namespaces::raise(tx, &trimmed(stored.owner), stored.position).await
}

impl Vault {
    pub async fn append(
        &self,
        object_type: ObjectType,
        author: Option<Caller>,
        params: WriteParams,
        upload: Upload,
        ask: Ask,
    ) -> ApiResult<Reply> {
        self.gate.run(WriteOrder::appending(self.clone(), object_type, author, params, upload), ask).await
    }

    /// Up to `limit` of the clade's batches from after `position`, expired ones too.
    pub async fn batches_after(&self, caller: &Caller, position: u64, limit: u32) -> Result<Vec<Logged>> {
        let select = sql(
            "SELECT * FROM vault_entries WHERE owner = $1 AND type = $2 AND position > $3 ORDER BY position LIMIT $4",
        );
        let rows = select
            .bind(caller.owner())
            .bind(ObjectType::CladeBatch)
            .bind(position)
            .bind(limit)
            .all(&self.db)
            .await?;
        rows.iter()
            .map(|row| {
                let Stored { position, entry, .. } = Stored::read(row, self.clock.now())?;
                Ok(Logged { position, entry, bytes: row.maybe("bytes")? })
            })
            .collect()
    }

    pub async fn id_at(&self, caller: &Caller, position: u64) -> Result<Option<ObjectId>> {
        let select = sql("SELECT id FROM vault_entries WHERE owner = $1 AND position = $2");
        select
            .bind(caller.owner())
            .bind(position)
            .optional(&self.db)
            .await?
            .map(|row| row.get("id"))
            .transpose()
    }

    /// The position of the last batch that was deleted, or 0.
    pub async fn log_trimmed_to(&self, caller: &Caller) -> Result<u64> {
        namespaces::counter(&self.db, &trimmed(caller.owner())).await
    }
}
