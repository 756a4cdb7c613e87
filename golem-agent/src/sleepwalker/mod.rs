//! The Sleepwalker: probes over a chain's blocks, the artifacts that come of them, and the observatory's tools.

mod artifact;
mod book;
mod deaths;
mod flow;
mod mev;
mod probes;
mod record;
mod reflect;
mod replay;
mod strategy;
pub mod tools;
mod watch;
mod watcher;
mod words;

pub use artifact::{Artifact, ArtifactState, Judgement, Kept, Recipe, RecipeTest, Sales};
pub use book::set;
pub use deaths::{Fate, study};
pub use record::{Accuracy, Calibration, TrackRecord};
pub use reflect::reflect;
pub use replay::{Observed, PoolTotals, replay};
pub use strategy::{Price, Strategy, TEMPLATE};
pub use watcher::Watcher;
