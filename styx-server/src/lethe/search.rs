//! One search: each domain's index nominates entries, and the database and the defences decide.

use std::{collections::HashMap, time::Duration};

use anyhow::Result;
use shared_proto::{
    api::AboutHit,
    grimoire::{Knowledge, Provenance},
    ids::LetheId,
    recall::{Filter, Query, ScoreParts},
};
use shared_search::{fusion::Fusion, rank::Standing, sap::Sap, tokeniser::Tokeniser};

use super::{
    Lethe,
    defences::{self, Candidate},
    domains,
    entries::{self, LOOKUP},
    index, votes,
};
use crate::backends::search::{Search, Sieve, Space};

/// How long a query waits for the store to catch up. What was done by then stays done.
const FEED_PATIENCE: Duration = Duration::from_secs(60);
/// The most nominees that one query reads, however many of them are suppressed or alike.
const MAX_NOMINEES: usize = 1_000;
/// So many are read even after enough are found, while validation could still lift one to the top.
const CONTENDERS: usize = 300;
/// What the score is multiplied by, of an entry from before its lineage was suspended.
const SUSPENDED_TRUST: f32 = 0.25;
/// The stores match nothing without a term, so a query by vector has one that no entry does.
const NO_TERM: &str = "0x0";

/// What to look for in one domain.
#[derive(Clone)]
pub struct Probe {
    pub domain: domains::Stored,
    terms: String,
    /// A unit vector, permuted as the domain's are.
    vector: Option<Vec<f32>>,
}

impl Probe {
    pub fn by_vector(domain: domains::Stored, vector: Vec<f32>) -> Self {
        Self { domain, terms: NO_TERM.into(), vector: Some(vector) }
    }
}

impl Lethe {
    /// Gives the model's space too, if there is one, and whether the text has a vector in it.
    pub(super) async fn probes(
        &self,
        text: &str,
        within: &[domains::Stored],
    ) -> Result<(Vec<Probe>, Option<Space>, bool)> {
        let (keys, terms) = (self.keys().await?, Tokeniser::default().query_terms(text));
        if within.iter().all(|domain| domain.position == 0) {
            return Ok((Vec::new(), None, false));
        }
        let model = self.models.at_hand().await;
        let unit = match &model {
            Some(model) => model.clone().query(text.into()).await?,
            None => None,
        };
        let probe = |domain: &domains::Stored| {
            let key = keys.domain(&domain.name, domain.epoch);
            let vector = unit.as_ref().map(|unit| Sap::new(key.for_vectors()).query(unit));
            Probe { domain: domain.clone(), terms: index::blind(&key, &terms), vector }
        };
        Ok((within.iter().map(probe).collect(), model.map(|model| model.space.clone()), unit.is_some()))
    }

    /// The most relevant first, with the domains' scores fused as one.
    async fn nominees(&self, probes: &[Probe], space: Option<&Space>) -> Result<Vec<(LetheId, ScoreParts)>> {
        let mut found = Vec::new();
        for Probe { domain, terms, vector } in probes.iter().filter(|probe| probe.domain.position > 0) {
            self.feed(domain, space, FEED_PATIENCE).await?;
            let sieve = Sieve::new(&Filter::default(), &[]);
            let search = Search { text: terms.clone(), vector: vector.clone(), sieve };
            found.extend(self.store.search(&index::tenant(&domain.name, space), search).await?);
        }
        let keywords: Vec<_> = found.iter().map(|(_, parts)| parts.keyword).collect();
        let cosines: Vec<_> = found.iter().filter_map(|(_, parts)| parts.meaning).collect();
        let fusion = Fusion::new(&keywords, Some(&cosines[..]).filter(|cosines| !cosines.is_empty()));
        let mut nominees = Vec::new();
        for (id, mut parts) in found {
            parts.semantic = fusion.fuse(parts.keyword, parts.meaning.unwrap_or(0.0)).unwrap_or(0.0);
            nominees.push((LetheId(id.0), parts));
        }
        nominees.sort_by(|a, b| b.1.semantic.total_cmp(&a.1.semantic).then(a.0.cmp(&b.0)));
        nominees.truncate(MAX_NOMINEES);
        Ok(nominees)
    }

