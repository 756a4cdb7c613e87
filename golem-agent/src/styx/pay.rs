//! Priced requests: from the owner's credit if that suffices, else by x402 from the caller's own wallet.

use serde::{Serialize, de::DeserializeOwned};
use shared_proto::{
    api::{Balance, Code, IDEMPOTENCY_KEY, MAX_CHARGE, PaymentMode},
    ids::Bytes32,
    money::Usdc,
    time::days,
    x402::{self, Offer, PaymentRequired, Token},
};
use ureq::http::StatusCode;

use super::{
    http::{Request, Response, header_text},
    session::Session,
};
use crate::error::{Error, ErrorKind, Result};

/// What one command may cost in real money unless its caller says otherwise.
pub const DEFAULT_CAP: Usdc = Usdc::from_micros(1_000_000);
/// In seconds. The slowest upload that a server waits for takes under three hours.
const MAX_OFFER_LIFE: u64 = days(1).as_secs();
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

/// Runs before a payment is signed, and may forbid it. Once signed, it is as good as spent.
pub type BeforeSigning<'a> = &'a dyn Fn() -> Result<()>;

/// One request with a price that its caller has accepted.
struct Purchase<'a> {
    request: Request<'a>,
    key: &'a str,
    price: Usdc,
    before_signing: BeforeSigning<'a>,
}

fn label(network: &str) -> String {
    network.parse::<Token>().map_or_else(|_| format!("{network:.40}"), |token| token.to_string())
}

impl Session {
    /// A server's word that it is a sandbox counts only where what we would sign is worthless.
    pub fn uses_play_money(&self) -> bool {
        self.info.payments == PaymentMode::Sandbox && self.token().is_ok_and(|token| token.is_test)
    }

    /// The only token that is signed for, whatever the server offers. Its address and domain are built in.
    pub fn token(&self) -> Result<Token> {
        let (network, untrusted) = (self.network(), |why| Error::new(ErrorKind::Untrusted, why));
        if let Some(expected) = self.expected_network.as_ref().filter(|expected| **expected != network) {
            let why = format!(
                "Styx now asks to be paid on the network {}, where {} is expected",
                label(&network),
                label(expected)
            );
            return Err(untrusted(why).hint("if that is right, set `network` in golem.toml, or STYX_NETWORK"));
        }
        match network.parse::<Token>() {
            Ok(token) if token.is_test || self.info.payments == PaymentMode::X402 => Ok(token),
            Ok(token) => {
                Err(untrusted(format!("Styx says that it takes no real money, yet asks for USDC on {token}")))
            }
            Err(_) => Err(untrusted(format!(
                "Styx asks to be paid on {}, which this version does not know",
                label(&network)
            ))),
        }
    }

    /// Refuses a cost over the caller's cap.
    pub fn check_cap(&self, cost: Usdc, max_spend: Option<Usdc>) -> Result<()> {
        let cap = max_spend.unwrap_or(if self.uses_play_money() { Usdc::MAX } else { DEFAULT_CAP });
        if cost <= cap {
            return Ok(());
        }
        let why = format!("this would cost {cost} USDC, over the {cap} of --max-spend; nothing was spent");
        Err(Error::new(ErrorKind::OverBudget, why).hint(format!("--max-spend {cost} allows it")))
    }

    /// Makes a request whose price the caller has accepted. It is charged at most once for each `key`.
    pub fn buy<T: DeserializeOwned>(
        &self,
        request: Request,
        key: &str,
        price: Usdc,
        before_signing: BeforeSigning,
    ) -> Result<Bought<T>> {
        let request = request.header(IDEMPOTENCY_KEY, key).header(MAX_CHARGE, price.micros());
        let purchase = Purchase { request, key, price, before_signing };
        let mut outcome = self.pay_for(&purchase);
        for _ in 1..ATTEMPTS {
            if outcome
                .as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::Unreachable && error.code().is_none())
            {
                outcome = self.pay_for(&purchase);
            }
        }
        // The cost is what we agreed to, whatever the server says that it took.
        Ok(Bought { value: outcome?, cost: price, play_money: self.uses_play_money() })
    }

    fn pay_for<T: DeserializeOwned>(&self, purchase: &Purchase) -> Result<T> {
        let mut response = self.exchange(&purchase.request)?;
        if response.status() == StatusCode::PAYMENT_REQUIRED {
            let payment =
                self.payment(&response, purchase).map_err(|error| error.answering(Code::PaymentRequired))?;
            response = self.exchange(&purchase.request.clone().header(x402::PAYMENT_SIGNATURE, payment))?;
        }
        self.http.json(self.http.checked(response)?)
    }

    /// Signs the one offer that is in our token, at our price and to the server's treasury.
    fn payment(
        &self,
        unpaid: &Response,
        Purchase { key, price, before_signing, .. }: &Purchase,
    ) -> Result<String> {
        let token = self.token()?;
        let header = header_text(unpaid, x402::PAYMENT_REQUIRED).unwrap_or_default();
        let (offers, reason) = x402::decode_header::<PaymentRequired>(header.as_bytes())
            .map(|asked| (asked.accepts, asked.error))
            .unwrap_or_default();
        let Some(offer) = offers.iter().find(|offer| self.flaw(offer, &token, *price).is_none()) else {
            let flaw = offers
                .first()
                .and_then(|offer| self.flaw(offer, &token, *price))
                .unwrap_or_else(|| "is missing".into());
            return Err(Error::new(ErrorKind::Untrusted, format!("Styx's offer {flaw}; nothing was paid")));
        };
        if let Some(held) = self.wallet().filter(|held| held < price) {
            let wallet = self.key.address().checksummed();
            let reason = reason.and_then(|reason| Some(format!(" ({:.200})", reason.split_once(": ")?.1)));
            let why = format!(
                "it costs {price} USDC, which credit cannot pay{}, and the wallet {wallet} holds {held}",
                reason.unwrap_or_default()
            );
            return Err(Error::new(ErrorKind::Refused, why).hint(format!("send it USDC on {token}")));
        }
        before_signing()?;
        // However often a server has us sign for one request, the token lets it collect once.
        let nonce = Bytes32::sha256(format!("styx/v1/payment\n{}\n{key}", self.http.url));
        Ok(x402::encode_header(&offer.pay(&token, &self.key, self.now(), nonce)))
    }

    fn flaw(&self, offer: &Offer, token: &Token, price: Usdc) -> Option<String> {
        Some(if offer.network != token.network() {
            format!("is on the network {}, not {token}", label(&offer.network))
        } else if !offer.is_in(token) {
            format!("is for the asset {} by `{:.20}`, not for USDC by `exact`", offer.asset, offer.scheme)
        } else if offer.amount != price {
            format!("is for {} USDC, not its listed price of {price}", offer.amount)
        } else if Some(offer.pay_to) != self.info.pay_to {
            format!("pays {}, which is not its treasury", offer.pay_to)
        } else if offer.max_timeout_seconds > MAX_OFFER_LIFE {
            "would stay good for over a day".into()
        } else {
            return None;
        })
    }

    /// The USDC of the key that signed in, if the server can say.
    pub fn wallet(&self) -> Option<Usdc> {
        self.info.network.as_ref()?;
        Some(self.call::<Balance>(&Request::get("/wallet").optional()).ok()?.balance)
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
