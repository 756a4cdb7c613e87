//! Settlement in play money: real EIP-3009 signatures, checked as Base Sepolia's USDC would, and no chain.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use axum::extract::State;
use shared_proto::{
    api::Balance,
    ids::{Address, Bytes32},
    money::Usdc,
    time::Clock,
    x402::{Authorization, Payment, Token},
};
use utoipa_axum::routes;

use super::settlement::{Clue, Fate, Landing, Settlement, Submitted, payment_id};
use crate::{
    backends::{
        chain::{Chain, is_signed_by},
        db::{Db, sql},
    },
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
    /// Only to ask about smart wallets' signatures.
    pub chain: Option<Chain>,
}

impl Sandbox {
    pub const TOKEN: Token = Token::BASE_SEPOLIA;

    async fn flaw(&self, payment: &Payment) -> Result<Option<&'static str>> {
        let (authorization, now) = (&payment.payload.authorization, self.clock.now().seconds());
        let (digest, signature) = (authorization.digest(&Self::TOKEN), &payment.payload.signature.0);
        if !is_signed_by(self.chain.as_ref(), authorization.from, digest, signature).await? {
            return Ok(Some(BAD_SIGNATURE));
        }
        if now <= authorization.valid_after.0 {
            return Ok(Some(TOO_EARLY));
        }
        Ok((now >= authorization.valid_before.0).then_some(TOO_LATE))
    }
}

fn transfer_id(authorization: &Authorization) -> String {
    payment_id(&Sandbox::TOKEN, authorization.from, authorization.nonce)
}

fn landing(authorization: &Authorization) -> Landing {
    Landing { transaction: Some(Bytes32::sha256(transfer_id(authorization))), confirmed: true }
}

#[async_trait]
impl Settlement for Sandbox {
    async fn verify(&self, payment: &Payment) -> Result<Option<String>> {
        let Authorization { from, nonce, value, .. } = payment.payload.authorization;
        let flaw = match self.flaw(payment).await? {
            None if self.is_spent(from, nonce).await? => Some(NONCE_USED),
            None if self.balance(from).await? < value => Some(NO_FUNDS),
            flaw => flaw,
        };
        Ok(flaw.map(String::from))
    }

    async fn settle(&self, payment: &Payment) -> Result<Submitted> {
        let transfer = &payment.payload.authorization;
        let refuse = |reason: &str| Ok(Submitted::Refused(reason.into()));
        if let Some(flaw) = self.flaw(payment).await? {
            return refuse(flaw);
        }
        let mut tx = self.db.join().await?;
        let use_nonce = sql(
            "INSERT INTO sandbox_transfers (id, payee, amount) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        );
        let use_nonce = use_nonce.bind(transfer_id(transfer)).bind(transfer.to).bind(transfer.value);
        if use_nonce.run(&mut tx).await? == 0 {
            return tx.end(false).await.and(refuse(NONCE_USED));
        }
        let open = sql(
            "INSERT INTO sandbox_wallets (address, amount) VALUES ($1, $3), ($2, $3) ON CONFLICT DO NOTHING",
        );
        open.bind(transfer.from).bind(transfer.to).bind(OPENING_BALANCE).run(&mut tx).await?;
        let take = sql("UPDATE sandbox_wallets SET amount = amount - $2 WHERE address = $1 AND amount >= $2");
        if take.bind(transfer.from).bind(transfer.value).run(&mut tx).await? == 0 {
            return tx.end(false).await.and(refuse(NO_FUNDS));
        }
        let give = sql("UPDATE sandbox_wallets SET amount = amount + $2 WHERE address = $1");
        give.bind(transfer.to).bind(transfer.value).run(&mut tx).await?;
        tx.commit().await?;
        Ok(Submitted::Settled(landing(transfer)))
    }

    async fn look_up(&self, authorization: &Authorization, _: Clue) -> Result<Fate> {
        // Read before the transfer is, so that one made just in time is not missed.
        let too_late = self.clock.now().seconds() >= authorization.valid_before.0;
        let select = sql("SELECT payee, amount FROM sandbox_transfers WHERE id = $1");
        Ok(match select.bind(transfer_id(authorization)).optional(&self.db).await? {
            Some(row)
                if (row.get("payee")?, row.get("amount")?) == (authorization.to, authorization.value) =>
            {
                Fate::Settled(landing(authorization))
            }
            Some(_) => Fate::Displaced,
            None if too_late => Fate::Expired,
            None => Fate::Unused,
        })
    }

    async fn is_spent(&self, from: Address, nonce: Bytes32) -> Result<bool> {
        let select = sql("SELECT amount FROM sandbox_transfers WHERE id = $1");
        Ok(select.bind(payment_id(&Self::TOKEN, from, nonce)).optional(&self.db).await?.is_some())
    }

    async fn balance(&self, holder: Address) -> Result<Usdc> {
        let wallet = sql("SELECT amount FROM sandbox_wallets WHERE address = $1").bind(holder);
        wallet.optional(&self.db).await?.map_or(Ok(OPENING_BALANCE), |row| row.get("amount"))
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
