//! Mortal scoring: relevance, weighed by how fresh, how sound and how near the source an entry is.

use std::time::Duration;

use shared_proto::{
    grimoire::{DecayClass, Knowledge, Provenance},
    recall::{Query, Ranking, ScoreParts},
    time::{Timestamp, days},
};

const SEMANTIC: f32 = 0.45;
const TEMPORAL: f32 = 0.25;
const QUALITY: f32 = 0.15;
const PROVENANCE: f32 = 0.15;
const REGIME_BOOST: f32 = 1.5;
const BLOODSTAIN_WEIGHT: f32 = 1.2;
/// How many times longer a bloodstain takes to decay.
const BLOODSTAIN_LIFE: f64 = 3.0;
/// Of the entries that pass the filter, this many of the most relevant compete. It bounds a query's work.
const MAX_CONTENDERS: usize = 1_000;

/// All that ranking needs to know of an entry.
pub struct Standing<'a> {
    /// Its confidence is the discounted one, which is how generations count.
    pub knowledge: &'a Knowledge,
    pub written_at: Timestamp,
    /// How its first holder in this lineage came by it.
    pub source: Provenance,
    pub bloodstain: bool,
    pub confirmations: u64,
    pub contradictions: u64,
}

fn half_life(class: DecayClass) -> Option<Duration> {
    match class {
        DecayClass::RegimeConditional => Some(days(14)),
        DecayClass::Tactical => Some(days(7)),
        DecayClass::Ephemeral => Some(days(1)),
        _ => None,
    }
}

impl Standing<'_> {
    /// `parts` has its relevance, and comes back with the rest.
    pub fn score(&self, mut parts: ScoreParts, query: &Query, now: Timestamp) -> (f32, ScoreParts) {
        (parts.temporal, parts.quality, parts.provenance) =
            (self.temporal(now), self.quality(), self.provenance());
        if query.regime.is_some_and(|regime| self.knowledge.regimes.contains(&regime)) {
            parts.regime = REGIME_BOOST;
        }
        (score(&parts, query.ranking), parts)
    }

    /// A date in the future counts as the time of writing.
    fn born_at(&self) -> Timestamp {
        self.knowledge.created_at.map_or(self.written_at, |created| created.min(self.written_at))
    }

    fn temporal(&self, now: Timestamp) -> f32 {
        let Some(half_life) = half_life(self.knowledge.decay_class) else { return 1.0 };
        let slowness = if self.bloodstain { BLOODSTAIN_LIFE } else { 1.0 };
        0.5f64.powf(now.since(self.born_at()).div_duration_f64(half_life) / slowness) as f32
    }

    fn quality(&self) -> f32 {
        let support = 1.0 + self.confirmations as f64;
        (self.knowledge.confidence * support / (support + self.contradictions as f64)) as f32
    }

    fn provenance(&self) -> f32 {
        match self.source {
            // Anyone can end a golem, so a stranger's last words are worth no more than its others.
            Provenance::Lethe => 0.5,
            _ if self.bloodstain => BLOODSTAIN_WEIGHT,
            // A dream that waking life has borne out is the golem's own knowledge.
            Provenance::Dream if self.confirmations > self.contradictions => 1.0,
            Provenance::Clade => 0.8,
            Provenance::Replicant => 0.7,
            Provenance::Dream | Provenance::Backtested | Provenance::Marketplace => 0.6,
            Provenance::Synthetic => 0.4,
            _ => 1.0,
        }
    }
}

fn score(parts: &ScoreParts, ranking: Ranking) -> f32 {
    let worth = TEMPORAL * parts.temporal + QUALITY * parts.quality + PROVENANCE * parts.provenance;
    let joined = match ranking {
        Ranking::Additive => SEMANTIC * parts.semantic + worth,
        _ => parts.semantic * (SEMANTIC + worth),
    };
    joined * parts.regime
}

pub struct Ranked<T> {
    pub item: T,
    pub score: f32,
    pub parts: ScoreParts,
    born_at: Timestamp,
}

/// The best hits so far. Entries are entered from the most relevant down.
pub struct Contest<'a, T> {
    query: &'a Query,
    now: Timestamp,
    entered: usize,
    /// Best first.
    leaders: Vec<Ranked<T>>,
}

