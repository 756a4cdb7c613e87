//! A golem that watches a chain.

use serde::{Deserialize, Serialize};

use crate::grimoire::Regime;

words! {
    /// What a golem is made for.
    #[derive(Default)]
    pub enum Phenotype as "a phenotype" {
        /// The memory of an agent that acts.
        #[default]
        Active = "active",
        /// It watches a chain, and sells what it learns.
        Sleepwalker = "sleepwalker",
    }
}

words! {
    /// One of a Sleepwalker's five domains of research.
    pub enum Field as "a domain" {
        Liquidity = "liquidity_microstructure",
        Mev = "mev_hazard",
        Safety = "protocol_safety",
        Agents = "agent_analytics",
        Governance = "governance_drift",
    }
}

words! {
    /// What sort of thing a Sleepwalker sells.
    pub enum ArtifactKind as "a kind of artifact" {
        Warning = "warning",
        Insight = "insight",
        CausalLink = "causal_link",
        StrategyFragment = "strategy_fragment",
        DeathStudy = "death_study",
    }
}

words! {
    /// Why a Sleepwalker dreams before it is tired.
    pub enum DreamTrigger as "a trigger of a dream" {
        HypothesisDensity = "hypothesis_density",
        RegimeShift = "regime_shift",
        AnomalyCluster = "anomaly_cluster",
    }
}

/// What a Sleepwalker last perceived of its chain.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Perception {
    pub chain_id: u64,
    /// The last that it has taken in.
    pub block: u64,
    /// While its node is away, a guess from the time that has passed.
    pub chain_blocks_behind: u32,
    /// It is too far behind to publish.
    pub stale: bool,
    pub regime: Option<Regime>,
    /// The base fee.
    pub gas_gwei: f64,
    /// Contracts that it watches.
    pub contracts: u64,
}
