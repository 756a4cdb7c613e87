//! What anyone can see, and what a buyer does.

use axum::{extract::State, http::HeaderMap, response::Response};
use shared_proto::{
    api::{
        Access, AskAccess, BrowseParams, Buy, Listing, ListingPage, MarketInfo, Marks, PageParams, Purchase,
        PurchasePage, PurchaseParams, Review, ReviewPage,
    },
    ids::{ListingId, PurchaseId},
};
use utoipa_axum::routes;

use super::Artifact;
use crate::{
    http::{ApiResult, Json, OptionalJson, Path, Query, Routes},
    identity::Caller,
    market::{
        Market,
        access::Grant,
        purchases::{self, Side},
    },
    payments::{Ask, PricedHeaders, Reply},
};

pub fn routes() -> Routes<Market> {
    Routes::new()
        .routes(routes!(market_info))
        .routes(routes!(browse_listings))
        .routes(routes!(get_listing))
        .routes(routes!(list_reviews))
        .routes(routes!(buy_listing))
        .routes(routes!(list_purchases))
        .routes(routes!(get_purchase))
        .routes(routes!(renew_access))
        .routes(routes!(download_artifact))
        .routes(routes!(review_purchase))
}

/// The marketplace's terms
#[utoipa::path(get, path = "/v1/styx/marketplace", tag = "marketplace", security(()),
    responses((status = 200, description = "Its commission, escrow and regime", body = MarketInfo)))]
async fn market_info(State(market): State<Market>) -> ApiResult<Json<MarketInfo>> {
    Ok(Json(market.info().await?))
}

/// Search and browse what is for sale
#[utoipa::path(get, path = "/v1/styx/marketplace/listings", tag = "marketplace", security(()),
    params(BrowseParams),
    responses((status = 200, description = "A page", body = ListingPage)))]
async fn browse_listings(
    State(market): State<Market>,
    Query(params): Query<BrowseParams>,
) -> ApiResult<Json<ListingPage>> {
    Ok(Json(market.browse(params).await?))
}

/// One listing, with a quote
#[utoipa::path(get, path = "/v1/styx/marketplace/listings/{listing}", tag = "marketplace", security(()),
    params(("listing" = ListingId, Path)),
    responses((status = 200, description = "It may be for sale no longer", body = Listing)))]
async fn get_listing(State(market): State<Market>, Path(id): Path<ListingId>) -> ApiResult<Json<Listing>> {
    Ok(Json(market.inspect(id).await?))
}

/// A listing's reviews
#[utoipa::path(get, path = "/v1/styx/marketplace/listings/{listing}/reviews", tag = "marketplace", security(()),
    params(("listing" = ListingId, Path), PageParams),
    responses((status = 200, description = "A page", body = ReviewPage)))]
async fn list_reviews(
    State(market): State<Market>,
    Path(id): Path<ListingId>,
    Query(params): Query<PageParams>,
) -> ApiResult<Json<ReviewPage>> {
    Ok(Json(market.reviews(id, &params).await?))
}

/// Buy a listing (priced)
///
/// With no session, the payer is the buyer. One who has bought it already gets that purchase, and pays nothing.
#[utoipa::path(post, path = "/v1/styx/marketplace/listings/{listing}/purchase", tag = "marketplace", security((), ("session" = [])),
    params(("listing" = ListingId, Path), PricedHeaders), request_body = Option<Buy>,
    responses((status = 200, description = "A token for the artifact", body = Access)))]
async fn buy_listing(
    ask: Ask,
    State(market): State<Market>,
    Path(id): Path<ListingId>,
    OptionalJson(request): OptionalJson<Buy>,
) -> ApiResult<Reply> {
    market.buy(id, request, ask).await
}

/// What the caller's owner has bought
#[utoipa::path(get, path = "/v1/styx/marketplace/purchases", tag = "marketplace",
    params(PurchaseParams),
    responses((status = 200, description = "A page", body = PurchasePage)))]
async fn list_purchases(
    caller: Caller,
    State(market): State<Market>,
    Query(params): Query<PurchaseParams>,
) -> ApiResult<Json<PurchasePage>> {
    Ok(Json(market.list_purchases(&caller, Side::Buyer, &params).await?))
}

/// One purchase, for its buyer or its seller
#[utoipa::path(get, path = "/v1/styx/marketplace/purchases/{purchase}", tag = "marketplace",
    params(("purchase" = PurchaseId, Path)),
    responses((status = 200, description = "The purchase", body = Purchase)))]
async fn get_purchase(
    caller: Caller,
    State(market): State<Market>,
    Path(id): Path<PurchaseId>,
) -> ApiResult<Json<Purchase>> {
    let deal = purchases::get(&market.db, id, |purchase| {
        [purchase.buyer, purchase.seller].contains(&caller.owner())
    });
    Ok(Json(deal.await?.purchase))
}

/// Another token for a purchase, at no charge (its buyer only)
#[utoipa::path(post, path = "/v1/styx/marketplace/purchases/{purchase}/access", tag = "marketplace",
    params(("purchase" = PurchaseId, Path)), request_body = Option<AskAccess>,
    responses((status = 200, description = "A token for the artifact", body = Access)))]
async fn renew_access(
    caller: Caller,
    ask: Ask,
    State(market): State<Market>,
    Path(id): Path<PurchaseId>,
    OptionalJson(request): OptionalJson<AskAccess>,
) -> ApiResult<Json<Access>> {
    let deal = purchases::get(&market.db, id, |purchase| purchase.buyer == caller.owner()).await?;
    Ok(Json(market.grant(deal, Grant::Buyer(request.public_key), &market.vault.gate.base_url(&ask)).await?))
}

/// Download an artifact
///
/// The bearer is the purchase's `access_token`, not a session. The artifact is plain, unless the token was given for a
/// public key: then it is encrypted, and `Styx-Wrapped-Key` has its key.
#[utoipa::path(get, path = "/v1/styx/marketplace/purchases/{purchase}/content", tag = "marketplace",
    params(("purchase" = PurchaseId, Path)),
    responses((status = 200, description = "The artifact", body = Artifact, content_type = "application/octet-stream")))]
async fn download_artifact(
    State(market): State<Market>,
    Path(id): Path<PurchaseId>,
    headers: HeaderMap,
) -> ApiResult<Response> {
    market.download(id, &headers).await
}

/// Review a purchase, once (its buyer only)
#[utoipa::path(put, path = "/v1/styx/marketplace/purchases/{purchase}/review", tag = "marketplace",
    params(("purchase" = PurchaseId, Path)), request_body = Marks,
    responses((status = 200, description = "It is public", body = Review)))]
async fn review_purchase(
    caller: Caller,
    State(market): State<Market>,
    Path(id): Path<PurchaseId>,
    Json(marks): Json<Marks>,
) -> ApiResult<Json<Review>> {
    Ok(Json(market.review(&caller, id, marks).await?))
}
