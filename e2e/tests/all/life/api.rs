//! The local API and the commands by which an agent reports to its golem, and follows it.

use std::{
    io::{BufRead, BufReader},
    net::TcpStream,
    os::unix::fs::PermissionsExt,
    process::{Child, ExitStatus},
    time::Duration,
};

use golem::{BackupOptions, ErrorKind, Farewell, Frame, Golem, LocalApi, Subscription};
use serde_json::{Value, json};
use shared_proto::{
    ids::EntryId,
    life::{LifeEvent, Topic},
    limits::{MAX_QUERY_BYTES, MAX_RECORD_BYTES, MAX_SIGNALS, MAX_TEXT_BYTES},
};
use tungstenite::Message;

use crate::support::{Api, Call, Cli, Reply, Stack, World, eventually};

/// It only ends a test that would hang.
const PATIENCE: Duration = Duration::from_secs(120);

/// A `golem` process, killed when dropped. All that it prints goes to `said` in the test's folder.
pub(super) struct Running(pub Child);

impl Running {
    pub fn start(cli: &Cli, args: &[&str]) -> Self {
        Self(cli.after("exec >>said 2>&1", args).spawn().unwrap())
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    fn terminate(mut self, cli: &Cli) -> ExitStatus {
        cli.after(&format!("kill -TERM {}", self.0.id()), &["--version"]).output().unwrap();
        eventually("it stops", || self.has_ended());
        self.0.wait().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Gives whether it is still alive after that many ticks.
pub(super) fn beat(golem: &Golem, ticks: u64) -> bool {
    let mut heart = golem.heart().unwrap();
    (0..ticks).all(|_| heart.tick().unwrap().alive)
}

pub(super) fn report(golem: &Golem, signal: &str, outcome: &str) -> EntryId {
    let episode = serde_json::from_value(json!({ "signals": [signal], "outcome": outcome })).unwrap();
    golem.report(&episode).unwrap().id
}

pub(super) fn events_after(golem: &Golem, sequence: u64) -> Vec<LifeEvent> {
    let mut subscription = Subscription::new(Vec::<Topic>::new(), Some(sequence));
    let batches = std::iter::from_fn(|| Some(golem.poll(&mut subscription).unwrap()));
    let event = |frame| match frame {
        Frame::Event(event) => event,
        other => panic!("{other:?} is no event"),
    };
    batches.take_while(|frames| !frames.is_empty()).flatten().map(event).collect()
}

fn read(world: &World, file: &str) -> String {
    std::fs::read_to_string(world.path(file)).unwrap().trim().into()
}

/// An agent that has found its golem as any would, by the two files in the home.
fn agent(world: &World) -> Api {
    let mut agent = Api::anonymous(&read(world, "ada/api.url"));
    agent.token = Some(read(world, "ada/api.token"));
    agent
}

fn serve(world: &World, golem: &Golem) -> (LocalApi, Api) {
    (LocalApi::start(golem, None).unwrap(), agent(world))
}

fn get(agent: &Api, path: &str) -> Value {
    agent.call("GET", path).send().ok()
}

fn post(agent: &Api, path: &str, body: Value) -> Call {
    agent.call("POST", path).json(&body)
}

#[track_caller]
fn assert_problem(reply: Reply, outcome: &str, cause: &str) {
    assert_eq!(reply.outcome(), outcome, "{}", String::from_utf8_lossy(&reply.body));
    let problem: Value = serde_json::from_slice(&reply.body).unwrap();
    assert!(problem["status"] == reply.status && problem["title"].is_string(), "{problem}");
    assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem} does not name {cause}");
}

type Frames = Box<dyn Iterator<Item = Value>>;

fn sse(agent: &Api, query: &str, last_event_id: Option<u64>) -> Frames {
    let client: ureq::Agent =
        ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().into();
    let mut request = client
        .get(format!("{}/v1/events?{query}", agent.url))
        .header("authorization", format!("Bearer {}", agent.token.as_ref().unwrap()));
    if let Some(id) = last_event_id {
        request = request.header("last-event-id", id.to_string());
    }
    let response = request.call().unwrap();
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let mut id = None::<u64>;
    let lines = BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok);
    Box::new(lines.filter_map(move |line| {
        if let Some(given) = line.strip_prefix("id:") {
            id = given.trim().parse().ok();
        }
        let frame: Value = serde_json::from_str(line.strip_prefix("data:")?).unwrap();
        assert_eq!(frame["sequence"], id.take().unwrap());
        Some(frame)
    }))
}

/// With the token in the query, as a browser must send it.
fn websocket(agent: &Api, query: &str) -> Frames {
    let (address, token) = (agent.url.trim_start_matches("http://"), agent.token.as_ref().unwrap());
    let wire = TcpStream::connect(address).unwrap();
    wire.set_read_timeout(Some(PATIENCE)).unwrap();
    let (mut socket, _) =
        tungstenite::client(format!("ws://{address}/v1/ws?token={token}&{query}"), wire).unwrap();
    Box::new(std::iter::from_fn(move || match socket.read().unwrap() {
        Message::Text(text) => Some(serde_json::from_str::<Value>(text.as_str()).unwrap()),
        _ => None,
    }))
}

fn both(agent: &Api, query: &str) -> [Frames; 2] {
    [sse(agent, query, None), websocket(agent, query)]
}

#[track_caller]
fn assert_next<'a>(stream: &mut Frames, events: impl IntoIterator<Item = &'a LifeEvent>) {
    let as_sent = |event| serde_json::from_str::<Value>(&serde_json::to_string(event).unwrap()).unwrap();
    let expected: Vec<_> = events.into_iter().map(as_sent).collect();
    assert!(!expected.is_empty());
    assert_eq!(stream.take(expected.len()).collect::<Vec<_>>(), expected);
}

