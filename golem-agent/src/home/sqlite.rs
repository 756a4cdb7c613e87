//! Opening a database that several processes share.

use std::{
    fs::File,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Transaction, TransactionBehavior,
    config::DbConfig,
};
use serde::de::DeserializeOwned;

use crate::error::{AtPath, Error, ErrorKind, Result};

/// How long a write waits for another process's. An import of a million entries has to fit.
const BUSY_TIMEOUT: Duration = Duration::from_secs(300);
/// More than any loop uses.
const CACHED_STATEMENTS: usize = 64;

/// Opens or makes the database, and applies the migrations that it lacks.
pub fn open(path: &Path, migrations: &[&str]) -> Result<Connection> {
    // SQLite gives its journal the file's mode. Only a missing file may be touched: closing any handle on
    // a database drops the locks that this process holds on it.
    if !path.exists() {
        File::options().create(true).append(true).mode(0o600).open(path).at(path)?;
    }
    connect(path, migrations).or_else(|error| read_only(path, migrations, &error).ok_or(error)).at(path)
}

/// On a disk that is full or read-only SQLite cannot make its journal, yet the way out is to export.
fn read_only(path: &Path, migrations: &[&str], error: &Error) -> Option<Connection> {
    let has = |journal| std::fs::metadata(beside(path, journal)).is_ok_and(|journal| journal.len() > 0);
    // What is in a journal would be missed.
    if error.kind() != ErrorKind::Io || has("-wal") || has("-journal") {
        return None;
    }
    let escaped =
        std::path::absolute(path).ok()?.to_str()?.replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let db = Connection::open_with_flags(format!("file://{escaped}?immutable=1"), flags).ok()?;
    (version(&db).ok()? == migrations.len()).then_some(db)
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.to_owned();
    path.as_mut_os_string().push(suffix);
    path
}

fn version(db: &Connection) -> rusqlite::Result<usize> {
    db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map(|version| version as usize)
}

fn connect(path: &Path, migrations: &[&str]) -> Result<Connection> {
    let db = Connection::open(path)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    // Otherwise SQLite plans many a statement again whenever a value is bound.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    db.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    use_wal(&db)?;
    db.pragma_update(None, "synchronous", "full")?;
    // What is forgotten is overwritten, not left in free pages.
    db.pragma_update(None, "secure_delete", "on")?;
    if version(&db)? != migrations.len() {
        let tx = begin(&db)?;
        let due = migrations.get(version(&tx)?..).ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, "a newer version of golem wrote this file; use that version")
        })?;
        due.iter().try_for_each(|migration| tx.execute_batch(migration))?;
        tx.pragma_update(None, "user_version", migrations.len() as u32)?;
        tx.commit()?;
    }
    Ok(db)
}

/// The switch to WAL does not wait for a busy database as other statements do.
fn use_wal(db: &Connection) -> rusqlite::Result<()> {
    let began = Instant::now();
    loop {
        match db.pragma_update(None, "journal_mode", "wal") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && began.elapsed() < BUSY_TIMEOUT =>
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            outcome => return outcome,
        }
    }
}

/// A transaction that holds the write lock from its start, so that it never fails for being second.
pub fn begin(db: &Connection) -> Result<Transaction<'_>> {
    Ok(Transaction::new_unchecked(db, TransactionBehavior::Immediate)?)
}

/// The JSON in the first row that `select` gives, if it gives any.
pub fn json<T: DeserializeOwned>(db: &Connection, select: &str, params: impl Params) -> Result<Option<T>> {
    let json: Option<String> = db.prepare_cached(select)?.query_row(params, |row| row.get(0)).optional()?;
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
}

/// While it lives, the connection keeps 32 MiB of its file in memory rather than 2. Ids are random, so work on a whole
/// Grimoire touches pages all over it.
pub struct Roomy<'a>(&'a Connection);

pub fn roomy(db: &Connection) -> Result<Roomy<'_>> {
    db.pragma_update(None, "cache_size", -(32 << 10))?;
    Ok(Roomy(db))
}

impl Drop for Roomy<'_> {
    fn drop(&mut self) {
        let _ = self.0.pragma_update(None, "cache_size", -2_000);
    }
}

/// The same, for filling a database in one transaction. If no other connection has the file open, it does without the
/// write-ahead log meanwhile, so that new pages are written once and not twice. Others then wait even to read.
pub struct Bulk<'a>(Roomy<'a>);

pub fn bulk(db: &Connection) -> Result<Bulk<'_>> {
    db.busy_timeout(Duration::ZERO)?;
    let _ = db.pragma_update(None, "journal_mode", "delete");
    db.busy_timeout(BUSY_TIMEOUT)?;
    // Such a commit is the removal of its journal, which must be durable too.
    db.pragma_update(None, "synchronous", "extra")?;
    // What a statement of many rows keeps to undo itself would otherwise go through a file, each time.
    db.pragma_update(None, "temp_store", "memory")?;
    roomy(db).map(Bulk)
}

impl Drop for Bulk<'_> {
    fn drop(&mut self) {
        // If this fails, the next to open the file does it.
        let _ = use_wal(self.0.0).and_then(|()| self.0.0.pragma_update(None, "synchronous", "full"));
        let _ = self.0.0.pragma_update(None, "temp_store", "default");
    }
}

/// Removes a database that can be made again, with its journal.
pub fn discard(path: &Path) -> Result<()> {
    for suffix in ["-wal", "-shm", ""] {
        let path = beside(path, suffix);
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error).at(&path),
            _ => {}
        }
    }
    Ok(())
}

/// Takes what was deleted out of the journal, which otherwise stays while any process has the file open. If a
/// reader is in the way, the journal is overwritten in time.
pub fn empty_journal(path: &Path) {
    let _ = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE).and_then(|db| {
        db.busy_timeout(Duration::from_secs(1))?;
        db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
    });
}
