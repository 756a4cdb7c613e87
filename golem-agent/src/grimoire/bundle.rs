//! A Grimoire, or a part of one, as a stream of records: writing one, and taking one in.

use std::io::{Read, Write};

use rusqlite::Connection;
use shared_proto::{
    grimoire::{Manifest, Origin, Provenance, RECORD_FORMAT, Record},
    ids::{EntryId, GolemId},
};

use super::{
    Grimoire, Version, clade, entries,
    lineage::Lineage,
    playbook,
    rows::Plain,
    stream::Stream,
    testament, text,
    vectors::Spool,
    writer::{Slot, Writer, slot},
};
use crate::{
    error::{Error, ErrorKind, Result},
    events::Unit,
    home::sqlite,
};

/// The entries, then the facts. Each takes a value of the change counter.
const ALL: [&str; 2] = [
    "SELECT record FROM entries WHERE ?1 = 0 ORDER BY place",
    "SELECT record FROM facts WHERE ?1 = 0 ORDER BY rowid",
];
const CHANGED: [&str; 2] = [
    "SELECT record FROM entries INDEXED BY entries_change WHERE change > ?1 ORDER BY place",
    "SELECT record FROM facts INDEXED BY facts_change WHERE change > ?1 ORDER BY rowid",
];

/// Dreams in one upload of the journal. Older ones are in the bundle.
const JOURNAL_DREAMS: u32 = 200;

/// What a stream of records holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Everything,
    /// What has changed since a version.
    Since(Version),
    /// What the clade is due, and its log is not known to have.
    Unshared,
    /// The keeper's testament, and the entries that it cites.
    Testament,
    /// The newest version of the playbook.
    Playbook,
    /// The record of this life.
    State,
    /// The latest dreams.
    Dreams,
}

/// What the receiving golem is to the one that wrote the records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    /// The same self on another machine.
    Restore,
    /// The next generation.
    Inherit,
}

impl Grimoire {
    /// A value that changes whenever `contents` do. `None` if there is no such thing yet.
    pub fn version_of(&self, contents: Contents) -> Result<Option<String>> {
        Ok(match contents {
            Contents::Everything | Contents::Since(_) | Contents::Unshared => {
                Some(self.db.query_row("SELECT stamp || '/' || change FROM replica", [], |row| row.get(0))?)
            }
            Contents::Testament => self.own_testament()?.map(|testament| testament.stamp.to_string()),
            Contents::Playbook => self.newest_playbook()?.map(|playbook| playbook.stamp.to_string()),
            Contents::State => self.life_record()?.map(|life| life.stamp.to_string()),
            Contents::Dreams => self.dream_records(u64::MAX, 1)?.pop().map(|dream| dream.stamp.to_string()),
        })
    }

    /// Writes the contents as they are at one moment, and gives their version at that moment.
    pub fn write_records(&self, contents: Contents, out: &mut dyn Write) -> Result<Option<String>> {
        let db = self.snapshot()?;
        let lineage = Lineage::load(&db, &self.keeper)?.all();
        let manifest =
            |records| Record::Manifest(Manifest { format: RECORD_FORMAT, lineage, records }).to_line();
        let mut write = |line: &str| out.write_all(line.as_bytes()).and_then(|()| out.write_all(b"\n"));
        let (selects, since) = match contents {
            Contents::Everything => (Some(ALL), 0),
            Contents::Since(Version(change)) => (Some(CHANGED), change),
            Contents::Unshared => (Some(clade::UNSHARED), 0),
            Contents::Testament | Contents::Playbook | Contents::State | Contents::Dreams => (None, 0),
        };
        if let Some(selects) = selects {
            let count = format!(
                "SELECT (SELECT COUNT(*) FROM ({})) + (SELECT COUNT(*) FROM ({}))",
                selects[0], selects[1]
            );
            let total = db.query_row(&count, [since], |row| row.get::<_, i64>(0))?.unsigned_abs();
            let task = self.events.task("Sealing the Grimoire", total, Unit::Records);
            write(&manifest(total))?;
            for select in selects {
                let mut select = db.prepare(select)?;
                let mut rows = select.query([since])?;
                while let Some(row) = rows.next()? {
                    write(text(row, 0)?)?;
                    task.advance(1);
                }
            }
            if contents == Contents::Everything {
                self.write_vectors(out)?;
            }
        } else {
            let records = self.excerpt(&db, contents)?;
            write(&manifest(records.len() as u64))?;
            records.iter().try_for_each(|record| write(&record.to_line()))?;
        }
        self.version_of(contents)
    }

