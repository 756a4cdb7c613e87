//! An in-memory keyword index, ranked by BM25.

use std::{collections::HashMap, hash::Hash};

use crate::tokeniser::Tokeniser;

/// How soon repeats of a term stop adding to the score.
const K1: f32 = 1.2;
/// How much a long document is marked down.
const B: f32 = 0.75;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match<K> {
    pub key: K,
    pub score: f32,
}

struct Document<K> {
    key: K,
    /// Terms that are not stop words.
    length: u32,
    live: bool,
}

/// Documents by key. A replaced or removed one stops counting at once; its memory is kept.
pub struct Bm25<K> {
    tokeniser: Tokeniser,
    /// For each term, the places in `documents` that hold it, and how often.
    postings: HashMap<String, Vec<(u32, u32)>>,
    documents: Vec<Document<K>>,
    places: HashMap<K, u32>,
    total_length: u64,
}

impl<K> Default for Bm25<K> {
    fn default() -> Self {
        Self {
            tokeniser: Tokeniser::default(),
            postings: HashMap::new(),
            documents: Vec::new(),
            places: HashMap::new(),
            total_length: 0,
        }
    }
}

impl<K: Copy + Eq + Hash> Bm25<K> {
    /// Adds a document made of `texts`, in place of any with the same key.
    pub fn insert<'a>(&mut self, key: K, texts: impl IntoIterator<Item = &'a str>) {
        self.remove(key);
        let place = u32::try_from(self.documents.len()).expect("memory runs out before 2^32 documents");
        let mut length = 0;
        for text in texts {
            self.tokeniser.terms(text, &mut |term, stop| {
                length += u32::from(!stop);
                match self.postings.get_mut(term) {
                    Some(postings) => match postings.last_mut() {
                        Some((last, count)) if *last == place => *count += 1,
                        _ => postings.push((place, 1)),
                    },
                    None => drop(self.postings.insert(term.to_owned(), vec![(place, 1)])),
                }
            });
        }
        self.documents.push(Document { key, length, live: true });
        self.places.insert(key, place);
        self.total_length += u64::from(length);
    }

    pub fn remove(&mut self, key: K) {
        if let Some(place) = self.places.remove(&key) {
            let document = &mut self.documents[place as usize];
            document.live = false;
            self.total_length -= u64::from(document.length);
        }
    }

    /// The best `limit` matches, best first. Of two that score alike, the one added later comes first.
    pub fn search(&mut self, query: &str, limit: usize) -> Vec<Match<K>> {
        let terms = self.query_terms(query);
        let count = self.places.len() as f32;
        let mean_length = (self.total_length as f32 / count).max(1.0);
        let mut scores = vec![0.0f32; self.documents.len()];
        for postings in terms.iter().filter_map(|term| self.postings.get(term)) {
            let live = || postings.iter().filter(|(place, _)| self.documents[*place as usize].live);
            let holders = live().count() as f32;
            let rarity = ((count - holders + 0.5) / (holders + 0.5)).ln_1p();
            for &(place, repeats) in live() {
                let length = self.documents[place as usize].length as f32;
                let repeats = repeats as f32;
                scores[place as usize] +=
                    rarity * repeats * (K1 + 1.0) / (repeats + K1 * (1.0 - B + B * length / mean_length));
            }
        }
        let mut ranked: Vec<_> = scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0).collect();
        let better = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
        if ranked.len() > limit {
            ranked.select_nth_unstable_by(limit, better);
            ranked.truncate(limit);
        }
        ranked.sort_unstable_by(better);
        ranked.into_iter().map(|(place, score)| Match { key: self.documents[place].key, score }).collect()
    }

    /// Stop words count only in a query that has nothing else.
    fn query_terms(&mut self, query: &str) -> Vec<String> {
        let (mut telling, mut stops) = (Vec::new(), Vec::new());
        self.tokeniser.terms(query, &mut |term, stop| {
            if stop { &mut stops } else { &mut telling }.push(term.to_owned());
        });
        let mut terms = if telling.is_empty() { stops } else { telling };
        terms.sort_unstable();
        terms.dedup();
        terms
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn index(texts: &[&str]) -> Bm25<usize> {
        let mut index = Bm25::default();
        for (key, text) in texts.iter().enumerate() {
            index.insert(key, [*text]);
        }
        index
    }

    fn keys(index: &mut Bm25<usize>, query: &str) -> Vec<usize> {
        index.search(query, 10).iter().map(|hit| hit.key).collect()
    }

    #[test]
    fn a_rare_term_outweighs_a_common_one() {
        let mut index = index(&["the pool is deep", "the pool is shallow", "the oracle is stale"]);
        assert_eq!(keys(&mut index, "Which pool uses the oracle?"), [2, 1, 0]);
        assert_eq!(index.search("pool oracle", 1).len(), 1);
    }

    #[test]
    fn a_query_of_stop_words_still_searches() {
        assert_eq!(keys(&mut index(&["ask Will about it", "gas is dear"]), "will"), [0]);
    }

    #[test]
    fn removed_documents_leave_no_trace_in_scores() {
        let mut changed = index(&["gas gas gas spike", "gas is cheap", "old text"]);
        changed.remove(0);
        changed.insert(2, ["pool drained"]);
        let mut fresh = index(&["gas is cheap", "pool drained"]);
        assert!(keys(&mut changed, "old spike").is_empty());
        assert_eq!(changed.search("gas", 5)[0].score, fresh.search("gas", 5)[0].score);
    }
}
