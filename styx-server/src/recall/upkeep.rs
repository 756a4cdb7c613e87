//! What an index holds, and how entries leave it: by removal, by expiry, or with their account.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use shared_proto::{
    api::{IndexStatus, MAX_UNINDEXED, PageParams, Revision, RevisionPage, Unindex, Unindexed},
    ids::{Bytes32, EntryId, GolemId, OwnerId},
    time::{Timestamp, days},
};

use super::{
    FOLLOW_JOB, Recall,
    activity::{self, Counts},
    entries::Editor,
    follow::{Effort, tenant},
};
use crate::{
    backends::{
        db::{Sql, Tx, sql},
        namespaces,
    },
    http::{ApiError, ApiResult, Pager},
    identity::Caller,
    jobs::{self, Next},
    vault,
};

const FEEDBACK_WINDOW: Duration = days(7);
/// Copies that one commit lets expire.
const BATCH: u32 = 500;

/// From a golem's copies `c` that have not expired, nor have the clade's of them. It takes `$1` to `$4`.
macro_rules! whole_copies {
    ($columns:literal, $rest:literal) => {
        sql(concat!("SELECT ", $columns, " FROM search_copies c WHERE c.owner = $1 AND c.golem = $2
                AND (c.expires_at IS NULL OR c.expires_at > $3) AND c.linked <= $4
                AND (c.promoted = 0 OR EXISTS (SELECT 1 FROM search_copies k WHERE k.owner = c.owner AND k.id = c.id
                     AND k.golem = '' AND (k.expires_at IS NULL OR k.expires_at > $3))) ", $rest))
    };
}

impl Recall {
    async fn of_caller(&self, select: Sql, caller: &Caller) -> Result<Sql> {
        let (now, backed_up) =
            (self.clock.now(), vault::backed_up(&self.db, caller.owner(), self.clock.now()).await?);
        Ok(select
            .bind(caller.owner())
            .bind(caller.golem())
            .bind(now)
            .bind(caller.golem().is_some_and(|golem| backed_up.contains(&golem))))
    }

    pub(super) async fn status(&self, caller: &Caller) -> Result<IndexStatus> {
        let owner = caller.owner();
        let row =
            sql("SELECT entries FROM search_owners WHERE owner = $1").bind(owner).optional(&self.db).await?;
        let entries = row.map_or(Ok(0), |row| row.get::<u64>("entries"))?;
        let mut unembedded: u64 = 0;
        // No model is loaded for a golem that only looks whether there is an index.
        let model = if entries > 0 { self.models.at_hand().await } else { self.models.loaded() };
        if let Some(model) = &model {
            self.embed_some(owner, model, Effort::Slight).await?;
            let embedded = self.head(&tenant(owner, Some(model))).await?.map_or(0, |mark| mark.embedded);
            let select = sql(
                "SELECT COUNT(*) AS n FROM search_entries WHERE owner = $1 AND position > $2 AND record IS NOT NULL",
            );
            unembedded = select.bind(owner).bind(embedded).one(&self.db).await?.get("n")?;
        }
        let own = self
            .of_caller(whole_copies!("COUNT(*) AS n", ""), caller)
            .await?
            .one(&self.db)
            .await?
            .get("n")?;
        Ok(IndexStatus {
            incarnation: namespaces::incarnation(&self.db).await?,
            entries,
            own,
            unembedded,
            model: model.map(|model| model.space.model.clone()),
        })
    }

    pub(super) async fn revisions(&self, caller: &Caller, params: &PageParams) -> ApiResult<RevisionPage> {
        let pager = Pager::new(&self.db, params.limit, params.cursor.as_deref()).await?;
        let select = self
            .of_caller(
                whole_copies!(
                    "c.id, c.revision, c.position",
                    "AND c.position > $5 ORDER BY c.position LIMIT $6"
                ),
                caller,
            )
            .await?;
        let rows = select.bind(pager.position.unwrap_or(0)).bind(pager.wanted()).all(&self.db).await?;
        let read = rows.iter().map(|row| {
            Ok((row.get("position")?, Revision { id: row.get("id")?, revision: row.maybe("revision")? }))
        });
        let (items, next_cursor) = pager.finish(read.collect::<Result<_>>()?);
        Ok(RevisionPage { items, next_cursor })
    }

    /// Any of the owner's golems may, as any may make its siblings forget.
    pub(super) async fn remove(
        &self,
        caller: &Caller,
        Unindex { ids, own_only }: &Unindex,
    ) -> ApiResult<Unindexed> {
        if ids.len() > MAX_UNINDEXED {
            return Err(ApiError::invalid(format!("at most {MAX_UNINDEXED} entries are removed at once")));
        }
        let (mut tx, mut removed) = (self.db.begin_for(caller.owner()).await?, 0);
        let mut editor = Editor::begin(&mut tx, caller.owner()).await?;
        for id in ids {
            removed += u64::from(match caller.golem().filter(|_| *own_only) {
                Some(golem) => editor.withdraw(*id, golem).await?,
                None => editor.remove(*id).await?,
            });
        }
        editor.finish(self.clock.now()).await?;
        activity::record(
            &mut tx,
            caller.owner(),
            caller.golem(),
            &Counts::of("removed", removed),
            self.clock.now(),
        )
        .await?;
        tx.commit().await?;
        Ok(Unindexed { removed })
    }

    /// Deletes the copies that have expired, and what else is too old to keep.
    pub async fn sweep(&self) -> Result<()> {
        for owner in self.owners().await? {
            while self.expire(owner).await? {}
        }
        self.db
            .write(sql("DELETE FROM augments WHERE at < $1").bind(self.clock.now() - FEEDBACK_WINDOW))
            .await?;
        self.db
            .write(
                sql("DELETE FROM activity WHERE day < $1")
                    .bind((self.clock.now() - activity::RETENTION).day()),
            )
            .await
            .map(drop)
    }

    async fn owners(&self) -> Result<Vec<OwnerId>> {
        sql("SELECT owner FROM search_owners")
            .all(&self.db)
            .await?
            .iter()
            .map(|row| row.get("owner"))
            .collect()
    }

    /// `false` if there was nothing to do.
    async fn expire(&self, owner: OwnerId) -> Result<bool> {
        let now = self.clock.now();
        let due = || {
            sql("SELECT id, golem FROM search_copies c WHERE owner = $1 AND (expires_at <= $2 OR (linked = 1 AND NOT EXISTS (
                              SELECT 1 FROM vault_entries b WHERE b.owner = c.owner AND b.golem = c.golem AND b.type = 'grimoire_bundle'
                              AND (b.expires_at IS NULL OR b.expires_at > $2)))) LIMIT $3").bind(owner).bind(now).bind(BATCH)
        };
        if due().all(&self.db).await?.is_empty() {
            return Ok(false);
        }
        let (mut tx, mut expired) =
            (self.db.begin_for(owner).await?, BTreeMap::<Option<GolemId>, u64>::new());
        let rows = due().all(&mut tx).await?;
        let mut editor = Editor::begin(&mut tx, owner).await?;
        for row in rows {
            let (id, golem): (EntryId, String) = (row.get("id")?, row.get("golem")?);
            *expired.entry(golem.parse().ok()).or_default() += 1;
            sql("DELETE FROM search_copies WHERE owner = $1 AND id = $2 AND golem = $3")
                .bind(owner)
                .bind(id)
                .bind(golem)
                .run(editor.tx)
                .await?;
            if sql("SELECT id FROM search_copies WHERE owner = $1 AND id = $2")
                .bind(owner)
                .bind(id)
                .optional(&mut *editor.tx)
                .await?
                .is_some()
            {
                editor.touch(id).await?;
            } else {
                editor.remove(id).await?;
            }
        }
        editor.finish(now).await?;
        for (golem, count) in expired {
            activity::record(&mut tx, owner, golem, &Counts::of("expired", count), now).await?;
        }
        tx.commit().await.map(|()| true)
    }

    /// Makes every owner's index again from the database, embedding what lacks vectors from this model, and drops
    /// those of other models. Gives the number of owners and of entries.
    pub async fn reindex(&self) -> Result<(u64, u64)> {
        let (model, owners) = (self.models.needed().await?, self.owners().await?);
        for owner in &owners {
            self.db
                .write(
                    sql("UPDATE search_owners SET generation = $2 WHERE owner = $1")
                        .bind(*owner)
                        .bind(Bytes32::random()),
                )
                .await?;
            while let Next::Again(_) = self.run_follow_job(&owner.to_string()).await? {}
            tracing::info!(%owner, "indexed again");
        }
        // With no model set, the others may only be turned off for now.
        if let Some(space) = model.map(|model| model.space.clone()) {
            self.store.keep_only(&space).await?;
            let mut tx = self.db.begin().await?;
            for delete in [
                "DELETE FROM search_models WHERE model <> $1",
                "DELETE FROM search_vectors WHERE model <> $1",
            ] {
                sql(delete).bind(&*space.model).run(&mut tx).await?;
            }
            tx.commit().await?;
        }
        let entries =
            sql("SELECT COUNT(*) AS n FROM search_entries WHERE record IS NOT NULL").one(&self.db).await?;
        Ok((owners.len() as u64, entries.get("n")?))
    }
}

/// Deletes all that an owner has indexed, with a job to clear the vector store.
pub async fn erase(tx: &mut Tx, owner: OwnerId, now: Timestamp) -> Result<()> {
    if sql("DELETE FROM search_owners WHERE owner = $1").bind(owner).run(tx).await? > 0 {
        jobs::start(tx, FOLLOW_JOB, &owner.to_string(), now).await?;
    }
    for delete in [
        "DELETE FROM search_entries WHERE owner = $1",
        "DELETE FROM search_copies WHERE owner = $1",
        "DELETE FROM search_vectors WHERE owner = $1",
        "DELETE FROM search_models WHERE owner = $1",
        "DELETE FROM augments WHERE owner = $1",
        "DELETE FROM activity WHERE owner = $1",
    ] {
        sql(delete).bind(owner).run(tx).await?;
    }
    Ok(())
}
