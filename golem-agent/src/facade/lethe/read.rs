//! Searching Lethe, and learning from it.

use serde::Serialize;
use shared_proto::{
    api::{DomainKeys, LetheAnswer, LetheHit, LetheQuery},
    lethe::DomainName,
    money::Usdc,
    recall::Query,
};

use super::Lethe;
use crate::{
    error::Result,
    grimoire::{QueryTrigger, answers},
    styx::Bought,
};

/// What a question came to.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Consulted {
    pub trigger: QueryTrigger,
    pub hits: Vec<LetheHit>,
    /// How many of them are new in the Grimoire.
    pub learned: u64,
}

impl Lethe<'_> {
    /// The question goes as it is, unless `by_vector` or the setting of that name says to send none of it.
    pub fn search(&self, query: &LetheQuery, by_vector: bool) -> Result<Bought<LetheAnswer>> {
        Query::new(&query.q, 1).validate()?;
        if !query.q.contains(char::is_alphanumeric) {
            let value = LetheAnswer { hits: Vec::new(), model: None };
            return Ok(Bought { value, cost: Usdc::ZERO, play_money: self.is_play_money() });
        }
        self.check_cap(self.info().query_price)?;
        let answer = match by_vector || self.golem.config.lethe.by_vector {
            true => self.commons.search_by_vector(query, self.purpose),
            false => self.commons.search_by_text(query, self.purpose),
        };
        answer.inspect(|answer| self.count(answer.cost))
    }

    /// Searches, and takes other lineages' close hits into the Grimoire, at half their confidence. What then comes of them
    /// moves the `LetheSuccessTracker`, and validating one votes on it at the next sync.
    pub fn consult(
        &self,
        trigger: QueryTrigger,
        query: &LetheQuery,
        by_vector: bool,
    ) -> Result<Bought<Consulted>> {
        let grimoire = &self.golem.grimoire;
        grimoire.check_learns()?;
        let ours = self.standing()?.public.lineage;
        let Bought { value: LetheAnswer { hits, .. }, cost, play_money } = self.search(query, by_vector)?;
        let others: Vec<_> = hits
            .iter()
            .filter(|hit| hit.about.lineage != ours && !hit.about.outlier && answers(&hit.about.score_parts))
            .collect();
        let learned = grimoire.take_from_lethe(&others)?;
        if let ([domain], []) = (&query.domain[..], &others[..]) {
            self.count_miss(domain)?;
        }
        Ok(Bought { value: Consulted { trigger, hits, learned }, cost, play_money })
    }

    fn count_miss(&self, domain: &DomainName) -> Result<()> {
        self.golem.grimoire.note_lethe(|progress| {
            progress.tracker.record(domain, false);
            Ok(())
        })
    }

    /// Puts this golem's X25519 key in Lethe's registry, so that it can search by vector.
    pub fn register(&self) -> Result<DomainKeys> {
        self.commons.register()
    }

    pub fn unregister(&self) -> Result<()> {
        self.commons.delete("/keys")
    }
}
