//! Prepaid credit.

use std::sync::Arc;

use async_trait::async_trait;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Balance, TopUp, ToppedUp},
    ids::{Bytes32, OwnerId},
    money::Usdc,
    time::Timestamp,
};
use utoipa_axum::routes;

use super::{Ask, Gate, Order, Price, PricedHeaders, Reply, Work, json_reply};
use crate::{
    backends::db::Tx,
    http::{ApiError, ApiResult, Json, Routes},
    identity::Caller,
    ledger,
};

/// The lowest price of anything. Less would buy nothing and still cost a settlement.
const MIN_TOP_UP: Usdc = Usdc::from_micros(1_000);

/// Both the order and its work, since there is nothing to stage.
#[derive(Clone, Serialize, Deserialize)]
pub struct TopUpWork {
    request: TopUp,
    /// Anyone may give an owner credit, but not thereby read its balance.
    show_balance: bool,
}

#[async_trait]
impl Order for TopUpWork {
    type Work = Self;

    const KIND: &'static str = "top_up";
    const DESCRIPTION: &'static str = "Prepaid Styx credit";
    const IS_TOP_UP: bool = true;

    fn prices(&self) -> Vec<Price> {
        Price::only(self.request.amount)
    }

    fn beneficiary(&self) -> Option<OwnerId> {
        self.request.beneficiary
    }

    async fn stage(&mut self, _choice: usize) -> ApiResult<Self> {
        Ok(self.clone())
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        Ok(Bytes32::sha256(json_reply(&self.request)?))
    }
}

#[async_trait]
impl Work for TopUpWork {
    fn reference(&self) -> String {
        Self::KIND.into()
    }

    async fn apply(&self, tx: &mut Tx, owner: OwnerId, _now: Timestamp) -> ApiResult<String> {
        let balance = Some(ledger::balance(tx, owner).await?).filter(|_| self.show_balance);
        json_reply(&ToppedUp { owner, amount: self.request.amount, balance })
    }
}

pub fn routes(gate: Arc<Gate>) -> Routes {
    Routes::new().routes(routes!(get_credit, top_up)).with_state(gate)
}

/// The owner's credit
#[utoipa::path(get, path = "/v1/styx/credit", tag = "payments",
    responses((status = 200, description = "The balance", body = Balance)))]
async fn get_credit(caller: Caller, State(gate): State<Arc<Gate>>) -> ApiResult<Json<Balance>> {
    Ok(Json(Balance { balance: ledger::balance(&gate.db, caller.owner()).await? }))
}

/// Buy credit by x402, for the signed-in owner, else the beneficiary, else the payer
#[utoipa::path(post, path = "/v1/styx/credit", tag = "payments", security((), ("session" = [])), params(PricedHeaders),
    request_body = TopUp, responses((status = 200, description = "The credit is booked", body = ToppedUp)))]
async fn top_up(ask: Ask, State(gate): State<Arc<Gate>>, Json(request): Json<TopUp>) -> ApiResult<Reply> {
    if request.amount < MIN_TOP_UP {
        let micros = MIN_TOP_UP.micros();
        return Err(ApiError::invalid(format!(
            "the least top-up is {MIN_TOP_UP} USDC, or \"{micros}\" in JSON"
        )));
    }
    let show_balance = request.beneficiary.is_none_or(|owner| ask.speaks_for(owner.address()));
    gate.run(TopUpWork { request, show_balance }, ask).await
}
