//! Each parser of what others write, on spoilt input. None may panic, and what one takes must be sound.

mod mutator;

use std::{fs, io::Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use golem::Golem;
use mutator::Mutator;
use serde_json::json;
use shared_proto::{
    api::VaultEntry,
    grimoire::Verdict,
    keys::Keyring,
    sealed::{ObjectType, Opener},
    x402,
};

use crate::support::{Api, Stack, World, learn, usdc};

fn keys(api: &Api, world: &World) -> Keyring {
    api.root().keyring(world.key("alice.key").address().into(), 1)
}

fn open(sealed: &[u8], keys: &Keyring) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    Opener::new(sealed, keys).ok()?.read_to_end(&mut content).ok().map(|_| content)
}

#[test]
fn a_spoilt_sealed_object_is_refused_or_says_the_same() {
    let (world, mut mutator) = (World::start(Stack::Embedded), Mutator::new("sealed"));
    let api = world.golem_api("ada");
    let (sound, keys) = (api.seal(b"Gas is cheapest at dawn"), keys(&api, &world));
    for round in Mutator::rounds(1_000) {
        let opened = open(&mutator.spoil(&sound), &keys);
        assert!(opened.is_none_or(|content| content == b"Gas is cheapest at dawn"), "round {round}");
    }
}

#[test]
fn a_spoilt_bundle_restores_whole_or_not_at_all() {
    let (world, mut mutator) =
        (World::with(Stack::Embedded, &[("STYX_PAYMENTS", "free")]), Mutator::new("bundle"));
    let ada = world.golem("ada");
    let id = learn(
        &ada,
        json!({ "content": "The pool froze", "kind": "episode", "episode": { "outcome": { "pnl": -2 } } }),
    );
    ada.validate(id, Verdict::Confirmed, None).unwrap();
    ada.record_outcome(id, true, Some(1.5)).unwrap();
    ada.edit(id, "it held", |knowledge| knowledge.confidence = 0.9).unwrap();
    ada.forget(learn(&ada, json!({ "content": "A slip" }))).unwrap();
    let api = world.api("ada/golem.key", "alice");
    let sound =
        open(&world.sealed(world.learn_and_back_up(&ada, "Gas is cheap").id), &keys(&api, &world)).unwrap();

    drop(world.golem("blank"));
    for round in Mutator::rounds(60) {
        let sealed = api
            .seal_with(&api.root(), &mutator.spoil(&sound), |header| header.object_type = ObjectType::Bundle);
        let entry: VaultEntry = api.write("", &sealed).send().ok();
        let _ = fs::remove_dir_all(world.path("twin"));
        fs::create_dir(world.path("twin")).unwrap();
        for file in fs::read_dir(world.path("blank")).unwrap().flatten().filter(|file| file.path().is_file())
        {
            fs::copy(file.path(), world.path("twin").join(file.file_name())).unwrap();
        }
        let twin = Golem::open(world.settings("twin")).unwrap();
        let entries = twin.restore(ada.name(), Some(entry.id)).map_or(0, |restored| restored.entries);
        assert_eq!(world.export(&twin).lines().count() as u64, entries, "round {round}");
        twin.recall("pool", 5).unwrap();
        let _ = twin.history(id);
        learn(&twin, json!({ "content": "Life goes on" }));
    }
}

#[test]
fn a_spoilt_payment_is_no_fault_of_the_server_and_buys_only_what_it_pays() {
    let (world, mut mutator) = (World::start(Stack::Embedded), Mutator::new("payment"));
    let api = world.golem_api("ada");
    let top_up = api.top_up(usdc("0.01"));
    for round in Mutator::rounds(100) {
        let header = BASE64_STANDARD.encode(mutator.spoil(&serde_json::to_vec(&top_up.payment()).unwrap()));
        let reply = top_up.clone().header(x402::PAYMENT_SIGNATURE, &header).send();
        assert!(reply.status < 500, "round {round}: {}", reply.outcome());
    }
    assert_eq!(api.credit(), api.paid());
    world.assert_audit_is_clean();
}

