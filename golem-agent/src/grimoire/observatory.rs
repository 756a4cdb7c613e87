//! Where a Sleepwalker keeps its place on the chain and its artifacts, so that they commit with its entries and events.

use serde::de::DeserializeOwned;
use shared_proto::{
    grimoire::{Knowledge, Provenance},
    ids::EntryId,
};

use super::{Grimoire, entries, text, writer::Writer};
use crate::{error::Result, home::sqlite};

/// Checkpoints that are kept: the newest few, and the first in each of the last few spans of blocks.
const NEWEST: i64 = 12;
const SPANS: (i64, i64) = (4, 64);
/// Artifacts that are kept. Older ones stay in the Grimoire and on sale.
const MAX_ARTIFACTS: i64 = 10_000;

pub enum Sighting {
    Checkpoint {
        block: u64,
        hash: [u8; 32],
        json: String,
    },
    /// Drops the checkpoints from this block on.
    Rewind(u64),
    /// Left out if there is such an artifact.
    Stage {
        id: EntryId,
        json: String,
    },
    /// Sets one member, so that the watcher and the publisher do not undo each other's.
    Set {
        id: EntryId,
        member: &'static str,
        json: String,
    },
    Discard(EntryId),
}

impl Writer<'_> {
    pub(super) fn observe(&self, sighting: Sighting) -> Result<()> {
        let run =
            |sql, params: &[&dyn rusqlite::ToSql]| self.tx.prepare_cached(sql)?.execute(params).map(drop);
        Ok(match sighting {
            Sighting::Checkpoint { block, hash, json } => {
                let block = block as i64;
                run("REPLACE INTO checkpoints VALUES (?1, ?2, ?3)", &[&block, &hash, &json])?;
                run(
                    "DELETE FROM checkpoints WHERE block NOT IN (SELECT block FROM checkpoints ORDER BY block DESC LIMIT ?1)
                     AND block NOT IN (SELECT MIN(block) FROM checkpoints GROUP BY block / ?3 ORDER BY 1 DESC LIMIT ?2)",
                    &[&NEWEST, &(SPANS.0 + 1), &SPANS.1],
                )
            }
            Sighting::Rewind(block) => run("DELETE FROM checkpoints WHERE block >= ?1", &[&(block as i64)]),
            Sighting::Stage { id, json } => {
                run("INSERT OR IGNORE INTO artifacts (id, json) VALUES (?1, ?2)", &[&id.0, &json])?;
                run(
                    "DELETE FROM artifacts WHERE place <= (SELECT MAX(place) FROM artifacts) - ?1",
                    &[&MAX_ARTIFACTS],
                )
            }
            Sighting::Set { id, member, json } => run(
                "UPDATE artifacts SET json = json_set(json, '$.' || ?2, json(?3)) WHERE id = ?1",
                &[&id.0, &member, &json],
            ),
            Sighting::Discard(id) => run("DELETE FROM artifacts WHERE id = ?1", &[&id.0]),
        }?)
    }
}

impl Grimoire {
    /// The block and the hash of each, the newest first.
    pub fn checkpoints(&self) -> Result<Vec<(u64, [u8; 32])>> {
        let mut select = self.db.prepare_cached("SELECT block, hash FROM checkpoints ORDER BY block DESC")?;
        select.query_and_then([], |row| Ok((row.get::<_, i64>(0)?.unsigned_abs(), row.get(1)?)))?.collect()
    }

    pub fn checkpoint<T: DeserializeOwned>(&self, block: u64) -> Result<T> {
        let select = "SELECT json FROM checkpoints WHERE block = ?1";
        Ok(serde_json::from_str(&self.db.query_row(select, [block as i64], |row| row.get::<_, String>(0))?)?)
    }

    pub fn artifact<T: DeserializeOwned>(&self, id: EntryId) -> Result<Option<T>> {
        sqlite::json(&self.db, "SELECT json FROM artifacts WHERE id = ?1", [id.0])
    }

    /// Oldest first: all, or those with something still to be done.
    pub fn artifacts<T: DeserializeOwned>(&self, open_only: bool) -> Result<Vec<T>> {
        let mut select = self.db.prepare_cached(match open_only {
            true => {
                "SELECT json FROM artifacts WHERE json ->> 'verdict' IS NULL OR json ->> 'doubted'
                     OR json ->> 'state' IN ('staged', 'unlisted', 'retracting') ORDER BY place"
            }
            false => "SELECT json FROM artifacts ORDER BY place",
        })?;
        select.query_and_then([], |row| Ok(serde_json::from_str(text(row, 0)?)?))?.collect()
    }

    /// Of a probe's last so many verdicts up to a block: how many held, and how many there were.
    pub fn record_of(&self, probe: &str, block: u64, most: usize) -> Result<(u32, u32)> {
        let select = "SELECT COALESCE(SUM(held), 0), COUNT(*) FROM (SELECT json ->> '$.verdict.held' AS held FROM artifacts
            WHERE json ->> '$.artifact.probe' = ?1 AND held IS NOT NULL AND json ->> '$.verdict.block' <= ?3
            ORDER BY place DESC LIMIT ?2)";
        Ok(self
            .db
            .prepare_cached(select)?
            .query_row((probe, most as i64, block as i64), |row| row.try_into())?)
    }

    /// Strangers' entries that came of a death: from a bought Death Archive, or Lethe's bloodstains.
    pub fn strangers_legacies(&self) -> Result<Vec<Knowledge>> {
        let mut legacies = Vec::new();
        let maybe_strangers = format!("from_lethe OR {}", entries::MAYBE_BOUGHT);
        entries::for_each_where(&*self.snapshot()?, &maybe_strangers, |record| {
            if matches!(record.origin.source, Provenance::Marketplace | Provenance::Lethe) {
                let knowledge = record.knowledge()?;
                let is_bloodstain = knowledge
                    .metadata
                    .get("lethe")
                    .is_some_and(|receipt| receipt.contains(r#""bloodstain":true"#));
                legacies.extend(
                    Some(knowledge).filter(|it| is_bloodstain || it.metadata.get("testament").is_some()),
                );
            }
            Ok(())
        })?;
        Ok(legacies)
    }
}
