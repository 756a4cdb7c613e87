//! Every change to a Grimoire: a record, stamped here or elsewhere, merged into what is there.

use rusqlite::{Connection, OptionalExtension, Transaction, params};
use shared_proto::{
    grimoire::{EntryRecord, Knowledge, Life, Origin, Record, ReplicaId, Stamp, Tombstone},
    ids::{Bytes32, EntryId},
    limits::MAX_IMPORT_LINE_BYTES,
    time::Timestamp,
};

use super::{
    Grimoire,
    lineage::Lineage,
    rows::{Traits, bounded},
};
use crate::{
    error::{Error, ErrorKind, Result},
    home::sqlite,
};

/// What a Grimoire has under an id.
pub(super) enum Slot {
    Empty,
    Live(EntryRecord),
    Forgotten(Tombstone),
}

pub(super) fn slot(db: &Connection, id: EntryId) -> Result<Slot> {
    let mut select = db.prepare_cached("SELECT forgotten, record FROM entries WHERE id = ?1")?;
    Ok(match select.query_row([id.0], |row| <(bool, String)>::try_from(row)).optional()? {
        None => Slot::Empty,
        Some((false, line)) => Slot::Live(serde_json::from_str(&line)?),
        Some((true, line)) => Slot::Forgotten(serde_json::from_str(&line)?),
    })
}

pub(super) fn is_live(db: &Connection, id: EntryId) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM entries WHERE id = ?1 AND forgotten = 0")?.exists([id.0])?)
}

pub(super) fn live(db: &Connection, id: EntryId) -> Result<EntryRecord> {
    match slot(db, id)? {
        Slot::Live(record) => Ok(record),
        Slot::Empty => Err(Error::new(ErrorKind::NotFound, format!("there is no entry {id}"))),
        Slot::Forgotten(_) => Err(Error::new(ErrorKind::NotFound, format!("entry {id} was forgotten"))),
    }
}

/// Where the records that are being merged come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// This golem, or its own past. The clade may lack them.
    Here,
    Log,
    SiblingsBackup,
}

pub(super) struct Writer<'a> {
    pub tx: Transaction<'a>,
    pub lineage: Lineage,
    pub now: Timestamp,
    pub source: Source,
    /// How many rows the records have changed.
    pub written: u64,
    pub stamp: Stamp,
    /// What the change counter becomes, if anything is written.
    pub change: i64,
    changed: bool,
    is_discarded: bool,
}

impl Grimoire {
    /// Runs `work` in one transaction, which is durable when this returns and leaves no trace if it fails.
    pub(super) fn write<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let tx = sqlite::begin(&self.db)?;
        let (stamp, change): (String, i64) =
            tx.query_row("SELECT stamp, change FROM replica", [], |row| row.try_into())?;
        let lineage = Lineage::load(&tx, &self.keeper)?;
        let mut writer = Writer {
            tx,
            lineage,
            now: self.clock.now(),
            source: Source::Here,
            written: 0,
            stamp: stamp.parse()?,
            change: change + 1,
            changed: false,
            is_discarded: false,
        };
        let result = work(&mut writer)?;
        let Writer { tx, lineage, stamp, change, changed, is_discarded, .. } = writer;
        if is_discarded {
            return Ok(result);
        } else if changed {
            tx.execute(
                "UPDATE replica SET stamp = ?1, change = ?2, generation = ?3, ancestors = ?4",
                params![
                    stamp.to_string(),
                    change,
                    lineage.generation,
                    serde_json::to_string(&lineage.ancestors)?
                ],
            )?;
        }
        tx.commit()?;
        Ok(result)
    }

    /// Like `write`, for what only a living golem with its own Grimoire does.
    pub(super) fn learn<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        self.write(|writer| {
            self.check_present()?;
            self.check_alive()?;
            work(writer)
        })
    }
}

