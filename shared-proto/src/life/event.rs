//! What happens in a life. Events name entries by id and hold none of their text, so forgetting leaves nothing here.

use serde::{Deserialize, Serialize};

use super::{DeathPhase, Emotion, HypothesisStatus, Lane, PatchStatus, Phase, Tier};
use crate::{
    grimoire::{Pad, Regime, Status},
    ids::EntryId,
    time::Timestamp,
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
        /// The snapshot, and then heartbeat, curator, mortality, affect and dreams.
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
    pub at: Timestamp,
    pub topic: Topic,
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
        }
    }
}
