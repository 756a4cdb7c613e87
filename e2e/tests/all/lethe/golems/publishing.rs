//! What a golem gives to Lethe, when, and what it takes back.

use std::time::Duration;

use golem::{BackupOptions, ErrorKind, Farewell, Golem, Offer, PublishTrigger, QueryTrigger, Ware};
use serde_json::json;
use shared_proto::{
    grimoire::{Status, Verdict},
    ids::{EntryId, LetheId},
    recall::Filter,
    time::days,
};

use super::{
    GAS, NOTHING, ORACLE, PEG, RANGES, REWARDS, TAX, VOLATILITY, allowed, author_of, commons, found, given,
    id_of, in_lethe, publisher, question, reader, sorted, warn,
};
use crate::support::{Cli, Proxy, World, contains, learn, sync, usdc};

const SWEEP: Duration = Duration::from_secs(6 * 3_600);
const PUBLISHING: &[u8] = b"POST /v1/styx/lethe/entries";

fn episode(golem: &Golem, number: usize) -> EntryId {
    learn(golem, json!({ "content": format!("Trade {number} was closed"), "kind": "episode" }))
}

/// Why an entry cannot be published even if it is named.
#[track_caller]
fn bar(golem: &Golem, id: EntryId) -> String {
    golem.preview_lethe(&[id], None, None).unwrap_err().to_string()
}

#[test]
fn nothing_leaves_until_the_owner_turns_publishing_on() {
    let world = commons(&[]);
    let wire = Proxy::to(&world.url);
    let ada = Cli::new(&world, &wire.url, "ada").init("ada");
    let id = ada.text(&["remember", ORACLE, "--kind", "warning", "--domain", "lending"]);
    ada.text(&["sync"]);
    ada.fails(&["lethe", "publish"], 1, &["is off", "golem lethe on"]);
    ada.fails(&["lethe", "publish", id.trim()], 1, &["is off"]);
    assert!(!contains(&wire.seen(), PUBLISHING) && !contains(&wire.seen(), b"goes stale"));

    wire.set_down(true);
    assert_eq!(ada.json(&["lethe", "preview"])["items"][0]["note"]["content"], ORACLE);
    ada.text(&["lethe", "on"]);
    wire.set_down(false);
    assert!(ada.text(&["sync"]).contains("Gave 1 entry to Lethe"));
    assert!(contains(&wire.seen(), PUBLISHING));

    ada.text(&["lethe", "off"]);
    ada.text(&["remember", GAS, "--kind", "warning", "--domain", "gas"]);
    ada.text(&["sync"]);
    assert_eq!(world.count("lethe_entries"), 1);
}

#[test]
fn what_was_previewed_is_what_leaves_and_it_names_nobody() {
    let (world, wallet) = (commons(&[]), "0x7a3F9c21B5d04E8aa6C1f2937Db85e4C60a1D9f3");
    let wire = Proxy::to(&world.url);
    world.golem("bramble");
    world.golem("ada");
    let lines = format!("publish = true\nprivate = ['quillfeather', '{wallet}']\nurl = '{}'", wire.url);
    let (ada, owner) = (allowed(&world, "ada", &lines), world.key("alice.key").address());
    let fact = "The oracle of pool 0x88e6A0c2dDD26FEeb64F039a2c41296FcB3f5640 froze for 40 minutes";
    warn(&ada, fact);
    warn(&ada, &format!("Both bramble and quillfeather distrust the pool {wallet} after its upgrade"));
    warn(&ada, &format!("The pool {owner} pays well in a calm week"));
    warn(&ada, "The dashboard password is hunter-two, and it expires");
    let position = json!({
        "content": "I had 48,250 USDC on Aave when utilisation hit 99%", "kind": "warning", "domain": "lending",
        "confidence": 0.8347, "tags": ["nest-egg"], "metadata": { "desk": "halvern" },
    });
    let position = learn(&ada, position).to_string();

    let previews = ada.preview_lethe(&[], None, None).unwrap();
    let notes: Vec<_> = previews.into_iter().filter_map(|preview| preview.note).collect();
    let expected = [
        "Both [name] and [name] distrust the pool [address] after its upgrade",
        "I had [$10k-$100k] on Aave when utilisation hit 99%",
        fact,
        "The pool [address] pays well in a calm week",
    ];
    assert_eq!(sorted(notes.iter().map(|note| note.content.clone())), expected);
    assert!(wire.seen().is_empty());

    assert_eq!(sync(&ada).lethe.published.held.len(), 1);
    let seen = String::from_utf8_lossy(&wire.seen()).into_owned();
    for note in &notes {
        assert!(seen.contains(&serde_json::to_string(note).unwrap()), "{note:?}");
    }
    for secret in [
        "quillfeather",
        &wallet[2..],
        "hunter-two",
        "48,250",
        "0.8347",
        "nest-egg",
        "halvern",
        position.as_str(),
    ] {
        assert!(!seen.to_lowercase().contains(&secret.to_lowercase()), "{secret}");
    }
    assert_eq!(in_lethe(&ada), expected);
}

