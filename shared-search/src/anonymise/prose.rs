//! Sentences, and whom each is about.

use std::ops::Range;

use regex::Regex;

/// A pattern that is compiled when it is first used. Its `\b`, `\w` and `\d` are ASCII's.
macro_rules! pattern {
    ($(#[$doc:meta])* $vis:vis $name:ident = $($part:expr),+ $(,)?) => {
        $(#[$doc])*
        $vis static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::anonymise::prose::compile(&[$($part),+].concat()));
    };
}
pub(super) use pattern;

pub fn compile(pattern: &str) -> Regex {
    let ascii = pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[A-Za-z0-9_]").replace(r"\d", "[0-9]");
    Regex::new(&ascii).expect("the rules are valid")
}

pub struct Edit {
    pub at: Range<usize>,
    pub with: String,
    pub what: &'static str,
}

impl Edit {
    pub fn new(at: Range<usize>, with: impl Into<String>, what: &'static str) -> Self {
        Self { at, with: with.into(), what }
    }
}

pattern!(
    /// What the rules put in place of something.
    pub PLACEHOLDER = r"\[(address|hash|name|contact|link|n|day|[<>]?\$?10{0,2}[kM]?(-\$?10{0,2}[kM]?)?( [A-Za-z]{2,11})?)\]"
);
pattern!(END = r"[.!?]+[)\x22']*\s+|\n+");
pattern!(ABBREVIATION = r"(?i)\b(e\.g|i\.e|vs|approx|mr|mrs|ms|dr|st|ul|no|incl|ca)$");
pattern!(
    /// The golem or its owner.
    SELF = r"(?i)\b(i|me|my|mine|myself|we|our|ours|owner|operator|boss|principal|successor|predecessor|household|",
    r"this (agent|golem|bot|instance|account|wallet|desk|fund)|the (agent|golem|desk))\b|\b(for|to|cost|gave|left|made|earned|paid) us\b|\[name\]"
);
pattern!(
    SOMEONE_ELSES = r"(?i)\b(contract|proxy|token|pool|protocol|vault|node|approved|bridge|nft)('s)? (owner|operator)\b|\bi\.e\b"
);
pattern!(
    /// Something of theirs.
    pub POSSESSIVE = r"(?i)\b(my|mine|our|ours|own|personal|(owner|operator|boss)['’]s)\b|\[name\]['’]s"
);
pattern!(
    /// They only look on.
    pub ONLOOKER = r"(?i)\b(i|we)(['’]ve| have| had)? (\w+ly |just |also |first |once |now |never |often )?",
    r"(saw|see|seen|notic\w+|observ\w+|watch\w*|read|measur\w+|count\w*|found|find|learn\w*|check\w*|track\w*|sampled|log\w*|confirm\w*|verif\w+|",
    r"think|thought|believe|suspect|expect\w*|assum\w+|forgot|compar\w+|review\w*|heard|estimate\w*|simulat\w+|misread|missed|overlooked|underestimated|didn['’]t (know|notice|realise|realize))\b"
);

pub struct Sentence<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Sentence<'_> {
    /// Whether it speaks of the golem or its owner at all.
    pub fn mentions_self(&self) -> bool {
        SELF.is_match(&SOMEONE_ELSES.replace_all(self.text, ""))
    }

    /// Whether it tells what they have or do, and not only what they saw.
    pub fn is_about_self(&self) -> bool {
        Sentence { text: &ONLOOKER.replace_all(self.text, ""), start: 0 }.mentions_self()
    }

    /// From a range within it to one within the note.
    pub fn place(&self, at: Range<usize>) -> Range<usize> {
        self.start + at.start..self.start + at.end
    }
}

pub fn sentences(text: &str) -> Vec<Sentence<'_>> {
    let (mut all, mut start) = (Vec::new(), 0);
    for end in END.find_iter(text).filter(|end| !ABBREVIATION.is_match(last_words(&text[..end.start()], 1))) {
        all.push(Sentence { text: &text[start..end.end()], start });
        start = end.end();
    }
    all.push(Sentence { text: &text[start..], start });
    all
}

pub fn last_words(text: &str, count: usize) -> &str {
    let start = text.trim_end().rmatch_indices([' ', '\n']).nth(count - 1).map_or(0, |(at, _)| at + 1);
    &text[start..]
}

pub fn first_words(text: &str, count: usize) -> &str {
    &text[..text
        .match_indices([' ', '\n'])
        .filter(|(at, _)| *at > 0)
        .nth(count - 1)
        .map_or(text.len(), |(at, _)| at)]
}

/// Where each of the patterns matches.
pub fn spans(text: &str, patterns: &[&Regex]) -> Vec<Range<usize>> {
    patterns.iter().flat_map(|pattern| pattern.find_iter(text).map(|found| found.range())).collect()
}

pub fn overlaps(spans: &[Range<usize>], at: &Range<usize>) -> bool {
    spans.iter().any(|span| span.start < at.end && at.start < span.end)
}
