//! From a path to rows: the files of a folder, and each one's compression, encoding and format.

use std::{
    cell::OnceCell,
    fs::{self, File},
    io::{self, Read},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use encoding_rs::Encoding;

use super::{
    DateOrder, Emit, Format, ImportOptions, Item, Place, Row, dates, is_fence, json, markdown, row, table,
};
use crate::{
    error::{AtPath, Error, Result},
    events::{Events, Task, Unit},
    home::text::{decoded_as, encoding_of, unzipped},
};

/// As much of a file as its encoding is told from, and its format.
const ENCODING_BYTES: u64 = 16 << 20;
const FORMAT_BYTES: u64 = 64 << 10;
/// Of a folder, which may be a home folder that was named by mistake.
const MAX_FILES: usize = 100_000;
const MAX_DEPTH: usize = 32;

pub enum Found<'a> {
    Row(Place<'a>, Box<Row>),
    /// It names its line.
    Fault(Error),
    Aside(String),
}

pub struct Reader {
    root: PathBuf,
    /// Within the folder, in order. `None` for a single file.
    files: Option<Vec<PathBuf>>,
    /// Those in the folder that are of no kind that is read.
    strangers: Vec<PathBuf>,
    /// A copy of what came through a pipe.
    piped: Option<File>,
    options: ImportOptions,
    encoding: Option<&'static Encoding>,
}

/// What a file's name says of it. `Some(None)` is text that may be any of them.
fn named_format(path: &Path) -> Option<Option<Format>> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    match name.trim_end_matches(".gz").rsplit_once('.')?.1 {
        "txt" => Some(None),
        "tsv" | "tab" => Some(Some(Format::Csv)),
        extension => extension.parse().ok().map(Some),
    }
}

fn walk(root: &Path, folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let path = root.join(folder);
    for entry in fs::read_dir(&path).at(&path)? {
        let entry = entry.at(&path)?;
        let name = folder.join(entry.file_name());
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if found.len() == MAX_FILES || name.iter().count() > MAX_DEPTH {
            let why = format!("a folder may have {MAX_FILES} files, {MAX_DEPTH} levels deep");
            return Err(Error::invalid(why).about(root.display()));
        }
        if entry.file_type().at(&path)?.is_dir() { walk(root, &name, found)? } else { found.push(name) }
    }
    Ok(())
}

impl Reader {
    /// A pipe is first copied into `scratch`, since it may be slow, and other writers wait while an import reads.
    pub fn open(path: &Path, scratch: &Path, options: &ImportOptions) -> Result<Self> {
        let unknown = |label: &String| {
            Error::invalid(format!("there is no encoding {label:?}; try windows-1252 or utf-8"))
        };
        let encoding = options
            .encoding
            .as_ref()
            .map(|label| Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| unknown(label)));
        let (root, options, encoding) = (path.to_owned(), options.clone(), encoding.transpose()?);
        let mut reader = Self { root, files: None, strangers: Vec::new(), piped: None, options, encoding };
        let metadata = fs::metadata(path).at(path)?;
        if metadata.is_dir() {
            let mut all = Vec::new();
            walk(path, Path::new(""), &mut all)?;
            all.sort();
            let (files, strangers) =
                all.into_iter().partition(|name| named_format(name).is_some() && path.join(name).is_file());
            (reader.files, reader.strangers) = (Some(files), strangers);
        } else if !metadata.is_file() {
            let copy = reader.piped.insert(tempfile::tempfile_in(scratch)?);
            File::open(path).and_then(|mut pipe| io::copy(&mut pipe, copy)).at(path)?;
        }
        Ok(reader)
    }

    pub fn read(&self, events: &Events, take: &mut dyn FnMut(Found) -> Result<()>) -> Result<()> {
        let Some(names) = &self.files else {
            let file = self.piped.as_ref().map_or_else(|| File::open(&self.root), File::try_clone)?;
            let task = events.task("Importing", file.metadata()?.len(), Unit::Bytes);
            return self.read_file(&file, None, &task, take);
        };
        for name in &self.strangers {
            take(Found::Aside(format!(
                "{} was left out, as it is no JSON, CSV, Markdown or text file",
                name.display()
            )))?;
        }
        let size =
            names.iter().filter_map(|name| fs::metadata(self.root.join(name)).ok()).map(|it| it.len()).sum();
        let task = events.task("Importing", size, Unit::Bytes);
        names.iter().try_for_each(|name| {
            self.read_file(&File::open(self.root.join(name)).at(name)?, Some(name), &task, take)
        })
    }

    fn read_file(
        &self,
        file: &File,
        name: Option<&Path>,
        task: &Task,
        take: &mut dyn FnMut(Found) -> Result<()>,
    ) -> Result<()> {
        let about = |words: String| name.map_or(words.clone(), |name| format!("{}: {words}", name.display()));
        let (order, mut refusal) = (OnceCell::new(), None);
        let read = Source::open(file, name.unwrap_or(&self.root), self).and_then(|source| {
            let guessed = source
                .encoding
                .filter(|it| self.encoding.is_none() && it.output_encoding() != encoding_rs::UTF_8);
            let mut emit = |item: Item| {
                let found = match item {
                    Item::Aside(words) => Found::Aside(about(words)),
                    Item::Record(line, members) => {
                        let (place, order) = (Place { file: name, line }, || {
                            *order.get_or_init(|| self.options.dates.or_else(|| source.date_order()))
                        });
                        match members.and_then(|members| Row::of(members, &order)) {
                            Ok(row) => Found::Row(place, Box::new(row)),
                            Err(error) => Found::Fault(error.about(place)),
                        }
                    }
                };
                take(found).inspect_err(|error| refusal = Some(error.clone()))
            };
            if let Some(encoding) = guessed {
                emit(Item::Aside(format!(
                    "it is not UTF-8, and was read as {}; --encoding names another",
                    encoding.name()
                )))?;
            }
            source.read(name, Some(task), &mut emit)
        });
        match (read, refusal) {
            (_, Some(refusal)) => Err(refusal),
            (Err(error), None) => {
                take(Found::Fault(name.into_iter().fold(error, |error, name| error.about(name.display()))))
            }
            (Ok(()), None) => Ok(()),
        }
    }
}

