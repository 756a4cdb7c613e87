//! What an owner has allowed its golem in Lethe.

use serde::{Deserialize, Serialize};
use shared_proto::lethe::{DOMAINS, DomainName};

/// `[lethe]` in `golem.toml`. All of it is off by default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LetheSettings {
    /// Whether it publishes, and votes on what it has read.
    pub publish: bool,
    /// Whether it asks Lethe unprompted, within its budget.
    pub ask: bool,
    /// Whether it asks by vector, so that no question's text is sent.
    pub by_vector: bool,
    /// What it asks about when it starts; with none, `risk`. It publishes unasked only to these and the six that every
    /// server has, since any Trusted owner can open a domain of any name.
    pub domains: Vec<DomainName>,
    /// Names, words and addresses that must never be published.
    #[serde(skip_serializing)]
    pub private: Vec<String>,
    /// Where Lethe is served, if by a process of its own.
    pub url: Option<String>,
}

impl LetheSettings {
    pub(crate) fn allowed_domains(&self) -> Vec<DomainName> {
        DOMAINS.iter().filter_map(|name| name.parse().ok()).chain(self.domains.clone()).collect()
    }

    pub(crate) fn domains_at_boot(&self) -> Vec<DomainName> {
        if self.domains.is_empty() { "risk".parse().into_iter().collect() } else { self.domains.clone() }
    }
}
