//! Each model's vectors, a byte to a dimension.

use rusqlite::{Connection, OptionalExtension, TransactionBehavior};
use shared_proto::ids::EntryId;

use super::{
    Doc, Index, IndexError, Result, begin,
    scan::{self, SCALE_BYTES},
};

/// A query's largest component. With `embed::MAX_DIMENSIONS` it keeps a dot product within an `i32`.
const QUERY_RANGE: f32 = 1_023.0;

/// The documents after `?2` that have no vectors from the model `?1`.
macro_rules! lacking {
    () => {
        "documents d WHERE doc > ?2 AND NOT EXISTS (SELECT 1 FROM vectors WHERE model = ?1 AND doc = d.doc)"
    };
}

#[derive(Default)]
pub(super) struct Model {
    pub number: i64,
    pub dimensions: usize,
    done: u32,
}

fn find(db: &Connection, name: &str) -> Result<Option<Model>> {
    let mut select = db.prepare_cached("SELECT model, dimensions, done FROM models WHERE name = ?1")?;
    let found: Option<(i64, u32, u32)> = select.query_row([name], |row| row.try_into()).optional()?;
    Ok(found.map(|(number, dimensions, done)| Model { number, dimensions: dimensions as usize, done }))
}

pub(super) fn find_or_add(db: &Connection, name: &str, dimensions: usize) -> Result<Model> {
    let upsert = "INSERT INTO models (name, dimensions, done) VALUES (?1, ?2, 0)
         ON CONFLICT (name) DO UPDATE SET dimensions = ?2 WHERE dimensions = 0";
    db.execute(upsert, (name, dimensions as u32))?;
    find(db, name)?.ok_or(IndexError::Damaged)
}

impl Model {
    /// Moves `done` up to the first document that lacks vectors.
    pub fn advance(&self, db: &Connection) -> Result<()> {
        let update = concat!(
            "UPDATE models SET done = COALESCE((SELECT doc - 1 FROM ",
            lacking!(),
            " ORDER BY doc LIMIT 1), (SELECT MAX(doc) FROM documents), done) WHERE model = ?1"
        );
        db.prepare_cached(update)?.execute((self.number, self.done))?;
        Ok(())
    }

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
        let Model { number, done, .. } = find(&self.db, model)?.unwrap_or_default();
        let mut select =
            self.db.prepare_cached(concat!("SELECT doc, id FROM ", lacking!(), " ORDER BY doc LIMIT ?3"))?;
        select
            .query_and_then((number, done, limit), |row| Ok((Doc(row.get(0)?), EntryId(row.get(1)?))))?
            .collect()
    }

    pub fn count_unembedded(&self, model: &str) -> Result<u64> {
        let Model { number, done, .. } = find(&self.db, model)?.unwrap_or_default();
        let mut select = self.db.prepare_cached(concat!("SELECT COUNT(*) FROM ", lacking!()))?;
        Ok(select.query_row((number, done), |row| row.get::<_, u32>(0))?.into())
    }

    /// Takes the unit vectors of each chunk of what [`Index::unembedded`] gave, in that order. Some may have none.
    pub fn add_vectors(&mut self, name: &str, batch: &[(Doc, Vec<Vec<f32>>)]) -> Result<()> {
        let dimensions = batch.iter().find_map(|(_, chunks)| chunks.first()).map_or(0, Vec::len);
        let tx = begin(&self.db, TransactionBehavior::Immediate)?;
        let model = find_or_add(&tx, name, dimensions)?;
        // Those that were carried in may have left gaps.
        let fills_a_gap = "UPDATE totals SET upheavals = upheavals + 1 WHERE EXISTS (SELECT 1 FROM vectors WHERE model = ?1 AND doc > ?2)";
        tx.prepare_cached(fills_a_gap)?
            .execute((model.number, batch.first().map_or(u32::MAX, |(doc, _)| doc.0)))?;
        for (doc, chunks) in batch {
            chunks.iter().try_for_each(|vector| model.check(name, vector))?;
            let bytes = pack(chunks);
            // Another process may have removed or embedded it meanwhile.
            let insert = "INSERT OR IGNORE INTO vectors SELECT ?1, doc, ?3 FROM documents WHERE doc = ?2";
            tx.prepare_cached(insert)?.execute((model.number, doc.0, bytes))?;
        }
        model.advance(&tx)?;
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
    /// The model's number, and the index's count of upheavals.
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
        let upheavals = db.prepare_cached("SELECT upheavals FROM totals")?.query_row([], |row| row.get(0))?;
        if self.version != (model.number, upheavals) {
            *self = Self { version: (model.number, upheavals), ..Self::default() };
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
