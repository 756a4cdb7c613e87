//! Sessions, accounts and golems.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    agent::Agent,
    ids::{Address, GolemId, GolemName, HexBytes, OwnerId},
    money::Usdc,
    roster::Roster,
    signed::{Charter, Grant, Signed, Succession},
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
    /// It may use the `/admin` routes.
    #[serde(default)]
    pub operator: bool,
    /// For a wallet whose account was erased. A new one must have this root, and a later epoch and version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub erased: Option<ErasedKeys>,
}

/// Where an erased account's keys had got to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ErasedKeys {
    pub root_generation: u32,
    pub epoch: u32,
    /// Of the roster.
    pub version: u64,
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
    /// The wallet that signed the charter. It is the owner's address, unless a rekey moved the account.
    pub wallet: Address,
    pub charter: Signed<Charter>,
    /// Each rekey, oldest first, signed by the root signer before it.
    pub successions: Vec<Signed<Succession>>,
    /// For the owner, after a rekey: the keys of the epochs before it, in an envelope for the root signer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heritage: Option<HexBytes>,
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
    /// It is in the roster, but has no access until it is given another grant. Its grant then needs no id.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub suspended: bool,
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
    /// The ERC-8004 id that its grant names.
    pub agent: Option<Agent>,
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

/// Moves an account to a new root, and perhaps a new wallet.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rekey {
    /// Signed by the present root signer.
    pub succession: Signed<Succession>,
    /// The present wallet's signature of the same.
    pub consent: HexBytes,
    /// Signed by the succession's wallet.
    pub charter: Signed<Charter>,
    /// The current roster with an epoch more, signed by the new root signer.
    pub roster: Signed<Roster>,
    /// The keys of every epoch so far, in an envelope for the new root signer.
    pub heritage: HexBytes,
    /// A new envelope for each golem that is not revoked.
    pub envelopes: BTreeMap<GolemId, HexBytes>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct EraseParams {
    /// The owner's address, so that no request erases an account by accident.
    #[cfg_attr(feature = "openapi", param(required = true))]
    pub confirm: Option<OwnerId>,
}

/// What erasing an account did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Erased {
    pub entries: u64,
    pub golems: u64,
    /// It stays the wallet's, to withdraw or to use in a new account.
    pub credit: Usdc,
}
