//! What a lane does with a turn when it has no work: it looks over its own record and memory, and nothing else.

use serde::Deserialize;
use serde_json::json;
use shared_proto::life::{Amendment, HypothesisStatus, Lane, NoteKind, PatchStatus, Petitioner, Snapshot};
use shared_search::claim::Claim;

use super::memory::petition;
use crate::life::state::Turn;

/// In ticks.
const PERIOD: u64 = 500;
/// The share of their terms from which two notes say the same.
const REDUNDANT_FROM: f32 = 0.7;

const TASK: &str = "One lane of an autonomous agent is idle. From its record, give one new lesson on how it goes about its \
    work: first person, one sentence, with no fact, figure, name or strategy. Give {\"lesson\": \"…\" or null}.";

/// What a lane's record may teach it, and whether that is so now.
fn lessons(lane: Lane, now: &Snapshot) -> Vec<(&'static str, bool)> {
    let fared = |statuses: &[HypothesisStatus]| {
        now.hypotheses.iter().filter(|it| statuses.contains(&it.status)).count()
    };
    let (true_dreams, false_dreams) = (
        fared(&[HypothesisStatus::Validated, HypothesisStatus::Applied]),
        fared(&[HypothesisStatus::Refuted, HypothesisStatus::Expired]),
    );
    let (decisions, curator, fitness) = (&now.decisions, &now.curator, now.mortality.epistemic);
    match lane {
        Lane::Observer => vec![
            ("My forecasts miss more than they hit, so I should hold them loosely.", fitness < 0.45),
            (
                "What I recall often settles a hard matter, so I should look there first.",
                decisions.downgraded >= 10 && decisions.downgraded > decisions.small + decisions.large,
            ),
        ],
        Lane::Curator => vec![
            (
                "Many of my findings do not last, so I should claim less for a new one.",
                curator.demoted >= 5 && curator.demoted > curator.active,
            ),
            (
                "My findings tend to last when I wait for fresh evidence, so I should keep waiting for it.",
                curator.active >= 5 && curator.demoted * 2 < curator.active,
            ),
        ],
        Lane::Dreamer => vec![
            (
                "Most of what I imagine comes to nothing, so I should favour ideas that can be tested soon.",
                false_dreams >= 10 && false_dreams > 4 * true_dreams,
            ),
            ("Some of my long shots come true, so I should keep making them.", true_dreams > 0),
        ],
        _ => vec![(
            "I have had to take back what I said, so I should say how sure I am.",
            curator.demoted > 0 && curator.active > 0,
        )],
    }
}

fn by_rules(lane: Lane, now: &Snapshot) -> Vec<Amendment> {
    let (notes, mut amendments): (Vec<_>, _) = (now.self_memory.of(lane).collect(), Vec::new());
    for (at, note) in notes.iter().enumerate() {
        let claim = Claim::of(&note.text);
        let says_the_same =
            |other: Claim| other.overlap(&claim) >= REDUNDANT_FROM && other.agrees_with(&claim);
        if notes[..at].iter().any(|earlier| says_the_same(Claim::of(&earlier.text))) {
            amendments.push(Amendment::Remove { note: note.id });
        }
    }
    for (lesson, holds) in lessons(lane, now) {
        match notes.iter().find(|note| note.text == lesson) {
            Some(outgrown) if !holds => amendments.push(Amendment::Remove { note: outgrown.id }),
            None if holds => amendments.push(Amendment::Add { kind: NoteKind::Lesson, text: lesson.into() }),
            _ => {}
        }
    }
    // It does not ask again for what waits, or was refused.
    let was_asked = |it: &Amendment| {
        now.self_memory
            .patches
            .iter()
            .any(|patch| patch.amendment == *it && patch.status != PatchStatus::Accepted)
    };
    amendments.retain(|amendment| !was_asked(amendment));
    amendments
}

fn by_reasoner(turn: &mut Turn, lane: Lane) -> Option<Amendment> {
    #[derive(Deserialize)]
    struct Distilled {
        lesson: Option<String>,
    }
    let now = &turn.life.now;
    // Where nothing has happened, there is nothing new to learn.
    let has_lived = turn.life.work.has_news
        && now.curator.cycles > 0
        && now.self_memory.of(lane).count() < super::review::MAX_NOTES / 2;
    let notes: Vec<_> = now.self_memory.of(lane).map(|note| &note.text).collect();
    let record = json!({ "lane": lane, "notes": notes, "curator": now.curator, "decisions": now.decisions, "hit_rate": now.mortality.epistemic });
    let text = turn.mind.ask::<Distilled>(TASK, Some(&record).filter(|_| has_lived)?, 80)?.lesson?;
    Some(Amendment::Add { kind: NoteKind::Lesson, text })
}

/// One patch at most.
pub fn distil(turn: &mut Turn, lane: Lane) {
    let tick = turn.life.now.tick;
    let Some(own) =
        turn.life.now.lanes.iter_mut().find(|it| it.lane == lane && tick >= it.distilled_at + PERIOD)
    else {
        return;
    };
    own.distilled_at = tick;
    if let Some(amendment) =
        by_rules(lane, &turn.life.now).into_iter().next().or_else(|| by_reasoner(turn, lane))
    {
        petition(turn, lane, Petitioner::Lane, amendment);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::life::lanes::review::objection;

    #[test]
    fn every_lesson_passes_the_review() {
        for &lane in Lane::ALL {
            for (text, _) in lessons(lane, &Snapshot::default()) {
                let amendment = Amendment::Add { kind: NoteKind::Lesson, text: text.into() };
                assert_eq!(
                    objection(&Default::default(), lane, Petitioner::Lane, &amendment),
                    None,
                    "{text}"
                );
            }
        }
    }
}
