//! The section of a bundle that has its entries' vectors. They only save time, so no fault of theirs may stop a backup
//! or a restore.
//!
//! A restore sets those lines aside in a file, unread. The index takes them from there once it has the entries.

use std::{
    borrow::Cow,
    collections::HashSet,
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use shared_proto::{ids::EntryId, limits::MAX_RECORD_BYTES};
use shared_search::index::{Carried, Carry, Index};

use super::Grimoire;
use crate::{
    error::{AtPath, Error, Result},
    home::{sqlite, text::Lines},
};

/// How each of these lines starts.
pub const LINE_START: &str = r#"{"type":"vectors","#;
/// A line is ended once it has this many bytes of entries.
const BLOCK_BYTES: usize = 128 << 10;
/// An entry with more would not fit a line, and is embedded again.
const MAX_CHUNKS_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Block<'a> {
    model: Cow<'a, str>,
    dimensions: u32,
    /// Base64. For each: its id, its digest, the length of its chunks, and those.
    #[serde(borrow)]
    entries: Cow<'a, str>,
}

/// Gathers entries into lines.
struct Packer<'a> {
    out: &'a mut dyn Write,
    model: (String, u32),
    entries: Vec<u8>,
}

impl Packer<'_> {
    fn add(&mut self, Carried { id, model, digest, dimensions, chunks }: Carried) -> io::Result<()> {
        if self.entries.len() >= BLOCK_BYTES || (&*self.model.0, self.model.1) != (model, dimensions) {
            self.end_line()?;
            self.model = (model.into(), dimensions);
        }
        if chunks.len() <= MAX_CHUNKS_BYTES {
            let length = (chunks.len() as u32).to_be_bytes();
            for part in [&id.0[..], &digest, &length, chunks] {
                self.entries.extend(part);
            }
        }
        Ok(())
    }

    /// By hand, since base64 needs no escaping, and looking for some would take as long as making it.
    fn end_line(&mut self) -> io::Result<()> {
        if self.entries.is_empty() {
            return Ok(());
        }
        let (model, dimensions) = (serde_json::to_string(&self.model.0)?, self.model.1);
        let entries = BASE64_STANDARD.encode(&self.entries);
        self.entries.clear();
        writeln!(self.out, r#"{LINE_START}"model":{model},"dimensions":{dimensions},"entries":"{entries}"}}"#)
    }
}

/// Gives `take` each entry in a file of lines, as far as the file can be read.
fn unpack(file: File, take: &mut Carry<Error>) -> Result<()> {
    let mut lines = Lines::new(file, MAX_RECORD_BYTES);
    while let Ok(Some(line)) = lines.next() {
        let Ok(Block { model, dimensions, entries }) = serde_json::from_str(line) else { continue };
        let entries = BASE64_STANDARD.decode(&*entries).unwrap_or_default();
        let mut rest = &entries[..];
        while let Some((id, after)) = rest.split_first_chunk()
            && let Some((digest, after)) = after.split_first_chunk()
            && let Some((length, after)) = after.split_first_chunk()
            && let Some((chunks, after)) = after.split_at_checked(u32::from_be_bytes(*length) as usize)
        {
            take(Carried { id: EntryId(*id), model: &model, digest: *digest, dimensions, chunks })?;
            rest = after;
        }
    }
    Ok(())
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_extension("part")
}

fn create(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.at(path),
    }
}

/// The file that a restore is filling. It is gone unless it is kept.
pub(super) struct Spool {
    path: PathBuf,
    /// Opened at the first line.
    file: Option<io::Result<File>>,
}

impl Spool {
    pub fn push(&mut self, line: &str) {
        let file = self.file.take().unwrap_or_else(|| create(&draft_of(&self.path)));
        self.file = Some(file.and_then(|mut file| writeln!(file, "{line}").map(|()| file)));
    }

    /// Call it once the records that they came with are proven and committed.
    pub fn keep(mut self) -> Result<()> {
        if let Some(file) = self.file.take() {
            let draft = draft_of(&self.path);
            file.and_then(|_| fs::rename(&draft, &self.path))
                .at(&self.path)
                .inspect_err(|_| drop(remove(&draft)))?;
        }
        Ok(())
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        if self.file.is_some() {
            let _ = remove(&draft_of(&self.path));
        }
    }
}

/// Moves the vectors of `file`, which is at `path`, into an index that has followed the Grimoire since it was opened.
pub(super) fn take_in(index: &mut Index, file: File, path: &Path) -> Result<()> {
    index.carry_in(|take| unpack(file, take))?;
    remove(path)
}

/// With any draft that a crash has left.
pub(super) fn discard(path: &Path) -> Result<()> {
    remove(&draft_of(path)).and(remove(path))
}

impl Grimoire {
    pub(super) fn spool(&self) -> Option<Spool> {
        Some(Spool { path: self.carried_path()?, file: None })
    }

    /// Writes those of the entries that are here now. It fails only if `out` does.
    pub(super) fn write_vectors(&self, out: &mut dyn Write) -> Result<()> {
        self.pack(self.index_file(), self.carried_path().and_then(|path| File::open(path).ok()), out)
    }

    /// Takes those of forgotten entries out of what a restore has left.
    pub(super) fn prune_carried(&self) -> Result<()> {
        let Some(path) = self.carried_path() else { return Ok(()) };
        let draft = draft_of(&path);
        // The draft first, since a restore that has just committed is about to rename it.
        if !draft.exists() && !path.exists() {
            return Ok(());
        }
        let prune = || -> Result<()> {
            // So that no other process writes back what this one has forgotten.
            let _alone = sqlite::begin(&self.db)?;
            remove(&draft)?;
            let Ok(file) = File::open(&path) else { return Ok(()) };
            self.pack(None, Some(file), &mut create(&draft)?)?;
            Ok(fs::rename(&draft, &path)?)
        };
        prune().or_else(|error| {
            self.events.notice(format!("The restored entries will be embedded again: {error}."));
            discard(&path)
        })
    }

    fn pack(&self, index: Option<Index>, waiting: Option<File>, out: &mut dyn Write) -> Result<()> {
        if index.is_none() && waiting.is_none() {
            return Ok(());
        }
        let mut live = self.db.prepare("SELECT id FROM entries WHERE forgotten = 0")?;
        let live: HashSet<[u8; 16]> =
            live.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
        let (mut packer, mut written) =
            (Packer { out, model: Default::default(), entries: Vec::new() }, Ok(()));
        let mut take = |carried: Carried| {
            if written.is_ok() && live.contains(&carried.id.0) {
                written = packer.add(carried);
            }
            Ok::<_, Error>(())
        };
        let _ = index.map(|index| index.carry_out(&mut take));
        let _ = waiting.map(|file| unpack(file, &mut take));
        Ok(written.and_then(|()| packer.end_line())?)
    }
}
