//! Members' proposals to change a domain's quota or fee, within the operator's bounds.

use std::time::Duration;

use anyhow::Result;
use shared_proto::{
    api::{MAX_REMARK_BYTES, Measure, NewProposal, PageParams, Proposal, ProposalPage, ProposalState},
    ids::{LineageHash, OwnerId, ProposalId},
    time::days,
};

use super::{Lethe, check_words, conflict, hour, lineages, log};
use crate::{
    backends::db::{Json, Row, Target, Tx, sql},
    http::{ApiError, ApiResult, Pager},
    jobs::{self, Next},
};

pub const COUNT_JOB: &str = "lethe_count";

const VOTING_PERIOD: Duration = days(3);

/// Proposals `p` with their counts, and the ballot of the lineage `$1`.
macro_rules! select_proposals {
    ($rest:literal) => {
        sql(concat!(
            "SELECT p.*, (SELECT COUNT(*) FROM lethe_ballots WHERE proposal = p.id AND yes = 1) AS yes,
             (SELECT COUNT(*) FROM lethe_ballots WHERE proposal = p.id AND yes = 0) AS no,
             (SELECT yes FROM lethe_ballots WHERE proposal = p.id AND voter = $1) AS ballot
             FROM lethe_proposals p ",
            $rest
        ))
    };
}

fn read(row: &Row) -> Result<Proposal> {
    let Json(NewProposal { domain, quota, fee, reason }) = row.get("terms")?;
    Ok(Proposal {
        id: row.get("id")?,
        domain,
        quota,
        fee,
        reason,
        state: row.get("state")?,
        closes_at: row.get("closes_at")?,
        yes: row.get("yes")?,
        no: row.get("no")?,
        ballot: row.maybe("ballot")?,
    })
}

async fn get(on: impl Into<Target<'_>>, id: ProposalId, reader: Option<LineageHash>) -> ApiResult<Proposal> {
    let row = select_proposals!("WHERE id = $2").bind(reader).bind(id).optional(on).await?;
    Ok(read(&row.ok_or_else(|| ApiError::not_found(format!("proposal {id}")))?)?)
}

async fn lock(tx: &mut Tx, id: ProposalId) -> ApiResult<Proposal> {
    sql("UPDATE lethe_proposals SET state = state WHERE id = $1").bind(id).run(tx).await?;
    get(tx, id, None).await
}

