//! Reads variables, and collects what is wrong with them.

use std::{fmt::Display, str::FromStr};

use axum::http::Uri;

pub struct Reader<'a> {
    env: &'a dyn Fn(&str) -> Option<String>,
    faults: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(env: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self { env, faults: Vec::new() }
    }

    pub fn fault(&mut self, fault: impl Into<String>) {
        self.faults.push(fault.into());
    }

    pub fn finish(self) -> anyhow::Result<()> {
        anyhow::ensure!(self.faults.is_empty(), "the settings need mending:\n- {}", self.faults.join("\n- "));
        Ok(())
    }

    /// An empty variable counts as unset. Some env files leave quotes around a value; they are dropped.
    pub fn text(&self, name: &str) -> Option<String> {
        let value = (self.env)(name)?;
        let value = value.trim();
        let unquoted = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
        Some(unquoted.unwrap_or(value).to_owned()).filter(|value| !value.is_empty())
    }

    pub fn required(&mut self, name: &str, because: &str) -> String {
        self.text(name).unwrap_or_else(|| {
            self.fault(format!("{name} is needed, because {because}"));
            String::new()
        })
    }

    pub fn with<T, E: Display>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T, E>) -> Option<T> {
        parse(&self.text(name)?).map_err(|error| self.fault(format!("{name}: {error}"))).ok()
    }

    pub fn parsed<T: FromStr<Err: Display>>(&mut self, name: &str) -> Option<T> {
        self.with(name, str::parse)
    }

    /// Items with commas or white space between them.
    pub fn list<T, E: Display>(&mut self, name: &str, parse: impl Fn(&str) -> Result<T, E>) -> Vec<T> {
        let list = self.text(name).unwrap_or_default();
        let items = list.split(|c: char| c == ',' || c.is_whitespace()).filter(|item| !item.is_empty());
        items
            .filter_map(|item| parse(item).map_err(|error| self.fault(format!("{name}: {error}"))).ok())
            .collect()
    }

    pub fn flag(&mut self, name: &str) -> bool {
        let parse = |word: &str| match &*word.to_ascii_lowercase() {
            "1" | "true" | "yes" | "on" => Ok(true),
            "0" | "false" | "no" | "off" => Ok(false),
            _ => Err("use true or false"),
        };
        self.with(name, parse).unwrap_or(false)
    }

    pub fn number(&mut self, name: &str, range: std::ops::RangeInclusive<u64>) -> Option<u64> {
        self.with(name, |text| {
            let number = text.parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| format!("use a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// With no slash at the end.
    pub fn url(&mut self, name: &str) -> Option<String> {
        let url = self.text(name)?;
        let is_web = url.parse::<Uri>().is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        if !is_web || url.parse::<reqwest::Url>().is_err() {
            self.fault(format!("{name} must be a URL that starts with http:// or https://"));
        }
        Some(url.trim_end_matches('/').to_owned())
    }
}
