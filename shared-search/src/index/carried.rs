//! Taking vectors from one index to another, so that a restore need not embed again.

use rusqlite::{OptionalExtension, params};
use shared_proto::ids::EntryId;

use super::{Doc, Index, IndexError, Result, Update, unpack};

/// An entry's vectors from one model. Those over 1 MiB would not fit a record, and stay behind.
const ALL: &str = "SELECT * FROM (
    SELECT d.id, m.name, d.digest, m.dimensions, v.chunks FROM vectors v JOIN documents d USING (doc) JOIN models m USING (model)
    UNION ALL SELECT id, model, digest, dimensions, chunks FROM carried) WHERE length(chunks) BETWEEN 1 AND 1048576";

pub struct Carried {
    pub id: EntryId,
    pub model: String,
    pub digest: Vec<u8>,
    pub dimensions: u32,
    /// As [`super::pack`] writes them.
    pub chunks: Vec<u8>,
}

impl Index {
    /// Gives `read` all that it has.
    pub fn carry_out<T>(
        &self,
        read: impl FnOnce(&mut dyn Iterator<Item = Result<Carried>>) -> T,
    ) -> Result<T> {
        let mut select = self.db.prepare(ALL)?;
        let mut all = select.query_and_then([], |row| {
            Ok::<_, IndexError>(Carried {
                id: EntryId(row.get(0)?),
                model: row.get(1)?,
                digest: row.get(2)?,
                dimensions: row.get(3)?,
                chunks: row.get(4)?,
            })
        })?;
        Ok(read(&mut all))
    }

    /// The vectors that were carried in for this very text.
    pub fn carried(&self, model: &str, doc: Doc) -> Result<Option<Vec<Vec<f32>>>> {
        let select = "SELECT c.chunks, c.dimensions FROM documents d JOIN carried c USING (id, digest) WHERE d.doc = ?1 AND c.model = ?2";
        let found: Option<(Vec<u8>, u32)> =
            self.db.prepare_cached(select)?.query_row((doc.0, model), |row| row.try_into()).optional()?;
        let vectors = found.map(|(chunks, dimensions)| unpack(&chunks, dimensions as usize));
        Ok(vectors.filter(|vectors| !vectors.is_empty() && vectors.iter().flatten().all(|x| x.abs() <= 1.01)))
    }
}

impl Update<'_> {
    pub fn carry_in(&mut self, Carried { id, model, digest, dimensions, chunks }: Carried) -> Result<()> {
        let insert = "REPLACE INTO carried SELECT ?1, ?2, ?3, ?4, ?5 WHERE NOT EXISTS (
                          SELECT 1 FROM documents d JOIN vectors USING (doc) JOIN models m USING (model) WHERE d.id = ?1 AND m.name = ?2 AND d.digest = ?3)";
        self.tx.prepare_cached(insert)?.execute(params![id.0, model, digest, dimensions, chunks])?;
        Ok(())
    }
}
