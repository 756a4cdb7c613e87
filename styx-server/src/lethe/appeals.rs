//! Appeals, and what else an arbiter does: removing an entry, and suspending a lineage.

use anyhow::{Context, Result};
use shared_proto::{
    api::{
        Appeal, AppealPage, AppealState, Code, DisputeParams, LineageStanding, MAX_REMARK_BYTES, Measure,
        NewAppeal, NoteState, Ruling, Sanction,
    },
    ids::{AppealId, LetheId, LineageHash, OwnerId},
};

use super::{
    Lethe, check_words, conflict,
    entries::{self, Stored},
    hour, lineages, log, review,
};
use crate::{
    backends::db::{Row, Target, sql},
    http::{ApiError, ApiResult, Pager},
    identity::{Caller, Wallet},
};

/// What an arbiter is shown with an appeal, and so what upholding it clears.
async fn in_question(
    on: impl Into<Target<'_>>,
    lineage: LineageHash,
    entry: Option<LetheId>,
) -> Result<Vec<Stored>> {
    let select = sql(
        "SELECT * FROM lethe_entries WHERE lineage = $1 AND state = 'suppressed' AND id = COALESCE($2, id)
         ORDER BY id LIMIT 50",
    );
    select.bind(lineage).bind(entry).all(on).await?.iter().map(Stored::read).collect()
}

impl Lethe {
    async fn read_appeal(&self, row: &Row) -> Result<Appeal> {
        let (id, lineage, entry): (AppealId, _, _) =
            (row.get("id")?, row.get("lineage")?, row.maybe("entry")?);
        let text = self
            .keys()
            .await?
            .common
            .open(&id.0, &row.get::<Vec<u8>>("sealed")?)
            .context("an appeal is damaged")?;
        let state = row.get("state")?;
        let evidence = if state == AppealState::Open {
            self.views(&in_question(&self.db, lineage, entry).await?).await?
        } else {
            Vec::new()
        };
        Ok(Appeal { id, lineage, entry, text, state, reason: row.maybe("reason")?, evidence })
    }

