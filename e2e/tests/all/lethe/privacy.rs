//! Nothing links an entry to its owner, and what is stored is of no use without a domain's key.

use std::{path::Path, time::Duration};

use serde_json::{Value, json};
use shared_proto::{
    api::{Appeal, Collected, Contribution, DomainKeys, NoteState, Reputation, SealedAnswer},
    ids::{Bytes32, EntryId, HexBytes, LetheId},
    keys::SecretKey,
    lethe::{DomainKey, ReaderKey},
    time::days,
};
use shared_search::{
    embed::{Embedder, Prefixes},
    index::unpack,
    sap::{Sap, normalise},
    tokeniser::Tokeniser,
};
use styx_server::backends::db::sql;

use super::{
    BRIDGES, NO_DELAY, SUNDAY, ask, buy, call, commons, found, members, own_entry, publish, publish_with,
    published, refused, search, standing, vote,
};
use crate::{
    support::{
        Api, Call, Page, Proxy, Server, Site, Stack, World, block_on, contains, eventually, provided, usdc,
    },
    vector_stores,
};

on_both_stacks![
    no_reply_log_line_or_row_links_an_entry_to_its_owner,
    a_registered_golem_has_each_domains_key_until_it_is_rotated,
];

const MARKED: &str = "The xylophrenic bridge stalls whenever an airdrop opens";
/// What any stem of that word starts with.
const MARKER: &str = "xylophr";
const COSTS: &str = "Transaction costs drop sharply overnight";

/// Whether the text has one of these: as it is written, as bare digits, or as the hex of a column of bytes.
fn names(text: &str, any: &[String]) -> bool {
    let text = text.to_lowercase();
    any.iter().map(|name| name.trim_start_matches("0x")).any(|name| {
        let hex = HexBytes(name.into()).to_string();
        [name, &name.replace('-', ""), &hex[2..]].iter().any(|spelling| text.contains(spelling))
    })
}

/// Each row of the database as text, after its table's name.
fn every_row(world: &World, stack: Stack) -> Vec<String> {
    let texts = |select: String| -> Vec<String> {
        world.rows(sql(select.leak())).iter().map(|row| row.get("name").unwrap()).collect()
    };
    let tables = match stack {
        Stack::Embedded => "SELECT name FROM sqlite_master WHERE type = 'table'",
        Stack::PostgresS3 => {
            "SELECT tablename::text AS name FROM pg_tables WHERE schemaname = current_schema()"
        }
    };
    let rows_of = |table: String| {
        let whole = match stack {
            Stack::Embedded => {
                let columns = texts(format!("SELECT name FROM pragma_table_info('{table}')"));
                columns
                    .iter()
                    .map(|name| format!("quote(\"{name}\")"))
                    .collect::<Vec<_>>()
                    .join(" || ' ' || ")
            }
            Stack::PostgresS3 => "t::text".into(),
        };
        texts(format!("SELECT '{table} ' || {whole} AS name FROM {table} t"))
    };
    texts(tables.into()).into_iter().flat_map(rows_of).collect()
}

fn register(api: &Api, public_key: Bytes32) -> Call {
    call(api, "PUT", "/keys").json(&json!({ "public_key": public_key }))
}

