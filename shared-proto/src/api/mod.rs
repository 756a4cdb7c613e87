//! The requests and replies of Styx's HTTP API. Any reply may carry more fields than these.

mod account;
mod problem;
mod vault;

pub use account::*;
pub use problem::{Code, Problem};
use serde::{Deserialize, Serialize};
pub use vault::*;

use crate::{ids::OwnerId, money::Usdc, pricing::VaultPrices, time::Timestamp};

/// On a write: repeats under one key have one effect and one charge.
pub const IDEMPOTENCY_KEY: &str = "idempotency-key";
/// On a priced request: the most that may be taken from credit, in millionths of a USDC.
pub const MAX_CHARGE: &str = "styx-max-charge";
/// On the reply to a priced request: what it cost, in millionths of a USDC. A replay repeats it.
pub const CHARGED: &str = "styx-charged";

words! {
    /// How a server is paid.
    pub enum PaymentMode as "a payment mode" {
        /// Real signatures move play money.
        Sandbox = "sandbox",
        /// Nothing has a price.
        Free = "free",
    }
}

/// What a client needs to know before it signs anything.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ServerInfo {
    pub version: String,
    /// Count expiries from this, and a wrong clock cannot lock you out.
    pub time: Timestamp,
    pub payments: PaymentMode,
    pub vault_prices: VaultPrices,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TopUp {
    pub amount: Usdc,
    /// Who is credited when nobody is signed in. The default is the payer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beneficiary: Option<OwnerId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ToppedUp {
    pub owner: OwnerId,
    pub amount: Usdc,
    /// Shown only to the owner, its golems and a payer who credits itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub balance: Option<Usdc>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Balance {
    pub balance: Usdc,
}
