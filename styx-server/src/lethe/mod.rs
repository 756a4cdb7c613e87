//! Lethe: the public commons. It knows its members by lineage, a salted hash, and stores no address beside one.
//!
//! A transaction here locks rows in this order: an owner's turn, lineages by their hash, the counter of changes,
//! and then the rest. So none can deadlock.

mod appeals;
mod defences;
mod domains;
mod entries;
mod income;
mod index;
mod keys;
mod lineages;
mod log;
mod proposals;
mod publish;
mod pulse;
mod query;
mod registry;
mod review;
mod routes;
mod search;
mod standing;
mod upkeep;
mod votes;
mod webhooks;

use std::{collections::HashMap, sync::Arc};

use anyhow::Result;
pub use income::Reading;
pub use publish::{PublishOrder, Submission};
pub use query::ReadOrder;
pub use routes::routes;
use shared_proto::{
    api::PaymentMode,
    lethe::DomainName,
    money::Usdc,
    time::{Clock, Timestamp},
};
use tokio::sync::{Mutex, OnceCell, Semaphore};

use crate::{
    backends::{db::Db, search::VectorStore, secrets::Secrets},
    config::{Config, LetheConfig},
    http::{ApiError, ApiResult},
    jobs::{Job, Next},
    payments::Gate,
    recall::{Models, Recall},
    reputation::Reputations,
};

/// The kind of each of its jobs starts with this.
pub const JOBS: &str = "lethe_";

#[derive(Clone)]
pub struct Lethe {
    db: Db,
    clock: Arc<dyn Clock>,
    secrets: Secrets,
    gate: Arc<Gate>,
    store: Arc<dyn VectorStore>,
    models: Arc<Models>,
    reputations: Reputations,
    config: LetheConfig,
    query_price: Usdc,
    keys: Arc<OnceCell<keys::Keys>>,
    /// Whether a payment can turn out not to have been made.
    is_on_chain: bool,
    /// One task at a time feeds each domain to the vector store.
    feeding: Arc<Mutex<HashMap<DomainName, Arc<Mutex<()>>>>>,
    /// How many entries each domain has published, with the state of the domain in which they were counted.
    published: Arc<Mutex<HashMap<DomainName, (String, u64)>>>,
    /// One worker at a time waits on a subscriber, so that slow ones cannot hold up payments.
    calling: Arc<Semaphore>,
}

impl Lethe {
    pub fn new(
        gate: Arc<Gate>,
        secrets: Secrets,
        recall: &Recall,
        reputations: Reputations,
        server: &Config,
    ) -> Self {
        let mut config = server.lethe.clone();
        if gate.till.is_none() {
            config.fees = Usdc::ZERO..=Usdc::ZERO;
        }
        Self {
            db: reputations.identity.db.clone(),
            clock: reputations.identity.clock.clone(),
            secrets,
            gate,
            store: recall.store.clone(),
            models: recall.models.clone(),
            reputations,
            config,
            query_price: recall.prices.query,
            is_on_chain: server.payments.mode == PaymentMode::X402,
            keys: Arc::default(),
            feeding: Arc::default(),
            published: Arc::default(),
            calling: Arc::new(Semaphore::new(1)),
        }
    }

    pub async fn run_job(&self, Job { kind, key }: &Job) -> Result<Next> {
        match kind.as_str() {
            publish::RELEASE_JOB => self.release(key.parse()?).await,
            index::INDEX_JOB => self.tend_index(&key.parse()?).await,
            review::REVIEW_JOB => self.review(&[key.parse()?]).await.map(|()| Next::Done),
            income::SHARE_JOB => self.share_out(key.parse()?).await,
            proposals::COUNT_JOB => self.count_ballots(key.parse()?).await,
            webhooks::WEBHOOK_JOB => self.call_subscriber(key.parse()?).await,
            _ => anyhow::bail!("this version does not know jobs of the kind {kind}"),
        }
    }
}

/// Times are no finer than this, so that none can be matched with something that an owner did in public.
fn hour(time: Timestamp) -> Timestamp {
    Timestamp::from_seconds(time.seconds() / 3_600 * 3_600)
}

fn conflict(why: impl Into<String>) -> ApiError {
    ApiError::new(shared_proto::api::Code::LetheConflict, why)
}

/// For a member's words that others will read beside its lineage, or in public.
fn check_words(
    name: &str,
    text: &str,
    most: usize,
    known: &shared_search::anonymise::Known,
) -> ApiResult<()> {
    if text.trim().is_empty() {
        return Err(ApiError::invalid(format!("the {name} is empty")));
    }
    shared_proto::api::check_text(name, text, most).map_err(ApiError::invalid)?;
    shared_search::anonymise::check_identity(text, known).map_err(|why| {
        ApiError::new(shared_proto::api::Code::NotPublishable, format!("the {name} is not anonymous: {why}"))
    })
}
