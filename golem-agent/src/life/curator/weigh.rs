//! Moving each insight's confidence by new episodes, and keeping what was drawn from it in step.

use shared_proto::{
    grimoire::{Kind, Provenance, Status, Verdict},
    ids::EntryId,
    life::Happening,
};

use super::{Bench, Window, merge, wording};
use crate::{
    error::Result,
    grimoire::{Change, Finding},
    life::{
        rounded,
        state::Turn,
        voice::{self, Occasion},
    },
};

const SUPPORT: f64 = 0.1;
const CONTRADICTION: f64 = 0.15;
/// Nothing that was learned from episodes is certain.
const MOST_CONFIDENCE: f64 = 0.95;
const ACTIVE_FROM: f64 = 0.6;
const DEMOTED_UNDER: f64 = 0.4;
/// It is archived after this many cycles under this confidence.
const ARCHIVED: (u8, f64) = (3, 0.1);
const HEURISTIC_FROM: f64 = 0.7;
/// Episodes after which one that does no better than its base rate is contradicted at each cycle.
const SETTLED_FROM: u32 = 20;

/// A status changes only as a threshold is crossed, so one that the owner has set holds until then.
fn status(was: Status, from: f64, to: f64) -> Status {
    match was {
        _ if to >= ACTIVE_FROM && (from < ACTIVE_FROM || was == Status::Candidate) => Status::Active,
        Status::Candidate | Status::Active if to < DEMOTED_UNDER && to < from => Status::Deprecated,
        _ => was,
    }
}

pub fn insights(turn: &mut Turn, bench: &mut Bench, window: &Window) -> Result<()> {
    let rivals = bench.rivals(window, &[Status::Active]);
    let insights: Vec<_> =
        bench.insights(&window.domain).filter(|it| !merge::is_merged(it)).cloned().collect();
    for Finding { id, knowledge, pattern, .. } in insights {
        let measure = window.measure(&pattern.when, &pattern.then, &rivals, false);
        let trial = turn.life.trials.entry(id).or_default();
        let mut verdicts = window.test(&measure, trial, turn.life.work.curated).unwrap_or_default();
        // Where stronger insights explain nearly all of its episodes, few new ones would ever put it to the test.
        if verdicts.is_empty()
            && measure.pattern.trials >= SETTLED_FROM
            && measure.pattern.rate() <= measure.pattern.base
        {
            verdicts.extend(window.rows.first().map(|newest| (Verdict::Contradicted, newest.id)));
        }
        let (from, was) = (knowledge.confidence, knowledge.status);
        let mut confidence = from;
        for (verdict, evidence) in verdicts {
            let moved = match verdict {
                Verdict::Confirmed => (confidence + SUPPORT).min(MOST_CONFIDENCE.max(confidence)),
                _ => (confidence - CONTRADICTION).max(0.0),
            };
            // A verdict that moves nothing is not kept, so that what is settled costs no more.
            if std::mem::replace(&mut confidence, rounded(moved)) != confidence {
                turn.changes.list.push(Change::Validate { entry: id, verdict, evidence });
            }
        }
        trial.low_cycles = if confidence < ARCHIVED.1 { trial.low_cycles.saturating_add(1) } else { 0 };
        let is_spent = trial.low_cycles >= ARCHIVED.0
            && was == Status::Deprecated
            && !turn.body.grimoire.is_bloodstain(id)?;
        let status = if is_spent { Status::Archived } else { status(was, from, confidence) };
        let has_drifted = (measure.pattern.rate() - pattern.rate()).abs() > 0.1
            || measure.pattern.trials > pattern.trials + pattern.trials / 4;
        if confidence == from
            && status == was
            && !(has_drifted && status == Status::Active && measure.strength > 0.0)
        {
            continue;
        }
        let pattern = Some(window.describe(&measure)).filter(|it| it.hits > 0).unwrap_or(pattern);
        let moved = if confidence < from { "contradicted" } else { "supported" };
        let reason = format!(
            "{moved} by new episodes; it held in {} of the last {}",
            measure.pattern.hits, measure.pattern.trials
        );
        bench.revise(turn, id, reason, move |insight| {
            (insight.confidence, insight.status, insight.pattern) =
                (confidence, status, Some(Box::new(pattern.clone())));
        });
        if confidence != from || status != was {
            turn.tell(Happening::Insight { id, status, confidence });
        }
        match (was == Status::Active, status == Status::Active) {
            (false, true) => believe(turn, id)?,
            (true, false) => voice::queue(turn, Occasion::Judged(id)),
            _ => {}
        }
    }
    Ok(())
}

pub fn believe(turn: &mut Turn, insight: EntryId) -> Result<()> {
    voice::queue(turn, Occasion::Judged(insight));
    if turn.body.config.lethe.ask { turn.body.grimoire.note_cross_check(insight) } else { Ok(()) }
}

/// An active insight has a causal link, and from a higher confidence a heuristic. They rise and fall with it.
pub fn derive(turn: &mut Turn, bench: &mut Bench) -> Result<()> {
    let insights: Vec<_> = bench.0.iter().filter(|it| it.knowledge.kind == Kind::Insight).cloned().collect();
    for insight in &insights {
        let (confidence, stands) = (insight.knowledge.confidence, insight.knowledge.status);
        for (kind, from) in [(Kind::CausalLink, ACTIVE_FROM), (Kind::Heuristic, HEURISTIC_FROM)] {
            let is_earned = stands == Status::Active && confidence >= from;
            let id = EntryId::derived_from(format!("{kind} of {}", insight.id).as_bytes());
            let Some(drawn) = bench.drawn_from(insight.id, kind) else {
                if is_earned && !turn.body.grimoire.has_had(id)? {
                    bench.add(turn, id, Provenance::Own, wording::drawn_from(insight, kind));
                }
                continue;
            };
            let (id, was, local) =
                (drawn.id, &drawn.knowledge, insight.knowledge.local || drawn.knowledge.local);
            let status = match stands {
                Status::Active if is_earned && was.confidence < from => Status::Active,
                Status::Active => was.status,
                _ => stands,
            };
            if (confidence, status, local) != (was.confidence, was.status, was.local) {
                let pattern = insight.pattern.clone();
                bench.revise(turn, id, "its insight moved".into(), move |drawn| {
                    (drawn.confidence, drawn.status, drawn.local) =
                        (confidence, status, local || drawn.local);
                    if let Some(link) = &mut drawn.causal_link {
                        link.weight = Some(wording::weight(&pattern));
                    }
                    drawn.pattern = Some(Box::new(pattern.clone()));
                });
            }
        }
    }
    let is_orphan = |it: &&Finding| {
        let is_drawn = it.is(Kind::Heuristic, Status::Active) || it.is(Kind::CausalLink, Status::Active);
        is_drawn && it.knowledge.sources.first().is_some_and(|source| bench.get(*source).is_none())
    };
    for orphan in bench.0.iter().filter(is_orphan).map(|it| it.id).collect::<Vec<_>>() {
        bench.revise(turn, orphan, "its insight was forgotten".into(), |drawn| {
            drawn.status = Status::Archived
        });
    }
    Ok(())
}
