//! Affect and dreams, with no model.

use std::fs;

use golem::Golem;
use serde_json::{Value, json};
use shared_proto::{
    grimoire::{DecayClass, Kind, Provenance, Severity, Status},
    ids::EntryId,
    life::{Affect, Emotion, Happening, Hypothesis, HypothesisStatus, Prediction, Reported},
    money::Usdc,
};

use crate::support::{Stack, World, learn};

fn live(golem: &Golem, ticks: usize) -> Vec<Happening> {
    let mut heart = golem.heart().unwrap();
    (0..ticks).flat_map(|_| heart.tick().unwrap().events).collect()
}

fn report(golem: &Golem, fields: Value) -> Reported {
    golem.report(&serde_json::from_value(fields).unwrap()).unwrap()
}

fn predict(golem: &Golem, fields: Value) -> Prediction {
    golem.predict(&serde_json::from_value(fields).unwrap()).unwrap()
}

fn resolve(golem: &Golem, prediction: &Prediction, fields: Value) -> Reported {
    golem.resolve(prediction.id, &serde_json::from_value(fields).unwrap()).unwrap()
}

fn swap(golem: &Golem, domain: &str, success: bool, importance: f64) -> Reported {
    report(golem, json!({ "action": "swap", "domain": domain, "success": success, "importance": importance }))
}

fn affect(golem: &Golem) -> Affect {
    golem.snapshot().unwrap().affect
}

/// Rounds of all eight cases of three signals. Their parity picks the outcome, so no one or two of them tell anything.
fn parity(golem: &Golem, rounds: usize, outcomes: [&str; 2]) -> Vec<EntryId> {
    let episode = |case: usize| {
        let [gas, pool, hour] = [0, 1, 2].map(|bit| (case >> bit) & 1);
        let signals =
            [["gas low", "gas high"][gas], ["pool deep", "pool thin"][pool], ["day", "night"][hour]];
        report(golem, json!({ "signals": signals, "outcome": outcomes[gas ^ pool ^ hour] })).id
    };
    (0..8 * rounds).map(episode).collect()
}

fn hypothesis(golem: &Golem, id: EntryId) -> Hypothesis {
    golem.snapshot().unwrap().hypotheses.into_iter().find(|it| it.id == id).unwrap()
}

fn dream_up(golem: &Golem) -> Hypothesis {
    parity(golem, 5, ["filled", "slippage"]);
    let staged = hypothesis(golem, golem.dream().unwrap().unwrap().staged[0]);
    assert_eq!(
        (staged.status, staged.confidence, staged.pattern.when.len()),
        (HypothesisStatus::Staged, 0.25, 3)
    );
    staged
}

#[test]
fn an_episode_is_felt_by_how_it_went_what_hung_on_it_and_whether_it_was_foreseen() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    for (success, importance, emotion) in [
        (true, 0.8, Emotion::Joy),
        (true, 0.0, Emotion::Anticipation),
        (false, 0.8, Emotion::Fear),
        (false, 0.0, Emotion::Sadness),
    ] {
        let felt = swap(&ada, emotion.as_str(), success, importance);
        assert_eq!((felt.emotion, felt.flashbulb), (Some(emotion), false));
    }
    let foreseen = predict(&ada, json!({ "action": "bridge", "stakes": 0.9, "expect": "failure" }));
    assert_eq!(resolve(&ada, &foreseen, json!({ "success": false })).emotion, Some(Emotion::Anger));

    let routine: Vec<_> = (0..25).map(|_| swap(&ada, "pools", true, 0.2)).collect();
    let shock = report(
        &ada,
        json!({ "text": "The pool was drained", "domain": "pools", "pnl": -9_000, "importance": 1 }),
    );
    assert_eq!((shock.emotion, shock.flashbulb), (Some(Emotion::Surprise), true));
    let decay = |felt: &Reported| ada.entry(felt.id).unwrap().knowledge.decay_class;
    assert_eq!((decay(&shock), decay(&routine[0])), (DecayClass::Structural, DecayClass::Tactical));
    assert_eq!(ada.dream().unwrap().unwrap().replayed[0], shock.id);
}

