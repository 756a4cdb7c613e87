//! The staging buffer. Only episodes that come after a dream move what it staged.

use shared_proto::{
    grimoire::{Kind, Provenance, Status, Verdict},
    ids::EntryId,
    life::{Happening, Hypothesis, HypothesisStatus, label},
};

use super::imagine::Idea;
use crate::{
    error::Result,
    life::{
        curator::{self, Bench, Window},
        rounded,
        state::Turn,
    },
};

const FIRST_CONFIDENCE: f64 = 0.25;
const CONFIRMATION: f64 = 0.1;
const CONTRADICTION: f64 = 0.05;
const VALIDATED_FROM: f64 = 0.7;
const REFUTED_UNDER: f64 = 0.1;
/// Ticks in which no episode has put it to the test.
const EXPIRY: u64 = 5_000;
/// Those that are open at once, and closed ones that are kept.
const MAX_OPEN: usize = 20;
const MAX_CLOSED: usize = 60;

fn set(turn: &mut Turn, at: usize, status: HypothesisStatus) {
    let hypothesis = &mut turn.life.now.hypotheses[at];
    (hypothesis.status, turn.life.work.has_news) = (status, true);
    let (id, confidence) = (hypothesis.id, hypothesis.confidence);
    turn.tell(Happening::Hypothesis { id, status, confidence });
}

fn domain(hypothesis: &Hypothesis) -> String {
    label(hypothesis.domain.as_deref().unwrap_or_default())
}

/// In a full buffer, a new one takes the place of the weakest that has lost ground.
pub fn stage(turn: &mut Turn, ideas: Vec<Idea>, room: usize) -> Vec<EntryId> {
    let mut staged = Vec::new();
    for Idea { domain, pattern, imagined, .. } in ideas.into_iter().take(room) {
        let open = || turn.life.now.hypotheses.iter().enumerate().filter(|(_, it)| it.is_open());
        if open().count() >= MAX_OPEN {
            let weakest = open().min_by(|a, b| a.1.confidence.total_cmp(&b.1.confidence));
            let Some((at, _)) = weakest.filter(|(_, it)| it.confidence < FIRST_CONFIDENCE) else { break };
            set(turn, at, HypothesisStatus::Expired);
        }
        let (id, now) = (EntryId::new(turn.at), &mut turn.life.now);
        now.hypotheses.push(Hypothesis {
            id,
            text: curator::sentence(domain.as_deref(), &pattern),
            domain,
            pattern,
            imagined,
            cycle: now.sleep.cycles,
            confidence: FIRST_CONFIDENCE,
            status: HypothesisStatus::Staged,
            tested_tick: now.tick,
            episodes: Vec::new(),
            insight: None,
        });
        turn.life.trials.entry(id).or_default().after = turn.life.work.felt;
        set(turn, turn.life.now.hypotheses.len() - 1, HypothesisStatus::Staged);
        staged.push(id);
    }
    let all = &mut turn.life.now.hypotheses;
    while all.iter().filter(|it| !it.is_open()).count() > MAX_CLOSED {
        // What came true is kept longest.
        let oldest = all
            .iter()
            .position(|it| !it.is_open() && it.insight.is_none())
            .or(all.iter().position(|it| !it.is_open()));
        all.remove(oldest.unwrap_or_default());
    }
    staged
}

