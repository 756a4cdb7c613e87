//! Prepaid credit.

use serde_json::json;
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

use super::{Ask, Discovery, Gate, Order, Price, PricedHeaders, Reply, Work, json_reply};
use crate::{
    backends::db::Tx,
    http::{ApiError, ApiResult, Json, Routes},
    identity::{Caller, wallets},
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

impl TopUpWork {
    pub(super) fn of(amount: Usdc) -> Self {
        Self { request: TopUp { amount, beneficiary: None }, show_balance: false }
    }
}

#[async_trait]
impl Order for TopUpWork {
    type Work = Self;

    const KIND: &'static str = "top_up";
    const DESCRIPTION: &'static str = "Prepaid Styx credit";
    const IS_TOP_UP: bool = true;
    const IS_OPEN: bool = true;

    fn discovery() -> Option<Discovery> {
        let properties = json!({
            "amount": { "type": "string", "description": "Millionths of a USDC" },
            "beneficiary": { "type": "string", "description": "Who is credited; the payer by default" },
        });
        Some(Discovery {
            example: json!({ "amount": "1000000" }),
            schema: json!({ "type": "object", "properties": properties, "required": ["amount"] }),
            reply_example: json!({ "owner": OwnerId([0; 20]), "amount": "1000000", "balance": "1000000" }),
        })
    }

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
    Routes::new().routes(routes!(get_credit, top_up)).routes(routes!(get_wallet)).with_state(gate)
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
    let show_balance = match ask.payer() {
        Some(payer) if ask.caller.is_none() => {
            let credited =
                wallets::credit_holder(&gate.db, request.beneficiary.map_or(payer, OwnerId::address)).await?;
            wallets::wallet_of(&gate.db, credited).await? == payer
        }
        _ => true,
    };
    gate.run(TopUpWork { request, show_balance }, ask).await
}

/// The USDC in the caller's own wallet: a golem's, or the owner's
#[utoipa::path(get, path = "/v1/styx/wallet", tag = "payments",
    responses((status = 200, description = "The balance", body = Balance)))]
async fn get_wallet(caller: Caller, State(gate): State<Arc<Gate>>) -> ApiResult<Json<Balance>> {
    let till =
        gate.till.as_ref().ok_or_else(|| ApiError::not_found("money on this server, which is free"))?;
    Ok(Json(Balance { balance: till.settlement.balance(caller.address()).await? }))
}
