//! Entries: writing, reading, expiry, extension, renewal and the sweeper.

use std::{
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};

use golem::{BackupOptions, Farewell, Golem};
use shared_proto::{
    api::{VaultEntry, VaultPage},
    ids::{Bytes32, GolemId},
    limits::MAX_BLOB_BYTES,
    pricing::{Ttl, VaultPrices},
    sealed::ObjectType,
    time::days,
};

use crate::support::{Api, Stack, TestClock, World, at_once, block_on, noise, usdc};

on_both_stacks![
    bytes_of_any_size_come_back,
    a_week_extended_by_thirty_days_on_day_five_ends_on_day_thirty_seven,
    an_expired_entry_can_be_extended_for_thirty_days_and_is_then_deleted,
    extensions_at_once_all_count,
    latest_follows_the_servers_order_whatever_the_golems_clock_says,
    lists_filter_and_page,
    a_dead_golems_bundle_outlasts_its_year_on_credit,
    only_the_newest_bundle_and_its_deltas_are_renewed,
    renewal_waits_for_credit_and_can_be_turned_off,
    deleting_removes_the_blob,
    unfit_objects_are_refused_before_payment,
    unfinished_uploads_are_capped_and_leave_nothing,
];

fn as_ada(world: &World) -> Api {
    world.api("ada/golem.key", "alice")
}

fn get(world: &World, entry: &VaultEntry) -> VaultEntry {
    as_ada(world).get(&format!("/entries/{}", entry.id)).send().ok()
}

fn bytes_of_any_size_come_back(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    // In the row, in one piece, and in two parts of a multipart upload.
    for size in [0, 16_000, 17_000, (8 << 20) + 1] {
        let (content, [original, copy]) =
            (noise(size), ["in", "out"].map(|name| world.path(&format!("{name}{size}"))));
        std::fs::write(&original, &content).unwrap();
        let entry = ada.store(&original, BackupOptions::default()).unwrap().uploaded.remove(0).value;
        assert_eq!(world.blob_key(entry.id).is_some(), size > 16_000);
        assert_eq!(entry.sha256, Bytes32::sha256(world.sealed(entry.id)));
        ada.download(entry.id, &copy).unwrap();
        assert!(std::fs::read(&copy).unwrap() == content);
        assert!(ada.download(entry.id, &copy).unwrap_err().to_string().contains("exists"));
    }
    world.assert_audit_is_clean();
}

fn a_week_extended_by_thirty_days_on_day_five_ends_on_day_thirty_seven(stack: Stack) {
    let world = World::start(stack);
    let (ada, day_37) = (world.golem("ada"), world.now() + days(37));
    let entry = as_ada(&world).store("?ttl=7d", &noise(40_000));
    world.pass(days(5));
    let extended = ada.extend(entry.id, Ttl::Month, None).unwrap();
    assert_eq!(extended.cost, VaultPrices::STANDARD.price(Ttl::Month, entry.size));

    let api = as_ada(&world);
    let (latest, listed) =
        (api.get("/entries/latest").send().ok(), api.get("/entries").send().ok::<VaultPage>());
    for read in [&extended.value, &get(&world, &entry), &latest, &listed.items[0]] {
        assert_eq!(read.expires_at, Some(day_37));
    }
    let download = api.get(&format!("/entries/{}/content", entry.id)).send();
    assert_eq!(download.header("styx-expires-at"), Some(&*day_37.to_string()));

    // The blob has left the prefix whose lifecycle rule would delete it.
    world.pass(days(31));
    assert!(matches!(&world.blob_keys()[..], [key] if key.starts_with("kept/")));
    ada.download(entry.id, &world.path("copy")).unwrap();
    world.assert_audit_is_clean();
}