#[test]
fn each_entry_goes_on_its_own_occasion() {
    let world = commons(&[]);
    let ada = author_of(&world, &[]);
    warn(&ada, ORACLE);
    learn(&ada, json!({ "content": VOLATILITY, "kind": "regime_shift", "domain": "yield" }));
    let borne_out = learn(&ada, json!({ "content": RANGES, "domain": "dex-lp", "confidence": 0.7 }));
    ada.validate(borne_out, Verdict::Confirmed, None).unwrap();
    learn(&ada, json!({ "content": GAS, "domain": "gas", "confidence": 0.7 }));
    assert_eq!(
        ada.preview_lethe(&[], None, None).unwrap().iter().map(|preview| preview.trigger).collect::<Vec<_>>(),
        [
            PublishTrigger::WarningPropagation,
            PublishTrigger::RegimeObservation,
            PublishTrigger::ExpelPromotion,
            PublishTrigger::CuratorSweep
        ]
    );
    assert_eq!(given(&ada), [ORACLE, VOLATILITY]);

    for number in 1..=9 {
        episode(&ada, number);
    }
    assert_eq!(given(&ada), NOTHING);
    episode(&ada, 10);
    assert_eq!(given(&ada), [RANGES]);

    world.skip(SWEEP - Duration::from_secs(1));
    assert_eq!(given(&ada), NOTHING);
    world.skip(Duration::from_secs(1));
    assert_eq!(given(&ada), [GAS]);
}

#[test]
fn an_entry_that_a_sweep_passed_over_is_promoted_once_it_is_borne_out() {
    let world = commons(&[]);
    let ada = publisher(&world, "ada");
    let doubted = learn(&ada, json!({ "content": RANGES, "domain": "dex-lp", "confidence": 0.7 }));
    ada.validate(doubted, Verdict::Contradicted, None).unwrap();
    assert_eq!(given(&ada), NOTHING);

    let episodes: Vec<_> = (1..=10).map(|number| episode(&ada, number)).collect();
    ada.validate(doubted, Verdict::Confirmed, Some(episodes[0])).unwrap();
    assert_eq!(given(&ada), [RANGES]);
}

#[test]
fn a_sweep_takes_only_what_is_the_golems_own_sure_and_for_others() {
    let world = commons(&[]);
    let eve = reader(&world, "publish = true");
    warn(&eve, ORACLE);
    sync(&eve);
    world.pass(Duration::ZERO);
    let (ada, bo) = (publisher(&world, "ada"), world.golem("bo"));
    let siblings = warn(&bo, TAX);
    sync(&bo);
    ada.lethe(None).unwrap().consult(QueryTrigger::KnowledgeGap, &question("oracle"), false).unwrap();
    let [local, ..] = [
        json!({ "content": PEG, "kind": "warning", "domain": "risk", "local": true }),
        json!({ "content": REWARDS, "domain": "yield", "gated": true }),
        json!({ "content": RANGES, "domain": "dex-lp", "confidence": 0.59 }),
        json!({ "content": VOLATILITY, "kind": "warning" }),
        json!({ "content": "Knead the dough before it rises", "kind": "warning", "domain": "baking" }),
        json!({ "content": "Borrow again once rates fall", "kind": "strategy_fragment", "domain": "gas", "confidence": 1.0 }),
        json!({ "content": GAS, "domain": "gas", "confidence": 0.6 }),
    ]
    .map(|fields| learn(&ada, fields));

    assert_eq!(given(&ada), [GAS]);
    assert_eq!(ada.entry(siblings).unwrap().knowledge.content, TAX);
    assert!(bar(&ada, local).contains("it is local"));
    assert!(bar(&ada, id_of(&ada, "oracle")).contains("it came from Lethe"));
}

