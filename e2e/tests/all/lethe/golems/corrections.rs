//! What an owner does after it has seen something in Lethe that should not be there.

use std::time::Duration;

use serde_json::json;
use shared_proto::{api::NoteState, grimoire::Kind, ids::LetheId};
use styx_server::backends::db::sql;

use super::{GAS, NOTHING, ORACLE, PEG, allowed, commons, given, publisher, sorted, warn};
use crate::support::{block_on, learn, sync};

fn standing_texts(golem: &golem::Golem) -> Vec<String> {
    sorted(golem.lethe(None).unwrap().entries().unwrap().into_iter().filter_map(|entry| entry.content))
}

#[test]
fn a_new_kind_domain_or_private_name_takes_an_entry_back() {
    let world = commons(&[]);
    let ada = publisher(&world, "ada");
    let [oracle, gas, _] =
        [ORACLE, GAS, "The quillon oracle stalls under load"].map(|content| warn(&ada, content));
    assert_eq!(given(&ada).len(), 3);

    ada.edit(oracle, "", |entry| entry.kind = Kind::StrategyFragment).unwrap();
    ada.edit(gas, "", |entry| entry.domain = Some("diary".into())).unwrap();
    let ada = allowed(&world, "ada", "publish = true\nprivate = ['Quillon']");
    assert_eq!(sync(&ada).lethe.withdrawn, 3);
    assert_eq!(standing_texts(&ada), ["The [name] oracle stalls under load"]);
}

#[test]
fn a_domain_that_a_stranger_opens_gets_nothing_unasked() {
    let world = commons(&[]);
    let (ada, eve) = (publisher(&world, "ada"), world.strangers_golem("eve"));
    learn(&ada, json!({ "content": ORACLE, "kind": "warning", "domain": "notes" }));
    block_on(world.app.grant_score(world.key("mallory.key").address(), 100)).unwrap();
    let notes = serde_json::from_value(json!({ "name": "notes", "description": "Anything at all" })).unwrap();
    eve.lethe(None).unwrap().open_domain(&notes).unwrap();

    assert_eq!([given(&ada), given(&ada)], [NOTHING; 2]);
    assert_eq!(given(&allowed(&world, "ada", "publish = true\ndomains = ['notes']")), [ORACLE]);
}

#[test]
fn after_a_restore_of_the_server_a_sync_withdraws_and_publishes_again() {
    let world = commons(&[]);
    let ada = publisher(&world, "ada");
    let [withdrawn, forgotten] = [ORACLE, GAS].map(|content| warn(&ada, content));
    sync(&ada);
    world.pass(Duration::ZERO);
    block_on(world.db.write(sql("CREATE TABLE dump AS SELECT * FROM lethe_entries"))).unwrap();

    ada.lethe(None).unwrap().withdraw(LetheId(withdrawn.0)).unwrap();
    ada.forget(forgotten).unwrap();
    warn(&ada, PEG);
    assert_eq!(given(&ada), [PEG]);
    ada.edit(withdrawn, "", |entry| entry.confidence = 0.9).unwrap();
    assert!(ada.preview_lethe(&[], None, None).unwrap().is_empty());

    world.change(sql("DELETE FROM lethe_entries"));
    world.change(sql("INSERT INTO lethe_entries SELECT * FROM dump"));
    block_on(world.app.restored(None)).unwrap();
    assert_eq!(standing_texts(&ada), [GAS, ORACLE]);
    sync(&ada);
    assert_eq!(standing_texts(&ada), [PEG]);
    let entries = ada.lethe(None).unwrap().entries().unwrap();
    assert_eq!(entries.iter().filter(|entry| entry.state == NoteState::Withdrawn).count(), 2);
}
