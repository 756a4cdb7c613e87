//! Reading one setting, from the environment or from `golem.toml`.

use std::{fmt::Display, path::PathBuf, str::FromStr};

use serde::{Deserialize, Deserializer};
use shared_proto::{money::Usdc, pricing::Ttl};

use crate::error::{Error, Result};

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn parsed<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>> {
    variable(name).map(|value| value.parse().map_err(|error| Error::invalid(error).about(name))).transpose()
}

pub fn folder(name: &str, default: Option<PathBuf>) -> Result<PathBuf> {
    let given = std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    given.or(default).ok_or_else(|| Error::invalid(format!("this user has no home folder; set {name}")))
}

/// A value that TOML may hold as a string or a number. A number is read by its shortest decimal form, so
/// 4.02 is exactly 4.02.
fn scalar<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> std::result::Result<T, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        toml::Value::Float(number) => number.to_string(),
        other => other.to_string(),
    };
    text.parse().map_err(serde::de::Error::custom)
}

pub fn usdc<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Usdc, D::Error> {
    scalar(deserializer)
}

pub fn ttl<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Ttl>, D::Error> {
    scalar(deserializer).map(Some)
}

pub fn some_usdc<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Usdc>, D::Error> {
    usdc(deserializer).map(Some)
}

pub fn checked_url(url: &str, setting: &str, example: &str) -> Result<String> {
    let url = url.trim().trim_end_matches('/');
    let usable = |uri: ureq::http::Uri| {
        matches!(uri.scheme_str(), Some("http" | "https"))
            && uri.query().is_none()
            && !url.contains(['@', '#'])
    };
    if url.parse().is_ok_and(usable) {
        return Ok(url.to_owned());
    }
    // It is not repeated, as it may hold a password.
    Err(Error::invalid(format!("{setting} must be a plain URL such as {example}")))
}
