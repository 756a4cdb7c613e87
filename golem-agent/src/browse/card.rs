//! As much of an entry as lists, filters and ranking need.

use shared_proto::{
    grimoire::{CausalLink, EpisodeType, Kind, Pad, Provenance, Severity, Status, Warning},
    ids::EntryId,
    life::{Emotion, label},
    time::Timestamp,
};
use shared_search::tokeniser::fold;

use crate::grimoire::{Entry, Tallied};

/// More than a row of a wide terminal can show.
const EXCERPT_CHARS: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    Episodes,
    Insights,
    Heuristics,
    Warnings,
    Dreams,
}

impl Category {
    pub const ALL: [Self; 5] =
        [Self::Episodes, Self::Insights, Self::Heuristics, Self::Warnings, Self::Dreams];

    fn of(kind: Kind) -> Self {
        match kind {
            Kind::Episode | Kind::RegimeShift => Self::Episodes,
            Kind::Heuristic | Kind::StrategyFragment => Self::Heuristics,
            Kind::Warning => Self::Warnings,
            Kind::DreamJournal => Self::Dreams,
            _ => Self::Insights,
        }
    }

    pub fn name(self) -> &'static str {
        ["episodes", "insights", "heuristics", "warnings", "dreams"][self as usize]
    }
}

#[derive(Debug, PartialEq)]
pub struct Card {
    pub id: EntryId,
    pub kind: Kind,
    pub category: Category,
    pub status: Status,
    pub provenance: Provenance,
    pub excerpt: String,
    pub domain: Option<String>,
    pub at: Timestamp,
    pub confidence: f64,
    pub feeling: Option<Pad>,
    pub emotion: Option<Emotion>,
    pub pnl: Option<f64>,
    pub activations: u64,
    pub confirmations: u64,
    pub contradictions: u64,
    pub episode_type: Option<EpisodeType>,
    pub tick: Option<u64>,
    pub sources: Vec<EntryId>,
    pub warning: Option<Box<Warning>>,
    pub link: Option<Box<CausalLink>>,
    /// The domain as it is compared.
    pub(super) domain_label: String,
    /// What a search looks in.
    pub(super) folded: String,
}

impl From<Tallied> for Card {
    fn from(tallied: Tallied) -> Self {
        let Tallied { entry, written_at, confirmations, contradictions, activations, pnl } = tallied;
        let Entry { id, knowledge, provenance, .. } = entry;
        let folded = fold(&knowledge.texts().join("\n"));
        let episode = knowledge.episode.as_deref();
        let surprise = episode.and_then(|it| it.reflection.as_ref()?.surprise).unwrap_or_default();
        Self {
            id,
            kind: knowledge.kind,
            category: Category::of(knowledge.kind),
            status: knowledge.status,
            provenance,
            excerpt: knowledge.content.trim_start().chars().take(EXCERPT_CHARS).collect(),
            at: knowledge.created_at.map_or(written_at, |created| created.min(written_at)),
            confidence: knowledge.confidence,
            feeling: knowledge.emotion,
            emotion: knowledge.emotion.and_then(|feeling| feeling.emotion(surprise)),
            pnl: pnl.or(episode.and_then(|it| it.outcome.as_ref()?.pnl)),
            activations,
            confirmations,
            contradictions,
            episode_type: episode.and_then(|it| it.episode_type),
            tick: episode.and_then(|it| it.tick),
            domain_label: knowledge.domain.as_deref().map(label).unwrap_or_default(),
            domain: knowledge.domain,
            sources: knowledge.sources,
            warning: knowledge.warning,
            link: knowledge.causal_link,
            folded,
        }
    }
}

impl Card {
    pub fn severity(&self) -> Severity {
        self.warning.as_ref().and_then(|it| it.severity).unwrap_or(Severity::Medium)
    }

    /// Of a warning.
    pub fn stands(&self, now: Timestamp) -> bool {
        self.status == Status::Active && self.warning.as_ref().is_none_or(|it| it.is_active(now))
    }

    pub fn is_flashbulb(&self) -> bool {
        self.feeling.is_some_and(Pad::is_flashbulb)
    }
}