/// One that is validated becomes an insight of the golem's own.
pub fn test(turn: &mut Turn, bench: &mut Bench, window: &Window) -> Result<()> {
    let rivals = bench.rivals(window, &[Status::Active]);
    for at in 0..turn.life.now.hypotheses.len() {
        let hypothesis = &mut turn.life.now.hypotheses[at];
        if !hypothesis.is_open() || domain(hypothesis) != window.domain {
            continue;
        }
        let measure = window.measure(&hypothesis.pattern.when, &hypothesis.pattern.then, &rivals, false);
        let trial = turn.life.trials.entry(hypothesis.id).or_default();
        let Some(verdicts) = window.test(&measure, trial, turn.life.work.curated) else { continue };
        (hypothesis.tested_tick, hypothesis.pattern) = (turn.life.now.tick, window.describe(&measure));
        for (verdict, episode) in &verdicts {
            let is_confirmed = *verdict == Verdict::Confirmed;
            hypothesis.confidence =
                rounded(hypothesis.confidence + if is_confirmed { CONFIRMATION } else { -CONTRADICTION });
            hypothesis
                .episodes
                .extend(Some(*episode).filter(|_| is_confirmed && hypothesis.episodes.len() < 10));
            if !(REFUTED_UNDER..VALIDATED_FROM).contains(&hypothesis.confidence) {
                break;
            }
        }
        let (confidence, dreamed) = (hypothesis.confidence, hypothesis.cycle);
        match confidence {
            _ if verdicts.is_empty() => {}
            ..REFUTED_UNDER => set(turn, at, HypothesisStatus::Refuted),
            VALIDATED_FROM.. => {
                if let Some(id) = bench.vacancy(turn, &window.domain, &measure.pattern)? {
                    let mut insight = curator::insight_from(turn, window, &measure)?;
                    insight.confidence = confidence;
                    insight.metadata.insert("dreamed_in_cycle", &dreamed.to_string())?;
                    bench.add(turn, id, Provenance::Own, insight);
                    // These episodes have counted once.
                    turn.life.trials.entry(id).or_default().after =
                        window.rows.first().map_or(0, |row| row.place);
                    turn.tell(Happening::Insight { id, status: Status::Active, confidence });
                    curator::believe(turn, id)?;
                }
                turn.life.now.hypotheses[at].insight =
                    bench.stating(&window.domain, &measure.pattern).map(|it| it.id);
                set(turn, at, HypothesisStatus::Validated);
            }
            _ if confidence > FIRST_CONFIDENCE => set(turn, at, HypothesisStatus::PartiallyValidated),
            _ => set(turn, at, HypothesisStatus::Staged),
        }
    }
    Ok(())
}

/// Notes those that have reached the playbook, and those that nothing has tested for too long.
pub fn review(turn: &mut Turn, bench: &Bench) {
    for at in 0..turn.life.now.hypotheses.len() {
        let hypothesis = &turn.life.now.hypotheses[at];
        let rule = hypothesis.insight.and_then(|insight| bench.drawn_from(insight, Kind::Heuristic));
        if hypothesis.status == HypothesisStatus::Validated
            && rule.is_some_and(|rule| rule.knowledge.status == Status::Active)
        {
            set(turn, at, HypothesisStatus::Applied);
        } else if hypothesis.is_open() && turn.life.now.tick >= hypothesis.tested_tick + EXPIRY {
            set(turn, at, HypothesisStatus::Expired);
        }
    }
}

/// At death, those that have not lost ground become suspicions, which an heir's Curator goes on testing.
pub fn bequeath(turn: &mut Turn) -> Result<()> {
    let mut bench = Bench::load(turn.body.grimoire)?;
    for hypothesis in turn
        .life
        .now
        .hypotheses
        .clone()
        .into_iter()
        .filter(|it| it.is_open() && it.confidence >= FIRST_CONFIDENCE)
    {
        let domain = domain(&hypothesis);
        let Some(id) = bench.vacancy(turn, &domain, &hypothesis.pattern)? else { continue };
        let window =
            Window::load(turn.body.grimoire, &domain, i64::MAX, &curator::Aliases::of(&bench.0, &domain))?;
        let measure = window.measure(&hypothesis.pattern.when, &hypothesis.pattern.then, &[], false);
        // With its episodes gone, nothing says whether it is local.
        if measure.pattern.hits == 0 {
            continue;
        }
        let mut suspicion = curator::insight_from(turn, &window, &measure)?;
        (suspicion.status, suspicion.confidence) = (Status::Candidate, hypothesis.confidence.min(0.5));
        bench.add(turn, id, Provenance::Dream, suspicion);
    }
    Ok(())
}
