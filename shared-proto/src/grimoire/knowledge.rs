//! One entry's fields, and where it came from.

use serde::{Deserialize, Serialize};

use super::{CausalLink, Episode, Heuristic, Metadata, Pad, Pattern, Warning};
use crate::{
    ParseError,
    ids::{EntryId, GolemId},
    limits::{MAX_SIGNALS, MAX_TEXT_BYTES},
    time::Timestamp,
};

/// A domain or a tag, in bytes. They are labels, not text.
const MAX_LABEL_BYTES: usize = 256;
/// Tags, or sources, on one entry.
const MAX_LIST_ITEMS: usize = 1_024;
/// What confidence is multiplied by for each generation that an entry is handed down.
const GENERATION_DISCOUNT: f64 = 0.85;

words! {
    /// What sort of knowledge an entry is.
    #[derive(Default)]
    pub enum Kind as "a kind" {
        Episode = "episode",
        #[default]
        Insight = "insight",
        Heuristic = "heuristic",
        Warning = "warning",
        CausalLink = "causal_link",
        StrategyFragment = "strategy_fragment",
        RegimeShift = "regime_shift",
        DreamJournal = "dream_journal",
        DeathReflection = "death_reflection",
    }
}

words! {
    /// How fast an entry goes stale.
    #[derive(Default)]
    pub enum DecayClass as "a decay class" {
        #[default]
        Structural = "structural",
        RegimeConditional = "regime_conditional",
        Tactical = "tactical",
        Ephemeral = "ephemeral",
    }
}

words! {
    /// Whether the golem acts on an entry.
    #[derive(Default)]
    pub enum Status as "a status" {
        Candidate = "candidate",
        #[default]
        Active = "active",
        Deprecated = "deprecated",
        Archived = "archived",
    }
}

words! {
    /// A state of the market.
    pub enum Regime as "a regime" {
        Bull = "bull",
        Bear = "bear",
        Sideways = "sideways",
        HighVol = "high_vol",
        LowVol = "low_vol",
        Crisis = "crisis",
    }
}

words! {
    /// How an entry was first come by, or how it reached the golem that reads it.
    pub enum Provenance as "a provenance" {
        /// The golem's own.
        Own = "self",
        /// Inherited. Like `Clade`, it is worked out on reading and never stored.
        Predecessor = "predecessor",
        /// A sibling's.
        Clade = "clade",
        Replicant = "replicant",
        Dream = "dream",
        Backtested = "backtested",
        Synthetic = "synthetic",
        Probe = "probe",
        Marketplace = "marketplace",
        Lethe = "lethe",
    }
}

impl Provenance {
    /// Whether it names a way in which a golem comes by knowledge itself, with no discount.
    pub fn is_first_hand(self) -> bool {
        !matches!(self, Self::Predecessor | Self::Clade | Self::Marketplace | Self::Lethe)
    }

    /// What confidence is multiplied by, for knowledge from this source that was handed down
    /// `generations` times. One discount applies, never two; inheritance never raises trust in a stranger.
    pub fn discount(self, generations: u32) -> f64 {
        let inherited = GENERATION_DISCOUNT.powf(generations.into());
        match self {
            Self::Marketplace => inherited.min(0.6),
            Self::Lethe => inherited.min(0.5),
            Self::Clade if generations == 0 => 0.8,
            _ => inherited,
        }
    }
}

/// Who first wrote an entry, and from what. It never changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub golem: GolemId,
    pub source: Provenance,
}

/// The fields of an entry. Each merges by itself: its last writer wins.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Knowledge {
    pub content: String,
    #[serde(default)]
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// From 0 to 1.
    #[serde(default = "even_odds")]
    pub confidence: f64,
    #[serde(default)]
    pub decay_class: DecayClass,
    /// Left out, it becomes the time of writing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Timestamp>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub metadata: Metadata,
    #[serde(default, skip_serializing_if = "is_default")]
    pub status: Status,
    /// Kept from siblings. It is still backed up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub local: bool,
    /// Kept from siblings until it passes the gate of its kind. Then this is cleared, for good.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gated: bool,
    /// The regimes in which it holds; none means any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regimes: Vec<Regime>,
    /// What it was drawn from: an insight's episodes, a heuristic's insights.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<EntryId>,
    /// The golem's mood when it was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emotion: Option<Pad>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub episode: Option<Box<Episode>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heuristic: Option<Box<Heuristic>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<Box<Warning>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub causal_link: Option<Box<CausalLink>>,
    /// For what the Curator has found: the regularity that it states.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<Box<Pattern>>,
}

