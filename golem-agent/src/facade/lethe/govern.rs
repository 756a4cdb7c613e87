//! Votes, proposals, appeals, standing and the Pulse. All of it is free.

use shared_proto::{
    api::{
        Appeal, AppealPage, Ballot, Collected, Domain, LineageStanding, LogLine, ModerationLog,
        ModerationParams, NewAppeal, NewDomain, NewProposal, OwnStanding, Proposal, ProposalPage, Pulse,
        Subscribe, Subscription, Subscriptions, Tally, Vote,
    },
    ids::{EntryId, LetheId, LineageHash, ProposalId, SubscriptionId},
    money::Usdc,
};

use super::Lethe;
use crate::error::Result;

impl Lethe<'_> {
    /// `id` may also be that of the Grimoire's copy.
    pub fn vote(&self, id: LetheId, vote: &Vote) -> Result<Tally> {
        let id = self.golem.grimoire.lethe_id(EntryId(id.0))?.unwrap_or(id);
        self.commons.put(&format!("/entries/{id}/vote"), vote)
    }

    /// The owner's own record as a publisher.
    pub fn standing(&self) -> Result<OwnStanding> {
        self.commons.get("/standing", &())
    }

    /// Anyone's public record.
    pub fn standing_of(&self, lineage: LineageHash) -> Result<LineageStanding> {
        self.commons.get(&format!("/lineages/{lineage}"), &())
    }

    /// Makes the lineage's share of readers' fees the owner's credit, and gives how much that was.
    pub fn collect(&self) -> Result<Usdc> {
        self.commons.post("/earnings", &()).map(|collected: Collected| collected.amount)
    }

    /// The newest lines.
    pub fn moderation_log(&self, lineage: Option<LineageHash>, limit: u32) -> Result<Vec<LogLine>> {
        let params = ModerationParams { lineage, limit: Some(limit), cursor: None };
        self.commons.get("/log", &params).map(|page: ModerationLog| page.items)
    }

    /// For an operator.
    pub fn open_domain(&self, new: &NewDomain) -> Result<Domain> {
        self.commons.post("/domains", new)
    }

    /// The newest 50.
    pub fn proposals(&self) -> Result<Vec<Proposal>> {
        self.commons.get("/proposals", &()).map(|page: ProposalPage| page.items)
    }

    /// Puts a change to a vote.
    pub fn propose(&self, terms: &NewProposal) -> Result<Proposal> {
        self.commons.post("/proposals", terms)
    }

    /// Votes in the owner's name.
    pub fn cast_ballot(&self, id: ProposalId, yes: bool) -> Result<Proposal> {
        self.commons.put(&format!("/proposals/{id}/ballot"), &Ballot { yes })
    }

    /// Asks for a sanction to be reviewed.
    pub fn appeal(&self, appeal: &NewAppeal) -> Result<Appeal> {
        self.commons.post("/appeals", appeal)
    }

    /// The lineage's newest 50.
    pub fn appeals(&self) -> Result<Vec<Appeal>> {
        self.commons.get("/appeals", &()).map(|page: AppealPage| page.items)
    }

    /// The commons' public figures.
    pub fn pulse(&self) -> Result<Pulse> {
        self.commons.get("/pulse", &())
    }

    /// Has the Pulse posted to a webhook.
    pub fn subscribe(&self, to: &Subscribe) -> Result<Subscription> {
        self.commons.post("/pulse/subscriptions", to)
    }

    /// The owner's webhooks.
    pub fn subscriptions(&self) -> Result<Vec<Subscription>> {
        self.commons.get("/pulse/subscriptions", &()).map(|all: Subscriptions| all.items)
    }

    /// Ends one of them.
    pub fn unsubscribe(&self, id: SubscriptionId) -> Result<()> {
        self.commons.delete(&format!("/pulse/subscriptions/{id}"))
    }
}
