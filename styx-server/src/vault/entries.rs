//! The queries on `vault_entries`.

use super::quota;
use anyhow::Result;
use shared_proto::{
    api::{LatestParams, ListParams, VaultEntry},
    ids::{GolemId, ObjectId, OwnerId},
    sealed::ObjectType,
    time::Timestamp,
};

use crate::{
    backends::{
        db::{Db, Row, Target, Tx, sql},
        namespaces,
    },
    http::{ApiError, ApiResult},
    identity::{Caller, Owner},
};

/// A `SELECT` of all that [`Stored::read`] needs, from `vault_entries e`.
macro_rules! select_entries {
    ($($rest:literal),+) => {
        crate::backends::db::sql(concat!(
            "SELECT owner, id, golem, type, position, epoch, sequence, size, sha256, ttl, created_at, expires_at,
                    renew, pinned, damaged, blob_key FROM vault_entries e ",
            $($rest),+
        ))
    };
}
pub(super) use select_entries;

/// Of the owner `$1`, and of the golem `$2` and the type `$3` where those are given. A statement that allowed for either
/// being null could use neither's index.
macro_rules! select_filtered {
    ($filter:expr, $rest:literal) => {
        match ($filter.golem, $filter.object_type) {
            (Some(_), Some(_)) => select_entries!("WHERE owner = $1 AND golem = $2 AND type = $3 ", $rest),
            (None, Some(_)) => select_entries!("WHERE owner = $1 AND type = $3 ", $rest),
            (_, None) => select_entries!(
                "WHERE owner = $1 AND ($2 IS NULL OR golem = $2) AND type <> 'clade_batch' ",
                $rest
            ),
        }
    };
}

/// An entry with what its owner is not shown.
#[derive(Clone)]
pub struct Stored {
    pub owner: OwnerId,
    pub position: u64,
    /// `None` if the bytes are in the row.
    pub blob_key: Option<String>,
    pub entry: VaultEntry,
}

impl Stored {
    pub fn read(row: &Row, now: Timestamp) -> Result<Self> {
        let expires_at: Option<Timestamp> = row.maybe("expires_at")?;
        Ok(Self {
            owner: row.get("owner")?,
            position: row.get("position")?,
            blob_key: row.maybe("blob_key")?,
            entry: VaultEntry {
                id: row.get("id")?,
                golem: row.get("golem")?,
                object_type: row.get("type")?,
                epoch: row.get("epoch")?,
                sequence: row.get("sequence")?,
                size: row.get("size")?,
                sha256: row.get("sha256")?,
                created_at: row.get("created_at")?,
                ttl: row.maybe("ttl")?,
                expires_at,
                expired: expires_at.is_some_and(|expiry| expiry <= now),
                renew: row.get("renew")?,
                pinned: row.get("pinned")?,
                damaged: row.get("damaged")?,
            },
        })
    }
}

pub fn missing(id: ObjectId) -> ApiError {
    ApiError::not_found(format!("Vault entry {id}"))
}

pub async fn find(
    on: impl Into<Target<'_>>,
    owner: OwnerId,
    id: ObjectId,
    now: Timestamp,
) -> Result<Option<Stored>> {
    let row = select_entries!("WHERE owner = $1 AND id = $2").bind(owner).bind(id).optional(on).await?;
    row.map(|row| Stored::read(&row, now)).transpose()
}

pub async fn get(db: &Db, caller: &Caller, id: ObjectId, now: Timestamp) -> ApiResult<Stored> {
    find(db, caller.owner(), id, now).await?.ok_or_else(|| missing(id))
}

pub async fn latest(
    db: &Db,
    caller: &Caller,
    filter: &LatestParams,
    now: Timestamp,
) -> Result<Option<Stored>> {
    let select = select_filtered!(
        filter,
        "AND (expires_at IS NULL OR expires_at > $4) ORDER BY position DESC LIMIT 1"
    );
    let row = select
        .bind(caller.owner())
        .bind(filter.golem)
        .bind(filter.object_type)
        .bind(now)
        .optional(db)
        .await?;
    row.map(|row| Stored::read(&row, now)).transpose()
}

/// Up to `limit` entries from before `position`, newest first.
pub async fn list(
    db: &Db,
    caller: &Caller,
    filter: &ListParams,
    position: u64,
    limit: u32,
    now: Timestamp,
) -> Result<Vec<Stored>> {
    let select = select_filtered!(
        filter,
        "AND created_at >= $4 AND created_at < $5 AND position < $6 ORDER BY position DESC LIMIT $7"
    )
    .bind(caller.owner())
    .bind(filter.golem)
    .bind(filter.object_type)
    .bind(filter.since.unwrap_or(Timestamp::MIN))
    .bind(filter.until.unwrap_or(Timestamp::MAX))
    .bind(position)
    .bind(limit);
    select.all(db).await?.iter().map(|row| Stored::read(row, now)).collect()
}

