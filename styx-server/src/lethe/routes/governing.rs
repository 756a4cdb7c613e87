//! Votes, proposals, appeals, and what anyone may see of them.

use axum::{extract::State, http::StatusCode};
use shared_proto::{
    api::{
        Appeal, AppealPage, Ballot, DisputeParams, Domain, Grounds, LineageStanding, ModerationLog,
        ModerationParams, NewAppeal, NewDomain, NewProposal, PageParams, Proposal, ProposalPage, Ruling,
        Tally, Vote,
    },
    ids::{AppealId, LetheId, LineageHash, ProposalId},
};
use utoipa_axum::routes;

use crate::{
    http::{ApiResult, Json, Path, Query, Routes},
    identity::{Caller, Wallet},
    lethe::{Lethe, lineages},
};

pub fn routes() -> Routes<Lethe> {
    Routes::new()
        .routes(routes!(vote_on_entry))
        .routes(routes!(remove_from_lethe))
        .routes(routes!(get_lineage))
        .routes(routes!(suspend_lineage))
        .routes(routes!(get_moderation_log))
        .routes(routes!(open_domain))
        .routes(routes!(list_proposals, make_proposal))
        .routes(routes!(cast_ballot))
        .routes(routes!(list_appeals, make_appeal))
        .routes(routes!(rule_on_appeal))
}

/// Confirm or flag another lineage's entry (a member only)
#[utoipa::path(put, path = "/v1/styx/lethe/entries/{entry}/vote", tag = "lethe",
    params(("entry" = LetheId, Path)),
    request_body = Vote,
    responses((status = 200, description = "The entry's votes now", body = Tally)))]
async fn vote_on_entry(
    caller: Caller,
    State(lethe): State<Lethe>,
    Path(id): Path<LetheId>,
    Json(vote): Json<Vote>,
) -> ApiResult<Json<Tally>> {
    Ok(Json(lethe.vote(caller.owner(), id, vote).await?))
}

/// Remove an entry for good (an arbiter only)
#[utoipa::path(post, path = "/v1/styx/lethe/entries/{entry}/removal", tag = "lethe",
    params(("entry" = LetheId, Path)),
    request_body = Grounds,
    responses((status = 204, description = "It is gone, and logged")))]
async fn remove_from_lethe(
    arbiter: Wallet,
    State(lethe): State<Lethe>,
    Path(id): Path<LetheId>,
    Json(grounds): Json<Grounds>,
) -> ApiResult<StatusCode> {
    lethe.remove_as(&arbiter, id, &grounds.reason).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A lineage's standing in Lethe
#[utoipa::path(get, path = "/v1/styx/lethe/lineages/{lineage}", tag = "lethe", security(()),
    params(("lineage" = LineageHash, Path)),
    responses((status = 200, description = "It is public, and blank for a hash that has none", body = LineageStanding)))]
async fn get_lineage(
    State(lethe): State<Lethe>,
    Path(hash): Path<LineageHash>,
) -> ApiResult<Json<LineageStanding>> {
    Ok(Json(lethe.public_standing(&lineages::find(&lethe.db, hash).await?).await?))
}

/// Suspend a lineage that is throttled (an arbiter only)
#[utoipa::path(post, path = "/v1/styx/lethe/lineages/{lineage}/suspension", tag = "lethe",
    params(("lineage" = LineageHash, Path)),
    request_body = Grounds,
    responses((status = 200, description = "Its standing now", body = LineageStanding)))]
async fn suspend_lineage(
    arbiter: Wallet,
    State(lethe): State<Lethe>,
    Path(hash): Path<LineageHash>,
    Json(grounds): Json<Grounds>,
) -> ApiResult<Json<LineageStanding>> {
    Ok(Json(lethe.suspend(&arbiter, hash, grounds.reason).await?))
}

/// The moderation log
#[utoipa::path(get, path = "/v1/styx/lethe/log", tag = "lethe", security(()),
    params(ModerationParams),
    responses((status = 200, description = "A page, newest first", body = ModerationLog)))]
