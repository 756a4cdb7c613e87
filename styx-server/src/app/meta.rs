//! Routes about the server itself.

use axum::{Extension, extract::State, http::header, response::IntoResponse};
use shared_proto::api::{Code, ServerInfo};
use utoipa_axum::routes;

use super::{App, edge::Monitor, openapi::Document};
use crate::{
    backends::meta,
    http::{ApiError, ApiResult, Json, Routes},
    jobs, ledger, metrics, payments, treasury,
};

/// Routes that monitors poll. They are neither logged nor limited.
pub const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

/// Monitors give up after about five seconds, and an answer says more than silence.
const READINESS_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(3);

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn routes(app: App) -> Routes {
    Routes::new()
        .routes(routes!(health))
        .routes(routes!(readiness))
        .routes(routes!(get_metrics))
        .routes(routes!(document))
        .routes(routes!(info))
        .with_state(app)
}

impl App {
    /// One sentence on what using this server costs.
    pub fn payment_notice(&self) -> String {
        match &self.gate.till {
            None => "This server is free: nothing has a price.".into(),
            Some(_) if self.sandbox.is_some() => {
                "This server is a sandbox: payments are play money, and each new address has 100 USDC of it."
                    .into()
            }
            Some(till) => format!(
                "This server is paid in USDC on {}{}, to {}.",
                till.token,
                till.notice,
                till.payee.checksummed()
            ),
        }
    }

    async fn readings(&self) -> anyhow::Result<Vec<metrics::Reading>> {
        let (late, given_up) = jobs::backlog(&self.db, self.clock.now()).await?;
        let (open_payments, _) = payments::counts(&self.db).await?;
        let usdc = |amount: shared_proto::money::Usdc| amount.micros() as f64 / 1e6;
        Ok(vec![
            ("jobs_late", "Jobs that have been due for over a minute", late as f64),
            ("jobs_given_up", "Jobs that failed too often", given_up as f64),
            ("payments_open", "Payments whose outcome is not known yet", open_payments as f64),
            (
                "withdrawals_open",
                "Withdrawals that are neither paid nor cancelled",
                treasury::count_open(&self.db).await? as f64,
            ),
            ("credit_usdc", "Owners' credit", usdc(ledger::all_credit(&self.db).await?)),
            (
                "unconfirmed_usdc",
                "Booked on a facilitator's word alone",
                usdc(payments::unconfirmed(&self.db, None).await?),
            ),
            (
                "on_hold",
                "1 while payouts and sweeping wait for an audit",
                meta::hold(&self.db).await?.is_some().into(),
            ),
        ])
    }
}

/// Metrics for Prometheus
///
/// With `STYX_METRICS_TOKEN` set, that is the bearer token. Without, they are for callers on a private network.
#[utoipa::path(get, path = "/metrics", tag = "server", security(()),
    responses((status = 200, description = "OpenMetrics text", body = String)))]
async fn get_metrics(_: Monitor, State(app): State<App>) -> impl IntoResponse {
    // The counters matter most when the database is away.
    let read = tokio::time::timeout(READINESS_TIMEOUT, app.readings()).await.ok().and_then(Result::ok);
    let up = ("database_up", "1 if the database answered this scrape", read.is_some().into());
    (
        [(header::CONTENT_TYPE, metrics::CONTENT_TYPE)],
        metrics::render(&[read.unwrap_or_default(), vec![up]].concat()),
    )
}

/// Whether the process is up
#[utoipa::path(get, path = "/healthz", tag = "server", security(()),
    responses((status = 200, description = "It is", body = String)))]
async fn health() -> &'static str {
    "ok\n"
}

/// Whether the database and the blob store answer
#[utoipa::path(get, path = "/readyz", tag = "server", security(()),
    responses((status = 200, description = "Both do", body = String)))]
async fn readiness(State(app): State<App>) -> ApiResult<&'static str> {
    let late = |_| ApiError::new(Code::Unavailable, "the database or the blob store is slow to answer");
    tokio::time::timeout(READINESS_TIMEOUT, app.vault.check_store()).await.map_err(late)??;
    app.secrets.check(&app.db, &app.config.master_key).await.map_err(|error| {
        tracing::error!("{error:#}");
        ApiError::new(Code::Unavailable, "this server lacks the database's master key")
    })?;
    Ok("ready\n")
}

/// This document
#[utoipa::path(get, path = "/openapi.json", tag = "server", security(()),
    responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
async fn document(Extension(document): Extension<Document>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], document.0)
}

/// The server's time, payment mode and prices
#[utoipa::path(get, path = "/v1/styx/info", tag = "server", security(()),
    responses((status = 200, description = "What a client needs before it signs", body = ServerInfo)))]
async fn info(State(app): State<App>) -> Json<ServerInfo> {
    Json(ServerInfo {
        version: VERSION.into(),
        time: app.clock.now(),
        payments: app.config.payments.mode,
        network: app.gate.till.as_ref().map(|till| till.token.network()),
        pay_to: app.gate.till.as_ref().map(|till| till.payee),
        vault_prices: app.vault.prices,
        recall_prices: app.recall.prices,
        identity_registry: app.identity.agents.as_ref().map(|agents| agents.registry),
        agent_required: app.identity.agents.as_ref().is_some_and(|agents| agents.required),
    })
}