fn an_expired_entry_can_be_extended_for_thirty_days_and_is_then_deleted(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    let [rescued, lost] = [(); 2].map(|()| as_ada(&world).store("?ttl=7d", &noise(40_000)));
    world.pass(days(36));
    assert!(get(&world, &lost).expired);
    assert_eq!(ada.download(lost.id, &world.path("copy")).unwrap_err().code(), Some("expired"));
    assert_eq!(as_ada(&world).get("/entries/latest").send().status, 404);
    assert_eq!(
        ada.extend(rescued.id, Ttl::Week, None).unwrap().value.expires_at,
        Some(world.now() + days(7))
    );

    world.skip(days(1));
    assert_eq!(ada.extend(lost.id, Ttl::Week, None).unwrap_err().code(), Some("expired"));
    world.pass(Duration::ZERO);
    assert_eq!((world.count("vault_entries"), world.blob_keys().len()), (1, 1));
    ada.download(rescued.id, &world.path("copy")).unwrap();
    world.assert_audit_is_clean();
}

fn extensions_at_once_all_count(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let entry = ada.store("?ttl=7d", &noise(40_000));
    let extend = ada.post(&format!("/entries/{}/extend?ttl=7d", entry.id));
    assert_eq!(at_once(4, |_| extend.clone().paid().send().status), [200; 4]);
    assert_eq!(get(&world, &entry).expires_at, Some(world.now() + days(35)));
    world.pass(days(1));
    assert_eq!(world.blob_keys().len(), 1);
    world.assert_audit_is_clean();
}

fn latest_follows_the_servers_order_whatever_the_golems_clock_says(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    let mut settings = world.settings("ada");
    settings.clock = TestClock::at("2099-01-01".parse().unwrap());
    world.learn_and_back_up(&Golem::open(settings).unwrap(), "from the future");
    let normal = world.learn_and_back_up(&ada, "from today");

    let path = format!("/entries/latest?type=grimoire_bundle&golem={}", ada.id());
    assert_eq!(as_ada(&world).get(&path).send().ok::<VaultEntry>(), normal);
    let restored = world.golem("bo").restore(ada.name(), None).unwrap();
    assert_eq!((restored.from.id, restored.entries), (normal.id, 2));
}

fn lists_filter_and_page(stack: Stack) {
    let world = World::start(stack);
    let (ada, bo) = (world.golem_api("ada"), world.golem("bo"));
    let mut files: Vec<_> = (0..5).map(|_| ada.store("", b"a file")).collect();
    files.reverse();
    world.skip(Duration::from_secs(60));
    let bundle = world.learn_and_back_up(&bo, "a fact");
    let list = |query: &str| ada.get(&format!("/entries?{query}")).send();

    let (mut paged, mut query) = (Vec::new(), "type=file&limit=2".to_owned());
    for more in [true, true, false] {
        let page: VaultPage = list(&query).ok();
        assert_eq!(page.next_cursor.is_some(), more);
        query = format!("type=file&limit=2&cursor={}", page.next_cursor.unwrap_or_default());
        paged.extend(page.items);
    }
    assert_eq!(paged, files);
    for filter in [format!("golem={}", bo.id()), format!("since={}", world.now())] {
        assert_eq!(list(&filter).ok::<VaultPage>().items, std::slice::from_ref(&bundle));
    }
    assert_eq!(list(&format!("until={}", world.now())).ok::<VaultPage>().items, files);
    for query in ["limit=0", "limit=201", "type=diary", "golem=ada", "cursor=x", "tpye=file"] {
        assert_eq!(list(query).outcome(), "400 invalid_request", "{query}");
    }
    assert_eq!(list("cursor=0123456789abcdef.3").outcome(), "409 stale_cursor");
}

