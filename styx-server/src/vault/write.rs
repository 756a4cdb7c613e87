//! Writing an entry.

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Code, VaultEntry, WriteParams},
    ids::{Bytes32, GolemId, HexBytes, OwnerId},
    sealed::{Header, ObjectType},
    time::Timestamp,
};

use super::{
    Vault, entries, loose, quota,
    tiers::{self, Tier},
    upload::Upload,
};
use crate::{
    audit_log::{Actor, Deed},
    backends::{
        STEP,
        db::{Target, Tx},
    },
    http::{ApiError, ApiResult},
    identity::{self, Caller},
    payments::{Order, Price, Work, json_reply},
};

/// An object up to this size lives in its row, and so is written in one commit.
const MAX_INLINE_BYTES: u64 = 16 << 10;

pub struct WriteOrder {
    vault: Vault,
    /// The golem that sealed it, or its owner with a copy. `None` for a caller who can only ask the price.
    author: Option<Caller>,
    params: WriteParams,
    /// The only type that the route takes, if it appends to a log.
    logged: Option<ObjectType>,
    tiers: Vec<Tier>,
    upload: Upload,
    /// The owner's, in bytes, once the order is checked.
    quota: u64,
}

impl WriteOrder {
    pub async fn new(vault: Vault, author: Option<Caller>, params: WriteParams, mut upload: Upload) -> Self {
        let mut object_type = ObjectType::File;
        // Only the header says which tier is the default. What is wrong with it, `check` reports.
        if params.ttl.is_none() {
            object_type = upload.header().await.map_or(object_type, |header| header.object_type);
        }
        let tiers = tiers::on_offer(&vault.prices, params.ttl, object_type.default_ttl());
        Self { vault, author, params, logged: None, tiers, upload, quota: 0 }
    }

    /// Every tier has the same base price here, so only one is offered.
    pub(super) fn appending(
        vault: Vault,
        object_type: ObjectType,
        author: Option<Caller>,
        params: WriteParams,
        upload: Upload,
    ) -> Self {
        let mut tiers = tiers::on_offer(&vault.prices, params.ttl, object_type.default_ttl());
        tiers.truncate(1);
        Self { vault, author, params, logged: Some(object_type), tiers, upload, quota: 0 }
    }

    fn author(&self) -> ApiResult<Caller> {
        self.author.ok_or_else(identity::not_signed_in)
    }

    /// The signature covers every byte, so this also catches an upload that was damaged on its way.
    async fn authentic_hash(&mut self, author: GolemId) -> ApiResult<Bytes32> {
        let whole = self.upload.finish().await?;
        whole.verify(author).map_err(|_| {
            ApiError::new(
                Code::InvalidObject,
                "the object is damaged, cut short, or not signed by the golem that it names",
            )
        })?;
        Ok(whole.sha256())
    }

    async fn store(&mut self, key: &str, author: GolemId) -> ApiResult<Bytes32> {
        self.upload.store(&*self.vault.blobs, key).await?;
        tracing::trace!(target: STEP, "stored a blob");
        self.vault.check_store().await?;
        self.authentic_hash(author).await
    }
}

async fn check_unused(on: impl Into<Target<'_>>, header: &Header, now: Timestamp) -> ApiResult<()> {
    match entries::find(on, header.owner, header.id, now).await? {
        Some(_) => {
            Err(ApiError::new(Code::EntryExists, format!("the Vault already has entry {}", header.id)))
        }
        None => Ok(()),
    }
}

/// A golem writes under the current key. A copy may be of any epoch in which its author could write.
async fn check_author(on: impl Into<Target<'_>>, header: &Header, sender: Actor) -> ApiResult<()> {
    match sender {
        Actor::Golem(_) => identity::check_writer(on, header).await,
        _ if identity::knows_author(on, header).await? => Ok(()),
        _ => Err(ApiError::new(
            Code::WrongKey,
            "the owner's roster does not have this object's key, or its author at that time",
        )),
    }
}

#[async_trait]
impl Order for WriteOrder {
    type Work = Write;

    const KIND: &'static str = "vault_write";
    const DESCRIPTION: &'static str = "Keep a sealed object in the Styx Vault";

    fn prices(&self) -> Vec<Price> {
        let prices = self.vault.prices.of(self.logged.unwrap_or(ObjectType::File));
        tiers::priced(&prices, &self.tiers, self.upload.size)
    }

    fn window(&self) -> Duration {
        self.upload.window()
    }

