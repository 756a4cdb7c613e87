//! Change counters, and the incarnation of the database that they belong to.

use anyhow::Result;

use super::{
    db::{Db, Tx, sql},
    meta,
};

/// The namespace's next position. Its row stays locked until `tx` ends, so positions rise in commit order.
pub async fn advance(tx: &mut Tx, namespace: &str) -> Result<u64> {
    sql("INSERT INTO namespaces (name, counter) VALUES ($1, 1)
         ON CONFLICT (name) DO UPDATE SET counter = namespaces.counter + 1 RETURNING counter")
    .bind(namespace)
    .one(tx)
    .await?
    .get("counter")
}

/// Brings a counter up to `position`, unless it is past that.
pub async fn raise(tx: &mut Tx, namespace: &str, position: u64) -> Result<()> {
    let upsert = sql("INSERT INTO namespaces (name, counter) VALUES ($1, $2)
                      ON CONFLICT (name) DO UPDATE SET counter = $2 WHERE namespaces.counter < $2");
    upsert.bind(namespace).bind(position).run(tx).await.map(drop)
}

pub async fn counter(db: &Db, namespace: &str) -> Result<u64> {
    let row = sql("SELECT counter FROM namespaces WHERE name = $1").bind(namespace).optional(db).await?;
    row.map_or(Ok(0), |row| row.get("counter"))
}

/// Names this database's history. A cursor from another incarnation means nothing here.
pub async fn incarnation(db: &Db) -> Result<String> {
    sql("SELECT value FROM meta WHERE key = 'incarnation'").one(db).await?.get("value")
}

fn new_incarnation() -> String {
    format!("{:016x}", u64::from_be_bytes(shared_proto::random()))
}

pub(super) async fn begin_history(db: &Db) -> Result<()> {
    meta::settle(db, "incarnation", &new_incarnation()).await.map(drop)
}

/// Ends every cursor that was given out, since positions may now be used again.
pub async fn reincarnate(tx: &mut Tx) -> Result<()> {
    meta::set(tx, "incarnation", &new_incarnation()).await
}
