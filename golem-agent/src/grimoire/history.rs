//! What has happened to an entry: validations, uses, and changes of confidence.

use std::collections::HashSet;

use rusqlite::Connection;
use serde::{Serialize, de::DeserializeOwned};
use shared_proto::{
    grimoire::{Activation, ConfidencePoint, Edit, Origin, Record, Validation, Verdict},
    ids::EntryId,
    time::Timestamp,
};

use super::{Grimoire, text, writer::live};
use crate::error::{Error, Result};

/// Everything here is worked out from records that merge as sets, so copies agree on it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct History {
    pub origin: Origin,
    /// Before any discount.
    pub stored_confidence: f64,
    /// Oldest first.
    pub confidence_changes: Vec<ConfidencePoint>,
    pub edits: u64,
    pub updated_at: Timestamp,
    pub confirmations: u64,
    pub contradictions: u64,
    pub last_confirmed_at: Option<Timestamp>,
    pub activations: u64,
    /// Of the activations.
    pub successes: u64,
    pub last_activated_at: Option<Timestamp>,
    /// The sum over the activations that gave one, in US dollars.
    pub pnl: Option<f64>,
    /// A testament cites it.
    pub bloodstain: bool,
}

/// The facts of one type, oldest first: about one entry, or else all of them.
pub(super) fn facts<T: DeserializeOwned>(
    db: &Connection,
    kind: &str,
    entry: Option<EntryId>,
) -> Result<Vec<T>> {
    let mut select = db.prepare_cached(match entry {
        Some(_) => {
            "SELECT record FROM facts INDEXED BY facts_entry WHERE type = ?1 AND entry = ?2 ORDER BY key"
        }
        None => "SELECT record FROM facts WHERE type = ?1 AND ?2 IS NULL ORDER BY key",
    })?;
    select
        .query_and_then((kind, entry.map(|id| id.0)), |row| Ok(serde_json::from_str(text(row, 0)?)?))?
        .collect()
}

/// The confirmations and the contradictions among an entry's votes, each distinct vote counted once.
pub(super) fn tally(votes: &[Validation]) -> (u64, u64) {
    let distinct: HashSet<_> = votes.iter().map(|vote| (vote.verdict, vote.by, vote.evidence)).collect();
    let confirmations = distinct.iter().filter(|(verdict, ..)| *verdict == Verdict::Confirmed).count();
    (confirmations as u64, (distinct.len() - confirmations) as u64)
}

pub(super) fn pnl_of(uses: &[Activation]) -> Option<f64> {
    uses.iter().filter_map(|used| used.pnl).reduce(|sum, pnl| sum + pnl)
}

impl Grimoire {
    pub fn validate(&self, entry: EntryId, verdict: Verdict, evidence: Option<EntryId>) -> Result<()> {
        self.learn(|writer| {
            for id in evidence.into_iter().chain([entry]) {
                live(&writer.tx, id)?;
            }
            let (stamp, by) = (writer.next_stamp(), self.keeper.golem);
            writer.merge(Record::Validation(Validation { entry, stamp, by, verdict, evidence }))
        })
    }

    pub fn activate(&self, entry: EntryId, success: bool, pnl: Option<f64>) -> Result<()> {
        if pnl.is_some_and(|pnl| !pnl.is_finite()) {
            return Err(Error::invalid("the profit or loss must be a finite number"));
        }
        self.learn(|writer| {
            live(&writer.tx, entry)?;
            let stamp = writer.next_stamp();
            writer.merge(Record::Activation(Activation { entry, stamp, success, pnl }))
        })
    }

    pub fn history(&self, id: EntryId) -> Result<History> {
        let db = self.snapshot()?;
        let record = live(&db, id)?;
        let votes: Vec<Validation> = facts(&db, "validation", Some(id))?;
        let uses: Vec<Activation> = facts(&db, "activation", Some(id))?;
        let (confirmations, contradictions) = tally(&votes);
        let last_confirmed = votes.iter().rfind(|vote| vote.verdict == Verdict::Confirmed);
        Ok(History {
            origin: record.origin,
            stored_confidence: record.knowledge()?.confidence,
            confidence_changes: facts(&db, "confidence", Some(id))?,
            edits: facts::<Edit>(&db, "edit", Some(id))?.len() as u64,
            updated_at: record.newest().time(),
            confirmations,
            contradictions,
            last_confirmed_at: last_confirmed.map(|vote| vote.stamp.time()),
            activations: uses.len() as u64,
            successes: uses.iter().filter(|used| used.success).count() as u64,
            last_activated_at: uses.last().map(|used| used.stamp.time()),
            pnl: pnl_of(&uses),
            bloodstain: self.is_bloodstain(id)?,
        })
    }
}