/// Reads a file from its start, wherever others are in it.
struct Cursor<'a> {
    file: &'a File,
    at: u64,
    task: Option<&'a Task>,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(buffer, self.at)?;
        self.at += length as u64;
        if let Some(task) = self.task {
            task.advance(length as u64);
        }
        Ok(length)
    }
}

struct Source<'a> {
    file: &'a File,
    encoding: Option<&'static Encoding>,
    format: Format,
}

impl<'a> Source<'a> {
    fn open(file: &'a File, path: &Path, reader: &Reader) -> Result<Self> {
        let mut bytes = Vec::new();
        unzipped(Cursor { file, at: 0, task: None })?.take(ENCODING_BYTES).read_to_end(&mut bytes)?;
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(
                Error::invalid("this is a workbook or an archive").hint("save it as CSV, or unpack it")
            );
        }
        let (encoding, mut start) = (reader.encoding.or_else(|| encoding_of(&bytes)), Vec::new());
        decoded_as(&bytes[..], encoding).take(FORMAT_BYTES).read_to_end(&mut start)?;
        let format = reader
            .options
            .format
            .map_or_else(|| format_of(&String::from_utf8_lossy(&start), named_format(path)), Ok)?;
        Ok(Self { file, encoding, format })
    }

    fn read(&self, name: Option<&Path>, task: Option<&Task>, emit: Emit) -> Result<()> {
        let text = decoded_as(unzipped(Cursor { file: self.file, at: 0, task })?, self.encoding);
        match self.format {
            Format::Json => json::read(text, emit),
            Format::Csv => table::read(text, emit),
            Format::Markdown => markdown::read(text, name, emit),
        }
    }

    /// That of the dates which can be read only one way, if they agree.
    fn date_order(&self) -> Option<DateOrder> {
        let mut orders = Vec::new();
        let mut note = |item: Item| {
            if let Item::Record(_, Ok(members)) = item {
                let order = row::date_text(&members).and_then(|text| dates::evident_order(&text));
                orders.extend(order.filter(|order| !orders.contains(order)));
            }
            Ok(())
        };
        // What is wrong with the file, the import itself finds.
        let _ = self.read(None, None, &mut note);
        orders.pop().filter(|_| orders.is_empty())
    }
}

fn format_of(start: &str, named: Option<Option<Format>>) -> Result<Format> {
    let mut lines =
        start.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty() && !is_fence(line));
    let first = lines.find(|line| !line.starts_with("//")).unwrap_or("{");
    let is_json = first.starts_with('{')
        || first
            .strip_prefix('[')
            .is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with(['{', '"', ']']));
    match named {
        Some(Some(Format::Markdown)) => Ok(Format::Markdown),
        _ if is_json => Ok(Format::Json),
        Some(Some(format)) => Ok(format),
        _ if table::has_header(start) => Ok(Format::Csv),
        Some(None) => Ok(Format::Markdown),
        None if ["#", "- ", "* ", "---"].iter().any(|mark| first.starts_with(mark)) => Ok(Format::Markdown),
        None => Err(Error::invalid("line 1: this is neither JSON nor a table with a `content` column")
            .hint("--format markdown reads it as notes")),
    }
}
