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

impl Header {
    /// It has one word such as `Note` to show for itself, as a line of prose or a row might.
    fn is_doubtful(&self) -> bool {
        let mut known = self.names.iter().filter(|name| row::is_known(name));
        !known.next().is_some_and(|name| name.eq_ignore_ascii_case("content")) && known.next().is_none()
    }

    /// Whether what stands above it is more like rows than like titles.
    fn is_among_rows(&self, above: &[String]) -> bool {
        let filled = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
        let is_row = |line: &&String| matches!(split(line, self.separator), Split::Cells(cells) if filled(&cells) >= filled(&self.names));
        self.is_doubtful() && above.iter().filter(is_row).count() > usize::from(filled(&self.names) == 1)
    }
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
    header(start.split(['\r', '\n']).filter(|line| !is_blank(line)))
        .is_some_and(|header| header.at == 0 || !header.is_doubtful())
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
    let Some(header) = header(ahead.iter().map(String::as_str)) else {
        let why = format!("line 1: no row among the first {HEADER_WITHIN} names a `content` column");
        return if ahead.iter().all(|line| is_blank(line)) {
            Ok(())
        } else {
            Err(Error::invalid(why).hint("add a header row"))
        };
    };
    let (at, is_title) =
        (header.at, |line: &String| !is_blank(line) && !line.to_lowercase().contains("sep="));
    let titles: Vec<_> = ahead.drain(..=at).take(at).filter(is_title).collect();
    if header.is_among_rows(&titles) {
        let why =
            format!("line {}: this may be the header, but what stands above it looks like rows", at + 1);
        return Err(Error::invalid(why).hint("name the column of text `content`"));
    } else if !titles.is_empty() {
        emit(Item::Aside(format!(
            "what stands above the header, on line {}, was left out (lines: {})",
            at + 1,
            titles.len()
        )))?;
    }
    let Header { separator, names, .. } = header;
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
        let is_whole_row = |line: &str| line.split(separator).count() == names.len();
        if number > line && names.len() > 1 && record.lines().all(is_whole_row) {
            let doubt =
                format!("lines {line} to {number} look like rows, but the quotes in them make them one");
            // Many programs write tabs with no quoting at all.
            if separator == '\t' {
                return Err(Error::invalid(doubt)
                    .hint("put each cell that starts with a quote in quotes, and double its own"));
            }
            emit(Item::Aside(doubt))?;
        }
        let is_rule = separator == '|' && record.chars().all(|c| "|-: ".contains(c));
        // Joining files leaves their headers.
        if !is_fence(&record)
            && !is_rule
            && cells.iter().any(|cell| !cell.trim().is_empty())
            && cells != names
        {
            emit(Item::Record(line, members(&names, cells, separator)))?;
        }
    }
    Ok(())
}

/// Whether a confidence such as 0,8 has run over into a column of words.
fn has_split_decimal(names: &[String], cells: &[String]) -> bool {
    names.windows(2).zip(cells.windows(2)).any(|(names, cells)| {
        let is_fraction =
            |digits: &[u8]| !cells[1].is_empty() && cells[1].bytes().all(|byte| digits.contains(&byte));
        ((cells[0] == "0" && is_fraction(b"0123456789")) || (cells[0] == "1" && is_fraction(b"0")))
            && row::field_name(&names[0]) == "confidence"
            && (row::is_content(&names[1])
                || ["tags", "categories", "domain"].contains(&row::field_name(&names[1]).as_str()))
    })
}

fn members(names: &[String], cells: Vec<String>, separator: char) -> Result<super::Members> {
    if cells.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
        let why = format!("it has {} cells, and the header {}", cells.len(), names.len());
        return Err(Error::invalid(why).hint("put a cell in quotes if it has the separator in it"));
    }
    let is_export = names.iter().any(|name| name == "provenance");
    if separator == ',' && !is_export && has_split_decimal(names, &cells) {
        let why = "its confidence may have a decimal comma, which would be a separator here";
        return Err(Error::invalid(why).hint("write it with a point, as 0.8 or 0.0"));
    }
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
