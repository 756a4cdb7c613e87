//! The desk that asks Styx, and only while a screen shows the answer.

use std::time::{Duration, Instant};

use super::{Update, Wants};
use crate::facade::{Golem, Sibling};

/// Each time is a sign-in and a few requests, which are free.
const PERIOD: Duration = Duration::from_secs(15);

pub struct Envoy {
    golem: Golem,
    siblings: Vec<Sibling>,
    /// For the status, and for the siblings.
    asked_at: [Option<Instant>; 2],
}

impl Envoy {
    pub fn new(golem: Golem) -> Self {
        Self { golem, siblings: Vec::new(), asked_at: [None; 2] }
    }

    pub fn attend(&mut self, wants: &Wants, tell: &dyn Fn(Update)) {
        let mut is_due = |which: usize, is_wanted: bool| {
            let asked_at = &mut self.asked_at[which];
            asked_at.take_if(|time| !is_wanted || time.elapsed() >= PERIOD);
            is_wanted && asked_at.is_none() && asked_at.replace(Instant::now()).is_none()
        };
        if is_due(0, wants.status) {
            tell(Update::Status(self.golem.status().map(Box::new)));
        }
        if is_due(1, wants.siblings) {
            let siblings = self.golem.sibling_states(&self.siblings);
            self.siblings = siblings.clone().unwrap_or_default();
            tell(Update::Siblings(siblings));
        }
    }
}
