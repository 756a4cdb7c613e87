//! Names: those that the owner has listed, and what reads as a person's.

use std::{collections::HashSet, sync::LazyLock};

use super::{
    Known,
    prose::{self, Edit, PLACEHOLDER, Sentence, pattern},
    secrets::is_seed_word,
};
use crate::tokeniser::fold;

fn listed(words: &'static str) -> HashSet<&'static str> {
    words.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

static PROTOCOLS: LazyLock<HashSet<&str>> = LazyLock::new(|| listed(include_str!("protocols.txt")));
static FIRST_NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| listed(include_str!("first_names.txt")));
static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| listed(include_str!("words.txt")));

const ROLE: &str = concat!(
    r"owner|operator|boss|colleague|co-?worker|co-?founder|teammate|friend|partner|wife|husband|spouse|brother|sister|son|daughter|mother|father|cousin|uncle|aunt|",
    r"in-law|roommate|flatmate|accountant|lawyer|intern|analyst|contractor|assistant|manager|client|human|maintainer|sysadmin|dev|engineer|advis[eo]r|contact|on-?call"
);

pattern!(WORD = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(-\p{Lu}\p{Ll}+|['’]\p{Lu}\p{Ll}+)?");
pattern!(PEOPLE = r"(?i)\b(", ROLE, r"|he|she|him|her|his|team|desk)\b");
pattern!(
    BEFORE = r"(?i)(\b(",
    ROLE,
    r"|mr|mrs|ms|dr|prof|thanks|thanks to|thank you|credit to|cc|ping|pinged|ask|asked|tell|told|e-?mail|e-?mailed|messaged?|notif(y|ied)|paged?|",
    r"(approved|reviewed|signed|written|configured|set up|flagged|reported|requested|run|owned|operated) by|(talked|spoke|chatted|call|checked|agreed|argued|over) (to|with)|escalated? to|named|name is|per|regards|author|approver|reviewer)|\bw/|\bh/t)[ .,:=(\x22]{0,4}$"
);
pattern!(
    AFTER = r"(?i)^[ ,(]{1,2}(said|says|told|tells|asked|asks|noticed|thinks|thought|reckons|suggested|pointed|insisted|insists|warned (me|us)|wants|wanted|taught|showed (me|us)|called|texted|pinged|phoned|",
    r"(was|is) (right|wrong|asleep|away|on holiday)|who|from (our|my|the desk|ops|compliance|accounting|finance|legal)|(on|in|at) (our|my)|(my|our|the owner['’]s) (",
    ROLE,
    r"))\b"
);

pattern!(
    IN_LOWER_CASE = r"(?i:\b(",
    ROLE,
    r")) \((?<aside>[a-z][a-z -]{2,30})\)|(?i:\b(",
    ROLE,
    r")),? (?<actor>[a-z]{3,}),? (said|says|thinks|told|asked|wants|reckons|noticed|suggested)\b",
    r"|(?i:\b(thx|thanks|ty|kudos|credit|props)( to)?|\bh/t) (?<thanked>[a-z]{3,})( for\b|[,.]|$)|(\b\p{Lu}\. |\[name\],? (and|&) |(^|\s)(--|—|~) ?)(?<signed>\p{Lu}\p{Ll}[\p{L}-]+)"
);

const PERSON: &str = "what reads as a person's name";

/// Such as "Brandt", and not "USDC", "stETH" or "Permit2".
fn is_capitalised(word: &str) -> bool {
    let mut letters = word.chars();
    letters.next().is_some_and(char::is_uppercase)
        && letters.next().is_some_and(char::is_lowercase)
        && !word.contains(char::is_numeric)
}

fn is_common(lower: &str) -> bool {
    let stems =
        ["", "s", "es", "d", "ed", "ing", "ly"].into_iter().filter_map(|ending| lower.strip_suffix(ending));
    let is_listed = |stem: &str| WORDS.contains(stem) || is_seed_word(stem);
    PROTOCOLS.contains(lower)
        || stems.into_iter().any(is_listed)
        || ["tion", "ing", "ity", "ment"].iter().any(|ending| lower.ends_with(ending))
}

pub fn has_protocol(text: &str) -> bool {
    WORD.find_iter(text).any(|word| PROTOCOLS.contains(&*word.as_str().to_lowercase()))
}

pub fn has_proper_noun(text: &str) -> bool {
    WORD.find_iter(text)
        .any(|word| word.as_str().contains(char::is_uppercase) && !is_common(&word.as_str().to_lowercase()))
}

/// However it is spaced, accented or capitalised, but a golem called ada does not take the token ADA with it.
pub fn known(text: &str, known: &Known) -> Vec<Edit> {
    let letters_of = |text: &str| {
        let each = text.char_indices().flat_map(|(at, c)| {
            let plain: Vec<_> = fold(&c.to_string()).chars().filter(|c| c.is_alphanumeric()).collect();
            plain.into_iter().map(move |letter| (letter, at..at + c.len_utf8()))
        });
        each.unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let ((letters, places), taken, mut edits) =
        (letters_of(text), prose::spans(text, &[&PLACEHOLDER]), Vec::new());
    for name in &known.names {
        let wanted = letters_of(name).0;
        for (first, _) in letters.windows(wanted.len().max(1)).enumerate().filter(|(_, run)| *run == wanted) {
            let at = places[first].start..places[first + wanted.len() - 1].end;
            let (before, found, after) = (&text[..at.start], &text[at.clone()], &text[at.end..]);
            let is_ticker = wanted.len() <= 5
                && !name.contains(char::is_uppercase)
                && found != name
                && !found.contains(char::is_lowercase);
            let starts = !before.ends_with(|c: char| c.is_ascii_alphanumeric());
            // A long name is rare enough to count with anything after it.
            let ends = !after.starts_with(|c: char| c.is_ascii_lowercase()) || wanted.len() >= 7;
            if starts && ends && !is_ticker && !prose::overlaps(&taken, &at) {
                edits.push(Edit::new(at, "[name]", "a name of the owner's"));
            }
        }
    }
    edits
}

/// `at` is a run of capitalised words.
fn is_person(sentence: &Sentence, at: &std::ops::Range<usize>, words: &[String]) -> bool {
    let (before, after) = (&sentence.text[..at.start], &sentence.text[at.end..]);
    let is_inside = before.contains(char::is_alphanumeric);
    if words.iter().any(|word| FIRST_NAMES.contains(&**word)) || before.ends_with("[name] ") {
        return true;
    }
    if words.iter().all(|word| is_common(word)) || words.iter().any(|word| PROTOCOLS.contains(&**word)) {
        return false;
    }
    BEFORE.is_match(prose::last_words(before, 3))
        || AFTER.is_match(after)
        || (sentence.mentions_self() && (words.len() > 1 || (is_inside && PEOPLE.is_match(sentence.text))))
}

pub fn of_people(text: &str) -> Vec<Edit> {
    let unknown = IN_LOWER_CASE.captures_iter(text).filter_map(|found| {
        ["aside", "actor", "thanked", "signed"].iter().find_map(|group| found.name(group))
    });
    let unknown = unknown.filter(|name| !name.as_str().to_lowercase().split(' ').any(is_common));
    let mut edits: Vec<_> = unknown.map(|name| Edit::new(name.range(), "[name]", PERSON)).collect();
    for sentence in prose::sentences(text) {
        let mut runs: Vec<(std::ops::Range<usize>, Vec<String>)> = Vec::new();
        for word in WORD.find_iter(sentence.text) {
            let lower = word.as_str().to_lowercase();
            let is_first_name = FIRST_NAMES.contains(&*lower) && lower == word.as_str();
            let opens_sentence = !sentence.text[..word.start()].contains(char::is_alphanumeric);
            let counts = is_first_name
                || (is_capitalised(word.as_str())
                    && !(opens_sentence && is_common(&lower) && !FIRST_NAMES.contains(&*lower)));
            match runs.last_mut() {
                // A surname, after a first name in lower case.
                Some((at, words))
                    if &sentence.text[at.end..word.start()] == " "
                        && (counts
                            || (FIRST_NAMES.contains(&sentence.text[at.clone()])
                                && lower.len() > 4
                                && !is_common(&lower))) =>
                {
                    at.end = word.end();
                    words.push(lower);
                }
                _ if counts => runs.push((word.range(), vec![lower])),
                _ => {}
            }
        }
        let people = runs.into_iter().filter(|(at, words)| is_person(&sentence, at, words));
        edits.extend(people.map(|(at, _)| Edit::new(sentence.place(at), "[name]", PERSON)));
    }
    edits
}
