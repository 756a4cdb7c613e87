//! Backups that a disk has damaged, or a server has tampered with.

use golem::{BackupOptions, ErrorKind, Golem, Knowledge};
use shared_proto::{
    api::VaultEntry,
    ids::HexBytes,
    pricing::Ttl,
    sealed::{CHUNK_BYTES, HEADER_BYTES, Header, ObjectType},
    time::days,
};
use styx_server::backends::db::sql;

use crate::support::{Proxy, Server, Stack, World, block_on, noise, usdc};

on_both_stacks![
    verify_names_a_flipped_byte_and_restore_falls_back,
    a_large_damaged_blob_is_never_served_whole,
    tampered_ciphertext_is_refused_and_the_grimoire_stays_as_it_was,
    damage_that_nobody_has_read_is_neither_renewed_nor_left_as_the_only_copy,
    a_missing_blob_store_is_an_outage_and_not_the_loss_of_every_backup,
];

/// Adds at least this much to the golem's bundle.
fn fatten(golem: &Golem, bytes: usize) {
    for _ in 0..bytes.div_ceil(100_000) {
        golem.remember(Knowledge::new(HexBytes(noise(100_000)).to_string())).unwrap();
    }
}

fn flip_a_byte(world: &World, entry: &VaultEntry) -> Vec<u8> {
    let sound = world.sealed(entry.id);
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    world.overwrite(entry.id, &flipped);
    sound
}

fn verify_names_a_flipped_byte_and_restore_falls_back(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    let [_, second, third] = ["first", "second", "third"].map(|fact| world.learn_and_back_up(&ada, fact));
    flip_a_byte(&world, &third);
    let third = third.id.to_string();

    world.cli("ada").fails(&["verify"], 1, &[&third, "SHA-256"]);
    let verdicts: Vec<_> =
        ada.verify(None).unwrap().checked.iter().map(|checked| checked.problem.is_some()).collect();
    assert_eq!(verdicts, [true, false, false]);

    let bo = world.cli("bo").init("bo");
    let said = bo.text(&["restore", "--golem", "ada"]);
    assert!(
        said.contains(&second.id.to_string())
            && said.contains(&format!("fell back past grimoire_bundle {third}"))
    );
    let export = bo.text(&["export"]);
    assert!(export.contains("second") && !export.contains("third"));
    assert!(matches!(&world.faults_in_audit()[..], [fault] if fault.contains(&third)));

    // Nothing has changed, and yet there is something to upload.
    assert!(!ada.status().unwrap().backed_up);
    assert_eq!(ada.backup(BackupOptions::default()).unwrap().delivery.uploaded.len(), 1);
}

fn a_large_damaged_blob_is_never_served_whole(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    let older = world.learn_and_back_up(&ada, "first");
    fatten(&ada, 1_200_000);
    let large = world.learn_and_back_up(&ada, "second");
    let sound = flip_a_byte(&world, &large);
    let download = world.api("ada/golem.key", "alice").get(&format!("/entries/{}/content", large.id));

    assert_eq!(world.golem("bo").restore(ada.name(), None).unwrap().from.id, older.id);
    assert!(download.try_send().is_err());
    for wrong_length in [&sound[..sound.len() - 1], &[&sound[..], b"!"].concat()] {
        world.overwrite(large.id, wrong_length);
        assert!(download.try_send().is_err());
    }
    let key = world.blob_key(large.id).unwrap();
    block_on(world.blobs.delete(&key)).unwrap();
    assert_eq!(download.send().outcome(), "500 blob_damaged");

    // The operator brings the blob back from a copy.
    world.put_blob(&key, &sound);
    world.assert_audit_is_clean();
    assert!(ada.status().unwrap().backed_up);
}

