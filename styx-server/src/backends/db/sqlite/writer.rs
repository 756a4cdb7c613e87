//! The one connection that writes, and group commit.
//!
//! A transaction that has done its work hands the connection on and waits. Those queued behind it may join it, each
//! under a savepoint, and one sync of the disk then commits them all.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use tokio::sync::{Mutex, OwnedMutexGuard, oneshot};

use super::{
    Answer,
    link::{self, Holder, Link, blocking},
    outage,
};
use crate::backends::db::{PATIENCE, Sql};

/// What leaves the searchable index is overwritten, not left in free pages. Savepoints stay off the disk. The journal is
/// folded in at 32 MiB, so that a page that every write changes is copied seldom.
const PRAGMAS: &str = "PRAGMA journal_mode = wal; PRAGMA synchronous = full; PRAGMA foreign_keys = on;
    PRAGMA secure_delete = on; PRAGMA temp_store = memory; PRAGMA wal_autocheckpoint = 8192; PRAGMA cache_size = -4096";
const UNDONE: &str = "the transaction was undone by an earlier failure";

struct Desk {
    /// `None` once it is closed.
    link: Option<Link>,
    /// Those whose work is in the open transaction, or who have seen that work.
    group: Vec<oneshot::Sender<rusqlite::Result<()>>>,
}

impl Desk {
    fn tell_group(&mut self, outcome: &rusqlite::Result<()>) {
        let copy = |error: &rusqlite::Error| match error {
            rusqlite::Error::SqliteFailure(code, why) => rusqlite::Error::SqliteFailure(*code, why.clone()),
            other => outage(&other.to_string()),
        };
        for member in self.group.drain(..) {
            let _ = member.send(outcome.as_ref().copied().map_err(copy));
        }
    }

    fn commit_group(&mut self) {
        let Some(link) = self.link.as_ref().filter(|_| !self.group.is_empty()) else { return };
        let outcome = link.command("COMMIT");
        if let Err(error) = &outcome {
            tracing::warn!("could not commit: {error}");
            let _ = link.command("ROLLBACK");
        }
        self.tell_group(&outcome);
    }
}

pub struct Writer(Arc<Mutex<Desk>>);

/// The desk, with one transaction's work on it, which is undone if this is dropped.
struct Seat {
    desk: OwnedMutexGuard<Desk>,
    has_work: bool,
}

impl Seat {
    fn start(&mut self, text: &str) -> Result<()> {
        self.desk.link.as_ref().ok_or_else(|| outage("the database is closed"))?.command(text)?;
        self.has_work = true;
        Ok(())
    }

    /// Begins without waiting, and so without another thread. `false` if another process is writing.
    fn start_if_free(&mut self) -> Result<bool> {
        let Some(link) = &self.desk.link else { return Ok(false) };
        link.db.busy_timeout(Duration::ZERO)?;
        let is_begun = link.command("BEGIN IMMEDIATE").is_ok();
        let patient = link.db.busy_timeout(PATIENCE);
        self.has_work = is_begun;
        Ok(patient.map(|()| is_begun)?)
    }

    fn undo(&mut self) {
        let Some(link) = self.desk.link.as_ref().filter(|_| std::mem::take(&mut self.has_work)) else {
            return;
        };
        let spares_the_group = !self.desk.group.is_empty()
            && link.command("ROLLBACK TO member").and_then(|()| link.command("RELEASE member")).is_ok();
        if !spares_the_group {
            let _ = link.command("ROLLBACK");
            self.desk.tell_group(&Err(outage(UNDONE)));
        }
    }
}

impl Holder for Seat {
    /// A full disk can end the whole transaction, and then a statement would commit by itself.
    fn link(&mut self) -> Result<&mut Link> {
        Ok(self.desk.link.as_mut().filter(|link| !link.db.is_autocommit()).ok_or_else(|| outage(UNDONE))?)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.undo();
    }
}