#[test]
fn no_route_answers_without_the_token_and_it_listens_on_loopback_alone() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let refusal = LocalApi::start(&ada, "192.0.2.1:0".parse().ok()).err().unwrap();
    assert!(refusal.kind() == ErrorKind::Invalid && refusal.to_string().contains("loopback"), "{refusal}");
    world.cli("ada").fails(&["run", "--ticks", "1", "--listen", "192.0.2.1:0"], 1, &["loopback"]);
    world.budget("ada", "top_up = 0\n[life]\nlisten = '192.0.2.1:0'");
    world.cli("ada").fails(&["run", "--ticks", "1"], 1, &["loopback"]);
    assert!(!world.path("ada/api.url").exists());

    let (api, agent) = serve(&world, &ada);
    assert!(api.url() == agent.url && agent.url.starts_with("http://127.0.0.1:"));
    assert_eq!(std::fs::metadata(world.path("ada/api.token")).unwrap().permissions().mode() & 0o077, 0);
    let (token, outcome) =
        (read(&world, "ada/api.token"), format!("/v1/predictions/{}/outcome", EntryId::new(world.now())));
    let routes = [
        ("GET", "/v1/state"),
        ("GET", "/v1/events"),
        ("GET", "/v1/ws"),
        ("POST", "/v1/episodes"),
        ("POST", "/v1/predictions"),
        ("POST", outcome.as_str()),
        ("GET", "/v1/oracle/grimoire/dreams"),
        ("GET", "/v1/oracle/grimoire/dreams/1"),
        ("GET", "/v1/oracle/grimoire/hypotheses"),
        ("GET", "/v1/nothing"),
    ];
    let mut stranger = Api::anonymous(&agent.url);
    for (method, path) in routes {
        let wrong = Some(token[1..].to_owned());
        for (bearer, query) in [(None, ""), (wrong, ""), (None, "?token="), (None, "?token=wrong")] {
            stranger.token = bearer;
            let reply = stranger.call(method, &format!("{path}{query}")).json(&json!({ "text": "x" })).send();
            assert_eq!(reply.header("www-authenticate"), Some("Bearer"), "{method} {path}{query}");
            assert!(!String::from_utf8_lossy(&reply.body).contains(&token));
            assert_problem(reply, "401 unauthenticated", "api.token");
        }
    }
    assert!(world.export(&ada).is_empty() && events_after(&ada, 0).is_empty());
    assert_eq!(get(&agent, "/v1/state")["tick"], 0);
}

