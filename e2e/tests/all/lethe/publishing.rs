//! Who may publish, what, how much and when; and how an entry leaves again.

use std::{collections::HashSet, time::Duration};

use serde_json::{Value, json};
use shared_proto::{
    api::{Contribution, ContributionPage, Erased, NoteState, Retracted},
    ids::{Bytes32, EntryId},
    lethe::ReaderKey,
    time::{Timestamp, days},
};
use styx_server::backends::db::sql;

use super::{
    BRIDGES, HOUR, NO_DELAY, SATURDAY, SUNDAY, ask, call, commons, found, golem_of, info, judge, member,
    members, numbered, own_entries, own_entry, publish, publish_with, published, refused, search, standing,
    vote, wallet, withdraw,
};
use crate::support::{Api, Page, Server, Site, Stack, World, block_on, usdc};

on_both_stacks![
    an_entry_waits_one_to_six_hours_and_any_server_lets_it_out,
    the_same_words_are_one_entry_and_stay_withdrawn_unless_asked_again,
    a_source_replaces_and_retracts_what_was_drawn_from_it,
    erasing_an_account_withdraws_its_entries_and_pays_what_they_earned,
    after_a_lost_master_key_the_commons_starts_again,
];

#[test]
fn without_a_score_of_fifty_an_owner_reads_but_neither_publishes_nor_votes() {
    let world = commons(Stack::Embedded, &[("STYX_PAYMENTS", "free")]);
    let [ada, bo] = members(&world, ["ada", "bo"]);
    let grant = |score| block_on(world.app.grant_score(world.key("ada.key").address(), score)).unwrap();
    grant(49);
    refused(publish(&ada, "gas", SUNDAY), "403 score_too_low", "the owner has 49");
    assert!(standing(&ada).obstacle.unwrap().contains("identity score of 50"));

    grant(50);
    let id = published(&world, &ada, "gas", SUNDAY);
    assert_eq!((standing(&ada).obstacle, ask(&bo, "Sunday")[0].about.id), (None, id));
    assert_eq!(vote(&bo, id, true).send().outcome(), "403 score_too_low");
    let key = json!({ "public_key": ReaderKey::of(&bo.key).public_key() });
    assert_eq!(call(&bo, "PUT", "/keys").json(&key).send().outcome(), "403 score_too_low");

    // With no price to pay, strangers have no way in.
    let stranger = world.anonymous();
    assert_eq!(search(&stranger, "Sunday", "").send().outcome(), "401 unauthenticated");
    assert_eq!(search(&stranger.signed_in(), "Sunday", "").send().outcome(), "403 forbidden");

    grant(0);
    assert_eq!(publish(&ada, "gas", BRIDGES).send().outcome(), "403 score_too_low");
}

#[test]
fn an_owners_golems_share_one_quota_which_starts_again_at_midnight() {
    let world = commons(Stack::Embedded, &[("STYX_LETHE_QUOTA", "3")]);
    let [ada, bo] = members(&world, ["ada", "bo"]);
    let sibling = golem_of(&world, "ada", "ada-other");
    let [first, second, third] = [(&ada, "gas", 1), (&ada, "risk", 2), (&sibling, "yield", 3)]
        .map(|(api, domain, number)| publish(api, domain, &numbered(number)).send().ok::<Contribution>());
    assert!(first.pseudonym == second.pseudonym && first.pseudonym != third.pseudonym);
    assert_eq!(standing(&ada).public.lineage, standing(&sibling).public.lineage);

    assert_eq!(withdraw(&ada, second.id).send().status, 204);
    let over = publish(&sibling, "lending", SUNDAY).send();
    assert_eq!((&*over.outcome(), over.header("retry-after")), ("429 lethe_quota", Some("85800")));
    assert_eq!(publish(&ada, "gas", &numbered(1)).send().status, 200, "a repeat takes no room");
    assert_eq!(publish(&bo, "gas", SUNDAY).send().status, 200);
    assert_eq!((standing(&ada).quota, standing(&ada).published_today), (3, 3));

    world.skip(Duration::from_secs(85_799));
    let ada = ada.signed_in();
    assert_eq!(publish(&ada, "lending", SUNDAY).send().outcome(), "429 lethe_quota");
    world.skip(Duration::from_secs(1));
    assert_eq!(publish(&ada, "lending", SUNDAY).send().status, 200);
    assert_eq!(standing(&ada).published_today, 1);
}

