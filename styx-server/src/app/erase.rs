//! Erasing an account, which every feature has a part in.

use axum::extract::State;
use shared_proto::{
    api::{EraseParams, Erased},
    ids::OwnerId,
};
use utoipa_axum::routes;

use super::App;
use crate::{
    audit_log,
    http::{ApiError, ApiResult, Json, Query, Routes},
    identity::{self, Owner},
    ledger, market, payments, recall, vault,
};

pub fn routes(app: App) -> Routes {
    Routes::new().routes(routes!(erase_account)).with_state(app)
}

impl App {
    /// One commit forgets the account and leaves a job for each blob. The books keep its money.
    pub async fn erase(&self, owner: OwnerId) -> anyhow::Result<Option<Erased>> {
        let leaver = self.lethe.leaver(owner).await?;
        let mut tx = self.db.begin_for(owner).await?;
        let entries = vault::erase(&mut tx, owner, self.clock.now()).await?;
        let Some(golems) = identity::erase(&mut tx, owner).await? else { return Ok(None) };
        recall::erase(&mut tx, owner, self.clock.now()).await?;
        market::erase(&mut tx, owner, self.clock.now()).await?;
        leaver.erase(&mut tx, owner, self.clock.now()).await?;
        payments::erase(&mut tx, owner).await?;
        audit_log::erase(&mut tx, owner).await?;
        let credit = ledger::balance(&mut tx, owner).await?;
        tx.commit().await?;
        tracing::info!(%owner, entries, golems, "erased an account");
        Ok(Some(Erased { entries, golems, credit }))
    }
}

/// Erase the account: every entry, golem and event, for good (owner only)
#[utoipa::path(delete, path = "/v1/styx/account", tag = "identity", params(EraseParams),
    responses((status = 200, description = "It is gone, and its blobs follow", body = Erased)))]
async fn erase_account(
    owner: Owner,
    State(app): State<App>,
    Query(params): Query<EraseParams>,
) -> ApiResult<Json<Erased>> {
    if params.confirm != Some(owner.id()) {
        return Err(ApiError::invalid("this cannot be undone, so give the owner's address as confirm"));
    }
    app.erase(owner.id())
        .await?
        .map(Json)
        .ok_or_else(|| ApiError::not_found(format!("account for {}", owner.id())))
}
