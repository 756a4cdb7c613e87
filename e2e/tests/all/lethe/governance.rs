//! Votes and what follows from them, arbiters, proposals, new domains, and the log of it all.

use std::{ops::Range, time::Duration};

use golem::{Farewell, Golem};
use serde_json::{Value, json};
use shared_proto::{
    api::{
        Appeal, AppealPage, AppealState, Contribution, Domain, LineageStanding, Measure, ModerationLog,
        NoteState, Proposal, ProposalPage, ProposalState, ReputationTier, Sanction, Tally,
    },
    ids::{AppealId, LetheId},
    keys::SecretKey,
    time::days,
};

use super::{
    BRIDGES, SATURDAY, SUNDAY, ask, buy, call, commons, found, golem_of, info, judge, members, numbered,
    own_entry, publish, publish_with, published, refused, standing, vote, wallet,
};
use crate::support::{Api, Call, Stack, World, block_on, usdc};

on_both_stacks![
    two_owners_suppress_an_entry_and_a_changed_vote_restores_it,
    the_five_sanctions_come_in_order_and_none_takes_reading_away,
    an_arbiter_other_than_its_author_decides_an_entrys_appeal,
    an_arbiter_suspends_a_throttled_lineage_and_an_upheld_appeal_undoes_it,
    a_proposal_with_a_quorum_and_a_majority_changes_a_domains_rules,
    a_trusted_owner_opens_up_to_three_domains,
];

const CONFLICT: &str = "409 lethe_conflict";

/// A commons, and its operator.
fn governed(stack: Stack) -> (World, Api) {
    let key = SecretKey::generate();
    let world = commons(stack, &[("STYX_OPERATORS", &key.address().to_string())]);
    let operator = Api::sign_in(&world.url, key.clone(), key);
    (world, operator)
}

fn many(world: &World, api: &Api, numbers: Range<usize>) -> Vec<LetheId> {
    let ids = numbers.map(|n| publish(api, "gas", &numbered(n)).send().ok::<Contribution>().id).collect();
    world.pass(Duration::ZERO);
    ids
}

/// `query` is empty, or starts with `?`.
fn log(world: &World, query: &str) -> ModerationLog {
    call(&world.anonymous(), "GET", &format!("/log{query}")).send().ok()
}

/// What befell a lineage as a whole, oldest first.
fn befell(world: &World, api: &Api) -> Vec<Measure> {
    let lines = log(world, &format!("?limit=200&lineage={}", standing(api).public.lineage)).items;
    lines.iter().rev().filter(|line| line.entry.is_none()).map(|line| line.measure).collect()
}

fn appeal(api: &Api, entry: Option<LetheId>) -> Call {
    call(api, "POST", "/appeals")
        .json(&json!({ "entry": entry, "text": "The votes against it are mistaken" }))
}

fn rule(api: &Api, id: AppealId, upheld: bool) -> Call {
    let ruling = json!({ "upheld": upheld, "reason": "I read the evidence" });
    call(api, "POST", &format!("/appeals/{id}/ruling")).json(&ruling)
}

fn remove(api: &Api, id: LetheId) -> Call {
    call(api, "POST", &format!("/entries/{id}/removal")).json(&json!({ "reason": "It exposes a person" }))
}

