//! A golem's lanes, and what each remembers of itself.

use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

words! {
    /// One of the four parts of a golem that take turns.
    pub enum Lane as "a lane" {
        Observer = "observer",
        Curator = "curator",
        Dreamer = "dreamer",
        Voice = "voice",
    }
}

words! {
    /// What sort of thing a lane remembers of itself.
    #[derive(Default)]
    pub enum NoteKind as "a kind of note" {
        #[default]
        Lesson = "lesson",
        Value = "value",
        Goal = "goal",
    }
}

words! {
    /// One side of a temperament.
    pub enum Trait as "a trait" {
        /// Decisions escalate sooner.
        Caution = "caution",
        /// The dreamer's turns come sooner, and dreams try longer shots.
        Curiosity = "curiosity",
        /// The voice speaks more often.
        Sociability = "sociability",
        /// The mood comes to rest at a higher pleasure.
        Cheer = "cheer",
    }
}

impl Trait {
    /// Whose patches move it.
    pub fn lane(self) -> Lane {
        match self {
            Self::Caution => Lane::Observer,
            Self::Curiosity => Lane::Dreamer,
            Self::Sociability | Self::Cheer => Lane::Voice,
        }
    }
}

words! {
    /// Who asks for a patch.
    pub enum Petitioner as "a petitioner" {
        /// The lane itself.
        Lane = "lane",
        Owner = "owner",
        /// The owner's documents, at birth.
        Birth = "birth",
    }
}

words! {
    /// What the review made of a patch.
    pub enum PatchStatus as "a status of a patch" {
        /// It waits for the owner.
        Pending = "pending",
        Accepted = "accepted",
        Refused = "refused",
    }
}

/// A lane's place in the queue.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Initiative {
    pub lane: Lane,
    /// With nothing urgent, the lane for which this is earliest has the next turn.
    pub ready_at: u64,
    pub turns: u64,
    /// When it last looked over its own memory.
    pub distilled_at: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SelfNote {
    /// That of the patch that made it.
    pub id: u64,
    pub lane: Lane,
    pub kind: NoteKind,
    pub text: String,
}

/// The one thing that a patch does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Amendment {
    Add {
        kind: NoteKind,
        text: String,
    },
    Remove {
        note: u64,
    },
    Nudge {
        #[serde(rename = "trait")]
        which: Trait,
        by: f64,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    pub id: u64,
    pub lane: Lane,
    pub from: Petitioner,
    pub amendment: Amendment,
    pub status: PatchStatus,
    /// The reviewer's.
    pub reason: String,
    pub tick: u64,
}

/// How a golem goes about its work. It holds no facts and no strategy.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SelfMemory {
    /// When it was seeded, which is done once.
    pub seeded_at: Option<Timestamp>,
    /// Each from -1 to 1. One that is missing is 0.
    pub temperament: std::collections::BTreeMap<Trait, f64>,
    pub notes: Vec<SelfNote>,
    /// The latest, oldest first, and all that are pending.
    pub patches: Vec<Patch>,
}

impl SelfMemory {
    pub fn level(&self, which: Trait) -> f64 {
        self.temperament.get(&which).copied().unwrap_or_default()
    }

    pub fn of(&self, lane: Lane) -> impl Iterator<Item = &SelfNote> {
        self.notes.iter().filter(move |note| note.lane == lane)
    }
}
