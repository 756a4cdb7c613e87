//! Search: the index nominates entries, and the Grimoire filters and ranks them.

use std::collections::HashSet;

use serde::Serialize;
use shared_proto::{
    grimoire::Validation,
    recall::{Query, ScoreParts},
};
use shared_search::{
    index::{Candidate, Candidates, Index},
    rank::{Contest, Ranked, Standing},
};

use super::{
    Entry, Grimoire,
    history::{facts, tally},
    lineage::Lineage,
    testament,
    writer::{Slot, slot},
};
use crate::error::Result;

/// The cosine under which a hit is no answer, whatever words it shares with the query.
pub const ANSWERS_FROM: f32 = 0.3;

pub fn answers(parts: &ScoreParts) -> bool {
    parts.meaning.is_none_or(|cosine| cosine >= ANSWERS_FROM)
}

/// An entry that matches a query.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hit {
    #[serde(flatten)]
    pub entry: Entry,
    /// Higher is better. Scores compare only within one answer.
    pub score: f32,
    pub score_parts: ScoreParts,
}

/// The answer to a query.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Recalled {
    /// Best first.
    pub hits: Vec<Hit>,
    /// The embedding model. With none, the search was by keyword alone.
    pub model: Option<String>,
}

impl Grimoire {
    pub fn recall(&self, query: &Query) -> Result<Recalled> {
        query.validate()?;
        self.check_present()?;
        self.with_index(&|index, embedder| {
            let model = embedder.map(|embedder| embedder.name());
            let vector = embedder.map(|embedder| embedder.query(&query.text)).transpose()?.flatten();
            let candidates = index.search(&query.text, model.zip(vector.as_deref()))?;
            Ok(Recalled { hits: self.rank(query, index, candidates)?, model: model.map(String::from) })
        })
    }

    fn rank(&self, query: &Query, index: &Index, candidates: Candidates) -> Result<Vec<Hit>> {
        let db = self.snapshot()?;
        let (lineage, testaments) = (Lineage::load(&db, &self.keeper)?, testament::all(&db)?);
        let bloodstains: HashSet<_> = testaments.iter().flat_map(|testament| testament.cited()).collect();
        let mut contest = Contest::new(query, self.clock.now());
        for Candidate { doc, parts } in candidates {
            if !contest.is_open_to(&parts) {
                break;
            }
            // Another process may have forgotten it since the index caught up.
            let Some(Slot::Live(record)) = index.id(doc)?.map(|id| slot(&db, id)).transpose()? else {
                continue;
            };
            if !query.filter.admits(&record.knowledge()?) {
                continue;
            }
            let entry = lineage.view(&record)?;
            let (confirmations, contradictions) =
                tally(&facts::<Validation>(&db, "validation", Some(entry.id))?);
            let standing = Standing {
                knowledge: &entry.knowledge,
                written_at: record.stamp.time(),
                source: lineage.source(&record),
                bloodstain: bloodstains.contains(&entry.id),
                confirmations,
                contradictions,
            };
            contest.enter(entry.clone(), parts, &standing);
        }
        let hit = |Ranked { item, score, parts, .. }| Hit { entry: item, score, score_parts: parts };
        Ok(contest.winners().into_iter().map(hit).collect())
    }
}