async fn cast(tx: &mut Tx, id: ProposalId, voter: LineageHash, yes: bool) -> Result<()> {
    let upsert = sql("INSERT INTO lethe_ballots (proposal, voter, yes) VALUES ($1, $2, $3)
         ON CONFLICT (proposal, voter) DO UPDATE SET yes = $3");
    upsert.bind(id).bind(voter).bind(yes).run(tx).await.map(drop)
}

impl Lethe {
    /// Begins a transaction for a member who has a vote, and counts it as active.
    async fn begin_as_voter(&self, owner: OwnerId) -> ApiResult<(Tx, LineageHash)> {
        let hash = self.member(owner).await?;
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        let mut voter = lineages::lock(&mut tx, hash).await?;
        voter.check_may_vote(now)?;
        voter.today(now);
        voter.save(&mut tx).await?;
        Ok((tx, hash))
    }

    /// Its proposer votes for it.
    pub(super) async fn propose(&self, owner: OwnerId, terms: NewProposal) -> ApiResult<Proposal> {
        self.domain(&terms.domain).await?;
        let (quotas, fees) = (&self.config.quotas, &self.config.fees);
        if terms.quota.is_none() && terms.fee.is_none() {
            return Err(ApiError::invalid("a proposal needs a quota, a fee or both"));
        }
        if terms.quota.is_some_and(|quota| !quotas.contains(&quota))
            || terms.fee.is_some_and(|fee| !fees.contains(&fee))
        {
            return Err(ApiError::invalid(format!(
                "the operator allows quotas from {} to {}, and fees from {} to {} USDC",
                quotas.start(),
                quotas.end(),
                fees.start(),
                fees.end()
            )));
        }
        check_words("reason", &terms.reason, MAX_REMARK_BYTES, &self.known(owner).await?)?;
        let (mut tx, proposer) = self.begin_as_voter(owner).await?;
        let now = hour(self.clock.now());
        let (id, closes_at) = (ProposalId::new(now), now + VOTING_PERIOD);
        let insert = sql("INSERT INTO lethe_proposals (id, proposer, terms, state, closes_at) VALUES ($1, $2, $3, 'open', $4)
             ON CONFLICT DO NOTHING");
        if insert.bind(id).bind(proposer).bind(Json(terms)).bind(closes_at).run(&mut tx).await? == 0 {
            return Err(conflict("this owner has a proposal open, and may have one at a time"));
        }
        cast(&mut tx, id, proposer, true).await?;
        jobs::push(&mut tx, COUNT_JOB, &id.to_string(), closes_at).await?;
        tx.commit().await?;
        get(&self.db, id, Some(proposer)).await
    }

    /// A later ballot takes the place of an earlier.
    pub(super) async fn cast_ballot(&self, owner: OwnerId, id: ProposalId, yes: bool) -> ApiResult<Proposal> {
        let (mut tx, voter) = self.begin_as_voter(owner).await?;
        let Proposal { state, closes_at, .. } = lock(&mut tx, id).await?;
        if state != ProposalState::Open || self.clock.now() >= closes_at {
            return Err(conflict(format!("the voting closed at {closes_at}")));
        }
        cast(&mut tx, id, voter, yes).await?;
        tx.commit().await?;
        get(&self.db, id, Some(voter)).await
    }

    pub(super) async fn proposals(
        &self,
        reader: Option<OwnerId>,
        params: &PageParams,
    ) -> ApiResult<ProposalPage> {
        let pager = Pager::new(&self.db, params.limit, params.cursor.as_deref()).await?;
        let reader = match reader {
            Some(owner) => Some(self.keys().await?.lineage(owner)),
            None => None,
        };
        let select = select_proposals!("WHERE place < $2 ORDER BY place DESC LIMIT $3").bind(reader);
        let rows = select.bind(pager.position.unwrap_or(u64::MAX)).bind(pager.wanted()).all(&self.db).await?;
        let read = rows.iter().map(|row| Ok((row.get("place")?, read(row)?)));
        let (items, next_cursor) = pager.finish(read.collect::<Result<_>>()?);
        Ok(ProposalPage { items, next_cursor })
    }

    pub(super) async fn count_ballots(&self, id: ProposalId) -> Result<Next> {
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        let Proposal { domain, quota, fee, state, yes, no, .. } = lock(&mut tx, id).await?;
        if state != ProposalState::Open {
            return Ok(Next::Done);
        }
        let quorum = lineages::quorum(lineages::count_members(&mut tx, now).await?);
        let (state, measure) = if yes > no && yes >= quorum {
            let update = sql(
                "UPDATE lethe_domains SET quota = COALESCE($2, quota), fee = COALESCE($3, fee) WHERE name = $1",
            );
            update.bind(domain.clone()).bind(quota).bind(fee).run(&mut tx).await?;
            (ProposalState::Passed, Measure::ProposalPassed)
        } else {
            (ProposalState::Failed, Measure::ProposalFailed)
        };
        sql("UPDATE lethe_proposals SET state = $2 WHERE id = $1").bind(id).bind(state).run(&mut tx).await?;
        let asked =
            [quota.map(|quota| format!("a quota of {quota}")), fee.map(|fee| format!("a fee of {fee} USDC"))];
        let asked = asked.into_iter().flatten().collect::<Vec<_>>().join(" and ");
        let detail = format!("{yes} for {asked}, and {no} against; the quorum was {quorum}");
        log::line(measure, detail).within(&domain).write(&mut tx, now).await?;
        tx.commit().await.map(|()| Next::Done)
    }
}
