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
    /// What the server says, if the key is a root signer's. The roster confirms it.
    pub owner: OwnerId,
    token: RefCell<String>,
}

impl Session {
    /// `owner` is `None` for a root signer that does not know its account.
    pub fn open(config: &Config, key: SecretKey, owner: Option<OwnerId>) -> Result<Self> {
        let http = Http::new(config)?;
        let info: ServerInfo =
            http.call(&Request::get("/info").quick()).map_err(|error| match error.kind() {
                ErrorKind::NotFound => {
                    Error::invalid(format!("{} is not the base URL of a Styx server", config.url))
                }
                _ => error,
            })?;
        let info_at = Instant::now();
        let granted = sign_in(&http, &key, owner, info.time)?;
        Ok(Self {
            http,
            info,
            info_at,
            key,
            owner: owner.unwrap_or(granted.owner),
            token: granted.token.into(),
        })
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

fn sign_in(http: &Http, key: &SecretKey, owner: Option<OwnerId>, now: Timestamp) -> Result<api::Session> {
    // The audience is the URL that we dialled, never one that the server suggests.
    let message =
        SignIn { owner, audience: http.url.clone(), nonce: Bytes32::random(), expiry: now + SIGN_IN_LIFE };
    http.call(&Request::post("/sessions").json(&message.sign(key)))
}
