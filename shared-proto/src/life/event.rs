//! What happens in a life. Events name entries by id and hold none of their text, so forgetting leaves nothing here.

use serde::{Deserialize, Serialize};

use super::{DeathPhase, DreamTrigger, Emotion, HypothesisStatus, Lane, PatchStatus, Phase, Tier};
use crate::{
    grimoire::{Pad, Regime, Status},
    ids::{Address, Bytes32, EntryId, GolemId, ListingId},
    money::Usdc,
};

words! {
    /// A group of events.
    pub enum Topic as "a topic" {
        Heartbeat = "heartbeat",
        Experience = "experience",
        Curator = "curator",
        Mortality = "mortality",
        Affect = "affect",
        Dreams = "dreams",
        Lanes = "lanes",
        Chain = "chain",
        Sleepwalker = "sleepwalker",
        /// The snapshot, and then all but experience and lanes.
        Dashboard = "dashboard",
    }
}

impl Topic {
    /// Whether a subscription to this one gives the events of `topic`.
    pub fn covers(self, topic: Self) -> bool {
        self == topic || (self == Self::Dashboard && !matches!(topic, Self::Experience | Self::Lanes))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LifeEvent {
    /// From 1, with no gaps, through all of a home's runs.
    pub sequence: u64,
    pub tick: u64,
    /// In Unix milliseconds.
    pub timestamp: i64,
    pub golem_id: GolemId,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Happening {
    Tick {
        lane: Lane,
        episodes: u64,
        vitality: f64,
        mood: Pad,
        sleep_pressure: f64,
    },
    Episode {
        id: EntryId,
        surprise: Option<f64>,
        emotion: Option<Emotion>,
        flashbulb: bool,
    },
    /// `id` is a prediction's, or that of the episode that gave pause.
    Decision {
        id: EntryId,
        tier: Tier,
        downgraded: bool,
        answered_by: Tier,
    },
    RegimeShift {
        id: EntryId,
        from: Regime,
        to: Regime,
    },
    Insight {
        id: EntryId,
        status: Status,
        confidence: f64,
    },
    Cycle {
        cycle: u64,
        episodes: u64,
        active: u64,
    },
    Playbook {
        added: u64,
        removed: u64,
    },
    Phase {
        from: Phase,
        to: Phase,
    },
    DivergenceAlert {
        divergence: f64,
    },
    Death {
        phase: DeathPhase,
    },
    Mood {
        emotion: Option<Emotion>,
        mood: Pad,
    },
    Dream {
        id: EntryId,
        cycle: u64,
        intensive: bool,
    },
    Hypothesis {
        id: EntryId,
        status: HypothesisStatus,
        confidence: f64,
    },
    Patch {
        id: u64,
        lane: Lane,
        status: PatchStatus,
    },
    /// If it was not posted, it is a draft.
    Spoke {
        posted: bool,
    },
    /// `state_delta` has the fields that changed, with their new values.
    #[serde(rename = "chain.protocol_state_update")]
    ProtocolStateUpdate {
        protocol_id: String,
        chain_id: u64,
        state_delta: serde_json::Value,
        block_number: u64,
    },
    /// Of a block's most curious transaction. For an anomaly it is told again later, with a summary.
    #[serde(rename = "chain.block_processed")]
    BlockProcessed {
        chain_id: u64,
        tx_hash: Bytes32,
        block_number: u64,
        category: String,
        protocol_id: Option<String>,
        curiosity_score: f64,
        summary: Option<String>,
    },
    #[serde(rename = "chain.anomaly_detected")]
    ChainAnomaly {
        chain_id: u64,
        tx_hash: Bytes32,
        block_number: u64,
        category: String,
        score: f64,
        reason: String,
    },
    /// A contract has been discovered.
    #[serde(rename = "chain.protocol_state_changed")]
    ProtocolDiscovered {
        chain_id: u64,
        address: Address,
        protocol_family: String,
        discovered_via: String,
        parent_address: Option<Address>,
    },
    /// Blocks were missed, and are being read.
    #[serde(rename = "chain.scope_adjusted")]
    ScopeAdjusted {
        chain_id: u64,
        from_block: u64,
        to_block: u64,
        gap_size: u64,
    },
    /// A probe has found something, which is staged as the artifact `id`.
    #[serde(rename = "sleepwalker:anomaly_detected")]
    ProbeFired {
        id: EntryId,
        probe: String,
    },
    #[serde(rename = "sleepwalker:regime_shift")]
    PoolRegimeShift {
        protocol_id: String,
        from: Regime,
        to: Regime,
    },
    #[serde(rename = "sleepwalker:dream_triggered")]
    DreamTriggered {
        trigger: DreamTrigger,
    },
    /// One that is free has no listing.
    #[serde(rename = "sleepwalker:artifact_published")]
    ArtifactPublished {
        id: EntryId,
        listing: Option<ListingId>,
        price: Usdc,
    },
    #[serde(rename = "sleepwalker:artifact_purchased")]
    ArtifactPurchased {
        id: EntryId,
        listing: ListingId,
        price: Usdc,
    },
    #[serde(rename = "sleepwalker:death_study_extracted")]
    DeathStudyExtracted {
        id: EntryId,
        deaths: u64,
    },
}

impl Happening {
    pub fn topic(&self) -> Topic {
        match self {
            Self::Tick { .. } => Topic::Heartbeat,
            Self::Episode { .. } | Self::Decision { .. } | Self::RegimeShift { .. } => Topic::Experience,
            Self::Insight { .. } | Self::Cycle { .. } | Self::Playbook { .. } => Topic::Curator,
            Self::Phase { .. } | Self::DivergenceAlert { .. } | Self::Death { .. } => Topic::Mortality,
            Self::Mood { .. } => Topic::Affect,
            Self::Dream { .. } | Self::Hypothesis { .. } => Topic::Dreams,
            Self::Patch { .. } | Self::Spoke { .. } => Topic::Lanes,
            Self::ProtocolStateUpdate { .. }
            | Self::BlockProcessed { .. }
            | Self::ChainAnomaly { .. }
            | Self::ProtocolDiscovered { .. }
            | Self::ScopeAdjusted { .. } => Topic::Chain,
            Self::ProbeFired { .. }
            | Self::PoolRegimeShift { .. }
            | Self::DreamTriggered { .. }
            | Self::ArtifactPublished { .. }
            | Self::ArtifactPurchased { .. }
            | Self::DeathStudyExtracted { .. } => Topic::Sleepwalker,
        }
    }
}
