//! Who has held a Grimoire, and so how far each entry is from the golem that reads it.

use rusqlite::Connection;
use shared_proto::grimoire::{Ancestor, EntryRecord, Origin, Provenance};

use super::{Grimoire, Keeper};
use crate::error::Result;

pub(super) struct Lineage {
    pub generation: u32,
    /// Oldest first, and without the keeper.
    pub ancestors: Vec<Ancestor>,
    pub keeper: Keeper,
}

impl Lineage {
    pub fn load(db: &Connection, keeper: &Keeper) -> Result<Self> {
        let (generation, ancestors): (u32, String) = db
            .prepare_cached("SELECT generation, ancestors FROM replica")?
            .query_row([], |row| row.try_into())?;
        Ok(Self { generation, ancestors: serde_json::from_str(&ancestors)?, keeper: keeper.clone() })
    }

    /// For what the keeper writes now.
    pub fn origin(&self, source: Provenance) -> Origin {
        Origin { golem: self.keeper.golem, source }
    }

    /// The ancestors, then the keeper.
    pub fn all(&self) -> Vec<Ancestor> {
        let Keeper { golem, name, born_at } = self.keeper.clone();
        self.ancestors
            .iter()
            .cloned()
            .chain([Ancestor { golem, name, generation: self.generation, born_at }])
            .collect()
    }

    /// How the lineage came by the entry, whichever generation that was.
    pub fn source(&self, record: &EntryRecord) -> Provenance {
        let author = record.origin.golem;
        let ours =
            author == self.keeper.golem || self.ancestors.iter().any(|ancestor| ancestor.golem == author);
        match record.origin.source {
            outside @ (Provenance::Marketplace | Provenance::Lethe) => outside,
            source if ours => source,
            _ => Provenance::Clade,
        }
    }

    /// How the entry reached the keeper, through how many generations, and what that does to its confidence.
    pub fn trace(&self, record: &EntryRecord) -> (Provenance, u32, f64) {
        let generations = self.generation.saturating_sub(record.held_since.unwrap_or(self.generation));
        let source = self.source(record);
        let provenance = if generations > 0 { Provenance::Predecessor } else { source };
        (provenance, generations, source.discount(generations))
    }
}

impl Grimoire {
    /// The golems that have held this Grimoire, oldest first. The last is this one.
    pub fn lineage(&self) -> Result<Vec<Ancestor>> {
        Ok(Lineage::load(&self.db, &self.keeper)?.all())
    }
}
