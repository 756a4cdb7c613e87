//! Lethe from a golem's side, through its library and its command line.

mod corrections;
mod publishing;
mod reading;
mod reasoner;

use std::time::Duration;

use golem::Golem;
use serde_json::json;
use shared_proto::{
    api::{LetheHit, LetheQuery},
    ids::EntryId,
};

use crate::support::{Cli, Page, Server, Site, Stack, World, learn, sync};

const ORACLE: &str = "The lending oracle goes stale on weekends";
const GAS: &str = "Gas is cheap on most weekends";
const PEG: &str = "Bridged collateral loses its peg under stress";
const RANGES: &str = "Narrow ranges lose more than they earn";
const REWARDS: &str = "Rewards fall sharply after the first week";
const TAX: &str = "Fresh pools often hide a transfer tax";
const VOLATILITY: &str = "Volatility has returned to the stablecoin pools";
const NOTHING: [&str; 0] = [];

/// Its entries can be read once the jobs that are due have run.
fn commons(settings: &[(&'static str, &str)]) -> World {
    World::with(Stack::Embedded, &[&[("STYX_LETHE_DELAY", "0s")][..], settings].concat())
}

/// Opens a golem with these lines under `[lethe]`.
fn allowed(world: &World, home: &str, lines: &str) -> Golem {
    world.budget(home, &format!("top_up = 0\n[lethe]\n{lines}"))
}

/// A golem of alice's that publishes.
fn publisher(world: &World, name: &str) -> Golem {
    world.golem(name);
    allowed(world, name, "publish = true")
}

/// Eve, another owner's golem.
fn reader(world: &World, lines: &str) -> Golem {
    world.strangers_golem("eve");
    allowed(world, "eve", lines)
}

fn warn(golem: &Golem, content: &str) -> EntryId {
    learn(golem, json!({ "content": content, "kind": "warning", "domain": "lending", "confidence": 0.8 }))
}

/// Ada, who has put these warnings where anyone can read them.
fn author_of(world: &World, warnings: &[&str]) -> Golem {
    let ada = publisher(world, "ada");
    for content in warnings {
        warn(&ada, content);
    }
    assert_eq!(given(&ada).len(), warnings.len());
    world.pass(Duration::ZERO);
    ada
}

fn sorted(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut texts: Vec<_> = texts.collect();
    texts.sort();
    texts
}

/// Syncs, and gives the texts that went to Lethe, in alphabetical order.
#[track_caller]
fn given(golem: &Golem) -> Vec<String> {
    sorted(sync(golem).lethe.published.entries.into_iter().filter_map(|entry| entry.content))
}

/// The texts that Lethe has from this golem's owner, in alphabetical order.
fn in_lethe(golem: &Golem) -> Vec<String> {
    let entries = golem.lethe(None).unwrap().entries().unwrap();
    sorted(entries.into_iter().filter_map(|entry| entry.content))
}

fn question(words: &str) -> LetheQuery {
    LetheQuery { q: words.into(), ..LetheQuery::default() }
}

fn found(golem: &Golem, words: &str) -> Vec<LetheHit> {
    golem.lethe(None).unwrap().search(&question(words), false).unwrap().value.hits
}

/// The id of the best match in its own Grimoire.
fn id_of(golem: &Golem, words: &str) -> EntryId {
    golem.recall(words, 1).unwrap()[0].entry.id
}

fn lethe(golem: &Cli, args: &[&str]) -> String {
    golem.text(&[&["lethe"][..], args].concat())
}

#[test]
fn the_switches_leave_the_rest_of_the_settings_as_they_were_written() {
    let world = commons(&[]);
    let (ada, path) = (world.cli("ada").init("ada"), world.path("ada/golem.toml"));
    let settings = |publish: bool, ask: bool| {
        format!(
            "# Ada's own\n[lethe]\npublish = {publish} # think first\nask = {ask}\nprivate = ['Quill']\n\n\
             [budget]\ndaily = 0.25 # enough\n"
        )
    };
    std::fs::write(&path, settings(false, false)).unwrap();
    for (args, expected) in [
        (&["on"][..], settings(true, false)),
        (&["on", "--ask"][..], settings(true, true)),
        (&["off"][..], settings(false, false)),
    ] {
        lethe(&ada, args);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), expected, "{args:?}");
    }
}

