//! Buying through the API: payment, access, delivery, escrow, disputes and reviews.

use std::time::Duration;

use serde_json::{Value, json};
use shared_proto::{
    api::{
        Access, Dispute, DisputePage, Purchase, PurchasePage, PurchaseState, Reputation, SellerAnalytics,
        Spend, WRAPPED_KEY,
    },
    ids::{Bytes32, HexBytes},
    keys::SecretKey,
    market::BuyerKey,
    time::days,
    x402,
};

use crate::support::{Api, Fault, Reply, Stack, Wares, World, at_once, contains, noise, usdc};

on_both_stacks![
    a_stranger_gets_the_bytes_and_the_seller_nine_tenths_after_a_week,
    a_copy_of_a_settled_payment_gets_nothing_and_a_repeat_buyer_pays_nothing,
    a_price_that_decays_meanwhile_sells_at_its_quote,
    a_direct_key_is_delivered_in_a_day_or_the_buyer_refunded,
    an_upheld_dispute_refunds_slashes_and_ends_the_token,
    only_real_buyers_make_a_reputation,
    the_recovery_code_cannot_pay_a_seller_from_credit,
    erasing_a_seller_leaves_the_evidence_and_refunds_who_waits,
];

const MINUTE: Duration = Duration::from_secs(60);

/// A world in which alice sells, and its operator.
pub fn market(stack: Stack) -> (World, Api, Api) {
    let key = SecretKey::generate();
    let world = World::with(stack, &[("STYX_OPERATORS", &key.address().to_string())]);
    world.golem("ada");
    let (alice, operator) = (world.api("alice.key", "alice"), Api::sign_in(&world.url, key.clone(), key));
    (world, alice, operator)
}

/// Signed in afresh, for after time has passed.
pub fn again(api: &Api) -> Api {
    let mut api = api.clone();
    api.token = None;
    api.signed_in()
}

fn open(reply: &Reply, access: &Access, buyer: &BuyerKey) -> Vec<u8> {
    let Purchase { listing, terms, .. } = &access.purchase;
    let wrapped: HexBytes = reply.header(WRAPPED_KEY).unwrap().parse().unwrap();
    buyer
        .unwrap(&wrapped, *listing)
        .unwrap()
        .opener(terms.size, terms.content_sha256)
        .push(&reply.body)
        .unwrap()
}

fn a_stranger_gets_the_bytes_and_the_seller_nine_tenths_after_a_week(stack: Stack) {
    let (world, alice, _) = market(stack);
    let content = noise(1_200_000);
    let wares = Wares::new(&content, "1", json!({}));
    let (id, bob) = (alice.sell(&wares), world.anonymous());

    // Another server has nothing but the stores.
    let access: Access = bob.buy(id).at(&world.second_server().1).paid().send().ok();
    assert_eq!(bob.collect(&access).body, content);
    assert_eq!((bob.paid(), alice.credit()), (usdc("1"), usdc("0")));
    let row = &world.rows(styx_server::backends::db::sql("SELECT blob_key, artifact_key FROM listings"))[0];
    assert!(!contains(&world.blob(&row.get::<String>("blob_key").unwrap()).unwrap(), &content[..32]));
    assert!(!row.get::<String>("artifact_key").unwrap().contains(&wares.key.expose().to_string()[2..]));

    let (cy, key) = (world.anonymous(), BuyerKey::from_bytes([7; 32]));
    let sealed: Access = cy.buy(id).json(&json!({ "public_key": key.public_key() })).paid().send().ok();
    assert_eq!(cy.collect(&sealed).body, wares.sealed);
    assert_eq!(open(&cy.collect(&sealed), &sealed, &key), content);
    let swapped = Access { access_token: sealed.access_token.clone(), ..access.clone() };
    assert_eq!(cy.collect(&swapped).outcome(), "401 unauthenticated");

    world.pass(days(7) - MINUTE);
    assert_eq!(bob.collect(&access).outcome(), "401 unauthenticated");
    let renew =
        |api: &Api| again(api).market("POST", &format!("/purchases/{}/access", access.purchase.id)).send();
    assert_eq!(bob.collect(&renew(&bob).ok()).body, content);
    assert_eq!(renew(&cy).outcome(), "404 not_found");
    assert_eq!(again(&alice).credit(), usdc("0"));

    world.pass(MINUTE);
    let alice = again(&alice);
    assert_eq!((bob.paid(), alice.credit()), (usdc("1"), usdc("1.8")));

    // A cheap sale skips the escrow.
    let cheap = alice.sell(&Wares::new(b"cheap", "0.05", json!({})));
    let sale = bob.buy(cheap).paid().send().ok::<Access>().purchase;
    assert_eq!(sale.state, PurchaseState::Paid);
    assert_eq!(again(&bob).dispute(sale.id).send().outcome(), "409 purchase_conflict");
    let figures: SellerAnalytics = alice.market("GET", "/analytics").send().ok();
    assert_eq!((figures.sales, figures.accesses, figures.buyers, figures.returning_buyers), (3, 4, 2, 1));
    assert_eq!(figures.earned, alice.credit());
    world.assert_audit_is_clean();
}

