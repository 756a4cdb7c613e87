//! Sleep, and what comes of it.

use serde::{Deserialize, Serialize};

use crate::{
    grimoire::{Pattern, Severity},
    ids::EntryId,
    time::Timestamp,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sleep {
    pub pressure: f64,
    /// The pressure at which it dreams.
    pub threshold: f64,
    pub last_tick: u64,
    /// Dreams so far.
    pub cycles: u64,
}

words! {
    /// How a hypothesis has fared.
    pub enum HypothesisStatus as "a status of a hypothesis" {
        Staged = "staged",
        PartiallyValidated = "partially_validated",
        Validated = "validated",
        /// It has become a rule of the playbook.
        Applied = "applied",
        Expired = "expired",
        Refuted = "refuted",
    }
}

words! {
    /// How a dream came by a hypothesis.
    pub enum Imagined as "a way of imagining" {
        /// From the signals of an episode that it replayed.
        Recombination = "recombination",
        /// From what holds in another domain.
        Analogy = "analogy",
        Reasoner = "reasoner",
    }
}

/// What a dream suggested. Nothing acts on it until waking episodes have borne it out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hypothesis {
    pub id: EntryId,
    pub text: String,
    pub domain: Option<String>,
    pub pattern: Pattern,
    pub imagined: Imagined,
    /// The dream that staged it.
    pub cycle: u64,
    pub confidence: f64,
    pub status: HypothesisStatus,
    /// When an episode last put it to the test, or else when it was staged.
    pub tested_tick: u64,
    /// Waking episodes that confirmed it.
    pub episodes: Vec<EntryId>,
    /// What it became.
    pub insight: Option<EntryId>,
}

impl Hypothesis {
    /// Whether it is still in the staging buffer.
    pub fn is_open(&self) -> bool {
        matches!(self.status, HypothesisStatus::Staged | HypothesisStatus::PartiallyValidated)
    }
}

/// A danger that a dream has rehearsed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Threat {
    /// The warning, insight or episode that describes it.
    pub entry: EntryId,
    pub severity: Severity,
    /// Whether the playbook has a rule for it.
    pub covered: bool,
    /// That rule, or else what the Reasoner would do.
    pub response: Option<String>,
    pub rehearsals: u64,
    /// The dream that last rehearsed it.
    pub cycle: u64,
}

/// One page of the dream journal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dream {
    /// Of its entry in the Grimoire.
    pub id: EntryId,
    pub cycle: u64,
    pub tick: u64,
    pub at: Timestamp,
    /// Distress called for it, and it was twice as long.
    pub intensive: bool,
    pub replayed: Vec<EntryId>,
    /// Ideas that imagination came up with.
    pub imagined: u64,
    /// The hypotheses that consolidation kept of them.
    pub staged: Vec<EntryId>,
    pub rehearsed: Vec<Threat>,
    /// How much of its room for replay, imagination and consolidation it filled, from 0 to 1.
    pub quality: f64,
}