fn two_owners_suppress_an_entry_and_a_changed_vote_restores_it(stack: Stack) {
    let world = commons(stack, &[]);
    let [ada, bo, cy] = members(&world, ["ada", "bo", "cy"]);
    let id = published(&world, &ada, "gas", SUNDAY);
    for own in [&ada, &wallet(&world, "ada")] {
        refused(vote(own, id, true), CONFLICT, "its own lineage");
    }
    for voter in [&bo, &bo, &golem_of(&world, "bo", "bo-other"), &wallet(&world, "bo")] {
        assert_eq!(vote(voter, id, false).send().ok::<Tally>(), Tally { confirmed: 0.0, contradicted: 1.0 });
    }
    world.pass(Duration::ZERO);
    assert_eq!(found(&world, "Sunday"), [id], "one owner is not enough");

    let flag = |verdict: &str| vote(&cy, id, false).json(&json!({ "verdict": verdict, "flag": "outdated" }));
    assert_eq!([flag("confirmed").send().status, flag("contradicted").send().status], [400, 200]);
    assert!(found(&world, "Sunday").is_empty(), "it does not wait for the review");
    world.pass(Duration::ZERO);
    assert_eq!(own_entry(&ada, id).state, NoteState::Suppressed);

    judge(&world, &[&bo], &[id], true);
    let entry = own_entry(&ada, id);
    assert_eq!(
        (entry.state, entry.votes),
        (NoteState::Published, Tally { confirmed: 1.0, contradicted: 1.0 })
    );
    assert_eq!(found(&world, "Sunday"), [id]);

    let newest = log(&world, "?limit=2");
    let oldest = log(&world, &format!("?cursor={}", newest.next_cursor.unwrap()));
    let (lines, lineage) = ([newest.items, oldest.items].concat(), standing(&ada).public.lineage);
    assert_eq!(
        lines.iter().map(|line| line.measure).collect::<Vec<_>>(),
        [Measure::Restored, Measure::Suppressed, Measure::Flagged, Measure::Flagged]
    );
    assert_eq!((&*lines[2].detail, &*lines[3].detail), ("outdated", "wrong"));
    assert!(lines.iter().all(|line| (line.entry, line.lineage) == (Some(id), Some(lineage))));
    assert!(lines.iter().all(|line| line.at.seconds() % 3_600 == 0));
}

fn the_five_sanctions_come_in_order_and_none_takes_reading_away(stack: Stack) {
    let (world, operator) = governed(stack);
    let [ada, bo, cy] = members(&world, ["ada", "bo", "cy"]);
    let (bos, ids) = (published(&world, &bo, "gas", BRIDGES), many(&world, &ada, 1..7));
    let state = |ada: &Api| {
        assert_eq!(ask(ada, "airdrop").len(), 1);
        let own = standing(ada);
        (own.public.sanction, own.quota)
    };
    judge(&world, &[&bo, &cy], &ids[..2], false);
    assert_eq!(state(&ada), (None, 50), "four votes are too few");
    judge(&world, &[&bo, &cy], &ids[2..], true);
    assert_eq!(state(&ada), (Some(Sanction::Warning), 50));
    judge(&world, &[&bo], &ids[..1], true);
    assert_eq!(state(&ada), (None, 50));
    judge(&world, &[&bo, &cy], &ids[..3], false);
    assert_eq!(state(&ada), (Some(Sanction::Throttle), 5));
    refused(publish(&ada, "gas", SUNDAY), "429 lethe_quota", "5 entries a day");

    judge(&world, &[&bo, &cy], &ids[3..4], false);
    let id = appeal(&ada, None).send().ok::<Appeal>().id;
    assert_eq!(rule(&operator, id, false).send().ok::<Appeal>().state, AppealState::Rejected);
    assert_eq!(state(&ada), (Some(Sanction::Suspension), 0));
    refused(publish(&ada, "gas", SUNDAY), "403 sanctioned", "suspended until");
    refused(vote(&ada, bos, true), "403 sanctioned", "suspended until");

    let a_week_later = || {
        world.pass(days(7));
        [&ada, &bo, &cy].map(Api::signed_in)
    };
    let [ada, bo, cy] = a_week_later();
    assert_eq!(state(&ada), (None, 50));
    judge(&world, &[&bo, &cy], &many(&world, &ada, 7..12), false);
    assert_eq!(state(&ada), (Some(Sanction::Suspension), 0));

    let [ada, bo, cy] = a_week_later();
    assert_eq!(state(&ada), (Some(Sanction::Demotion), 5));
    assert!(standing(&ada).reputation.tier <= ReputationTier::Basic);
    refused(vote(&ada, bos, true), "403 sanctioned", "has no vote");
    judge(&world, &[&bo, &cy], &many(&world, &ada, 12..17), false);

    let [ada, ..] = a_week_later();
    assert_eq!(state(&ada), (Some(Sanction::Exclusion), 0));
    refused(publish(&ada, "gas", SUNDAY), "403 sanctioned", "excluded");
    use Measure::*;
    assert_eq!(
        befell(&world, &ada),
        [Warned, Lifted, Throttled, Suspended, Appealed, AppealRejected, Demoted, Excluded]
    );
    world.assert_audit_is_clean();
}

