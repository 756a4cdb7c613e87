//! A clade's log: what an owner's golems have shared with each other, sealed.

use serde::{Deserialize, Serialize};

use super::VaultEntry;

/// In seconds: the longest that a read waits for a batch. Proxies cut off a reply that is a minute late.
pub const MAX_LOG_WAIT: u32 = 30;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct LogParams {
    /// Of the last batch or page that was applied. Left out, the log is read from its start.
    pub cursor: Option<String>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    /// If there is nothing new, answer as soon as there is, or after this many seconds: up to 30.
    pub wait: Option<u32>,
}

/// Batches, oldest first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LogPage {
    pub items: Vec<LogBatch>,
    /// Where to go on from, once the items are applied.
    pub cursor: String,
    /// Whether more batches follow already.
    pub more: bool,
    /// Batches after the cursor have expired or were deleted. Siblings' backups have what they held.
    pub gap: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LogBatch {
    pub entry: VaultEntry,
    /// The sealed object as base64, if it has up to 16 KiB. A larger one is downloaded as any Vault entry is.
    pub sealed: Option<String>,
    /// Where to go on from, once this batch is applied.
    pub cursor: String,
}
