//! Five siblings write at random, through partitions, kills and restores, the server's too. All must agree.

use std::collections::{BTreeMap, BTreeSet};

use golem::{Credential, ErrorKind, Golem, Init, Knowledge, Settings};
use serde_json::Value;
use shared_proto::{
    grimoire::Verdict,
    ids::{Bytes32, EntryId},
};

use crate::support::{Dice, Proxy, Server, Stack, Stores, sync};

const SIBLINGS: usize = 5;
/// Enrolled at the start, so that no restore of the server takes the roster back.
const SPARES: usize = 5;
const STEPS: usize = 120;

struct Sibling {
    golem: Golem,
    wire: Proxy,
    /// What it has written and forgotten since its last whole sync.
    written: Vec<EntryId>,
    forgotten: Vec<EntryId>,
}

fn enrol(stores: &Stores, url: &str, number: usize) -> Sibling {
    let (wire, name) = (Proxy::to(url), format!("g{number}"));
    let (mut settings, mut options) =
        (Settings::new(stores.path(&name), stores.path("owner-dir")), Init::default());
    (settings.url, settings.model.name) = (Some(wire.url.clone()), Some("none".into()));
    (options.name, options.owner) = (name.parse().ok(), Some(Credential::KeyFile(stores.path("alice.key"))));
    Sibling {
        golem: Golem::init(settings, options).unwrap().0,
        wire,
        written: Vec::new(),
        forgotten: Vec::new(),
    }
}

/// All that siblings must agree on. Provenance and its discount are each reader's own.
fn state(golem: &Golem) -> BTreeMap<EntryId, String> {
    let mut lines = Vec::new();
    golem.export(&mut lines).unwrap();
    let entry = |line: &str| {
        let entry: Value = serde_json::from_str(line).unwrap();
        let id = entry["id"].as_str().unwrap().parse().unwrap();
        (id, format!("{} {} {:?}", entry["content"], entry["tags"], golem.history(id).unwrap()))
    };
    String::from_utf8(lines).unwrap().lines().map(entry).collect()
}

fn run(seed: u8) {
    let (stores, mut dice) = (Stores::new(Stack::Embedded, &[]), Dice(Bytes32([seed; 32])));
    let mut server = Some(Server::start(&stores, &[]));
    let mut all: Vec<_> =
        (0..SIBLINGS + SPARES).map(|number| enrol(&stores, &server.as_ref().unwrap().url, number)).collect();
    // The model: what Styx has acknowledged, what it had when it was dumped, and what anyone ever forgot.
    let (mut acknowledged, mut dumped, mut ever_forgotten) =
        (<[BTreeSet<EntryId>; 2]>::default(), None, BTreeSet::new());
    for step in 0..STEPS {
        if step % 30 == 20 {
            drop(server.take());
            match dumped.clone() {
                None => {
                    stores.dump();
                    dumped = Some(acknowledged.clone());
                }
                Some(then) => {
                    stores.restore();
                    acknowledged = then;
                    if dice.below(2) == 0 {
                        Server::does(&stores, &["admin", "restored"], &[]);
                    }
                }
            }
            let url = &server.insert(Server::start(&stores, &[])).url;
            all.iter().for_each(|sibling| sibling.wire.redirect(url));
        }
        let (place, roll) = (dice.below(SIBLINGS), dice.below(100));
        let has_spare = all.len() > SIBLINGS;
        let Sibling { golem, wire, written, forgotten } = &mut all[place];
        let ids: Vec<_> = state(golem).into_keys().collect();
        match (roll, ids.get(dice.below(ids.len().max(1))).copied()) {
            (0..8, Some(id)) => {
                drop(golem.edit(id, "", |entry| entry.content = format!("edit {step}")).unwrap())
            }
            (8..14, Some(id)) => {
                drop(golem.edit(id, "", |entry| entry.confidence = step as f64 / STEPS as f64).unwrap())
            }
            (14..22, Some(id)) => {
                golem.validate(id, [Verdict::Confirmed, Verdict::Contradicted][roll % 2], None).unwrap()
            }
            (22..28, Some(id)) => {
                golem.forget(id).unwrap();
                forgotten.push(id);
                ever_forgotten.insert(id);
            }
            (0..48, _) => written.push(golem.remember(Knowledge::new(format!("fact {step}"))).unwrap().id),
            (48..60, _) => {
                wire.set_down(roll < 51);
                // An upload arrives, and its acknowledgement does not.
                wire.cut_replies_at((51..54).contains(&roll).then_some("styx-charged"));
            }
            (60..65, _) if has_spare => {
                let victim = all.swap_remove(place);
                if let Err(error) = all[place].golem.restore(victim.golem.name(), None) {
                    assert_eq!(error.kind(), ErrorKind::NotFound, "{error}");
                }
            }
            _ => match golem.sync(None).unwrap().delivery.obstacle {
                Some(error) => assert_eq!(error.kind(), ErrorKind::Unreachable, "{error}"),
                None => {
                    acknowledged[0].extend(written.drain(..));
                    acknowledged[1].extend(forgotten.drain(..));
                }
            },
        }
    }
    all.truncate(SIBLINGS);
    let [mut kept, mut gone] = acknowledged;
    for sibling in &all {
        kept.extend(state(&sibling.golem).into_keys());
        gone.extend(&sibling.forgotten);
        sibling.wire.set_down(false);
        sibling.wire.cut_replies_at(None);
    }
    all.iter().chain(&all).for_each(|sibling| drop(sync(&sibling.golem)));
    let agreed = state(&all[0].golem);
    for sibling in &all {
        assert_eq!(state(&sibling.golem), agreed, "seed {seed}");
    }
    assert!(
        kept.difference(&ever_forgotten).all(|id| agreed.contains_key(id))
            && gone.iter().all(|id| !agreed.contains_key(id)),
        "seed {seed}"
    );
    assert!(agreed.len() > 5 && all.iter().all(|sibling| sync(&sibling.golem).sent == 0), "seed {seed}");
}

/// `STYX_TEST_SEEDS` asks for more.
#[test]
fn five_siblings_converge() {
    (1..=std::env::var("STYX_TEST_SEEDS").map_or(2, |count| count.parse().unwrap())).for_each(run);
}
