//! What was done in each account, for its owner to read. An event commits with what it records.

use std::{fmt::Display, time::Duration};

use anyhow::Result;
use shared_proto::{
    api::AuditEvent,
    ids::{GolemId, OwnerId},
    time::{Timestamp, days},
};

use crate::backends::db::{Db, Row, Tx, sql};

/// A year, and time to look back on it.
const RETENTION: Duration = days(400);

#[derive(Debug, Clone, Copy)]
pub enum Actor {
    Owner,
    Recovery,
    Golem(GolemId),
    Operator,
    Server,
}

/// Who acts, in whose account, and when.
#[derive(Debug, Clone, Copy)]
pub struct Deed {
    pub owner: OwnerId,
    pub actor: Actor,
    pub at: Timestamp,
}

impl Deed {
    pub async fn record(self, tx: &mut Tx, action: &'static str, subject: impl Display) -> Result<()> {
        let (actor, golem) = match self.actor {
            Actor::Owner => ("owner", None),
            Actor::Recovery => ("recovery", None),
            Actor::Golem(golem) => ("golem", Some(golem)),
            Actor::Operator => ("operator", None),
            Actor::Server => ("server", None),
        };
        let insert = sql(
            "INSERT INTO audit_log (owner, at, actor, golem, action, subject) VALUES ($1, $2, $3, $4, $5, $6)",
        );
        let insert = insert
            .bind(self.owner)
            .bind(self.at)
            .bind(actor)
            .bind(golem)
            .bind(action)
            .bind(subject.to_string());
        insert.run(tx).await.map(drop)
    }
}

/// Up to `limit` events from before `position`, newest first, each with its own position.
pub async fn events(db: &Db, owner: OwnerId, position: u64, limit: u32) -> Result<Vec<(u64, AuditEvent)>> {
    let select = sql("SELECT id, at, actor, golem, action, subject FROM audit_log
         WHERE owner = $1 AND id < $2 ORDER BY id DESC LIMIT $3");
    let read = |row: &Row| {
        let event = AuditEvent {
            at: row.get("at")?,
            actor: row.get("actor")?,
            golem: row.maybe("golem")?,
            action: row.get("action")?,
            subject: row.get("subject")?,
        };
        Ok((row.get("id")?, event))
    };
    select.bind(owner).bind(position).bind(limit).all(db).await?.iter().map(read).collect()
}

pub async fn erase(tx: &mut Tx, owner: OwnerId) -> Result<()> {
    sql("DELETE FROM audit_log WHERE owner = $1").bind(owner).run(tx).await.map(drop)
}

pub async fn purge(db: &Db, now: Timestamp) -> Result<()> {
    db.write(sql("DELETE FROM audit_log WHERE at < $1").bind(now - RETENTION)).await.map(drop)
}
