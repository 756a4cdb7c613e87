//! Quotas, the audit log, and erasing or mending an account.

use std::time::Duration;
use styx_server::backends::db::sql;

use golem::{BackupOptions, Knowledge};
use serde_json::Value;
use shared_proto::{api::ToppedUp, time::days};

use crate::support::{Cli, Proxy, Server, Stack, Stores, World, at_once, noise, usdc};

on_both_stacks![
    storage_stops_at_the_quota_before_any_payment,
    downloads_stop_at_the_quota_until_the_next_day,
    an_owner_reads_who_did_what,
    erasing_an_account_leaves_only_its_money,
    an_owner_mends_the_roster_that_a_restore_rolled_back,
    an_upload_that_the_dump_caught_half_done_is_recovered,
];

fn storage_stops_at_the_quota_before_any_payment(stack: Stack) {
    let world = World::with(stack, &[("STYX_STORAGE_QUOTA", "125 kB")]);
    let ada = world.golem_api("ada");
    ada.top_up(usdc("1")).paid().send().ok::<ToppedUp>();
    let objects: Vec<_> = (0..8).map(|_| ada.seal(&noise(40_000))).collect();
    let mut outcomes = at_once(8, |number| ada.write("?ttl=7d", &objects[number]).send().outcome());
    outcomes.sort();
    assert_eq!(outcomes, [vec!["201"; 3], vec!["409 storage_quota"; 5]].concat());
    assert_eq!(world.count("ledger WHERE kind = 'vault_write'"), 3);
    let write = || ada.write("", &ada.seal(&noise(40_000))).header("styx-max-charge", "0").send().status;
    assert_eq!(write(), 409);
    assert!(world.cli("ada").text(&["status"]).contains("of the 125000 that it may"));

    let owner = world.owner();
    let quota =
        |size| Server::does(&world, &["admin", "quota", &owner.id().to_string(), "--storage", size], &[]);
    assert!(quota("1MB").contains("of 1000000 bytes") && write() == 402);
    assert!(quota("default").contains("of 125000 bytes") && write() == 409);
    owner.delete(owner.vault_entries(None, None).unwrap()[0].id).unwrap();
    assert_eq!(write(), 402);
    world.assert_audit_is_clean();
}

fn downloads_stop_at_the_quota_until_the_next_day(stack: Stack) {
    let world = World::with(stack, &[("STYX_DOWNLOAD_QUOTA", "100000")]);
    let ada = world.golem_api("ada");
    let entry = ada.store("", &noise(40_000));
    let download =
        || world.api("ada/golem.key", "alice").get(&format!("/entries/{}/content", entry.id)).send();
    assert_eq!(ada.call("HEAD", &format!("/v1/styx/entries/{}/content", entry.id)).send().status, 200);
    assert_eq!([(); 3].map(|()| download().outcome()), ["200", "200", "429 download_quota"]);
    assert_eq!(world.owner().usage().unwrap().downloaded, 2 * entry.size);
    world.skip(Duration::from_secs(download().header("retry-after").unwrap().parse().unwrap()));
    assert_eq!(download().status, 200);
}

fn an_owner_reads_who_did_what(stack: Stack) {
    let world = World::start(stack);
    let (ada, mut owner) = (world.golem("ada"), world.owner());
    let (first, second) = (world.learn_and_back_up(&ada, "one"), world.learn_and_back_up(&ada, "two"));
    ada.download(first.id, &world.path("copy")).unwrap();
    owner.set_allowance(ada.name(), usdc("2")).unwrap();
    owner.delete(first.id).unwrap();
    owner.revoke(ada.name()).unwrap();
    world.strangers_golem("eve");
    world.pass(days(121));

    let events = world.owner().audit_log(usize::MAX).unwrap();
    let deeds: Vec<_> = events
        .iter()
        .rev()
        .filter(|event| event.action != "signed_in")
        .map(|event| format!("{} {}", event.actor, event.action))
        .collect();
    let expected = "owner account_opened, owner golem_enrolled, golem entry_written, golem entry_written, \
        golem entry_downloaded, owner allowance_set, owner entry_deleted, owner golem_revoked, server entry_deleted";
    assert_eq!(deeds.join(", "), expected);
    assert_eq!((&*events[0].action, &events[1].subject), ("signed_in", &second.id.to_string()));
    assert!(world.cli("ada").text(&["owner", "log"]).contains("golem ada  entry_downloaded"));
    world.pass(days(401));
    assert_eq!(world.count("audit_log"), 0);
}

