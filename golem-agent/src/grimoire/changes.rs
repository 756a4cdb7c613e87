//! All that one tick, report or prediction does to a Grimoire, done at once or not at all.

use serde::Serialize;
use shared_proto::{
    grimoire::{Activation, Knowledge, Life, Provenance, Record, Validation, Verdict},
    ids::EntryId,
    life::{Happening, Snapshot},
};

use super::{
    Decided, Grimoire, Sighting, fabric, notes,
    writer::{Slot, Writer, slot},
};
use crate::error::{ErrorKind, Result};

/// Predictions that may wait for their outcome. Past it, the oldest is dropped.
const MAX_PREDICTIONS: i64 = 10_000;

/// One that is about an entry is left out if that has been forgotten meanwhile.
pub enum Change {
    /// Left out if there is such an entry.
    Create {
        id: EntryId,
        source: Provenance,
        knowledge: Box<Knowledge>,
    },
    Edit {
        id: EntryId,
        reason: String,
        change: Box<dyn FnOnce(&mut Knowledge)>,
    },
    Validate {
        entry: EntryId,
        verdict: Verdict,
        evidence: EntryId,
    },
    Activate {
        entry: EntryId,
        success: bool,
        pnl: Option<f64>,
    },
    ModelUses {
        models: Vec<String>,
        decided: Decided,
    },
    /// The record of this life, which is backed up.
    Life(Box<Snapshot>),
    Note {
        name: &'static str,
        json: String,
    },
    Predict {
        id: EntryId,
        json: String,
    },
    Resolve(EntryId),
    Sighting(Sighting),
}

#[derive(Default)]
pub struct Changes {
    pub list: Vec<Change>,
    pub events: Vec<Happening>,
}

impl Changes {
    pub fn create(&mut self, id: EntryId, source: Provenance, knowledge: Knowledge) {
        self.list.push(Change::Create { id, source, knowledge: Box::new(knowledge) });
    }

    pub fn edit(
        &mut self,
        id: EntryId,
        reason: impl Into<String>,
        change: impl FnOnce(&mut Knowledge) + 'static,
    ) {
        self.list.push(Change::Edit { id, reason: reason.into(), change: Box::new(change) });
    }

    pub fn note(&mut self, name: &'static str, value: &impl Serialize) -> Result<()> {
        self.list.push(Change::Note { name, json: serde_json::to_string(value)? });
        Ok(())
    }
}

impl Writer<'_> {
    fn apply(&mut self, change: Change) -> Result<()> {
        let golem = self.lineage.keeper.golem;
        if let Change::Edit { id, .. }
        | Change::Validate { entry: id, .. }
        | Change::Activate { entry: id, .. } = change
            && !matches!(slot(&self.tx, id)?, Slot::Live(_))
        {
            return Ok(());
        }
        match change {
            Change::Create { id, source, knowledge } => match slot(&self.tx, id)? {
                Slot::Empty => self.create(id, self.lineage.origin(source), *knowledge),
                _ => Ok(()),
            },
            Change::Edit { id, reason, change } => self.edit(id, &reason, change),
            Change::Validate { entry, verdict, evidence } => {
                let stamp = self.next_stamp();
                self.merge(Record::Validation(Validation {
                    entry,
                    stamp,
                    by: golem,
                    verdict,
                    evidence: Some(evidence),
                }))
            }
            Change::Activate { entry, success, pnl } => {
                let stamp = self.next_stamp();
                self.merge(Record::Activation(Activation { entry, stamp, success, pnl }))
            }
            Change::ModelUses { models, decided } => self.record_model_uses(&models, &decided),
            Change::Life(snapshot) => {
                let (stamp, state) = (self.next_stamp(), serde_json::value::to_raw_value(&snapshot)?);
                self.merge(Record::Life(Life { stamp, golem, state }))
            }
            Change::Sighting(sighting) => self.observe(sighting),
            Change::Note { name, json } => notes::set_json(&self.tx, name, &json),
            Change::Predict { id, json } => {
                self.tx
                    .prepare_cached("INSERT INTO predictions (id, json) VALUES (?1, ?2)")?
                    .execute((id.0, json))?;
                let oldest = self.tx.last_insert_rowid() - MAX_PREDICTIONS;
                Ok(self
                    .tx
                    .prepare_cached("DELETE FROM predictions WHERE place <= ?1")?
                    .execute([oldest])
                    .map(drop)?)
            }
            Change::Resolve(id) => Ok(self
                .tx
                .prepare_cached("DELETE FROM predictions WHERE id = ?1")?
                .execute([id.0])
                .map(drop)?),
        }
    }

    pub(super) fn apply_all(&mut self, changes: Changes, tick: u64) -> Result<()> {
        for change in changes.list {
            // An edit that an entry has no room for would fail again at every tick.
            let is_edit = matches!(change, Change::Edit { .. });
            self.apply(change).or_else(|error| {
                if is_edit && error.kind() == ErrorKind::Invalid { Ok(()) } else { Err(error) }
            })?;
        }
        fabric::append(&self.tx, changes.events, self.lineage.keeper.golem, tick, self.now)
    }
}

impl Grimoire {
    /// The dead still take notes and events, and nothing else.
    pub fn commit(&self, changes: Changes, tick: u64) -> Result<()> {
        match changes.list.iter().all(|change| matches!(change, Change::Note { .. })) {
            true => self.write(|writer| self.check_present().and_then(|()| writer.apply_all(changes, tick))),
            false => self.learn(|writer| writer.apply_all(changes, tick)),
        }
    }

    /// Like `commit`, unless the entry `id` is there by then. So of two that race, one counts.
    pub fn commit_once(&self, id: EntryId, changes: Changes, tick: u64) -> Result<()> {
        self.learn(|writer| if self.has_had(id)? { Ok(()) } else { writer.apply_all(changes, tick) })
    }
}
