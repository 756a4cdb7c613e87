//! One line of an import.

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;
use shared_proto::{
    grimoire::{Knowledge, Provenance},
    ids::EntryId,
};

use crate::error::{Error, Result};

pub(super) struct Line {
    /// As an export gives it.
    pub id: Option<EntryId>,
    /// As an export gives it.
    pub provenance: Option<Provenance>,
    pub knowledge: Knowledge,
    /// The fields that are not ours, which are now in the metadata.
    pub moved: Vec<String>,
}

/// An object's members in order. Unlike a map, it shows a name that stands twice.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct Collect;
        impl<'de> Visitor<'de> for Collect {
            type Value = Members<'de>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<std::result::Result<_, _>>()
                    .map(Members)
            }
        }
        deserializer.deserialize_map(Collect)
    }
}

/// The error without its position, which counts within one line or one field.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    format!("{:.300}", message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause))
}

/// A backup may have members that this version does not know. In a user's file they are mistakes.
fn typed(fields: &str) -> Result<Knowledge> {
    let (mut json, mut unknown) = (serde_json::Deserializer::from_str(fields), None);
    let mut note = |path: serde_ignored::Path| unknown = Some(path.to_string().replace(".?", ""));
    let knowledge = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut json, &mut note));
    let knowledge = knowledge.map_err(|error| match error.path().iter().next() {
        Some(_) => Error::invalid(cause(error.inner())).about(error.path()),
        None => Error::invalid(cause(error.inner())),
    })?;
    unknown
        .map_or(Ok(knowledge), |path| Err(Error::invalid(format!("there is no such field as {path:.200}"))))
}

impl Line {
    pub fn parse(text: &str) -> Result<Self> {
        if text.starts_with(r#"{"type":"manifest""#) {
            return Err(Error::invalid(
                "this is a decrypted backup, not an export; `golem restore` takes backups",
            ));
        }
        if !text.starts_with('{') {
            return Err(Error::invalid(r#"each line must be one JSON object, such as {"content": "…"}"#));
        }
        let Members(members) = serde_json::from_str(text).map_err(|error| {
            Error::invalid(format!("not JSON at column {}: {}", error.column(), cause(&error)))
        })?;
        let (mut id, mut provenance) = (None, None);
        let (mut ours, mut others) = (std::collections::BTreeMap::new(), Vec::new());
        for (name, value) in members {
            let field = name.trim().to_ascii_lowercase().replace([' ', '-'], "_");
            match field.as_str() {
                _ if Knowledge::FIELDS.contains(&field.as_str()) => {
                    // Spreadsheets and scripts often quote a number.
                    let quoted =
                        (field == "confidence").then(|| serde_json::from_str(value.get()).ok()).flatten();
                    let value =
                        quoted.and_then(|text: &str| serde_json::from_str(text).ok()).unwrap_or(value);
                    if value.get() != "null" && ours.insert(field, value).is_some() {
                        return Err(Error::invalid(format!("the field {name:?} stands twice")));
                    }
                }
                "id" if id.is_none() && serde_json::from_str(value.get()).map(|given| id = given).is_ok() => {
                }
                "provenance" if serde_json::from_str(value.get()).map(|given| provenance = given).is_ok() => {
                }
                _ => others.push((name, value)),
            }
        }

        others.retain(|(name, _)| name != "generations" || provenance != Some(Provenance::Predecessor));

        let mut knowledge = typed(&serde_json::to_string(&ours)?)?;
        for (name, value) in &others {
            if knowledge.metadata.get(name).is_some() {
                return Err(Error::invalid(format!(
                    "{name:?} would be kept in metadata, which has that key already"
                )));
            }
            knowledge.metadata.insert(name, value.get())?;
        }
        knowledge.validate()?;
        Ok(Self { id, provenance, knowledge, moved: others.into_iter().map(|(name, _)| name).collect() })
    }
}
