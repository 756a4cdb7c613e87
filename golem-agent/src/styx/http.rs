//! One HTTP exchange with Styx, repeated while the server says to wait.

use std::{
    fs::File,
    path::Path,
    time::{Duration, Instant},
};

use serde::{Serialize, de::DeserializeOwned};
use shared_proto::api::Problem;
use shared_search::web::{self, QUICK_TIMEOUT};
use ureq::{
    Agent, SendBody,
    http::{self, Method, header},
};

use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    events::Events,
    home::Config,
};

pub type Response = http::Response<ureq::Body>;

/// The longest silence. Before it replies, the server may copy a blob and settle a payment.
const IDLE_TIMEOUT: Duration = Duration::from_secs(180);
/// How long `Retry-After` is obeyed for one request. A rate limit lasts a minute at most.
const RATE_PATIENCE: Duration = Duration::from_secs(90);
const OUTAGE_PATIENCE: Duration = Duration::from_secs(10);
/// A full page of hits, each with the longest text.
const MAX_REPLY_BYTES: u64 = 64 << 20;
/// A larger upload waits for the server's go-ahead, so that a 402 does not cost sending it twice.
const MAX_EAGER_BYTES: u64 = 1 << 20;

#[derive(Clone)]
enum Payload<'a> {
    Empty,
    Json(Vec<u8>),
    File(&'a Path),
}

#[derive(Clone)]
pub struct Request<'a> {
    method: Method,
    base: &'static str,
    path: String,
    headers: Vec<(&'static str, String)>,
    payload: Payload<'a>,
    quick: bool,
    optional: bool,
}

impl<'a> Request<'a> {
    /// `path` comes after `/v1/styx`.
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self {
            method,
            base: "/v1/styx",
            path: path.into(),
            headers: Vec::new(),
            payload: Payload::Empty,
            quick: false,
            optional: false,
        }
    }

    pub fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path)
    }

    pub fn post(path: impl Into<String>) -> Self {
        Self::new(Method::POST, path)
    }

    /// Adds the fields of `params` that are set.
    pub fn query(mut self, params: &impl Serialize) -> Self {
        let query = serde_html_form::to_string(params).expect("parameters are flat");
        if !query.is_empty() {
            self.path = format!("{}?{query}", self.path);
        }
        self
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn json(self, body: &impl Serialize) -> Self {
        let payload = Payload::Json(serde_json::to_vec(body).expect("requests are plain JSON"));
        Self { payload, ..self }.header("content-type", "application/json")
    }

    pub fn file(self, path: &'a Path) -> Self {
        Self { payload: Payload::File(path), ..self }.header("content-type", "application/octet-stream")
    }

    /// Its path comes after `/internal/styx` instead.
    pub fn internal(self) -> Self {
        Self { base: "/internal/styx", ..self }
    }

    /// Gives up early on a server that accepts connections and says nothing.
    pub fn quick(self) -> Self {
        Self { quick: true, ..self }
    }

    /// For an answer that we can do without: it is not waited for.
    pub fn optional(self) -> Self {
        Self { optional: true, ..self.quick() }
    }
}

pub struct Http {
    agent: Agent,
    pub url: String,
    pub events: Events,
}

impl Http {
    pub fn new(config: &Config) -> Result<Self> {
        if !config.enabled {
            let why = "Styx is turned off, by BARDO_STYX_ENABLED or by `enabled` in golem.toml";
            return Err(Error::new(ErrorKind::Unreachable, why));
        }
        Ok(Self {
            agent: web::agent(&config.url, IDLE_TIMEOUT),
            url: config.url.clone(),
            events: config.events.clone(),
        })
    }

    /// Gives any reply but "wait". Every request of ours is safe to repeat.
    pub fn exchange(&self, request: &Request) -> Result<Response> {
        let began = Instant::now();
        loop {
            let response = self.once(request)?;
            let patience = match response.status().as_u16() {
                _ if request.optional => return Ok(response),
                429 => RATE_PATIENCE,
                503 => OUTAGE_PATIENCE,
                _ => return Ok(response),
            };
            let asked =
                header_text(&response, header::RETRY_AFTER.as_str()).and_then(|seconds| seconds.parse().ok());
            match asked.map(|seconds: u32| Duration::from_secs(seconds.max(1).into())) {
                Some(wait) if began.elapsed() + wait <= patience => {
                    self.events.notice(format!("Styx asks to wait; trying again in {} s.", wait.as_secs()));
                    std::thread::sleep(wait);
                }
                _ => return Ok(response),
            }
        }
    }

    fn once(&self, request: &Request) -> Result<Response> {
        let mut head = http::Request::builder()
            .method(&request.method)
            .uri(format!("{}{}{}", self.url, request.base, request.path));
        for (name, value) in &request.headers {
            head = head.header(*name, value);
        }
        match &request.payload {
            Payload::Empty if request.method == Method::POST => self.run(request, head, &[][..]),
            Payload::Empty => self.run(request, head, ()),
            Payload::Json(body) => self.run(request, head, body.as_slice()),
            Payload::File(path) => {
                let file = File::open(path).at(path)?;
                let size = file.metadata().at(path)?.len();
                head = head.header(header::CONTENT_LENGTH, size);
                if size > MAX_EAGER_BYTES {
                    head = head.header(header::EXPECT, "100-continue");
                }
                self.run(
                    request,
                    head,
                    SendBody::from_reader(&mut self.events.reading("Uploading", size, file)),
                )
            }
        }
    }

    fn run(
        &self,
        request: &Request,
        head: http::request::Builder,
        body: impl ureq::AsSendBody,
    ) -> Result<Response> {
        let whole =
            head.body(body).map_err(|error| Error::invalid(format!("could not make a request: {error}")))?;
        let whole = self
            .agent
            .configure_request(whole)
            .timeout_global(request.quick.then_some(QUICK_TIMEOUT))
            .build();
        self.agent.run(whole).map_err(|error| match error {
            ureq::Error::Timeout(_) => self.unreachable("it did not answer in time"),
            error => self.unreachable(error),
        })
    }

    pub fn unreachable(&self, why: impl std::fmt::Display) -> Error {
        let why = why.to_string();
        Error::new(
            ErrorKind::Unreachable,
            format!("could not reach Styx at {}: {}", self.url, why.trim_start_matches("io: ")),
        )
    }

    /// The reply if it is a success, else its problem.
    pub fn checked(&self, response: Response) -> Result<Response> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        // A reply that is not a problem comes from a proxy, or from something that is not Styx.
        Err(self
            .json::<Problem>(response)
            .map_or_else(|_| self.unreachable(format!("the reply was {status}")), Error::from))
    }

    pub fn json<T: DeserializeOwned>(&self, mut response: Response) -> Result<T> {
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec();
        serde_json::from_slice(&body.map_err(|error| self.unreachable(error))?).map_err(|error| {
            self.unreachable(format!("the reply is not one of Styx's ({:.200})", error.to_string()))
        })
    }

    pub fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.json(self.checked(self.exchange(request)?)?)
    }
}

pub fn header_text<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}