    /// Those of the nominees that may be read just now.
    async fn candidates(
        &self,
        nominees: &[(LetheId, ScoreParts)],
        space: Option<&Space>,
        query: &Query,
    ) -> Result<Vec<Candidate>> {
        let (keys, now) = (self.keys().await?, self.clock.now());
        let (ids, relevance): (Vec<_>, HashMap<_, _>) =
            nominees.iter().map(|nominee| (nominee.0, *nominee)).unzip();
        let (tallies, mut candidates) = (votes::tallies(&self.db, &ids).await?, Vec::new());
        for (entry, suspensions, finding) in entries::look_up(&self.db, &ids).await? {
            let votes = tallies.get(&entry.id).copied().unwrap_or_default();
            let is_barred = self.config.defences && defences::is_barred(&entry, votes, suspensions, now);
            let Some(content) = entry.text(keys).ok().flatten().filter(|_| entry.is_out() && !is_barred)
            else {
                continue;
            };
            let (traits, mut knowledge) = (&entry.traits, Knowledge::new(""));
            (knowledge.confidence, knowledge.decay_class) = (traits.confidence, traits.decay_class);
            // One that names most regimes says nothing by it, and gets no boost.
            knowledge.regimes.extend(traits.regimes.iter().filter(|_| traits.regimes.len() <= 2));
            knowledge.discount(Provenance::Lethe, 0);
            let counted = if self.config.defences { votes } else { Default::default() };
            let standing = Standing {
                knowledge: &knowledge,
                written_at: entry.published_at,
                source: Provenance::Lethe,
                bloodstain: traits.bloodstain,
                confirmations: counted.confirmed.round() as u64,
                contradictions: counted.contradicted.round() as u64,
            };
            let (score, score_parts) = standing.score(relevance[&entry.id], query, now);
            let unit = entry.units(keys, space).into_iter().next();
            let about = AboutHit {
                id: entry.id,
                domain: entry.domain,
                kind: traits.kind,
                confidence: knowledge.confidence,
                decay_class: traits.decay_class,
                regimes: traits.regimes.clone(),
                published_at: entry.published_at,
                pseudonym: entry.pseudonym,
                lineage: entry.lineage,
                bloodstain: traits.bloodstain,
                votes,
                score,
                score_parts,
                defence: 1.0,
                outlier: false,
                conflicting: false,
            };
            let trust =
                if entry.term < suspensions && !entry.cleared { SUSPENDED_TRUST } else { finding.trust() };
            candidates.push(Candidate::new(content, about, unit, trust));
        }
        Ok(candidates)
    }

    /// `query` gives the limit and the regime.
    pub(super) async fn search(
        &self,
        probes: &[Probe],
        space: Option<&Space>,
        query: &Query,
    ) -> Result<Vec<(String, AboutHit)>> {
        let (mut candidates, mut hits) = (Vec::new(), Vec::new());
        let nominees = self.nominees(probes, space).await?;
        for (place, some) in nominees.chunks(LOOKUP).enumerate() {
            // One that was published again elsewhere may linger in its first domain's index.
            let is_wanted = |candidate: &Candidate| {
                probes.iter().any(|probe| probe.domain.name == candidate.about.domain)
            };
            candidates.extend(self.candidates(some, space, query).await?.into_iter().filter(is_wanted));
            let next = nominees.get((place + 1) * LOOKUP).filter(|_| candidates.len() < CONTENDERS);
            if next
                .is_some_and(|(_, parts)| parts.semantic >= defences::BOOSTED_FROM * nominees[0].1.semantic)
            {
                continue;
            }
            hits = match self.config.defences {
                true => defences::choose(&candidates, query.limit, self.clock.now()),
                false => defences::by_score_alone(&candidates, query.limit),
            };
            if hits.len() == query.limit && candidates.len() >= LOOKUP {
                break;
            }
        }
        Ok(hits)
    }
}