fn an_entry_waits_one_to_six_hours_and_any_server_lets_it_out(stack: Stack) {
    let world = World::start(stack);
    let ([ada, bo], began) = (members(&world, ["ada", "bo"]), world.now());
    let entries = [1, 2, 3, 4, 5].map(|n| publish(&ada, "gas", &numbered(n)).send().ok::<Contribution>());
    assert!(entries.iter().all(|entry| entry.state == NoteState::Waiting && entry.published_at.is_none()));
    assert_eq!(vote(&bo, entries[0].id, true).send().outcome(), "404 not_found");
    let rows = world.rows(sql("SELECT published_at FROM lethe_entries"));
    let delays: HashSet<_> =
        rows.iter().map(|row| row.get::<Timestamp>("published_at").unwrap().since(began)).collect();
    assert!(delays.len() > 1 && delays.iter().all(|delay| (HOUR..=6 * HOUR).contains(delay)), "{delays:?}");

    // Not even a job that runs too early lets one out.
    world.skip(HOUR - Duration::from_secs(1));
    world.make_jobs_due("lethe_release");
    world.pass(Duration::ZERO);
    assert!(found(&world, "gwei").is_empty());
    world.assert_audit_is_clean();

    // Another server has nothing but the stores.
    world.skip(5 * HOUR + Duration::from_secs(1));
    let (app, url) = world.second_server();
    block_on(app.run_due_jobs()).unwrap();
    assert!(!ask(&Api::anonymous(&url), "gwei").is_empty());

    let ada = ada.signed_in();
    let page = |more: &str| call(&ada, "GET", &format!("/entries?limit=3{more}")).send();
    let first: ContributionPage = page("").ok();
    let rest: ContributionPage = page(&format!("&cursor={}", first.next_cursor.unwrap())).ok();
    assert_eq!((first.items.len(), rest.items.len(), rest.next_cursor), (3, 2, None));
    let (all, hour) = ([first.items, rest.items].concat(), world.now().seconds() / 3_600 * 3_600);
    for Contribution { id, .. } in entries {
        let entry = all.iter().find(|entry| entry.id == id).unwrap();
        let expected = (NoteState::Published, Some(Timestamp::from_seconds(hour)));
        assert_eq!((entry.state, entry.published_at), expected);
    }
}

fn the_same_words_are_one_entry_and_stay_withdrawn_unless_asked_again(stack: Stack) {
    let world = commons(stack, &[]);
    let [ada, bo] = members(&world, ["ada", "bo"]);
    let id = published(&world, &ada, "gas", SUNDAY);
    assert_eq!(published(&world, &ada, "gas", "gas is cheapest,  on sunday mornings!"), id);
    assert_eq!((own_entries(&ada).len(), standing(&ada).published_today), (1, 1));

    // Another owner's copy is not given, and earns nothing.
    let copy = published(&world, &bo, "gas", SUNDAY);
    assert_eq!((own_entry(&bo, copy).state, found(&world, "Sunday")), (NoteState::Duplicate, vec![id]));
    assert_eq!([&ada, &bo].map(|api| standing(api).due), ["0.0018", "0"].map(usdc));
    let counted = || info(&world).domains.iter().map(|domain| domain.entries).sum::<u64>();
    assert_eq!(counted(), 1);

    judge(&world, &[&bo], &[id], false);
    assert_eq!(withdraw(&bo, id).send().outcome(), "404 not_found");
    assert_eq!([(); 2].map(|()| withdraw(&ada, id).send().status), [204; 2]);
    assert_eq!(published(&world, &ada, "gas", SUNDAY), id);
    let gone = own_entry(&ada, id);
    assert_eq!((gone.state, gone.content, found(&world, "Sunday")), (NoteState::Withdrawn, None, vec![copy]));
    assert_eq!(withdraw(&bo, copy).send().status, 204);
    assert_eq!(counted(), 0);

    // It comes back with the votes that it had.
    assert_eq!(publish_with(&ada, "gas", SUNDAY, json!({ "again": true })).send().status, 200);
    world.pass(Duration::ZERO);
    assert_eq!((found(&world, "Sunday"), own_entry(&ada, id).votes.contradicted), (vec![id], 1.0));
    world.assert_audit_is_clean();
}

