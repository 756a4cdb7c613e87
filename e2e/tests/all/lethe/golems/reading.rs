//! What a golem asks of Lethe, and what it makes of the answers.

use golem::{Golem, QueryTrigger};
use serde_json::{Value, json};
use shared_proto::{
    grimoire::{Provenance, Verdict},
    lethe::DomainName,
};

use super::{
    GAS, ORACLE, PEG, TAX, VOLATILITY, allowed, author_of, commons, id_of, lethe, question, reader, warn,
};
use crate::support::{Proxy, contains, contents, eventually, learn, provided, sync, usdc};

const BY_TEXT: &[u8] = b"GET /v1/styx/lethe/query";

#[test]
fn recall_looks_into_lethe_and_takes_nothing_in() {
    let world = commons(&[]);
    author_of(&world, &[ORACLE, PEG]);
    reader(&world, "");
    let eve = world.cli("eve");
    let answer = eve.json(&["recall", "stale oracle", "--from", "lethe"]);
    let hit = &answer["hits"][0];
    assert_eq!(contents(&answer), [ORACLE]);
    assert!(hit["id"].is_string() && hit["score"].as_f64().unwrap() > 0.0 && hit["metadata"].is_object());
    assert_eq!(answer["cost"], "2000");

    std::fs::write(world.path("queries"), "collateral\n\noracle\n").unwrap();
    let each = ["recall", "--queries", "queries", "--from", "lethe", "--max-spend"];
    eve.fails(&[&each[..], &["0.003"]].concat(), 1, &["0.004", "nothing was spent"]);
    let lines = eve.text(&[&each[..], &["0.004"]].concat());
    let answers: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(answers.iter().map(contents).collect::<Vec<_>>(), [vec![PEG], vec![], vec![ORACLE]]);
    assert_eq!(eve.json(&["status"])["spent"]["total"], "6000");
    assert_eq!(eve.text(&["export"]), "");
    world.assert_audit_is_clean();
}

#[test]
fn asking_takes_a_strangers_entry_in_once_and_at_half_its_confidence() {
    let world = commons(&[]);
    author_of(&world, &[ORACLE]);
    let (eve, ask) = (reader(&world, ""), ["lethe", "ask", "stale oracle"]);
    let learned = ["eve", "eve", "ada"].map(|home| world.cli(home).json(&ask)["learned"].take());
    assert_eq!(learned, [1, 0, 0]);
    let hits = eve.recall("oracle", 5).unwrap();
    let entry = &hits[0].entry;
    assert_eq!((hits.len(), entry.provenance, entry.knowledge.confidence), (1, Provenance::Lethe, 0.4));
    assert_eq!(entry.knowledge.content, ORACLE);
}

#[test]
fn what_comes_of_an_entry_is_a_vote_and_moves_the_tracker() {
    let world = commons(&[]);
    let (ada, eve) = (author_of(&world, &[ORACLE]), reader(&world, ""));
    let votes = || {
        let tally = ada.lethe(None).unwrap().entries().unwrap()[0].votes;
        (tally.confirmed, tally.contradicted)
    };
    let lending: DomainName = "lending".parse().unwrap();
    let thousandths = |golem: &Golem| (golem.lethe_success().unwrap().domains[&lending].rate * 1e3).round();
    eve.lethe(None).unwrap().consult(QueryTrigger::KnowledgeGap, &question("oracle"), false).unwrap();
    let copy = id_of(&eve, "oracle");
    eve.validate(copy, Verdict::Confirmed, None).unwrap();
    assert_eq!((sync(&eve).lethe.votes, thousandths(&eve)), (0, 600.0), "a vote takes its owner's leave");

    let eve = allowed(&world, "eve", "publish = true");
    assert_eq!([sync(&eve).lethe.votes, sync(&eve).lethe.votes], [1, 0]);
    assert_eq!((votes(), thousandths(&eve)), ((1.0, 0.0), 600.0));

    for content in ["The feed was fresh on Saturday", "The feed was fresh on Sunday"] {
        let evidence = learn(&eve, json!({ "content": content, "kind": "episode" }));
        eve.validate(copy, Verdict::Contradicted, Some(evidence)).unwrap();
    }
    assert_eq!(sync(&eve).lethe.votes, 1);
    assert_eq!((votes(), thousandths(&eve)), ((0.0, 1.0), 384.0));
    assert!(lethe(&world.cli("eve"), &["success"]).contains("0.38"));
}

