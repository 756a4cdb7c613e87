//! A golem that has opted in to the searchable index, and what indexing costs.

use golem::{BackupOptions, Farewell, Golem, Query};
use serde_json::{Value, json};
use shared_proto::{
    grimoire::{Kind, Verdict},
    pricing::Ttl,
    time::days,
};

use crate::{
    support::{Stack, World, at_once, contents, learn, sync, usdc},
    vector_stores::{index, with_credit},
};

on_both_stacks![
    the_index_follows_the_grimoire,
    a_golems_copies_last_as_long_as_its_backup_and_the_clades_outlast_them
];

fn found(golem: &Golem, text: &str) -> Vec<String> {
    let answer = golem.oracle(None).unwrap().search(&Query::new(text, 10), false).unwrap().value;
    answer.hits.into_iter().map(|hit| hit.knowledge.content).collect()
}

fn the_index_follows_the_grimoire(stack: Stack) {
    let world = World::start(stack);
    let (ada, bo) = (world.searchable("ada"), world.golem("bo"));
    let [edited, forgotten, hidden] =
        ["gas one", "gas two", "gas three"].map(|content| learn(&ada, json!({ "content": content })));
    learn(&ada, json!({ "content": "gas diary", "local": true }));
    learn(&bo, json!({ "content": "gas from one who did not opt in" }));
    sync(&bo);
    let report = sync(&ada).index;
    assert_eq!(
        (report.indexed, report.cost, found(&bo, "gas").len(), sync(&ada).index.indexed),
        (3, usdc("0.003"), 3, 0)
    );

    sync(&bo);
    bo.forget(forgotten).unwrap();
    assert_eq!(sync(&bo).index.removed, 1);
    ada.edit(hidden, "", |entry| entry.local = true).unwrap();
    ada.edit(edited, "", |entry| entry.content = "gas uno".into()).unwrap();
    ada.validate(edited, Verdict::Confirmed, None).unwrap();
    sync(&ada);
    assert_eq!(found(&bo, "gas"), ["gas uno"]);
    let counts = &ada.oracle(None).unwrap().activity(&Default::default()).unwrap().items[0].counts;
    assert_eq!(["indexed", "validated", "removed"].map(|name| counts[name]), [4, 1, 1]);

    // Opting out takes it all back.
    assert_eq!((sync(&world.budget("ada", "")).index.removed, world.count("search_copies")), (1, 0));
    world.assert_audit_is_clean();
}

fn a_golems_copies_last_as_long_as_its_backup_and_the_clades_outlast_them(stack: Stack) {
    let world = World::start(stack);
    let (ada, bo, mut week) = (world.searchable("ada"), world.golem("bo"), BackupOptions::default());
    learn(&ada, json!({ "content": "pool shared" }));
    learn(&ada, json!({ "content": "pool hunch", "gated": true }));
    week.ttl = Some(Ttl::Week);
    let bundle = ada.backup(week).unwrap().delivery.uploaded[0].value.id;
    sync(&ada);
    let count = |golem| found(golem, "pool").len();
    assert_eq!((count(&ada), count(&bo)), (2, 1));
    ada.extend(bundle, Ttl::Month, None).unwrap();
    world.pass(days(36));
    assert_eq!(count(&ada), 2);
    world.skip(days(2));
    assert_eq!((count(&ada), count(&bo)), (1, 1));
    world.pass(days(53));
    assert_eq!((count(&bo), world.count("search_copies")), (0, 0));
    assert_eq!((sync(&ada).index.indexed, count(&bo)), (2, 1));
}

#[test]
fn a_death_leaves_the_clade_a_reflection_for_a_year() {
    let world = World::start(Stack::Embedded);
    let (ada, bo) = (world.searchable("ada"), world.golem("bo"));
    ada.die(Farewell::new("a stale oracle"), BackupOptions::default()).unwrap();
    sync(&ada);
    world.pass(days(364));
    let hit =
        bo.oracle(None).unwrap().search(&Query::new("stale oracle", 1), false).unwrap().value.hits.remove(0);
    assert_eq!((hit.knowledge.kind, hit.knowledge.confidence), (Kind::DeathReflection, 0.72));
    world.pass(days(2));
    assert!(found(&bo, "stale oracle").is_empty());
}

