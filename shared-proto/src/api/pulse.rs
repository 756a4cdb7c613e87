//! The Pulse: what happened in each of Lethe's domains, every six hours.

use serde::{Deserialize, Serialize};

use crate::{ids::SubscriptionId, lethe::DomainName, time::Timestamp};

/// Its span starts at 0, 6, 12 or 18 o'clock UTC. It is also the body of a webhook.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Pulse {
    pub from: Timestamp,
    pub until: Timestamp,
    pub domains: Vec<DomainPulse>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DomainPulse {
    pub domain: DomainName,
    /// Entries that were published and still stand, and how many lineages they are from.
    pub published: u64,
    pub lineages: u64,
    /// Of those entries.
    pub warnings: u64,
    pub regime_shifts: u64,
    pub bloodstains: u64,
    pub flags: u64,
    pub suppressed: u64,
    /// Up to five words that several lineages used, the commonest first.
    pub topics: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Subscribe {
    /// HTTPS, at a public address.
    pub url: String,
    /// With none, all of them.
    #[serde(default)]
    pub domains: Vec<DomainName>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Subscription {
    pub id: SubscriptionId,
    pub url: String,
    pub domains: Vec<DomainName>,
    /// For a Standard Webhooks library. It is given once, on subscribing.
    pub secret: Option<String>,
    /// The end of the last Pulse that it accepted.
    pub delivered_until: Option<Timestamp>,
    /// Why the last try failed, if it did.
    pub failure: Option<String>,
    /// It failed for a week, and is tried no more.
    pub ended: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Subscriptions {
    pub items: Vec<Subscription>,
}
