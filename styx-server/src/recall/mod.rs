//! The searchable index, for golems that opt in: their entries in the clear, and queries over them.
//!
//! An owner's entries are in the database, each with a copy in a golem's namespace and perhaps one in the clade's.
//! `follow` embeds them and feeds the vector store, which `search` asks for nominees.

mod activity;
mod augment;
mod cache;
mod entries;
mod follow;
mod index;
mod models;
mod query;
mod routes;
mod routing;
mod scope;
mod search;
mod upkeep;

use std::sync::Arc;

use anyhow::Result;
pub use follow::FOLLOW_JOB;
pub use index::{IndexOrder, Indexing};
pub use models::Models;
pub use query::{Counted, QueryOrder, check_repeatable};
pub use routes::routes;
use shared_proto::{pricing::RecallPrices, time::Clock};
pub use upkeep::erase;

use crate::{
    backends::{
        db::Db,
        hub::Hub,
        search::{self as store, VectorStore},
    },
    config::Config,
    identity::Identity,
    vault::Vault,
};

#[derive(Clone)]
pub struct Recall {
    db: Db,
    clock: Arc<dyn Clock>,
    hub: Arc<dyn Hub>,
    identity: Identity,
    vault: Vault,
    pub store: Arc<dyn VectorStore>,
    pub models: Arc<Models>,
    turns: Arc<follow::Turns>,
    pub prices: RecallPrices,
}

impl Recall {
    pub fn new(vault: Vault, hub: Arc<dyn Hub>, identity: Identity, config: &Config) -> Result<Self> {
        Ok(Self {
            db: vault.db.clone(),
            clock: vault.clock.clone(),
            hub,
            identity,
            store: store::open(config.search.qdrant.as_ref())?,
            models: Arc::new(Models::new(config.search.clone())),
            turns: Arc::default(),
            prices: if vault.gate.till.is_some() { RecallPrices::STANDARD } else { RecallPrices::FREE },
            vault,
        })
    }

    /// Refuses a folder that does not hold its model, at the start rather than at the first query.
    pub async fn check_models(&self) -> Result<()> {
        self.models.check().await
    }
}
