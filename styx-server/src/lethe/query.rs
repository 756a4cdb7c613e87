//! Paying to read.
//!
//! A search runs before the money moves, so one that fails costs nothing. No answer is stored: a replay searches again.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use serde::Serialize;
use shared_proto::{
    api::{
        AboutHit, Code, HiddenVector, LetheAnswer, LetheHit, LetheQuery, SealedAnswer, SealedHit, VectorQuery,
    },
    grimoire::Regime,
    ids::{Bytes32, HexBytes},
    lethe::MAX_HITS,
    recall::Query,
};
use shared_search::sap::normalise;

use super::{Lethe, Reading, domains, search::Probe};
use crate::{
    backends::search::Space,
    http::{ApiError, ApiResult},
    identity::{self, Golem},
    payments::{Ask, Order, Price, Reply, json_reply},
    recall::check_repeatable,
};

const DEFAULT_HITS: u32 = 5;

#[derive(Clone)]
enum Question {
    Text(Vec<domains::Stored>),
    Vectors(Vec<Probe>, Space),
}

/// Each hit's text with the rest of it, and the model if it was by meaning.
type Found = (Vec<(String, AboutHit)>, Option<String>);

#[derive(Clone)]
pub struct ReadOrder {
    lethe: Lethe,
    query: Query,
    question: Question,
    /// Keyed, since it is stored beside its payer.
    digest: Bytes32,
    found: Arc<OnceLock<Found>>,
}

impl ReadOrder {
    async fn search(&self) -> ApiResult<Found> {
        let (probes, space, by_meaning) = match &self.question {
            Question::Text(domains) => self.lethe.probes(&self.query.text, domains).await?,
            Question::Vectors(probes, space) => (probes.clone(), Some(space.clone()), true),
        };
        let hits = self.lethe.search(&probes, space.as_ref(), &self.query).await?;
        Ok((hits, space.filter(|_| by_meaning).map(|space| space.model)))
    }
}

#[async_trait]
impl Order for ReadOrder {
    type Work = Reading;
    const KIND: &'static str = "lethe_query";
    const DESCRIPTION: &'static str = "Search Lethe, the commons of what agents have learned";
    const IS_OPEN: bool = true;
    const PAYS_ANOTHER: bool = true;

    fn prices(&self) -> Vec<Price> {
        Price::only(self.lethe.query_price)
    }

    async fn stage(&mut self, _choice: usize) -> ApiResult<Reading> {
        let found = self.search().await?;
        let lineages = self.found.get_or_init(|| found).0.iter().map(|(_, about)| about.lineage).collect();
        Ok(Reading {
            id: Bytes32::random(),
            price: self.lethe.query_price,
            lineages,
            waits: self.lethe.is_on_chain,
        })
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        Ok(self.digest)
    }
}

fn query(text: &str, limit: Option<u32>, regime: Option<Regime>) -> ApiResult<Query> {
    let limit = Some(limit.unwrap_or(DEFAULT_HITS)).filter(|limit| (1..=MAX_HITS).contains(limit));
    let mut query = Query::new(
        text,
        limit.ok_or_else(|| ApiError::invalid(format!("limit must be from 1 to {MAX_HITS}")))? as usize,
    );
    query.regime = regime;
    query.validate().map(|()| query).map_err(ApiError::invalid)
}

impl Lethe {
    async fn read(
        &self,
        query: Query,
        question: Question,
        asked: &(impl Serialize + Sync),
        ask: Ask,
    ) -> ApiResult<(Reply, Found)> {
        // With no price to pay, the commons is for the server's own owners.
        if self.gate.till.is_none() {
            let owner = ask.caller.ok_or_else(identity::not_signed_in)?.owner();
            if !identity::has_account(&self.db, owner).await? {
                return Err(ApiError::new(
                    Code::Forbidden,
                    "on a free server, only an owner with an account reads Lethe",
                ));
            }
        }
        let digest = self.keys().await?.hash("request", &[json_reply(asked)?.as_bytes()]);
        let order = ReadOrder { lethe: self.clone(), query, question, digest, found: Arc::default() };
        let reply = self.gate.run(order.clone(), ask).await?;
        let found = match order.found.get() {
            Some(found) => found.clone(),
            None => {
                check_repeatable(reply.result()?, self.clock.now())?;
                order.search().await?
            }
        };
        Ok((reply, found))
    }

    pub(super) async fn read_by_text(&self, asked: LetheQuery, ask: Ask) -> ApiResult<Reply> {
        if !asked.q.contains(char::is_alphanumeric) {
            return Err(ApiError::invalid("q has no word to search for"));
        }
        let (query, mut within) = (query(&asked.q, asked.limit, asked.regime)?, self.domains().await?);
        asked.domain.iter().try_for_each(|name| domains::among(&within, name).map(drop))?;
        within.retain(|domain| asked.domain.is_empty() || asked.domain.contains(&domain.name));
        let (reply, (hits, model)) = self.read(query, Question::Text(within), &asked, ask).await?;
        let hits = hits.into_iter().map(|(content, about)| LetheHit { content, about }).collect();
        reply.with(&LetheAnswer { hits, model })
    }

    pub(super) async fn read_by_vector(
        &self,
        golem: &Golem,
        asked: VectorQuery,
        ask: Ask,
    ) -> ApiResult<Reply> {
        self.registered_key(golem).await?;
        let by_keyword =
            || ApiError::invalid("this server searches by keyword alone just now, so ask it by text");
        let space = self.models.at_hand().await.ok_or_else(by_keyword)?.space.clone();
        let (all, mut probes) = (self.domains().await?, Vec::<Probe>::new());
        for HiddenVector { domain, epoch, mut vector } in asked.vectors.iter().cloned() {
            let domain = domains::among(&all, &domain)?.clone();
            if asked.model != space.model || vector.len() != space.dimensions {
                return Err(ApiError::invalid(format!(
                    "this vector is from {:.100}, with {} dimensions, and Lethe's are from {}, with {}",
                    asked.model,
                    vector.len(),
                    space.model,
                    space.dimensions
                )));
            }
            if epoch != domain.epoch {
                let why = format!(
                    "the key of {} is in epoch {}, not {epoch}; get the keys again",
                    domain.name, domain.epoch
                );
                return Err(ApiError::new(Code::StaleEpoch, why));
            }
            if !vector.iter().map(|x| x * x).sum::<f32>().is_normal() {
                return Err(ApiError::invalid("a vector is all zeros, or is not finite"));
            }
            if probes.iter().any(|probe| probe.domain.name == domain.name) {
                return Err(ApiError::invalid(format!("there are two vectors for {}", domain.name)));
            }
            normalise(&mut vector);
            probes.push(Probe::by_vector(domain, vector));
        }
        if probes.is_empty() {
            return Err(ApiError::invalid("give a vector for at least one domain"));
        }
        let query = query("", asked.limit, asked.regime)?;
        let (reply, (hits, _)) = self.read(query, Question::Vectors(probes, space), &asked, ask).await?;
        let keys = self.keys().await?;
        let seal = |(content, about): (String, AboutHit)| {
            let key = keys.domain(&about.domain, domains::among(&all, &about.domain)?.epoch);
            Ok(SealedHit { sealed: HexBytes(key.seal(&about.id.0, &content)), about })
        };
        reply.with(&SealedAnswer { hits: hits.into_iter().map(seal).collect::<ApiResult<_>>()? })
    }
}
