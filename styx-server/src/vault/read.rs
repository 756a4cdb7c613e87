//! Listing entries, and reading their bytes with the hash checked.

use std::io;

use anyhow::{Context, Result};
use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use sha2::{Digest, Sha256};
use shared_proto::{
    api::{Code, ListParams, VaultEntry, VaultPage},
    ids::{Bytes32, ObjectId},
    pricing::GRACE,
};

use super::{
    Vault,
    entries::{self, Stored},
};
use crate::{
    backends::blobs::{ByteStream, StoreFailed},
    http::{ApiError, ApiResult, Pager},
    identity::Caller,
};

/// An object up to this size is checked before the reply begins, so that damage gets a proper error.
const MAX_PRECHECKED_BYTES: u64 = 1 << 20;

/// An entry's bytes. The last of them come only if the whole matches its hash.
struct Checked {
    vault: Vault,
    stored: Stored,
    /// `None` once the end was checked.
    source: Option<ByteStream<'static>>,
    hash: Sha256,
    seen: u64,
}

impl Checked {
    async fn next(&mut self) -> ApiResult<Option<Bytes>> {
        let Some(mut source) = self.source.take() else { return Ok(None) };
        let chunk = source.try_next().await.context(StoreFailed)?;
        if let Some(chunk) = &chunk {
            self.hash.update(chunk);
            self.seen += chunk.len() as u64;
            if self.seen < self.stored.entry.size {
                self.source = Some(source);
                return Ok(Some(chunk.clone()));
            }
        }
        let at_end = chunk.is_none() || source.try_next().await.context(StoreFailed)?.is_none();
        if !at_end || Bytes32::from(self.hash.clone()) != self.stored.entry.sha256 {
            return Err(self.vault.found_damaged(&self.stored).await);
        }
        if self.stored.entry.damaged {
            entries::set_damaged(&self.vault.db, &self.stored, false).await?;
        }
        Ok(chunk)
    }
}

impl Vault {
    pub(super) async fn list(&self, caller: &Caller, params: &ListParams) -> ApiResult<VaultPage> {
        let pager = Pager::new(&self.db, params.limit, params.cursor.as_deref()).await?;
        let before = pager.position.unwrap_or(u64::MAX);
        let read = entries::list(&self.db, caller, params, before, pager.wanted(), self.clock.now()).await?;
        let (items, next_cursor) =
            pager.finish(read.into_iter().map(|stored| (stored.position, stored.entry)).collect());
        Ok(VaultPage { items, next_cursor })
    }

    /// A larger object that turns out damaged is cut short of its length, and the entry is marked.
    pub(super) async fn download(
        &self,
        caller: &Caller,
        id: ObjectId,
        head_only: bool,
    ) -> ApiResult<(VaultEntry, Body)> {
        let stored = entries::get(&self.db, caller, id, self.clock.now()).await?;
        let entry = stored.entry.clone();
        if let Some(expiry) = entry.expires_at.filter(|_| entry.expired) {
            let detail =
                format!("entry {id} expired at {expiry}; extend it before {} to read it", expiry + GRACE);
            return Err(ApiError::new(Code::Expired, detail));
        }
        let mut checked = self.open(stored).await?;
        if head_only {
            return Ok((entry, Body::empty()));
        }
        match self.count_download(caller, &entry).await {
            // A database that can be read but not written, say on a full disk, must not stop a restore.
            Err(error) if !error.is_refusal() => {
                tracing::error!("a download went uncounted: {:#}", anyhow::Error::from(error))
            }
            counted => counted?,
        }
        if entry.size <= MAX_PRECHECKED_BYTES {
            let mut bytes = Vec::with_capacity(entry.size as usize);
            while let Some(chunk) = checked.next().await? {
                bytes.extend_from_slice(&chunk);
            }
            return Ok((entry, bytes.into()));
        }
        let chunks =
            stream::try_unfold(checked, async |mut checked| Ok(checked.next().await?.map(|c| (c, checked))));
        Ok((entry, Body::from_stream(chunks.map_err(|error: ApiError| io::Error::other(error.detail)))))
    }

    /// Checks the bytes, and so sets or clears the entry's mark of damage.
    pub(super) async fn read_through(&self, stored: Stored) -> ApiResult<()> {
        let mut checked = self.open(stored).await?;
        while checked.next().await?.is_some() {}
        Ok(())
    }

    async fn open(&self, stored: Stored) -> ApiResult<Checked> {
        let Some(source) = self.source(&stored).await? else { return Err(self.found_damaged(&stored).await) };
        Ok(Checked { vault: self.clone(), stored, source: Some(source), hash: Sha256::new(), seen: 0 })
    }

    async fn source(&self, stored: &Stored) -> Result<Option<ByteStream<'static>>> {
        match &stored.blob_key {
            Some(key) => self.blobs.get(key).await,
            None => Ok(entries::inline_bytes(&self.db, stored)
                .await?
                .map(|b| stream::iter([Ok(b.into())]).boxed())),
        }
    }

    /// Marks the entry, and gives the error to answer with.
    pub(super) async fn found_damaged(&self, stored: &Stored) -> ApiError {
        let id = stored.entry.id;
        let marked = async {
            self.check_store().await?;
            entries::set_damaged(&self.db, stored, true).await
        };
        match marked.await {
            Ok(true) => {
                tracing::error!(%id, stored.blob_key, "an entry's bytes are missing or do not match their SHA-256");
                ApiError::new(
                    Code::BlobDamaged,
                    format!("the stored bytes of entry {id} are missing or fail their SHA-256"),
                )
            }
            Ok(false) => entries::missing(id),
            Err(error) => error.into(),
        }
    }
}
