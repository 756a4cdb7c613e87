//! A life's state, and the turns that change it: one process at a time, and each turn whole or not at all.

use std::{collections::BTreeMap, mem::take};

use serde::{Deserialize, Serialize};
use shared_proto::{
    grimoire::Regime,
    ids::EntryId,
    life::{Death, DeathPhase, Happening, Perception, Settlement, Snapshot},
    money::Usdc,
    time::Timestamp,
};

use super::{
    Body, PERCEPTION,
    curator::{self, Bench, Trial},
    dreams, lanes,
    mind::Mind,
    mortality,
    voice::Occasion,
};
use crate::{
    error::Result,
    grimoire::{Change, Changes, Farewell},
};

/// The notes that hold it. The parts that are large and seldom change have their own.
const REVISION: &str = "life.revision";
const CORE: &str = "life";
const MOODS: &str = "life.moods";
const DREAMS: &str = "life.dreams";
const SELVES: &str = "life.selves";
const LINEAGE: &str = "life.lineage";
const TRIALS: &str = "life.trials";

/// Where each part has got to. It is not backed up, and a restored golem starts it afresh.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Workings {
    /// The places of the last episodes that were felt, weighed and dreamed of.
    pub felt: i64,
    pub curated: i64,
    pub dreamed: i64,
    /// The last event of which decisions were counted.
    pub counted: u64,
    pub next_cycle: u64,
    /// A regime that episodes have begun to name, and how many in a row have.
    pub new_regime: Option<(Regime, u32)>,
    pub shifted_at: Option<u64>,
    /// The episode that most needs thought, and how much.
    pub concern: Option<(EntryId, f64)>,
    /// The episode felt most since the last point of the mood's history, and how much.
    pub trigger: Option<(EntryId, f64)>,
    pub to_say: Vec<Occasion>,
    pub triggers: dreams::Triggers,
    pub spoke_at: Option<u64>,
    /// In all of its life, and the mark up to which that is counted.
    pub spent: (Usdc, i64),
    /// Something has happened that the record of this life lacks.
    pub has_news: bool,
    pub recorded_at: u64,
    pub farewell: Option<Farewell>,
}

#[derive(Clone)]
pub struct Life {
    pub now: Snapshot,
    pub work: Workings,
    /// Of each finding and hypothesis.
    pub trials: BTreeMap<EntryId, Trial>,
    /// Tells whether another process has taken a turn. `None` until it is first stored.
    revision: Option<u64>,
}

impl Life {
    /// As it is stored, or as a backup recorded it, or newborn.
    fn load(body: Body) -> Result<Self> {
        // The revision comes first: if a turn commits meanwhile, what is read here is known to be stale.
        let (grimoire, revision) = (body.grimoire, body.grimoire.note(REVISION)?);
        let mut life = match grimoire.note::<Option<(Snapshot, Workings)>>(CORE)? {
            Some((mut now, work)) => {
                (now.moods, now.self_memory) = (grimoire.note(MOODS)?, grimoire.note(SELVES)?);
                ((now.hypotheses, now.threats), now.lineage) =
                    (grimoire.note(DREAMS)?, grimoire.note(LINEAGE)?);
                Self { now, work, trials: grimoire.note(TRIALS)?, revision }
            }
            None => Self::begin(body, grimoire.recorded_life()?)?,
        };
        if let Some(testament) = grimoire.own_testament()?.filter(|_| life.now.mortality.death.is_none()) {
            life.now.mortality.death =
                Some(Death { cause: testament.cause, phase: DeathPhase::Legacy, at: testament.died_at });
        }
        Ok(life)
    }

    fn begin(body: Body, recorded: Option<Snapshot>) -> Result<Self> {
        let past = body.grimoire.past_experience()?;
        let mut now = recorded.unwrap_or_else(|| {
            let mut newborn = Snapshot::default();
            (newborn.mortality, newborn.lanes) = (mortality::at_birth(), lanes::at_birth());
            newborn.sleep.threshold = dreams::habits(body).threshold;
            newborn
        });
        (now.mortality.death, now.chain) = (None, None);
        curator::count(&mut now.curator, &Bench::load(body.grimoire)?);
        let spent =
            now.mortality.means.map_or(Usdc::ZERO, |means| means.first.saturating_sub(means.remaining));
        let mark = if now.tick > 0 { body.state.spent_after(0)?.1 } else { 0 };
        let work = Workings {
            felt: past,
            curated: past,
            dreamed: past,
            spent: (spent, mark),
            recorded_at: now.tick,
            ..Workings::default()
        };
        Ok(Self { now, work, trials: BTreeMap::new(), revision: None })
    }

