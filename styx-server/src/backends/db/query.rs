//! Statements and their rows.

use anyhow::{Context, Result};
use sqlx::{
    Postgres, Row as _,
    postgres::{PgArguments, PgRow},
    query::Query,
};

use super::{
    Db, Open, Pools, Tx,
    column::{Column, Param, Value},
    sqlite,
};

/// A statement in the SQL that both databases speak, with parameters written `$1`, `$2` and so on.
/// Its text is static, so that no caller's input can become part of it.
pub struct Sql {
    pub(super) text: &'static str,
    pub(super) values: Vec<Value>,
}

pub fn sql(text: &'static str) -> Sql {
    Sql { text, values: Vec::new() }
}

/// Where a read runs.
pub enum Target<'a> {
    Db(&'a Db),
    Tx(&'a mut Tx),
}

impl<'a> From<&'a Db> for Target<'a> {
    fn from(db: &'a Db) -> Self {
        Self::Db(db)
    }
}

impl<'a> From<&'a mut Tx> for Target<'a> {
    fn from(tx: &'a mut Tx) -> Self {
        Self::Tx(tx)
    }
}

impl Sql {
    pub fn bind(mut self, value: impl Param) -> Self {
        self.values.push(value.into_value());
        self
    }

    fn for_postgres(self) -> Query<'static, Postgres, PgArguments> {
        self.values.into_iter().fold(sqlx::query(self.text), |query, value| match value {
            Value::Integer(value) => query.bind(value),
            Value::Text(value) => query.bind(value),
            Value::Bytes(value) => query.bind(value),
        })
    }

    /// Gives the number of rows changed.
    pub async fn run(self, tx: &mut Tx) -> Result<u64> {
        Ok(match &mut tx.open {
            Open::Sqlite(turn) => turn.run(self).await?.changed,
            Open::Postgres(tx) => self.for_postgres().execute(&mut **tx).await?.rows_affected(),
        })
    }

    pub async fn all(self, on: impl Into<Target<'_>>) -> Result<Vec<Row>> {
        let sqlite = |answer: sqlite::Answer| answer.rows.into_iter().map(Row::Sqlite).collect();
        let postgres = |rows: Vec<PgRow>| rows.into_iter().map(Row::Postgres).collect();
        Ok(match on.into() {
            Target::Db(db) => match &db.pools {
                Pools::Sqlite(file) => sqlite(file.readers.run(self).await?),
                Pools::Postgres(pool) => postgres(self.for_postgres().fetch_all(pool).await?),
            },
            Target::Tx(tx) => match &mut tx.open {
                Open::Sqlite(turn) => sqlite(turn.run(self).await?),
                Open::Postgres(tx) => postgres(self.for_postgres().fetch_all(&mut **tx).await?),
            },
        })
    }

    pub async fn optional(self, on: impl Into<Target<'_>>) -> Result<Option<Row>> {
        Ok(self.all(on).await?.into_iter().next())
    }

    pub async fn one(self, on: impl Into<Target<'_>>) -> Result<Row> {
        let text = self.text;
        self.optional(on).await?.with_context(|| format!("no row from: {text}"))
    }
}

pub enum Row {
    Sqlite(sqlite::Row),
    Postgres(PgRow),
}

impl Row {
    pub fn get<T: Column>(&self, name: &str) -> Result<T> {
        self.maybe(name)?.with_context(|| format!("column {name} is null"))
    }

    /// For a column that may be null.
    pub fn maybe<T: Column>(&self, name: &str) -> Result<Option<T>> {
        let stored: Option<T::Stored> = match self {
            Self::Sqlite(row) => row.get(name)?,
            Self::Postgres(row) => row.try_get(name)?,
        };
        stored.map(T::load).transpose().with_context(|| format!("column {name} is malformed"))
    }
}