#[test]
fn a_golem_that_may_ask_does_so_when_it_has_cause_and_names_nobody() {
    let world = commons(&[]);
    author_of(&world, &[ORACLE, PEG]);
    let wire = Proxy::to(&world.url);
    let lines =
        format!("ask = true\ndomains = ['lending']\nprivate = ['quillfeather']\nurl = '{}'", wire.url);
    let eve = reader(&world, &lines);
    let boot = sync(&eve).lethe;
    assert_eq!((boot.asked, boot.learned, boot.cost), (vec![QueryTrigger::Boot], 1, usdc("0.002")));

    assert_eq!(eve.recall("oracle", 1).unwrap().len(), 1);
    assert!(sync(&eve).lethe.asked.is_empty());
    assert!(eve.recall("quillfeather distrusts bridged collateral", 1).unwrap().is_empty());
    assert_eq!(sync(&eve).lethe.asked, [QueryTrigger::KnowledgeGap]);
    assert_eq!(eve.recall("collateral", 1).unwrap()[0].entry.knowledge.content, PEG);

    learn(&eve, json!({ "content": VOLATILITY, "kind": "regime_shift", "domain": "yield" }));
    assert_eq!(sync(&eve).lethe.asked, [QueryTrigger::RegimeChange]);

    let failed = learn(
        &eve,
        json!({ "content": "I had 48,250 USDC on Aave when utilisation hit 99%", "domain": "lending" }),
    );
    let private = learn(&eve, json!({ "content": "The dentist is best avoided in winter" }));
    let hidden =
        learn(&eve, json!({ "content": "The zeppelin trade never fails", "local": true, "domain": "risk" }));
    for (id, success) in [(failed, false), (private, false), (hidden, false), (warn(&eve, TAX), true)] {
        eve.record_outcome(id, success, None).unwrap();
    }
    assert_eq!(sync(&eve).lethe.asked, [QueryTrigger::Recovery]);
    let seen = String::from_utf8_lossy(&wire.seen()).into_owned();
    assert!(seen.contains("distrusts") && seen.contains("utilisation"));
    for secret in ["quillfeather", "48,250", "48%2C250", "zeppelin", "dentist"] {
        assert!(!seen.contains(secret), "{secret}");
    }
}

#[test]
fn a_golem_asks_nothing_without_leave_or_over_its_budget() {
    let world = commons(&[]);
    let wire = Proxy::to(&world.url);
    let eve = reader(&world, &format!("url = '{}'", wire.url));
    eve.recall("bridged collateral", 1).unwrap();
    let shift = learn(&eve, json!({ "content": VOLATILITY, "kind": "regime_shift", "domain": "yield" }));
    eve.record_outcome(shift, false, None).unwrap();
    assert!(sync(&eve).lethe.asked.is_empty() && !contains(&wire.seen(), BY_TEXT));

    // Background work may use four fifths of the budget, which here is one question.
    let eve = world.budget("eve", "top_up = 0\ndaily = 0.003\n[lethe]\nask = true");
    assert_eq!(sync(&eve).lethe.asked, [QueryTrigger::Boot]);
    eve.recall("transfer tax", 1).unwrap();
    assert!(sync(&eve).lethe.asked.is_empty());
    assert!(world.notices.lock().unwrap().iter().any(|notice| notice.contains("Lethe was not asked")));
    world.skip(shared_proto::time::days(1));
    assert_eq!(sync(&eve).lethe.asked, [QueryTrigger::KnowledgeGap]);
}

#[test]
fn a_hit_cannot_send_the_terminal_a_command() {
    let world = commons(&[]);
    author_of(&world, &["The oracle sometimes stalls on weekends\nerror: a forged line"]);
    let wire = Proxy::to(&world.url);
    reader(&world, &format!("url = '{}'", wire.url));
    // An honest Lethe has no such entry to give.
    wire.rewrite_replies("sometimes", r"\u001b[2J");
    let eve = world.cli("eve");
    for args in [
        &["recall", "oracle", "--from", "lethe"][..],
        &["lethe", "ask", "oracle"][..],
        &["recall", "oracle"][..],
    ] {
        let shown = eve.text(args);
        assert!(shown.contains(r"\u{1b}[2J") && shown.contains("a forged line"), "{shown}");
        assert!(!shown.contains('\u{1b}') && !shown.contains("\nerror:"), "{shown}");
    }
}

#[test]
fn a_golem_with_no_model_does_not_send_the_text_in_place_of_a_vector() {
    let world = commons(&[]);
    let wire = Proxy::to(&world.url);
    let eve = reader(&world, &format!("ask = true\nby_vector = true\nurl = '{}'", wire.url));
    eve.recall("affordable transactions", 1).unwrap();
    assert!(eve.sync(None).unwrap().lethe.asked.is_empty());
    world.cli("eve").fails(
        &["recall", "affordable transactions", "--from", "lethe"],
        1,
        &["embedding model"],
    );
    assert!(!contains(&wire.seen(), BY_TEXT) && !contains(&wire.seen(), b"affordable"));
}

#[test]
#[ignore = "needs the model, which scripts/test provides"]
fn a_question_by_vector_finds_its_answer_and_none_of_its_text_leaves() {
    let model = provided("STYX_TEST_MODEL");
    let world = commons(&[("STYX_MODEL", model.as_str())]);
    author_of(&world, &[GAS, ORACLE]);
    let wire = Proxy::to(&world.url);
    let golem = reader(&world, &format!("url = '{}'", wire.url));
    let eve = world.cli("eve").with("GOLEM_MODEL", &model);
    let ask = ["lethe", "ask", "When are transaction fees most affordable?", "--by-vector"];
    eve.fails(&ask, 1, &["golem lethe register"]);

    eventually("the server has its model", || golem.lethe(None).unwrap().register().unwrap().model.is_some());
    assert_eq!(contents(&eve.json(&ask))[0], GAS);
    let seen = wire.seen();
    assert!(contains(&seen, b"POST /v1/styx/lethe/query") && !contains(&seen, BY_TEXT));
    assert!(!contains(&seen, b"affordable") && !contains(&seen, GAS.as_bytes()));
}
