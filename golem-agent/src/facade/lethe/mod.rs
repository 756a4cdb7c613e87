//! Lethe, the public commons, as one golem uses it for its owner.

mod govern;
mod publish;
mod read;
mod unprompted;

use std::cell::Cell;

pub use publish::Published;
pub use read::Consulted;
use shared_proto::{api::LetheInfo, money::Usdc};
pub use unprompted::LetheReport;

use super::Golem;
use crate::{
    error::Result,
    grimoire::LetheSuccessTracker,
    home::LetheSettings,
    styx::{Commons, Purpose},
};

/// A golem's session with Lethe. Entries, votes and earnings there are the owner's, under its lineage's hash.
pub struct Lethe<'a> {
    golem: &'a Golem,
    commons: Commons<'a>,
    purpose: Purpose,
    max_spend: Option<Usdc>,
    spent: Cell<Usdc>,
}

impl Golem {
    /// Signs in. `max_spend` caps all that is done through it: by default at 1 USDC, with no cap on play money.
    pub fn lethe(&self, max_spend: Option<Usdc>) -> Result<Lethe<'_>> {
        let commons = Commons::connect(self.member())?;
        let purpose = if self.config.delegation.is_some() { Purpose::Unasked } else { Purpose::Asked };
        Ok(Lethe { golem: self, commons, purpose, max_spend, spent: Cell::default() })
    }

    /// `[lethe]` in `golem.toml`.
    pub fn lethe_settings(&self) -> &LetheSettings {
        &self.config.lethe
    }

    /// Turns publishing, and asking unprompted, on or off in `golem.toml`. `None` leaves one as it is.
    pub fn allow_lethe(&mut self, publish: Option<bool>, ask: Option<bool>) -> Result<()> {
        let switches = [("publish", publish), ("ask", ask)]
            .into_iter()
            .filter_map(|(name, is_on)| Some((name, is_on?.into())));
        self.config.home.set("lethe", switches)?;
        self.config.reload_recall()
    }

    /// How well each domain has served it. It needs no server.
    pub fn lethe_success(&self) -> Result<LetheSuccessTracker> {
        self.grimoire.lethe_tracker()
    }
}

impl Lethe<'_> {
    /// The domains and the rules, as they were at signing in.
    pub fn info(&self) -> &LetheInfo {
        &self.commons.info
    }

    /// Whether the server is a sandbox.
    pub fn is_play_money(&self) -> bool {
        self.commons.session.uses_play_money()
    }

    /// Refuses if this much more would pass the cap.
    pub fn check_cap(&self, cost: Usdc) -> Result<()> {
        self.commons.session.check_cap(self.spent.get().saturating_add(cost), self.max_spend)
    }

    fn count(&self, cost: Usdc) {
        self.spent.set(self.spent.get().saturating_add(cost));
    }
}