    async fn check(&mut self, funded: bool) -> ApiResult<()> {
        // Reading the header would make a waiting caller send everything, only to be told the price.
        if !funded && self.upload.held_back {
            return Ok(());
        }
        let header = match self.upload.header().await {
            // The price depends on the size alone, so any bytes can be used to ask for it.
            Err(_) if !funded => return Ok(()),
            header => header?,
        };
        let author = self.author()?;
        if header.owner != author.owner() || author.golem().is_some_and(|golem| golem != header.golem) {
            return Err(ApiError::new(
                Code::InvalidObject,
                "the object's header names another owner or golem",
            ));
        }
        if let Some(wanted) = self.logged.filter(|wanted| *wanted != header.object_type) {
            return Err(ApiError::new(
                Code::InvalidObject,
                format!("this route takes a {wanted}, not a {}", header.object_type),
            ));
        }
        check_unused(&self.vault.db, &header, self.vault.clock.now()).await?;
        check_author(&self.vault.db, &header, author.deed(self.vault.clock.now()).actor).await?;
        let usage = self.vault.usage(header.owner).await?;
        self.quota = usage.storage_quota;
        quota::check_fit(usage.stored, self.upload.size, self.quota)
    }

    async fn stage(&mut self, choice: usize) -> ApiResult<Write> {
        let (header, size, ttl) = (self.upload.header().await?, self.upload.size, self.tiers[choice]);
        let (content, sha256) = if size <= MAX_INLINE_BYTES {
            (
                Content::Inline(HexBytes(self.upload.read_whole().await?)),
                self.authentic_hash(header.golem).await?,
            )
        } else {
            let key = self.vault.reserve(header.owner, ttl, size, self.window()).await?;
            let stored = self.store(&key, header.golem).await;
            if stored.is_err() {
                self.vault.unreserve(&key).await?;
            }
            (Content::Blob(key), stored?)
        };
        let author = self.author()?;
        let copier = author.golem().is_none().then_some(if author.is_wallet() {
            Copier::Wallet
        } else {
            Copier::RecoveryCode
        });
        Ok(Write {
            copier,
            header,
            size,
            sha256,
            ttl,
            renew: self.params.renew.unwrap_or(true),
            quota: self.quota,
            content,
        })
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        let sha256 = self.upload.finish().await?.sha256();
        Ok(Bytes32::sha256(json_reply(&(sha256, &self.params))?))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Content {
    Inline(HexBytes),
    Blob(String),
}

/// How an owner that stores a copy has signed in.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Copier {
    Wallet,
    RecoveryCode,
}

impl Copier {
    fn actor(self) -> Actor {
        match self {
            Self::Wallet => Actor::Owner,
            Self::RecoveryCode => Actor::Recovery,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Write {
    header: Header,
    size: u64,
    sha256: Bytes32,
    ttl: Tier,
    renew: bool,
    /// The owner's, in bytes, when the upload began.
    quota: u64,
    content: Content,
    copier: Option<Copier>,
}

pub(super) fn new_entry(
    header: &Header,
    size: u64,
    sha256: Bytes32,
    ttl: Tier,
    now: Timestamp,
) -> VaultEntry {
    VaultEntry {
        id: header.id,
        golem: header.golem,
        object_type: header.object_type,
        epoch: header.epoch,
        sequence: header.sequence,
        size,
        sha256,
        created_at: now,
        ttl,
        expires_at: ttl.map(|ttl| now + ttl.duration()),
        expired: false,
        renew: true,
        pinned: false,
        damaged: false,
    }
}

#[async_trait]
impl Work for Write {
    fn reference(&self) -> String {
        self.header.id.to_string()
    }

    async fn apply(&self, tx: &mut Tx, owner: OwnerId, now: Timestamp) -> ApiResult<String> {
        let Self { header, size, sha256, ttl, renew, .. } = self;
        // Any of these may have changed during the upload.
        check_unused(&mut *tx, header, now).await?;
        let actor = self.copier.map_or(Actor::Golem(header.golem), Copier::actor);
        check_author(&mut *tx, header, actor).await?;
        quota::check_room(&mut *tx, owner, *size, self.quota).await?;
        let entry = VaultEntry { renew: *renew, ..new_entry(header, *size, *sha256, *ttl, now) };
        match &self.content {
            Content::Inline(bytes) => entries::insert(tx, owner, &entry, None, Some(bytes.0.clone())).await?,
            Content::Blob(key) => {
                loose::adopt(tx, key).await?;
                entries::insert(tx, owner, &entry, Some(key.clone()), None).await?;
            }
        }
        if header.object_type == ObjectType::Testament {
            identity::record_death(tx, header, now).await?;
        }
        Deed { owner, actor, at: now }.record(tx, "entry_written", entry.id).await?;
        json_reply(&entry)
    }

    async fn abandon(&self, tx: &mut Tx, now: Timestamp) -> Result<()> {
        match &self.content {
            Content::Inline(_) => Ok(()),
            Content::Blob(key) => loose::abandon(tx, key, now).await,
        }
    }
}
