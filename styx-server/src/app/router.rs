//! Every route, and the layers that each request passes through.

use axum::{
    Extension, Router,
    http::{HeaderValue, header},
    middleware::{from_fn, from_fn_with_state},
    response::IntoResponse,
};
use shared_proto::api::Code;
use tower::ServiceBuilder;
use tower_http::{catch_panic::CatchPanicLayer, set_header::SetResponseHeaderLayer};

use super::{App, edge, erase, meta, openapi, overview, portal};
use crate::{
    clade,
    config::Role,
    http::{ApiError, Routes, manage_body},
    identity, lethe, market, payments, recall, reputation, treasury, vault,
};

impl App {
    /// What a process that serves Lethe alone leaves out.
    fn routes_beyond_lethe(&self) -> Routes {
        Routes::new()
            .merge(portal::routes(&self.payment_notice()))
            .merge(overview::routes(self.clone()))
            .merge(payments::statement_routes(self.db.clone(), self.clock.clone()))
            .merge(treasury::routes(self.treasury.clone()))
            .merge(erase::routes(self.clone()))
            .merge(vault::routes(self.vault.clone()))
            .merge(clade::routes(self.clade.clone()))
            .merge(recall::routes(self.recall.clone()))
            .merge(reputation::routes(self.market.reputations.clone()))
            .merge(market::routes(self.market.clone()))
    }

    pub fn router(&self) -> Router {
        let (router, document) = Routes::with_openapi(openapi::base())
            .merge(meta::routes(self.clone()))
            .merge(identity::routes(self.identity.clone()))
            .merge(payments::routes(self.gate.clone()))
            .merge(payments::sandbox_routes(self.sandbox.clone()))
            .merge(lethe::routes(self.lethe.clone()))
            .merge(if self.config.role == Role::All { self.routes_beyond_lethe() } else { Routes::new() })
            .split_for_parts();
        let always =
            |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
        let layers = ServiceBuilder::new()
            .layer(from_fn(edge::observe))
            .layer(edge::cors(&self.config.edge))
            .layer(always(header::CACHE_CONTROL, "no-store"))
            .layer(always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .layer(always(
                header::CONTENT_SECURITY_POLICY,
                "default-src 'none'; frame-ancestors 'none'; sandbox",
            ))
            .layer(CatchPanicLayer::custom(|_| {
                ApiError::from(anyhow::anyhow!("a handler panicked")).into_response()
            }))
            .layer(from_fn(manage_body))
            .layer(from_fn_with_state(std::sync::Arc::new(self.clone()), edge::admit))
            .layer(Extension(openapi::finish(document)));
        router
            .fallback(async || ApiError::not_found("such route; /openapi.json lists them"))
            .method_not_allowed_fallback(async || {
                ApiError::new(Code::MethodNotAllowed, "this route does not take that method")
            })
            .layer(layers)
    }
}
