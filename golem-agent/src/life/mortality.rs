//! The three clocks, vitality and phases.

use serde::{Deserialize, Serialize};
use shared_proto::{
    ids::Bytes32,
    life::{Happening, Means, Mortality, Phase},
    money::Usdc,
};

use super::{Body, rounded, state::Turn, voice};
use crate::{error::Result, grimoire::Changes, home::LEAST_RESERVE};

const FUNDS: &str = "life.funds";

/// How far each prediction moves the epistemic clock.
const FITNESS_RATE: f64 = 0.01;
/// It is senescent after this many ticks in a row under this fitness.
const SENESCENCE: (u64, f64) = (500, 0.35);
/// The vitality from which each phase holds, and how much more it takes to rise to it.
const PHASES: [(Phase, f64); 4] =
    [(Phase::Thriving, 0.7), (Phase::Stable, 0.5), (Phase::Conservation, 0.3), (Phase::Declining, 0.1)];
const HYSTERESIS: f64 = 0.05;

/// A clock that has run out.
#[derive(Clone, Copy)]
pub enum Cause {
    Economic,
    Epistemic,
    Stochastic,
}

impl Cause {
    pub const ALL: [Self; 3] = [Self::Economic, Self::Epistemic, Self::Stochastic];
}

/// What Styx last said that the golem can pay with.
#[derive(Default, Serialize, Deserialize)]
enum Reading {
    #[default]
    Unknown,
    /// The server charges nothing.
    Free,
    Funds(Usdc),
}

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn hazard(tick: u64, fitness: f64) -> f64 {
    ((1e-6 + 1e-8 * (0.000_05 * tick as f64).exp()) * (3.0 - 2.0 * fitness)).min(0.001)
}

fn vitality(tick: u64, economic: f64, fitness: f64) -> f64 {
    logistic(10.0 * (economic - 0.3))
        * logistic(8.0 * (fitness - 0.4))
        * (1.0 - 0.3 * tick as f64 / 200_000.0).max(0.0)
}

fn phase(vitality: f64, was: Phase) -> Phase {
    let holds =
        |(phase, from): &&(Phase, f64)| vitality >= from + if *phase > was { HYSTERESIS } else { 0.0 };
    PHASES.iter().find(holds).map_or(Phase::Terminal, |(phase, _)| *phase)
}

/// From 0 to 1. It is the same each time for a tick, so that no restart rolls again.
fn roll(seed: &[u8], tick: u64) -> f64 {
    let digest = Bytes32::sha256([seed, &tick.to_be_bytes()].concat()).0;
    digest[..6].iter().fold(0.0, |sum, byte| sum * 256.0 + f64::from(*byte)) / 256_f64.powi(6)
}

pub fn at_birth() -> Mortality {
    let mut clocks = Mortality::default();
    (clocks.economic, clocks.epistemic) = (1.0, 0.5);
    (clocks.hazard, clocks.vitality) = (hazard(0, 0.5), rounded(vitality(0, 1.0, 0.5)));
    clocks
}

pub fn score(turn: &mut Turn, hit: bool) {
    let fitness = &mut turn.life.now.mortality.epistemic;
    *fitness += FITNESS_RATE * (f64::from(hit) - *fitness);
}

fn reserve(first: Usdc) -> Usdc {
    LEAST_RESERVE.max(Usdc::from_micros(first.micros() / 50))
}

/// And whether they are known to be so now.
fn means(turn: &mut Turn) -> Result<Option<(Means, bool)>> {
    let (Body { grimoire, state, config, .. }, spent) = (turn.body, &mut turn.life.work.spent);
    let (more, mark) = state.spent_after(spent.1)?;
    *spent = (spent.0.saturating_add(more), mark);
    let (first, remaining) =
        match (grimoire.note(FUNDS)?, config.life.endowment, turn.life.now.mortality.means) {
            (Reading::Free, ..) => return Ok(None),
            (_, Some(endowment), _) => (endowment, endowment.saturating_sub(spent.0)),
            (Reading::Unknown, _, was) => return Ok(was.map(|was| (was, false))),
            // It starts once there is something to live on.
            (Reading::Funds(funds), _, None) if funds <= reserve(funds) => return Ok(None),
            (Reading::Funds(funds), _, was) => (was.map_or(funds, |was| was.first), funds),
        };
    Ok(Some((Means { first, remaining, reserve: reserve(first) }, true)))
}

