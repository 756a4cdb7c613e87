//! The database goes back to an older dump, while the chain and the blobs do not.

use serde_json::{Value, json};
use shared_proto::{
    api::{Payout, PayoutPage, PayoutState, ToppedUp},
    ids::Address,
    keys::SecretKey,
    x402::Offer,
};

use crate::support::{Api, Chain, Cli, Server, Stack, eventually, noise, usdc};

on_chain![
    what_was_paid_since_the_dump_is_booked_and_not_paid_again,
    nothing_is_paid_twice_even_if_nobody_says_that_it_was_restored,
    a_dump_from_before_the_treasury_moved_can_be_squared,
    a_lost_payment_goes_to_whom_it_was_for_and_a_lost_withdrawal_is_not_sent_again,
];

const FRIEND: Address = Address([7; 20]);

fn at(api: &Api, server: &Server) -> Api {
    let mut api = api.clone();
    api.url = server.url.clone();
    api.signed_in()
}

fn await_paid(owner: &Api) {
    eventually("it is paid", || {
        owner.get("/withdrawals").send().ok::<PayoutPage>().items[0].state == PayoutState::Paid
    });
}

fn withdraw(owner: &Api, amount: &str) {
    owner.withdraw(amount, FRIEND).send().ok::<Payout>();
    await_paid(owner);
}

fn what_was_paid_since_the_dump_is_booked_and_not_paid_again(stack: Stack) {
    let chain = Chain::start();
    let stores = chain.stores(stack, &[]);
    let server = Server::start(&stores, &[("STYX_TREASURY_KEY", "")]);
    let ada = Cli::new(&stores, &server.url, "ada").init("ada");
    let key = |file: &str| std::fs::read_to_string(stores.path(file)).unwrap().parse().unwrap();
    let alice = chain.funded(Api::sign_in(&server.url, key("alice.key"), key("alice.key")));
    chain.fund(key("ada/golem.key").address(), "10");
    alice.top_up(usdc("6")).paid().send().ok::<ToppedUp>();
    let put = |ada: &Cli, content: &[u8]| {
        std::fs::write(stores.path("file"), content).unwrap();
        ada.json(&["vault", "put", "file", "--ttl", "7d"])["uploaded"][0]["id"].as_str().unwrap().to_owned()
    };
    let (kept, deleted) = (noise(40_000), put(&ada, &noise(40_000)));
    let extended = put(&ada, &kept);
    let cursor = alice.get("/entries?limit=1").send().ok::<Value>()["next_cursor"].take();
    // The dump has one withdrawal that waits.
    alice.withdraw("1", FRIEND).send().ok::<Payout>();
    let credit_in_dump = alice.credit();
    drop(server);
    stores.dump();

    // Afterwards it is paid, the golem buys credit, and more is withdrawn than the dump knows of.
    let server = Server::start(&stores, &[]);
    let (alice, ada) = (at(&alice, &server), ada.with("BARDO_STYX_URL", &server.url));
    await_paid(&alice);
    ada.text(&["credit", "add", "4", "--max-spend", "4"]);
    withdraw(&alice, "2");
    withdraw(&alice, "5");
    let written = put(&ada, &kept);
    ada.text(&["vault", "extend", &extended, "--ttl", "30d"]);
    ada.text(&["owner", "delete", &deleted]);
    eventually("the deleted blob is gone", || stores.blob_keys().len() == 3);
    drop(server);

    stores.restore();
    Server::does(&stores, &["admin", "restored"], &[]);
    let server = Server::start(&stores, &[]);
    let (alice, ada) = (at(&alice, &server), ada.with("BARDO_STYX_URL", &server.url));
    assert_eq!(
        alice.get(&format!("/entries?cursor={}", cursor.as_str().unwrap())).send().outcome(),
        "409 stale_cursor"
    );
    await_paid(&alice);
    assert_eq!(alice.withdraw("2", FRIEND).send().outcome(), "503 unavailable");
    Server::refuses(&stores, &["admin", "sweep"], &[], "squared");

    // While the chain cannot be asked, the hold stays.
    chain.set_down("rpc", true);
    Server::refuses(&stores, &["audit"], &[], "payouts and sweeping wait");
    chain.set_down("rpc", false);
    let audit = Server::audit(&stores);
    assert!(
        matches!(audit["faults"].as_array().unwrap().as_slice(), [fault] if fault.to_string().contains(&deleted)),
        "{audit}"
    );
    assert!(Server::does(&stores, &["admin", "drop-lost-entries"], &[]).contains("deleted: 1"));

    assert_eq!(alice.credit(), credit_in_dump.saturating_add(usdc("4")).saturating_sub(usdc("7")));
    assert_eq!((chain.balance(FRIEND), chain.transfers_from(chain.treasury.address())), (usdc("8"), 3));
    for id in [written, extended] {
        ada.text(&["vault", "download", &id, "--output", &id]);
        assert!(std::fs::read(stores.path(&id)).unwrap() == kept);
    }
    withdraw(&alice, "1");
    assert_eq!(chain.balance(FRIEND), usdc("9"));
    chain.assert_matches(&Server::audit(&stores));
}

