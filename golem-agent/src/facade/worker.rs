//! A run: the heartbeat, hearing siblings as they speak, and keeping the clade, the backup and the index up to date.

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};

use shared_proto::{api::Code, life::DeathPhase, money::Usdc};

use super::{
    Golem, Synced,
    keepsakes::Prompt,
    pace::{BackOff, Pace},
    sync::Errand,
};
use crate::{
    error::{Error, ErrorKind, Result},
    grimoire::Contents,
    home::Config,
    styx::Heard,
};

/// How often the Grimoire is looked at for warnings that another process has written.
const GLANCE: Duration = Duration::from_millis(50);
const LEAST_PAUSE: Duration = Duration::from_millis(10);
/// In seconds: how long one request waits for the log.
const LOG_WAIT: u32 = 25;
/// The least time between two looks for buyers who wait for a key.
const DELIVERY_PAUSE: Duration = Duration::from_secs(10);
/// The longest that a golem which has lost the log waits to try again.
const RECONNECT: Duration = Duration::from_secs(5);
/// How often an idle golem checks that Styx still has its backup.
const CHECK_UP: Duration = Duration::from_secs(3_600);
const SHARING_PERIOD: Duration = Duration::from_secs(180);
const KEEPING_PERIOD: Duration = Duration::from_secs(360);

/// For [`Golem::run`].
#[derive(Clone)]
#[non_exhaustive]
pub struct RunOptions {
    /// Between ticks. What has changed is synced as often.
    pub interval: Duration,
    /// Stop after this many.
    pub ticks: Option<u64>,
    /// The most that the whole run may cost, its Reasoner included. Given, it takes the place of the budgets for uploads.
    pub max_spend: Option<Usdc>,
    /// Set it, from any thread, to stop.
    pub stop: Arc<AtomicBool>,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { interval: Duration::from_secs(2), ticks: None, max_spend: None, stop: Arc::default() }
    }
}

/// No later try can succeed.
pub(super) fn is_final(error: &Error) -> bool {
    error.kind() == ErrorKind::WrongKey || error.is(Code::Revoked)
}