fn no_reply_log_line_or_row_links_an_entry_to_its_owner(stack: Stack) {
    let (key, site) = (SecretKey::generate(), Site::start(|_| Page::Body(200, Vec::new())));
    let operators = key.address().to_string();
    // With a fee, the books have a row for each entry.
    let settings = [
        NO_DELAY,
        ("STYX_LETHE_FEE", "0.001"),
        ("STYX_PRIVATE_WEBHOOKS", "1"),
        ("STYX_OPERATORS", &*operators),
    ];
    let world = World::with(stack, &settings);
    let server = Server::start(&world, &[("RUST_LOG", "debug,styx_server=trace")]);
    let [ada, bo, cy] = members(&world, ["ada", "bo", "cy"]).map(|mut api| {
        api.url.clone_from(&server.url);
        api.signed_in()
    });
    let (stranger, operator) = (Api::anonymous(&server.url), Api::sign_in(&server.url, key.clone(), key));
    let (owner, source) = (world.key("ada.key").address(), EntryId::new(world.now()));
    let reputation = || stranger.get(&format!("/reputation/{owner}")).send().ok::<Reputation>();
    let before = reputation();

    // All that others are told on the way.
    let mut told = Vec::new();
    let mut hear = |call: Call| told.push(buy(call).ok::<Value>().to_string());
    let note = publish_with(&ada, "gas", MARKED, json!({ "source": source }));
    let entry: Contribution = buy(note.key("a-key-of-the-authors-own-choosing")).ok();
    assert_eq!(ada.top_up(usdc("1")).paid().send().status, 200);
    let [second, bos] = [(&ada, SUNDAY), (&bo, BRIDGES)]
        .map(|(api, content)| buy(publish(api, "gas", content)).ok::<Contribution>().id);
    eventually("all three are out", || world.count("lethe_entries WHERE state = 'published'") == 3);
    hear(search(&stranger, MARKED, ""));
    assert_eq!(search(&ada, MARKED, "").key("another-key-of-the-authors-own").send().status, 200);
    assert_eq!(vote(&ada, bos, false).send().status, 200);
    assert_eq!(register(&ada, ReaderKey::of(&ada.key).public_key()).send().status, 200);
    let hook = json!({ "url": format!("{}/{MARKER}", site.url) });
    assert_eq!(call(&ada, "POST", "/pulse/subscriptions").json(&hook).send().status, 200);
    let terms = json!({ "domain": "gas", "quota": 9, "reason": "Too many notes drown the useful ones" });
    assert_eq!(call(&ada, "POST", "/proposals").json(&terms).send().status, 200);
    assert!(call(&ada, "POST", "/earnings").send().ok::<Collected>().amount > usdc("0"));

    for voter in [&bo, &cy] {
        hear(vote(voter, second, true));
        hear(vote(voter, entry.id, false));
    }
    eventually("it is suppressed", || own_entry(&ada, entry.id).state == NoteState::Suppressed);
    assert_eq!(reputation(), before, "or a vote on an entry would show whose it is");
    assert_ne!(standing(&ada).reputation, before);
    let plea = json!({ "entry": entry.id, "text": "The xylophrenic bridge does stall" });
    let appeal: Appeal = call(&ada, "POST", "/appeals").json(&plea).send().ok();
    hear(call(&operator, "GET", "/appeals?to_decide=true"));
    let ruling = json!({ "upheld": true, "reason": "I read the evidence" });
    hear(call(&operator, "POST", &format!("/appeals/{}/ruling", appeal.id)).json(&ruling));
    for path in ["", "/log", "/proposals", "/pulse", &format!("/lineages/{}", appeal.lineage)] {
        hear(call(&stranger, "GET", path));
    }
    for path in ["/entries", "/standing", "/appeals", "/proposals", "/pulse/subscriptions"] {
        hear(call(&bo, "GET", path));
    }
    hear(stranger.get(&format!("/reputation/{owner}")));
    hear(operator.get("/admin/overview"));

    let who = [owner.to_string(), ada.key.address().to_string(), "ada-golem".into()];
    let what = [
        entry.id.to_string(),
        second.to_string(),
        appeal.id.to_string(),
        appeal.lineage.to_string(),
        entry.pseudonym.to_string(),
    ];
    let rows = every_row(&world, stack);
    for place in [&told, &rows] {
        // It would pass for clean if it had only one side.
        assert!([&who[..], &what[..]].iter().all(|side| place.iter().any(|text| names(text, side))));
        for text in place {
            assert!(!(names(text, &who) && names(text, &what)), "{text}");
        }
    }
    let secrets = [MARKER.to_owned(), source.to_string()];
    assert_eq!(rows.iter().find(|row| names(row, &secrets)), None);

    // Lines can be joined by their request's id or their time, so none may name an entry at all.
    let log = std::fs::read_to_string(world.path("server.log")).unwrap();
    assert!(log.contains("/v1/styx/lethe/entries"));
    assert_eq!(log.lines().find(|line| names(line, &what) || names(line, &secrets)), None);
    world.assert_audit_is_clean();
}

