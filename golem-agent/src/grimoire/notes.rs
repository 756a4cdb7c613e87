//! What one copy of a Grimoire notes about itself. None of it is knowledge.

use rusqlite::Connection;
use serde::{Serialize, de::DeserializeOwned};

use crate::{error::Result, home::sqlite};

pub(super) fn get<T: DeserializeOwned + Default>(db: &Connection, name: &str) -> Result<T> {
    Ok(sqlite::json(db, "SELECT json FROM notes WHERE name = ?1", [name])?.unwrap_or_default())
}

pub(super) fn set(db: &Connection, name: &str, value: &impl Serialize) -> Result<()> {
    set_json(db, name, &serde_json::to_string(value)?)
}

pub(super) fn set_json(db: &Connection, name: &str, json: &str) -> Result<()> {
    let upsert =
        "INSERT INTO notes VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET json = ?2 WHERE json <> ?2";
    db.prepare_cached(upsert)?.execute([name, json])?;
    Ok(())
}