fn a_dead_golems_bundle_outlasts_its_year_on_credit(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    world.learn_and_back_up(&ada, &shared_proto::ids::HexBytes(noise(40_000)).to_string());
    ada.top_up(usdc("1"), None).unwrap();
    ada.die(Farewell::new("age"), BackupOptions::default()).unwrap();
    let before = world.export(&ada);
    std::fs::remove_dir_all(world.path("ada")).unwrap();

    for _ in 0..220 {
        world.pass(days(2));
    }
    let bo = world.golem("bo");
    bo.restore(ada.name(), None).unwrap();
    assert_eq!(world.export(&bo), before);
    assert_eq!((world.count("vault_entries"), world.count("ledger WHERE kind = 'vault_renewal'")), (1, 1));

    // Even if no server ran when it fell due, it is renewed rather than deleted, and once.
    world.skip(days(500));
    let servers = [world.app.clone(), world.second_server().0];
    assert!(
        at_once(2, |number| block_on(servers[number].sweep()).unwrap().unwrap())
            .iter()
            .all(|swept| swept.deleted == 0)
    );
    assert_eq!(world.count("ledger WHERE kind = 'vault_renewal'"), 2);
    assert_eq!(world.heir("cy", "ada").unwrap().1.entries, 1);
    world.assert_audit_is_clean();
}

fn only_the_newest_bundle_and_its_deltas_are_renewed(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let types =
        [ObjectType::Bundle, ObjectType::Delta, ObjectType::Bundle, ObjectType::Delta, ObjectType::File];
    let entries = types.map(|object_type| -> VaultEntry {
        ada.write("?ttl=7d", &ada.seal_with(&ada.root(), b"", |header| header.object_type = object_type))
            .paid()
            .send()
            .ok()
    });
    assert_eq!(ada.top_up(usdc("1")).paid().send().status, 200);
    world.pass(days(5));
    world.pass(days(3));
    let expired = || entries.each_ref().map(|entry| get(&world, entry).expired);
    assert_eq!(expired(), [true, true, false, false, true]);
    assert_eq!(as_ada(&world).credit(), usdc("0.998498"));

    // Deltas are renewed only within the golem's allowance, and what the owner pins is renewed regardless.
    world.owner().set_allowance(&"ada".parse().unwrap(), usdc("0")).unwrap();
    assert!(world.owner().set_renewal(entries[0].id, true).unwrap().pinned);
    world.pass(days(5));
    world.pass(days(3));
    assert_eq!(expired(), [false, true, false, true, true]);
}

fn renewal_waits_for_credit_and_can_be_turned_off(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem("ada");
    let warned = |of: &str| ada.status().unwrap().warnings.iter().any(|warning| warning.contains(of));
    let bundle = world.learn_and_back_up(&ada, "worth keeping");
    assert!(warned("too little credit"));
    world.pass(days(100));
    assert!(warned("has expired") && ada.verify(None).unwrap().problems[0].contains("has expired"));
    assert!(
        world.golem("bo").restore(ada.name(), None).unwrap_err().to_string().contains("golem vault extend")
    );

    // Credit that covers only a shorter tier buys that.
    ada.top_up(usdc("0.0025"), None).unwrap();
    world.pass(days(1));
    assert_eq!(get(&world, &bundle).expires_at, Some(world.now() + days(30)));

    ada.top_up(usdc("1"), None).unwrap();
    world.owner().set_renewal(bundle.id, false).unwrap();
    world.pass(days(29));
    assert!(warned("renewal off"));
    world.pass(days(31));
    assert_eq!(world.count("vault_entries"), 0);
    // What the Vault no longer has is uploaded again, though nothing has changed.
    assert_eq!(ada.backup(BackupOptions::default()).unwrap().delivery.uploaded.len(), 1);
    world.assert_audit_is_clean();
}

fn deleting_removes_the_blob(stack: Stack) {
    let world = World::start(stack);
    let entry = world.golem_api("ada").store("", &noise(40_000));
    let delete = world.api("alice.key", "alice").call("DELETE", &format!("/v1/styx/entries/{}", entry.id));
    assert_eq!(
        [delete.clone().key("k"), delete.clone().key("k"), delete].map(|call| call.send().status),
        [204, 204, 404]
    );
    world.assert_audit_is_clean();
    world.pass(Duration::ZERO);
    assert_eq!((world.blob_keys().len(), world.count("loose_blobs")), (0, 0));
}

