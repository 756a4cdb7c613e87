//! An index of keywords and vectors, in SQLite. It follows a source that counts its changes, and any number of
//! processes can share it.

mod carried;
mod keywords;
mod postings;
mod scan;
mod search;
mod vectors;

pub use carried::{Carried, Carry};
pub use keywords::Update;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};
pub use search::{Candidate, Candidates};
use shared_proto::ids::EntryId;
pub use vectors::{pack, unpack};

use crate::tokeniser::Tokeniser;

pub const MIGRATIONS: &[&str] = &[include_str!("0001_index.sql")];
/// Raise it when the same text would give other terms. Each document is then indexed again.
const TERMS_VERSION: u8 = 1;
/// In KiB: the most of the file that a connection keeps in memory. Indexing touches pages all over it.
const CACHE_KIB: i64 = 32 << 10;

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("the model {model} gave a vector of {given} dimensions, but those in the index have {held}")]
    Dimensions { model: String, held: usize, given: usize },
    #[error("the index is damaged")]
    Damaged,
}

type Result<T> = std::result::Result<T, IndexError>;

/// One version of an entry's text. Later ones have higher numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Doc(u32);

pub struct Index {
    db: Connection,
    tokeniser: Tokeniser,
    /// Those of the model that was searched last.
    vectors: vectors::Matrix,
}

/// `None` if there is none yet, or the index was made by other rules.
fn mark(db: &Connection) -> Result<Option<String>> {
    let mark: String = db.prepare_cached("SELECT mark FROM totals")?.query_row([], |row| row.get(0))?;
    Ok(mark.strip_prefix(&versioned("")).map(String::from))
}

fn versioned(mark: &str) -> String {
    format!("{TERMS_VERSION}:{mark}")
}

fn begin(db: &Connection, behavior: TransactionBehavior) -> Result<Transaction<'_>> {
    Ok(Transaction::new_unchecked(db, behavior)?)
}

impl Index {
    /// `db` has had the [`MIGRATIONS`].
    pub fn new(db: Connection) -> Result<Self> {
        // A crash may take its last commits, which only leaves it a little behind.
        db.pragma_update(None, "synchronous", "normal")?;
        db.pragma_update(None, "cache_size", -CACHE_KIB)?;
        Ok(Self { db, tokeniser: Tokeniser::default(), vectors: vectors::Matrix::default() })
    }

    pub fn in_memory() -> Result<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch(&MIGRATIONS.concat())?;
        Self::new(db)
    }

    /// What [`Update::set_mark`] was last given.
    pub fn mark(&self) -> Result<Option<String>> {
        mark(&self.db)
    }

    pub fn count(&self) -> Result<u64> {
        Ok(self.db.query_row("SELECT documents FROM totals", [], |row| row.get::<_, u32>(0))?.into())
    }

    /// `None` if the document has been replaced or removed.
    pub fn id(&self, doc: Doc) -> Result<Option<EntryId>> {
        let mut select = self.db.prepare_cached("SELECT id FROM documents WHERE doc = ?1")?;
        Ok(select.query_row([doc.0], |row| row.get(0).map(EntryId)).optional()?)
    }
}

#[cfg(test)]
mod tests;
