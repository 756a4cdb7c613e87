//! SQLite or PostgreSQL behind one interface, so that each query is written once.
//!
//! Reads run on a [`Db`] or a [`Tx`]; every write runs in a `Tx`. A task that holds a `Tx` must not begin
//! another: SQLite has one writer.

mod column;
mod query;
mod sqlite;

use std::{sync::Arc, time::Duration};
use tokio::sync::Notify;

use anyhow::{Context, Result, ensure};
pub use column::{Column, Json};
pub use query::{Row, Sql, Target, sql};
use shared_proto::ids::OwnerId;
use sqlite::Sqlite;
use sqlx::{PgPool, Postgres, Transaction, migrate::Migrator, postgres::PgPoolOptions};

use super::{STEP, namespaces};
use crate::config::DatabaseConfig;

static SQLITE_MIGRATIONS: Migrator = sqlx::migrate!("./migrations/sqlite");
static POSTGRES_MIGRATIONS: Migrator = sqlx::migrate!("./migrations/postgres");

/// How long a request waits for a connection or a lock before it is answered with 503.
const PATIENCE: Duration = Duration::from_secs(15);
/// The same for locks. And a server that freezes in a transaction loses it, and so its owner's turn.
const POSTGRES_PATIENCE: &str = "SET lock_timeout = '15s'; SET idle_in_transaction_session_timeout = '30s'";
/// Five servers then fit PostgreSQL's default of 100 connections.
const POSTGRES_CONNECTIONS: u32 = 16;
/// How long a connection is kept, and kept idle. Poolers such as Fly's close older ones.
const POSTGRES_LIFETIMES: (Duration, Duration) = (Duration::from_secs(600), Duration::from_secs(300));
/// A connection that answered this lately is used untested, which spares a busy server a third of its round trips.
const POSTGRES_TRUSTED: Duration = Duration::from_millis(500);
const NEWER: &str =
    "a newer version of Styx has migrated this database; run that version, or restore an older dump";

#[derive(Clone)]
pub struct Db {
    pools: Pools,
    /// Rung when a commit has made a job due.
    bell: Arc<Notify>,
}

#[derive(Clone)]
enum Pools {
    Sqlite(Arc<Sqlite>),
    Postgres(PgPool),
}

/// Rolled back if dropped.
pub struct Tx {
    open: Open,
    bell: Arc<Notify>,
    rings: bool,
}

enum Open {
    Sqlite(sqlite::Turn),
    Postgres(Transaction<'static, Postgres>),
}

impl Db {
    /// Connects, makes the database if it is a file that is missing, and brings its schema up to date.
    pub async fn migrated(config: &DatabaseConfig) -> Result<Self> {
        let db = Self::connect(config).await?;
        // A new database has no version yet.
        if let Ok(version) = db.version().await {
            ensure!(version <= db.known_version(), NEWER);
        }
        match &db.pools {
            Pools::Sqlite(file) => file.migrate(&SQLITE_MIGRATIONS).await,
            Pools::Postgres(pool) => POSTGRES_MIGRATIONS.run(pool).await.map_err(Into::into),
        }
        .context("could not migrate the database")?;
        namespaces::begin_history(&db).await?;
        Ok(db)
    }

    /// Connects to a database that a server has used, so that a mistyped path is an error, not an empty store.
    pub async fn existing(config: &DatabaseConfig) -> Result<Self> {
        if let DatabaseConfig::Sqlite(path) = config {
            ensure!(
                path.exists(),
                "there is no database at {}; give the server's --data-dir",
                path.display()
            );
        }
        let db = Self::connect(config).await?;
        let version =
            db.version().await.context("this is not a Styx database; `styx-server migrate` makes one")?;
        ensure!(version <= db.known_version(), NEWER);
        ensure!(
            version == db.known_version(),
            "the database is from an older version; run `styx-server migrate`"
        );
        Ok(db)
    }

    async fn version(&self) -> Result<i64> {
        sql("SELECT MAX(version) AS version FROM _sqlx_migrations").one(self).await?.get("version")
    }

    fn known_version(&self) -> i64 {
        let migrator =
            if matches!(self.pools, Pools::Postgres(_)) { &POSTGRES_MIGRATIONS } else { &SQLITE_MIGRATIONS };
        migrator.iter().map(|migration| migration.version).max().unwrap_or_default()
    }

    async fn connect(config: &DatabaseConfig) -> Result<Self> {
        Ok(Self { pools: Self::pools(config).await?, bell: Arc::default() })
    }

