//! Putting entries in the searchable index, whose text the server can read.

use std::collections::BTreeMap;

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error, IgnoredAny},
};
use serde_json::value::RawValue;

use crate::{
    grimoire::{Knowledge, Provenance},
    ids::EntryId,
    pricing::Ttl,
    time::Timestamp,
};

/// An entry to index. Only `content` is required, and `confidence` is before any discount.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct IndexEntry {
    #[serde(flatten)]
    pub knowledge: Knowledge,
    #[serde(flatten)]
    pub about: AboutEntry,
}

/// What ranking and upkeep need to know of an entry, besides its fields.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct AboutEntry {
    /// An entry with this id is replaced. Left out, it is made from the fields.
    pub id: Option<EntryId>,
    /// How the lineage came by it; `self` by default.
    pub provenance: Option<Provenance>,
    /// How many times it was handed down.
    pub generations: u32,
    /// A testament cites it.
    pub bloodstain: bool,
    pub confirmations: u32,
    pub contradictions: u32,
    /// Up to 66 bytes of the caller's choice, which the index's listing gives back.
    pub revision: Option<String>,
    /// Left out, the server embeds the content.
    pub embedding: Option<Embedding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Embedding {
    /// The server's, as the index's status names it.
    pub model: String,
    pub vector: Vec<f32>,
}

/// Reads one object as two types. `flatten` cannot, since it would lose the digits of metadata.
pub(super) fn read_both<A: DeserializeOwned, B: DeserializeOwned, E: Error>(
    json: &RawValue,
) -> Result<(A, B), E> {
    Ok((
        serde_json::from_str(json.get()).map_err(E::custom)?,
        serde_json::from_str(json.get()).map_err(E::custom)?,
    ))
}

impl<'de> Deserialize<'de> for IndexEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const ABOUT: [&str; 8] = [
            "id",
            "provenance",
            "generations",
            "bloodstain",
            "confirmations",
            "contradictions",
            "revision",
            "embedding",
        ];
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let fields: BTreeMap<String, IgnoredAny> =
            serde_json::from_str(json.get()).map_err(D::Error::custom)?;
        if let Some(unknown) =
            fields.keys().find(|name| !Knowledge::FIELDS.iter().chain(&ABOUT).any(|known| known == name))
        {
            return Err(D::Error::custom(format!(
                "an entry has no field {unknown:?}; yours go in `metadata`"
            )));
        }
        read_both(&json).map(|(knowledge, about)| Self { knowledge, about })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct IndexBatch {
    /// 1 to 256. All are indexed, or none.
    pub entries: Vec<IndexEntry>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct IndexParams {
    /// Left out, the golem's copy lasts as long as its backup, and the clade's 90 days.
    pub ttl: Option<Ttl>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct IndexedEntry {
    pub id: EntryId,
    /// The golem's copy goes when the last of its bundles expires.
    pub linked: bool,
    /// Of the golem's copy. Null if it is linked, or kept for good.
    pub expires_at: Option<Timestamp>,
    /// The clade has a copy of its own.
    pub promoted: bool,
    pub clade_expires_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct IndexedBatch {
    pub items: Vec<IndexedEntry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Unindex {
    /// Up to 1,000. Each leaves every namespace of the owner.
    pub ids: Vec<EntryId>,
    /// Take only the calling golem's copy, and the clade's if no other golem has one.
    #[serde(default)]
    pub own_only: bool,
}

pub const MAX_UNINDEXED: usize = 1_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Unindexed {
    /// How many of them were there.
    pub removed: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct IndexStatus {
    /// Changes when the database is restored from a copy.
    pub incarnation: String,
    /// In all of the owner's namespaces.
    pub entries: u64,
    /// Those that the index's listing has for the calling golem.
    pub own: u64,
    /// Those that are found only by keyword as yet.
    pub unembedded: u64,
    /// Null if the server searches by keyword alone.
    pub model: Option<String>,
}

/// The entries that a golem has indexed, and of which no copy has expired.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RevisionPage {
    pub items: Vec<Revision>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Revision {
    pub id: EntryId,
    pub revision: Option<String>,
}
