//! Withdrawals and statements, in the sandbox.

use std::time::Duration;

use serde_json::Value;
use shared_proto::{
    api::{Payout, PayoutState, Statement, ToppedUp},
    ids::Address,
    keys::SecretKey,
    signed::{Signable, Withdrawal},
    time::days,
    x402::Token,
};

use crate::support::{Api, Cli, Server, Stack, Stores, World, at_once, usdc};

on_both_stacks![
    only_the_wallets_signature_over_amount_and_destination_withdraws,
    racing_withdrawals_never_overdraw,
    a_statement_adds_up_as_json_and_as_csv,
];

const FRIEND: Address = Address([7; 20]);

fn only_the_wallets_signature_over_amount_and_destination_withdraws(stack: Stack) {
    let world = World::start(stack);
    world.golem("ada");
    let alice = world.api("alice.key", "alice");
    alice.top_up(usdc("5")).paid().send().ok::<ToppedUp>();
    let (good, now) = (alice.withdrawal("2", FRIEND), world.now());
    let post = |api: &Api, request: &_| api.post("/withdrawals").json(request).send();

    let changes: [&dyn Fn(&mut Withdrawal); 7] = [
        &|message| message.amount = usdc("0.999999"),
        &|message| message.to = Address([0; 20]),
        &|message| message.to = Token::BASE_SEPOLIA.address,
        &|message| message.audience = "https://elsewhere.example".into(),
        &|message| message.expiry = now,
        &|message| message.expiry = now + days(1),
        &|message| message.owner = FRIEND.into(),
    ];
    for change in changes {
        let mut message = good.message.clone();
        change(&mut message);
        assert_eq!(post(&alice, &message.sign(&alice.key)).outcome(), "400 invalid_request");
    }
    let mut redirected = good.clone();
    redirected.message.to = Address([8; 20]);
    for unsigned in [redirected, good.message.clone().sign(&alice.root().signer())] {
        assert_eq!(post(&alice, &unsigned).outcome(), "400 invalid_request");
    }
    let by_code = Api::sign_in(&world.url, alice.root().signer(), alice.key.clone());
    assert_eq!(post(&by_code, &good).outcome(), "403 forbidden");
    assert_eq!(alice.withdraw("5.000001", FRIEND).send().outcome(), "409 insufficient_credit");
    assert_eq!(alice.credit(), usdc("5"));

    let first: Payout = post(&alice, &good).ok();
    assert_eq!(alice.withdraw("1", FRIEND).send().outcome(), "409 withdrawal_conflict");
    world.pass(Duration::from_secs(600));
    let again: Payout = post(&alice, &good).ok();
    assert_eq!((again.id, again.state, alice.credit()), (first.id, PayoutState::Paid, usdc("3")));
    assert_eq!(
        alice.post(&format!("/withdrawals/{}/cancel", first.id)).send().outcome(),
        "409 withdrawal_conflict"
    );

    // One that nothing was signed for is credit again at once.
    let credit = world.credit();
    let cancelled = credit.cancel_withdrawal(credit.withdraw(usdc("3"), None).unwrap().id).unwrap();
    assert_eq!((cancelled.state, alice.credit()), (PayoutState::Cancelled, usdc("3")));
    world.assert_audit_is_clean();
}

fn racing_withdrawals_never_overdraw(stack: Stack) {
    let world = World::start(stack);
    let (owner, (other, url)) = (world.anonymous().signed_in(), world.second_server());
    owner.top_up(usdc("3")).paid().send().ok::<ToppedUp>();
    let (apps, urls) = ([world.app.clone(), other], [world.url.clone(), url]);
    let accepted = at_once(12, |number| {
        let accepted = |_: &_| {
            let status = owner.withdraw("1", FRIEND).at(&urls[number % 2]).send().status;
            assert!([202, 409].contains(&status), "{status}");
            crate::support::block_on(apps[number % 2].run_due_jobs()).unwrap();
            status == 202
        };
        (0..6).filter(accepted).count() as u64
    });
    world.pass(Duration::from_secs(61));
    let paid: u64 = accepted.iter().sum();
    assert!(paid > 0 && owner.credit().micros() == (3 - paid) * 1_000_000);
    assert_eq!(world.count("sandbox_transfers"), 1 + paid);
    world.assert_audit_is_clean();
}

