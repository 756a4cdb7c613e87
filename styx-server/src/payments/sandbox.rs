//! Settlement in play money: real EIP-3009 signatures, checked as Base Sepolia's USDC would, and no chain.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use axum::extract::State;
use shared_proto::{
    api::Balance,
    ids::{Address, Bytes32},
    keys::recover,
    money::Usdc,
    time::Clock,
    x402::{Authorization, Payment, Token},
};
use utoipa_axum::routes;

use super::settlement::{Fate, Settlement, Submitted, payment_id};
use crate::{
    backends::db::{Db, sql},
    http::{ApiError, ApiResult, Json, Path, Routes},
};

/// What each address has before its first transfer.
const OPENING_BALANCE: Usdc = Usdc::from_micros(100_000_000);

// The reasons that x402 facilitators give.
const BAD_SIGNATURE: &str = "invalid_exact_evm_payload_signature";
const TOO_EARLY: &str = "invalid_exact_evm_payload_authorization_valid_after";
const TOO_LATE: &str = "invalid_exact_evm_payload_authorization_valid_before";
const NONCE_USED: &str = "invalid_exact_evm_nonce_already_used";
const NO_FUNDS: &str = "insufficient_funds";

/// It shares the server's database but none of its transactions, so it can succeed while the server fails.
#[derive(Clone)]
pub struct Sandbox {
    pub db: Db,
    pub clock: Arc<dyn Clock>,
}

impl Sandbox {
    pub const TOKEN: Token = Token::BASE_SEPOLIA;

    async fn balance(&self, address: Address) -> Result<Usdc> {
        let wallet = sql("SELECT amount FROM sandbox_wallets WHERE address = $1").bind(address);
        wallet.optional(&self.db).await?.map_or(Ok(OPENING_BALANCE), |row| row.get("amount"))
    }

    fn flaw(&self, payment: &Payment) -> Option<&'static str> {
        let (authorization, now) = (&payment.payload.authorization, self.clock.now().seconds());
        if recover(authorization.digest(&Self::TOKEN), &payment.payload.signature.0) != Ok(authorization.from)
        {
            return Some(BAD_SIGNATURE);
        }
        if now <= authorization.valid_after.0 {
            return Some(TOO_EARLY);
        }
        (now >= authorization.valid_before.0).then_some(TOO_LATE)
    }
}

fn transaction_hash(authorization: &Authorization) -> String {
    Bytes32::sha256(payment_id(&Sandbox::TOKEN, authorization)).to_string()
}

#[async_trait]
impl Settlement for Sandbox {
    async fn verify(&self, payment: &Payment) -> Result<Option<String>> {
        let authorization = &payment.payload.authorization;
        let flaw = match self.flaw(payment) {
            None if self.look_up(authorization).await? != Fate::Unused => Some(NONCE_USED),
            None if self.balance(authorization.from).await? < authorization.value => Some(NO_FUNDS),
            flaw => flaw,
        };
        Ok(flaw.map(String::from))
    }

    async fn settle(&self, payment: &Payment) -> Result<Submitted> {
        let transfer = &payment.payload.authorization;
        let refuse = |reason: &str| Ok(Submitted::Refused(reason.into()));
        if let Some(flaw) = self.flaw(payment) {
            return refuse(flaw);
        }
        let mut tx = self.db.begin().await?;
        let use_nonce = sql(
            "INSERT INTO sandbox_transfers (id, payee, amount) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        );
        let use_nonce =
            use_nonce.bind(payment_id(&Self::TOKEN, transfer)).bind(transfer.to).bind(transfer.value);
        if use_nonce.run(&mut tx).await? == 0 {
            return refuse(NONCE_USED);
        }
        let open = sql(
            "INSERT INTO sandbox_wallets (address, amount) VALUES ($1, $3), ($2, $3) ON CONFLICT DO NOTHING",
        );
        open.bind(transfer.from).bind(transfer.to).bind(OPENING_BALANCE).run(&mut tx).await?;
        let take = sql("UPDATE sandbox_wallets SET amount = amount - $2 WHERE address = $1 AND amount >= $2");
        if take.bind(transfer.from).bind(transfer.value).run(&mut tx).await? == 0 {
            return refuse(NO_FUNDS);
        }
        let give = sql("UPDATE sandbox_wallets SET amount = amount + $2 WHERE address = $1");
        give.bind(transfer.to).bind(transfer.value).run(&mut tx).await?;
        tx.commit().await?;
        Ok(Submitted::Settled(transaction_hash(transfer)))
    }

    async fn look_up(&self, authorization: &Authorization) -> Result<Fate> {
        // Read before the transfer is, so that one made just in time is not missed.
        let too_late = self.clock.now().seconds() >= authorization.valid_before.0;
        let select = sql("SELECT payee, amount FROM sandbox_transfers WHERE id = $1");
        Ok(match select.bind(payment_id(&Self::TOKEN, authorization)).optional(&self.db).await? {
            Some(row)
                if (row.get("payee")?, row.get("amount")?) == (authorization.to, authorization.value) =>
            {
                Fate::Settled(transaction_hash(authorization))
            }
            Some(_) => Fate::Void(NONCE_USED.into()),
            None if too_late => Fate::Void(TOO_LATE.into()),
            None => Fate::Unused,
        })
    }
}

pub fn routes(sandbox: Option<Sandbox>) -> Routes {
    Routes::new().routes(routes!(sandbox_wallet)).with_state(sandbox)
}

/// An address's play money, which is as public as it would be on a chain
#[utoipa::path(get, path = "/v1/styx/sandbox/wallets/{address}", tag = "payments", security(()),
    params(("address" = Address, Path)), responses((status = 200, description = "The balance", body = Balance)))]
async fn sandbox_wallet(
    State(sandbox): State<Option<Sandbox>>,
    Path(address): Path<Address>,
) -> ApiResult<Json<Balance>> {
    let sandbox = sandbox.ok_or_else(|| ApiError::not_found("play money on this server"))?;
    Ok(Json(Balance { balance: sandbox.balance(address).await? }))
}
