//! Adding time to an entry.

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Code, ExtendParams, VaultEntry},
    ids::{Bytes32, ObjectId, OwnerId},
    pricing::GRACE,
    time::Timestamp,
};

use super::{
    Vault,
    entries::{self, Stored},
    loose,
    tiers::{self, KEPT, Tier},
};
use crate::{
    backends::db::Tx,
    http::{ApiError, ApiResult},
    identity::Caller,
    payments::{Order, Price, SHORT_WINDOW, Work, json_reply},
};

/// How long a blob stays after it was copied, for downloads that have begun.
const READERS_WAIT: Duration = Duration::from_secs(3 * 3_600);

pub struct ExtensionOrder {
    vault: Vault,
    stored: Stored,
    asked: Tier,
    tiers: Vec<Tier>,
}

impl ExtensionOrder {
    pub(super) async fn new(
        vault: Vault,
        caller: &Caller,
        id: ObjectId,
        params: ExtendParams,
    ) -> ApiResult<Self> {
        let stored = entries::get(&vault.db, caller, id, vault.clock.now()).await?;
        let tiers = tiers::on_offer(&vault.prices, params.ttl, stored.entry.object_type.default_ttl());
        Ok(Self { vault, stored, asked: params.ttl, tiers })
    }
}

#[async_trait]
impl Order for ExtensionOrder {
    type Work = Extension;

    const KIND: &'static str = "vault_extension";
    const DESCRIPTION: &'static str = "Keep an entry of the Styx Vault for longer";

    fn prices(&self) -> Vec<Price> {
        tiers::priced(&self.vault.prices, &self.tiers, self.stored.entry.size)
    }

    async fn check(&mut self, _funded: bool) -> ApiResult<()> {
        let VaultEntry { id, expires_at, .. } = self.stored.entry;
        match expires_at {
            None => Err(ApiError::invalid(format!("entry {id} never expires, so it needs no extension"))),
            Some(expiry) if expiry + GRACE <= self.vault.clock.now() => Err(ApiError::new(
                Code::Expired,
                format!("entry {id} expired at {expiry}, too long ago to extend"),
            )),
            Some(_) => Ok(()),
        }
    }

    async fn stage(&mut self, choice: usize) -> ApiResult<Extension> {
        self.vault.stage_extension(&self.stored, self.tiers[choice]).await
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        Ok(Bytes32::sha256(json_reply(&(self.stored.entry.id, self.asked))?))
    }
}

impl Vault {
    /// Checks that the bytes are worth paying for, and copies them out of reach of their lifecycle rule.
    pub(super) async fn stage_extension(&self, stored: &Stored, by: Tier) -> ApiResult<Extension> {
        self.read_through(stored.clone()).await?;
        let VaultEntry { id, sha256, .. } = stored.entry;
        let Some(from) = stored.blob_key.as_deref().filter(|key| !key.starts_with(KEPT)) else {
            return Ok(Extension { id, sha256, by, copy: None });
        };
        let copy = self.reserve(stored.owner, None, stored.entry.size, SHORT_WINDOW).await?;
        let copied = self.blobs.copy(from, &copy).await;
        if !matches!(copied, Ok(true)) {
            self.unreserve(&copy).await?;
        }
        if copied? {
            Ok(Extension { id, sha256, by, copy: Some(copy) })
        } else {
            Err(self.found_damaged(stored).await)
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Extension {
    id: ObjectId,
    /// Of the object that was priced. Its id may be given to another once it is deleted.
    sha256: Bytes32,
    by: Tier,
    /// The key of the blob's copy under `kept/`.
    copy: Option<String>,
}

#[async_trait]
impl Work for Extension {
    fn reference(&self) -> String {
        self.id.to_string()
    }

    async fn apply(&self, tx: &mut Tx, owner: OwnerId, now: Timestamp) -> ApiResult<String> {
        let stored = entries::find(&mut *tx, owner, self.id, now).await?;
        let stored = stored.filter(|stored| stored.entry.sha256 == self.sha256);
        let mut stored = stored.ok_or_else(|| entries::missing(self.id))?;
        match (&self.copy, &stored.blob_key) {
            (Some(copy), Some(old)) if !old.starts_with(KEPT) => {
                loose::adopt(tx, copy).await?;
                loose::discard(tx, owner, old, stored.entry.size, now + READERS_WAIT).await?;
                stored.blob_key = Some(copy.clone());
            }
            // Another extension moved it first.
            _ => self.abandon(tx, now).await?,
        }
        stored.entry.expires_at = tiers::extended(stored.entry.expires_at, self.by, now);
        stored.entry.expired = false;
        entries::save_extension(tx, &stored).await?;
        json_reply(&stored.entry)
    }

    async fn abandon(&self, tx: &mut Tx, now: Timestamp) -> Result<()> {
        match &self.copy {
            Some(copy) => loose::abandon(tx, copy, now).await,
            None => Ok(()),
        }
    }
}
