//! The gate, the ledger and credit.

use std::time::Duration;

use serde_json::json;
use shared_proto::{
    api::{ToppedUp, VaultEntry},
    ids::Address,
    pricing::{Ttl, VaultPrices},
    sealed::ObjectType,
    time::days,
    x402::{self, Offer, Payment, Receipt, Seconds, Token},
};

use crate::support::{Call, Fault, Reply, Stack, World, at_once, noise, usdc};

on_both_stacks![
    the_tier_that_is_paid_sets_the_ttl,
    twenty_writes_under_one_key_have_one_effect,
    one_payment_sent_fifty_times_has_one_effect,
    a_lost_settlement_reply_is_503_and_then_the_result,
    a_job_finishes_a_payment_whose_caller_never_returns,
    a_payment_that_never_lands_leaves_nothing,
    a_wallet_emptied_after_verifying_gets_nothing,
    a_refused_payment_that_lands_after_all_becomes_credit,
    an_extension_applies_only_to_the_object_that_was_priced,
    a_transfer_that_someone_else_submits_still_counts,
    money_for_work_that_cannot_be_done_becomes_credit,
    a_used_payment_shows_its_result_only_to_who_made_it,
    unfit_payments_take_nothing,
    credit_goes_to_the_caller_else_the_beneficiary_else_the_payer,
    credit_and_allowance_cannot_be_overspent,
];

/// Large enough to be staged in the blob store.
const BLOB: usize = 40_000;

/// Sends copies at once, half of them to another server, and repeats those that are told to.
fn race(world: &World, count: usize, call: impl Fn(usize) -> Call + Sync) -> Vec<Reply> {
    let urls = [world.url.clone(), world.second_server().1];
    at_once(count, |number| {
        let call = call(number).at(&urls[number % 2]);
        (0..100).map(|_| call.send()).find(|reply| reply.status != 503).unwrap()
    })
}

/// What a chain would show of a payment: all but the quote.
fn as_seen_on_chain(mut payment: Payment) -> Payment {
    payment.accepted.extra.remove("quote");
    payment
}

fn the_tier_that_is_paid_sets_the_ttl(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let sealed = ada.seal(&noise(BLOB));
    let tiers = |offers: &[Offer]| offers.iter().map(|offer| offer.extra["ttl"].clone()).collect::<Vec<_>>();

    let offers = ada.write("", &sealed).send().offers();
    assert_eq!(tiers(&offers), ["90d", "7d", "30d", "365d"]);
    assert_eq!(tiers(&ada.write("?ttl=7d", &sealed).send().offers()), ["7d"]);
    let testament = ada.seal_with(&ada.root(), b"", |header| header.object_type = ObjectType::Testament);
    assert_eq!(tiers(&ada.write("", &testament).send().offers())[0], "365d");

    let reply = ada.write("", &sealed).paying(&ada.pay(&offers[2])).send();
    let entry: VaultEntry = reply.ok();
    assert_eq!((entry.ttl, entry.expires_at), (Some(Ttl::Month), Some(world.now() + days(30))));
    assert!(world.blob_key(entry.id).unwrap().starts_with("30d/"));
    assert_eq!(ada.paid(), VaultPrices::STANDARD.price(Ttl::Month, sealed.len() as u64));
    let receipt: Receipt =
        x402::decode_header(reply.header(x402::PAYMENT_RESPONSE).unwrap().as_bytes()).unwrap();
    assert_eq!(
        (receipt.success, receipt.payer, &*receipt.network),
        (true, ada.key.address(), "eip155:84532")
    );
}