#[test]
fn the_mood_follows_what_happens_comes_to_rest_and_keeps_its_history() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let spell = |success| {
        let day = |day| {
            let felt = swap(&ada, "pools", success, if day == 4 { 1.0 } else { 0.7 });
            live(&ada, 1);
            felt.id
        };
        (0..10).map(day).collect::<Vec<_>>()
    };
    let good = spell(true);
    assert_eq!(affect(&ada).emotion, Some(Emotion::Joy));
    let bad = spell(false);
    assert_eq!(affect(&ada).emotion, Some(Emotion::Fear));
    assert!(live(&ada, 40).iter().any(|event| matches!(event, Happening::Mood { emotion: None, .. })));

    let moods = ada.snapshot().unwrap().moods;
    let [high, low, .., rest] = &moods[..] else { panic!("{moods:?}") };
    assert!(high.mood.pleasure > 0.2 && low.mood.pleasure < -0.1 && rest.mood.intensity() < 0.1, "{moods:?}");
    assert_eq!([high.trigger, low.trigger, rest.trigger], [Some(good[4]), Some(bad[4]), None]);
    assert!(moods.is_sorted_by_key(|point| point.tick));
}

#[test]
fn each_clock_has_its_emotion() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    live(&ada, 1);
    let born = affect(&ada);
    assert_eq!((born.economic_anxiety, born.epistemic_vertigo, born.emotion), (0.0, 0.0, None));
    assert!(born.stochastic_dread > 0.0 && born.stochastic_dread < 0.01, "{born:?}");

    world.learn_and_back_up(&ada, "Gas is cheap at dawn");
    let endowment = Usdc::from_micros(ada.budget().unwrap().1.total.micros() * 5 / 4);
    let ada = world.budget("ada", &format!("top_up = 0\n[life]\nendowment = '{endowment}'"));
    live(&ada, 1);
    let poor = affect(&ada);
    assert!(poor.economic_anxiety > 0.5 && poor.epistemic_vertigo == 0.0, "{poor:?}");

    for _ in 0..40 {
        let prediction = predict(&ada, json!({ "signals": ["calm"], "expect": "filled" }));
        assert_eq!(resolve(&ada, &prediction, json!({ "outcome": "slippage" })).hit, Some(false));
    }
    live(&ada, 30);
    let lost = affect(&ada);
    assert!(lost.epistemic_vertigo > 0.5 && lost.stochastic_dread > born.stochastic_dread, "{lost:?}");
    assert_eq!(lost.emotion, Some(Emotion::Fear));
}

#[test]
fn sustained_distress_calls_for_an_intensive_dream_and_one_bad_day_does_not() {
    let world = World::start(Stack::Embedded);
    let (ada, bo) = (world.golem("ada"), world.golem("bo"));
    let bad_day = |golem: &Golem, day: usize| {
        for pool in 0..3 {
            swap(golem, &format!("pool {day} {pool}"), false, 1.0);
        }
        live(golem, 1).iter().any(|event| matches!(event, Happening::Dream { .. }))
    };
    bad_day(&bo, 0);
    live(&bo, 24);
    assert_eq!(bo.snapshot().unwrap().sleep.cycles, 0);

    let before = (0..25).find_map(|day| {
        let before = ada.snapshot().unwrap();
        bad_day(&ada, day).then_some(before)
    });
    let (before, after, dream) = (before.unwrap(), affect(&ada), ada.dream_of(1).unwrap());
    assert!(before.affect.strain > 0 && before.sleep.pressure < before.sleep.threshold, "{before:?}");
    assert!(dream.intensive && dream.replayed.len() > bo.dream().unwrap().unwrap().replayed.len());
    assert!(after.strain == 0 && after.mood.arousal < before.affect.mood.arousal / 2.0, "{after:?}");
}

