//! A golem's life: what agents report to it, and what it has made of that. None of it needs Styx, or a beating heart.

use shared_proto::{
    grimoire::Kind,
    ids::EntryId,
    life::{
        Amendment, Dream, Generation, Lane, Patch, Prediction, Report, Reported, Resolution, Situation,
        Snapshot,
    },
    money::Usdc,
};

use super::Golem;
use crate::{
    error::{Error, ErrorKind, Result},
    grimoire::Entry,
    life::{Utterance, problems},
};

impl Golem {
    /// Records an episode, with how it compares with what the golem expected. It is on the disk when this returns.
    pub fn report(&self, episode: &Report) -> Result<Reported> {
        self.body().report(episode)
    }

    /// Says what the golem expects of a situation. High stakes escalate it, which may cost a tick's budget.
    pub fn predict(&self, situation: &Situation) -> Result<Prediction> {
        self.body().predict(situation)
    }

    /// Says how a predicted situation turned out, which makes an episode of it. The same again adds nothing.
    pub fn resolve(&self, prediction: EntryId, resolution: &Resolution) -> Result<Reported> {
        self.body().resolve(prediction, resolution)
    }

    /// Caps what the Reasoner may cost in this handle's predictions, ticks and the like from now on, besides the budgets.
    pub fn cap_reasoner(&self, max_spend: Option<Usdc>) {
        self.faculties.purse.set(max_spend);
    }

    /// Does `work` under a cap on the Reasoner, if one is given, and gives what is left of that.
    pub(super) fn capped<T>(&self, cap: Option<Usdc>, work: impl FnOnce() -> T) -> (T, Option<Usdc>) {
        let (purse, standing) = (&self.faculties.purse, self.faculties.purse.get());
        purse.set(cap.or(standing));
        let done = work();
        (done, cap.and_then(|_| purse.replace(standing)))
    }

    /// Carries on a death that was interrupted. If that fails, the backup is still to be made. Gives what is left of the cap.
    pub(super) fn go_on_dying(&self, cap: Option<Usdc>) -> (Option<Error>, Option<Usdc>) {
        let (carried, left) = self.capped(cap, || self.body().carry_death_on());
        (carried.err().map(|error| error.about("its testament is not written")), left)
    }

    /// Its state after the last tick.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.body().snapshot()
    }

    /// Has the Curator weigh every episode now, as it does every 50 ticks.
    pub fn curate(&self) -> Result<()> {
        self.body().curate()
    }

    /// The lineage's insights that state a pattern, whatever their status, oldest first.
    pub fn insights(&self) -> Result<Vec<Entry>> {
        let findings = self.grimoire.findings()?;
        let own = findings.iter().filter(|it| it.is_own && it.knowledge.kind == Kind::Insight);
        own.filter_map(|it| self.grimoire.find(it.id).transpose()).collect()
    }

    /// Has it sleep now. With no new episode to replay there is no dream.
    pub fn dream(&self) -> Result<Option<Dream>> {
        self.body().dream()
    }

    /// This life's, the newest first: up to `limit` of those before a cycle.
    pub fn dreams(&self, before: Option<u64>, limit: u32) -> Result<Vec<Dream>> {
        self.grimoire.dreams(before.unwrap_or(u64::MAX), limit)
    }

    /// One dream, by its number from 1.
    pub fn dream_of(&self, cycle: u64) -> Result<Dream> {
        let dream = self.dreams(cycle.checked_add(1), 1)?.pop().filter(|dream| dream.cycle == cycle);
        dream
            .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("{} has had no dream {cycle}", self.name)))
    }

    /// The lives of its lineage, oldest first. The last is its own.
    pub fn generations(&self) -> Result<Vec<Generation>> {
        self.body().generations(&self.snapshot()?)
    }

    /// Puts a patch of self-memory to review. A refusal is no `Err`: see the patch's status and reason.
    pub fn patch_self(&self, lane: Lane, amendment: Amendment) -> Result<Patch> {
        self.body().patch(lane, amendment)
    }

    /// Accepts or refuses a patch that waits for the owner.
    pub fn review_patch(&self, id: u64, accept: bool, reason: &str) -> Result<Patch> {
        self.body().review_patch(id, accept, reason)
    }

    /// What is wrong with its self-memory. One that only patches have changed has nothing.
    pub fn check_self(&self) -> Result<Vec<String>> {
        Ok(problems(&self.snapshot()?.self_memory))
    }

    /// Has the voice say what the golem recalls of a topic: to its webhook if `may_post`, else in a draft.
    pub fn say(&self, topic: &str, may_post: bool) -> Result<Utterance> {
        self.body().say(topic, may_post)
    }
}
