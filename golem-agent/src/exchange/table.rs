//! CSV and its kin. The usual libraries take an unclosed quote for one long cell, and so swallow the rows after it.

use std::{borrow::Cow, collections::VecDeque, io::Read};

use shared_proto::limits::MAX_IMPORT_LINE_BYTES;

use super::{Emit, Item, is_fence, raw, row};
use crate::{
    error::{Error, Result},
    home::text::Lines,
};

/// Where two do as well, the last is taken.
const SEPARATORS: [char; 4] = ['|', ',', ';', '\t'];
/// That of a table with one column, since no line has it.
const NONE: char = '\n';
/// The header is among so many lines.
const HEADER_WITHIN: usize = 30;

/// A spreadsheet would run such a cell as a formula, so an export puts an apostrophe before it.
pub fn needs_guard(cell: &str) -> bool {
    cell.trim_start_matches('\'').starts_with(['\t', '\r'])
        || cell.trim_start_matches('\'').trim_start().starts_with(['=', '+', '-', '@'])
}

enum Split {
    Cells(Vec<String>),
    /// A quote is still open.
    Unfinished,
    /// A quoted cell of several lines goes on after its closing quote.
    Broken,
}

/// The cell in quotes that `text` starts with, and what follows it.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let mut at = 1;
    loop {
        at += text[at..].find('"')? + 1;
        if !text[at..].starts_with('"') {
            return Some((&text[1..at - 1], &text[at..]));
        }
        at += 1;
    }
}

fn split(mut text: &str, separator: char) -> Split {
    let (mut cells, is_padding) = (Vec::new(), |c: char| c.is_whitespace() && c != separator);
    loop {
        text = text.trim_start_matches(is_padding);
        let (cell, rest) = match text.starts_with('"').then(|| quoted(text)) {
            Some(None) => return Split::Unfinished,
            Some(Some((cell, rest)))
                if rest.trim_start_matches(is_padding).chars().next().is_none_or(|c| c == separator) =>
            {
                (Cow::from(cell.replace("\"\"", "\"")), rest.trim_start_matches(is_padding))
            }
            Some(Some((cell, _))) if cell.contains('\n') => return Split::Broken,
            // Its quotes, if it has any, are part of its text.
            _ => {
                let (cell, rest) = text.split_at(text.find(separator).unwrap_or(text.len()));
                (cell.trim_end().into(), rest)
            }
        };
        cells.push(cell.into_owned());
        let Some(rest) = rest.strip_prefix(separator) else { return Split::Cells(cells) };
        text = rest;
    }
}

struct Header {
    /// Its place among the lines.
    at: usize,
    separator: char,
    names: Vec<String>,
}

/// The line that names a column of content, and the most fields besides. A title may be such a word too.
fn header<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Header> {
    let candidates = lines.take(HEADER_WITHIN).enumerate().flat_map(|(at, line)| {
        SEPARATORS.into_iter().filter_map(move |separator| match split(line, separator) {
            Split::Cells(names) if names.iter().any(|name| row::is_content(name)) => {
                Some(Header { at, separator: if names.len() > 1 { separator } else { NONE }, names })
            }
            _ => None,
        })
    });
    candidates.max_by_key(|Header { at, names, .. }| {
        let known = names.iter().filter(|name| row::is_known(name)).count();
        (
            known,
            names.iter().any(|name| name.eq_ignore_ascii_case("content")),
            std::cmp::Reverse(*at),
            names.len(),
        )
    })
}

pub fn has_header(start: &str) -> bool {
    header(start.split(['\r', '\n'])).is_some()
}

fn is_blank(line: &str) -> bool {
    is_fence(line) || line.chars().all(|c| c.is_whitespace() || SEPARATORS.contains(&c))
}

pub fn read(text: impl Read, emit: Emit) -> Result<()> {
    let mut lines = Lines::new(text, MAX_IMPORT_LINE_BYTES);
    let mut read =
        || Ok::<_, Error>(lines.next()?.map(|line| line.trim_start_matches('\u{feff}').to_owned()));
    let mut ahead: VecDeque<_> =
        std::iter::from_fn(|| read().transpose()).take(HEADER_WITHIN).collect::<Result<_>>()?;
    let Some(Header { at, separator, names }) = header(ahead.iter().map(String::as_str)) else {
        let why = format!("line 1: no row among the first {HEADER_WITHIN} names a `content` column");
        return if ahead.iter().all(|line| is_blank(line)) {
            Ok(())
        } else {
            Err(Error::invalid(why).hint("add a header row"))
        };
    };
    let titles =
        ahead.drain(..=at).take(at).filter(|line| !is_blank(line) && !line.to_lowercase().contains("sep="));
    if titles.count() > 0 {
        emit(Item::Aside(format!("what stands above the header, on line {}, was left out", at + 1)))?;
    }
    let (mut next, mut number) =
        (|| ahead.pop_front().map_or_else(&mut read, |line| Ok(Some(line))), at as u64 + 1);
    while let Some(mut record) = next()? {
        number += 1;
        let line = number;
        let unclosed = || {
            Error::invalid(format!("line {line}: a quote opens, and is not closed at the end of its cell"))
        };
        let cells = loop {
            match split(&record, separator) {
                Split::Cells(cells) => break cells,
                Split::Broken => return Err(unclosed()),
                Split::Unfinished => {}
            }
            // No line without a quote can close one.
            loop {
                let more = next()?
                    .filter(|more| record.len() + more.len() < MAX_IMPORT_LINE_BYTES)
                    .ok_or_else(unclosed)?;
                (record, number) = (record + "\n" + &more, number + 1);
                if more.replace("\"\"", "").contains('"') {
                    break;
                }
            }
        };
        // Joining files leaves their headers.
        if !is_fence(&record) && cells.iter().any(|cell| !cell.trim().is_empty()) && cells != names {
            emit(Item::Record(line, members(&names, cells)))?;
        }
    }
    Ok(())
}

fn members(names: &[String], cells: Vec<String>) -> Result<super::Members> {
    if cells.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
        let why = format!("it has {} cells, and the header {}", cells.len(), names.len());
        return Err(Error::invalid(why).hint("put a cell in quotes if it has the separator in it"));
    }
    let is_export = names.iter().any(|name| name == "provenance");
    let filled = names
        .iter()
        .zip(cells)
        .zip(1..)
        .filter(|((name, cell), _)| !cell.is_empty() || name.eq_ignore_ascii_case("content"));
    let member = |((name, cell), column): ((&String, String), u32)| {
        let cell = cell.strip_prefix('\'').filter(|rest| is_export && needs_guard(rest)).unwrap_or(&cell);
        (if name.is_empty() { format!("column {column}") } else { name.clone() }, raw(&cell))
    };
    Ok(filled.map(member).collect())
}
