//! Previewing, publishing and withdrawing.

use serde::Serialize;
use shared_proto::{
    api::{Code, Contribution, ContributionPage, NoteState, PageParams, Retracted, Retraction},
    ids::{EntryId, LetheId},
    lethe::{DomainName, MAX_RETRACTED},
    limits::MAX_PAGE,
    money::Usdc,
};

use super::{Golem, Lethe};
use crate::{
    error::{Error, ErrorKind, Result},
    grimoire::{Gift, PublishTrigger, source_of},
    styx::{Anonymiser, Preview, Purpose, collect},
};

/// What publishing came to.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Published {
    /// As Lethe has them. Each waits out its delay.
    pub entries: Vec<Contribution>,
    /// Those that the anonymiser, or Lethe, held back.
    pub held: Vec<Preview>,
    /// How many are left for later.
    pub waiting: u64,
    /// Why they are: the day's quota, a sanction or too low a score, or in a sync the Reasoner or the budget.
    pub obstacle: Option<String>,
    pub cost: Usdc,
    pub play_money: bool,
    /// What the Reasoner's provider charges.
    pub reasoning_cost: Usdc,
}

impl Golem {
    fn gifts(&self, ids: &[EntryId], domain: Option<&DomainName>) -> Result<Vec<Gift>> {
        let allowed = self.config.lethe.allowed_domains();
        match ids {
            [] => self.grimoire.gifts(domain.map_or(&allowed, std::slice::from_ref)),
            _ => ids.iter().map(|id| self.grimoire.gift(*id, domain, &allowed)).collect(),
        }
    }

    /// Exactly what [`Lethe::publish`] would send for the same arguments. It does not reach Styx, and works while
    /// publishing is off. A Reasoner is asked once for each text, for at most `max_spend`.
    pub fn preview_lethe(
        &self,
        ids: &[EntryId],
        domain: Option<&DomainName>,
        max_spend: Option<Usdc>,
    ) -> Result<Vec<Preview>> {
        let anonymiser = Anonymiser::new(self.member(), &self.grimoire, Purpose::Asked, max_spend)?;
        self.gifts(ids, domain)?.iter().map(|gift| anonymiser.preview(gift)).collect()
    }
}

impl Lethe<'_> {
    /// Publishes these entries, each in its own domain unless one is given. With no ids, it publishes all that the
    /// triggers would in time, or all of that in `domain`.
    pub fn publish(&self, ids: &[EntryId], domain: Option<&DomainName>) -> Result<Published> {
        if !self.golem.config.lethe.publish {
            let off = Error::new(ErrorKind::WrongState, "publishing to Lethe is off");
            return Err(
                off.hint("`golem lethe preview` shows what would leave, and `golem lethe on` turns it on")
            );
        }
        domain.map(|name| self.fee(name)).transpose()?;
        let _turn = self.golem.config.home.turn("lethe")?;
        // Otherwise the next sync would take a new wording for the old, and withdraw it.
        self.golem.grimoire.with_retractions(&self.golem.config.lethe.private, |ids, for_good| {
            self.retract(ids, for_good).map(drop)
        })?;
        let gifts = self.golem.gifts(ids, domain)?;
        let fees = gifts.iter().take(self.info().max_quota as usize).map(|gift| self.fee(&gift.domain));
        self.check_cap(fees.collect::<Result<Vec<_>>>()?.into_iter().fold(Usdc::ZERO, Usdc::saturating_add))?;
        let mut published = Published::default();
        self.give(&gifts, &mut published).map(|()| published)
    }

    fn fee(&self, name: &DomainName) -> Result<Usdc> {
        let domain = self.info().domains.iter().find(|domain| domain.name == *name);
        let unknown =
            || Error::invalid(format!("Lethe has no domain {name}")).hint("`golem lethe domains` lists them");
        Ok(domain.ok_or_else(unknown)?.fee)
    }

    /// What it has added to `published` stays, even if it fails.
    pub(super) fn give(&self, gifts: &[Gift], published: &mut Published) -> Result<()> {
        let (grimoire, mut full) = (&self.golem.grimoire, Vec::new());
        let anonymiser = Anonymiser::new(self.golem.member(), grimoire, self.purpose, self.max_spend)?;
        (published.waiting, published.play_money) = (gifts.len() as u64, self.is_play_money());
        for gift in gifts {
            if full.contains(&&gift.domain) {
                continue;
            }
            let preview = anonymiser.preview(gift);
            published.reasoning_cost = anonymiser.reasoning_cost.get();
            let (preview, fee) = (preview?, self.fee(&gift.domain)?);
            let sent = preview.note.as_ref().map(|note| {
                self.check_cap(fee)?;
                self.commons.pay_post::<Contribution>("/entries", note, fee, self.purpose)
            });
            let id = sent.as_ref().and_then(|sent| sent.as_ref().ok()).map(|bought| bought.value.id);
            match sent {
                None => published.held.push(preview),
                Some(Ok(bought)) => {
                    self.count(bought.cost);
                    published.cost = published.cost.saturating_add(bought.cost);
                    published.entries.extend(Some(bought.value).filter(|entry| {
                        entry.state == NoteState::Waiting || gift.trigger == PublishTrigger::Asked
                    }));
                }
                Some(Err(error)) if error.is(Code::NotPublishable) => {
                    published.held.push(Preview { note: None, held: Some(error.to_string()), ..preview });
                }
                // It may be one domain's quota, so the others are still tried.
                Some(Err(error))
                    if [Code::LetheQuota, Code::Sanctioned, Code::ScoreTooLow]
                        .iter()
                        .any(|code| error.is(*code)) =>
                {
                    published.obstacle = Some(error.to_string());
                    full.push(&gift.domain);
                    continue;
                }
                Some(Err(error)) => return Err(error),
            }
            grimoire.settle(gift, id)?;
            published.waiting -= 1;
        }
        Ok(())
    }

    pub(super) fn retract(&self, ids: &[EntryId], for_good: bool) -> Result<u64> {
        let retract = |some: &[EntryId]| {
            let sources = some.iter().copied().map(source_of).collect();
            self.commons
                .post("/retractions", &Retraction { sources, for_good })
                .map(|done: Retracted| done.withdrawn)
        };
        ids.chunks(MAX_RETRACTED).map(retract).sum()
    }

    /// What the owner's golems have published, newest first.
    pub fn entries(&self) -> Result<Vec<Contribution>> {
        collect(usize::MAX, |cursor| {
            let page: ContributionPage =
                self.commons.get("/entries", &PageParams { limit: Some(MAX_PAGE), cursor })?;
            Ok((page.items, page.next_cursor))
        })
    }

    /// Takes an entry out of Lethe, by its id there or by that of the entry that it was published from. Those who
    /// have read it keep it.
    pub fn withdraw(&self, id: LetheId) -> Result<()> {
        match self.commons.delete(&format!("/entries/{id}")) {
            Err(error) if error.is(Code::NotFound) && self.retract(&[EntryId(id.0)], true)? > 0 => Ok(()),
            outcome => outcome,
        }?;
        self.golem.grimoire.set_withdrawn(id)
    }
}