#[test]
fn what_a_golem_publishes_on_its_deathbed_weighs_half_as_much_again() {
    let world = commons(Stack::Embedded, &[]);
    let [ada, bo, cy] = members(&world, ["ada", "bo", "cy"]);
    Golem::open(world.settings("ada-golem")).unwrap().die(Farewell::new("age"), Default::default()).unwrap();
    let ids = [published(&world, &ada, "gas", SUNDAY), published(&world, &bo, "gas", BRIDGES)];
    judge(&world, &[&cy], &ids, true);

    for (query, bloodstain, weight) in [("Sunday", true, 1.5), ("airdrop", false, 1.0)] {
        let about = ask(&cy, query).remove(0).about;
        let path = format!("/lineages/{}", about.lineage);
        let record: LineageStanding = call(&world.anonymous(), "GET", &path).send().ok();
        assert_eq!(about.bloodstain, bloodstain);
        // The mean of a beta distribution that began at 1 and 1.
        assert!((record.content - (1.0 + weight) / (2.0 + weight)).abs() < 1e-3, "{record:?}");
    }
    world.skip(days(2));
    assert!(!publish(&ada.signed_in(), "gas", SATURDAY).send().ok::<Contribution>().bloodstain);
}

fn an_arbiter_other_than_its_author_decides_an_entrys_appeal(stack: Stack) {
    let world = commons(stack, &[]);
    let [ada, bo, cy] = members(&world, ["ada", "bo", "cy"]);
    let [sound, unsound] = [SUNDAY, BRIDGES].map(|content| published(&world, &ada, "gas", content));
    refused(appeal(&ada, Some(sound)), CONFLICT, "not suppressed");
    judge(&world, &[&bo, &cy], &[sound, unsound], false);
    refused(appeal(&ada, None), CONFLICT, "no sanction");
    assert_eq!(appeal(&bo, Some(sound)).send().outcome(), "404 not_found");
    let signed = json!({ "entry": sound, "text": "Please believe ada-golem about this" });
    refused(appeal(&ada, None).json(&signed), "422 not_publishable", "not anonymous");
    let [first, second] = [sound, unsound].map(|id| appeal(&ada, Some(id)).send().ok::<Appeal>());
    assert_eq!(first.evidence[0].content.as_deref(), Some(SUNDAY));
    refused(appeal(&ada, Some(sound)), CONFLICT, "already");

    // Both are Sovereigns, and so arbiters, but only by their wallets.
    let [author, arbiter, voter] = ["ada", "cy", "bo"].map(|name| wallet(&world, name));
    for sovereign in [&author, &arbiter] {
        block_on(world.app.grant_score(sovereign.key.address(), 500)).unwrap();
    }
    let list = |api: &Api, query: &str| call(api, "GET", &format!("/appeals{query}")).send();
    let to_decide = |api: &Api| list(api, "?to_decide=true").ok::<AppealPage>().items.len();
    assert_eq!(
        (to_decide(&author), to_decide(&arbiter), list(&voter, "?to_decide=true").status),
        (0, 2, 403)
    );
    assert_eq!([&author, &voter, &cy].map(|api| rule(api, first.id, true).send().status), [403; 3]);

    assert_eq!(rule(&arbiter, first.id, true).send().status, 200);
    assert_eq!(rule(&arbiter, second.id, false).send().status, 200);
    refused(rule(&arbiter, second.id, true), CONFLICT, "has been decided");
    world.pass(Duration::ZERO);
    let states: Vec<_> = list(&ada, "").ok::<AppealPage>().items.iter().map(|appeal| appeal.state).collect();
    assert_eq!(states, [AppealState::Rejected, AppealState::Upheld]);
    assert_eq!(found(&world, "Sunday airdrop"), [sound]);
    assert_eq!(own_entry(&ada, sound).state, NoteState::Published);
}

