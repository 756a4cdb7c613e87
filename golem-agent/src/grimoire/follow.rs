//! Keeping the search index in step with the Grimoire.

use std::collections::HashSet;

use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};
use shared_proto::{
    grimoire::{EntryRecord, Stamp},
    ids::{Bytes32, EntryId},
};
use shared_search::{
    embed::Embedder,
    index::{Index, Update},
};

use super::{
    Grimoire, text,
    writer::{Slot, slot},
};
use crate::{error::Result, events::Unit};

/// Entries that are embedded between commits, and so the most work that an interruption loses.
const EMBED_BATCH: u32 = 64;

/// A moment in a Grimoire's life: the last change to its entries.
#[derive(PartialEq, Serialize, Deserialize)]
struct Mark {
    replica: u64,
    change: i64,
    /// An entry that it wrote, and that record's digest. A Grimoire that was put back from a copy counts the
    /// same changes again, and this tells them apart.
    witness: Option<(EntryId, Bytes32)>,
}

impl Mark {
    fn of(db: &Connection) -> Result<Self> {
        let stamp: String =
            db.prepare_cached("SELECT stamp FROM replica")?.query_row([], |row| row.get(0))?;
        let mut newest =
            db.prepare_cached("SELECT change, id, record FROM entries ORDER BY change DESC LIMIT 1")?;
        let newest: Option<(i64, [u8; 16], String)> =
            newest.query_row([], |row| row.try_into()).optional()?;
        Ok(Self {
            replica: stamp.parse::<Stamp>()?.replica.0,
            change: newest.as_ref().map_or(0, |(change, ..)| *change),
            witness: newest.map(|(_, id, record)| (EntryId(id), Bytes32::sha256(record))),
        })
    }

    fn read(text: Option<String>) -> Option<Self> {
        serde_json::from_str(&text?).ok()
    }

    fn is_in_the_past_of(&self, now: &Self, db: &Connection) -> Result<bool> {
        let Some((id, digest)) = self.witness.filter(|_| self.replica == now.replica) else {
            return Ok(false);
        };
        let mut select = db.prepare_cached("SELECT change, record FROM entries WHERE id = ?1")?;
        let found: Option<(i64, String)> = select.query_row([id.0], |row| row.try_into()).optional()?;
        Ok(found.is_some_and(|(change, record)| {
            change > self.change || (change == self.change && Bytes32::sha256(record) == digest)
        }))
    }
}

impl Grimoire {
    pub(super) fn follow(&self, index: &mut Index) -> Result<()> {
        if Mark::read(index.mark()?) == Some(Mark::of(&self.db)?) {
            return Ok(());
        }
        // In this order, so that no process takes the index back to an older moment than another has seen.
        let (mut update, db) = (index.update()?, self.snapshot()?);
        let now = Mark::of(&db)?;
        match Mark::read(update.mark()?) {
            Some(then) if then.is_in_the_past_of(&now, &db)? => {
                drop(self.apply(&db, &mut update, then.change)?)
            }
            _ => {
                let live = self.apply(&db, &mut update, 0)?;
                update
                    .ids()?
                    .into_iter()
                    .filter(|id| !live.contains(id))
                    .try_for_each(|id| update.remove(id))?;
            }
        }
        update.set_mark(&serde_json::to_string(&now)?)?;
        Ok(update.commit()?)
    }

    /// Indexes what changed after `since`, and gives the ids of those entries that are not forgotten.
    fn apply(&self, db: &Connection, update: &mut Update, since: i64) -> Result<HashSet<EntryId>> {
        let count: u32 =
            db.query_row("SELECT COUNT(*) FROM entries WHERE change > ?1", [since], |row| row.get(0))?;
        let (task, mut live) = (self.events.task("Indexing", count.into(), Unit::Records), HashSet::new());
        let mut select =
            db.prepare_cached("SELECT id, forgotten, record FROM entries WHERE change > ?1 ORDER BY change")?;
        let mut rows = select.query([since])?;
        while let Some(row) = rows.next()? {
            let id = EntryId(row.get(0)?);
            if row.get(1)? {
                update.remove(id)?;
            } else {
                let knowledge = serde_json::from_str::<EntryRecord>(text(row, 2)?)?.knowledge()?;
                update.put(id, &knowledge.texts())?;
                live.insert(id);
            }
            task.advance(1);
        }
        Ok(live)
    }

    /// It holds no lock while the model runs. An entry that changes meanwhile is indexed again later.
    pub(super) fn embed(&self, index: &mut Index, embedder: &Embedder) -> Result<()> {
        let count = index.count_unembedded(embedder.name())?;
        if count == 0 {
            return Ok(());
        }
        let task = self.events.task("Embedding", count, Unit::Records);
        loop {
            let due = index.unembedded(embedder.name(), EMBED_BATCH)?;
            if due.is_empty() {
                return Ok(());
            }
            let (mut docs, mut texts) = (Vec::new(), Vec::new());
            for (doc, id) in due {
                match slot(&self.db, id)? {
                    Slot::Live(record) => {
                        docs.push((doc, id));
                        texts.push(record.knowledge()?.content);
                    }
                    _ => remove(index, &[id])?,
                }
            }
            let vectors = embedder.entries(&texts).or_else(|_| {
                docs.iter().zip(texts).map(|((_, id), text)| self.embed_alone(embedder, *id, text)).collect()
            })?;
            let batch: Vec<_> = docs.into_iter().map(|(doc, _)| doc).zip(vectors).collect();
            index.add_vectors(embedder.name(), &batch)?;
            task.advance(batch.len() as u64);
        }
    }

    /// After a batch has failed. One entry that the model refuses must not keep the rest from being found.
    fn embed_alone(&self, embedder: &Embedder, id: EntryId, text: String) -> Result<Vec<Vec<f32>>> {
        let probe = || embedder.query("Is the model working?");
        probe()?;
        embedder.entries(&[text]).map(|vectors| vectors.concat()).or_else(|error| {
            probe()?;
            self.events.notice(format!("Entry {id} will be found by keyword alone: {error}."));
            Ok(Vec::new())
        })
    }
}

pub(super) fn remove(index: &mut Index, ids: &[EntryId]) -> Result<()> {
    let mut update = index.update()?;
    ids.iter().try_for_each(|id| update.remove(*id))?;
    Ok(update.commit()?)
}