    async fn pools(config: &DatabaseConfig) -> Result<Pools> {
        match config {
            DatabaseConfig::Sqlite(path) => {
                let file =
                    Sqlite::open(path).with_context(|| format!("could not open {}", path.display()))?;
                Ok(Pools::Sqlite(Arc::new(file)))
            }
            DatabaseConfig::Postgres(url) => {
                let options =
                    PgPoolOptions::new().max_connections(POSTGRES_CONNECTIONS).acquire_timeout(PATIENCE);
                let options = options.max_lifetime(POSTGRES_LIFETIMES.0).idle_timeout(POSTGRES_LIFETIMES.1);
                let options = options.test_before_acquire(false).before_acquire(|connection, about| {
                    Box::pin(async move {
                        if about.idle_for > POSTGRES_TRUSTED {
                            sqlx::Connection::ping(connection).await?;
                        }
                        Ok(true)
                    })
                });
                let options = options.after_connect(|connection, _| {
                    Box::pin(
                        async move { sqlx::Executor::execute(connection, POSTGRES_PATIENCE).await.map(drop) },
                    )
                });
                let pool = match options.connect(url).await {
                    // The pool hides why it waited in vain.
                    Err(late @ sqlx::Error::PoolTimedOut) => {
                        let direct = tokio::time::timeout(
                            PATIENCE / 5,
                            <sqlx::PgConnection as sqlx::Connection>::connect(url),
                        )
                        .await;
                        Err(direct.ok().and_then(Result::err).unwrap_or(late))
                    }
                    pool => pool,
                };
                Ok(Pools::Postgres(pool.context("could not reach the PostgreSQL of DATABASE_URL")?))
            }
        }
    }

    pub async fn begin(&self) -> Result<Tx> {
        self.open(false).await
    }

    /// Begins a transaction that may share its commit with others, and see their work before that is durable. So nothing
    /// that it reads may be acted on until [`Tx::end`] has returned.
    pub async fn join(&self) -> Result<Tx> {
        self.open(true).await
    }

    async fn open(&self, joins: bool) -> Result<Tx> {
        let open = match &self.pools {
            Pools::Sqlite(file) => Open::Sqlite(file.writer.begin(joins).await?),
            Pools::Postgres(pool) => Open::Postgres(pool.begin().await?),
        };
        Ok(Tx { open, bell: self.bell.clone(), rings: false })
    }

    /// Waits until a commit of this process has made a job due.
    pub async fn job_became_due(&self) {
        self.bell.notified().await;
    }

    /// Begins a transaction that takes turns with every other for this owner, on any server.
    ///
    /// What it reads about the owner (epoch, credit, entries) stays true until it ends, and two such
    /// transactions cannot deadlock.
    pub async fn begin_for(&self, owner: OwnerId) -> Result<Tx> {
        let mut tx = self.begin().await?;
        tx.take_turn(owner).await?;
        Ok(tx)
    }

    /// Commits one statement by itself, and gives the number of rows that it changed.
    pub async fn write(&self, statement: Sql) -> Result<u64> {
        let mut tx = self.join().await?;
        let changed = statement.run(&mut tx).await?;
        tx.commit().await?;
        Ok(changed)
    }

    pub async fn close(&self) {
        match &self.pools {
            Pools::Sqlite(file) => file.close().await,
            Pools::Postgres(pool) => pool.close().await,
        }
    }
}

/// Whether the database is away or busy, rather than the statement wrong.
pub fn is_outage(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        Some(
            sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed,
        ) => true,
        // Connections, conflicts, resources, a lock not had in time, and shutdowns.
        Some(sqlx::Error::Database(error)) => {
            let code = error.code().unwrap_or_default();
            ["08", "40", "53", "55P03", "57"].iter().any(|class| code.starts_with(class))
        }
        _ => error.downcast_ref().is_some_and(sqlite::is_outage),
    }
}

impl Tx {
    /// Returns once the changes are durable.
    pub async fn commit(self) -> Result<()> {
        tracing::trace!(target: STEP, "committing");
        match self.open {
            Open::Sqlite(turn) => turn.end(true).await?,
            Open::Postgres(tx) => tx.commit().await?,
        }
        tracing::trace!(target: STEP, "committed");
        if self.rings {
            self.bell.notify_one();
        }
        Ok(())
    }

    /// Commits, but on SQLite does not wait for that, so its work may yet be lost. It is for work that a later
    /// transaction looks for: if that finds it and commits, both are durable.
    pub async fn commit_soon(self) -> Result<()> {
        match self.open {
            Open::Sqlite(turn) => {
                tracing::trace!(target: STEP, "committing");
                turn.hand_on(true).map(|_| tracing::trace!(target: STEP, "handed on"))
            }
            Open::Postgres(_) => self.commit().await,
        }
    }

    /// Commits if `keep`, and otherwise rolls back. Either way it returns once all that it has read is durable.
    pub async fn end(self, keep: bool) -> Result<()> {
        match self.open {
            _ if keep => self.commit().await,
            Open::Sqlite(turn) => turn.end(false).await,
            Open::Postgres(_) => Ok(()),
        }
    }

    /// Has the workers woken once this commits.
    pub fn wake_workers(&mut self) {
        self.rings = true;
    }

    /// Takes an owner's turn, as [`Db::begin_for`] does. Two transactions that each take two may deadlock;
    /// the database then fails one of them.
    pub async fn take_turn(&mut self, owner: OwnerId) -> Result<()> {
        if matches!(self.open, Open::Postgres(_)) {
            sql("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))").bind(owner).run(self).await?;
        }
        Ok(())
    }

    /// Marks a point that [`Self::undo_to_mark`] can go back to.
    pub async fn mark(&mut self) -> Result<()> {
        sql("SAVEPOINT mark").run(self).await.map(drop)
    }

    pub async fn undo_to_mark(&mut self) -> Result<()> {
        sql("ROLLBACK TO SAVEPOINT mark").run(self).await.map(drop)
    }
}
