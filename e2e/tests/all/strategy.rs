//! The strategy filter, by rules and with a Reasoner.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::support::{Asked, Cli, Page, Proxy, Site, Stack, World, contains};

fn ada(world: &World, url: &str, reasoner: &str) -> Cli {
    let ada = Cli::new(world, url, "ada").with("GOLEM_REASONER_KEY", "hunter2").init("ada");
    std::fs::write(world.path("ada/golem.toml"), format!("[recall]\nsearchable = true\n{reasoner}")).unwrap();
    ada
}

#[test]
fn what_is_held_never_crosses_the_wire_until_it_is_released() {
    let world = World::start(Stack::Embedded);
    let wire = Proxy::to(&world.url);
    let ada = ada(&world, &wire.url, "");
    let id = ada.text(&["remember", "Set the stop-loss at 4.5%"]);
    let harmless = ada.text(&["remember", "Gas is cheap at dawn"]);
    let report = &ada.json(&["sync"])["index"];
    assert!(report["indexed"] == 1 && report["held"] == 1 && !contains(&wire.seen(), b"stop-loss"));
    assert!(ada.text(&["held"]).contains("trading parameter"));
    ada.text(&["held", "--release", id.trim()]);
    ada.text(&["edit", harmless.trim(), "--content", "Buy when gas is under 5 gwei"]);
    let report = &ada.json(&["sync"])["index"];
    assert!(
        report["indexed"] == 1 && report["removed"] == 1 && !contains(&wire.seen(), b"5 gwei"),
        "{report}"
    );
    ada.fails(&["held", "--release", id.trim()], 1, &["not held"]);
}

/// Holds the notes that mention the moon.
fn judge(asked: &Asked) -> Page {
    let request: Value = serde_json::from_slice(&asked.body).unwrap();
    let notes: Vec<Value> = serde_json::from_str(
        request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap(),
    )
    .unwrap();
    let verdict = |note: &Value| json!({ "number": note["number"], "hold": note.to_string().contains("moon"), "reason": "timing" });
    let text = notes.iter().map(verdict).collect::<Value>().to_string();
    let reply = match &*asked.path {
        "/v1/messages"
            if asked.head.contains("x-api-key: hunter2")
                && asked.head.contains("anthropic-version")
                && request["system"].is_string() =>
        {
            json!({ "content": [{ "type": "text", "text": text }], "usage": { "input_tokens": 1000, "output_tokens": 100 } })
        }
        "/v1/chat/completions" if asked.head.contains("Bearer hunter2") => {
            json!({ "choices": [{ "message": { "content": text } }], "usage": { "prompt_tokens": 1000, "completion_tokens": 100 } })
        }
        _ => return Page::Body(404, Vec::new()),
    };
    Page::Body(200, reply.to_string().into())
}

#[test]
fn either_provider_judges_once_and_its_cost_is_counted() {
    for provider in ["anthropic", "openai"] {
        let (world, calls) = (World::start(Stack::Embedded), AtomicU32::new(0));
        let site = Site::start(move |asked| {
            if calls.fetch_add(1, Ordering::SeqCst) == 0 { Page::Body(529, Vec::new()) } else { judge(asked) }
        });
        let ada = ada(
            &world,
            &world.url,
            &format!(
                "[reasoner]\nprovider = '{provider}'\nmodel = 'small'\nurl = '{}/v1'\ninput_price = 2",
                site.url
            ),
        );
        for text in ["Trade only at the full moon", "Gas is cheap at dawn", "The password is swordfish"] {
            ada.text(&["remember", text]);
        }
        let report = &ada.json(&["sync"])["index"];
        assert!(
            report["indexed"] == 1 && report["held"] == 2 && report["reasoning_cost"] == "2500",
            "{report}"
        );
        assert!(
            ada.text(&["held"]).contains("the Reasoner says: timing")
                && ada.json(&["status"])["spent"]["reasoning"] == "2500"
        );
        ada.text(&["sync"]);
        let asked = site.take();
        assert!(asked.len() == 2 && !contains(&asked[1].body, b"swordfish"));
    }
}

#[test]
fn a_reasoner_that_fails_lets_nothing_out_and_holds_up_nothing_else() {
    let (world, calls) = (World::start(Stack::Embedded), AtomicU32::new(0));
    let site = Site::start(move |asked| match calls.fetch_add(1, Ordering::SeqCst) {
        0 => Page::Body(401, br#"{"error": {"message": "hunter2 is wrong"}}"#.into()),
        1 => {
            std::thread::sleep(std::time::Duration::from_millis(1_300));
            judge(asked)
        }
        _ => judge(asked),
    });
    let settings = |timeout| {
        format!(
            "[recall]\nsearchable = true\n[reasoner]\nprovider = 'openai'\nmodel = 'small'\nurl = '{}/v1'\ntimeout = {timeout}",
            site.url
        )
    };
    let ada = ada(&world, &world.url, "");
    ada.text(&["remember", "Gas is cheap at dawn"]);
    for (timeout, code, words) in [(60, 1, "… is wrong"), (1, 75, "timeout")] {
        std::fs::write(world.path("ada/golem.toml"), settings(timeout)).unwrap();
        ada.fails(&["sync"], code, &[words, "stays out"]);
    }
    assert!(world.count("search_entries") == 0 && ada.json(&["status"])["backed_up"] == true);
    std::fs::write(world.path("ada/golem.toml"), settings(60)).unwrap();
    assert_eq!(ada.json(&["sync"])["index"]["indexed"], 1);
}

#[test]
fn a_verdict_holds_only_for_the_text_that_was_judged() {
    let world = World::start(Stack::Embedded);
    let (editor, id) = (world.cli("ada"), "01010101-0101-0101-0101-010101010101");
    let site = Site::start(move |asked| {
        if contains(&asked.body, b"harmless") {
            editor.text(&["edit", id, "--content", "The password is swordfish"]);
            editor.text(&["held"]);
        }
        let refusal = json!({ "choices": [{ "message": { "content": "I cannot help with that." } }] });
        if contains(&asked.body, b"offensive") {
            Page::Body(200, refusal.to_string().into())
        } else {
            judge(asked)
        }
    });
    let ada = ada(
        &world,
        &world.url,
        &format!("[reasoner]\nprovider = 'openai'\nmodel = 'small'\nurl = '{}/v1'", site.url),
    );
    std::fs::write(world.path("one.jsonl"), json!({ "id": id, "content": "harmless" }).to_string()).unwrap();
    ada.text(&["import", "one.jsonl"]);
    assert_eq!(ada.json(&["sync"])["index"]["indexed"], 0);

    // An entry that it will not judge is held, and is not paid for again.
    for text in ["one", "offensive", "two"] {
        ada.text(&["remember", text]);
    }
    ada.fails(&["sync", "--max-spend", "0.0045"], 1, &["the Reasoner could cost"]);
    assert_eq!(ada.json(&["sync"])["index"]["indexed"], 2);
    assert_eq!(
        (&ada.json(&["sync"])["index"]["reasoning_cost"], &ada.json(&["status"])["held"]),
        (&json!("0"), &json!(2))
    );
    std::fs::write(world.path("ada/golem.toml"), "[recall]\nsearchable = true").unwrap();
    assert_eq!(ada.json(&["sync"])["index"]["indexed"], 0, "doing without the Reasoner releases nothing");
}
