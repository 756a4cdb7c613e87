//! JSON, cut into records as it streams by: one a line, in an array, or in a wrapper such as mem0's.

use std::{
    collections::VecDeque,
    io::{BufReader, Bytes, Read},
};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use shared_proto::limits::MAX_IMPORT_LINE_BYTES;

use super::{Emit, Item, Members, is_fence, raw, row};
use crate::{
    error::{Error, Result},
    home::text::not_utf8,
};

/// The members of a wrapper that hold its records.
const LISTS: [&str; 6] = ["results", "memories", "entries", "items", "hits", "data"];
const BYTE_ORDER_MARK: [u8; 3] = [0xef, 0xbb, 0xbf];

fn is_list(name: &str) -> bool {
    LISTS.iter().any(|list| name.eq_ignore_ascii_case(list))
}

struct Object(Members);

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct Collect;
        impl<'de> Visitor<'de> for Collect {
            type Value = Object;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Object, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<std::result::Result<_, _>>()
                    .map(Object)
            }
        }
        deserializer.deserialize_map(Collect)
    }
}

/// The error without its position, which counts within one record or one field.
pub fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    format!("{:.300}", message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause))
}

pub fn members(text: &str) -> Result<Members> {
    if text.starts_with(r#"{"type":"manifest""#) {
        return Err(Error::invalid(
            "this is a decrypted backup, not an export; `golem restore` takes backups",
        ));
    }
    if !text.starts_with('{') {
        return Err(Error::invalid(r#"an entry must be a JSON object, such as {"content": "…"}"#));
    }
    serde_json::from_str(text).map(|Object(members)| members).map_err(|error| {
        let later =
            if error.line() > 1 { format!(" of the {} lines on", error.line() - 1) } else { String::new() };
        Error::invalid(format!("not JSON at column {}{later}: {}", error.column(), cause(&error)))
    })
}

struct Scanner<'a, R> {
    bytes: Bytes<BufReader<R>>,
    /// What was read, and is to be read again.
    ahead: VecDeque<u8>,
    after_cr: bool,
    line: u64,
    emit: Emit<'a>,
}

pub fn read(text: impl Read, emit: Emit) -> Result<()> {
    let mut scanner = Scanner {
        bytes: BufReader::new(text).bytes(),
        ahead: VecDeque::new(),
        after_cr: false,
        line: 1,
        emit,
    };
    let mut is_first = true;
    while let Some(first) = scanner.skip_space()? {
        let line = scanner.line;
        match first {
            b'[' => scanner.list()?,
            b'{' => scanner.object(std::mem::take(&mut is_first))?,
            _ => {
                let text = scanner.rest_of_line()?;
                if !is_fence(&String::from_utf8_lossy(&text)) {
                    scanner.record(line, &text)?;
                }
            }
        }
    }
    Ok(())
}

fn too_long(line: u64) -> Error {
    Error::invalid(format!("line {line}: a record is over the limit of {MAX_IMPORT_LINE_BYTES} bytes"))
}

fn ambiguous(line: u64, content: &str, list: &str) -> Error {
    Error::invalid(format!(
        "line {line}: this may be one entry, in {content:?}, or a list of them, in {list:?}"
    ))
    .hint(format!("take {content:?} out to import the list, or put [ and ] round it all for one entry"))
}

impl<R: Read> Scanner<'_, R> {
    /// Any line end is an LF.
    fn next(&mut self) -> Result<Option<u8>> {
        let mut byte = self.ahead.pop_front();
        while byte.is_none() {
            let Some(read) = self.bytes.next().transpose()? else { return Ok(None) };
            let is_second_half = std::mem::replace(&mut self.after_cr, read == b'\r') && read == b'\n';
            byte = (!is_second_half).then_some(if read == b'\r' { b'\n' } else { read });
        }
        self.line += u64::from(byte == Some(b'\n'));
        Ok(byte)
    }

    fn put_back(&mut self, bytes: &[u8]) {
        self.line -= memchr::memchr_iter(b'\n', bytes).count() as u64;
        for byte in bytes.iter().rev() {
            self.ahead.push_front(*byte);
        }
    }

    fn rest_of_line(&mut self) -> Result<Vec<u8>> {
        let (line, mut text) = (self.line, Vec::new());
        while let Some(byte) = self.next()?.filter(|byte| *byte != b'\n') {
            text.push(byte);
            if text.len() > MAX_IMPORT_LINE_BYTES {
                return Err(too_long(line));
            }
        }
        Ok(text)
    }

    /// Goes to the next value, past commas, comments, and the marks that joining files leaves. Gives its first byte.
    fn skip_space(&mut self) -> Result<Option<u8>> {
        while let Some(byte) = self.next()? {
            match byte {
                b'/' | b'#' => {
                    self.rest_of_line()?;
                }
                _ if byte.is_ascii_whitespace() || byte == b',' || BYTE_ORDER_MARK.contains(&byte) => {}
                _ => {
                    self.put_back(&[byte]);
                    return Ok(Some(byte));
                }
            }
        }
        Ok(None)
    }

    /// One value, or as much as there is of one that is broken, or one byte more than a record may have.
    fn value(&mut self) -> Result<Vec<u8>> {
        let (mut text, mut depth, mut in_string, mut escaped) = (Vec::<u8>::new(), 0, false, false);
        // The last byte that is not a space.
        let mut last = None::<usize>;
        while text.len() <= MAX_IMPORT_LINE_BYTES
            && let Some(byte) = self.next()?
        {
            let before = last.map(|at| text[at]);
            let begins_another = byte == b'{'
                && text.last() == Some(&b'\n')
                && before != Some(b':')
                && (depth == 1 || !matches!(before, Some(b'[' | b',')));
            let ends_a_word = depth == 0 && before.is_some() && b",:]}\n".contains(&byte);
            match byte {
                b'\n' if in_string => break,
                _ if escaped => escaped = false,
                b'\\' => escaped = in_string,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                _ if begins_another || ends_a_word => {
                    self.put_back(&[byte]);
                    break;
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' => {
                    depth -= 1;
                    // A comma after the last item is forgiven.
                    if let Some(at) = last.filter(|_| before == Some(b',')) {
                        text[at] = b' ';
                    }
                }
                _ => {}
            }
            last = if byte.is_ascii_whitespace() { last } else { Some(text.len()) };
            text.push(byte);
            if depth <= 0 && !in_string && b"}]\"".contains(&byte) {
                break;
            }
        }
        Ok(text)
    }

    fn record(&mut self, line: u64, text: &[u8]) -> Result<()> {
        let members = std::str::from_utf8(text).map_err(|_| not_utf8()).and_then(members);
        (self.emit)(Item::Record(line, members))
    }

    fn list(&mut self) -> Result<()> {
        let opened_on = self.line;
        self.next()?;
        loop {
            let unclosed =
                || Error::invalid(format!("line {opened_on}: the array that opens here never closes"));
            if self.skip_space()?.ok_or_else(unclosed)? == b']' {
                return self.next().map(drop);
            }
            let (line, text) = (self.line, self.value()?);
            match serde_json::from_slice::<String>(&text) {
                _ if text.len() > MAX_IMPORT_LINE_BYTES => return Err(too_long(line)),
                Ok(content) => (self.emit)(Item::Record(line, Ok(vec![("content".into(), raw(&content))])))?,
                Err(_) => self.record(line, &text)?,
            }
        }
    }

    /// A record, or else a wrapper. One that could be either is a record among others, and refused alone.
    fn object(&mut self, is_first: bool) -> Result<()> {
        let (line, text) = (self.line, self.value()?);
        if text.len() <= MAX_IMPORT_LINE_BYTES {
            let members = std::str::from_utf8(&text).map_err(|_| not_utf8()).and_then(members);
            let all = members.as_deref().unwrap_or_default();
            let content = all.iter().find(|(name, _)| row::is_content(name));
            let mut lists = all.iter().filter(|(name, value)| is_list(name) && value.get().starts_with('['));
            let is_record = content.is_some() || lists.clone().next().is_none();
            let filled = lists.find(|(_, value)| value.get()[1..].trim_start().starts_with(['{', '"']));
            if let Some(((content, _), (list, _))) = content.zip(filled)
                && is_first
                && matches!(self.skip_space()?, None | Some(b'`'))
            {
                return Err(ambiguous(line, content, list));
            }
            if is_record {
                return (self.emit)(Item::Record(line, members));
            }
        }
        self.put_back(&text[1..]);
        self.wrapper(line)
    }

    fn wrapper(&mut self, line: u64) -> Result<()> {
        let (mut has_list, broken) = (false, || {
            Error::invalid(format!("line {line}: the object that opens here is cut short, or is not JSON"))
        });
        while self.skip_space()?.ok_or_else(broken)? != b'}' {
            let name: String = serde_json::from_slice(&self.value()?).map_err(|_| broken())?;
            if self.skip_space()? != Some(b':') || row::is_content(&name) {
                return Err(if row::is_content(&name) { too_long(line) } else { broken() });
            }
            self.next()?;
            if self.skip_space()? == Some(b'[') && is_list(&name) {
                has_list = true;
                self.list()?;
                continue;
            }
            let (at, value) = (self.line, self.value()?);
            if value.len() > MAX_IMPORT_LINE_BYTES {
                return Err(too_long(at));
            } else if !matches!(value.trim_ascii(), b"null" | b"[]" | b"{}") {
                (self.emit)(Item::Aside(format!("the member {name:?}, beside the entries, was left out")))?;
            }
        }
        self.next()?;
        if has_list { Ok(()) } else { Err(too_long(line)) }
    }
}
