//! Search, through an index that follows the change counter.

use rusqlite::Connection;
use serde::Serialize;
use shared_proto::{grimoire::EntryRecord, ids::EntryId, limits::MAX_QUERY_BYTES};
use shared_search::Bm25;

use super::{Entry, Grimoire, lineage::Lineage, text, writer::live};
use crate::{
    error::{Error, Result},
    events::{Events, Unit},
};

/// An entry that matches a query.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hit {
    #[serde(flatten)]
    pub entry: Entry,
    /// Higher is better. Scores compare only within one answer.
    pub score: f32,
}

#[derive(Default)]
pub(super) struct Index {
    keywords: Bm25<EntryId>,
    /// It has every change up to this one.
    change: i64,
}

impl Index {
    fn catch_up(&mut self, db: &Connection, events: &Events) -> Result<()> {
        let mut behind = db.prepare_cached("SELECT COUNT(*), MAX(change) FROM entries WHERE change > ?1")?;
        let (count, Some(newest)): (i64, Option<i64>) =
            behind.query_row([self.change], |row| row.try_into())?
        else {
            return Ok(());
        };
        let task = events.task("Indexing", count.unsigned_abs(), Unit::Records);
        let mut select =
            db.prepare_cached("SELECT id, forgotten, record FROM entries WHERE change > ?1 ORDER BY change")?;
        let mut rows = select.query([self.change])?;
        while let Some(row) = rows.next()? {
            let id = EntryId(row.get(0)?);
            if row.get(1)? {
                self.keywords.remove(id);
            } else {
                let knowledge = serde_json::from_str::<EntryRecord>(text(row, 2)?)?.knowledge()?;
                let texts = [&knowledge.content].into_iter().chain(&knowledge.domain).chain(&knowledge.tags);
                self.keywords.insert(id, texts.map(String::as_str));
            }
            task.advance(1);
        }
        self.change = newest;
        Ok(())
    }
}

impl Grimoire {
    pub fn recall(&self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        if query.len() > MAX_QUERY_BYTES {
            return Err(Error::invalid(format!("the query is over the limit of {MAX_QUERY_BYTES} bytes")));
        }
        self.check_present()?;
        let db = self.snapshot()?;
        let mut index = self.index.borrow_mut();
        index.catch_up(&db, &self.events)?;
        let lineage = Lineage::load(&db, &self.keeper)?;
        let matches = index.keywords.search(query, limit).into_iter();
        matches
            .map(|found| Ok(Hit { entry: lineage.view(&live(&db, found.key)?)?, score: found.score }))
            .collect()
    }
}