#[test]
fn an_episode_or_an_outcome_that_is_sent_again_counts_once() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let (_api, agent) = serve(&world, &ada);
    let swap = |outcome: &str| {
        post(&agent, "/v1/episodes", json!({ "signals": ["gas_high"], "action": "swap", "outcome": outcome }))
    };
    let first: Value = swap("slippage").key("swap-1").send().ok();
    assert_eq!(swap("slippage").key("swap-1").send().ok::<Value>(), first);
    assert_problem(swap("filled").key("swap-1").send(), "409 wrong_state", "key");
    assert_ne!(swap("slippage").send().ok::<Value>()["id"], first["id"]);

    let situation = json!({ "signals": ["gas_high"], "action": "swap" });
    let prediction: Value = post(&agent, "/v1/predictions", situation).send().ok();
    assert_eq!([&prediction["expects"], &prediction["answered_by"]], ["slippage", "rules"]);
    let resolve = |id: &str, outcome: &str| {
        post(&agent, &format!("/v1/predictions/{id}/outcome"), json!({ "outcome": outcome })).send()
    };
    let id = prediction["id"].as_str().unwrap();
    let resolved: Value = resolve(id, "Slippage").ok();
    assert!(resolved["id"] == id && resolved["hit"] == true, "{resolved}");
    assert_eq!(resolve(id, "slippage").ok::<Value>(), resolved);
    assert_problem(resolve(id, "filled"), "409 wrong_state", "another outcome");
    let unknown = EntryId::new(world.now()).to_string();
    assert_problem(resolve(&unknown, "filled"), "404 not_found", &unknown);
    assert_eq!(world.export(&ada).lines().count(), 3);

    assert!(beat(&ada, 1));
    let state = get(&agent, "/v1/state");
    assert!(state["tick"] == 1 && state["decisions"]["rules"] == 1, "{state}");
    assert!((state["mortality"]["epistemic"].as_f64().unwrap() - 0.505).abs() < 1e-9, "{state}");

    ada.die(Farewell::new("age"), BackupOptions::default()).unwrap();
    assert_problem(swap("filled").send(), "409 wrong_state", "has died");
    assert_eq!(get(&agent, "/v1/state")["mortality"]["death"]["cause"], "age");
}

#[test]
fn a_bad_request_is_a_problem_that_names_its_cause_and_changes_nothing() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let (_api, agent) = serve(&world, &ada);
    let outcome = format!("/v1/predictions/{}/outcome", EntryId::new(world.now()));
    let crowd: Vec<_> = (0..=MAX_SIGNALS).map(|number| format!("s{number}")).collect();
    for (path, body, cause) in [
        ("/v1/episodes", json!([]), "one JSON object"),
        ("/v1/episodes", json!({}), "a text, a signal or an action"),
        ("/v1/episodes", json!({ "text": "x", "outcom": "y" }), "outcom"),
        ("/v1/episodes", json!({ "text": "x", "pnl": "much" }), "pnl"),
        ("/v1/episodes", json!({ "text": "x", "importance": 1.5 }), "importance"),
        ("/v1/episodes", json!({ "signals": [" "] }), "a signal"),
        ("/v1/episodes", json!({ "signals": crowd }), "over the limit"),
        ("/v1/episodes", json!({ "text": "x".repeat(MAX_TEXT_BYTES + 1) }), "bytes"),
        ("/v1/predictions", json!({ "text": "x", "stakes": -1 }), "stakes"),
        ("/v1/predictions", json!({ "text": "x".repeat(MAX_QUERY_BYTES + 1) }), "over the limit"),
        (outcome.as_str(), json!({}), "how it turned out"),
        ("/v1/predictions/seven/outcome", json!({ "success": true }), "seven"),
    ] {
        assert_problem(post(&agent, path, body).send(), "400 invalid_request", cause);
    }
    let raw = |body: &[u8]| agent.call("POST", "/v1/episodes").body(body).send();
    assert_problem(raw(b"{\"text\": \"cut sho"), "400 invalid_request", "column 17");
    assert_problem(raw(b"{\"text\": \"caf\xe9\"}"), "400 invalid_request", "UTF-8");
    assert_problem(raw(&vec![b' '; MAX_RECORD_BYTES + 1]), "413 too_large", &MAX_RECORD_BYTES.to_string());
    for (path, outcome, cause) in [
        ("/v1/events?topics=gossip", "400 invalid_request", "heartbeat"),
        ("/v1/events?after=soon", "400 invalid_request", "after"),
        ("/v1/ws", "400 invalid_request", "WebSocket"),
        ("/v1/episodes", "405 method_not_allowed", "method"),
        ("/v1/nothing", "404 not_found", "route"),
    ] {
        assert_problem(agent.call("GET", path).send(), outcome, cause);
    }
    assert!(world.export(&ada).is_empty() && events_after(&ada, 0).is_empty());
    assert_eq!(raw("\u{feff}{\"text\": \"as Notepad saved it\"}\r\n".as_bytes()).status, 200);
}

