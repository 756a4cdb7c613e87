//! What only some kinds of entry have.

use serde::{Deserialize, Serialize};

use super::{Metadata, Regime};
use crate::{ids::EntryId, time::Timestamp};

/// An emotion as pleasure, arousal and dominance, each from -1 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Pad {
    pub pleasure: f64,
    pub arousal: f64,
    pub dominance: f64,
}

/// Declares a struct whose fields are all optional, and absent from its JSON when unset.
macro_rules! optional_fields {
    ($(#[$doc:meta])* pub struct $name:ident { $($(#[$attr:meta])* $field:ident: $type:ty,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$attr])* #[serde(skip_serializing_if = "Option::is_none")] pub $field: Option<$type>,)+
        }
    };
}

words! {
    /// What an episode records.
    pub enum EpisodeType as "a type of episode" {
        Observation = "observation",
        Action = "action",
        RegimeShift = "regime_shift",
        CladeAlert = "clade_alert",
        ReplicantReport = "replicant_report",
    }
}

optional_fields! {
    /// What happened, what the golem did, and how it went.
    pub struct Episode {
        #[serde(rename = "type")]
        episode_type: EpisodeType,
        tick: u64,
        market: MarketSnapshot,
        /// Labels for what held beforehand, such as `gas high`.
        signals: Vec<String>,
        action: Action,
        outcome: Outcome,
        reflection: Reflection,
        /// From 0 to 1.
        importance: f64,
    }
}

optional_fields! {
    pub struct MarketSnapshot {
        regime: Regime,
        /// Prices, gas and the like, by name.
        readings: Metadata,
    }
}

optional_fields! {
    pub struct Action {
        description: String,
        tools: Vec<String>,
        reasoning: String,
    }
}

optional_fields! {
    pub struct Outcome {
        /// What followed, in a word or two that other episodes share.
        label: String,
        description: String,
        success: bool,
        /// In US dollars, as the agent reckons it. No account is kept in it.
        pnl: f64,
        /// In US dollars.
        gas: f64,
        transaction: String,
    }
}

optional_fields! {
    pub struct Reflection {
        /// The outcome that was predicted.
        expected: String,
        counterfactual: String,
        lessons: String,
        insights: Vec<EntryId>,
        /// From 0 to 1.
        surprise: f64,
    }
}

optional_fields! {
    /// A rule: when `condition` holds, do `action`.
    pub struct Heuristic {
        condition: String,
        action: String,
    }
}

words! {
    /// How much a warning matters.
    pub enum Severity as "a severity" {
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }
}

optional_fields! {
    pub struct Warning {
        severity: Severity,
        /// What raised it.
        trigger: String,
        expires_at: Timestamp,
        resolved_at: Timestamp,
        resolution: String,
    }
}

impl Warning {
    pub fn is_active(&self, now: Timestamp) -> bool {
        self.resolved_at.is_none() && self.expires_at.is_none_or(|expiry| now < expiry)
    }
}

words! {
    /// How the two ends of a causal link are related.
    pub enum Relationship as "a relationship" {
        Causes = "causes",
        Inhibits = "inhibits",
        Correlates = "correlates",
        DerivedFrom = "derived_from",
    }
}

/// An edge of the causal graph. Links that name a node alike share it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CausalLink {
    pub source: CausalNode,
    pub target: CausalNode,
    pub relationship: Relationship,
    /// The strength of the effect, from 0 to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CausalNode {
    pub label: String,
    /// Such as `signal`, `action` or `outcome`.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub node_type: Option<String>,
    /// From 0 to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// The entry that the node stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<EntryId>,
}

/// A regularity among the episodes of one domain: when these signals hold, that outcome tends to follow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Pattern {
    pub when: Vec<String>,
    pub then: String,
    /// Recent episodes with the signals, and those of them that had the outcome.
    #[serde(default)]
    pub trials: u32,
    #[serde(default)]
    pub hits: u32,
    /// How often the outcome comes without them, from 0 to 1.
    #[serde(default)]
    pub base: f64,
    /// How those episodes went, from -1 for all badly to 1 for all well.
    #[serde(default)]
    pub valence: f64,
}

impl Pattern {
    /// The chance of the outcome, given the signals. Few trials draw it towards a half.
    pub fn rate(&self) -> f64 {
        (f64::from(self.hits.min(self.trials)) + 1.0) / (f64::from(self.trials) + 2.0)
    }

    pub fn applies_to(&self, signals: &[String]) -> bool {
        self.when.iter().all(|signal| signals.contains(signal))
    }

    /// Whether the two claim the same, whatever their evidence.
    pub fn is_like(&self, other: &Self) -> bool {
        self.when == other.when && self.then == other.then
    }
}
