//! The client of an x402 facilitator.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use aws_lc_rs::rand::SystemRandom;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use reqwest::{Client, Method, StatusCode, Url};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use shared_proto::{
    ids::Bytes32,
    time::{Clock, SystemClock},
    x402::{self, Offer, Payment, Token},
};

use crate::{
    backends::web,
    config::{CdpKey, FacilitatorAuth, FacilitatorConfig},
    metrics,
};

/// For what sends no transaction.
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// The list of what one supports is the longest reply, at a few KB.
const MAX_REPLY_BYTES: usize = 1 << 20;
/// In seconds, as Coinbase's own client makes them.
const JWT_LIFE: u64 = 120;

pub struct Facilitator {
    client: Client,
    config: FacilitatorConfig,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Question<'a> {
    x402_version: u8,
    payment_payload: &'a Payment,
    payment_requirements: &'a Offer,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Verified {
    is_valid: bool,
    invalid_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settled {
    success: bool,
    error_reason: Option<String>,
    transaction: Option<String>,
}

#[derive(Deserialize)]
struct Supported {
    kinds: Vec<Value>,
}

/// The facilitator will not serve us until a setting is mended.
#[derive(Debug)]
struct Unauthorised(StatusCode);

impl std::fmt::Display for Unauthorised {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "it answered {}; check FACILITATOR_TOKEN, or CDP_API_KEY_ID and CDP_API_KEY_SECRET", self.0)
    }
}

impl std::error::Error for Unauthorised {}

/// A reason is an open string, which reaches our log and our callers.
fn plain(reason: Option<String>) -> String {
    let reason = reason.unwrap_or_else(|| "no reason was given".into());
    reason.chars().filter(|c| c.is_ascii_alphanumeric() || " _-.,:".contains(*c)).take(120).collect()
}

impl Facilitator {
    pub fn new(config: &FacilitatorConfig, timeout: Duration) -> Result<Self> {
        Ok(Self { client: web::client(&config.url, timeout)?, config: config.clone() })
    }

    /// Fails if it refuses our credentials or our network. If it is merely away, that is only logged, unless it has
    /// never answered: then its URL is likely wrong.
    pub async fn check(&self, token: &Token, is_first_start: bool) -> Result<()> {
        match self.call::<Supported>("supported", None).await {
            Ok(Supported { kinds }) => {
                let is_ours = |kind: &Value| {
                    kind["x402Version"] == x402::VERSION
                        && kind["scheme"] == x402::SCHEME
                        && (kind["network"] == token.network() || kind["network"] == "eip155:*")
                };
                ensure!(
                    kinds.iter().any(is_ours),
                    "FACILITATOR_URL does not settle x402 v2 `exact` on {token}"
                );
            }
            Err(error) if error.is::<Unauthorised>() => return Err(error),
            Err(error) if is_first_start => {
                return Err(error.context("FACILITATOR_URL must answer at a database's first start"));
            }
            Err(error) => tracing::warn!("starting without the facilitator: {error:#}"),
        }
        Ok(())
    }

    /// Why it would not settle the payment, if it would not.
    pub async fn verify(&self, payment: &Payment) -> Result<Option<String>> {
        let Verified { is_valid, invalid_reason } = self.call("verify", Some(payment)).await?;
        match Some(plain(invalid_reason)).filter(|_| !is_valid) {
            Some(reason) if reason.starts_with("unexpected") => bail!("the facilitator failed: {reason}"),
            verdict => Ok(verdict),
        }
    }

    /// The transaction if it reports success, else its reason.
    pub async fn settle(&self, payment: &Payment) -> Result<Result<Option<Bytes32>, String>> {
        let Settled { success, error_reason, transaction } = self.call("settle", Some(payment)).await?;
        Ok(if success {
            Ok(transaction.and_then(|hash| hash.parse().ok()))
        } else {
            Err(plain(error_reason))
        })
    }

    async fn call<T: DeserializeOwned>(&self, route: &str, payment: Option<&Payment>) -> Result<T> {
        let answer = self.exchange(route, payment).await;
        metrics::upstream("facilitator", answer.is_ok());
        answer.with_context(|| format!("the facilitator's /{route} failed"))
    }

    async fn exchange<T: DeserializeOwned>(&self, route: &str, payment: Option<&Payment>) -> Result<T> {
        let mut url: Url = self.config.url.parse()?;
        url.set_path(&format!("{}/{route}", url.path().trim_end_matches('/')));
        let method = if payment.is_some() { Method::POST } else { Method::GET };
        let mut request = self.client.request(method.clone(), url.clone());
        match &self.config.auth {
            Some(FacilitatorAuth::Bearer(token)) => request = request.bearer_auth(token),
            Some(FacilitatorAuth::Cdp { id, key }) => {
                request = request.bearer_auth(cdp_jwt(id, key, &method, &url)?)
            }
            None => {}
        }
        if route != "settle" {
            request = request.timeout(READ_TIMEOUT);
        }
        if let Some(payment) = payment {
            request = request.json(&Question {
                x402_version: x402::VERSION,
                payment_payload: payment,
                payment_requirements: &payment.accepted,
            });
        }

        let failed = |error| anyhow!(web::describe(&error));
        let (mut response, mut body) = (request.send().await.map_err(failed)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            ensure!(body.len() + chunk.len() <= MAX_REPLY_BYTES, "its reply is over {MAX_REPLY_BYTES} bytes");
            body.extend(chunk);
        }
        // A refusal may come with a 400. Whatever comes with a 5xx is no verdict.
        match (response.status(), serde_json::from_slice(&body)) {
            (status, Ok(answer)) if !status.is_server_error() && ![401, 429].contains(&status.as_u16()) => {
                Ok(answer)
            }
            (status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN), _) => {
                Err(Unauthorised(status).into())
            }
            (status, _) => bail!("it answered {status}, and no verdict"),
        }
    }
}

/// A token for one request, as Coinbase's developer platform takes them.
fn cdp_jwt(id: &str, key: &CdpKey, method: &Method, url: &Url) -> Result<String> {
    let now = SystemClock.now().seconds();
    let algorithm = if matches!(key, CdpKey::Ed25519(_)) { "EdDSA" } else { "ES256" };
    let header =
        json!({ "alg": algorithm, "typ": "JWT", "kid": id, "nonce": Bytes32::random().to_string()[2..34] });
    let target = format!("{method} {}{}", url.authority(), url.path());
    let claims =
        json!({ "sub": id, "iss": "cdp", "iat": now, "nbf": now, "exp": now + JWT_LIFE, "uris": [target] });
    let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let signature = match key {
        CdpKey::Ed25519(key) => key.sign(signed.as_bytes()),
        CdpKey::Es256(key) => key.sign(&SystemRandom::new(), signed.as_bytes())?,
    };
    Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
