//! The heartbeat: by hand, or at the pace of a run.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use shared_proto::money::Usdc;

use super::{Golem, RunOptions, pace::BackOff, pocket::Pocket};
use crate::{error::Result, home::Lease, life::Beat};

/// The longest that a waiting heart takes to notice a stop.
const NAP: Duration = Duration::from_millis(50);

/// The sole right to make a golem's time pass, for a program that sets the pace itself. Dropping it is a pause.
pub struct Heart<'a> {
    golem: &'a Golem,
    _worker: Lease,
}

impl Golem {
    /// It is refused while [`Golem::run`], or another heart, is working in the home. A heart leaves Styx to [`Golem::sync`].
    pub fn heart(&self) -> Result<Heart<'_>> {
        self.grimoire.check_present()?;
        let _worker = self.config.home.worker()?;
        self.body().check_birth()?;
        if self.body().doubt_funds()? {
            // If Styx cannot say, the next sync asks again.
            let _ = self.member().connect().and_then(|vault| self.read_means(&vault));
        }
        Ok(Heart { golem: self, _worker })
    }

    /// Ticks until it has died, has had its ticks, or is stopped. A tick that fails changes nothing, and is tried again.
    pub(super) fn pulse(
        &self,
        options: &RunOptions,
        purse: Option<&Mutex<Usdc>>,
        is_running: &dyn Fn() -> bool,
    ) -> Result<()> {
        let mut pocket = Pocket::new(self, purse);
        let (mut ticks, mut next, mut back_off) = (0, Instant::now(), BackOff::new());
        while is_running() && options.ticks.is_none_or(|last| ticks < last) {
            let wait = next.saturating_duration_since(Instant::now()).max(back_off.left());
            if !wait.is_zero() {
                std::thread::sleep(wait.min(NAP));
                continue;
            }
            next = Instant::now() + options.interval;
            match pocket.spend(self, || self.body().beat()) {
                Ok(Beat { alive: false, events, .. }) if events.is_empty() => break,
                Ok(Beat { alive: false, .. }) => {
                    self.config
                        .events
                        .notice(format!("{} has died, and its testament is written.", self.name));
                    break;
                }
                Ok(_) => (ticks, back_off) = (ticks + 1, BackOff::new()),
                // A run of so many ticks would never end.
                Err(error) if options.ticks.is_some() && !back_off.is_fresh() => return Err(error),
                Err(error) => {
                    self.config.events.notice(format!("A tick failed, and will be tried again: {error}."));
                    back_off.fail();
                }
            }
        }
        self.body().pause()
    }
}

impl Heart<'_> {
    /// One tick, which is on the disk when this returns. For the dead it only carries the death protocol on.
    pub fn tick(&mut self) -> Result<Beat> {
        self.golem.body().beat()
    }
}

impl Drop for Heart<'_> {
    fn drop(&mut self) {
        // The ticks are stored already. The next cycle records what this could not.
        let _ = self.golem.body().pause();
    }
}
