//! How well a model has served, and what that does to its place among the others.

use serde::Serialize;

use crate::grimoire::ModelTally;

/// Decisions that it takes to judge a model.
const JUDGED_FROM: u32 = 50;
/// What is added to the relevance of a model whose effectiveness is over 0.7, and taken from one under 0.3.
pub(super) const NUDGE: f32 = 0.1;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelRecord {
    /// Decisions that it was used in.
    pub uses: u64,
    /// The mean quality of those, from 0 to 1, once there are 50.
    pub effectiveness: Option<f64>,
    /// What that adds to its relevance.
    pub boost: f32,
    /// The sum over the decisions that gave one, in US dollars.
    pub pnl: Option<f64>,
}

impl ModelRecord {
    /// More uses do not raise it further, or a poor model that is often used would earn the boost.
    pub(crate) fn of(tally: &ModelTally) -> Self {
        let effectiveness = (tally.uses >= JUDGED_FROM).then(|| (tally.quality * 1e9).round() / 1e9);
        let boost = match effectiveness {
            Some(good) if good > 0.7 => NUDGE,
            Some(poor) if poor < 0.3 => -NUDGE,
            _ => 0.0,
        };
        Self { uses: tally.uses.into(), effectiveness, boost, pnl: tally.pnl }
    }
}
