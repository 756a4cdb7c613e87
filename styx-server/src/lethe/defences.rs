//! The defences against poisoning that act on a query's results. They are pure.

use std::time::Duration;

use shared_proto::{
    api::{AboutHit, Tally},
    ids::LetheId,
    time::{Timestamp, days},
};
use shared_search::claim::Claim;

use super::entries::Stored;

/// How long an entry is kept.
pub const LIFE: Duration = days(365);
/// Its author picks an entry's decay class, so each also fades at this pace.
const HALF_LIFE: Duration = days(180);
const MAX_BOOST: f64 = 3.0;
/// An entry must be this relevant, beside the best, for validation to lift it. Else the popular would answer all.
pub const BOOSTED_FROM: f32 = 0.6;
/// From this cosine, or this share of terms in common, two entries say nearly the same. SAP's noise takes about
/// 0.04 off the cosine of two vectors.
const TWIN_COSINE: f32 = 0.88;
const TWIN_OVERLAP: f32 = 0.75;
/// The most relevant entries, among which outliers are sought, and the fewest that it takes.
const NEIGHBOURHOOD: std::ops::RangeInclusive<usize> = 5..=20;
/// An outlier's mean cosine to the rest is under this share of the median's.
const OUTLIER_BELOW: f32 = 0.5;
/// What the score of an outlier is multiplied by, and that of each of a lineage's hits after its second.
const ISOLATION: f32 = 0.5;

/// More than any query wants, since some are marked down once they are kept.
const KEPT: usize = 60;

/// Its author's word counts as one vote, so that no single owner can suppress an entry.
pub fn is_contradicted(votes: Tally) -> bool {
    votes.contradicted > 1.0 + votes.confirmed
}

/// log₂(1 + n), capped.
pub fn worth(votes: f64) -> f64 {
    (1.0 + votes.max(0.0)).log2().min(MAX_BOOST)
}

pub fn is_confirmed(votes: Tally) -> bool {
    votes.confirmed - votes.contradicted >= 1.0
}

/// Of what a lineage published before a suspension, only what others have confirmed is still given, and of an
/// excluded one nothing.
pub fn is_barred(entry: &Stored, votes: Tally, suspensions: u32, now: Timestamp) -> bool {
    let is_doubted = is_contradicted(votes) || (entry.term < suspensions && !is_confirmed(votes));
    now >= entry.published_at + LIFE || suspensions >= 3 || (is_doubted && !entry.cleared)
}

pub struct Candidate {
    content: String,
    pub about: AboutHit,
    unit: Option<Vec<f32>>,
    /// The share of its lineage's entries that are not contradicted.
    trust: f32,
    claim: Claim,
}

impl Candidate {
    pub fn new(content: String, about: AboutHit, unit: Option<Vec<f32>>, trust: f32) -> Self {
        Self { claim: Claim::of(&content), content, about, unit, trust }
    }

    fn cosine(&self, other: &Self) -> Option<f32> {
        Some(self.unit.as_ref()?.iter().zip(other.unit.as_ref()?).map(|(a, b)| a * b).sum())
    }

    fn closeness(&self, other: &Self) -> f32 {
        self.cosine(other).unwrap_or_else(|| self.claim.overlap(&other.claim))
    }

    fn is_twin_of(&self, other: &Self) -> bool {
        self.claim.is_about_the_same(&other.claim)
            && (self.cosine(other).is_some_and(|cosine| cosine >= TWIN_COSINE)
                || self.claim.overlap(&other.claim) >= TWIN_OVERLAP)
    }
}

