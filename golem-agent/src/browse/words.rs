//! Matching by the starts of words, so that a word is found while it is being typed.

use std::sync::Arc;

use memchr::memmem::Finder;
use shared_search::tokeniser::{fold, is_in_word, is_unspaced};

use super::Card;

pub const MAX_QUERY_CHARS: usize = 256;
/// Each costs a pass over all of the text.
const MAX_TERMS: usize = 16;
/// A shorter query is only a prefix.
const FULL_FROM_CHARS: usize = 3;
/// Each ending, and the letters that must be left without it.
const ENDINGS: [(&str, usize); 4] = [("ing", 4), ("ed", 4), ("es", 4), ("s", 3)];

pub fn is_short(query: &str) -> bool {
    query.trim().chars().count() < FULL_FROM_CHARS
}

fn stem(word: &str) -> &str {
    let stems = ENDINGS
        .iter()
        .filter_map(|(ending, least)| word.strip_suffix(ending).filter(|it| it.len() >= *least));
    stems.take(1).find(|_| word.bytes().all(|byte| byte.is_ascii_lowercase())).unwrap_or(word)
}

/// Each once, in their order.
pub(super) fn terms_of(text: &str, most: usize) -> Vec<String> {
    let (folded, mut terms) = (fold(text), Vec::new());
    for term in folded.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).map(stem) {
        if terms.len() == most {
            break;
        } else if !terms.iter().any(|earlier| earlier == term) {
            terms.push(term.to_owned());
        }
    }
    terms
}

struct Term {
    finder: Finder<'static>,
    is_unspaced: bool,
}

impl Term {
    fn is_in(&self, folded: &str) -> bool {
        let starts_a_word =
            |at: usize| folded[..at].chars().next_back().is_none_or(|c| !is_in_word(c) || is_unspaced(c));
        self.finder.find_iter(folded.as_bytes()).any(|at| self.is_unspaced || starts_a_word(at))
    }
}

pub struct Terms(Vec<Term>);

impl Terms {
    pub fn of(query: &str) -> Self {
        let term = |term: String| Term {
            is_unspaced: term.starts_with(is_unspaced),
            finder: Finder::new(&term).into_owned(),
        };
        Self(terms_of(query, MAX_TERMS).into_iter().map(term).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn are_all_in(&self, folded: &str) -> bool {
        !self.is_empty() && self.0.iter().all(|term| term.is_in(folded))
    }

    /// For each card, from 0 to 1. A rare term counts for more.
    pub(super) fn relevance(&self, cards: &[Arc<Card>]) -> Vec<f64> {
        let mut sums = vec![0.0; cards.len()];
        for term in &self.0 {
            let holders: Vec<_> = (0..cards.len()).filter(|at| term.is_in(&cards[*at].folded)).collect();
            let rarity = (1.0 + cards.len() as f64 / holders.len() as f64).ln();
            for at in holders {
                sums[at] += rarity;
            }
        }
        let best = sums.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        sums.into_iter().map(|sum| sum / best).collect()
    }
}