fn tampered_ciphertext_is_refused_and_the_grimoire_stays_as_it_was(stack: Stack) {
    let world = World::start(stack);
    let (ada, sibling, bo) = (world.golem("ada"), world.golem("sibling"), world.golem("bo"));
    let older = world.learn_and_back_up(&ada, "older");
    let older_bytes = world.sealed(older.id);
    world.owner().delete(older.id).unwrap();
    fatten(&ada, 300_000);
    let bundle = world.learn_and_back_up(&ada, "newer");
    let sound = world.sealed(bundle.id);
    let header = Header::parse(&sound).unwrap();

    let chunk = |number: usize| HEADER_BYTES + number * (CHUNK_BYTES + 16);
    let piece = |number: usize| &sound[chunk(number)..chunk(number + 1)];
    let by_a_sibling = world.api("sibling/golem.key", "alice");
    let by_ada = world.api("ada/golem.key", "alice");
    let as_ada = |content: &[u8]| by_ada.seal_with(&by_ada.root(), content, |new| *new = header.clone());
    ada.download(bundle.id, &world.path("records")).unwrap();
    let records = std::fs::read_to_string(world.path("records")).unwrap();
    let strangers = world.strangers_golem("eve");
    let tamperings = [
        ("cut at the end of a chunk", sound[..chunk(3)].to_vec()),
        ("cut by one byte", sound[..sound.len() - 1].to_vec()),
        ("reordered", [&sound[..chunk(2)], piece(3), piece(2), &sound[chunk(4)..]].concat()),
        ("swapped for an older bundle", older_bytes),
        ("swapped for a sibling's", world.sealed(world.learn_and_back_up(&sibling, "sibling's").id)),
        ("swapped for a stranger's", world.sealed(world.learn_and_back_up(&strangers, "stranger's").id)),
        (
            "forged by a sibling",
            by_a_sibling.seal_with(&by_ada.root(), records.as_bytes(), |new| *new = header.clone()),
        ),
        ("sealed with a record missing", as_ada(records.trim_end().rsplit_once('\n').unwrap().0.as_bytes())),
        (
            "sealed with an unreadable entry",
            as_ada(records.replace(r#""content":"newer""#, r#""content":7"#).as_bytes()),
        ),
    ];

    let untouched = bo.status().unwrap().lineage;
    for (what, bytes) in tamperings {
        world.forge(bundle.id, &bytes);
        assert_eq!(bo.restore(ada.name(), None).unwrap_err().kind(), ErrorKind::Damaged, "{what}");
        assert_eq!((world.export(&bo), &bo.status().unwrap().lineage), (String::new(), &untouched), "{what}");
        assert_eq!(bo.verify(Some(ada.name())).unwrap().problems.len(), 1, "{what}");
    }
    world.forge(bundle.id, &sound[..chunk(3)]);
    assert!(ada.download(bundle.id, &world.path("partial")).is_err() && !world.path("partial").exists());

    world.forge(bundle.id, &sound);
    bo.restore(ada.name(), None).unwrap();
    assert_eq!(world.export(&bo), world.export(&ada));
}

#[test]
fn a_broken_connection_is_no_reason_to_restore_an_older_backup() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    world.learn_and_back_up(&ada, "older");
    world.learn_and_back_up(&ada, "newer");
    let wire = Proxy::to(&world.url);
    let bo = world.cli("bo").with("BARDO_STYX_URL", &wire.url).init("bo");
    wire.cut_replies_at(Some("STYX"));
    bo.fails(&["restore", "--golem", "ada"], 75, &["could not reach"]);
    wire.cut_replies_at(None);
    assert_eq!(bo.json(&["restore", "--golem", "ada"])["entries"], 2);
}

#[test]
fn a_server_that_shuffles_or_withholds_backups_is_noticed() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let [older, newer] = ["older", "newer"].map(|fact| world.learn_and_back_up(&ada, fact));
    world.change(sql("UPDATE vault_entries SET position = 99 WHERE id = $1").bind(older.id));
    assert!(ada.verify(None).unwrap().problems[0].contains("as the latest"));
    assert_eq!(world.golem("bo").restore(ada.name(), None).unwrap().warnings.len(), 1);

    world.change(
        sql("UPDATE vault_entries SET type = $2 WHERE id = $1").bind(newer.id).bind(ObjectType::File),
    );
    assert!(ada.verify(None).unwrap().problems[0].contains("swapped"));
    world.change(sql("DELETE FROM vault_entries WHERE id = $1").bind(newer.id));
    assert!(ada.verify(None).unwrap().problems[0].contains("no longer lists it"));
    assert!(!ada.status().unwrap().backed_up);
}

