//! A golem's life: what agents report to it, how it stands, and what happens to it. `docs/life.md` explains each part.

mod affect;
mod dreams;
mod event;
mod lanes;
mod mortality;
mod report;
mod sleepwalker;

pub use affect::*;
pub use dreams::*;
pub use event::*;
pub use lanes::*;
pub use mortality::*;
pub use report::*;
use serde::{Deserialize, Serialize};
pub use sleepwalker::*;

use crate::grimoire::Regime;

/// All of a golem's state at one moment, but for its Grimoire.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Snapshot {
    /// Heartbeats so far.
    pub tick: u64,
    /// Of the last event that it takes in. A stream that goes on from there misses nothing.
    pub sequence: u64,
    pub regime: Option<Regime>,
    pub mortality: Mortality,
    pub affect: Affect,
    pub sleep: Sleep,
    pub curator: Curation,
    pub decisions: Decisions,
    pub lanes: Vec<Initiative>,
    /// Oldest first.
    pub moods: Vec<MoodPoint>,
    /// The staging buffer, and the last to have left it.
    pub hypotheses: Vec<Hypothesis>,
    pub threats: Vec<Threat>,
    pub self_memory: SelfMemory,
    /// Oldest first. The last is this golem's.
    pub lineage: Vec<Generation>,
    /// A Sleepwalker's, once it has reached its chain.
    pub chain: Option<Perception>,
}

/// What the Curator has done.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Curation {
    /// Those that had something new to weigh.
    pub cycles: u64,
    pub episodes: u64,
    /// Its insights, by how they stand now.
    pub candidates: u64,
    pub active: u64,
    pub demoted: u64,
    /// Its rules in the playbook.
    pub heuristics: u64,
}

/// How many decisions went to each tier.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Decisions {
    pub rules: u64,
    pub small: u64,
    pub large: u64,
    /// Those that went a tier down, since what was recalled sufficed.
    pub downgraded: u64,
}
