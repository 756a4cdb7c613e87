//! A golem as a Sleepwalker: it observes, reflects and publishes, and never acts on a chain.

mod shop;

use std::{
    fs::File,
    io::{self, Seek},
    path::Path,
    sync::Mutex,
    time::{Duration, Instant},
};

use shared_proto::{
    ids::EntryId,
    life::{Perception, Phenotype},
    money::Usdc,
};

use super::{Golem, RunOptions, pace::BackOff, pocket::Pocket};
use crate::{
    chain::{CorticalState, Reader},
    error::{AtPath, Error, ErrorKind, Result},
    home::Lease,
    sleepwalker::{self, Kept, Observed, Strategy, TrackRecord, Watcher},
};

/// The least time between two looks at a chain, and the longest that a wait takes to notice a stop.
const LEAST_INTERVAL: Duration = Duration::from_millis(100);
/// How often a run looks for sales, reviews and deaths.
const ROUND: Duration = Duration::from_secs(600);

/// The sole right to follow a golem's chain, for a program that sets the pace itself.
pub struct Sleepwalker<'a> {
    golem: &'a Golem,
    strategy: Strategy,
    watcher: Watcher,
    cortex: CorticalState,
    _lease: Lease,
}

impl Sleepwalker<'_> {
    /// Observes up to the head, reflects, and lists what is due. If the node is away it fails, and publishes nothing stale.
    pub fn step(&mut self) -> Result<Perception> {
        let Self { golem, strategy, watcher, cortex, .. } = self;
        while !watcher.observe(golem.body(), strategy, cortex)? {}
        let now = cortex.read();
        sleepwalker::reflect(golem.body(), strategy, Some(&now))?;
        golem.stock_shop(strategy, !now.stale).map(|()| now)
    }
}

/// Says a failure once, until another comes or it is over.
#[derive(Default)]
struct Complaint(Option<String>);

impl Complaint {
    fn make<T>(&mut self, golem: &Golem, what: &str, outcome: Result<T>) -> Option<T> {
        let why = outcome.as_ref().err().map(ToString::to_string);
        if let Some(why) = why.as_ref().filter(|_| why != self.0) {
            golem.config.events.notice(format!("{what}, and it will try again: {why}."));
        }
        self.0 = why;
        outcome.ok()
    }
}

impl Golem {
    pub fn is_sleepwalker(&self) -> bool {
        self.config.phenotype == Phenotype::Sleepwalker
    }

    pub(super) fn strategy(&self) -> Result<Strategy> {
        Strategy::load(&self.config.home.strategy())
    }