fn twenty_writes_under_one_key_have_one_effect(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    for (entries, key) in [(1, "each with its own payment"), (2, "from credit")] {
        let write = ada.write("", &ada.seal(&noise(BLOB))).key(key);
        let offer = write.send().offers().remove(0);
        if entries == 2 {
            ada.top_up(usdc("1")).paid().send().ok::<ToppedUp>();
        }
        let replies = race(&world, 20, |_| {
            if entries == 1 { write.clone().paying(&ada.pay(&offer)) } else { write.clone() }
        });
        assert!(
            replies.iter().all(|reply| reply.status == 201 && reply.body == replies[0].body),
            "{replies:?}"
        );

        assert_eq!(write.body(ada.seal(&noise(BLOB))).send().outcome(), "409 idempotency_conflict");
        world.pass(Duration::ZERO);
        assert_eq!((world.count("vault_entries"), world.blob_keys().len() as u64), (entries, entries));
        assert_eq!(ada.paid().micros() - ada.credit().micros(), entries * offer.amount.micros());
    }
    world.assert_audit_is_clean();
}

fn one_payment_sent_fifty_times_has_one_effect(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let write = ada.write("", &ada.seal(&noise(BLOB))).paid();
    let replies = race(&world, 50, |_| write.clone());
    assert!(replies.iter().all(|reply| reply.status == 201 && reply.body == replies[0].body), "{replies:?}");
    let price = ada.paid();
    assert_eq!(replies[0].header("styx-charged"), Some(&*price.micros().to_string()));

    // Nor can it be spread over different requests of one price.
    let objects: Vec<_> = (0..50).map(|_| ada.seal(&noise(BLOB))).collect();
    let payment = ada.write("", &objects[0]).payment();
    let replies = race(&world, 50, |number| ada.write("", &objects[number]).paying(&payment));
    let mut outcomes: Vec<_> = replies.iter().map(Reply::outcome).collect();
    outcomes.sort();
    assert_eq!(outcomes, [vec!["201"], vec!["409 payment_used"; 49]].concat());

    world.pass(Duration::ZERO);
    assert_eq!(
        (world.count("vault_entries"), world.blob_keys().len(), ada.paid()),
        (2, 2, price.saturating_add(price))
    );
    world.assert_audit_is_clean();
}

fn a_lost_settlement_reply_is_503_and_then_the_result(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let write = ada.write("", &ada.seal(&noise(BLOB))).key("k");
    let (payment, another) = (write.payment(), write.payment());
    world.next_settlement(Fault::LoseReply);

    let lost = write.clone().paying(&payment).send();
    assert_eq!(lost.outcome(), "503 payment_pending");
    assert!(lost.header("retry-after").is_some() && lost.header(x402::PAYMENT_REQUIRED).is_none());
    assert_eq!(world.count("vault_entries"), 0);
    world.assert_audit_is_clean();

    // However the client comes back, it is not asked to pay again, and a second payment is left alone.
    let retries = [write.clone().paying(&another), write.clone().paying(&payment), write];
    let entries = retries.map(|retry| retry.send().ok::<VaultEntry>());
    assert!(entries.iter().all(|entry| *entry == entries[0]));
    assert_eq!((world.count("vault_entries"), ada.paid()), (1, payment.accepted.amount));

    // Our own client does all that by itself.
    world.next_settlement(Fault::LoseReply);
    let bo = world.golem("bo");
    world.learn_and_back_up(&bo, "patience");
    assert_eq!(world.api("bo/golem.key", "alice").paid(), bo.budget().unwrap().1.total);
    world.assert_audit_is_clean();
}

fn a_job_finishes_a_payment_whose_caller_never_returns(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    for (entries, fault) in [(1, Fault::LoseReply), (2, Fault::LoseRequest)] {
        world.next_settlement(fault);
        assert_eq!(ada.write("", &ada.seal(&noise(BLOB))).paid().send().status, 503);
        world.pass(Duration::from_secs(31));
        assert_eq!((world.count("vault_entries"), world.count("sandbox_transfers")), (entries, entries));
    }
    assert_eq!(world.count("jobs WHERE kind <> 'sweep'"), 0);
    world.assert_audit_is_clean();
}

