//! One connection, and where its statements run.

use std::{
    collections::HashSet,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use rusqlite::{
    Connection,
    config::DbConfig,
    types::{self, FromSql},
};

use crate::backends::db::{PATIENCE, Sql, column::Value};

/// A statement that took less than this runs on its caller's thread the next time. Any other runs on one that may block.
const QUICK: Duration = Duration::from_micros(500);
/// A statement with one of these may be quick for one owner and slow for the next.
const TALLIES: [&str; 2] = ["COUNT(", "SUM("];
/// More than the server has.
const CACHED_STATEMENTS: usize = 512;

pub struct Link {
    pub db: Connection,
    /// By the address of their text, which is static.
    quick: HashSet<usize>,
}

pub struct Answer {
    pub rows: Vec<Row>,
    pub changed: u64,
}

pub struct Row {
    names: Arc<[String]>,
    values: Vec<types::Value>,
}

impl Row {
    pub fn get<T: FromSql>(&self, name: &str) -> Result<T> {
        let place = self.names.iter().position(|column| column == name);
        let value = &self.values[place.with_context(|| format!("there is no column {name}"))?];
        T::column_result(value.into()).with_context(|| format!("column {name} has another type"))
    }
}

impl Link {
    pub fn open(path: &Path, pragmas: &str) -> Result<Self> {
        let db = Connection::open(path)?;
        db.busy_timeout(PATIENCE)?;
        db.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        // Otherwise SQLite plans many a statement again whenever a value is bound.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        db.execute_batch(pragmas)?;
        Ok(Self { db, quick: HashSet::new() })
    }

    /// For a statement that takes nothing and gives nothing.
    pub fn command(&self, text: &str) -> rusqlite::Result<()> {
        self.db.prepare_cached(text)?.raw_execute().map(drop)
    }

    fn answer(&self, Sql { text, values }: &Sql) -> Result<Answer> {
        let mut statement = self.db.prepare_cached(text)?;
        // SQLite takes `$2` for a name, and numbers names as they first appear.
        for place in 1..=statement.parameter_count() {
            let number = statement.parameter_name(place).and_then(|name| name[1..].parse::<usize>().ok());
            match number
                .and_then(|number| values.get(number.checked_sub(1)?))
                .with_context(|| format!("a value is missing for: {text}"))?
            {
                Value::Integer(value) => statement.raw_bind_parameter(place, value),
                Value::Text(value) => statement.raw_bind_parameter(place, value),
                Value::Bytes(value) => statement.raw_bind_parameter(place, value),
            }?;
        }
        let (mut found, mut rows, mut names) = (statement.raw_query(), Vec::new(), None::<Arc<[String]>>);
        while let Some(row) = found.next()? {
            let names = names.get_or_insert_with(|| row.as_ref().column_names().map(String::from).collect());
            let values = (0..names.len()).map(|place| row.get(place)).collect::<rusqlite::Result<_>>()?;
            rows.push(Row { names: Arc::clone(names), values });
        }
        Ok(Answer { rows, changed: self.db.changes() })
    }

    fn timed(&mut self, sql: &Sql) -> Result<Answer> {
        let (began, answer) = (Instant::now(), self.answer(sql));
        let key = sql.text.as_ptr().addr();
        if began.elapsed() >= QUICK {
            self.quick.remove(&key);
        } else if !self.quick.contains(&key) && !TALLIES.iter().any(|word| sql.text.contains(word)) {
            self.quick.insert(key);
        }
        answer
    }
}

/// Has a connection to itself, and gives it back when dropped.
pub trait Holder: Send + 'static {
    fn link(&mut self) -> Result<&mut Link>;
}

/// The holder goes along to the other thread, so that a caller who leaves frees the connection only once it is idle.
pub async fn blocking<H: Send + 'static, T: Send + 'static>(
    mut holder: H,
    work: impl FnOnce(&mut H) -> T + Send + 'static,
) -> Result<(H, T)> {
    let task = tokio::task::spawn_blocking(move || {
        let outcome = work(&mut holder);
        (holder, outcome)
    });
    Ok(task.await?)
}

pub async fn run(slot: &mut Option<impl Holder>, sql: Sql) -> Result<Answer> {
    tokio::task::coop::consume_budget().await;
    let mut holder = slot.take().context("an earlier statement was abandoned")?;
    let link = holder.link()?;
    let (holder, answer) = if link.quick.contains(&sql.text.as_ptr().addr()) {
        let answer = link.timed(&sql);
        (holder, answer)
    } else {
        blocking(holder, move |holder| holder.link()?.timed(&sql)).await?
    };
    *slot = Some(holder);
    answer
}
