//! The gateway's records.

use std::collections::BTreeMap;

use rusqlite::params;
use shared_proto::{
    api::GatewayDay,
    ids::Bytes32,
    money::Usdc,
    time::{Timestamp, days},
};

use super::{Member, State, http::Request};
use crate::error::Result;

/// As long as Styx keeps its counts.
const KEPT: std::time::Duration = days(400);

impl State {
    pub fn count_relayed(&self, has_context: bool, is_downgraded: bool, now: Timestamp) -> Result<()> {
        let upsert = "INSERT INTO gateway_days VALUES (?1, 1, ?2, ?3, 0)
                      ON CONFLICT DO UPDATE SET requests = requests + 1, contexts = contexts + ?2, downgrades = downgrades + ?3";
        Ok(self.db.execute(upsert, params![now.day(), has_context, is_downgraded]).map(drop)?)
    }

    pub fn note_relay_charge(&self, id: Bytes32, url: &str, cost: Usdc, now: Timestamp) -> Result<()> {
        self.db.execute("DELETE FROM gateway_charges WHERE at < ?1", [(now - KEPT).millis()])?;
        let row = params![id.to_string(), url, now.millis(), cost.micros() as i64];
        Ok(self.db.execute("REPLACE INTO gateway_charges VALUES (?1, ?2, ?3, ?4)", row).map(drop)?)
    }

    /// Those of one server, by their references in its ledger.
    pub fn relay_charges(&self, url: &str, since: Timestamp) -> Result<BTreeMap<String, Usdc>> {
        let mut select =
            self.db.prepare("SELECT id, micros FROM gateway_charges WHERE url = ?1 AND at >= ?2")?;
        let charge =
            |row: &rusqlite::Row| Ok((row.get(0)?, Usdc::from_micros(row.get::<_, i64>(1)?.unsigned_abs())));
        select.query_and_then(params![url, since.millis()], charge)?.collect()
    }
}

impl Member<'_> {
    /// Tells Styx the totals of each day that has had more requests since it was last told.
    pub fn report_relayed(&self) -> Result<()> {
        let (db, oldest) = (&self.state.db, (self.config.clock.now() - KEPT).day());
        let mut select = db.prepare("SELECT day, requests, contexts, downgrades FROM gateway_days WHERE reported < requests AND day > ?1")?;
        let read = |row: &rusqlite::Row| {
            Ok(GatewayDay {
                day: row.get::<_, String>(0)?.parse()?,
                requests: row.get(1)?,
                contexts: row.get(2)?,
                downgrades: row.get(3)?,
            })
        };
        let due = select.query_and_then([oldest], read)?.collect::<Result<Vec<_>>>()?;
        let Some(vault) = due.first().map(|_| self.connect()).transpose()? else { return Ok(()) };
        for counts in due {
            vault
                .session
                .send(&Request::new(ureq::http::Method::PUT, "/activity/gateway").json(&counts).optional())?;
            db.execute(
                "UPDATE gateway_days SET reported = ?2 WHERE day = ?1",
                params![counts.day.day(), counts.requests],
            )?;
        }
        Ok(())
    }
}
