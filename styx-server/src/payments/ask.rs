//! What a request says about paying.

use super::extensions;
use axum::{
    extract::FromRequestParts,
    http::{header, request::Parts},
};
use shared_proto::{
    api::{Code, IDEMPOTENCY_KEY, MAX_CHARGE},
    ids::{Address, Bytes32},
    money::Usdc,
    x402::{self, Payment, v1},
};

use crate::{
    http::{ApiError, ApiResult},
    identity::Caller,
};

const MAX_KEY_BYTES: usize = 255;
/// A payment is under 2 KB, unless a smart wallet's signature is long.
const MAX_PAYMENT_BYTES: usize = 16 << 10;
/// Our quotes are longer. A shorter one might be guessed, so it proves nothing.
const MIN_QUOTE_CHARS: usize = 32;

/// The headers of a priced request, for the OpenAPI document.
#[derive(utoipa::IntoParams)]
#[into_params(names("Idempotency-Key", "PAYMENT-SIGNATURE", "X-PAYMENT", "Styx-Max-Charge"), parameter_in = Header)]
pub struct PricedHeaders(
    /// Repeats under one key, within 7 days, have one effect and one charge. 1 to 255 bytes.
    #[expect(dead_code, reason = "only its description is used")]
    Option<String>,
    /// An x402 v2 payment. Without it, the price is taken from credit if that suffices.
    #[expect(dead_code, reason = "only its description is used")]
    Option<String>,
    /// An x402 v1 payment, in its place.
    #[expect(dead_code, reason = "only its description is used")]
    Option<String>,
    /// The most that may be taken from credit, in millionths of a USDC.
    #[expect(dead_code, reason = "only its description is used")]
    Option<String>,
);

pub struct Ask {
    pub caller: Option<Caller>,
    pub(super) payment: Option<Payment>,
    /// The payment came as version 1, and its receipt goes back so.
    pub(super) speaks_v1: bool,
    pub(super) max_charge: Usdc,
    key: Option<Vec<u8>>,
    pub(super) host: String,
    pub(super) path: String,
}

impl Ask {
    pub fn on_behalf_of(self, caller: Caller) -> Self {
        Self { caller: Some(caller), ..self }
    }

    /// For work that is idempotent by itself.
    pub fn unkeyed(self) -> Self {
        Self { key: None, ..self }
    }

    /// The idempotency key, as stored. It belongs to the signed-in caller, or else to the payer.
    pub(super) fn key_hash(&self) -> Option<Bytes32> {
        let holder = match &self.caller {
            Some(caller) => format!("{}/{}", caller.owner(), caller.address()),
            None => self.payer()?.to_string(),
        };
        Some(Bytes32::sha256([holder.as_bytes(), b"\n", self.key.as_deref()?].concat()))
    }

    /// The secret that the payer echoed from our offer, as stored.
    pub(super) fn quote_hash(&self) -> Option<Bytes32> {
        let quote = self.payment.as_ref()?.accepted.extra.get("quote")?.as_str()?;
        (quote.len() >= MIN_QUOTE_CHARS).then(|| Bytes32::sha256(quote))
    }

    /// What the payment is for, if there is one.
    pub fn amount(&self) -> Option<Usdc> {
        Some(self.payment.as_ref()?.payload.authorization.value)
    }

    /// Who the payment says it is from. That is true only once it is verified.
    pub fn payer(&self) -> Option<Address> {
        Some(self.payment.as_ref()?.payload.authorization.from)
    }
}

/// The payment as version 2 has it, and whether it came as version 1. Its own word decides, not the header's name.
fn read_payment(name: &str, header: &[u8]) -> ApiResult<(Payment, bool)> {
    let invalid = |why: String| {
        ApiError::new(Code::InvalidPayment, format!("the {} header {why:.300}", name.to_uppercase()))
    };
    if header.len() > MAX_PAYMENT_BYTES {
        return Err(invalid(format!("is over {MAX_PAYMENT_BYTES} bytes")));
    }
    let unfit = |error: &dyn std::fmt::Display| {
        invalid(format!("is not an x402 `exact` payment by EIP-3009: {error}"))
    };
    let json: serde_json::Value = x402::decode_header(header).map_err(|error| unfit(&error))?;
    match &json["x402Version"] {
        version if version == x402::VERSION => {
            Ok((serde_json::from_value(json).map_err(|error| unfit(&error))?, false))
        }
        version if version == v1::VERSION => {
            let payment: v1::Payment = serde_json::from_value(json).map_err(|error| unfit(&error))?;
            Ok((
                payment
                    .upgraded()
                    .ok_or_else(|| invalid("names a network other than base and base-sepolia".into()))?,
                true,
            ))
        }
        _ => Err(invalid("needs an x402Version of 1 or 2".into())),
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Ask {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let caller = Option::<Caller>::from_request_parts(parts, state).await?;
        let header = |name: &str| parts.headers.get(name).map(|value| value.as_bytes());
        let key = header(IDEMPOTENCY_KEY);
        if key.is_some_and(|key| !(1..=MAX_KEY_BYTES).contains(&key.len())) {
            return Err(ApiError::invalid(format!("an Idempotency-Key has 1 to {MAX_KEY_BYTES} bytes")));
        }
        let max_charge = header(MAX_CHARGE)
            .map(|value| Usdc::parse_micros(&String::from_utf8_lossy(value)))
            .transpose()
            .map_err(|error| ApiError::invalid(format!("Styx-Max-Charge: {error}")))?;
        let given = [x402::PAYMENT_SIGNATURE, v1::PAYMENT]
            .into_iter()
            .find_map(|name| Some(read_payment(name, header(name)?)));
        let (payment, speaks_v1) = given.transpose()?.unzip();
        let identifier = payment.as_ref().map(extensions::identifier).transpose()?.flatten();
        let key = key.or(identifier.map(str::as_bytes)).map(Vec::from);
        Ok(Self {
            caller,
            payment,
            speaks_v1: speaks_v1 == Some(true),
            max_charge: max_charge.unwrap_or(Usdc::MAX),
            key,
            host: format!(
                "{:.100}",
                String::from_utf8_lossy(header(header::HOST.as_str()).unwrap_or(b"localhost"))
            ),
            path: format!("{:.200}", parts.uri.path_and_query().map_or("/", |path| path.as_str())),
        })
    }
}
