//! Printing results, for a program or for a person.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;
use shared_proto::printable;

pub use crate::phrases::{count, percent, size, usdc, when};
use crate::{Error, ErrorKind, Result};

/// Characters of an entry or a listing that a person is shown.
const PREVIEW_CHARS: usize = 400;

pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `value` as one line of JSON, or else what `describe` makes of it. All text for a person passes
    /// through here, so that no entry and no server can send the terminal a command.
    pub fn result<T: Serialize>(&self, value: &T, describe: impl FnOnce(&T) -> String) -> Result<()> {
        let text =
            if self.json { serde_json::to_string(value)? } else { printable(describe(value).trim_end()) };
        if text.is_empty() {
            return Ok(());
        }
        Ok(writeln!(io::stdout().lock(), "{text}")?)
    }

    /// Like `result`, then fails with `failure` if there is one, whether or not anyone read the result.
    pub fn outcome<T: Serialize>(
        &self,
        value: &T,
        failure: Option<Error>,
        describe: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        let printed = self.result(value, describe);
        failure.map_or(printed, Err)
    }

    pub fn error(&self, error: &Error) {
        if self.json {
            tell(&json!({ "error": { "kind": error.kind(), "code": error.code(), "message": error.to_string() } }).to_string());
        } else {
            tell(&format!("error: {error}"));
        }
    }
}

/// A line on standard error. If nobody is reading that, there is nobody to tell.
pub fn tell(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn failed(why: String) -> Error {
    Error::new(ErrorKind::Damaged, why)
}

/// Rows of ASCII cells in aligned columns.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.len()))
            .collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Labelled values, leaving out those that are `None`.
pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    table(fields.into_iter().filter_map(|(label, value)| Some([label.to_owned(), value?])))
}

/// Indents every line, so that an entry's text cannot pass for the lines around it.
pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

pub fn preview(content: &str) -> String {
    format!("{content:.PREVIEW_CHARS$}{}", if content.chars().count() > PREVIEW_CHARS { "…" } else { "" })
}
