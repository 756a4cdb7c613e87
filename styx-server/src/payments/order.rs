//! What a feature gives the gate: an order to price and stage, and the work that it stages.

use super::{Ask, Discovery, claims::Paid};
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use shared_proto::{
    api::CHARGED,
    ids::{Bytes32, OwnerId},
    money::Usdc,
    time::Timestamp,
    x402::{self, Receipt, Token, v1},
};

use crate::{backends::db::Tx, http::ApiResult, ledger::Pot};

/// Time for a person to approve a payment, and for a small request to arrive.
pub const SHORT_WINDOW: Duration = Duration::from_secs(120);

pub struct Price {
    pub amount: Usdc,
    /// What sets it apart from the order's other prices, for the offer's `extra`.
    pub buys: Option<(&'static str, String)>,
}

impl Price {
    pub fn only(amount: Usdc) -> Vec<Self> {
        vec![Self { amount, buys: None }]
    }
}

/// A request that may cost money. It lives as long as the request does.
#[async_trait]
pub trait Order: Send + 'static {
    type Work: Work + Serialize;

    /// Names the work in the ledger, and finds its type again after a restart.
    const KIND: &'static str;
    /// For the payer to read.
    const DESCRIPTION: &'static str;
    /// Whether the money becomes credit and stays so, rather than paying a fee.
    const IS_TOP_UP: bool = false;

    /// Whether a payment is enough, with no session. Its payer is then the owner.
    const IS_OPEN: bool = false;

    /// Whether the money goes to another owner, who can withdraw it. The recovery code must not move credit so.
    const PAYS_ANOTHER: bool = false;

    /// For a route that a stock client can use with no account, so that facilitators may list it.
    fn discovery() -> Option<Discovery> {
        None
    }

    /// At least one, the default first, and no two of one amount.
    fn prices(&self) -> Vec<Price>;

    /// How long an offer lasts: the request has to arrive and be staged in this time.
    fn window(&self) -> Duration {
        SHORT_WINDOW
    }

    /// Whose credit the money passes through when nobody is signed in. The default is the payer's.
    fn beneficiary(&self) -> Option<OwnerId> {
        None
    }

    /// Refuses a request that cannot succeed, before any payment. A replay is not checked again.
    /// Unless `funded`, the answer will be a 402 at best, so anything costly can wait.
    async fn check(&mut self, _funded: bool) -> ApiResult<()> {
        Ok(())
    }

    /// Names what is sold, if an owner buys that only once.
    fn sold_once(&self) -> Option<String> {
        None
    }

    /// For what is sold once: the reply's JSON, if `owner` has bought it already.
    async fn earlier(&mut self, _owner: OwnerId) -> ApiResult<Option<String>> {
        Ok(None)
    }

    /// Does the slow part, for the price at `choice`, and makes none of it visible. Cleans up if it fails.
    async fn stage(&mut self, choice: usize) -> ApiResult<Self::Work>;

    /// The same for two requests exactly when they ask for the same thing.
    async fn digest(&mut self) -> ApiResult<Bytes32>;
}

/// The rest of a request. It is stored before settling, so that any server can finish it.
#[async_trait]
pub trait Work: Send + Sync {
    /// What the ledger names as the subject of the fee.
    fn reference(&self) -> String;

    /// Where its price goes.
    fn pot(&self) -> Pot {
        Pot::Revenue
    }

    /// Makes the work visible, in a transaction that holds `owner`'s turn. Gives the reply's JSON.
    async fn apply(&self, tx: &mut Tx, owner: OwnerId, now: Timestamp) -> ApiResult<String>;

    /// Releases what was staged. Does nothing if the work was applied.
    async fn abandon(&self, _tx: &mut Tx, _now: Timestamp) -> Result<()> {
        Ok(())
    }
}

pub fn json_reply(reply: &impl Serialize) -> ApiResult<String> {
    Ok(serde_json::to_string(reply).map_err(anyhow::Error::from)?)
}

/// The result of an order, new or replayed.
pub struct Reply {
    pub(super) json: String,
    pub(super) charged: Usdc,
    /// The name and value of its header.
    pub(super) receipt: Option<(&'static str, String)>,
}

impl Reply {
    pub fn free(result: &impl Serialize) -> ApiResult<Self> {
        Ok(Self::unpaid(json_reply(result)?))
    }

    pub(super) fn unpaid(json: String) -> Self {
        Self { json, charged: Usdc::ZERO, receipt: None }
    }

    pub fn charged(&self) -> Usdc {
        self.charged
    }

    /// What the work gave.
    pub fn result<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(&self.json)?)
    }

    /// For a result that must not be stored: the work gives only a receipt, and this takes its place.
    pub fn with(self, result: &impl Serialize) -> ApiResult<Self> {
        Ok(Self { json: json_reply(result)?, ..self })
    }
}

/// A receipt's header, in the version of x402 that the request spoke.
pub(super) fn receipt_header(token: &Token, ask: &Ask, paid: Paid) -> (&'static str, String) {
    let (name, network) = match ask.speaks_v1 {
        true => (v1::PAYMENT_RESPONSE, token.label.into()),
        false => (x402::PAYMENT_RESPONSE, token.network()),
    };
    let transaction = paid.transaction.map(|hash| hash.to_string()).unwrap_or_default();
    (name, x402::encode_header(&Receipt { success: true, transaction, network, payer: paid.payer }))
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let mut response = if self.json.is_empty() {
            StatusCode::NO_CONTENT.into_response()
        } else {
            ([(header::CONTENT_TYPE, "application/json")], self.json).into_response()
        };
        response.headers_mut().insert(CHARGED, self.charged.micros().into());
        if let Some((name, receipt)) = self.receipt {
            response.headers_mut().insert(name, HeaderValue::try_from(receipt).expect("base64 is ASCII"));
        }
        response
    }
}
