//! The blocking HTTP client that the golem and the models share.

use std::{net::IpAddr, time::Duration};

use serde_json::Value;
use ureq::{
    Agent,
    http::Uri,
    tls::{RootCerts, TlsConfig},
};

use crate::error::ModelError;

/// For the connection, and for a reply that takes the server no work.
pub const QUICK_TIMEOUT: Duration = Duration::from_secs(10);

/// In milliseconds: the waits before each further try of a request that a model turned away for now.
const BACK_OFF: [u64; 2] = [250, 1_000];
const MAX_RETRY_AFTER: Duration = Duration::from_secs(20);
/// A batch of the largest vectors, written out at length.
const MAX_REPLY_BYTES: u64 = 16 << 20;

/// A client for the server at `url`, which may be silent for as long as `idle`.
pub fn agent(url: &str, idle: Duration) -> Agent {
    let mut agent = Agent::config_builder()
        .http_status_as_error(false)
        // A redirect would take our token and payment to a server that nobody named.
        .max_redirects(0)
        .user_agent(concat!("styx/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_resolve(Some(QUICK_TIMEOUT))
        .timeout_connect(Some(QUICK_TIMEOUT))
        .timeout_await_100(Some(QUICK_TIMEOUT))
        .timeout_per_read(Some(idle))
        .timeout_per_write(Some(idle));
    if is_loopback(url) {
        agent = agent.proxy(None);
    }
    agent.build().into()
}

pub fn is_loopback(url: &str) -> bool {
    let Ok(uri) = url.parse::<Uri>() else { return false };
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost")
        || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Asks a model's API, and again after a 408, 429 or 5xx. An error is a phrase that lacks its subject.
pub fn post_json(
    agent: &Agent,
    url: &str,
    headers: &[(&str, String)],
    body: &Value,
    secret: Option<&str>,
    timeout: Duration,
) -> Result<Vec<u8>, ModelError> {
    let (body, mut waits) = (body.to_string(), BACK_OFF.into_iter());
    let away = |error| ModelError::Unavailable(format!("cannot be reached ({error})"));
    loop {
        // A reply that trickles in would never meet the limit on silence.
        let request =
            agent.post(url).config().timeout_global(Some(timeout)).build().content_type("application/json");
        let mut response = headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, value))
            .send(&body)
            .map_err(away)?;
        let status = response.status();
        let reply = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec().map_err(away)?;
        if status.is_success() {
            return Ok(reply);
        }
        let why = format!("answered {status}{}", reason(&reply, secret));
        if !status.is_server_error() && !matches!(status.as_u16(), 408 | 429) {
            return Err(ModelError::Unfit(why));
        }
        let wait = Duration::from_millis(waits.next().ok_or(ModelError::Unavailable(why))?);
        let asked = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        std::thread::sleep(asked.map_or(wait, Duration::from_secs).min(MAX_RETRY_AFTER));
    }
}

/// A server may repeat the key that it refuses.
fn reason(reply: &[u8], secret: Option<&str>) -> String {
    let reply: Value = serde_json::from_slice(reply).unwrap_or_default();
    let Some(said) = reply["error"]["message"].as_str().or(reply["error"].as_str()) else {
        return String::new();
    };
    format!(": {:.300}", secret.iter().fold(said.to_owned(), |said, secret| said.replace(secret, "…")))
}
