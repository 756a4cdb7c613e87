//! The routes for sessions, accounts and golems.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
};
use shared_proto::{
    api::{
        Account, AuditLog, Enrol, GolemInfo, GolemList, OpenAccount, PageParams, Rekey, Revoke, Session,
        SetAllowance,
    },
    ids::GolemId,
    signed::{Grant, SignIn, Signed},
};
use utoipa_axum::routes;

use super::{Caller, Identity, Owner, Wallet, accounts};
use crate::{
    audit_log,
    http::{ApiResult, Json, LargeJson, Pager, Path, Query, Routes},
};

type Created<T> = (StatusCode, Json<T>);

pub fn routes(identity: Identity) -> Routes {
    Routes::new()
        .routes(routes!(sign_in))
        .routes(routes!(sign_out))
        .routes(routes!(get_account, open_account))
        .routes(routes!(list_golems, enrol_golem))
        .routes(routes!(revoke_golem))
        .routes(routes!(set_allowance))
        .routes(routes!(set_grant))
        .routes(routes!(rekey))
        .routes(routes!(get_audit_log))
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

/// End the caller's session
#[utoipa::path(delete, path = "/v1/styx/sessions/current", tag = "identity",
    responses((status = 204, description = "Its token no longer works")))]
async fn sign_out(
    caller: Caller,
    State(identity): State<Identity>,
    headers: HeaderMap,
) -> ApiResult<StatusCode> {
    identity.sign_out(&caller, &headers).await?;
    Ok(StatusCode::NO_CONTENT)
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

/// Give a golem a grant that names another ERC-8004 id, or none (owner only)
#[utoipa::path(put, path = "/v1/styx/golems/{golem}/grant", tag = "identity", params(("golem" = GolemId, Path)),
    request_body = Signed<Grant>, responses((status = 200, description = "The golem", body = GolemInfo)))]
async fn set_grant(
    owner: Owner,
    State(identity): State<Identity>,
    Path(golem): Path<GolemId>,
    Json(body): Json<Signed<Grant>>,
) -> ApiResult<Json<GolemInfo>> {
    Ok(Json(identity.regrant(&owner, golem, body).await?))
}

/// Move the account to a new root, and perhaps a new wallet (the owner's wallet only)
#[utoipa::path(post, path = "/v1/styx/account/rekey", tag = "identity",
    request_body = Rekey, responses((status = 200, description = "The account", body = Account)))]
async fn rekey(
    owner: Wallet,
    State(identity): State<Identity>,
    LargeJson(body): LargeJson<Rekey>,
) -> ApiResult<Json<Account>> {
    Ok(Json(identity.rekey(&owner, body).await?))
}

/// What was done in the account in the last 400 days, newest first (owner only)
#[utoipa::path(get, path = "/v1/styx/audit-log", tag = "identity", params(PageParams),
    responses((status = 200, description = "A page", body = AuditLog)))]
async fn get_audit_log(
    owner: Owner,
    State(identity): State<Identity>,
    Query(params): Query<PageParams>,
) -> ApiResult<Json<AuditLog>> {
    let pager = Pager::new(&identity.db, params.limit, params.cursor.as_deref()).await?;
    let events =
        audit_log::events(&identity.db, owner.id(), pager.position.unwrap_or(u64::MAX), pager.wanted());
    let (items, next_cursor) = pager.finish(events.await?);
    Ok(Json(AuditLog { items, next_cursor }))
}
