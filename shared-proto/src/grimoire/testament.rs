//! What a golem leaves behind.

use serde::{Deserialize, Serialize};

use super::{Pad, Stamp};
use crate::{
    ids::{EntryId, GolemId, GolemName},
    life::Settlement,
    money::Usdc,
    time::Timestamp,
};

/// A golem's last word. It cites entries by id, so that forgetting one leaves no copy of its text here.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Testament {
    pub stamp: Stamp,
    pub golem: GolemId,
    pub name: GolemName,
    pub generation: u32,
    pub born_at: Timestamp,
    pub died_at: Timestamp,
    /// What killed it.
    pub cause: String,
    /// What it learned.
    pub learned: Vec<EntryId>,
    /// What it got wrong.
    pub wrong: Vec<EntryId>,
    /// What it suspects.
    pub suspected: Vec<EntryId>,
    /// Its advice to a successor: last words, and warnings that still stand.
    pub advice: Vec<EntryId>,
    /// What kind of successor it recommends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recommendation: Option<String>,
    /// Its moods, oldest first.
    pub emotional_arc: Vec<(Timestamp, Pad)>,
    /// Entries in its Grimoire at the end.
    pub entries: u64,
    /// What it paid Styx in its life.
    pub spent: Usdc,
    /// How its affairs and its clocks stood, if its heart ever beat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settlement: Option<Settlement>,
}

impl Testament {
    pub fn cited(&self) -> impl Iterator<Item = EntryId> + '_ {
        [&self.learned, &self.wrong, &self.suspected, &self.advice].into_iter().flatten().copied()
    }
}
