//! What an owner has set of its golem's life and voice.

use std::net::SocketAddr;

use serde::Deserialize;
use shared_proto::money::Usdc;
use shared_search::web::is_loopback;

use super::values::some_usdc;
use crate::error::{Error, Result};

/// What a mortal golem keeps for its legacy, at the least.
pub const LEAST_RESERVE: Usdc = Usdc::from_micros(300_000);
/// Discord's limit on the name of a webhook's message.
const MAX_NAME_CHARS: usize = 80;

/// Who has the last word on a patch of self-memory.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Review {
    /// The rules, and the Reasoner if there is one.
    #[default]
    Golem,
    Owner,
}

/// `[life]` in `golem.toml`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LifeSettings {
    pub mortal: bool,
    /// What it may spend in its whole life. By default the economic clock counts all that it can pay with.
    #[serde(deserialize_with = "some_usdc")]
    pub endowment: Option<Usdc>,
    /// For the stochastic clock. By default it comes from the golem's address.
    pub seed: Option<u64>,
    /// Of the local API.
    pub listen: Option<SocketAddr>,
    pub review: Review,
}

impl LifeSettings {
    pub(super) fn check(self) -> Result<Self> {
        if self.mortal && self.endowment.is_some_and(|endowment| endowment <= LEAST_RESERVE) {
            let why = format!(
                "endowment under [life] in golem.toml must be over {LEAST_RESERVE}, which a mortal golem keeps for its legacy"
            );
            return Err(Error::invalid(why));
        }
        Ok(self)
    }
}

/// `[voice]` in `golem.toml`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VoiceSettings {
    /// Whoever has it can post, so it is never shown.
    pub webhook: Option<String>,
    pub name: Option<String>,
    /// A URL.
    pub avatar: Option<String>,
}

impl VoiceSettings {
    pub(super) fn check(mut self, webhook: Option<String>) -> Result<Self> {
        self.webhook =
            webhook.or(self.webhook).map(|url| url.trim().to_owned()).filter(|url| !url.is_empty());
        let is_safe = |url: &String| {
            url.parse::<ureq::http::Uri>().is_ok()
                && (url.starts_with("https://") || (url.starts_with("http://") && is_loopback(url)))
        };
        if !self.webhook.iter().all(is_safe) {
            return Err(Error::invalid(
                "GOLEM_VOICE_WEBHOOK, or webhook under [voice] in golem.toml, must be an https URL, or http on loopback",
            ));
        }
        if self.name.as_ref().is_some_and(|name| !(1..=MAX_NAME_CHARS).contains(&name.trim().chars().count()))
        {
            return Err(Error::invalid(format!(
                "name under [voice] in golem.toml has 1 to {MAX_NAME_CHARS} characters"
            )));
        }
        Ok(self)
    }
}
