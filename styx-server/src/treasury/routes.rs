//! The routes for withdrawals: an owner's, and those of an operator who signs them.

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
};
use shared_proto::{
    api::{PageParams, Payout, PayoutPage, PayoutSignature, UnsignedPayouts},
    ids::Bytes32,
    signed::{Signed, Withdrawal},
};
use utoipa_axum::routes;

use super::{Treasury, withdrawals};
use crate::{
    http::{ApiError, ApiResult, Json, Pager, Path, Query, Routes},
    identity::{Owner, Wallet},
};

pub fn routes(treasury: Option<Treasury>) -> Routes {
    Routes::new()
        .routes(routes!(withdraw, list_withdrawals))
        .routes(routes!(get_withdrawal))
        .routes(routes!(cancel_withdrawal))
        .routes(routes!(list_unsigned))
        .routes(routes!(inspect_withdrawal))
        .routes(routes!(sign_withdrawal))
        .with_state(treasury)
}

impl FromRequestParts<Option<Treasury>> for Treasury {
    type Rejection = ApiError;

    async fn from_request_parts(_: &mut Parts, state: &Option<Self>) -> ApiResult<Self> {
        state.clone().ok_or_else(|| ApiError::invalid("this server is free: it keeps no credit to withdraw"))
    }
}

/// The treasury, for a caller who signed in with its wallet or one of `STYX_OPERATORS`.
struct Operated(Treasury);

impl FromRequestParts<Option<Treasury>> for Operated {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &Option<Treasury>) -> ApiResult<Self> {
        let wallet = Wallet::from_request_parts(parts, state).await?;
        let treasury = Treasury::from_request_parts(parts, state).await?;
        treasury.identity.check_operator(&wallet)?;
        Ok(Self(treasury))
    }
}

/// Withdraw credit as USDC (the owner's wallet only)
#[utoipa::path(post, path = "/v1/styx/withdrawals", tag = "payments", request_body = Signed<Withdrawal>,
    responses((status = 202, description = "The amount is set aside, and a job pays it", body = Payout)))]
async fn withdraw(
    owner: Wallet,
    treasury: Treasury,
    Json(body): Json<Signed<Withdrawal>>,
) -> ApiResult<(StatusCode, Json<Payout>)> {
    Ok((StatusCode::ACCEPTED, Json(treasury.withdraw(&owner, body).await?)))
}

/// The owner's withdrawals, newest first (owner only)
#[utoipa::path(get, path = "/v1/styx/withdrawals", tag = "payments", params(PageParams),
    responses((status = 200, description = "A page", body = PayoutPage)))]
async fn list_withdrawals(
    owner: Owner,
    treasury: Treasury,
    Query(params): Query<PageParams>,
) -> ApiResult<Json<PayoutPage>> {
    let pager = Pager::new(&treasury.db, params.limit, params.cursor.as_deref()).await?;
    let read =
        withdrawals::list(&treasury.db, owner.id(), pager.position.unwrap_or(u64::MAX), pager.wanted())
            .await?;
    let (items, next_cursor) =
        pager.finish(read.into_iter().map(|stored| (stored.place, stored.payout)).collect());
    Ok(Json(PayoutPage { items, next_cursor }))
}

/// One withdrawal (owner only)
#[utoipa::path(get, path = "/v1/styx/withdrawals/{withdrawal}", tag = "payments", params(("withdrawal" = Bytes32, Path)),
    responses((status = 200, description = "The withdrawal", body = Payout)))]
async fn get_withdrawal(
    owner: Owner,
    treasury: Treasury,
    Path(id): Path<Bytes32>,
) -> ApiResult<Json<Payout>> {
    Ok(Json(treasury.get(&owner, id).await?.payout))
}

/// Cancel a withdrawal that is not paid (the owner's wallet only)
#[utoipa::path(post, path = "/v1/styx/withdrawals/{withdrawal}/cancel", tag = "payments", params(("withdrawal" = Bytes32, Path)),
    responses((status = 200, description = "It is cancelled, or will be unless a signed transfer lands first", body = Payout)))]
async fn cancel_withdrawal(
    owner: Wallet,
    treasury: Treasury,
    Path(id): Path<Bytes32>,
) -> ApiResult<Json<Payout>> {
    Ok(Json(treasury.cancel(&owner, id).await?))
}

/// The withdrawals that wait for the treasury's signature (operator only)
#[utoipa::path(get, path = "/v1/styx/admin/withdrawals", tag = "admin",
    responses((status = 200, description = "Each with what to sign", body = UnsignedPayouts)))]
async fn list_unsigned(Operated(treasury): Operated) -> ApiResult<Json<UnsignedPayouts>> {
    Ok(Json(UnsignedPayouts { items: treasury.unsigned().await? }))
}

/// Any owner's withdrawal (operator only)
#[utoipa::path(get, path = "/v1/styx/admin/withdrawals/{withdrawal}", tag = "admin", params(("withdrawal" = Bytes32, Path)),
    responses((status = 200, description = "The withdrawal", body = Payout)))]
async fn inspect_withdrawal(
    Operated(treasury): Operated,
    Path(id): Path<Bytes32>,
) -> ApiResult<Json<Payout>> {
    Ok(Json(treasury.payout(id).await?.payout))
}

/// Give a withdrawal the treasury's signature (operator only)
#[utoipa::path(put, path = "/v1/styx/admin/withdrawals/{withdrawal}/signature", tag = "admin",
    params(("withdrawal" = Bytes32, Path)), request_body = PayoutSignature,
    responses((status = 200, description = "A job sends it", body = Payout)))]
async fn sign_withdrawal(
    Operated(treasury): Operated,
    Path(id): Path<Bytes32>,
    Json(body): Json<PayoutSignature>,
) -> ApiResult<Json<Payout>> {
    Ok(Json(treasury.accept_signature(id, body).await?))
}