#[test]
fn each_stream_gives_its_topics_in_order_and_a_dashboard_the_snapshot_first() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let (api, agent) = serve(&world, &ada);
    assert!(beat(&ada, 2));
    let before = get(&agent, "/v1/state");
    let [all, chosen, dashboards] =
        ["", "topics=experience,dreams", "topics=dashboard"].map(|query| both(&agent, query));

    report(&ada, "gas high", "slippage");
    assert!(beat(&ada, 3) && ada.dream().unwrap().is_some() && beat(&ada, 1));
    let (from, to) = (before["sequence"].as_u64().unwrap(), ada.snapshot().unwrap().sequence);
    let events = events_after(&ada, from);
    assert!(events.iter().map(|event| event.sequence).eq(from + 1..=to));
    let of =
        |topics: &'static [Topic]| events.iter().filter(move |event| topics.contains(&event.what.topic()));
    assert_eq!([of(&[Topic::Heartbeat]).count(), of(&[Topic::Experience]).count()], [4, 1]);

    let mut heard_out = Vec::new();
    for ((mut all, mut chosen), mut dashboard) in all.into_iter().zip(chosen).zip(dashboards) {
        assert_next(&mut all, &events);
        assert_next(&mut chosen, of(&[Topic::Experience, Topic::Dreams]));
        assert_eq!(dashboard.next(), Some(json!({ "type": "snapshot", "sequence": from, "state": before })));
        assert_next(
            &mut dashboard,
            of(&[Topic::Heartbeat, Topic::Curator, Topic::Mortality, Topic::Affect, Topic::Dreams]),
        );
        heard_out.extend([all, chosen, dashboard]);
    }
    drop(api);
    assert_eq!(heard_out.into_iter().flatten().count(), 0);
}

#[test]
fn a_stream_resumes_after_a_restart_and_is_told_of_a_place_that_is_not_of_this_grimoire() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let (api, before) = serve(&world, &ada);
    assert!(beat(&ada, 3));
    let seen = sse(&before, "after=0", None).nth(1).unwrap()["sequence"].as_u64().unwrap();
    assert_eq!(seen, 2);
    drop(api);
    assert!(!world.path("ada/api.url").exists());

    report(&ada, "unwatched", "all the same");
    assert!(beat(&ada, 3));
    let (_api, agent) = serve(&world, &ada);
    assert_eq!(agent.token, before.token);
    let last = ada.snapshot().unwrap().sequence;
    // A browser reconnects with its first query, and its place in the header.
    let mut resumed = vec![sse(&agent, "after=0", Some(seen))];
    resumed.extend(both(&agent, &format!("after={seen}")));
    let (lost, lost_dashboards) =
        (both(&agent, "after=1000000"), both(&agent, "after=1000000&topics=dashboard"));

    assert!(beat(&ada, 1));
    for stream in &mut resumed {
        assert_next(stream, &events_after(&ada, seen));
    }
    let gap = Some(json!({ "type": "gap", "sequence": last }));
    for (mut stream, mut dashboard) in lost.into_iter().zip(lost_dashboards) {
        assert_eq!(stream.next(), gap);
        assert_next(&mut stream, &events_after(&ada, last));
        assert_eq!(dashboard.next(), gap);
        let snapshot = dashboard.next().unwrap();
        assert!(snapshot["type"] == "snapshot" && snapshot["state"]["tick"] == 6, "{snapshot}");
    }
}

#[test]
fn dreams_come_in_pages_and_hypotheses_by_their_status() {
    let world = World::start(Stack::Embedded);
    let ada = world.golem("ada");
    let (_api, agent) = serve(&world, &ada);
    let oracle = |path: &str| agent.call("GET", &format!("/v1/oracle/grimoire/{path}")).send();
    assert_eq!(oracle("dreams").ok::<Value>(), json!({ "items": [], "next_cursor": null }));
    for _ in 0..12 {
        report(&ada, "gas high", "slippage");
        report(&ada, "gas low", "filled");
    }
    for _ in 0..4 {
        report(&ada, "gas high", "slippage");
        ada.dream().unwrap().unwrap();
    }

    let cycles = |page: &Value| -> Vec<u64> {
        page["items"].as_array().unwrap().iter().map(|dream| dream["cycle"].as_u64().unwrap()).collect()
    };
    let newer: Value = oracle("dreams?limit=2").ok();
    let older: Value =
        oracle(&format!("dreams?limit=2&cursor={}", newer["next_cursor"].as_str().unwrap())).ok();
    assert_eq!([cycles(&newer), cycles(&older)], [[4, 3], [2, 1]]);
    assert!(older["next_cursor"].is_null());
    let first: Value = oracle("dreams/1").ok();
    assert_eq!(first, older["items"][1]);
    assert_problem(oracle("dreams/5"), "404 not_found", "dream 5");
    assert_problem(oracle("dreams/last"), "400 invalid_request", "cycle");
    for limit in [0, 101] {
        assert_problem(oracle(&format!("dreams?limit={limit}")), "400 invalid_request", "limit");
    }

    let all: Value = oracle("hypotheses").ok();
    let hypothesis = &all["items"][0];
    assert!(hypothesis["confidence"] == 0.25 && hypothesis["id"] == first["staged"][0], "{all}");
    assert_eq!(oracle("hypotheses?status=staged&status=refuted").ok::<Value>(), all);
    assert_eq!(oracle("hypotheses?status=validated").ok::<Value>()["items"], json!([]));
    assert_problem(oracle("hypotheses?status=hoped"), "400 invalid_request", "staged");
}