    pub(super) async fn appeal(
        &self,
        owner: OwnerId,
        NewAppeal { entry, text }: NewAppeal,
    ) -> ApiResult<Appeal> {
        check_words("appeal", &text, MAX_REMARK_BYTES, &self.known(owner).await?)?;
        let keys = self.keys().await?;
        let (mut tx, now, hash) = (self.db.begin().await?, self.clock.now(), keys.lineage(owner));
        let lineage = lineages::lock(&mut tx, hash).await?;
        let (matter, line) = match entry {
            Some(id) => {
                let entry = entries::find(&mut tx, id).await?.filter(|entry| entry.lineage == hash);
                let entry = entry.ok_or_else(|| entries::missing(id))?;
                if entry.state != NoteState::Suppressed {
                    return Err(conflict(format!("the entry is {}, not suppressed", entry.state)));
                }
                (id.to_string(), log::line(Measure::Appealed, "Against an entry's suppression").about(&entry))
            }
            None => {
                let sanction =
                    lineage.sanction(now).ok_or_else(|| conflict("this lineage is under no sanction"))?;
                // A warning or a throttle comes and goes, so it can be appealed against once a month.
                let since = match lineage.suspended_until.filter(|_| sanction > Sanction::Throttle) {
                    Some(until) => until.to_string(),
                    None => now.month(),
                };
                (since, log::line(Measure::Appealed, format!("Against its {sanction}")).befalling(hash))
            }
        };
        let id = AppealId::new(hour(now));
        let insert = sql("INSERT INTO lethe_appeals (id, lineage, entry, matter, sealed, state) VALUES ($1, $2, $3, $4, $5, 'open')
             ON CONFLICT DO NOTHING RETURNING *");
        let insert = insert.bind(id).bind(hash).bind(entry).bind(matter).bind(keys.common.seal(&id.0, &text));
        let row = insert
            .optional(&mut tx)
            .await?
            .ok_or_else(|| conflict("this has been appealed against already"))?;
        line.write(&mut tx, now).await?;
        tx.commit().await?;
        Ok(self.read_appeal(&row).await?)
    }

    pub(super) async fn appeals(&self, caller: &Caller, params: &DisputeParams) -> ApiResult<AppealPage> {
        let pager = Pager::new(&self.db, params.limit, params.cursor.as_deref()).await?;
        let select = if params.to_decide == Some(true) {
            self.reputations.check_arbiter(caller).await?;
            sql(
                "SELECT * FROM lethe_appeals WHERE (lineage <> $1 OR $4 = 1) AND state = 'open' AND place < $2 ORDER BY place DESC LIMIT $3",
            )
        } else {
            sql("SELECT * FROM lethe_appeals WHERE lineage = $1 AND place < $2 ORDER BY place DESC LIMIT $3")
        };
        let select =
            select.bind(self.keys().await?.lineage(caller.owner())).bind(pager.position.unwrap_or(u64::MAX));
        let select = select.bind(pager.wanted()).bind(self.reputations.identity.is_operator(caller));
        let mut read = Vec::new();
        for row in select.all(&self.db).await? {
            read.push((row.get("place")?, self.read_appeal(&row).await?));
        }
        let (items, next_cursor) = pager.finish(read);
        Ok(AppealPage { items, next_cursor })
    }

    async fn check_arbiter(&self, arbiter: &Wallet, reason: &str) -> ApiResult<()> {
        self.reputations.check_arbiter(arbiter.caller()).await?;
        check_words("reason", reason, MAX_REMARK_BYTES, &self.known(arbiter.id()).await?)
    }

    /// Upheld, it clears the entry, or those shown, of the votes against it, and takes back a suspension.
    pub(super) async fn rule(
        &self,
        arbiter: &Wallet,
        id: AppealId,
        Ruling { upheld, reason }: Ruling,
    ) -> ApiResult<Appeal> {
        self.check_arbiter(arbiter, &reason).await?;
        let row = sql("SELECT * FROM lethe_appeals WHERE id = $1").bind(id).optional(&self.db).await?;
        let row = row.ok_or_else(|| ApiError::not_found(format!("appeal {id}")))?;
        let (hash, entry, matter): (_, Option<LetheId>, String) =
            (row.get("lineage")?, row.maybe("entry")?, row.get("matter")?);
        // An operator may decide its own, or nobody might.
        if hash == self.keys().await?.lineage(arbiter.id())
            && !self.reputations.identity.is_operator(arbiter.caller())
        {
            return Err(ApiError::new(Code::Forbidden, "an arbiter cannot decide its own lineage's appeal"));
        }
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        let mut lineage = lineages::lock(&mut tx, hash).await?;
        let (state, measure) = match upheld {
            true => (AppealState::Upheld, Measure::AppealUpheld),
            false => (AppealState::Rejected, Measure::AppealRejected),
        };
        let update = sql(
            "UPDATE lethe_appeals SET state = $2, reason = $3 WHERE id = $1 AND state = 'open' RETURNING *",
        );
        let row = update.bind(id).bind(state).bind(&*reason).optional(&mut tx).await?;
        let row = row.ok_or_else(|| conflict("this appeal has been decided"))?;
        if upheld {
            for Stored { id, .. } in in_question(&mut tx, hash, entry).await? {
                sql("UPDATE lethe_entries SET cleared = 1 WHERE id = $1").bind(id).run(&mut tx).await?;
            }
            if lineage.suspended_until.is_some_and(|until| until.to_string() == matter) {
                // It ends now, and that time names whatever sanction is left, for another appeal.
                (lineage.suspensions, lineage.suspended_until) =
                    (lineage.suspensions.saturating_sub(1), Some(hour(now)));
                for statement in [
                    "UPDATE lethe_entries SET term = $2 WHERE lineage = $1 AND term > $2",
                    "UPDATE lethe_votes SET term = $2 WHERE voter = $1 AND term > $2",
                ] {
                    sql(statement).bind(hash).bind(lineage.suspensions).run(&mut tx).await?;
                }
                lineage.save(&mut tx).await?;
            }
            review::start(&mut tx, hash, now).await?;
        }
        log::line(measure, reason).befalling(hash).write(&mut tx, now).await?;
        tx.commit().await?;
        Ok(self.read_appeal(&row).await?)
    }

    /// For what must not be read whatever the votes, such as someone's secret. The same words are not taken again.
    pub async fn remove(&self, id: LetheId, reason: &str) -> ApiResult<()> {
        let out = entries::find(&self.db, id)
            .await?
            .filter(|entry| entry.sealed.is_some())
            .ok_or_else(|| entries::missing(id))?;
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        lineages::lock(&mut tx, out.lineage).await?;
        entries::end(&mut tx, &out, NoteState::Removed, true, now).await?;
        log::line(Measure::Removed, reason).about(&out).write(&mut tx, now).await?;
        Ok(tx.commit().await?)
    }

    pub(super) async fn remove_as(&self, arbiter: &Wallet, id: LetheId, reason: &str) -> ApiResult<()> {
        self.check_arbiter(arbiter, reason).await?;
        self.remove(id, reason).await
    }

    /// For a poisoner whose accusers are too few to be a quorum, as they are in a large commons.
    pub(super) async fn suspend(
        &self,
        arbiter: &Wallet,
        hash: LineageHash,
        reason: String,
    ) -> ApiResult<LineageStanding> {
        self.check_arbiter(arbiter, &reason).await?;
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        let mut lineage = lineages::lock(&mut tx, hash).await?;
        if lineage.finding.sanction != Some(Sanction::Throttle) || lineage.check_may_publish(now).is_err() {
            return Err(conflict("an arbiter can suspend only a lineage that members' votes have throttled"));
        }
        review::suspend(&mut tx, &mut lineage, format!("By an arbiter: {reason}"), now).await?;
        lineage.save(&mut tx).await?;
        tx.commit().await?;
        Ok(self.public_standing(&lineage).await?)
    }
}
