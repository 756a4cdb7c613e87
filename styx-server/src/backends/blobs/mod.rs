//! Large objects, in a directory or an S3 bucket. A key is `prefix/name`, and is written once.

mod directory;
mod s3;

use std::{io, sync::Arc};

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
pub(super) use directory::create_dir_durably;
use futures_util::stream::BoxStream;

use crate::config::BlobConfig;

pub type ByteStream<'a> = BoxStream<'a, io::Result<Bytes>>;

/// Asks the store to delete what is under `prefix` by itself, this many days after it was written.
pub struct Lifecycle {
    pub prefix: String,
    pub days: u16,
}

/// Marks an error as the blob store's, so that it is answered as an outage.
#[derive(Debug)]
pub struct StoreFailed;

impl std::fmt::Display for StoreFailed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the blob store failed")
    }
}

#[async_trait]
pub trait Blobs: Send + Sync {
    /// Makes the store ready for use. One that has no lifecycle rules ignores them.
    async fn prepare(&self, rules: &[Lifecycle]) -> Result<()>;

    /// Returns once the blob is durable. After a failure part of it may be left, for `delete` to remove.
    async fn put(&self, key: &str, bytes: ByteStream<'_>) -> Result<()>;

    async fn get(&self, key: &str) -> Result<Option<ByteStream<'static>>>;

    /// `false` if there is nothing at `from`.
    async fn copy(&self, from: &str, to: &str) -> Result<bool>;

    /// Succeeds if the blob is already gone.
    async fn delete(&self, key: &str) -> Result<()>;

    async fn keys(&self, prefix: &str) -> Result<Vec<String>>;
}

pub fn open(config: &BlobConfig) -> Arc<dyn Blobs> {
    match config {
        BlobConfig::Directory(root) => Arc::new(directory::Directory::new(root)),
        BlobConfig::S3(config) => Arc::new(s3::Bucket::new(config)),
    }
}
