//! What a heartbeat reads from the Grimoire, besides episodes and findings.

use std::collections::HashMap;

use serde::de::DeserializeOwned;
use shared_proto::{
    grimoire::{Ancestor, EntryRecord, Kind, Life, PlaybookVersion, Testament},
    ids::{EntryId, GolemId},
    life::{Dream, Snapshot},
};

use super::{Entry, Grimoire, history::facts, lineage::Lineage, notes, text};
use crate::{error::Result, home::sqlite};

/// What is known of one golem of the lineage.
pub struct Ancestry {
    pub ancestor: Ancestor,
    pub testament: Option<Testament>,
    pub life: Option<Snapshot>,
    /// The last version that it wrote.
    pub playbook: Option<PlaybookVersion>,
    /// Those that it wrote.
    pub insights: u64,
}

/// The newest first. `?1` is a cycle that they come before, and `?2` how many.
const DREAMS: &str = "SELECT record FROM entries WHERE kind = 'dream_journal'
    AND record ->> 'held_since' = (SELECT generation FROM replica) AND record ->> '$.origin.source' = 'dream'
    AND record ->> '$.fields.metadata.dream.cycle' < ?1 ORDER BY place DESC LIMIT ?2";

impl Grimoire {
    pub fn note<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        notes::get(&self.db, name)
    }

    /// Runs `read` on a view of one moment.
    pub fn at_once<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let _view = self.snapshot()?;
        read()
    }

    /// The record of this life: the keeper's, or that of a golem which it has restored.
    pub(super) fn life_record(&self) -> Result<Option<Life>> {
        let lineage = Lineage::load(&self.db, &self.keeper)?;
        let selves: Vec<_> =
            lineage.all().into_iter().filter(|it| it.generation == lineage.generation).collect();
        let lives = facts::<Life>(&self.db, "life", None)?.into_iter();
        Ok(lives.filter(|life| selves.iter().any(|it| it.golem == life.golem)).max_by_key(|life| life.stamp))
    }

    pub fn recorded_life(&self) -> Result<Option<Snapshot>> {
        Ok(self.life_record()?.map(|life| serde_json::from_str(life.state.get())).transpose()?)
    }

    /// Oldest first. It reads every entry.
    pub fn ancestry(&self) -> Result<Vec<Ancestry>> {
        let mut count = self.db.prepare(
            "SELECT record ->> '$.origin.golem', COUNT(*) FROM entries WHERE kind = 'insight'
             AND record ->> '$.origin.source' NOT IN ('lethe', 'marketplace') GROUP BY 1",
        )?;
        let insights =
            count.query_and_then([], |row| Ok((text(row, 0)?.parse()?, row.get::<_, u32>(1)?.into())))?;
        let insights: HashMap<GolemId, u64> = insights.collect::<Result<_>>()?;
        let (testaments, lives) = (self.testaments()?, facts::<Life>(&self.db, "life", None)?);
        let of = |ancestor: Ancestor| {
            let golem = ancestor.golem;
            let last = "SELECT record FROM facts WHERE type = 'playbook' AND record ->> 'golem' = ?1 ORDER BY key DESC LIMIT 1";
            let life = lives.iter().find(|life| life.golem == golem);
            Ok(Ancestry {
                testament: testaments.iter().find(|testament| testament.golem == golem).cloned(),
                life: life.and_then(|life| serde_json::from_str(life.state.get()).ok()),
                playbook: sqlite::json(&self.db, last, [golem.to_string()])?,
                insights: insights.get(&golem).copied().unwrap_or_default(),
                ancestor,
            })
        };
        self.lineage()?.into_iter().map(of).collect()
    }

    pub fn prediction<T: DeserializeOwned>(&self, id: EntryId) -> Result<Option<T>> {
        sqlite::json(&self.db, "SELECT json FROM predictions WHERE id = ?1", [id.0])
    }

    pub fn count_predictions(&self) -> Result<u64> {
        Ok(self.db.query_row("SELECT COUNT(*) FROM predictions", [], |row| row.get::<_, u32>(0))?.into())
    }

    /// The newest first, and no stranger's.
    pub fn warnings(&self, limit: u32) -> Result<Vec<Entry>> {
        let lineage = Lineage::load(&self.db, &self.keeper)?;
        let select = "SELECT record FROM entries WHERE kind = 'warning'
            AND record ->> '$.origin.source' NOT IN ('lethe', 'marketplace') ORDER BY place DESC LIMIT ?1";
        let mut select = self.db.prepare_cached(select)?;
        let entries =
            select.query_and_then([limit], |row| lineage.view(&serde_json::from_str(text(row, 0)?)?))?;
        entries.filter(|entry| !matches!(entry, Ok(entry) if entry.knowledge.kind != Kind::Warning)).collect()
    }

    pub(super) fn dream_records(&self, before: u64, limit: u32) -> Result<Vec<EntryRecord>> {
        let (mut select, before) =
            (self.db.prepare_cached(DREAMS)?, i64::try_from(before).unwrap_or(i64::MAX));
        select.query_and_then((before, limit), |row| Ok(serde_json::from_str(text(row, 0)?)?))?.collect()
    }

    /// This life's, the newest first: those before a cycle.
    pub fn dreams(&self, before: u64, limit: u32) -> Result<Vec<Dream>> {
        let mut dreams = Vec::new();
        for record in self.dream_records(before, limit)? {
            dreams.extend(
                record
                    .knowledge()?
                    .metadata
                    .get("dream")
                    .and_then(|json| serde_json::from_str::<Dream>(json).ok()),
            );
        }
        Ok(dreams)
    }
}
