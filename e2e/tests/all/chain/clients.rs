//! Stock clients pay, unmodified.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use shared_proto::{api::ToppedUp, keys::SecretKey, x402};

use crate::support::{Chain, Stack, World, at_once, noise, usdc};

on_chain![
    the_v2_and_v1_clients_pay_and_the_chain_equals_the_ledger,
    one_payment_sent_fifty_times_has_one_effect,
    a_smart_wallet_pays,
    a_v1_client_whose_reply_is_lost_is_not_asked_to_pay_again,
];

fn top_up(world: &World, amount: &str) -> Value {
    let body = json!({ "amount": usdc(amount) }).to_string();
    json!({ "url": format!("{}/v1/styx/credit", world.url), "headers": { "content-type": "application/json" }, "body": body })
}

#[track_caller]
fn topped_up(reply: &Value) -> ToppedUp {
    assert_eq!(reply["status"], 200, "{reply}");
    serde_json::from_str(reply["body"].as_str().unwrap()).unwrap()
}

fn the_v2_and_v1_clients_pay_and_the_chain_equals_the_ledger(stack: Stack) {
    let chain = Chain::numbered(8_453);
    let world = chain.world(stack, &[]);
    let ada = chain.funded(world.golem_api("ada"));
    for (client, network) in [("v2", "eip155:8453"), ("v1", "base")] {
        let buyer = chain.funded(world.anonymous());
        let reply = chain.pay(client, &buyer.key, top_up(&world, "0.42"));
        assert_eq!(
            (topped_up(&reply).balance, chain.balance(buyer.key.address())),
            (Some(usdc("0.42")), usdc("9.58"))
        );
        let sent = chain.op("transfers", json!({ "from": buyer.key.address() }));
        assert_eq!(reply["receipt"]["transaction"], sent["items"][0]["transaction"]);
        assert_eq!(reply["receipt"]["network"], network);

        let write = json!({
            "url": format!("{}/v1/styx/entries", world.url),
            "headers": { "authorization": format!("Bearer {}", ada.token.as_ref().unwrap()), "content-type": "application/octet-stream" },
            "body_base64": BASE64_STANDARD.encode(ada.seal(&noise(40_000))),
        });
        assert_eq!(chain.pay(client, &ada.key, write)["status"], 201);
    }
    // And so does our own.
    let bo = world.golem("bo");
    chain.fund(bo.id().address(), "1");
    world.learn_and_back_up(&bo, "this costs real money");
    assert_eq!(chain.balance(bo.id().address()), usdc("1").saturating_sub(bo.budget().unwrap().1.total));
    assert_eq!(bo.funds().unwrap().wallet, Some(chain.balance(bo.id().address())));
    assert!(bo.top_up(usdc("1.01"), None).unwrap_err().to_string().contains("--max-spend"));

    // On Base a transfer is final after ten blocks.
    world.pass(Duration::from_secs(20));
    assert_eq!(world.count("payments WHERE standing = 'confirmed'"), 0);
    chain.mine(9, 0);
    world.pass(Duration::from_secs(20));
    assert_eq!((world.count("vault_entries"), world.count("payments WHERE standing = 'confirmed'")), (3, 5));
    chain.assert_matches(&world.audit());
}

fn one_payment_sent_fifty_times_has_one_effect(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let ada = chain.funded(world.golem_api("ada"));
    let (write, urls) =
        (ada.write("", &ada.seal(&noise(40_000))).paid(), [world.url.clone(), world.second_server().1]);
    let replies = at_once(50, |number| {
        (0..200)
            .map(|_| write.clone().at(&urls[number % 2]).send())
            .find(|reply| reply.status != 503)
            .unwrap()
    });
    assert!(replies.iter().all(|reply| reply.status == 201 && reply.body == replies[0].body), "{replies:?}");
    world.pass(Duration::ZERO);
    assert_eq!(
        (world.count("vault_entries"), world.blob_keys().len(), chain.transfers_from(ada.key.address())),
        (1, 1, 1)
    );
    chain.assert_matches(&world.audit());
}

fn a_v1_client_whose_reply_is_lost_is_not_asked_to_pay_again(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let buyer = chain.funded(world.anonymous());
    for (key, outcome) in [(None, "409 payment_used"), (Some("mine"), "200")] {
        let (mut request, mut again) = (top_up(&world, "1"), buyer.top_up(usdc("1")));
        if let Some(key) = key {
            (request["headers"]["idempotency-key"], again) = (key.into(), again.key(key));
        }
        chain.next_settlement("lose_reply");
        let lost = chain.pay("v1", &buyer.key, request);
        let again = again.header("x-payment", lost["sent"]["x-payment"].as_str().unwrap()).send();
        assert_eq!((&lost["status"], again.outcome()), (&503.into(), outcome.into()));
        assert!(again.header("x-payment-response").is_some());
    }
    assert_eq!((buyer.signed_in().credit(), chain.balance(buyer.key.address())), (usdc("2"), usdc("8")));
}

