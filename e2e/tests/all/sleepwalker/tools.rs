//! `golem tool`, held against what the real contracts do.

use golem::{Golem, Offer, Ware};
use serde_json::{Value, json};
use shared_proto::{api::ListingPage, grimoire::Regime, life::Phenotype, recall::Filter};

use super::stage::{Stage, USDX, WETH, actor, assert_near, position, swap, text};
use crate::support::{Chain, Cli, Stack, learn, usdc};

/// With no golem in its home.
fn observatory(stage: &Stage) -> Cli {
    stage.world.cli("nobody").with("GOLEM_CHAIN_URL", &stage.chain.rpc)
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn quotes_are_the_pools_own_to_the_wei_and_a_sandwich_takes_what_was_foreseen() {
    let stage = Stage::open();
    let (cli, pool) = (observatory(&stage), &*stage.pool);
    let ranges =
        [(120, 120), (300, 480), (900, 720), (2_400, 1_800)].map(|(below, above)| stage.range(below, above));
    stage.block(&ranges.map(|range| position("mint", pool, &actor(0x71), range, stage.liquidity / 3)));
    let quote = |pool: &str, zero_for_one: bool, amount: u128, exact_out: bool| {
        let order = json!({ "pool": pool, "zero_for_one": zero_for_one, "amount": amount.to_string(), "exact_out": exact_out });
        stage.chain.op("quote", order)
    };
    let amounts = |it: &Value| json!({ "amount_in": it["amount_in"], "amount_out": it["amount_out"] });

    for (side, amount, ticks) in
        [(0, 1_234_567, 0), (1, WETH / 7, 0), (0, 6_000_000 * USDX + 1, 4), (1, 3_000 * WETH + 1, 4)]
    {
        for (verb, exact_out) in [("--sell", false), ("--buy", true)] {
            let impact = cli.json(&["tool", "impact", pool, verb, &format!("{amount} token{side}")]);
            assert_eq!(amounts(&impact), quote(pool, (side == 0) != exact_out, amount, exact_out));
            assert_eq!(json!([impact["ticks_crossed"], impact["filled"]]), json!([ticks, true]), "{impact}");
        }
    }

    // The lower fee wins a small swap, and the deeper pool a large one.
    let cheap = text(&stage.chain.op("pool", json!({ "fee": 500 }))["pool"]);
    for (whole, best) in [(2, &*cheap), (500, pool)] {
        let compared =
            cli.json(&["tool", "venues", &stage.pair, pool, &cheap, "--sell", &format!("{whole} weth")]);
        assert_eq!(
            (text(&compared["best"]), compared["venues"].as_array().unwrap().len()),
            (best.to_owned(), 3)
        );
        assert_eq!(amounts(&compared["venues"][0]), quote(best, false, whole * WETH, false));
    }

    let risk = |sale: &str| cli.json(&["tool", "mev-risk", pool, "--sell", sale, "--slippage", "1%"]);
    assert_eq!(risk("100 USDX")["risk"], "none");
    let foreseen = risk("1000000 USDX");
    assert_eq!(json!([foreseen["risk"], foreseen["recent_sandwiches"]]), json!(["high", 0]));
    let stake =
        text(&foreseen["front_run"]).replace(',', "").replace(" USDX", "").parse::<u128>().unwrap() * USDX;
    stage.block(&[
        swap(pool, 0xb1, true, stake),
        swap(pool, 0xe1, true, 1_000_000 * USDX),
        swap(pool, 0xb1, false, "back"),
    ]);
    let profit = text(&foreseen["attacker_profit_raw"]).parse().unwrap();
    assert_near(&json!((stage.dollars_of(0xb1) - stake) as f64), profit, 0.001);
    assert_eq!(risk("100 USDX")["recent_sandwiches"], 1);

    for amount in ["5", "5 DOGE", "0 WETH", "1e3 WETH", "1,5 WETH", "0.0000001 USDX", "1.5 token0"] {
        cli.fails(&["tool", "impact", pool, "--sell", amount], 1, &[amount, "no amount"]);
    }
    for address in ["0x1234", &stage.usd, &actor(0x99)] {
        cli.fails(&["tool", "impact", address, "--sell", "1 WETH"], 1, &[address]);
    }
    stage.world.cli("nobody").fails(&["tool", "impact", pool, "--sell", "1 WETH"], 1, &["GOLEM_CHAIN_URL"]);
    assert!(!stage.world.path("nobody").exists());
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_pools_past_is_summed_up_and_a_positions_loss_worked_out() {
    let stage = Stage::open();
    let (cli, pool) = (observatory(&stage), &*stage.pool);
    let past = |tool: &str| cli.json(&["tool", tool, "--pool", pool]);
    cli.fails(&["tool", "flow", "--pool", pool], 1, &["no swap"]);
    let (buy, sell) = (swap(pool, 0x21, true, 1_000 * USDX), swap(pool, 0x22, false, WETH / 2));
    let blocks = [&buy, &buy, &sell].map(|one| stage.block_after(6 * 3_600, &vec![one.clone(); 20]).block);

    let flow = past("flow");
    assert_eq!(
        json!([flow["buys"], flow["sells"], flow["sandwiches"], flow["unit"], flow["to_block"]]),
        json!([40, 20, 0, "USDX", blocks[2]])
    );
    assert_near(&flow["volume"], 60_000.0, 0.001);
    assert_near(&flow["net_bought"], 20_000.0, 0.003);
    // The flow turns once, which spoils at most one bucket of fifty.
    assert_near(&past("vpin")["vpin"], 0.99, 0.011);
    // Each block moves the price 0.2%, which costs a pool of 40 million an eighth of the square of that.
    let lvr = past("lvr");
    assert_near(&lvr["lvr"], 3.0 * 40e6 * 0.002 * 0.002 / 8.0, 0.02);
    assert_near(&lvr["fees"], 60_000.0 * 0.003, 0.005);
    assert_eq!(past("regime")["regime"], json!(Regime::LowVol));
    stage.block(&[swap(pool, 0x22, false, 1_500 * WETH)]);
    assert_eq!(past("regime")["regime"], json!(Regime::Crisis));
    cli.fails(&["tool", "vpin", "--pool", pool, "--blocks", "2"], 1, &["50 swaps", "21"]);
    cli.fails(&["tool", "flow", "--pool", "0xnope"], 2, &["0xnope"]);

    assert_near(&cli.json(&["tool", "il", "4"])["loss"], 0.2, 1e-6);
    let ranged = cli.json(&["tool", "il", "4", "--range", "0.25", "4"]);
    assert_near(&ranged["loss"], 0.4, 1e-6);
    cli.fails(&["tool", "il", "0"], 1, &["ratio"]);
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_sleepwalkers_registration_leads_a_stranger_to_its_shop() {
    let chain = Chain::start();
    let world = chain.world(Stack::Embedded, &[]);
    let mut options = world.options("ada");
    options.phenotype = Phenotype::Sleepwalker;
    let (golem, _) = Golem::init(world.settings("ada"), options).unwrap();
    let (alice, client) = (world.key("alice.key").address(), actor(0x61));
    chain.op("gas", json!({ "address": alice }));
    world.cli("ada").with("STYX_RPC_URL", &chain.rpc).text(&["owner", "register", "ada"]);
    chain.op("feedback", json!({ "id": "0", "from": client, "points": 87.5 }));

    let cli = world.cli("nobody").with("GOLEM_CHAIN_URL", &chain.rpc);
    let agent = cli.json(&[
        "tool",
        "agent",
        &chain.registry,
        "0",
        "--reputation",
        &chain.reputation,
        "--client",
        &client,
    ]);
    assert_eq!(json!([agent["owner"], agent["feedback"], agent["score"]]), json!([alice, 1, 87.5]));
    cli.fails(&["tool", "agent", &chain.registry, "99"], 1, &["no agent 99"]);

    let [ours, _] = [&golem, &world.golem("bo")].map(|seller| {
        let ware =
            Ware::Entries(vec![learn(seller, json!({ "content": "Gas is cheap" }))], Filter::default());
        seller.market().unwrap().sell(&ware, Offer::new("Notes", usdc("0.01"))).unwrap().id
    });
    let shop = text(&agent["registration"]["services"][0]["endpoint"]);
    let page: ListingPage = world.anonymous().call("GET", shop.strip_prefix(&world.url).unwrap()).send().ok();
    assert_eq!(page.items.iter().map(|listing| listing.id).collect::<Vec<_>>(), [ours]);
}