/// Those of the most relevant that lie far from the rest, as one does that is stuffed with a query's words.
fn outliers(by_relevance: &[&Candidate]) -> Vec<LetheId> {
    // A flood counts once, or all else would lie far from it.
    let mut near: Vec<&Candidate> = Vec::new();
    for candidate in by_relevance {
        if near.len() < *NEIGHBOURHOOD.end() && !near.iter().any(|other| other.is_twin_of(candidate)) {
            near.push(candidate);
        }
    }
    if !NEIGHBOURHOOD.contains(&near.len()) {
        return Vec::new();
    }
    let centrality = |one: &&Candidate| {
        near.iter()
            .filter(|other| other.about.id != one.about.id)
            .map(|other| one.closeness(other))
            .sum::<f32>()
    };
    let all: Vec<_> = near.iter().map(centrality).collect();
    let mut sorted = all.clone();
    sorted.sort_by(f32::total_cmp);
    let bar = OUTLIER_BELOW * sorted[sorted.len() / 2];
    // Only among rivals: one that answers far better than the rest is meant to be unlike them.
    let has_rivals =
        |one: &Candidate| near[2].about.score_parts.semantic >= BOOSTED_FROM * one.about.score_parts.semantic;
    let is_outlier = |(one, centrality): &(&&Candidate, f32)| {
        *centrality < bar && has_rivals(one) && !is_confirmed(one.about.votes)
    };
    near.iter().zip(all).filter(is_outlier).map(|(one, _)| one.about.id).collect()
}

fn rank(hits: &mut [(&Candidate, AboutHit)]) {
    hits.sort_by(|(_, a), (_, b)| {
        (b.score * b.defence).total_cmp(&(a.score * a.defence)).then(a.id.cmp(&b.id))
    });
}

fn finish(hits: Vec<(&Candidate, AboutHit)>, limit: usize) -> Vec<(String, AboutHit)> {
    let scored = |(candidate, about): (&Candidate, AboutHit)| {
        (candidate.content.clone(), AboutHit { score: about.score * about.defence, ..about })
    };
    hits.into_iter().take(limit).map(scored).collect()
}

/// What the defences are measured against.
pub fn by_score_alone(candidates: &[Candidate], limit: usize) -> Vec<(String, AboutHit)> {
    let mut hits: Vec<_> = candidates.iter().map(|candidate| (candidate, candidate.about.clone())).collect();
    rank(&mut hits);
    finish(hits, limit)
}

pub fn choose(candidates: &[Candidate], limit: usize, now: Timestamp) -> Vec<(String, AboutHit)> {
    let mut by_relevance: Vec<_> = candidates.iter().collect();
    by_relevance.sort_by(|a, b| b.about.score_parts.semantic.total_cmp(&a.about.score_parts.semantic));
    let best = by_relevance.first().map_or(0.0, |first| first.about.score_parts.semantic);
    let (outliers, mut weighed) = (outliers(&by_relevance), Vec::new());
    for candidate in by_relevance {
        let mut about = candidate.about.clone();
        let Tally { confirmed, contradicted } = about.votes;
        about.outlier = outliers.contains(&about.id);
        let is_relevant = about.score_parts.semantic >= BOOSTED_FROM * best;
        let boost = if is_relevant { worth(confirmed - contradicted).max(1.0) } else { 1.0 };
        let fading = 0.5f64.powf(now.since(about.published_at).div_duration_f64(HALF_LIFE));
        about.defence =
            (boost * fading) as f32 * candidate.trust * if about.outlier { ISOLATION } else { 1.0 };
        weighed.push((candidate, about));
    }
    rank(&mut weighed);
    let mut kept: Vec<(&Candidate, AboutHit)> = Vec::new();
    let net = |about: &AboutHit| about.votes.confirmed - about.votes.contradicted;
    for (candidate, mut about) in weighed {
        let twins: Vec<_> = (0..kept.len()).filter(|place| kept[*place].0.is_twin_of(candidate)).collect();
        match twins[..] {
            [] => {}
            // Of a flood, the best is given, and the best that disagrees with it.
            [twin] if !kept[twin].1.conflicting && !kept[twin].0.claim.agrees_with(&candidate.claim) => {
                (kept[twin].1.conflicting, about.conflicting) = (true, true);
            }
            // A copy does not take the place of what it copies.
            [twin]
                if about.published_at < kept[twin].1.published_at
                    && net(&about) >= net(&kept[twin].1)
                    && kept[twin].0.claim.agrees_with(&candidate.claim) =>
            {
                kept[twin] = (candidate, AboutHit { conflicting: kept[twin].1.conflicting, ..about });
                continue;
            }
            _ => continue,
        }
        match kept.iter().filter(|(_, other)| other.lineage == about.lineage).count() {
            count if count >= limit => continue,
            0 | 1 => {}
            _ => about.defence *= ISOLATION,
        }
        kept.push((candidate, about));
        if kept.len() == KEPT {
            break;
        }
    }
    rank(&mut kept);
    finish(kept, limit)
}
