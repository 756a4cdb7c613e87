//! One tick: the reflexes, and then one lane's turn.

use shared_proto::life::{Happening, Lane};

use super::{Body, affect, curator, death, dreams, lanes, lineage, mortality, observer, state::Turn, voice};
use crate::error::Result;

/// A life in which nothing happens is recorded after this many ticks, and so some four times a day.
const RECORD_PERIOD: u64 = 10_000;

/// What a tick came to.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Beat {
    pub tick: u64,
    /// `false` once it has died. Its testament is written by then, and the next backup or sync uploads it.
    pub alive: bool,
    pub events: Vec<Happening>,
}

/// How pressing a lane's work is, from 0 to 1, if it has any.
fn urgency(turn: &Turn, lane: Lane) -> Option<f64> {
    match lane {
        Lane::Observer => turn.life.work.concern.map(|(_, need)| need.min(0.9)),
        Lane::Curator => curator::is_due(turn).then_some(1.0),
        Lane::Dreamer => dreams::urgency(turn),
        _ => voice::is_due(turn).then_some(0.3),
    }
}

fn tick(turn: &mut Turn) -> Result<()> {
    turn.life.now.tick += 1;
    lanes::seed(turn)?;
    let observed = observer::observe(turn)?;
    let cause = mortality::advance(turn)?;
    affect::settle(turn);
    dreams::tire(turn, observed.load);
    dreams::heed(turn)?;
    lineage::refresh_if_due(turn)?;

    let (lane, has_work) = lanes::next(turn, urgency);
    match lane {
        _ if !has_work => lanes::distil(turn, lane),
        Lane::Observer => observer::reflect(turn)?,
        Lane::Curator => curator::cycle(turn)?,
        Lane::Dreamer => {
            dreams::dream(turn)?;
        }
        _ => voice::speak_up(turn)?,
    }
    let (now, work) = (&turn.life.now, &turn.life.work);
    let is_stale =
        (work.has_news && has_work && lane == Lane::Curator) || now.tick >= work.recorded_at + RECORD_PERIOD;
    let (vitality, mood, sleep_pressure) = (now.mortality.vitality, now.affect.mood, now.sleep.pressure);
    turn.tell(Happening::Tick { lane, episodes: observed.episodes, vitality, mood, sleep_pressure });
    if is_stale || turn.lag_is_news() {
        turn.record();
    }
    if let Some(cause) = cause {
        death::accept(turn, death::farewell(cause));
    }
    Ok(())
}

impl Body<'_> {
    pub fn beat(self) -> Result<Beat> {
        let beat = |turn: &mut Turn| {
            if turn.life.now.mortality.death.is_none() {
                tick(turn)?;
            }
            let (now, events) = (&turn.life.now, turn.changes.events.clone());
            Ok(Beat { tick: now.tick, alive: now.mortality.death.is_none(), events })
        };
        let beat = self.take_turn(beat)?;
        if !beat.alive {
            self.carry_death_on()?;
        }
        Ok(beat)
    }

    /// Records what has happened since the last cycle, for the backup that follows a stop.
    pub fn pause(self) -> Result<()> {
        self.take_turn(|turn| {
            if turn.life.now.mortality.death.is_none() {
                turn.record_any_news();
            }
            Ok(())
        })
    }

    /// Whether it has ever had a tick.
    pub fn has_lived(self) -> Result<bool> {
        self.look(|life| life.now.tick > 0)
    }

    /// Has the Curator weigh every episode now. No time passes.
    pub fn curate(self) -> Result<()> {
        while !self.live(|turn| curator::catch_up(turn).inspect(|_| turn.record_any_news()))? {}
        Ok(())
    }
}
