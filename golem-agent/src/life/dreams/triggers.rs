//! What makes a Sleepwalker dream before it is tired.

use serde::{Deserialize, Serialize};
use shared_proto::life::{DreamTrigger, Happening, Phenotype, Topic};

use crate::{error::Result, life::state::Turn};

/// It dreams with more open hypotheses than this, or more findings of one probe within so many ticks.
const DENSE: usize = 15;
const CLUSTER: (usize, u64) = (3, 1_800);
const MAX_EVENTS: u32 = 1_000;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Triggers {
    /// The dream that is called for.
    pub call: Option<DreamTrigger>,
    /// The last event that was looked at.
    heard: u64,
    /// Each probe that has fired lately, with the tick.
    fired: Vec<(String, u64)>,
    was_dense: bool,
    /// Artifacts listed since the last sale or intensive dream.
    pub unsold: u32,
}

pub fn heed(turn: &mut Turn) -> Result<()> {
    if turn.body.config.phenotype != Phenotype::Sleepwalker {
        return Ok(());
    }
    let (grimoire, now, triggers) = (turn.body.grimoire, &turn.life.now, &mut turn.life.work.triggers);
    let is_dense = now.hypotheses.iter().filter(|it| it.is_open()).count() > DENSE;
    if !std::mem::replace(&mut triggers.was_dense, is_dense) && is_dense {
        triggers.call = Some(DreamTrigger::HypothesisDensity);
    }
    triggers.fired.retain(|(_, tick)| now.tick < tick + CLUSTER.1);
    let (last, events) = (
        grimoire.last_event()?,
        grimoire.events_after(triggers.heard, Some(Topic::Sleepwalker), MAX_EVENTS)?,
    );
    triggers.heard = events.last().map_or(last, |event| event.sequence);
    for event in events {
        match event.what {
            Happening::PoolRegimeShift { .. } => triggers.call = Some(DreamTrigger::RegimeShift),
            Happening::ProbeFired { probe, .. }
                if triggers.fired.iter().filter(|(it, _)| *it == probe).count() >= CLUSTER.0 =>
            {
                triggers.fired.retain(|(it, _)| *it != probe);
                triggers.call = Some(DreamTrigger::AnomalyCluster);
            }
            Happening::ProbeFired { probe, .. } => triggers.fired.push((probe, now.tick)),
            Happening::ArtifactPublished { listing: Some(_), .. } => triggers.unsold += 1,
            Happening::ArtifactPurchased { .. } => triggers.unsold = 0,
            _ => {}
        }
    }
    Ok(())
}
