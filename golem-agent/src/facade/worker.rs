//! Background work: hearing siblings as they speak, and keeping the clade, the backup and the index up to date.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};

use shared_proto::{api::Code, sealed::ObjectType};

use super::{Golem, Synced, sync::Errand};
use crate::{
    error::{Error, ErrorKind, Result},
    grimoire::Contents,
    home::Config,
    styx::Heard,
};

/// How often the Grimoire is looked at for warnings that another process has written.
const GLANCE: Duration = Duration::from_millis(50);
/// In seconds: how long one request waits for the log.
const LOG_WAIT: u32 = 25;
/// The first wait after a failure, and the longest.
const BACK_OFF: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(60));
/// How often an idle golem checks that Styx still has its backup.
const CHECK_UP: Duration = Duration::from_secs(3_600);
/// Paid writes that may follow each other at once. After that they are spaced, so that a golem that never stops
/// learning stays within the default budgets.
const BURST: u32 = 30;
const SHARING_PERIOD: Duration = Duration::from_secs(180);
const KEEPING_PERIOD: Duration = Duration::from_secs(360);

#[derive(Clone)]
#[non_exhaustive]
pub struct RunOptions {
    /// Between ticks. Each syncs what has changed.
    pub interval: Duration,
    /// Stop after this many.
    pub ticks: Option<u64>,
    /// Set it, from any thread, to stop.
    pub stop: Arc<AtomicBool>,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { interval: Duration::from_secs(2), ticks: None, stop: Arc::default() }
    }
}

/// Allows a burst, and then one in each period.
struct Pace {
    period: Duration,
    /// When the whole burst is allowed again.
    rested_at: Instant,
}

impl Pace {
    fn new(period: Duration) -> Self {
        Self { period, rested_at: Instant::now() }
    }

    fn allows(&self, now: Instant) -> bool {
        self.rested_at <= now + self.period * (BURST - 1)
    }

    fn count(&mut self, now: Instant) {
        self.rested_at = (self.rested_at.max(now) + self.period).min(now + self.period * BURST);
    }
}

/// Waits longer after each failure in a row.
struct BackOff {
    wait: Duration,
    until: Instant,
}

impl BackOff {
    fn new() -> Self {
        Self { wait: BACK_OFF.0, until: Instant::now() }
    }

    fn fail(&mut self) {
        (self.until, self.wait) = (Instant::now() + self.wait, (self.wait * 2).min(BACK_OFF.1));
    }
}

/// No later try can succeed.
fn is_final(error: &Error) -> bool {
    error.kind() == ErrorKind::WrongKey || error.is(Code::Revoked)
}

