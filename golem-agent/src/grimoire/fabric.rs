//! The event fabric: the latest events, which commit with what they tell of, for any process to follow.

use rusqlite::Connection;
use shared_proto::{
    ids::GolemId,
    life::{Happening, LifeEvent, Topic},
    time::Timestamp,
};

use super::{Grimoire, text};
use crate::error::Result;

/// How far back a stream can resume: some hours at the default interval.
const KEPT: i64 = 10_000;

fn last(db: &Connection) -> Result<i64> {
    Ok(db.prepare_cached("SELECT COALESCE(MAX(sequence), 0) FROM events")?.query_row([], |row| row.get(0))?)
}

pub(super) fn append(
    db: &Connection,
    events: Vec<Happening>,
    golem_id: GolemId,
    tick: u64,
    at: Timestamp,
) -> Result<()> {
    let mut sequence = last(db)?;
    for what in events {
        sequence += 1;
        let event =
            LifeEvent { sequence: sequence.unsigned_abs(), tick, timestamp: at.millis(), golem_id, what };
        let row = (sequence, event.what.topic().as_str(), serde_json::to_string(&event)?);
        db.prepare_cached("INSERT INTO events VALUES (?1, ?2, ?3)")?.execute(row)?;
    }
    db.prepare_cached("DELETE FROM events WHERE sequence <= ?1")?.execute([sequence - KEPT])?;
    Ok(())
}

impl Grimoire {
    pub fn last_event(&self) -> Result<u64> {
        Ok(last(&self.db)?.unsigned_abs())
    }

    /// Oldest first, of one topic or of all.
    pub fn events_after(&self, sequence: u64, topic: Option<Topic>, limit: u32) -> Result<Vec<LifeEvent>> {
        let mut select = self.db.prepare_cached(
            "SELECT json FROM events WHERE sequence > ?1 AND (?2 IS NULL OR topic = ?2) ORDER BY sequence LIMIT ?3",
        )?;
        let params = (i64::try_from(sequence).unwrap_or(i64::MAX), topic.map(Topic::as_str), limit);
        select.query_and_then(params, |row| Ok(serde_json::from_str(text(row, 0)?)?))?.collect()
    }
}
