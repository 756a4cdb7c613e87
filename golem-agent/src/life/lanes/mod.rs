//! The four lanes: whose turn it is, and what each remembers of itself.

mod birth;
mod distil;
mod memory;
mod review;

pub use birth::seed;
pub use distil::distil;
pub use review::problems;
use shared_proto::life::{Initiative, Lane, SelfMemory, Trait};

use super::state::Turn;

/// The urgency from which work jumps the queue.
const INTERRUPTS_FROM: f64 = 0.7;

pub fn at_birth() -> Vec<Initiative> {
    Lane::ALL.iter().map(|&lane| Initiative { lane, ready_at: 0, turns: 0, distilled_at: 0 }).collect()
}

/// Ticks until a lane is ready again.
fn recovery(lane: Lane, selves: &SelfMemory) -> u64 {
    let quickened = |ticks: f64, by: Trait| (ticks * (1.0 - 0.5 * selves.level(by))).round() as u64;
    match lane {
        Lane::Observer => 2,
        Lane::Curator => 4,
        Lane::Dreamer => quickened(6.0, Trait::Curiosity),
        _ => quickened(8.0, Trait::Sociability),
    }
}

/// Gives this tick's turn to the most urgent lane if any is urgent, else to the one that was ready first. Says
/// whether it has work.
pub fn next(turn: &mut Turn, urgency: fn(&Turn, Lane) -> Option<f64>) -> (Lane, bool) {
    let waiting: Vec<_> =
        turn.life.now.lanes.iter().map(|it| (it.lane, it.ready_at, urgency(turn, it.lane))).collect();
    let urgent = waiting.iter().filter(|(.., urgency)| *urgency >= Some(INTERRUPTS_FROM));
    let urgent = urgent.max_by(|a, b| a.2.unwrap_or_default().total_cmp(&b.2.unwrap_or_default()));
    let chosen =
        urgent.or(waiting.iter().min_by_key(|(_, ready_at, urgency)| (*ready_at, urgency.is_none())));
    let (lane, has_work) =
        chosen.map_or((Lane::Observer, false), |(lane, _, urgency)| (*lane, urgency.is_some()));
    let now = &mut turn.life.now;
    for initiative in now.lanes.iter_mut().filter(|it| it.lane == lane) {
        (initiative.ready_at, initiative.turns) =
            (now.tick + recovery(lane, &now.self_memory), initiative.turns + 1);
    }
    (lane, has_work)
}
