//! Styx is down, or too dear: everything local works, and uploads wait.

use serde_json::json;
use shared_proto::sealed::Header;
use styx_server::backends::db::sql;

use crate::support::{Cli, Proxy, Stack, World, at_once, contains, noise};

fn behind_a_wire(world: &World) -> (Proxy, Cli) {
    let wire = Proxy::to(&world.url);
    let cli = world.cli("ada").with("BARDO_STYX_URL", &wire.url);
    (wire, cli)
}

#[test]
fn a_golem_can_be_born_live_and_die_while_styx_is_down() {
    let world = World::start(Stack::Embedded);
    let (wire, ada) = behind_a_wire(&world);
    wire.set_down(true);
    let said = ada.text(&["init", "--name", "ada"]);
    assert!(said.contains("styx1") && !said.to_lowercase().contains("wallet"), "{said}");
    assert!(world.path("owner-dir/owner.key").exists());
    for fact in ["first", "second"] {
        ada.text(&["remember", fact]);
        ada.fails(&["backup"], 75, &["could not reach Styx", "golem sync"]);
    }
    assert_eq!(ada.json(&["recall", "second"])["hits"][0]["content"], "second");
    // The newer bundle has taken the older one's place.
    let status = ada.json(&["status"]);
    assert_eq!((status["waiting"].as_array().unwrap().len(), &status["backed_up"]), (1, &json!(false)));
    assert!(ada.text(&["status"]).contains("have been waiting"));
    ada.fails(&["die"], 75, &["2 uploads wait"]);

    wire.set_down(false);
    // With a batch for its siblings.
    assert_eq!(ada.json(&["sync"])["uploaded"].as_array().unwrap().len(), 3);
    assert_eq!(ada.json(&["status"])["backed_up"], true);
    assert_eq!(std::fs::read_dir(world.path("ada/queue")).unwrap().count(), 0);
    assert_eq!(world.cli("bo").json(&["init", "--inherit", "ada"])["inherited"]["entries"], 2);
}

#[test]
fn what_waited_through_a_revocation_is_resealed_before_it_leaves() {
    let world = World::start(Stack::Embedded);
    let (wire, ada) = behind_a_wire(&world);
    let (ada, thief, content) = (ada.init("ada"), world.golem("thief"), noise(200_000));
    std::fs::write(world.path("file"), &content).unwrap();
    wire.set_down(true);
    ada.fails(&["vault", "put", "file"], 75, &[]);
    std::fs::remove_file(world.path("file")).unwrap();
    let queued =
        std::fs::read(std::fs::read_dir(world.path("ada/queue")).unwrap().next().unwrap().unwrap().path())
            .unwrap();

    world.owner().revoke(thief.name()).unwrap();
    wire.set_down(false);
    let uploaded = ada.json(&["sync"])["uploaded"][0].take();
    assert_eq!(uploaded["epoch"], 2);
    assert!(!contains(&wire.seen(), &Header::parse(&queued).unwrap().salt.0));
    ada.text(&["vault", "download", uploaded["id"].as_str().unwrap(), "-o", "copy"]);
    assert!(std::fs::read(world.path("copy")).unwrap() == content);
}

#[test]
fn an_upload_whose_acknowledgement_is_lost_is_not_paid_twice() {
    let world = World::start(Stack::Embedded);
    let (wire, ada) = behind_a_wire(&world);
    let ada = ada.init("ada");
    world.budget("ada", "top_up = 0");
    ada.text(&["remember", "once"]);
    wire.cut_replies_at(Some("styx-charged"));
    ada.fails(&["backup"], 75, &[]);
    wire.cut_replies_at(None);

    // Not even after the server has forgotten the request's key.
    world.pass(shared_proto::time::days(8));
    let cost = ada.json(&["backup"])["uploaded"][0]["cost"].take();
    assert_eq!((world.count("vault_entries"), json!(world.api("ada/golem.key", "alice").paid())), (1, cost));
}

