//! Search by meaning: with the real default model, and with a stand-in for an endpoint.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use serde_json::{Value, json};

use crate::support::{Cli, Page, Site, Stack, World, contents};

const FACTS: [&str; 4] = [
    "Transaction fees on Base are lowest before dawn",
    "My daughter started playing the violin",
    "The lending market was drained by a hacker",
    "今天以太坊手续费很高",
];

fn real_model() -> PathBuf {
    std::env::var_os("STYX_TEST_MODEL").expect("scripts/test sets STYX_TEST_MODEL").into()
}

fn knowing(facts: &[&str]) -> (World, Cli) {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    facts.iter().for_each(|fact| drop(ada.text(&["remember", "--", fact])));
    (world, ada)
}

fn warnings(cli: &Cli, query: &str) -> String {
    let output = cli.run(&["recall", query]);
    assert!(output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
#[ignore = "needs the model, which scripts/test provides"]
fn a_question_finds_an_answer_that_shares_no_word_with_it() {
    let minutes = |number| {
        format!("Item {number} of the agenda was read out, and the committee approved it without debate. ")
    };
    let long =
        (0..600).map(minutes).collect::<String>() + "The spare key is hidden under the blue flowerpot.";
    let address = "0x88e6A0c2dDD26FEEb64F039a2c41296FcB3f5640";
    let (_world, ada) =
        knowing(&[&FACTS[..], &[&long, address, "0x88e6A0c2dDD26FEEb64F039a2c41296FcB3f5641"]].concat());
    let ada = ada.with("GOLEM_MODEL", real_model().to_str().unwrap());
    let best = |query| ada.json(&["recall", query])["hits"][0].take();
    for (query, answer) in [
        ("Which musical instrument is my child learning?", FACTS[1]),
        ("stolen funds exploit", FACTS[2]),
        ("Which plant pot conceals what unlocks the door?", &long),
    ] {
        let hit = best(query);
        assert!(
            hit["content"] == answer && hit["score_parts"]["keyword"] == 0.0,
            "{query}: {}",
            hit["score_parts"]
        );
    }
    let lower = address.to_lowercase();
    for (query, answer) in [("flowerpot", &*long), ("手续费", FACTS[3]), (&lower, address)] {
        assert!(best(query)["content"] == answer, "{query}");
    }
    ada.text(&["remember", "ฉันชอบกินข้าว"]);
    for unreadable in ["\"", "ผู้ใหญ่"] {
        let found = ada.json(&["recall", unreadable]);
        assert!(
            found["hits"].as_array().unwrap().iter().all(|hit| hit["score_parts"]["meaning"].is_null()),
            "{found}"
        );
    }
    ada.text(&["forget", best("violin")["id"].as_str().unwrap()]);
    assert!(!contents(&ada.json(&["recall", "musical instrument"])).contains(&FACTS[1]));
}

#[test]
#[ignore = "needs the model, which scripts/test provides"]
fn the_default_model_is_downloaded_once_and_checked() {
    let spoilt = Arc::new(AtomicUsize::new(1));
    let flipped = spoilt.clone();
    let hub = Site::start(move |asked| match asked.path.split_once("/resolve/main/") {
        Some((_, file)) => Page::Moved(format!("/{file}")),
        None => {
            let mut bytes = std::fs::read(real_model().join(&asked.path[1..])).unwrap();
            bytes[1_000] ^= flipped.load(SeqCst) as u8;
            Page::Body(200, bytes)
        }
    });
    let (world, ada) = knowing(&FACTS);
    let ada = ada.with("GOLEM_MODEL", "").with("HF_ENDPOINT", &hub.url).with("HF_HOME", "hf");
    assert!(warnings(&ada.with("BARDO_STYX_ENABLED", "false"), "violin").contains("off the network"));
    assert!(hub.take().is_empty());

    let said = warnings(&ada, "violin");
    assert!(said.contains("wrong checksum") && said.contains("keyword alone"), "{said}");
    hub.take();
    assert_eq!((contents(&ada.json(&["recall", "violin"])), hub.take().len()), (vec![FACTS[1]], 0));
    ada.fails(&["index"], 75, &["wrong checksum"]);

    spoilt.store(0, SeqCst);
    assert!(ada.json(&["index"])["model"].as_str().unwrap().starts_with("all-MiniLM-L6-v2@"));
    hub.take();
    assert_eq!((contents(&ada.json(&["recall", "music"]))[0], hub.take().len()), (FACTS[1], 0));
    std::fs::write(world.path("hf/styx/all-MiniLM-L6-v2/tokenizer.json"), "{}").unwrap();
    assert!(warnings(&ada, "music").contains("Downloading"));
}

#[test]
fn a_model_that_cannot_be_used_is_named() {
    let (world, ada) = knowing(&FACTS[..1]);
    let ada = ada.with("GOLEM_MODEL", "mine");
    ada.fails(&["recall", "fees"], 1, &["mine is not a folder", "GOLEM_MODEL"]);
    std::fs::create_dir(world.path("mine")).unwrap();
    std::fs::write(world.path("mine/model.onnx"), "version https://git-lfs").unwrap();
    ada.fails(&["recall", "fees"], 1, &["tokenizer.json"]);
    std::fs::write(world.path("mine/tokenizer.json"), "{}").unwrap();
    ada.fails(&["recall", "fees"], 1, &["mine: its weights cannot be loaded"]);
}

/// Its vectors tell music from all else. `state` is their dimensions or, from 400 up, the status that it fails with.
fn endpoint(state: &Arc<AtomicUsize>) -> Site {
    let state = state.clone();
    Site::start(move |asked| {
        let (state, request) = (state.load(SeqCst), serde_json::from_slice::<Value>(&asked.body).unwrap());
        if state >= 400 {
            return Page::Body(
                state as u16,
                json!({"error": {"message": "sk-secret is wrong"}}).to_string().into(),
            );
        }
        if request.to_string().contains("unspeakable") {
            return Page::Body(400, Vec::new());
        }
        let embed = |(index, text): (usize, &Value)| {
            let mut vector = vec![0.0; state];
            vector[usize::from(["violin", "music"].iter().any(|word| text.to_string().contains(word)))] = 3.0;
            json!({"index": index, "embedding": vector})
        };
        let data: Vec<_> = request["input"].as_array().unwrap().iter().enumerate().rev().map(embed).collect();
        Page::Body(200, json!({ "data": data }).to_string().into())
    })
}

fn texts_sent(site: &Site) -> Vec<String> {
    let inputs = |body: &[u8]| {
        serde_json::from_value::<Vec<String>>(serde_json::from_slice::<Value>(body).unwrap()["input"].take())
    };
    site.take().iter().flat_map(|asked| inputs(&asked.body).unwrap()).collect()
}

#[test]
fn an_heir_embeds_only_what_its_bundle_had_no_vectors_for() {
    let (site, (world, ada)) = (endpoint(&Arc::new(AtomicUsize::new(384))), knowing(&FACTS[..2]));
    let with_model = |cli: Cli| cli.with("GOLEM_EMBEDDINGS_URL", &site.url).with("GOLEM_MODEL", "small");
    let ada = with_model(ada);
    let fees = ada.json(&["recall", "fees"])["hits"][0]["id"].take();
    ada.text(&["edit", fees.as_str().unwrap(), "--content", "Fees have changed"]);
    ada.text(&["backup"]);
    site.take();
    // Bo never searches, and hands them on all the same.
    for (name, predecessor) in [("bo", "ada"), ("cy", "bo")] {
        world.cli(name).text(&["init", "--owner-key", "alice.key", "--name", name, "--inherit", predecessor]);
        world.cli(name).text(&["backup"]);
    }
    assert_eq!(contents(&with_model(world.cli("cy")).json(&["recall", "music"])), [FACTS[1]]);
    assert_eq!(texts_sent(&site), ["Fees have changed", "music"]);
}

#[test]
fn restored_vectors_wait_in_a_file_that_follows_forgetting_and_may_be_damaged() {
    let (site, (world, ada)) = (endpoint(&Arc::new(AtomicUsize::new(384))), knowing(&FACTS[..2]));
    let with_model = |cli: Cli| cli.with("GOLEM_EMBEDDINGS_URL", &site.url).with("GOLEM_MODEL", "small");
    let fees = with_model(ada.clone()).json(&["recall", "fees"])["hits"][0]["id"].take();
    ada.text(&["backup"]);
    let [(bo, bos), (cy, cys)] = ["bo", "cy"].map(|name| {
        world.cli(name).text(&["init", "--owner-key", "alice.key", "--name", name, "--inherit", "ada"]);
        (with_model(world.cli(name)), world.path(&format!("{name}/vectors.jsonl")))
    });
    let (size, left_by_a_crash) = (|| bos.metadata().unwrap().len(), bos.with_extension("part"));
    let before = size();
    std::fs::copy(&bos, &left_by_a_crash).unwrap();
    bo.text(&["forget", fees.as_str().unwrap()]);
    assert!(size() < before - 500 && !left_by_a_crash.exists());
    site.take();
    assert_eq!(contents(&bo.json(&["recall", "music"])), [FACTS[1]]);
    assert_eq!(texts_sent(&site), ["music"]);

    std::fs::write(&cys, &std::fs::read(&cys).unwrap()[..200]).unwrap();
    assert_eq!(contents(&cy.json(&["recall", "music"])), [FACTS[1]]);
    assert_eq!((texts_sent(&site).len(), cys.exists()), (3, false));
}

#[test]
fn each_entry_is_embedded_once_for_each_model() {
    let state = Arc::new(AtomicUsize::new(384));
    let ((_world, ada), site) = (knowing(&FACTS), endpoint(&state));
    let ada = ada.with("GOLEM_EMBEDDINGS_URL", &format!("{}/v1/", site.url));
    let (small, large) = (ada.with("GOLEM_MODEL", "small"), ada.with("GOLEM_MODEL", "large"));
    let found = small.json(&["recall", "music"]);
    assert_eq!((contents(&found), texts_sent(&site).len()), (vec![FACTS[1]], FACTS.len() + 1));
    ada.text(&["edit", found["hits"][0]["id"].as_str().unwrap(), "--confidence", "0.9"]);
    ada.text(&["remember", "news"]);
    small.text(&["recall", "music"]);
    assert_eq!(texts_sent(&site), ["news", "music"]);

    state.store(96, SeqCst);
    small.fails(&["recall", "music"], 1, &["96 dimensions", "have 384", "golem index --anew"]);
    assert_eq!(contents(&large.json(&["recall", "music"])), [FACTS[1]]);
    assert_eq!(large.json(&["index"])["other_models"], json!([found["model"]]));
    state.store(384, SeqCst);
    site.take();
    assert_eq!((contents(&small.json(&["recall", "music"])), texts_sent(&site).len()), (vec![FACTS[1]], 1));
    assert_eq!(small.json(&["index", "--anew"])["other_models"], json!([]));
}

#[test]
fn an_endpoint_that_is_down_leaves_keywords_and_its_key_stays_secret() {
    let state = Arc::new(AtomicUsize::new(503));
    let ((world, ada), site) = (knowing(&FACTS), endpoint(&state));
    let toml = format!(
        "[search]\nmodel = 'e5'\nurl = '{}/v1'\nquery_prefix = 'q: '\nentry_prefix = 'e: '",
        site.url
    );
    std::fs::write(world.path("ada/golem.toml"), toml).unwrap();
    let ada = ada.with("GOLEM_MODEL", "").with("GOLEM_EMBEDDINGS_KEY", "sk-secret");
    let found = ada.json(&["recall", "violin"]);
    assert_eq!((contents(&found), &found["model"]), (vec![FACTS[1]], &Value::Null));
    let asked = site.take();
    assert!(
        asked.len() > 1 && asked[0].path == "/v1/embeddings" && asked[0].head.contains("Bearer sk-secret")
    );

    state.store(401, SeqCst);
    ada.fails(&["recall", "violin"], 1, &["401", ": … is wrong"]);
    state.store(2, SeqCst);
    site.take();
    assert_eq!(contents(&ada.json(&["recall", "music"])), [FACTS[1]]);
    let sent = texts_sent(&site);
    assert!(sent[0].starts_with("e: Transaction") && sent[FACTS.len()] == "q: music");
}

#[test]
fn an_entry_that_the_endpoint_refuses_is_named_and_holds_up_no_other() {
    let ((_world, ada), site) = (knowing(&[]), endpoint(&Arc::new(AtomicUsize::new(2))));
    let ada = ada.with("GOLEM_EMBEDDINGS_URL", &site.url).with("GOLEM_MODEL", "m");
    let id = ada.text(&["remember", "unspeakable things"]);
    assert!(warnings(&ada, "music").contains(id.trim()));
    ada.text(&["remember", "unspeakable deeds"]);
    ada.text(&["remember", FACTS[1]]);
    assert_eq!(contents(&ada.json(&["recall", "music things"])).len(), 2);
}
