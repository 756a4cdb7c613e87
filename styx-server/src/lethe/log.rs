//! The public moderation log.

use anyhow::Result;
use shared_proto::{
    api::{LogLine, Measure, ModerationLog, ModerationParams},
    ids::LineageHash,
    lethe::DomainName,
    time::Timestamp,
};

use super::{Lethe, entries::Stored, hour};
use crate::{
    backends::db::{Row, Tx, sql},
    http::{ApiResult, Pager},
};

#[must_use]
pub struct Draft(LogLine);

pub fn line(measure: Measure, detail: impl ToString) -> Draft {
    Draft(LogLine {
        at: Timestamp::MIN,
        measure,
        domain: None,
        entry: None,
        lineage: None,
        detail: detail.to_string(),
    })
}

impl Draft {
    pub fn within(self, domain: &DomainName) -> Self {
        Self(LogLine { domain: Some(domain.clone()), ..self.0 })
    }

    pub fn befalling(self, lineage: LineageHash) -> Self {
        Self(LogLine { lineage: Some(lineage), ..self.0 })
    }

    pub fn about(self, entry: &Stored) -> Self {
        Self(LogLine { entry: Some(entry.id), ..self.0 }).within(&entry.domain).befalling(entry.lineage)
    }

    pub async fn write(self, tx: &mut Tx, now: Timestamp) -> Result<()> {
        let LogLine { measure, domain, entry, lineage, detail, .. } = self.0;
        let insert = sql(
            "INSERT INTO lethe_log (at, measure, domain, entry, lineage, detail) VALUES ($1, $2, $3, $4, $5, $6)",
        );
        insert
            .bind(hour(now))
            .bind(measure)
            .bind(domain)
            .bind(entry)
            .bind(lineage)
            .bind(detail)
            .run(tx)
            .await
            .map(drop)
    }
}

fn read(row: &Row) -> Result<(u64, LogLine)> {
    let line = LogLine {
        at: row.get("at")?,
        measure: row.get("measure")?,
        domain: row.maybe("domain")?,
        entry: row.maybe("entry")?,
        lineage: row.maybe("lineage")?,
        detail: row.get("detail")?,
    };
    Ok((row.get("place")?, line))
}

impl Lethe {
    pub(super) async fn moderation_log(&self, params: &ModerationParams) -> ApiResult<ModerationLog> {
        let pager = Pager::new(&self.db, params.limit, params.cursor.as_deref()).await?;
        let select = match params.lineage {
            None => sql("SELECT * FROM lethe_log WHERE place < $1 ORDER BY place DESC LIMIT $2"),
            Some(_) => {
                sql("SELECT * FROM lethe_log WHERE place < $1 AND lineage = $3 ORDER BY place DESC LIMIT $2")
            }
        };
        let select = select.bind(pager.position.unwrap_or(u64::MAX)).bind(pager.wanted());
        let rows = select.bind(params.lineage).all(&self.db).await?;
        let (items, next_cursor) = pager.finish(rows.iter().map(read).collect::<Result<_>>()?);
        Ok(ModerationLog { items, next_cursor })
    }
}
