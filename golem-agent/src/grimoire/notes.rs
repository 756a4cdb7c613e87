//! What one copy of a Grimoire notes about itself. None of it is knowledge.

use rusqlite::{Connection, OptionalExtension};
use serde::{Serialize, de::DeserializeOwned};

use crate::error::Result;

pub(super) fn get<T: DeserializeOwned + Default>(db: &Connection, name: &str) -> Result<T> {
    let mut select = db.prepare_cached("SELECT json FROM notes WHERE name = ?1")?;
    let json: Option<String> = select.query_row([name], |row| row.get(0)).optional()?;
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default())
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