fn an_arbiter_suspends_a_throttled_lineage_and_an_upheld_appeal_undoes_it(stack: Stack) {
    let (world, operator) = governed(stack);
    let [ada, bo, cy] = members(&world, ["ada", "bo", "cy"]);
    let (bos, ids) = (published(&world, &bo, "gas", BRIDGES), many(&world, &ada, 1..6));
    let unproven = published(&world, &ada, "gas", SUNDAY);
    let path = format!("/lineages/{}/suspension", standing(&ada).public.lineage);
    let suspend =
        |api: &Api| call(api, "POST", &path).json(&json!({ "reason": "Its entries mislead readers" }));
    refused(suspend(&operator), CONFLICT, "throttled");
    judge(&world, &[&ada], &[bos], true);
    judge(&world, &[&bo, &cy], &ids[..2], false);
    judge(&world, &[&bo, &cy], &ids[2..], true);

    // A suspension voids its votes, and bars what nobody has confirmed.
    let effects = || (own_entry(&bo, bos).votes.confirmed, found(&world, "Sunday"));
    assert_eq!(suspend(&wallet(&world, "bo")).send().outcome(), "403 forbidden");
    assert_eq!(suspend(&operator).send().ok::<LineageStanding>().sanction, Some(Sanction::Suspension));
    assert_eq!(effects(), (0.0, vec![]));

    let appealed: Appeal = appeal(&ada, None).send().ok();
    assert_eq!(appealed.evidence.len(), 2);
    assert_eq!(rule(&operator, appealed.id, true).send().ok::<Appeal>().state, AppealState::Upheld);
    world.pass(Duration::ZERO);
    let record = standing(&ada).public;
    assert_eq!((record.sanction, record.suspensions, record.contradicted), (None, 0, 0));
    assert_eq!(effects(), (1.0, vec![unproven]));
    assert_eq!(publish(&ada, "gas", SATURDAY).send().status, 200);
    use Measure::*;
    assert_eq!(befell(&world, &ada), [Throttled, Suspended, Appealed, AppealUpheld]);
}

#[test]
fn what_an_arbiter_removes_comes_back_from_nobody() {
    let (world, operator) = governed(Stack::Embedded);
    let [ada, bo] = members(&world, ["ada", "bo"]);
    let id = published(&world, &ada, "gas", SUNDAY);
    assert_eq!(
        [&wallet(&world, "bo"), &operator, &operator].map(|api| remove(api, id).send().status),
        [403, 204, 404]
    );
    let (entry, line) = (own_entry(&ada, id), log(&world, "").items.remove(0));
    assert_eq!((entry.state, entry.content), (NoteState::Removed, None));
    assert_eq!(
        (line.measure, line.entry, &*line.detail),
        (Measure::Removed, Some(id), "It exposes a person")
    );

    let again = |ada: &Api| publish_with(ada, "gas", SUNDAY, json!({ "again": true }));
    refused(again(&ada), "422 not_publishable", "an arbiter removed");
    refused(publish(&ada, "risk", SUNDAY), "422 not_publishable", "an arbiter removed");
    published(&world, &bo, "yield", SUNDAY);
    assert!(found(&world, "Sunday").is_empty());

    // Its removal is for good, and does not expire as the entry would have.
    world.pass(days(400));
    refused(again(&ada.signed_in()), "422 not_publishable", "an arbiter removed");
}