impl Golem {
    /// Works until it is stopped, and then gives one last sync. `report` is told of each earlier one that did
    /// something or failed; a failure is tried again. Only one process runs a home.
    pub fn run(&self, options: &RunOptions, mut report: impl FnMut(&Synced)) -> Result<Synced> {
        self.grimoire.check_present()?;
        let _worker = self.config.home.worker()?;
        let (news, heard) = mpsc::channel();
        let (config, running) =
            (Config { events: self.config.events.notices_only(), ..self.config.clone() }, Arc::new(()));
        let is_running = Arc::downgrade(&running);
        // It is not joined, since it may be in the middle of a wait.
        std::thread::spawn(move || {
            Self::at(config).map(|golem| golem.listen(&news, &|| is_running.strong_count() > 0))
        });

        let (mut sharing, mut keeping) = (Pace::new(SHARING_PERIOD), Pace::new(KEEPING_PERIOD));
        let (mut back_off, mut ticks, mut next_tick, mut next_check_up) =
            (BackOff::new(), 0, Instant::now(), Instant::now());
        let (mut glanced, mut shared, mut kept) = (None, None, None);
        while !options.stop.load(Ordering::Relaxed) && options.ticks.is_none_or(|last| ticks < last) {
            let now = Instant::now();
            let is_tick = now >= next_tick;
            if is_tick {
                (ticks, next_tick) = (ticks + 1, now + options.interval);
                // What is wrong with the playbook, the exchange reports.
                let _ = self.save_playbook();
            }
            let version = self.grimoire.version_of(Contents::Everything)?;
            if now >= back_off.until && (is_tick || version != glanced) {
                glanced.clone_from(&version);
                let is_urgent = version != shared && self.grimoire.has_urgent_news()?;
                let share = is_urgent
                    || (is_tick
                        && version != shared
                        && self.grimoire.count_unshared()? > 0
                        && sharing.allows(now));
                let is_due = version != kept || now >= next_check_up;
                let keep = if is_tick {
                    is_due && keeping.allows(now)
                } else {
                    is_urgent && self.config.recall.searchable
                };
                if share || keep {
                    let synced = self.round(share, keep)?;
                    for uploaded in &synced.delivery.uploaded {
                        if uploaded.value.object_type == ObjectType::CladeBatch {
                            &mut sharing
                        } else {
                            &mut keeping
                        }
                        .count(now);
                    }
                    match synced.delivery.obstacle {
                        Some(_) => back_off.fail(),
                        None => {
                            back_off = BackOff::new();
                            if share {
                                shared.clone_from(&version);
                            }
                            if keep {
                                (kept, next_check_up) = (version, now + CHECK_UP);
                            }
                        }
                    }
                    if synced.is_eventful() {
                        report(&synced);
                    }
                }
            }
            match heard.recv_timeout(GLANCE.min(options.interval)) {
                Ok(Ok(heard)) => report(&Synced { heard, ..Synced::default() }),
                Ok(Err(error)) => return Err(error),
                Err(mpsc::RecvTimeoutError::Disconnected) => std::thread::sleep(GLANCE),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
            }
        }
        drop(running);
        self.round(true, true)
    }

    /// An exchange that fails only if no later one can succeed.
    fn round(&self, share: bool, keep: bool) -> Result<Synced> {
        let mut synced = Synced::default();
        match self.exchange(Errand { share, keep, max_spend: None, unprompted: true }) {
            Err(error) if !is_final(&error) => synced.delivery.obstacle = Some(error),
            outcome => synced = outcome?,
        }
        Ok(synced)
    }

    /// Applies each batch as it arrives. An outage is the exchanges' to report.
    fn listen(&self, news: &mpsc::Sender<Result<Heard>>, is_running: &dyn Fn() -> bool) {
        let (listener, mut back_off) = (self.listener(), BackOff::new());
        while is_running() {
            let mut session = || -> Result<()> {
                let mut vault = self.member().connect()?;
                while is_running() {
                    let (mut heard, began) = (Heard::default(), Instant::now());
                    listener.pull(&mut vault, &mut heard)?;
                    back_off = BackOff::new();
                    if heard != Heard::default() {
                        let _ = news.send(Ok(heard));
                    }
                    listener.wait(&vault, LOG_WAIT)?;
                    // A server that never waits is not asked without pause.
                    std::thread::sleep(GLANCE.saturating_sub(began.elapsed()));
                }
                Ok(())
            };
            match session() {
                Err(error) if is_final(&error) => return drop(news.send(Err(error))),
                Err(error) if error.kind() != ErrorKind::Unreachable && back_off.wait == BACK_OFF.0 => {
                    self.config.events.notice(format!("The clade's log cannot be read: {error}."));
                }
                _ => {}
            }
            back_off.fail();
            std::thread::sleep(back_off.until.saturating_duration_since(Instant::now()).min(BACK_OFF.1 / 6));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pace_allows_a_burst_and_then_one_a_period() {
        let mut pace = Pace::new(SHARING_PERIOD);
        let start = pace.rested_at;
        let mut allowed = |now| (0..100).map_while(|_| pace.allows(now).then(|| pace.count(now))).count();
        assert_eq!(
            [allowed(start), allowed(start + SHARING_PERIOD), allowed(start + SHARING_PERIOD * 1_000)],
            [30, 1, 30]
        );
    }
}
