//! Numbers, switches and lists, as people type them.

use crate::error::{Error, Result};

/// From 0 to 1, so a comma cannot be grouping thousands.
pub fn share(text: &str) -> Result<f64> {
    let (digits, scale) = text.strip_suffix('%').map_or((text, ""), |digits| (digits.trim_end(), "e-2"));
    let number =
        format!("{}{scale}", digits.replace(',', ".")).parse().ok().filter(|it: &f64| it.is_finite());
    number.ok_or_else(|| Error::invalid(format!("“{text:.60}” is not a number such as 0.75 or 75%")))
}

pub fn switch(text: &str) -> Result<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "1" => Ok(true),
        "false" | "no" | "n" | "off" | "0" => Ok(false),
        _ => Err(Error::invalid(format!("“{text:.60}” is neither true nor false"))),
    }
}

/// A JSON array, one as Python or YAML writes it, or items between commas, semicolons or bars.
pub fn list(text: &str) -> Vec<String> {
    serde_json::from_str(text).unwrap_or_else(|_| {
        let inner = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
        let items = inner.unwrap_or(text).split([',', ';', '|']).map(str::trim);
        let items = items.map(|item| if inner.is_some() { item.trim_matches(['"', '\'']) } else { item });
        items.filter(|item| !item.is_empty()).map(String::from).collect()
    })
}
