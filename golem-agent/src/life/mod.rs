//! How a golem turns experience into judgement. Each part works by rules, and asks the Reasoner where one is set.

mod affect;
mod curator;
mod death;
mod decide;
mod dreams;
mod forecast;
mod heart;
mod lanes;
mod lineage;
mod mind;
mod models;
mod mortality;
mod observer;
mod reporting;
mod state;
mod voice;

use std::cell::{Cell, RefCell};

pub use affect::DREAD_HORIZON;
pub use death::stock_advice;
pub use decide::settles;
pub use heart::Beat;
pub use lanes::problems;
pub use mind::{Mind, is_faithful};
pub use models::{Library, MentalModel, ModelIndex, ModelRecord, Scaffold, Scaffolds};
use shared_proto::{
    ids::{GolemId, GolemName},
    money::Usdc,
    time::Timestamp,
};
pub use voice::Utterance;

use crate::{grimoire::Grimoire, home::Config, styx::State};

/// The note in which a Sleepwalker's watcher leaves what it perceives, for the snapshot.
pub const PERCEPTION: &str = "life.perception";

/// What one handle on a golem keeps from call to call.
#[derive(Default)]
pub struct Faculties {
    life: RefCell<Option<state::Life>>,
    models: RefCell<Option<(Library, ModelIndex)>>,
    /// After a failure: until when it is left alone, and how long that is.
    reasoner_rest: Cell<Option<(Timestamp, std::time::Duration)>>,
    /// What is left of a cap on the Reasoner, besides the budgets.
    pub purse: Cell<Option<Usdc>>,
}

/// All that a life is lived with.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub id: GolemId,
    pub name: &'a GolemName,
    pub config: &'a Config,
    pub grimoire: &'a Grimoire,
    pub state: &'a State,
    pub faculties: &'a Faculties,
}

/// To four places, which is all that any figure of a life means.
fn rounded(value: f64) -> f64 {
    // The sum makes 0 of -0.
    (value * 1e4).round() / 1e4 + 0.0
}

/// The start of a text, on one line.
fn excerpt(text: &str, most_chars: usize) -> String {
    let line = text.split_whitespace().take(most_chars).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most_chars) {
        Some(_) => line.chars().take(most_chars - 1).chain(['…']).collect(),
        None => line,
    }
}