fn a_copy_of_a_settled_payment_gets_nothing_and_a_repeat_buyer_pays_nothing(stack: Stack) {
    let (world, alice, _) = market(stack);
    let [id, other] = [b"first", b"other"].map(|content| alice.sell(&Wares::new(content, "0.5", json!({}))));
    let (bob, eve) = (world.anonymous(), world.anonymous());
    let payment = bob.buy(id).payment();
    world.next_settlement(Fault::LoseReply);
    assert_eq!(bob.buy(id).paying(&payment).send().outcome(), "503 payment_pending");
    let access: Access = bob.buy(id).paying(&payment).send().ok();

    // All that the chain shows, with an offer of the copier's own.
    for (copier, listing) in [(&eve, id), (&eve, other), (&eve.signed_in(), id)] {
        let copy = x402::Payment { payload: payment.payload.clone(), ..copier.buy(listing).payment() };
        let reply = copier.buy(listing).paying(&copy).send();
        assert_eq!(reply.outcome(), "409 payment_used");
        assert!(!contains(&reply.body, access.purchase.id.to_string().as_bytes()));
    }

    let repeats = at_once(4, |_| bob.buy(id).paid().send().ok::<Access>());
    assert!(repeats.iter().all(|repeat| repeat.purchase.id == access.purchase.id));
    assert_eq!(bob.collect(&repeats[0]).body, b"first");
    let keyed = bob.buy(other).key("a-key-of-bobs-own-choosing");
    assert_eq!(keyed.clone().paid().send().status, 200);
    let spare = bob.buy(other).payment();
    assert_eq!(keyed.paying(&spare).send().status, 200);
    let copy = x402::Payment { payload: spare.payload, ..eve.buy(other).payment() };
    assert_eq!(eve.buy(other).paying(&copy).send().outcome(), "409 payment_used");
    let unsettled = bob.buy(id).payment();
    assert_eq!(bob.buy(id).paying(&unsettled).send().status, 200);
    let copy = x402::Payment { payload: unsettled.payload, ..eve.buy(id).payment() };
    for call in [eve.buy(id), eve.signed_in().top_up(usdc("0.5"))] {
        assert_eq!(call.paying(&copy).send().outcome(), "409 payment_used");
    }
    assert_eq!((bob.paid(), world.count("purchases")), (usdc("1"), 2));
    world.assert_audit_is_clean();
}

fn a_price_that_decays_meanwhile_sells_at_its_quote(stack: Stack) {
    let (world, alice, _) = market(stack);
    let id = alice.sell(&Wares::new(b"soon stale", "0.8", json!({ "decay": "arbitrage" })));
    let (bob, cy) = (world.anonymous(), world.anonymous());
    world.skip(Duration::from_secs(50));
    let (payment, stale) = (bob.buy(id).payment(), cy.buy(id).send().offers().remove(0));

    world.skip(Duration::from_secs(20));
    assert!(bob.listing(id).price < usdc("0.8"));
    assert_eq!(bob.buy(id).paying(&payment).send().ok::<Access>().purchase.price, usdc("0.8"));

    world.skip(days(1));
    assert_eq!(cy.buy(id).paying(&cy.pay(&stale)).send().status, 402);
    assert_eq!(cy.buy(id).json(&json!({ "price": usdc("0.8") })).send().outcome(), "409 price_changed");
    assert_eq!((cy.paid(), cy.listing(id).price.micros() / 1_000), (usdc("0"), 399));
    world.skip(days(30));
    assert_eq!(cy.listing(id).price, usdc("0.04"));
}

