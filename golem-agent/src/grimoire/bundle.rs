//! A Grimoire, or a part of one, as a stream of records: writing one, and taking one in.

use std::io::{Read, Write};

use rusqlite::Connection;
use shared_proto::{
    grimoire::{Ancestor, Manifest, Origin, Provenance, RECORD_FORMAT, Record},
    ids::{EntryId, GolemId},
    limits::MAX_RECORD_BYTES,
};

use super::{
    Grimoire, entries,
    lineage::Lineage,
    playbook, testament, text,
    writer::{Slot, Writer, slot},
};
use crate::{
    error::{Error, ErrorKind, Result},
    events::Unit,
    home::text::Lines,
};

/// What a stream of records holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Everything,
    /// The keeper's testament, and the entries that it cites.
    Testament,
    /// The newest version of the playbook.
    Playbook,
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
            Contents::Everything => {
                Some(self.db.query_row("SELECT stamp || '/' || change FROM replica", [], |row| row.get(0))?)
            }
            Contents::Testament => self.own_testament()?.map(|testament| testament.stamp.to_string()),
            Contents::Playbook => self.newest_playbook()?.map(|playbook| playbook.stamp.to_string()),
        })
    }

    /// Writes the contents as they are at one moment, and gives their version at that moment.
    pub fn write_records(&self, contents: Contents, out: &mut dyn Write) -> Result<Option<String>> {
        let db = self.snapshot()?;
        let lineage = Lineage::load(&db, &self.keeper)?.all();
        let manifest =
            |records| Record::Manifest(Manifest { format: RECORD_FORMAT, lineage, records }).to_line();
        let mut write = |line: &str| out.write_all(line.as_bytes()).and_then(|()| out.write_all(b"\n"));
        if contents == Contents::Everything {
            let count = "SELECT (SELECT COUNT(*) FROM entries) + (SELECT COUNT(*) FROM facts)";
            let total = db.query_row(count, [], |row| row.get::<_, i64>(0))?.unsigned_abs();
            let task = self.events.task("Sealing the Grimoire", total, Unit::Records);
            write(&manifest(total))?;
            for select in
                ["SELECT record FROM entries ORDER BY place", "SELECT record FROM facts ORDER BY rowid"]
            {
                let mut select = db.prepare(select)?;
                let mut rows = select.query([])?;
                while let Some(row) = rows.next()? {
                    write(text(row, 0)?)?;
                    task.advance(1);
                }
            }
        } else {
            let records = self.excerpt(&db, contents)?;
            write(&manifest(records.len() as u64))?;
            records.iter().try_for_each(|record| write(&record.to_line()))?;
        }
        self.version_of(contents)
    }

    fn excerpt(&self, db: &Connection, contents: Contents) -> Result<Vec<Record>> {
        if contents == Contents::Playbook {
            return Ok(playbook::newest(db)?.map(Record::Playbook).into_iter().collect());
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

    /// Takes in `author`'s records, all of them or none. Gives the number of entries.
    pub fn absorb(
        &self,
        records: impl Read,
        author: GolemId,
        contents: Contents,
        arrival: Arrival,
    ) -> Result<u64> {
        self.write(|writer| {
            self.check_alive()?;
            self.check_empty()?;
            // What this golem forgot while it was empty must not be taken from the other's past.
            writer.tx.execute_batch("DELETE FROM entries")?;
            self.set_awaits(None)?;
            let mut stream = Stream::open(records, author)?;
            writer.become_new_replica();
            writer.lineage.generation = stream.author.generation;
            writer.lineage.ancestors = stream.manifest.lineage.clone();
            writer.lineage.ancestors.retain(|ancestor| ancestor.golem != self.keeper.golem);
            stream.for_each(|line, record| match record {
                Some(record) => writer.merge_line(record, Some(line)),
                None => writer.keep_unknown(line),
            })?;
            if contents == Contents::Playbook {
                learn_playbook(writer, author)?;
            }
            if arrival == Arrival::Inherit {
                writer.lineage.generation = writer.lineage.generation.saturating_add(1);
            }
            entries::count(&writer.tx)
        })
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

/// Reads the records to their end, as a restore would, and keeps none.
pub fn check(records: impl Read, author: GolemId) -> Result<()> {
    Stream::open(records, author)?.for_each(|_, _| Ok(()))
}

struct Stream<R> {
    lines: Lines<R>,
    manifest: Manifest,
    author: Ancestor,
}

/// Whatever is wrong with a line of a backup is damage, not a mistake of the user's.
fn as_damage(error: Error) -> Error {
    if error.kind() == ErrorKind::Invalid { Error::damaged(error) } else { error }
}

impl<R: Read> Stream<R> {
    fn open(records: R, author: GolemId) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Versioned {
            format: u32,
        }
        let mut lines = Lines::new(records, MAX_RECORD_BYTES);
        let first = lines.next().map_err(as_damage)?.unwrap_or_default();
        if let Ok(Versioned { format }) = serde_json::from_str(first)
            && format > RECORD_FORMAT
        {
            let why = format!("its records have format {format}, which only a newer version of golem reads");
            return Err(Error::new(ErrorKind::Unsupported, why));
        }
        let Ok(Some(Record::Manifest(manifest))) = Record::parse(first) else {
            return Err(Error::damaged("it does not begin with a manifest"));
        };
        let author = manifest.lineage.last().filter(|last| last.golem == author).cloned();
        let author = author.ok_or_else(|| Error::damaged("its manifest names another golem"))?;
        Ok(Self { lines, manifest, author })
    }

    fn for_each(&mut self, mut visit: impl FnMut(&str, Option<Record>) -> Result<()>) -> Result<()> {
        let mut count = 0;
        while let Some(line) = self.lines.next().map_err(as_damage)? {
            count += 1;
            let visited = parse(line).and_then(|record| visit(line, record));
            visited.map_err(|error| as_damage(error).about(format!("record {count}")))?;
        }
        if count != self.manifest.records {
            return Err(Error::damaged(format!(
                "it has {count} records, but announces {}",
                self.manifest.records
            )));
        }
        Ok(())
    }
}

/// An entry whose fields cannot be read must not get in: it would break every later export.
fn parse(line: &str) -> Result<Option<Record>> {
    let record = Record::parse(line)?;
    if let Some(Record::Entry(entry)) = &record {
        entry.knowledge()?;
    }
    Ok(record)
}
