//! What a browser keeps up with: the entries that have changed, and how close each is to a query.

use shared_proto::{
    grimoire::{Activation, EntryRecord, ReplicaId, Stamp, Validation},
    ids::EntryId,
    time::Timestamp,
};

use super::{
    Entry, Grimoire,
    history::{facts, pnl_of, tally},
    lineage::Lineage,
    text,
};
use crate::error::Result;

/// `?1` is a value of the change counter.
const CHANGED: &str = "SELECT id, forgotten, record, EXISTS (SELECT 1 FROM facts WHERE entry = entries.id) FROM entries
    WHERE place IN (SELECT place FROM entries WHERE change > ?1
        UNION ALL SELECT place FROM facts INDEXED BY facts_change JOIN entries ON id = entry WHERE facts.change > ?1)";

/// How far a reader has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bookmark {
    replica: ReplicaId,
    change: i64,
}

/// An entry, with as much of its history as a list shows.
pub struct Tallied {
    pub entry: Entry,
    pub written_at: Timestamp,
    pub confirmations: u64,
    pub contradictions: u64,
    pub activations: u64,
    pub pnl: Option<f64>,
}

pub enum News {
    /// It is not the Grimoire that the bookmark was of. All of its entries follow.
    Replaced,
    Entry(Box<Tallied>),
    Forgotten(EntryId),
}

/// A query, embedded.
#[derive(Clone)]
pub struct Embedding {
    model: String,
    vector: Vec<f32>,
}

impl Grimoire {
    pub fn bookmark(&self) -> Result<Bookmark> {
        let mut select = self.db.prepare_cached("SELECT stamp, change FROM replica")?;
        let (stamp, change): (String, i64) = select.query_row([], |row| row.try_into())?;
        Ok(Bookmark { replica: stamp.parse::<Stamp>()?.replica, change })
    }

    /// Tells what has changed after a bookmark, and gives the next.
    pub fn news_since(&self, last: Option<Bookmark>, mut tell: impl FnMut(News)) -> Result<Bookmark> {
        let db = self.snapshot()?;
        let (now, lineage) = (self.bookmark()?, Lineage::load(&db, &self.keeper)?);
        let last = last.filter(|last| last.replica == now.replica && last.change <= now.change);
        if last.is_none() {
            tell(News::Replaced);
        }
        let mut select = db.prepare_cached(CHANGED)?;
        let mut rows = select.query([last.map_or(0, |last| last.change)])?;
        while let Some(row) = rows.next()? {
            let id = EntryId(row.get(0)?);
            if row.get(1)? {
                tell(News::Forgotten(id));
                continue;
            }
            let record: EntryRecord = serde_json::from_str(text(row, 2)?)?;
            let (votes, uses): (Vec<Validation>, Vec<Activation>) = match row.get(3)? {
                true => (facts(&db, "validation", Some(id))?, facts(&db, "activation", Some(id))?),
                false => Default::default(),
            };
            let (confirmations, contradictions) = tally(&votes);
            tell(News::Entry(Box::new(Tallied {
                entry: lineage.view(&record)?,
                written_at: record.stamp.time(),
                confirmations,
                contradictions,
                activations: uses.len() as u64,
                pnl: pnl_of(&uses),
            })));
        }
        Ok(now)
    }

    /// `None` if there is no model, or it cannot read the query.
    pub fn embed_query(&self, query: &str) -> Result<Option<Embedding>> {
        self.with_embedder(|embedder| {
            let Some(embedder) = embedder else { return Ok(None) };
            Ok(embedder.query(query)?.map(|vector| Embedding { model: embedder.name().into(), vector }))
        })
    }

    /// It first embeds the entries that are new, which may take long.
    pub fn cosines(&self, Embedding { model, vector }: &Embedding) -> Result<Vec<(EntryId, f32)>> {
        self.with_index(&|index, _| Ok(index.cosines(model, vector)?))
    }
}
