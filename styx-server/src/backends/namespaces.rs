//! Change counters, and the incarnation of the database that they belong to.

use anyhow::Result;

use super::db::{Db, Tx, sql};

/// The namespace's next position. Its row stays locked until `tx` ends, so positions rise in commit order.
pub async fn advance(tx: &mut Tx, namespace: &str) -> Result<u64> {
    sql("INSERT INTO namespaces (name, counter) VALUES ($1, 1)
         ON CONFLICT (name) DO UPDATE SET counter = namespaces.counter + 1 RETURNING counter")
    .bind(namespace)
    .one(tx)
    .await?
    .get("counter")
}

/// Names this database's history. A cursor from another incarnation means nothing here.
pub async fn incarnation(db: &Db) -> Result<String> {
    sql("SELECT value FROM meta WHERE key = 'incarnation'").one(db).await?.get("value")
}

pub(super) async fn begin_history(db: &Db) -> Result<()> {
    let incarnation = format!("{:016x}", u64::from_be_bytes(shared_proto::random()));
    let insert = "INSERT INTO meta (key, value) VALUES ('incarnation', $1) ON CONFLICT DO NOTHING";
    db.write(sql(insert).bind(incarnation)).await.map(drop)
}
