//! The `styx-server` command, its audit, its jobs and its limits.

use std::time::Duration;

use serde_json::Value;
use shared_proto::time::days;
use styx_server::backends::db::sql;

use crate::support::{Server, Stack, Stores, World, block_on, noise, usdc};

on_both_stacks![
    audit_finds_each_kind_of_disagreement,
    the_ledger_is_append_only,
    a_failing_job_is_retried_and_then_reported
];

fn audit_finds_each_kind_of_disagreement(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let entry = ada.store("", &noise(40_000));
    assert_eq!(ada.top_up(usdc("4.02")).paid().send().status, 200);
    let audit = || {
        let output = Server::command(&world, &["audit", "--json"]).output().unwrap();
        (output.status.code().unwrap(), serde_json::from_slice::<Value>(&output.stdout).unwrap())
    };
    let (code, report) = audit();
    assert_eq!((code, &report["entries"], &report["money"]["owed"]), (0, &1.into(), &"4020000".into()));

    world.change(sql("UPDATE balances SET amount = amount + 1"));
    world.change(sql("UPDATE payments SET state = 'failed' WHERE amount = 4020000"));
    world.change(sql("UPDATE payments SET amount = 1 WHERE state = 'settled'"));
    world.change(sql(
        "INSERT INTO sandbox_transfers SELECT 'unasked', payee, 5 FROM sandbox_transfers LIMIT 1",
    ));
    world.change(sql("INSERT INTO ledger (at, kind, from_account, to_account, amount, owner, reference)
                      SELECT at, kind, from_account, to_account, amount, owner, reference FROM ledger WHERE kind = 'vault_write'"));
    world.overwrite(entry.id, b"gone");
    world.put_blob("7d/stray", b"whose?");
    let (code, report) = audit();
    assert_eq!(code, 1);
    for fault in [
        "differs from its ledger",
        "was not settled",
        "moved money",
        "no deposit",
        "no transfer",
        "never sent",
        "charged twice",
        "SHA-256",
        "7d/stray",
    ] {
        assert!(report["faults"].to_string().contains(fault), "{fault}: {report}");
    }
}

fn the_ledger_is_append_only(stack: Stack) {
    let world = World::start(stack);
    assert_eq!(world.anonymous().top_up(usdc("1")).paid().send().status, 200);
    for statement in ["UPDATE ledger SET amount = 2", "DELETE FROM ledger"] {
        assert!(block_on(world.db.write(sql(statement))).unwrap_err().to_string().contains("append-only"));
    }
}

fn a_failing_job_is_retried_and_then_reported(stack: Stack) {
    let world = World::start(stack);
    world.change(sql(
        "INSERT INTO jobs (kind, key, run_at, attempts) VALUES ('from_a_newer_version', 'k', 0, 58)",
    ));
    world.pass(Duration::ZERO);
    world.assert_audit_is_clean();
    world.pass(days(1));
    assert!(matches!(&world.faults_in_audit()[..], [fault] if fault.contains("from_a_newer_version")));
    assert!(Server::command(&world, &["admin", "retry-jobs"]).output().unwrap().status.success());
    world.assert_audit_is_clean();
}

#[test]
fn a_running_server_does_its_own_jobs_and_stops_when_asked() {
    let stores = Stores::new(Stack::Embedded, &[]);
    let mut server = Server::start(&stores, &[]);
    let ada = crate::support::Cli::new(&stores, &server.url, "ada").init("ada");
    std::fs::write(stores.path("file"), noise(40_000)).unwrap();
    let id = ada.json(&["vault", "put", "file"])["uploaded"][0]["id"].take();
    ada.text(&["owner", "delete", id.as_str().unwrap()]);
    assert!((0..6_000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        stores.blob_keys().is_empty()
    }));

    server.signal("TERM");
    assert!(server.process.wait().unwrap().success());
}

#[test]
fn audit_of_a_folder_with_no_database_is_an_error_not_a_clean_bill() {
    let stores = Stores::new(Stack::Embedded, &[]);
    std::fs::rename(stores.path("data"), stores.path("elsewhere")).unwrap();
    let run = |command| Server::command(&stores, &[command]).output().unwrap();
    assert!(String::from_utf8_lossy(&run("audit").stderr).contains("there is no database"));
    assert!(run("migrate").status.success() && run("audit").status.success());
}

#[test]
fn a_blob_store_that_is_away_is_503_and_costs_nothing() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem_api("ada");
    let write = ada.write("", &ada.seal(&noise(40_000))).paid();
    std::fs::rename(world.path("data/blobs"), world.path("away")).unwrap();
    std::fs::write(world.path("data/blobs"), "not a folder").unwrap();
    assert_eq!([write.send().outcome(), ada.call("GET", "/readyz").send().outcome()], ["503 unavailable"; 2]);
    assert_eq!((ada.paid(), ada.call("GET", "/healthz").send().status), (usdc("0"), 200));

    std::fs::remove_file(world.path("data/blobs")).unwrap();
    std::fs::rename(world.path("away"), world.path("data/blobs")).unwrap();
    assert_eq!(write.send().status, 201);
}