    /// Notes the parts that differ from `before`.
    fn store(&mut self, before: &Self, changes: &mut Changes) -> Result<()> {
        let (is_new, was, now) = (before.revision.is_none(), &before.now, &mut self.now);
        let large = (
            take(&mut now.moods),
            (take(&mut now.hypotheses), take(&mut now.threats)),
            take(&mut now.self_memory),
            take(&mut now.lineage),
        );
        changes.note(CORE, &(&now, &self.work))?;
        (now.moods, (now.hypotheses, now.threats), now.self_memory, now.lineage) = large;
        if is_new || now.moods.last() != was.moods.last() {
            changes.note(MOODS, &now.moods)?;
        }
        if is_new || now.hypotheses != was.hypotheses || now.threats != was.threats {
            changes.note(DREAMS, &(&now.hypotheses, &now.threats))?;
        }
        if is_new || now.self_memory != was.self_memory {
            changes.note(SELVES, &now.self_memory)?;
        }
        if is_new || now.lineage != was.lineage {
            changes.note(LINEAGE, &now.lineage)?;
        }
        if is_new || self.trials != before.trials {
            changes.note(TRIALS, &self.trials)?;
        }
        self.revision = Some(u64::from_be_bytes(shared_proto::random()));
        changes.note(REVISION, &self.revision)
    }
}

/// One change of a life, in the making.
pub struct Turn<'a> {
    pub body: Body<'a>,
    pub life: Life,
    pub mind: Mind<'a>,
    pub changes: Changes,
    pub at: Timestamp,
    /// Set, it ends the life.
    pub testament: Option<(Farewell, Option<Settlement>)>,
}

impl Turn<'_> {
    pub fn tell(&mut self, what: Happening) {
        self.changes.events.push(what);
    }

    /// Puts the life as it is now in the Grimoire, and so in the next backup.
    pub fn record(&mut self) {
        (self.life.work.has_news, self.life.work.recorded_at) = (false, self.life.now.tick);
        self.life.now.chain = self.body.grimoire.note(PERCEPTION).unwrap_or_default();
        self.changes.list.push(Change::Life(Box::new(self.life.now.clone())));
    }

    /// Whether it has fallen behind its chain, or caught up, since the last record.
    pub fn lag_is_news(&self) -> bool {
        let now: Option<Perception> = self.body.grimoire.note(PERCEPTION).unwrap_or_default();
        now.map(|it| it.stale) != self.life.now.chain.as_ref().map(|it| it.stale)
    }

    pub fn record_any_news(&mut self) {
        if self.life.work.has_news {
            self.record();
        }
    }

    /// For a part whose failure must not undo the rest of the turn.
    pub fn or_notice<T>(&self, what: &str, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.body.config.events.notice(format!("{what}: {error}."))).ok()
    }
}

impl<'a> Body<'a> {
    /// Reads it, and waits for no turn.
    pub(super) fn look<T>(self, read: impl FnOnce(&Life) -> T) -> Result<T> {
        let mut kept = self.faculties.life.borrow_mut();
        let revision: Option<u64> = self.grimoire.note(REVISION)?;
        let life = kept.take().filter(|life| revision.is_some() && life.revision == revision);
        Ok(read(kept.insert(life.map_or_else(|| Life::load(self), Ok)?)))
    }

    pub fn snapshot(self) -> Result<Snapshot> {
        self.grimoire.at_once(|| {
            let mut snapshot = self.look(|life| life.now.clone())?;
            (snapshot.sequence, snapshot.mortality.mortal) =
                (self.grimoire.last_event()?, self.config.life.mortal);
            snapshot.chain = self.grimoire.note(PERCEPTION)?;
            Ok(snapshot)
        })
    }

    pub(super) fn take_turn<T>(self, work: impl FnOnce(&mut Turn<'a>) -> Result<T>) -> Result<T> {
        let _alone = self.config.home.turn("living")?;
        let (life, mind, at) = (self.look(Life::clone)?, Mind::new(self), self.config.clock.now());
        let mut turn = Turn { body: self, life, mind, changes: Changes::default(), at, testament: None };
        let result = work(&mut turn)?;
        let Turn { mut life, mut changes, testament, .. } = turn;
        self.look(|before| life.store(before, &mut changes))??;
        match testament {
            None => self.grimoire.commit(changes, life.now.tick)?,
            Some((farewell, settlement)) => {
                self.grimoire.write_testament(farewell, self.state.spent(at)?.total, settlement, changes)?;
            }
        }
        self.faculties.life.replace(Some(life));
        Ok(result)
    }

    /// Commits what needs no turn, as of the last tick.
    pub fn commit(self, changes: Changes) -> Result<()> {
        if changes.list.is_empty() && changes.events.is_empty() {
            return Ok(());
        }
        self.grimoire.commit(changes, self.look(|life| life.now.tick)?)
    }

    /// A turn that only a living golem takes.
    pub(super) fn live<T>(self, work: impl FnOnce(&mut Turn<'a>) -> Result<T>) -> Result<T> {
        self.take_turn(|turn| {
            self.grimoire.check_learns()?;
            lanes::seed(turn)?;
            work(turn)
        })
    }
}
