//! What was done in an account.

use serde::{Deserialize, Serialize};

use crate::{ids::GolemId, time::Timestamp};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AuditEvent {
    pub at: Timestamp,
    /// `owner`, `recovery`, `golem`, `operator` or `server`.
    pub actor: String,
    /// Which golem, if the actor is one.
    pub golem: Option<GolemId>,
    /// Such as `golem_revoked` or `entry_downloaded`.
    pub action: String,
    /// What it was done to.
    pub subject: String,
}

/// Events, newest first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AuditLog {
    pub items: Vec<AuditEvent>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct PageParams {
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}
