//! Finding every document that matches a query.

use rusqlite::{Connection, TransactionBehavior};
use shared_proto::{ids::EntryId, recall::ScoreParts};

use super::{Doc, Index, Result, begin, keywords};
use crate::fusion::Fusion;

/// Few searches read far, so matches are put in order a band of fused scores at a time. These are the bands' floors.
const FLOORS: [f32; 6] = [0.7, 0.5, 0.35, 0.25, 0.15, 0.0];

pub struct Candidate {
    pub doc: Doc,
    /// Those of relevance alone.
    pub parts: ScoreParts,
}

/// Every document that matches, from the most relevant down. Of two alike, the later comes first.
pub struct Candidates {
    /// Negative for a document that does not match, or is in a band that was begun.
    fused: Vec<f32>,
    floors: std::slice::Iter<'static, f32>,
    /// The best is last. A score's bits sort as it does, since it is positive.
    band: Vec<(u32, Doc)>,
    keywords: Vec<f32>,
    cosines: Option<Vec<f32>>,
}

impl Iterator for Candidates {
    type Item = Candidate;

    fn next(&mut self) -> Option<Candidate> {
        while self.band.is_empty() {
            let floor = *self.floors.next()?;
            let within = (0..).zip(&mut self.fused).filter(|(_, fused)| **fused >= floor);
            self.band.extend(within.map(|(doc, fused)| (std::mem::replace(fused, -1.0).to_bits(), Doc(doc))));
            self.band.sort_unstable();
        }
        let ((semantic, doc), mut parts) = (self.band.pop()?, ScoreParts::default());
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
        let mut fused = cosines.clone().unwrap_or_else(|| vec![0.0; size]);
        for (score, keyword) in fused.iter_mut().zip(&keywords) {
            *score = fusion.fuse(*keyword, *score).unwrap_or(-1.0);
        }
        Ok(Candidates { fused, floors: FLOORS.iter(), band: Vec::new(), keywords, cosines })
    }
}
