//! Following a chain: its events, its provider's limits, outages and reorgs.

use std::{collections::BTreeSet, sync::atomic::Ordering, time::Duration};

use golem::{ArtifactState, ErrorKind, Golem, RunOptions, Subscription};
use serde_json::{Value, json};
use shared_proto::{api::BrowseParams, grimoire::Status, ids::ListingId, life::Topic};

use super::stage::{Stage, THETA, USDX, WETH, actor, only, position, sandwich, swap, text};
use crate::support::{Page, Site, Terminal, eventually, sync};

const POOL: &str = "uniswap_v3_usdx_weth_3000";
const KEY: &str = "k3y0fTh3Pr0v1d3rTh4t1sN3v3rSh0wn";
const UPDATE: &str = "chain.protocol_state_update";
const PROCESSED: &str = "chain.block_processed";
const ANOMALY: &str = "chain.anomaly_detected";
const DISCOVERED: &str = "chain.protocol_state_changed";
const GAP: &str = "chain.scope_adjusted";

/// All of one type so far, as they are on the wire.
fn events(golem: &Golem, name: &str) -> Vec<Value> {
    let topic = if name.starts_with("chain.") { Topic::Chain } else { Topic::Sleepwalker };
    let mut subscription = Subscription::new([topic], Some(0));
    let batches =
        std::iter::from_fn(|| Some(golem.poll(&mut subscription).unwrap()).filter(|it| !it.is_empty()));
    batches.flatten().map(|frame| json!(frame)).filter(|event| event["type"] == name).collect()
}

/// These fields of each event of one type.
fn told(golem: &Golem, name: &str, fields: &[&str]) -> Vec<Value> {
    let pick = |event: &Value| fields.iter().map(|field| event[*field].clone()).collect::<Value>();
    events(golem, name).iter().map(pick).collect()
}

/// A V3 pool as a subscriber has it, who applies each delta in turn.
fn folded(golem: &Golem, protocol: &str) -> Value {
    let mut state = json!({});
    for event in events(golem, UPDATE).iter().filter(|event| event["protocol_id"] == protocol) {
        for field in ["sqrt_price_x96", "tick", "liquidity"] {
            if let Some(value) = event["state_delta"].get(field) {
                state[field] = value.clone();
            }
        }
    }
    state
}

fn on_sale(golem: &Golem) -> Vec<ListingId> {
    golem.market().unwrap().browse(&BrowseParams::default()).unwrap().items.iter().map(|it| it.id).collect()
}

fn trade(stage: &Stage) -> u64 {
    stage.block(&[swap(&stage.pool, 0x21, true, 20_000 * USDX)]).block
}

