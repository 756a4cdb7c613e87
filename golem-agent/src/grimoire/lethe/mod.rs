//! The Grimoire's dealings with Lethe: what it has to give, what it has taken, and what it has cause to ask.

mod giving;
mod taking;
mod tracker;

pub use giving::{Draft, Gift, PublishTrigger, source_of};
use serde::{Deserialize, Serialize};
use shared_proto::{
    lethe::{DOMAINS, DomainName},
    time::Timestamp,
};
pub use taking::QueryTrigger;
use taking::Question;
pub use tracker::{LetheSuccessTracker, Success};

use super::{Grimoire, notes};
use crate::{error::Result, home::sqlite};

const PROGRESS: &str = "lethe";

/// How far this copy has got with Lethe.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// Those that the server had when it was last asked.
    domains: Vec<DomainName>,
    /// Values of the change counter: up to which it has retracted, counted outcomes, and found causes to ask.
    retracted: i64,
    tracked: i64,
    questioned: Option<i64>,
    /// How many episodes it had at its last promotion.
    episodes: u64,
    swept_at: Option<Timestamp>,
    /// Lethe takes no more from it until then.
    pub resting_until: Option<Timestamp>,
    /// Those that wait to be put.
    questions: Vec<Question>,
    pub tracker: LetheSuccessTracker,
}

impl Progress {
    pub fn domains(&self) -> Vec<DomainName> {
        match self.domains.is_empty() {
            true => DOMAINS.iter().filter_map(|name| name.parse().ok()).collect(),
            false => self.domains.clone(),
        }
    }
}

impl Grimoire {
    pub fn lethe_progress(&self) -> Result<Progress> {
        notes::get(&self.db, PROGRESS)
    }

    /// Changes it as it is now, whatever other processes have done.
    pub fn note_lethe<T>(&self, change: impl FnOnce(&mut Progress) -> Result<T>) -> Result<T> {
        let tx = sqlite::begin(&self.db)?;
        let mut progress = notes::get(&tx, PROGRESS)?;
        let result = change(&mut progress)?;
        notes::set(&tx, PROGRESS, &progress)?;
        tx.commit()?;
        Ok(result)
    }

    pub fn set_lethe_domains(&self, domains: Vec<DomainName>) -> Result<()> {
        self.note_lethe(|progress| {
            progress.domains = domains;
            Ok(())
        })
    }

    fn change(&self) -> Result<i64> {
        Ok(self.db.query_row("SELECT change FROM replica", [], |row| row.get(0))?)
    }
}
