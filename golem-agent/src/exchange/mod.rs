//! Entries in and out of the files that people and other programs keep. `docs/import.md` has the rules.

mod dates;
mod json;
mod markdown;
mod row;
mod source;
mod table;
mod values;
mod write;

#[cfg(test)]
mod tests;

use std::{fmt, path::Path, str::FromStr};

pub use json::members;
pub use row::Row;
use serde_json::value::RawValue;
pub use source::{Found, Reader};
pub use write::Writer;

use crate::{
    error::{Error, Result},
    home::text::is_fence,
};

/// How a file holds entries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// JSON Lines. An import also takes an array, and mem0's export.
    #[default]
    Json,
    /// An import takes tabs, semicolons and bars for commas too.
    Csv,
    Markdown,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word.trim().to_ascii_lowercase().as_str() {
            "json" | "jsonl" | "ndjson" => Ok(Self::Json),
            "csv" => Ok(Self::Csv),
            "md" | "markdown" => Ok(Self::Markdown),
            _ => Err(Error::invalid("use jsonl, csv or markdown")),
        }
    }
}

/// Which comes first in a date such as 01/02/2024.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word.trim().to_ascii_lowercase().as_str() {
            "dmy" => Ok(Self::DayFirst),
            "mdy" => Ok(Self::MonthFirst),
            "ymd" => Ok(Self::YearFirst),
            _ => Err(Error::invalid("use dmy, mdy or ymd")),
        }
    }
}

/// What is left unset is worked out from each file.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    pub format: Option<Format>,
    /// Such as `windows-1251` or `shift_jis`.
    pub encoding: Option<String>,
    pub dates: Option<DateOrder>,
    /// Reads and reports all the same, and keeps nothing.
    pub dry_run: bool,
}

/// Where a row is. It names its file only within a folder.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    file: Option<&'a Path>,
    pub line: u64,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.file.map_or(Ok(()), |file| write!(f, "{}, ", file.display()))?;
        write!(f, "line {}", self.line)
    }
}

/// A record's names and JSON values, in order. Unlike a map, it shows a name that stands twice.
pub type Members = Vec<(String, Box<RawValue>)>;

/// What a format's reader comes upon.
enum Item {
    /// With the line on which it starts.
    Record(u64, Result<Members>),
    /// Something that is not an entry, in words for the report.
    Aside(String),
}

type Emit<'a> = &'a mut dyn FnMut(Item) -> Result<()>;

pub fn raw(value: &impl serde::Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("text, numbers and lists of them are JSON")
}
