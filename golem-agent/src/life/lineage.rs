//! The generations of a lineage, and how far each has left its predecessor's playbook.

use std::collections::BTreeSet;

use shared_proto::life::{Generation, Happening, Snapshot};
use shared_search::claim::wording;

use super::{Body, rounded, state::Turn, voice};
use crate::{
    error::Result,
    grimoire::{Ancestry, markdown},
};

/// An heir whose divergence is under this, once it has lived this many ticks, may be following what it does not understand.
const ALERT: (f64, u64) = (0.15, 1_000);

fn divergence(before: &BTreeSet<String>, after: &BTreeSet<String>) -> Option<f64> {
    let all = before.union(after).count();
    (all > 0).then(|| rounded(1.0 - before.intersection(after).count() as f64 / all as f64))
}

impl Body<'_> {
    /// `now` is this golem's own life. One that restored another is the same generation.
    pub fn generations(self, now: &Snapshot) -> Result<Vec<Generation>> {
        let (ancestry, mut generations) = (self.grimoire.ancestry()?, Vec::<Generation>::new());
        let mut inherited = BTreeSet::new();
        for selves in ancestry.chunk_by(|a, b| a.ancestor.generation == b.ancestor.generation) {
            let (first, Ancestry { ancestor, testament, .. }) = (&selves[0], &selves[selves.len() - 1]);
            let life = if ancestor.golem == self.id {
                Some(now)
            } else {
                selves.iter().rev().find_map(|it| it.life.as_ref())
            };
            let settlement = testament.as_ref().and_then(|it| it.settlement.as_ref());
            let playbook = selves.iter().rev().find_map(|it| it.playbook.as_ref());
            let rules =
                playbook.map(|it| markdown::items(&it.text).iter().map(|(_, rule)| wording(rule)).collect());
            let rules = rules.unwrap_or_else(|| inherited.clone());
            let divergence = divergence(&inherited, &rules).filter(|_| !generations.is_empty());
            let ticks = settlement.map(|it| it.ticks).or(life.map(|it| it.tick)).unwrap_or_default();
            let novel = selves.iter().map(|it| it.insights).sum();
            generations.push(Generation {
                generation: ancestor.generation,
                name: ancestor.name.clone(),
                born_at: first.ancestor.born_at,
                died_at: testament.as_ref().map(|it| it.died_at),
                cause: testament.as_ref().map(|it| it.cause.clone()),
                ticks,
                vitality: settlement.map(|it| it.vitality).or(life.map(|it| it.mortality.vitality)),
                insights: generations.last().map_or(0, |before| before.insights) + novel,
                novel,
                divergence,
                alert: divergence.is_some_and(|divergence| divergence < ALERT.0) && ticks >= ALERT.1,
            });
            inherited = rules;
        }
        Ok(generations)
    }
}

pub fn refresh(turn: &mut Turn) -> Result<()> {
    let generations = turn.body.generations(&turn.life.now)?;
    let alert = |all: &[Generation]| all.last().filter(|own| own.alert).and_then(|own| own.divergence);
    if let (None, Some(divergence)) = (alert(&turn.life.now.lineage), alert(&generations)) {
        turn.tell(Happening::DivergenceAlert { divergence });
        voice::queue(turn, voice::Occasion::Imitating);
        turn.life.work.has_news = true;
    }
    turn.life.now.lineage = generations;
    Ok(())
}

/// It reads every entry, so it is done seldom.
pub fn refresh_if_due(turn: &mut Turn) -> Result<()> {
    let now = &turn.life.now;
    if now.lineage.is_empty() || now.tick.is_multiple_of(ALERT.1) { refresh(turn) } else { Ok(()) }
}