fn a_smart_wallet_pays(stack: Stack) {
    let chain = Chain::start();
    let (real, sandbox) = (chain.world(stack, &[]), World::with(stack, &[("STYX_RPC_URL", &chain.rpc)]));
    for (world, deployed) in [(&real, true), (&real, false), (&sandbox, true), (&sandbox, false)] {
        let (key, mut request) = (SecretKey::generate(), top_up(world, "0.5"));
        let wallet = chain.smart_wallet(&key, deployed);
        chain.fund(wallet, "1");
        request["smart"] = true.into();
        assert_eq!(topped_up(&chain.pay("v2", &key, request)).owner.address(), wallet);
    }
    real.pass(Duration::from_secs(20));
    assert_eq!(real.count("payments WHERE standing = 'confirmed'"), 2);
    chain.assert_matches(&real.audit());
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn both_clients_pay_the_sandbox() {
    let (chain, world) = (Chain::start(), World::start(Stack::Embedded));
    for client in ["v2", "v1"] {
        let buyer = world.anonymous();
        assert_eq!(topped_up(&chain.pay(client, &buyer.key, top_up(&world, "1"))).amount, buyer.paid());
    }
    world.assert_audit_is_clean();
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_payment_identifier_makes_a_second_payment_needless_and_stays_secret() {
    let chain = Chain::start();
    let world = chain.world(Stack::Embedded, &[]);
    let (buyer, mut request) = (chain.funded(world.anonymous()), top_up(&world, "1"));
    request["payment_id"] = "order_0123456789abcdef".into();
    let replies = [(); 2].map(|()| chain.pay("v2", &buyer.key, request.clone()));
    assert_eq!(
        (topped_up(&replies[0]), chain.transfers_from(buyer.key.address())),
        (topped_up(&replies[1]), 1)
    );

    let seen = chain.op("seen", json!({})).to_string();
    assert!(!seen.contains("order_0123") && !seen.contains("quote"), "{seen}");
    // What the chain shows of it gives a stranger nothing.
    let mut public: x402::Payment =
        x402::decode_header(replies[0]["sent"]["payment-signature"].as_str().unwrap().as_bytes()).unwrap();
    public.accepted.extra.remove("quote");
    let with_identifier = public.clone();
    public.extensions.clear();
    let replay = |payment| world.anonymous().top_up(usdc("1")).paying(payment).send().outcome();
    assert_eq!([replay(&public), replay(&with_identifier)], ["409 payment_used", "200"]);
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn behind_a_proxy_the_challenge_names_the_public_url_and_is_small_and_listed() {
    let (chain, public) = (Chain::start(), format!("https://{}.example", ["styx"; 37].join("-")));
    let world = chain.world(Stack::Embedded, &[("STYX_PUBLIC_URL", &public)]);
    let buyer = chain.funded(world.anonymous());
    let long = format!("?ttl={}7d", "%20".repeat(600));
    for (call, path) in [
        (buyer.top_up(usdc("1")), "credit"),
        (buyer.write("", &[0; 999]), "entries"),
        (buyer.write(&long, &[0; 999]), "entries"),
    ] {
        let reply = call.header("x-forwarded-host", "elsewhere.example").send();
        let header = reply.header(x402::PAYMENT_REQUIRED).unwrap();
        let (v2, v1) = (
            x402::decode_header::<Value>(header.as_bytes()).unwrap(),
            serde_json::from_slice::<Value>(&reply.body).unwrap(),
        );
        assert!(v2["resource"]["url"].as_str().unwrap().starts_with(&format!("{public}/v1/styx/{path}")));
        assert_eq!(v1["accepts"][0]["resource"], v2["resource"]["url"]);
        assert!(
            reply.headers.iter().map(|(name, value)| name.as_str().len() + value.len() + 4).sum::<usize>()
                < 4_096,
            "{reply:?}"
        );
    }

    topped_up(&chain.pay("v2", &buyer.key, top_up(&world, "1")));
    let listed = chain.op("seen", json!({}))["discovered"][0].take();
    assert_eq!(
        (&listed["resourceUrl"], &listed["method"]),
        (&format!("{public}/v1/styx/credit").into(), &"POST".into()),
        "{listed}"
    );
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_page_on_another_origin_can_send_and_read_all_that_paying_takes() {
    let chain = Chain::start();
    let world = chain.world(Stack::Embedded, &[]);
    let (buyer, origin) = (chain.funded(world.anonymous()), "https://shop.example");
    for (client, receipt) in [("v2", "payment-response"), ("v1", "x-payment-response")] {
        let mut request = top_up(&world, "0.1");
        request["headers"]["origin"] = origin.into();
        let paid = chain.pay(client, &buyer.key, request);
        let sent: Vec<_> = paid["sent"]
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .filter(|name| *name != "origin")
            .collect();
        assert!(sent.contains(&"access-control-expose-headers"));
        let preflight = buyer
            .call("OPTIONS", "/v1/styx/credit")
            .header("origin", origin)
            .header("access-control-request-method", "POST");
        let allowed = preflight.header("access-control-request-headers", &sent.join(",")).send();
        assert_eq!(
            (allowed.status, allowed.header("access-control-allow-headers")),
            (200, Some(&*sent.join(",")))
        );
        assert!(allowed.header("access-control-allow-methods").unwrap().contains("POST"));
        assert_eq!(paid["headers"]["access-control-allow-origin"], "*");
        assert!(
            paid["headers"]["access-control-expose-headers"]
                .as_str()
                .unwrap()
                .split(',')
                .any(|name| name == receipt)
        );
    }
    let unpaid = buyer.top_up(usdc("1")).header("origin", origin).send();
    assert_eq!((unpaid.status, unpaid.header("access-control-allow-origin")), (402, Some("*")));
    assert!(unpaid.header("access-control-expose-headers").unwrap().contains("payment-required"));
}
