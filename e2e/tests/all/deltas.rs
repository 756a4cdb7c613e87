//! The deltas that keep a backup up to date between bundles.

use golem::Golem;
use serde_json::json;
use shared_proto::{api::VaultEntry, sealed::ObjectType};

use crate::support::{Stack, World, learn, sync};

on_both_stacks![a_golem_that_is_killed_loses_only_what_it_had_not_synced];

/// Has the golem learn what only its backup gets, and sync.
fn keep(golem: &Golem, content: &str) -> VaultEntry {
    learn(golem, json!({ "content": content, "local": true }));
    sync(golem).delivery.uploaded.pop().unwrap().value
}

fn a_golem_that_is_killed_loses_only_what_it_had_not_synced(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    let [bundle, delta] = ["one", "two"].map(|content| keep(&ada, content));
    assert_eq!((bundle.object_type, delta.object_type), (ObjectType::Bundle, ObjectType::Delta));
    ada.forget(ada.recall("one", 1).unwrap()[0].entry.id).unwrap();
    keep(&ada, "three");
    let synced = world.export(&ada);
    assert!(ada.status().unwrap().backed_up && ada.verify(None).unwrap().problems.is_empty());
    learn(&ada, json!({ "content": "too late" }));

    let (again, earlier) = (world.golem("again"), world.golem("earlier"));
    let restored = again.restore(ada.name(), None).unwrap();
    assert_eq!((restored.deltas, restored.gaps.len(), world.export(&again)), (2, 0, synced));
    assert_eq!(world.heir("heir", "ada").unwrap().1.entries, 2);
    assert_eq!(earlier.restore(ada.name(), Some(bundle.id)).unwrap().deltas, 0);
    assert_eq!(keep(&again, "four").object_type, ObjectType::Bundle);
}

#[test]
fn a_restore_reports_each_gap_and_the_next_sync_mends_it() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let [_, deleted, _, damaged, _] =
        ["one", "two", "three", "four", "five"].map(|content| keep(&ada, content));
    world.owner().delete(deleted.id).unwrap();
    let mut bytes = world.sealed(damaged.id);
    *bytes.last_mut().unwrap() ^= 1;
    world.forge(damaged.id, &bytes);

    let restored = world.golem("again").restore(ada.name(), None).unwrap();
    assert_eq!((restored.entries, restored.gaps.len()), (3, 2));
    assert!(
        restored.gaps[0].contains(&deleted.id.to_string())
            && restored.gaps[1].contains(&damaged.id.to_string())
    );
    assert_eq!((ada.verify(None).unwrap().problems.len(), ada.status().unwrap().backed_up), (2, false));
    assert_eq!(sync(&ada).delivery.uploaded[0].value.object_type, ObjectType::Bundle);
    assert_eq!(world.golem("whole").restore(ada.name(), None).unwrap().entries, 5);
}

#[test]
fn a_bundle_replaces_a_long_run() {
    let world = World::with(Stack::Embedded, &[("STYX_PAYMENTS", "free")]);
    let ada = world.golem("ada");
    let bundles: Vec<_> = (0..53)
        .filter(|number| keep(&ada, &format!("fact {number}")).object_type == ObjectType::Bundle)
        .collect();
    let restored = world.golem("again").restore(ada.name(), None).unwrap();
    assert_eq!((bundles, restored.deltas, restored.entries), (vec![0, 51], 1, 53));
}

#[test]
fn a_grimoire_that_was_put_back_from_a_file_makes_a_bundle() {
    let world = World::start(Stack::Embedded);
    keep(&world.golem("ada"), "one");
    std::fs::copy(world.path("ada/grimoire.db"), world.path("copy")).unwrap();
    keep(&world.budget("ada", "top_up = 0"), "two");
    std::fs::copy(world.path("copy"), world.path("ada/grimoire.db")).unwrap();
    let ada = world.budget("ada", "top_up = 0");
    learn(&ada, json!({ "content": "other" }));
    assert_eq!(keep(&ada, "three").object_type, ObjectType::Bundle);
}

#[test]
fn what_the_dead_forget_is_a_delta_within_the_budget_and_a_lost_grimoire_fails_a_sync() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    let id = ada.text(&["remember", "regret"]);
    ada.text(&["die"]);
    ada.text(&["forget", id.trim()]);
    assert_eq!(ada.json(&["sync"])["uploaded"][1]["type"], "grimoire_delta");
    assert_ne!(ada.json(&["status"])["spent"]["backups"], "0");
    std::fs::remove_file(world.path("ada/grimoire.db")).unwrap();
    ada.fails(&["sync"], 1, &["golem restore"]);
}
