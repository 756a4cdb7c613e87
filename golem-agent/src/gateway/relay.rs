//! Passing a request on to its provider, and the reply back as it comes.

use std::{
    io::Read,
    sync::{Arc, Mutex, PoisonError, mpsc},
    time::Duration,
};

use axum::{
    Json,
    body::{Body, Bytes},
    extract::{Request, State},
    http::{self, HeaderMap, HeaderValue, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use serde_json::json;
use shared_proto::{ids::Bytes32, money::Usdc};
use shared_search::web;
use tokio::sync::{Semaphore, oneshot};

use super::{
    Options,
    books::Tally,
    context::Scouts,
    prompt::{Dialect, Prompt},
};
use crate::events::Events;

/// More than either provider takes.
const MAX_BODY_BYTES: usize = 64 << 20;
/// Each has a thread.
const MAX_AT_ONCE: usize = 128;
/// For a request's body, and between two bytes of a reply, before which a model may think for long.
const BODY_TIMEOUT: Duration = Duration::from_secs(60);
const IDLE_TIMEOUT: Duration = Duration::from_secs(900);
/// These are about one connection, and not the message.
const HOP_BY_HOP: [&str; 10] = [
    "connection",
    "expect",
    "host",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

struct Provider {
    /// It stands for `/v1`.
    url: String,
    agent: ureq::Agent,
}

pub struct Relay {
    options: Options,
    /// OpenAI's kind, and Anthropic's.
    providers: [Option<Provider>; 2],
    /// Its hash, so that comparing takes no telling time.
    token: Bytes32,
    scouts: Scouts,
    tallies: mpsc::Sender<Tally>,
    places: Arc<Semaphore>,
    events: Events,
    /// Why the last request had no context. It is said once, however often it recurs.
    fault: Mutex<Option<String>>,
}

/// In a shape that both providers' clients read.
fn refusal(status: StatusCode, message: impl ToString) -> Response {
    (
        status,
        Json(
            json!({ "type": "error", "error": { "type": "gateway_error", "message": message.to_string() } }),
        ),
    )
        .into_response()
}

fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
    headers
}

pub async fn handle(State(relay): State<Arc<Relay>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let (token, path) = parts.uri.path().trim_start_matches('/').split_once('/').unwrap_or_default();
    if Bytes32::sha256(token) != relay.token {
        return refusal(
            StatusCode::UNAUTHORIZED,
            "the base URL must be the one in gateway.url, in the golem's home",
        );
    }
    let path = path.strip_prefix("v1/").unwrap_or(path).to_owned();
    let Ok(place) = Arc::clone(&relay.places).try_acquire_owned() else {
        return refusal(
            StatusCode::TOO_MANY_REQUESTS,
            format!("the gateway takes {MAX_AT_ONCE} requests at once"),
        );
    };
    let Ok(Ok(body)) = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, MAX_BODY_BYTES)).await
    else {
        return refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("a body may have {MAX_BODY_BYTES} bytes, and take a minute"),
        );
    };
    let (reply, replied) = oneshot::channel();
    std::thread::spawn(move || {
        let (response, rest) = relay.exchange(parts, &format!("/{path}"), body);
        // The books close when nobody holds the relay, which a long reply must not put off.
        drop(relay);
        let Some(rest) = rest else { return drop(reply.send(response)) };
        let (chunks, mut stream) = tokio::sync::mpsc::channel(16);
        let _ = reply.send(response.map(|_| {
            Body::from_stream(futures_util::stream::poll_fn(move |context| stream.poll_recv(context)))
        }));
        pump(rest, &chunks);
        drop(place);
    });
    replied.await.unwrap_or_else(|_| refusal(StatusCode::INTERNAL_SERVER_ERROR, "the gateway failed"))
}

/// Until the provider has finished, or the client has left. A reply that breaks off is broken off for the client too.
fn pump(body: ureq::Body, chunks: &tokio::sync::mpsc::Sender<std::io::Result<Bytes>>) {
    let (mut body, mut buffer) = (body.into_reader(), vec![0; 32 << 10]);
    loop {
        match body.read(&mut buffer) {
            Ok(0) => return,
            Ok(length) if chunks.blocking_send(Ok(Bytes::copy_from_slice(&buffer[..length]))).is_ok() => {}
            Ok(_) => return,
            Err(error) => {
                let _ = chunks.blocking_send(Err(error));
                return;
            }
        }
    }
}

/// What the gateway did to a request.
#[derive(Default)]
struct Added {
    /// `None` for one that has no prompt.
    context: Option<&'static str>,
    cost: Usdc,
    downgraded_to: Option<String>,
}

