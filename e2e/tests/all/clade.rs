//! Siblings sharing what they learn.

use std::{process::Stdio, sync::atomic::Ordering, time::Duration};

use golem::{ErrorKind, Farewell, Golem, RunOptions};
use serde_json::json;
use shared_proto::{
    api::LogPage,
    grimoire::{Provenance, Verdict},
    sealed::ObjectType,
    time::days,
};

use crate::support::{Cli, Proxy, Stack, World, contains, eventually, learn, noise, sync, usdc};

on_both_stacks![every_change_reaches_a_sibling_once, a_sibling_that_the_log_has_left_behind_catches_up];

fn batches(world: &World) -> u64 {
    world.count("vault_entries WHERE type = 'clade_batch'")
}

fn knows(golem: &Golem, word: &str) -> bool {
    !golem.recall(word, 1).unwrap().is_empty()
}

fn every_change_reaches_a_sibling_once(stack: Stack) {
    let world = World::start(stack);
    let (ada, bo, cy, eve) =
        (world.golem("ada"), world.golem("bo"), world.golem("cy"), world.strangers_golem("eve"));
    let id = learn(&ada, json!({ "content": "Zephyrine oracles freeze", "confidence": 0.5 }));
    let synced = sync(&ada);
    assert_eq!((synced.sent, synced.delivery.uploaded[0].cost.micros()), (1, 501));
    assert!(!contains(&world.sealed(synced.delivery.uploaded[0].value.id), b"Zephyrine"));
    assert_eq!([&bo, &cy, &eve].map(|golem| sync(golem).heard.received), [1, 1, 0]);
    assert_eq!(batches(&world), 1, "nothing echoes");

    bo.edit(id, "it froze again", |entry| entry.confidence = 0.9).unwrap();
    bo.validate(id, Verdict::Confirmed, None).unwrap();
    ada.edit(id, "", |entry| entry.tags = vec!["oracle".into()]).unwrap();
    for golem in [&bo, &ada, &bo, &cy] {
        sync(golem);
    }
    let seen = [&ada, &bo, &cy].map(|golem| {
        let entry = golem.entry(id).unwrap();
        assert_eq!(
            (&entry.knowledge.tags[..], golem.history(id).unwrap().confirmations),
            (&["oracle".to_owned()][..], 1)
        );
        (entry.provenance, entry.knowledge.confidence)
    });
    assert_eq!(seen, [(Provenance::Own, 0.9), (Provenance::Clade, 0.72), (Provenance::Clade, 0.72)]);

    assert!(knows(&bo, "Zephyrine"));
    cy.forget(id).unwrap();
    for golem in [&cy, &ada, &bo] {
        sync(golem);
    }
    assert!(!knows(&bo, "Zephyrine") && world.export(&ada).is_empty());
    for file in std::fs::read_dir(world.path("bo")).unwrap() {
        assert!(!contains(
            &std::fs::read(file.unwrap().path()).unwrap_or_default().to_ascii_lowercase(),
            b"zephyrin"
        ));
    }
    assert!([&ada, &bo, &cy].iter().all(|golem| sync(golem).delivery.uploaded.is_empty()));
    world.assert_audit_is_clean();
}

#[test]
fn what_is_local_stays_and_what_is_gated_waits() {
    let world = World::start(Stack::Embedded);
    let (ada, bo) = (world.golem("ada"), world.golem("bo"));
    let local = learn(&ada, json!({ "content": "diary", "local": true }));
    let gated =
        learn(&ada, json!({ "content": "hunch", "gated": true, "kind": "heuristic", "confidence": 0.6 }));
    learn(&ada, json!({ "content": "alarm", "gated": true, "kind": "warning", "confidence": 0.1 }));
    ada.validate(gated, Verdict::Confirmed, None).unwrap();
    let exchange = || (sync(&ada).sent, sync(&bo).heard.received);
    assert_eq!(
        (exchange(), ["diary", "hunch", "alarm"].map(|word| knows(&bo, word))),
        ((1, 1), [false, false, true])
    );

    ada.edit(gated, "borne out", |entry| entry.confidence = 0.7).unwrap();
    exchange();
    assert_eq!(bo.history(gated).unwrap().confirmations, 1);
    // Once it has passed, its fall is news too.
    ada.edit(gated, "wrong", |entry| entry.confidence = 0.1).unwrap();
    ada.edit(local, "", |entry| entry.local = false).unwrap();
    exchange();
    assert_eq!((bo.history(gated).unwrap().stored_confidence, knows(&bo, "diary")), (0.1, true));
}

fn a_sibling_that_the_log_has_left_behind_catches_up(stack: Stack) {
    let world = World::start(stack);
    let (ada, away) = (world.golem("ada"), world.golem("away"));
    let retracted = learn(&ada, json!({ "content": "retracted" }));
    sync(&ada);
    sync(&away);
    ada.forget(retracted).unwrap();
    learn(&ada, json!({ "content": "news" }));
    learn(&ada, json!({ "content": "diary", "local": true }));
    sync(&ada);
    // Expired, and then deleted.
    for (golem, wait) in [(away, 31), (world.golem("late"), 31)] {
        world.pass(days(wait));
        let synced = sync(&golem);
        assert_eq!((synced.heard.caught_up, synced.sent), (true, 0));
        assert_eq!(["retracted", "news", "diary"].map(|word| knows(&golem, word)), [false, true, false]);
        assert!(!sync(&golem).heard.caught_up);
    }
    assert_eq!(batches(&world), 0);
}

