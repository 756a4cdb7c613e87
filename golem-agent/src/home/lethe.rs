//! What an owner has allowed its golem in Lethe.

use serde::{Deserialize, Serialize};
use shared_proto::lethe::{DOMAINS, DomainName};

use super::{Home, files::Draft, text};
use crate::error::{AtPath, Error, Result};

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

impl Home {
    /// Sets switches under `[lethe]`, and leaves the rest of `golem.toml` as its owner wrote it.
    pub fn set_lethe_switches(&self, switches: &[(&str, bool)]) -> Result<()> {
        // It may be a link.
        let path = self.config().canonicalize().unwrap_or_else(|_| self.config());
        let text = if path.exists() { text::read(&path, text::SMALL_FILE_BYTES)? } else { String::new() };
        let mut file: toml_edit::DocumentMut = text.parse().map_err(Error::invalid).at(&path)?;
        let section = file.entry("lethe").or_insert(toml_edit::table());
        for (name, is_on) in switches {
            let comment = section.get(name).and_then(|old| old.as_value()).map(|old| old.decor().clone());
            let mut value = toml_edit::Value::from(*is_on);
            *value.decor_mut() = comment.unwrap_or_default();
            section[name] = value.into();
        }
        let ends_in_crlf = std::fs::read(&path).is_ok_and(|bytes| bytes.contains(&b'\r'));
        let text =
            file.to_string().replace("\r\n", "\n").replace('\n', if ends_in_crlf { "\r\n" } else { "\n" });
        let draft = Draft::new(&path)?;
        std::io::Write::write_all(&mut draft.file(), text.as_bytes()).at(&path)?;
        draft.replace()
    }
}
