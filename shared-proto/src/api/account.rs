//! Sessions, accounts and golems.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    ids::{GolemId, GolemName, HexBytes, OwnerId},
    money::Usdc,
    roster::Roster,
    signed::{Charter, Grant, Signed},
    time::Timestamp,
};

words! {
    /// Whose key opened a session.
    pub enum Role as "a role" {
        /// The owner's wallet.
        Owner = "owner",
        /// The owner's root signer, which the recovery code gives.
        Recovery = "recovery",
        Golem = "golem",
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Session {
    /// For `Authorization: Bearer`.
    pub token: String,
    pub expires_at: Timestamp,
    pub owner: OwnerId,
    pub role: Role,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct OpenAccount {
    /// Signed by the wallet.
    pub charter: Signed<Charter>,
    /// With no members, signed by the charter's root signer.
    pub roster: Signed<Roster>,
    /// For a private server that does not list this owner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invitation: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Account {
    pub charter: Signed<Charter>,
    pub roster: Signed<Roster>,
    /// The calling golem's keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub envelope: Option<HexBytes>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Enrol {
    pub grant: Signed<Grant>,
    /// The current roster with this golem added.
    pub roster: Signed<Roster>,
    pub envelope: HexBytes,
    /// What it may spend of the owner's credit each month. The default is 15 USDC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allowance: Option<Usdc>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Revoke {
    /// The current roster, in a new epoch without this golem.
    pub roster: Signed<Roster>,
    /// A new envelope for each golem that stays.
    pub envelopes: BTreeMap<GolemId, HexBytes>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SetAllowance {
    pub allowance: Usdc,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GolemInfo {
    pub id: GolemId,
    pub name: GolemName,
    pub enrolled_at: Timestamp,
    /// Its latest sign-in.
    pub last_seen_at: Option<Timestamp>,
    /// When its testament arrived.
    pub died_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    /// What it may spend of the owner's credit each UTC month.
    pub allowance: Usdc,
    /// Of the allowance.
    pub spent_this_month: Usdc,
}

/// All of an owner's golems, in the order of their enrolment. A roster is small, so it has one page.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GolemList {
    pub items: Vec<GolemInfo>,
}
