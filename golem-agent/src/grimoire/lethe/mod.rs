//! The Grimoire's dealings with Lethe: what it has to give, what it has taken, and what it has cause to ask.

mod giving;
mod retracting;
mod taking;
mod tracker;

use giving::Reviewed;
pub use giving::{Draft, Gift, PublishTrigger, source_of};
use serde::{Deserialize, Serialize};
use shared_proto::{ids::Bytes32, time::Timestamp};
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
    /// Of the server's database.
    incarnation: Option<String>,
    /// Values of the change counter: up to which it has retracted, counted outcomes, and found causes to ask.
    retracted: i64,
    tracked: i64,
    /// Hashes of the private names that what it has published was held to.
    private: Vec<Bytes32>,
    questioned: Option<i64>,
    /// How many episodes it had at its last promotion.
    episodes: u64,
    swept_at: Option<Timestamp>,
    reviewed: Reviewed,
    /// Lethe takes no more from it until then.
    pub resting_until: Option<Timestamp>,
    /// Those that wait to be put.
    questions: Vec<Question>,
    pub tracker: LetheSuccessTracker,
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

    /// A server that was restored may have lost entries, and have back some that were retracted. So all is done again.
    pub fn note_lethe_incarnation(&self, incarnation: &str) -> Result<()> {
        self.note_lethe(|progress| {
            if progress.incarnation.replace(incarnation.into()).is_some_and(|before| before != incarnation) {
                (progress.retracted, progress.swept_at) = (0, None);
                self.db.execute("UPDATE lethe SET settled = NULL, vote = NULL", [])?;
            }
            Ok(())
        })
    }

    fn change(&self) -> Result<i64> {
        Ok(self.db.query_row("SELECT change FROM replica", [], |row| row.get(0))?)
    }
}
