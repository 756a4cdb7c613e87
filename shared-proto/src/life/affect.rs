//! How a golem feels.

use serde::{Deserialize, Serialize};

use crate::{grimoire::Pad, time::Timestamp};

/// An episode that was felt more strongly than this is a flashbulb memory, and never fades.
const FLASHBULB_FROM: f64 = 0.8;
/// An episode that was more surprising than this is felt as surprise, whatever else it was.
const SURPRISE_FROM: f64 = 0.8;
/// A feeling weaker than this has no name.
const NAMED_FROM: f64 = 0.1;

words! {
    /// One of Plutchik's eight.
    pub enum Emotion as "an emotion" {
        Joy = "joy",
        Trust = "trust",
        Anticipation = "anticipation",
        Anger = "anger",
        Fear = "fear",
        Disgust = "disgust",
        Sadness = "sadness",
        Surprise = "surprise",
    }
}

impl Pad {
    /// From 0 to 1.
    pub fn intensity(self) -> f64 {
        ((self.pleasure.powi(2) + self.arousal.powi(2) + self.dominance.powi(2)) / 3.0).sqrt()
    }

    pub fn is_flashbulb(self) -> bool {
        self.intensity() > FLASHBULB_FROM
    }

    /// By the signs of the axes. `surprise` is that of the episode, or 0 for a mood.
    pub fn emotion(self, surprise: f64) -> Option<Emotion> {
        Some(match (self.pleasure >= 0.0, self.arousal >= 0.0, self.dominance >= 0.0) {
            _ if surprise > SURPRISE_FROM => Emotion::Surprise,
            _ if self.intensity() < NAMED_FROM => return None,
            (true, true, true) => Emotion::Joy,
            (true, true, false) => Emotion::Trust,
            (true, false, _) => Emotion::Anticipation,
            (false, true, true) => Emotion::Anger,
            (false, true, false) => Emotion::Fear,
            (false, false, true) => Emotion::Disgust,
            (false, false, false) => Emotion::Sadness,
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Affect {
    pub mood: Pad,
    pub emotion: Option<Emotion>,
    /// The three mortality emotions, each from 0 to 1.
    pub economic_anxiety: f64,
    pub epistemic_vertigo: f64,
    pub stochastic_dread: f64,
    /// Ticks of distress that calm has not made up for. Enough of them call for an intensive dream.
    pub strain: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MoodPoint {
    pub tick: u64,
    pub at: Timestamp,
    pub mood: Pad,
    /// The episode that was felt most since the point before.
    pub trigger: Option<crate::ids::EntryId>,
}
