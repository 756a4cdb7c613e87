//! What a lineage does with its own entries and earnings.

use axum::{extract::State, http::StatusCode};
use shared_proto::{
    api::{Collected, Contribution, ContributionPage, Note, OwnStanding, PageParams, Retracted, Retraction},
    ids::LetheId,
};
use utoipa_axum::routes;

use crate::{
    http::{ApiResult, Json, Path, Query, Routes},
    identity::{Caller, Golem},
    lethe::Lethe,
    payments::{Ask, PricedHeaders, Reply},
};

pub fn routes() -> Routes<Lethe> {
    Routes::new()
        .routes(routes!(list_contributions, publish_note))
        .routes(routes!(withdraw_contribution))
        .routes(routes!(retract_sources))
        .routes(routes!(get_own_standing))
        .routes(routes!(collect_earnings))
}

/// Publish an anonymised note (a member's golem only; priced if its domain has a fee)
#[utoipa::path(post, path = "/v1/styx/lethe/entries", tag = "lethe",
    params(PricedHeaders),
    request_body = Note,
    responses((status = 200, description = "It waits out its delay. The same words again give the same entry", body = Contribution)))]
async fn publish_note(
    golem: Golem,
    ask: Ask,
    State(lethe): State<Lethe>,
    Json(note): Json<Note>,
) -> ApiResult<Reply> {
    lethe.publish(golem.owner(), golem.id(), note, ask).await
}

/// What the owner's golems have published
#[utoipa::path(get, path = "/v1/styx/lethe/entries", tag = "lethe",
    params(PageParams),
    responses((status = 200, description = "A page, newest first", body = ContributionPage)))]
async fn list_contributions(
    caller: Caller,
    State(lethe): State<Lethe>,
    Query(params): Query<PageParams>,
) -> ApiResult<Json<ContributionPage>> {
    Ok(Json(lethe.contributions(caller.owner(), &params).await?))
}

/// Withdraw one of them
#[utoipa::path(delete, path = "/v1/styx/lethe/entries/{entry}", tag = "lethe",
    params(("entry" = LetheId, Path)),
    responses((status = 204, description = "Its words are gone, and its votes stay")))]
async fn withdraw_contribution(
    caller: Caller,
    State(lethe): State<Lethe>,
    Path(id): Path<LetheId>,
) -> ApiResult<StatusCode> {
    lethe.withdraw(caller.owner(), id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Withdraw whatever was published from these entries of a Grimoire
#[utoipa::path(post, path = "/v1/styx/lethe/retractions", tag = "lethe",
    request_body = Retraction,
    responses((status = 200, description = "How many there were", body = Retracted)))]
async fn retract_sources(
    caller: Caller,
    State(lethe): State<Lethe>,
    Json(asked): Json<Retraction>,
) -> ApiResult<Json<Retracted>> {
    Ok(Json(Retracted { withdrawn: lethe.retract(caller.owner(), asked).await? }))
}

/// The owner's own lineage: its standing, its quota and what it is due
#[utoipa::path(get, path = "/v1/styx/lethe/standing", tag = "lethe",
    responses((status = 200, description = "Nobody else is told which lineage is whose", body = OwnStanding)))]
async fn get_own_standing(caller: Caller, State(lethe): State<Lethe>) -> ApiResult<Json<OwnStanding>> {
    Ok(Json(lethe.own_standing(&caller).await?))
}

/// Make the lineage's share of readers' fees the owner's credit
#[utoipa::path(post, path = "/v1/styx/lethe/earnings", tag = "lethe",
    responses((status = 200, description = "What was due", body = Collected)))]
async fn collect_earnings(caller: Caller, State(lethe): State<Lethe>) -> ApiResult<Json<Collected>> {
    Ok(Json(Collected { amount: lethe.collect(caller.owner()).await? }))
}
