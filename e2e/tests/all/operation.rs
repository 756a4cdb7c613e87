//! The master key, logs, metrics, CORS, and the hub of several servers.

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use shared_proto::ids::Bytes32;
use styx_server::backends::hub::{self, Hub};

use crate::support::{Api, Fault, Server, Stack, Stores, Valkey, World, block_on, eventually, usdc};

on_both_stacks![
    the_master_key_is_checked_and_can_be_rotated_with_a_payment_open,
    a_payment_outlives_a_lost_master_key_as_credit
];

fn the_master_key_is_checked_and_can_be_rotated_with_a_payment_open(stack: Stack) {
    let world = World::start(stack);
    let buyer = world.anonymous();
    let payment = buyer.top_up(usdc("1")).payment();
    world.next_settlement(Fault::LoseRequest);
    assert_eq!(buyer.top_up(usdc("1")).paying(&payment).send().status, 503);
    assert_eq!(world.count(&format!("payments WHERE pending NOT LIKE '%{}%'", payment.payload.signature)), 1);

    let (old, new) =
        (std::fs::read_to_string(world.path("data/master.key")).unwrap(), Bytes32::random().to_string());
    let (only_new, both) =
        ([("STYX_MASTER_KEY", &*new)], [("STYX_MASTER_KEY", &*new), ("STYX_MASTER_KEY_PREVIOUS", &*old)]);
    Server::refuses(&world, &["migrate"], &only_new, "not this database's master key");
    assert!(Server::does(&world, &["admin", "rotate-master-key"], &both).contains("anew: 2"));
    assert!(Server::does(&world, &["admin", "rotate-master-key"], &both).contains("anew: 0"));
    Server::refuses(&world, &["migrate"], &[], "master.key is not");
    assert_eq!(buyer.call("GET", "/readyz").send().status, 503, "a server that was left with the old key");
    let server = Server::start(&world, &only_new);
    assert_eq!(buyer.top_up(usdc("1")).paying(&payment).at(&server.url).send().status, 200);
}

fn a_payment_outlives_a_lost_master_key_as_credit(stack: Stack) {
    let world = World::start(stack);
    world.next_settlement(Fault::LoseReply);
    assert_eq!(world.anonymous().top_up(usdc("1")).paid().send().status, 503);
    world.change(styx_server::backends::db::sql("DELETE FROM meta WHERE key = 'master_key_check'"));
    let key = Bytes32::random().to_string();
    Server::does(&world, &["admin", "restored"], &[("STYX_MASTER_KEY", &key)]);
    assert!(Server::does(&world, &["audit"], &[("STYX_MASTER_KEY", &key)]).contains("owed: 1.00"));
}

#[test]
fn every_log_line_is_json_and_a_request_is_found_by_its_id() {
    let stores = Stores::new(Stack::Embedded, &[]);
    let server = Server::start(&stores, &[]);
    std::fs::remove_dir_all(stores.path("data/blobs")).unwrap();
    let reply = Api::anonymous(&server.url).call("GET", "/readyz").header("x-request-id", "mine").send();
    let log = std::fs::read_to_string(stores.path("server.log")).unwrap();
    let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let ours: Vec<_> =
        lines.filter(|line| line["span"]["request_id"].as_str() == reply.header("x-request-id")).collect();
    assert_eq!((&ours[0]["level"], &ours[1]["status"], reply.status), (&"ERROR".into(), &503.into(), 503));
    assert!(!log.contains("mine"));
}

#[test]
fn metrics_count_requests_and_money_and_are_not_for_the_public() {
    let stores = Stores::new(Stack::Embedded, &[]);
    let server = Server::start(&stores, &[]);
    let api = Api::anonymous(&server.url);
    assert_eq!(api.top_up(usdc("4.02")).paid().send().status, 200);
    api.get("/secret-path").send();
    let metrics = String::from_utf8(api.call("GET", "/metrics").send().body).unwrap();
    for line in [
        r#"styx_http_requests_total{method="POST",route="/v1/styx/credit",status="402"} 1"#,
        r#"styx_http_requests_total{method="GET",route="unknown",status="404"} 1"#,
        r#"styx_payments_total{state="settled"} 1"#,
        "styx_credit_usdc 4.02",
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line} in {metrics}");
    }
    assert_eq!(api.call("GET", "/metrics").header("x-forwarded-for", "192.0.2.1").send().status, 403);

    let guarded = Server::start(&stores, &[("STYX_METRICS_TOKEN", "0123456789abcdef")]);
    let scrape = |token: &str| {
        api.call("GET", "/metrics").at(&guarded.url).header("authorization", token).send().status
    };
    assert_eq!([scrape("Bearer wrong"), scrape("Bearer 0123456789abcdef")], [401, 200]);
}

