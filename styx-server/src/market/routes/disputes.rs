//! What the parties to a dispute do, and its arbiter.

use axum::extract::State;
use shared_proto::{
    api::{Access, Dispute, DisputePage, DisputeParams, Plea, Ruling},
    ids::PurchaseId,
};
use utoipa_axum::routes;

use crate::{
    http::{ApiResult, Json, Path, Query, Routes},
    identity::{Caller, Wallet},
    market::{Market, access::Grant},
    payments::{Ask, PricedHeaders, Reply},
};

pub fn routes() -> Routes<Market> {
    Routes::new()
        .routes(routes!(open_dispute))
        .routes(routes!(list_disputes))
        .routes(routes!(get_dispute))
        .routes(routes!(answer_dispute))
        .routes(routes!(inspect_evidence))
        .routes(routes!(rule_on_dispute))
}

/// Dispute a purchase that is in escrow (its buyer only; priced)
#[utoipa::path(post, path = "/v1/styx/marketplace/purchases/{purchase}/dispute", tag = "marketplace",
    params(("purchase" = PurchaseId, Path), PricedHeaders), request_body = Plea,
    responses((status = 200, description = "The money is held until a ruling", body = Dispute)))]
async fn open_dispute(
    caller: Caller,
    ask: Ask,
    State(market): State<Market>,
    Path(id): Path<PurchaseId>,
    Json(claim): Json<Plea>,
) -> ApiResult<Reply> {
    market.dispute(&caller, id, claim.text, ask).await
}

/// The caller's disputes, or those that it may decide
#[utoipa::path(get, path = "/v1/styx/marketplace/disputes", tag = "marketplace",
    params(DisputeParams),
    responses((status = 200, description = "A page, newest first", body = DisputePage)))]
async fn list_disputes(
    caller: Caller,
    State(market): State<Market>,
    Query(params): Query<DisputeParams>,
) -> ApiResult<Json<DisputePage>> {
    Ok(Json(market.list_disputes(&caller, &params).await?))
}

/// One dispute, for a party or an arbiter
#[utoipa::path(get, path = "/v1/styx/marketplace/disputes/{purchase}", tag = "marketplace",
    params(("purchase" = PurchaseId, Path)),
    responses((status = 200, description = "The dispute", body = Dispute)))]
async fn get_dispute(
    caller: Caller,
    State(market): State<Market>,
    Path(id): Path<PurchaseId>,
) -> ApiResult<Json<Dispute>> {
    Ok(Json(market.show_dispute(&caller, id).await?))
}

/// Answer a dispute (its seller only)
#[utoipa::path(put, path = "/v1/styx/marketplace/disputes/{purchase}/answer", tag = "marketplace",
    params(("purchase" = PurchaseId, Path)), request_body = Plea,
    responses((status = 200, description = "The dispute", body = Dispute)))]
async fn answer_dispute(
    caller: Caller,
    State(market): State<Market>,
    Path(id): Path<PurchaseId>,
    Json(answer): Json<Plea>,
) -> ApiResult<Json<Dispute>> {
    Ok(Json(market.answer(&caller, id, &answer.text).await?))
}

/// A token for a disputed artifact, good until the ruling (an arbiter only)
#[utoipa::path(post, path = "/v1/styx/marketplace/disputes/{purchase}/access", tag = "marketplace",
    params(("purchase" = PurchaseId, Path)),
    responses((status = 200, description = "A token for the plain artifact", body = Access)))]
async fn inspect_evidence(
    arbiter: Wallet,
    ask: Ask,
    State(market): State<Market>,
    Path(id): Path<PurchaseId>,
) -> ApiResult<Json<Access>> {
    let deal = market.to_judge(&arbiter, id).await?;
    Ok(Json(market.grant(deal, Grant::Arbiter, &market.vault.gate.base_url(&ask)).await?))
}

/// Decide a dispute (an arbiter only)
#[utoipa::path(post, path = "/v1/styx/marketplace/disputes/{purchase}/ruling", tag = "marketplace",
    params(("purchase" = PurchaseId, Path)), request_body = Ruling,
    responses((status = 200, description = "The money has moved", body = Dispute)))]
async fn rule_on_dispute(
    arbiter: Wallet,
    State(market): State<Market>,
    Path(id): Path<PurchaseId>,
    Json(ruling): Json<Ruling>,
) -> ApiResult<Json<Dispute>> {
    Ok(Json(market.rule(&arbiter, id, ruling).await?))
}
