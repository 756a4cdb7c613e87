//! The HTTP client for services that the operator names.

use std::time::Duration;

use anyhow::Result;

use crate::config::is_loopback_url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Two TLS providers are compiled in, and a client that is not told which to use panics.
pub fn choose_tls() {
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
}

/// It follows no redirect, which would take credentials to a host that nobody named.
pub fn client(url: &str, timeout: Duration) -> Result<reqwest::Client> {
    Ok(builder(url, timeout).build()?)
}

pub(super) fn builder(url: &str, timeout: Duration) -> reqwest::ClientBuilder {
    choose_tls();
    let mut client = reqwest::Client::builder()
        .user_agent(concat!("styx-server/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(timeout);
    if is_loopback_url(url) {
        client = client.no_proxy();
    }
    if url.starts_with("http://") {
        // Loading the system's certificates is slow, and fails where there are none.
        client = client.tls_certs_only([]);
    }
    client
}

/// Why a request failed, without its URL, which may hold an API key.
pub fn describe(error: &reqwest::Error) -> String {
    if error.is_timeout() {
        return "it did not answer in time".into();
    }
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    causes.last().map_or("the request failed".into(), ToString::to_string)
}