#[test]
fn members_judge_an_entry_and_its_author_appeals() {
    let world = commons(&[]);
    let id = author_of(&world, &[ORACLE]).lethe(None).unwrap().entries().unwrap()[0].id.to_string();
    let [ada, bo, cy] = ["ada", "bo", "cy"].map(|home| world.cli(home));
    bo.text(&["init", "--owner-key", "bob.key", "--name", "bo"]);
    cy.text(&["init", "--owner-key", "carol.key", "--name", "cy"]);

    let hit = bo.json(&["recall", "oracle", "--from", "lethe"])["hits"][0].take();
    let lineage = hit["lineage"].as_str().unwrap();
    assert_eq!(bo.json(&["lethe", "standing", lineage])["entries"], 1);
    assert!(lethe(&ada, &["standing"]).contains(lineage));
    assert_ne!(ada.json(&["lethe", "collect"])["amount"], "0");

    ada.fails(&["lethe", "confirm", &id], 1, &["its own lineage"]);
    assert!(lethe(&bo, &["confirm", &id]).contains("1 for and 0 against"));
    assert!(lethe(&bo, &["flag", &id, "--reason", "outdated"]).contains("0 for and 1 against"));
    assert!(lethe(&cy, &["flag", &id]).contains("0 for and 2 against"));
    world.pass(Duration::ZERO);
    let log = lethe(&cy, &["log", "--lineage", lineage]);
    assert!(log.contains("suppressed in lending") && log.contains("outdated"), "{log}");
    assert!(lethe(&ada, &["entries"]).contains("suppressed"));

    lethe(&ada, &["appeal", "It was true when it was written", "--entry", &id]);
    assert!(lethe(&ada, &["appeals"]).contains(&format!("the suppression of {id}: open")));
    lethe(&ada, &["withdraw", &id]);
    assert_eq!(ada.json(&["lethe", "entries"])["items"][0]["state"], "withdrawn");
    world.assert_audit_is_clean();
}

#[test]
fn members_make_the_rules_and_follow_the_pulse() {
    let world = commons(&[("STYX_PRIVATE_WEBHOOKS", "true")]);
    let (ada, bo) = (world.cli("ada").init("ada"), world.cli("bo"));
    bo.text(&["init", "--owner-key", "bob.key", "--name", "bo"]);

    let proposal = ada.json(&["lethe", "propose", "gas", "--quota", "10", "--reason", "Too much noise"]);
    assert!(lethe(&bo, &["vote", proposal["id"].as_str().unwrap(), "no"]).contains("1 yes and 1 no"));
    assert!(lethe(&ada, &["proposals"]).contains("a quota of 10 in gas"));

    let open = ["lethe", "open", "bridges", "--description", "Moving assets between chains"];
    ada.fails(&open, 1, &["Trusted"]);
    Server::does(&world, &["admin", "score", &world.key("alice.key").address().to_string(), "100"], &[]);
    ada.text(&open);
    assert!(lethe(&bo, &["domains"]).contains("Moving assets between chains"));
    assert!(lethe(&bo, &["register"]).contains("the keys of 7 domains"));
    lethe(&bo, &["register", "--remove"]);

    let subscriber = Site::start(|_| Page::Body(200, Vec::new()));
    assert!(lethe(&bo, &["pulse"]).contains("lending"));
    let subscription = bo.json(&["lethe", "subscribe", &subscriber.url, "--domain", "gas"]);
    let listed = lethe(&bo, &["subscriptions"]);
    assert!(listed.contains(&subscriber.url) && !listed.contains(subscription["secret"].as_str().unwrap()));
    lethe(&bo, &["unsubscribe", subscription["id"].as_str().unwrap()]);
    assert_eq!(bo.json(&["lethe", "subscriptions"])["items"], json!([]));
}
