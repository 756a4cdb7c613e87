//! The Vault.

use serde::{Deserialize, Serialize};

use crate::{
    ids::{Bytes32, GolemId, ObjectId},
    pricing::Ttl,
    sealed::ObjectType,
    time::Timestamp,
};

/// A stored sealed object.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct VaultEntry {
    pub id: ObjectId,
    pub golem: GolemId,
    #[serde(rename = "type")]
    pub object_type: ObjectType,
    pub epoch: u32,
    pub sequence: u64,
    /// Sealed bytes.
    pub size: u64,
    /// Of the sealed bytes.
    pub sha256: Bytes32,
    /// By the server's clock.
    pub created_at: Timestamp,
    /// The tier that it was written with; null if it never expires.
    pub ttl: Option<Ttl>,
    pub expires_at: Option<Timestamp>,
    /// An expired entry cannot be read until it is extended.
    pub expired: bool,
    /// Whether the server extends it from credit while it is part of its golem's newest backup.
    pub renew: bool,
    /// Its owner turned renewal on, so it is renewed whatever its type and whatever comes after it.
    pub pinned: bool,
    /// The last read found the stored bytes missing or changed.
    pub damaged: bool,
}

/// Entries, newest first in the order that the server accepted them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct VaultPage {
    pub items: Vec<VaultEntry>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct WriteParams {
    /// Left out, a 402 offers every tier, the default first, and the one that is paid decides.
    pub ttl: Option<Ttl>,
    /// `false` keeps the server from renewing the entry.
    pub renew: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ExtendParams {
    /// The time to add. Left out, a 402 offers every tier, the default first.
    pub ttl: Option<Ttl>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct LatestParams {
    pub golem: Option<GolemId>,
    #[serde(rename = "type")]
    pub object_type: Option<ObjectType>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ListParams {
    pub golem: Option<GolemId>,
    #[serde(rename = "type")]
    pub object_type: Option<ObjectType>,
    /// Created at or after this.
    pub since: Option<Timestamp>,
    /// Created before this.
    pub until: Option<Timestamp>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SetRenewal {
    pub renew: bool,
}

/// An owner's use of its quotas, in bytes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Usage {
    /// Expired entries count until they are deleted.
    pub stored: u64,
    pub storage_quota: u64,
    /// In this UTC day.
    pub downloaded: u64,
    pub download_quota: u64,
}
