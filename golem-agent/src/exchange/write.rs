//! Exports, in forms that an import reads back.

use std::io::Write;

use serde::Serialize;
use shared_proto::grimoire::Knowledge;

use super::{
    Format, json,
    markdown::{ESCAPES, FIELDS},
    table::needs_guard,
};
use crate::error::Result;

pub struct Writer<W> {
    out: W,
    format: Format,
}

fn columns() -> impl Iterator<Item = &'static str> {
    ["id"].into_iter().chain(Knowledge::FIELDS.iter().copied()).chain(["provenance", "generations"])
}

fn cell(text: &str) -> String {
    let guard = if needs_guard(text) { "'" } else { "" };
    if text.contains([',', '"', '\r', '\n']) || text.trim() != text {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

/// So that no line of it is taken for a link, a tag, a heading or the like.
fn escaped(line: &str) -> String {
    let first = line.find(|c: char| !c.is_whitespace() && !c.is_ascii_digit());
    let is_mark =
        |at: usize, c: char| "\\<[`*&".contains(c) || (Some(at) == first && c.is_ascii_punctuation());
    line.char_indices().flat_map(|(at, c)| is_mark(at, c).then_some('\\').into_iter().chain([c])).collect()
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W, format: Format) -> Result<Self> {
        if format == Format::Csv {
            writeln!(out, "{}", columns().collect::<Vec<_>>().join(","))?;
        }
        Ok(Self { out, format })
    }

    pub fn write(&mut self, entry: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(entry)?;
        if self.format == Format::Json {
            return Ok(writeln!(self.out, "{line}")?);
        }
        let members = json::members(&line)?;
        let text = |name: &str| {
            let value = members
                .iter()
                .find(|member| member.0 == name)
                .map(|(_, value)| value.get())
                .filter(|it| !matches!(*it, "null" | "[]" | "{}"));
            value.map_or(String::new(), |value| {
                serde_json::from_str(value).unwrap_or_else(|_| value.to_owned())
            })
        };
        if self.format == Format::Csv {
            return Ok(writeln!(
                self.out,
                "{}",
                columns().map(|name| cell(&text(name))).collect::<Vec<_>>().join(",")
            )?);
        }
        let content = text("content").replace("\r\n", "\n");
        let lines: Vec<_> = content.trim().split(['\r', '\n']).map(escaped).collect();
        let fields: Vec<_> = members
            .iter()
            .filter(|(name, _)| name != "content")
            .map(|(name, value)| format!("\"{name}\":{value}"))
            .collect();
        let fields =
            ESCAPES.iter().fold(fields.join(","), |fields, (sign, escape)| fields.replace(sign, escape));
        Ok(writeln!(self.out, "- {}\n  {}{{{fields}}}{}", lines.join("\n  "), FIELDS.0, FIELDS.1)?)
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}
