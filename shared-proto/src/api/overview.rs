//! How a server is doing, for its operator.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{money::Usdc, time::Timestamp};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Overview {
    pub at: Timestamp,
    /// Later versions add to them.
    pub metrics: Vec<Metric>,
    /// The last 30 UTC days, today included, oldest first.
    pub days: Vec<OverviewDay>,
}

words! {
    /// What a metric is about.
    pub enum MetricGroup as "a group of metrics" {
        Operational = "operational",
        Business = "business",
        Quality = "quality",
        Ecology = "ecology",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Metric {
    pub group: MetricGroup,
    /// Stable, for programs.
    pub name: String,
    /// For a person.
    pub label: String,
    /// What it is taken over, such as `last 30 days`.
    pub span: String,
    /// Null while there is nothing to take it from.
    pub figure: Option<Figure>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "unit", content = "value", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Figure {
    Count(u64),
    /// A count that should be 0.
    Faults(u64),
    Bytes(u64),
    Usdc(Usdc),
    /// From 0 to 1.
    Share(f64),
    /// A time, as the bound of the bucket that it falls in.
    MillisecondsAtMost(u64),
    MillisecondsOver(u64),
    Days(f64),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct OverviewDay {
    /// Such as `2026-03-09`.
    pub day: String,
    /// By the kind of work.
    pub revenue: BTreeMap<String, Usdc>,
    /// Those of the activity route, for all owners. One that is absent is 0.
    pub counts: BTreeMap<String, u64>,
}