#[test]
fn indexing_is_priced_limited_and_done_once() {
    let world = World::with(Stack::Embedded, &[("STYX_INDEX_QUOTA", "20KB")]);
    let ada = with_credit(world.golem_api("ada"));
    let entries = |count: usize| {
        (0..count).map(|number| json!({ "content": format!("fact {number}") })).collect::<Value>()
    };
    let batch = |entries: Value| ada.post("/entries/batch").json(&json!({ "entries": entries })).send();
    assert_eq!(
        [9, 10].map(|count| batch(entries(count)).header("styx-charged").unwrap().to_owned()),
        ["9000", "1000"]
    );
    let once = ada.post("/entries").json(&json!({ "content": "once" })).key("k");
    assert!(at_once(10, |_| once.send().status).iter().all(|status| *status == 201));
    for (entries, outcome, words) in [
        (entries(257), "400 invalid_request", "256"),
        (entries(0), "400 invalid_request", "256"),
        (entries(200), "409 storage_quota", "quota"),
        (json!([{ "content": "a" }, { "content": " " }]), "400 invalid_request", "entries[1]"),
        (json!([{ "content": "a", "colour": 1 }]), "400 invalid_request", "colour"),
    ] {
        let reply = batch(entries);
        assert!(
            reply.outcome() == outcome && String::from_utf8_lossy(&reply.body).contains(words),
            "{words}"
        );
    }
    assert_eq!((ada.credit(), world.count("search_entries")), (usdc("0.989"), 11));
    assert_eq!(index(&ada, json!([{ "content": "nul \0 byte" }]))[0]["promoted"], true);
}

#[test]
fn the_commands_reach_the_index() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada");
    ada.text(&["init", "--owner-key", "alice.key", "--searchable"]);
    ada.text(&[
        "remember",
        "Gas is cheap at dawn",
        "--metadata",
        r#"{"wei": 110106227894665936356241}"#,
        "--tag",
        "a,b",
    ]);
    assert!(ada.text(&["sync"]).contains("Made 1 entry searchable"));
    assert_eq!(
        contents(&ada.json(&["recall", "gas", "--from", "styx", "--tag", "a,b"])),
        ["Gas is cheap at dawn"]
    );
    std::fs::write(world.path("queries"), "gas\n\ndawn\n").unwrap();
    let each = ["recall", "--queries", "queries", "--from", "styx"];
    ada.fails(&[&each[..], &["--max-spend", "0.003"]].concat(), 1, &["0.004", "nothing was spent"]);
    assert_eq!(
        ada.text(&each).lines().map(|line| line.contains("110106227894665936356241")).collect::<Vec<_>>(),
        [true, false, true]
    );
    let augmented = ada.json(&["augment", "When is gas cheap?"]);
    ada.text(&["feedback", augmented["id"].as_str().unwrap(), "used"]);
    assert!(ada.text(&["activity"]).contains("context used 1"));
}

#[test]
fn golems_that_index_one_entry_leave_each_others_copies_alone() {
    let world = World::start(Stack::Embedded);
    let ada = world.searchable("ada");
    learn(&ada, json!({ "content": "pool hunch", "gated": true }));
    sync(&ada);
    world.heir("bo", "ada").unwrap();
    let bo = world.budget("bo", "[recall]\nsearchable = true");
    assert_eq!([&bo, &ada, &bo].map(|golem| sync(golem).index.indexed), [1, 0, 0]);
    assert_eq!((sync(&world.budget("bo", "")).index.removed, found(&ada, "pool").len()), (1, 1));
}

#[test]
fn what_is_corrected_or_forgotten_leaves_though_its_author_is_gone_or_no_money_is_left() {
    let world = World::start(Stack::Embedded);
    let (ada, bo) = (world.searchable("ada"), world.golem("bo"));
    let [corrected, forgotten, redacted, _] =
        ["pool is safe", "pool is old", "pool of Jane Doe", "pool stays"]
            .map(|content| learn(&ada, json!({ "content": content })));
    sync(&ada);
    sync(&bo);
    bo.edit(corrected, "", |entry| entry.content = "pool is not safe".into()).unwrap();
    sync(&bo);
    assert_eq!(found(&bo, "pool").len(), 3);
    ada.forget(forgotten).unwrap();
    ada.edit(redacted, "", |entry| entry.content = "pool of someone".into()).unwrap();
    assert!(ada.sync(Some(usdc("0"))).unwrap().delivery.obstacle.is_some());
    assert_eq!(found(&bo, "pool"), ["pool stays"]);
    assert_eq!(sync(&ada).index.indexed, 2);
}

#[test]
fn a_golem_that_is_running_heeds_an_opt_out() {
    let world = World::start(Stack::Embedded);
    let (running, mut options) = (world.searchable("ada"), golem::RunOptions::default());
    learn(&world.budget("ada", ""), json!({ "content": "private after all" }));
    options.ticks = Some(1);
    running.run(&options, |_| {}).unwrap();
    assert!(world.count("search_entries") == 0 && running.status().unwrap().backed_up);
}
