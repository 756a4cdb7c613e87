//! An entry with the stamp of each field, and how two copies of it merge.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::{Kind, Knowledge, Origin, Stamp};
use crate::ids::EntryId;

type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// An entry as it is stored and sent. Fields that this version does not know are carried along.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EntryRecord {
    pub id: EntryId,
    /// Of the entry's creation, and of every field not in `stamps`.
    pub stamp: Stamp,
    pub origin: Origin,
    /// In a bundle: the generation of the lineage that first held the entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_since: Option<u32>,
    /// A [`Knowledge`].
    pub fields: Box<RawValue>,
    /// Of the fields that were changed or cleared later.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stamps: BTreeMap<String, Stamp>,
}

impl EntryRecord {
    pub fn new(id: EntryId, stamp: Stamp, origin: Origin, knowledge: &Knowledge) -> serde_json::Result<Self> {
        Ok(Self {
            id,
            stamp,
            origin,
            held_since: None,
            fields: to_raw_value(knowledge)?,
            stamps: BTreeMap::new(),
        })
    }

    /// A merge can join one copy's kind with another's detail. A detail that does not suit is left out.
    pub fn knowledge(&self) -> serde_json::Result<Knowledge> {
        let mut knowledge: Knowledge = serde_json::from_str(self.fields.get())?;
        let kind = knowledge.kind;
        knowledge.episode.take_if(|_| kind != Kind::Episode);
        knowledge.heuristic.take_if(|_| kind != Kind::Heuristic);
        knowledge.warning.take_if(|_| kind != Kind::Warning);
        knowledge.causal_link.take_if(|_| kind != Kind::CausalLink);
        Ok(knowledge)
    }

    /// The stamp of the latest change.
    pub fn newest(&self) -> Stamp {
        self.stamps.values().copied().fold(self.stamp, Stamp::max)
    }

    /// An edit beats any creation. Copies are created twice when two golems import one line, and then the
    /// first stands, so that the later import neither undoes a correction nor takes the entry over.
    fn rank(&self, field: &str) -> (Option<Stamp>, Reverse<Stamp>) {
        (self.stamps.get(field).copied(), Reverse(self.stamp))
    }

    /// The entry with the fields in which `after` differs set to it at `stamp`; `None` if none does.
    pub fn edited(&self, after: &Knowledge, stamp: Stamp) -> serde_json::Result<Option<Self>> {
        let (before, after) = (to_raw_value(&self.knowledge()?)?, to_raw_value(after)?);
        let (before, after) = (parse(&before)?, parse(&after)?);
        let (mut fields, mut stamps) = (parse(&self.fields)?, self.stamps.clone());
        for field in before.keys().chain(after.keys()) {
            let value = after.get(field).copied();
            if value.map(RawValue::get) != before.get(field).map(|value| value.get()) {
                set(&mut fields, field, value);
                stamps.insert(field.clone(), stamp);
            }
        }
        if stamps == self.stamps {
            return Ok(None);
        }
        Ok(Some(Self { fields: to_raw_value(&fields)?, stamps, ..self.clone() }))
    }

    /// This copy joined with `other`, each field from its last writer; `None` if `other` has nothing new.
    /// Copies converge whatever the order, and however often, they are merged.
    pub fn merged(&self, other: &Self) -> serde_json::Result<Option<Self>> {
        let (ours, theirs) = (parse(&self.fields)?, parse(&other.fields)?);
        let created = if other.stamp < self.stamp { other } else { self };
        let names: BTreeSet<&String> =
            ours.keys().chain(theirs.keys()).chain(self.stamps.keys()).chain(other.stamps.keys()).collect();
        let (mut fields, mut stamps) = (Fields::new(), BTreeMap::new());
        for name in names {
            let (winner, values) =
                if other.rank(name) > self.rank(name) { (other, &theirs) } else { (self, &ours) };
            set(&mut fields, name, values.get(name).copied());
            stamps.extend(winner.stamps.get(name).map(|stamp| (name.clone(), *stamp)));
        }
        if created.stamp == self.stamp && stamps == self.stamps {
            return Ok(None);
        }
        let fields = to_raw_value(&fields)?;
        Ok(Some(Self {
            id: self.id,
            stamp: created.stamp,
            origin: created.origin,
            held_since: None,
            fields,
            stamps,
        }))
    }
}

fn parse(fields: &RawValue) -> serde_json::Result<Fields<'_>> {
    serde_json::from_str(fields.get())
}

fn set<'a>(fields: &mut Fields<'a>, name: &str, value: Option<&'a RawValue>) {
    match value {
        Some(value) => fields.insert(name.to_owned(), value),
        None => fields.remove(name),
    };
}
