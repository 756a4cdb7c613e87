//! Follow-up work, as rows that commit with their cause. Any server may run any job, at least once.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use anyhow::{Result, anyhow};
use async_trait::async_trait;
use futures_util::FutureExt;
use shared_proto::{
    ids::Bytes32,
    time::{Clock, Timestamp},
};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{
    backends::db::{Db, Sql, Tx, sql},
    metrics,
};

/// How long after its server falls silent a job may be taken by another.
const LEASE: Duration = Duration::from_secs(60);
/// With the back-off below, about two days of trying. Then `audit` reports the job.
const MAX_ATTEMPTS: u32 = 60;
const MAX_BACK_OFF: Duration = Duration::from_secs(3_600);
/// A wake-up can be lost, and a job that is due later has none.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// There is at most one job for each kind and key.
#[derive(Debug, Clone)]
pub struct Job {
    pub kind: String,
    pub key: String,
}

pub enum Next {
    Done,
    /// Not a failure: there is more to do later.
    Again(Duration),
}

#[async_trait]
pub trait Handler: Send + Sync {
    /// Must be safe to run twice, and at the same time.
    async fn handle(&self, job: &Job) -> Result<Next>;
}

/// Makes the job due at `run_at`, whether or not it was there.
pub async fn push(tx: &mut Tx, kind: &str, key: &str, run_at: Timestamp) -> Result<()> {
    let upsert = sql("INSERT INTO jobs (kind, key, run_at) VALUES ($1, $2, $3)
                      ON CONFLICT (kind, key) DO UPDATE SET run_at = $3, attempts = 0, given_up = 0, lease = NULL");
    upsert.bind(kind).bind(key).bind(run_at).run(tx).await.map(drop)
}

/// Makes the job due now, and wakes the workers of every server when `tx` commits.
pub async fn start(tx: &mut Tx, kind: &str, key: &str, now: Timestamp) -> Result<()> {
    tx.wake_workers();
    push(tx, kind, key, now).await
}

/// Like [`start`], but leaves a job that is there to its own time, unless it was given up.
pub async fn start_if_missing(tx: &mut Tx, kind: &str, key: &str, now: Timestamp) -> Result<()> {
    let insert = sql("INSERT INTO jobs (kind, key, run_at) VALUES ($1, $2, $3)
                      ON CONFLICT (kind, key) DO UPDATE SET run_at = $3, attempts = 0, given_up = 0 WHERE jobs.given_up = 1");
    if insert.bind(kind).bind(key).bind(now).run(tx).await? == 1 {
        tx.wake_workers();
    }
    Ok(())
}

/// How many jobs are overdue by more than a lease, and how many were given up.
pub async fn backlog(db: &Db, now: Timestamp) -> Result<(u64, u64)> {
    let select = sql("SELECT (SELECT COUNT(*) FROM jobs WHERE given_up = 0 AND run_at < $1) AS late,
         (SELECT COUNT(*) FROM jobs WHERE given_up = 1) AS given_up");
    let row = select.bind(now - LEASE).one(db).await?;
    Ok((row.get("late")?, row.get("given_up")?))
}

pub async fn cancel(tx: &mut Tx, kind: &str, key: &str) -> Result<()> {
    sql("DELETE FROM jobs WHERE kind = $1 AND key = $2").bind(kind).bind(key).run(tx).await.map(drop)
}

/// Describes each job that failed too often.
pub async fn given_up(db: &Db) -> Result<Vec<String>> {
    let rows = sql("SELECT kind, key, last_error FROM jobs WHERE given_up = 1").all(db).await?;
    rows.iter()
        .map(|row| {
            let (kind, key, error) =
                (row.get::<String>("kind")?, row.get::<String>("key")?, row.get::<String>("last_error")?);
            Ok(format!("the job {kind} {key} was given up ({error}); `admin retry-jobs` starts it again"))
        })
        .collect()
}

pub async fn revive(db: &Db, now: Timestamp) -> Result<u64> {
    db.write(sql("UPDATE jobs SET given_up = 0, attempts = 0, run_at = $1 WHERE given_up = 1").bind(now))
        .await
}

struct Leased {
    job: Job,
    attempts: u32,
    /// If the row has another, someone has pushed or taken the job since.
    lease: Bytes32,
}

impl Leased {
    /// A statement on the job while it is ours, which it names as `$1`, `$2` and `$3`.
    fn statement(&self, text: &'static str) -> Sql {
        sql(text).bind(&*self.job.kind).bind(&*self.job.key).bind(self.lease)
    }
}

pub struct Worker {
    pub db: Db,
    pub clock: Arc<dyn Clock>,
    pub handler: Arc<dyn Handler>,
    /// It runs the jobs whose kind starts with this.
    pub prefix: &'static str,
}

impl Worker {
    /// Runs jobs until `stop`, and then finishes the one in hand.
    pub async fn work(&self, mut wake_ups: watch::Receiver<()>, stop: &CancellationToken) {
        while !stop.is_cancelled() {
            wake_ups.mark_unchanged();
            if let Err(error) = self.run_due(stop).await {
                tracing::error!("could not run jobs: {error:#}");
            }
            stop.run_until_cancelled(tokio::time::timeout(POLL_INTERVAL, wake_ups.changed())).await;
        }
    }

    /// Runs jobs until none is due.
    pub async fn run_due(&self, stop: &CancellationToken) -> Result<()> {
        let due = "SELECT kind, key FROM jobs WHERE given_up = 0 AND run_at <= $1 AND kind LIKE $2 ORDER BY run_at LIMIT 1";
        while !stop.is_cancelled()
            && let Some(row) =
                sql(due).bind(self.clock.now()).bind(format!("{}%", self.prefix)).optional(&self.db).await?
        {
            if let Some(leased) = self.lease(Job { kind: row.get("kind")?, key: row.get("key")? }).await? {
                let run = self
                    .handler
                    .handle(&leased.job)
                    .instrument(tracing::error_span!("job", kind = %leased.job.kind));
                let outcome = tokio::select! {
                    // Otherwise the job would end each server that took it, for ever.
                    outcome = AssertUnwindSafe(run).catch_unwind() => outcome.unwrap_or_else(|_| Err(anyhow!("it panicked"))),
                    never = self.keep_alive(&leased) => match never {},
                };
                metrics::job(&leased.job.kind, outcome.is_ok());
                self.finish(leased, outcome).await?;
            }
        }
        Ok(())
    }

    /// `None` if another worker was quicker.
    async fn lease(&self, job: Job) -> Result<Option<Leased>> {
        let (now, lease) = (self.clock.now(), Bytes32::random());
        let mut tx = self.db.join().await?;
        let take = sql("UPDATE jobs SET run_at = $4, lease = $5, attempts = attempts + 1
                        WHERE kind = $1 AND key = $2 AND given_up = 0 AND run_at <= $3 RETURNING attempts");
        let take = take.bind(&*job.kind).bind(&*job.key).bind(now).bind(now + LEASE).bind(lease);
        let taken = take.optional(&mut tx).await?;
        tx.commit().await?;
        taken.map(|row| Ok(Leased { job, attempts: row.get("attempts")?, lease })).transpose()
    }

    async fn keep_alive(&self, leased: &Leased) -> std::convert::Infallible {
        loop {
            tokio::time::sleep(LEASE / 4).await;
            let renew =
                leased.statement("UPDATE jobs SET run_at = $4 WHERE kind = $1 AND key = $2 AND lease = $3");
            if let Err(error) = self.db.write(renew.bind(self.clock.now() + LEASE)).await {
                tracing::warn!(leased.job.kind, "could not renew a job's lease: {error:#}");
            }
        }
    }

    async fn finish(&self, leased: Leased, outcome: Result<Next>) -> Result<()> {
        let Leased { ref job, attempts, .. } = leased;
        let put_back = |wait: Duration, attempts: u32, error: Option<String>| {
            let update =
                "UPDATE jobs SET run_at = $4, attempts = $5, given_up = $6, last_error = $7, lease = NULL
                          WHERE kind = $1 AND key = $2 AND lease = $3";
            let update = leased.statement(update).bind(self.clock.now() + wait);
            update.bind(attempts).bind(attempts >= MAX_ATTEMPTS).bind(error)
        };
        let statement = match outcome {
            Ok(Next::Done) => {
                leased.statement("DELETE FROM jobs WHERE kind = $1 AND key = $2 AND lease = $3")
            }
            Ok(Next::Again(wait)) => put_back(wait, 0, None),
            Err(error) => {
                tracing::warn!(job.kind, job.key, attempts, "a job failed: {error:#}");
                let wait = Duration::from_secs(2u64.saturating_pow(attempts)).min(MAX_BACK_OFF);
                put_back(wait, attempts, Some(format!("{error:#}")))
            }
        };
        self.db.write(statement).await.map(drop)
    }
}
