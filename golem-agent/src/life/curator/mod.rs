//! The Curator: episodes become insights, and insights become heuristics, causal links and the playbook.

mod bench;
mod bits;
mod evidence;
mod merge;
mod nominate;
mod playbook;
mod reading;
mod weigh;
mod wording;

use std::collections::BTreeSet;

pub use bench::Bench;
pub use evidence::{Measure, Trial, Window};
pub use merge::Aliases;

use shared_proto::{
    grimoire::{Kind, Status},
    life::{Curation, Happening},
};
pub use weigh::believe;
pub use wording::{TELLING_VALENCE, insight_from, sentence};

use super::{dreams, observer, state::Turn};
use crate::error::Result;

/// In ticks.
const PERIOD: u64 = 50;
/// Episodes that are weighed together, so that a backlog is learned from as if it were lived; and such steps in a cycle.
const STEP: u32 = 100;
const MAX_STEPS: usize = 10;

pub fn is_due(turn: &Turn) -> bool {
    turn.life.now.tick >= turn.life.work.next_cycle.max(PERIOD)
}

/// Brings the counts of findings up to date.
pub fn count(curator: &mut Curation, bench: &Bench) {
    let count = |kind, status| {
        bench.0.iter().filter(|it| it.is(kind, status) && !merge::is_merged(it)).count() as u64
    };
    (curator.candidates, curator.active) =
        (count(Kind::Insight, Status::Candidate), count(Kind::Insight, Status::Active));
    curator.demoted = count(Kind::Insight, Status::Deprecated) + count(Kind::Insight, Status::Archived);
    curator.heuristics = count(Kind::Heuristic, Status::Active);
}

pub fn cycle(turn: &mut Turn) -> Result<()> {
    let (grimoire, mut bench, mut episodes) = (turn.body.grimoire, Bench::load(turn.body.grimoire)?, 0);
    for _ in 0..MAX_STEPS {
        let fresh = grimoire.experience_between(turn.life.work.curated, turn.life.work.felt, STEP)?;
        let Some(until) = fresh.last().map(|lived| lived.place) else {
            turn.life.work.curated = turn.life.work.felt;
            break;
        };
        reading::label_episodes(turn, &fresh)?;
        for domain in fresh.iter().map(|lived| &lived.domain).collect::<BTreeSet<_>>() {
            let window = Window::load(grimoire, domain, until, &Aliases::of(&bench.0, domain))?;
            weigh::insights(turn, &mut bench, &window)?;
            dreams::test(turn, &mut bench, &window)?;
            nominate::insights(turn, &mut bench, &window)?;
        }
        (turn.life.work.curated, episodes) = (until, episodes + fresh.len() as u64);
    }
    weigh::derive(turn, &mut bench)?;
    dreams::review(turn, &bench);
    dreams::review_threats(turn, &bench)?;
    let written = playbook::update(turn, &bench);
    turn.or_notice("The playbook was left as it is", written);

    let (now, work) = (&mut turn.life.now, &mut turn.life.work);
    turn.life.trials.retain(|id, _| {
        bench.get(*id).is_some() || now.hypotheses.iter().any(|it| it.id == *id && it.is_open())
    });
    work.next_cycle = if work.curated < work.felt { now.tick + 2 } else { (now.tick / PERIOD + 1) * PERIOD };
    let curator = &mut now.curator;
    count(curator, &bench);
    if episodes > 0 {
        (curator.cycles, curator.episodes, work.has_news) =
            (curator.cycles + 1, curator.episodes + episodes, true);
        let (cycle, active) = (curator.cycles, curator.active);
        turn.tell(Happening::Cycle { cycle, episodes, active });
    }
    Ok(())
}

/// A cycle out of its time. Gives whether it has weighed every episode that there was when it began.
pub fn catch_up(turn: &mut Turn) -> Result<bool> {
    let has_felt_all = observer::observe(turn)?.is_all;
    cycle(turn)?;
    Ok(has_felt_all && turn.life.work.curated >= turn.life.work.felt)
}
