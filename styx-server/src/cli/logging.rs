//! The log, on standard error.

use std::io::{IsTerminal, stderr};

use tracing::{Level, Metadata};
use tracing_subscriber::{EnvFilter, filter::filter_fn, prelude::*};

/// What these log includes URLs, requests and settings, and so keys and signed payments.
const SILENCED: [&str; 2] = ["alloy", "sqlx_postgres::options"];
/// These do so only for debugging.
const QUIETENED: [&str; 7] = ["reqwest", "hyper", "h2", "aws", "redis", "sqlx::query", "rustls"];

/// It is apart from `RUST_LOG`, where a more exact directive would win.
fn is_discreet(metadata: &Metadata) -> bool {
    let is_from = |libraries: &[&str]| libraries.iter().any(|library| metadata.target().starts_with(library));
    !is_from(&SILENCED) && (*metadata.level() <= Level::WARN || !is_from(&QUIETENED))
}

/// `json` is by default for anything but a terminal.
pub fn start(json: Option<bool>) {
    let wanted = std::env::var("RUST_LOG").ok().filter(|wanted| !wanted.trim().is_empty());
    let filter = wanted
        .and_then(|wanted| EnvFilter::try_new(wanted).ok())
        .unwrap_or_else(|| "warn,styx_server=info".into());
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(stderr);
    // A program that embeds this one may have set up its own.
    let _ = match json.unwrap_or(!stderr().is_terminal()) {
        true => logs
            .json()
            .flatten_event(true)
            .with_span_list(false)
            .finish()
            .with(filter_fn(is_discreet))
            .try_init(),
        false => logs.with_ansi(stderr().is_terminal()).finish().with(filter_fn(is_discreet)).try_init(),
    };
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

/// For a person, unless JSON was asked for by name. The settings may be what failed, so it reads that itself.
pub fn fatal(error: &anyhow::Error) {
    let message = shared_proto::printable(&format!("{error:#}"));
    if std::env::var("STYX_LOG_FORMAT").is_ok_and(|format| format.to_ascii_lowercase().contains("json")) {
        eprintln!("{}", serde_json::json!({ "level": "ERROR", "message": message }));
    } else {
        eprintln!("error: {message}");
    }
}
