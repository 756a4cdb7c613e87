//! Deleting an entry. It is free, and goes through the gate for its `Idempotency-Key`.

use anyhow::Result;
use async_trait::async_trait;
use serde::Serialize;
use shared_proto::{
    ids::{Bytes32, ObjectId, OwnerId},
    money::Usdc,
    time::Timestamp,
};

use super::{
    entries::{self, Stored},
    loose,
};
use crate::{
    audit_log::Deed,
    backends::db::{Tx, sql},
    http::ApiResult,
    identity::Owner,
    payments::{Order, Price, Work},
};

#[derive(Clone, Copy, Serialize)]
pub struct Removal(ObjectId, #[serde(skip)] Owner);

impl Removal {
    /// Only an owner deletes, so that a stolen golem cannot erase the past.
    pub fn by(owner: &Owner, id: ObjectId) -> Self {
        Self(id, *owner)
    }
}

#[async_trait]
impl Order for Removal {
    type Work = Self;

    const KIND: &'static str = "vault_removal";
    const DESCRIPTION: &'static str = "Delete an entry of the Styx Vault";

    fn prices(&self) -> Vec<Price> {
        Price::only(Usdc::ZERO)
    }

    async fn stage(&mut self, _choice: usize) -> ApiResult<Self> {
        Ok(*self)
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        Ok(Bytes32::sha256(self.0.0))
    }
}

#[async_trait]
impl Work for Removal {
    fn reference(&self) -> String {
        self.0.to_string()
    }

    async fn apply(&self, tx: &mut Tx, owner: OwnerId, now: Timestamp) -> ApiResult<String> {
        let stored =
            entries::find(&mut *tx, owner, self.0, now).await?.ok_or_else(|| entries::missing(self.0))?;
        remove(tx, &stored, self.1.caller().deed(now)).await?;
        Ok(String::new())
    }
}

pub async fn remove(tx: &mut Tx, stored: &Stored, deed: Deed) -> Result<()> {
    entries::delete(tx, stored).await?;
    deed.record(tx, "entry_deleted", stored.entry.id).await?;
    tx.wake_workers();
    match &stored.blob_key {
        Some(key) => loose::discard(tx, stored.owner, key, stored.entry.size, deed.at).await,
        None => Ok(()),
    }
}

/// Deletes all of an owner's entries, with a job to remove each blob, and says how many they were.
pub async fn erase(tx: &mut Tx, owner: OwnerId, now: Timestamp) -> Result<u64> {
    sql("INSERT INTO loose_blobs (blob_key, owner, size, condemned)
         SELECT blob_key, owner, size, 1 FROM vault_entries WHERE owner = $1 AND blob_key IS NOT NULL")
    .bind(owner)
    .run(tx)
    .await?;
    sql("INSERT INTO jobs (kind, key, run_at) SELECT $2, blob_key, $3 FROM loose_blobs WHERE owner = $1 AND condemned = 1
         ON CONFLICT (kind, key) DO UPDATE SET run_at = $3")
        .bind(owner).bind(loose::REMOVE_JOB).bind(now).run(tx).await?;
    tx.wake_workers();
    sql("DELETE FROM namespaces WHERE name = $1").bind(super::log::trimmed(owner)).run(tx).await?;
    // What it downloaded today, and any quota of its own, would otherwise start afresh with a new account.
    sql("UPDATE usage SET stored = 0 WHERE owner = $1").bind(owner).run(tx).await?;
    sql("DELETE FROM vault_entries WHERE owner = $1").bind(owner).run(tx).await
}
