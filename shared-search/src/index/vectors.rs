//! Each model's vectors, a byte to a dimension.

use rusqlite::{Connection, OptionalExtension, TransactionBehavior};
use shared_proto::ids::EntryId;

use super::{
    Doc, Index, IndexError, Result, begin,
    scan::{self, SCALE_BYTES},
};

/// A query's largest component. With `embed::MAX_DIMENSIONS` it keeps a dot product within an `i32`.
const QUERY_RANGE: f32 = 1_023.0;

struct Model {
    number: i64,
    dimensions: usize,
    done: u32,
}

fn find(db: &Connection, name: &str) -> Result<Option<Model>> {
    let mut select = db.prepare_cached("SELECT model, dimensions, done FROM models WHERE name = ?1")?;
    let found: Option<(i64, u32, u32)> = select.query_row([name], |row| row.try_into()).optional()?;
    Ok(found.map(|(number, dimensions, done)| Model { number, dimensions: dimensions as usize, done }))
}

impl Model {
    fn check(&self, name: &str, vector: &[f32]) -> Result<()> {
        match vector.len() {
            given if given == self.dimensions => Ok(()),
            given => Err(IndexError::Dimensions { model: name.into(), held: self.dimensions, given }),
        }
    }
}

/// Whole numbers within `range`, and what to multiply them by to get the vector back.
fn quantised(vector: &[f32], range: f32) -> (impl Iterator<Item = i16>, f32) {
    let scale = vector.iter().fold(f32::MIN_POSITIVE, |largest, x| largest.max(x.abs())) / range;
    (vector.iter().map(move |x| (x / scale).round() as i16), scale)
}

/// For each chunk: a scale, as a little-endian f32, then a signed byte for each dimension.
pub fn pack(chunks: &[Vec<f32>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for vector in chunks {
        let (components, scale) = quantised(vector, i8::MAX.into());
        bytes.extend(scale.to_le_bytes().into_iter().chain(components.map(|x| x as u8)));
    }
    bytes
}

pub fn unpack(bytes: &[u8], dimensions: usize) -> Vec<Vec<f32>> {
    let rows = bytes.chunks_exact(SCALE_BYTES + dimensions).filter_map(<[u8]>::split_first_chunk);
    rows.map(|(scale, components)| {
        components.iter().map(|x| f32::from(*x as i8) * f32::from_le_bytes(*scale)).collect()
    })
    .collect()
}

impl Index {
    /// The first documents that have no vectors from `model`.
    pub fn unembedded(&self, model: &str, limit: u32) -> Result<Vec<(Doc, EntryId)>> {
        let done = find(&self.db, model)?.map_or(0, |model| model.done);
        let mut select =
            self.db.prepare_cached("SELECT doc, id FROM documents WHERE doc > ?1 ORDER BY doc LIMIT ?2")?;
        select.query_and_then((done, limit), |row| Ok((Doc(row.get(0)?), EntryId(row.get(1)?))))?.collect()
    }

    pub fn count_unembedded(&self, model: &str) -> Result<u64> {
        let done = find(&self.db, model)?.map_or(0, |model| model.done);
        let mut select = self.db.prepare_cached("SELECT COUNT(*) FROM documents WHERE doc > ?1")?;
        Ok(select.query_row([done], |row| row.get::<_, u32>(0))?.into())
    }

    /// Takes the unit vectors of each chunk of what [`Index::unembedded`] gave, in that order. Some may have none.
    pub fn add_vectors(&mut self, name: &str, batch: &[(Doc, Vec<Vec<f32>>)]) -> Result<()> {
        let dimensions = batch.iter().find_map(|(_, chunks)| chunks.first()).map_or(0, Vec::len);
        let tx = begin(&self.db, TransactionBehavior::Immediate)?;
        let upsert = "INSERT INTO models (name, dimensions, done) VALUES (?1, ?2, 0)
             ON CONFLICT (name) DO UPDATE SET dimensions = ?2 WHERE dimensions = 0";
        tx.execute(upsert, (name, dimensions as u32))?;
        let model = find(&tx, name)?.ok_or(IndexError::Damaged)?;
        for (doc, chunks) in batch {
            chunks.iter().try_for_each(|vector| model.check(name, vector))?;
            let bytes = pack(chunks);
            // Another process may have removed or embedded it meanwhile.
            let insert = "INSERT OR IGNORE INTO vectors SELECT ?1, doc, ?3 FROM documents WHERE doc = ?2";
            tx.prepare_cached(insert)?.execute((model.number, doc.0, bytes))?;
            let delete =
                "DELETE FROM carried WHERE id = (SELECT id FROM documents WHERE doc = ?1) AND model = ?2";
            tx.prepare_cached(delete)?.execute((doc.0, name))?;
        }
        let last = batch.last().map_or(0, |(doc, _)| doc.0);
        tx.execute("UPDATE models SET done = MAX(done, ?2) WHERE model = ?1", (model.number, last))?;
        Ok(tx.commit()?)
    }

    /// The models that it has vectors from.
    pub fn models(&self) -> Result<Vec<String>> {
        self.db
            .prepare("SELECT name FROM models ORDER BY model")?
            .query_and_then([], |row| Ok(row.get(0)?))?
            .collect()
    }
}

/// One model's vectors, in memory.
#[derive(Default)]
pub(super) struct Matrix {
    /// The model's number, and the index's count of removals.
    version: (i64, i64),
    /// For each row of `chunks`.
    docs: Vec<u32>,
    chunks: Vec<u8>,
}

impl Matrix {
    /// Raises each document's place in `cosines` to that of its closest chunk.
    pub fn score(&mut self, db: &Connection, name: &str, query: &[f32], cosines: &mut [f32]) -> Result<()> {
        let Some(model) = find(db, name)?.filter(|model| model.dimensions > 0) else { return Ok(()) };
        model.check(name, query)?;
        self.catch_up(db, &model)?;
        let (query, query_scale) = quantised(query, QUERY_RANGE);
        let query: Vec<i16> = query.collect();
        for (doc, product) in self.docs.iter().zip(scan::products(&self.chunks, &query)) {
            let best = cosines.get_mut(*doc as usize).ok_or(IndexError::Damaged)?;
            *best = best.max(product * query_scale);
        }
        Ok(())
    }

    fn catch_up(&mut self, db: &Connection, model: &Model) -> Result<()> {
        let removals = db.prepare_cached("SELECT removals FROM totals")?.query_row([], |row| row.get(0))?;
        if self.version != (model.number, removals) {
            *self = Self { version: (model.number, removals), ..Self::default() };
        }
        let width = SCALE_BYTES + model.dimensions;
        let mut select =
            db.prepare_cached("SELECT doc, chunks FROM vectors WHERE model = ?1 AND doc > ?2 ORDER BY doc")?;
        let mut rows = select.query((model.number, self.docs.last().copied().unwrap_or(0)))?;
        while let Some(row) = rows.next()? {
            let chunks = row.get_ref(1)?.as_blob().ok().filter(|chunks| chunks.len() % width == 0);
            let chunks = chunks.ok_or(IndexError::Damaged)?;
            self.docs.extend(std::iter::repeat_n(row.get::<_, u32>(0)?, chunks.len() / width));
            self.chunks.extend(chunks);
        }
        Ok(())
    }
}
