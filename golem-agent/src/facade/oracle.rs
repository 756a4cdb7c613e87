//! The searchable index: asking it, and what is kept out of it.

use shared_proto::{ids::EntryId, money::Usdc};

use super::Golem;
use crate::{
    error::Result,
    grimoire::Held,
    styx::{Indexer, Oracle},
};

impl Golem {
    /// Signs in to ask Styx. `max_spend` caps all of the questions together: by default at 1 USDC, with no cap on
    /// play money.
    pub fn oracle(&self, max_spend: Option<Usdc>) -> Result<Oracle<'_>> {
        Oracle::connect(self.member(), max_spend)
    }

    /// What the strategy filter holds back, and why. Its rules are applied now; a Reasoner judges at a sync.
    /// For a golem that has not opted in, it is what they would hold back.
    pub fn held(&self) -> Result<Vec<Held>> {
        let indexer = Indexer { member: self.member(), grimoire: &self.grimoire, unprompted: false };
        if !self.config.recall.searchable {
            self.config.events.notice(format!(
                "{} has not opted in, so it indexes nothing. This is what the rules would hold back.",
                self.name
            ));
            return self.grimoire.would_hold(&indexer.rules()?);
        }
        indexer.review(None)?;
        self.grimoire.held()
    }

    /// Lets the next sync index an entry that was held back. If its text changes, it is judged again.
    pub fn release(&self, id: EntryId) -> Result<()> {
        self.held()?;
        self.grimoire.release(id)
    }
}