#[test]
fn a_proxys_word_on_who_calls_counts_only_when_we_are_told_to_take_it() {
    for (header, second_caller) in [("", 429), ("Fly-Client-IP", 200)] {
        let world = World::with(
            Stack::Embedded,
            &[("STYX_ANONYMOUS_RATE_LIMIT", "1"), ("STYX_CLIENT_IP_HEADER", header)],
        );
        let from = |address| world.anonymous().get("/info").header("fly-client-ip", address).send().status;
        assert_eq!([from("2001:db8::1"), from("2001:db8::2"), from("192.0.2.1")], [200, 429, second_caller]);
    }
}

#[test]
fn an_operator_can_name_the_origins_that_may_call() {
    let world =
        World::with(Stack::Embedded, &[("STYX_CORS_ORIGINS", "https://App.example/, https://b.example")]);
    let allowed = |origin| {
        world
            .anonymous()
            .get("/info")
            .header("origin", origin)
            .send()
            .header("access-control-allow-origin")
            .is_some()
    };
    assert!(allowed("https://app.example") && !allowed("https://other.example"));
}

/// `near` and `far` are one hub, or two on one Redis.
fn a_hub_counts_and_wakes(near: &Arc<dyn Hub>, far: &Arc<dyn Hub>) {
    let count = |hub: &Arc<dyn Hub>, caller, minute| block_on(hub.count(caller, minute));
    assert_eq!(
        [count(near, "a", 1), count(far, "a", 1), count(near, "b", 1), count(far, "a", 2)],
        [1, 2, 1, 1]
    );
    let mut woken = far.wake_ups();
    let waking = async {
        loop {
            near.wake().await;
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let heard = async {
        tokio::select! { heard = woken.changed() => heard.unwrap(), () = far.listen() => unreachable!(), () = waking => {} }
    };
    block_on(async { tokio::time::timeout(Duration::from_secs(120), heard).await }).unwrap();
}

#[test]
fn the_hub_of_one_process_counts_and_wakes() {
    let hub = hub::open(None).unwrap();
    a_hub_counts_and_wakes(&hub, &hub);
}

#[test]
#[ignore = "needs Valkey, which scripts/test provides"]
fn the_hub_on_redis_counts_and_wakes() {
    let valkey = Valkey::start();
    let [near, far] = [(); 2].map(|()| block_on(async { hub::open(Some(&valkey.url)) }).unwrap());
    a_hub_counts_and_wakes(&near, &far);
}

#[test]
#[ignore = "needs Valkey, which scripts/test provides"]
fn servers_share_a_rate_and_go_on_without_redis() {
    let mut valkey = Valkey::start();
    let world = World::with(Stack::Embedded, &[("REDIS_URL", &valkey.url), ("STYX_RATE_LIMIT", "4")]);
    let (caller, urls) = (world.anonymous().signed_in(), [world.url.clone(), world.second_server().1]);
    let let_through = || {
        world.skip(Duration::from_secs(60));
        let caller = caller.signed_in();
        (0..10).filter(|number| caller.get("/credit").at(&urls[number % 2]).send().status == 200).count()
    };
    eventually("they share a count", || let_through() == 4);
    valkey.stop();
    assert_eq!(let_through(), 8);
    world.skip(Duration::from_secs(60));
    assert_eq!(world.anonymous().top_up(usdc("1")).paid().send().status, 200);
    assert_eq!(world.anonymous().call("GET", "/readyz").send().status, 200);
    valkey.resume();
    eventually("they share a count again", || let_through() == 4);
}