fn a_direct_key_is_delivered_in_a_day_or_the_buyer_refunded(stack: Stack) {
    let (world, alice, _) = market(stack);
    let wares = Wares::new(b"for your eyes", "0.5", json!({ "delivery": "direct" }));
    let (id, key) = (alice.sell(&wares), BuyerKey::from_bytes([7; 32]));
    let (bob, cy) = (world.anonymous(), world.anonymous());
    assert_eq!(bob.buy(id).send().status, 400);
    assert_eq!(bob.buy(id).json(&json!({ "public_key": Bytes32([0; 32]) })).send().status, 400);

    let order = json!({ "public_key": key.public_key() });
    let [served, forgotten] =
        [&bob, &cy].map(|buyer| buyer.buy(id).json(&order).paid().send().ok::<Access>());
    assert_eq!(bob.collect(&served).outcome(), "409 key_pending");
    assert_eq!(alice.market("GET", "/sales?state=awaiting_key").send().ok::<PurchasePage>().items.len(), 2);
    let deliver = |access: &Access| {
        let body = json!({ "wrapped_key": wares.key.wrap(key.public_key(), id).unwrap() });
        again(&alice).market("PUT", &format!("/purchases/{}/key", access.purchase.id)).json(&body).send()
    };
    assert_eq!(deliver(&served).status, 200);
    assert_eq!(open(&bob.collect(&served), &served, &key), b"for your eyes");

    world.pass(days(1));
    assert_eq!(deliver(&forgotten).outcome(), "409 purchase_conflict");
    assert_eq!(cy.collect(&forgotten).outcome(), "410 access_ended");
    assert_eq!([&bob, &cy].map(|buyer| buyer.signed_in().credit()), [usdc("0"), usdc("0.5")]);
    world.assert_audit_is_clean();
}

fn an_upheld_dispute_refunds_slashes_and_ends_the_token(stack: Stack) {
    let (world, alice, operator) = market(stack);
    let id = alice.sell(&Wares::new(b"nonsense", "1", json!({})));
    assert_eq!(alice.market("POST", "/bond").json(&json!({ "amount": usdc("5") })).paid().send().status, 200);
    let (bob, cy) = (world.anonymous().signed_in(), world.anonymous().signed_in());
    let [right, wrong] = [&bob, &cy].map(|buyer| {
        let access: Access = buyer.buy(id).paid().send().ok();
        buyer.dispute(access.purchase.id).paid().send().ok::<Dispute>();
        access
    });
    let (upheld, rejected) = (right.purchase.id, wrong.purchase.id);
    let answer =
        alice.market("PUT", &format!("/disputes/{upheld}/answer")).json(&json!({ "text": "It is art" }));
    assert_eq!(answer.send().ok::<Dispute>().answer.unwrap(), "It is art");
    assert_eq!([&bob, &alice].map(|party| party.rule(upheld, true).send().status), [403; 2]);
    assert_eq!(operator.market("GET", "/disputes?to_decide=true").send().ok::<DisputePage>().items.len(), 2);
    let evidence: Access = operator.market("POST", &format!("/disputes/{upheld}/access")).send().ok();
    assert_eq!(operator.collect(&evidence).body, b"nonsense");

    let review = |id| {
        let marks = json!({ "accuracy": 1, "actionability": 1, "novelty": 1 });
        bob.market("PUT", &format!("/purchases/{id}/review")).json(&marks).send().status
    };
    assert_eq!(review(upheld), 200);
    assert_eq!(operator.rule(upheld, true).send().ok::<Dispute>().slashed, usdc("0.5"));
    assert_eq!(operator.rule(upheld, false).send().outcome(), "409 purchase_conflict");
    assert_eq!([&right, &evidence].map(|access| bob.collect(access).outcome()), ["410 access_ended"; 2]);
    assert_eq!(bob.credit(), usdc("1.1"));
    let spent = [&bob, &cy].map(|buyer| {
        buyer.get("/spend").send().ok::<Spend>().items.iter().map(|day| day.amount.micros()).sum::<u64>()
    });
    assert_eq!(spent, [0, 1_100_000], "what was refunded was not spent");

    let rebought = bob.buy(id).send().ok::<Access>().purchase;
    assert_eq!(review(rebought.id), 409);
    let proceeds = rebought.price.saturating_sub(rebought.commission);

    // An open dispute holds the money, and the bond, past their time.
    assert_eq!(alice.market("DELETE", "/bond").send().status, 200);
    world.pass(days(8));
    assert_eq!(again(&alice).credit(), proceeds);
    assert_eq!(again(&operator).rule(rejected, false).send().status, 200);
    world.pass(days(1));
    assert_eq!([&alice, &cy].map(|api| again(api).credit().micros()), [5_400_000 + proceeds.micros(), 0]);
    world.assert_audit_is_clean();
}

