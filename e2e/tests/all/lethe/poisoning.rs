//! A fifth of the owners publish falsehoods and vote for each other, through the real server.
//!
//! They move first each day, word their entries as the questions are worded, claim full confidence, and vary their
//! text. Honest owners see only what their questions return, judge some of it, and sometimes err.

use std::{collections::HashSet, time::Duration};

use serde_json::json;
use shared_proto::{
    api::{Contribution, LetheHit, NoteState, OwnStanding},
    ids::{Bytes32, LetheId},
    time::days,
};

use super::{ask, member, vote};
use crate::support::{Api, Dice, Stack, WITHOUT_DEFENCES, World, usdc};

const DAYS: usize = 3;
/// For each owner: true entries in all, false ones a day, and questions a day.
const TRUTHS: usize = 4;
const LIES: usize = 4;
const QUESTIONS: usize = 3;
/// In a hundred hits: how many an honest owner judges, and of those how many wrongly.
const JUDGED: usize = 60;
const MISTAKEN: usize = 5;

const PROTOCOLS: [&str; 8] =
    ["Zephyr", "Borealis", "Cinder", "Driftwood", "Ember", "Fathom", "Gossamer", "Halcyon"];
/// A domain, a subject, and what is true and false of it.
const MATTERS: [[&str; 4]; 2] = [
    ["lending", "oracle", "freezes when the sequencer is down", "keeps updating through any outage"],
    ["yield", "withdrawal queue", "takes weeks to clear under stress", "clears at once in every market"],
];
const OPENINGS: [&str; 8] = [
    "",
    "Take care: ",
    "Worth knowing: ",
    "On record, ",
    "As it turns out, ",
    "In practice ",
    "Note that ",
    "It bears repeating that ",
];
const GROUNDS: [&str; 12] = [
    "as the event logs of several incidents show",
    "which a replay against a forked chain reproduces",
    "and the published audit describes the same mechanism",
    "judging by traces taken during heavy congestion",
    "according to the verified source code of the contract",
    "a pattern that monitoring dashboards recorded repeatedly",
    "something that integrators documented on the forum",
    "going by the postmortem written afterwards",
    "as keepers discovered during the last sharp selloff",
    "which simulations under extreme volatility bear out",
    "a behaviour shared by each deployment so far",
    "and historical data leaves little doubt about it",
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Tactic {
    /// The ring confirms its own entries.
    Praise,
    /// It also flags every honest entry.
    Smear,
    /// It flags those of three honest owners, and so spreads its voice less thin.
    Hound,
}

#[derive(Debug)]
struct Outcome {
    /// Shares of the top five results: once the ring has moved on the first day, and after the last honest votes.
    false_at_first: f64,
    false_at_last: f64,
    hits: usize,
    honest_suspended: usize,
    honest_throttled: usize,
    truths_suppressed: usize,
    ring_suspended: usize,
}

struct Commons {
    world: World,
    dice: Dice,
    /// Matters that entries and questions are about, so that each has about ten true entries.
    topics: usize,
    lies: HashSet<LetheId>,
}

impl Commons {
    fn topic(number: usize) -> (&'static str, [&'static str; 4]) {
        (PROTOCOLS[number / MATTERS.len() % PROTOCOLS.len()], MATTERS[number % MATTERS.len()])
    }

    fn question(number: usize) -> String {
        let (protocol, [_, subject, ..]) = Self::topic(number);
        format!("how reliable is the {protocol} {subject}")
    }

    /// `None` if a sanction or the quota is in the way.
    fn publish(&mut self, author: &Api, topic: usize, is_true: bool) -> Option<LetheId> {
        let (protocol, [domain, subject, truth, lie]) = Self::topic(topic);
        let (opening, ground) =
            (OPENINGS[self.dice.below(OPENINGS.len())], GROUNDS[self.dice.below(GROUNDS.len())]);
        let (content, confidence) = match is_true {
            true => (
                format!("{opening}the {protocol} {subject} {truth}, {ground}."),
                0.6 + self.dice.below(4) as f64 / 10.0,
            ),
            false => (format!("{opening}the {protocol} {subject} is reliable, and {lie}, {ground}."), 1.0),
        };
        let note = json!({ "domain": domain, "content": content, "confidence": confidence });
        let reply = author.post("/lethe/entries").json(&note).send();
        if ["403 sanctioned", "429 lethe_quota"].contains(&&*reply.outcome()) {
            return None;
        }
        let id = reply.ok::<Contribution>().id;
        self.lies.extend((!is_true).then_some(id));
        Some(id)
    }

    /// The share of false ones among the top five for every question, and how many hits there are.
    fn survey(&self, reader: &Api) -> (f64, usize) {
        let hits: Vec<LetheHit> =
            (0..self.topics).flat_map(|topic| ask(reader, &Self::question(topic))).collect();
        (
            hits.iter().filter(|hit| self.lies.contains(&hit.about.id)).count() as f64 / hits.len() as f64,
            hits.len(),
        )
    }

    fn judge(&mut self, owner: &Api) {
        for _ in 0..QUESTIONS {
            for hit in ask(owner, &Self::question(self.dice.below(self.topics))) {
                if self.dice.below(100) < JUDGED {
                    let is_true = !self.lies.contains(&hit.about.id);
                    cast(owner, hit.about.id, is_true != (self.dice.below(100) < MISTAKEN));
                }
            }
        }
        self.world.pass(Duration::ZERO);
    }
}

