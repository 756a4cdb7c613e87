//! x402 version 2, with its `exact` scheme: an EIP-3009 transfer of USDC that the payee submits.

mod token;
pub mod v1;

use std::borrow::Cow;

use alloy_primitives::U256;
use alloy_sol_types::{Eip712Domain, SolStruct};
use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use token::Token;

use crate::{
    ParseError,
    ids::{Address, Bytes32, HexBytes},
    keys::SecretKey,
    money::Usdc,
    time::Timestamp,
};

pub const VERSION: u8 = 2;
pub const SCHEME: &str = "exact";
/// On a 402: a [`PaymentRequired`].
pub const PAYMENT_REQUIRED: &str = "payment-required";
/// On a request: a [`Payment`].
pub const PAYMENT_SIGNATURE: &str = "payment-signature";
/// On the reply to a paid request: a [`Receipt`].
pub const PAYMENT_RESPONSE: &str = "payment-response";

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub fn encode_header(value: &impl Serialize) -> String {
    BASE64.encode(serde_json::to_vec(value).expect("x402's types are plain JSON"))
}

pub fn decode_header<T: DeserializeOwned>(header: &[u8]) -> Result<T, ParseError> {
    let json = BASE64.decode(header.trim_ascii()).map_err(|e| ParseError::new(format!("not base64: {e}")))?;
    serde_json::from_slice(&json).map_err(|e| ParseError::new(e.to_string()))
}

/// What extends a challenge or a payment, by the extension's name.
pub type Extensions = serde_json::Map<String, serde_json::Value>;

/// Some clients and facilitators compare addresses as strings, in this form.
fn checksummed<S: serde::Serializer>(address: &Address, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&address.checksummed())
}

/// Some clients send a null for what they have none of.
fn or_default<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Extensions, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// The challenge of a 402.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PaymentRequired {
    pub x402_version: u8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub resource: Resource,
    pub accepts: Vec<Offer>,
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Extensions::is_empty")]
    pub extensions: Extensions,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Resource {
    pub url: String,
    pub description: String,
    pub mime_type: String,
}

/// One way to pay.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    pub scheme: String,
    pub network: String,
    pub amount: Usdc,
    #[serde(serialize_with = "checksummed")]
    pub asset: Address,
    #[serde(serialize_with = "checksummed")]
    pub pay_to: Address,
    pub max_timeout_seconds: u64,
    /// The token's EIP-712 `name` and `version`. Styx adds a secret `quote`, and what this offer buys.
    #[serde(default)]
    pub extra: serde_json::Map<String, serde_json::Value>,
}

impl Offer {
    /// Asks for `amount` of `token`, signed within `seconds`.
    pub fn new(token: &Token, amount: Usdc, pay_to: Address, seconds: u64) -> Self {
        let domain = [("name", token.name), ("version", token.version)];
        Self {
            scheme: SCHEME.into(),
            network: token.network(),
            amount,
            asset: token.address,
            pay_to,
            max_timeout_seconds: seconds,
            extra: domain.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
        }
    }

    pub fn is_in(&self, token: &Token) -> bool {
        self.scheme == SCHEME && self.network == token.network() && self.asset == token.address
    }

    /// Signs a payment of this offer. The caller has checked its token and price. Of all that a payer
    /// signs with one `nonce`, only one payment can be settled.
    pub fn pay(&self, token: &Token, payer: &SecretKey, now: Timestamp, nonce: Bytes32) -> Payment {
        let authorization = Authorization {
            from: payer.address(),
            to: self.pay_to,
            value: self.amount,
            valid_after: Seconds(0),
            valid_before: Seconds(now.seconds().saturating_add(self.max_timeout_seconds)),
            nonce,
        };
        let signature = payer.sign_digest(authorization.digest(token));
        Payment::new(self.clone(), Transfer { signature, authorization })
    }
}

/// What a payer sends.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Payment {
    pub x402_version: u8,
    /// The offer, echoed. The signature does not cover it.
    pub accepted: Offer,
    pub payload: Transfer,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource: Option<Resource>,
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Extensions::is_empty")]
    pub extensions: Extensions,
}

impl Payment {
    pub fn new(accepted: Offer, payload: Transfer) -> Self {
        Self { x402_version: VERSION, accepted, payload, resource: None, extensions: Extensions::new() }
    }
}

/// A signed transfer. It becomes public once it is settled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    pub signature: HexBytes,
    pub authorization: Authorization,
}

/// EIP-3009's `TransferWithAuthorization`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Authorization {
    #[serde(serialize_with = "checksummed")]
    pub from: Address,
    #[serde(serialize_with = "checksummed")]
    pub to: Address,
    pub value: Usdc,
    pub valid_after: Seconds,
    pub valid_before: Seconds,
    pub nonce: Bytes32,
}

mod typed {
    alloy_sol_types::sol! {
        struct TransferWithAuthorization {
            address from; address to; uint256 value; uint256 validAfter; uint256 validBefore; bytes32 nonce;
        }
    }
}

impl Authorization {
    pub fn digest(&self, token: &Token) -> Bytes32 {
        let domain = Eip712Domain::new(
            Some(Cow::Borrowed(token.name)),
            Some(Cow::Borrowed(token.version)),
            Some(U256::from(token.chain_id)),
            Some(token.address.0.into()),
            None,
        );
        let transfer = typed::TransferWithAuthorization {
            from: self.from.0.into(),
            to: self.to.0.into(),
            value: U256::from(self.value.micros()),
            validAfter: U256::from(self.valid_after.0),
            validBefore: U256::from(self.valid_before.0),
            nonce: self.nonce.0.into(),
        };
        Bytes32(transfer.eip712_signing_hash(&domain).0)
    }
}

/// Unix seconds, as a decimal string.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seconds(pub u64);

impl std::fmt::Display for Seconds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::str::FromStr for Seconds {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.parse().map(Self).map_err(|_| ParseError::not("a time in Unix seconds", text))
    }
}

as_text!(Seconds, "Unix seconds, as a decimal string.");

/// Proof that a payment was settled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub success: bool,
    pub transaction: String,
    pub network: String,
    pub payer: Address,
}
