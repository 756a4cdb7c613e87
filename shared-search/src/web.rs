//! The blocking HTTP client that the golem and the models share.

use std::{net::IpAddr, time::Duration};

use ureq::{
    Agent,
    http::Uri,
    tls::{RootCerts, TlsConfig},
};

/// For the connection, and for a reply that takes the server no work.
pub const QUICK_TIMEOUT: Duration = Duration::from_secs(10);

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
