//! Who is calling: accounts, their golems, and sessions.

mod accounts;
mod agents;
mod caller;
mod golems;
mod grants;
mod rekey;
mod routes;
mod sessions;
mod standing;
pub mod wallets;

use std::sync::Arc;

pub use accounts::{check_wallet, erase, has_account};
pub use agents::Agents;
use anyhow::Result;
pub use caller::{Bearer, Caller, Gateway, Golem, Owner, Wallet, not_signed_in};
pub use golems::{
    addresses_and_names, check_member, check_writer, died_at, is_owners_key, knows_author, record_death,
};
pub use routes::routes;
pub use sessions::{MAX_MESSAGE_LIFE, bearer_token, end_all_sessions};
use shared_proto::{
    api::Code,
    ids::{Address, HexBytes},
    signed::Signable,
    time::Clock,
};

use crate::{
    backends::{
        chain::{self, Chain},
        db::Db,
    },
    config::Admission,
    http::{ApiError, ApiResult},
};

#[derive(Clone)]
pub struct Identity {
    pub db: Db,
    pub clock: Arc<dyn Clock>,
    pub public_url: Option<Arc<str>>,
    pub admission: Arc<Admission>,
    pub operators: Arc<[Address]>,
    pub chain: Option<Chain>,
    pub agents: Option<Arc<Agents>>,
}

impl Identity {
    pub fn is_operator(&self, caller: &Caller) -> bool {
        caller.is_wallet() && self.operators.contains(&caller.address)
    }

    pub fn check_operator(&self, wallet: &Wallet) -> ApiResult<()> {
        let why = "only the treasury's wallet, or one in STYX_OPERATORS, may do this";
        self.is_operator(wallet.caller()).then_some(()).ok_or_else(|| ApiError::new(Code::Forbidden, why))
    }

    /// Whether the wallet signed the message, as a key or as a smart wallet.
    pub async fn is_signed_by(
        &self,
        wallet: Address,
        message: &impl Signable,
        signature: &HexBytes,
    ) -> Result<bool> {
        chain::is_signed_by(self.chain.as_ref(), wallet, message.digest(), &signature.0).await
    }
}

/// 256 random bits behind a prefix that secret scanners can know. Only its hash is stored.
fn new_secret(prefix: &str) -> String {
    format!("{prefix}_{}", &shared_proto::ids::Bytes32::random().to_string()[2..])
}
