//! Two servers on one PostgreSQL, Valkey and SeaweedFS.

use std::sync::atomic::{AtomicUsize, Ordering};

use shared_proto::{
    api::{Payout, PayoutState, ToppedUp, VaultEntry},
    ids::Address,
};

use crate::support::{Api, Call, Chain, Cli, Reply, Server, Stack, Valkey, at_once, eventually, noise, usdc};

const CALLERS: usize = 8;
const ROUNDS: usize = 4;
const FRIEND: Address = Address([7; 20]);

#[test]
#[ignore = "needs PostgreSQL, S3, Valkey and the local chain, which scripts/test provides"]
fn with_one_killed_under_load_nothing_happens_twice_and_nothing_is_lost() {
    let (chain, valkey) = (Chain::start(), Valkey::start());
    let stores = chain.stores(Stack::PostgresS3, &[("REDIS_URL", &valkey.url)]);
    let (doomed, survivor) = (Server::start(&stores, &[]), Server::start(&stores, &[]));
    Cli::new(&stores, &survivor.url, "ada").init("ada");
    let key = |file: &str| std::fs::read_to_string(stores.path(file)).unwrap().parse().unwrap();
    let ada = chain.funded(Api::sign_in(&survivor.url, key("ada/golem.key"), key("alice.key")));
    let alice = Api::sign_in(&survivor.url, key("alice.key"), key("alice.key"));

    // As behind a load balancer: each request goes to the doomed server first, and is repeated unchanged.
    let (sent, cut_off) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let send = |call: Call| -> Reply {
        let number = sent.fetch_add(1, Ordering::SeqCst);
        if number == CALLERS * ROUNDS * 2 {
            doomed.signal("KILL");
        }
        let mut reply = call.clone().at(&doomed.url).try_send();
        cut_off.fetch_add(
            usize::from(reply.as_ref().is_err_and(|error| !error.to_string().contains("refused"))),
            Ordering::SeqCst,
        );
        eventually("it is answered", || {
            if !reply.as_ref().is_ok_and(|reply| reply.status != 503) {
                reply = call.try_send();
            }
            reply.as_ref().is_ok_and(|reply| reply.status != 503)
        });
        reply.unwrap()
    };
    let kept = at_once(CALLERS, |caller| {
        let buyer = chain.funded(Api::anonymous(&survivor.url)).signed_in();
        let round = |round| {
            let key = |what: &str| format!("{what} {caller} {round}");
            send(buyer.top_up(usdc("1.5")).key(&key("credit")).paid()).ok::<ToppedUp>();
            let write = |what| {
                send(ada.write("?ttl=7d", &ada.seal(&noise(40_000))).key(&key(what)).paid())
                    .ok::<VaultEntry>()
            };
            let (kept, deleted) = (write("kept"), write("deleted"));
            assert_eq!(
                send(alice.call("DELETE", &format!("/v1/styx/entries/{}", deleted.id)).key(&key("delete")))
                    .status,
                204
            );
            let payout: Payout = send(buyer.withdraw("1", FRIEND)).ok();
            eventually("it is paid", || {
                // The dead server may hold the job, and this is quicker than its lease.
                stores.make_jobs_due("pay_out");
                buyer.get(&format!("/withdrawals/{}", payout.id)).send().ok::<Payout>().state
                    == PayoutState::Paid
            });
            kept
        };
        let kept: Vec<_> = (0..ROUNDS).map(round).collect();
        assert_eq!(buyer.credit().micros(), 500_000 * ROUNDS as u64);
        assert_eq!(chain.transfers_from(buyer.key.address()), ROUNDS);
        kept
    });
    assert!(cut_off.into_inner() > 0, "the kill met no request");

    stores.make_jobs_due("%");
    eventually("every job is done", || {
        stores.count("jobs WHERE kind NOT IN ('sweep', 'watch_treasury')") == 0
    });
    let each = CALLERS * ROUNDS;
    for entry in kept.iter().flatten() {
        assert_eq!(alice.get(&format!("/entries/{}/content", entry.id)).send().body.len() as u64, entry.size);
    }
    assert_eq!((stores.count("vault_entries") as usize, stores.blob_keys().len()), (each, each));
    assert_eq!(
        (chain.transfers_from(ada.key.address()), chain.transfers_from(chain.treasury.address())),
        (2 * each, each)
    );
    assert_eq!(stores.count("payments WHERE standing = 'confirmed'") as usize, 3 * each);
    assert_eq!((stores.count("ledger WHERE kind = 'payout'") as usize, ada.credit()), (each, usdc("0")));
    chain.assert_matches(&Server::audit(&stores));
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_server_that_is_asked_to_stop_finishes_the_payment_in_hand() {
    let chain = Chain::start();
    let stores = chain.stores(Stack::Embedded, &[("FACILITATOR_TIMEOUT", "5")]);
    let mut server = Server::start(&stores, &[]);
    let top_up = chain.funded(Api::anonymous(&server.url)).top_up(usdc("1")).paid();
    chain.next_settlement("hang");
    std::thread::scope(|scope| {
        let reply = scope.spawn(|| top_up.send().outcome());
        eventually("it is being settled", || stores.count("payments WHERE state <> 'claimed'") == 1);
        server.signal("TERM");
        assert_eq!(reply.join().unwrap(), "503 payment_pending");
    });
    assert!(server.process.wait().unwrap().success());
    let _next = Server::start(&stores, &[]);
    eventually("a job books it", || stores.count("ledger") == 1);
}
