//! Writing and reading single entries.

use std::io::Write;

use rusqlite::Connection;
use serde::Serialize;
use shared_proto::{
    grimoire::{ConfidencePoint, Edit, EntryRecord, Knowledge, Provenance, Record, Tombstone},
    ids::EntryId,
};

use super::{
    Grimoire,
    lineage::Lineage,
    text,
    writer::{Slot, Writer, live, slot},
};
use crate::{
    error::{Error, Result},
    events::Unit,
    exchange::{self, Format},
    home::sqlite,
};

/// Why a confidence changed: a sentence, not a document.
const MAX_REASON_BYTES: usize = 1_024;

/// An entry as its golem sees it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    pub id: EntryId,
    /// Its `confidence` is discounted for its provenance.
    #[serde(flatten)]
    pub knowledge: Knowledge,
    pub provenance: Provenance,
    /// How many times it was handed down.
    #[serde(skip_serializing_if = "is_zero")]
    pub generations: u32,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Lineage {
    pub(super) fn view(&self, record: &EntryRecord) -> Result<Entry> {
        let (provenance, generations, _) = self.trace(record);
        let mut knowledge = record.knowledge()?;
        knowledge.discount(self.source(record), generations);
        Ok(Entry { id: record.id, knowledge, provenance, generations })
    }
}

pub(super) fn count(db: &Connection) -> Result<u64> {
    let count: i64 =
        db.query_row("SELECT COUNT(*) FROM entries WHERE forgotten = 0", [], |row| row.get(0))?;
    Ok(count.unsigned_abs())
}

/// Visits every entry that is not forgotten, in the order of arrival.
pub(super) fn for_each(db: &Connection, visit: impl FnMut(EntryRecord) -> Result<()>) -> Result<()> {
    for_each_where(db, "TRUE", visit)
}

/// True of every entry that was bought, and of few others. It spares parsing the rest.
pub(super) const MAYBE_BOUGHT: &str = "record LIKE '%marketplace%'";

/// The same as [`for_each`], for those that meet a condition in SQL.
pub(super) fn for_each_where(
    db: &Connection,
    condition: &str,
    mut visit: impl FnMut(EntryRecord) -> Result<()>,
) -> Result<()> {
    let mut select = db.prepare(&format!(
        "SELECT record FROM entries WHERE forgotten = 0 AND ({condition}) ORDER BY place"
    ))?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        visit(serde_json::from_str(text(row, 0)?)?)?;
    }
    Ok(())
}

impl Writer<'_> {
    pub(super) fn edit(
        &mut self,
        id: EntryId,
        reason: &str,
        change: impl FnOnce(&mut Knowledge),
    ) -> Result<()> {
        let record = live(&self.tx, id)?;
        let mut knowledge = record.knowledge()?;
        let (from, was_gated) = (knowledge.confidence, knowledge.gated);
        change(&mut knowledge);
        if knowledge.gated && !was_gated {
            return Err(Error::invalid("an entry is gated when it is written, not later")
                .hint("mark it local instead"));
        }
        knowledge.promote();
        knowledge.validate()?;
        let stamp = self.next_stamp();
        if let Some(edited) = record.edited(&knowledge, stamp)? {
            super::writer::check_size(&edited)?;
            self.merge(Record::Entry(edited))?;
            self.merge(Record::Edit(Edit { entry: id, stamp, by: self.lineage.keeper.golem }))?;
        }
        if knowledge.confidence != from {
            let point =
                ConfidencePoint { entry: id, stamp, from, to: knowledge.confidence, reason: reason.into() };
            self.merge(Record::Confidence(point))?;
        }
        Ok(())
    }
}

impl Grimoire {
    pub fn remember(&self, source: Provenance, knowledge: Knowledge) -> Result<Entry> {
        if !source.is_first_hand() {
            return Err(Error::invalid(format!(
                "{source} is not a source that a golem can claim for an entry"
            )));
        }
        self.learn(|writer| {
            let id = EntryId::new(writer.now);
            writer.create(id, writer.lineage.origin(source), knowledge)?;
            writer.lineage.view(&live(&writer.tx, id)?)
        })
    }

    /// `change` sees the stored confidence, before any discount.
    pub fn edit(&self, id: EntryId, reason: &str, change: impl FnOnce(&mut Knowledge)) -> Result<Entry> {
        if reason.len() > MAX_REASON_BYTES {
            return Err(Error::invalid(format!("the reason is over the limit of {MAX_REASON_BYTES} bytes")));
        }
        self.learn(|writer| {
            writer.edit(id, reason, change)?;
            writer.lineage.view(&live(&writer.tx, id)?)
        })
    }

    /// Even a dead golem can be made to forget.
    pub fn forget(&self, ids: &[EntryId]) -> Result<()> {
        self.write(|writer| {
            ids.iter().try_for_each(|&id| {
                let record = live(&writer.tx, id)?;
                let local = record.knowledge()?.local && !record.stamps.contains_key("local");
                let stamp = writer.next_stamp();
                writer.merge(Record::Tombstone(Tombstone { id, stamp, local })).map(drop)
            })
        })?;
        self.scrub(ids);
        Ok(())
    }

    /// Takes what is left of forgotten entries off the disk.
    pub(super) fn scrub(&self, ids: &[EntryId]) {
        if ids.is_empty() {
            return;
        }
        if let Some(path) = self.db.path().filter(|path| !path.is_empty()) {
            sqlite::empty_journal(path.as_ref());
        }
        if let Err(error) = self.unindex(ids) {
            self.events
                .notice(format!("The search index may still hold a forgotten entry's words: {error}."));
        }
    }

    pub fn entry(&self, id: EntryId) -> Result<Entry> {
        let db = self.snapshot()?;
        Lineage::load(&db, &self.keeper)?.view(&live(&db, id)?)
    }

    /// `None` if there is no such entry, or it was forgotten.
    pub fn find(&self, id: EntryId) -> Result<Option<Entry>> {
        let Slot::Live(record) = slot(&self.db, id)? else { return Ok(None) };
        Lineage::load(&self.db, &self.keeper)?.view(&record).map(Some)
    }

    /// How it was first come by, whoever has held it since.
    pub fn source(&self, id: EntryId) -> Result<Provenance> {
        Ok(live(&self.db, id)?.origin.source)
    }

    /// Whether there is or was such an entry.
    pub fn has_had(&self, id: EntryId) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM entries WHERE id = ?1")?.exists([id.0])?)
    }

    pub fn count(&self) -> Result<u64> {
        count(&self.db)
    }

    /// Writes each entry as a line of JSON, and gives their number.
    pub fn export(&self, format: Format, out: &mut dyn Write) -> Result<u64> {
        self.check_present()?;
        let db = self.snapshot()?;
        let (lineage, total) = (Lineage::load(&db, &self.keeper)?, count(&db)?);
        let task = self.events.task("Exporting", total, Unit::Records);
        let mut out = exchange::Writer::new(out, format)?;
        for_each(&db, |record| {
            task.advance(1);
            out.write(&lineage.view(&record)?)
        })?;
        out.finish()?;
        Ok(total)
    }
}
