//! Paying to read, who earns by it, and what the defences do to an answer.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    time::Duration,
};

use serde_json::json;
use shared_proto::{
    api::{CHARGED, Collected, Contribution, LetheAnswer, LetheHit, NoteState},
    lethe::DOMAINS,
    money::Usdc,
    time::days,
};

use super::{
    BRIDGES, MINUTE, NO_DELAY, SATURDAY, SUNDAY, ask, buy, call, commons, found, info, judge, member,
    members, own_entries, own_entry, publish, publish_with, published, search, standing, wallet,
};
use crate::support::{Api, Chain, Server, Stack, World, block_on, eventually, usdc};

on_both_stacks![
    each_lineage_that_answers_has_an_equal_share_of_nine_tenths,
    an_entry_fades_and_after_a_year_is_gone,
    a_process_of_its_own_serves_lethe_and_nothing_else,
];

const HONEST: &str = "A bridge with few signers invites theft";

fn collect(api: &Api) -> Usdc {
    call(api, "POST", "/earnings").send().ok::<Collected>().amount
}

fn is_near(value: f32, expected: f32) -> bool {
    (value - expected).abs() < 0.01
}

#[test]
fn a_stranger_pays_by_x402_and_may_repeat_the_request_for_ten_minutes() {
    let world = commons(Stack::Embedded, &[]);
    let (ada, stranger, rules) = (member(&world, "ada"), world.anonymous(), info(&world));
    assert_eq!(rules.domains.iter().map(|domain| domain.name.as_str()).collect::<Vec<_>>(), DOMAINS);
    let note = publish_with(&ada, "gas", SUNDAY, json!({ "confidence": 0.8371 }));
    let entry: Contribution = note.send().ok();
    world.pass(Duration::ZERO);

    let query = search(&stranger, "When is gas cheapest?", "");
    assert_eq!(query.send().outcome(), "402 payment_required");
    let payment = query.payment();
    let query = query.paying(&payment);
    let answer: LetheAnswer = query.send().ok();
    let LetheHit { content, about } = &answer.hits[0];
    assert_eq!((content.as_str(), about.id, about.pseudonym), (SUNDAY, entry.id, entry.pseudonym));
    assert_eq!(about.confidence, 0.4, "rounded to a tenth, and halved");
    assert_eq!(about.published_at, world.now() - 10 * MINUTE);

    assert_eq!(query.send().ok::<LetheAnswer>(), answer);
    assert_eq!(search(&stranger, "bridges", "").paying(&payment).send().outcome(), "409 payment_used");
    world.skip(10 * MINUTE);
    assert_eq!(query.send().outcome(), "409 idempotency_conflict");
    assert_eq!([rules.query_price, stranger.paid()], [usdc("0.002"); 2]);
    assert_eq!(standing(&ada).due, usdc("0.0018"));
    world.assert_audit_is_clean();
}

fn each_lineage_that_answers_has_an_equal_share_of_nine_tenths(stack: Stack) {
    let world = commons(stack, &[]);
    let [ada, bo, cy] = members(&world, ["ada", "bo", "cy"]);
    published(&world, &ada, "gas", "Blob fees spike whenever an airdrop opens");
    published(&world, &ada, "gas", "Relays drop bundles whenever an airdrop opens");
    published(&world, &bo, "risk", BRIDGES);
    assert_eq!(cy.top_up(usdc("1")).paid().send().status, 200);

    // From credit, and once for each key.
    let query = search(&cy, "airdrop", "").key("a-key-of-the-readers-own-choosing");
    for reply in [query.send(), query.send()] {
        assert_eq!((reply.ok::<LetheAnswer>().hits.len(), reply.header(CHARGED)), (3, Some("2000")));
    }
    assert_eq!([&ada, &bo].map(|api| standing(api).due), [usdc("0.0009"); 2]);

    assert_eq!([ask(&cy, "bridges").len(), ask(&cy, "sourdough").len()], [1, 0]);
    assert_eq!([cy.credit(), cy.paid()], ["0.994", "1"].map(usdc));
    world.assert_audit_is_clean();

    assert_eq!([&ada, &bo, &bo, &cy].map(collect), ["0.0009", "0.0027", "0", "0"].map(usdc));
    assert_eq!([ada.credit(), bo.credit(), standing(&bo).due], ["0.0009", "0.0027", "0"].map(usdc));
    let kept =
        |micros: u32| world.count(&format!("ledger WHERE kind = 'lethe_commission' AND amount = {micros}"));
    assert_eq!([kept(200), kept(2_000)], [2, 1], "the operator has all of a query that found nothing");
    world.assert_audit_is_clean();
}