/// Moves the clocks by one tick, and gives the one that ends a mortal golem's life, if any does.
pub fn advance(turn: &mut Turn) -> Result<Option<Cause>> {
    let ((means, is_current), tick, settings) =
        (means(turn)?.unzip(), turn.life.now.tick, &turn.body.config.life);
    let clocks = &mut turn.life.now.mortality;
    let share =
        |means: Means| (means.remaining.micros() as f64 / means.first.micros().max(1) as f64).min(1.0);
    (clocks.mortal, clocks.means, clocks.economic) =
        (settings.mortal, means, rounded(means.map_or(1.0, share)));
    clocks.senescent_ticks = if clocks.epistemic < SENESCENCE.1 { clocks.senescent_ticks + 1 } else { 0 };
    clocks.hazard = hazard(tick, clocks.epistemic);
    clocks.vitality = rounded(vitality(tick, clocks.economic, clocks.epistemic));

    let seed = settings.seed.map_or(turn.body.id.0.to_vec(), |seed| seed.to_be_bytes().to_vec());
    let cause = [
        (
            Cause::Economic,
            is_current == Some(true) && means.is_some_and(|means| means.remaining <= means.reserve),
        ),
        (Cause::Epistemic, clocks.senescent_ticks >= SENESCENCE.0),
        (Cause::Stochastic, roll(&seed, tick) < clocks.hazard),
    ];
    let (from, to) = (clocks.phase, phase(clocks.vitality, clocks.phase));
    if from != to {
        (clocks.phase, clocks.phase_since, turn.life.work.has_news) = (to, tick, true);
        turn.tell(Happening::Phase { from, to });
        if to < from.min(Phase::Stable) {
            voice::queue(turn, voice::Occasion::Failing);
        }
    }
    Ok(cause.into_iter().find(|(_, has_run_out)| *has_run_out && settings.mortal).map(|(cause, _)| cause))
}

impl Body<'_> {
    /// Keeps what the golem can pay with, or `None` if the server is free.
    pub fn note_funds(self, funds: Option<Usdc>) -> Result<()> {
        self.note_reading(&funds.map_or(Reading::Free, Reading::Funds))
    }

    /// Forgets a reading that would end its life, since it may have been given more during a pause. Gives whether it did.
    pub fn doubt_funds(self) -> Result<bool> {
        let reserve = self.look(|life| life.now.mortality.means.map(|means| means.reserve))?;
        let is_fatal = self.config.life.mortal
            && matches!(self.grimoire.note(FUNDS)?, Reading::Funds(funds) if Some(funds) <= reserve);
        if is_fatal {
            self.note_reading(&Reading::Unknown)?;
        }
        Ok(is_fatal)
    }

    fn note_reading(self, reading: &Reading) -> Result<()> {
        let mut changes = Changes::default();
        changes.note(FUNDS, reading)?;
        self.grimoire.commit(changes, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vitality_and_hazard_follow_their_formulas() {
        assert_eq!(
            [vitality(0, 1.0, 0.5), vitality(0, 0.3, 0.4), vitality(200_000, 0.3, 0.4)].map(rounded),
            [0.6893, 0.25, 0.175]
        );
        assert_eq!((vitality(700_000, 1.0, 1.0), hazard(400_000, 1.0)), (0.0, 0.001));
        assert!((hazard(0, 0.5) - 2.02e-6).abs() < 1e-12);
    }

    #[test]
    fn rising_takes_more_than_staying() {
        let phases = [
            (0.72, Phase::Stable),
            (0.76, Phase::Stable),
            (0.72, Phase::Thriving),
            (0.52, Phase::Terminal),
            (0.09, Phase::Stable),
        ];
        assert_eq!(
            phases.map(|(vitality, was)| phase(vitality, was)),
            [Phase::Stable, Phase::Thriving, Phase::Thriving, Phase::Conservation, Phase::Terminal]
        );
    }
}
