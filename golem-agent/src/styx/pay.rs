//! Priced requests: from the owner's credit if that suffices, else by x402 from the caller's own wallet.

use serde::{Serialize, de::DeserializeOwned};
use shared_proto::{
    api::{Balance, IDEMPOTENCY_KEY, MAX_CHARGE, PaymentMode, TopUp, ToppedUp},
    money::Usdc,
    x402::{self, PaymentRequired, Token},
};
use ureq::http::StatusCode;

use super::{
    http::{Request, Response, header_text},
    session::Session,
};
use crate::error::{Error, ErrorKind, Result};

/// What one command may cost in real money unless its caller says otherwise.
const DEFAULT_CAP: Usdc = Usdc::from_micros(1_000_000);
/// The only token that is ever signed for, whatever a server offers.
const TOKEN: Token = Token::BASE_SEPOLIA;
/// A reply lost on the way is asked for again under the same key, this many times in all.
const ATTEMPTS: u32 = 2;

/// Something, and what it cost.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bought<T> {
    #[serde(flatten)]
    pub value: T,
    pub cost: Usdc,
    /// The cost was in a sandbox's play money.
    pub play_money: bool,
}

impl Session {
    pub fn uses_play_money(&self) -> bool {
        self.info.payments == PaymentMode::Sandbox
    }

    /// Refuses a cost over the caller's cap.
    pub fn check_cap(&self, cost: Usdc, max_spend: Option<Usdc>) -> Result<()> {
        let cap = max_spend.unwrap_or(if self.uses_play_money() { Usdc::MAX } else { DEFAULT_CAP });
        if cost <= cap {
            return Ok(());
        }
        let why = format!("this would cost {cost} USDC, over the {cap} of --max-spend; nothing was spent");
        Err(Error::new(ErrorKind::OverBudget, why))
    }

    /// Makes a request whose price the caller has accepted. It is charged at most once for each `key`.
    pub fn buy<T: DeserializeOwned>(&self, request: Request, key: &str, price: Usdc) -> Result<Bought<T>> {
        let request = request.header(IDEMPOTENCY_KEY, key).header(MAX_CHARGE, price.micros());
        let mut payment = None;
        let mut outcome = self.pay_for(&request, price, &mut payment);
        for _ in 1..ATTEMPTS {
            if outcome
                .as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::Unreachable && error.code().is_none())
            {
                outcome = self.pay_for(&request, price, &mut payment);
            }
        }
        // The cost is what we agreed to, whatever the server says that it took.
        Ok(Bought { value: outcome?, cost: price, play_money: self.uses_play_money() })
    }

    /// `payment` is signed when first needed, and no second one is.
    fn pay_for<T: DeserializeOwned>(
        &self,
        request: &Request,
        price: Usdc,
        payment: &mut Option<String>,
    ) -> Result<T> {
        let mut response = self.exchange(request)?;
        if response.status() == StatusCode::PAYMENT_REQUIRED {
            let signed = payment.take().map_or_else(|| self.payment(&response, price), Ok)?;
            response =
                self.exchange(&request.clone().header(x402::PAYMENT_SIGNATURE, payment.insert(signed)))?;
        }
        let unpaid = response.status() == StatusCode::PAYMENT_REQUIRED;
        self.http.json(self.http.checked(response).map_err(|error| match unpaid {
            true => error.hint(format!("the wallet {} needs {price} USDC", self.key.address())),
            false => error,
        })?)
    }

    /// Signs the one offer that is in our token and at our price.
    fn payment(&self, unpaid: &Response, price: Usdc) -> Result<String> {
        let header = header_text(unpaid, x402::PAYMENT_REQUIRED).unwrap_or_default();
        let offers = x402::decode_header::<PaymentRequired>(header.as_bytes()).map(|asked| asked.accepts);
        let offers = offers.unwrap_or_default();
        let offer =
            offers.iter().find(|offer| offer.is_in(&TOKEN) && offer.amount == price).ok_or_else(|| {
                let why = format!(
                    "Styx made no offer of its listed price, {price} USDC on {}; nothing was paid",
                    TOKEN.network()
                );
                Error::new(ErrorKind::Untrusted, why)
            })?;
        Ok(x402::encode_header(&offer.pay(&TOKEN, &self.key, self.now())))
    }

    pub fn credit(&self) -> Result<Usdc> {
        Ok(self.call::<Balance>(&Request::get("/credit"))?.balance)
    }

    /// The play money of the key that signed in; `None` outside a sandbox.
    pub fn wallet(&self) -> Result<Option<Usdc>> {
        let request = Request::get(format!("/sandbox/wallets/{}", self.key.address()));
        self.uses_play_money().then(|| Ok(self.call::<Balance>(&request)?.balance)).transpose()
    }

    pub fn top_up(&self, amount: Usdc, key: &str, max_spend: Option<Usdc>) -> Result<Bought<ToppedUp>> {
        self.check_cap(amount, max_spend)?;
        let bought =
            self.buy(Request::post("/credit").json(&TopUp { amount, beneficiary: None }), key, amount);
        bought.map_err(|error| check_before_repeating(error, "golem credit"))
    }
}

/// For a purchase that no queue will repeat under its key.
pub fn check_before_repeating(error: Error, command: &str) -> Error {
    match error.kind() {
        ErrorKind::Unreachable => {
            error.hint(format!("it may have gone through, so run `{command}` before repeating it"))
        }
        _ => error,
    }
}
