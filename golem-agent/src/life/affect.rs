//! Appraisal, mood, and the homeostasis that calls for an intensive dream.

use shared_proto::{
    grimoire::{Knowledge, Pad},
    ids::EntryId,
    life::{Happening, MoodPoint, Trait},
};

use super::{decide::USUAL_STAKES, rounded, state::Turn};
use crate::grimoire::valence_of;

/// How far each feeling draws the mood towards itself.
const MOOD_RATE: f64 = 0.1;
const ECONOMIC_ANXIETY: Pad = Pad { pleasure: -0.4, arousal: 0.6, dominance: -0.3 };
const EPISTEMIC_VERTIGO: Pad = Pad { pleasure: -0.5, arousal: 0.4, dominance: -0.5 };
const STOCHASTIC_DREAD: Pad = Pad { pleasure: -0.3, arousal: 0.7, dominance: -0.6 };
/// What a Sleepwalker feels once it has listed this many artifacts and nobody has bought one.
const FRUSTRATION: (u32, Pad) = (20, Pad { pleasure: -0.6, arousal: 0.5, dominance: -0.3 });
/// Dread is the chance of dying within this many ticks.
pub const DREAD_HORIZON: i32 = 2_000;
/// A mood is distress if it is this unpleasant and this aroused.
const DISTRESS: f64 = 0.25;
/// The strain that calls for an intensive dream.
pub const BREAKING_STRAIN: u32 = 10;
/// In ticks, the least between two points of the history; and the points that are kept.
const POINT_PERIOD: u64 = 10;
const POINTS: usize = 200;

fn axes(each: impl Fn(fn(Pad) -> f64) -> f64) -> Pad {
    let axis = |read| rounded(each(read).clamp(-1.0, 1.0));
    Pad {
        pleasure: axis(|it| it.pleasure),
        arousal: axis(|it| it.arousal),
        dominance: axis(|it| it.dominance),
    }
}

/// Pleasure is how it went, arousal how unexpected and weighty it was, and dominance whether it was foreseen.
pub fn appraise(knowledge: &Knowledge, hit: Option<bool>) -> Pad {
    let episode = knowledge.episode.as_deref();
    let stakes = episode.and_then(|it| it.importance).unwrap_or(USUAL_STAKES);
    let surprise = episode.and_then(|it| it.reflection.as_ref()?.surprise).unwrap_or(0.5);
    let (valence, force) = (f64::from(valence_of(knowledge)), 0.3 + 0.7 * stakes);
    let dominance = hit.map_or(valence, |hit| if hit { 0.6 } else { -1.0 }) * force;
    let feeling = Pad { pleasure: valence * force, arousal: (surprise + stakes - 0.7) / 1.3, dominance };
    axes(|axis| axis(feeling))
}

fn draw(mood: &mut Pad, towards: Pad) {
    *mood = axes(|axis| axis(*mood) + MOOD_RATE * (axis(towards) - axis(*mood)));
}

pub fn feel(turn: &mut Turn, episode: EntryId, feeling: Pad) {
    draw(&mut turn.life.now.affect.mood, feeling);
    if turn.life.work.trigger.is_none_or(|(_, most)| feeling.intensity() > most) {
        turn.life.work.trigger = Some((episode, feeling.intensity()));
    }
}

/// Each tick, the mood is drawn to its rest: the temperament, and what the clocks make it feel.
pub fn settle(turn: &mut Turn) {
    let (now, at) = (&mut turn.life.now, turn.at);
    let (affect, clocks) = (&mut now.affect, &now.mortality);
    affect.economic_anxiety = rounded((1.0 - 2.0 * clocks.economic).max(0.0));
    affect.epistemic_vertigo = rounded((4.0 * (0.5 - clocks.epistemic)).clamp(0.0, 1.0));
    affect.stochastic_dread = rounded(1.0 - (1.0 - clocks.hazard).powi(DREAD_HORIZON));
    let pulls = [
        (affect.economic_anxiety, ECONOMIC_ANXIETY),
        (affect.epistemic_vertigo, EPISTEMIC_VERTIGO),
        (affect.stochastic_dread, STOCHASTIC_DREAD),
        (f64::from(turn.life.work.triggers.unsold >= FRUSTRATION.0), FRUSTRATION.1),
        (now.self_memory.level(Trait::Cheer), Pad { pleasure: 0.3, ..Pad::default() }),
    ];
    draw(&mut affect.mood, axes(|axis| pulls.iter().map(|(strength, pad)| strength * axis(*pad)).sum()));

    let mood = affect.mood;
    let is_distress = mood.pleasure < -DISTRESS && mood.arousal > DISTRESS;
    affect.strain =
        if is_distress { affect.strain.saturating_add(1) } else { affect.strain.saturating_sub(1) };
    let moved = now.moods.last().map_or(1.0, |last| axes(|axis| axis(mood) - axis(last.mood)).intensity());
    if now.tick.is_multiple_of(POINT_PERIOD) && moved > 0.01 {
        now.moods.push(MoodPoint {
            tick: now.tick,
            at,
            mood,
            trigger: turn.life.work.trigger.take().map(|(id, _)| id),
        });
        now.moods.drain(..now.moods.len().saturating_sub(POINTS));
    }
    let emotion = mood.emotion(0.0);
    if std::mem::replace(&mut affect.emotion, emotion) != emotion {
        turn.tell(Happening::Mood { emotion, mood });
    }
}

/// Sleep takes the edge off. An intensive dream takes more, and relieves the strain.
pub fn soothe(turn: &mut Turn, is_intensive: bool) {
    let affect = &mut turn.life.now.affect;
    affect.mood.arousal = rounded(affect.mood.arousal * if is_intensive { 0.25 } else { 0.75 });
    if is_intensive {
        (affect.strain, turn.life.work.triggers.unsold) = (0, 0);
    }
}
