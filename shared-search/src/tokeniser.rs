//! Turns text into terms. There is no query syntax: every character is plain text.

use std::collections::{BTreeMap, HashMap};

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

/// Stop words that change no question. "From" and "to", or "when" and "where", do.
const FILLERS: &[&str] = &["a", "an", "are", "do", "does", "is", "s", "the"];

pub struct Tokeniser {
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
        let folded = fold(text);
        grouped_numbers(&folded).for_each(|number| self.word(&number, false, visit));
        let mut word_start = None;
        let mut previous: Option<(usize, char)> = None;
        for (at, c) in folded.char_indices().chain([(folded.len(), ' ')]) {
            let end = at + c.len_utf8();
            let decimal_point = c == '.'
                && previous.is_some_and(|(_, c)| c.is_ascii_digit())
                && folded[end..].starts_with(|c: char| c.is_ascii_digit());
            let in_word = !is_unspaced(c) && (is_in_word(c) || decimal_point);
            if in_word {
                word_start.get_or_insert(at);
            } else if let Some(start) = word_start.take() {
                self.word(&folded[start..at], folded[..start].ends_with('$'), visit);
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

    /// How often each term stands in `texts`, and how many of their terms are not stop words.
    pub fn count(&mut self, texts: &[&str]) -> (BTreeMap<String, u32>, u32) {
        let (mut repeats, mut length) = (BTreeMap::<String, u32>::new(), 0);
        for text in texts {
            self.terms(text, &mut |term, stop| {
                length += u32::from(!stop);
                *repeats.entry(term.into()).or_default() += 1;
            });
        }
        (repeats, length)
    }

    /// The terms in their order, less a few fillers: what a query has in common with its rewordings.
    pub fn gist(&mut self, query: &str) -> Vec<String> {
        let mut gist = Vec::new();
        self.terms(query, &mut |term, _| gist.extend((!FILLERS.contains(&term)).then(|| term.to_owned())));
        gist
    }

    /// Each once. Stop words count only in a query that has nothing else.
    pub fn query_terms(&mut self, query: &str) -> Vec<String> {
        let (mut telling, mut stops) = (Vec::new(), Vec::new());
        self.terms(query, &mut |term, stop| {
            if stop { &mut stops } else { &mut telling }.push(term.to_owned());
        });
        let mut terms = if telling.is_empty() { stops } else { telling };
        terms.sort_unstable();
        terms.dedup();
        terms
    }

    fn word(&mut self, word: &str, is_ticker: bool, visit: &mut Visit) {
        let word = word.char_indices().nth(MAX_TERM_CHARS).map_or(word, |(end, _)| &word[..end]);
        if STOP_WORDS.binary_search(&word).is_ok() {
            return visit(word, !is_ticker);
        }
        // Numbers, addresses and words of other languages are not stemmed.
        if !word.bytes().all(|b| b.is_ascii_lowercase()) {
            visit(word, false);
            let (number, unit) =
                word.split_at(word.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(word.len()));
            if unit.is_empty() && number.ends_with('0') && number.matches('.').count() == 1 {
                visit(number.trim_end_matches('0').trim_end_matches('.'), false);
            } else if !number.is_empty()
                && !unit.is_empty()
                && !word.starts_with("0x")
                && unit.chars().all(char::is_alphabetic)
            {
                [number, unit].into_iter().for_each(|part| self.word(part, false, visit));
            }
            return;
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

/// Lower case, with compatibility forms unified, and without the accents and vowel marks that people leave out.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_optional = |c: &char| {
        *c == '\u{640}'
            || (is_mark(*c)
                && matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{670}'))
    };
    let mut folded = String::with_capacity(text.len());
    for c in text.nfkd().filter(|c| !is_optional(c)).nfc().flat_map(char::to_lowercase) {
        match c {
            'ς' => folded.push('σ'),
            'ł' => folded.push('l'),
            'ø' => folded.push('o'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            _ => folded.push(c),
        }
    }
    folded
}

/// Each number such as 1,250,000.5, without its commas. It may be a list instead, so its parts are terms too.
fn grouped_numbers(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_ascii_digit() && c != ',' && c != '.').filter_map(|run| {
        let run = run.trim_matches([',', '.']);
        let (whole, fraction) = run.split_once('.').unwrap_or((run, ""));
        let (first, rest) = whole.split_once(',')?;
        let is_grouped = first.len() <= 3 && rest.split(',').all(|group| group.len() == 3);
        (is_grouped && !fraction.contains([',', '.'])).then(|| run.replace(',', ""))
    })
}

/// A letter, a digit, or a mark that combines with one.
pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || is_mark(c)
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && is_combining_mark(c)
}

/// Thai, Lao, Burmese, Khmer, kana, Han and Hangul: a word's end does not show, or particles cling to it.
pub fn is_unspaced(c: char) -> bool {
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
    fn other_spellings_match() {
        let pairs = [
            ("$ETH at 1,250,000.5", "eth 1250000.5"),
            ("tiers 100,500,3000 [101,102,103]", "500 102"),
            ("30gwei or 1.50, 2.0", "30 gwei 1.5 2"),
            ("ΟΔΟΣ Straße Łódź Ørsted", "οδος STRASSE lodz orsted"),
            ("مُحَمَّد שָׁלוֹם", "محمد שלום"),
        ];
        for (stored, asked) in pairs {
            assert!(
                terms(asked).iter().all(|term| terms(stored).contains(term)),
                "{stored}: {:?}",
                terms(stored)
            );
        }
        assert_eq!(terms("1,2 and 2024,100"), ["1", "2", "and", "2024", "100"]);
        assert_eq!(Tokeniser::default().query_terms("the $ME unlock"), ["me", "unlock"]);
    }

    #[test]
    fn stop_words_are_sorted() {
        assert!(STOP_WORDS.is_sorted());
    }
}
