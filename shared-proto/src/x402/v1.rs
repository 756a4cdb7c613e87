//! x402 version 1. Its signed transfer is version 2's; only what surrounds it differs.

use serde::{Deserialize, Serialize};

use super::{Extensions, Resource, Token, Transfer, checksummed};
use crate::{ids::Address, money::Usdc};

pub const VERSION: u8 = 1;
/// On a request: a [`Payment`].
pub const PAYMENT: &str = "x-payment";
/// On the reply to a paid request: a [`super::Receipt`], which names the network by its label.
pub const PAYMENT_RESPONSE: &str = "x-payment-response";

/// The challenge, which is the body of a 402.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PaymentRequired {
    pub x402_version: u8,
    pub error: String,
    pub accepts: Vec<Offer>,
}

impl PaymentRequired {
    /// The same terms as `challenge`, whose offers are all in `token`.
    pub fn like(challenge: &super::PaymentRequired, token: &Token) -> Self {
        let Resource { url, description, mime_type } = &challenge.resource;
        let offer = |offer: &super::Offer| Offer {
            scheme: offer.scheme.clone(),
            network: token.label.into(),
            max_amount_required: offer.amount,
            resource: url.clone(),
            description: description.clone(),
            mime_type: mime_type.clone(),
            pay_to: offer.pay_to,
            max_timeout_seconds: offer.max_timeout_seconds,
            asset: offer.asset,
            extra: offer.extra.clone(),
        };
        Self {
            x402_version: VERSION,
            error: challenge.error.clone().unwrap_or_default(),
            accepts: challenge.accepts.iter().map(offer).collect(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    pub scheme: String,
    pub network: String,
    pub max_amount_required: Usdc,
    pub resource: String,
    pub description: String,
    pub mime_type: String,
    #[serde(serialize_with = "checksummed")]
    pub pay_to: Address,
    pub max_timeout_seconds: u64,
    #[serde(serialize_with = "checksummed")]
    pub asset: Address,
    pub extra: Extensions,
}

/// What a payer sends. It echoes nothing of the offer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Payment {
    pub x402_version: u8,
    pub scheme: String,
    pub network: String,
    pub payload: Transfer,
}

impl Payment {
    /// As version 2 says it. `None` if its network is unknown.
    pub fn upgraded(self) -> Option<super::Payment> {
        let transfer = &self.payload.authorization;
        let terms = super::Offer::new(&self.network.parse().ok()?, transfer.value, transfer.to, 0);
        Some(super::Payment::new(super::Offer { scheme: self.scheme, ..terms }, self.payload))
    }
}
