//! What a golem signs for, and what it refuses.

use std::time::Duration;

use golem::{BackupOptions, ErrorKind, Golem, Knowledge};
use serde_json::{Value, json};
use shared_proto::{
    ids::Address,
    time::days,
    x402::{self, Token},
};

use crate::support::{Fault, Proxy, Stack, World, contains, usdc};

fn behind(world: &World, proxy: &Proxy) -> Golem {
    let mut settings = world.settings("ada");
    settings.url = Some(proxy.url.clone());
    Golem::open(settings).unwrap()
}

#[test]
fn an_offer_with_another_asset_network_price_or_payee_is_not_signed() {
    let world = World::start(Stack::Embedded);
    world.golem("ada");
    for (field, value, named) in [
        ("asset", json!(Token::BASE.address), "for the asset 0x8335"),
        ("network", json!("eip155:8453"), "network base, not base-sepolia"),
        ("amount", json!("1000001"), "1.000001 USDC, not its listed price"),
        ("payTo", json!(Address([7; 20])), "not its treasury"),
        ("maxTimeoutSeconds", json!(999_999), "over a day"),
    ] {
        let proxy = Proxy::to(&world.url);
        proxy.rewrite_header(x402::PAYMENT_REQUIRED, move |header| {
            let mut challenge: Value = x402::decode_header(header.as_bytes()).unwrap();
            challenge["accepts"][0][field] = value.clone();
            x402::encode_header(&challenge)
        });
        let refusal = behind(&world, &proxy).top_up(usdc("1"), None).unwrap_err();
        assert!(refusal.kind() == ErrorKind::Untrusted && refusal.to_string().contains(named), "{refusal}");
        assert!(!contains(&proxy.seen(), b"payment-signature:"));
    }
}

#[test]
fn a_server_cannot_turn_a_golem_to_real_money() {
    let world = World::start(Stack::Embedded);
    world.golem("ada");
    let proxy = Proxy::to(&world.url);
    proxy.rewrite_replies(r#""network":"eip155:84532""#, r#""network":"eip155:8453" "#);
    let refusal = |golem: Golem| golem.top_up(usdc("0.5"), None).unwrap_err().to_string();
    assert!(refusal(behind(&world, &proxy)).contains("base, where base-sepolia is expected"));
    assert!(behind(&world, &proxy).status().unwrap().warnings.concat().contains("is expected"));

    // Nor does its word that it is a sandbox lift the cap, or get a signature, where money is real.
    std::fs::write(world.path("ada/golem.toml"), "[styx]\nnetwork = 'base'").unwrap();
    assert!(refusal(behind(&world, &proxy)).contains("takes no real money"));
    assert_eq!(behind(&world, &proxy).top_up(usdc("50"), None).unwrap_err().kind(), ErrorKind::OverBudget);
    assert!(!contains(&proxy.seen(), b"payment-signature:"));
}

#[test]
fn however_often_an_upload_is_signed_for_it_can_be_collected_once() {
    let world = World::start(Stack::Embedded);
    world.golem("ada");
    let proxy = Proxy::to(&world.url);
    let ada = behind(&world, &proxy);
    ada.remember(Knowledge::new("worth keeping")).unwrap();
    world.next_settlement(Fault::Refuse);
    assert!(ada.backup(BackupOptions::default()).unwrap().delivery.obstacle.is_some());
    let counted = ada.budget().unwrap().1.backups;
    assert!(
        counted > usdc("0") && ada.flush(None).unwrap().obstacle.is_some(),
        "the refused payment is still good"
    );
    world.skip(Duration::from_secs(600));
    assert_eq!(ada.flush(None).unwrap().uploaded[0].cost, counted);

    let requests = String::from_utf8_lossy(&proxy.seen()).into_owned();
    let headers = requests.split("payment-signature: ").skip(1).map(|rest| rest.lines().next().unwrap());
    let nonces: Vec<_> = headers
        .map(|header| {
            x402::decode_header::<x402::Payment>(header.as_bytes()).unwrap().payload.authorization.nonce
        })
        .collect();
    assert_eq!((nonces.clone(), ada.budget().unwrap().1.backups), (vec![nonces[0]; 3], counted));
    world.assert_audit_is_clean();
}

#[test]
fn a_golem_tops_up_within_its_budget_so_that_its_backup_outlives_it() {
    let world = World::start(Stack::Embedded);
    world.golem("ada");
    let credit = || world.credit().balance().unwrap();
    world.learn_and_back_up(&world.budget("ada", "daily = 0.09"), "too dear");
    assert!(credit() == usdc("0") && world.notices.lock().unwrap().concat().contains("`daily` budget"));

    let ada = world.budget("ada", "");
    assert!(
        ada.flush(Some(usdc("1"))).unwrap().topped_up.is_none(),
        "a cap leaves out all that was not asked for"
    );
    assert_eq!(ada.flush(None).unwrap().topped_up.unwrap().cost, usdc("0.1"));
    let bundle = world.learn_and_back_up(&ada, "paid from credit");
    assert!(credit() < usdc("0.1") && ada.budget().unwrap().1.daily == usdc("0.1"));
    for _ in 0..5 {
        world.pass(days(88));
    }
    assert_eq!(world.heir("bo", "ada").unwrap().1.from.id, bundle.id);
}

#[test]
fn a_price_that_rises_after_a_first_try_is_held_to_the_budget_again() {
    let world = World::start(Stack::Embedded);
    world.golem("ada");
    let proxy = Proxy::to(&world.url);
    let ada = behind(&world, &proxy);
    std::fs::write(world.path("file"), "small").unwrap();
    // The first try is signed, and to the golem it may have arrived.
    world.next_settlement(Fault::Refuse);
    proxy.cut_replies_at(Some("payment_refused"));
    assert!(ada.store(&world.path("file"), BackupOptions::default()).unwrap().obstacle.is_some());
    proxy.cut_replies_at(None);
    world.skip(Duration::from_secs(600));

    let signatures = || String::from_utf8_lossy(&proxy.seen()).matches("payment-signature:").count();
    let (before, mut options) = (signatures(), BackupOptions::default());
    proxy.rewrite_replies(
        r#""base_90d":"3000","base_365d":"5000""#,
        r#""base_90d":"9000000","base_365d":"5""#,
    );
    proxy.rewrite_header(x402::PAYMENT_REQUIRED, |header| {
        let mut challenge: Value = x402::decode_header(header.as_bytes()).unwrap();
        if challenge["accepts"][0]["extra"]["ttl"] == "90d" {
            challenge["accepts"][0]["amount"] = "9000001".into();
        }
        x402::encode_header(&challenge)
    });
    options.ttl = "7d".parse().ok();
    let delivery = ada.backup(options).unwrap().delivery;
    assert!(delivery.waiting[0].reason.as_ref().unwrap().contains("`daily` budget"), "{delivery:?}");
    assert_eq!((delivery.uploaded.len(), signatures()), (1, before + 1));
}