fn drawn(world: &World, api: &Api, source: EntryId, content: &str) -> Contribution {
    let entry = publish_with(api, "gas", content, json!({ "source": source, "again": true })).send().ok();
    world.pass(Duration::ZERO);
    entry
}

fn a_source_replaces_and_retracts_what_was_drawn_from_it(stack: Stack) {
    let world = commons(stack, &[]);
    let [ada, bo] = members(&world, ["ada", "bo"]);
    let [source, other, unused] = [(); 3].map(|()| EntryId::new(world.now()));
    let retract = |api: &Api| {
        let sources = json!({ "sources": [source, unused] });
        call(api, "POST", "/retractions").json(&sources).send().ok::<Retracted>().withdrawn
    };
    assert_eq!(retract(&ada), 0);

    let kept = drawn(&world, &ada, other, BRIDGES).id;
    let [old, new] = [SUNDAY, SATURDAY].map(|content| drawn(&world, &ada, source, content).id);
    assert_eq!((own_entry(&ada, old).state, found(&world, "cheapest")), (NoteState::Withdrawn, vec![new]));

    let unasked = publish_with(&ada, "gas", SUNDAY, json!({ "source": source })).send().ok::<Contribution>();
    assert_eq!(unasked.id, new);

    // Any of the owner's golems may retract it, and nobody else's.
    let sibling = golem_of(&world, "ada", "ada-other");
    assert_eq!([retract(&bo), retract(&sibling), retract(&ada)], [0, 1, 0]);
    assert_eq!(found(&world, "cheapest airdrop"), [kept]);
}

#[test]
fn an_edit_that_is_undone_does_not_stay_in_lethe() {
    let world = commons(Stack::Embedded, &[]);
    let (ada, source) = (member(&world, "ada"), EntryId::new(world.now()));
    let [_, edit, _] = [SUNDAY, SATURDAY, SUNDAY].map(|content| drawn(&world, &ada, source, content).id);
    assert_eq!(own_entry(&ada, edit).state, NoteState::Withdrawn);
}

#[test]
fn the_server_refuses_what_is_not_anonymous_and_says_why() {
    let world = commons(Stack::Embedded, &[]);
    let ada = member(&world, "ada");
    let [owners, golems] = [world.key("ada.key").address().checksummed(), ada.key.address().to_string()]
        .map(|address| format!("The pool {address} pays well in a calm week"));
    let seed = "Restore with velvet orbit canyon maple drift lunar pepper anchor fossil ribbon tunnel walnut";
    for (content, why) in [
        (&*owners, "the address of the owner"),
        (&*golems, "one of its golems"),
        ("Ask ada-golem why the oracle stalls at night", "a name of the owner's"),
        ("I had 48,250 USDC on Aave when utilisation hit 99%", "an exact amount"),
        (seed, "a seed phrase"),
        ("gas is high", "under 4 words"),
    ] {
        refused(publish(&ada, "risk", content), "422 not_publishable", why);
    }
    for kind in ["episode", "strategy_fragment", "dream_journal"] {
        refused(publish_with(&ada, "gas", SUNDAY, json!({ "kind": kind })), "422 not_publishable", kind);
    }
    refused(publish(&ada, "cooking", SUNDAY), "400 invalid_request", "use one of dex-lp, gas");
    refused(publish_with(&ada, "gas", SUNDAY, json!({ "confidence": 1.5 })), "400 invalid_request", "0 to 1");
    refused(publish_with(&ada, "gas", SUNDAY, json!({ "tags": ["x"] })), "400 invalid_request", "tags");
    assert_eq!((world.count("lethe_entries"), standing(&ada).published_today), (0, 0));

    // A warning needs its contract and its figures.
    let warning = "The oracle of pool 0x88e6A0c2dDD26FEeb64F039a2c41296FcB3f5640 froze for 40 minutes, and \
                   $2.1M was drained";
    published(&world, &ada, "risk", warning);
    assert_eq!(ask(&world.anonymous(), "oracle")[0].content, warning);
}