impl Writer<'_> {
    pub fn next_stamp(&mut self) -> Stamp {
        self.stamp = self.stamp.next(self.now);
        self.stamp
    }

    /// From here on this is another copy, so that it cannot issue a stamp that the original did.
    pub fn become_new_replica(&mut self) {
        self.stamp = Stamp { clock: self.stamp.clock, ..Stamp::start(ReplicaId::random()) };
        self.changed = true;
    }

    /// Nothing that it has written, or goes on to write, is kept.
    pub fn discard(&mut self) {
        self.is_discarded = true;
    }

    pub(super) fn count_written(&mut self, rows: usize) {
        (self.changed, self.written) = (self.changed || rows > 0, self.written + rows as u64);
    }

    /// Counts as a change, though no record is another.
    pub fn touch(&mut self) {
        self.changed = true;
    }

    pub fn create(&mut self, id: EntryId, origin: Origin, mut knowledge: Knowledge) -> Result<()> {
        knowledge.validate()?;
        knowledge.created_at.get_or_insert(self.now);
        knowledge.promote();
        let record = EntryRecord::new(id, self.next_stamp(), origin, &knowledge)?;
        check_size(&record)?;
        self.merge_entry(&record)
    }

    pub fn merge(&mut self, record: Record) -> Result<()> {
        self.merge_line(record, None)
    }

    /// `line` is what the record was read from, which may hold more than this version knows.
    pub fn merge_line(&mut self, record: Record, line: Option<&str>) -> Result<()> {
        let (kind, stamp, entry) = match &record {
            Record::Entry(entry) => return self.merge_entry(entry),
            Record::Tombstone(tombstone) => return self.merge_tombstone(tombstone),
            Record::Life(life) => {
                return self.merge_life(life, &line.map_or_else(|| record.to_line(), String::from));
            }
            Record::Edit(fact) => ("edit", fact.stamp, Some(fact.entry)),
            Record::Validation(fact) => ("validation", fact.stamp, Some(fact.entry)),
            Record::Confidence(fact) => ("confidence", fact.stamp, Some(fact.entry)),
            Record::Activation(fact) => ("activation", fact.stamp, Some(fact.entry)),
            Record::ModelUse(fact) => ("model_use", fact.stamp, None),
            Record::Playbook(fact) => ("playbook", fact.stamp, None),
            Record::Testament(fact) => ("testament", fact.stamp, None),
            _ => return Err(Error::damaged("a manifest stands among the records")),
        };
        self.stamp.observe(stamp);
        if let Some(entry) = entry
            && let Slot::Forgotten(_) = slot(&self.tx, entry)?
        {
            return Ok(());
        }
        self.add_fact(kind, &stamp.to_string(), entry, &line.map_or_else(|| record.to_line(), String::from))
    }

    pub fn merge_or_keep(&mut self, record: Option<Record>, line: &str) -> Result<()> {
        match record {
            Some(record) => self.merge_line(record, Some(line)),
            None => self.keep_unknown(line),
        }
    }

    /// Keeps a record of a type that this version does not know, for one that does.
    pub fn keep_unknown(&mut self, line: &str) -> Result<()> {
        self.add_fact("unknown", &Bytes32::sha256(line).to_string(), None, line)
    }

    fn add_fact(&mut self, kind: &str, key: &str, entry: Option<EntryId>, line: &str) -> Result<()> {
        let row = params![
            kind,
            key,
            entry.map(|id| id.0),
            self.change,
            bounded(line)?,
            self.source == Source::Here
        ];
        if self
            .tx
            .prepare_cached("INSERT OR IGNORE INTO facts VALUES (?1, ?2, ?3, ?4, ?5, ?6)")?
            .execute(row)?
            > 0
        {
            self.count_written(1);
        } else if self.source == Source::Log {
            let update = "UPDATE facts SET unshared = 0 WHERE type = ?1 AND key = ?2 AND unshared = 1";
            self.tx.prepare_cached(update)?.execute([kind, key])?;
        }
        Ok(())
    }

    fn merge_life(&mut self, life: &Life, line: &str) -> Result<()> {
        self.stamp.observe(life.stamp);
        let key = life.golem.to_string();
        let older = "DELETE FROM facts WHERE type = 'life' AND key = ?1 AND record ->> 'stamp' < ?2";
        self.tx.execute(older, [&key, &life.stamp.to_string()])?;
        self.add_fact("life", &key, None, line)
    }

    fn merge_entry(&mut self, theirs: &EntryRecord) -> Result<()> {
        self.stamp.observe(theirs.newest());
        let slot = slot(&self.tx, theirs.id)?;
        let is_new = matches!(slot, Slot::Empty);
        let (merged, held_since) = match slot {
            Slot::Empty => (Some(theirs.clone()), Some(self.first_holder(theirs))),
            Slot::Live(ours) => {
                if self.source == Source::Log && theirs.merged(&ours)?.is_none() {
                    self.note_shared(theirs.id)?;
                }
                (
                    ours.merged(theirs)?.map(|merged| self.keep_local(&ours, merged)).transpose()?,
                    ours.held_since,
                )
            }
            Slot::Forgotten(_) => (None, None),
        };
        let Some(merged) = merged else { return Ok(()) };
        let knowledge = merged.knowledge()?;
        self.note_experience(&merged, &knowledge, is_new)?;
        let traits = Traits::of(&merged, &knowledge);
        let line = Record::Entry(EntryRecord { held_since, ..merged }).to_line();
        self.put(theirs.id, &traits, &line)
    }

    /// Only this golem's own word makes a local entry shared, since its edits meanwhile would go along.
    fn keep_local(&mut self, ours: &EntryRecord, merged: EntryRecord) -> Result<EntryRecord> {
        if self.source == Source::Here || !ours.knowledge()?.local {
            return Ok(merged);
        }
        let mut knowledge = merged.knowledge()?;
        knowledge.local = true;
        Ok(merged.edited(&knowledge, self.next_stamp())?.unwrap_or(merged))
    }

    /// The generation of this lineage that first held an entry that is new here. A sibling's count is its own.
    fn first_holder(&self, entry: &EntryRecord) -> u32 {
        let author = self.lineage.ancestors.iter().find(|ancestor| ancestor.golem == entry.origin.golem);
        let known = if self.source == Source::Here {
            entry.held_since
        } else {
            author.map(|author| author.generation)
        };
        known.unwrap_or(self.lineage.generation)
    }

    fn merge_tombstone(&mut self, theirs: &Tombstone) -> Result<()> {
        self.stamp.observe(theirs.stamp);
        // Of two deletions every copy keeps the same one, the first.
        let ours = match slot(&self.tx, theirs.id)? {
            Slot::Forgotten(ours) => Some(ours.stamp),
            _ => None,
        };
        if self.source == Source::Log && ours.is_none_or(|ours| theirs.stamp <= ours) {
            self.note_shared(theirs.id)?;
        }
        if ours.is_some_and(|ours| ours <= theirs.stamp) {
            return Ok(());
        }
        self.tx.prepare_cached("DELETE FROM facts WHERE entry = ?1")?.execute([theirs.id.0])?;
        self.tx.prepare_cached("DELETE FROM lethe WHERE id = ?1")?.execute([theirs.id.0])?;
        self.tx.prepare_cached("DELETE FROM experience WHERE id = ?1")?.execute([theirs.id.0])?;
        self.put(theirs.id, &Traits::of_tombstone(theirs), &Record::Tombstone(theirs.clone()).to_line())
    }

    fn note_shared(&self, id: EntryId) -> Result<()> {
        self.tx
            .prepare_cached("UPDATE entries SET unshared = 0 WHERE id = ?1 AND unshared = 1")?
            .execute([id.0])?;
        Ok(())
    }
}

/// No entry is written that an import would refuse. An export adds its id and provenance.
pub(super) fn check_size(record: &EntryRecord) -> Result<()> {
    if record.fields.get().len() > MAX_IMPORT_LINE_BYTES - 256 {
        return Err(Error::invalid("an entry is over the limit of 1 MiB in all"));
    }
    Ok(())
}