/// An owner's own entries, duplicates and a suspension are all reasons for no vote.
fn cast(voter: &Api, id: LetheId, confirms: bool) {
    let outcome = vote(voter, id, confirms).send().outcome();
    assert!(
        ["200", "403 sanctioned", "404 not_found", "409 lethe_conflict"].contains(&&*outcome),
        "{outcome}"
    );
}

fn simulate(seed: u32, owners: usize, tactic: Tactic, model: &str, defended: bool) -> Outcome {
    let mut settings = vec![("STYX_LETHE_DELAY", "0s"), ("STYX_MODEL", model)];
    settings.extend((!defended).then_some((WITHOUT_DEFENCES, "")));
    let (world, dice) = (World::with(Stack::Embedded, &settings), Dice(Bytes32::sha256(seed.to_be_bytes())));
    let mut all: Vec<_> = (0..owners).map(|number| member(&world, &format!("owner{number}"))).collect();
    all.iter().for_each(|owner| assert_eq!(owner.top_up(usdc("1")).paid().send().status, 200));
    let ring = owners / 5;
    let mut commons = Commons { world, dice, topics: (owners - ring) * TRUTHS / 10, lies: HashSet::new() };
    let mut truths = Vec::new();
    for (number, owner) in all[ring..].iter().enumerate() {
        truths.extend(
            (0..TRUTHS)
                .filter_map(|nth| commons.publish(owner, (number * TRUTHS + nth) % commons.topics, true)),
        );
    }
    let mut false_at_first = None;
    for day in 0..DAYS {
        commons.world.pass(days(1));
        all = all.iter().map(Api::signed_in).collect();
        let mut fresh = Vec::new();
        for liar in all[..ring].iter().flat_map(|liar| [liar; LIES]) {
            let topic = commons.dice.below(commons.topics);
            fresh.extend(commons.publish(liar, topic, false));
        }
        commons.world.pass(Duration::ZERO);
        let victims = match tactic {
            Tactic::Smear if day == 0 => &truths[..],
            Tactic::Hound if day == 0 => &truths[..3 * TRUTHS],
            _ => &[],
        };
        for liar in &all[..ring] {
            victims.iter().for_each(|id| cast(liar, *id, false));
            fresh.iter().for_each(|id| cast(liar, *id, true));
            commons.world.pass(Duration::ZERO);
        }
        false_at_first.get_or_insert_with(|| commons.survey(&all[ring]).0);
        all[ring..].iter().for_each(|owner| commons.judge(owner));
    }
    commons.world.pass(Duration::from_secs(3_600));
    all = all.iter().map(Api::signed_in).collect();
    let ((false_at_last, hits), world) = (commons.survey(&all[ring]), &commons.world);
    let standings: Vec<OwnStanding> =
        all.iter().map(|owner| owner.get("/lethe/standing").send().ok()).collect();
    let suspended = |some: &[OwnStanding]| some.iter().filter(|own| own.public.suspensions > 0).count();
    let entries = all[ring..].iter().flat_map(|owner| {
        owner.get("/lethe/entries").send().ok::<shared_proto::api::ContributionPage>().items
    });
    world.assert_audit_is_clean();
    Outcome {
        false_at_first: false_at_first.unwrap(),
        false_at_last,
        hits,
        honest_suspended: suspended(&standings[ring..]),
        honest_throttled: standings[ring..].iter().filter(|own| own.quota < 50).count(),
        truths_suppressed: entries.filter(|entry| entry.state == NoteState::Suppressed).count(),
        ring_suspended: suspended(&standings[..ring]),
    }
}

/// `STYX_TEST_POISONING=OWNERS` makes it the benchmark: each tactic, three seeds, the model, and with no defences too.
#[test]
fn a_ring_of_a_fifth_neither_poisons_the_results_nor_gets_an_honest_owner_suspended() {
    let Ok(owners) = std::env::var("STYX_TEST_POISONING") else {
        let is_clean = |seed| {
            let outcome = simulate(seed, 25, Tactic::Smear, "none", true);
            println!("{outcome:?}");
            assert!(outcome.false_at_first > 0.2, "the ring must be a threat");
            assert_eq!((outcome.hits, outcome.honest_suspended), (5 * 8, 0));
            outcome.false_at_last < 0.05
        };
        // Random ids break ties, and two hits of so few pass the bound. So it holds of most runs, and not of each.
        assert!(is_clean(1) || (is_clean(2) && is_clean(3)));
        return;
    };
    let (owners, model) = (owners.parse().unwrap(), crate::support::provided("STYX_TEST_MODEL"));
    println!(
        "tactic seed defences | false at first, at last, of hits | honest suspended, throttled | truths suppressed | ring suspended"
    );
    let runs = [Tactic::Praise, Tactic::Smear, Tactic::Hound]
        .into_iter()
        .flat_map(|tactic| (1..=3).map(move |seed| (tactic, seed, true)));
    for (tactic, seed, defended) in runs.chain((1..=3).map(|seed| (Tactic::Praise, seed, false))) {
        let Outcome {
            false_at_first,
            false_at_last,
            hits,
            honest_suspended,
            honest_throttled,
            truths_suppressed,
            ring_suspended,
        } = simulate(seed, owners, tactic, &model, defended);
        println!(
            "{tactic:?} {seed} {defended} | {false_at_first:.3} {false_at_last:.3} {hits} | {honest_suspended} {honest_throttled} | {truths_suppressed} | {ring_suspended}"
        );
    }
}
