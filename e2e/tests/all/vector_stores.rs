//! One suite for each vector store, through the API.

use serde_json::{Value, json};
use shared_proto::{api::IndexStatus, ids::Bytes32, time::days};
use styx_server::backends::db::sql;

use crate::support::{Api, Proxy, Server, Stack, Valkey, World, block_on, contents, provided, usdc};

#[derive(Clone, Copy, PartialEq)]
pub enum Store {
    InProcess,
    Qdrant,
}

macro_rules! on_each_store {
    ($($test:ident),+ $(,)?) => {
        mod in_process {
            $(#[test] #[ignore = "needs the model, which scripts/test provides"] fn $test() { super::$test(super::Store::InProcess) })+
        }
        mod qdrant {
            $(#[test] #[ignore = "needs Qdrant and PostgreSQL, which scripts/test provides"] fn $test() { super::$test(super::Store::Qdrant) })+
        }
    };
}

on_each_store![
    an_owner_finds_only_its_own_and_no_other_moves_its_scores,
    words_match_as_they_do_at_home,
    filters_narrow_and_scores_explain_themselves,
    what_is_removed_or_expires_is_gone_everywhere,
    meaning_is_found_and_a_new_model_finds_the_old,
];

fn start(store: Store, settings: &[(&'static str, &str)]) -> World {
    if store == Store::InProcess {
        return World::with(Stack::Embedded, settings);
    }
    let (url, prefix) = (provided("STYX_TEST_QDRANT_URL"), Bytes32::random().to_string());
    World::with(
        Stack::PostgresS3,
        &[settings, &[("QDRANT_URL", &url), ("QDRANT_PREFIX", &prefix[..18])]].concat(),
    )
}

pub fn with_credit(api: Api) -> Api {
    assert_eq!(api.top_up(usdc("1")).paid().send().status, 200);
    api
}

#[track_caller]
pub fn index(api: &Api, entries: Value) -> Vec<Value> {
    serde_json::from_value(
        api.post("/entries/batch").json(&json!({ "entries": entries })).send().ok::<Value>()["items"].take(),
    )
    .unwrap()
}

/// `more` is empty, or starts with `&`.
#[track_caller]
pub fn ask(api: &Api, text: &str, more: &str) -> Value {
    let escaped: String = text.bytes().map(|byte| format!("%{byte:02x}")).collect();
    api.get(&format!("/query?q={escaped}{more}")).send().ok()
}

fn an_owner_finds_only_its_own_and_no_other_moves_its_scores(store: Store) {
    let world = start(store, &[]);
    world.strangers_golem("eve");
    let (ada, bo, eve) = (
        with_credit(world.golem_api("ada")),
        world.golem_api("bo"),
        with_credit(world.api("eve/golem.key", "mallory")),
    );
    let id = index(
        &ada,
        json!([{ "content": "Charlie likes tea" }, { "content": "Charlie may be late", "gated": true }]),
    )[0]["id"]
        .clone();
    let before = ask(&ada, "Charlie", "");
    index(
        &eve,
        json!([{ "id": id, "content": "Charlie likes gin" }, { "content": "Charlie" }, { "content": "Charlie Charlie" }]),
    );
    assert_eq!(ask(&ada, "Charlie", "&limit=9")["hits"], before["hits"]);
    for cached in [false, true] {
        let [sibling, stranger] = [&bo, &eve].map(|api| ask(api, "Charlie likes", "&limit=1"));
        assert_eq!(
            (contents(&sibling), contents(&stranger), &stranger["cached"]),
            (vec!["Charlie likes tea"], vec!["Charlie likes gin"], &json!(cached))
        );
    }
    let shared = ask(&bo, "Charlie", "");
    let hit = &shared["hits"][0];
    assert_eq!(
        (contents(&shared).len(), &hit["provenance"], &hit["confidence"], &hit["namespace"]),
        (1, &json!("clade"), &json!(0.4), &json!("clade:auto"))
    );
    let adas = format!("&namespace=golem:{}", ada.key.address());
    assert_eq!([&bo, &eve].map(|api| api.get(&format!("/query?q=Charlie{adas}")).send().status), [403; 2]);
    assert_eq!(
        [("alice.key", "alice"), ("mallory.key", "mallory")].map(|(key, owner)| contents(&ask(
            &world.api(key, owner),
            "Charlie",
            &adas
        ))
        .len()),
        [2, 0]
    );
}

fn words_match_as_they_do_at_home(store: Store) {
    let world = start(store, &[]);
    let ada = with_credit(world.golem_api("ada"));
    let (address, long) = (
        format!("0x{}", "aB".repeat(20)),
        format!("{}The vault closes at dusk", "Nothing happens here. ".repeat(2_500)),
    );
    let texts = [
        "今天以太坊手续费很高",
        "ETH/USDC (0.05%) is deep",
        "ETH/USDC (0.3%) is thin",
        &address,
        &long,
        "?!",
    ];
    index(&ada, texts.iter().map(|text| json!({ "content": text })).collect());
    for (query, place) in [("手续费", 0), ("ETH/USDC (0.05%)", 1), (&address.to_uppercase(), 3), ("dusk", 4)]
    {
        assert!(contents(&ask(&ada, query, ""))[0] == texts[place], "{query}");
    }
    assert!(["\"", "a AND -b*", "\0", ""].iter().all(|query| contents(&ask(&ada, query, "")).is_empty()));
}

fn filters_narrow_and_scores_explain_themselves(store: Store) {
    let world = start(store, &[]);
    let ada = with_credit(world.golem_api("ada"));
    index(
        &ada,
        json!([
            { "content": "fee a", "kind": "warning", "domain": "Gas", "tags": ["x", "y"], "confidence": 0.9, "decay_class": "tactical", "created_at": "2025-07-24T19:00-07:00" },
            { "content": "fee b", "regimes": ["bear"], "confidence": 0.2, "metadata": { "users": ["ada", 7] } },
            { "content": "fee c", "status": "archived", "tags": ["x"] },
            { "content": "something fresh about a fee, and about much else besides" },
        ]),
    );
    for (filter, expected) in [
        ("kind=warning&kind=episode", "fee a"),
        ("domain=gas", "fee a"),
        ("tag=X&tag=y", "fee a"),
        ("min_confidence=0.9", "fee a"),
        ("since=2025-07-25&before=2025-07-26", "fee a"),
        ("metadata=%7B%22users%22:%227%22%7D", "fee b"),
        ("status=archived", "fee c"),
        ("regime=bear&limit=1", "fee b"),
    ] {
        assert_eq!(contents(&ask(&ada, "fee", &format!("&{filter}"))), [expected], "{filter}");
    }
    let old = &ask(&ada, "fee gas", "")["hits"][0];
    assert!(
        old["content"] == "fee a"
            && old["score_parts"]["temporal"].as_f64() < Some(0.01)
            && old["score_parts"]["semantic"] == 1.0,
        "{old}"
    );
    for bad in ["limit=0", "kind=rumour", "min_confidence=2", "metadata=[]", "namespace=lethe", "colour=red"]
    {
        assert_eq!(ada.get(&format!("/query?q=fee&{bad}")).send().outcome(), "400 invalid_request", "{bad}");
    }
}

fn what_is_removed_or_expires_is_gone_everywhere(store: Store) {
    let world = start(store, &[]);
    let ada = with_credit(world.golem_api("ada"));
    let removed =
        index(&ada, json!([{ "content": "quokka removed" }, { "content": "quokka stays" }]))[0]["id"].clone();
    assert_eq!(ada.post("/entries?ttl=7d").json(&json!({ "content": "quokka expires" })).send().status, 201);
    let found = || {
        let answer = ask(&world.api("ada/golem.key", "alice"), "quokka", "");
        (contents(&answer).len(), answer["cached"] == true)
    };
    assert_eq!([found(), found()], [(3, false), (3, true)]);
    assert_eq!(
        ada.post("/index/remove").json(&json!({ "ids": [removed, removed] })).send().ok::<Value>()["removed"],
        1
    );
    world.skip(days(7) - std::time::Duration::from_secs(1));
    assert_eq!(found(), (2, false));
    world.skip(std::time::Duration::from_secs(1));
    assert_eq!(found(), (1, false));
    world.pass(days(1));
    assert_eq!(
        world.count("search_entries WHERE record LIKE '%quokka%'")
            + world.count("idempotency_keys WHERE result LIKE '%quokka%'"),
        1
    );
    assert_eq!(world.api("ada/golem.key", "alice").get("/index").send().ok::<IndexStatus>().entries, 1);
    assert_eq!((block_on(world.app.reindex()).unwrap(), found()), ((1, 1), (1, false)));

    block_on(world.app.erase(world.key("alice.key").address().into())).unwrap();
    world.pass(days(1));
    assert_eq!(
        ["search_entries", "search_copies", "search_owners", "activity"].map(|table| world.count(table)),
        [0; 4]
    );
    world.assert_audit_is_clean();
}

fn meaning_is_found_and_a_new_model_finds_the_old(store: Store) {
    let world = start(store, &[("STYX_MODEL", &provided("STYX_TEST_MODEL"))]);
    let ada = with_credit(world.golem_api("ada"));
    let long =
        format!("{}The wallet was emptied by thieves.", "Nothing much happens in this town. ".repeat(150));
    index(
        &ada,
        json!([{ "content": "Transaction costs drop overnight" }, { "content": "The cat sleeps on the sofa" }, { "content": long }]),
    );
    assert_eq!(contents(&ask(&ada, "When are fees low?", ""))[0], "Transaction costs drop overnight");
    world.pass(days(0));
    assert!(contents(&ask(&ada, "money stolen", ""))[0] == long);
    let cached = |query| ask(&ada, query, "")["cached"] == true;
    assert_eq!(
        ["Is the pool safe?", "is the pool safe", "Is the pool not safe?"].map(cached),
        [false, true, false]
    );

    let model = ada.get("/index").send().ok::<IndexStatus>().model.unwrap();
    let own = |model: &str, dimensions: usize| {
        let vector: Vec<_> = (0..dimensions).map(|place| u8::from(place == 0)).collect();
        ada.post("/entries")
            .json(&json!({ "content": "mine", "embedding": { "model": model, "vector": vector } }))
            .send()
    };
    for (refused, named) in [(own(&model, 768), ["768", "384"]), (own("nomic", 384), ["nomic", &model])] {
        assert!(
            refused.status == 400
                && named.iter().all(|name| String::from_utf8_lossy(&refused.body).contains(name))
        );
    }
    assert_eq!(own(&model, 384).status, 201);

    let other = [("STYX_ENTRY_PREFIX", "passage:")];
    let server = Server::start(&world, &other);
    let ada = Api::sign_in(&server.url, ada.key.clone(), world.key("alice.key"));
    let answer = ask(&ada, "cat on a couch", "");
    assert!(contents(&answer)[0].starts_with("The cat") && answer["model"] != model);
    assert!(Server::does(&world, &["reindex"], &other).contains("Entries: 4"));
    assert!(world.rows(sql("SELECT id FROM search_vectors WHERE model = $1").bind(model)).is_empty());
    assert_eq!(contents(&ask(&ada, "When are fees low?", ""))[0], "Transaction costs drop overnight");
}

#[test]
#[ignore = "needs Qdrant, which scripts/test provides"]
fn while_qdrant_is_down_writes_succeed_and_queries_cost_nothing() {
    let wire = Proxy::to(&provided("STYX_TEST_QDRANT_URL"));
    wire.set_down(true);
    let world = start(Store::Qdrant, &[("QDRANT_URL", &wire.url)]);
    let ada = with_credit(world.golem_api("ada"));
    index(&ada, json!([{ "content": "patience" }]));
    world.pass(days(0));
    let (credit, query) = (ada.credit(), ada.get("/query?q=patience"));
    assert_eq!([query.send().outcome(), query.paid().send().outcome()], ["503 unavailable"; 2]);
    assert_eq!(
        (ada.credit(), ada.paid(), world.count("jobs WHERE kind = 'follow_index'")),
        (credit, usdc("1"), 1)
    );
    wire.set_down(false);
    world.pass(std::time::Duration::from_secs(60));
    assert_eq!(
        (world.count("jobs WHERE kind = 'follow_index'"), contents(&ask(&ada, "patience", ""))),
        (0, vec!["patience"])
    );
}

#[test]
#[ignore = "needs Valkey, which scripts/test provides"]
fn servers_share_a_cache_whose_answers_last_by_their_decay_class() {
    let mut valkey = Valkey::start();
    let world = World::with(Stack::Embedded, &[("REDIS_URL", &valkey.url)]);
    let ada = with_credit(world.golem_api("ada"));
    let mut elsewhere = ada.clone();
    elsewhere.url = world.second_server().1;
    index(&ada, json!([{ "content": "lasting" }, { "content": "fleeting", "decay_class": "ephemeral" }]));
    let cached = |api| ["lasting", "fleeting"].map(|word| ask(api, word, "")["cached"] == true);
    assert_eq!([cached(&ada), cached(&elsewhere)], [[false; 2], [true; 2]]);
    world.skip(std::time::Duration::from_secs(60));
    assert_eq!(cached(&ada), [true, false]);
    valkey.stop();
    assert_eq!(contents(&ask(&elsewhere, "lasting", "")), ["lasting"]);
}

#[test]
#[ignore = "needs the cross-encoder, which scripts/test provides"]
fn a_cross_encoder_puts_the_answer_before_an_echo_of_the_question() {
    let world = World::with(Stack::Embedded, &[("STYX_RERANKER", &provided("STYX_TEST_RERANKER"))]);
    let ada = with_credit(world.golem_api("ada"));
    let texts = [
        "Many people like live music, and how! Berlin bands too.",
        "Berlin has 3,520,031 registered inhabitants, the people of the city.",
    ];
    index(&ada, texts.iter().map(|text| json!({ "content": text })).collect());
    let [plain, reranked] =
        ["", "&rerank=true"].map(|more| ask(&ada, "How many people live in Berlin?", more));
    assert_eq!(
        (contents(&plain)[0], contents(&reranked)[0], &reranked["reranked"]),
        (texts[0], texts[1], &json!(true))
    );
    Server::refuses(&world, &["migrate"], &[("STYX_RERANKER", "nowhere")], "tokenizer.json");
}
