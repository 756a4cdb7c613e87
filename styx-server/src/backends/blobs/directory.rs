//! Blobs as files.

use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt};
use tokio::{
    fs::{self, File},
    io::{AsyncWriteExt, BufWriter},
    task::spawn_blocking,
};
use tokio_util::io::ReaderStream;

use super::{Blobs, ByteStream, Lifecycle, StoreFailed};
use crate::backends::STEP;

/// Each file operation is a hop to another thread, so they move this much at a time.
const BUFFER_BYTES: usize = 256 << 10;

pub struct Directory {
    root: PathBuf,
}

impl Directory {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    /// The path for a new blob, and its folder, which now exists.
    async fn place(&self, key: &str) -> io::Result<(PathBuf, PathBuf)> {
        let path = self.root.join(key);
        let folder = path.parent().unwrap_or(&self.root).to_owned();
        spawn_blocking(move || create_dir_durably(&folder).map(|()| (path, folder))).await?
    }

    async fn write(&self, key: &str, mut bytes: ByteStream<'_>) -> io::Result<()> {
        let (path, folder) = self.place(key).await?;
        let mut file = BufWriter::with_capacity(BUFFER_BYTES, File::create_new(path).await?);
        tracing::trace!(target: STEP, "writing a blob");
        while let Some(chunk) = bytes.try_next().await? {
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        file.get_ref().sync_all().await?;
        sync(&folder).await
    }

    async fn duplicate(&self, from: &str, to: &str) -> io::Result<()> {
        let (from, (to, folder)) = (self.root.join(from), self.place(to).await?);
        // Not every file system has hard links.
        if fs::hard_link(&from, &to).await.is_err() {
            fs::copy(&from, &to).await?;
            sync(&to).await?;
        }
        sync(&folder).await
    }
}

async fn sync(path: &Path) -> io::Result<()> {
    File::open(path).await?.sync_all().await
}

/// Makes a folder and those above it, such that they are still there after a power cut.
pub fn create_dir_durably(folder: &Path) -> io::Result<()> {
    let folder = std::path::absolute(folder)?;
    let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) else { return Ok(()) };
    create_dir_durably(parent)?;
    std::fs::create_dir_all(&folder)?;
    std::fs::File::open(parent)?.sync_all()
}

fn found<T>(result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).context(StoreFailed),
    }
}

#[async_trait]
impl Blobs for Directory {
    async fn prepare(&self, _rules: &[Lifecycle]) -> Result<()> {
        create_dir_durably(&self.root).with_context(|| format!("could not make {}", self.root.display()))
    }

    async fn put(&self, key: &str, bytes: ByteStream<'_>) -> Result<()> {
        self.write(key, bytes).await.context(StoreFailed)
    }

    async fn get(&self, key: &str) -> Result<Option<ByteStream<'static>>> {
        let file = found(File::open(self.root.join(key)).await)?;
        Ok(file.map(|file| ReaderStream::with_capacity(file, BUFFER_BYTES).boxed()))
    }

    async fn copy(&self, from: &str, to: &str) -> Result<bool> {
        Ok(found(self.duplicate(from, to).await)?.is_some())
    }

    async fn delete(&self, key: &str) -> Result<()> {
        found(fs::remove_file(self.root.join(key)).await).map(drop)
    }

    async fn keys(&self, prefix: &str) -> Result<Vec<String>> {
        let mut keys = Vec::new();
        if let Some(mut files) = found(fs::read_dir(self.root.join(prefix)).await)? {
            while let Some(file) = files.next_entry().await.context(StoreFailed)? {
                keys.push(format!("{prefix}{}", file.file_name().to_string_lossy()));
            }
        }
        Ok(keys)
    }
}
