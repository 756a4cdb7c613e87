//! The Vault's routes.

use axum::{
    extract::State,
    http::{Method, StatusCode, header},
    response::{AppendHeaders, IntoResponse},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use shared_proto::{
    api::{ExtendParams, LatestParams, ListParams, SetRenewal, Usage, VaultEntry, VaultPage, WriteParams},
    ids::ObjectId,
    sealed::ObjectType,
};
use utoipa_axum::routes;

use super::{ExtensionOrder, Vault, entries, remove::Removal, upload::Upload};
use crate::{
    http::{ApiError, ApiResult, Json, Path, Query, Routes},
    identity::{Caller, Owner},
    payments::{Ask, PricedHeaders, Reply},
};

/// A sealed object.
#[derive(utoipa::ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct Sealed(#[expect(dead_code, reason = "only its schema is used")] Vec<u8>);

pub fn routes(vault: Vault) -> Routes {
    Routes::new()
        .routes(routes!(list_entries))
        .routes(routes!(append_delta))
        .routes(routes!(latest_entry))
        .routes(routes!(get_entry, delete_entry))
        .routes(routes!(download_entry))
        .routes(routes!(extend_entry))
        .routes(routes!(set_renewal))
        .routes(routes!(get_usage))
        .with_state(vault)
}

/// Append a sealed delta to the golem's backup (priced; the owner may copy one in)
#[utoipa::path(post, path = "/v1/styx/deltas", tag = "vault", params(WriteParams, PricedHeaders),
    request_body(content = Sealed, content_type = "application/octet-stream"),
    responses((status = 201, description = "The delta is durable", body = VaultEntry)))]
async fn append_delta(
    author: Option<Caller>,
    ask: Ask,
    State(vault): State<Vault>,
    Query(params): Query<WriteParams>,
    upload: Upload,
) -> ApiResult<(StatusCode, Reply)> {
    Ok((StatusCode::CREATED, vault.append(ObjectType::Delta, author, params, upload, ask).await?))
}

/// List the owner's entries, newest first, expired ones too
///
/// Clade batches are listed only when their type is asked for.
#[utoipa::path(get, path = "/v1/styx/entries", tag = "vault", params(ListParams),
    responses((status = 200, description = "A page", body = VaultPage)))]
async fn list_entries(
    caller: Caller,
    State(vault): State<Vault>,
    Query(params): Query<ListParams>,
) -> ApiResult<Json<VaultPage>> {
    Ok(Json(vault.list(&caller, &params).await?))
}

/// The entry that the server accepted last, of those that have not expired
#[utoipa::path(get, path = "/v1/styx/entries/latest", tag = "vault", params(LatestParams),
    responses((status = 200, description = "The entry", body = VaultEntry)))]
async fn latest_entry(
    caller: Caller,
    State(vault): State<Vault>,
    Query(params): Query<LatestParams>,
) -> ApiResult<Json<VaultEntry>> {
    let latest = entries::latest(&vault.db, &caller, &params, vault.clock.now()).await?;
    Ok(Json(latest.ok_or_else(|| ApiError::not_found("such entry that has not expired"))?.entry))
}

/// One entry, without its bytes
#[utoipa::path(get, path = "/v1/styx/entries/{id}", tag = "vault", params(("id" = ObjectId, Path)),
    responses((status = 200, description = "The entry", body = VaultEntry)))]
async fn get_entry(
    caller: Caller,
    State(vault): State<Vault>,
    Path(id): Path<ObjectId>,
) -> ApiResult<Json<VaultEntry>> {
    Ok(Json(entries::get(&vault.db, &caller, id, vault.clock.now()).await?.entry))
}

/// Download an entry's sealed bytes
///
/// They are checked against their SHA-256 on the way. If an object over 1 MiB fails, the reply stops short of
/// its `Content-Length`, and the entry shows `damaged`.
#[utoipa::path(get, path = "/v1/styx/entries/{id}/content", tag = "vault", params(("id" = ObjectId, Path)),
    responses((status = 200, description = "The sealed object", body = Sealed, content_type = "application/octet-stream",
        headers(("Content-Digest" = String, description = "Its SHA-256 (RFC 9530)"),
                ("Styx-Expires-At" = String, description = "When it expires, if it does")))))]
async fn download_entry(
    caller: Caller,
    method: Method,
    State(vault): State<Vault>,
    Path(id): Path<ObjectId>,
) -> ApiResult<impl IntoResponse> {
    let (entry, body) = vault.download(&caller, id, method == Method::HEAD).await?;
    let headers = [
        (header::CONTENT_TYPE.as_str(), "application/octet-stream".to_owned()),
        (header::CONTENT_LENGTH.as_str(), entry.size.to_string()),
        ("content-digest", format!("sha-256=:{}:", BASE64_STANDARD.encode(entry.sha256.0))),
    ];
    Ok((headers, AppendHeaders(entry.expires_at.map(|expiry| ("styx-expires-at", expiry.to_string()))), body))
}

/// Add time to an entry, up to 30 days after it expired (priced)
#[utoipa::path(post, path = "/v1/styx/entries/{id}/extend", tag = "vault",
    params(("id" = ObjectId, Path), ExtendParams, PricedHeaders),
    responses((status = 200, description = "The entry, with its new expiry", body = VaultEntry)))]
async fn extend_entry(
    caller: Caller,
    ask: Ask,
    State(vault): State<Vault>,
    Path(id): Path<ObjectId>,
    Query(params): Query<ExtendParams>,
) -> ApiResult<Reply> {
    vault.gate.run(ExtensionOrder::new(vault.clone(), &caller, id, params).await?, ask).await
}

/// Pin an entry, so that it is always renewed from credit, or turn its renewal off (owner only)
#[utoipa::path(put, path = "/v1/styx/entries/{id}/renewal", tag = "vault", params(("id" = ObjectId, Path)),
    request_body = SetRenewal, responses((status = 200, description = "The entry", body = VaultEntry)))]
async fn set_renewal(
    owner: Owner,
    State(vault): State<Vault>,
    Path(id): Path<ObjectId>,
    Json(body): Json<SetRenewal>,
) -> ApiResult<Json<VaultEntry>> {
    entries::set_renewal(&vault.db, &owner, id, body.renew, vault.clock.now()).await?;
    Ok(Json(entries::get(&vault.db, owner.caller(), id, vault.clock.now()).await?.entry))
}

/// Delete an entry for good (owner only)
#[utoipa::path(delete, path = "/v1/styx/entries/{id}", tag = "vault",
    params(("id" = ObjectId, Path), ("Idempotency-Key" = Option<String>, Header, description = "Makes a repeat answer 204 too")),
    responses((status = 204, description = "It is gone")))]
async fn delete_entry(
    owner: Owner,
    ask: Ask,
    State(vault): State<Vault>,
    Path(id): Path<ObjectId>,
) -> ApiResult<Reply> {
    vault.gate.run(Removal::by(&owner, id), ask).await
}

/// What the owner keeps and has downloaded today, and its quotas
#[utoipa::path(get, path = "/v1/styx/usage", tag = "vault",
    responses((status = 200, description = "In bytes", body = Usage)))]
async fn get_usage(caller: Caller, State(vault): State<Vault>) -> ApiResult<Json<Usage>> {
    Ok(Json(vault.usage(caller.owner()).await?))
}
