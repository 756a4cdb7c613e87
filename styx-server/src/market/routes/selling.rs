//! What a seller does, and the operator's takedown.

use axum::{
    extract::{Request, State},
    http::StatusCode,
};
use shared_proto::{
    api::{
        Bond, DeliverKey, Listing, ListingPage, NewListing, PageParams, PostBond, Purchase, PurchasePage,
        PurchaseParams, SellerAnalytics, Takedown,
    },
    ids::{ListingId, PurchaseId},
};
use utoipa_axum::routes;

use super::Artifact;
use crate::{
    http::{ApiResult, Json, Path, Query, Routes, read_json},
    identity::{Caller, Wallet},
    market::{Market, purchases::Side},
    payments::{Ask, PricedHeaders, Reply},
};

/// Room for 64 embeddings of 1,536 dimensions.
const MAX_LISTING_JSON_BYTES: usize = 2 << 20;

pub fn routes() -> Routes<Market> {
    Routes::new()
        .routes(routes!(draft_listing))
        .routes(routes!(publish_listing))
        .routes(routes!(delist))
        .routes(routes!(list_stock))
        .routes(routes!(list_sales))
        .routes(routes!(deliver_key))
        .routes(routes!(seller_analytics))
        .routes(routes!(post_bond, release_bond))
        .routes(routes!(take_down))
}

/// Draft a listing
///
/// It is for sale once its artifact has been sent, and is forgotten if that takes over a day.
#[utoipa::path(post, path = "/v1/styx/marketplace/listings", tag = "marketplace",
    request_body = NewListing,
    responses((status = 201, description = "The draft", body = Listing)))]
async fn draft_listing(
    caller: Caller,
    State(market): State<Market>,
    request: Request,
) -> ApiResult<(StatusCode, Json<Listing>)> {
    let new = read_json(request, MAX_LISTING_JSON_BYTES).await?;
    Ok((StatusCode::CREATED, Json(market.draft(&caller, new).await?)))
}

/// Send a draft's encrypted artifact, and so put it on sale
#[utoipa::path(put, path = "/v1/styx/marketplace/listings/{listing}/content", tag = "marketplace",
    params(("listing" = ListingId, Path)), request_body(content = Artifact, content_type = "application/octet-stream"),
    responses((status = 200, description = "It is durable, and for sale", body = Listing)))]
async fn publish_listing(
    caller: Caller,
    State(market): State<Market>,
    Path(id): Path<ListingId>,
    upload: Request,
) -> ApiResult<Json<Listing>> {
    Ok(Json(market.publish(&caller, id, upload).await?))
}

/// End the sale of a listing and its tiers (its seller only)
#[utoipa::path(delete, path = "/v1/styx/marketplace/listings/{listing}", tag = "marketplace",
    params(("listing" = ListingId, Path)),
    responses((status = 200, description = "Its buyers can download it for 30 days more", body = Listing)))]
async fn delist(
    caller: Caller,
    State(market): State<Market>,
    Path(id): Path<ListingId>,
) -> ApiResult<Json<Listing>> {
    Ok(Json(market.delist(&caller, id).await?))
}

/// The listings of the caller's owner, in any state
#[utoipa::path(get, path = "/v1/styx/marketplace/stock", tag = "marketplace",
    params(PageParams),
    responses((status = 200, description = "A page, newest first", body = ListingPage)))]
async fn list_stock(
    caller: Caller,
    State(market): State<Market>,
    Query(params): Query<PageParams>,
) -> ApiResult<Json<ListingPage>> {
    Ok(Json(market.stock(&caller, &params).await?))
}

/// What the caller's owner has sold
#[utoipa::path(get, path = "/v1/styx/marketplace/sales", tag = "marketplace",
    params(PurchaseParams),
    responses((status = 200, description = "A page", body = PurchasePage)))]
async fn list_sales(
    caller: Caller,
    State(market): State<Market>,
    Query(params): Query<PurchaseParams>,
) -> ApiResult<Json<PurchasePage>> {
    Ok(Json(market.list_purchases(&caller, Side::Seller, &params).await?))
}

/// Hand a buyer the key of a direct listing (its seller only)
#[utoipa::path(put, path = "/v1/styx/marketplace/purchases/{purchase}/key", tag = "marketplace",
    params(("purchase" = PurchaseId, Path)), request_body = DeliverKey,
    responses((status = 200, description = "The purchase", body = Purchase)))]
async fn deliver_key(
    caller: Caller,
    State(market): State<Market>,
    Path(id): Path<PurchaseId>,
    Json(key): Json<DeliverKey>,
) -> ApiResult<Json<Purchase>> {
    Ok(Json(market.deliver(&caller, id, key).await?))
}

/// A seller's earnings, accesses, buyers, bond and reputation
#[utoipa::path(get, path = "/v1/styx/marketplace/analytics", tag = "marketplace",
    responses((status = 200, description = "Its figures", body = SellerAnalytics)))]
async fn seller_analytics(caller: Caller, State(market): State<Market>) -> ApiResult<Json<SellerAnalytics>> {
    Ok(Json(market.analytics(&caller).await?))
}

/// Add to the seller's quality bond (priced)
#[utoipa::path(post, path = "/v1/styx/marketplace/bond", tag = "marketplace",
    params(PricedHeaders), request_body = PostBond,
    responses((status = 200, description = "The bond", body = Bond)))]
async fn post_bond(
    caller: Caller,
    ask: Ask,
    State(market): State<Market>,
    Json(request): Json<PostBond>,
) -> ApiResult<Reply> {
    market.post_bond(&caller, request.amount, ask).await
}

/// Ask for the bond back
#[utoipa::path(delete, path = "/v1/styx/marketplace/bond", tag = "marketplace",
    responses((status = 200, description = "It is credit once the sales that it backed are closed", body = Bond)))]
async fn release_bond(caller: Caller, State(market): State<Market>) -> ApiResult<Json<Bond>> {
    Ok(Json(market.release_bond(&caller).await?))
}

/// Take a listing down, and refund what is in escrow for it (operator only)
#[utoipa::path(post, path = "/v1/styx/admin/listings/{listing}/takedown", tag = "admin",
    params(("listing" = ListingId, Path)), request_body = Takedown,
    responses((status = 200, description = "Nobody can download it any more", body = Listing)))]
async fn take_down(
    wallet: Wallet,
    State(market): State<Market>,
    Path(id): Path<ListingId>,
    Json(request): Json<Takedown>,
) -> ApiResult<Json<Listing>> {
    market.identity.check_operator(&wallet)?;
    Ok(Json(market.take_down(id, &request.reason).await?))
}
