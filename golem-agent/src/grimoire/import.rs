//! Importing JSON Lines: all of a file or none, with nothing dropped unsaid.

use std::{collections::BTreeSet, io::Read};

use serde::Serialize;
use shared_proto::{
    grimoire::{EntryRecord, Knowledge, Provenance},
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
    home::text::{Lines, decoded, unzipped},
};

/// Bad lines that are named before giving up: enough to see a pattern.
const MAX_FAULTS: usize = 10;
/// Names of foreign fields, or numbers of lines, that a report lists.
const MAX_LISTED: usize = 20;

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
    /// Lines whose `id` names an entry that now says something else, and stays as it is.
    pub differing: u64,
    /// The first of those lines.
    pub differing_lines: Vec<u64>,
    /// Of the new entries, those that were exported as someone else's. They are now this golem's own, at
    /// the confidence that the file gave.
    pub adopted: u64,
    /// Fields that a Grimoire does not have. Their values are in each entry's metadata.
    pub moved_to_metadata: BTreeSet<String>,
}

impl Grimoire {
    /// Takes UTF-8 or UTF-16, gzipped or not.
    pub fn import(&self, source: impl Read) -> Result<Imported> {
        let mut lines = Lines::new(decoded(unzipped(source)?), MAX_IMPORT_LINE_BYTES);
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
                if text.starts_with('[') && faults.is_empty() && report == Imported::default() {
                    let why = "this is a JSON array, and import takes one object a line";
                    return Err(Error::invalid(why).hint("`jq -c '.[]'` converts it"));
                }
                match Line::parse(text) {
                    Ok(line) if faults.is_empty() => {
                        add(writer, line, lines.number, &mut report)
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

fn add(writer: &mut Writer, line: Line, number: u64, report: &mut Imported) -> Result<()> {
    let Line { id: given, provenance, knowledge, moved } = line;
    let room = MAX_LISTED.saturating_sub(report.moved_to_metadata.len());
    report.moved_to_metadata.extend(moved.into_iter().take(room));

    let id = match given {
        Some(id) => id,
        None => EntryId::derived_from(&serde_json::to_vec(&knowledge)?),
    };
    match slot(&writer.tx, id)? {
        Slot::Live(held) if given.is_some() && !says_the_same(writer, &held, &knowledge)? => {
            report.differing += 1;
            report.differing_lines.extend((report.differing_lines.len() < MAX_LISTED).then_some(number));
        }
        Slot::Live(_) => report.duplicates += 1,
        Slot::Forgotten(_) => report.forgotten += 1,
        Slot::Empty => {
            let source = provenance.filter(|source| source.is_first_hand());
            writer.create(id, writer.lineage.origin(source.unwrap_or(Provenance::Own)), knowledge)?;
            report.imported += 1;
            report.adopted += u64::from(source != provenance);
        }
    }
    Ok(())
}

/// The line may give the confidence as it is stored, or as it is exported.
fn says_the_same(writer: &Writer, held: &EntryRecord, given: &Knowledge) -> Result<bool> {
    Ok([held.knowledge()?, writer.lineage.view(held)?.knowledge].into_iter().any(|mut held| {
        held.created_at = held.created_at.filter(|_| given.created_at.is_some());
        held == *given
    }))
}
