//! The Grimoire: what a golem knows, in SQLite, as records that merge in any order.

mod browsing;
mod bundle;
mod changes;
mod clade;
mod entries;
mod experience;
mod fabric;
mod findings;
mod follow;
mod history;
mod import;
mod indexing;
mod lethe;
mod life;
mod lineage;
pub mod markdown;
mod model_uses;
mod notes;
mod observatory;
mod playbook;
mod recall;
mod rows;
mod searchable;
mod stream;
mod testament;
mod trade;
mod vectors;
mod version;
mod writer;

#[cfg(test)]
mod tests;

use std::{cell::RefCell, path::Path, sync::Arc};

pub use browsing::{Bookmark, Embedding, News, Tallied};
pub use bundle::{Arrival, Contents, Deltas};
pub use changes::{Change, Changes};
pub use clade::{LogPlace, Shared, note_shared};
pub use entries::Entry;
pub use experience::{
    ACTION, FAILURE, Lived, MENTION, REGIME, SUCCESS, Usual, outcome_of, signals_of, valence_of,
};
pub use findings::Finding;
pub use history::History;
pub use import::Imported;
pub use indexing::Indexed;
pub use lethe::{Draft, Gift, LetheSuccessTracker, PublishTrigger, QueryTrigger, Success, source_of};
pub use life::Ancestry;
pub use model_uses::{Decided, ModelTally};
pub use observatory::Sighting;

pub use recall::{ANSWERS_FROM, Hit, Recalled, answers};
use rusqlite::{Connection, Transaction, TransactionBehavior};
pub use searchable::{Held, Removal, Verdict};
use shared_proto::{
    grimoire::{ReplicaId, Stamp},
    ids::{GolemId, GolemName},
    time::{Clock, Timestamp},
};
pub use stream::{check, read_records};
pub use testament::Farewell;
pub use trade::describe;
pub use version::Version;

use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    events::Events,
    home::{Config, sqlite},
};

const MIGRATIONS: &[&str] = &[include_str!("../../migrations/grimoire/0001_records.sql")];

/// The golem that holds a Grimoire now.
#[derive(Clone)]
pub struct Keeper {
    pub golem: GolemId,
    pub name: GolemName,
    pub born_at: Timestamp,
}

pub struct Grimoire {
    db: Connection,
    keeper: Keeper,
    clock: Arc<dyn Clock>,
    events: Events,
    search: RefCell<indexing::Search>,
    findings: RefCell<findings::Cache>,
}

impl Grimoire {
    /// If there is none at `path`, the one that is made takes nothing in until the command `awaits`, if given,
    /// has filled it. A golem that went on with an empty Grimoire would supersede its real backup.
    pub fn open(path: &Path, keeper: Keeper, awaits: Option<&str>, config: &Config) -> Result<Self> {
        let db = sqlite::open(path, MIGRATIONS)?;
        let grimoire = Self::new(db, keeper, awaits, config.clock.clone(), config.events.clone()).at(path)?;
        grimoire.search.replace(indexing::Search::new(config));
        Ok(grimoire)
    }

    fn new(
        db: Connection,
        keeper: Keeper,
        awaits: Option<&str>,
        clock: Arc<dyn Clock>,
        events: Events,
    ) -> Result<Self> {
        if !db.query_row("SELECT EXISTS (SELECT 1 FROM replica)", [], |row| row.get(0))? {
            let start = Stamp::start(ReplicaId::random()).to_string();
            db.execute("INSERT OR IGNORE INTO replica VALUES (1, ?1, 0, 1, '[]', ?2)", (start, awaits))?;
        }
        Ok(Self { db, keeper, clock, events, search: RefCell::default(), findings: RefCell::default() })
    }

    /// Refuses while the Grimoire has yet to be restored or inherited.
    pub fn check_present(&self) -> Result<()> {
        match self.db.query_row("SELECT awaits FROM replica", [], |row| row.get::<_, Option<String>>(0))? {
            None => Ok(()),
            Some(command) => {
                let error =
                    Error::new(ErrorKind::WrongState, format!("{}'s Grimoire is not here", self.keeper.name));
                Err(error.hint(format!("run `{command}`, or `golem init --empty` to go on without it")))
            }
        }
    }

    /// Says which command has yet to fill the Grimoire, or that none has.
    pub fn set_awaits(&self, command: Option<&str>) -> Result<()> {
        self.db.execute("UPDATE replica SET awaits = ?1", [command])?;
        Ok(())
    }

    /// A view of one moment, whatever other processes write meanwhile.
    fn snapshot(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.db, TransactionBehavior::Deferred)?)
    }

    /// Runs SQLite's own check of the file.
    pub fn check_file(&self) -> Result<()> {
        match self.db.pragma_query_value(None, "integrity_check", |row| row.get::<_, String>(0))?.as_str() {
            "ok" => Ok(()),
            finding => Err(Error::damaged(finding)),
        }
    }
}

/// A column of text, borrowed from its row.
fn text<'a>(row: &'a rusqlite::Row, column: usize) -> Result<&'a str> {
    row.get_ref(column)?.as_str().map_err(Error::damaged)
}
