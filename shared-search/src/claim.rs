//! Whether two texts say the same. Their vectors cannot tell: "safe" and "not safe" have a cosine of 0.99.

use std::collections::BTreeSet;

use crate::tokeniser::{Tokeniser, fold};

/// Words that turn a claim around, or set its direction.
const PIVOTS: &[&str] = &[
    "above",
    "after",
    "before",
    "below",
    "cannot",
    "cheap",
    "cheaper",
    "cheapest",
    "dangerous",
    "decreases",
    "down",
    "expensive",
    "falls",
    "false",
    "fewer",
    "high",
    "higher",
    "highest",
    "increases",
    "less",
    "low",
    "lower",
    "lowest",
    "more",
    "never",
    "no",
    "none",
    "nor",
    "not",
    "over",
    "rises",
    "risky",
    "safe",
    "t",
    "true",
    "under",
    "unsafe",
    "up",
    "without",
];

pub struct Claim {
    terms: BTreeSet<String>,
    /// Its figures, addresses, comparisons and negations.
    facts: BTreeSet<String>,
    /// Its words that have a capital, such as protocols and tokens, in lower case.
    pub names: BTreeSet<String>,
    /// Those of them that do not merely start a sentence.
    sure_names: BTreeSet<String>,
}

fn is_sign(c: char) -> bool {
    "<>≤≥=≠%$+".contains(c)
}

/// A text without its letter case, spacing and punctuation. Two with the same are true duplicates.
pub fn wording(text: &str) -> String {
    let folded: Vec<_> = fold(text).chars().collect();
    let is_in_number =
        |at: usize| ".,-".contains(folded[at]) && folded.get(at + 1).is_some_and(char::is_ascii_digit);
    let kept = (0..folded.len()).map(|at| match folded[at] {
        c if c.is_alphanumeric() || is_sign(c) || is_in_number(at) => c,
        _ => ' ',
    });
    kept.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Claim {
    pub fn of(text: &str) -> Self {
        let mut tokeniser = Tokeniser::default();
        let is_fact =
            |word: &&str| PIVOTS.contains(word) || word.contains(|c: char| c.is_ascii_digit() || is_sign(c));
        let (mut names, mut sure_names) = (BTreeSet::new(), BTreeSet::new());
        for sentence in text.split(['.', '!', '?', ':', '\n']) {
            let words = sentence.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            for (place, word) in words.enumerate() {
                let name = word.to_lowercase();
                if name != word
                    && word.starts_with(char::is_alphabetic)
                    && !is_fact(&&*name)
                    && tokeniser.count(&[word]).1 > 0
                {
                    sure_names.extend((place > 0).then(|| name.clone()));
                    names.insert(name);
                }
            }
        }
        Self {
            terms: tokeniser.query_terms(text).into_iter().collect(),
            facts: wording(text).split(' ').filter(is_fact).map(String::from).collect(),
            names,
            sure_names,
        }
    }

    /// The share of their terms that they have in common.
    pub fn overlap(&self, other: &Self) -> f32 {
        self.terms.intersection(&other.terms).count() as f32
            / self.terms.union(&other.terms).count().max(1) as f32
    }

    /// Whether neither names something that the other does not.
    pub fn is_about_the_same(&self, other: &Self) -> bool {
        self.sure_names.is_subset(&other.names) && other.sure_names.is_subset(&self.names)
    }

    /// For two that are close: whether they have the same figures, addresses, comparisons and negations.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.facts == other.facts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_case_spacing_and_punctuation_make_a_true_duplicate() {
        assert_eq!(wording("Pool X  is safe!"), wording("pool x is safe."));
        for (a, b) in
            [("is safe", "is not safe"), ("fee < 5", "fee > 5"), ("1.5 gwei", "15 gwei"), ("-2%", "2%")]
        {
            assert_ne!(wording(a), wording(b));
        }
    }

    #[test]
    fn a_negation_or_a_figure_is_a_disagreement_and_a_name_another_subject() {
        let claim = Claim::of("The pool on Base is safe up to 5%");
        assert!(claim.agrees_with(&Claim::of("Indeed the pool on Base is safe up to 5%")));
        assert!(!claim.agrees_with(&Claim::of("The pool on Base isn't safe up to 5%")));
        assert!(!claim.agrees_with(&Claim::of("The pool on Base is safe up to 6%")));
        assert!(!claim.is_about_the_same(&Claim::of("The pool on Optimism is safe up to 5%")));
    }
}