#[test]
fn a_death_leaves_bloodstains() {
    let (world, advice) = (commons(&[]), "Never trust an oracle with a single source");
    let ada = publisher(&world, "ada");
    learn(&ada, json!({ "content": RANGES, "domain": "dex-lp", "confidence": 0.55 }));
    learn(&ada, json!({ "content": PEG, "kind": "warning", "domain": "risk", "local": true }));
    assert_eq!(given(&ada), NOTHING);
    // It would have waited for the next sweep.
    learn(&ada, json!({ "content": REWARDS, "domain": "yield", "confidence": 0.6 }));
    assert_eq!(given(&ada), NOTHING);

    let mut farewell = Farewell::new("a stale oracle");
    farewell.advice = Some(advice.into());
    ada.die(farewell, BackupOptions::default()).unwrap();
    assert_eq!(given(&ada), [advice, REWARDS]);
    world.pass(Duration::ZERO);
    let hits = found(&reader(&world, ""), "oracle rewards");
    assert!(hits.len() == 2 && hits.iter().all(|hit| hit.about.bloodstain), "{hits:?}");
}

#[test]
fn the_quota_leaves_the_rest_for_the_next_day() {
    let world = commons(&[("STYX_LETHE_QUOTA", "2")]);
    // Just before midnight, the client would wait for the new day.
    world.skip(days(1) - Duration::from_secs(world.now().seconds() % 86_400));
    let ada = publisher(&world, "ada");
    for content in [PEG, GAS, ORACLE] {
        warn(&ada, content);
    }
    let first = sync(&ada).lethe.published;
    assert_eq!((first.entries.len(), first.waiting), (2, 1));
    assert!(first.obstacle.unwrap().contains("2 entries a day"));
    assert_eq!(given(&ada), NOTHING);
    world.skip(days(1));
    assert_eq!(given(&ada).len(), 1);
    assert_eq!(in_lethe(&ada), [PEG, GAS, ORACLE]);
}

/// Ada, and the warning that she has bought.
fn buyer(world: &World) -> (Golem, EntryId) {
    let (ada, eve) = (publisher(world, "ada"), reader(world, ""));
    warn(&eve, PEG);
    let (ware, offer) = (Ware::Entries(Vec::new(), Filter::default()), Offer::new("Tips", usdc("0.05")));
    let listing = eve.market().unwrap().sell(&ware, offer).unwrap();
    ada.market().unwrap().buy(listing.id, None, None).unwrap();
    let id = id_of(&ada, "collateral");
    (ada, id)
}

#[test]
fn what_was_bought_goes_once_three_episodes_have_borne_it_out() {
    let world = commons(&[]);
    let (ada, bought) = buyer(&world);
    let [first, second, third] = [1, 2, 3].map(|number| episode(&ada, number));
    for evidence in [first, second, second] {
        ada.validate(bought, Verdict::Confirmed, Some(evidence)).unwrap();
    }
    assert_eq!(given(&ada), NOTHING);
    assert!(bar(&ada, bought).contains("it was bought"));
    ada.validate(bought, Verdict::Confirmed, Some(third)).unwrap();
    assert_eq!(given(&ada), [PEG]);
}

#[test]
fn a_confirmation_without_evidence_does_not_free_what_was_bought() {
    let world = commons(&[]);
    let (ada, bought) = buyer(&world);
    for evidence in [Some(episode(&ada, 1)), Some(episode(&ada, 2)), None] {
        ada.validate(bought, Verdict::Confirmed, evidence).unwrap();
    }
    assert_eq!(given(&ada), NOTHING);
}

#[test]
fn what_is_forgotten_hidden_retired_or_reworded_is_withdrawn() {
    let (world, new_words) = (commons(&[]), "The lending oracle goes stale on holidays");
    let ada = author_of(&world, &[PEG, TAX, RANGES, ORACLE, REWARDS]);
    ada.forget(id_of(&ada, PEG)).unwrap();
    ada.edit(id_of(&ada, TAX), "", |entry| entry.local = true).unwrap();
    ada.edit(id_of(&ada, RANGES), "", |entry| entry.status = Status::Deprecated).unwrap();
    ada.edit(id_of(&ada, ORACLE), "", |entry| entry.content = new_words.into()).unwrap();
    ada.edit(id_of(&ada, REWARDS), "", |entry| entry.tags.push("farming".into())).unwrap();
    assert_eq!(sync(&ada).lethe.withdrawn, 4);
    world.pass(Duration::ZERO);
    let hits = found(&reader(&world, ""), "collateral tax ranges oracle rewards");
    assert_eq!(sorted(hits.into_iter().map(|hit| hit.content)), [REWARDS, new_words]);
}

