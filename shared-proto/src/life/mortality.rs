//! The three clocks, death, and the generations of a lineage.

use serde::{Deserialize, Serialize};

use crate::{ids::GolemName, money::Usdc, time::Timestamp};

words! {
    /// How near its end a golem is.
    #[derive(Default)]
    pub enum Phase as "a phase" {
        Terminal = "terminal",
        Declining = "declining",
        Conservation = "conservation",
        #[default]
        Stable = "stable",
        Thriving = "thriving",
    }
}

words! {
    /// How far the death protocol has got: the step that is next.
    pub enum DeathPhase as "a phase of death" {
        Acceptance = "acceptance",
        Settlement = "settlement",
        LifeReview = "life_review",
        /// Its testament is written, and has yet to reach the Vault.
        Legacy = "legacy",
        Done = "done",
    }
}

/// What the economic clock counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Means {
    pub first: Usdc,
    pub remaining: Usdc,
    /// What is kept for the death protocol. A mortal golem dies when it has no more.
    pub reserve: Usdc,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Mortality {
    /// Whether a clock that runs out ends its life.
    pub mortal: bool,
    /// `None` while the economic clock is off.
    pub means: Option<Means>,
    /// The share of its first means that is left.
    pub economic: f64,
    /// The moving share of predictions that came true.
    pub epistemic: f64,
    /// Ticks in a row for which that has been too low.
    pub senescent_ticks: u64,
    /// The chance of dying in one tick.
    pub hazard: f64,
    pub vitality: f64,
    pub phase: Phase,
    /// The tick at which the phase began.
    pub phase_since: u64,
    pub death: Option<Death>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Death {
    pub cause: String,
    pub phase: DeathPhase,
    pub at: Timestamp,
}

/// How a golem's affairs stood at its death.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settlement {
    pub ticks: u64,
    pub episodes: u64,
    pub vitality: f64,
    pub epistemic: f64,
    /// What it could still have spent, which stays its owner's.
    pub remaining: Option<Usdc>,
    /// Predictions whose outcome it never heard.
    pub unresolved: u64,
    /// Of its playbook, from its predecessor's.
    pub divergence: Option<f64>,
}

/// One life in a lineage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Generation {
    pub generation: u32,
    pub name: GolemName,
    pub born_at: Timestamp,
    pub died_at: Option<Timestamp>,
    pub cause: Option<String>,
    pub ticks: u64,
    /// When it was last recorded.
    pub vitality: Option<f64>,
    /// The lineage's insights, up to and with its own.
    pub insights: u64,
    /// Its own.
    pub novel: u64,
    /// The share of rules that its playbook and its predecessor's do not have in common.
    pub divergence: Option<f64>,
    /// It has lived a while, and still follows its predecessor's playbook almost to the letter.
    pub alert: bool,
}