/// Sends the head of a write and the start of its body, and keeps the connection open.
fn begin_write(api: &Api, length_header: &str, start: &[u8]) -> TcpStream {
    let mut stream = TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
    let token = api.token.as_ref().unwrap();
    let head = format!(
        "POST /v1/styx/entries HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {token}\r\n{length_header}\r\n\r\n"
    );
    stream.write_all(&[head.as_bytes(), start].concat()).unwrap();
    stream
}

fn status_of(mut stream: TcpStream) -> String {
    let mut line = [0; 12];
    stream.read_exact(&mut line).unwrap();
    String::from_utf8_lossy(&line[9..]).into()
}

fn unfit_objects_are_refused_before_payment(stack: Stack) {
    let world = World::start(stack);
    let ada = world.golem_api("ada");
    let (content, stored) = (noise(40_000), ada.seal(&noise(40_000)));
    let write = ada.write("", &stored);
    assert_eq!(write.clone().paid().send().status, 201);
    let (paid, payment) = (ada.paid(), ada.write("", &ada.seal(&content)).payment());

    let mut flipped = ada.seal(&content);
    flipped[20_000] ^= 1;
    for (sealed, outcome) in [
        (flipped, "400 invalid_object"),
        (ada.seal(&content)[..stored.len() - 1].to_vec(), "400 invalid_object"),
        (noise(stored.len()), "400 invalid_object"),
        (b"short".to_vec(), "400 invalid_object"),
        (
            ada.seal_with(&ada.root(), &content, |header| header.golem = GolemId([7; 20])),
            "400 invalid_object",
        ),
        (ada.seal_with(&world.anonymous().root(), &content, |_| {}), "409 wrong_key"),
        (stored, "409 entry_exists"),
    ] {
        assert_eq!(ada.write("", &sealed).paying(&payment).send().outcome(), outcome);
    }
    assert_eq!(write.header("content-type", "text/plain").send().outcome(), "415 unsupported_media_type");
    assert_eq!(ada.write("?ttl=8d", &content).send().outcome(), "400 invalid_request");
    assert_eq!(status_of(begin_write(&ada, &format!("content-length: {}", MAX_BLOB_BYTES + 1), b"")), "413");
    assert_eq!(status_of(begin_write(&ada, "transfer-encoding: chunked", b"0\r\n\r\n")), "411");

    world.pass(Duration::ZERO);
    assert_eq!((ada.paid(), world.blob_keys().len()), (paid, 1));
    // The payment was never used up.
    assert_eq!(ada.write("", &ada.seal(&content)).paying(&payment).send().status, 201);
}

fn unfinished_uploads_are_capped_and_leave_nothing(stack: Stack) {
    let world = World::with(stack, &[("STYX_STAGING_BYTES", "60000")]);
    let ada = world.golem_api("ada");
    assert_eq!(ada.top_up(usdc("1")).paid().send().status, 200);
    let wait_for = |table: &str| {
        assert!((0..6_000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            world.count(table) == 1
        }))
    };

    let sealed = ada.seal(&noise(40_000));
    let stalled = begin_write(&ada, &format!("content-length: {}", sealed.len()), &sealed[..20_000]);
    wait_for("loose_blobs");
    let second = ada.write("", &ada.seal(&noise(40_000)));
    assert_eq!(second.send().outcome(), "429 rate_limited");
    let mut large = ada.seal(b"");
    large.resize(70 << 20, 0);
    assert_eq!(ada.write("", &large).send().outcome(), "429 rate_limited");

    drop(stalled);
    wait_for("loose_blobs WHERE condemned = 1");
    world.pass(Duration::ZERO);
    assert_eq!((world.blob_keys().len(), ada.credit()), (0, usdc("1")));
    assert_eq!(second.send().status, 201);
    world.assert_audit_is_clean();
}