#[track_caller]
fn assert_only_read(stage: &Stage) {
    let reads = [
        "eth_chainId",
        "eth_getBlockByNumber",
        "eth_getLogs",
        "eth_getCode",
        "eth_getStorageAt",
        "eth_call",
        "eth_subscribe",
    ];
    let methods = stage.chain.op("seen", json!({}))["methods"].take();
    assert!(methods.as_object().unwrap().keys().all(|method| reads.contains(&method.as_str())), "{methods}");
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn the_five_events_tell_of_discoveries_changes_anomalies_and_gaps_by_their_wire_names() {
    let stage = Stage::open();
    let (factory, clone) = (text(&stage.market["v3_factory"]), actor(0xc1));
    // An EIP-1167 proxy of the dollar, whose code names no function.
    let code = format!("0x363d3d373d3d3d363d73{}5af43d82803e903d91602b57fd5bf3", &stage.usd[2..]);
    stage.rpc("anvil_setCode", json!([clone, code]));
    stage.chain.mine(1, 0);
    let golem = stage.golem(&[&stage.pool, &factory, &clone]);
    let mut watcher = stage.watch(&golem);

    let born = text(&stage.chain.op("pool", json!({ "fee": 500 }))["pool"]);
    let first = stage.block(&[swap(&born, 0x21, false, 30 * WETH)]);
    watcher.step();
    let found = told(&golem, DISCOVERED, &["address", "protocol_family", "discovered_via", "parent_address"]);
    let expected = [
        json!([stage.pool, "UniswapV3Pool", "bytecode_match", null]),
        json!([factory, "UniswapV3Factory", "bytecode_match", null]),
        json!([clone, "Erc20Token", "abi_resolution", null]),
        json!([born, "UniswapV3Pool", "factory_event", factory]),
    ];
    assert!(found.len() == expected.len() && expected.iter().all(|it| found.contains(it)), "{found:#?}");
    let mut state = stage.state(&born);
    assert_eq!(folded(&golem, "uniswap_v3_usdx_weth_500"), state);
    state.as_object_mut().unwrap().remove("liquidity");
    assert_eq!(
        told(&golem, UPDATE, &["block_number", "state_delta"]).pop(),
        Some(json!([first.block, state]))
    );
    assert_eq!(
        told(&golem, PROCESSED, &["tx_hash", "protocol_id", "summary"]).pop(),
        Some(json!([first.transactions[0], "uniswap_v3_usdx_weth_500", null]))
    );

    let switched = stage.block(&[stage.fee_switch()]);
    let summaries = || -> Vec<Value> {
        let of_it = |event: &Value| event["tx_hash"] == switched.transactions[0];
        events(&golem, PROCESSED).into_iter().filter(of_it).map(|mut event| event["summary"].take()).collect()
    };
    watcher.step();
    assert_eq!(
        told(&golem, ANOMALY, &["tx_hash", "block_number"]),
        [json!([switched.transactions[0], switched.block])]
    );
    assert!(events(&golem, ANOMALY)[0]["score"].as_f64().unwrap() > 0.8);
    assert_eq!(summaries(), [Value::Null]);
    watcher.after(THETA);
    let later = summaries();
    assert!(later.len() == 2 && text(&later[1]).contains("protocol fee"), "{later:?}");

    let last = watcher.step().block;
    drop(watcher);
    stage.chain.mine(7, 0);
    stage.watch(&golem);
    assert_eq!(told(&golem, GAP, &["from_block", "to_block", "gap_size"]), [json!([last + 1, last + 7, 7])]);

    for (name, fields) in [
        (UPDATE, "protocol_id state_delta block_number"),
        (PROCESSED, "tx_hash block_number category protocol_id curiosity_score summary"),
        (ANOMALY, "tx_hash block_number category score reason"),
        (DISCOVERED, "address protocol_family discovered_via parent_address"),
        (GAP, "from_block to_block gap_size"),
    ] {
        let common = ["type", "timestamp", "golem_id", "sequence", "tick", "chain_id"];
        let fields: BTreeSet<_> = fields.split(' ').chain(common).collect();
        for event in events(&golem, name) {
            assert_eq!(
                event.as_object().unwrap().keys().map(String::as_str).collect::<BTreeSet<_>>(),
                fields
            );
            assert_eq!(
                json!([event["chain_id"], event["golem_id"], event["timestamp"]]),
                json!([84_532, golem.id(), stage.world.now().millis()])
            );
        }
    }
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_provider_is_spared_quiet_blocks_obeyed_in_its_limits_and_its_key_kept_secret() {
    let stage = Stage::open();
    let golem = stage.golem_at(&format!("{}/v2/{KEY}", stage.chain.rpc), &[&stage.pool], "");
    let mut watcher = stage.watch(&golem);
    let seen = || stage.chain.op("seen", json!({}));

    stage.block(&[swap(&stage.pair, 0x22, true, 5_000 * USDX)]);
    watcher.step();
    stage.chain.mine(3, THETA);
    assert_eq!(watcher.step().block, stage.latest("number"));
    assert_eq!(seen()["methods"]["eth_getLogs"], Value::Null);
    let mut traded = vec![json!([trade(&stage)])];
    watcher.step();
    assert_eq!(seen()["methods"]["eth_getLogs"], 1);

    stage.chain.op("rpc", json!({ "max_log_blocks": 5 }));
    for quiet in [1, 4, 5, 17] {
        stage.chain.mine(quiet, 0);
        traded.push(json!([trade(&stage)]));
    }
    watcher.step();
    assert_eq!(told(&golem, UPDATE, &["block_number"])[1..], traded);

    traded.push(json!([trade(&stage)]));
    stage.chain.op("rpc", json!({ "throttle": 1_000 }));
    let before = seen()["rpc"].as_u64().unwrap();
    let throttled = watcher.try_step().unwrap_err();
    assert!(seen()["rpc"].as_u64().unwrap() - before <= 5);
    stage.chain.op("rpc", json!({ "throttle": 1 }));
    assert_eq!(watcher.step().chain_blocks_behind, 0);
    assert_eq!(told(&golem, UPDATE, &["block_number"]).last(), traded.last());
    assert_eq!(folded(&golem, POOL), stage.state(&stage.pool));
    assert_only_read(&stage);

    stage.chain.set_down("rpc", true);
    let down = watcher.try_step().unwrap_err();
    assert_eq!([throttled.kind(), down.kind()], [ErrorKind::Unreachable; 2]);
    drop(watcher);
    let echo = Site::start(|asked| {
        let error = json!({ "code": -32_000, "message": format!("no project at {}", asked.path) });
        Page::Body(401, json!({ "jsonrpc": "2.0", "id": 1, "error": error }).to_string().into())
    });
    let moved = Golem::open(stage.settings(&format!("{}/v2/{KEY}", echo.url))).unwrap();
    let refused = moved.sleepwalker().unwrap().step().unwrap_err();
    assert!(refused.to_string().contains("no project at"), "{refused}");
    let said = format!("{throttled} {down} {refused} {:?}", stage.world.notices.lock().unwrap());
    assert!(!said.contains(KEY), "{said}");
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_run_fills_the_gap_of_a_dropped_socket_and_publishes_only_once_it_has_caught_up() {
    let stage = Stage::open();
    let url = format!("{}/v2/{KEY}", stage.chain.rpc.replace("http", "ws"));
    let (golem, mut options) = (stage.golem_at(&url, &[&stage.pool], ""), RunOptions::default());
    options.interval = Duration::from_millis(250);
    let (settings, stop) = (stage.settings(&url), options.stop.clone());
    let run = std::thread::spawn(move || drop(Golem::open(settings).unwrap().run(&options, |_| {}).unwrap()));
    let reach = |block: u64| {
        eventually("it is at the head", || {
            golem.snapshot().unwrap().chain.is_some_and(|it| it.block == block)
        });
    };
    let notices = || stage.world.notices.lock().unwrap().join("\n");
    reach(stage.latest("number"));
    let before = trade(&stage);
    reach(before);

    stage.chain.op("rpc", json!({ "down": true, "max_log_blocks": 2 }));
    eventually("the outage is told of", || notices().contains("The chain could not be read"));
    let attack = stage.block(&sandwich(&stage.pool, 0xb1)).block;
    stage.chain.mine(80, 0);
    let range = stage.range(3_000, 3_000);
    let deposit =
        stage.block(&[position("mint", &stage.pool, &actor(0x71), range, stage.liquidity / 10)]).block;
    // A golem that has yet to read the deposit is too far behind.
    stage.chain.mine(10, 0);
    let head = deposit + 10;
    stage.chain.set_down("rpc", false);
    reach(head);
    eventually("the sandwich is listed", || !events(&golem, "sleepwalker:artifact_published").is_empty());
    stop.store(true, Ordering::Relaxed);
    run.join().unwrap();

    assert_eq!(folded(&golem, POOL), stage.state(&stage.pool));
    let [caught_up, published] = [UPDATE, "sleepwalker:artifact_published"]
        .map(|name| events(&golem, name).pop().unwrap()["sequence"].as_u64().unwrap());
    assert!(caught_up < published);
    assert!(!notices().contains(KEY), "{}", notices());

    let asleep = trade(&stage);
    let golem = Golem::open(stage.settings(&url)).unwrap();
    let now = stage.watch(&golem).step();
    assert_eq!((now.block, now.chain_blocks_behind, now.stale), (asleep, 0, false));
    assert_eq!(
        told(&golem, GAP, &["from_block", "to_block", "gap_size"]),
        [json!([before + 1, head, head - before]), json!([asleep, asleep, 1])]
    );
    // Each time that it resumes, it tells the whole state again.
    assert_eq!(
        told(&golem, UPDATE, &["block_number"])[1..],
        [before, before, attack, deposit, head, asleep].map(|it| json!([it]))
    );
    assert_eq!(folded(&golem, POOL), stage.state(&stage.pool));
    let [warning] = only(golem.artifacts().unwrap(), ["sandwich"]);
    assert_eq!(on_sale(&golem), [warning.listing.unwrap()]);
    assert_only_read(&stage);

    // Its state in the Vault says how far behind it was when that was recorded, as an amendment has it be now.
    stage.world.cli("ada").text(&["self", "add", "voice", "Say how sure I am."]);
    sync(&golem);
    stage.world.golem("onlooker");
    Terminal::open(&stage.world.cli("onlooker"), &["tui"]).press("C").shows(&["state from", "● in step"]);
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_reorg_leaves_the_state_right_and_takes_back_only_what_it_undid() {
    let stage = Stage::open();
    let (pool, golem) = (&*stage.pool, stage.golem(&[&stage.pool]));
    let mut watcher = stage.watch(&golem);
    let snapshot = || stage.chain.op("snapshot", json!({}));
    trade(&stage);
    watcher.step();

    let fork = snapshot();
    stage.block(&sandwich(pool, 0xb1));
    watcher.step();
    assert_eq!(only(golem.artifacts().unwrap(), ["sandwich"])[0].state, ArtifactState::Staged);
    stage.chain.op("revert", fork);
    trade(&stage);
    watcher.step();
    assert_eq!(folded(&golem, POOL), stage.state(pool));
    only(watcher.after(THETA), []);
    assert!(on_sale(&golem).is_empty());

    // With its gas price fixed, it is the same transaction in any block.
    let switch_fee = || {
        let data = format!("0x8206a4d1{0:064x}{0:064x}", 4);
        let sent = json!({ "from": stage.owner, "to": pool, "data": data, "gas": "0x30000", "gasPrice": "0x2540be400" });
        stage.rpc("anvil_impersonateAccount", json!([stage.owner]));
        text(&stage.rpc("eth_sendTransactionSync", json!([sent]))["transactionHash"])
    };
    let fork = snapshot();
    let switched = switch_fee();
    let [change] = only(watcher.after(THETA), ["parameter_change"]);
    stage.chain.op("revert", fork);
    stage.chain.mine(0, 10 * THETA);
    assert_eq!(switch_fee(), switched);
    stage.chain.mine(5, 0);
    only(watcher.after(THETA), []);
    let kept = golem.artifact(change.artifact.id).unwrap();
    assert_eq!((kept.state, kept.doubted, kept.listing), (ArtifactState::Listed, false, change.listing));

    let (fork, range) = (snapshot(), stage.range(3_000, 3_000));
    stage.block(&sandwich(pool, 0xb2));
    stage.block(&[position("mint", pool, &actor(0x71), range, stage.liquidity / 10)]);
    let [warning] = only(watcher.after(THETA), ["sandwich"]);
    assert!(on_sale(&golem).contains(&warning.listing.unwrap()));
    stage.chain.op("revert", fork);
    stage.chain.mine(8, 0);
    only(watcher.after(THETA), []);
    assert_eq!(golem.artifact(warning.artifact.id).unwrap().state, ArtifactState::Retracted);
    assert_eq!(golem.entry(warning.artifact.id).unwrap().knowledge.status, Status::Archived);
    assert_eq!(on_sale(&golem), [change.listing.unwrap()]);
    // Nothing on this fork touches the pool, and yet a subscriber must learn that it has moved back.
    assert_eq!(folded(&golem, POOL), stage.state(pool));
}
