//! The section of a bundle that has its entries' vectors. They only save time, so no fault of the index's may stop a
//! backup or a restore.

use std::{
    fs::File,
    io::{BufRead, BufReader, BufWriter, Seek, Write},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use shared_proto::{
    grimoire::{Record, Vectors},
    ids::HexBytes,
};
use shared_search::index::Carried;

use super::{Grimoire, writer::is_live};
use crate::{
    error::{Error, Result},
    home::sqlite,
};

/// Lines of vectors, in a file that has no name.
pub(super) struct Spool {
    file: BufWriter<File>,
    pub count: u64,
}

impl Spool {
    pub fn push(&mut self, line: &str) -> Result<()> {
        writeln!(self.file, "{line}")?;
        self.count += 1;
        Ok(())
    }

    pub fn lines(self) -> Result<impl Iterator<Item = std::io::Result<String>>> {
        let mut file = self.file.into_inner().map_err(|failed| failed.into_error())?;
        file.rewind()?;
        Ok(BufReader::new(file).lines())
    }
}

impl Grimoire {
    pub(super) fn spool(&self) -> Option<Spool> {
        let folder = std::path::Path::new(self.db.path().filter(|path| !path.is_empty())?).parent()?;
        Some(Spool { file: BufWriter::new(tempfile::tempfile_in(folder).ok()?), count: 0 })
    }

    /// Those of the entries that are here now.
    pub(super) fn vectors_out(&self) -> Option<Spool> {
        let (index, mut spool) = (self.index_file(false)?, self.spool()?);
        let _room = sqlite::roomy(&self.db).ok()?;
        let written = index.carry_out(|all| -> Result<()> {
            for carried in all {
                let Carried { id, model, digest, dimensions, chunks } = carried?;
                if is_live(&self.db, id)? {
                    let vectors = Vectors {
                        entry: id,
                        model,
                        digest: HexBytes(digest),
                        dimensions,
                        chunks: BASE64_STANDARD.encode(chunks),
                    };
                    spool.push(&Record::Vectors(vectors).to_line())?;
                }
            }
            Ok(spool.file.flush()?)
        });
        matches!(written, Ok(Ok(()))).then_some(spool)
    }

    /// Call it once the records that they came with are proven and committed.
    pub(super) fn vectors_in(&self, spool: Option<Spool>) {
        let Some((spool, mut index)) =
            spool.filter(|spool| spool.count > 0).and_then(|spool| Some((spool, self.index_file(true)?)))
        else {
            return;
        };
        let carry = || -> Result<()> {
            let mut update = index.update()?;
            for line in spool.lines()? {
                let Vectors { entry, model, digest, dimensions, chunks } = serde_json::from_str(&line?)?;
                if is_live(&self.db, entry)? {
                    update.carry_in(Carried {
                        id: entry,
                        model,
                        digest: digest.0,
                        dimensions,
                        chunks: BASE64_STANDARD.decode(chunks).map_err(Error::damaged)?,
                    })?;
                }
            }
            Ok(update.commit()?)
        };
        if let Err(error) = carry() {
            self.events.notice(format!("The entries will be embedded again: {error}."));
        }
    }
}
