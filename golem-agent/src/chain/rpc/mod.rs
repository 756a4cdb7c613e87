//! JSON-RPC to a chain's node, over HTTP or a WebSocket. Its URL may hold an API key, so no message repeats it.

mod socket;

use std::{
    cell::{Cell, RefCell},
    fmt::Display,
    time::{Duration, Instant},
};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};
use shared_search::web;
use socket::Socket;
use ureq::http::Uri;

use crate::error::{Error, ErrorKind, Result};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 32 << 20;
/// Tries of a request that is told to slow down. It sits out a short wait, and fails for a longer one.
const ATTEMPTS: u32 = 4;
const SHORT_WAIT: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(3_600);

enum Link {
    Http(ureq::Agent),
    /// It connects when it is first used, and again after a failure.
    Socket(RefCell<Option<Box<Socket>>>),
}

pub struct Rpc {
    link: Link,
    url: Uri,
    not_before: Cell<Instant>,
    /// After a long wait in vain, the requests that follow fail at once.
    silent_until: Cell<Option<Instant>>,
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Value>,
}

fn away(why: impl Display) -> Error {
    Error::new(ErrorKind::Unreachable, format!("could not reach the RPC: {why}"))
}

impl Rpc {
    pub fn new(url: &str) -> Result<Self> {
        let unfit = || Error::invalid("the RPC's URL must start with http://, https://, ws:// or wss://");
        let parsed: Uri = url.trim().parse().map_err(|_| unfit())?;
        let link = match parsed.scheme_str() {
            Some("http" | "https") => Link::Http(web::agent(url.trim(), TIMEOUT)),
            Some("ws" | "wss") => Link::Socket(RefCell::default()),
            _ => return Err(unfit()),
        };
        Ok(Self { link, url: parsed, not_before: Cell::new(Instant::now()), silent_until: Cell::default() })
    }

    /// The status, how long it says to wait, and the body.
    fn exchange(&self, request: Value) -> Result<(u16, Option<Duration>, Vec<u8>)> {
        let agent = match &self.link {
            Link::Http(agent) => agent,
            Link::Socket(kept) => {
                let mut socket = kept.take().map_or_else(|| Socket::connect(&self.url).map(Box::new), Ok)?;
                let reply = socket.exchange(request)?;
                kept.replace(Some(socket));
                return Ok((200, None, reply));
            }
        };
        let post = agent.post(&self.url).config().timeout_global(Some(TIMEOUT)).build();
        let mut response = post.content_type("application/json").send(request.to_string()).map_err(away)?;
        let wait = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        match response.body_mut().with_config().limit(MAX_REPLY_BYTES as u64).read_to_vec() {
            Err(ureq::Error::BodyExceedsLimit(_)) => Err(too_large()),
            body => Ok((response.status().as_u16(), wait.map(Duration::from_secs), body.map_err(away)?)),
        }
    }

    /// An error of the node's own is `Refused`.
    pub fn ask<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        if self.silent_until.get().is_some_and(|until| Instant::now() < until) {
            return Err(away("it did not answer in time"));
        }
        for attempt in 0..ATTEMPTS {
            let wait = self.not_before.get().saturating_duration_since(Instant::now());
            if wait > SHORT_WAIT {
                break;
            }
            std::thread::sleep(wait);
            let began = Instant::now();
            let exchanged =
                self.exchange(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
            let (status, asked, body) = exchanged.inspect_err(|_| {
                self.silent_until
                    .set(Some(Instant::now() + SHORT_WAIT).filter(|_| began.elapsed() > SHORT_WAIT))
            })?;
            let reply = serde_json::from_slice::<Reply>(&body);
            let error = reply.as_ref().ok().and_then(|reply| reply.error.as_ref());
            let message = error
                .map(|error| error["message"].as_str().or(error.as_str()).unwrap_or("it gives no reason"));
            let is_throttled = |message: &str| {
                ["rate limit", "too many requests", "request rate"]
                    .iter()
                    .any(|words| message.to_lowercase().contains(words))
            };
            if status == 429
                || error.is_some_and(|error| error["code"] == 429)
                || message.is_some_and(is_throttled)
            {
                self.not_before.set(
                    Instant::now() + asked.unwrap_or(Duration::from_secs(1 << attempt)).min(LONGEST_WAIT),
                );
                continue;
            }
            if let Some(message) = message {
                let secrets = self
                    .url
                    .path_and_query()
                    .into_iter()
                    .flat_map(|rest| rest.as_str().split(['/', '?', '&', '=']));
                let message = secrets
                    .filter(|part| part.len() >= 12)
                    .fold(message.to_owned(), |message, secret| message.replace(secret, "…"));
                return Err(Error::new(
                    ErrorKind::Refused,
                    format!("the RPC refused {method}: {message:.300}"),
                ));
            } else if status == 413 {
                return Err(too_large());
            }
            let result = reply
                .ok()
                .filter(|_| status == 200)
                .and_then(|reply| serde_json::from_str(reply.result.map_or("null", RawValue::get)).ok());
            return result.ok_or_else(|| away(format!("its reply to {method} ({status}) is not JSON-RPC")));
        }
        Err(away("it asks for fewer requests"))
    }

    /// Waits that long, or on a WebSocket until a block is announced. Gives whether one was.
    pub fn await_block(&self, most: Duration) -> bool {
        if let Link::Socket(kept) = &self.link
            && let Some(mut socket) = kept.take()
        {
            // A socket that has failed is made again by the next request, which says why if it cannot.
            return socket.await_block(most).inspect(|_| drop(kept.replace(Some(socket)))).unwrap_or(true);
        }
        std::thread::sleep(most);
        false
    }
}

fn too_large() -> Error {
    Error::new(
        ErrorKind::Refused,
        format!("the RPC's reply would be too large; the limit is {MAX_REPLY_BYTES} bytes"),
    )
}