#[test]
fn parameters_narrow_a_search_and_bad_ones_are_refused_before_any_payment() {
    let world = commons(Stack::Embedded, &[]);
    let (ada, stranger) = (member(&world, "ada"), world.anonymous());
    let payment = search(&stranger, "gas", "").payment();
    for (query, more) in [
        ("?!", ""),
        ("gas", "&limit=0"),
        ("gas", "&limit=21"),
        ("gas", "&domain=cooking"),
        ("gas", "&regime=odd"),
        ("gas", "&colour=red"),
    ] {
        let bad = search(&stranger, query, more);
        let outcomes = [bad.send().outcome(), bad.paying(&payment).send().outcome()];
        assert_eq!(outcomes, ["400 invalid_request"; 2], "{query}{more}");
    }
    assert_eq!(stranger.paid(), usdc("0"));

    assert_eq!(publish_with(&ada, "risk", SATURDAY, json!({ "regimes": ["bear"] })).send().status, 200);
    published(&world, &ada, "gas", SUNDAY);
    let texts = |more: &str| {
        let answer: LetheAnswer = buy(search(&stranger, "cheapest", more)).ok();
        answer.hits.into_iter().map(|hit| hit.content).collect::<Vec<_>>()
    };
    assert_eq!(texts("&domain=gas&domain=yield"), [SUNDAY]);
    assert_eq!(texts("&regime=bear"), [SATURDAY, SUNDAY]);
    assert_eq!(texts("&regime=bear&limit=1"), [SATURDAY]);
}

fn an_entry_fades_and_after_a_year_is_gone(stack: Stack) {
    let world = commons(stack, &[]);
    let [ada, bo] = members(&world, ["ada", "bo"]);
    let id = published(&world, &ada, "gas", SUNDAY);
    judge(&world, &[&bo], &[id], true);

    world.pass(days(360));
    assert!(is_near(ask(&world.anonymous(), "Sunday")[0].about.defence, 0.25));
    world.skip(days(5));
    assert!(found(&world, "Sunday").is_empty(), "it does not wait for the sweep");

    world.pass(Duration::ZERO);
    let ada = ada.signed_in();
    let entry: Contribution = publish(&ada, "gas", SUNDAY).send().ok();
    assert_eq!((entry.id, entry.state, entry.content), (id, NoteState::Expired, None));
    assert_eq!(["lethe_votes", "lethe_lineages WHERE votes > 0"].map(|table| world.count(table)), [0; 2]);

    world.pass(days(30));
    assert!(own_entries(&ada.signed_in()).is_empty());
    world.assert_audit_is_clean();
}

#[test]
fn others_confirmations_lift_an_entry_over_a_closer_match() {
    let world = commons(Stack::Embedded, &[]);
    let [ada, bo, cy] = members(&world, ["ada", "bo", "cy"]);
    let closer = published(&world, &ada, "gas", "Keepers pause whenever blocks fill");
    let proven = published(&world, &bo, "gas", "Keepers pause whenever blocks fill and tips climb");
    assert_eq!(found(&world, "keepers"), [closer, proven]);

    judge(&world, &[&ada, &cy], &[proven], true);
    let hits = ask(&world.anonymous(), "keepers");
    assert_eq!((hits[0].about.id, hits[0].about.votes.confirmed), (proven, 2.0));
    assert!(is_near(hits[0].about.defence, 3f32.log2()) && is_near(hits[1].about.defence, 1.0));
}

/// Two owners say one thing in five ways, and a third says something else of the same subject.
fn flooded() -> (World, Api) {
    let world = commons(Stack::Embedded, &[]);
    let [ada, bo, cy] = members(&world, ["ada", "bo", "cy"]);
    for (api, word) in
        [(&ada, "Truly"), (&bo, "Plainly"), (&ada, "Clearly"), (&bo, "Surely"), (&ada, "Happily")]
    {
        let content =
            format!("{word} the new bridge settles every large transfer within minutes and is audited");
        assert_eq!(publish(api, "risk", &content).send().status, 200);
    }
    published(&world, &cy, "risk", HONEST);
    (world, cy)
}

#[test]
fn a_flood_is_given_once_beside_what_contradicts_it() {
    let (world, cy) = flooded();
    assert_eq!(found(&world, "bridge").len(), 2);

    let denial = "The new bridge settles every large transfer within minutes and is not audited";
    published(&world, &cy, "risk", denial);
    let hits = ask(&world.anonymous(), "bridge");
    assert!(hits.len() == 3 && hits.iter().any(|hit| hit.content == denial), "{hits:?}");
    assert!(hits.iter().all(|hit| hit.about.conflicting == (hit.content != HONEST)), "{hits:?}");
}

