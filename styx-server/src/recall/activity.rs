//! What each golem did with the index on each day, as counters.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Activity, ActivityDay, ActivityParams, GatewayDay},
    ids::{GolemId, OwnerId},
    time::{Timestamp, days},
};

use super::entries::holder;
use crate::{
    backends::db::{Db, Tx, sql},
    http::{ApiError, ApiResult},
    identity::{self, Caller, Golem},
};

pub const RETENTION: Duration = days(400);
/// In milliseconds: the budgets of a cache hit, a light query and a full one, and a second.
const LATENCIES: [u128; 4] = [5, 60, 200, 1_000];

#[derive(Default, Serialize, Deserialize)]
pub struct Counts(BTreeMap<String, u64>);

impl Counts {
    pub fn of(name: &str, amount: u64) -> Self {
        let mut counts = Self::default();
        counts.add(name, amount);
        counts
    }

    pub fn of_query(cached: bool, took: Duration) -> Self {
        let mut counts = Self::of("queries", 1);
        counts.add("cache_hits", cached.into());
        counts.add(
            &LATENCIES
                .iter()
                .find(|most| took.as_millis() < **most)
                .map_or("latency_over".into(), |most| format!("latency_under_{most}ms")),
            1,
        );
        counts
    }

    pub fn add(&mut self, name: &str, amount: u64) {
        if amount > 0 {
            *self.0.entry(name.into()).or_default() += amount;
        }
    }
}

pub async fn record(
    tx: &mut Tx,
    owner: OwnerId,
    golem: Option<GolemId>,
    counts: &Counts,
    now: Timestamp,
) -> Result<()> {
    for (name, amount) in &counts.0 {
        let upsert = sql("INSERT INTO activity (owner, day, golem, name, amount) VALUES ($1, $2, $3, $4, $5)
                          ON CONFLICT (owner, day, golem, name) DO UPDATE SET amount = activity.amount + $5");
        upsert.bind(owner).bind(now.day()).bind(holder(golem)).bind(&**name).bind(*amount).run(tx).await?;
    }
    Ok(())
}

/// They are totals, so a report that comes twice or late changes nothing.
pub async fn note_gateway(db: &Db, golem: &Golem, counts: GatewayDay, now: Timestamp) -> ApiResult<()> {
    let GatewayDay { day, requests, contexts, downgrades } = counts;
    if !(now - RETENTION..now + days(1)).contains(&day) {
        return Err(ApiError::invalid(format!("the day must be one of the last 400, and it is now {now}")));
    } else if downgrades > contexts || contexts > requests {
        return Err(ApiError::invalid(
            "there cannot be more downgrades than contexts, or more of those than requests",
        ));
    }
    let mut tx = db.begin_for(golem.owner()).await?;
    identity::check_member(&mut tx, golem.owner(), golem.id()).await?;
    let counts =
        [("gateway_requests", requests), ("gateway_contexts", contexts), ("gateway_downgrades", downgrades)];
    for (name, amount) in counts.into_iter().filter(|(_, amount)| *amount > 0) {
        let upsert = sql("INSERT INTO activity (owner, day, golem, name, amount) VALUES ($1, $2, $3, $4, $5)
                          ON CONFLICT (owner, day, golem, name) DO UPDATE SET amount = $5 WHERE activity.amount < $5");
        upsert
            .bind(golem.owner())
            .bind(day.day())
            .bind(holder(Some(golem.id())))
            .bind(name)
            .bind(u64::from(amount))
            .run(&mut tx)
            .await?;
    }
    Ok(tx.commit().await?)
}

/// A golem is shown only its own.
pub async fn read(db: &Db, caller: &Caller, params: &ActivityParams, now: Timestamp) -> ApiResult<Activity> {
    let until = params.until.unwrap_or(now);
    let since = params.since.unwrap_or(until - days(30));
    if since > until {
        return Err(ApiError::invalid("since must not be after until"));
    }
    let select = sql(
        "SELECT day, golem, name, amount FROM activity WHERE owner = $1 AND day >= $2 AND day <= $3 AND ($4 IS NULL OR golem = $4)",
    );
    let mut all = BTreeMap::<(String, String), BTreeMap<String, u64>>::new();
    for row in
        select.bind(caller.owner()).bind(since.day()).bind(until.day()).bind(caller.golem()).all(db).await?
    {
        all.entry((row.get("day")?, row.get("golem")?))
            .or_default()
            .insert(row.get("name")?, row.get("amount")?);
    }
    Ok(Activity {
        items: all
            .into_iter()
            .map(|((day, golem), counts)| ActivityDay { day, golem: golem.parse().ok(), counts })
            .collect(),
    })
}
