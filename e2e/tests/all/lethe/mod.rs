//! Lethe, the public commons, and the requests that a client of one's own would make of it.

mod anonymiser;
mod golems;
mod governance;
mod poisoning;
mod privacy;
mod publishing;
mod pulse;
mod reading;

use std::time::Duration;

use golem::Golem;
use serde_json::{Value, json};
use shared_proto::{
    api::{Contribution, ContributionPage, LetheAnswer, LetheHit, LetheInfo, OwnStanding, Problem},
    ids::LetheId,
    time::Timestamp,
};

use crate::support::{Api, Call, Reply, Stack, World};

pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3_600);
/// With it, an entry is out as soon as jobs run.
pub const NO_DELAY: (&str, &str) = ("STYX_LETHE_DELAY", "0s");

pub const SUNDAY: &str = "Gas is cheapest on Sunday mornings";
pub const SATURDAY: &str = "Gas is cheapest on Saturday evenings";
pub const BRIDGES: &str = "Bridges congest whenever an airdrop opens";

/// A world with no delay. It is 00:10 UTC there, so that no test meets the end of a day by chance.
pub fn commons(stack: Stack, settings: &[(&'static str, &str)]) -> World {
    let world = World::with(stack, &[settings, &[NO_DELAY]].concat());
    let midnight = Timestamp::from_seconds((world.now().seconds() / 86_400 + 1) * 86_400);
    world.skip((midnight + 10 * MINUTE).since(world.now()));
    world
}

/// Enrols a golem of that owner's, whose home is named as it is, and signs in as it.
pub fn golem_of(world: &World, owner: &str, name: &str) -> Api {
    let mut options = world.options(name);
    options.owner = Some(world.credential(owner));
    Golem::init(world.settings(name), options).unwrap();
    world.api(&format!("{name}/golem.key"), owner)
}

/// A new owner, signed in as its golem, `NAME-golem`. In a sandbox it has the score that Lethe asks for.
pub fn member(world: &World, name: &str) -> Api {
    golem_of(world, name, &format!("{name}-golem"))
}

pub fn members<const N: usize>(world: &World, names: [&str; N]) -> [Api; N] {
    names.map(|name| member(world, name))
}

/// Signed in as the owner itself.
pub fn wallet(world: &World, name: &str) -> Api {
    world.api(&format!("{name}.key"), name)
}

pub fn call(api: &Api, method: &str, path: &str) -> Call {
    api.call(method, &format!("/v1/styx/lethe{path}"))
}

/// `more` has further fields of the note.
pub fn publish_with(api: &Api, domain: &str, content: &str, more: Value) -> Call {
    let mut note = json!({ "domain": domain, "content": content, "confidence": 0.8 });
    note.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    call(api, "POST", "/entries").json(&note)
}

pub fn publish(api: &Api, domain: &str, content: &str) -> Call {
    publish_with(api, domain, content, json!({}))
}

/// Publishes, and runs the jobs that let it out.
#[track_caller]
pub fn published(world: &World, api: &Api, domain: &str, content: &str) -> LetheId {
    let id = publish(api, domain, content).send().ok::<Contribution>().id;
    world.pass(Duration::ZERO);
    id
}

/// A note for each number.
pub fn numbered(number: usize) -> String {
    format!("The base fee reached {number} gwei during the mint")
}

pub fn withdraw(api: &Api, id: LetheId) -> Call {
    call(api, "DELETE", &format!("/entries/{id}"))
}

pub fn vote(api: &Api, id: LetheId, confirms: bool) -> Call {
    let verdict = if confirms { "confirmed" } else { "contradicted" };
    call(api, "PUT", &format!("/entries/{id}/vote")).json(&json!({ "verdict": verdict }))
}

/// Each votes so on each entry, and the review follows.
#[track_caller]
pub fn judge(world: &World, voters: &[&Api], ids: &[LetheId], confirms: bool) {
    for voter in voters {
        for id in ids {
            assert_eq!(vote(voter, *id, confirms).send().outcome(), "200");
        }
    }
    world.pass(Duration::ZERO);
}

/// Sends it, and pays by x402 if credit does not.
pub fn buy(call: Call) -> Reply {
    let reply = call.send();
    if reply.status != 402 {
        return reply;
    }
    let payment = call.api.pay(&reply.offers()[0]);
    call.paying(&payment).send()
}

/// `more` is empty, or starts with `&`.
pub fn search(api: &Api, query: &str, more: &str) -> Call {
    let escaped: String = query.bytes().map(|byte| format!("%{byte:02x}")).collect();
    call(api, "GET", &format!("/query?q={escaped}{more}"))
}

#[track_caller]
pub fn ask(api: &Api, query: &str) -> Vec<LetheHit> {
    buy(search(api, query, "")).ok::<LetheAnswer>().hits
}

/// What a stranger who pays is given.
#[track_caller]
pub fn found(world: &World, query: &str) -> Vec<LetheId> {
    ask(&world.anonymous(), query).iter().map(|hit| hit.about.id).collect()
}

#[track_caller]
pub fn own_entries(api: &Api) -> Vec<Contribution> {
    call(api, "GET", "/entries").send().ok::<ContributionPage>().items
}

#[track_caller]
pub fn own_entry(api: &Api, id: LetheId) -> Contribution {
    own_entries(api).into_iter().find(|entry| entry.id == id).unwrap()
}

#[track_caller]
pub fn standing(api: &Api) -> OwnStanding {
    call(api, "GET", "/standing").send().ok()
}

pub fn info(world: &World) -> LetheInfo {
    call(&world.anonymous(), "GET", "").send().ok()
}

/// Checks that the call is refused so, and with a reason that has these words.
#[track_caller]
pub fn refused(call: Call, outcome: &str, words: &str) {
    let reply = call.send();
    assert_eq!(reply.outcome(), outcome, "{}", String::from_utf8_lossy(&reply.body));
    let Problem { detail, .. } = serde_json::from_slice(&reply.body).unwrap();
    assert!(detail.contains(words), "{detail}");
}