fn erasing_an_account_leaves_only_its_money(stack: Stack) {
    let world = World::start(stack);
    let (ada, eve) = (world.golem_api("ada"), world.strangers_golem("eve"));
    ada.top_up(usdc("2")).paid().send().ok::<ToppedUp>();
    ada.store("", &noise(40_000));
    ada.write("", &ada.seal(b"small")).key("k").send().ok::<Value>();
    eve.remember(Knowledge::new("another owner's")).unwrap();
    eve.backup(BackupOptions::default()).unwrap();

    let (cli, alice) = (world.cli("ada"), world.owner().id());
    cli.fails(&["owner", "erase"], 1, &["1 golem", "--yes"]);
    assert_eq!(cli.json(&["owner", "erase", "--yes"])["entries"], 2);
    assert_eq!(ada.get("/entries").send().status, 401);
    world.pass(Duration::ZERO);
    for table in [
        "owners",
        "golems",
        "sessions",
        "allowances",
        "vault_entries",
        "audit_log",
        "loose_blobs",
        "idempotency_keys",
    ] {
        assert_eq!(world.count(&format!("{table} WHERE owner = '{alice}'")), 0, "{table}");
    }
    assert_eq!(
        (
            world.blob_keys().len(),
            world.count(&format!("payments WHERE owner = '{alice}' AND result <> '{{}}'"))
        ),
        (0, 0)
    );
    assert_eq!(cli.json(&["owner", "withdraw", "all", "--no-wait"])["amount"], "1996999");
    assert!(eve.verify(None).unwrap().problems.is_empty());

    let mallory = world.key("mallory.key").address().to_string();
    Server::refuses(&world, &["admin", "erase", &mallory], &[], "--yes");
    Server::does(&world, &["admin", "erase", &mallory, "--yes"], &[]);
    assert_eq!(world.count("owners") + world.count("vault_entries"), 0);
    world.assert_audit_is_clean();
}

fn an_owner_mends_the_roster_that_a_restore_rolled_back(stack: Stack) {
    let stores = Stores::new(stack, &[]);
    let server = Server::start(&stores, &[]);
    let wire = Proxy::to(&server.url);
    let golem = |name: &str| Cli::new(&stores, &wire.url, name).init(name);
    let (ada, bo) = (golem("ada"), golem("bo"));
    stores.dump();
    let (cy, di) = (golem("cy"), golem("di"));
    ada.text(&["owner", "revoke", "di"]);
    ada.text(&["owner", "rekey"]);
    let code = ada.json(&["owner", "rekey", "--new-owner-key", "new.key"])["recovery_code"].take();
    ada.text(&["owner", "revoke", "bo"]);
    cy.text(&["backup"]);
    ada.text(&["backup"]);
    drop(server);

    stores.restore();
    Server::does(&stores, &["admin", "restored"], &[]);
    Server::does(&stores, &["audit"], &[]);
    let server = Server::start(&stores, &[]);
    wire.redirect(&server.url);
    ada.fails(&["verify"], 1, &["golem owner mend"]);
    ada.fails(&["enrol"], 1, &["golem owner mend --owner-key OLD"]);
    let mend = ["owner", "mend", "--owner-key", "alice.key", "--new-owner-key", "new.key"];
    ada.fails(&mend[..4], 1, &["--new-owner-key"]);
    assert_eq!(ada.json(&mend)["revoked"][0], "bo");
    assert_eq!(ada.json(&["owner", "mend"])["rekeys"], 0);
    assert_eq!(ada.json(&["owner", "recovery-code"])["recovery_code"], code);
    for golem in [ada, cy] {
        assert_eq!(golem.json(&["backup"])["uploaded"][0]["epoch"], 5);
    }
    for revoked in [bo, di] {
        revoked.fails(&["backup"], 1, &["revoked"]);
    }
}

fn an_upload_that_the_dump_caught_half_done_is_recovered(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let entry = ada.store("", &noise(40_000));
    // The database as it was while the blob was staged.
    world.change(sql("INSERT INTO loose_blobs SELECT blob_key, owner, size, 0 FROM vault_entries"));
    world.change(sql(
        "INSERT INTO jobs (kind, key, run_at) SELECT 'remove_blob', blob_key, 0 FROM vault_entries",
    ));
    world.change(sql("DELETE FROM vault_entries"));
    world.change(sql("UPDATE usage SET stored = 0"));

    Server::does(&world, &["admin", "restored"], &[]);
    world.pass(Duration::ZERO);
    world.assert_audit_is_clean();
    world.pass(days(1));
    let content = world.api("alice.key", "alice").get(&format!("/entries/{}/content", entry.id)).send();
    assert_eq!(content.body.len() as u64, entry.size);
}