impl Added {
    fn note_in(&self, headers: &mut HeaderMap) {
        let Some(context) = self.context else { return };
        let theirs = headers
            .get("x-actual-cost")
            .and_then(|cost| cost.to_str().ok()?.trim().trim_start_matches('$').parse::<f64>().ok());
        let theirs = Usdc::from_micros((theirs.unwrap_or_default() * 1e6).round() as u64);
        let costs = [("x-actual-cost", theirs.saturating_add(self.cost)), ("x-styx-cost", self.cost)]
            .map(|(name, cost)| (name, Some(cost.to_string())));
        for (name, value) in costs.into_iter().chain([
            ("x-styx-context", Some(context.into())),
            ("x-styx-downgraded-to", self.downgraded_to.clone()),
        ]) {
            if let Some(value) = value.and_then(|value| HeaderValue::try_from(value).ok()) {
                headers.insert(name, value);
            }
        }
    }
}

impl Relay {
    pub fn new(
        options: Options,
        token: Bytes32,
        scouts: Scouts,
        tallies: mpsc::Sender<Tally>,
        events: Events,
    ) -> Self {
        let anthropic = options.anthropic.as_ref().map(|url| format!("{}/v1", url.trim_end_matches("/v1")));
        let providers = [options.openai.clone(), anthropic]
            .map(|url| url.map(|url| Provider { agent: web::agent(&url, IDLE_TIMEOUT), url }));
        Self {
            options,
            providers,
            token,
            scouts,
            tallies,
            places: Arc::new(Semaphore::new(MAX_AT_ONCE)),
            events,
            fault: Mutex::default(),
        }
    }

    /// The body with its context, or as it was.
    fn enrich(&self, dialect: Dialect, body: Bytes) -> (Bytes, Added) {
        let Some((prompt, (question, is_new))) =
            Prompt::parse(dialect, &body).and_then(|it| it.question().map(|asked| (it, asked)))
        else {
            return (body, Added { context: Some("none"), ..Added::default() });
        };
        let fetched = self.scouts.fetch(&question, is_new, self.options.patience);
        let fault = fetched.as_ref().err().map(ToString::to_string);
        let said =
            std::mem::replace(&mut *self.fault.lock().unwrap_or_else(PoisonError::into_inner), fault.clone());
        if let Some(why) = fault.filter(|why| Some(why) != said.as_ref()) {
            self.events.notice(format!("Requests go on with no context: {why}."));
        }
        match fetched {
            Err(_) => (body, Added { context: Some("failed"), ..Added::default() }),
            Ok(context) if context.block.is_empty() => {
                (body, Added { context: Some("none"), cost: context.cost, downgraded_to: None })
            }
            Ok(context) => {
                let pair = self
                    .options
                    .downgrades
                    .iter()
                    .find(|(large, _)| context.suffices && Some(large) == prompt.model().as_ref());
                let downgraded_to = pair.map(|(_, small)| small.clone());
                (
                    prompt.with(&context.block, downgraded_to.as_deref()).into(),
                    Added { context: Some("added"), cost: context.cost, downgraded_to },
                )
            }
        }
    }

    /// The head of the reply, and the provider's body if there is one. `path` is what follows `/v1`.
    fn exchange(
        &self,
        Parts { method, uri, headers, .. }: Parts,
        path: &str,
        body: Bytes,
    ) -> (Response, Option<ureq::Body>) {
        let dialect = Dialect::of(path).filter(|_| method == Method::POST);
        let is_anthropics =
            dialect.map_or(headers.contains_key("anthropic-version"), |dialect| dialect == Dialect::Messages);
        let Some(Provider { url, agent }) = &self.providers[usize::from(is_anthropics)] else {
            let flag = if is_anthropics { "--anthropic" } else { "--openai" };
            return (refusal(StatusCode::NOT_FOUND, format!("the gateway was started without {flag}")), None);
        };
        let (body, added) =
            dialect.map_or((body.clone(), Added::default()), |dialect| self.enrich(dialect, body));
        if added.context.is_some() {
            let _ = self.tallies.send(Tally {
                has_context: added.context == Some("added"),
                is_downgraded: added.downgraded_to.is_some(),
            });
        }
        let mut request = http::Request::builder()
            .method(&method)
            .uri(format!("{url}{path}{}", uri.query().map_or(String::new(), |query| format!("?{query}"))));
        if let Some(theirs) = request.headers_mut() {
            *theirs = end_to_end(headers.clone());
            theirs.remove(header::CONTENT_LENGTH);
        }
        let sent = match body.is_empty() && method != Method::POST {
            true => request.body(()).map_err(ureq::Error::from).and_then(|request| agent.run(request)),
            false => {
                request.body(&body[..]).map_err(ureq::Error::from).and_then(|request| agent.run(request))
            }
        };
        let (mut response, rest) = match sent.map(http::Response::into_parts) {
            Ok((head, rest)) => {
                ((head.status, end_to_end(head.headers), Body::empty()).into_response(), Some(rest))
            }
            Err(error) => (
                refusal(
                    StatusCode::BAD_GATEWAY,
                    format!("the provider at {url} could not be reached: {error}"),
                ),
                None,
            ),
        };
        added.note_in(response.headers_mut());
        (response, rest)
    }
}