#[test]
fn a_name_that_turns_out_to_be_taken_can_be_mended() {
    let world = World::start(Stack::Embedded);
    world.golem("taken");
    let ada = world.cli("ada");
    ada.with("BARDO_STYX_ENABLED", "false").init("taken").text(&["remember", "kept"]);
    ada.fails(&["backup"], 1, &["already has a golem named taken", "--name"]);
    assert_eq!(ada.json(&["enrol", "--name", "free"])["name"], "free");
    ada.text(&["sync"]);
    assert_eq!(world.heir("bo", "free").unwrap().1.entries, 1);
}

#[test]
fn nothing_is_spent_past_a_cap_or_a_budget() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    let paid = || world.api("ada/golem.key", "alice").paid().micros();
    ada.text(&["remember", "dear"]);
    ada.fails(&["backup", "--max-spend", "0.003"], 1, &["0.003001", "nothing was spent"]);
    ada.fails(&["credit", "add", "2", "--max-spend", "1"], 1, &["--max-spend"]);
    ada.fails(&["vault", "put", "alice.key", "--max-spend", "0"], 1, &["--max-spend"]);

    std::fs::write(world.path("ada/golem.toml"), "[budget]\nbackups = 0.002\ntop_up = 0\n").unwrap();
    ada.fails(&["backup"], 1, &["`backups` budget"]);
    assert!(ada.text(&["status"]).contains("`backups` budget"));
    assert_eq!((paid(), ada.json(&["status"])["waiting"].as_array().unwrap().len()), (0, 1));

    ada.with("BARDO_MEMORY_TTL", "7d").text(&["backup"]);
    assert_eq!((paid(), &ada.json(&["budget"])["spent"]["backups"]), (1_001, &json!("1001")));
    // No budget stands in the way of a legacy.
    ada.text(&["die"]);
}

#[test]
fn a_file_left_in_the_queue_goes_along_only_within_the_daily_budget() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    ada.with("BARDO_STYX_ENABLED", "off").fails(&["vault", "put", "alice.key"], 75, &["turned off"]);
    std::fs::write(world.path("ada/golem.toml"), "[budget]\ndaily = 0\n").unwrap();
    // It holds up no other command, and a cap lets nothing go along.
    ada.text(&["backup"]);
    ada.text(&["vault", "put", "alice.key", "--max-spend", "0.004"]);
    let status = ada.json(&["status"]);
    assert!(status["backed_up"] == true && status["warnings"].to_string().contains("`daily` budget"));
    ada.text(&["vault", "cancel", status["waiting"][0]["id"].as_str().unwrap()]);
    assert_eq!(ada.text(&["sync"]).trim(), "All is up to date.");
}

#[test]
fn an_offer_above_the_listed_price_is_not_paid() {
    let world = World::start(Stack::Embedded);
    let (wire, ada) = behind_a_wire(&world);
    let ada = ada.init("ada");
    wire.rewrite_replies(r#""base_90d":"3000""#, r#""base_90d":"1000""#);
    ada.fails(&["backup"], 1, &["not its listed price"]);
    assert_eq!(world.count("payments"), 0);
}

#[test]
fn a_damaged_upload_is_not_sent_and_is_made_again() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    ada.with("BARDO_STYX_ENABLED", "0").fails(&["backup"], 75, &[]);
    let queued = std::fs::read_dir(world.path("ada/queue")).unwrap().next().unwrap().unwrap().path();
    std::fs::write(queued, noise(500)).unwrap();
    ada.fails(&["sync"], 1, &["damaged", "golem backup"]);
    ada.text(&["backup"]);
    assert_eq!(world.count("vault_entries"), 1);
}

#[test]
fn processes_share_one_home() {
    let world = World::start(Stack::Embedded);
    let (library, ada) = (world.golem("ada"), world.cli("ada"));
    assert!(library.recall("fact", 50).unwrap().is_empty());
    at_once(4, |process| {
        for number in 0..5 {
            ada.text(&["remember", &format!("fact {process} {number}")]);
            ada.text(if number % 2 == 0 { &["backup"] } else { &["recall", "fact"] });
        }
    });
    // An index that was built earlier follows what other processes write and forget.
    let hits = library.recall("fact", 50).unwrap();
    assert_eq!(hits.len(), 20);
    ada.text(&["forget", &hits[0].entry.id.to_string()]);
    assert_eq!(library.recall("fact", 50).unwrap().len(), 19);

    assert_eq!(world.heir("bo", "ada").unwrap().1.entries, 20);
    ada.text(&["verify"]);
    world.assert_audit_is_clean();
}

