//! From an entry to the note that would leave: by the rules, by the Reasoner if there is one, and by the rules again.

use std::cell::Cell;

use serde::Serialize;
use shared_proto::{
    api::Note,
    ids::{Bytes32, EntryId},
    money::Usdc,
};
use shared_search::anonymise::{self, Anonymised, Held, Known};

use super::rewrite;
use crate::{
    error::{Error, ErrorKind, Result},
    grimoire::{Draft, Gift, Grimoire, PublishTrigger, source_of},
    reasoner,
    styx::{Member, Purpose},
};

/// What publishing an entry would send, or why it would send nothing.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Preview {
    pub id: EntryId,
    pub trigger: PublishTrigger,
    /// The whole of the request.
    pub note: Option<Note>,
    /// What was taken out of it.
    pub removed: Vec<&'static str>,
    pub held: Option<String>,
}

pub struct Anonymiser<'a> {
    member: Member<'a>,
    grimoire: &'a Grimoire,
    pub known: Known,
    purpose: Purpose,
    /// The most that the Reasoner may cost, and what it has.
    cap: Usdc,
    pub reasoning_cost: Cell<Usdc>,
}

impl<'a> Anonymiser<'a> {
    pub fn new(
        member: Member<'a>,
        grimoire: &'a Grimoire,
        purpose: Purpose,
        max_spend: Option<Usdc>,
    ) -> Result<Self> {
        let identity = member.state.identity()?;
        let siblings = identity.roster.iter().flat_map(|roster| &roster.members).map(|sibling| &sibling.name);
        let names = siblings
            .chain([&identity.name])
            .map(ToString::to_string)
            .chain(member.config.lethe.private.clone());
        let known = Known::new(member.addresses()?, names);
        let cap = max_spend.unwrap_or(crate::styx::pay::DEFAULT_CAP);
        Ok(Self { member, grimoire, known, purpose, cap, reasoning_cost: Cell::default() })
    }

    /// Its answer is kept, so that it is paid for once, and what was previewed is what leaves.
    fn reworded(&self, id: EntryId, text: String) -> Result<std::result::Result<String, Held>> {
        let Member { config, state, .. } = self.member;
        let Some(settings) = &config.reasoner else { return Ok(Ok(text)) };
        let of = Bytes32::sha256(format!("{}\n{text}", settings.model));
        if let Some(draft) = self.grimoire.draft(id)?.filter(|draft| draft.of == of) {
            return Ok(draft.outcome);
        }
        let (reasoner, prompt, now) =
            (reasoner::connect(settings), rewrite::prompt(&text), config.clock.now());
        let most = reasoner.most_cost(&prompt);
        state.spent(now)?.check(&config.budget.less_reserve(), self.purpose, most)?;
        if self.reasoning_cost.get().saturating_add(most) > self.cap {
            let why = format!("the Reasoner could cost over the {} USD that --max-spend leaves it", self.cap);
            return Err(Error::new(ErrorKind::OverBudget, why));
        }
        let reply = reasoner.ask(&prompt)?;
        state.record_spending(&Bytes32::random().to_string(), Purpose::Reasoning, reply.cost, now)?;
        self.reasoning_cost.set(self.reasoning_cost.get().saturating_add(reply.cost));
        let draft = Draft { of, outcome: rewrite::outcome(&reply.text, &text) };
        self.grimoire.set_draft(id, &draft).map(|()| draft.outcome)
    }

    fn anonymise(&self, Gift { id, knowledge, .. }: &Gift) -> Result<std::result::Result<Anonymised, Held>> {
        // The Reasoner is a third party too, and its wording could hide from the rules what they would take out.
        let first = anonymise::check_kind(knowledge.kind)
            .and_then(|()| anonymise::anonymise(&knowledge.content, &self.known));
        let Ok(Anonymised { text, mut removed }) = first else { return Ok(first) };
        let last = self.reworded(*id, text.clone())?.and_then(|reworded| {
            removed.extend((reworded != text).then_some("whatever the Reasoner reworded"));
            anonymise::anonymise(&reworded, &self.known)
        });
        Ok(last.map(|last| {
            removed.retain(|what| !last.removed.contains(what));
            Anonymised { removed: [removed, last.removed].concat(), ..last }
        }))
    }

    pub fn preview(&self, gift: &Gift) -> Result<Preview> {
        let Gift { id, domain, knowledge, trigger } = gift;
        let blank = Preview { id: *id, trigger: *trigger, note: None, removed: Vec::new(), held: None };
        Ok(match self.anonymise(gift)? {
            Err(why) => Preview { held: Some(why), ..blank },
            Ok(Anonymised { text, removed }) => {
                let note = Note {
                    domain: domain.clone(),
                    content: text,
                    kind: knowledge.kind,
                    confidence: (knowledge.confidence * 10.0).round() / 10.0,
                    decay_class: knowledge.decay_class,
                    regimes: knowledge.regimes.clone(),
                    source: Some(source_of(*id)),
                    again: *trigger == PublishTrigger::Asked,
                };
                Preview { note: Some(note), removed, ..blank }
            }
        })
    }
}
