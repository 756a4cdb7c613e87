//! Ranking, filters and the index's file. No model is needed for these.

use serde_json::{Value, json};

use crate::support::{Cli, Stack, World, at_once, contains, contents};

fn knowing(lines: &[Value]) -> (World, Cli) {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    std::fs::write(world.path("lines"), lines.iter().map(|line| format!("{line}\n")).collect::<String>())
        .unwrap();
    ada.text(&["import", "lines"]);
    (world, ada)
}

#[test]
fn each_filter_narrows() {
    let (_world, ada) = knowing(&[
        json!({"content": "pool a", "kind": "warning", "domain": "Lending", "tags": ["x", "y"], "confidence": 0.9,
               "created_at": "2025-07-24T19:00-07:00", "metadata": {"user": "ada", "chains": [1, 8453]}}),
        json!({"content": "pool b", "domain": "dex", "tags": ["x"], "status": "archived",
               "created_at": "2025-07-24T23:59Z", "metadata": {"user": "bo"}}),
    ]);
    let answers: [(&[&str], &[&str]); 11] = [
        (&["--kind", "warning"], &["pool a"]),
        (&["--kind", "warning,insight"], &["pool a", "pool b"]),
        (&["--domain", "lending"], &["pool a"]),
        (&["--tag", "x", "--tag", "Y"], &["pool a"]),
        (&["--status", "archived"], &["pool b"]),
        (&["--min-confidence", "0.9"], &["pool a"]),
        (&["--since", "2025-07-25", "--before", "2025-07-26"], &["pool a"]),
        (&["--before", "2025-07-25"], &["pool b"]),
        (&["--metadata", r#"{"user": "bo"}"#, "--limit", "1"], &["pool b"]),
        (&["--metadata", r#"{"chains": 8453}"#], &["pool a"]),
        (&["--kind", "warning", "--domain", "dex"], &[]),
    ];
    for (filter, expected) in answers {
        assert_eq!(contents(&ada.json(&[&["recall", "pool"], filter].concat())), expected, "{filter:?}");
    }
    ada.fails(&["recall", "pool", "--min-confidence", "70"], 1, &["from 0 to 1"]);
    ada.fails(
        &["recall", "pool", "--since", "2026-01-02", "--before", "2026-01-01"],
        1,
        &["no time is both"],
    );
}

#[test]
fn a_filter_reaches_an_entry_that_thousands_outrank() {
    let mut lines: Vec<_> = (0..2_000).map(|number| json!({"content": format!("pool {number}")})).collect();
    lines.push(json!({"content": "a pool among many other words", "kind": "warning"}));
    assert_eq!(contents(&knowing(&lines).1.json(&["recall", "pool", "--kind", "warning"])).len(), 1);
}

#[test]
fn relevance_comes_first_and_then_freshness() {
    let tactical =
        |content, created| json!({"content": content, "decay_class": "tactical", "created_at": created});
    let (_world, ada) = knowing(&[
        tactical("The Zephyr oracle freezes", "2020-01-01"),
        tactical("An oracle was mentioned at lunch", "2099-01-01"),
        tactical("Gas is 9 gwei", "2099-01-01"),
        tactical("Gas is 7 gwei", "2020-01-01"),
        json!({"content": "Rent is 2 ether", "created_at": "2021-01-01"}),
        json!({"content": "Rent is 1 ether", "created_at": "2020-01-01"}),
    ]);
    assert_eq!(contents(&ada.json(&["recall", "zephyr oracle freezes"]))[0], "The Zephyr oracle freezes");
    assert_eq!(contents(&ada.json(&["recall", "rent"])), ["Rent is 2 ether", "Rent is 1 ether"]);
    let gas = ada.json(&["recall", "gas"]);
    assert_eq!((contents(&gas), &gas["model"]), (vec!["Gas is 9 gwei", "Gas is 7 gwei"], &Value::Null));
    let old = &gas["hits"][1];
    assert_eq!(
        (&old["score_parts"]["semantic"], &old["score_parts"]["temporal"]),
        (&json!(1.0), &json!(0.0))
    );
    assert!((old["score"].as_f64().unwrap() - (0.45 + 0.15 * 0.5 + 0.15)).abs() < 1e-6);
    assert!(ada.text(&["recall", "gas"]).contains(" alone), temporal 0.00, quality 0.50"));
}

#[test]
fn votes_sources_regimes_and_generations_move_the_order() {
    let (world, ada) = knowing(&[json!({"content": "pool x", "confidence": 0.8})]);
    ada.text(&["remember", "pool b", "--regime", "bear"]);
    ada.text(&["remember", "pool c", "--source", "synthetic"]);
    let found = ada.json(&["recall", "pool"]);
    assert_eq!(contents(&found), ["pool x", "pool b", "pool c"]);
    assert_eq!(contents(&ada.json(&["recall", "pool", "--regime", "bear"]))[0], "pool b");
    ada.text(&["validate", found["hits"][0]["id"].as_str().unwrap(), "contradicted"]);
    assert_eq!(contents(&ada.json(&["recall", "pool"])), ["pool b", "pool x", "pool c"]);

    ada.text(&["die", "--advice", "Mind the oracle"]);
    let bo = world.cli("bo");
    bo.text(&["init", "--owner-key", "alice.key", "--name", "bo", "--inherit", "ada"]);
    assert_eq!(bo.json(&["recall", "oracle"])["hits"][0]["score_parts"]["provenance"], 1.2);
    assert_eq!(bo.json(&["recall", "b"])["hits"][0]["score_parts"]["quality"], 0.425);
}

#[test]
fn what_is_forgotten_or_edited_leaves_the_index() {
    let (world, ada) = knowing(&[json!({"content": "zebulon"}), json!({"content": "quixot"})]);
    let id = |word| ada.json(&["recall", word])["hits"][0]["id"].as_str().unwrap().to_owned();
    let on_disk = |word: &str| contains(&std::fs::read(world.path("ada/index.db")).unwrap(), word.as_bytes());
    let (forgotten, edited) = (id("zebulon"), id("quixot"));
    assert!(on_disk("zebulon") && on_disk("quixot"));
    // While another process has them open, the files have journals.
    let other = golem::Golem::open(world.settings("ada")).unwrap();
    let passing = other.remember(golem::Knowledge::new("zebulon again")).unwrap().id.to_string();
    assert_eq!(other.recall("zebulon", 5).unwrap().len(), 2);
    ada.text(&["forget", &passing]);
    ada.text(&["forget", &forgotten]);
    let mut grep = std::process::Command::new("grep");
    assert_eq!(grep.args(["-rl", "zebulon"]).arg(world.path("ada")).output().unwrap().stdout, b"");
    drop(other);
    ada.text(&["edit", &edited, "--content", "plain"]);
    assert_eq!(contents(&ada.json(&["recall", "zebulon quixot plain"])), ["plain"]);
    assert!(!on_disk("quixot"));
}

#[test]
fn the_index_is_made_again_whatever_happens_to_it() {
    let (world, ada) = knowing(&[json!({"content": "pool a"})]);
    let (index, grimoire) = (world.path("ada/index.db"), world.path("ada/grimoire.db"));
    let pools = || {
        let mut found: Vec<_> =
            contents(&ada.json(&["recall", "pool"])).into_iter().map(String::from).collect();
        found.sort();
        found
    };
    assert_eq!(at_once(6, |_| pools()), [["pool a"]; 6]);
    std::fs::write(&index, "not a database, by a long way").unwrap();
    assert_eq!(pools(), ["pool a"]);

    // The Grimoire goes back to a copy, and then counts the same changes for other entries.
    let copy = std::fs::read(&grimoire).unwrap();
    ada.text(&["remember", "pool b"]);
    assert_eq!(pools(), ["pool a", "pool b"]);
    std::fs::write(&grimoire, copy).unwrap();
    ada.text(&["remember", "pool c"]);
    assert_eq!(pools(), ["pool a", "pool c"]);

    std::fs::remove_file(&index).unwrap();
    std::fs::create_dir(&index).unwrap();
    assert_eq!(pools(), ["pool a", "pool c"]);
    ada.fails(&["index"], 1, &["index.db"]);
}
