//! Every route, and the layers that each request passes through.

use std::{net::SocketAddr, sync::Arc, time::Instant};

use axum::{
    Extension, Router,
    extract::{ConnectInfo, MatchedPath, Request, State},
    http::{HeaderValue, header},
    middleware::{Next, from_fn, from_fn_with_state},
    response::{IntoResponse, Response},
};
use shared_proto::api::Code;
use tower::ServiceBuilder;
use tower_http::{catch_panic::CatchPanicLayer, set_header::SetResponseHeaderLayer};
use tracing::Instrument;

use super::{App, meta, openapi};
use crate::{
    backends::rates::Rates,
    http::{ApiError, ApiResult, Routes, manage_body},
    identity::{self, Bearer},
    payments, vault,
};

impl App {
    pub fn router(&self) -> Router {
        let (router, document) = Routes::with_openapi(openapi::base())
            .merge(meta::routes(self.clone()))
            .merge(identity::routes(self.identity.clone()))
            .merge(payments::routes(self.gate.clone()))
            .merge(payments::sandbox_routes(self.sandbox.clone()))
            .merge(vault::routes(self.vault.clone()))
            .split_for_parts();
        let always =
            |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
        let layers = ServiceBuilder::new()
            .layer(from_fn(log))
            .layer(always(header::CACHE_CONTROL, "no-store"))
            .layer(always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .layer(CatchPanicLayer::custom(|_| {
                ApiError::from(anyhow::anyhow!("a handler panicked")).into_response()
            }))
            .layer(from_fn(manage_body))
            .layer(from_fn_with_state(Arc::new((self.clone(), Rates::default())), admit))
            .layer(Extension(openapi::finish(document)));
        router
            .fallback(async || ApiError::not_found("such route; /openapi.json lists them"))
            .method_not_allowed_fallback(async || {
                ApiError::new(Code::MethodNotAllowed, "this route does not take that method")
            })
            .layer(layers)
    }
}

/// Logs the route's pattern, never the URL or a header, so that nothing a caller sent reaches the log.
async fn log(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str);
    let is_probe = meta::PROBES.contains(&route);
    let span = tracing::info_span!("request", method = %request.method(), %route);
    let began = Instant::now();
    let response = next.run(request).instrument(span.clone()).await;
    if !is_probe || !response.status().is_success() {
        tracing::info!(parent: &span, status = response.status().as_u16(), ms = began.elapsed().as_millis());
    }
    response
}

/// Finds out who is calling, and holds them to their rate.
async fn admit(
    State(state): State<Arc<(App, Rates)>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let (app, rates) = &*state;
    if !meta::PROBES.contains(&request.uri().path()) {
        let bearer = app.identity.authenticate(request.headers()).await?;
        let limits = &app.config.limits;
        let (caller, limit) = match bearer {
            Bearer::Valid(caller) => {
                (format!("{}/{}", caller.owner(), caller.address()), limits.rate_per_minute)
            }
            _ => (peer.ip().to_string(), limits.anonymous_rate_per_minute),
        };
        rates.admit(caller, limit, app.clock.now()).map_err(|wait| {
            ApiError::new(Code::RateLimited, format!("the limit is {limit} requests a minute"))
                .retry_after(wait)
        })?;
        request.extensions_mut().insert(bearer);
    }
    Ok(next.run(request).await)
}
