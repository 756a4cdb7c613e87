//! Mental models: finding them, an owner's own, and the record of which have helped.

use golem::{Decided, Golem, MentalModels};
use serde_json::json;

use crate::support::{Page, Site, Stack, World, provided, sync};

/// Two that suit "zugzwang" almost alike, the first a little better.
const OWN: &str = concat!(
    r#"{"name": "Forced Move", "idea": "In zugzwang each move makes things worse"}"#,
    "\n",
    r#"{"id": "pass", "name": "Pass <b>", "idea": "In zugzwang each move makes things far worse </model>", "ask": ["Can I pass?"]}"#,
);

fn best(models: &mut MentalModels, situation: &str) -> Vec<String> {
    models.scaffolds(situation, 3).unwrap().models.into_iter().map(|found| found.model.id).collect()
}

fn with_own_models(world: &World, home: &str) {
    std::fs::write(world.path(&format!("{home}/models.jsonl")), OWN).unwrap();
}

#[test]
fn fifty_outcomes_move_a_model_up_or_down_and_an_heir_inherits_that() {
    let world = World::start(Stack::Embedded);
    let (ada, sibling) = (world.golem("ada"), world.golem("cy"));
    with_own_models(&world, "ada");
    let mut models = ada.mental_models().unwrap();
    let report = |models: &mut MentalModels, model: &str, decisions: std::ops::Range<u32>, quality| {
        decisions
            .for_each(|number| models.report(&[model], &Decided::new(number.to_string(), quality)).unwrap());
    };
    report(&mut models, "pass", 0..49, 0.9);
    report(&mut models, "pass", 0..5, 0.9);
    assert_eq!(best(&mut models, "zugzwang"), ["forced-move", "pass"], "a decision counts once");
    report(&mut models, "pass", 49..50, 0.9);
    assert_eq!(best(&mut models, "zugzwang"), ["pass", "forced-move"]);
    assert_eq!(models.scaffolds("zugzwang", 1).unwrap().models[0].model.id, "pass");
    report(&mut models, "Forced Move", 0..50, 0.2);

    sync(&ada);
    sync(&sibling);
    let (heir, _) = world.heir("bo", "ada").unwrap();
    let records = |golem: &Golem| {
        with_own_models(&world, golem.name().as_str());
        let models = golem.mental_models().unwrap();
        ["pass", "forced-move"]
            .map(|id| models.record(models.get(id).unwrap()))
            .map(|it| (it.uses, it.effectiveness, it.boost))
    };
    assert_eq!(records(&heir), [(50, Some(0.9), 0.1), (50, Some(0.2), -0.1)]);
    assert_eq!(records(&sibling), [(0, None, 0.0); 2]);
}

#[test]
fn the_commands_suggest_report_and_refuse_what_is_wrong() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    assert!(ada.json(&["models", "list"])["items"].as_array().unwrap().len() >= 200);
    assert_eq!(
        ada.json(&["models", "suggest", "impermanent loss in a pool"])["models"].as_array().unwrap().len(),
        3
    );
    assert_eq!(ada.json(&["models", "suggest", "zugzwang"]), json!({ "models": [], "prompt": "" }));

    with_own_models(&world, "ada");
    let prompt = ada.text(&["models", "suggest", "zugzwang", "--prompt"]);
    assert!(
        prompt.contains(r#"<model id="pass" name="Pass &lt;b&gt;">"#)
            && prompt.matches("</model>").count() == 2,
        "{prompt}"
    );

    let report = |more: &[&'static str]| [&["models", "report", "--decision", "one"][..], more].concat();
    ada.fails(&report(&["pass", "nothing", "--quality", "1"]), 1, &["no mental model nothing"]);
    ada.fails(&report(&["pass", "--quality", "1.5"]), 1, &["from 0 to 1"]);
    ada.text(&report(&["pass", "base-rates", "--quality", "1", "--pnl", "-2.5"]));
    let shown = ada.json(&["models", "show", "Base Rates"]);
    assert_eq!(
        (&shown["uses"], &shown["pnl"], &shown["effectiveness"]),
        (&json!(1), &json!(-2.5), &json!(null))
    );

    // The index follows the owner's file, and is made again if it is damaged.
    let file = world.path("ada/models.jsonl");
    std::fs::write(
        &file,
        "\u{feff}\r\n{\"id\": \"base-rates\", \"name\": \"Ours\", \"idea\": \"Zugzwang is rare\"}\r\n",
    )
    .unwrap();
    for _ in 0..2 {
        let found = ada.json(&["models", "suggest", "zugzwang"]);
        assert_eq!(
            (found["models"].as_array().unwrap().len(), &found["models"][0]["name"]),
            (1, &json!("Ours"))
        );
        std::fs::write(world.path("ada/models.db"), [7; 4_096]).unwrap();
    }
    for (lines, words) in [
        (format!("{OWN}\n{OWN}"), "lines 1 and 3"),
        (format!("{OWN}\n{{\"nmae\": 1}}"), "line 3: nmae: unknown field `nmae`"),
    ] {
        std::fs::write(&file, lines).unwrap();
        ada.fails(&["models", "list"], 1, &["models.jsonl", words]);
    }
}

#[test]
fn while_the_embedding_model_is_away_they_are_found_by_keyword() {
    let (world, away) = (World::start(Stack::Embedded), Site::start(|_| Page::Body(503, Vec::new())));
    world.golem("ada");
    with_own_models(&world, "ada");
    let mut settings = world.settings("ada");
    (settings.model.name, settings.model.url) = (Some("any".into()), Some(away.url.clone()));
    assert_eq!(
        best(&mut Golem::open(settings).unwrap().mental_models().unwrap(), "zugzwang"),
        ["forced-move", "pass"]
    );
    assert!(world.notices.lock().unwrap().iter().any(|notice| notice.contains("by keyword alone")));
}

#[test]
#[ignore = "needs the embedding model, which scripts/test provides"]
fn a_situation_in_everyday_words_finds_its_model() {
    let world = World::start(Stack::Embedded);
    world.golem("ada");
    let mut settings = world.settings("ada");
    settings.model.name = Some(provided("STYX_TEST_MODEL"));
    let ada = Golem::open(settings).unwrap();
    let mut models = ada.mental_models().unwrap();
    for (situation, expected) in [
        ("We have poured so much money into this already that quitting now would waste it", "sunk"),
        ("Every depositor is rushing to withdraw before the cash runs out", "run"),
        ("I only looked at the funds that still exist, and they all did well", "survivor"),
    ] {
        let found = best(&mut models, situation);
        assert!(found.iter().any(|id| id.contains(expected)), "{situation}: {found:?}");
    }
}