impl Writer {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(Arc::new(Mutex::new(Desk { link: Some(Link::open(path, PRAGMAS)?), group: Vec::new() }))))
    }

    /// One that `joins` may see work that is not durable yet. Any other has that committed first.
    pub async fn begin(&self, joins: bool) -> Result<Turn> {
        let desk = tokio::time::timeout(PATIENCE, Arc::clone(&self.0).lock_owned()).await;
        let mut seat = Seat { desk: desk.map_err(|_| outage("the writer is busy"))?, has_work: false };
        if joins && !seat.desk.group.is_empty() {
            seat.start("SAVEPOINT member")?;
            return Ok(Turn(Some(seat)));
        }
        if seat.desk.group.is_empty() && seat.start_if_free()? {
            return Ok(Turn(Some(seat)));
        }
        // This waits if another process is writing.
        let (seat, started) = blocking(seat, |seat| {
            seat.desk.commit_group();
            seat.start("BEGIN IMMEDIATE")
        })
        .await?;
        started.map(|()| Turn(Some(seat)))
    }

    pub async fn close(&self) {
        let _ = blocking(Arc::clone(&self.0).lock_owned().await, |desk| {
            desk.commit_group();
            desk.link = None;
        })
        .await;
    }
}

pub struct Turn(Option<Seat>);

impl Turn {
    pub async fn run(&mut self, sql: Sql) -> Result<Answer> {
        link::run(&mut self.0, sql).await
    }

    /// Keeps or undoes its work, and returns once all that it did and saw is durable.
    pub async fn end(self, keep: bool) -> Result<()> {
        let Some(outcome) = self.hand_on(keep)? else { return Ok(()) };
        Ok(outcome.await.map_err(|_| outage(UNDONE))??)
    }

    /// The same without the wait. It gives what to wait for, if there is anything.
    pub fn hand_on(self, keep: bool) -> Result<Option<oneshot::Receiver<rusqlite::Result<()>>>> {
        let mut seat = self.0.context("a statement was abandoned")?;
        let is_first = seat.desk.group.is_empty();
        seat.link()?;
        match (keep, is_first) {
            (false, true) => return Ok(None),
            (true, true) => {}
            (true, false) => seat.link()?.command("RELEASE member")?,
            (false, false) => {
                seat.undo();
                seat.link()?;
            }
        }
        let (member, outcome) = oneshot::channel();
        seat.desk.group.push(member);
        seat.has_work = false;
        if is_first {
            // The lock is fair, so the group is those who wait for it by then.
            let desk = Arc::clone(OwnedMutexGuard::mutex(&seat.desk));
            tokio::spawn(async {
                blocking(desk.lock_owned().await, |desk| desk.commit_group()).await.map(drop)
            });
        }
        Ok(Some(outcome))
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::{super::Sqlite, *};
    use crate::backends::db::sql;

    async fn numbers(folder: &tempfile::TempDir) -> Sqlite {
        let db = Sqlite::open(&folder.path().join("db")).unwrap();
        let mut turn = db.writer.begin(false).await.unwrap();
        turn.run(sql("CREATE TABLE numbers (n INTEGER PRIMARY KEY)")).await.unwrap();
        turn.end(true).await.unwrap();
        db
    }

    async fn add(db: &Sqlite, insert: &'static str, number: i64, keep: bool) -> Result<()> {
        let mut turn = db.writer.begin(true).await?;
        turn.run(sql(insert).bind(number)).await?;
        turn.end(keep).await
    }

    async fn stored(db: &Sqlite) -> Vec<i64> {
        let rows = db.readers.run(sql("SELECT n FROM numbers ORDER BY n")).await.unwrap().rows;
        rows.iter().map(|row| row.get("n").unwrap()).collect()
    }

    const INSERT: &str = "INSERT INTO numbers VALUES ($1)";

    #[tokio::test]
    async fn a_member_that_fails_or_gives_up_leaves_the_others_work() {
        let folder = tempfile::tempdir().unwrap();
        let db = numbers(&folder).await;
        let members =
            [(1, true), (2, false), (1, true), (3, true)].map(|(n, keep)| add(&db, INSERT, n, keep));
        let outcomes: Vec<_> = join_all(members).await.iter().map(Result::is_ok).collect();
        assert_eq!((outcomes, stored(&db).await), (vec![true, true, false, true], vec![1, 3]));
    }

    #[tokio::test]
    async fn a_failure_that_undoes_the_group_fails_each_member_so_far() {
        let folder = tempfile::tempdir().unwrap();
        let db = numbers(&folder).await;
        let fatal = "INSERT OR ROLLBACK INTO numbers VALUES ($1)";
        let members = [(INSERT, 1, true), (INSERT, 2, false), (fatal, 1, true), (INSERT, 3, true)];
        let outcomes = join_all(members.map(|(insert, n, keep)| add(&db, insert, n, keep))).await;
        let outcomes: Vec<_> = outcomes.iter().map(Result::is_ok).collect();
        assert_eq!((outcomes, stored(&db).await), (vec![false, false, false, true], vec![3]));
    }
}
