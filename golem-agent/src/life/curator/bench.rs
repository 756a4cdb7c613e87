//! The lineage's findings, as they stand in the middle of a turn.

use shared_proto::{
    grimoire::{Kind, Knowledge, Pattern, Provenance, Status},
    ids::{EntryId, GolemId},
};

use super::evidence::{Rival, Window};
use crate::{
    error::Result,
    grimoire::{Finding, Grimoire},
    life::state::Turn,
};

pub struct Bench(pub Vec<Finding>);

fn id_of(golem: GolemId, domain: &str, pattern: &Pattern) -> EntryId {
    EntryId::derived_from(
        format!("insight {golem}\n{domain}\n{}\n\n{}", pattern.when.join("\n"), pattern.then).as_bytes(),
    )
}

impl Bench {
    pub fn load(grimoire: &Grimoire) -> Result<Self> {
        Ok(Self(grimoire.findings()?.iter().filter(|finding| finding.is_own).cloned().collect()))
    }

    pub fn get(&self, id: EntryId) -> Option<&Finding> {
        self.0.iter().find(|finding| finding.id == id)
    }

    pub fn insights<'a>(&'a self, domain: &'a str) -> impl Iterator<Item = &'a Finding> {
        self.0
            .iter()
            .filter(move |finding| finding.knowledge.kind == Kind::Insight && finding.domain == domain)
    }

    pub fn stating<'a>(&'a self, domain: &'a str, pattern: &Pattern) -> Option<&'a Finding> {
        self.insights(domain).find(|finding| finding.pattern.is_like(pattern))
    }

    /// The heuristic or the causal link that was drawn from an insight.
    pub fn drawn_from(&self, insight: EntryId, kind: Kind) -> Option<&Finding> {
        self.0
            .iter()
            .find(|finding| finding.knowledge.kind == kind && finding.knowledge.sources.contains(&insight))
    }

    pub fn rivals(&self, window: &Window, statuses: &[Status]) -> Vec<Rival> {
        let standing =
            self.insights(&window.domain).filter(|finding| statuses.contains(&finding.knowledge.status));
        standing.map(|finding| window.rival(&finding.pattern.when, &finding.pattern.then)).collect()
    }

    /// The id for a new insight. `None` if the lineage has it, or had it and was made to forget it.
    pub fn vacancy(&self, turn: &Turn, domain: &str, pattern: &Pattern) -> Result<Option<EntryId>> {
        if self.stating(domain, pattern).is_some() {
            return Ok(None);
        }
        for ancestor in turn.body.grimoire.lineage()? {
            if turn.body.grimoire.has_had(id_of(ancestor.golem, domain, pattern))? {
                return Ok(None);
            }
        }
        Ok(Some(id_of(turn.body.id, domain, pattern)))
    }

    pub fn add(&mut self, turn: &mut Turn, id: EntryId, source: Provenance, mut knowledge: Knowledge) {
        knowledge.emotion = Some(turn.life.now.affect.mood);
        knowledge.promote();
        // One that cannot be written would fail again at every tick.
        if knowledge.validate().is_err() {
            return;
        }
        turn.changes.create(id, source, knowledge.clone());
        self.0.extend(Finding::new(id, knowledge, true));
    }

    pub fn revise(
        &mut self,
        turn: &mut Turn,
        id: EntryId,
        reason: String,
        change: impl Fn(&mut Knowledge) + 'static,
    ) {
        for finding in self.0.iter_mut().filter(|finding| finding.id == id) {
            change(&mut finding.knowledge);
            finding.knowledge.promote();
            finding.pattern = finding.knowledge.pattern.as_deref().unwrap_or(&finding.pattern).clone();
        }
        turn.changes.edit(id, reason, change);
    }
}
