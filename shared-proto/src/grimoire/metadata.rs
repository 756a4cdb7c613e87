//! Users' own JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;

use crate::{ParseError, limits::MAX_JSON_DEPTH};

/// A JSON object whose values are kept as written, so that a 256-bit amount loses no digit.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = Object))]
#[serde(transparent)]
pub struct Metadata(BTreeMap<String, Box<RawValue>>);

impl Metadata {
    /// The JSON text of a value.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| value.get())
    }

    /// Sets a value from its JSON text.
    pub fn insert(&mut self, key: impl Into<String>, json: &str) -> Result<(), ParseError> {
        let value: &RawValue = serde_json::from_str(json).map_err(|e| ParseError::new(e.to_string()))?;
        self.0.insert(key.into(), compact(value)?);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each key with its value's JSON text, in the order of the keys.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.get()))
    }
}

/// Drops the space between tokens, since a record must stay on one line, and checks the depth.
fn compact(value: &RawValue) -> Result<Box<RawValue>, ParseError> {
    let mut json = String::with_capacity(value.get().len());
    let (mut depth, mut in_string, mut escaped) = (1, false, false);
    for c in value.get().chars() {
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            '[' | '{' => depth += 1,
            ']' | '}' => depth -= 1,
            _ if c.is_ascii_whitespace() => continue,
            _ => {}
        }
        if depth > MAX_JSON_DEPTH {
            return Err(ParseError::new(format!("JSON is nested deeper than {MAX_JSON_DEPTH} levels")));
        }
        json.push(c);
    }
    RawValue::from_string(json).map_err(|e| ParseError::new(e.to_string()))
}

impl PartialEq for Metadata {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<'de> Deserialize<'de> for Metadata {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Collect)
    }
}

struct Collect;

impl<'de> de::Visitor<'de> for Collect {
    type Value = Metadata;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Metadata, A::Error> {
        let mut values = BTreeMap::new();
        while let Some((key, value)) = map.next_entry::<String, Box<RawValue>>()? {
            if values.contains_key(&key) {
                return Err(de::Error::custom(format!("the key {key:?} stands twice")));
            }
            values.insert(key, compact(&value).map_err(de::Error::custom)?);
        }
        Ok(Metadata(values))
    }
}

impl std::str::FromStr for Metadata {
    type Err = ParseError;

    fn from_str(json: &str) -> Result<Self, ParseError> {
        serde_json::from_str(json)
            .map_err(|e| ParseError::new(format!("metadata must be a JSON object: {e}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_every_digit_and_fit_one_line() {
        let pretty = "{\"wei\": 110106227894665936356241,\n \"b\": [\n 1.10, \"a \\\" ] b\\\\\" ]}";
        let metadata: Metadata = pretty.parse().unwrap();
        let line = serde_json::to_string(&metadata).unwrap();
        assert_eq!(line, r#"{"b":[1.10,"a \" ] b\\"],"wei":110106227894665936356241}"#);
    }

    #[test]
    fn depth_is_limited() {
        let nested = |levels| format!("{{\"a\":{}{}}}", "[".repeat(levels), "]".repeat(levels));
        assert!(nested(MAX_JSON_DEPTH - 1).parse::<Metadata>().is_ok());
        assert!(nested(MAX_JSON_DEPTH).parse::<Metadata>().is_err());
        assert!(nested(100_000).parse::<Metadata>().is_err());
    }
}
