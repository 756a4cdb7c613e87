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

/// Bytes of lines that go from one thread to the other at once, and how many such batches may wait.
const BATCH_BYTES: usize = 64 << 10;
const BATCHES_AHEAD: usize = 16;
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

/// Whatever is wrong with a line of a backup is damage, not a mistake of the user's.
fn as_damage(error: Error) -> Error {
    if error.kind() == ErrorKind::Invalid { Error::damaged(error) } else { error }
}

fn in_record(number: u64, error: Error) -> Error {
    as_damage(error).about(format!("record {number}"))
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

    /// Reads and parses on a second thread, while `visit` runs on this one.
    pub fn for_each_ahead(
        self,
        vectors: Option<&mut Spool>,
        mut visit: impl FnMut(&str, &Parsed) -> Result<()>,
    ) -> Result<()>
    where
        R: Send,
    {
        /// The lines, and each record with the place where its line ends.
        type Batch = (String, Vec<(usize, Parsed)>);
        let (send, batches) = mpsc::sync_channel::<Batch>(BATCHES_AHEAD);
        // Memory is freed much sooner by the thread that took it.
        let (give_back, used) = mpsc::channel::<Batch>();
        let parse = move || {
            let hand_over = |batch| send.send(batch).map_err(|_| Error::invalid("nobody reads on"));
            let mut batch = Batch::default();
            self.read(vectors, |line, parsed| {
                batch.0.push_str(line);
                batch.1.push((batch.0.len(), parsed));
                if batch.0.len() < BATCH_BYTES {
                    return Ok(());
                }
                let mut next = used.try_recv().unwrap_or_default();
                next.0.clear();
                next.1.clear();
                hand_over(std::mem::replace(&mut batch, next))
            })?;
            hand_over(batch)
        };
        thread::scope(|scope| {
            let (parser, mut number) = (scope.spawn(parse), 0);
            for batch in batches {
                let mut start = 0;
                for (end, parsed) in &batch.1 {
                    number += 1;
                    visit(&batch.0[start..*end], parsed).map_err(|error| in_record(number, error))?;
                    start = *end;
                }
                let _ = give_back.send(batch);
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
                    .map_err(|error| in_record(count, error))?;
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
