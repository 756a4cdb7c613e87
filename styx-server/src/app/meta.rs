//! Routes about the server itself.

use axum::{Extension, extract::State, http::header, response::IntoResponse};
use shared_proto::api::{PaymentMode, ServerInfo};
use utoipa_axum::routes;

use super::{App, openapi::Document};
use crate::http::{ApiResult, Json, Routes};

/// Routes that monitors poll. They are neither logged nor limited.
pub const PROBES: [&str; 2] = ["/healthz", "/readyz"];

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn routes(app: App) -> Routes {
    Routes::new()
        .routes(routes!(home))
        .routes(routes!(health))
        .routes(routes!(readiness))
        .routes(routes!(document))
        .routes(routes!(info))
        .with_state(app)
}

impl App {
    /// One sentence on what using this server costs.
    pub fn payment_notice(&self) -> &'static str {
        match self.config.payments.mode {
            PaymentMode::Free => "This server is free: nothing has a price.",
            _ => {
                "This server is a sandbox: payments are play money, and each new address has 100 USDC of it."
            }
        }
    }
}

/// What this server is, for a person
#[utoipa::path(get, path = "/", tag = "server", security(()),
    responses((status = 200, description = "A few lines of text", body = String)))]
async fn home(State(app): State<App>) -> String {
    format!(
        "Styx {VERSION}: memory for agents that outlives them.\n{}\n\n\
         To use it, set BARDO_STYX_URL to this address and run `golem init`.\n\
         The API is described at /openapi.json.\n",
        app.payment_notice()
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
    app.vault.check_store().await?;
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
        vault_prices: app.vault.prices,
    })
}
