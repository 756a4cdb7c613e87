//! Reading a stream of records, and refusing one that is not whole.

use std::{io::Read, sync::mpsc, thread};

use shared_proto::{
    grimoire::{Ancestor, Knowledge, Manifest, RECORD_FORMAT, Record},
    ids::GolemId,
    limits::MAX_RECORD_BYTES,
};

use super::vectors::{self, Spool};
use crate::{
    error::{Error, ErrorKind, Result},
    home::text::Lines,
};

/// Bytes of lines that go from one thread to the other at once, and how many such batches may wait. With so many, the
/// vectors are read while the last entries are still being stored.
const BATCH_BYTES: usize = 64 << 10;
const BATCHES_AHEAD: usize = 256;
/// A round number, since rows are stored several at a time.
const BATCH_LINES: usize = 128;
/// Of an object that is read into memory whole.
const MAX_HELD_BYTES: usize = 64 << 20;

/// Reads the records to their end, as a restore would, and keeps none.
pub fn check(records: impl Read, author: GolemId) -> Result<()> {
    Stream::open(records, author)?.for_each(|_, _| Ok(()))
}

/// Those of a small object, such as a testament.
pub fn read_records(records: impl Read, author: GolemId) -> Result<Vec<Record>> {
    let (mut all, mut bytes) = (Vec::new(), 0);
    Stream::open(records, author)?.for_each(|line, record| {
        bytes += line.len();
        if bytes > MAX_HELD_BYTES {
            return Err(Error::invalid(format!("it is over the limit of {} MiB", MAX_HELD_BYTES >> 20)));
        }
        all.extend(record);
        Ok(())
    })?;
    Ok(all)
}

pub(super) struct Stream<R> {
    lines: Lines<R>,
    pub manifest: Manifest,
    pub author: Ancestor,
}

pub(super) struct Parsed {
    /// `None` for a type that this version does not know.
    pub record: Option<Record>,
    /// An entry's.
    pub knowledge: Option<Knowledge>,
}

impl Parsed {
    /// An entry whose fields cannot be read must not get in: it would break every later export.
    fn from(line: &str) -> Result<Self> {
        let record = Record::parse(line)?;
        let knowledge =
            if let Some(Record::Entry(entry)) = &record { Some(entry.knowledge()?) } else { None };
        Ok(Self { record, knowledge })
    }
}

struct Batch<T> {
    lines: String,
    /// Each with the place where its line ends.
    records: Vec<(usize, T)>,
}

impl<T> Batch<T> {
    fn new(bytes: usize) -> Self {
        Self { lines: String::with_capacity(bytes), records: Vec::new() }
    }
}

/// Whatever is wrong with a line of a backup is damage, not a mistake of the user's.
fn as_damage(error: Error) -> Error {
    if error.kind() == ErrorKind::Invalid { Error::damaged(error) } else { error }
}

impl<R: Read> Stream<R> {
    pub fn open(records: R, author: GolemId) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Versioned {
            format: u32,
        }
        let mut lines = Lines::new(records, MAX_RECORD_BYTES);
        let first = lines.next().map_err(as_damage)?.unwrap_or_default();
        if let Ok(Versioned { format }) = serde_json::from_str(first)
            && format > RECORD_FORMAT
        {
            let why = format!("its records have format {format}, which only a newer version of golem reads");
            return Err(Error::new(ErrorKind::Unsupported, why));
        }
        let Ok(Some(Record::Manifest(manifest))) = Record::parse(first) else {
            return Err(Error::damaged("it does not begin with a manifest"));
        };
        let author = manifest.lineage.last().filter(|last| last.golem == author).cloned();
        let author = author.ok_or_else(|| Error::damaged("its manifest names another golem"))?;
        Ok(Self { lines, manifest, author })
    }

    /// It skips the vectors.
    pub fn for_each(self, mut visit: impl FnMut(&str, Option<Record>) -> Result<()>) -> Result<()> {
        self.read(None, |line, parsed| visit(line, parsed.record))
    }

    /// Parses and runs `prepare` on a second thread, while `visit` takes the lines on this one, some at a time.
    pub fn for_each_ahead<T: Send>(
        self,
        vectors: Option<&mut Spool>,
        prepare: impl Fn(Parsed) -> T + Send,
        mut visit: impl FnMut(&[(&str, T)]) -> Result<()>,
    ) -> Result<()>
    where
        R: Send,
    {
        let (send, batches) = mpsc::sync_channel(BATCHES_AHEAD);
        let parse = move || {
            let hand_over = |batch: Batch<T>| {
                // A long line takes several places, so that they bound the bytes that wait.
                let padding = (1..batch.lines.len() / BATCH_BYTES).map(|_| Batch::new(0));
                padding
                    .chain([batch])
                    .try_for_each(|batch| send.send(batch))
                    .map_err(|_| Error::invalid("nobody reads on"))
            };
            let mut batch = Batch::new(0);
            self.read(vectors, |line, parsed| {
                if batch.records.len() == BATCH_LINES || batch.lines.len() + line.len() > BATCH_BYTES {
                    hand_over(std::mem::replace(&mut batch, Batch::new(BATCH_BYTES)))?;
                }
                batch.lines.push_str(line);
                batch.records.push((batch.lines.len(), prepare(parsed)));
                Ok(())
            })?;
            hand_over(batch)
        };
        thread::scope(|scope| {
            let parser = scope.spawn(parse);
            for Batch { lines, records } in batches {
                let mut start = 0;
                let with_line = |(end, prepared)| (&lines[std::mem::replace(&mut start, end)..end], prepared);
                visit(&records.into_iter().map(with_line).collect::<Vec<_>>()).map_err(as_damage)?;
            }
            parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn read(
        mut self,
        mut vectors: Option<&mut Spool>,
        mut visit: impl FnMut(&str, Parsed) -> Result<()>,
    ) -> Result<()> {
        let mut count = 0;
        while let Some(line) = self.lines.next().map_err(as_damage)? {
            if !line.starts_with(vectors::LINE_START) {
                count += 1;
                Parsed::from(line)
                    .and_then(|parsed| visit(line, parsed))
                    .map_err(|error| as_damage(error).about(format!("record {count}")))?;
            } else if let Some(spool) = &mut vectors {
                spool.push(line);
            }
        }
        if count != self.manifest.records {
            let announced = self.manifest.records;
            return Err(Error::damaged(format!("it has {count} records, but announces {announced}")));
        }
        Ok(())
    }
}