#[test]
fn a_spoilt_import_adds_all_that_it_says_or_nothing() {
    let (world, mut mutator) = (World::start(Stack::Embedded), Mutator::new("import"));
    let row = r#"{"content":"Gas","kind":"warning","confidence":0.5,"created_at":"2026-03-09","tags":["a"],"metadata":{"n":1}}"#;
    let samples = [
        ("a.jsonl", format!("{row}\n{row}")),
        ("a.json", format!(r#"{{"results":[{row},"Fees"],"next":null}}"#)),
        ("a.csv", "Notes\ncontent;confidence;date\n\"Gas, \"\"é\"\"\nand more\";0,5;9 March 2026 2:23 PM\nFees;50%;31/1/26".into()),
        ("a.md", format!("---\ntags: [a, 'b']\n---\n# Pools\n1. Deep\n   - é\n- Gas\n  <!-- golem {row} -->\n## Why\nSo.")),
    ];
    let (ada, mut imported) = (world.golem("ada"), 0);
    for (_, (name, sound)) in Mutator::rounds(400).zip(samples.iter().cycle()) {
        fs::write(world.path(name), mutator.spoil(sound.as_bytes())).unwrap();
        imported += ada.import(&world.path(name)).map_or(0, |report| report.imported);
    }
    assert!(imported > 0);
    assert_eq!(world.export(&ada).lines().count() as u64, imported);
}

/// A V2 pair's Sync and Swap, and a V3 pool's Mint, Swap and Burn, in each of three blocks.
fn logs() -> String {
    let word = |number: &u128| format!("{number:064x}");
    let (price, much) = (1 << 96, 10_u128.pow(18));
    type Event<'a> = (u8, &'a str, &'a [u128], &'a [u128]);
    let events: [Event; 5] = [
        (2, "1c411e9a96e071241c2f21f7726b17ae89e3cab4c78be50e062b03a9fffbbad1", &[], &[much, much]),
        (2, "d78ad95fa46c994b6551d0da85fc275fe613ce37657fb8d5e3d130840159d822", &[7, 8], &[1_000, 0, 0, 996]),
        (
            3,
            "7a53080ba414158be7ec69b987b5fb7d07dee101fe85488f0853ae16239d0bde",
            &[7, 0, 60],
            &[7, much, 5, 5],
        ),
        (
            3,
            "c42079f94a6350d7e6235f29174924f928cc2ac818eb64fed8004e115fbcca67",
            &[7, 8],
            &[1_000, 0, price, much, 0],
        ),
        (3, "0c396cd989a39f4459b5fa1aed6a9a8dcdbc45908acfd67e028cd568da98982c", &[7, 0, 60], &[much, 5, 5]),
    ];
    let log = |(index, (address, topic, topics, data)): (usize, &Event)| {
        let topics = [topic.to_string()].into_iter().chain(topics.iter().map(word));
        let log = json!({
            "address": format!("{address:#042x}"),
            "blockNumber": format!("{:#x}", 1 + index / 5),
            "blockTimestamp": format!("{:#x}", 1_700_000_000 + 3_600 * (index / 5)),
            "transactionHash": format!("{index:#066x}"),
            "logIndex": format!("{index:#x}"),
            "topics": Vec::from_iter(topics.map(|topic| format!("0x{topic}"))),
            "data": format!("0x{}", String::from_iter(data.iter().map(word))),
        });
        format!("{log}\n")
    };
    events.iter().cycle().take(15).enumerate().map(log).collect()
}

#[test]
fn spoilt_logs_are_refused_or_counted() {
    let (world, mut mutator, sound) = (World::start(Stack::Embedded), Mutator::new("logs"), logs());
    let ada = world.golem("ada");
    let swaps = |logs: &[u8]| {
        fs::write(world.path("logs.jsonl"), logs).unwrap();
        let observed = ada.observe(&world.path("logs.jsonl"), false);
        observed.map_or(0, |observed| observed.pools.iter().map(|pool| pool.swaps).sum::<u64>())
    };
    assert_eq!(swaps(sound.as_bytes()), 6);
    for round in Mutator::rounds(300) {
        assert!(swaps(&mutator.spoil(sound.as_bytes())) <= 6, "round {round}");
    }
}
