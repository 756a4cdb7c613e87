//! A lineage's standing.
//!
//! An address's public reputation leaves Lethe out. If it did not, a vote on an entry would show whose that is.

use anyhow::Result;
use shared_proto::api::{LineageStanding, OwnStanding, ReputationTier};

use super::{
    Lethe,
    lineages::{self, Lineage},
    votes,
};
use crate::{backends::db::sql, http::ApiResult, identity::Caller};

impl Lethe {
    pub(super) async fn public_standing(&self, lineage: &Lineage) -> Result<LineageStanding> {
        let (now, finding) = (self.clock.now(), &lineage.finding);
        let record = self.reputations.given(&finding.outcomes(now));
        let select = sql(
            "SELECT COUNT(*) AS entries FROM lethe_entries WHERE lineage = $1 AND state IN ('published', 'suppressed')",
        );
        Ok(LineageStanding {
            lineage: lineage.hash,
            entries: select.bind(lineage.hash).one(&self.db).await?.get("entries")?,
            judged: finding.judged,
            contradicted: finding.contradicted,
            votes: finding.votes,
            composite: record.composite,
            content: record.content,
            safety: record.safety,
            sanction: lineage.sanction(now),
            suspensions: lineage.suspensions,
            suspended_until: lineage.suspended_until.filter(|until| now < *until),
        })
    }

    pub(super) async fn own_standing(&self, caller: &Caller) -> ApiResult<OwnStanding> {
        let (owner, now) = (caller.owner(), self.clock.now());
        let mut lineage = lineages::find(&self.db, self.keys().await?.lineage(owner)).await?;
        let membership = match self.member(owner).await {
            Err(error) if !error.is_refusal() => return Err(error),
            membership => membership,
        };
        let mut reputation = self.reputations.with(owner, &lineage.finding.outcomes(now)).await?;
        let has_vote = membership.is_ok() && lineage.check_may_vote(now).is_ok();
        if lineage.suspensions >= 2 {
            reputation.tier = reputation.tier.min(ReputationTier::Basic);
        }
        Ok(OwnStanding {
            public: self.public_standing(&lineage).await?,
            obstacle: membership.and_then(|_| lineage.check_may_publish(now)).err().map(|error| error.detail),
            quota: lineage.quota(*self.config.quotas.end(), now),
            published_today: lineage.today(now).published.values().sum(),
            voice: if has_vote { votes::weight(&self.db, lineage.votes).await? } else { 0.0 },
            due: lineage.due,
            may_open_domain: has_vote && reputation.tier >= ReputationTier::Trusted,
            is_arbiter: self.reputations.is_arbiter(caller).await.unwrap_or(false),
            reputation,
        })
    }
}
