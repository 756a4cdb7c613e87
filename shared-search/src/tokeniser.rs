//! Turns text into terms. There is no query syntax: every character is plain text.

use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Longer words are cut to this many characters: room for a transaction hash, and a bound on the index.
const MAX_TERM_CHARS: usize = 80;
/// Stems that are remembered, since stemming costs more than all the rest. A few MB when full.
const MAX_CACHED_STEMS: usize = 100_000;

/// Words that say little about a topic. Sorted. Negations are not here: they change what a fact means.
const STOP_WORDS: &[&str] = &[
    "a", "about", "am", "an", "and", "are", "as", "at", "be", "been", "by", "can", "could", "did", "do",
    "does", "for", "from", "had", "has", "have", "he", "her", "him", "his", "how", "i", "in", "is", "it",
    "its", "me", "my", "of", "on", "or", "our", "s", "she", "should", "that", "the", "their", "them",
    "there", "these", "they", "this", "to", "was", "we", "were", "what", "when", "where", "which", "who",
    "whom", "why", "will", "with", "would", "you", "your",
];

pub(crate) struct Tokeniser {
    stemmer: Stemmer,
    stems: HashMap<String, String>,
}

/// A term, and whether it is a stop word.
pub(crate) type Visit<'a> = dyn FnMut(&str, bool) + 'a;

impl Default for Tokeniser {
    fn default() -> Self {
        Self { stemmer: Stemmer::create(Algorithm::English), stems: HashMap::new() }
    }
}

impl Tokeniser {
    pub(crate) fn terms(&mut self, text: &str, visit: &mut Visit) {
        let folded = ungrouped(fold(text));
        let mut word_start = None;
        let mut previous: Option<(usize, char)> = None;
        for (at, c) in folded.char_indices().chain([(folded.len(), ' ')]) {
            let end = at + c.len_utf8();
            let decimal_point = c == '.'
                && previous.is_some_and(|(_, c)| c.is_ascii_digit())
                && folded[end..].starts_with(|c: char| c.is_ascii_digit());
            let in_word = !is_unspaced(c) && (c.is_alphanumeric() || decimal_point || is_mark(c));
            if in_word {
                word_start.get_or_insert(at);
            } else if let Some(start) = word_start.take() {
                self.word(&folded[start..at], visit);
            }
            // Scripts without spaces are indexed by single characters and by pairs.
            if is_unspaced(c) {
                visit(&folded[at..end], false);
                if let Some((start, _)) = previous.filter(|(_, c)| is_unspaced(*c)) {
                    visit(&folded[start..end], false);
                }
            }
            previous = Some((at, c));
        }
    }

    /// Each once. Stop words count only in a query that has nothing else.
    pub(crate) fn query_terms(&mut self, query: &str) -> Vec<String> {
        let (mut telling, mut stops) = (Vec::new(), Vec::new());
        self.terms(query, &mut |term, stop| {
            if stop { &mut stops } else { &mut telling }.push(term.to_owned());
        });
        let mut terms = if telling.is_empty() { stops } else { telling };
        terms.sort_unstable();
        terms.dedup();
        terms
    }

    fn word(&mut self, word: &str, visit: &mut Visit) {
        let word = word.char_indices().nth(MAX_TERM_CHARS).map_or(word, |(end, _)| &word[..end]);
        if STOP_WORDS.binary_search(&word).is_ok() {
            return visit(word, true);
        }
        // Numbers, addresses and words of other languages are not stemmed.
        if !word.bytes().all(|b| b.is_ascii_lowercase()) {
            return visit(word, false);
        }
        if let Some(stem) = self.stems.get(word) {
            return visit(stem, false);
        }
        let stem = self.stemmer.stem(word);
        visit(&stem, false);
        if self.stems.len() < MAX_CACHED_STEMS {
            self.stems.insert(word.to_owned(), stem.into_owned());
        }
    }
}

/// Lower case, with compatibility forms unified and Latin accents removed.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfkd().filter(|c| !matches!(c, '\u{300}'..='\u{36f}')).nfc().flat_map(char::to_lowercase).collect()
}

/// Drops the commas that group thousands, so that 1,000,000 and 1000000 are one term.
fn ungrouped(text: String) -> String {
    let bytes = text.as_bytes();
    let digits =
        |bytes: &mut dyn Iterator<Item = &u8>| bytes.take(4).take_while(|b| b.is_ascii_digit()).count();
    let groups = |at: usize| {
        (1..=3).contains(&digits(&mut bytes[..at].iter().rev())) && digits(&mut bytes[at + 1..].iter()) == 3
    };
    if !text.match_indices(',').any(|(at, _)| groups(at)) {
        return text;
    }
    text.char_indices().filter(|(at, c)| *c != ',' || !groups(*at)).map(|(_, c)| c).collect()
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && is_combining_mark(c)
}

/// Thai, Lao, Burmese, Khmer, kana, Han and Hangul: a word's end does not show, or particles cling to it.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{20000}'..='\u{323af}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        Tokeniser::default().terms(text, &mut |term, _| terms.push(term.to_owned()));
        terms
    }

    #[test]
    fn punctuation_is_never_syntax() {
        assert_eq!(terms("ETH/USDC (0.05%)"), ["eth", "usdc", "0.05"]);
        assert_eq!(terms("a AND -b*"), ["a", "and", "b"]);
        assert_eq!(terms("up 5. Then"), ["up", "5", "then"]);
        assert!(terms("\"").is_empty());
    }

    #[test]
    fn words_are_folded_and_stemmed_but_addresses_stay_whole() {
        assert_eq!(terms("Cafés ＥＴＨ pools"), ["cafe", "eth", "pool"]);
        assert_eq!(terms("0xAbCed1ed"), ["0xabced1ed"]);
    }

    #[test]
    fn unspaced_scripts_give_characters_and_pairs() {
        assert_eq!(terms("手续费gas"), ["手", "续", "手续", "费", "续费", "gas"]);
    }

    #[test]
    fn tickers_and_grouped_numbers_match_their_plain_forms() {
        assert_eq!(terms("$ETH at 1,250,000.5"), terms("eth at 1250000.5"));
        assert_eq!(terms("1,2 and 2024,100"), ["1", "2", "and", "2024", "100"]);
    }

    #[test]
    fn stop_words_are_sorted() {
        assert!(STOP_WORDS.is_sorted());
    }
}
