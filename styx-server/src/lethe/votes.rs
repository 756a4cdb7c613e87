//! Validations and flags, and what each weighs.
//!
//! Every owner has the same voice. One who votes more often than the median member spreads it thinner, so a ring of
//! a fifth holds about a fifth of the weight, however busy it is. A suspension voids the votes cast before it.

use std::{collections::HashMap, sync::LazyLock};

use anyhow::Result;
use shared_proto::{
    api::{Code, Measure, Tally, Vote},
    grimoire::Verdict,
    ids::{LetheId, LineageHash, OwnerId},
    time::Timestamp,
};

use super::{Lethe, conflict, entries, lineages, log, review};
use crate::{
    backends::{
        db::{Column, Db, Row, Target, Tx, sql},
        meta,
    },
    http::{ApiError, ApiResult},
};

/// The fact that says how many votes a lineage may have at full weight.
const VOICE: &str = "lethe_voice";
/// That number, however little others vote.
const LEAST_VOICE: u64 = 10;
/// From one owner, changed ones included. Each flag is a line of the public log.
const MAX_VOTES_A_DAY: u32 = 500;

/// The votes that count, summed in thousandths for each `subject`. The caller adds a condition and a grouping.
fn weighed(subject: &str) -> String {
    let voice =
        format!("COALESCE((SELECT CAST(value AS BIGINT) FROM meta WHERE key = '{VOICE}'), {LEAST_VOICE})");
    let weight = format!("CASE WHEN l.votes > {voice} THEN 1000 * {voice} / l.votes ELSE 1000 END");
    format!(
        "SELECT {subject} AS subject, CAST(SUM(v.confirms * {weight}) AS BIGINT) AS confirmed,
         CAST(SUM((1 - v.confirms) * {weight}) AS BIGINT) AS contradicted
         FROM lethe_votes v JOIN lethe_lineages l ON l.lineage = v.voter AND l.suspensions = v.term
         JOIN lethe_entries e ON e.id = v.entry AND (e.cleared = 0 OR v.confirms = 1)"
    )
}

fn read<T: Column + Eq + std::hash::Hash>(rows: &[Row]) -> Result<HashMap<T, Tally>> {
    let read = |row: &Row| {
        let weight = |name| row.get(name).map(|thousandths: u64| thousandths as f64 / 1e3);
        Ok((
            row.get("subject")?,
            Tally { confirmed: weight("confirmed")?, contradicted: weight("contradicted")? },
        ))
    };
    rows.iter().map(read).collect()
}

/// Of up to [`entries::LOOKUP`] entries. One with no votes is left out.
pub async fn tallies(db: &Db, ids: &[LetheId]) -> Result<HashMap<LetheId, Tally>> {
    static SELECT: LazyLock<String> = LazyLock::new(|| {
        format!("{} WHERE v.entry IN ({}) GROUP BY 1", weighed("v.entry"), entries::id_list())
    });
    read(&entries::bind_ids(sql(&SELECT), ids).all(db).await?)
}

/// The votes on each of a lineage's entries.
pub async fn on_lineage(on: impl Into<Target<'_>>, lineage: LineageHash) -> Result<HashMap<LetheId, Tally>> {
    static SELECT: LazyLock<String> =
        LazyLock::new(|| format!("{} WHERE e.lineage = $1 GROUP BY 1", weighed("v.entry")));
    read(&sql(&SELECT).bind(lineage).all(on).await?)
}

/// Each voter's votes on what a lineage has published since its last suspension.
pub async fn by_voter(tx: &mut Tx, lineage: LineageHash, term: u32) -> Result<HashMap<LineageHash, Tally>> {
    static SELECT: LazyLock<String> =
        LazyLock::new(|| format!("{} WHERE e.lineage = $1 AND e.term = $2 GROUP BY 1", weighed("v.voter")));
    read(&sql(&SELECT).bind(lineage).bind(term).all(tx).await?)
}

/// What each vote of a lineage weighs, if it has that many.
pub async fn weight(db: &Db, votes: u64) -> Result<f64> {
    let voice = meta::get(db, VOICE).await?.map_or(Ok(LEAST_VOICE), |voice| voice.parse())?;
    Ok((voice as f64 / votes as f64).min(1.0))
}

/// Sets the voice to the median member's count of votes. It takes no lock, so it has a transaction of its own.
pub async fn measure_voice(db: &Db, now: Timestamp) -> Result<()> {
    let middle = lineages::count_members(db, now).await?.saturating_sub(1) / 2;
    let select = sql("SELECT votes FROM lethe_lineages WHERE day >= $1 ORDER BY votes LIMIT 1 OFFSET $2");
    let Some(median) = select.bind(lineages::active_since(now)).bind(middle).optional(db).await? else {
        return Ok(());
    };
    let voice = median.get::<u64>("votes")?.max(LEAST_VOICE).to_string();
    if meta::get(db, VOICE).await?.as_ref() != Some(&voice) {
        let mut tx = db.begin().await?;
        meta::set(&mut tx, VOICE, &voice).await?;
        tx.commit().await?;
    }
    Ok(())
}

impl Lethe {
    pub(super) async fn vote(
        &self,
        owner: OwnerId,
        id: LetheId,
        Vote { verdict, flag }: Vote,
    ) -> ApiResult<Tally> {
        let confirms = verdict == Verdict::Confirmed;
        if confirms && flag.is_some() {
            return Err(ApiError::invalid("a flag goes with the verdict `contradicted`"));
        }
        let hash = self.member(owner).await?;
        // One that was withdrawn can still be judged, or a liar would withdraw each at its first flag.
        let entry =
            entries::find(&self.db, id).await?.filter(|entry| entry.released || entry.lineage == hash);
        let entry = entry.ok_or_else(|| entries::missing(id))?;
        if entry.lineage == hash {
            return Err(conflict("an owner cannot vote on its own lineage's entries"));
        }
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        let mut voter = lineages::lock(&mut tx, hash).await?;
        voter.check_may_vote(now)?;
        let select = sql("SELECT term, confirms FROM lethe_votes WHERE entry = $1 AND voter = $2");
        let earlier = select.bind(id).bind(hash).optional(&mut tx).await?;
        let earlier = earlier.map(|row| anyhow::Ok((row.get("term")?, row.get("confirms")?))).transpose()?;
        if earlier != Some((voter.suspensions, confirms)) {
            if voter.today(now).votes >= MAX_VOTES_A_DAY {
                let why =
                    format!("an owner may vote {MAX_VOTES_A_DAY} times a day; the day ends at midnight UTC");
                return Err(ApiError::new(Code::LetheQuota, why).retry_at_midnight(now));
            }
            voter.today(now).votes += 1;
            voter.votes += u64::from(earlier.is_none());
            voter.save(&mut tx).await?;
            let upsert = sql("INSERT INTO lethe_votes (entry, voter, term, confirms) VALUES ($1, $2, $3, $4)
                 ON CONFLICT (entry, voter) DO UPDATE SET term = $3, confirms = $4");
            upsert.bind(id).bind(hash).bind(voter.suspensions).bind(confirms).run(&mut tx).await?;
            if !confirms {
                log::line(Measure::Flagged, flag.unwrap_or_default())
                    .about(&entry)
                    .write(&mut tx, now)
                    .await?;
            }
            review::start(&mut tx, entry.lineage, now).await?;
        }
        tx.commit().await?;
        Ok(tallies(&self.db, &[id]).await?.remove(&id).unwrap_or_default())
    }
}