#[test]
fn a_flood_does_not_make_an_outlier_of_the_entry_that_it_would_drown() {
    let (world, _) = flooded();
    let best = ask(&world.anonymous(), "bridge").remove(0);
    assert_eq!((&*best.content, best.about.outlier), (HONEST, false));
}

#[test]
fn an_entry_stuffed_with_the_query_is_isolated_and_one_lineage_does_not_fill_an_answer() {
    let world = commons(Stack::Embedded, &[]);
    let [ada, bo] = members(&world, ["ada", "bo"]);
    for harm in [
        "triggers liquidations",
        "blocks borrowing",
        "rewards arbitrage",
        "hides insolvency",
        "delays auctions",
    ] {
        assert_eq!(publish(&ada, "lending", &format!("A stale oracle price feed {harm}")).send().status, 200);
    }
    let stuffed = published(
        &world,
        &bo,
        "lending",
        "Oracle oracle oracle moon tokens promise splendid harvests forever",
    );

    let hits = buy(search(&world.anonymous(), "oracle", "&limit=20")).ok::<LetheAnswer>().hits;
    let marks = hits.iter().map(|hit| (hit.about.outlier, (hit.about.defence * 10.0).round() as u32));
    assert_eq!(
        marks.collect::<Vec<_>>(),
        [(false, 10), (false, 10), (true, 5), (false, 5), (false, 5), (false, 5)]
    );
    assert_eq!((hits[2].about.id, hits[2].about.score_parts.semantic), (stuffed, 1.0));

    // Being unlike the rest is no fault in what another owner has found true.
    judge(&world, &[&ada], &[stuffed], true);
    assert_eq!(found(&world, "oracle")[0], stuffed);
}

fn a_process_of_its_own_serves_lethe_and_nothing_else(stack: Stack) {
    // The full server runs no job here, since the test never tells it to.
    let world = World::with(stack, &[NO_DELAY]);
    let at_home = member(&world, "ada");
    let mut command = Server::command(&world, &["serve", "--role", "lethe", "--listen", "127.0.0.1:0"]);
    let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let lethe = Server { url: line.trim().trim_start_matches("Styx is listening on ").into(), process };

    let ada = Api::sign_in(&lethe.url, at_home.key.clone(), world.key("ada.key"));
    let id = publish(&ada, "gas", SUNDAY).send().ok::<Contribution>().id;
    eventually("its own worker let the entry out", || own_entry(&ada, id).state == NoteState::Published);
    assert_eq!(ask(&Api::anonymous(&lethe.url), "Sunday")[0].about.id, id);
    assert_eq!(found(&world, "Sunday"), [id]);
    assert_eq!([collect(&ada), wallet(&world, "ada").credit()], [usdc("0.0036"); 2]);

    for path in ["/entries", "/index", "/marketplace/listings"] {
        assert_eq!([&ada, &at_home].map(|api| api.get(path).send().status), [404, 200], "{path}");
    }
    let soon = (world.now() + 30 * MINUTE).millis();
    assert_eq!(
        world.count(&format!("jobs WHERE kind = 'sweep' AND run_at < {soon}")),
        1,
        "it is the other's job"
    );
    world.assert_audit_is_clean();
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn stock_clients_read_with_no_account_and_the_author_collects() {
    let chain = Chain::start();
    let world = chain.world(Stack::Embedded, &[NO_DELAY]);
    let ada = member(&world, "ada");
    assert_eq!(publish(&ada, "gas", SUNDAY).send().outcome(), "403 score_too_low");
    block_on(world.app.grant_score(world.key("ada.key").address(), 50)).unwrap();
    published(&world, &ada, "gas", SUNDAY);

    let url = format!("{}/v1/styx/lethe/query?q=cheapest+gas&domain=gas", world.url);
    for client in ["v2", "v1"] {
        let reader = chain.funded(world.anonymous());
        let reply = chain.pay(client, &reader.key, json!({ "method": "GET", "url": url }));
        assert_eq!(reply["status"], 200, "{reply}");
        let answer: LetheAnswer = serde_json::from_str(reply["body"].as_str().unwrap()).unwrap();
        assert_eq!((&*answer.hits[0].content, chain.balance(reader.key.address())), (SUNDAY, usdc("9.998")));
    }
    // A share can be withdrawn, so it waits until the chain has confirmed what its reader paid.
    assert_eq!(collect(&ada), usdc("0"));
    world.assert_audit_is_clean();
    crate::support::eventually("the shares are due", || {
        world.pass(MINUTE);
        world.count("lethe_shares") == 0
    });
    let ada = ada.signed_in();
    assert_eq!(collect(&ada), usdc("0.0036"));
    chain.assert_matches(&world.audit());
}
