//! Which language model the golem may ask, if any.

use std::time::Duration;

use serde::Deserialize;
use shared_proto::money::Usdc;

use super::values::{checked_url, usdc};
use crate::error::{Error, Result};

/// In seconds: the default for a whole reply, and the most.
const TIMEOUT: (u64, u64) = (60, 600);

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    /// The Messages API.
    Anthropic,
    /// Any that has OpenAI's chat completions.
    OpenAi,
}

impl Provider {
    pub fn default_url(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com/v1",
            Self::OpenAi => "https://api.openai.com/v1",
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReasonerSection {
    provider: Provider,
    model: String,
    url: Option<String>,
    timeout: Option<u64>,
    #[serde(default = "haiku_input", deserialize_with = "usdc")]
    input_price: Usdc,
    #[serde(default = "haiku_output", deserialize_with = "usdc")]
    output_price: Usdc,
    large_model: Option<String>,
    #[serde(default = "sonnet_input", deserialize_with = "usdc")]
    large_input_price: Usdc,
    #[serde(default = "sonnet_output", deserialize_with = "usdc")]
    large_output_price: Usdc,
}

fn sonnet_input() -> Usdc {
    Usdc::from_micros(3_000_000)
}

fn sonnet_output() -> Usdc {
    Usdc::from_micros(15_000_000)
}

fn haiku_input() -> Usdc {
    Usdc::from_micros(1_000_000)
}

fn haiku_output() -> Usdc {
    Usdc::from_micros(5_000_000)
}

#[derive(Clone)]
pub struct ReasonerConfig {
    pub provider: Provider,
    pub model: String,
    /// What comes before `/messages` or `/chat/completions`.
    pub url: String,
    pub key: Option<String>,
    pub timeout: Duration,
    /// For a million tokens.
    pub input_price: Usdc,
    pub output_price: Usdc,
    /// Another of the provider's models, for hard decisions, with its two prices.
    large: Option<(String, Usdc, Usdc)>,
}

impl ReasonerConfig {
    pub fn large(&self) -> Option<Self> {
        let (model, input_price, output_price) = self.large.clone()?;
        Some(Self { model, input_price, output_price, ..self.clone() })
    }
}

impl ReasonerSection {
    pub(super) fn check(self, key: Option<String>) -> Result<ReasonerConfig> {
        let Self {
            provider,
            model,
            url,
            timeout,
            input_price,
            output_price,
            large_model,
            large_input_price,
            large_output_price,
        } = self;
        let url = checked_url(
            url.as_deref().unwrap_or(provider.default_url()),
            "url under [reasoner] in golem.toml",
            provider.default_url(),
        )?;
        let timeout = Some(timeout.unwrap_or(TIMEOUT.0)).filter(|seconds| (1..=TIMEOUT.1).contains(seconds));
        let timeout = timeout.ok_or_else(|| {
            Error::invalid(format!(
                "timeout under [reasoner] in golem.toml must be from 1 to {} seconds",
                TIMEOUT.1
            ))
        })?;
        Ok(ReasonerConfig {
            provider,
            model,
            url,
            key,
            timeout: Duration::from_secs(timeout),
            large: large_model.map(|model| (model, large_input_price, large_output_price)),
            input_price,
            output_price,
        })
    }
}
