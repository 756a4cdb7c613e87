//! The cases that the portal's tests run too. `STYX_TEST_UPDATE=1` writes this side's answers into them.

use std::sync::Arc;

use serde_json::{Value, json};
use shared_proto::{
    grimoire::{Knowledge, Manifest, Pad, Verdict},
    time::{Clock, Timestamp},
};
use tempfile::TempDir;

use crate::{
    browse::*,
    facade::{Golem, Init},
    home::Settings,
};

const RECORDS: &str = include_str!("../../../tests/fixtures/grimoire.jsonl");
const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/browsing.json");

struct Stopped;

impl Clock for Stopped {
    fn now(&self) -> Timestamp {
        "2026-12-29T12:00:00Z".parse().unwrap()
    }
}

fn settings(folder: &TempDir) -> Settings {
    let mut settings = Settings::new(folder.path().join("home"), folder.path().join("owner"));
    (settings.enabled, settings.clock, settings.model.name) =
        (Some(false), Arc::new(Stopped), Some("none".into()));
    settings
}

pub fn reopen(folder: &TempDir) -> Golem {
    Golem::open(settings(folder)).unwrap()
}

pub fn newborn() -> (Golem, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let init = Init { name: Some("bree".parse().unwrap()), ..Init::default() };
    (Golem::init(settings(&folder), init).unwrap().0, folder)
}

/// A golem of the second generation, restored from the frozen records of its life.
pub fn veteran() -> (Golem, TempDir) {
    let (golem, folder) = newborn();
    let manifest: Manifest = serde_json::from_str(RECORDS.lines().next().unwrap()).unwrap();
    golem.restore_records(RECORDS, manifest.lineage.last().unwrap().golem);
    (golem, folder)
}

fn shelf_of(golem: &Golem) -> Shelf {
    let mut shelf = Shelf::default();
    golem.restock(&mut shelf, None).unwrap();
    shelf
}

/// With the places of the steps that were refused.
fn filter(case: &Value) -> (Filter, Vec<usize>) {
    let (mut filter, mut refused) = (Filter::default(), Vec::new());
    for (at, step) in case["steps"].as_array().unwrap().iter().enumerate() {
        match step.as_str().unwrap() {
            "tab" => filter.cycle(true),
            command => refused.extend(filter.obey(command).is_err().then_some(at)),
        }
    }
    (filter, refused)
}

fn sort(case: &Value) -> Sort {
    match case["sort"].as_str().unwrap() {
        "confidence" => Sort::Confidence,
        "recency" => Sort::Recency,
        "pnl" => Sort::Pnl,
        "activations" => Sort::Activations,
        _ => Sort::Score,
    }
}

#[test]
fn the_shared_cases_hold() {
    let ((golem, _folder), frozen) = (veteran(), std::fs::read_to_string(CASES).unwrap());
    let frozen: Value = serde_json::from_str(&frozen).unwrap();
    let (shelf, mood, mut cases) = (shelf_of(&golem), golem.snapshot().unwrap().affect.mood, frozen.clone());
    let now = frozen["now"].as_str().unwrap().parse().unwrap();
    for case in cases["lists"].as_array_mut().unwrap() {
        let (filter, refused) = filter(case);
        let ask = Ask { query: case["query"].as_str().unwrap().into(), filter, sort: sort(case) };
        let rows = shelf.list(&ask, None, mood, now).rows;
        (case["refused"], case["total"]) = (json!(refused), json!(rows.len()));
        case["first"] = rows.iter().take(8).map(|row| json!([row.id, row.score])).collect();
    }
    for case in cases["graphs"].as_array_mut().unwrap() {
        let Graph { nodes, edges, .. } = shelf.graph(&filter(case).0, now);
        case["nodes"] = json!(nodes.len());
        case["edges"] = edges.iter().map(|edge| json!(edge.card.id)).collect();
        case["evidence"] = edges.iter().map(|edge| edge.evidence.len()).collect();
    }
    for case in cases["playbooks"].as_array_mut().unwrap() {
        let revisions = diff(case["before"].as_str().unwrap(), case["after"].as_str().unwrap()).into_iter();
        case["changes"] = revisions
            .map(|revision| match revision {
                Revision::Added(line) => json!(["added", line]),
                Revision::Modified(old, new) => json!(["modified", old, new]),
                Revision::Removed(line) => json!(["removed", line]),
            })
            .collect();
    }
    let parts = ["lists", "graphs", "playbooks"];
    if std::env::var_os("STYX_TEST_UPDATE").is_some() {
        let lines = |part| cases[part].as_array().unwrap().iter().map(Value::to_string).collect::<Vec<_>>();
        let parts = parts.map(|part| format!("\"{part}\": [\n{}\n]", lines(part).join(",\n"))).join(",\n");
        return std::fs::write(CASES, format!("{{\"now\": {},\n{parts}}}\n", cases["now"])).unwrap();
    }
    for part in parts {
        for (ours, frozen) in cases[part].as_array().unwrap().iter().zip(frozen[part].as_array().unwrap()) {
            assert_eq!(ours, frozen);
        }
    }
}

