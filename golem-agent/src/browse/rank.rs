//! Which entries a list has, and in what order.

use std::{cmp::Ordering, collections::HashMap, sync::Arc};

use shared_proto::{
    grimoire::Pad,
    ids::EntryId,
    time::{Timestamp, days},
};

use super::{Card, Category, Filter, Shelf, Terms, is_short};
use crate::grimoire::ANSWERS_FROM;

/// The weights of relevance, recency, confidence and resonance.
const WEIGHTS: [f64; 4] = [0.40, 0.25, 0.20, 0.15];
/// The share of the best entry's words from which another matches.
const WORDS_FROM: f64 = 0.5;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Sort {
    #[default]
    Score,
    Confidence,
    Recency,
    Pnl,
    Activations,
    /// How strongly it was felt.
    Intensity,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Ask {
    pub query: String,
    pub filter: Filter,
    pub sort: Sort,
}

impl Ask {
    pub fn is_by_severity(&self) -> bool {
        self.sort == Sort::Score
            && self.query.trim().is_empty()
            && self.filter.categories.iter().eq([&Category::Warnings])
    }
}

/// How close each entry is in meaning to a query.
pub type Cosines = HashMap<EntryId, f32>;

pub struct Row {
    /// The card's, at hand for finding a row among many.
    pub id: EntryId,
    pub card: Arc<Card>,
    pub score: f64,
    /// What is compared before the score.
    key: f64,
    at: Timestamp,
}

#[derive(Default)]
pub struct Listing {
    pub ask: Ask,
    pub rows: Vec<Row>,
    /// What each category would list.
    pub counts: [usize; Category::ALL.len()],
    /// In the whole Grimoire.
    pub entries: usize,
    pub by_meaning: bool,
}

fn score(card: &Card, relevance: f64, mood: Pad, now: Timestamp) -> f64 {
    let recency = 0.5f64.powf(now.since(card.at).div_duration_f64(days(7)));
    let felt = card.feeling.unwrap_or_default();
    let gaps = [felt.pleasure - mood.pleasure, felt.arousal - mood.arousal, felt.dominance - mood.dominance];
    let resonance = 1.0 - (gaps.iter().map(|gap| gap * gap).sum::<f64>() / 12.0).sqrt();
    let parts = [1.0, recency, card.confidence, resonance];
    let score = relevance * parts.iter().zip(WEIGHTS).map(|(part, weight)| part * weight).sum::<f64>();
    // Another language's last digit must not decide the order.
    (score * 1e9).round() / 1e9
}

fn key(card: &Card, ask: &Ask, now: Timestamp) -> f64 {
    match ask.sort {
        Sort::Score if ask.is_by_severity() => {
            f64::from(card.severity() as u8 + 10 * u8::from(card.stands(now)))
        }
        Sort::Score => 0.0,
        Sort::Confidence => card.confidence,
        Sort::Recency => card.at.millis() as f64,
        Sort::Pnl => card.pnl.unwrap_or(f64::NEG_INFINITY),
        Sort::Activations => card.activations as f64,
        Sort::Intensity => card.feeling.map_or(0.0, Pad::intensity),
    }
}

fn best_first(a: &Row, b: &Row) -> Ordering {
    (b.key, b.score, b.at, b.id).partial_cmp(&(a.key, a.score, a.at, a.id)).unwrap_or(Ordering::Equal)
}

impl Shelf {
    /// For each card; 0 for one that does not match.
    fn relevance(&self, query: &str, cosines: Option<&Cosines>) -> Vec<f64> {
        let (cards, query) = (self.cards(), query.trim());
        let where_ =
            |matches: &dyn Fn(&Card) -> bool| cards.iter().map(|card| matches(card).into()).collect();
        let terms = Terms::of(query);
        if query.is_empty() {
            return where_(&|_| true);
        } else if let Some(named) = query.parse().ok().and_then(|id| self.get(id)) {
            return where_(&|card| card.id == named.id);
        } else if is_short(query) || terms.is_empty() {
            return where_(&|card| terms.are_all_in(&card.folded));
        }
        let best = cosines.iter().flat_map(|all| all.values()).copied().fold(f32::MIN_POSITIVE, f32::max);
        let fuse = |(card, words): (&Arc<Card>, f64)| {
            let cosine = cosines.map(|all| all.get(&card.id).copied().unwrap_or_default());
            // A term that is half of the best by itself may fall a hair short.
            let matches = words >= WORDS_FROM - 1e-9 || cosine.is_some_and(|cosine| cosine >= ANSWERS_FROM);
            if matches {
                cosine.map_or(words, |cosine| (words + f64::from(cosine / best)) / 2.0)
            } else {
                0.0
            }
        };
        cards.iter().zip(terms.relevance(cards)).map(fuse).collect()
    }

    pub fn list(&self, ask: &Ask, cosines: Option<&Cosines>, mood: Pad, now: Timestamp) -> Listing {
        let mut listing = Listing {
            ask: ask.clone(),
            entries: self.cards().len(),
            by_meaning: cosines.is_some(),
            ..Listing::default()
        };
        for (card, relevance) in self.cards().iter().zip(self.relevance(&ask.query, cosines)) {
            if relevance == 0.0 || !ask.filter.admits(card, now) {
                continue;
            }
            listing.counts[card.category as usize] += 1;
            if ask.filter.has_category(card.category) {
                let (score, key) = (score(card, relevance, mood, now), key(card, ask, now));
                listing.rows.push(Row { id: card.id, card: card.clone(), score, key, at: card.at });
            }
        }
        listing.rows.sort_unstable_by(best_first);
        listing
    }
}
