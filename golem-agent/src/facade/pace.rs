//! How often background work may pay, and how long it waits after a failure.

use std::time::{Duration, Instant};

/// The first wait after a failure, and the longest.
const BACK_OFF: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(60));
/// Paid writes that may follow each other at once. After that they are spaced, so that a golem that never stops
/// learning stays within the default budgets.
const BURST: u32 = 30;

/// Allows a burst, and then one in each period.
pub struct Pace {
    period: Duration,
    /// When the whole burst is allowed again.
    rested_at: Instant,
}

impl Pace {
    pub fn new(period: Duration) -> Self {
        Self { period, rested_at: Instant::now() }
    }

    pub fn allows(&self, now: Instant) -> bool {
        self.rested_at <= now + self.period * (BURST - 1)
    }

    pub fn count(&mut self, now: Instant) {
        self.rested_at = (self.rested_at.max(now) + self.period).min(now + self.period * BURST);
    }
}

/// Waits longer after each failure in a row.
pub struct BackOff {
    wait: Duration,
    until: Instant,
}

impl BackOff {
    pub fn new() -> Self {
        Self { wait: BACK_OFF.0, until: Instant::now() }
    }

    pub fn is_fresh(&self) -> bool {
        self.wait == BACK_OFF.0
    }

    pub fn left(&self) -> Duration {
        self.until.saturating_duration_since(Instant::now())
    }

    pub fn fail(&mut self) {
        (self.until, self.wait) = (Instant::now() + self.wait, (self.wait * 2).min(BACK_OFF.1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pace_allows_a_burst_and_then_one_a_period() {
        let period = Duration::from_secs(60);
        let mut pace = Pace::new(period);
        let start = pace.rested_at;
        let mut allowed = |now| (0..100).map_while(|_| pace.allows(now).then(|| pace.count(now))).count();
        assert_eq!([allowed(start), allowed(start + period), allowed(start + period * 1_000)], [30, 1, 30]);
    }
}