/// It is true until `token` is dropped.
fn while_held(token: &Arc<()>) -> impl Fn() -> bool + Clone + use<> {
    let token = Arc::downgrade(token);
    move || token.strong_count() > 0
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Chore {
    /// The clade's log.
    Share,
    /// The backup and the searchable index.
    Keep,
}

/// What the chores have in common.
pub(super) struct Shift {
    interval: Duration,
    /// A warning was shared, and is to be indexed at once too.
    urgent: AtomicBool,
    /// What is left of the cap. Under one, the chores take turns.
    pub purse: Option<Arc<Mutex<Usdc>>>,
}

impl Shift {
    pub fn new(interval: Duration, max_spend: Option<Usdc>) -> Self {
        Self {
            interval,
            urgent: AtomicBool::new(false),
            purse: max_spend.map(|cap| Arc::new(Mutex::new(cap))),
        }
    }
}

/// One chore's schedule.
struct Duty {
    chore: Chore,
    pace: Pace,
    back_off: BackOff,
    next_tick: Instant,
    next_check_up: Instant,
    /// Versions of the Grimoire: the last in which there was no warning, and the last that the chore was done for.
    calm: Option<String>,
    done: Option<String>,
    /// The last that it failed for.
    failed: Option<String>,
}

impl Duty {
    fn new(chore: Chore) -> Self {
        let (now, pace) =
            (Instant::now(), Pace::new(if chore == Chore::Share { SHARING_PERIOD } else { KEEPING_PERIOD }));
        Self {
            chore,
            pace,
            back_off: BackOff::new(),

            next_tick: now,
            next_check_up: now + CHECK_UP,
            calm: None,
            done: None,
            failed: None,
        }
    }

    /// Does the chore if it is due.
    fn attend(&mut self, golem: &Golem, shift: &Shift) -> Result<Option<Synced>> {
        let Shift { interval, urgent, .. } = shift;
        let (now, shares) = (Instant::now(), self.chore == Chore::Share);
        let is_tick = now >= self.next_tick;
        if is_tick {
            self.next_tick = now + *interval;
            // What is wrong with the playbook, the exchange reports.
            if !shares {
                let _ = golem.save_playbook();
            }
        }
        let version = golem.grimoire.version_of(Contents::Everything)?;
        let is_resting = !self.back_off.left().is_zero();
        // A new warning is tried even so.
        if is_resting && (!shares || version == self.failed) {
            return Ok(None);
        }
        let is_new = version != self.done;
        let (is_urgent, is_due) = if shares {
            let is_urgent = is_new && version != self.calm && golem.grimoire.has_urgent_news()?;
            if !is_urgent {
                self.calm.clone_from(&version);
            }
            urgent.fetch_or(is_urgent && golem.config.recall.searchable, Ordering::Relaxed);
            (is_urgent, is_tick && is_new && golem.grimoire.count_unshared()? > 0)
        } else {
            (urgent.swap(false, Ordering::Relaxed), is_tick && (is_new || now >= self.next_check_up))
        };
        if !(is_urgent || (is_due && !is_resting && self.pace.allows(now))) {
            return Ok(None);
        }
        let (budget, spent) = golem.budget()?;
        let most = budget.less_reserve();
        if shares
            && !is_urgent
            && (shift.purse.is_none() || golem.config.delegation.is_some())
            && (spent.daily > most.daily || spent.monthly > most.monthly)
        {
            let mut held_up = Synced::default();
            held_up.delivery.obstacle = Some(Error::new(
                ErrorKind::OverBudget,
                "what is left of the `daily` or `monthly` budget is kept for warnings",
            ));
            return Ok(Some(held_up));
        }
        let mut synced = golem.round(shares, !shares, Prompt::Routine, shift)?;
        if !synced.delivery.uploaded.is_empty() {
            self.pace.count(now);
        }
        match synced.delivery.obstacle {
            Some(_) => {
                self.back_off.fail();
                self.failed = version;
            }
            None => {
                // What waits is the other chore's.
                synced.delivery.waiting.clear();
                (self.back_off, self.done, self.next_check_up) = (BackOff::new(), version, now + CHECK_UP)
            }
        }
        Ok(Some(synced).filter(Synced::is_eventful))
    }
}

impl Golem {
    /// Lives until it is stopped, which is a pause, or dies, and then gives one last sync. `report` is told of each
    /// earlier one that did something or failed; a failure is tried again. Unless `ticks` is set, the dead wait for
    /// Styx to take their legacy. Only one process runs a home.
    pub fn run(&self, options: &RunOptions, mut report: impl FnMut(&Synced)) -> Result<Synced> {
        let _heart = self.heart()?;
        let sleepwalks = self.is_sleepwalker() && self.grimoire.check_learns().is_ok();
        if sleepwalks {
            self.check_sleepwalk()?;
        }
        if self.config.lethe.ask {
            self.grimoire.note_boot(&self.config.lethe.domains_at_boot())?;
        }
        let (shift, running) = (Shift::new(options.interval, options.max_spend), Arc::new(()));
        let (config, is_running) = (
            Config { events: self.config.events.notices_only(), ..self.config.clone() },
            while_held(&running),
        );
        std::thread::scope(|scope| {
            // It ends the other threads, however this one ends.
            let running = running;
            let heart = scope.spawn(|| {
                let is_wanted = || is_running() && !options.stop.load(Ordering::Relaxed);
                Self::at(config.clone())?.pulse(options, shift.purse.as_deref(), &is_wanted)
            });
            let walker = sleepwalks.then(|| {
                scope.spawn(|| {
                    Self::at(config.clone())?.sleepwalk(options, shift.purse.as_deref(), &is_running)
                })
            });
            self.keep_up(&shift, &mut report, &|| {
                !heart.is_finished() && walker.as_ref().is_none_or(|walker| !walker.is_finished())
            })?;
            drop(running);
            [Some(heart), walker]
                .into_iter()
                .flatten()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        let mut back_off = BackOff::new();
        loop {
            let synced = self.round(true, true, Prompt::Parting, &shift)?;
            let is_away =
                synced.delivery.obstacle.as_ref().is_some_and(|error| error.kind() == ErrorKind::Unreachable);
            let has_legacy = self.body().death()?.is_some_and(|death| death.phase < DeathPhase::Done);
            let is_stopped = || options.stop.load(Ordering::Relaxed);
            if !(is_away && has_legacy && self.config.enabled && options.ticks.is_none()) || is_stopped() {
                return Ok(synced);
            }
            report(&synced);
            back_off.fail();
            while !back_off.left().is_zero() && !is_stopped() {
                std::thread::sleep(GLANCE);
            }
        }
    }

    /// Hears siblings, and does the chores as they fall due, for as long as it is wanted.
    pub(super) fn keep_up(
        &self,
        shift: &Shift,
        report: &mut dyn FnMut(&Synced),
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<()> {
        let ((news, heard), running) = (mpsc::channel(), Arc::new(()));
        let (config, is_running) = (
            Config { events: self.config.events.notices_only(), ..self.config.clone() },
            while_held(&running),
        );
        let listener = (config.clone(), news.clone(), is_running.clone());
        // It is not joined, since it may be in the middle of a wait.
        std::thread::spawn(move || Self::at(listener.0).map(|golem| golem.listen(&listener.1, &listener.2)));
        let pause = GLANCE.min(shift.interval).max(LEAST_PAUSE);
        std::thread::scope(|scope| {
            let _running = running;
            // A slow upload, server or Reasoner must not keep a warning waiting.
            scope.spawn(|| {
                let keep = || {
                    let (golem, mut keeping) = (Self::at(config.clone())?, Duty::new(Chore::Keep));
                    while is_running() {
                        if let Some(synced) = keeping.attend(&golem, shift)? {
                            let _ = news.send(Ok(synced));
                        }
                        std::thread::sleep(pause);
                    }
                    Ok(())
                };
                keep().map_err(|error| news.send(Err(error)).is_ok())
            });
            let mut sharing = Duty::new(Chore::Share);
            while is_wanted() {
                if let Some(synced) = sharing.attend(self, shift)? {
                    report(&synced);
                }
                if let Ok(synced) = heard.recv_timeout(pause) {
                    report(&synced?);
                }
            }
            Result::Ok(())
        })?;
        for synced in heard.try_iter().flatten() {
            report(&synced);
        }
        Ok(())
    }

    /// An exchange that fails only if no later one can succeed.
    pub(super) fn round(&self, share: bool, keep: bool, prompt: Prompt, shift: &Shift) -> Result<Synced> {
        let mut synced = Synced::default();
        let mut purse =
            shift.purse.as_ref().map(|purse| purse.lock().unwrap_or_else(PoisonError::into_inner));
        let spent = || self.budget().map(|(_, spent)| spent.total.saturating_add(spent.reasoning));
        let (before, errand) =
            (spent()?, Errand { share, keep, max_spend: purse.as_deref().copied(), prompt });
        // The owner may have opted out since the run began.
        let afresh = || {
            let mut config = self.config.clone();
            config.reload_recall()?;
            Self::at(config)?.exchange(errand)
        };
        match if keep { afresh() } else { self.exchange(errand) } {
            Err(error) if !is_final(&error) => synced.delivery.obstacle = Some(error),
            outcome => synced = outcome?,
        }
        if let Some(left) = purse.as_deref_mut() {
            *left = left.saturating_sub(spent()?.saturating_sub(before));
        }
        Ok(synced)
    }

    /// Applies each batch as it arrives, and between waits delivers keys. An outage is the exchanges' to report.
    fn listen(&self, news: &mpsc::Sender<Result<Synced>>, is_running: &dyn Fn() -> bool) {
        let (listener, mut back_off, mut delivered_at) = (self.listener(), BackOff::new(), None::<Instant>);
        while is_running() {
            let mut session = || -> Result<()> {
                let mut vault = self.member().connect()?;
                while is_running() && vault.session.http.url == self.config.after_any_move().url {
                    let (mut heard, began) = (Heard::default(), Instant::now());
                    listener.pull(&mut vault, &mut heard)?;
                    back_off = BackOff::new();
                    if heard != Heard::default() {
                        let _ = news.send(Ok(Synced { heard, ..Synced::default() }));
                    }
                    if delivered_at.is_none_or(|time| time.elapsed() >= DELIVERY_PAUSE) {
                        self.hand_over_keys(&vault);
                        delivered_at = Some(Instant::now());
                    }
                    listener.wait(&vault, LOG_WAIT)?;
                    // A server that never waits is not asked without pause.
                    std::thread::sleep(GLANCE.saturating_sub(began.elapsed()));
                }
                Ok(())
            };
            match session() {
                Err(error) if is_final(&error) => return drop(news.send(Err(error))),
                Err(error) if error.kind() != ErrorKind::Unreachable && back_off.is_fresh() => {
                    self.config.events.notice(format!("The clade's log cannot be read: {error}."));
                }
                _ => {}
            }
            back_off.fail();
            std::thread::sleep(back_off.left().min(RECONNECT));
        }
    }
}