async fn get_moderation_log(
    State(lethe): State<Lethe>,
    Query(params): Query<ModerationParams>,
) -> ApiResult<Json<ModerationLog>> {
    Ok(Json(lethe.moderation_log(&params).await?))
}

/// Open a domain (a Trusted owner only)
#[utoipa::path(post, path = "/v1/styx/lethe/domains", tag = "lethe",
    request_body = NewDomain,
    responses((status = 200, description = "It has the server's rules", body = Domain)))]
async fn open_domain(
    caller: Caller,
    State(lethe): State<Lethe>,
    Json(new): Json<NewDomain>,
) -> ApiResult<Json<Domain>> {
    Ok(Json(lethe.open_domain(&caller, new).await?))
}

/// Proposals to change a domain's rules
#[utoipa::path(get, path = "/v1/styx/lethe/proposals", tag = "lethe", security((), ("session" = [])),
    params(PageParams),
    responses((status = 200, description = "A page, newest first", body = ProposalPage)))]
async fn list_proposals(
    caller: Option<Caller>,
    State(lethe): State<Lethe>,
    Query(params): Query<PageParams>,
) -> ApiResult<Json<ProposalPage>> {
    Ok(Json(lethe.proposals(caller.map(|caller| caller.owner()), &params).await?))
}

/// Propose a quota or a fee for a domain (a member only)
#[utoipa::path(post, path = "/v1/styx/lethe/proposals", tag = "lethe",
    request_body = NewProposal,
    responses((status = 200, description = "It is open for three days", body = Proposal)))]
async fn make_proposal(
    caller: Caller,
    State(lethe): State<Lethe>,
    Json(terms): Json<NewProposal>,
) -> ApiResult<Json<Proposal>> {
    Ok(Json(lethe.propose(caller.owner(), terms).await?))
}

/// Vote on a proposal (a member only)
#[utoipa::path(put, path = "/v1/styx/lethe/proposals/{proposal}/ballot", tag = "lethe",
    params(("proposal" = ProposalId, Path)),
    request_body = Ballot,
    responses((status = 200, description = "The proposal now", body = Proposal)))]
async fn cast_ballot(
    caller: Caller,
    State(lethe): State<Lethe>,
    Path(id): Path<ProposalId>,
    Json(ballot): Json<Ballot>,
) -> ApiResult<Json<Proposal>> {
    Ok(Json(lethe.cast_ballot(caller.owner(), id, ballot.yes).await?))
}

/// The lineage's appeals, or those that the caller may decide
#[utoipa::path(get, path = "/v1/styx/lethe/appeals", tag = "lethe",
    params(DisputeParams),
    responses((status = 200, description = "A page, newest first", body = AppealPage)))]
async fn list_appeals(
    caller: Caller,
    State(lethe): State<Lethe>,
    Query(params): Query<DisputeParams>,
) -> ApiResult<Json<AppealPage>> {
    Ok(Json(lethe.appeals(&caller, &params).await?))
}

/// Appeal against a sanction, or an entry's suppression
#[utoipa::path(post, path = "/v1/styx/lethe/appeals", tag = "lethe",
    request_body = NewAppeal,
    responses((status = 200, description = "It waits for an arbiter", body = Appeal)))]
async fn make_appeal(
    caller: Caller,
    State(lethe): State<Lethe>,
    Json(appeal): Json<NewAppeal>,
) -> ApiResult<Json<Appeal>> {
    Ok(Json(lethe.appeal(caller.owner(), appeal).await?))
}

/// Decide an appeal (an arbiter only)
#[utoipa::path(post, path = "/v1/styx/lethe/appeals/{appeal}/ruling", tag = "lethe",
    params(("appeal" = AppealId, Path)),
    request_body = Ruling,
    responses((status = 200, description = "The appeal now", body = Appeal)))]
async fn rule_on_appeal(
    arbiter: Wallet,
    State(lethe): State<Lethe>,
    Path(id): Path<AppealId>,
    Json(ruling): Json<Ruling>,
) -> ApiResult<Json<Appeal>> {
    Ok(Json(lethe.rule(&arbiter, id, ruling).await?))
}
