//! Reviewing a lineage after votes: which of its entries are suppressed, its record, and its sanction.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Measure, NoteState, Sanction, Tally},
    ids::LineageHash,
    time::{Timestamp, days},
};

use super::{
    Lethe,
    defences::{is_confirmed, is_contradicted, worth},
    entries::Stored,
    hour, index,
    lineages::{self, Lineage},
    log, votes,
};
use crate::{
    backends::db::{Json, Row, Tx, sql},
    jobs,
    reputation::{Channel, Outcome, memory},
};

pub const REVIEW_JOB: &str = "lethe_review";

/// The weight of votes from which a lineage can be sanctioned.
const SANCTIONS_FROM: f64 = 10.0;
/// A share is of at least so many entries, so that one mistake, or one that is hounded, sanctions nobody.
const LEAST_JUDGED: u64 = 4;
const SUSPENSION: Duration = days(7);
const DEATHBED_WEIGHT: f64 = 1.5;

/// What the votes on a lineage's entries come to.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Finding {
    /// Of its entries since its last suspension.
    pub judged: u64,
    pub contradicted: u64,
    pub votes: f64,
    /// A warning or a throttle.
    pub sanction: Option<Sanction>,
    /// Of all its entries, as it stood at `at`: the evidence for them, against them, and against those suppressed.
    merit: f64,
    doubt: f64,
    fault: f64,
    at: Option<Timestamp>,
}

impl Finding {
    pub fn read(row: &Row) -> Result<Self> {
        Ok(row.maybe("verdict")?.map_or_else(Self::default, |Json(finding)| finding))
    }

    fn add(&mut self, entry: &Stored, votes: Tally, is_current: bool, now: Timestamp) {
        let weight = memory(now.since(entry.published_at))
            * if entry.traits.bloodstain { DEATHBED_WEIGHT } else { 1.0 };
        self.merit += weight * worth(votes.confirmed);
        self.doubt += weight * worth(votes.contradicted);
        self.fault += if is_contradicted(votes) { weight * worth(votes.contradicted) } else { 0.0 };
        if is_current {
            self.votes += votes.confirmed + votes.contradicted;
            self.judged += u64::from(is_confirmed(votes) || is_contradicted(votes));
            self.contradicted += u64::from(is_contradicted(votes));
        }
    }

    /// The share of its judged entries that are contradicted, or 0 while there are too few votes to say.
    fn share(&self) -> f64 {
        if self.votes < SANCTIONS_FROM {
            0.0
        } else {
            self.contradicted as f64 / self.judged.max(LEAST_JUDGED) as f64
        }
    }

    /// What its entries' scores are multiplied by. They must still be seen, or nobody could confirm them.
    pub fn trust(&self) -> f32 {
        (1.0 - self.share()).max(0.5) as f32
    }

    /// Lethe's part in its owner's reputation.
    pub fn outcomes(&self, now: Timestamp) -> [Outcome; 4] {
        let left = self.at.map_or(0.0, |at| memory(hour(now).since(at)));
        [
            (Channel::Content, 1.0, self.merit),
            (Channel::Content, 0.0, self.fault),
            (Channel::Safety, 1.0, self.merit),
            (Channel::Safety, 0.0, self.doubt),
        ]
        .map(|(channel, success, weight)| Outcome { channel, success, weight: weight * left })
    }
}

pub async fn start(tx: &mut Tx, lineage: LineageHash, now: Timestamp) -> Result<()> {
    jobs::start(tx, REVIEW_JOB, &lineage.to_string(), now).await
}

/// A second suspension demotes, and a third excludes. The lineage is locked, and is yet to be saved.
pub async fn suspend(tx: &mut Tx, lineage: &mut Lineage, why: String, now: Timestamp) -> Result<()> {
    lineage.suspensions += 1;
    lineage.suspended_until = Some(hour(now) + SUSPENSION);
    lineage.finding = Finding { judged: 0, contradicted: 0, votes: 0.0, sanction: None, ..lineage.finding };
    let measure = match lineage.suspensions {
        1 => Measure::Suspended,
        2 => Measure::Demoted,
        _ => Measure::Excluded,
    };
    log::line(measure, why).befalling(lineage.hash).write(tx, now).await
}

