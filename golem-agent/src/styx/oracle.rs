//! Asking Styx's searchable index.

use std::cell::Cell;

use serde::de::DeserializeOwned;
use shared_proto::{
    api::{Activity, ActivityParams, Answer, Augment, Augmented, Feedback, QueryParams},
    ids::Bytes32,
    money::Usdc,
    recall::Query,
};

use super::{Bought, Member, Purpose, Session, http::Request};
use crate::error::Result;

/// A golem's session for questions to Styx, which reads them. Each costs money.
pub struct Oracle<'a> {
    member: Member<'a>,
    session: Session,
    max_spend: Option<Usdc>,
    spent: Cell<Usdc>,
}

impl<'a> Oracle<'a> {
    pub(crate) fn connect(member: Member<'a>, max_spend: Option<Usdc>) -> Result<Self> {
        Ok(Self { session: member.connect()?.session, member, max_spend, spent: Cell::default() })
    }

    /// The server that it signed in to.
    pub(crate) fn url(&self) -> &str {
        &self.session.http.url
    }

    /// Whether the server is a sandbox.
    pub fn is_play_money(&self) -> bool {
        self.session.uses_play_money()
    }

    /// Refuses if that many more queries would pass the cap.
    pub fn check_cap(&self, queries: u64) -> Result<()> {
        let cost = Usdc::from_micros(self.session.info.recall_prices.query.micros().saturating_mul(queries));
        self.session.check_cap(self.spent.get().saturating_add(cost), self.max_spend)
    }

    fn ask<T: DeserializeOwned>(&self, request: Request, cost: impl Fn(&T) -> Usdc) -> Result<Bought<T>> {
        self.check_cap(1)?;
        let bought = self.member.spend(
            &self.session,
            request,
            self.session.info.recall_prices.query,
            Purpose::Asked,
            cost,
        )?;
        self.spent.set(self.spent.get().saturating_add(bought.cost));
        Ok(bought)
    }

    /// Searches the namespaces that `golem.toml` names. `rerank` asks for the server's cross-encoder.
    pub fn search(&self, query: &Query, rerank: bool) -> Result<Bought<Answer>> {
        query.validate()?;
        if query.text.trim().is_empty() {
            return Ok(Bought {
                value: Answer::default(),
                cost: Usdc::ZERO,
                play_money: self.session.uses_play_money(),
            });
        }
        let params = QueryParams {
            namespace: self.member.config.recall.namespaces.clone(),
            rerank: rerank.then_some(true),
            ..QueryParams::of(query)
        };
        self.ask(Request::get("/query").query(&params), |_| Usdc::MAX)
    }

    /// Context for a prompt. What `request` leaves unset comes from `golem.toml`.
    pub fn augment(&self, mut request: Augment) -> Result<Augmented> {
        let settings = &self.member.config.recall;
        if request.namespaces.is_empty() {
            request.namespaces.clone_from(&settings.namespaces);
        }
        request.max_tokens = request.max_tokens.or(settings.max_tokens);
        request.min_confidence = request.min_confidence.or(settings.min_confidence);
        let Bought { value, cost, .. } = self
            .ask(Request::post("/augment").internal().json(&request), |augmented: &Augmented| {
                augmented.cost
            })?;
        Ok(Augmented { cost, ..value })
    }

    /// Says whether the model made use of a context. It is free.
    pub fn feedback(&self, id: Bytes32, used: bool) -> Result<()> {
        self.session.send(&Request::post("/feedback").internal().json(&Feedback { id, used })).map(drop)
    }

    /// This golem's daily counts. They are free.
    pub fn activity(&self, params: &ActivityParams) -> Result<Activity> {
        self.session.call(&Request::get("/activity").query(params))
    }
}