fn a_payment_that_never_lands_leaves_nothing(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let write = ada.write("", &ada.seal(&noise(BLOB))).key("k");
    let paid = write.clone().paid();
    for _ in 0..2 {
        world.next_settlement(Fault::LoseRequest);
        assert_eq!(paid.send().outcome(), "503 payment_pending");
    }
    // Only its expiry makes the failure certain.
    world.pass(Duration::from_secs(600));
    assert_eq!((world.count("vault_entries"), world.blob_keys().len(), ada.paid()), (0, 0, usdc("0")));
    assert_eq!(paid.send().outcome(), "402 payment_refused");
    assert_eq!(write.paid().send().status, 201);
    world.assert_audit_is_clean();
}

fn a_wallet_emptied_after_verifying_gets_nothing(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let write = ada.write("", &ada.seal(&noise(BLOB))).key("k");
    let everything =
        Offer { amount: usdc("100"), pay_to: Address([7; 20]), ..write.send().offers().remove(0) };
    world.next_settlement(Fault::Preempt(Box::new(ada.pay(&everything))));

    assert_eq!(write.paid().send().outcome(), "402 payment_refused");
    world.pass(Duration::ZERO);
    assert!(world.blob_keys().is_empty());
    // The payment itself is watched until it expires.
    world.pass(Duration::from_secs(600));
    for table in ["vault_entries", "ledger", "loose_blobs", "idempotency_keys", "jobs WHERE kind <> 'sweep'"]
    {
        assert_eq!(world.count(table), 0, "{table}");
    }
    world.assert_audit_is_clean();
}

fn a_refused_payment_that_lands_after_all_becomes_credit(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let write = ada.write("", &ada.seal(b"small")).key("k");
    let late = write.payment();
    world.next_settlement(Fault::Refuse);
    assert_eq!(write.clone().paying(&late).send().outcome(), "402 payment_refused");

    // It is paid for again, and just then someone submits the first payment.
    world.next_settlement(Fault::Preempt(Box::new(late.clone())));
    let entry: VaultEntry = write.clone().paid().send().ok();
    world.pass(Duration::from_secs(31));
    assert_eq!((world.count("vault_entries"), ada.credit()), (1, late.accepted.amount));
    assert_eq!(write.send().ok::<VaultEntry>(), entry);
    world.assert_audit_is_clean();
}

fn an_extension_applies_only_to_the_object_that_was_priced(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let tiny = ada.store("?ttl=7d", b"tiny");
    let extend = ada.post(&format!("/entries/{}/extend?ttl=365d", tiny.id)).paid();
    world.next_settlement(Fault::LoseReply);
    assert_eq!(extend.send().status, 503);

    world.owner().delete(tiny.id).unwrap();
    world.skip(Duration::from_secs(1));
    let large = ada.seal_with(&ada.root(), &noise(BLOB), |header| header.id = tiny.id);
    assert_eq!(ada.write("?ttl=7d", &large).paid().send().status, 201);
    assert_eq!(extend.send().outcome(), "409 payment_credited");
    world.assert_audit_is_clean();
}

fn a_transfer_that_someone_else_submits_still_counts(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let write = ada.write("", &ada.seal(b"small"));
    let payment = write.payment();
    world.next_settlement(Fault::Preempt(Box::new(payment.clone())));
    assert_eq!(write.paying(&payment).send().status, 201);

    // But a cheaper transfer that uses up the same nonce does not.
    let write = ada.write("", &ada.seal(b"small"));
    let payment = write.payment();
    let mut cheaper = payment.clone();
    cheaper.payload.authorization.value = usdc("0.000001");
    cheaper.payload.signature =
        ada.key.sign_digest(cheaper.payload.authorization.digest(&Token::BASE_SEPOLIA));
    world.next_settlement(Fault::Preempt(Box::new(cheaper)));
    assert_eq!(write.paying(&payment).send().outcome(), "402 payment_refused");
    assert_eq!(world.count("vault_entries"), 1);
    world.assert_audit_is_clean();
}

