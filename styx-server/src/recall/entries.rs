//! The queries on an owner's searchable entries and their copies.

use std::{collections::HashMap, sync::LazyLock};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::Namespace,
    grimoire::{Knowledge, Provenance},
    ids::{Bytes32, EntryId, GolemId, OwnerId},
    time::Timestamp,
};

use super::FOLLOW_JOB;
use crate::{
    backends::db::{Db, Json, Row, Tx, sql},
    jobs,
};

/// Entries that one statement reads by id.
pub const LOOKUP: usize = 32;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub knowledge: Knowledge,
    pub bloodstain: bool,
    pub confirmations: u32,
    pub contradictions: u32,
    pub indexed_at: Timestamp,
}

#[derive(Clone)]
pub struct Copy {
    /// `None` for the clade's.
    pub golem: Option<GolemId>,
    pub provenance: Provenance,
    pub generations: u32,
    pub linked: bool,
    pub expires_at: Option<Timestamp>,
}

/// A golem as a column has it.
pub fn holder(golem: Option<GolemId>) -> String {
    golem.map(|golem| golem.to_string()).unwrap_or_default()
}

impl Copy {
    pub fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            golem: row.get::<String>("golem")?.parse().ok(),
            provenance: row.get("provenance")?,
            generations: row.get("generations")?,
            linked: row.get("linked")?,
            expires_at: row.maybe("expires_at")?,
        })
    }

    pub fn namespace(&self) -> Namespace {
        self.golem.map_or(Namespace::Clade, Namespace::Golem)
    }

    pub fn is_live(&self, backed_up: &[GolemId], now: Timestamp) -> bool {
        self.expires_at.is_none_or(|expiry| now < expiry)
            && (!self.linked || self.golem.is_some_and(|golem| backed_up.contains(&golem)))
    }
}

/// Those of up to [`LOOKUP`] ids that are indexed, with all of their copies.
pub async fn look_up(
    db: &Db,
    owner: OwnerId,
    ids: &[EntryId],
) -> Result<HashMap<EntryId, (Record, Vec<Copy>)>> {
    static SELECT: LazyLock<String> = LazyLock::new(|| {
        let places: Vec<_> = (2..LOOKUP + 2).map(|place| format!("${place}")).collect();
        format!("SELECT c.*, e.record FROM search_copies c JOIN search_entries e ON e.owner = c.owner AND e.id = c.id
                 WHERE c.owner = $1 AND c.id IN ({})", places.join(", "))
    });
    let select =
        (0..LOOKUP).fold(sql(&SELECT).bind(owner), |select, place| select.bind(ids.get(place).copied()));
    let mut found = HashMap::<_, (Record, Vec<Copy>)>::new();
    for row in select.all(db).await? {
        let (id, copy) = (row.get("id")?, Copy::read(&row)?);
        match found.get_mut(&id) {
            Some((_, copies)) => copies.push(copy),
            None => drop(found.insert(id, (row.get::<Json<Record>>("record")?.0, vec![copy]))),
        }
    }
    // Not in SQL, where it would have SQLite read all of the owner's copies in that order.
    found.values_mut().for_each(|(_, copies)| copies.sort_by_key(|copy| std::cmp::Reverse(copy.golem)));
    Ok(found)
}

/// Changes to one owner's entries, in a transaction that holds its turn.
pub struct Editor<'a> {
    pub tx: &'a mut Tx,
    pub owner: OwnerId,
    head: u64,
    entries: u64,
    pub bytes: u64,
}

impl<'a> Editor<'a> {
    pub async fn begin(tx: &'a mut Tx, owner: OwnerId) -> Result<Self> {
        let row = sql("SELECT head, entries, bytes FROM search_owners WHERE owner = $1")
            .bind(owner)
            .optional(&mut *tx)
            .await?;
        let read = |name| row.as_ref().map_or(Ok(0), |row| row.get(name));
        Ok(Self { tx, owner, head: read("head")?, entries: read("entries")?, bytes: read("bytes")? })
    }