fn remember(golem: &Golem, text: &str, fill: impl FnOnce(&mut Knowledge)) -> shared_proto::ids::EntryId {
    let mut knowledge = Knowledge::new(text);
    fill(&mut knowledge);
    golem.remember(knowledge).unwrap().id
}

#[test]
fn a_score_is_what_the_formula_gives() {
    let ((golem, _folder), mood) = (newborn(), Pad { pleasure: 1.0, arousal: 1.0, dominance: 1.0 });
    remember(&golem, "a week old, and felt as it feels now", |it| {
        (it.created_at, it.emotion, it.confidence) =
            (Some(Stopped.now() - shared_proto::time::days(7)), Some(mood), 0.8);
    });
    remember(&golem, "new, and not felt", |_| {});
    let rows = shelf_of(&golem).list(&Ask::default(), None, mood, Stopped.now()).rows;
    // 0.40 + 0.125 + 0.16 + 0.15, and 0.40 + 0.25 + 0.10 + 0.075.
    assert_eq!(rows.iter().map(|row| row.score).collect::<Vec<_>>(), [0.835, 0.825]);
}

#[test]
fn meaning_finds_what_shares_no_word_and_lifts_what_does() {
    let (golem, _folder) = newborn();
    let ids =
        ["fees are low", "a fee tier", "cheap gas", "the weather"].map(|text| remember(&golem, text, |_| {}));
    let cosines = ids.into_iter().zip([0.8, 0.2, 0.6, 0.29]).collect();
    let ask = Ask { query: "fees".into(), ..Ask::default() };
    let rows = shelf_of(&golem).list(&ask, Some(&cosines), Pad::default(), Stopped.now()).rows;
    assert_eq!(rows.iter().map(|row| row.id).collect::<Vec<_>>(), ids[..3]);
}

#[test]
fn a_shelf_follows_edits_votes_and_deletions() {
    let ((golem, _folder), mut shelf) = (newborn(), Shelf::default());
    let [first, second, third] = ["one", "two", "three"].map(|text| remember(&golem, text, |_| {}));
    let (bookmark, _) = golem.restock(&mut shelf, None).unwrap();
    assert_eq!(golem.restock(&mut shelf, Some(bookmark)).unwrap(), (bookmark, false));

    golem.forget(first).unwrap();
    golem.edit(second, "", |it| it.content = "2".into()).unwrap();
    golem.validate(third, Verdict::Confirmed, None).unwrap();
    golem.record_outcome(third, true, Some(2.5)).unwrap();
    assert!(golem.restock(&mut shelf, Some(bookmark)).unwrap().1);
    assert_eq!((shelf.cards().len(), shelf.get(first)), (2, None));
    assert_eq!(shelf.get(second).unwrap().excerpt, "2");
    assert_eq!(
        shelf.get(third).map(|it| (it.confirmations, it.activations, it.pnl)),
        Some((1, 1, Some(2.5)))
    );
}

#[test]
fn a_graph_keeps_the_heaviest_links_that_fit() {
    let (golem, folder) = newborn();
    let link = |at: u32| {
        let (source, target) =
            (json!({ "label": format!("cause {at}") }), json!({ "label": format!("effect {at}") }));
        let link = json!({ "source": source, "target": target, "relationship": "causes", "weight": f64::from(at) / 2e3 });
        format!(
            "{}\n",
            json!({ "content": format!("link {at}"), "kind": "causal_link", "causal_link": link })
        )
    };
    std::fs::write(folder.path().join("links"), (0..1_003).map(link).collect::<String>()).unwrap();
    golem.import(&folder.path().join("links")).unwrap();
    let graph = shelf_of(&golem).graph(&Filter::default(), Stopped.now());
    assert_eq!((graph.nodes.len(), graph.left_out), (2_000, 3));
    assert_eq!(graph.nodes[graph.edges.last().unwrap().source].label, "cause 3");
    assert_eq!(graph.find("EFFECT 100").len(), 4);
}
