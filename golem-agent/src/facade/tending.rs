//! Keeping a golem synced and backed up while no time passes for it, and holding what a model has it do to the budget.

use std::sync::{Arc, atomic::Ordering};

use shared_proto::money::Usdc;

use super::{
    Golem, RunOptions, Synced,
    keepsakes::Prompt,
    worker::{Shift, is_final},
};
use crate::{
    error::Result,
    home::{Config, Delegation},
};

/// Any number may work in one home, beside a run. Their exchanges take turns.
pub struct Tending {
    config: Config,
    options: RunOptions,
    shift: Shift,
}

/// A round is held to the budgets, and takes its costs from the purse as a whole.
fn for_rounds(config: &Config) -> Config {
    Config { delegation: Some(Delegation { purse: None }), ..config.clone() }
}

impl Tending {
    pub fn new(golem: &Golem, options: &RunOptions) -> Result<Self> {
        golem.grimoire.check_present()?;
        let config = Config { events: golem.config.events.notices_only(), ..for_rounds(&golem.config) };
        Ok(Self { config, options: options.clone(), shift: Shift::new(options.interval, options.max_spend) })
    }

    /// For handles that a model or a gateway drives. They share the cap.
    pub fn delegated(&self) -> Config {
        Config { delegation: Some(Delegation { purse: self.shift.purse.clone() }), ..self.config.clone() }
    }

    /// Until it is stopped, and then gives one last sync. `caught_up` is called once siblings have first been heard, or could not be.
    pub fn run(self, caught_up: impl FnOnce(), mut report: impl FnMut(&Synced)) -> Result<Synced> {
        let golem = Golem::at(self.config.clone())?;
        if !self.config.enabled {
            caught_up();
            return Ok(Synced::default());
        }
        let first = golem.round(true, false, Prompt::Routine, &self.shift);
        caught_up();
        let stop = Arc::clone(&self.options.stop);
        let tended = first.and_then(|first| {
            report(&first);
            golem.keep_up(&self.shift, &mut report, &|| !stop.load(Ordering::Relaxed))
        });
        if let Some(error) = tended.as_ref().err().filter(|error| is_final(error)) {
            self.config.events.notice(format!("Nothing more is synced or backed up: {error}."));
        }
        tended.and_then(|()| golem.round(true, true, Prompt::Parting, &self.shift))
    }
}

impl Golem {
    /// Like [`Golem::sync`], but nobody with a right to pass the budgets has asked for it.
    pub(crate) fn sync_within_budget(&self) -> Result<Synced> {
        let purse = self.config.delegation.as_ref().and_then(|it| it.purse.clone());
        let golem = Self::at(for_rounds(&self.config))?;
        let mut shift = Shift::new(Default::default(), None);
        shift.purse = purse;
        golem.round(true, true, Prompt::Parting, &shift)
    }

    /// What is left for a model to spend.
    pub(crate) fn may_spend(&self) -> Result<Usdc> {
        let (budget, spent) = self.budget()?;
        let cap = self.config.delegation.as_ref().map_or(Usdc::MAX, Delegation::left);
        Ok(budget
            .daily
            .saturating_sub(spent.daily)
            .min(budget.monthly.saturating_sub(spent.monthly))
            .min(cap))
    }
}
