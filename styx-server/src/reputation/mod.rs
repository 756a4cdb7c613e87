//! How far each owner is trusted: its identity score, and its record here.

mod record;

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::Result;
use axum::extract::State;
use record::Record;
pub use record::{Channel, Outcome, memory};
use shared_proto::{
    api::{Code, Reputation, ReputationTier},
    ids::OwnerId,
    time::Timestamp,
};
use utoipa_axum::routes;

use crate::{
    backends::db::{Json, Row, Tx, sql},
    config::MarketConfig,
    http::{self, ApiError, ApiResult, Path, Routes},
    identity::{Caller, Identity, wallets},
};

/// So also how long a score can outlast the sale of its id, besides the cache of who holds that.
const CHAIN_SCORE_LIFE: Duration = Duration::from_secs(300);
/// Each id costs two calls to the RPC.
const MAX_AGENTS: u32 = 20;
/// Every owner's identity score in a sandbox.
pub const SANDBOX_SCORE: u32 = 50;

#[derive(Clone)]
pub struct Reputations {
    pub identity: Identity,
    pub config: Arc<MarketConfig>,
    /// The identity score that every owner has.
    pub least_score: u32,
}

/// Adds to an owner's record. It needs no turn of that owner's.
pub async fn note(tx: &mut Tx, owner: OwnerId, outcomes: &[Outcome], now: Timestamp) -> Result<()> {
    let lock = sql(
        "INSERT INTO reputations (owner) VALUES ($1) ON CONFLICT (owner) DO UPDATE SET owner = $1 RETURNING record",
    );
    let record = record_in(&lock.bind(owner).one(&mut *tx).await?)?.with(outcomes, now);
    sql("UPDATE reputations SET record = $2 WHERE owner = $1")
        .bind(owner)
        .bind(Json(record))
        .run(tx)
        .await
        .map(drop)
}

fn record_in(row: &Row) -> Result<Record> {
    Ok(row.maybe("record")?.map_or_else(Record::default, |Json(record)| record))
}

impl Reputations {
    /// That of an owner of whom nothing is known.
    pub fn blank(&self, owner: OwnerId) -> Reputation {
        Record::default().standing(owner, self.least_score, self.identity.clock.now())
    }

    /// What these outcomes alone come to.
    pub fn given(&self, outcomes: &[Outcome]) -> Reputation {
        let now = self.identity.clock.now();
        Record::default().with(outcomes, now).standing(OwnerId([0; 20]), 0, now)
    }

    fn read(&self, row: &Row, more: &[Outcome]) -> Result<Reputation> {
        let now = self.identity.clock.now();
        let on_chain = if self.config.reputation_registry.is_some() { row.get("chain_score")? } else { 0 };
        let identity_score = self.least_score.max(row.get("granted")?).max(on_chain);
        Ok(record_in(row)?.with(more, now).standing(row.get("owner")?, identity_score, now))
    }

    /// With the ERC-8004 score as it was last read.
    pub async fn of(&self, owner: OwnerId) -> Result<Reputation> {
        self.with(owner, &[]).await
    }

    /// The same, with outcomes that its public record leaves out.
    pub async fn with(&self, owner: OwnerId, more: &[Outcome]) -> Result<Reputation> {
        let select = sql("SELECT owner, record, granted, chain_score FROM reputations WHERE owner = $1");
        let row = select.bind(owner).optional(&self.identity.db).await?;
        let now = self.identity.clock.now();
        let unknown = || Ok(Record::default().with(more, now).standing(owner, self.least_score, now));
        row.map_or_else(unknown, |row| self.read(&row, more))
    }

    /// The same for everyone of whom something is known.
    pub async fn all(&self) -> Result<HashMap<OwnerId, Reputation>> {
        let rows =
            sql("SELECT owner, record, granted, chain_score FROM reputations").all(&self.identity.db).await?;
        rows.iter().map(|row| self.read(row, &[]).map(|standing| (standing.owner, standing))).collect()
    }

    /// Asks the chain again, unless that was done of late. An outage is an `Err`.
    pub async fn refresh(&self, owner: OwnerId) -> Result<()> {
        let Identity { db, clock, chain, .. } = &self.identity;
        let Some((chain, registry)) = chain.as_ref().zip(self.config.reputation_registry) else {
            return Ok(());
        };
        let row = sql("SELECT asked_at FROM reputations WHERE owner = $1").bind(owner).optional(db).await?;
        let asked_at: Option<Timestamp> = row.as_ref().map_or(Ok(None), |row| row.maybe("asked_at"))?;
        if asked_at.is_some_and(|time| clock.now() < time + CHAIN_SCORE_LIFE) {
            return Ok(());
        }
        let (ids, mut best) = (self.identity.agents_of(owner, MAX_AGENTS).await?, 0);
        // Anyone can ask about any address, and must not thereby leave a row.
        if ids.is_empty() && asked_at.is_none() {
            return Ok(());
        }
        for id in ids {
            best = best.max(chain.score(registry, id, &self.config.reviewers).await?);
        }
        let upsert = sql("INSERT INTO reputations (owner, chain_score, asked_at) VALUES ($1, $2, $3)
             ON CONFLICT (owner) DO UPDATE SET chain_score = $2, asked_at = $3");
        db.write(upsert.bind(owner).bind(best).bind(clock.now())).await.map(drop)
    }

    /// For where the score as it was last read will do during an outage.
    pub async fn try_refresh(&self, owner: OwnerId) {
        if let Err(error) = self.refresh(owner).await {
            tracing::warn!("an ERC-8004 score was not read: {error:#}");
        }
    }

    /// An operator, one that it named, or a Sovereign; each by its wallet.
    pub async fn is_arbiter(&self, caller: &Caller) -> Result<bool> {
        if !caller.is_wallet() {
            return Ok(false);
        }
        if self.identity.is_operator(caller) || self.config.arbiters.contains(&caller.address()) {
            return Ok(true);
        }
        self.refresh(caller.owner()).await?;
        Ok(self.of(caller.owner()).await?.tier == ReputationTier::Sovereign)
    }

    pub async fn check_arbiter(&self, caller: &Caller) -> ApiResult<()> {
        let why = "only the wallet of a Sovereign, of an operator or in STYX_ARBITERS is an arbiter";
        self.is_arbiter(caller).await?.then_some(()).ok_or_else(|| ApiError::new(Code::Forbidden, why))
    }

    /// 0 takes a grant back.
    pub async fn grant(&self, owner: OwnerId, score: u32) -> Result<Reputation> {
        let upsert = sql(
            "INSERT INTO reputations (owner, granted) VALUES ($1, $2) ON CONFLICT (owner) DO UPDATE SET granted = $2",
        );
        self.identity.db.write(upsert.bind(owner).bind(score)).await?;
        self.of(owner).await
    }
}

pub fn routes(reputations: Reputations) -> Routes {
    Routes::new().routes(routes!(get_reputation)).with_state(reputations)
}

/// An owner's reputation and tier
#[utoipa::path(get, path = "/v1/styx/reputation/{owner}", tag = "marketplace", security(()), params(("owner" = OwnerId, Path)),
    responses((status = 200, description = "It is public, and blank for an address that has none", body = Reputation)))]
async fn get_reputation(
    State(reputations): State<Reputations>,
    Path(named): Path<OwnerId>,
) -> ApiResult<http::Json<Reputation>> {
    let owner = wallets::credit_holder(&reputations.identity.db, named.address()).await?;
    reputations.try_refresh(owner).await;
    Ok(http::Json(reputations.of(owner).await?))
}
