//! The entries that state a pattern. Every forecast reads them, so they are kept until one changes.

use std::sync::Arc;

use shared_proto::{
    grimoire::{EntryRecord, Kind, Knowledge, Pattern, Provenance, Status},
    ids::EntryId,
    life::label,
};

use super::{Grimoire, lineage::Lineage, text};
use crate::error::Result;

/// An insight, heuristic or causal link of this lineage's or a sibling's. What strangers found steers nothing.
#[derive(Clone)]
pub struct Finding {
    pub id: EntryId,
    /// With its confidence as it is stored.
    pub knowledge: Knowledge,
    pub pattern: Pattern,
    /// As a label. Empty for none.
    pub domain: String,
    /// The lineage's, and so the Curator's to move.
    pub is_own: bool,
}

impl Finding {
    pub fn new(id: EntryId, knowledge: Knowledge, is_own: bool) -> Option<Self> {
        let (pattern, domain) =
            (*knowledge.pattern.clone()?, label(knowledge.domain.as_deref().unwrap_or_default()));
        Some(Self { id, knowledge, pattern, domain, is_own })
    }

    pub fn is(&self, kind: Kind, status: Status) -> bool {
        self.knowledge.kind == kind && self.knowledge.status == status
    }
}

/// Under their number and their last change.
#[derive(Default)]
pub(super) struct Cache((i64, i64), Arc<[Finding]>);

impl Grimoire {
    /// Oldest first.
    pub fn findings(&self) -> Result<Arc<[Finding]>> {
        let mark = "SELECT COUNT(*), COALESCE(MAX(change), 0) FROM entries WHERE finding";
        let mark = self.db.prepare_cached(mark)?.query_row([], |row| row.try_into())?;
        let mut cache = self.findings.borrow_mut();
        if cache.0 != mark {
            let (lineage, mut findings) = (Lineage::load(&self.db, &self.keeper)?, Vec::new());
            let mut select = self.db.prepare_cached(
                "SELECT record FROM entries INDEXED BY entries_findings WHERE finding ORDER BY place",
            )?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                let record: EntryRecord = serde_json::from_str(text(row, 0)?)?;
                let source = lineage.source(&record);
                if source.is_first_hand() || source == Provenance::Clade {
                    findings.extend(Finding::new(record.id, record.knowledge()?, source.is_first_hand()));
                }
            }
            *cache = Cache(mark, findings.into());
        }
        Ok(cache.1.clone())
    }
}