pub async fn insert(
    tx: &mut Tx,
    owner: OwnerId,
    entry: &VaultEntry,
    blob_key: Option<String>,
    bytes: Option<Vec<u8>>,
) -> Result<()> {
    let position = next_position(tx, owner).await?;
    quota::count_stored(tx, owner, entry.size.try_into()?).await?;
    sql("INSERT INTO vault_entries (owner, id, golem, type, position, epoch, sequence, size, sha256, ttl,
                                    created_at, expires_at, renew, blob_key, bytes)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)")
    .bind(owner)
    .bind(entry.id)
    .bind(entry.golem)
    .bind(entry.object_type)
    .bind(position)
    .bind(entry.epoch)
    .bind(entry.sequence)
    .bind(entry.size)
    .bind(entry.sha256)
    .bind(entry.ttl)
    .bind(entry.created_at)
    .bind(entry.expires_at)
    .bind(entry.renew)
    .bind(blob_key)
    .bind(bytes)
    .run(tx)
    .await
    .map(drop)
}

async fn next_position(tx: &mut Tx, owner: OwnerId) -> Result<u64> {
    namespaces::advance(tx, &format!("vault:{owner}")).await
}

/// For an entry that was inserted out of turn: what its golem sealed after it stays later.
pub async fn put_later_ones_after(tx: &mut Tx, owner: OwnerId, entry: &VaultEntry) -> Result<()> {
    let later = sql(
        "SELECT id FROM vault_entries WHERE owner = $1 AND golem = $2 AND type = $3 AND sequence > $4 ORDER BY position",
    );
    for row in
        later.bind(owner).bind(entry.golem).bind(entry.object_type).bind(entry.sequence).all(&mut *tx).await?
    {
        let update = sql("UPDATE vault_entries SET position = $3 WHERE owner = $1 AND id = $2");
        update
            .bind(owner)
            .bind(row.get::<ObjectId>("id")?)
            .bind(next_position(tx, owner).await?)
            .run(tx)
            .await?;
    }
    Ok(())
}

pub async fn inline_bytes(db: &Db, stored: &Stored) -> Result<Option<Vec<u8>>> {
    let select = sql("SELECT bytes FROM vault_entries WHERE owner = $1 AND id = $2");
    let row = select.bind(stored.owner).bind(stored.entry.id).optional(db).await?;
    row.map_or(Ok(None), |row| row.maybe("bytes"))
}

/// Saves a changed expiry and blob key.
pub async fn save_extension(tx: &mut Tx, stored: &Stored) -> Result<()> {
    let update = sql("UPDATE vault_entries SET expires_at = $3, blob_key = $4 WHERE owner = $1 AND id = $2");
    let update = update.bind(stored.owner).bind(stored.entry.id).bind(stored.entry.expires_at);
    update.bind(stored.blob_key.clone()).run(tx).await.map(drop)
}

pub async fn set_renewal(db: &Db, owner: &Owner, id: ObjectId, renew: bool, now: Timestamp) -> Result<()> {
    let mut tx = db.begin_for(owner.id()).await?;
    let update = sql("UPDATE vault_entries SET renew = $3, pinned = $3 WHERE owner = $1 AND id = $2");
    if update.bind(owner.id()).bind(id).bind(renew).run(&mut tx).await? == 1 {
        owner
            .caller()
            .deed(now)
            .record(&mut tx, if renew { "renewal_on" } else { "renewal_off" }, id)
            .await?;
    }
    tx.commit().await
}

/// `false` if the entry has gone or moved to another blob since it was read, so that the finding is moot.
pub async fn set_damaged(db: &Db, stored: &Stored, damaged: bool) -> Result<bool> {
    let update = sql(
        "UPDATE vault_entries SET damaged = $4 WHERE owner = $1 AND id = $2 AND COALESCE(blob_key, '') = $3",
    );
    let key = stored.blob_key.as_deref().unwrap_or_default();
    Ok(db.write(update.bind(stored.owner).bind(stored.entry.id).bind(key).bind(damaged)).await? == 1)
}

pub async fn delete(tx: &mut Tx, stored: &Stored) -> Result<()> {
    super::log::note_deletion(tx, stored).await?;
    quota::count_stored(tx, stored.owner, -i64::try_from(stored.entry.size)?).await?;
    let delete = sql("DELETE FROM vault_entries WHERE owner = $1 AND id = $2");
    delete.bind(stored.owner).bind(stored.entry.id).run(tx).await.map(drop)
}

/// The owner's golems that have a bundle that has not expired.
pub async fn backed_up(on: impl Into<Target<'_>>, owner: OwnerId, now: Timestamp) -> Result<Vec<GolemId>> {
    let select = sql("SELECT golem FROM golems g WHERE owner = $1 AND EXISTS (SELECT 1 FROM vault_entries e
        WHERE e.owner = g.owner AND e.golem = g.golem AND e.type = $2 AND (e.expires_at IS NULL OR e.expires_at > $3))");
    select
        .bind(owner)
        .bind(ObjectType::Bundle)
        .bind(now)
        .all(on)
        .await?
        .iter()
        .map(|row| row.get("golem"))
        .collect()
}
