//! The routes of the searchable index, and the one that it shares with the Vault.

use axum::{
    Extension,
    extract::{FromRequest, Request, State},
    http::{StatusCode, header},
};
use shared_proto::{
    api::{
        Activity, ActivityParams, Answer, Augment, Augmented, Feedback, GatewayDay, IndexBatch, IndexEntry,
        IndexParams, IndexStatus, IndexedBatch, IndexedEntry, PageParams, QueryParams, RevisionPage, Unindex,
        Unindexed, VaultEntry, WriteParams,
    },
    limits::{MAX_BATCH_BYTES, MAX_RECORD_BYTES},
};
use utoipa_axum::routes;

use super::{IndexOrder, QueryOrder, Recall, activity, scope::Scope};
use crate::{
    http::{ApiError, ApiResult, Json, Query, Routes, page_size, read_json},
    identity::{Caller, Gateway, Golem},
    payments::{Ask, PricedHeaders, Reply},
    vault::{Sealed, Upload, WriteOrder},
};

pub fn routes(recall: Recall) -> Routes {
    Routes::new()
        .routes(routes!(write_entry))
        .routes(routes!(index_batch))
        .routes(routes!(index_status))
        .routes(routes!(list_indexed))
        .routes(routes!(unindex))
        .routes(routes!(query))
        .routes(routes!(augment))
        .routes(routes!(augment_alias))
        .routes(routes!(give_feedback))
        .routes(routes!(get_activity))
        .routes(routes!(report_gateway))
        .with_state(recall)
}

/// A Vault entry for a sealed object, or else an indexed entry.
#[derive(serde::Serialize, utoipa::ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
enum Written {
    Stored(VaultEntry),
    Indexed(IndexedEntry),
}

/// Store a sealed object, or index an entry that is sent as JSON (priced)
///
/// A golem stores what it has sealed. The owner stores copies of what its golems sealed, as in a move from another server.
#[utoipa::path(post, path = "/v1/styx/entries", tag = "vault", params(WriteParams, PricedHeaders),
    request_body(content((Sealed = "application/octet-stream"), (IndexEntry = "application/json"))),
    responses((status = 201, description = "It is durable", body = Written)))]
async fn write_entry(
    author: Option<Caller>,
    ask: Ask,
    State(recall): State<Recall>,
    Query(params): Query<WriteParams>,
    request: Request,
) -> ApiResult<(StatusCode, Reply)> {
    let (gate, media_type) = (recall.vault.gate.clone(), request.headers().get(header::CONTENT_TYPE));
    let reply = if media_type
        .is_some_and(|value| value.as_bytes().to_ascii_lowercase().starts_with(b"application/json"))
    {
        let entry = read_json(request, MAX_RECORD_BYTES).await?;
        gate.run(
            IndexOrder::new(recall, author.map(Golem::try_from).transpose()?, vec![entry], params.ttl, true)?,
            ask,
        )
        .await
    } else {
        let upload = Upload::from_request(request, &()).await?;
        gate.run(WriteOrder::new(recall.vault, author, params, upload).await, ask).await
    };
    Ok((StatusCode::CREATED, reply?))
}

/// Index up to 256 entries, at a tenth of the price from ten on (golem only; priced)
#[utoipa::path(post, path = "/v1/styx/entries/batch", tag = "recall", params(IndexParams, PricedHeaders), request_body = IndexBatch,
    responses((status = 201, description = "All are durable, and the next query finds them", body = IndexedBatch)))]
async fn index_batch(
    author: Option<Golem>,
    ask: Ask,
    State(recall): State<Recall>,
    Query(params): Query<IndexParams>,
    request: Request,
) -> ApiResult<(StatusCode, Reply)> {
    let IndexBatch { entries } = read_json(request, MAX_BATCH_BYTES).await?;
    let order = IndexOrder::new(recall.clone(), author, entries, params.ttl, false)?;
    Ok((StatusCode::CREATED, recall.vault.gate.run(order, ask).await?))
}

/// How many entries the owner's index has, and its model
#[utoipa::path(get, path = "/v1/styx/index", tag = "recall", responses((status = 200, description = "Its state", body = IndexStatus)))]
async fn index_status(caller: Caller, State(recall): State<Recall>) -> ApiResult<Json<IndexStatus>> {
    Ok(Json(recall.status(&caller).await?))
}