impl<'a, T> Contest<'a, T> {
    pub fn new(query: &'a Query, now: Timestamp) -> Self {
        Self { query, now, entered: 0, leaders: Vec::new() }
    }

    /// Whether an entry that is this relevant could still get a place, were it perfect in all else.
    pub fn is_open_to(&self, relevance: &ScoreParts) -> bool {
        let mut ideal = *relevance;
        ideal.provenance = BLOODSTAIN_WEIGHT;
        ideal.regime = if self.query.regime.is_some() { REGIME_BOOST } else { 1.0 };
        let beats = |last: &Ranked<T>| score(&ideal, self.query.ranking) >= last.score;
        self.entered < MAX_CONTENDERS
            && (self.leaders.len() < self.query.limit || self.leaders.last().is_some_and(beats))
    }

    /// Of two that score alike, the newer comes first.
    pub fn enter(&mut self, item: T, parts: ScoreParts, standing: &Standing) {
        let ((score, parts), born_at) = (standing.score(parts, self.query, self.now), standing.born_at());
        let place = self.leaders.partition_point(|leader| (leader.score, leader.born_at) >= (score, born_at));
        self.leaders.insert(place, Ranked { item, score, parts, born_at });
        self.leaders.truncate(self.query.limit);
        self.entered += 1;
    }

    pub fn winners(self) -> Vec<Ranked<T>> {
        self.leaders
    }
}

#[cfg(test)]
mod tests {
    use shared_proto::grimoire::Regime;

    use super::*;

    fn now() -> Timestamp {
        "2030-01-22".parse().unwrap()
    }

    fn fact(class: DecayClass, created: &str) -> Knowledge {
        let mut knowledge = Knowledge::new("x");
        (knowledge.decay_class, knowledge.created_at) = (class, created.parse().ok());
        knowledge
    }

    fn standing(knowledge: &Knowledge) -> Standing<'_> {
        let written_at = now() - days(7);
        Standing {
            knowledge,
            written_at,
            source: Provenance::Own,
            bloodstain: false,
            confirmations: 0,
            contradictions: 0,
        }
    }

    fn relevance(semantic: f32) -> ScoreParts {
        let mut parts = ScoreParts::default();
        parts.semantic = semantic;
        parts
    }

    #[test]
    fn decay_follows_the_class_and_spares_bloodstains() {
        let old = fact(DecayClass::Tactical, "2030-01-01");
        assert_eq!(standing(&old).temporal(now()), 0.125);
        assert_eq!(Standing { bloodstain: true, ..standing(&old) }.temporal(now()), 0.5);
        assert_eq!(standing(&fact(DecayClass::Structural, "1999-01-01")).temporal(now()), 1.0);
        assert_eq!(standing(&fact(DecayClass::Tactical, "2099-01-01")).temporal(now()), 0.5);
    }

    #[test]
    fn contradictions_lower_quality() {
        let fact = Knowledge::new("x");
        assert_eq!(Standing { confirmations: 2, contradictions: 1, ..standing(&fact) }.quality(), 0.375);
    }

    #[test]
    fn freshness_makes_up_for_irrelevance_only_in_the_sum() {
        let (old, fresh) = (fact(DecayClass::Ephemeral, "2020-01-01"), Knowledge::new("x"));
        let winner = |ranking| {
            let mut query = Query::new("x", 1);
            query.ranking = ranking;
            let mut contest = Contest::new(&query, now());
            contest.enter("old match", relevance(1.0), &standing(&old));
            contest.enter("fresh", relevance(0.5), &standing(&fresh));
            contest.winners()[0].item
        };
        assert_eq!([Ranking::Product, Ranking::Additive].map(winner), ["old match", "fresh"]);
    }

    #[test]
    fn the_contest_stays_open_to_whatever_a_boost_could_lift() {
        let (plain, mut bearish, mut query) = (Knowledge::new("x"), Knowledge::new("x"), Query::new("x", 1));
        (bearish.regimes, query.regime) = (vec![Regime::Bear], Some(Regime::Bear));
        let mut contest = Contest::new(&query, now());
        contest.enter("plain", relevance(1.0), &standing(&plain));
        assert!(contest.is_open_to(&relevance(0.7)) && !contest.is_open_to(&relevance(0.5)));
        contest.enter("bearish", relevance(0.7), &standing(&bearish));
        assert_eq!(contest.winners()[0].item, "bearish");
    }
}
