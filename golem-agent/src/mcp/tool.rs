//! What a tool is. Its arguments are a struct, whose doc comments are all that the model is told of it.

use std::{fmt::Display, str::FromStr};

use rmcp::model::{self, JsonObject, ToolAnnotations};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    error::{Error, Result},
    facade::Golem,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    /// What siblings have learned since the last time.
    News,
    Network,
}

/// What a host may want to ask its user about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// It writes, or spends.
    Adds,
    /// It cannot be undone.
    Final,
}

pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const EFFECT: Effect;
    const NEEDS: Needs;

    /// Gives a JSON object.
    fn call(self, golem: &Golem) -> Result<Value>;
}

#[derive(Clone)]
pub struct Offered {
    pub listing: model::Tool,
    pub needs: Needs,
    pub call: fn(&Golem, JsonObject) -> Result<Value>,
}

/// Some hosts refuse a schema that has references, formats, or a choice of types.
fn plain(schema: &mut schemars::Schema) {
    for key in ["title", "format"] {
        schema.remove(key);
    }
    if let Some(Value::Array(types)) = schema.get("type").cloned() {
        schema.insert("type".into(), types[0].clone());
    }
    if let Some(Value::String(words)) = schema.get("description").cloned() {
        schema.insert("description".into(), words.replace('\n', " ").into());
    }
    if let Some(Value::Array(words)) = schema.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }
}

pub fn offer<T: Tool>() -> Offered {
    let settings =
        SchemaSettings::draft2020_12().with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    let settings = settings.with_transform(schemars::transform::RecursiveTransform(plain));
    let mut schema = std::mem::take(settings.into_generator().into_root_schema_for::<T>().ensure_object());
    schema.entry("properties").or_insert(JsonObject::new().into());
    let description =
        schema.remove("description").and_then(|words| words.as_str().map(String::from)).unwrap_or_default();
    let hints = ToolAnnotations::new()
        .read_only(T::EFFECT == Effect::Reads)
        .destructive(T::EFFECT == Effect::Final)
        .open_world(T::NEEDS == Needs::Network);
    let call = |golem: &Golem, mut arguments: JsonObject| {
        // Some models give every argument, and null for those that they do not mean.
        arguments.retain(|_, value| !value.is_null());
        serde_path_to_error::deserialize::<_, T>(Value::Object(arguments))
            .map_err(Error::invalid)?
            .call(golem)
    };
    Offered { listing: model::Tool::new(T::NAME, description, schema).annotate(hints), needs: T::NEEDS, call }
}

/// An argument that is an id, an amount or one of some words.
pub fn parsed<T: FromStr<Err: Display>>(name: &str, text: &str) -> Result<T> {
    text.parse().map_err(|error| Error::invalid(error).about(name))
}

pub fn maybe<T: FromStr<Err: Display>>(name: &str, text: &Option<String>) -> Result<Option<T>> {
    text.as_deref().filter(|text| !text.is_empty()).map(|text| parsed(name, text)).transpose()
}

pub fn each<T: FromStr<Err: Display>>(name: &str, texts: &[String]) -> Result<Vec<T>> {
    texts.iter().map(|text| parsed(name, text)).collect()
}

/// The members of these names that say something. A model pays for each token that it reads.
pub fn picked(value: &impl Serialize, names: &[&str]) -> Result<Value> {
    let mut all: JsonObject = serde_json::from_str(&serde_json::to_string(value)?)?;
    let is_empty = |value: &Value| {
        value.is_null()
            || value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(JsonObject::is_empty)
    };
    all.retain(|name, value| names.contains(&name.as_str()) && !is_empty(value));
    Ok(all.into())
}
