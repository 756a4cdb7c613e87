//! Paying for a search. It runs before the money moves, so one that fails costs nothing.
//!
//! The gate would store a result for replays, and so keep text that was forgotten since. It is given only an id,
//! and a replay searches again.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Answer, Code, QueryParams, Route},
    ids::{Bytes32, GolemId, OwnerId},
    recall::Query,
    time::Timestamp,
};

use super::{
    Recall,
    activity::{self, Counts},
    scope::Scope,
};
use crate::{
    backends::db::{Tx, sql},
    http::{ApiError, ApiResult},
    identity,
    payments::{Ask, Order, Price, Reply, Work, json_reply},
};

/// Long enough for any retry. Without it, one payment would buy a query's fresh answers for a week.
const REPLAY_WINDOW: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct QueryOrder {
    recall: Recall,
    /// `None` for a caller who can only ask the price.
    scope: Option<Scope>,
    query: Query,
    rerank: bool,
    /// If it is for `augment`.
    route: Option<Route>,
    answer: Arc<OnceLock<Answer>>,
}

impl QueryOrder {
    pub(super) fn new(
        recall: Recall,
        scope: Option<Scope>,
        query: Query,
        rerank: bool,
        route: Option<Route>,
    ) -> Self {
        Self { recall, scope, query, rerank, route, answer: Arc::default() }
    }

    async fn search(&self) -> ApiResult<Answer> {
        let scope = self.scope.as_ref().ok_or_else(identity::not_signed_in)?;
        Ok(self.recall.search(scope, &self.query, self.rerank).await?)
    }

    /// Gives the search's id too.
    pub(super) async fn run(self, ask: Ask) -> ApiResult<(Reply, Bytes32, Answer)> {
        let reply = self.recall.vault.gate.run(self.clone(), ask).await?;
        let (id, paid_at): (Bytes32, Timestamp) = reply.result()?;
        match self.answer.get() {
            Some(answer) => Ok((reply, id, answer.clone())),
            None => {
                check_repeatable(paid_at, self.recall.clock.now())?;
                Ok((reply, id, self.search().await?))
            }
        }
    }
}

/// Refuses to search again for a payment that is too old.
pub fn check_repeatable(paid_at: Timestamp, now: Timestamp) -> ApiResult<()> {
    if now < paid_at + REPLAY_WINDOW {
        return Ok(());
    }
    let why =
        format!("this search was answered at {paid_at}, too long ago to repeat; use a new key or payment");
    Err(ApiError::new(Code::IdempotencyConflict, why))
}

#[async_trait]
impl Order for QueryOrder {
    type Work = Counted;

    const KIND: &'static str = "query";
    const DESCRIPTION: &'static str = "Search the Styx searchable index";

    fn prices(&self) -> Vec<Price> {
        Price::only(self.recall.prices.query)
    }

    async fn stage(&mut self, _choice: usize) -> ApiResult<Counted> {
        let began = Instant::now();
        let answer = self.search().await?;
        let mut counts = Counts::of_query(answer.cached, began.elapsed());
        if let Some(route) = self.route {
            counts.add(&format!("augment_{route}"), 1);
        }
        self.answer.get_or_init(|| answer);
        Ok(Counted {
            id: Bytes32::random(),
            golem: self.scope.as_ref().and_then(Scope::reader),
            counts,
            takes_feedback: self.route.is_some(),
        })
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        let asked = (
            QueryParams::of(&self.query),
            self.scope.as_ref().map(Scope::namespaces),
            self.rerank,
            self.route,
        );
        Ok(Bytes32::sha256(json_reply(&asked)?))
    }
}

/// All that is kept of a search.
#[derive(Serialize, Deserialize)]
pub struct Counted {
    id: Bytes32,
    golem: Option<GolemId>,
    counts: Counts,
    takes_feedback: bool,
}

#[async_trait]
impl Work for Counted {
    fn reference(&self) -> String {
        self.id.to_string()
    }

    async fn apply(&self, tx: &mut Tx, owner: OwnerId, now: Timestamp) -> ApiResult<String> {
        activity::record(tx, owner, self.golem, &self.counts, now).await?;
        if self.takes_feedback {
            sql("INSERT INTO augments (id, owner, golem, at) VALUES ($1, $2, $3, $4)")
                .bind(self.id)
                .bind(owner)
                .bind(self.golem)
                .bind(now)
                .run(tx)
                .await?;
        }
        json_reply(&(self.id, now))
    }
}
