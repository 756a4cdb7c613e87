//! Finding every document that matches a query.

use std::collections::BinaryHeap;

use rusqlite::TransactionBehavior;
use shared_proto::recall::ScoreParts;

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

impl Index {
    /// `meaning` is a model's name, and its unit vector for the query. A query with no word matches nothing.
    pub fn search(&mut self, query: &str, meaning: Option<(&str, &[f32])>) -> Result<Candidates> {
        let terms = self.tokeniser.query_terms(query);
        let db = begin(&self.db, TransactionBehavior::Deferred)?;
        let size = "SELECT COALESCE(MAX(doc), 0) + 1 FROM documents";
        let size = db.prepare_cached(size)?.query_row([], |row| row.get::<_, u32>(0))? as usize;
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