#[test]
fn a_fee_is_paid_once_and_only_for_what_is_taken() {
    let world = commons(Stack::Embedded, &[("STYX_LETHE_FEE", "0.001"), ("STYX_LETHE_QUOTA", "2")]);
    let ada = member(&world, "ada");
    let [note, late] = [SUNDAY, BRIDGES].map(|content| publish(&ada, "gas", content));
    assert_eq!(note.send().outcome(), "402 payment_required");
    let (payment, spare, late) = (note.payment(), note.payment(), late.paid());
    assert_eq!(publish(&ada, "gas", "gas is high").paying(&payment).send().outcome(), "422 not_publishable");
    assert_eq!((ada.paid(), world.count("lethe_entries")), (usdc("0"), 0));

    let calls = [note.clone().paying(&payment), note.clone().paying(&spare), note];
    let ids = calls.map(|call| call.send().ok::<Contribution>().id);
    assert_eq!((ids, ada.paid()), ([ids[0]; 3], usdc("0.001")));

    assert_eq!(ada.top_up(usdc("1")).paid().send().status, 200);
    assert_eq!(publish(&ada, "gas", SATURDAY).send().status, 200);
    assert_eq!(late.send().outcome(), "429 lethe_quota");
    assert_eq!([ada.paid(), ada.credit()], ["1.001", "0.999"].map(usdc));
    world.assert_audit_is_clean();
}

fn erasing_an_account_withdraws_its_entries_and_pays_what_they_earned(stack: Stack) {
    let world = commons(stack, &[("STYX_PRIVATE_WEBHOOKS", "1")]);
    let ([ada, bo], site) = (members(&world, ["ada", "bo"]), Site::start(|_| Page::Body(200, Vec::new())));
    let (adas, bos) = (published(&world, &ada, "gas", SUNDAY), published(&world, &bo, "gas", BRIDGES));
    judge(&world, &[&ada], &[bos], true);
    assert_eq!(found(&world, "Sunday"), [adas]);
    let key = json!({ "public_key": ReaderKey::of(&ada.key).public_key() });
    call(&ada, "PUT", "/keys").json(&key).send().ok::<Value>();
    call(&ada, "POST", "/pulse/subscriptions").json(&json!({ "url": site.url })).send().ok::<Value>();
    assert_eq!(publish(&ada, "gas", SATURDAY).send().ok::<Contribution>().state, NoteState::Waiting);

    let owner = wallet(&world, "ada");
    let path = format!("/v1/styx/account?confirm={}", owner.key.address());
    assert_eq!(owner.call("DELETE", &path).send().ok::<Erased>().credit, usdc("0.0018"));
    world.pass(days(0));
    assert_eq!(found(&world, "cheapest airdrop"), [bos]);
    assert_eq!(own_entry(&bo, bos).votes.confirmed, 1.0, "its vote stays, under its hash");
    let left = ["lethe_entries WHERE sealed IS NOT NULL", "lethe_readers", "lethe_subscriptions"];
    assert_eq!((left.map(|table| world.count(table)), site.take().len()), ([1, 0, 0], 0));
    world.assert_audit_is_clean();
}

fn after_a_lost_master_key_the_commons_starts_again(stack: Stack) {
    let world = World::with(stack, &[NO_DELAY]);
    let [ada, bo] = members(&world, ["ada", "bo"]);
    judge(&world, &[&bo], &[published(&world, &ada, "gas", SUNDAY)], true);

    world.change(sql("DELETE FROM meta WHERE key = 'master_key_check'"));
    let key = Bytes32::random().to_string();
    Server::does(&world, &["migrate"], &[("STYX_MASTER_KEY", &key)]);
    let left = ["lethe_entries", "lethe_votes", "lethe_domains WHERE epoch = 2"];
    assert_eq!(left.map(|table| world.count(table)), [0, 0, 6]);
}
