//! What a Grimoire owes its clade, and what it takes from it.
//!
//! A row that this golem writes is unshared until it is read back from the log. So what a sibling wrote is never
//! sent on, and whatever a crash or a restore kept from the log is sent again.

use std::{
    collections::{BTreeMap, HashMap},
    io::Read,
};

use serde::{Deserialize, Serialize};
use shared_proto::{
    grimoire::Record,
    ids::{EntryId, GolemId},
};

use super::{
    Grimoire, notes,
    stream::Stream,
    writer::{Source, is_live},
};
use crate::error::Result;

const PLACE: &str = "clade";

/// The entries, then the facts. They take a parameter that is 0, as a bundle's do.
pub(super) const UNSHARED: [&str; 2] = [
    "SELECT record FROM entries WHERE unshared = 1 AND private = 0 AND ?1 = 0 ORDER BY place",
    "SELECT f.record FROM facts f INDEXED BY facts_unshared JOIN entries e ON e.id = f.entry
     WHERE f.unshared = 1 AND f.entry IS NOT NULL AND e.private = 0 AND ?1 = 0",
];

/// How far a Grimoire has read its clade's log.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LogPlace {
    pub cursor: Option<String>,
    /// The number of each golem's last batch, so that a missing one shows.
    pub heard: BTreeMap<GolemId, u64>,
    /// It has missed batches, and has yet to make up for them from its siblings' backups.
    pub behind: bool,
}

/// Whether each entry is shared, by the last word of a sibling's backup.
pub type Shared = HashMap<EntryId, bool>;

/// Reads a delta for what it says of that. Call it on each, oldest first, before any of the backup is taken.
pub fn note_shared(records: impl Read, author: GolemId, shared: &mut Shared) -> Result<()> {
    Stream::open(records, author)?.for_each(|_, record| {
        match record {
            Some(Record::Entry(entry)) => {
                shared.insert(entry.id, entry.knowledge()?.is_shared());
            }
            Some(Record::Tombstone(tombstone)) => {
                shared.insert(tombstone.id, false);
            }
            _ => {}
        }
        Ok(())
    })
}

impl Grimoire {
    pub fn log_place(&self) -> Result<LogPlace> {
        notes::get(&self.db, PLACE)
    }

    pub fn set_log_place(&self, place: &LogPlace) -> Result<()> {
        if self.log_place()? == *place { Ok(()) } else { notes::set(&self.db, PLACE, place) }
    }

    /// How many records the clade is due.
    pub fn count_unshared(&self) -> Result<u64> {
        let count = |select| {
            self.db.query_row(&format!("SELECT COUNT(*) FROM ({select})"), [0], |row| row.get::<_, u32>(0))
        };
        Ok((count(UNSHARED[0])? + count(UNSHARED[1])?).into())
    }

    /// Whether a warning or a regime shift is among them.
    pub fn has_urgent_news(&self) -> Result<bool> {
        let select = "SELECT EXISTS (SELECT 1 FROM entries WHERE unshared = 1 AND private = 0
                      AND kind IN ('warning', 'regime_shift'))";
        Ok(self.db.prepare_cached(select)?.query_row([], |row| row.get(0))?)
    }

    /// For a log that has lost its past: it is read from its start, and all that it turns out to lack is sent.
    pub fn start_log_over(&self) -> Result<()> {
        self.write(|writer| {
            writer.tx.execute_batch("UPDATE entries SET unshared = 1; UPDATE facts SET unshared = 1")?;
            writer.touch();
            notes::set(&writer.tx, PLACE, &LogPlace { behind: true, ..LogPlace::default() })
        })
    }

    /// Applies a batch and moves to `place` after it, both or neither. Gives how many records were news.
    pub fn take_batch(&self, records: impl Read, author: GolemId, place: &LogPlace) -> Result<u64> {
        self.take(records, author, Source::Log, Some(place), &mut Shared::new())
    }

    /// Applies what a sibling would have shared of a bundle or a delta.
    pub fn take_from_backup(&self, records: impl Read, author: GolemId, shared: &mut Shared) -> Result<u64> {
        self.take(records, author, Source::SiblingsBackup, None, shared)
    }

    fn take(
        &self,
        records: impl Read,
        author: GolemId,
        source: Source,
        place: Option<&LogPlace>,
        shared: &mut Shared,
    ) -> Result<u64> {
        let mut forgotten = Vec::new();
        let news = self.write(|writer| {
            self.check_present()?;
            // The dead learn nothing, but still forget, and still see what the log has of theirs.
            let is_deaf = self.own_testament()?.is_some() && author != self.keeper.golem;
            writer.source = source;
            Stream::open(records, author)?.for_each(|line, record| match record {
                Some(Record::Tombstone(tombstone)) if !tombstone.local => {
                    forgotten.extend(is_live(&writer.tx, tombstone.id)?.then_some(tombstone.id));
                    writer.merge(Record::Tombstone(tombstone))
                }
                Some(record) if !is_deaf && is_for_siblings(&record, shared)? => {
                    writer.merge_line(record, Some(line))
                }
                None if !is_deaf && source == Source::Log => writer.keep_unknown(line),
                _ => Ok(()),
            })?;
            place.map(|place| notes::set(&writer.tx, PLACE, place)).transpose()?;
            Ok(writer.written)
        })?;
        self.scrub(&forgotten);
        Ok(news)
    }
}

/// Playbooks and testaments are a lineage's own. A backup also has the history of entries that were kept back.
fn is_for_siblings(record: &Record, shared: &mut Shared) -> Result<bool> {
    let entry = match record {
        Record::Entry(entry) => {
            let is_shared = entry.knowledge()?.is_shared();
            return Ok(*shared.entry(entry.id).or_insert(is_shared) && is_shared);
        }
        Record::Edit(fact) => fact.entry,
        Record::Validation(fact) => fact.entry,
        Record::Confidence(fact) => fact.entry,
        Record::Activation(fact) => fact.entry,
        _ => return Ok(false),
    };
    Ok(shared.get(&entry) != Some(&false))
}
