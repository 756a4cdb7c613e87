//! Withdrawals as real transfers.

use std::time::Duration;
use styx_server::backends::db::sql;

use serde_json::json;
use shared_proto::{
    api::{Payout, PayoutPage, PayoutState, ToppedUp},
    ids::Address,
};

use crate::support::{Api, Chain, Server, Stack, eventually, usdc};

on_chain![
    a_withdrawal_is_sent_once_whenever_the_server_dies,
    a_withdrawal_is_sent_once_whatever_the_facilitator_says,
    with_no_treasury_key_a_withdrawal_waits_for_another_machine,
    one_that_cannot_be_paid_is_credit_again_only_when_nothing_can_land,
    one_that_the_chain_drops_is_sent_again_under_its_nonce,
    a_cancelled_nonce_does_not_tie_the_books_to_their_treasury,
    a_nonce_that_only_seemed_spent_holds_nothing_up_for_good,
];

const FRIEND: Address = Address([7; 20]);

fn with_credit(chain: &Chain, url: &str) -> Api {
    let owner = chain.funded(Api::anonymous(url)).signed_in();
    owner.top_up(usdc("10")).paid().send().ok::<ToppedUp>();
    owner
}

fn newest(owner: &Api) -> Payout {
    owner.get("/withdrawals").send().ok::<PayoutPage>().items.remove(0)
}

fn a_withdrawal_is_sent_once_whenever_the_server_dies(stack: Stack) {
    let chain = Chain::start();
    let stores = chain.stores(stack, &[]);
    let mut owner = with_credit(&chain, &Server::start(&stores, &[]).url);
    for step in 1.. {
        let mut doomed = Server::start(&stores, &[("E2E_DIE_AT_STEP", &step.to_string())]);
        owner.url = doomed.url.clone();
        let request = owner.withdraw("1", FRIEND);
        let _ = request.try_send();
        let is_done = || {
            stores.count("withdrawals WHERE state = 'paid'") == step
                && stores.count("jobs WHERE kind = 'pay_out'") == 0
        };
        eventually("it died or paid", || doomed.process.try_wait().unwrap().is_some() || is_done());
        let survived = doomed.process.try_wait().unwrap().is_none();
        drop(doomed);

        let next = Server::start(&stores, &[]);
        assert_eq!(request.at(&next.url).send().status, 202);
        stores.make_jobs_due("pay_out");
        eventually("it is paid", is_done);
        assert_eq!(
            (chain.balance(FRIEND).micros(), chain.transfers_from(chain.treasury.address()) as u64),
            (step * 1_000_000, step)
        );
        if survived {
            assert_eq!(step - 1, 8, "either side of: the request, signing, sending, and booking");
            break;
        }
    }
    chain.assert_matches(&Server::audit(&stores));
}

fn a_withdrawal_is_sent_once_whatever_the_facilitator_says(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let owner = with_credit(&chain, &world.url);
    for (before, fault) in
        ["lose_reply", "lose_request", "pending", "lie", "front_run"].into_iter().enumerate()
    {
        chain.next_settlement(fault);
        assert_eq!(owner.withdraw("1", FRIEND).send().status, 202);
        world.pass(Duration::ZERO);
        assert_eq!(
            newest(&owner).state == PayoutState::Paid,
            chain.balance(FRIEND).micros() > before as u64 * 1_000_000,
            "{fault}"
        );
        world.pass(Duration::from_secs(5));
        assert_eq!(
            (newest(&owner).state, chain.transfers_from(chain.treasury.address())),
            (PayoutState::Paid, before + 1),
            "{fault}"
        );
    }
    assert_eq!((owner.credit(), chain.balance(FRIEND)), (usdc("5"), usdc("5")));
    chain.assert_matches(&world.audit());

    chain.op("burn", json!({ "address": chain.treasury.address(), "usdc": usdc("1.5") }));
    assert!(matches!(&world.faults_in_audit()[..], [fault] if fault.contains("1.50 less than it owes")));
}

fn with_no_treasury_key_a_withdrawal_waits_for_another_machine(stack: Stack) {
    let chain = Chain::start();
    let stores = chain.stores(stack, &[("STYX_TREASURY_KEY", "")]);
    let server = Server::start(&stores, &[]);
    let owners = [(); 2].map(|()| with_credit(&chain, &server.url));
    for (owner, amount) in owners.iter().zip(["3", "4"]) {
        assert_eq!(owner.withdraw(amount, FRIEND).send().ok::<Payout>().state, PayoutState::Waiting);
    }
    // As Notepad saves it.
    let key = format!("\u{feff}# the treasury\r\n0x{}\r\n", *chain.treasury.expose_hex());
    std::fs::write(
        stores.path("cold.key"),
        key.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .unwrap();
    let elsewhere = |more: &[&str]| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_e2e-server"));
        command
            .env_clear()
            .args(["admin", "pay-withdrawals", "--url", &server.url, "--treasury-key"])
            .arg(stores.path("cold.key"));
        let output = command.args(more).output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };

    assert!(matches!(elsewhere(&[]), (true, said) if said.contains("--max-total 7.00")));
    assert_eq!(chain.balance(FRIEND), usdc("0"));
    assert!(matches!(elsewhere(&["--max-total", "5"]), (false, said) if said.contains("over --max-total")));
    assert_eq!(chain.balance(FRIEND), usdc("3"));
    for _ in 0..2 {
        assert!(elsewhere(&["--max-total", "100"]).0);
        assert_eq!(chain.balance(FRIEND), usdc("7"));
    }
    chain.assert_matches(&Server::audit(&stores));
}

