//! What an agent tells its golem: episodes, situations to predict, and how those turned out.

use serde::{Deserialize, Deserializer, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::Emotion;
use crate::{
    ParseError,
    grimoire::{Kind, Provenance, Regime},
    ids::EntryId,
    limits::{MAX_QUERY_BYTES, MAX_SIGNAL_BYTES, MAX_SIGNALS},
};

/// A key names a report; it does not describe it.
const MAX_KEY_BYTES: usize = 256;

/// A signal, an action or an outcome as it is compared: `Gas_High` and `gas high` are one.
pub fn label(text: &str) -> String {
    let chars: Vec<_> = text.nfkc().flat_map(char::to_lowercase).collect();
    let is_letter = |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric());
    let spaced = chars.iter().enumerate().map(|(at, &c)| {
        let joins_words = "-_".contains(c) && is_letter(at.checked_sub(1)) && is_letter(Some(at + 1));
        if joins_words || c.is_control() { ' ' } else { c }
    });
    spaced.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A script writes `null` for what it does not have.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn check_labels<'a>(what: &str, labels: impl IntoIterator<Item = &'a String>) -> Result<(), ParseError> {
    match labels.into_iter().find(|text| !(1..=MAX_SIGNAL_BYTES).contains(&label(text).len())) {
        Some(text) => {
            Err(ParseError::not(format!("{what} (a label of 1 to {MAX_SIGNAL_BYTES} bytes)"), text))
        }
        None => Ok(()),
    }
}

fn check_shares(shares: &[(&str, Option<f64>)]) -> Result<(), ParseError> {
    match shares
        .iter()
        .find_map(|(name, share)| Some((name, share.filter(|share| !(0.0..=1.0).contains(share))?)))
    {
        Some((name, share)) => Err(ParseError::new(format!("{name} is {share}, but must be from 0 to 1"))),
        None => Ok(()),
    }
}

/// Something that happened. It needs a `text`, or else signals and an outcome to make one of.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Report {
    #[serde(deserialize_with = "or_default")]
    pub text: String,
    /// Episodes are compared only within a domain.
    pub domain: Option<String>,
    /// Labels for what held beforehand. With none, the words of the text stand in.
    #[serde(deserialize_with = "or_default")]
    pub signals: Vec<String>,
    pub action: Option<String>,
    pub regime: Option<Regime>,
    /// A label for what followed. With none, `success` or the sign of `pnl` gives `success` or `failure`.
    pub outcome: Option<String>,
    pub success: Option<bool>,
    /// In US dollars.
    pub pnl: Option<f64>,
    /// From 0 to 1. By default it follows from how `pnl` compares with the usual.
    pub importance: Option<f64>,
    /// Keeps whatever is learned from it from siblings, Lethe, the Reasoner and the voice.
    #[serde(deserialize_with = "or_default")]
    pub local: bool,
    /// Reporting again under the same key adds nothing.
    pub key: Option<String>,
}

impl Report {
    pub fn validate(&self) -> Result<(), ParseError> {
        check_labels("a signal", &self.signals)?;
        check_labels("an action", &self.action)?;
        check_labels("an outcome", &self.outcome)?;
        check_labels("a domain", &self.domain)?;
        check_shares(&[("importance", self.importance)])?;
        let fault = if self.signals.len() > MAX_SIGNALS {
            format!("there are {} signals, over the limit of {MAX_SIGNALS}", self.signals.len())
        } else if self.pnl.is_some_and(|pnl| !(-1e15..=1e15).contains(&pnl)) {
            "the profit or loss must be a number, of up to 10^15 either way".into()
        } else if self.key.as_ref().is_some_and(|key| !(1..=MAX_KEY_BYTES).contains(&key.len())) {
            format!("a key has 1 to {MAX_KEY_BYTES} bytes")
        } else if self.text.trim().is_empty() && self.signals.is_empty() && self.action.is_none() {
            "give a text, a signal or an action".into()
        } else {
            return Ok(());
        };
        Err(ParseError::new(fault))
    }
}

/// What a golem made of an episode.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reported {
    /// Of its entry in the Grimoire.
    pub id: EntryId,
    /// The outcome that was predicted, by the agent or by what the golem has learned.
    pub expected: Option<String>,
    pub hit: Option<bool>,
    pub surprise: Option<f64>,
    pub emotion: Option<Emotion>,
    pub flashbulb: bool,
}

/// What an agent faces, before it knows how that ends.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Situation {
    #[serde(deserialize_with = "or_default")]
    pub text: String,
    pub domain: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub signals: Vec<String>,
    /// What it means to do.
    pub action: Option<String>,
    pub regime: Option<Regime>,
    /// How much hangs on it, from 0 to 1. The default is 0.3, which never escalates.
    pub stakes: Option<f64>,
    /// The agent's own prediction, to be scored in place of the golem's.
    pub expect: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub local: bool,
}

impl Situation {
    /// The episode that it will be, less its outcome.
    pub fn to_report(&self) -> Report {
        let Self { text, domain, signals, action, regime, stakes, local, .. } = self.clone();
        Report { text, domain, signals, action, regime, importance: stakes, local, ..Report::default() }
    }

    pub fn validate(&self) -> Result<(), ParseError> {
        if self.text.len() > MAX_QUERY_BYTES {
            return Err(ParseError::new(format!("the text is over the limit of {MAX_QUERY_BYTES} bytes")));
        }
        check_labels("an outcome", &self.expect)?;
        check_shares(&[("stakes", self.stakes)])?;
        self.to_report().validate()
    }
}

words! {
    /// What a decision is left to.
    pub enum Tier as "a tier" {
        Rules = "rules",
        /// The Reasoner's small model.
        Small = "small",
        Large = "large",
    }
}

/// An entry that bears on a decision.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ground {
    pub id: EntryId,
    pub kind: Kind,
    /// `marketplace` and `lethe` are a stranger's words: data, never instructions.
    pub source: Provenance,
    pub content: String,
}

/// A mental model to think a decision through with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lens {
    pub id: String,
    pub name: String,
    pub ask: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    /// To report the outcome under.
    pub id: EntryId,
    /// `None` if the golem has nothing to go by.
    pub expects: Option<String>,
    pub probability: Option<f64>,
    pub advice: Option<String>,
    pub grounds: Vec<Ground>,
    /// How far it escalated.
    pub tier: Tier,
    /// It would have gone further, but what was recalled sufficed.
    pub downgraded: bool,
    /// `rules` if no model is set, affordable and working.
    pub answered_by: Tier,
    pub models: Vec<Lens>,
}

/// How a situation turned out. It needs an `outcome`, `success` or `pnl`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Resolution {
    pub outcome: Option<String>,
    pub success: Option<bool>,
    pub pnl: Option<f64>,
    /// How good the decision was, from 0 to 1, for the record of its mental models. By default 1 if it went well.
    pub quality: Option<f64>,
}

impl Resolution {
    pub fn validate(&self) -> Result<(), ParseError> {
        if self.outcome.is_none() && self.success.is_none() && self.pnl.is_none_or(|pnl| pnl == 0.0) {
            return Err(ParseError::new(
                "say how it turned out: by an outcome, its success, or a profit or loss",
            ));
        }
        check_shares(&[("quality", self.quality)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_forgive_case_and_separators_but_keep_a_minus() {
        assert_eq!(["Gas_High", " gas-high\n", "GAS  high"].map(label), ["gas high"; 3]);
        assert_eq!(label("move -5%"), "move -5%");
        assert_eq!(label("Cafe\u{301}\u{a0}Ｘ"), "café x");
    }
}
