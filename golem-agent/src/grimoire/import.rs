//! Importing: all of a file or a folder or none of it, with nothing dropped unsaid.

use std::collections::BTreeSet;

use serde::Serialize;
use shared_proto::{
    grimoire::{EntryRecord, Knowledge, Provenance},
    ids::EntryId,
};

use super::{
    Grimoire,
    writer::{Slot, Writer, slot},
};
use crate::{
    error::{Error, Result},
    exchange::{Found, Reader, Row},
    home::sqlite,
};

/// Bad rows that are named before giving up: enough to see a pattern.
const MAX_FAULTS: usize = 10;
/// Names of foreign fields, numbers of lines, or notes, that a report lists.
const MAX_LISTED: usize = 20;

/// What became of each row of an import.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// New entries.
    pub imported: u64,
    /// Rows whose entry was there already, from earlier in the file or from before.
    pub duplicates: u64,
    /// Rows whose entry was forgotten, and stays so.
    pub forgotten: u64,
    /// Rows whose `id` names an entry that now says something else, and stays as it is.
    pub differing: u64,
    /// The lines of the first of those.
    pub differing_lines: Vec<u64>,
    /// Of the new entries, those that were exported as someone else's. They are now this golem's own, at
    /// the confidence that the file gave.
    pub adopted: u64,
    /// Fields that a Grimoire does not have. Their values are in each entry's metadata.
    pub moved_to_metadata: BTreeSet<String>,
    /// What was left out as being no entry, such as a title, and what was guessed, such as an encoding.
    pub notes: Vec<String>,
    /// Nothing was kept.
    pub dry_run: bool,
}

impl Grimoire {
    pub fn import(&self, reader: &Reader, dry_run: bool) -> Result<Imported> {
        let _room = sqlite::roomy(&self.db)?;
        self.learn(|writer| {
            let (mut report, mut faults, mut unlisted) =
                (Imported { dry_run, ..Imported::default() }, Vec::new(), 0);
            let refusal = |faults: &[String]| {
                Error::invalid(format!("nothing was imported:\n  {}", faults.join("\n  ")))
            };
            reader.read(&self.events, &mut |found| {
                match found {
                    Found::Row(place, row) if faults.is_empty() => {
                        add(writer, *row, place.line, &mut report).map_err(|error| error.about(place))?
                    }
                    Found::Row(..) => {}
                    Found::Aside(note) if report.notes.len() < MAX_LISTED => report.notes.push(note),
                    Found::Aside(_) => unlisted += 1,
                    Found::Fault(fault) => faults.push(fault.to_string()),
                }
                if faults.len() < MAX_FAULTS {
                    Ok(())
                } else {
                    Err(refusal(&[&faults[..], &["(later lines were not read)".into()]].concat()))
                }
            })?;
            report
                .notes
                .extend((unlisted > 0).then(|| format!("there are {unlisted} more notes like these")));
            if dry_run {
                writer.discard();
            }
            if faults.is_empty() { Ok(report) } else { Err(refusal(&faults)) }
        })
    }
}

fn add(writer: &mut Writer, row: Row, number: u64, report: &mut Imported) -> Result<()> {
    let Row { id: given, provenance, knowledge, moved } = row;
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

/// The row may give the confidence as it is stored, or as it is exported.
fn says_the_same(writer: &Writer, held: &EntryRecord, given: &Knowledge) -> Result<bool> {
    Ok([held.knowledge()?, writer.lineage.view(held)?.knowledge].into_iter().any(|mut held| {
        held.created_at = held.created_at.filter(|_| given.created_at.is_some());
        held == *given
    }))
}