/// Whether those who mostly contradict the lineage are a quorum, and outnumber those who mostly confirm it.
async fn is_condemned(tx: &mut Tx, lineage: &Lineage, now: Timestamp) -> Result<bool> {
    let voters = votes::by_voter(tx, lineage.hash, lineage.suspensions).await?;
    let accusers = voters.values().filter(|votes| votes.contradicted > votes.confirmed).count();
    Ok(accusers as u64 >= lineages::quorum(lineages::count_members(tx, now).await?)
        && accusers * 2 > voters.len())
}

impl Lethe {
    /// The voice is measured once for all of them, since that reads every member.
    pub(super) async fn review(&self, hashes: &[LineageHash]) -> Result<()> {
        if !self.config.defences || hashes.is_empty() {
            return Ok(());
        }
        votes::measure_voice(&self.db, self.clock.now()).await?;
        for hash in hashes {
            self.review_one(*hash).await?;
        }
        Ok(())
    }

    async fn review_one(&self, hash: LineageHash) -> Result<()> {
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        let mut lineage = lineages::lock(&mut tx, hash).await?;
        let tallies = votes::on_lineage(&mut tx, hash).await?;
        let mut finding = Finding { at: Some(hour(now)), ..Finding::default() };
        let select = sql("SELECT id, domain, lineage, pseudonym, term, state, traits, source, fingerprint, epoch, model, cleared,
             released, published_at, CAST(NULL AS BYTEA) AS sealed, CAST(NULL AS BYTEA) AS vectors
             FROM lethe_entries e WHERE lineage = $1
             AND (state = 'suppressed' OR EXISTS (SELECT 1 FROM lethe_votes WHERE entry = e.id))");
        for entry in select.bind(hash).all(&mut tx).await?.iter().map(Stored::read) {
            let entry = entry?;
            let votes = tallies.get(&entry.id).copied().unwrap_or_default();
            finding.add(&entry, votes, entry.term == lineage.suspensions, now);
            let (state, measure) = match (entry.state, is_contradicted(votes)) {
                (NoteState::Published, true) => (NoteState::Suppressed, Measure::Suppressed),
                (NoteState::Suppressed, false) => (NoteState::Published, Measure::Restored),
                _ => continue,
            };
            let position = index::announce(&mut tx, &entry.domain, now).await?;
            let update = sql("UPDATE lethe_entries SET state = $2, position = $3 WHERE id = $1");
            update.bind(entry.id).bind(state).bind(position).run(&mut tx).await?;
            let detail =
                format!("Votes of {:.1} against, and {:.1} for", votes.contradicted, votes.confirmed);
            log::line(measure, detail).about(&entry).write(&mut tx, now).await?;
        }
        let (share, before) = (finding.share(), lineage.finding.sanction);
        let why = format!("{} of {} judged entries are contradicted", finding.contradicted, finding.judged);
        finding.sanction = [(0.35, Sanction::Throttle), (0.25, Sanction::Warning)]
            .into_iter()
            .find_map(|(over, sanction)| (share > over).then_some(sanction));
        lineage.finding = finding;
        if share > 0.5 && is_condemned(&mut tx, &lineage, now).await? {
            suspend(&mut tx, &mut lineage, why, now).await?;
        } else if lineage.finding.sanction != before {
            let measure = match lineage.finding.sanction {
                Some(Sanction::Throttle) => Measure::Throttled,
                Some(_) => Measure::Warned,
                None => Measure::Lifted,
            };
            log::line(measure, why).befalling(hash).write(&mut tx, now).await?;
        }
        lineage.save(&mut tx).await?;
        tx.commit().await
    }
}
