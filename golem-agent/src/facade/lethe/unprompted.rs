//! What a sync does in Lethe by itself: retracting, and as far as its owner has allowed, publishing, voting and asking.

use std::{cell::OnceCell, time::Duration};

use serde::Serialize;
use shared_proto::{
    api::{Code, LetheQuery, Vote},
    money::Usdc,
};
use shared_search::anonymise;

use super::{Golem, Lethe, Published};
use crate::{
    error::{ErrorKind, Result},
    grimoire::{PublishTrigger, QueryTrigger},
    styx::{Anonymiser, Purpose},
};

/// How long background work leaves Lethe alone after it has said no.
const REST: Duration = Duration::from_secs(3_600);

/// What a sync did in Lethe.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LetheReport {
    pub published: Published,
    /// Entries that were forgotten, marked local, retired or reworded.
    pub withdrawn: u64,
    pub votes: u64,
    /// Why it asked, for each question.
    pub asked: Vec<QueryTrigger>,
    pub learned: u64,
    /// Of the questions.
    pub cost: Usdc,
    /// Its share of readers' fees, which has become credit.
    pub collected: Usdc,
}

/// Signs in only if there turns out to be something to do.
struct Visit<'a> {
    golem: &'a Golem,
    max_spend: Option<Usdc>,
    lethe: OnceCell<Lethe<'a>>,
}

impl<'a> Visit<'a> {
    fn lethe(&self) -> Result<&Lethe<'a>> {
        if let Some(lethe) = self.lethe.get() {
            return Ok(lethe);
        }
        let lethe = Lethe { purpose: Purpose::Unasked, ..self.golem.lethe(self.max_spend)? };
        Ok(self.lethe.get_or_init(|| lethe))
    }

    fn publish(&self, report: &mut LetheReport) -> Result<()> {
        let grimoire = &self.golem.grimoire;
        let due = grimoire.due_trigger()?;
        if due == PublishTrigger::CuratorSweep {
            report.collected = self.lethe()?.collect()?;
        }
        let (mut gifts, mut reviewed) = grimoire.due_gifts(due, self.golem.config.lethe.allowed_domains())?;
        if !gifts.is_empty() {
            let lethe = self.lethe()?;
            reviewed.domains.retain(|name| lethe.info().domains.iter().any(|domain| domain.name == *name));
            gifts.retain(|gift| reviewed.domains.contains(&gift.domain));
            // Such as a Reasoner that is away. It must not put off the votes, nor the next backup.
            if let Err(error) = lethe.give(&gifts, &mut report.published) {
                report.published.obstacle = Some(error.to_string());
            }
        }
        if report.published.waiting == 0 { grimoire.set_trigger_done(due, reviewed) } else { Ok(()) }
    }

    fn vote(&self, report: &mut LetheReport) -> Result<()> {
        for (copy, id, verdict) in self.golem.grimoire.votes_due()? {
            match self.lethe()?.vote(id, &Vote { verdict, flag: None }) {
                Ok(_) => report.votes += 1,
                // It has left Lethe, or is this lineage's own.
                Err(error) if error.is(Code::NotFound) || error.is(Code::LetheConflict) => {}
                Err(error) if error.kind() == ErrorKind::Refused || error.is(Code::LetheQuota) => {
                    report.published.obstacle.get_or_insert(error.to_string());
                    break;
                }
                Err(error) => return Err(error),
            }
            self.golem.grimoire.set_voted(copy, verdict)?;
        }
        Ok(())
    }

    /// Each question is anonymised as an entry would be.
    fn ask(&self, report: &mut LetheReport) -> Result<()> {
        let Golem { grimoire, config, .. } = self.golem;
        let known = Anonymiser::new(self.golem.member(), grimoire, Purpose::Unasked, None)?.known;
        grimoire.lethe_tracker()?;
        for question in grimoire.questions(&config.lethe.domains_at_boot())? {
            if let Some((words, domain)) = grimoire.wording(&question, &config.lethe.allowed_domains())?
                && let Ok(words) = anonymise::generalise(&words, &known)
            {
                let mut within: Vec<_> =
                    self.lethe()?.info().domains.iter().map(|domain| domain.name.clone()).collect();
                within.retain(|name| domain.as_ref().is_none_or(|domain| domain == name));
                grimoire.note_lethe(|progress| {
                    within.retain(|name| progress.tracker.admit(name));
                    Ok(())
                })?;
                if !within.is_empty() {
                    let query = LetheQuery { q: words.text, domain: within, ..LetheQuery::default() };
                    let answer = self.lethe()?.consult(question.trigger, &query, false)?;
                    report.asked.push(question.trigger);
                    (report.learned, report.cost) =
                        (report.learned + answer.value.learned, report.cost.saturating_add(answer.cost));
                }
            }
            grimoire.set_asked(&question)?;
        }
        Ok(())
    }
}

impl Golem {
    /// What it has added to `report` stays, even if it fails.
    pub(in crate::facade) fn tend_lethe(
        &self,
        max_spend: Option<Usdc>,
        in_background: bool,
        report: &mut LetheReport,
    ) -> Result<()> {
        let (_turn, now) = (self.config.home.turn("lethe")?, self.config.clock.now());
        let visit = Visit { golem: self, max_spend, lethe: OnceCell::new() };
        let retract = |ids: &[_], for_good| {
            visit.lethe()?.retract(ids, for_good).map(|count| report.withdrawn += count)
        };
        match self.grimoire.with_retractions(&self.config.lethe.private, retract) {
            // Most likely nothing of its owner's is there, so the sync has not failed.
            Err(error) if error.kind() == ErrorKind::Unreachable && !self.config.lethe.publish => {
                self.config.events.notice(format!("Lethe has yet to be told what was forgotten: {error}."));
            }
            outcome => outcome?,
        }
        let is_resting =
            in_background && self.grimoire.lethe_progress()?.resting_until.is_some_and(|until| now < until);
        if self.config.lethe.publish && !is_resting {
            visit.publish(report)?;
            visit.vote(report)?;
            self.grimoire.note_lethe(|progress| {
                progress.resting_until = report.published.obstacle.as_ref().map(|_| now + REST);
                Ok(())
            })?;
        }
        if self.config.lethe.ask && self.grimoire.check_learns().is_ok() {
            match visit.ask(report) {
                // The questions wait, and the rest of the sync has been done.
                Err(error)
                    if !matches!(
                        error.kind(),
                        ErrorKind::Unreachable | ErrorKind::Io | ErrorKind::Damaged
                    ) =>
                {
                    self.config.events.notice(format!("Lethe was not asked: {error}."))
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }
}
