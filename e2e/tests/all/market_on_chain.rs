//! The marketplace, against anvil and the official x402 clients.

use std::{
    io::Write,
    process::{Command, Stdio},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use golem::{Offer, Ware};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shared_proto::{
    api::{
        Access, Listing, ListingPage, Payout, Purchase, PurchaseState, Reputation, ReputationTier,
        SellerAnalytics,
    },
    ids::{Address, Bytes32},
    market::ESCROW_PERIOD,
};

use crate::support::{Api, Chain, Stack, World, noise, usdc};

on_chain![
    stock_clients_buy_with_no_account_and_the_seller_withdraws_nine_tenths,
    a_sale_that_the_facilitator_made_up_never_pays_the_seller,
    only_the_named_reviewers_feedback_is_a_score,
];

const FRIEND: Address = Address([7; 20]);
/// Long enough for a job that waits to be tried again.
const LATER: Duration = Duration::from_secs(31);
/// How long a score from the chain is kept.
const CACHED: Duration = Duration::from_secs(300);

/// Has a golem of alice's sell a binary file of several chunks, and a decoy. Gives the first, with its bytes.
fn on_sale(world: &World, price: &str) -> (Listing, Vec<u8>) {
    let (ada, bytes) = (world.golem("ada"), noise(150_000));
    let market = ada.market().unwrap();
    let sell = |title: &str, content: &[u8]| {
        std::fs::write(world.path("ware.bin"), content).unwrap();
        market.sell(&Ware::File(world.path("ware.bin")), Offer::new(title, usdc(price))).unwrap()
    };
    let listing = sell("Liquidation cascades, tick by tick", &bytes);
    sell("Sourdough for beginners", b"flour and water");
    (listing, bytes)
}

#[track_caller]
fn read<T: DeserializeOwned>(reply: &Value) -> T {
    assert_eq!(reply["status"], 200, "{reply}");
    serde_json::from_str(reply["body"].as_str().unwrap()).unwrap()
}

fn analytics(seller: &Api) -> SellerAnalytics {
    seller.get("/marketplace/analytics").send().ok()
}

fn stock_clients_buy_with_no_account_and_the_seller_withdraws_nine_tenths(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let (listing, bytes) = on_sale(&world, "1");
    let listings = format!("{}/v1/styx/marketplace/listings", world.url);

    for client in ["v2", "v1"] {
        let buyer = chain.funded(world.anonymous());
        let fetch = |request: Value| chain.pay(client, &buyer.key, request);
        let page: ListingPage =
            read(&fetch(json!({ "method": "GET", "url": format!("{listings}?q=liquidation") })));
        let found = &page.items[0];
        assert_eq!((found.id, found.price), (listing.id, usdc("1")));

        let access: Access = read(&fetch(json!({ "url": format!("{listings}/{}/purchase", found.id) })));
        let headers = json!({ "authorization": format!("Bearer {}", access.access_token) });
        let reply = fetch(json!({ "method": "GET", "url": access.content_url, "headers": headers }));
        assert_eq!(reply["status"], 200, "{reply}");
        let got = BASE64_STANDARD.decode(reply["body_base64"].as_str().unwrap()).unwrap();
        assert!(got == bytes, "{client} got other bytes");
        assert_eq!(found.terms.content_sha256, Bytes32::sha256(got));
        assert_eq!(chain.balance(buyer.key.address()), usdc("9"));
    }

    // Until the last second of the escrow, none of it is the seller's.
    world.pass(ESCROW_PERIOD - Duration::from_secs(1));
    let alice = world.api("alice.key", "alice");
    assert_eq!(analytics(&alice).in_escrow, usdc("1.8"));
    assert_eq!(alice.withdraw("1", FRIEND).send().outcome(), "409 insufficient_credit");

    world.pass(Duration::from_secs(1));
    assert_eq!(alice.withdraw("1.800001", FRIEND).send().outcome(), "409 insufficient_credit");
    alice.withdraw("1.8", FRIEND).send().ok::<Payout>();
    world.pass(Duration::ZERO);
    world.pass(LATER);
    assert_eq!(
        [chain.balance(FRIEND), chain.balance(chain.treasury.address()), alice.credit()],
        ["1.8", "0.2", "0"].map(usdc)
    );
    chain.assert_matches(&world.audit());
}

fn a_sale_that_the_facilitator_made_up_never_pays_the_seller(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let (listing, bytes) = on_sale(&world, "1");
    let buyer = chain.funded(world.anonymous());
    chain.next_settlement("lie");
    let access: Access =
        buyer.post(&format!("/marketplace/listings/{}/purchase", listing.id)).paid().send().ok();
    let path = format!("/marketplace/purchases/{}", access.purchase.id);
    let purchase = || buyer.signed_in().get(&path).send().ok::<Purchase>();
    let download = |token: &str| {
        buyer.get(&format!("{path}/content")).header("authorization", &format!("Bearer {token}")).send()
    };
    assert!(download(&access.access_token).body == bytes);

    // The escrow's time is up, but the chain could still take the payment, so it stays open.
    world.pass(ESCROW_PERIOD);
    assert_eq!(purchase().state, PurchaseState::Held);
    let fresh: Access = buyer.signed_in().post(&format!("{path}/access")).json(&json!({})).send().ok();
    assert_eq!(download(&fresh.access_token).status, 200);

    // Now it cannot: one job reverses the payment, and the next closes the escrow.
    chain.mine(3, 3_600);
    for _ in 0..2 {
        world.pass(Duration::from_secs(3_600));
    }
    let refunded = purchase();
    assert_eq!(refunded.state, PurchaseState::Refunded);
    assert!(refunded.refund_reason.unwrap().contains("the chain never had the payment"));
    assert_eq!(download(&fresh.access_token).outcome(), "410 access_ended");

    let alice = world.api("alice.key", "alice");
    let figures = analytics(&alice);
    assert_eq!([alice.credit(), figures.earned, figures.in_escrow], [usdc("0"); 3]);
    assert_eq!(
        (buyer.signed_in().credit(), chain.balance(buyer.key.address())),
        (usdc("0"), usdc("10")),
        "the refund only cancels the debt"
    );
    let audit = world.audit();
    assert!(audit["notes"].to_string().contains("reversed: 1"), "{audit}");
    chain.assert_matches(&audit);
}

fn only_the_named_reviewers_feedback_is_a_score(stack: Stack) {
    let chain = Chain::start();
    let [first, second, stranger] = [0x11, 0x22, 0x33].map(|byte| Address([byte; 20]));
    let reviewers = format!("{first},{second}");
    let world = chain.world(
        stack,
        &[("STYX_REPUTATION_REGISTRY", &*chain.reputation), ("STYX_REPUTATION_REVIEWERS", &*reviewers)],
    );
    on_sale(&world, "1");
    let alice = world.key("alice.key").address();
    let id = chain.op("register", json!({ "owner": alice }))["id"].as_str().unwrap().to_owned();
    world.cli("ada").text(&["owner", "agent", "ada", &id]);

    let rate = |from: Address, points: f64| {
        chain.op("feedback", json!({ "id": id, "from": from, "points": points }));
    };
    let standing_later = || {
        world.skip(CACHED);
        let reputation: Reputation = world.anonymous().get(&format!("/reputation/{alice}")).send().ok();
        (reputation.identity_score, reputation.tier)
    };
    let from_verified_sellers = || {
        world
            .anonymous()
            .get("/marketplace/listings?min_tier=verified")
            .send()
            .ok::<ListingPage>()
            .items
            .len()
    };
    rate(stranger, 900.0);
    assert_eq!((standing_later(), from_verified_sellers()), ((0, ReputationTier::Sandbox), 0));
    rate(first, 40.75);
    assert_eq!(standing_later(), (40, ReputationTier::Basic));
    rate(second, 99.25);
    assert_eq!((standing_later(), from_verified_sellers()), ((70, ReputationTier::Verified), 2));

    // It outlasts an outage, but not the sale of the id.
    chain.set_down("rpc", true);
    assert_eq!(standing_later(), (70, ReputationTier::Verified));
    chain.set_down("rpc", false);
    chain.op("sell", json!({ "id": id, "to": stranger }));
    assert_eq!(standing_later(), (0, ReputationTier::Sandbox));
}

#[test]
#[ignore = "needs the local chain's x402 clients, which scripts/test provides"]
fn the_buyers_example_in_the_docs_gets_the_exact_bytes() {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/marketplace.md")).unwrap();
    let examples: Vec<_> =
        page.split("```js\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert_eq!(examples.len(), 1, "the page has one example in JavaScript");

    let world = World::start(Stack::Embedded);
    let ((_, bytes), buyer) = (on_sale(&world, "0.25"), world.anonymous());
    let mut node = Command::new("node")
        .args(["--input-type=module", "-", "liquidation cascades"])
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/chain"))
        .env("STYX_URL", &world.url)
        .env("BUYER_KEY", format!("0x{}", *buyer.key.expose_hex()))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    node.stdin.take().unwrap().write_all(examples[0].as_bytes()).unwrap();
    let output = node.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.stdout == bytes, "it printed {} other bytes", output.stdout.len());
    assert_eq!(buyer.paid(), usdc("0.25"));
    world.assert_audit_is_clean();
}
