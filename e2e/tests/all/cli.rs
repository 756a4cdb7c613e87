//! The `golem` command's local work, as a user types it.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Cli, Stack, World, contents};

fn offline() -> (World, Cli) {
    let world = World::start(Stack::Embedded);
    let cli = world.cli("ada").with("BARDO_STYX_ENABLED", "false").init("ada");
    (world, cli)
}

#[test]
fn a_query_is_plain_text() {
    let (world, ada) = offline();
    let address = "0x88e6A0c2dDD26FEEb64F039a2c41296FcB3f5640";
    let facts = [
        "The ETH/USDC (0.05%) pool is deep",
        "The ETH/USDC (0.3%) pool is thin",
        "-b is a flag",
        address,
        "今天以太坊手续费很高",
    ];
    facts.iter().for_each(|fact| drop(ada.text(&["remember", fact])));

    let lower = address.to_lowercase();
    let answers: [(&str, &[&str]); 7] = [
        ("ETH/USDC (0.05%)", &facts[..2]),
        ("\"", &[]),
        ("a AND -b*", &facts[2..3]),
        ("", &[]),
        (&lower, &[address]),
        ("手续费", &facts[4..]),
        ("'; DROP TABLE entries; --", &[]),
    ];
    std::fs::write(world.path("queries"), answers.map(|(query, _)| format!("{query}\r\n")).concat()).unwrap();
    let batch = ada.text(&["recall", "--queries", "queries"]);
    assert_eq!(batch.lines().count(), answers.len());
    for ((query, expected), line) in answers.iter().zip(batch.lines()) {
        assert_eq!(contents(&ada.json(&["recall", query])), *expected, "{query}");
        assert_eq!(contents(&serde_json::from_str(line).unwrap()), *expected, "{query}");
    }
    ada.fails(&["recall", &"x".repeat(4_097)], 1, &["4096"]);
}

