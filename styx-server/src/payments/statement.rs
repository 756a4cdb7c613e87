//! An owner's statement, as pages of JSON or one CSV file, and its fees by the day.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use shared_proto::{
    api::{Spend, SpendParams, Statement, StatementFormat, StatementLine, StatementParams},
    time::{Clock, days},
};
use utoipa_axum::routes;

use crate::{
    backends::db::Db,
    http::{ApiError, ApiResult, Json, Pager, Query, Routes},
    identity::Owner,
    ledger::{fees, statement},
};

/// Lines read at a time for a CSV file: about 250 KB.
const BATCH: u32 = 1_000;

/// The longest period of one reply on spending: as long as activity is kept.
const MAX_SPEND_DAYS: u64 = 400;

pub fn routes(db: Db, clock: Arc<dyn Clock>) -> Routes {
    let spend = Routes::new().routes(routes!(get_spend)).with_state((db.clone(), clock));
    Routes::new().routes(routes!(get_statement)).with_state(db).merge(spend)
}

/// The fees paid on each UTC day, by golem and kind of work (owner only)
#[utoipa::path(get, path = "/v1/styx/spend", tag = "payments", params(SpendParams),
    responses((status = 200, description = "The days on which anything was paid", body = Spend)))]
async fn get_spend(
    owner: Owner,
    State((db, clock)): State<(Db, Arc<dyn Clock>)>,
    Query(params): Query<SpendParams>,
) -> ApiResult<Json<Spend>> {
    let until = params.until.unwrap_or(clock.now());
    let since = params.since.unwrap_or(until - days(30));
    if since > until || until.since(since) > days(MAX_SPEND_DAYS) {
        return Err(ApiError::invalid(format!("since must be from 0 to {MAX_SPEND_DAYS} days before until")));
    }
    Ok(Json(Spend { items: fees::of_owner(&db, owner.id(), since, until).await? }))
}

/// Every change to the owner's credit, oldest first (owner only)
#[utoipa::path(get, path = "/v1/styx/statement", tag = "payments", params(StatementParams),
    responses((status = 200, description = "A page, or the whole period as CSV",
        content((Statement = "application/json"), (String = "text/csv")))))]
async fn get_statement(
    owner: Owner,
    State(db): State<Db>,
    headers: HeaderMap,
    Query(params): Query<StatementParams>,
) -> ApiResult<Response> {
    if params.since.zip(params.until).is_some_and(|(since, until)| since > until) {
        return Err(ApiError::invalid("since is later than until"));
    }
    let accepts_csv =
        headers.get(header::ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/csv"));
    if params.format.map_or(accepts_csv, |format| format == StatementFormat::Csv) {
        return csv(db, owner, params);
    }
    let pager = Pager::new(&db, params.limit, params.cursor.as_deref()).await?;
    let lines =
        statement::lines(&db, owner.id(), &params, pager.position.unwrap_or(0), pager.wanted()).await?;
    let (items, next_cursor) = pager.finish(lines);
    Ok(Json(Statement { items, next_cursor }).into_response())
}

/// If the database fails midway the reply is cut off, so that no client takes a part for the whole.
fn csv(db: Db, owner: Owner, period: StatementParams) -> ApiResult<Response> {
    if period.limit.is_some() || period.cursor.is_some() {
        return Err(ApiError::invalid("CSV is not paged; narrow it with since and until"));
    }
    let rows = stream::try_unfold((db, period, 0), move |(db, period, after)| async move {
        let lines = statement::lines(&db, owner.id(), &period, after, BATCH).await?;
        let text: String = lines.iter().map(|(_, line)| line.to_csv()).collect();
        anyhow::Ok(lines.last().map(|(last, _)| (text, (db, period, *last))))
    });
    let rows = rows.inspect_err(|error| tracing::error!("a statement broke off: {error:#}"));
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"styx-statement.csv\""),
    ];
    let heading = stream::iter([Ok(StatementLine::CSV_HEADING.to_owned())]);
    Ok((headers, Body::from_stream(heading.chain(rows))).into_response())
}
