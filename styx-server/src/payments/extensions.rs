//! The x402 extensions that we take: `payment-identifier`, and `bazaar` for discovery.

use std::ops::RangeInclusive;

use serde_json::{Value, json};
use shared_proto::{
    api::Code,
    x402::{Extensions, Payment},
};

use crate::http::{ApiError, ApiResult};

const IDENTIFIER: &str = "payment-identifier";
const IDENTIFIER_CHARS: RangeInclusive<usize> = 16..=128;
const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

/// How a stock client, with no account, calls a route that takes JSON.
pub struct Discovery {
    pub example: Value,
    /// Of the request's body.
    pub schema: Value,
    pub reply_example: Value,
}

/// What a facilitator needs to list the route. It is ours, never what a payer echoed.
pub fn for_facilitator(discovery: Option<Discovery>) -> Extensions {
    let bazaar = |Discovery { example, schema, reply_example }| {
        let input = json!({
            "type": "object",
            "properties": {
                "type": { "type": "string", "const": "http" },
                "method": { "type": "string", "enum": ["POST"] },
                "bodyType": { "type": "string", "enum": ["json"] },
                "body": schema,
            },
            "required": ["type", "method", "bodyType", "body"],
        });
        json!({
            "info": {
                "input": { "type": "http", "method": "POST", "bodyType": "json", "body": example },
                "output": { "type": "json", "example": reply_example },
            },
            "schema": {
                "$schema": DIALECT,
                "type": "object",
                "properties": { "input": input, "output": { "type": "object" } },
                "required": ["input"],
            },
        })
    };
    discovery.map(|discovery| ("bazaar".into(), bazaar(discovery))).into_iter().collect()
}

pub fn for_challenge(discovery: Option<Discovery>) -> Extensions {
    let id = json!({ "type": "string", "minLength": IDENTIFIER_CHARS.start(), "maxLength": IDENTIFIER_CHARS.end() });
    let properties = json!({ "required": { "type": "boolean" }, "id": id });
    let schema =
        json!({ "$schema": DIALECT, "type": "object", "properties": properties, "required": ["required"] });
    let mut extensions = for_facilitator(discovery);
    extensions.insert(IDENTIFIER.into(), json!({ "info": { "required": false }, "schema": schema }));
    extensions
}

/// The payer's own name for the request, if it gave one.
pub fn identifier(payment: &Payment) -> ApiResult<Option<&str>> {
    let Some(id) = payment
        .extensions
        .get(IDENTIFIER)
        .map(|extension| &extension["info"]["id"])
        .filter(|id| !id.is_null())
    else {
        return Ok(None);
    };
    let is_fit = |id: &&str| {
        IDENTIFIER_CHARS.contains(&id.len())
            && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
    };
    id.as_str().filter(is_fit).map(Some).ok_or_else(|| {
        ApiError::new(Code::InvalidPayment, "a payment-identifier's id has 16 to 128 of A-Z a-z 0-9 - and _")
    })
}
