//! For each term, the documents that have it. They are kept in blocks, since SQLite takes longer over a row than BM25 does.

use rusqlite::{Connection, OptionalExtension, Row};

use super::{IndexError, Result};

const POSTING_BYTES: usize = 8;
/// A block of this many bytes still lies within its page of the table.
const BLOCK_BYTES: usize = 100 * POSTING_BYTES;

#[derive(Clone, Copy)]
pub struct Posting {
    pub doc: u32,
    pub repeats: u16,
    /// The document's.
    pub length: u16,
}

impl Posting {
    /// BM25 can hardly tell larger counts from the largest that fits.
    pub fn new(doc: u32, repeats: u32, length: u32) -> Self {
        let [repeats, length] = [repeats, length].map(|count| count.try_into().unwrap_or(u16::MAX));
        Self { doc, repeats, length }
    }

    fn to_bytes(self) -> [u8; POSTING_BYTES] {
        (u64::from(self.doc) | u64::from(self.repeats) << 32 | u64::from(self.length) << 48).to_le_bytes()
    }

    fn from_bytes(bytes: &[u8; POSTING_BYTES]) -> Self {
        let bits = u64::from_le_bytes(*bytes);
        Self { doc: bits as u32, repeats: (bits >> 32) as u16, length: (bits >> 48) as u16 }
    }
}

fn postings_of<'a>(row: &'a Row) -> Result<impl Iterator<Item = Posting> + 'a> {
    match row.get_ref(0)?.as_blob().map(<[u8]>::as_chunks) {
        Ok((postings, [])) => Ok(postings.iter().map(Posting::from_bytes)),
        _ => Err(IndexError::Damaged),
    }
}

/// The block in which `doc` would be, with its key.
fn block_for(db: &Connection, term: &str, doc: u32) -> Result<Option<(u32, Vec<Posting>)>> {
    let select =
        "SELECT block, start FROM postings WHERE term = ?1 AND start <= ?2 ORDER BY start DESC LIMIT 1";
    let read =
        |row: &Row| Ok(postings_of(row).map(Vec::from_iter).and_then(|block| Ok((row.get(1)?, block))));
    db.prepare_cached(select)?.query_row((term, doc), read).optional()?.transpose()
}

fn save(db: &Connection, term: &str, start: u32, block: &[Posting]) -> Result<()> {
    let bytes: Vec<u8> = block.iter().flat_map(|posting| posting.to_bytes()).collect();
    match block {
        [] => db
            .prepare_cached("DELETE FROM postings WHERE term = ?1 AND start = ?2")?
            .execute((term, start))?,
        _ => db.prepare_cached("REPLACE INTO postings VALUES (?1, ?2, ?3)")?.execute((term, start, bytes))?,
    };
    Ok(())
}

/// `new` is in order, and later than all that the term has.
pub fn append(db: &Connection, term: &str, mut new: &[Posting]) -> Result<()> {
    let full = BLOCK_BYTES / POSTING_BYTES;
    if let Some((start, mut last)) = block_for(db, term, u32::MAX)?.filter(|(_, last)| last.len() < full) {
        let fitting;
        (fitting, new) = new.split_at(new.len().min(full - last.len()));
        last.extend(fitting);
        save(db, term, start, &last)?;
    }
    new.chunks(full).try_for_each(|block| save(db, term, block[0].doc, block))
}

pub fn remove(db: &Connection, term: &str, doc: u32) -> Result<()> {
    let Some((start, mut block)) = block_for(db, term, doc)? else { return Ok(()) };
    block.retain(|posting| posting.doc != doc);
    save(db, term, start, &block)
}

pub fn read(db: &Connection, term: &str, into: &mut Vec<Posting>) -> Result<()> {
    let mut select = db.prepare_cached("SELECT block FROM postings WHERE term = ?1")?;
    let mut blocks = select.query([term])?;
    while let Some(block) = blocks.next()? {
        into.extend(postings_of(block)?);
    }
    Ok(())
}