#[test]
fn a_lost_grimoire_is_restored_rather_than_backed_up_empty() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    ada.text(&["remember", "precious"]);
    ada.text(&["backup"]);
    // The newest backup has not left the queue.
    ada.text(&["remember", "queued"]);
    ada.with("BARDO_STYX_ENABLED", "false").fails(&["backup"], 75, &[]);
    let before = ada.text(&["export"]);

    std::fs::write(world.path("ada/grimoire.db"), noise(8_192)).unwrap();
    ada.fails(&["recall", "precious"], 1, &["grimoire.db", "golem restore --golem ada"]);
    std::fs::remove_file(world.path("ada/grimoire.db")).unwrap();
    for command in [&["backup"][..], &["die"], &["remember", "x"], &["recall", "x"], &["export"]] {
        ada.fails(command, 1, &["golem restore --golem ada"]);
    }
    assert!(ada.text(&["status"]).contains("golem restore --golem ada"));
    ada.fails(&["restore", "--golem", "ada"], 1, &["golem sync"]);
    ada.text(&["sync"]);
    ada.text(&["restore", "--golem", "ada"]);
    assert_eq!(ada.text(&["export"]), before);

    // The same if only its key is left.
    for file in ["ada/grimoire.db", "ada/styx.db"] {
        std::fs::remove_file(world.path(file)).unwrap();
    }
    ada.text(&["init", "--owner-key", "alice.key"]);
    ada.fails(&["backup"], 1, &["golem restore --golem ada"]);
    ada.text(&["restore", "--golem", "ada"]);
    assert_eq!(ada.json(&["backup"])["uploaded"][0]["sequence"], 3);

    // Or its owner says to go on without it.
    std::fs::remove_file(world.path("ada/grimoire.db")).unwrap();
    ada.text(&["init", "--empty"]);
    ada.text(&["remember", "anew"]);
    ada.text(&["die"]);
    std::fs::remove_file(world.path("ada/grimoire.db")).unwrap();
    ada.fails(&["init", "--empty"], 1, &["has died"]);
}

fn damage_that_nobody_has_read_is_neither_renewed_nor_left_as_the_only_copy(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    let [_, older, newer, newest] =
        ["oldest", "older", "newer", "newest"].map(|fact| world.learn_and_back_up(&ada, fact));
    for bundle in [newer, newest] {
        ada.extend(bundle.id, Ttl::Year, None).unwrap();
        flip_a_byte(&world, &bundle);
    }
    ada.top_up(usdc("1"), None).unwrap();

    for _ in 0..50 {
        world.pass(days(10));
    }
    assert_eq!(world.golem("bo").restore(ada.name(), None).unwrap().from.id, older.id);
    assert_eq!(world.count("vault_entries"), 1);
    assert_eq!(
        world.count(&format!("ledger WHERE kind = 'vault_renewal' AND reference <> '{}'", older.id)),
        0
    );

    flip_a_byte(&world, &older);
    assert_eq!(ada.extend(older.id, Ttl::Week, None).unwrap_err().kind(), ErrorKind::Damaged);
}

fn a_missing_blob_store_is_an_outage_and_not_the_loss_of_every_backup(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    fatten(&ada, 1);
    let bundle = world.learn_and_back_up(&ada, "on a disk that is not mounted");
    ada.top_up(usdc("1"), None).unwrap();
    let keys = [world.blob_keys(), block_on(world.blobs.keys("marker/")).unwrap()].concat();
    let blobs: Vec<_> = keys.iter().map(|key| world.blob(key).unwrap()).collect();
    keys.iter().for_each(|key| block_on(world.blobs.delete(key)).unwrap());

    let api = world.api("ada/golem.key", "alice");
    assert_eq!(api.write("", &api.seal(&noise(40_000))).send().outcome(), "503 unavailable");
    world.pass(days(200));
    for command in ["audit", "migrate"] {
        let said = Server::command(&world, &[command]).output().unwrap().stderr;
        assert!(String::from_utf8_lossy(&said).contains("not this database's"), "{command}");
    }
    assert_eq!(world.count("vault_entries WHERE damaged = 0"), 1);

    keys.iter().zip(&blobs).for_each(|(key, bytes)| world.put_blob(key, bytes));
    world.pass(days(1));
    assert_eq!(world.golem("bo").restore(ada.name(), None).unwrap().from.id, bundle.id);
    world.assert_audit_is_clean();
}
