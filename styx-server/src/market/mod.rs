//! The marketplace: listings, their sale through escrow, and what a buyer or a seller can do afterwards.
//!
//! A transaction here changes at most one owner's credit, and holds that owner's turn. It then locks rows in this
//! order: purchase, bond, listing, reputation, and last the counter of changes. So none can deadlock.

mod access;
mod analytics;
mod artifacts;
mod bonds;
mod browse;
mod buy;
mod catalogue;
mod disputes;
mod escrow;
mod keys;
mod listings;
mod purchases;
mod quotes;
mod reviews;
mod routes;
mod sell;
mod upkeep;
mod vectors;

use std::sync::Arc;

use anyhow::Result;
pub use bonds::{BOND_JOB, Staking};
pub use buy::{PurchaseOrder, Sale};
pub use disputes::{Complaint, DisputeOrder};
pub use escrow::ESCROW_JOB;
pub use routes::routes;
pub use sell::LISTING_JOB;
use shared_proto::{
    api::{MAX_REMARK_BYTES, MarketInfo, check_text},
    market::{self, Climate},
    money::Usdc,
    time::Clock,
};
pub use upkeep::erase;
pub use vectors::EMBED_JOB;

use crate::{
    backends::{db::Db, meta, secrets::Secrets},
    config::MarketConfig,
    http::{ApiError, ApiResult},
    identity::Identity,
    recall::Models,
    reputation::Reputations,
    vault::Vault,
};

/// The fact that names the regime.
const CLIMATE: &str = "market_regime";

#[derive(Clone)]
pub struct Market {
    db: Db,
    clock: Arc<dyn Clock>,
    secrets: Secrets,
    identity: Identity,
    vault: Vault,
    models: Arc<Models>,
    config: Arc<MarketConfig>,
    keys: Arc<tokio::sync::OnceCell<keys::Keys>>,
    catalogue: catalogue::Catalogue,
    pub reputations: Reputations,
}

impl Market {
    pub fn new(vault: Vault, secrets: Secrets, models: Arc<Models>, reputations: Reputations) -> Self {
        Self {
            db: vault.db.clone(),
            clock: vault.clock.clone(),
            secrets,
            identity: reputations.identity.clone(),
            vault,
            models,
            config: reputations.config.clone(),
            keys: Arc::default(),
            catalogue: catalogue::Catalogue::default(),
            reputations,
        }
    }

    fn check_open(&self) -> ApiResult<()> {
        let closed =
            || ApiError::invalid("this server is free: it takes no payments, so it has no marketplace");
        self.vault.gate.till.as_ref().map(drop).ok_or_else(closed)
    }

    async fn climate(&self) -> Result<Climate> {
        Ok(meta::get(&self.db, CLIMATE).await?.map(|word| word.parse()).transpose()?.unwrap_or_default())
    }

    pub async fn set_climate(&self, climate: Climate) -> Result<()> {
        let mut tx = self.db.begin().await?;
        meta::set(&mut tx, CLIMATE, climate.as_str()).await?;
        tx.commit().await
    }

    async fn info(&self) -> Result<MarketInfo> {
        Ok(MarketInfo {
            open: self.check_open().is_ok(),
            regime: self.climate().await?,
            commission_percent: market::commission(Usdc::from_micros(100)).micros() as u32,
            escrow_from: market::ESCROW_FROM,
            escrow_days: (market::ESCROW_PERIOD.as_secs() / 86_400) as u32,
            dispute_fee: market::DISPUTE_FEE,
        })
    }
}

/// For text that must say something.
fn check_remark(name: &str, text: &str) -> ApiResult<()> {
    if text.trim().is_empty() {
        return Err(ApiError::invalid(format!("the {name} is empty")));
    }
    check_text(name, text, MAX_REMARK_BYTES).map_err(ApiError::invalid)
}