    /// The record as JSON, which is what counts against the quota.
    pub async fn find(&mut self, id: EntryId) -> Result<Option<String>> {
        let select = sql("SELECT record FROM search_entries WHERE owner = $1 AND id = $2");
        select
            .bind(self.owner)
            .bind(id)
            .optional(&mut *self.tx)
            .await?
            .map_or(Ok(None), |row| row.maybe("record"))
    }

    /// Writes `new` in place of `old` at the next position, which it gives.
    pub async fn save(&mut self, id: EntryId, old: Option<&str>, new: Option<String>) -> Result<u64> {
        self.head += 1;
        self.entries = (self.entries + u64::from(new.is_some())).saturating_sub(u64::from(old.is_some()));
        self.bytes = (self.bytes + new.as_ref().map_or(0, String::len) as u64)
            .saturating_sub(old.map_or(0, str::len) as u64);
        let upsert = sql("INSERT INTO search_entries (owner, id, position, record) VALUES ($1, $2, $3, $4)
                          ON CONFLICT (owner, id) DO UPDATE SET position = $3, record = $4");
        upsert.bind(self.owner).bind(id).bind(self.head).bind(new).run(self.tx).await?;
        Ok(self.head)
    }

    pub async fn drop_vectors(&mut self, id: EntryId) -> Result<()> {
        sql("DELETE FROM search_vectors WHERE owner = $1 AND id = $2")
            .bind(self.owner)
            .bind(id)
            .run(self.tx)
            .await
            .map(drop)
    }

    /// Takes an entry out of every namespace. `false` if it was in none.
    pub async fn remove(&mut self, id: EntryId) -> Result<bool> {
        let Some(old) = self.find(id).await? else { return Ok(false) };
        sql("DELETE FROM search_copies WHERE owner = $1 AND id = $2")
            .bind(self.owner)
            .bind(id)
            .run(self.tx)
            .await?;
        self.drop_vectors(id).await?;
        self.save(id, Some(&old), None).await.map(|_| true)
    }

    /// Takes out a golem's copy, and the whole entry unless another golem has one. `false` if it had none.
    pub async fn withdraw(&mut self, id: EntryId, golem: GolemId) -> Result<bool> {
        let delete = sql("DELETE FROM search_copies WHERE owner = $1 AND id = $2 AND golem = $3");
        if delete.bind(self.owner).bind(id).bind(golem).run(self.tx).await? == 0 {
            return Ok(false);
        }
        let others = sql("SELECT id FROM search_copies WHERE owner = $1 AND id = $2 AND golem <> ''");
        match others.bind(self.owner).bind(id).optional(&mut *self.tx).await? {
            Some(_) => self.touch(id).await.map(|()| true),
            None => self.remove(id).await,
        }
    }

    /// Gives an entry a new position, so that the store learns which namespaces are left.
    pub async fn touch(&mut self, id: EntryId) -> Result<()> {
        let record = self.find(id).await?;
        self.save(id, record.as_deref(), record.clone()).await.map(drop)
    }

    /// Has the vector store told.
    pub async fn finish(self, now: Timestamp) -> Result<()> {
        if self.head == 0 {
            return Ok(());
        }
        let upsert = sql(
            "INSERT INTO search_owners (owner, generation, head, bytes, entries) VALUES ($1, $2, $3, $4, $5)
                          ON CONFLICT (owner) DO UPDATE SET head = $3, bytes = $4, entries = $5",
        );
        let upsert = upsert.bind(self.owner).bind(Bytes32::random()).bind(self.head);
        upsert.bind(self.bytes).bind(self.entries).run(self.tx).await?;
        jobs::start(self.tx, FOLLOW_JOB, &self.owner.to_string(), now).await
    }
}

/// For an entry that is embedded already, this does nothing.
pub async fn save_vectors(
    tx: &mut Tx,
    owner: OwnerId,
    (id, position): (EntryId, u64),
    model: &str,
    chunks: Vec<u8>,
) -> Result<()> {
    // An entry that has changed since it was read has another position.
    let insert = sql("INSERT INTO search_vectors (owner, id, model, chunks)
                      SELECT owner, id, $4, $5 FROM search_entries WHERE owner = $1 AND id = $2 AND position = $3 ON CONFLICT DO NOTHING");
    insert.bind(owner).bind(id).bind(position).bind(model).bind(chunks).run(tx).await.map(drop)
}