    /// It is refused while [`Golem::run`] follows the chain.
    pub fn sleepwalker(&self) -> Result<Sleepwalker<'_>> {
        if !self.is_sleepwalker() {
            let why = format!("{} is no Sleepwalker", self.name);
            return Err(Error::new(ErrorKind::WrongState, why)
                .hint("put `phenotype = \"sleepwalker\"` at the top of its golem.toml"));
        }
        self.grimoire.check_learns()?;
        let (strategy, watcher) = (self.strategy()?, Watcher::new(Reader::new(&self.config)?));
        Ok(Sleepwalker {
            golem: self,
            strategy,
            watcher,
            cortex: CorticalState::default(),
            _lease: self.config.home.watch_lease()?,
        })
    }

    /// Replays a file of logs, one a line as `eth_getLogs` gives them. A Sleepwalker that is to `publish` keeps what it
    /// finds, and lists it now or at its next sync. Otherwise nothing is written, and neither is it if a line is wrong.
    pub fn observe(&self, path: &Path, publish: bool) -> Result<Observed> {
        let (strategy, mut file) = (self.strategy()?, File::open(path).at(path)?);
        if !file.metadata().at(path)?.is_file() {
            let mut copy = tempfile::tempfile_in(self.config.home.root())?;
            io::copy(&mut file, &mut copy).at(path)?;
            file = copy;
        }
        let replay = |task, body| {
            (&file).rewind()?;
            sleepwalker::replay(
                self.config.events.reading(task, file.metadata()?.len(), &file),
                &strategy,
                body,
            )
            .at(path)
        };
        if !(publish && self.is_sleepwalker()) {
            return replay("Observing", None);
        }
        self.grimoire.check_learns()?;
        replay("Checking", None)?;
        let mut observed = replay("Observing", Some(self.body()))?;
        if let Err(error) = self.stock_shop(&strategy, false) {
            self.config.events.notice(format!("Its artifacts wait for `golem sync` to list them: {error}."));
        }
        for found in &mut observed.artifacts {
            if let Some(kept) = self.grimoire.artifact(found.artifact.id)? {
                *found = kept;
            }
        }
        Ok(observed)
    }

    /// Its last 10,000, oldest first.
    pub fn artifacts(&self) -> Result<Vec<Kept>> {
        self.grimoire.artifacts(false)
    }

    /// One of its findings.
    pub fn artifact(&self, id: EntryId) -> Result<Kept> {
        self.grimoire
            .artifact(id)?
            .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is no artifact {id}")))
    }

    /// How its artifacts have fared, as of its last sync.
    pub fn track_record(&self) -> Result<TrackRecord> {
        Ok(TrackRecord::of(&self.artifacts()?))
    }

    /// Refuses, before a run begins, what would keep it from sleepwalking.
    pub(super) fn check_sleepwalk(&self) -> Result<()> {
        let strategy = self.strategy()?;
        if self.config.chain_url.is_none() {
            self.config
                .events
                .notice("It watches no chain: set GOLEM_CHAIN_URL, or url under [chain] in golem.toml.");
            return Ok(());
        } else if strategy.watched.is_empty() {
            self.config.events.notice(format!(
                "It watches no contract: list some under Watch in {}.",
                self.config.home.strategy().display()
            ));
        }
        self.sleepwalker().map(drop)
    }

    /// For a run. The watcher has a thread of its own, so that no slow Reasoner or Styx keeps it from the head.
    pub(super) fn sleepwalk(
        &self,
        options: &RunOptions,
        purse: Option<&Mutex<Usdc>>,
        is_wanted: &(dyn Fn() -> bool + Sync),
    ) -> Result<()> {
        let (strategy, cortex, config) = (self.strategy()?, CorticalState::default(), self.config.clone());
        let follow = || -> Result<()> {
            let golem = Self::at(config)?;
            let (mut pocket, mut is_following) = (Pocket::new(&golem, purse), false);
            let (mut walker, mut complaint, mut back_off) =
                (golem.sleepwalker()?, Complaint::default(), BackOff::new());
            loop {
                let is_at_head = complaint.make(
                    &golem,
                    "The chain could not be read",
                    pocket.spend(&golem, || walker.watcher.observe(golem.body(), &strategy, &cortex)),
                );
                if is_at_head == Some(true) && !std::mem::replace(&mut is_following, true) {
                    let Perception { chain_id, block, contracts, .. } = cortex.read();
                    golem.config.events.notice(format!(
                        "Following chain {chain_id} from block {block}. Contracts watched: {contracts}."
                    ));
                }
                is_following &= is_at_head.is_some();
                let wait = match is_at_head {
                    None => {
                        back_off.fail();
                        back_off.left().min(Duration::from_secs(10))
                    }
                    Some(is_at_head) => {
                        back_off = BackOff::new();
                        if is_at_head { options.interval.max(LEAST_INTERVAL) } else { Duration::ZERO }
                    }
                };
                let until = Instant::now() + wait;
                while is_wanted() && Instant::now() < until && !walker.watcher.await_block(LEAST_INTERVAL) {}
                if !is_wanted() || golem.grimoire.check_learns().is_err() {
                    return Ok(());
                }
            }
        };
        std::thread::scope(|scope| {
            let mut pocket = Pocket::new(self, purse);
            let watcher = self.config.chain_url.is_some().then(|| scope.spawn(follow));
            let (mut complaint, mut back_off, mut next_round, mut seen) =
                (Complaint::default(), BackOff::new(), Instant::now() + ROUND, None);
            loop {
                let is_last = watcher.as_ref().map_or(!is_wanted(), |watcher| watcher.is_finished());
                let (now, is_round) = (cortex.read(), Instant::now() >= next_round);
                if (seen.as_ref() != Some(&now) || is_round || !back_off.is_fresh())
                    && (back_off.left().is_zero() || is_last)
                    && self.grimoire.check_learns().is_ok()
                {
                    next_round = if is_round { Instant::now() + ROUND } else { next_round };
                    let rounds = if is_round { self.make_rounds(&strategy) } else { Ok(()) };
                    let done = pocket
                        .spend(self, || sleepwalker::reflect(self.body(), &strategy, Some(&now)))
                        .and_then(|()| self.stock_shop(&strategy, !now.stale));
                    match complaint.make(self, "Its artifacts could not be listed", done.and(rounds)) {
                        Some(()) => (back_off, seen) = (BackOff::new(), Some(now)),
                        None => back_off.fail(),
                    }
                }
                if is_last {
                    return watcher.map_or(Ok(()), |watcher| {
                        watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                    });
                }
                std::thread::sleep(LEAST_INTERVAL);
            }
        })
    }
}
