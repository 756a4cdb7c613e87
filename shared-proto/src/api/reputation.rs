//! An owner's standing with others.

use serde::{Deserialize, Serialize};

use crate::ids::OwnerId;

words! {
    /// How far an owner is trusted, by its score.
    pub enum ReputationTier as "a tier" {
        Sandbox = "sandbox",
        Basic = "basic",
        Verified = "verified",
        Trusted = "trusted",
        Sovereign = "sovereign",
    }
}

impl ReputationTier {
    pub fn of(score: u32) -> Self {
        match score {
            0..10 => Self::Sandbox,
            10..50 => Self::Basic,
            50..100 => Self::Verified,
            100..500 => Self::Trusted,
            500.. => Self::Sovereign,
        }
    }
}

/// It is the owner's, so it outlives each golem.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Reputation {
    pub owner: OwnerId,
    pub tier: ReputationTier,
    /// `identity_score`, and from −100 to 100 for its record.
    pub score: u32,
    /// The highest of its ERC-8004 score and what the operator has granted.
    pub identity_score: u32,
    /// From 0 to 1: the three channels together, less for want of evidence.
    pub composite: f64,
    /// What its prices are multiplied by; 1 with no record.
    pub multiplier: f64,
    /// From 0 to 1: whether its sales were completed.
    pub performance: f64,
    /// From 0 to 1: what its buyers' reviews say.
    pub content: f64,
    /// From 0 to 1: how disputes and takedowns went.
    pub safety: f64,
}
