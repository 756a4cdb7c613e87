//! The routes, and the token that stands before them.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, Path, Request, State},
    http::{
        HeaderMap, StatusCode,
        header::{AUTHORIZATION, WWW_AUTHENTICATE},
    },
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{delete, get, post},
};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use shared_proto::{
    grimoire::Kind,
    ids::Bytes32,
    life::{Dream, HypothesisStatus, Prediction, Report, Reported, Resolution, Situation, Snapshot},
    limits::MAX_RECORD_BYTES,
    recall::Query,
};

use super::{
    Api,
    problem::{Body, Params, Refusal, Reply},
    stream,
};
use crate::{
    error::Error,
    exchange::Row,
    facade::Golem,
    grimoire::{Entry, Recalled},
};

/// Dreams on a page: by default, and at most.
const PAGE: (u32, u32) = (20, 100);
const DEFAULT_HITS: usize = 10;

pub(super) fn router(api: Arc<Api>) -> Router {
    let refuse =
        |status, code, detail: &'static str| move || async move { Refusal(status, code, detail.into()) };
    Router::new()
        .route("/v1/state", get(state))
        .route("/v1/events", get(stream::events))
        .route("/v1/ws", get(stream::socket))
        .route("/v1/entries", post(remember))
        .route("/v1/entries/{id}", delete(forget))
        .route("/v1/recall", get(recall))
        .route("/v1/episodes", post(report))
        .route("/v1/predictions", post(predict))
        .route("/v1/predictions/{id}/outcome", post(resolve))
        .route("/v1/oracle/grimoire/dreams", get(dreams))
        .route("/v1/oracle/grimoire/dreams/{cycle}", get(dream))
        .route("/v1/oracle/grimoire/hypotheses", get(hypotheses))
        .fallback(refuse(StatusCode::NOT_FOUND, "not_found", "there is no such route"))
        .method_not_allowed_fallback(refuse(
            StatusCode::METHOD_NOT_ALLOWED,
            "method_not_allowed",
            "the route takes another method",
        ))
        .layer(DefaultBodyLimit::max(MAX_RECORD_BYTES))
        .layer(from_fn_with_state(api.clone(), admit))
        .with_state(api)
}

/// A browser's `WebSocket` and `EventSource` can send no header, so the token may be in the query.
async fn admit(State(api): State<Arc<Api>>, request: Request, next: Next) -> Response {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let bearer = header
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim().to_owned());
    let query: Vec<(String, String)> =
        serde_html_form::from_str(request.uri().query().unwrap_or_default()).unwrap_or_default();
    let token = bearer.or(query.into_iter().find(|(name, _)| name == "token").map(|(_, token)| token));
    if token.is_some_and(|token| Bytes32::sha256(token) == api.token) {
        return next.run(request).await;
    }
    let detail = "send the token in the home's api.token, as `Authorization: Bearer TOKEN`";
    ([(WWW_AUTHENTICATE, "Bearer")], Refusal(StatusCode::UNAUTHORIZED, "unauthenticated", detail.into()))
        .into_response()
}

async fn state(State(api): State<Arc<Api>>) -> Reply<Snapshot> {
    Ok(Json(api.golems.call(Golem::snapshot).await?))
}

async fn remember(State(api): State<Arc<Api>>, Body(fields): Body<Box<RawValue>>) -> Reply<Entry> {
    let Row { id, knowledge, moved, .. } = Row::parse(fields.get())?;
    if let Some(name) = moved.first().map(String::as_str).or(id.map(|_| "id")) {
        return Err(Refusal::invalid(format!("an entry has no field {name:.60}; put your own in metadata")));
    }
    Ok(Json(api.golems.call(move |golem| golem.remember(knowledge)).await?))
}

async fn forget(State(api): State<Arc<Api>>, Path(id): Path<String>) -> Reply<Value> {
    let id = id.parse().map_err(Error::from)?;
    api.golems.call(move |golem| golem.forget(id)).await?;
    Ok(Json(json!({ "id": id })))
}

#[derive(Deserialize)]
struct Asked {
    q: String,
    limit: Option<usize>,
    #[serde(default)]
    kind: Vec<Kind>,
    #[serde(default)]
    domain: Vec<String>,
}

async fn recall(State(api): State<Arc<Api>>, Params(asked): Params<Asked>) -> Reply<Recalled> {
    let mut query = Query::new(asked.q, asked.limit.unwrap_or(DEFAULT_HITS));
    (query.filter.kinds, query.filter.domains) = (asked.kind, asked.domain);
    // These hold the index and the model already.
    Ok(Json(api.deciders.call(move |golem| golem.search(&query)).await?))
}

async fn report(
    State(api): State<Arc<Api>>,
    headers: HeaderMap,
    Body(mut report): Body<Report>,
) -> Reply<Reported> {
    let key = headers.get("idempotency-key").map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    if key.is_some() && report.key.is_some() && key != report.key {
        return Err(Refusal::invalid("Idempotency-Key and key differ"));
    }
    report.key = report.key.or(key);
    Ok(Json(api.golems.call(move |golem| golem.report(&report)).await?))
}

async fn predict(State(api): State<Arc<Api>>, Body(situation): Body<Situation>) -> Reply<Prediction> {
    Ok(Json(api.deciders.call(move |golem| golem.predict(&situation)).await?))
}

async fn resolve(
    State(api): State<Arc<Api>>,
    Path(id): Path<String>,
    Body(resolution): Body<Resolution>,
) -> Reply<Reported> {
    let id = id.parse().map_err(Error::from)?;
    Ok(Json(api.golems.call(move |golem| golem.resolve(id, &resolution)).await?))
}

#[derive(Deserialize)]
struct Page {
    cursor: Option<u64>,
    limit: Option<u32>,
}

async fn dreams(State(api): State<Arc<Api>>, Params(Page { cursor, limit }): Params<Page>) -> Reply<Value> {
    let limit = Some(limit.unwrap_or(PAGE.0)).filter(|limit| (1..=PAGE.1).contains(limit));
    let limit = limit.ok_or_else(|| Refusal::invalid(format!("limit is from 1 to {}", PAGE.1)))?;
    let mut items = api.golems.call(move |golem| golem.dreams(cursor, limit + 1)).await?;
    let has_more = items.split_off(items.len().min(limit as usize)).pop().is_some();
    Ok(Json(
        json!({ "next_cursor": items.last().filter(|_| has_more).map(|last| last.cycle.to_string()), "items": items }),
    ))
}

async fn dream(State(api): State<Arc<Api>>, Path(cycle): Path<String>) -> Reply<Dream> {
    let cycle = cycle.parse().map_err(|_| Refusal::invalid("a dream's cycle is a number, from 1"))?;
    Ok(Json(api.golems.call(move |golem| golem.dream_of(cycle)).await?))
}

#[derive(Deserialize)]
struct Statuses {
    #[serde(default)]
    status: Vec<HypothesisStatus>,
}

async fn hypotheses(
    State(api): State<Arc<Api>>,
    Params(Statuses { status }): Params<Statuses>,
) -> Reply<Value> {
    let mut items = api.golems.call(Golem::snapshot).await?.hypotheses;
    items.retain(|it| status.is_empty() || status.contains(&it.status));
    Ok(Json(json!({ "items": items })))
}