fn money_for_work_that_cannot_be_done_becomes_credit(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let entry = ada.store("", &noise(BLOB));
    let extend = ada.post(&format!("/entries/{}/extend?ttl=30d", entry.id));
    let payment = extend.payment();
    world.next_settlement(Fault::LoseReply);
    assert_eq!(extend.paying(&payment).send().status, 503);
    world.owner().delete(entry.id).unwrap();
    world.pass(Duration::from_secs(31));
    assert_eq!((ada.credit(), world.blob_keys().len()), (payment.accepted.amount, 0));

    // A key that changes while the outcome is open does the same, and the caller is told.
    world.golem("bo");
    let write = ada.write("", &ada.seal(&noise(BLOB))).paid();
    world.next_settlement(Fault::LoseReply);
    assert_eq!(write.send().status, 503);
    world.owner().revoke(&"bo".parse().unwrap()).unwrap();
    assert_eq!(write.send().outcome(), "409 payment_credited");
    assert!(ada.credit() > payment.accepted.amount);
    world.assert_audit_is_clean();
}

fn a_used_payment_shows_its_result_only_to_who_made_it(stack: Stack) {
    let world = World::start(stack);
    let buyer = world.anonymous();
    let top_up = buyer.top_up(usdc("1"));
    let payment = top_up.payment();
    let first = top_up.clone().key("a secret").paying(&payment).send();
    let copied = as_seen_on_chain(payment.clone());

    let stranger = world.anonymous().top_up(usdc("1"));
    for attempt in [stranger.clone(), stranger.key("a guess")] {
        assert_eq!(attempt.paying(&copied).send().outcome(), "409 payment_used");
    }
    let signed_in = crate::support::Api::sign_in(&world.url, buyer.key.clone(), buyer.key.clone());
    let by_quote = top_up.clone().paying(&payment);
    let by_key = top_up.clone().key("a secret").paying(&copied);
    let by_session = signed_in.top_up(usdc("1")).paying(&copied);
    let with_a_fresh_payment = top_up.key("a secret").paid();
    for replay in [by_quote, by_key, by_session, with_a_fresh_payment] {
        assert_eq!(replay.send().ok::<ToppedUp>(), first.ok());
    }
    assert_eq!((buyer.paid(), signed_in.credit()), (usdc("1"), usdc("1")));

    // It buys nothing on another route, even at the same price.
    let ada = world.golem_api("ada");
    let write = ada.write("", &ada.seal(b"small"));
    let payment = write.payment();
    ada.top_up(payment.accepted.amount).paying(&payment).send().ok::<ToppedUp>();
    assert_eq!(write.paying(&payment).send().outcome(), "409 payment_used");
}

fn unfit_payments_take_nothing(stack: Stack) {
    let world = World::start(stack);
    let buyer = world.anonymous();
    let top_up = buyer.top_up(usdc("1"));
    let now = world.now().seconds();
    let signed_changes: [&dyn Fn(&mut Payment); 8] = [
        &|payment| payment.payload.authorization.value = usdc("0.999999"),
        &|payment| payment.payload.authorization.to = Address([7; 20]),
        &|payment| payment.payload.authorization.from = Address([7; 20]),
        &|payment| payment.payload.authorization.valid_before = Seconds(now + 5),
        &|payment| payment.payload.authorization.valid_before = Seconds(now + 200_000),
        &|payment| payment.payload.authorization.valid_after = Seconds(now + 60),
        &|payment| payment.accepted.network = "eip155:8453".into(),
        &|payment| payment.accepted.asset = Address([7; 20]),
    ];
    for change in signed_changes {
        let mut payment = top_up.payment();
        change(&mut payment);
        payment.payload.signature =
            buyer.key.sign_digest(payment.payload.authorization.digest(&Token::BASE_SEPOLIA));
        let reply = top_up.clone().paying(&payment).send();
        assert_eq!((reply.outcome(), reply.offers().len()), ("402 payment_refused".into(), 1));
    }
    assert_eq!(buyer.top_up(usdc("100.000001")).paid().send().outcome(), "402 payment_refused");
    for header in ["not base64!", "e30=", &"A".repeat(20_000)] {
        assert_eq!(
            top_up.clone().header(x402::PAYMENT_SIGNATURE, header).send().outcome(),
            "400 invalid_payment"
        );
    }
    assert_eq!((buyer.paid(), world.count("payments")), (usdc("0"), 0));
}