fn even_odds() -> f64 {
    0.5
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Knowledge {
    /// The name of each field in JSON.
    pub const FIELDS: &[&str] = &[
        "content",
        "kind",
        "domain",
        "confidence",
        "decay_class",
        "created_at",
        "tags",
        "metadata",
        "status",
        "local",
        "gated",
        "regimes",
        "sources",
        "emotion",
        "episode",
        "heuristic",
        "warning",
        "causal_link",
        "pattern",
    ];

    /// A structural insight, held with even odds.
    pub fn new(content: impl Into<String>) -> Self {
        Self {
            content: content.into(),
            kind: Kind::default(),
            domain: None,
            confidence: even_odds(),
            decay_class: DecayClass::default(),
            created_at: None,
            tags: Vec::new(),
            metadata: Metadata::default(),
            status: Status::default(),
            local: false,
            gated: false,
            regimes: Vec::new(),
            sources: Vec::new(),
            emotion: None,
            episode: None,
            heuristic: None,
            warning: None,
            causal_link: None,
            pattern: None,
        }
    }

    /// What is searched by keyword.
    pub fn texts(&self) -> Vec<&str> {
        [&self.content].into_iter().chain(&self.domain).chain(&self.tags).map(String::as_str).collect()
    }

    /// Lowers the confidence as [`Provenance::discount`] says.
    pub fn discount(&mut self, source: Provenance, generations: u32) {
        let discount = source.discount(generations);
        if discount < 1.0 {
            // So that 0.9 × 0.85 reads 0.765, not 0.7649999999999999.
            self.confidence = (self.confidence * discount * 1e12).round() / 1e12;
        }
    }

    /// Whether it goes to the clade.
    pub fn is_shared(&self) -> bool {
        !self.local && !self.gated
    }

    /// Lifts the gate, if the confidence has reached it.
    pub fn promote(&mut self) {
        let gate = match self.kind {
            Kind::Warning | Kind::RegimeShift | Kind::DeathReflection => 0.0,
            Kind::CausalLink => 0.5,
            Kind::Insight | Kind::StrategyFragment => 0.6,
            Kind::Heuristic => 0.7,
            Kind::Episode | Kind::DreamJournal => return,
        };
        self.gated &= self.confidence < gate;
    }

    /// Checks what the types cannot: sizes, ranges, and that each detail suits the kind.
    pub fn validate(&self) -> Result<(), ParseError> {
        if self.content.trim().is_empty() {
            return Err(ParseError::new("content is empty"));
        }
        if self.content.len() > MAX_TEXT_BYTES {
            let size = self.content.len();
            return Err(ParseError::new(format!(
                "content is {size} bytes, over the limit of {MAX_TEXT_BYTES}"
            )));
        }
        if self.domain.iter().chain(&self.tags).any(|label| label.len() > MAX_LABEL_BYTES) {
            return Err(ParseError::new(format!(
                "a domain or tag is over the limit of {MAX_LABEL_BYTES} bytes"
            )));
        }
        if self.tags.len().max(self.sources.len()) > MAX_LIST_ITEMS {
            return Err(ParseError::new(format!("an entry takes {MAX_LIST_ITEMS} tags and as many sources")));
        }
        if self.pattern.as_ref().is_some_and(|pattern| !(1..=MAX_SIGNALS).contains(&pattern.when.len())) {
            return Err(ParseError::new(format!("a pattern has 1 to {MAX_SIGNALS} signals")));
        }
        let mut labels = self.pattern.iter().flat_map(|pattern| pattern.when.iter().chain([&pattern.then]));
        if labels.any(|label| label.len() > MAX_LABEL_BYTES) {
            return Err(ParseError::new(format!(
                "a pattern's label is over the limit of {MAX_LABEL_BYTES} bytes"
            )));
        }
        let details = [
            (self.episode.is_some(), Kind::Episode),
            (self.heuristic.is_some(), Kind::Heuristic),
            (self.warning.is_some(), Kind::Warning),
            (self.causal_link.is_some(), Kind::CausalLink),
        ];
        if let Some((_, kind)) = details.iter().find(|(present, kind)| *present && *kind != self.kind) {
            return Err(ParseError::new(format!("the field `{kind}` needs kind {kind}, not {}", self.kind)));
        }
        let (episode, link, pad) = (self.episode.as_deref(), self.causal_link.as_deref(), self.emotion);
        let ranges = [
            ("confidence", Some(self.confidence), 0.0),
            ("episode.importance", episode.and_then(|e| e.importance), 0.0),
            ("episode.reflection.surprise", episode.and_then(|e| e.reflection.as_ref()?.surprise), 0.0),
            ("causal_link.weight", link.and_then(|link| link.weight), 0.0),
            ("causal_link.source.confidence", link.and_then(|link| link.source.confidence), 0.0),
            ("causal_link.target.confidence", link.and_then(|link| link.target.confidence), 0.0),
            ("emotion.pleasure", pad.map(|pad| pad.pleasure), -1.0),
            ("emotion.arousal", pad.map(|pad| pad.arousal), -1.0),
            ("emotion.dominance", pad.map(|pad| pad.dominance), -1.0),
        ];
        for (field, value, least) in ranges {
            if let Some(value) = value.filter(|value| !(least..=1.0).contains(value)) {
                return Err(ParseError::new(format!("{field} is {value}, but must be from {least} to 1")));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_has_its_gate() {
        let passes = |kind, confidence| {
            let mut knowledge = Knowledge { kind, confidence, gated: true, ..Knowledge::new("x") };
            knowledge.promote();
            knowledge.is_shared()
        };
        for (kind, gate) in [
            (Kind::CausalLink, 0.5),
            (Kind::Insight, 0.6),
            (Kind::StrategyFragment, 0.6),
            (Kind::Heuristic, 0.7),
        ] {
            assert!(passes(kind, gate) && !passes(kind, gate - 0.01), "{kind}");
        }
        assert!(passes(Kind::Warning, 0.0) && passes(Kind::RegimeShift, 0.0) && !passes(Kind::Episode, 1.0));
    }

    #[test]
    fn one_discount_applies_and_inheritance_launders_nothing() {
        assert_eq!(Provenance::Own.discount(0), 1.0);
        assert!((Provenance::Own.discount(2) - 0.7225).abs() < 1e-12);
        assert_eq!(Provenance::Clade.discount(0), 0.8);
        assert_eq!(Provenance::Clade.discount(1), 0.85);
        assert_eq!(Provenance::Lethe.discount(1), 0.5);
        assert!(Provenance::Lethe.discount(5) < 0.5);
    }
}
