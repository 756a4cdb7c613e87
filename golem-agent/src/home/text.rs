//! Reading text as people save it: UTF-8 or UTF-16, with or without a byte order mark, any line ends.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use zeroize::Zeroizing;

use crate::error::{AtPath, Error, Result};

/// A key, a recovery code or a settings file, with room for comments.
pub const SMALL_FILE_BYTES: usize = 64 << 10;

/// Turns UTF-16 into UTF-8. Other bytes pass untouched, so that bad ones are found rather than replaced.
pub fn decoded(source: impl Read) -> impl Read {
    decoded_as(source, None)
}

/// A byte order mark overrides `encoding`.
pub fn decoded_as(source: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    let encoding = encoding.filter(|encoding| *encoding != encoding_rs::UTF_8);
    DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
}

/// The likeliest encoding of text that starts so. `None` if it has a byte order mark, or is UTF-8 with or without some damage.
pub fn encoding_of(start: &[u8]) -> Option<&'static Encoding> {
    let (sound, unsound) = start.utf8_chunks().fold((0, 0), |(sound, unsound), chunk| {
        (
            sound + chunk.valid().bytes().filter(|byte| *byte >= 0xc0).count(),
            unsound + usize::from(!chunk.invalid().is_empty()),
        )
    });
    match start {
        _ if Encoding::for_bom(start).is_some() => None,
        [1..=255, 0, 1..=255, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0, 1..=255, 0, 1..=255, ..] => Some(encoding_rs::UTF_16BE),
        _ if sound >= unsound => None,
        _ => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(start, false);
            Some(detector.guess(None, Utf8Detection::Deny))
        }
    }
}

/// The fence round text that was copied from a chat or a README.
pub fn is_fence(line: &str) -> bool {
    line.trim()
        .strip_prefix("```")
        .is_some_and(|language| language.chars().all(|c| c.is_ascii_alphanumeric()))
}

pub fn not_utf8() -> Error {
    Error::invalid("the text is not UTF-8; save it as UTF-8")
}

pub fn read_all(source: impl Read, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    decoded(source).take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(Error::invalid(format!("it is over the limit of {limit} bytes")));
    }
    String::from_utf8(bytes).map_err(|_| not_utf8())
}

pub fn read(path: &Path, limit: usize) -> Result<String> {
    read_all(File::open(path).at(path)?, limit).at(path)
}

/// Settings or a key, in any encoding.
pub fn read_small(path: &Path) -> Result<Zeroizing<String>> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(SMALL_FILE_BYTES + 1));
    File::open(path)
        .and_then(|file| file.take(SMALL_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .at(path)?;
    if bytes.len() > SMALL_FILE_BYTES {
        return Err(Error::invalid(format!("it is over the limit of {SMALL_FILE_BYTES} bytes"))).at(path);
    }
    read_all(decoded_as(&bytes[..], encoding_of(&bytes)), 4 * SMALL_FILE_BYTES).map(Zeroizing::new).at(path)
}

/// A file's one secret, less comments, fences, quotes and any `NAME=` before it.
pub fn read_secret(path: &Path) -> Result<Zeroizing<String>> {
    let text = read_small(path)?;
    let lines =
        text.split(['\r', '\n']).map(str::trim).filter(|line| !line.starts_with('#') && !is_fence(line));
    let whole = Zeroizing::new(lines.collect::<String>());
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c == '_' || c == ' ');
    let named = whole
        .trim_start_matches("export ")
        .split_once('=')
        .filter(|(name, value)| is_name(name) && !value.trim_matches('=').is_empty());
    let value = named.map_or(&**whole, |(_, value)| value);
    Ok(Zeroizing::new(value.trim_matches(|c: char| c.is_whitespace() || "\"'“”‘’`".contains(c)).to_owned()))
}

/// Its content, if it is gzipped, and else itself.
pub fn unzipped<'a>(source: impl Read + 'a) -> Result<Box<dyn Read + 'a>> {
    let mut source = BufReader::new(source);
    let is_gzip = source.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_gzip { Box::new(flate2::bufread::MultiGzDecoder::new(source)) } else { Box::new(source) })
}

/// A user's JSON object. An error names the field.
pub fn json_object<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    if !text.trim_start().starts_with('{') {
        return Err(Error::invalid("it must be one JSON object"));
    }
    let mut json = serde_json::Deserializer::from_str(text);
    // The text may be one line of a file, which has a number of its own.
    let invalid = |why: String| Error::invalid(why.replace(" at line 1 column ", " at column "));
    let object = serde_path_to_error::deserialize(&mut json).map_err(|error| invalid(error.to_string()))?;
    json.end().map(|()| object).map_err(|error| invalid(error.to_string()))
}

/// Lines of a bounded length, ended by LF, CRLF or CR.
pub struct Lines<R> {
    source: BufReader<R>,
    limit: usize,
    line: Vec<u8>,
    after_cr: bool,
    /// Of the line last read, from 1.
    pub number: u64,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R, limit: usize) -> Self {
        Self {
            source: BufReader::with_capacity(64 << 10, source),
            limit,
            line: Vec::new(),
            after_cr: false,
            number: 0,
        }
    }

    /// The next line, without its end. An error that is about the line names it.
    pub fn next(&mut self) -> Result<Option<&str>> {
        self.line.clear();
        self.number += 1;
        if std::mem::take(&mut self.after_cr) && self.source.fill_buf()?.first() == Some(&b'\n') {
            self.source.consume(1);
        }
        loop {
            let buffer = self.source.fill_buf()?;
            if buffer.is_empty() {
                if self.line.is_empty() {
                    return Ok(None);
                }
                break;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            self.line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            self.after_cr = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.source.consume(used);
            if self.line.len() > self.limit {
                return Err(Error::invalid(format!(
                    "line {} is over the limit of {} bytes",
                    self.number, self.limit
                )));
            }
            if end.is_some() {
                break;
            }
        }
        std::str::from_utf8(&self.line)
            .map(Some)
            .map_err(|_| not_utf8().about(format!("line {}", self.number)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(bytes: &[u8]) -> Result<Vec<String>> {
        let (mut lines, mut all) = (Lines::new(decoded(bytes), 8), Vec::new());
        while let Some(line) = lines.next()? {
            all.push(line.to_owned());
        }
        Ok(all)
    }

    #[test]
    fn every_line_end_and_encoding_gives_the_same_lines() {
        let utf16: Vec<u8> = "\u{feff}é\r\n\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["é\n\nb\n".as_bytes(), "\u{feff}é\r\n\r\nb\r\n".as_bytes(), "é\r\rb".as_bytes(), &utf16]
        {
            assert_eq!(lines(bytes).unwrap(), ["é", "", "b"]);
        }
    }

    #[test]
    fn a_bad_line_is_named_not_repaired() {
        assert!(
            lines(b"ok\ncaf\xe9\n").unwrap_err().to_string().starts_with("line 2: the text is not UTF-8")
        );
        assert!(
            lines(b"ok\nfar too long\n").unwrap_err().to_string().starts_with("line 2 is over the limit")
        );
    }
}