#[test]
fn a_batch_that_is_forged_or_withheld_is_noticed_and_made_up_for() {
    let world = World::start(Stack::Embedded);
    let (ada, bo, cy) = (world.golem("ada"), world.golem("bo"), world.golem("cy"));
    let [first, second] = ["first", "second"].map(|word| {
        learn(&ada, json!({ "content": word }));
        sync(&ada).delivery.uploaded[0].value.id
    });
    world.forge(first, &world.sealed(second));
    assert!(sync(&bo).heard.caught_up && knows(&bo, "first"));
    assert!(world.notices.lock().unwrap().iter().any(|notice| notice.contains("swapped")));
    world.change(styx_server::backends::db::sql("DELETE FROM vault_entries WHERE id = $1").bind(first));
    assert!(sync(&cy).heard.caught_up && knows(&cy, "first"));
}

#[test]
fn an_interrupted_pull_is_finished_by_the_next() {
    let world = World::start(Stack::Embedded);
    let (ada, proxy) = (world.golem("ada"), Proxy::to(&world.url));
    learn(&ada, json!({ "content": "small" }));
    sync(&ada);
    let lines =
        (0..300).map(|_| json!({ "content": shared_proto::ids::HexBytes(noise(2_000)) }).to_string() + "\n");
    std::fs::write(world.path("many.jsonl"), lines.collect::<String>()).unwrap();
    ada.import(&world.path("many.jsonl")).unwrap();
    sync(&ada);
    let bo = world.golem("bo");
    let (cli, count) = (Cli::new(&world, &proxy.url, "bo"), || world.export(&bo).lines().count());

    proxy.cut_replies_at(Some("STYX"));
    cli.fails(&["sync"], 75, &["clade's log"]);
    proxy.cut_replies_at(None);
    assert_eq!(count(), 1);
    // The batch's download fits under the limit, and its entries do not. Passing it kills, or else fails the write.
    for script in ["ulimit -f 1600", "ulimit -f 1600; trap '' XFSZ"] {
        assert!(!cli.after(script, &["sync"]).output().unwrap().status.success());
        assert_eq!(count(), 1);
    }
    assert_eq!((cli.json(&["sync"])["received"].as_u64(), count()), (Some(300), 301));
}

#[test]
fn a_revoked_sibling_reads_nothing_later_and_the_dead_leave_last_words() {
    let world = World::start(Stack::Embedded);
    let (ada, bo, thief) = (world.golem("ada"), world.golem("bo"), world.golem("thief"));
    world.owner().revoke(thief.name()).unwrap();
    let mut farewell = Farewell::new("age");
    farewell.advice = Some("Trust no oracle".into());
    ada.die(farewell, Default::default()).unwrap();
    assert_eq!(sync(&ada).delivery.uploaded[0].value.epoch, 2);
    assert_eq!(thief.sync(None).unwrap_err().code(), Some("revoked"));
    learn(&bo, json!({ "content": "posthumous" }));
    assert_eq!((sync(&bo).heard.received, sync(&ada).heard.received), (1, 0));
}

#[test]
fn a_sync_over_its_cap_spends_nothing() {
    let world = World::start(Stack::Embedded);
    let ada = world.searchable("ada");
    learn(&ada, json!({ "content": "costly" }));
    let refused = ada.sync(Some(usdc("0.004"))).unwrap().delivery.obstacle.unwrap();
    assert_eq!(
        (refused.kind(), world.api("ada/golem.key", "alice").paid()),
        (ErrorKind::OverBudget, usdc("0"))
    );
    assert_eq!(ada.sync(Some(usdc("0.005"))).unwrap().index.indexed, 1);
}

#[test]
fn a_read_of_the_log_waits_for_the_next_batch() {
    let world = World::start(Stack::Embedded);
    let (ada, bo) = (world.golem_api("ada"), world.golem_api("bo"));
    let cursor = bo.get("/clade/log").send().ok::<LogPage>().cursor;
    let waiting = bo.get(&format!("/clade/log?wait=30&cursor={cursor}"));
    let waiting = std::thread::spawn(move || waiting.send().ok::<LogPage>());
    let batch = ada.seal_with(&ada.root(), b"news", |header| header.object_type = ObjectType::CladeBatch);
    assert_eq!(ada.post("/clade/log").body(batch).paid().send().status, 201);
    assert_eq!(waiting.join().unwrap().items.len(), 1);
    assert_eq!(bo.get("/entries/latest").send().status, 404);
    for (query, outcome) in [
        ("wait=31", "400 invalid_request"),
        ("cursor=x", "400 invalid_request"),
        ("cursor=other.0.", "409 stale_cursor"),
    ] {
        assert_eq!(bo.get(&format!("/clade/log?{query}")).send().outcome(), outcome);
    }
}

