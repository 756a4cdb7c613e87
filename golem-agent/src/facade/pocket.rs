//! A tick's budget for the Reasoner, taken from a run's cap beforehand so that no tick waits for an upload.

use std::sync::{Mutex, PoisonError};

use shared_proto::money::Usdc;

use super::Golem;

/// What is left in it goes back when it is dropped.
pub struct Pocket<'a> {
    /// `None` if the run has no cap, or the golem no Reasoner.
    purse: Option<&'a Mutex<Usdc>>,
    held: Usdc,
}

impl<'a> Pocket<'a> {
    pub fn new(golem: &Golem, purse: Option<&'a Mutex<Usdc>>) -> Self {
        Self { purse: purse.filter(|_| golem.config.reasoner.is_some()), held: Usdc::ZERO }
    }

    pub fn spend<T>(&mut self, golem: &Golem, work: impl FnOnce() -> T) -> T {
        if let Some(mut purse) = self.purse.and_then(|purse| purse.try_lock().ok()) {
            let taken = golem.config.budget.tick.saturating_sub(self.held).min(*purse);
            (*purse, self.held) = (purse.saturating_sub(taken), self.held.saturating_add(taken));
        }
        let (done, left) = golem.capped(self.purse.map(|_| self.held), work);
        self.held = left.unwrap_or_default();
        done
    }
}

impl Drop for Pocket<'_> {
    fn drop(&mut self) {
        if let Some(mut purse) = self.purse.map(|purse| purse.lock().unwrap_or_else(PoisonError::into_inner))
        {
            *purse = purse.saturating_add(self.held);
        }
    }
}
