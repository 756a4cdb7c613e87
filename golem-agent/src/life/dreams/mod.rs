//! Dreams: replay, imagination and consolidation. What a dream suggests waits in the staging buffer.

mod hypotheses;
mod imagine;
mod threats;
mod triggers;

pub use hypotheses::{bequeath, review, test};
use shared_proto::{
    grimoire::{DecayClass, Kind, Knowledge, Provenance},
    ids::EntryId,
    life::{Dream, Happening, Phenotype},
};
pub use threats::review as review_threats;
pub use triggers::{Triggers, heed};

use super::{Body, affect, curator::Bench, observer, rounded, state::Turn};
use crate::error::Result;

/// In ticks.
const LEAST_GAP: u64 = 5;

pub struct Habits {
    pub threshold: f64,
    /// How much of the rise in pressure is the tick's load, and not the mere passing of time.
    load_weight: f64,
    /// A dream has room for 20 things: episodes to replay, ideas to imagine, and hypotheses to keep.
    room: [usize; 3],
}

pub fn habits(body: Body) -> Habits {
    match body.config.phenotype {
        Phenotype::Sleepwalker => Habits { threshold: 21.0, load_weight: 0.4, room: [7, 10, 3] },
        _ => Habits { threshold: 30.0, load_weight: 0.6, room: [9, 7, 4] },
    }
}

pub fn tire(turn: &mut Turn, load: f64) {
    let (sleep, Habits { threshold, load_weight, .. }) = (&mut turn.life.now.sleep, habits(turn.body));
    (sleep.pressure, sleep.threshold) =
        (rounded(sleep.pressure + (1.0 - load_weight) + load_weight * load), threshold);
}

fn is_distressed(turn: &Turn) -> bool {
    turn.life.now.affect.strain >= affect::BREAKING_STRAIN
}

/// It grows with the pressure, so that a dream that has been put off jumps the queue in the end.
pub fn urgency(turn: &Turn) -> Option<f64> {
    let now = &turn.life.now;
    let over = (now.sleep.pressure / now.sleep.threshold - 1.0).min(0.45);
    let urgency = if is_distressed(turn) || turn.life.work.triggers.call.is_some() {
        Some(0.95)
    } else {
        (over >= 0.0).then_some(0.5 + over)
    };
    urgency.filter(|_| now.tick >= now.sleep.last_tick + LEAST_GAP)
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn journal(turn: &mut Turn, dream: &Dream) -> Result<()> {
    let staged = turn.life.now.hypotheses.iter().filter(|it| dream.staged.contains(&it.id));
    let wonders: String = staged.map(|it| format!("\nUntested: {}", it.text)).collect();
    let mut page = Knowledge::new(format!(
        "{} {} replayed {}, staged {} and rehearsed {}.{wonders}",
        if dream.intensive { "Intensive dream" } else { "Dream" },
        dream.cycle,
        counted(dream.replayed.len(), "episode", "episodes"),
        counted(dream.staged.len(), "hypothesis", "hypotheses"),
        counted(dream.rehearsed.len(), "threat", "threats"),
    ));
    // It may quote what is local, or the playbook.
    (page.kind, page.decay_class, page.local) = (Kind::DreamJournal, DecayClass::Tactical, true);
    (page.sources, page.emotion) = (dream.replayed.clone(), Some(turn.life.now.affect.mood));
    page.metadata.insert("dream", &serde_json::to_string(dream)?)?;
    turn.changes.create(dream.id, Provenance::Dream, page);
    Ok(())
}

/// With nothing new to replay it sleeps without a dream, which costs nothing and leaves no page.
pub fn dream(turn: &mut Turn) -> Result<Option<Dream>> {
    let (grimoire, intensive, tick) = (turn.body.grimoire, is_distressed(turn), turn.life.now.tick);
    if let Some(trigger) = turn.life.work.triggers.call.take() {
        turn.tell(Happening::DreamTriggered { trigger });
    }
    turn.mind.is_dreaming = true;
    let room = habits(turn.body).room.map(|room| if intensive { 2 * room } else { room });
    let (since, until) = (turn.life.work.dreamed, turn.life.work.felt);
    (turn.life.now.sleep.pressure, turn.life.now.sleep.last_tick, turn.life.work.dreamed) =
        (0.0, tick, until);
    affect::soothe(turn, intensive);
    let mut replayed = Vec::new();
    for lived in grimoire.salient_between(since, until, room[0])? {
        replayed.extend(grimoire.find(lived.id)?);
    }
    if replayed.is_empty() {
        return Ok(None);
    }
    (turn.life.now.sleep.cycles, turn.life.work.has_news) = (turn.life.now.sleep.cycles + 1, true);

    let bench = Bench::load(grimoire)?;
    let ideas = imagine::ideas(turn, &bench, &replayed, room[1])?;
    let imagined = ideas.len();
    let staged = hypotheses::stage(turn, ideas, room[2]);
    let rehearsed = threats::rehearse(turn, &bench, &replayed, if intensive { 3 } else { 1 })?;
    let dream = Dream {
        id: EntryId::new(turn.at),
        cycle: turn.life.now.sleep.cycles,
        tick,
        at: turn.at,
        intensive,
        quality: rounded(
            (replayed.len() + imagined + staged.len()) as f64 / room.iter().sum::<usize>() as f64,
        ),
        replayed: replayed.iter().map(|episode| episode.id).collect(),
        imagined: imagined as u64,
        staged,
        rehearsed,
    };
    journal(turn, &dream)?;
    turn.tell(Happening::Dream { id: dream.id, cycle: dream.cycle, intensive });
    Ok(Some(dream))
}

impl Body<'_> {
    /// Has it dream now. No time passes.
    pub fn dream(self) -> Result<Option<Dream>> {
        self.live(|turn| {
            observer::observe(turn)?;
            dream(turn).inspect(|_| turn.record_any_news())
        })
    }
}