fn one_that_cannot_be_paid_is_credit_again_only_when_nothing_can_land(stack: Stack) {
    let chain = Chain::start();
    let world = chain.world(stack, &[]);
    let owner = with_credit(&chain, &world.url);
    let cancel =
        || owner.post(&format!("/withdrawals/{}/cancel", newest(&owner).id)).send().ok::<Payout>().state;

    // The facilitator sits on the signed transfer, and sends it after the owner has cancelled.
    chain.next_settlement("withhold");
    owner.withdraw("4", FRIEND).send().ok::<Payout>();
    world.pass(Duration::ZERO);
    assert_eq!((cancel(), owner.credit()), (PayoutState::Cancelling, usdc("6")));
    chain.op("release", json!({}));
    world.pass(Duration::ZERO);
    assert_eq!((newest(&owner).state, owner.credit()), (PayoutState::Paid, usdc("6")));

    chain.op("blacklist", json!({ "address": FRIEND, "on": true }));
    owner.withdraw("4", FRIEND).send().ok::<Payout>();
    world.pass(Duration::ZERO);
    assert!(newest(&owner).problem.unwrap().contains("refused"));
    assert_eq!(cancel(), PayoutState::Cancelling);
    chain.mine(1, 1_000);
    world.pass(Duration::from_secs(5));
    assert_eq!((newest(&owner).state, owner.credit()), (PayoutState::Cancelled, usdc("6")));
    chain.assert_matches(&world.audit());
}

fn one_that_the_chain_drops_is_sent_again_under_its_nonce(stack: Stack) {
    let chain = Chain::start();
    let stores = chain.stores(stack, &[]);
    let server = Server::start(&stores, &[]);
    let owner = with_credit(&chain, &server.url);
    let before = chain.op("snapshot", json!({}));
    owner.withdraw("2", FRIEND).send().ok::<Payout>();
    eventually("it is paid", || newest(&owner).state == PayoutState::Paid);
    drop(server);
    chain.op("revert", before);
    chain.mine(5, 0);
    assert_eq!(chain.balance(FRIEND), usdc("0"));

    Server::refuses(&stores, &["audit"], &[("STYX_TREASURY_KEY", "")], "by hand could pay it twice");
    Server::refuses(&stores, &["audit"], &[], "sent again under its nonce");
    chain.assert_matches(&Server::audit(&stores));
    assert_eq!((chain.balance(FRIEND), chain.transfers_from(chain.treasury.address())), (usdc("2"), 1));
}

fn a_cancelled_nonce_does_not_tie_the_books_to_their_treasury(stack: Stack) {
    let chain = Chain::start();
    let stores = chain.stores(stack, &[]);
    let server = Server::start(&stores, &[]);
    let owner = with_credit(&chain, &server.url);
    chain.next_settlement("withhold");
    owner.withdraw("2", FRIEND).send().ok::<Payout>();
    eventually("it was tried", || {
        newest(&owner).problem.is_some() || stores.count("withdrawals WHERE tx_hash IS NOT NULL") > 0
    });
    drop(server);
    let seen = chain.op("seen", json!({}));
    let body = seen["bodies"].as_array().unwrap().last().unwrap();
    let nonce = &body.get("body").unwrap_or(body)["paymentPayload"]["payload"]["authorization"]["nonce"];
    chain.cancel(&chain.treasury, nonce.as_str().unwrap().parse().unwrap());

    Server::does(&stores, &["admin", "move-treasury", &Address([9; 20]).to_string()], &[]);
    assert_eq!((stores.count("withdrawals WHERE state = 'waiting'"), chain.balance(FRIEND)), (1, usdc("0")));
}

fn a_nonce_that_only_seemed_spent_holds_nothing_up_for_good(stack: Stack) {
    let chain = Chain::start();
    let stores = chain.stores(stack, &[]);
    drop(Server::start(&stores, &[]));
    Server::does(&stores, &["admin", "restored"], &[]);
    let nonce = shared_proto::ids::Bytes32::random().to_string();
    stores.change(
        sql("INSERT INTO meta (key, value) VALUES ($1, $2)").bind(format!("spent_nonce:{nonce}")).bind(nonce),
    );
    assert!(Server::does(&stores, &["audit"], &[]).contains("square again"));
}
