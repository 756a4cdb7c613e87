//! Lethe's part in sweeping, auditing and erasing an account.

use std::time::Duration;

use anyhow::Result;
use shared_proto::{
    api::NoteState,
    ids::{LineageHash, OwnerId},
    time::{Timestamp, days},
};

use super::{
    Lethe,
    defences::LIFE,
    entries::{self, Stored},
    income,
    index::INDEX_JOB,
    lineages,
    publish::RELEASE_JOB,
    review,
};
use crate::{
    backends::db::{Tx, sql},
    jobs,
};

/// So that a golem which was revoked, or whose owner has lost its score, reads no leak that comes later.
const KEY_LIFE: Duration = days(30);
/// How long an entry's row outlasts it, so that every store learns that it has gone.
const GRACE: Duration = days(30);
const BATCH: u32 = 200;

/// An owner's lineage, found before the transaction that erases its account. `None` if Lethe has no members.
pub struct Leaver(Option<LineageHash>);

impl Leaver {
    /// Withdraws its entries, and makes what they earned its credit. Its votes and sanctions stay, under its hash.
    pub async fn erase(self, tx: &mut Tx, owner: OwnerId, now: Timestamp) -> Result<()> {
        sql("DELETE FROM lethe_readers WHERE owner = $1").bind(owner).run(tx).await?;
        sql("DELETE FROM lethe_subscriptions WHERE owner = $1").bind(owner).run(tx).await?;
        let Some(hash) = self.0 else { return Ok(()) };
        if sql("UPDATE lethe_lineages SET due = due WHERE lineage = $1").bind(hash).run(tx).await? == 1 {
            income::pay_out(tx, owner, hash, now).await?;
            let select =
                sql("SELECT * FROM lethe_entries WHERE lineage = $1 AND sealed IS NOT NULL").bind(hash);
            entries::withdraw_all(tx, select, false, now).await?;
            sql("DELETE FROM lethe_appeals WHERE lineage = $1").bind(hash).run(tx).await?;
        }
        Ok(())
    }
}

impl Lethe {
    pub(super) async fn is_unused(&self) -> Result<bool> {
        Ok(sql("SELECT lineage FROM lethe_lineages LIMIT 1").optional(&self.db).await?.is_none())
    }

    pub async fn leaver(&self, owner: OwnerId) -> Result<Leaver> {
        Ok(Leaver(if self.is_unused().await? { None } else { Some(self.keys().await?.lineage(owner)) }))
    }

    /// Ends an entry whose year is over, and takes its votes off their voters' counts.
    async fn expire(&self, entry: &Stored) -> Result<()> {
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        let rows = sql("SELECT voter FROM lethe_votes WHERE entry = $1").bind(entry.id).all(&mut tx).await?;
        let mut touched = rows
            .iter()
            .map(|row| row.get("voter"))
            .chain([Ok(entry.lineage)])
            .collect::<Result<Vec<LineageHash>>>()?;
        touched.sort();
        for hash in touched {
            let mut lineage = lineages::lock(&mut tx, hash).await?;
            let delete =
                sql("DELETE FROM lethe_votes WHERE entry = $1 AND voter = $2").bind(entry.id).bind(hash);
            lineage.votes = lineage.votes.saturating_sub(delete.run(&mut tx).await?);
            lineage.save(&mut tx).await?;
        }
        // It may have been published anew meanwhile.
        if entries::find(&mut tx, entry.id).await?.is_some_and(|now| now.published_at == entry.published_at) {
            entries::end(&mut tx, entry, NoteState::Expired, true, now).await?;
            review::start(&mut tx, entry.lineage, now).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    pub async fn sweep(&self) -> Result<()> {
        let now = self.clock.now();
        self.db.write(sql("DELETE FROM lethe_pulses WHERE until < $1").bind(now - days(7))).await?;
        let ended = sql("DELETE FROM lethe_subscriptions WHERE sealed IS NULL AND created_at < $1");
        self.db.write(ended.bind(now - days(1))).await?;
        if self.is_unused().await? {
            return Ok(());
        }
        let due = || {
            sql(
                "SELECT * FROM lethe_entries WHERE published_at <= $1 AND state NOT IN ('expired', 'removed') LIMIT $2",
            )
        };
        while let rows = due().bind(now - LIFE).bind(BATCH).all(&self.db).await?
            && !rows.is_empty()
        {
            for row in &rows {
                self.expire(&Stored::read(row)?).await?;
            }
        }
        self.db
            .write(
                sql("DELETE FROM lethe_entries WHERE published_at <= $1 AND state = 'expired'")
                    .bind(now - LIFE - GRACE),
            )
            .await?;
        self.db.write(sql("DELETE FROM lethe_log WHERE at <= $1").bind(now - LIFE)).await?;
        // Votes change their weight, or become void, with no new vote on the lineage that they are about.
        let doubted = sql("SELECT lineage FROM lethe_entries WHERE state = 'suppressed'
             UNION SELECT lineage FROM lethe_entries WHERE id IN (SELECT entry FROM lethe_votes WHERE confirms = 0)");
        let rows = doubted.all(&self.db).await?;
        let hashes = rows.iter().map(|row| row.get("lineage")).collect::<Result<Vec<LineageHash>>>()?;
        self.review(&hashes).await?;
        for domain in self.domains().await?.into_iter().filter(|domain| domain.position > 0) {
            if domain.rotated_at.is_some_and(|time| now >= time + KEY_LIFE) {
                self.rotate(Some(&domain.name)).await?;
            }
            let mut tx = self.db.begin().await?;
            let start =
                sql("UPDATE lethe_domains SET rotated_at = $2 WHERE name = $1 AND rotated_at IS NULL");
            start.bind(domain.name.clone()).bind(now).run(&mut tx).await?;
            jobs::start_if_missing(&mut tx, INDEX_JOB, domain.name.as_str(), now).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Opens every entry, and describes each fault.
    pub async fn audit(&self) -> Result<Vec<String>> {
        let stuck = sql("SELECT id FROM lethe_entries e WHERE state = 'waiting'
             AND NOT EXISTS (SELECT 1 FROM jobs WHERE kind = $1 AND key = e.id)");
        let (mut faults, mut after) = (Vec::new(), String::new());
        for row in stuck.bind(RELEASE_JOB).all(&self.db).await? {
            faults.push(format!(
                "the Lethe entry {} waits, and no job will publish it",
                row.get::<String>("id")?
            ));
        }
        let page = || sql("SELECT * FROM lethe_entries WHERE id > $1 ORDER BY id LIMIT $2");
        while let rows = page().bind(&*after).bind(BATCH).all(&self.db).await?
            && let Some(last) = rows.last()
        {
            after = last.get("id")?;
            for row in &rows {
                let damage = Stored::read(row)?.text(self.keys().await?).err();
                faults.extend(damage.map(|error| format!("{error}; `admin remove-from-lethe` ends it")));
            }
        }
        Ok(faults)
    }
}
