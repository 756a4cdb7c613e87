//! Adding and removing documents, and scoring them by BM25.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};
use sha2::{Digest, Sha256};
use shared_proto::ids::EntryId;

use super::{
    Index, IndexError, Result, TERMS_VERSION, begin, mark,
    postings::{self, Posting},
    versioned,
};
use crate::{bm25, tokeniser::Tokeniser};

/// Postings that are gathered before they are written, since writing them in order is far quicker.
const MAX_WAITING: usize = 500_000;

/// Changes that take effect together, or not at all. Other writers wait for it.
pub struct Update<'a> {
    tx: Transaction<'a>,
    tokeniser: &'a mut Tokeniser,
    /// By term.
    waiting: BTreeMap<String, Vec<Posting>>,
    waiting_count: usize,
}

impl Index {
    pub fn update(&mut self) -> Result<Update<'_>> {
        let tx = begin(&self.db, TransactionBehavior::Immediate)?;
        Ok(Update { tx, tokeniser: &mut self.tokeniser, waiting: BTreeMap::new(), waiting_count: 0 })
    }
}

impl Update<'_> {
    pub fn mark(&self) -> Result<Option<String>> {
        mark(&self.tx)
    }

    /// Indexes an entry as `texts`, in place of what it was. If they are the same, it keeps its vectors.
    pub fn put(&mut self, id: EntryId, texts: &[&str]) -> Result<()> {
        let hash = |hash: Sha256, text: &&str| {
            hash.chain_update((text.len() as u64).to_le_bytes()).chain_update(text)
        };
        let digest = texts.iter().fold(Sha256::new_with_prefix([TERMS_VERSION]), hash).finalize();
        let digest = &digest[..16];
        let same = "SELECT digest = ?2 FROM documents WHERE id = ?1";
        let same = self.tx.prepare_cached(same)?.query_row((id.0, digest), |row| row.get(0)).optional()?;
        match same {
            Some(true) => return Ok(()),
            Some(false) => self.remove(id)?,
            None => {}
        }

        let (repeats, length) = self.tokeniser.count(texts);
        let terms = repeats.keys().map(String::as_str).collect::<Vec<_>>().join(" ");
        let insert = "INSERT INTO documents (id, digest, length, terms) VALUES (?1, ?2, ?3, ?4)";
        let doc = self.tx.prepare_cached(insert)?.insert(params![id.0, digest, length, terms])?;
        let doc = u32::try_from(doc).map_err(|_| IndexError::Damaged)?;
        self.tx
            .prepare_cached("UPDATE totals SET documents = documents + 1, length = length + ?1")?
            .execute([length])?;
        self.waiting_count += repeats.len();
        for (term, repeats) in repeats {
            self.waiting.entry(term).or_default().push(Posting::new(doc, repeats, length));
        }
        if self.waiting_count > MAX_WAITING { self.flush() } else { Ok(()) }
    }

    pub fn remove(&mut self, id: EntryId) -> Result<()> {
        let delete = "DELETE FROM documents WHERE id = ?1 RETURNING doc, length, terms";
        let found: Option<(u32, u32, String)> =
            self.tx.prepare_cached(delete)?.query_row([id.0], |row| row.try_into()).optional()?;
        let Some((doc, length, terms)) = found else { return Ok(()) };
        self.flush()?;
        terms.split(' ').try_for_each(|term| postings::remove(&self.tx, term, doc))?;
        let delete = "DELETE FROM vectors WHERE model IN (SELECT model FROM models) AND doc = ?1";
        self.tx.prepare_cached(delete)?.execute([doc])?;
        let update =
            "UPDATE totals SET documents = documents - 1, length = length - ?1, upheavals = upheavals + 1";
        self.tx.prepare_cached(update)?.execute([length])?;
        Ok(())
    }

    pub fn ids(&self) -> Result<Vec<EntryId>> {
        let mut select = self.tx.prepare("SELECT id FROM documents")?;
        select.query_and_then([], |row| Ok(EntryId(row.get(0)?)))?.collect()
    }

    /// Notes how far the index has followed its source.
    pub fn set_mark(&mut self, mark: &str) -> Result<()> {
        self.tx.execute("UPDATE totals SET mark = ?1", [versioned(mark)])?;
        Ok(())
    }

    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        Ok(self.tx.commit()?)
    }

    fn flush(&mut self) -> Result<()> {
        for (term, new) in std::mem::take(&mut self.waiting) {
            postings::append(&self.tx, &term, &new)?;
        }
        self.waiting_count = 0;
        Ok(())
    }
}

/// Adds each document's BM25 for `terms` to `scores`, which has a place for each document's number.
pub(super) fn score(db: &Connection, terms: &[String], scores: &mut [f32]) -> Result<()> {
    let mut totals = db.prepare_cached("SELECT documents, length FROM totals")?;
    let (count, length): (f32, f32) = totals.query_row([], |row| row.try_into())?;
    let mean_length = length / count;
    let mut holders = Vec::new();
    for term in terms {
        postings::read(db, term, &mut holders)?;
        let rarity = bm25::rarity(count, holders.len() as f32);
        for Posting { doc, repeats, length } in holders.drain(..) {
            *scores.get_mut(doc as usize).ok_or(IndexError::Damaged)? +=
                rarity * bm25::weight(repeats.into(), length.into(), mean_length);
        }
    }
    Ok(())
}
