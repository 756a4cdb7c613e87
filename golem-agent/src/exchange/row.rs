//! From a record's names and values, however they are spelt, to an entry.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use shared_proto::{
    grimoire::{Knowledge, Provenance},
    ids::EntryId,
};

use super::{
    DateOrder, Members,
    dates::{self, Doubt},
    json::{self, cause},
    raw, values,
};
use crate::error::{Error, Result};

/// What other programs call a field. The first that a record has stands in for the field itself.
const ALIASES: [(&str, &[&str]); 3] = [
    ("content", &["memory", "text", "note", "fact", "body"]),
    ("created_at", &["created", "date", "timestamp"]),
    ("tags", &["categories"]),
];

pub struct Row {
    /// As an export gives it.
    pub id: Option<EntryId>,
    /// As an export gives it.
    pub provenance: Option<Provenance>,
    pub knowledge: Knowledge,
    /// The fields that are not ours, which are now in the metadata.
    pub moved: Vec<String>,
}

/// `Created At` and `createdAt` are `created_at`.
pub fn field_name(name: &str) -> String {
    let plain =
        |name: &str| name.replace(|c: char| c.is_whitespace() || "-_".contains(c), "").to_ascii_lowercase();
    let plainly = plain(name);
    Knowledge::FIELDS
        .iter()
        .find(|field| field.bytes().filter(|byte| *byte != b'_').eq(plainly.bytes()))
        .map_or(plainly, |field| (*field).into())
}

pub fn is_content(name: &str) -> bool {
    let name = field_name(name);
    name == ALIASES[0].0 || ALIASES[0].1.contains(&name.as_str())
}

pub fn is_known(name: &str) -> bool {
    let name = field_name(name);
    name == "id"
        || Knowledge::FIELDS.contains(&name.as_str())
        || ALIASES.iter().any(|(_, aliases)| aliases.contains(&name.as_str()))
}

/// For each member, the field that it gives.
fn fields_of(members: &Members) -> Vec<String> {
    let mut names: Vec<_> = members.iter().map(|(name, _)| field_name(name)).collect();
    for (field, aliases) in ALIASES {
        let mut given = [&field].into_iter().chain(aliases).filter_map(|alias| {
            (0..names.len()).find(|at| names[*at] == *alias && members[*at].1.get() != "null")
        });
        if let Some(at) = given.next() {
            names[at] = field.into();
        }
    }
    names
}

/// That of a string, a number or a boolean.
fn text_of(value: &RawValue) -> Option<String> {
    (!value.get().starts_with(['{', '[']))
        .then(|| serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().into()))
}

pub fn date_text(members: &Members) -> Option<String> {
    text_of(&members[fields_of(members).iter().position(|field| field == "created_at")?].1)
}

/// The value as its field takes it. `None` for one that is blank, and for an alias's that is no date after all.
fn coerced(
    field: &str,
    name: &str,
    value: &RawValue,
    order: &dyn Fn() -> Option<DateOrder>,
) -> Result<Option<Box<RawValue>>> {
    let Some(whole) = text_of(value) else { return Ok(Some(value.to_owned())) };
    let text = whole.trim();
    Ok(Some(match field {
        "content" | "domain" if value.get().starts_with('"') => value.to_owned(),
        _ if text.is_empty() => return Ok(None),
        "confidence" => raw(&values::share(text)?),
        "local" | "gated" => raw(&values::switch(text)?),
        "tags" | "regimes" | "sources" => raw(&values::list(text)),
        "created_at" => match dates::parse(text, order) {
            Ok(time) => raw(&time),
            Err(Doubt::Ambiguous) => {
                let why = format!(
                    "{text:?} can be read in more than one order, and the other dates do not settle it"
                );
                return Err(Error::invalid(why).hint("give --dates dmy, mdy or ymd"));
            }
            Err(Doubt::NoDate) if field_name(name) != field => return Ok(None),
            Err(Doubt::NoDate) => {
                return Err(Error::invalid(format!(
                    "“{text:.60}” is not a date such as 2026-03-09 or 9 March 2026 14:23"
                )));
            }
        },
        _ if text.starts_with('{') => serde_json::from_str(text)
            .map_err(|error| Error::invalid(format!("not JSON: {}", cause(&error))))?,
        _ => raw(&text),
    }))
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

impl Row {
    /// One JSON object.
    pub fn parse(text: &str) -> Result<Self> {
        Self::of(json::members(text)?, &|| None)
    }

    pub(super) fn of(members: Members, order: &dyn Fn() -> Option<DateOrder>) -> Result<Self> {
        let (mut id, mut provenance, mut ours, mut others) = (None, None, BTreeMap::new(), Vec::new());
        for (field, (name, value)) in
            fields_of(&members).into_iter().zip(&members).filter(|(_, (_, value))| value.get() != "null")
        {
            match field.as_str() {
                _ if Knowledge::FIELDS.contains(&field.as_str()) => {
                    match coerced(&field, name, value, order)
                        .map_err(|error| error.about(format!("{name:.60}")))?
                    {
                        Some(_) if ours.contains_key(&field) => {
                            return Err(Error::invalid(format!("the field {name:?} stands twice")));
                        }
                        Some(value) => {
                            ours.insert(field, value);
                        }
                        None => others.extend((field_name(name) != field).then_some((name, value))),
                    }
                }
                "id" if id.is_none() && serde_json::from_str(value.get()).map(|given| id = given).is_ok() => {
                }
                "provenance" if serde_json::from_str(value.get()).map(|given| provenance = given).is_ok() => {
                }
                _ => others.push((name, value)),
            }
        }
        others.retain(|(name, _)| *name != "generations" || provenance != Some(Provenance::Predecessor));

        let mut knowledge = typed(&serde_json::to_string(&ours)?)?;
        for (name, value) in &others {
            if knowledge.metadata.get(name).is_some_and(|held| held != value.get()) {
                return Err(Error::invalid(format!(
                    "{name:?} would be kept in metadata, which has that key already"
                )));
            }
            knowledge.metadata.insert(*name, value.get())?;
        }
        knowledge.validate()?;
        Ok(Self {
            id,
            provenance,
            knowledge,
            moved: others.into_iter().map(|(name, _)| name.clone()).collect(),
        })
    }
}
