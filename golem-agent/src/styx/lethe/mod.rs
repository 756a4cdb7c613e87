//! Lethe's requests, and what a golem does before it makes one.

mod anonymiser;
mod rewrite;

use std::cell::OnceCell;

pub use anonymiser::{Anonymiser, Preview};
use serde::{Serialize, de::DeserializeOwned};
use shared_proto::{
    api::{
        Code, DomainKeys, HiddenVector, LetheAnswer, LetheHit, LetheInfo, LetheQuery, RegisterKey,
        SealedAnswer, VectorQuery,
    },
    lethe::ReaderKey,
    money::Usdc,
};
use shared_search::{embed::Embedder, sap::Sap};
use ureq::http::Method;

use super::{Bought, Member, Purpose, Session, http::Request};
use crate::error::{Error, ErrorKind, Result};

/// A golem's session with whichever process serves Lethe.
pub struct Commons<'a> {
    member: Member<'a>,
    pub session: Session,
    pub info: LetheInfo,
    embedder: OnceCell<Embedder>,
}

fn request(method: Method, path: &str) -> Request<'static> {
    Request::new(method, format!("/lethe{path}"))
}

impl<'a> Commons<'a> {
    pub fn connect(member: Member<'a>) -> Result<Self> {
        let mut config = member.config.clone();
        if let Some(url) = &member.config.lethe.url {
            (config.url, config.url_is_from_file) = (url.clone(), false);
        }
        let session = Member { config: &config, ..member }.connect()?.session;
        Ok(Self {
            info: session.call(&request(Method::GET, ""))?,
            member,
            session,
            embedder: OnceCell::new(),
        })
    }

    /// `path` comes after `/lethe`.
    pub fn get<T: DeserializeOwned>(&self, path: &str, params: &impl Serialize) -> Result<T> {
        self.session.call(&request(Method::GET, path).query(params))
    }

    pub fn put<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.session.call(&request(Method::PUT, path).json(body))
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.session.call(&request(Method::POST, path).json(body))
    }

    pub fn delete(&self, path: &str) -> Result<()> {
        self.session.send(&request(Method::DELETE, path)).map(drop)
    }

    /// What is unasked is held to the budget.
    fn pay<T: DeserializeOwned>(&self, request: Request, price: Usdc, purpose: Purpose) -> Result<Bought<T>> {
        if price > Usdc::ZERO {
            let Member { state, config, .. } = self.member;
            state.spent(config.clock.now())?.check(&config.budget.less_reserve(), purpose, price)?;
        }
        self.member.spend(&self.session, request, price, purpose, |_| price)
    }

    pub fn pay_post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        price: Usdc,
        purpose: Purpose,
    ) -> Result<Bought<T>> {
        self.pay(request(Method::POST, path).json(body), price, purpose)
    }

    pub fn search_by_text(&self, query: &LetheQuery, purpose: Purpose) -> Result<Bought<LetheAnswer>> {
        self.pay(request(Method::GET, "/query").query(query), self.info.query_price, purpose)
    }

    pub fn register(&self) -> Result<DomainKeys> {
        self.put("/keys", &RegisterKey { public_key: ReaderKey::of(self.member.key).public_key() })
    }

    fn embedder(&self) -> Result<&Embedder> {
        if let Some(embedder) = self.embedder.get() {
            return Ok(embedder);
        }
        let embedder = self.member.config.model.load(&self.member.config.events, false)?;
        let embedder = embedder.ok_or_else(|| {
            Error::invalid("asking by vector needs an embedding model, and this golem has none")
        })?;
        Ok(self.embedder.get_or_init(|| embedder))
    }

    /// It never falls back to sending the text.
    pub fn search_by_vector(&self, query: &LetheQuery, purpose: Purpose) -> Result<Bought<LetheAnswer>> {
        let embedder = self.embedder()?;
        let unit = embedder
            .query(&query.q)?
            .ok_or_else(|| Error::invalid("the embedding model cannot read this question"))?;
        let registered: DomainKeys =
            self.get("/keys", &()).map_err(|error| match error.is(Code::NotFound) {
                true => error.hint("run `golem lethe register`"),
                false => error,
            })?;
        if registered.model.as_deref() != Some(embedder.name()) {
            let theirs = registered.model.as_deref().unwrap_or("no model");
            return Err(Error::invalid(format!(
                "this golem embeds with {}, and Lethe with {theirs:.100}",
                embedder.name()
            )));
        }
        if let Some(unknown) =
            query.domain.iter().find(|name| registered.keys.iter().all(|key| key.domain != **name))
        {
            return Err(Error::invalid(format!("Lethe has no domain {unknown}"))
                .hint("`golem lethe domains` lists them"));
        }
        let (reader, mut keys, mut vectors) = (ReaderKey::of(self.member.key), Vec::new(), Vec::new());
        for given in registered
            .keys
            .into_iter()
            .filter(|key| query.domain.is_empty() || query.domain.contains(&key.domain))
        {
            let key = reader.unwrap(&given.wrapped, &given.domain, given.epoch).ok_or_else(|| {
                Error::new(ErrorKind::WrongKey, "Lethe's keys are wrapped for another")
                    .hint("run `golem lethe register`")
            })?;
            let vector = Sap::new(key.for_vectors()).hide(&unit);
            vectors.push(HiddenVector { domain: given.domain.clone(), epoch: given.epoch, vector });
            keys.push((given.domain, key));
        }
        let asked =
            VectorQuery { model: embedder.name().into(), vectors, limit: query.limit, regime: query.regime };
        let Bought::<SealedAnswer> { value, cost, play_money } =
            self.pay_post("/query", &asked, self.info.query_price, purpose)?;
        let open = |hit: shared_proto::api::SealedHit| {
            let key = keys.iter().find(|(domain, _)| *domain == hit.about.domain);
            let content = key.and_then(|(_, key)| key.open(&hit.about.id.0, &hit.sealed.0));
            Ok(LetheHit {
                content: content.ok_or_else(|| Error::damaged("a hit of Lethe's does not open"))?,
                about: hit.about,
            })
        };
        let hits = value.hits.into_iter().map(open).collect::<Result<_>>()?;
        Ok(Bought { value: LetheAnswer { hits, model: Some(asked.model) }, cost, play_money })
    }
}