#[test]
fn running_golems_pass_warnings_on_between_ticks() {
    let world = World::start(Stack::Embedded);
    let (ada, bo, mut options) = (world.golem("ada"), world.golem("bo"), RunOptions::default());
    options.interval = Duration::from_secs(3_600);
    learn(&ada, json!({ "content": "first" }));
    let workers = ["ada", "bo"].map(|home| {
        let (settings, options) = (world.settings(home), options.clone());
        std::thread::spawn(move || Golem::open(settings).unwrap().run(&options, |_| {}).unwrap())
    });
    eventually("the first tick is heard", || knows(&bo, "first"));
    assert_eq!(ada.run(&options, |_| {}).unwrap_err().kind(), ErrorKind::WrongState);
    learn(&ada, json!({ "content": "drained", "kind": "warning" }));
    eventually("the warning is heard", || knows(&bo, "drained"));

    learn(&ada, json!({ "content": "last" }));
    options.stop.store(true, Ordering::Relaxed);
    assert!(workers.into_iter().all(|worker| worker.join().unwrap().delivery.obstacle.is_none()));
    sync(&bo);
    assert!(knows(&bo, "last") && ada.status().unwrap().backed_up);
}

#[test]
fn the_worker_outlasts_an_outage_and_stops_on_a_signal() {
    let world = World::start(Stack::Embedded);
    let (proxy, bo) = (Proxy::to(&world.url), world.golem("bo"));
    let ada = Cli::new(&world, &proxy.url, "ada").init("ada");
    proxy.set_down(true);
    ada.text(&["remember", "offline"]);
    let mut worker =
        ada.after("exec 2>said", &["run", "--interval", "0.1"]).stdout(Stdio::null()).spawn().unwrap();
    eventually("it fails", || {
        std::fs::read_to_string(world.path("said")).is_ok_and(|said| said.contains("try again"))
    });
    proxy.set_down(false);
    eventually("it is heard", || sync(&bo).heard.received == 1);
    ada.after(&format!("kill -TERM {}", worker.id()), &["--version"]).output().unwrap();
    assert!(worker.wait().unwrap().success());
}

#[test]
fn no_sibling_unshares_forgets_or_catches_up_on_what_is_local() {
    let world = World::start(Stack::Embedded);
    let (ada, bo) = (world.golem("ada"), world.golem("bo"));
    std::fs::write(world.path("note.jsonl"), r#"{"content": "diary", "local": true}"#).unwrap();
    let id = learn(&ada, json!({ "content": "public" }));
    for golem in [&ada, &bo] {
        golem.import(&world.path("note.jsonl")).unwrap();
        sync(golem);
    }
    ada.forget(ada.recall("diary", 1).unwrap()[0].entry.id).unwrap();
    ada.edit(id, "secret", |entry| {
        (entry.local, entry.content, entry.confidence) = (true, "secret".into(), 0.9)
    })
    .unwrap();
    world.skip(Duration::from_secs(1));
    for local in [true, false] {
        bo.edit(id, "", |entry| entry.local = local).unwrap();
    }
    for golem in [&bo, &ada] {
        sync(golem);
    }
    world.skip(days(31));
    let late = world.golem("late");
    sync(&late);
    sync(&bo);
    assert!(knows(&bo, "diary") && !knows(&bo, "secret") && ada.entry(id).unwrap().knowledge.local);
    assert!(!knows(&late, "secret") && late.history(id).unwrap().confidence_changes.is_empty());
}

#[test]
fn a_warning_does_not_wait_for_the_vaults_queue_and_a_run_keeps_to_its_cap() {
    let world = World::start(Stack::Embedded);
    let (ada, bo) = (world.cli("ada").init("ada"), world.golem("bo"));
    let upload = std::fs::File::create(world.path("ada/lease")).unwrap();
    upload.lock().unwrap();
    ada.text(&["remember", "drained", "--kind", "warning"]);
    let mut worker =
        ada.after(":", &["run", "--ticks", "1"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("it is heard", || sync(&bo).heard.received == 1);
    drop(upload);
    assert!(worker.wait().unwrap().success());
    ada.text(&["remember", "more"]);
    ada.fails(&["run", "--ticks", "1", "--max-spend", "0.0006"], 1, &["--max-spend"]);
}

#[test]
fn what_turns_local_before_it_has_left_stays_out_of_a_waiting_batch_and_a_catch_up() {
    let world = World::start(Stack::Embedded);
    let (ada, bo) = (world.golem("ada"), world.golem("bo"));
    let id = learn(&ada, json!({ "content": "second thoughts" }));
    ada.backup(Default::default()).unwrap();
    assert_eq!(ada.sync(Some(usdc("0"))).unwrap().delivery.waiting.len(), 1);
    ada.edit(id, "", |entry| entry.local = true).unwrap();
    sync(&ada);
    assert_eq!(sync(&bo).heard.received, 0);
    world.skip(days(31));
    let late = sync(&world.golem("late")).heard;
    assert_eq!((late.caught_up, late.received), (true, 0));
}