    fn excerpt(&self, db: &Connection, contents: Contents) -> Result<Vec<Record>> {
        match contents {
            Contents::Playbook => {
                return Ok(playbook::newest(db)?.map(Record::Playbook).into_iter().collect());
            }
            Contents::State => return Ok(self.life_record()?.map(Record::Life).into_iter().collect()),
            Contents::Dreams => {
                let dreams = self.dream_records(u64::MAX, JOURNAL_DREAMS)?;
                return Ok(dreams.into_iter().rev().map(Record::Entry).collect());
            }
            _ => {}
        }
        let Some(testament) = testament::own(db, &self.keeper)? else { return Ok(Vec::new()) };
        let mut records = vec![Record::Testament(Box::new(testament.clone()))];
        for id in testament.cited() {
            if let Slot::Live(entry) = slot(db, id)? {
                records.push(Record::Entry(entry));
            }
        }
        records.extend(playbook::newest(db)?.map(Record::Playbook));
        Ok(records)
    }

    /// Refuses a Grimoire that has entries, since taking in another would mix two golems' pasts.
    pub fn check_empty(&self) -> Result<()> {
        match entries::count(&self.db)? {
            0 => Ok(()),
            count => {
                let why = format!("{}'s Grimoire is not empty (entries: {count})", self.keeper.name);
                Err(Error::new(ErrorKind::WrongState, why)
                    .hint("make a golem in a new GOLEM_HOME, and use that"))
            }
        }
    }

    /// Takes in `author`'s records and then whatever `later` adds, all of them or none. Gives the number of entries.
    pub fn absorb(
        &self,
        records: impl Read + Send,
        author: GolemId,
        contents: Contents,
        arrival: Arrival,
        later: impl FnOnce(&mut Deltas) -> Result<()>,
    ) -> Result<u64> {
        let (mut vectors, _room) = (self.spool(), sqlite::bulk(&self.db)?);
        let mut forgotten = Vec::new();
        let count = self.write(|writer| {
            self.check_alive()?;
            self.check_empty()?;
            // What this golem forgot while it was empty must not be taken from the other's past.
            writer.tx.execute_batch("DELETE FROM entries; DELETE FROM notes; DELETE FROM searchable; DELETE FROM facts WHERE type = 'life'")?;
            self.set_awaits(None)?;
            let stream = Stream::open(records, author)?;
            writer.become_new_replica();
            writer.lineage.generation = stream.author.generation;
            writer.lineage.ancestors = stream.manifest.lineage.clone();
            writer.lineage.ancestors.retain(|ancestor| ancestor.golem != self.keeper.golem);
            stream.for_each_ahead(vectors.as_mut(), Plain::of, |records| writer.bring_back(records))?;
            later(&mut Deltas { writer, author, forgotten: &mut forgotten })?;
            if contents == Contents::Playbook {
                learn_playbook(writer, author)?;
            }
            let has_lived = "SELECT EXISTS (SELECT 1 FROM facts WHERE type = 'life')";
            if arrival == Arrival::Inherit || writer.tx.query_row(has_lived, [], |row| row.get(0))? {
                writer.close_past()?;
            }
            if arrival == Arrival::Inherit {
                writer.lineage.generation = writer.lineage.generation.saturating_add(1);
            }
            entries::count(&writer.tx)
        })?;
        if let Some(Err(error)) = vectors.map(Spool::keep) {
            self.events.notice(format!("The entries will be embedded again: {error}."));
        }
        self.scrub(&forgotten);
        Ok(count)
    }
}

/// Takes the deltas that follow a bundle.
pub struct Deltas<'a, 'b> {
    writer: &'a mut Writer<'b>,
    author: GolemId,
    /// The bundle may have their vectors.
    forgotten: &'a mut Vec<EntryId>,
}

impl Deltas<'_, '_> {
    /// One that fails leaves no trace.
    pub fn apply(&mut self, records: impl Read) -> Result<()> {
        self.writer.tx.execute_batch("SAVEPOINT delta")?;
        let stamp = self.writer.stamp;
        let known = self.forgotten.len();
        let merged = Stream::open(records, self.author).and_then(|stream| {
            stream.for_each(|line, record| {
                if let Some(Record::Tombstone(tombstone)) = &record {
                    self.forgotten.push(tombstone.id);
                }
                self.writer.merge_or_keep(record, line)
            })
        });
        if merged.as_ref().is_err_and(|error| error.kind() == ErrorKind::Damaged) {
            self.writer.stamp = stamp;
            self.forgotten.truncate(known);
            self.writer.tx.execute_batch("ROLLBACK TO delta; RELEASE delta")?;
        } else if merged.is_ok() {
            self.writer.tx.execute_batch("RELEASE delta")?;
        }
        merged
    }
}

/// Makes the playbook's rules entries, as if its author had written them.
fn learn_playbook(writer: &mut Writer, author: GolemId) -> Result<()> {
    let Some(version) = playbook::newest(&writer.tx)? else { return Ok(()) };
    for mut rule in playbook::heuristics(&version.text) {
        rule.created_at = Some(version.stamp.time());
        let id = EntryId::derived_from(&serde_json::to_vec(&rule)?);
        writer.create(id, Origin { golem: author, source: Provenance::Own }, rule)?;
    }
    Ok(())
}
