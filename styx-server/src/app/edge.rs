//! What happens to every request before its route: the log, CORS, who is calling, and their rate.

use std::{
    net::{IpAddr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    extract::{ConnectInfo, FromRequestParts, MatchedPath, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Method, header, request::Parts},
    middleware::Next,
    response::Response,
};
use shared_proto::{
    api::{self, Code},
    ids::Bytes32,
    x402,
};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};
use tracing::Instrument;

use super::{App, meta};
use crate::{
    config::EdgeConfig,
    http::{ApiError, ApiResult},
    identity::{Bearer, Gateway},
    metrics,
};

const METHODS: [Method; 6] =
    [Method::GET, Method::HEAD, Method::POST, Method::PUT, Method::DELETE, Method::OPTIONS];
/// The longest that Chromium keeps a preflight's answer.
const PREFLIGHT_LIFE: Duration = Duration::from_secs(7_200);

/// No cookie means anything here, so a page on any origin can do only what its own keys and tokens allow.
pub fn cors(config: &EdgeConfig) -> CorsLayer {
    let readable = [
        x402::PAYMENT_REQUIRED,
        x402::PAYMENT_RESPONSE,
        x402::v1::PAYMENT_RESPONSE,
        api::CHARGED,
        api::REQUEST_ID,
        api::WRAPPED_KEY,
        "retry-after",
        "content-digest",
        "content-disposition",
        "styx-expires-at",
    ];
    CorsLayer::new()
        .allow_origin(config.cors_origins.clone().map_or(AllowOrigin::any(), AllowOrigin::list))
        .allow_methods(METHODS)
        // Stock clients send even `Access-Control-Expose-Headers` as a request header.
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(readable.map(HeaderName::from_static))
        .max_age(PREFLIGHT_LIFE)
}

/// Logs and counts the route's pattern, never the URL or a header, so that nothing a caller sent reaches either.
pub async fn observe(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).to_owned();
    let method = Some(request.method())
        .filter(|method| METHODS.contains(method))
        .map_or("OTHER".into(), Method::to_string);
    let request_id = format!("{:016x}", u64::from_be_bytes(shared_proto::random()));
    // At this level, so that whatever is logged has its request's id.
    let span = tracing::error_span!("request", %method, %route, %request_id);
    let began = Instant::now();
    let mut response = next.run(request).instrument(span.clone()).await;
    let status = response.status();
    metrics::request(&method, &route, status.as_u16(), began.elapsed());
    if !meta::PROBES.contains(&route.as_str()) || !status.is_success() {
        tracing::info!(parent: &span, status = status.as_u16(), ms = began.elapsed().as_millis() as u64, "answered");
    }
    response.headers_mut().insert(api::REQUEST_ID, HeaderValue::try_from(request_id).expect("hex is ASCII"));
    response
}

/// The caller's address. Only the last that the header lists is the proxy's own word.
fn client_ip(config: &EdgeConfig, headers: &HeaderMap, peer: SocketAddr) -> IpAddr {
    let forwarded =
        config.client_ip_header.as_ref().and_then(|name| headers.get_all(name).iter().next_back());
    let forwarded = forwarded.and_then(|value| value.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    match forwarded.unwrap_or(peer.ip()).to_canonical() {
        // One subscriber has a whole /64.
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}

fn reaches_the_chain(request: &Request) -> bool {
    let path = request.uri().path();
    [x402::PAYMENT_SIGNATURE, x402::v1::PAYMENT].iter().any(|name| request.headers().contains_key(*name))
        || path == "/v1/styx/wallet"
        || (request.method() == Method::POST && path.starts_with("/v1/styx/withdrawals"))
}

/// Hashes are compared, so that the time it takes says nothing of the secret.
fn bears(headers: &HeaderMap, secret: &str) -> bool {
    headers.get(header::AUTHORIZATION).map(Bytes32::sha256)
        == Some(Bytes32::sha256(format!("Bearer {secret}")))
}

async fn hold_to(app: &App, caller: &str, limit: u64) -> ApiResult<()> {
    let now = app.clock.now().seconds();
    if app.hub.count(caller, now / 60).await <= limit {
        return Ok(());
    }
    let refusal = ApiError::new(Code::RateLimited, format!("the limit is {limit} such requests a minute"));
    Err(refusal.retry_after(Duration::from_secs(60 - now % 60)))
}

/// Finds out who is calling, and holds them to their rate.
pub async fn admit(
    State(app): State<Arc<App>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let is_gateway =
        app.config.edge.gateway_secret.as_ref().is_some_and(|secret| bears(request.headers(), secret));
    if is_gateway && request.uri().path().starts_with("/internal/") {
        hold_to(&app, "gateway", app.config.limits.rate_per_minute).await?;
        request.extensions_mut().insert(Gateway);
    } else if !meta::PROBES.contains(&request.uri().path()) {
        let bearer = app.identity.authenticate(request.headers()).await?;
        let (limits, address) = (&app.config.limits, client_ip(&app.config.edge, request.headers(), peer));
        match bearer {
            Bearer::Valid(caller) => {
                hold_to(&app, &format!("{}/{}", caller.owner(), caller.address()), limits.rate_per_minute)
                    .await?
            }
            _ => hold_to(&app, &address.to_string(), limits.anonymous_rate_per_minute).await?,
        }
        // Sessions are free, so these are counted by address.
        if app.config.payments.facilitator.is_some() && reaches_the_chain(&request) {
            hold_to(&app, &format!("chain/{address}"), limits.chain_rate_per_minute).await?;
        }
        request.extensions_mut().insert(bearer);
    }
    Ok(next.run(request).await)
}

/// A caller who may read the metrics, which tell how much money there is.
pub struct Monitor;

impl FromRequestParts<App> for Monitor {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        let (config, headers) = (&app.config.edge, &parts.headers);
        if let Some(token) = &config.metrics_token {
            let refusal = || ApiError::new(Code::Unauthenticated, "send STYX_METRICS_TOKEN as a bearer");
            return bears(headers, token).then_some(Self).ok_or_else(refusal);
        }
        let proxied = ["forwarded", "x-forwarded-for", "x-real-ip", header::ORIGIN.as_str()]
            .iter()
            .any(|name| headers.contains_key(*name))
            || config.client_ip_header.as_ref().is_some_and(|name| headers.contains_key(name));
        let is_near = parts.extensions.get().is_some_and(|ConnectInfo::<SocketAddr>(peer)| {
            match peer.ip().to_canonical() {
                IpAddr::V4(ip) => ip.is_loopback() || ip.is_private(),
                IpAddr::V6(ip) => ip.is_loopback() || ip.is_unique_local(),
            }
        });
        let refusal = || {
            ApiError::new(
                Code::Forbidden,
                "metrics are for the private network, unless STYX_METRICS_TOKEN is set",
            )
        };
        (is_near && !proxied).then_some(Self).ok_or_else(refusal)
    }
}
