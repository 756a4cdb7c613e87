//! SQLite, called directly. Handing each statement to a thread and back would cost more than most statements do.

mod link;
mod readers;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use link::{Answer, Row};
pub use readers::Readers;
use rusqlite::{ErrorCode, ffi};
use sqlx::{SqlitePool, migrate::Migrator, sqlite::SqliteConnectOptions};
pub use writer::{Turn, Writer};

use super::PATIENCE;
use crate::backends::blobs::create_dir_durably;

pub struct Sqlite {
    path: PathBuf,
    pub readers: Readers,
    pub writer: Writer,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        create_dir_durably(std::path::absolute(path)?.parent().context("not a file's path")?)?;
        Ok(Self { path: path.into(), writer: Writer::open(path)?, readers: Readers::open(path)? })
    }

    /// By sqlx, so that both databases record their migrations alike.
    pub async fn migrate(&self, migrator: &Migrator) -> Result<()> {
        let options = SqliteConnectOptions::new().filename(&self.path).busy_timeout(PATIENCE);
        let pool = SqlitePool::connect_with(options).await?;
        let migrated = migrator.run(&pool).await;
        pool.close().await;
        Ok(migrated?)
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

/// A failure that is nobody's mistake, and may pass.
fn outage(why: &str) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_BUSY), Some(why.into()))
}

pub fn is_outage(error: &rusqlite::Error) -> bool {
    use ErrorCode::{DatabaseBusy, DatabaseLocked, DiskFull, SystemIoFailure};
    matches!(error.sqlite_error_code(), Some(DatabaseBusy | DatabaseLocked | DiskFull | SystemIoFailure))
}