/// The epoch and key of the domain `gas`, as this golem is given them.
#[track_caller]
fn gas_key(api: &Api) -> (u32, DomainKey) {
    let keys: DomainKeys = call(api, "GET", "/keys").send().ok();
    let gas = keys.keys.iter().find(|key| key.domain.as_str() == "gas").unwrap();
    (gas.epoch, ReaderKey::of(&api.key).unwrap(&gas.wrapped, &gas.domain, gas.epoch).unwrap())
}

/// `column` is `sealed` or `vectors`.
fn stored(world: &World, column: &str, id: LetheId) -> Vec<u8> {
    world.rows(sql("SELECT * FROM lethe_entries WHERE id = $1").bind(id))[0].get(column).unwrap()
}

fn by_vector(api: &Api, model: &str, epoch: u32, vector: &[f32]) -> Call {
    let vectors = json!([{ "domain": "gas", "epoch": epoch, "vector": vector }]);
    call(api, "POST", "/query").json(&json!({ "model": model, "vectors": vectors }))
}

fn rotate_gas(world: &World) {
    block_on(world.app.rotate_lethe_keys(Some(&"gas".parse().unwrap()))).unwrap();
}

fn a_registered_golem_has_each_domains_key_until_it_is_rotated(stack: Stack) {
    let world = commons(stack, &[]);
    let [ada, bo] = members(&world, ["ada", "bo"]);
    let (early, elsewhere) =
        (published(&world, &ada, "gas", SUNDAY), published(&world, &ada, "risk", MARKED));
    assert_eq!(call(&bo, "GET", "/keys").send().outcome(), "404 not_found");
    assert_eq!(register(&bo, Bytes32([0; 32])).send().outcome(), "400 invalid_request");
    for reader in [ReaderKey::from_bytes([7; 32]), ReaderKey::of(&bo.key)] {
        let keys: DomainKeys = register(&bo, reader.public_key()).send().ok();
        assert_eq!((keys.public_key, keys.keys.len(), keys.model), (reader.public_key(), 6, None));
    }
    refused(by_vector(&bo, "none", 1, &[1.0]), "400 invalid_request", "by keyword alone");
    let opens = |key: &DomainKey, id: LetheId| key.open(&id.0, &stored(&world, "sealed", id));
    let (epoch, old) = gas_key(&bo);
    assert_eq!((epoch, opens(&old, early), opens(&old, elsewhere)), (1, Some(SUNDAY.into()), None));

    rotate_gas(&world);
    assert_eq!(found(&world, "Sunday"), [early], "even before the job has moved it");
    let late = published(&world, &ada, "gas", BRIDGES);
    let (epoch, new) = gas_key(&bo);
    assert_eq!((epoch, [early, late].map(|id| opens(&old, id))), (2, [None, None]));
    assert_eq!([early, late].map(|id| opens(&new, id).unwrap()), [SUNDAY, BRIDGES]);
    assert_eq!([found(&world, "Sunday"), found(&world, "congest")], [[early], [late]]);

    // After 30 days it happens unasked.
    world.pass(days(30));
    let bo = bo.signed_in();
    assert_eq!((gas_key(&bo).0, opens(&new, early), found(&world, "Sunday")), (3, None, vec![early]));
    assert_eq!(call(&bo, "DELETE", "/keys").send().status, 204);
    assert_eq!(call(&bo, "GET", "/keys").send().outcome(), "404 not_found");
    world.assert_audit_is_clean();
}