#[test]
fn a_server_that_does_not_know_the_golem_is_not_taken_to_have_its_backup() {
    let (world, other) = (World::start(Stack::Embedded), World::start(Stack::Embedded));
    let ada = world.cli("ada").init("ada");
    ada.text(&["remember", "portable"]);
    ada.text(&["backup"]);

    let moved = ada.with("BARDO_STYX_URL", &other.url);
    assert_eq!(moved.json(&["status"])["backed_up"], false);
    moved.fails(&["backup"], 1, &["golem enrol"]);
    world.strangers_golem("eve");
    moved.fails(&["enrol", "--owner-key", "mallory.key"], 1, &["another's key"]);
    moved.text(&["enrol"]);

    assert_eq!(moved.json(&["backup"])["uploaded"][0]["epoch"], 2);
    moved.text(&["verify"]);

    // The first server's next key is past the one that ada was given on the second.
    ada.text(&["owner", "revoke", "ada"]);
    assert_eq!(world.learn_and_back_up(&world.golem("bo"), "later").epoch, 3);
}

#[test]
fn a_backup_succeeds_only_if_the_vault_is_known_to_have_everything() {
    let world = World::start(Stack::Embedded);
    let (wire, ada) = behind_a_wire(&world);
    let ada = ada.init("ada");
    ada.text(&["backup", "--ttl", "7d"]);
    assert_eq!(ada.json(&["backup", "--ttl", "365d"])["uploaded"][0]["ttl"], "365d");
    ada.with("BARDO_STYX_ENABLED", "false").fails(&["backup"], 75, &["unconfirmed"]);

    std::fs::write(world.path("ada/PLAYBOOK.md"), b"caf\xe9").unwrap();
    ada.fails(&["backup"], 1, &["PLAYBOOK.md", "UTF-8"]);
    std::fs::write(world.path("ada/PLAYBOOK.md"), "café").unwrap();
    assert_eq!(ada.json(&["status"])["backed_up"], false);
    ada.text(&["backup"]);

    // An acknowledgement is lost, and the entry deleted before it is replayed.
    ada.text(&["remember", "replayed"]);
    wire.cut_replies_at(Some("styx-charged"));
    ada.fails(&["backup"], 75, &[]);
    wire.cut_replies_at(None);
    world.owner().delete(world.owner().vault_entries(None, None).unwrap()[0].id).unwrap();
    ada.text(&["backup"]);
    assert_eq!(world.heir("bo", "ada").unwrap().1.entries, 1);

    // Or it has expired by then. The TTL that was asked for still holds.
    ada.text(&["remember", "stale"]);
    wire.cut_replies_at(Some("styx-charged"));
    ada.fails(&["backup", "--ttl", "7d"], 75, &[]);
    wire.cut_replies_at(None);
    world.skip(shared_proto::time::days(8));
    let uploaded = ada.json(&["backup"])["uploaded"][0].take();
    assert_eq!((&uploaded["expired"], &uploaded["ttl"]), (&json!(false), &json!("7d")));

    // A copy of this home has uploaded since.
    let copy = world.api("ada/golem.key", "alice");
    let newer = copy
        .seal_with(&copy.root(), b"", |header| header.object_type = shared_proto::sealed::ObjectType::Bundle);
    assert_eq!(copy.write("", &newer).paid().send().status, 201);
    assert_eq!(ada.json(&["backup"])["uploaded"][0]["type"], "grimoire_bundle");
}

#[test]
fn a_golem_goes_on_after_its_server_is_restored_from_a_copy() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    let roster: String = world.rows(sql("SELECT roster FROM owners"))[0].get("roster").unwrap();
    world.golem("bo");
    ada.text(&["status"]);
    world.change(sql("UPDATE owners SET roster = $1").bind(roster));

    ada.fails(&["backup"], 1, &["golem enrol"]);
    ada.fails(&["enrol"], 1, &["delete", "rosters"]);
    std::fs::remove_dir_all(world.path("owner-dir/rosters")).unwrap();
    ada.text(&["enrol"]);
    ada.text(&["backup"]);
}
