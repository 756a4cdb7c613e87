//! A facilitator that fails, and what the chain then says.

use std::time::Duration;

use serde_json::json;
use shared_proto::{
    api::ToppedUp,
    x402::{self, Token},
};

use crate::support::{Chain, Stack, noise, usdc};

on_chain![
    a_settlement_with_no_clear_answer_is_503_and_then_the_result,
    a_wallet_emptied_after_verifying_gets_nothing,
    each_payment_in_a_shared_transaction_counts_once,
    a_cancelled_or_expired_payment_fails_and_not_before,
    a_payment_that_the_facilitator_made_up_cannot_be_withdrawn,
    payments_are_confirmed_together_but_for_those_that_did_not_happen_so,
];

/// Past the first try's timeout, when the job takes over.
const LATER: Duration = Duration::from_secs(31);

fn a_settlement_with_no_clear_answer_is_503_and_then_the_result(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[("FACILITATOR_TIMEOUT", "4")]);
    let ada = chain.funded(world.golem_api("ada"));
    for (done, fault) in ["lose_reply", "hang", "pending", "lose_request"].into_iter().enumerate() {
        let write = ada.write("", &ada.seal(&noise(40_000))).key(fault);
        let (paid, paid_again) = (write.clone().paid(), write.paid());
        chain.next_settlement(fault);
        let lost = paid.send();
        assert_eq!(lost.outcome(), "503 payment_pending", "{fault}");
        assert!(lost.header("retry-after").is_some() && lost.header(x402::PAYMENT_REQUIRED).is_none());

        chain.set_down("rpc", true);
        assert_eq!(paid.send().outcome(), "503 payment_pending");
        chain.set_down("rpc", false);
        assert_eq!([paid_again.send().status, paid.send().status], [201; 2]);
        assert_eq!(
            (world.count("vault_entries") as usize, chain.transfers_from(ada.key.address())),
            (done + 1, done + 1)
        );
    }
    chain.next_settlement("front_run");
    assert_eq!(ada.write("", &ada.seal(b"sent by another")).paid().send().status, 201);
    chain.set_down("facilitator", true);
    assert_eq!(ada.top_up(usdc("1")).paid().send().outcome(), "503 unavailable");
    chain.assert_matches(&world.audit());
}

fn a_wallet_emptied_after_verifying_gets_nothing(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let ada = chain.funded(world.golem_api("ada"));
    chain.next_settlement("empty_wallet");
    assert_eq!(
        ada.write("", &ada.seal(&noise(40_000))).key("k").paid().send().outcome(),
        "402 payment_refused"
    );
    world.pass(Duration::ZERO);
    assert!(world.blob_keys().is_empty());
    chain.mine(1, 600);
    world.pass(LATER);
    for table in
        ["vault_entries", "ledger", "loose_blobs", "idempotency_keys", "payments WHERE state <> 'failed'"]
    {
        assert_eq!(world.count(table), 0, "{table}");
    }
    chain.assert_matches(&world.audit());
}

fn each_payment_in_a_shared_transaction_counts_once(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let buyer = chain.funded(world.anonymous());
    let mut payments = [(); 3].map(|()| buyer.top_up(usdc("1")).payment());
    for payment in &payments {
        chain.next_settlement("lose_request");
        assert_eq!(buyer.top_up(usdc("1")).paying(payment).send().status, 503);
    }
    // The payer spends the third nonce on a millionth, beside two transfers that would match it.
    let third = &mut payments[2].payload;
    third.authorization.value = usdc("0.000001");
    third.signature = buyer.key.sign_digest(third.authorization.digest(&Token::BASE_SEPOLIA));
    chain.op("submit", json!({ "payloads": payments.map(|payment| payment.payload) }));

    // The server comes to it much later, through an RPC that gives few blocks' logs at once.
    chain.mine(700, 0);
    chain.op("rpc", json!({ "max_log_blocks": 100 }));
    world.pass(LATER);
    assert_eq!((buyer.signed_in().credit(), world.count("payments WHERE state = 'failed'")), (usdc("2"), 1));
    let audit = world.audit();
    assert!(audit["faults"] == json!([]) && audit["notes"].to_string().contains("0.000001 USDC"), "{audit}");
}

fn a_cancelled_or_expired_payment_fails_and_not_before(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let buyer = chain.funded(world.anonymous());
    let payments = [(); 2].map(|()| buyer.top_up(usdc("1")).payment());
    for payment in &payments {
        chain.next_settlement("lose_request");
        assert_eq!(buyer.top_up(usdc("1")).paying(payment).send().status, 503);
    }
    chain.set_down("facilitator", true);
    chain.cancel(&buyer.key, payments[0].payload.authorization.nonce);
    // Our own clock says that both have expired, but only the chain's counts.
    world.pass(Duration::from_secs(600));
    assert_eq!(
        (world.count("payments WHERE state = 'failed'"), world.count("payments WHERE state = 'unknown'")),
        (1, 1)
    );
    chain.mine(1, 600);
    world.pass(Duration::from_secs(600));
    assert_eq!((world.count("payments WHERE state = 'failed'"), world.count("ledger")), (2, 0));
    chain.assert_matches(&world.audit());
}

fn a_payment_that_the_facilitator_made_up_cannot_be_withdrawn(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[("STYX_CONFIRMATIONS", "3")]);
    let buyer = chain.funded(world.anonymous()).signed_in();
    let withdraw = |amount| buyer.withdraw(amount, buyer.key.address()).send().outcome();
    buyer.top_up(usdc("2")).paid().send().ok::<ToppedUp>();
    assert_eq!(withdraw("2"), "409 insufficient_credit", "one confirmation of three");
    chain.next_settlement("lie");
    buyer.top_up(usdc("5")).paid().send().ok::<ToppedUp>();
    chain.mine(2, 0);
    assert_eq!((buyer.credit(), withdraw("2.000001")), (usdc("7"), "409 insufficient_credit".into()));

    chain.mine(3, 600);
    world.pass(LATER);
    assert_eq!((buyer.credit(), withdraw("2")), (usdc("2"), "202".into()));
    let audit = world.audit();
    assert!(audit["notes"].to_string().contains("reversed: 1"), "{audit}");
    chain.assert_matches(&audit);
}

fn payments_are_confirmed_together_but_for_those_that_did_not_happen_so(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let buyer = chain.funded(world.anonymous());
    let mut payments = [(); 7].map(|()| buyer.top_up(usdc("1")).payment());
    for (number, payment) in payments.iter().enumerate() {
        if number >= 5 {
            chain.next_settlement("lie");
        }
        buyer.top_up(usdc("1")).paying(payment).send().ok::<ToppedUp>();
    }
    // One that was made up has its nonce spent on a millionth.
    let last = &mut payments[6].payload;
    last.authorization.value = usdc("0.000001");
    last.signature = buyer.key.sign_digest(last.authorization.digest(&Token::BASE_SEPOLIA));
    chain.op("submit", json!({ "payloads": [last] }));

    let receipts =
        || chain.op("seen", json!({}))["methods"]["eth_getTransactionReceipt"].as_u64().unwrap_or(0);
    let before = receipts();
    world.pass(Duration::from_secs(1));
    let standing = |standing| world.count(&format!("payments WHERE standing = '{standing}'"));
    assert_eq!(["confirmed", "unconfirmed", "reversed"].map(standing), [5, 1, 1]);
    // The two that were made up, what the nonce was spent on, and the six that the treasury's watch reads.
    assert_eq!(receipts() - before, 3 + 6);
}
