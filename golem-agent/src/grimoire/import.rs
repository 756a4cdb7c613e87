//! Importing JSON Lines: all of a file or none, with nothing dropped unsaid.

use std::{
    collections::BTreeSet,
    io::{BufRead, BufReader, Read},
};

use serde::Serialize;
use shared_proto::{
    grimoire::{Knowledge, Provenance},
    ids::EntryId,
    limits::MAX_IMPORT_LINE_BYTES,
};

use super::{
    Grimoire,
    import_line::Line,
    writer::{Slot, Writer, slot},
};
use crate::{
    error::{Error, Result},
    home::text::{Lines, decoded},
};

/// Bad lines that are named before giving up: enough to see a pattern.
const MAX_FAULTS: usize = 10;
/// Names of foreign fields that are reported. More than this are a table's data, not its columns.
const MAX_MOVED_NAMES: usize = 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// What became of each line of an import.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// New entries.
    pub imported: u64,
    /// Lines whose entry was there already, from earlier in the file or from before.
    pub duplicates: u64,
    /// Lines whose entry was forgotten, and stays so.
    pub forgotten: u64,
    /// Of the new entries, those that got a new id because theirs names an entry that says something else.
    pub renumbered: u64,
    /// Of the new entries, those that were exported as someone else's. They are now this golem's own, at
    /// the confidence that the file gave.
    pub adopted: u64,
    /// Fields that a Grimoire does not have. Their values are in each entry's metadata.
    pub moved_to_metadata: BTreeSet<String>,
}

impl Grimoire {
    /// Takes UTF-8 or UTF-16, gzipped or not.
    pub fn import(&self, source: impl Read) -> Result<Imported> {
        let mut source = BufReader::new(source);
        let source: Box<dyn Read> = if source.fill_buf()?.starts_with(&GZIP_MAGIC) {
            Box::new(flate2::bufread::MultiGzDecoder::new(source))
        } else {
            Box::new(source)
        };
        let mut lines = Lines::new(decoded(source), MAX_IMPORT_LINE_BYTES);
        self.learn(|writer| {
            let (mut report, mut faults) = (Imported::default(), Vec::new());
            while faults.len() < MAX_FAULTS
                && let Some(text) = lines.next().map_err(|error| error.hint("nothing was imported"))?
            {
                // Joining files leaves their byte order marks at the starts of lines.
                let text = text.trim_start_matches('\u{feff}').trim();
                if text.is_empty() {
                    continue;
                }
                match Line::parse(text) {
                    Ok(line) if faults.is_empty() => {
                        add(writer, line, &mut report)
                            .map_err(|error| error.about(format!("line {}", lines.number)))?;
                    }
                    Ok(_) => {}
                    Err(fault) => faults.push(format!("line {}: {fault}", lines.number)),
                }
            }
            if faults.len() == MAX_FAULTS {
                faults.push("(later lines were not read)".into());
            }
            if faults.is_empty() {
                return Ok(report);
            }
            Err(Error::invalid(format!("nothing was imported:\n  {}", faults.join("\n  "))))
        })
    }
}

fn add(writer: &mut Writer, line: Line, report: &mut Imported) -> Result<()> {
    let Line { id: given, provenance, knowledge, moved } = line;
    let room = MAX_MOVED_NAMES.saturating_sub(report.moved_to_metadata.len());
    report.moved_to_metadata.extend(moved.into_iter().take(room));

    let usable = match given.map(|id| slot(&writer.tx, id)).transpose()? {
        Some(Slot::Live(held)) if !says_the_same(held.knowledge()?, &knowledge) => None,
        _ => given,
    };
    let id = match usable {
        Some(id) => id,
        None => EntryId::derived_from(&serde_json::to_vec(&knowledge)?),
    };
    match slot(&writer.tx, id)? {
        Slot::Live(_) => report.duplicates += 1,
        Slot::Forgotten(_) => report.forgotten += 1,
        Slot::Empty => {
            writer.create(id, knowledge)?;
            report.imported += 1;
            report.renumbered += u64::from(usable != given);
            report.adopted += u64::from(provenance.is_some_and(|provenance| provenance != Provenance::Own));
        }
    }
    Ok(())
}

/// Confidence is left out, since an export's is discounted.
fn says_the_same(mut held: Knowledge, given: &Knowledge) -> bool {
    held.confidence = given.confidence;
    held.created_at = held.created_at.filter(|_| given.created_at.is_some());
    held == *given
}
