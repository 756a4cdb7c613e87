//! Taking vectors from one index to another, so that a restore need not embed again.

use rusqlite::TransactionBehavior;
use shared_proto::ids::EntryId;

use super::{Index, IndexError, Result, begin, scan::SCALE_BYTES, vectors};
use crate::embed::MAX_DIMENSIONS;

const ALL: &str = "SELECT d.id, m.name, d.digest, m.dimensions, v.chunks
    FROM vectors v CROSS JOIN documents d USING (doc) CROSS JOIN models m USING (model) WHERE length(v.chunks) > 0";

/// An entry's vectors from one model.
pub struct Carried<'a> {
    pub id: EntryId,
    pub model: &'a str,
    /// Of the text that they were made from.
    pub digest: [u8; 16],
    pub dimensions: u32,
    /// As [`super::pack`] writes them.
    pub chunks: &'a [u8],
}

impl Carried<'_> {
    /// Whether they can be unit vectors. Others would outscore every real one.
    fn is_sound(&self) -> bool {
        let dimensions = self.dimensions as usize;
        let is_small = |chunk: &[u8]| {
            chunk.first_chunk().is_some_and(|scale| (f32::from_le_bytes(*scale) * 127.0).abs() <= 1.01)
        };
        (1..=MAX_DIMENSIONS).contains(&dimensions)
            && !self.chunks.is_empty()
            && self.chunks.len().is_multiple_of(SCALE_BYTES + dimensions)
            && self.chunks.chunks(SCALE_BYTES + dimensions).all(is_small)
    }
}

pub type Carry<'a, E> = dyn FnMut(Carried) -> std::result::Result<(), E> + 'a;

impl Index {
    /// Gives `take` all that it has.
    pub fn carry_out<E: From<IndexError>>(&self, take: &mut Carry<E>) -> std::result::Result<(), E> {
        let mut select = self.db.prepare(ALL).map_err(IndexError::from)?;
        let mut rows = select.query([]).map_err(IndexError::from)?;
        while let Some(row) = rows.next().map_err(IndexError::from)? {
            take(read(row)?)?;
        }
        Ok(())
    }

    /// Takes those that `give` hands it which are of a document's very text, and drops the others.
    pub fn carry_in<E: From<IndexError>>(
        &mut self,
        give: impl FnOnce(&mut Carry<E>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let tx = begin(&self.db, TransactionBehavior::Immediate)?;
        let mut models: Vec<(String, vectors::Model)> = Vec::new();
        let mut take = |carried: Carried| -> Result<()> {
            if !carried.is_sound() {
                return Ok(());
            }
            let place = models.iter().position(|(name, _)| name == carried.model).unwrap_or(models.len());
            if place == models.len() {
                let model = vectors::find_or_add(&tx, carried.model, carried.dimensions as usize)?;
                models.push((carried.model.into(), model));
            }
            let (_, model) = &models[place];
            if model.dimensions == carried.dimensions as usize {
                let insert = "INSERT OR IGNORE INTO vectors SELECT ?1, doc, ?2 FROM documents WHERE id = ?3 AND digest = ?4";
                tx.prepare_cached(insert)?.execute((
                    model.number,
                    carried.chunks,
                    carried.id.0,
                    carried.digest,
                ))?;
            }
            Ok(())
        };
        give(&mut |carried| Ok(take(carried)?))?;
        models.iter().try_for_each(|(_, model)| model.advance(&tx))?;
        tx.execute("UPDATE totals SET upheavals = upheavals + 1", []).map_err(IndexError::from)?;
        Ok(tx.commit().map_err(IndexError::from)?)
    }
}

fn read<'a>(row: &'a rusqlite::Row) -> Result<Carried<'a>> {
    Ok(Carried {
        id: EntryId(row.get(0)?),
        model: row.get_ref(1)?.as_str().map_err(|_| IndexError::Damaged)?,
        digest: row.get(2)?,
        dimensions: row.get(3)?,
        chunks: row.get_ref(4)?.as_blob().map_err(|_| IndexError::Damaged)?,
    })
}