fn nothing_is_paid_twice_even_if_nobody_says_that_it_was_restored(stack: Stack) {
    let chain = Chain::start();
    // With this depth the scan of the chain lags, so only the nonce stands in the way.
    let stores = chain.stores(stack, &[("STYX_CONFIRMATIONS", "50")]);
    let eager = [("STYX_CONFIRMATIONS", "1")];
    let server = Server::start(&stores, &eager);
    let owner = chain.funded(Api::anonymous(&server.url)).signed_in();
    owner.top_up(usdc("5")).paid().send().ok::<ToppedUp>();
    eventually("it is confirmed", || stores.count("payments WHERE standing = 'confirmed'") == 1);
    drop(server);
    stores.dump();
    withdraw(&at(&owner, &Server::start(&stores, &eager)), "5");
    // Other owners' money would cover a second payout.
    chain.fund(chain.treasury.address(), "100");

    stores.restore();
    let server = Server::start(&stores, &[]);
    let owner = at(&owner, &server);
    assert_eq!(owner.credit(), usdc("5"));
    for amount in ["5", "4"] {
        assert_eq!(owner.withdraw(amount, FRIEND).send().outcome(), "503 unavailable");
    }
    Server::refuses(&stores, &["audit"], &[], "too few confirmations");
    chain.mine(50, 0);
    assert_eq!(Server::audit(&stores)["faults"], json!([]));
    assert_eq!(owner.withdraw("5", FRIEND).send().outcome(), "409 insufficient_credit");
    assert_eq!((owner.credit(), chain.balance(FRIEND)), (usdc("0"), usdc("5")));
}

fn a_dump_from_before_the_treasury_moved_can_be_squared(stack: Stack) {
    let (chain, next) = (Chain::start(), SecretKey::generate());
    let stores = chain.stores(stack, &[]);
    let owner = chain.funded(Api::anonymous(&Server::start(&stores, &[]).url));
    stores.dump();
    let (address, key) = (next.address().to_string(), next.expose_hex());
    let moved = [("BARDO_OWNER_ADDRESS", &*address), ("STYX_TREASURY_KEY", key.as_str())];
    let deal = |settings: &[_]| {
        let server = Server::start(&stores, settings);
        let owner = at(&owner, &server);
        owner.top_up(usdc("3")).paid().send().ok::<ToppedUp>();
        withdraw(&owner, "1");
    };
    deal(&[]);
    Server::does(&stores, &["admin", "move-treasury", &address], &[]);
    chain.op("burn", json!({ "address": chain.treasury.address() }));
    chain.fund(next.address(), "2");
    deal(&moved);

    stores.restore();
    Server::does(&stores, &["admin", "restored"], &[]);
    Server::refuses(&stores, &["admin", "move-treasury", &address], &[], "run `audit`");
    // Whether or not the old treasury is found short, the new one is read from the dump on.
    Server::refuses(&stores, &["audit"], &[], "less than it owes");
    chain.fund(chain.treasury.address(), "2");
    Server::does(&stores, &["audit"], &[]);
    Server::does(&stores, &["admin", "move-treasury", &address], &[]);
    assert!(
        Server::does(&stores, &["audit"], &moved)
            .contains("received: 6.00, earned: 0.00, paid out: 2.00, lost: 0.00, owed: 4.00")
    );
}

fn a_lost_payment_goes_to_whom_it_was_for_and_a_lost_withdrawal_is_not_sent_again(stack: Stack) {
    let chain = Chain::start();
    let stores = chain.stores(stack, &[]);
    drop(Server::start(&stores, &[]));
    stores.dump();
    let server = Server::start(&stores, &[]);
    let (giver, owner) = (chain.funded(Api::anonymous(&server.url)), Api::anonymous(&server.url).signed_in());
    giver
        .post("/credit")
        .json(&json!({ "amount": usdc("5"), "beneficiary": owner.key.address() }))
        .paid()
        .send()
        .ok::<ToppedUp>();
    let message = owner.withdrawal("2", FRIEND);
    owner.post("/withdrawals").json(&message).send().ok::<Payout>();
    await_paid(&owner);
    // Anyone can send the treasury nothing.
    let nothing = Offer { amount: usdc("0"), ..giver.top_up(usdc("1")).send().offers().remove(0) };
    chain.op("submit", json!({ "payloads": [giver.pay(&nothing).payload] }));
    drop(server);

    stores.restore();
    Server::does(&stores, &["admin", "restored"], &[]);
    chain.assert_matches(&Server::audit(&stores));
    let server = Server::start(&stores, &[]);
    let owner = at(&owner, &server);
    assert_eq!(owner.post("/withdrawals").json(&message).send().outcome(), "409 withdrawal_conflict");
    assert_eq!((owner.credit(), at(&giver, &server).credit()), (usdc("3"), usdc("0")));
}