fn a_proposal_with_a_quorum_and_a_majority_changes_a_domains_rules(stack: Stack) {
    let world = commons(stack, &[("STYX_LETHE_MIN_QUOTA", "1")]);
    let [ada, bo, cy, di] = members(&world, ["ada", "bo", "cy", "di"]);
    let propose = |api: &Api, domain: &str, mut terms: Value| {
        (terms["domain"], terms["reason"]) = (domain.into(), "Too many notes drown the useful ones".into());
        call(api, "POST", "/proposals").json(&terms)
    };
    for terms in [json!({ "quota": 0 }), json!({ "quota": 51 }), json!({ "fee": usdc("0.010001") })] {
        refused(propose(&ada, "gas", terms), "400 invalid_request", "quotas from 1 to 50");
    }
    refused(propose(&ada, "gas", json!({})), "400 invalid_request", "a quota, a fee or both");
    let terms = json!({ "quota": 1, "fee": usdc("0.001") });
    let [carried, tied, lonely] = [(&ada, "gas"), (&bo, "risk"), (&cy, "yield")]
        .map(|(api, domain)| propose(api, domain, terms.clone()).send().ok::<Proposal>());
    refused(propose(&ada, "lending", terms), CONFLICT, "one at a time");
    assert_eq!((lonely.yes, lonely.ballot), (1, Some(true)));

    let cast = |api: &Api, on: &Proposal, yes: bool| {
        call(api, "PUT", &format!("/proposals/{}/ballot", on.id))
            .json(&json!({ "yes": yes }))
            .send()
            .outcome()
    };
    for (api, on, yes) in [(&bo, &carried, false), (&bo, &carried, true), (&cy, &carried, false)] {
        assert_eq!(cast(api, on, yes), "200");
    }
    assert_eq!([cast(&ada, &tied, true), cast(&cy, &tied, false), cast(&di, &tied, false)], ["200"; 3]);
    assert_eq!((info(&world).members, info(&world).quorum), (4, 2));

    world.skip(days(3));
    let ada = ada.signed_in();
    assert_eq!(cast(&ada, &lonely, true), CONFLICT);
    world.pass(Duration::ZERO);
    let page: ProposalPage = call(&ada, "GET", "/proposals").send().ok();
    use ProposalState::*;
    assert_eq!(
        page.items.iter().map(|item| (item.state, item.yes, item.no, item.ballot)).collect::<Vec<_>>(),
        [(Failed, 1, 0, None), (Failed, 2, 2, Some(true)), (Passed, 2, 1, Some(true))]
    );
    let passed = log(&world, "").items.into_iter().filter(|line| line.measure == Measure::ProposalPassed);
    assert_eq!(passed.map(|line| line.domain).collect::<Vec<_>>(), [Some(carried.domain)]);

    // Only gas has the new rules.
    assert_eq!(buy(publish(&ada, "gas", SUNDAY)).status, 200);
    refused(publish(&ada, "gas", SATURDAY), "429 lethe_quota", "gas takes 1");
    assert_eq!([SATURDAY, BRIDGES].map(|content| publish(&ada, "risk", content).send().status), [200; 2]);
    assert_eq!(ada.paid(), usdc("0.001"));
    world.assert_audit_is_clean();
}

fn a_trusted_owner_opens_up_to_three_domains(stack: Stack) {
    let world = commons(stack, &[]);
    let [ada, bo] = members(&world, ["ada", "bo"]);
    let open = |name: &str| {
        call(&ada, "POST", "/domains")
            .json(&json!({ "name": name, "description": "Bridges and their delays" }))
    };
    refused(open("bridges"), "403 score_too_low", "Trusted");
    block_on(world.app.grant_score(world.key("ada.key").address(), 100)).unwrap();
    let opened: Domain = open("bridges").send().ok();
    assert_eq!(info(&world).domains.last(), Some(&opened));
    let line = log(&world, "").items.remove(0);
    assert_eq!((line.measure, line.domain, line.lineage), (Measure::DomainOpened, Some(opened.name), None));

    let id = published(&world, &bo, "bridges", BRIDGES);
    assert_eq!(found(&world, "airdrop"), [id]);
    refused(open("gas"), CONFLICT, "already");
    assert_eq!(["oracles", "options", "perps"].map(|name| open(name).send().status), [200, 200, 409]);
}