fn a_statement_adds_up_as_json_and_as_csv(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    ada.top_up(usdc("4.02")).paid().send().ok::<ToppedUp>();
    let entry = ada.write("?ttl=7d", &ada.seal(b"small")).send().ok::<Value>()["id"].take();
    world.skip(Duration::from_secs(60));
    let (alice, since) = (world.api("alice.key", "alice"), world.now());
    alice.withdraw("4", FRIEND).send().ok::<Payout>();
    world.pass(Duration::ZERO);

    let first: Statement = alice.get("/statement?limit=2").send().ok();
    let second: Statement =
        alice.get(&format!("/statement?cursor={}", first.next_cursor.unwrap())).send().ok();
    let lines = [first.items, second.items].concat();
    let seen: Vec<_> = lines
        .iter()
        .map(|line| (&*line.kind, line.balance.to_string(), line.transaction.is_some()))
        .collect();
    assert_eq!(
        seen,
        [
            ("deposit", "4.02".into(), true),
            ("vault_write", "4.018999".into(), false),
            ("withdrawal", "0.018999".into(), true)
        ]
    );
    assert_eq!(
        (&entry, lines[1].golem),
        (&lines[1].reference.clone().into(), Some(ada.key.address().into()))
    );
    assert_eq!(world.credit().statement(Some(since), None).unwrap(), lines[2..]);

    let csv = String::from_utf8(alice.get("/statement").header("accept", "text/csv").send().body).unwrap();
    let amounts: Vec<_> = csv.lines().map(|row| row.split(',').nth(2).unwrap()).collect();
    assert_eq!(amounts, ["amount_usdc", "4.02", "-0.001001", "-4.00"]);
    assert_eq!(world.cli("ada").text(&["owner", "statement", "--csv"]), csv);
}

#[test]
fn an_owner_withdraws_play_money_from_the_command_line() {
    let stores = Stores::new(Stack::Embedded, &[]);
    let server = Server::start(&stores, &[]);
    let cli = Cli::new(&stores, &server.url, "ada").init("ada");
    cli.text(&["owner", "credit", "add", "5"]);
    let mistyped = Token::BASE.address.checksummed().replace("833", "838");
    cli.fails(&["owner", "withdraw", "2", "--to", &mistyped], 2, &["checksum"]);
    std::fs::write(stores.path("code"), cli.text(&["owner", "recovery-code"])).unwrap();
    cli.fails(
        &["owner", "withdraw", "2", "--recovery-code", "code", "--to", &FRIEND.to_string()],
        1,
        &["moves no money"],
    );
    assert!(cli.text(&["owner", "withdraw", "all"]).starts_with("Paid 5.00 USDC (play money)"));
    assert_eq!(cli.json(&["owner", "withdrawals"])["items"][0]["state"], "paid");
    Server::does(&stores, &["audit"], &[]);
}

#[test]
fn an_operator_may_see_what_waits_but_only_the_treasury_signs() {
    let (treasury, operator) = (SecretKey::generate(), SecretKey::generate());
    let [payee, operators] = [&treasury, &operator].map(|key| key.address().to_string());
    let world =
        World::with(Stack::Embedded, &[("BARDO_OWNER_ADDRESS", &payee), ("STYX_OPERATORS", &operators)]);
    let (owner, operator) =
        (world.anonymous().signed_in(), Api::sign_in(&world.url, operator.clone(), operator));
    owner.top_up(usdc("2")).paid().send().ok::<ToppedUp>();
    owner.withdraw("2", FRIEND).send().ok::<Payout>();
    world.pass(Duration::ZERO);
    let waiting =
        operator.get("/admin/withdrawals").send().ok::<shared_proto::api::UnsignedPayouts>().items.remove(0);
    let sign = |key: &SecretKey| {
        let signature = key.sign_digest(waiting.authorization.digest(&Token::BASE_SEPOLIA));
        let body =
            serde_json::json!({ "valid_before": waiting.authorization.valid_before, "signature": signature });
        (
            operator
                .call("PUT", &format!("/v1/styx/admin/withdrawals/{}/signature", waiting.id))
                .json(&body)
                .send()
                .status,
            signature,
        )
    };
    assert_eq!(sign(&operator.key).0, 400);
    let (status, signature) = sign(&treasury);
    assert_eq!(
        (
            status,
            world.count(&format!(
                "withdrawals WHERE signature LIKE 'v1.%' AND signature NOT LIKE '%{signature}%'"
            ))
        ),
        (200, 1)
    );
    world.pass(Duration::ZERO);
    assert_eq!(world.count("withdrawals WHERE state = 'paid' AND signature IS NULL"), 1);
}