#[test]
fn a_running_golem_hears_other_processes_and_a_signal_only_pauses_it() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    let running = Running::start(&ada, &["run", "--interval", "0.05"]);
    eventually("it listens", || world.path("ada/api.url").exists());
    let agent = agent(&world);
    eventually("it ticks", || get(&agent, "/v1/state")["tick"] != 0);
    ada.fails(&["run", "--ticks", "1"], 1, &["another `golem run`"]);
    assert_eq!(read(&world, "ada/api.url"), agent.url);

    let mut heard = sse(&agent, "topics=experience", None).filter(|event| event["type"] == "episode");
    let episode = ada.text(&["episode", "--signal", "gas_high", "--outcome", "slippage", "--pnl", "-12"]);
    let prediction = ada.json(&["predict", "--signal", "gas_high", "--expect", "filled"]);
    let predicted = prediction["id"].as_str().unwrap();
    let resolved = ada.json(&["resolve", predicted, "--outcome", "slippage"]);
    assert!(resolved["expected"] == "filled" && resolved["hit"] == false, "{resolved}");
    let printed = || ada.text(&["life", "events", "--topic", "experience", "--json"]);
    for id in [episode.trim(), predicted] {
        let event = heard.next().unwrap();
        assert_eq!(event["id"], id);
        assert!(printed().lines().any(|line| serde_json::from_str::<Value>(line).unwrap() == event));
    }

    assert!(running.terminate(&ada).success(), "{}", read(&world, "said"));
    let paused = ada.json(&["life"]);
    assert!(paused["mortality"]["death"].is_null() && !world.path("ada/api.url").exists());
    assert_eq!(ada.json(&["status"])["backed_up"], true);
    ada.text(&["run", "--ticks", "3", "--interval", "0"]);
    assert_eq!(ada.json(&["life"])["tick"], paused["tick"].as_u64().unwrap() + 3);

    let said = read(&world, "said");
    assert!(said.contains(&agent.url), "{said}");
    let shown = [said, ada.text(&["status"]), ada.text(&["life"]), ada.text(&["life", "events"])];
    assert!(!shown.concat().contains(agent.token.as_ref().unwrap()));
}

#[test]
fn a_file_of_episodes_is_reported_whole_or_not_at_all() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    let good =
        "\u{feff}{\"text\": \"café\", \"key\": \"a\"}\r\n\r\n{\"signals\": [\"gas\"], \"key\": \"b\"}\r\n";
    for (bad, cause) in [
        ("{\"text\": \"x\", \"importance\": 2}", "importance"),
        ("{\"txet\": \"x\"}", "txet"),
        ("not JSON", "JSON"),
    ] {
        std::fs::write(world.path("episodes.jsonl"), format!("{good}{bad}")).unwrap();
        ada.fails(&["episode", "--file", "episodes.jsonl"], 1, &["episodes.jsonl", "line 4", cause]);
    }
    assert_eq!(ada.text(&["export"]), "");

    std::fs::write(world.path("episodes.jsonl"), good).unwrap();
    let reported = ada.json(&["episode", "--file", "episodes.jsonl"]);
    assert_eq!(reported["items"].as_array().unwrap().len(), 2);
    assert_eq!(ada.json(&["episode", "--file", "episodes.jsonl"]), reported);
    let exported = ada.text(&["export"]);
    assert!(exported.lines().count() == 2 && exported.contains("\"café\""), "{exported}");
}
