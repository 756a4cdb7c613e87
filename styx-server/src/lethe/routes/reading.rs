//! Reading Lethe: by text, by vector, and by its Pulse.

use axum::{
    extract::{Request, State},
    http::StatusCode,
};
use shared_proto::{
    api::{
        DomainKeys, LetheAnswer, LetheInfo, LetheQuery, Pulse, RegisterKey, SealedAnswer, Subscribe,
        Subscription, Subscriptions, VectorQuery,
    },
    ids::SubscriptionId,
};
use utoipa_axum::routes;

use crate::{
    http::{ApiResult, Json, Path, Query, Routes, read_json},
    identity::{Caller, Golem},
    lethe::{Lethe, pulse::last_end},
    payments::{Ask, PricedHeaders, Reply},
};

/// Room for a vector of 1,536 dimensions for each domain.
const MAX_VECTOR_QUERY_BYTES: usize = 1 << 20;

pub fn routes() -> Routes<Lethe> {
    Routes::new()
        .routes(routes!(get_lethe))
        .routes(routes!(query_lethe, query_lethe_by_vector))
        .routes(routes!(get_domain_keys, register_reader, unregister_reader))
        .routes(routes!(get_pulse))
        .routes(routes!(list_subscriptions, subscribe_to_pulse))
        .routes(routes!(unsubscribe_from_pulse))
}

/// Lethe's domains and rules
#[utoipa::path(get, path = "/v1/styx/lethe", tag = "lethe", security(()),
    responses((status = 200, description = "They are public", body = LetheInfo)))]
async fn get_lethe(State(lethe): State<Lethe>) -> ApiResult<Json<LetheInfo>> {
    Ok(Json(lethe.info().await?))
}

/// Search Lethe (priced; a payment alone is enough)
#[utoipa::path(get, path = "/v1/styx/lethe/query", tag = "lethe", security((), ("session" = [])),
    params(LetheQuery, PricedHeaders),
    responses((status = 200, description = "The best first", body = LetheAnswer)))]
async fn query_lethe(
    ask: Ask,
    State(lethe): State<Lethe>,
    Query(asked): Query<LetheQuery>,
) -> ApiResult<Reply> {
    lethe.read_by_text(asked, ask).await
}

/// Search Lethe without sending the query's text (a registered golem only; priced)
#[utoipa::path(post, path = "/v1/styx/lethe/query", tag = "lethe",
    params(PricedHeaders),
    request_body = VectorQuery,
    responses((status = 200, description = "The best first, with their text sealed", body = SealedAnswer)))]
async fn query_lethe_by_vector(
    golem: Golem,
    ask: Ask,
    State(lethe): State<Lethe>,
    request: Request,
) -> ApiResult<Reply> {
    lethe.read_by_vector(&golem, read_json::<VectorQuery>(request, MAX_VECTOR_QUERY_BYTES).await?, ask).await
}

/// Each domain's present key (a registered golem only)
#[utoipa::path(get, path = "/v1/styx/lethe/keys", tag = "lethe",
    responses((status = 200, description = "Wrapped for its X25519 key", body = DomainKeys)))]
async fn get_domain_keys(golem: Golem, State(lethe): State<Lethe>) -> ApiResult<Json<DomainKeys>> {
    Ok(Json(lethe.provision(&golem).await?))
}

/// Register this golem's X25519 key, or replace it (a member's golem only)
#[utoipa::path(put, path = "/v1/styx/lethe/keys", tag = "lethe",
    request_body = RegisterKey,
    responses((status = 200, description = "Each domain's key, wrapped for it", body = DomainKeys)))]
async fn register_reader(
    golem: Golem,
    State(lethe): State<Lethe>,
    Json(key): Json<RegisterKey>,
) -> ApiResult<Json<DomainKeys>> {
    Ok(Json(lethe.register(&golem, key.public_key).await?))
}

/// Take this golem's key out of the registry
#[utoipa::path(delete, path = "/v1/styx/lethe/keys", tag = "lethe",
    responses((status = 204, description = "It is not there")))]
async fn unregister_reader(golem: Golem, State(lethe): State<Lethe>) -> ApiResult<StatusCode> {
    lethe.unregister(&golem).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The last six hours' summary of each domain
#[utoipa::path(get, path = "/v1/styx/lethe/pulse", tag = "lethe", security(()),
    responses((status = 200, description = "It is public, and free", body = Pulse)))]
async fn get_pulse(State(lethe): State<Lethe>) -> ApiResult<Json<Pulse>> {
    Ok(Json(lethe.pulse(last_end(lethe.clock.now())).await?))
}

/// The owner's webhooks
#[utoipa::path(get, path = "/v1/styx/lethe/pulse/subscriptions", tag = "lethe",
    responses((status = 200, description = "Oldest first", body = Subscriptions)))]
async fn list_subscriptions(caller: Caller, State(lethe): State<Lethe>) -> ApiResult<Json<Subscriptions>> {
    Ok(Json(Subscriptions { items: lethe.subscriptions(caller.owner()).await? }))
}

/// Have each Pulse sent to a URL (a member only)
#[utoipa::path(post, path = "/v1/styx/lethe/pulse/subscriptions", tag = "lethe",
    request_body = Subscribe,
    responses((status = 200, description = "With its secret, this once", body = Subscription)))]
async fn subscribe_to_pulse(
    caller: Caller,
    State(lethe): State<Lethe>,
    Json(asked): Json<Subscribe>,
) -> ApiResult<Json<Subscription>> {
    Ok(Json(lethe.subscribe(caller.owner(), asked).await?))
}

/// End a webhook
#[utoipa::path(delete, path = "/v1/styx/lethe/pulse/subscriptions/{subscription}", tag = "lethe",
    params(("subscription" = SubscriptionId, Path)),
    responses((status = 204, description = "It is gone")))]
async fn unsubscribe_from_pulse(
    caller: Caller,
    State(lethe): State<Lethe>,
    Path(id): Path<SubscriptionId>,
) -> ApiResult<StatusCode> {
    lethe.unsubscribe(caller.owner(), id).await?;
    Ok(StatusCode::NO_CONTENT)
}
