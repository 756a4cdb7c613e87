//! An artifact's bytes, on their way in and out. They are checked each time.

use std::{io, time::Duration};

use anyhow::{Context, Result};
use axum::{body::Body, extract::Request, http::header};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use sha2::{Digest, Sha256};
use shared_proto::{
    api::Code,
    ids::{Bytes32, ListingId},
    market::{ArtifactError, ArtifactOpener, sealed_size},
};

use super::{Market, listings::Stored};
use crate::{
    backends::blobs::{ByteStream, StoreFailed},
    http::{ApiError, ApiResult, body_error},
    payments::SHORT_WINDOW,
    vault::MIN_RATE,
};

/// No lifecycle rule touches it.
pub const PREFIX: &str = "market/";
/// An artifact up to this size is checked before it is sold or sent, so that damage gets a proper error.
const MAX_PRECHECKED_BYTES: u64 = 1 << 20;

/// Follows an artifact's stored bytes.
struct Check {
    /// If the server has the key.
    opener: Option<ArtifactOpener>,
    hash: Sha256,
    left: u64,
}

impl Check {
    /// Gives the content that `bytes` complete, if it can be read.
    fn push(&mut self, bytes: &[u8]) -> Result<Option<Vec<u8>>, ArtifactError> {
        self.hash.update(bytes);
        self.left = self.left.checked_sub(bytes.len() as u64).ok_or(ArtifactError::Size)?;
        self.opener.as_mut().map(|opener| opener.push(bytes)).transpose()
    }
}

/// An artifact that is being read. Its last bytes come only if the whole is sound.
pub struct Reading {
    id: ListingId,
    sha256: Option<Bytes32>,
    source: ByteStream<'static>,
    check: Check,
}

fn damaged(id: ListingId) -> ApiError {
    tracing::error!(%id, "a listing's artifact is missing or damaged");
    ApiError::new(Code::BlobDamaged, format!("the stored artifact of listing {id} is missing or damaged"))
}

impl Reading {
    async fn next(&mut self) -> ApiResult<Option<Bytes>> {
        if self.check.left == 0 {
            return Ok(None);
        }
        let stored = self.source.try_next().await.context(StoreFailed)?.ok_or_else(|| damaged(self.id))?;
        let plain = self.check.push(&stored).map_err(|_| damaged(self.id))?;
        if self.check.left == 0 && Some(self.check.hash.clone().into()) != self.sha256 {
            return Err(damaged(self.id));
        }
        Ok(Some(plain.map_or(stored, Bytes::from)))
    }

    pub async fn skip(mut self) -> ApiResult<()> {
        while self.next().await?.is_some() {}
        Ok(())
    }

    /// A large one that turns out damaged is cut short of its length.
    pub async fn into_body(self) -> ApiResult<Body> {
        let is_small = self.check.left <= MAX_PRECHECKED_BYTES;
        let chunks = stream::try_unfold(self, async |mut reading| {
            Ok(reading.next().await?.map(|chunk| (chunk, reading)))
        });
        if is_small {
            return chunks.map_ok(Vec::from).try_concat().await.map(Body::from);
        }
        Ok(Body::from_stream(chunks.map_err(|error: ApiError| io::Error::other(error.detail))))
    }
}

impl Market {
    fn check_for(&self, listing: &Stored, decrypting: bool) -> Result<Check> {
        let (terms, key) = (&listing.terms, if decrypting { self.key_of(listing)? } else { None });
        let opener = key.map(|key| key.opener(terms.size, terms.content_sha256));
        Ok(Check { opener, hash: Sha256::new(), left: sealed_size(terms.size) })
    }

    /// Its content if it is `decrypted` and the server has the key, else its stored bytes.
    pub(super) async fn read(&self, listing: &Stored, decrypted: bool) -> ApiResult<Reading> {
        let Some(source) =
            self.vault.blobs.get(listing.blob_key.as_deref().context("the artifact was removed")?).await?
        else {
            self.vault.check_store().await?;
            return Err(damaged(listing.id));
        };
        Ok(Reading {
            id: listing.id,
            sha256: listing.sha256,
            source,
            check: self.check_for(listing, decrypted)?,
        })
    }

    /// Refuses to sell what could not be handed over.
    pub(super) async fn check_deliverable(&self, listing: &Stored) -> ApiResult<()> {
        let reading = self.read(listing, true).await?;
        if reading.check.left <= MAX_PRECHECKED_BYTES { reading.skip().await } else { Ok(()) }
    }

    /// Stores a draft's artifact as a loose blob, and gives its key and hash. If the server has the artifact's key, it
    /// holds the content to the listing's hash.
    pub(super) async fn receive(&self, draft: &Stored, request: Request) -> ApiResult<(String, Bytes32)> {
        let mut check = self.check_for(draft, true)?;
        let length = request
            .headers()
            .get(header::CONTENT_LENGTH)
            .and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
        if let Some(length) = length.filter(|length| *length != check.left) {
            let why = format!(
                "{} bytes come to {} once encrypted, and this has {length}",
                draft.terms.size, check.left
            );
            return Err(ApiError::new(Code::InvalidObject, why));
        }
        let window = SHORT_WINDOW + Duration::from_secs(check.left / MIN_RATE);
        let key = format!("{PREFIX}{}", &Bytes32::random().to_string()[2..34]);
        let key = self.vault.reserve_key(draft.owner, key, check.left, window).await?;
        // The store's own error would blame the store for what the sender did.
        let mut senders_fault = None;
        let unfit = |error: ArtifactError| ApiError::new(Code::InvalidObject, error.to_string());
        let chunks = request.into_body().into_data_stream().map(|chunk| {
            let checked =
                chunk.map_err(body_error).and_then(|chunk| check.push(&chunk).map(|_| chunk).map_err(unfit));
            checked.map_err(|fault| {
                senders_fault = Some(fault);
                io::Error::other("the upload broke off")
            })
        });
        let stored = tokio::time::timeout(window, self.vault.blobs.put(&key, chunks.boxed())).await;
        let fault = match (senders_fault, stored) {
            (Some(fault), _) => fault,
            (_, Err(_)) => ApiError::new(
                Code::RequestTimeout,
                format!("the upload was slower than {MIN_RATE} bytes a second"),
            ),
            (_, Ok(Err(error))) => error.into(),
            _ if check.left > 0 => unfit(ArtifactError::Size),
            _ => return Ok((key, check.hash.into())),
        };
        self.vault.unreserve(&key).await?;
        Err(fault)
    }
}