/// List what the calling golem has in the index, without its text
#[utoipa::path(get, path = "/v1/styx/index/entries", tag = "recall", params(PageParams), responses((status = 200, description = "A page", body = RevisionPage)))]
async fn list_indexed(
    caller: Caller,
    State(recall): State<Recall>,
    Query(params): Query<PageParams>,
) -> ApiResult<Json<RevisionPage>> {
    Ok(Json(recall.revisions(&caller, &params).await?))
}

/// Take entries out of the index
#[utoipa::path(post, path = "/v1/styx/index/remove", tag = "recall", request_body = Unindex, responses((status = 200, description = "No query finds them now", body = Unindexed)))]
async fn unindex(
    caller: Caller,
    State(recall): State<Recall>,
    Json(body): Json<Unindex>,
) -> ApiResult<Json<Unindexed>> {
    Ok(Json(recall.remove(&caller, &body).await?))
}

/// Search the caller's namespaces (priced)
///
/// A query that fails is not charged. A repeat under its `Idempotency-Key` is answered afresh for ten
/// minutes, and not charged again.
#[utoipa::path(get, path = "/v1/styx/query", tag = "recall", params(QueryParams, PricedHeaders), responses((status = 200, description = "The hits", body = Answer)))]
async fn query(
    caller: Option<Caller>,
    ask: Ask,
    State(recall): State<Recall>,
    Query(params): Query<QueryParams>,
) -> ApiResult<Reply> {
    page_size(params.limit)?;
    let (scope, query) = (
        caller.map(|caller| Scope::of(&caller, &params.namespace)).transpose()?,
        params.to_query().map_err(ApiError::invalid)?,
    );
    let (reply, _, answer) =
        QueryOrder::new(recall, scope, query, params.rerank == Some(true), None).run(ask).await?;
    reply.with(&answer)
}

/// Context for a prompt (priced, unless it is skipped)
///
/// The bearer token is a session, or `STYX_GATEWAY_SECRET`.
#[utoipa::path(post, path = "/internal/styx/augment", tag = "recall", params(PricedHeaders), request_body = Augment, responses((status = 200, description = "The context", body = Augmented)))]
async fn augment(
    caller: Option<Caller>,
    gateway: Option<Extension<Gateway>>,
    ask: Ask,
    State(recall): State<Recall>,
    Json(request): Json<Augment>,
) -> ApiResult<Reply> {
    recall.augment(caller, gateway.map(|gateway| gateway.0), request, ask).await
}

/// The same as /internal/styx/augment
#[utoipa::path(post, path = "/internal/oracle/augment", tag = "recall", params(PricedHeaders), request_body = Augment, responses((status = 200, description = "The context", body = Augmented)))]
async fn augment_alias(
    caller: Option<Caller>,
    gateway: Option<Extension<Gateway>>,
    ask: Ask,
    recall: State<Recall>,
    request: Json<Augment>,
) -> ApiResult<Reply> {
    augment(caller, gateway, ask, recall, request).await
}

/// Say whether a context was used
#[utoipa::path(post, path = "/internal/styx/feedback", tag = "recall", request_body = Feedback, responses((status = 204, description = "It is counted")))]
async fn give_feedback(
    caller: Option<Caller>,
    gateway: Option<Extension<Gateway>>,
    State(recall): State<Recall>,
    Json(feedback): Json<Feedback>,
) -> ApiResult<StatusCode> {
    recall.take_feedback(caller, gateway.map(|gateway| gateway.0), feedback).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Daily counts of queries, cache hits, latency and entries: a golem's own, or all of an owner's
#[utoipa::path(get, path = "/v1/styx/activity", tag = "recall", params(ActivityParams), responses((status = 200, description = "The days with any", body = Activity)))]
async fn get_activity(
    caller: Caller,
    State(recall): State<Recall>,
    Query(params): Query<ActivityParams>,
) -> ApiResult<Json<Activity>> {
    Ok(Json(activity::read(&recall.db, &caller, &params, recall.clock.now()).await?))
}

/// Say how many requests this golem's gateway has relayed in a day (golem only)
#[utoipa::path(put, path = "/v1/styx/activity/gateway", tag = "recall", request_body = GatewayDay, responses((status = 204, description = "It is counted")))]
async fn report_gateway(
    golem: Golem,
    State(recall): State<Recall>,
    Json(counts): Json<GatewayDay>,
) -> ApiResult<StatusCode> {
    activity::note_gateway(&recall.db, &golem, counts, recall.clock.now()).await?;
    Ok(StatusCode::NO_CONTENT)
}
