//! The requests and replies of Styx's HTTP API. Any reply may carry more fields than these.

mod account;
mod audit_log;
mod clade;
mod governance;
mod index;
mod lethe;
mod listing;
mod money;
mod oracle;
mod overview;
mod problem;
mod pulse;
mod purchase;
mod reputation;
mod vault;

pub use account::*;
pub use audit_log::*;
pub use clade::*;
pub use governance::*;
pub use index::*;
pub use lethe::*;
pub use listing::*;
pub use money::*;
pub use oracle::*;
pub use overview::*;
pub use problem::{Code, Problem};
pub use pulse::*;
pub use purchase::*;
pub use reputation::*;
use serde::{Deserialize, Serialize};
pub use vault::*;

use crate::{
    agent::Registry,
    ids::Address,
    pricing::{RecallPrices, VaultPrices},
    time::Timestamp,
};

/// On a write: repeats under one key have one effect and one charge.
pub const IDEMPOTENCY_KEY: &str = "idempotency-key";
/// On a priced request: the most that may be taken from credit, in millionths of a USDC.
pub const MAX_CHARGE: &str = "styx-max-charge";
/// On the reply to a priced request: what it cost, in millionths of a USDC. A replay repeats it.
pub const CHARGED: &str = "styx-charged";

/// On every reply: what the server's log calls the request.
pub const REQUEST_ID: &str = "x-request-id";

words! {
    /// How a server is paid.
    pub enum PaymentMode as "a payment mode" {
        /// Real signatures move play money.
        Sandbox = "sandbox",
        /// USDC moves on a chain.
        X402 = "x402",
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
    /// The chain whose USDC it takes, as CAIP-2 names it. Null if it is free.
    pub network: Option<String>,
    /// Its treasury. Null if it is free.
    pub pay_to: Option<Address>,
    pub vault_prices: VaultPrices,
    pub recall_prices: RecallPrices,
    /// Where a grant's agent id must be. Null if it takes none.
    pub identity_registry: Option<Registry>,
    /// Every golem needs an agent id.
    pub agent_required: bool,
}
