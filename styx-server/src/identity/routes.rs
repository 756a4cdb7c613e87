//! The routes for sessions, accounts and golems.

use axum::{extract::State, http::StatusCode};
use shared_proto::{
    api::{Account, Enrol, GolemInfo, GolemList, OpenAccount, Revoke, Session, SetAllowance},
    ids::GolemId,
    signed::{SignIn, Signed},
};
use utoipa_axum::routes;

use super::{Caller, Identity, Owner, accounts};
use crate::http::{ApiResult, Json, LargeJson, Path, Routes};

type Created<T> = (StatusCode, Json<T>);

pub fn routes(identity: Identity) -> Routes {
    Routes::new()
        .routes(routes!(sign_in))
        .routes(routes!(get_account, open_account))
        .routes(routes!(list_golems, enrol_golem))
        .routes(routes!(revoke_golem))
        .routes(routes!(set_allowance))
        .with_state(identity)
}

/// Sign in as an owner's wallet, its root signer, or a golem
#[utoipa::path(post, path = "/v1/styx/sessions", tag = "identity", security(()),
    request_body = Signed<SignIn>, responses((status = 201, description = "A session of one hour", body = Session)))]
async fn sign_in(
    State(identity): State<Identity>,
    Json(body): Json<Signed<SignIn>>,
) -> ApiResult<Created<Session>> {
    Ok((StatusCode::CREATED, Json(identity.sign_in(body).await?)))
}

/// The caller's charter and roster, and a golem's envelope
#[utoipa::path(get, path = "/v1/styx/account", tag = "identity",
    responses((status = 200, description = "The account", body = Account)))]
async fn get_account(caller: Caller, State(identity): State<Identity>) -> ApiResult<Json<Account>> {
    Ok(Json(accounts::get(&identity.db, &caller).await?))
}

/// Open an account (owner only)
#[utoipa::path(post, path = "/v1/styx/account", tag = "identity",
    request_body = OpenAccount, responses((status = 201, description = "The account", body = Account)))]
async fn open_account(
    owner: Owner,
    State(identity): State<Identity>,
    LargeJson(body): LargeJson<OpenAccount>,
) -> ApiResult<Created<Account>> {
    Ok((StatusCode::CREATED, Json(identity.open_account(&owner, body).await?)))
}

/// The owner's golems
#[utoipa::path(get, path = "/v1/styx/golems", tag = "identity",
    responses((status = 200, description = "Every golem, revoked ones too", body = GolemList)))]
async fn list_golems(caller: Caller, State(identity): State<Identity>) -> ApiResult<Json<GolemList>> {
    Ok(Json(GolemList { items: identity.golems(&caller).await? }))
}

/// Enrol a golem by its owner's grant (owner only)
#[utoipa::path(post, path = "/v1/styx/golems", tag = "identity",
    request_body = Enrol, responses((status = 201, description = "The golem", body = GolemInfo)))]
async fn enrol_golem(
    owner: Owner,
    State(identity): State<Identity>,
    LargeJson(body): LargeJson<Enrol>,
) -> ApiResult<Created<GolemInfo>> {
    Ok((StatusCode::CREATED, Json(identity.enrol(&owner, body).await?)))
}

/// Revoke a golem and start a new epoch (owner only)
#[utoipa::path(post, path = "/v1/styx/golems/{golem}/revoke", tag = "identity", params(("golem" = GolemId, Path)),
    request_body = Revoke, responses((status = 200, description = "The golem", body = GolemInfo)))]
async fn revoke_golem(
    owner: Owner,
    State(identity): State<Identity>,
    Path(golem): Path<GolemId>,
    LargeJson(body): LargeJson<Revoke>,
) -> ApiResult<Json<GolemInfo>> {
    Ok(Json(identity.revoke(&owner, golem, body).await?))
}

/// Set what a golem may spend of the owner's credit each month (owner only)
#[utoipa::path(put, path = "/v1/styx/golems/{golem}/allowance", tag = "identity", params(("golem" = GolemId, Path)),
    request_body = SetAllowance, responses((status = 200, description = "The golem", body = GolemInfo)))]
async fn set_allowance(
    owner: Owner,
    State(identity): State<Identity>,
    Path(golem): Path<GolemId>,
    Json(body): Json<SetAllowance>,
) -> ApiResult<Json<GolemInfo>> {
    Ok(Json(identity.set_allowance(&owner, golem, body.allowance).await?))
}