fn credit_goes_to_the_caller_else_the_beneficiary_else_the_payer(stack: Stack) {
    let world = World::start(stack);
    let (ada, buyer) = (world.golem_api("ada"), world.anonymous());
    let alice = world.owner().id();
    let top_up =
        |api: &crate::support::Api, body| api.post("/credit").json(&body).paid().send().ok::<ToppedUp>();

    assert_eq!(buyer.top_up(usdc("4.02")).send().offers()[0].amount.micros(), 4_020_000);
    let own = top_up(&buyer, json!({ "amount": "4020000" }));
    assert_eq!((own.owner.address(), own.balance), (buyer.key.address(), Some(usdc("4.02"))));
    let gift = top_up(&buyer, json!({ "amount": "1000000", "beneficiary": alice }));
    assert_eq!((gift.owner, gift.balance), (alice, None));
    let signed_in = top_up(&ada, json!({ "amount": "1000000", "beneficiary": own.owner }));
    assert_eq!((signed_in.owner, signed_in.balance), (alice, Some(usdc("2"))));

    for amount in [json!("0"), json!("4.02"), json!(1_000_000), json!("-1"), json!("9".repeat(30))] {
        assert_eq!(
            buyer.post("/credit").json(&json!({ "amount": amount })).send().outcome(),
            "400 invalid_request"
        );
    }
    world.assert_audit_is_clean();
}

fn credit_and_allowance_cannot_be_overspent(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    // Each write costs 0.001001.
    let accepted = |ada: &crate::support::Api| {
        let objects: Vec<_> = (0..12).map(|_| ada.seal(b"small")).collect();
        let replies = race(&world, 12, |number| ada.write("?ttl=7d", &objects[number]));
        assert!(replies.iter().all(|reply| matches!(reply.status, 201 | 402)), "{replies:?}");
        replies.iter().filter(|reply| reply.status == 201).count()
    };
    ada.top_up(usdc("0.003003")).paid().send().ok::<ToppedUp>();
    assert_eq!((accepted(&ada), ada.credit()), (3, usdc("0")));

    ada.top_up(usdc("1")).paid().send().ok::<ToppedUp>();
    assert_eq!(
        ada.write("?ttl=7d", &ada.seal(b"small")).header("styx-max-charge", "1000").send().status,
        402
    );
    world.owner().set_allowance(&"ada".parse().unwrap(), usdc("0.005005")).unwrap();
    assert_eq!(accepted(&ada), 2);
    world.pass(days(31));
    assert_eq!(accepted(&world.api("ada/golem.key", "alice")), 5);
    world.assert_audit_is_clean();
}

#[test]
fn a_stock_client_that_posts_50_mb_unpaid_reads_a_402() {
    let world = World::start(Stack::Embedded);
    let (ada, body) = (world.golem_api("ada"), vec![7; 50_000_000]);
    assert_eq!(ada.write("", &body).send().offers()[0].amount, usdc("0.012"));
    // With no session it learns the price too, but its payment is not taken.
    let stranger = world.anonymous();
    assert_eq!(stranger.write("", &body).paid().send().outcome(), "401 unauthenticated");
    assert_eq!(stranger.paid(), usdc("0"));
    assert_eq!(world.anonymous().post("/credit").body(body).send().outcome(), "413 too_large");
    assert!(world.blob_keys().is_empty());
}

#[test]
fn a_free_server_takes_nothing_and_keeps_for_good() {
    let world = World::with(Stack::Embedded, &[("STYX_PAYMENTS", "free")]);
    let ada = world.golem("ada");
    let bundle = world.learn_and_back_up(&ada, "gratis");
    assert_eq!((bundle.expires_at, world.count("ledger")), (None, 0));
    assert_eq!(ada.top_up(usdc("1"), None).unwrap_err().code(), Some("invalid_request"));
    world.pass(days(4_000));
    assert!(ada.status().unwrap().warnings.is_empty());
    assert_eq!(world.heir("bo", "ada").unwrap().1.from.id, bundle.id);
}