#[test]
fn an_edit_that_the_anonymiser_hides_leaves_the_entry_in_lethe() {
    let world = commons(&[]);
    let ada = author_of(&world, &["I had 48,250 USDC on Aave when utilisation hit 99%"]);
    let id = id_of(&ada, "utilisation");
    ada.edit(id, "", |entry| entry.content = entry.content.replace("48,250", "49,100")).unwrap();
    sync(&ada);
    assert_eq!(in_lethe(&ada), ["I had [$10k-$100k] on Aave when utilisation hit 99%"]);
}

#[test]
fn a_sibling_or_an_heir_that_forgets_an_entry_withdraws_it() {
    let world = commons(&[]);
    let (bo, ada) = (world.golem("bo"), author_of(&world, &[PEG, TAX, ORACLE]));
    sync(&bo);
    bo.forget(id_of(&bo, PEG)).unwrap();
    assert_eq!(sync(&bo).lethe.withdrawn, 1);

    ada.die(Farewell::new("age"), BackupOptions::default()).unwrap();
    let (cy, _) = world.heir("cy", "ada").unwrap();
    cy.forget(id_of(&cy, TAX)).unwrap();
    assert_eq!(sync(&cy).lethe.withdrawn, 1);
    assert_eq!(in_lethe(&cy), [ORACLE]);
}

#[test]
fn an_heir_that_corrects_an_entry_withdraws_the_old_words() {
    let world = commons(&[]);
    author_of(&world, &[ORACLE]).die(Farewell::new("age"), BackupOptions::default()).unwrap();
    let (cy, _) = world.heir("cy", "ada").unwrap();
    cy.edit(id_of(&cy, ORACLE), "", |entry| entry.content = "The lending oracle is sound again".into())
        .unwrap();
    sync(&cy);
    assert_eq!(in_lethe(&cy), NOTHING);
}

#[test]
fn what_was_withdrawn_stays_so_after_a_restore_until_it_is_named() {
    let world = commons(&[]);
    let ada = author_of(&world, &[GAS, ORACLE]);
    let id = id_of(&ada, ORACLE);
    ada.lethe(None).unwrap().withdraw(LetheId(id.0)).unwrap();
    sync(&ada);

    let moved = publisher(&world, "moved");
    moved.restore(ada.name(), None).unwrap();
    world.skip(SWEEP);
    sync(&moved);
    assert_eq!(in_lethe(&moved), [GAS]);
    moved.lethe(None).unwrap().publish(&[id], None).unwrap();
    assert_eq!(in_lethe(&moved), [GAS, ORACLE]);
}

#[test]
fn lethe_may_be_at_another_address_and_its_absence_holds_up_no_backup() {
    let world = commons(&[]);
    let wire = Proxy::to(&world.second_server().1);
    world.golem("ada");
    let ada = allowed(&world, "ada", &format!("publish = true\nurl = '{}'", wire.url));
    warn(&ada, ORACLE);
    wire.set_down(true);
    assert_eq!(ada.sync(None).unwrap().delivery.obstacle.unwrap().kind(), ErrorKind::Unreachable);
    assert!(ada.status().unwrap().backed_up);

    wire.set_down(false);
    warn(&ada, GAS);
    assert_eq!(given(&ada), [GAS, ORACLE]);
    assert!(contains(&wire.seen(), PUBLISHING) && !contains(&wire.seen(), b"POST /v1/styx/entries"));
}

#[test]
fn lethes_address_holds_when_the_settings_name_styx_too() {
    let world = commons(&[]);
    let wire = Proxy::to(&world.second_server().1);
    world.golem("ada");
    let lines = format!("[styx]\nurl = '{}'\n[lethe]\nurl = '{}'", world.url, wire.url);
    std::fs::write(world.path("ada/golem.toml"), lines).unwrap();
    let mut settings = world.settings("ada");
    settings.url = None;
    Golem::open(settings).unwrap().lethe(None).unwrap();
    assert!(contains(&wire.seen(), b"GET /v1/styx/lethe"));
}