/// Gives the author, and its entry that has the marker.
fn a_golem_searches_by_vector(world: &World) -> (Api, LetheId) {
    let embedder =
        Embedder::from_folder(Path::new(&provided("STYX_TEST_MODEL")), Prefixes::default()).unwrap();
    let [ada, bo] = members(world, ["ada", "bo"]);
    let [id, marked] = [COSTS, MARKED].map(|content| published(world, &ada, "gas", content));
    let (model, unit) = (embedder.name(), embedder.query("When are fees low?").unwrap().unwrap());
    assert_eq!(by_vector(&bo, model, 1, &unit).send().outcome(), "404 not_found");
    let keys: DomainKeys = register(&bo, ReaderKey::of(&bo.key).public_key()).send().ok();
    assert_eq!(keys.model.as_deref(), Some(model));

    refused(by_vector(&bo, "nomic", 1, &unit), "400 invalid_request", model);
    refused(by_vector(&bo, model, 1, &unit[..100]), "400 invalid_request", "with 384");
    refused(by_vector(&bo, model, 1, &[0.0; 384]), "400 invalid_request", "all zeros");
    refused(by_vector(&bo, model, 2, &unit), "409 stale_epoch", "get the keys again");

    let plain = embedder.entries(&[COSTS.to_owned()]).unwrap().remove(0).remove(0);
    let closeness = |vector: &[f32]| {
        let mut hidden = unpack(&stored(world, "vectors", id), vector.len()).remove(0);
        normalise(&mut hidden);
        hidden.iter().zip(vector).map(|(a, b)| a * b).sum::<f32>()
    };
    let search_under_the_present_key = || {
        let (epoch, key) = gas_key(&bo);
        let sap = Sap::new(key.for_vectors());
        assert!(closeness(&plain).abs() < 0.35 && closeness(&sap.query(&plain)) > 0.9);
        let reply = buy(by_vector(&bo, model, epoch, &sap.hide(&unit)));
        let best = reply.ok::<SealedAnswer>().hits.remove(0);
        assert_eq!(key.open(&best.about.id.0, &best.sealed.0).as_deref(), Some(COSTS));
        assert!(!contains(&reply.body, b"overnight"));
        sap
    };
    let old = search_under_the_present_key();

    rotate_gas(world);
    world.pass(Duration::ZERO);
    refused(by_vector(&bo, model, 1, &old.hide(&unit)), "409 stale_epoch", "is in epoch 2");
    assert!(closeness(&old.query(&plain)).abs() < 0.35);
    search_under_the_present_key();
    assert_eq!(bo.paid(), usdc("0.004"));

    block_on(world.app.reindex()).unwrap();
    assert_eq!([found(world, "When are fees low?")[0], ask(&ada, "xylophrenic")[0].about.id], [id, marked]);
    world.assert_audit_is_clean();
    (ada, marked)
}

#[test]
#[ignore = "needs the model, which scripts/test provides"]
fn a_registered_golem_searches_by_vector_among_vectors_that_are_not_the_models() {
    a_golem_searches_by_vector(&commons(Stack::Embedded, &[("STYX_MODEL", &provided("STYX_TEST_MODEL"))]));
}

/// A term as Qdrant would be sent it: the start of its hash, as a protobuf varint.
fn on_the_wire(term: &str) -> Vec<u8> {
    let [a, b, c, d, ..] = Bytes32::sha256(term).0;
    let (mut number, mut bytes) = (u32::from_be_bytes([a, b, c, d]), Vec::new());
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

#[test]
#[ignore = "needs the model, Qdrant and PostgreSQL, which scripts/test provides"]
fn qdrant_is_told_no_owner_and_no_word() {
    let (wire, prefix) = (Proxy::to(&provided("STYX_TEST_QDRANT_URL")), Bytes32::random().to_string());
    let model = provided("STYX_TEST_MODEL");
    let settings = [("STYX_MODEL", &*model), ("QDRANT_URL", &*wire.url), ("QDRANT_PREFIX", &prefix[..18])];
    let world = commons(Stack::PostgresS3, &settings);
    let (ada, marked) = a_golem_searches_by_vector(&world);

    let has = |name: String| names(&String::from_utf8_lossy(&wire.seen()), &[name]);
    let term = on_the_wire(&Tokeniser::default().query_terms("xylophrenic")[0]);
    let (owner, lineage) = (world.key("ada.key").address().to_string(), standing(&ada).public.lineage);
    assert!(has(marked.to_string()) && !contains(&wire.seen(), &term));
    for name in
        [owner.clone(), ada.key.address().to_string(), "ada-golem".into(), lineage.to_string(), MARKER.into()]
    {
        assert!(!has(name.clone()), "{name}");
    }

    // Both would have shown: the owner's own searchable index sends them.
    let ada = vector_stores::with_credit(ada);
    vector_stores::index(&ada, json!([{ "content": MARKED }]));
    vector_stores::ask(&ada, "xylophrenic", "");
    assert!(has(owner) && contains(&wire.seen(), &term));
}
