//! Writing the table of entries: a row at a time, or many in a restore.

use std::sync::LazyLock;

use rusqlite::{Statement, params};
use shared_proto::{
    grimoire::{EntryRecord, Kind, Knowledge, Provenance, Record, Stamp, Tombstone},
    ids::EntryId,
    limits::MAX_RECORD_BYTES,
};

use super::{
    stream::Parsed,
    writer::{Source, Writer},
};
use crate::error::{Error, Result};

const UPSERT: &str = "INSERT INTO entries VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (id) DO UPDATE
    SET change = ?2, forgotten = ?3, private = ?4, unshared = unshared OR ?5, kind = ?6, finding = ?7, from_lethe = ?8, record = ?9";
/// Within one statement SQLite keeps its place in each index, which it otherwise finds again for every row.
const ROWS_AT_ONCE: usize = 16;
static INSERT_MANY: LazyLock<String> = LazyLock::new(|| {
    format!("INSERT OR IGNORE INTO entries VALUES {}", ["(NULL,?,?,?,?,?,?,?,?,?)"; ROWS_AT_ONCE].join(","))
});

/// What of a record has a column of its own.
pub(super) struct Traits {
    private: bool,
    /// `None` for a tombstone.
    kind: Option<Kind>,
    is_finding: bool,
    is_from_lethe: bool,
}

impl Traits {
    pub fn of(entry: &EntryRecord, knowledge: &Knowledge) -> Self {
        Self {
            private: !knowledge.is_shared(),
            kind: Some(knowledge.kind),
            is_finding: knowledge.pattern.is_some(),
            is_from_lethe: entry.origin.source == Provenance::Lethe,
        }
    }

    pub fn of_tombstone(tombstone: &Tombstone) -> Self {
        Self { private: tombstone.local, kind: None, is_finding: false, is_from_lethe: false }
    }
}

/// An entry of a bundle whose line can be stored as it is.
pub(super) struct Plain {
    id: EntryId,
    newest: Stamp,
    traits: Traits,
}

impl Plain {
    pub fn of(Parsed { record, knowledge }: Parsed) -> Option<Self> {
        let (Record::Entry(entry), knowledge) = (record?, knowledge?) else { return None };
        entry.held_since.map(|_| Self {
            id: entry.id,
            newest: entry.newest(),
            traits: Traits::of(&entry, &knowledge),
        })
    }

    fn is_episode(&self) -> bool {
        self.traits.kind == Some(Kind::Episode)
    }
}

/// What a restore would refuse is never stored.
pub(super) fn bounded(line: &str) -> Result<&str> {
    if line.len() > MAX_RECORD_BYTES {
        return Err(Error::invalid(format!("the record is over the limit of {MAX_RECORD_BYTES} bytes")));
    }
    Ok(line)
}

impl Writer<'_> {
    pub(super) fn put(&mut self, id: EntryId, traits: &Traits, line: &str) -> Result<()> {
        let mut upsert = self.tx.prepare_cached(UPSERT)?;
        self.bind(&mut upsert, 0, id, traits, line)?;
        let written = upsert.raw_execute()?;
        drop(upsert);
        self.count_written(written);
        Ok(())
    }

    /// Has the effect of merging each line in turn, and is far quicker where they are plain and new here.
    pub(super) fn bring_back(&mut self, records: &[(&str, Option<Plain>)]) -> Result<()> {
        for some in records.chunks(ROWS_AT_ONCE) {
            if !self.insert_all(some)? {
                some.iter().try_for_each(|(line, _)| self.merge_or_keep(Record::parse(line)?, line))?;
            }
        }
        Ok(())
    }

    /// `false`, and no change, if any needs merging.
    fn insert_all(&mut self, records: &[(&str, Option<Plain>)]) -> Result<bool> {
        if records.len() != ROWS_AT_ONCE || records.iter().any(|(_, plain)| plain.is_none()) {
            return Ok(false);
        }
        let (mut insert, mut newest) = (self.tx.prepare_cached(&INSERT_MANY)?, self.stamp);
        for (row, (line, plain)) in
            records.iter().filter_map(|(line, plain)| Some((line, plain.as_ref()?))).enumerate()
        {
            self.bind(&mut insert, row, plain.id, &plain.traits, line)?;
            newest.observe(plain.newest);
        }
        let written = insert.raw_execute()?;
        drop(insert);
        if written < ROWS_AT_ONCE {
            let undo = "DELETE FROM entries WHERE place > (SELECT MAX(place) FROM entries) - ?1";
            self.tx.execute(undo, [written as u32])?;
            return Ok(false);
        }
        self.stamp = newest;
        self.count_written(written);
        for (line, _) in records.iter().filter(|(_, plain)| plain.as_ref().is_some_and(Plain::is_episode)) {
            let entry: EntryRecord = serde_json::from_str(line)?;
            self.note_experience(&entry, &entry.knowledge()?, true)?;
        }
        Ok(true)
    }

    fn bind(
        &self,
        statement: &mut Statement,
        row: usize,
        id: EntryId,
        traits: &Traits,
        line: &str,
    ) -> Result<()> {
        let Traits { private, kind, is_finding, is_from_lethe } = traits;
        let (unshared, kind, line) = (self.source == Source::Here, kind.map(Kind::as_str), bounded(line)?);
        let values = params![
            id.0,
            self.change,
            kind.is_none(),
            private,
            unshared,
            kind,
            is_finding,
            is_from_lethe,
            line
        ];
        for (place, value) in (row * values.len() + 1..).zip(values) {
            statement.raw_bind_parameter(place, value)?;
        }
        Ok(())
    }
}
