//! The tagged JSON Lines in which a Grimoire travels.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{EntryRecord, Stamp, Testament};
use crate::{
    ids::{EntryId, GolemId, GolemName},
    time::Timestamp,
};

/// The version of the record format that this crate writes, and the newest that it reads.
pub const RECORD_FORMAT: u32 = 1;

/// One line. Apart from the manifest, records can be applied in any order and any number of times.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Record {
    Manifest(Manifest),
    Entry(EntryRecord),
    Tombstone(Tombstone),
    Edit(Edit),
    Validation(Validation),
    Confidence(ConfidencePoint),
    Activation(Activation),
    ModelUse(ModelUse),
    Life(Life),
    Playbook(PlaybookVersion),
    Testament(Box<Testament>),
}

impl Record {
    /// `None` for a type that this version does not know. Keep such a line as it is.
    pub fn parse(line: &str) -> serde_json::Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Tagged<'a> {
            #[serde(borrow, rename = "type")]
            tag: Cow<'a, str>,
        }
        // Most lines start so, and need not be read twice.
        if line.starts_with(r#"{"type":"entry","#) {
            return Ok(Some(Self::Entry(serde_json::from_str(line)?)));
        }
        Ok(Some(match &*serde_json::from_str::<Tagged>(line)?.tag {
            "manifest" => Self::Manifest(serde_json::from_str(line)?),
            "entry" => Self::Entry(serde_json::from_str(line)?),
            "tombstone" => Self::Tombstone(serde_json::from_str(line)?),
            "edit" => Self::Edit(serde_json::from_str(line)?),
            "validation" => Self::Validation(serde_json::from_str(line)?),
            "confidence" => Self::Confidence(serde_json::from_str(line)?),
            "activation" => Self::Activation(serde_json::from_str(line)?),
            "model_use" => Self::ModelUse(serde_json::from_str(line)?),
            "life" => Self::Life(serde_json::from_str(line)?),
            "playbook" => Self::Playbook(serde_json::from_str(line)?),
            "testament" => Self::Testament(serde_json::from_str(line)?),
            _ => return Ok(None),
        }))
    }

    /// The line, without its line end.
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("records are plain JSON")
    }
}

/// The first line of a bundle, testament or playbook: whose it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// The golems that have held this Grimoire, oldest first. The last wrote this object.
    pub lineage: Vec<Ancestor>,
    /// How many lines follow, apart from those of vectors.
    pub records: u64,
}

/// A golem in a lineage. An heir is one generation on; a golem that restores another stays in its generation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ancestor {
    pub golem: GolemId,
    pub name: GolemName,
    /// From 1.
    pub generation: u32,
    pub born_at: Timestamp,
}

/// A deletion. It wins over every change to the entry, earlier or later.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tombstone {
    pub id: EntryId,
    pub stamp: Stamp,
    /// The entry was local all its life, so its deletion is not for siblings either.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub local: bool,
}

/// That an entry was edited. The entry itself keeps only the last change of each field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub entry: EntryId,
    pub stamp: Stamp,
    pub by: GolemId,
}

words! {
    /// Whether experience bore an entry out.
    pub enum Verdict as "a verdict" {
        Confirmed = "confirmed",
        Contradicted = "contradicted",
    }
}

/// A vote on an entry. Those with the same golem, verdict and evidence count once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Validation {
    pub entry: EntryId,
    pub stamp: Stamp,
    pub by: GolemId,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<EntryId>,
}

/// A change of an entry's confidence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConfidencePoint {
    pub entry: EntryId,
    pub stamp: Stamp,
    pub from: f64,
    pub to: f64,
    pub reason: String,
}

/// One use of an entry in a decision.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Activation {
    pub entry: EntryId,
    pub stamp: Stamp,
    pub success: bool,
    /// In US dollars.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pnl: Option<f64>,
}

/// How a decision went that a mental model was used in. Of two for one model and decision, the later counts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelUse {
    pub stamp: Stamp,
    pub model: String,
    pub decision: String,
    /// From 0 to 1.
    pub quality: f64,
    /// In US dollars.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pnl: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
}

/// How one golem's life stood. Of two for one golem, the later is kept.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Life {
    pub stamp: Stamp,
    pub golem: GolemId,
    /// A [`crate::life::Snapshot`].
    pub state: Box<serde_json::value::RawValue>,
}

/// One version of `PLAYBOOK.md`. Versions are numbered in the order of their stamps.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlaybookVersion {
    pub stamp: Stamp,
    pub golem: GolemId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tick: Option<u64>,
    pub text: String,
}
