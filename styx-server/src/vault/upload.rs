//! The body of a write, hashed as it goes by.

use std::{io, time::Duration};

use axum::{
    body::BodyDataStream,
    extract::{FromRequest, Request},
    http::header,
};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use shared_proto::{
    api::Code,
    limits::MAX_BLOB_BYTES,
    sealed::{HEADER_BYTES, Header, MIN_SEALED_BYTES, SignatureCheck},
};
use tokio::time::Instant;

use crate::{
    backends::blobs::Blobs,
    http::{ApiError, ApiResult, body_error, expects_continue},
    payments::SHORT_WINDOW,
};

/// The slowest upload that is waited for, in bytes a second: about 1 Mbit/s.
pub const MIN_RATE: u64 = 128 << 10;

pub struct Upload {
    pub size: u64,
    /// The caller sends nothing until the body is first read.
    pub held_back: bool,
    chunks: BodyDataStream,
    /// Read to find the header, and not yet handed on.
    start: Vec<u8>,
    check: SignatureCheck,
    began: Instant,
}

impl<S: Sync> FromRequest<S> for Upload {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> ApiResult<Self> {
        let text = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
        let media_type =
            text(header::CONTENT_TYPE).map(|value| value.split(';').next().unwrap_or(value).trim());
        if media_type.is_some_and(|media_type| !media_type.eq_ignore_ascii_case("application/octet-stream")) {
            return Err(ApiError::new(
                Code::UnsupportedMediaType,
                "send a sealed object as application/octet-stream",
            ));
        }
        let size = text(header::CONTENT_LENGTH).filter(|_| text(header::TRANSFER_ENCODING).is_none());
        let size: u64 = size.and_then(|size| size.parse().ok()).ok_or_else(|| {
            ApiError::new(Code::LengthRequired, "the price depends on the size, so send Content-Length")
        })?;
        if size > MAX_BLOB_BYTES {
            let detail = format!("the object has {size} bytes, over the limit of {MAX_BLOB_BYTES}");
            return Err(ApiError::new(Code::TooLarge, detail));
        }
        if size < MIN_SEALED_BYTES {
            return Err(ApiError::new(
                Code::InvalidObject,
                format!("{size} bytes are too few for a sealed object"),
            ));
        }
        Ok(Self {
            size,
            held_back: expects_continue(request.headers()),
            chunks: request.into_body().into_data_stream(),
            start: Vec::new(),
            check: SignatureCheck::default(),
            began: Instant::now(),
        })
    }
}

impl Upload {
    /// How long it may take to arrive.
    pub fn window(&self) -> Duration {
        SHORT_WINDOW + Duration::from_secs(self.size / MIN_RATE)
    }

    async fn receive(&mut self) -> ApiResult<Option<Bytes>> {
        let chunk = self.chunks.try_next().await.map_err(body_error)?;
        if let Some(chunk) = &chunk {
            if self.began.elapsed() > self.window() {
                let detail = format!("the upload was slower than {MIN_RATE} bytes a second");
                return Err(ApiError::new(Code::RequestTimeout, detail));
            }
            self.check.update(chunk);
        }
        Ok(chunk)
    }

    async fn next(&mut self) -> ApiResult<Option<Bytes>> {
        if self.start.is_empty() {
            self.receive().await
        } else {
            Ok(Some(std::mem::take(&mut self.start).into()))
        }
    }

    /// Call it before the body is stored or skipped.
    pub async fn header(&mut self) -> ApiResult<Header> {
        while self.start.len() < HEADER_BYTES {
            let Some(chunk) = self.receive().await? else { break };
            self.start.extend_from_slice(&chunk);
        }
        Header::parse(&self.start).map_err(|error| ApiError::new(Code::InvalidObject, error.to_string()))
    }

    pub async fn read_whole(&mut self) -> ApiResult<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.next().await? {
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    pub async fn store(&mut self, blobs: &dyn Blobs, key: &str) -> ApiResult<()> {
        // The store's own error would blame the store for what the sender did.
        let mut senders_fault = None;
        let chunks =
            stream::try_unfold(self, async |upload| Ok(upload.next().await?.map(|chunk| (chunk, upload))));
        let chunks = chunks.map_err(|fault: ApiError| {
            senders_fault = Some(fault);
            io::Error::other("the upload broke off")
        });
        let stored = blobs.put(key, chunks.fuse().boxed()).await;
        senders_fault.map_or(stored.map_err(ApiError::from), Err)
    }

    /// Reads whatever is left, and gives the hash of the whole.
    pub async fn finish(&mut self) -> ApiResult<&SignatureCheck> {
        while self.next().await?.is_some() {}
        Ok(&self.check)
    }
}
