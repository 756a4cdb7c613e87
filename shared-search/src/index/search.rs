//! Finding every document that matches a query.

use std::collections::BinaryHeap;

use rusqlite::{Connection, TransactionBehavior};
use shared_proto::{ids::EntryId, recall::ScoreParts};

use super::{Doc, Index, Result, begin, keywords};
use crate::fusion::Fusion;

pub struct Candidate {
    pub doc: Doc,
    /// Those of relevance alone.
    pub parts: ScoreParts,
}

/// Every document that matches, from the most relevant down. Of two alike, the later comes first.
pub struct Candidates {
    /// The fused score's bits, which sort as it does, since it is positive.
    order: BinaryHeap<(u32, Doc)>,
    keywords: Vec<f32>,
    cosines: Option<Vec<f32>>,
}

impl Iterator for Candidates {
    type Item = Candidate;

    fn next(&mut self) -> Option<Candidate> {
        let ((semantic, doc), mut parts) = (self.order.pop()?, ScoreParts::default());
        parts.semantic = f32::from_bits(semantic);
        parts.keyword = self.keywords[doc.0 as usize];
        parts.meaning = self.cosines.as_ref().map(|cosines| cosines[doc.0 as usize].min(1.0));
        Some(Candidate { doc, parts })
    }
}

/// How long a list must be to have a place for each document's number.
fn places(db: &Connection) -> Result<usize> {
    let mut select = db.prepare_cached("SELECT COALESCE(MAX(doc), 0) + 1 FROM documents")?;
    Ok(select.query_row([], |row| row.get::<_, u32>(0))? as usize)
}

impl Index {
    /// Each entry's cosine with a unit vector of `model`, or 0 if that is more.
    pub fn cosines(&mut self, model: &str, vector: &[f32]) -> Result<Vec<(EntryId, f32)>> {
        let db = begin(&self.db, TransactionBehavior::Deferred)?;
        let mut cosines = vec![0.0; places(&db)?];
        self.vectors.score(&db, model, vector, &mut cosines)?;
        let mut select = db.prepare_cached("SELECT id, doc FROM documents")?;
        select
            .query_and_then([], |row| Ok((EntryId(row.get(0)?), cosines[row.get::<_, u32>(1)? as usize])))?
            .collect()
    }

    /// `meaning` is a model's name, and its unit vector for the query. A query with no word matches nothing.
    pub fn search(&mut self, query: &str, meaning: Option<(&str, &[f32])>) -> Result<Candidates> {
        let terms = self.tokeniser.query_terms(query);
        let db = begin(&self.db, TransactionBehavior::Deferred)?;
        let size = places(&db)?;
        let (mut keywords, mut cosines) = (vec![0.0; size], None);
        keywords::score(&db, &terms, &mut keywords)?;
        if let Some((model, vector)) = meaning.filter(|_| !terms.is_empty()) {
            self.vectors.score(&db, model, vector, cosines.insert(vec![0.0; size]))?;
        }

        let fusion = Fusion::new(&keywords, cosines.as_deref());
        let fuse = |(doc, keyword): (u32, &f32)| {
            let cosine = cosines.as_ref().map_or(0.0, |cosines| cosines[doc as usize]);
            Some((fusion.fuse(*keyword, cosine)?.to_bits(), Doc(doc)))
        };
        let order = (0..).zip(&keywords).filter_map(fuse).collect();
        Ok(Candidates { order, keywords, cosines })
    }
}