fn only_real_buyers_make_a_reputation(stack: Stack) {
    let (world, alice, _) = market(stack);
    let id = alice.sell(&Wares::new(b"good", "3", json!({})));
    let standing =
        || world.anonymous().get(&format!("/reputation/{}", alice.key.address())).send().ok::<Reputation>();
    let review = |buyer: &Api, access: &Access, novelty: u32| {
        let marks = json!({ "accuracy": 5, "actionability": 4, "novelty": novelty, "text": "<b>Fine</b>" });
        again(buyer)
            .market("PUT", &format!("/purchases/{}/review", access.purchase.id))
            .json(&marks)
            .send()
            .status
    };
    let blank = standing();

    // By her own wallet, and by her golem's key with no session.
    let mut golem = world.api("ada/golem.key", "alice");
    golem.token = None;
    let own = [&alice, &golem].map(|buyer| buyer.buy(id).paid().send().ok::<Access>());
    assert!(own.iter().all(|access| access.purchase.own));
    assert_eq!(review(&alice, &own[0], 5), 409);
    world.pass(days(7));
    assert_eq!((standing(), golem.listing(id).sales), (blank.clone(), 0));

    let bob = world.anonymous();
    let access: Access = bob.buy(id).paid().send().ok();
    assert_eq!(review(&world.anonymous(), &access, 5), 404);
    assert_eq!([6, 3, 3, 5].map(|novelty| review(&bob, &access, novelty)), [400, 200, 200, 409]);
    world.pass(days(7));
    let (listing, earned) = (bob.listing(id), standing());
    assert_eq!(
        (listing.sales, listing.rating.map(|rating| (rating.reviews, rating.novelty))),
        (1, Some((1, 3.0)))
    );
    assert!(earned.score > blank.score && earned.content > 0.5 && earned.performance > 0.5);
    assert!(listing.price > usdc("3"));
    let reviews: Value = bob.market("GET", &format!("/listings/{id}/reviews")).send().ok();
    assert_eq!(reviews["items"][0]["marks"]["text"], "<b>Fine</b>");
}

fn the_recovery_code_cannot_pay_a_seller_from_credit(stack: Stack) {
    let (world, alice, _) = market(stack);
    world.strangers_golem("eve");
    let junk = world.api("eve/golem.key", "mallory").sell(&Wares::new(b"junk", "0.09", json!({})));
    assert_eq!(alice.top_up(usdc("1")).paid().send().status, 200);
    let by_code = Api::sign_in(&world.url, alice.root().signer(), alice.key.clone());
    let ada = world.api("ada/golem.key", "alice");
    let allow = |setter: &Api| {
        let path = format!("/v1/styx/golems/{}/allowance", ada.key.address());
        setter.call("PUT", &path).json(&json!({ "allowance": usdc("50") })).send().ok::<Value>();
    };

    allow(&by_code);
    assert_eq!([&by_code, &ada].map(|buyer| buyer.buy(junk).send().status), [402; 2]);
    allow(&alice);
    assert_eq!((ada.buy(junk).send().status, alice.credit()), (200, usdc("0.91")));
}

fn erasing_a_seller_leaves_the_evidence_and_refunds_who_waits(stack: Stack) {
    let (world, alice, operator) = market(stack);
    let [lie, direct] = [json!({ "preview": "Sure profit" }), json!({ "delivery": "direct" })]
        .map(|terms| alice.sell(&Wares::new(b"junk", "1", terms)));
    let (bob, order) =
        (world.anonymous().signed_in(), json!({ "public_key": BuyerKey::from_bytes([7; 32]).public_key() }));
    let [sale, _] = [lie, direct].map(|id| bob.buy(id).json(&order).paid().send().ok::<Access>().purchase.id);

    let erased = alice.call("DELETE", &format!("/v1/styx/account?confirm={}", alice.key.address())).send();
    assert!(erased.status < 300);
    world.pass(days(0));
    assert_eq!((bob.credit(), &*bob.listing(lie).terms.preview), (usdc("1"), ""));
    assert_eq!(bob.dispute(sale).send().ok::<Dispute>().purchase.terms.preview, "Sure profit");

    assert_eq!(operator.rule(sale, true).send().ok::<Dispute>().purchase.terms.preview, "");
    world.pass(days(31));
    assert_eq!(world.count("listings WHERE promised IS NOT NULL"), 0);
    world.assert_audit_is_clean();
}