#[test]
fn opposite_facts_both_stay_until_one_is_forgotten() {
    let (world, ada) = offline();
    ada.text(&["remember", "pool X is safe", "--metadata", r#"{"source": "audit"}"#]);
    let id = ada.text(&["remember", "pool X is not safe, says Zebulon"]);
    let found = ada.json(&["recall", "pool X"]);
    assert_eq!((contents(&found).len(), &found["hits"][0]["metadata"]), (2, &json!({ "source": "audit" })));

    ada.text(&["forget", id.trim()]);
    assert_eq!(contents(&ada.json(&["recall", "pool X Zebulon"])), ["pool X is safe"]);
    ada.fails(&["forget", id.trim()], 1, &["was forgotten"]);
    assert!(!crate::support::contains(&std::fs::read(world.path("ada/grimoire.db")).unwrap(), b"Zebulon"));
}

#[test]
fn an_entry_keeps_its_history() {
    let (_world, ada) = offline();
    let [id, episode] =
        ["insight", "episode"].map(|kind| ada.text(&["remember", "Rates fall with volume", "--kind", kind]));
    let (id, episode) = (id.trim(), episode.trim());
    ada.text(&[
        "edit",
        id,
        "--confidence",
        "0.74",
        "--reason",
        "a peer agreed",
        "--content",
        "Rates fall with volatility",
    ]);
    for _ in 0..2 {
        ada.text(&["validate", id, "confirmed", "--evidence", episode]);
        ada.text(&["outcome", id, "failure", "--pnl", "-1.25"]);
    }
    ada.text(&["validate", id, "contradicted"]);

    let history = ada.json(&["show", id])["history"].take();
    let counts = ["confirmations", "contradictions", "activations", "successes", "pnl"]
        .map(|name| history[name].clone());
    assert_eq!(json!(counts), json!([1, 1, 2, 0, -2.5]));
    assert!(ada.text(&["show", id]).contains("0.5 to 0.74: a peer agreed"));
    assert_eq!(contents(&ada.json(&["recall", "volatility"])), ["Rates fall with volatility"]);
    ada.fails(&["edit", id, "--confidence", "1.5"], 1, &["from 0 to 1"]);
}

#[test]
fn each_change_to_the_playbook_is_a_version() {
    let (world, ada) = offline();
    for text in ["Hold.", "Hold.", "Sell."] {
        std::fs::write(world.path("ada/PLAYBOOK.md"), text).unwrap();
        ada.text(&["playbook"]);
    }
    assert_eq!([ada.text(&["playbook", "1"]), ada.text(&["playbook", "2"])], ["Hold.\n", "Sell.\n"]);
    ada.fails(&["playbook", "3"], 1, &["no version 3"]);
}

#[test]
fn an_entry_cannot_command_the_terminal() {
    let (_world, ada) = offline();
    let hostile = "trap \u{1b}]0;owned\u{7}\u{9b}2J \u{202e}";
    let id = ada.text(&["remember", hostile, "--tag", hostile]);
    ada.run(&["die", "--cause", hostile]);
    for command in [&["recall", "trap"][..], &["show", id.trim()], &["testament"]] {
        let shown = ada.text(command);
        assert!(
            shown.contains("trap \\u{1b}]0") && !shown.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']),
            "{shown}"
        );
    }
    assert_eq!(contents(&ada.json(&["recall", "trap"])), [hostile]);
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let (world, ada) = offline();
    ada.fails(&["init", "--owner-key", "alice.key"], 1, &["already holds the golem ada"]);
    ada.fails(&["remember", "  "], 1, &["empty"]);
    ada.fails(&["remember", "x", "--kind", "rumour"], 2, &["insight"]);
    ada.fails(&["remember", "--jsno"], 2, &["no such option"]);
    ada.fails(&["bakup", "--json"], 2, &[r#"{"error":"#]);
    ada.fails(&["import", "missing.jsonl"], 1, &["missing.jsonl"]);
    ada.with("BARDO_MEMORY_TTL", "8d").fails(&["backup"], 1, &["BARDO_MEMORY_TTL", "7d"]);
    ada.with("BARDO_STYX_URL", "styx.example").fails(&["backup"], 1, &["BARDO_STYX_URL"]);
    assert_eq!(ada.text(&["export"]), "");

    std::fs::write(world.path("bad.key"), "correct horse battery staple").unwrap();
    let output = world.cli("bo").run(&["init", "--owner-key", "bad.key", "--json"]);
    let error: Value = serde_json::from_slice(&output.stderr).unwrap();
    assert_eq!(error["error"]["message"], "bad.key: a private key is 64 hex digits, with or without 0x");
    world.cli("bo").fails(&["init", "--owner-key", "typo.key", "--inherit", "ada"], 1, &["typo.key"]);
    assert!(!world.path("typo.key").exists());
}

#[test]
fn secrets_are_readable_by_their_user_alone() {
    let (world, _ada) = offline();
    for path in ["alice.key", "ada", "ada/golem.key", "ada/grimoire.db", "ada/styx.db"] {
        assert_eq!(std::fs::metadata(world.path(path)).unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
}

#[test]
fn an_owner_manages_golems_credit_and_entries() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    assert_eq!(ada.json(&["owner", "credit", "add", "4.02"])["balance"], "4020000");
    ada.text(&["owner", "allowance", "ada", "1"]);
    let id = ada.json(&["backup", "--ttl", "7d"])["uploaded"][0]["id"].as_str().unwrap().to_owned();
    assert!(ada.text(&["owner", "list"]).contains("0.001001 of 1.00"));
    assert_eq!(ada.json(&["wallet"])["wallet"], "100000000");

    ada.text(&["vault", "extend", &id, "--ttl", "30d"]);
    ada.text(&["owner", "extend", &id, "--ttl", "30d"]);
    assert_eq!(ada.json(&["owner", "renewal", &id, "off"])["renew"], false);
    let listed = ada.text(&["vault", "list", "--golem", "ada", "--type", "grimoire_bundle"]);
    assert!(listed.contains(&(world.now() + shared_proto::time::days(67)).day()), "{listed}");
    assert_eq!(ada.text(&["owner", "entries"]), listed);
    ada.text(&["owner", "download", &id, "-o", "bundle.jsonl"]);
    assert!(
        std::fs::read_to_string(world.path("bundle.jsonl")).unwrap().starts_with(r#"{"type":"manifest""#)
    );
    ada.text(&["owner", "delete", &id]);
    ada.fails(&["verify"], 1, &["no bundle"]);
}
