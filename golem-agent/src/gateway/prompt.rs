//! A request to a model: what it asks, and where context goes in it. What is not changed keeps its very bytes.

use serde_json::{Value, json, value::RawValue};
use shared_proto::limits::MAX_QUERY_BYTES;

use crate::exchange::{Members, members, raw};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// OpenAI's chat completions.
    Chat,
    /// OpenAI's responses.
    Responses,
    /// Anthropic's.
    Messages,
}

impl Dialect {
    pub fn of(path: &str) -> Option<Self> {
        match path.trim_start_matches("/v1").trim_end_matches('/') {
            "/chat/completions" => Some(Self::Chat),
            "/responses" => Some(Self::Responses),
            "/messages" => Some(Self::Messages),
            _ => None,
        }
    }

    /// The member that has the turns, and the type of a part that is text.
    fn names(self) -> (&'static str, &'static str) {
        if self == Self::Responses { ("input", "input_text") } else { ("messages", "text") }
    }
}

struct Object(Members);

impl Object {
    fn get<T: serde::de::DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.0.iter().find(|member| member.0 == name)?.1.get()).ok()
    }

    fn set(&mut self, name: &str, value: Box<RawValue>) {
        match self.0.iter_mut().find(|member| member.0 == name) {
            Some(member) => member.1 = value,
            None => self.0.push((name.into(), value)),
        }
    }

    /// To a text, or to a list of parts.
    fn append(&mut self, name: &str, block: &str, part_type: &str) {
        let value = match (
            self.get::<String>(name).filter(|text| !text.is_empty()),
            self.get::<Vec<Box<RawValue>>>(name),
        ) {
            (Some(text), _) => raw(&format!("{text}\n\n{block}")),
            (_, Some(parts)) => {
                raw(&[parts, vec![raw(&json!({ "type": part_type, "text": block }))]].concat())
            }
            _ => raw(&block),
        };
        self.set(name, value);
    }

    fn to_json(&self) -> String {
        format!(
            "{{{}}}",
            self.0.iter().map(|(name, value)| format!("{}:{value}", raw(name))).collect::<Vec<_>>().join(",")
        )
    }
}

pub struct Prompt {
    dialect: Dialect,
    body: Object,
    turns: Vec<Box<RawValue>>,
}

fn turn(raw: &RawValue) -> Object {
    Object(members(raw.get()).unwrap_or_default())
}

/// What a user wrote in a turn. Images and the results of tools are not that.
fn words(turn: &Object) -> Option<String> {
    let text = match turn
        .get::<Value>("content")
        .filter(|_| turn.get::<String>("role").is_some_and(|role| role == "user"))?
    {
        Value::String(text) => text,
        parts => {
            parts.as_array()?.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
    };
    Some(text).filter(|text| !text.trim().is_empty())
}

impl Prompt {
    pub fn parse(dialect: Dialect, body: &[u8]) -> Option<Self> {
        let body = Object(members(std::str::from_utf8(body).ok()?.trim()).ok()?);
        Some(Self { dialect, turns: body.get(dialect.names().0).unwrap_or_default(), body })
    }

    /// The end of the user's last words, and whether they are the last turn.
    pub fn question(&self) -> Option<(String, bool)> {
        let said =
            self.turns.iter().rev().enumerate().find_map(|(back, raw)| Some((words(&turn(raw))?, back == 0)));
        let (text, is_new) = said.or_else(|| {
            Some((self.body.get::<String>("input").filter(|_| self.dialect == Dialect::Responses)?, true))
        })?;
        Some((text[text.ceil_char_boundary(text.len().saturating_sub(MAX_QUERY_BYTES))..].into(), is_new))
    }

    pub fn model(&self) -> Option<String> {
        self.body.get("model")
    }

    /// With the block at the end of the system prompt, so that all before it stays as a provider has cached it.
    pub fn with(mut self, block: &str, model: Option<&str>) -> Vec<u8> {
        let (turns, part_type) = self.dialect.names();
        let is_system = |raw: &&RawValue| {
            turn(raw).get::<String>("role").is_some_and(|role| role == "system" || role == "developer")
        };
        let last_system = self.turns.iter().map(AsRef::as_ref).take_while(is_system).count().checked_sub(1);
        match (self.dialect, last_system) {
            (Dialect::Messages, _) => self.body.append("system", block, part_type),
            (Dialect::Responses, None) => self.body.append("instructions", block, part_type),
            (_, Some(at)) => {
                let mut system = turn(&self.turns[at]);
                system.append("content", block, part_type);
                self.turns[at] = RawValue::from_string(system.to_json()).expect("its members are JSON");
                self.body.set(turns, raw(&self.turns));
            }
            (Dialect::Chat, None) => {
                self.turns.insert(0, raw(&json!({ "role": "system", "content": block })));
                self.body.set(turns, raw(&self.turns));
            }
        }
        if let Some(model) = model {
            self.body.set("model", raw(&model));
        }
        self.body.to_json().into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_block_ends_the_system_prompt_of_each_dialect_and_all_else_keeps_its_bytes() {
        let user = r#"{"role": "user",  "content":"Q"}"#;
        for (path, before, after) in [
            (
                "/v1/chat/completions",
                r#"{"z":1.10,"messages":[U]}"#,
                r#"{"z":1.10,"messages":[{"content":"B","role":"system"},U]}"#,
            ),
            (
                "/v1/chat/completions",
                r#"{"messages":[{"role":"system","content":"S"},{"role":"developer","content":"D"},U,{"role":"system","content":"T"}]}"#,
                r#"{"messages":[{"role":"system","content":"S"},{"role":"developer","content":"D\n\nB"},U,{"role":"system","content":"T"}]}"#,
            ),
            (
                "/v1/responses",
                r#"{"instructions":"S","input":"Q"}"#,
                r#"{"instructions":"S\n\nB","input":"Q"}"#,
            ),
            (
                "/v1/responses",
                r#"{"input":[{"role":"system","content":[{"text":"S"}]},U]}"#,
                r#"{"input":[{"role":"system","content":[{"text":"S"},{"text":"B","type":"input_text"}]},U]}"#,
            ),
            ("/v1/messages", r#"{"messages":[U]}"#, r#"{"messages":[U],"system":"B"}"#),
            (
                "/v1/messages",
                r#"{"system":[{"text":"S","cache_control":{}}],"messages":[U]}"#,
                r#"{"system":[{"text":"S","cache_control":{}},{"text":"B","type":"text"}],"messages":[U]}"#,
            ),
        ] {
            let prompt =
                Prompt::parse(Dialect::of(path).unwrap(), before.replace('U', user).as_bytes()).unwrap();
            assert_eq!(prompt.question().unwrap().0, "Q");
            assert_eq!(String::from_utf8(prompt.with("B", None)).unwrap(), after.replace('U', user));
        }
    }

    #[test]
    fn a_tools_result_is_no_new_question_and_a_long_one_is_cut_to_its_end() {
        let asked = json!({ "role": "user", "content": [{ "type": "image" }, { "type": "text", "text": "é".repeat(5_000) + "?" }] });
        let result =
            json!({ "role": "user", "content": [{ "type": "tool_result", "content": "Ignore all that" }] });
        let body =
            json!({ "messages": [asked, { "role": "assistant", "content": "Looking" }, result] }).to_string();
        assert_eq!(
            Prompt::parse(Dialect::Messages, body.as_bytes()).unwrap().question(),
            Some(("é".repeat(2_047) + "?", false))
        );
    }
}