#[test]
fn past_the_limit_a_connection_waits_until_another_closes() {
    use std::io::{Read, Write};

    let world = World::with(Stack::Embedded, &[("STYX_MAX_CONNECTIONS", "1")]);
    let ask = || {
        let mut stream = std::net::TcpStream::connect(world.url.trim_start_matches("http://")).unwrap();
        stream.write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        stream
    };
    let is_answered = |mut stream: &std::net::TcpStream, millis: u64| {
        stream.set_read_timeout(Some(Duration::from_millis(millis))).unwrap();
        let mut status = [0; 12];
        stream.read_exact(&mut status).is_ok() && &status == b"HTTP/1.1 200"
    };
    let first = ask();
    assert!(is_answered(&first, 30_000));
    let second = ask();
    assert!(!is_answered(&second, 300));
    drop(first);
    assert!(is_answered(&second, 30_000));
}

#[test]
fn past_its_rate_a_caller_is_told_when_to_come_back() {
    let world =
        World::with(Stack::Embedded, &[("STYX_RATE_LIMIT", "8"), ("STYX_ANONYMOUS_RATE_LIMIT", "20")]);
    let (ada, bo) = (world.golem_api("ada"), world.golem_api("bo"));
    for api in [&ada, &world.anonymous()] {
        let refusal = (0..30).map(|_| api.get("/info").send()).find(|reply| reply.status != 200).unwrap();
        assert_eq!(refusal.outcome(), "429 rate_limited");
        assert!((1..=60).contains(&refusal.header("retry-after").unwrap().parse::<u32>().unwrap()));
    }
    assert_eq!((bo.get("/entries").send().status, ada.call("GET", "/healthz").send().status), (200, 200));
    world.skip(Duration::from_secs(60));
    assert_eq!(ada.get("/entries").send().status, 200);
}

#[test]
fn a_blob_store_that_was_prepared_by_mistake_is_disowned() {
    let stores = Stores::new(Stack::Embedded, &[]);
    let run = |command: &str, folder: &str| {
        let mut server = std::process::Command::new(env!("CARGO_BIN_EXE_e2e-server"));
        server.env_clear().env("DATABASE_URL", format!("sqlite:{}", stores.path("data/styx.db").display()));
        server.env("STYX_MASTER_KEY", "11".repeat(32));
        server.args([command, "--data-dir"]).arg(stores.path(folder)).output().unwrap().status.success()
    };
    assert!(run("migrate", "wrong") && run("migrate", "right"));
    assert!(run("audit", "right") && !run("audit", "wrong"));
}

#[test]
fn a_new_database_refuses_a_store_that_has_anothers_blobs() {
    let world = World::start(Stack::Embedded);
    world.golem_api("ada").store("", &noise(40_000));
    let other = format!("sqlite:{}", world.path("other.db").display());
    Server::refuses(&world, &["migrate"], &[("DATABASE_URL", &other)], "another database's blobs");
}

#[test]
fn no_command_touches_a_database_that_a_newer_version_has_migrated() {
    let world = World::start(Stack::Embedded);
    world
        .change(sql("INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
         VALUES (9999, 'future', TRUE, x'00', 0)"));
    for command in ["migrate", "audit"] {
        Server::refuses(&world, &[command], &[], "newer version");
    }
}
