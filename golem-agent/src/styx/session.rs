//! Being signed in.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use serde::de::DeserializeOwned;
use shared_proto::{
    api::{self, ServerInfo},
    ids::{Bytes32, OwnerId},
    keys::SecretKey,
    signed::{SignIn, Signable},
    time::Timestamp,
};
use ureq::http::StatusCode;

use super::http::{Http, Request, Response};
use crate::{
    error::{Error, ErrorKind, Result},
    home::Config,
};

/// Long enough to wait out a rate limit.
const SIGN_IN_LIFE: Duration = Duration::from_secs(300);

pub struct Session {
    pub http: Http,
    pub info: ServerInfo,
    info_at: Instant,
    pub key: SecretKey,
    /// What the server says, unless the key is a golem's. The roster confirms it.
    pub owner: OwnerId,
    /// The only network to pay on, as [`Self::network`] writes it. `None` takes the server's word.
    pub expected_network: Option<String>,
    /// Set for a wallet whose account here was erased.
    pub erased: Option<api::ErasedKeys>,
    token: RefCell<String>,
}

impl Session {
    /// `owner` is `None` for a root signer that does not know its account.
    pub fn open(config: &Config, key: SecretKey, owner: Option<OwnerId>) -> Result<Self> {
        let http = Http::new(config)?;
        let info = info_from(&http)?;
        let info_at = Instant::now();
        let granted = sign_in(&http, &key, owner, info.time)?;
        // A wallet names itself, and after a rekey its owner's address is another.
        let owner = owner.filter(|owner| owner.address() != key.address()).unwrap_or(granted.owner);
        Ok(Self {
            http,
            info,
            info_at,
            key,
            owner,
            expected_network: config.network.map(|token| token.network()),
            erased: granted.erased,
            token: granted.token.into(),
        })
    }

    /// It needs no key.
    pub fn ask_info(config: &Config) -> Result<ServerInfo> {
        info_from(&Http::new(config)?)
    }

    /// Where the server says that it is paid: a CAIP-2 name, or `none`.
    pub fn network(&self) -> String {
        self.info.network.clone().unwrap_or_else(|| "none".into())
    }

    /// The server's time. Ours may be years off.
    pub fn now(&self) -> Timestamp {
        self.info.time + self.info_at.elapsed()
    }

    /// Signs in again if the session has ended.
    pub fn exchange(&self, request: &Request) -> Result<Response> {
        let attempt = || {
            let bearer = format!("Bearer {}", self.token.borrow());
            self.http.exchange(&request.clone().header("authorization", bearer))
        };
        let response = attempt()?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        self.token.replace(sign_in(&self.http, &self.key, Some(self.owner), self.now())?.token);
        attempt()
    }

    pub fn send(&self, request: &Request) -> Result<Response> {
        self.http.checked(self.exchange(request)?)
    }

    pub fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.http.json(self.send(request)?)
    }
}

fn info_from(http: &Http) -> Result<ServerInfo> {
    http.call(&Request::get("/info").quick()).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::invalid(format!("{} is not the base URL of a Styx server", http.url)),
        _ => error,
    })
}

fn sign_in(http: &Http, key: &SecretKey, owner: Option<OwnerId>, now: Timestamp) -> Result<api::Session> {
    // The audience is the URL that we dialled, never one that the server suggests.
    let message =
        SignIn { owner, audience: http.url.clone(), nonce: Bytes32::random(), expiry: now + SIGN_IN_LIFE };
    http.call(&Request::post("/sessions").json(&message.sign(key)))
}

/// Up to `limit` items, from as many pages as it takes. `page` gets a cursor, and gives items and the next one.
pub fn collect<T>(
    limit: usize,
    page: impl Fn(Option<String>) -> Result<(Vec<T>, Option<String>)>,
) -> Result<Vec<T>> {
    let (mut all, mut cursor) = (Vec::new(), None);
    loop {
        let (items, next) = page(cursor)?;
        cursor = next.filter(|_| !items.is_empty());
        all.extend(items);
        if cursor.is_none() || all.len() >= limit {
            all.truncate(limit);
            return Ok(all);
        }
    }
}
