//! The Pulse: a summary of each domain, for every six hours. It is made once, when it is first asked for.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use anyhow::{Context, Result};
use shared_proto::{
    api::{DomainPulse, Measure, Pulse},
    grimoire::Kind,
    ids::LineageHash,
    lethe::DomainName,
    time::Timestamp,
};
use shared_search::claim::Claim;

use super::{Lethe, entries::Stored};
use crate::backends::db::sql;

pub const PERIOD: Duration = Duration::from_secs(6 * 3_600);

const TOPICS: usize = 5;

/// The end of the last span that is over.
pub fn last_end(now: Timestamp) -> Timestamp {
    Timestamp::from_seconds(now.seconds() / PERIOD.as_secs() * PERIOD.as_secs())
}

/// The names that the most lineages used. One lineage alone cannot put a word before every subscriber.
fn topics(texts: &[(LineageHash, String)]) -> Vec<String> {
    let mut users = BTreeMap::<String, BTreeSet<LineageHash>>::new();
    for (lineage, text) in texts {
        for name in Claim::of(text).names {
            users.entry(name).or_default().insert(*lineage);
        }
    }
    let mut shared: Vec<_> = users.into_iter().filter(|(_, users)| users.len() > 1).collect();
    shared.sort_by_key(|(_, users)| std::cmp::Reverse(users.len()));
    shared.into_iter().take(TOPICS).map(|(name, _)| name).collect()
}

impl Lethe {
    async fn summarise(&self, domain: DomainName, from: Timestamp, until: Timestamp) -> Result<DomainPulse> {
        let select = sql(
            "SELECT * FROM lethe_entries WHERE published_at >= $2 AND published_at < $3 AND domain = $1 AND state = 'published'",
        );
        let rows = select.bind(domain.clone()).bind(from).bind(until).all(&self.db).await?;
        let (entries, keys) =
            (rows.iter().map(Stored::read).collect::<Result<Vec<_>>>()?, self.keys().await?);
        let texts: Vec<_> =
            entries.iter().filter_map(|entry| Some((entry.lineage, entry.text(keys).ok()??))).collect();
        let count = |is_so: fn(&Stored) -> bool| entries.iter().filter(|entry| is_so(entry)).count() as u64;
        let logged = async |measure: Measure| {
            let select = sql(
                "SELECT COUNT(*) AS lines FROM lethe_log WHERE at >= $2 AND at < $3 AND domain = $1 AND measure = $4",
            );
            select.bind(domain.clone()).bind(from).bind(until).bind(measure).one(&self.db).await?.get("lines")
        };
        Ok(DomainPulse {
            published: entries.len() as u64,
            lineages: entries.iter().map(|entry| entry.lineage).collect::<BTreeSet<_>>().len() as u64,
            warnings: count(|entry| entry.traits.kind == Kind::Warning),
            regime_shifts: count(|entry| entry.traits.kind == Kind::RegimeShift),
            bloodstains: count(|entry| entry.traits.bloodstain),
            flags: logged(Measure::Flagged).await?,
            suppressed: logged(Measure::Suppressed).await?,
            topics: topics(&texts),
            domain,
        })
    }

    /// Of the span that ends at `until`, which has passed.
    pub(super) async fn pulse(&self, until: Timestamp) -> Result<Pulse> {
        let (key, id) = (&self.keys().await?.common, format!("pulse/{until}"));
        let stored = || sql("SELECT sealed FROM lethe_pulses WHERE until = $1").bind(until);
        if stored().optional(&self.db).await?.is_none() {
            let mut pulse = Pulse { from: until - PERIOD, until, domains: Vec::new() };
            for domain in self.domains().await? {
                pulse.domains.push(self.summarise(domain.name, pulse.from, until).await?);
            }
            let insert =
                sql("INSERT INTO lethe_pulses (until, sealed) VALUES ($1, $2) ON CONFLICT DO NOTHING");
            self.db
                .write(insert.bind(until).bind(key.seal(id.as_bytes(), &serde_json::to_string(&pulse)?)))
                .await?;
        }
        let sealed: Vec<u8> = stored().one(&self.db).await?.get("sealed")?;
        Ok(serde_json::from_str(&key.open(id.as_bytes(), &sealed).context("a Pulse is damaged")?)?)
    }
}