#[test]
fn a_busy_golem_dreams_sooner_and_each_dream_has_a_page_that_reaches_the_vault() {
    let world = World::start(Stack::Embedded);
    let (ada, bo) = (world.golem("ada"), world.golem("bo"));
    for _ in 0..60 {
        swap(&ada, "pools", true, 0.2);
        live(&ada, 1);
    }
    let only = swap(&bo, "pools", true, 0.2).id;
    live(&bo, 180);
    let (busy, idle) = (ada.dreams(None, 10).unwrap(), bo.dreams(None, 10).unwrap());
    let ([busy], [idle]) = (&busy[..], &idle[..]) else { panic!("{busy:?} {idle:?}") };
    assert!(busy.tick >= 30 && busy.tick < idle.tick && !busy.intensive, "{busy:?} {idle:?}");
    assert_eq!(idle.replayed, [only]);
    let sleep = ada.snapshot().unwrap().sleep;
    assert!(sleep.pressure < sleep.threshold && sleep.last_tick == busy.tick, "{sleep:?}");
    assert_eq!(bo.dream().unwrap(), None, "it has nothing new to replay");

    let page = ada.entry(busy.id).unwrap();
    assert_eq!((page.knowledge.kind, page.provenance), (Kind::DreamJournal, Provenance::Dream));
    assert_eq!(page.knowledge.sources, busy.replayed);
    world.learn_and_back_up(&ada, "Gas is cheap at dawn");
    let cy = world.golem("cy");
    cy.restore(ada.name(), None).unwrap();
    assert_eq!(cy.dream_of(1).unwrap(), *busy);
}

#[test]
fn only_later_waking_episodes_promote_a_hypothesis() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let staged = dream_up(&ada);
    for _ in 0..3 {
        swap(&ada, "bridges", true, 0.2);
        assert!(ada.dream().unwrap().is_some());
        ada.curate().unwrap();
    }
    assert_eq!(hypothesis(&ada, staged.id), staged);
    assert!(ada.insights().unwrap().iter().all(|it| it.knowledge.domain.is_some()));
    let situation = json!({ "signals": staged.pattern.when, "stakes": 1 });
    let unproven = predict(&ada, situation.clone());
    assert!(unproven.grounds.is_empty() && unproven.probability == Some(0.5), "{unproven:?}");

    let waking = parity(&ada, 16, ["filled", "slippage"]);
    ada.curate().unwrap();
    let proven = hypothesis(&ada, staged.id);
    assert!(matches!(proven.status, HypothesisStatus::Validated | HypothesisStatus::Applied), "{proven:?}");
    assert!(!proven.episodes.is_empty() && proven.episodes.iter().all(|id| waking.contains(id)));
    let insight = ada.entry(proven.insight.unwrap()).unwrap();
    assert_eq!(insight.knowledge.status, Status::Active);
    let informed = predict(&ada, situation);
    assert_eq!((informed.expects, informed.grounds[0].id), (Some(staged.pattern.then), insight.id));
}

#[test]
fn waking_episodes_refute_a_hypothesis_that_no_longer_holds() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let staged = dream_up(&ada);
    parity(&ada, 24, ["slippage", "filled"]);
    ada.curate().unwrap();
    let refuted = hypothesis(&ada, staged.id);
    assert_eq!((refuted.status, refuted.insight), (HypothesisStatus::Refuted, None));
    assert!(predict(&ada, json!({ "signals": staged.pattern.when })).grounds.is_empty());

    assert!(ada.dream().unwrap().is_some());
    let hypotheses = ada.snapshot().unwrap().hypotheses;
    assert!(!hypotheses.iter().any(|it| it.is_open() && it.pattern.is_like(&staged.pattern)));
}

#[test]
fn a_rehearsed_threat_is_uncovered_until_the_playbook_answers_it() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let danger = "The bridge may halt withdrawals during an upgrade";
    let warning =
        learn(&ada, json!({ "content": danger, "kind": "warning", "warning": { "severity": "high" } }));
    let rehearse = |playbook: &str| {
        fs::write(world.path("ada/PLAYBOOK.md"), playbook).unwrap();
        swap(&ada, "pools", true, 0.2);
        ada.dream().unwrap().unwrap().rehearsed.remove(0)
    };
    let first = rehearse("- Rebalance on Sundays.\n");
    assert_eq!(
        (first.entry, first.severity, first.covered, first.response),
        (warning, Severity::High, false, None)
    );
    assert!(live(&ada, 12).contains(&Happening::Spoke { posted: false }), "it tells its owner");

    let rule = "During an upgrade of the bridge, make withdrawals early.";
    let second = rehearse(&format!("- Rebalance on Sundays.\n- {rule}\n"));
    assert_eq!((second.covered, second.response.as_deref(), second.rehearsals), (true, Some(rule), 2));
    assert_eq!(ada.snapshot().unwrap().threats, [second]);
}
