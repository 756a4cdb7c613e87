//! What is planted on the chain gives one artifact each, with its figures and its evidence, and nothing else gives any.

use golem::{Artifact, ArtifactState, Golem, Kept};
use serde_json::{Value, json};
use shared_proto::{api::Listing, grimoire::Status};

use super::stage::{
    Mined, STAKE, Stage, THETA, USDX, WETH, actor, assert_near, call, only, position, sandwich, swap, text,
};
use crate::support::usdc;

const BOT: u8 = 0xb1;
const IMPLEMENTATION_SLOT: &str = "0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc";

fn cited(kept: &Kept) -> Vec<String> {
    kept.artifact.transactions.iter().map(ToString::to_string).collect()
}

#[track_caller]
fn assert_rests_on(kept: &Kept, contract: &str, block: u64, transactions: &[String]) {
    let it = &kept.artifact;
    assert_eq!((it.chain_id, it.contract), (Some(84_532), Some(contract.parse().unwrap())));
    assert_eq!((it.from_block, it.to_block, &cited(kept)[..]), (block, block, transactions));
}

#[track_caller]
fn assert_figures(kept: &Kept, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&kept.artifact.figures[name], value, "{name} of {:#?}", kept.artifact);
    }
}

#[track_caller]
fn assert_listed(golem: &Golem, kept: &Kept, price: &str) -> Listing {
    assert_eq!(kept.state, ArtifactState::Listed, "{kept:#?}");
    let listing = golem.market().unwrap().listing(kept.listing.unwrap()).unwrap();
    assert_eq!((listing.terms.base_price, &listing.terms.title), (usdc(price), &kept.artifact.title));
    listing
}

#[track_caller]
fn assert_is_sandwich(stage: &Stage, kept: &Kept, pool: &str, attack: &Mined) {
    assert_rests_on(kept, pool, attack.block, &attack.transactions);
    let profit = (stage.dollars_of(BOT) - STAKE).to_string();
    assert_figures(
        kept,
        json!({ "attacker": actor(BOT), "victims": 2, "front_run": 5e11, "victims_sold": 5e11, "profit": profit }),
    );
}

fn held(golem: &Golem, kept: &Kept) -> Option<bool> {
    golem.artifact(kept.artifact.id).unwrap().verdict?.held
}

fn mint(token: &str, to: u8, amount: u128) -> Value {
    call(&actor(to), token, "mint(address,uint256)", json!([actor(to), amount.to_string()]))
}

fn approve(token: &str, holder: u8, spender: &str, amount: u128) -> Value {
    call(&actor(holder), token, "approve(address,uint256)", json!([spender, amount.to_string()]))
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_sandwich_a_cliff_an_upgrade_and_a_parameter_change_give_one_artifact_each() {
    let stage = Stage::open();
    let (pool, proxy, provider) = (&*stage.pool, stage.deploy("Proxy", json!([])), actor(0x71));
    let golem = stage.golem(&[pool, &proxy]);
    let rules = [
        "Provide on WETH/USDX until the walrus sings",
        "Count on no protocol fee, says the walrus",
        "Never bridge on a Friday",
    ];
    std::fs::write(stage.world.path("ada/PLAYBOOK.md"), format!("- {}\n", rules.join("\n- "))).unwrap();
    let mut watcher = stage.watch(&golem);

    let modest = |verb| position(verb, pool, &provider, (199_800, 200_820), stage.liquidity / 10);
    stage.block(&[modest("mint")]);
    stage.block(&[0x21, 0x22, 0x23, 0x24].map(|buyer| swap(pool, buyer, true, 40_000 * USDX)));
    only(watcher.after(THETA), []);
    // Neither a round trip with nobody between, nor one that loses, is a sandwich.
    stage.block(&[swap(pool, 0x25, true, 90_000 * USDX), swap(pool, 0x25, false, "back")]);
    stage.block(&[
        swap(pool, 0x26, true, 900 * USDX),
        swap(pool, 0x27, true, USDX),
        swap(pool, 0x26, false, "back"),
    ]);
    stage.block(&[swap(pool, 0x21, false, 15 * WETH), swap(pool, 0x28, false, 60 * WETH), modest("burn")]);
    only(watcher.after(THETA), []);

    let attack = stage.block(&sandwich(pool, BOT));
    let [warning] = only(watcher.after(THETA), ["sandwich"]);
    assert_is_sandwich(&stage, &warning, pool, &attack);
    let listing = assert_listed(&golem, &warning, "0.002");
    assert!(!json!(listing).to_string().contains(&actor(BOT)), "{listing:?}");

    let range = stage.range(300, 6_000);
    let minted = stage.block(&[position("mint", pool, &provider, range, 4 * stage.liquidity)]);
    let [cliff] = only(watcher.after(THETA), ["liquidity_cliff"]);
    assert_eq!((cliff.artifact.from_block, cited(&cliff)), (minted.block, minted.transactions));
    let reach = cliff.artifact.figures["cliffs"][0]["amount_in"].as_f64().unwrap();
    assert_figures(
        &cliff,
        json!({ "cliffs": [{ "tick": range.0, "drop": 0.8, "zero_for_one": true, "amount_in": reach }] }),
    );
    assert_listed(&golem, &cliff, "0.02");
    for (share, is_past) in [(0.999, false), (0.002, true)] {
        stage.block(&[swap(pool, 0x29, true, (reach * share) as u128)]);
        assert_eq!(stage.tick() < range.0, is_past);
    }

    let switched = stage.block(&[stage.fee_switch()]);
    let [change] = only(watcher.after(THETA), ["parameter_change"]);
    assert_rests_on(&change, pool, switched.block, &switched.transactions);
    let fee = json!({ "parameter": "protocol fee", "of": null, "old_value": "none of the fees", "new_value": "1/4 of the fees" });
    assert_figures(&change, json!({ "changes": [fee] }));
    assert_eq!(change.doubts, rules[..2]);
    let (listing, buyer) = (assert_listed(&golem, &change, "0.002"), stage.world.strangers_golem("mal"));
    let bought = buyer.market().unwrap().buy(listing.id, None, Some(usdc("0.01"))).unwrap();
    let file = std::fs::read_to_string(bought.value.file.unwrap()).unwrap();
    let mut entry: Value = serde_json::from_str(&file).unwrap();
    assert_eq!(
        serde_json::from_value::<Artifact>(entry["metadata"]["artifact"].take()).unwrap(),
        change.artifact
    );
    assert_eq!((bought.value.entries, bought.cost), (1, listing.price));
    let learned = stage.world.export(&buyer);
    assert!(learned.contains(&switched.transactions[0]), "{learned}");
    for public in [json!(golem.market().unwrap().listings().unwrap()).to_string(), file, learned] {
        assert!(!public.contains("walrus"), "{public}");
    }

    let slot = text(&stage.rpc("eth_getStorageAt", json!([proxy, IMPLEMENTATION_SLOT, "latest"])));
    let answer = stage.chain.op("upgrade", json!({ "proxy": proxy }));
    let (old, new, upgraded) =
        (format!("0x{}", &slot[26..]), text(&answer["implementation"]), Mined::from(answer));
    let [upgrade] = only(watcher.after(THETA), ["upgrade"]);
    assert_rests_on(&upgrade, &proxy, upgraded.block, &upgraded.transactions[1..]);
    assert_listed(&golem, &upgrade, "0.002");
    only(watcher.after(10 * THETA), []);
    assert_eq!(golem.market().unwrap().listings().unwrap().len(), 4);
    assert_figures(
        &upgrade,
        json!({ "changes": [{ "parameter": "implementation", "old_value": old, "new_value": new }] }),
    );
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn later_blocks_confirm_one_recipe_and_refute_another_and_buyers_are_told() {
    let stage = Stage::open();
    let (pool, provider) = (&*stage.pool, actor(0x71));
    let golem = stage.golem(&[pool]);
    let mut watcher = stage.watch(&golem);

    stage.block(&sandwich(pool, BOT));
    let [warning] = only(watcher.after(THETA), ["sandwich"]);
    assert_eq!(warning.verdict, None);
    let preview = assert_listed(&golem, &warning, "0.002").terms.preview;
    assert!(preview.contains("None has been put to the test yet"), "{preview}");
    let confidence = || golem.entry(warning.artifact.id).unwrap().knowledge.confidence;
    let untested = confidence();
    let again = stage.block(&sandwich(pool, BOT));
    only(watcher.after(THETA), []);
    let verdict = golem.artifact(warning.artifact.id).unwrap().verdict.unwrap();
    assert_eq!((verdict.held, verdict.block), (Some(true), again.block));
    assert!(confidence() > untested);

    let range = stage.range(300, 6_000);
    let ledge = |verb| position(verb, pool, &provider, range, 4 * stage.liquidity);
    stage.block(&[ledge("mint")]);
    let [cliff] = only(watcher.after(THETA), ["liquidity_cliff"]);
    only(watcher.after(THETA), []);
    assert_eq!(held(&golem, &cliff), None);
    stage.block(&[ledge("burn")]);
    only(watcher.after(THETA), []);
    assert_eq!(held(&golem, &cliff), Some(false));
    assert_eq!(golem.artifact(cliff.artifact.id).unwrap().state, ArtifactState::Retracted);
    assert_eq!(golem.entry(cliff.artifact.id).unwrap().knowledge.status, Status::Deprecated);

    let record = golem.track_record().unwrap();
    assert_eq!([record.forecasts, record.facts].map(|it| (it.held, it.of)), [(1, 1), (0, 1)]);
    let errors = (1.0 - warning.artifact.confidence).powi(2) + cliff.artifact.confidence.powi(2);
    assert_near(&json!(record.brier), errors / 2.0, 0.03);
    stage.block(&sandwich(pool, 0xb2));
    let [next] = only(watcher.after(THETA), ["sandwich"]);
    let preview = assert_listed(&golem, &next, "0.002").terms.preview;
    for words in ["came true: 1 of 1", "stood: 0 of 1", "Brier score", "Half-life", "recipes held in 1 of 1"]
    {
        assert!(preview.contains(words), "{preview}");
    }
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_pair_is_sandwiched_and_emptied_and_a_proposal_is_decoded_and_followed() {
    let stage = Stage::open();
    let (pair, governor, member) = (&*stage.pair, stage.deploy("Governor", json!([])), actor(0x61));
    let golem = stage.golem(&[pair, &governor]);
    let mut watcher = stage.watch(&golem);

    let attack = stage.block(&sandwich(pair, BOT));
    let [warning] = only(watcher.after(THETA), ["sandwich"]);
    assert_is_sandwich(&stage, &warning, pair, &attack);

    let withdraw = |percent: u8| {
        stage.block(&[json!({ "do": "burn", "pool": pair, "from": member, "percent": percent })])
    };
    withdraw(10);
    only(watcher.after(THETA), []);
    let rug = withdraw(80);
    let [pulled] = only(watcher.after(THETA), ["liquidity_pulled"]);
    assert_rests_on(&pulled, pair, rug.block, &rug.transactions);
    assert_near(&pulled.artifact.figures["drop"], 80.0 / 90.0, 0.005);
    assert_listed(&golem, &pulled, "0.002");

    let set_voting_period = format!("0xe540d01d{:064x}", 50);
    let args = json!([[governor], ["0"], [set_voting_period], "# Vote faster\nA week is too long."]);
    let made = stage.block(&[call(&member, &governor, "propose(address[],uint256[],bytes[],string)", args)]);
    let [proposal] = only(watcher.after(THETA), ["proposal"]);
    assert_rests_on(&proposal, &governor, made.block, &made.transactions);
    assert_figures(
        &proposal,
        json!({ "proposal": "1", "changes": [{ "of": governor, "parameter": "voting period", "arguments": ["50"] }] }),
    );
    assert!(proposal.artifact.text.contains("“Vote faster”"), "{}", proposal.artifact.text);

    stage.block(&[call(&member, &governor, "execute(uint256)", json!(["1"]))]);
    let [change] = only(watcher.after(THETA), ["parameter_change"]);
    assert_figures(
        &change,
        json!({ "changes": [{ "parameter": "voting period", "of": null, "old_value": "100", "new_value": "50" }] }),
    );
    assert_eq!(held(&golem, &proposal), Some(true));
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_window_closes_on_its_fees_toxicity_just_in_time_liquidity_routes_and_migration() {
    let stage = Stage::open();
    let (pool, rival) = (&*stage.pool, stage.chain.op("pool", json!({ "fee": 500 })));
    let cheap = text(&rival["pool"]);
    let golem = stage.golem_at(&stage.chain.rpc, &[pool, &cheap], "- window: 1 hour");
    let mut watcher = stage.watch(&golem);

    let range = stage.range(600, 600);
    let fleeting = |verb| position(verb, pool, &actor(BOT), range, 9 * stage.liquidity);
    let wrapped = stage.block(&[fleeting("mint"), swap(pool, 0x21, true, 50_000 * USDX), fleeting("burn")]);
    let began = stage.latest("timestamp");
    watcher.step();
    for is_buy in [true, false].repeat(3) {
        let one =
            if is_buy { swap(pool, 0x22, true, 1_000 * USDX) } else { swap(pool, 0x23, false, WETH / 2) };
        stage.block_after(3 * THETA, &vec![one; 17]);
        watcher.step();
    }
    let half = |verb, of: &Value| {
        let range = (of["lower"].as_i64().unwrap(), of["upper"].as_i64().unwrap());
        position(verb, &text(&of["pool"]), &stage.owner, range, stage.liquidity / 2)
    };
    let moved = stage.block(&[half("burn", &stage.market), half("mint", &rival)]);
    let years = (stage.latest("timestamp") - began) as f64 / (365.0 * 86_400.0);
    watcher.step();
    only(watcher.after(THETA), []);

    let all = only(
        watcher.after(3_600),
        ["fees_against_loss", "toxicity", "jit_liquidity", "routing", "migration"],
    );
    for (kept, price) in all.iter().zip(["0.05", "0.01", "0.01", "0.05", "0.01"]) {
        assert_eq!((kept.artifact.from_block, kept.artifact.to_block), (wrapped.block, moved.block));
        assert_listed(&golem, kept, price);
    }
    let [fees, toxicity, jit, routing, migration] = &all;

    // Passive liquidity, worth 40 million, served a tenth of the wrapped swap and all 102 others.
    assert_near(&fees.artifact.figures["fee_apr"], 107_000.0 * 0.003 / 40e6 / years, 0.02);
    // LVR is an eighth of the variance, and a swap moves the price by twice its share of the 20 million on its side.
    let variance = (5_000.0 / 10e6_f64).powi(2) + 6.0 * (17_000.0 / 10e6_f64).powi(2);
    assert_near(&fees.artifact.figures["lvr_apr"], variance / 8.0 / years, 0.03);

    assert_figures(toxicity, json!({ "swaps": 103, "sandwiches": 0 }));
    // The flow turns five times, which spoils at most five buckets of fifty.
    assert_near(&toxicity.artifact.figures["vpin"], 0.95, 0.053);

    assert_figures(jit, json!({ "cases": 1 }));
    assert_near(&jit.artifact.figures["share_of_fees"], 45.0 / 152.0, 0.01);
    assert!(cited(jit).contains(&wrapped.transactions[0]));

    let venues = &routing.artifact.figures["typical"]["venues"];
    assert_eq!([text(&venues[0]["pool"]), text(&venues[1]["pool"])], [&*cheap, pool]);
    assert_near(&venues[0]["cost"], 0.000_5 + 1_000.0 / 30e6, 0.02);
    assert_near(&venues[1]["cost"], 0.003 + 1_000.0 / 10e6, 0.02);

    assert_figures(migration, json!({ "to": cheap }));
    assert_near(&migration.artifact.figures["taken"], 20e12, 0.01);
    assert_eq!(cited(migration), moved.transactions);
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn a_hook_a_whale_a_honeypot_and_a_drain_are_warned_of_and_their_harmless_likes_are_not() {
    let stage = Stage::open();
    let [manager, drainer] = ["PoolManager", "Drainer"].map(|contract| stage.deploy(contract, json!([])));
    let [hoarded, robbed, honest, trap] =
        [("Token", "HOARD"), ("Token", "ROB"), ("Token", "FAIR"), ("Honeypot", "TRAP")]
            .map(|(contract, symbol)| stage.deploy(contract, json!([symbol, 18])));
    let pairs = [&honest, &trap].map(|token| stage.chain.op("pair", json!({ "tokens": [stage.usd, token] })));
    let golem =
        stage.golem(&[&manager, &hoarded, &robbed, &text(&pairs[0]["pair"]), &text(&pairs[1]["pair"])]);
    let mut watcher = stage.watch(&golem);

    let [after_swap, sets_price] = ["0040", "0088"].map(|bits| format!("0x{}{bits}", "77".repeat(18)));
    let hooked = stage.block(&[&actor(0), &after_swap, &sets_price].map(|hook| {
        let args = json!([stage.usd, stage.market["weth"], 3_000, 60, hook]);
        call(&stage.owner, &manager, "initialize(address,address,uint24,int24,address)", args)
    }));
    let [hook] = only(watcher.after(THETA), ["hook_permissions"]);
    assert_rests_on(&hook, &manager, hooked.block, &hooked.transactions[2..]);
    assert_figures(
        &hook,
        json!({ "hook": sets_price, "permissions": ["beforeSwapReturnDelta", "beforeSwap"] }),
    );

    stage.block(&[0x31, 0x32, 0x33, 0x34].map(|holder| mint(&hoarded, holder, 25 * WETH)));
    only(watcher.after(THETA), []);
    let hoard = stage.block(&[mint(&hoarded, 0x35, 900 * WETH)]);
    let [whale] = only(watcher.after(THETA), ["ownership_concentration"]);
    assert_figures(&whale, json!({ "holder": actor(0x35), "share": 0.9, "is_contract": false }));
    assert_eq!(cited(&whale), hoard.transactions);

    let buy = |pair: &Value| {
        let is_dollar_first = text(&pair["token0"]) == stage.usd;
        stage.block(
            &[0x41, 0x42, 0x43].map(|buyer| swap(&text(&pair["pair"]), buyer, is_dollar_first, 500 * USDX)),
        )
    };
    buy(&pairs[0]);
    only(watcher.after(THETA), []);
    let caught = buy(&pairs[1]);
    let [honeypot] = only(watcher.after(THETA), ["unsellable_token"]);
    assert_figures(&honeypot, json!({ "token": trap, "buyers": 3, "simulated": true }));
    assert_eq!((honeypot.artifact.from_block, cited(&honeypot)), (caught.block, caught.transactions));

    let victims = [0x51, 0x52, 0x53, 0x54, 0x55, 0x56];
    stage.block(&[0x57, 0x58, 0x59].map(|bystander| mint(&robbed, bystander, 500 * WETH)));
    stage.block(&victims.map(|victim| mint(&robbed, victim, 100 * WETH)));
    stage.block(&victims.map(|victim| approve(&robbed, victim, &drainer, 100 * WETH)));
    only(watcher.after(THETA), []);
    let args = json!([robbed, victims.map(actor), actor(BOT)]);
    let theft = stage.block(&[call(&stage.owner, &drainer, "drain(address,address[],address)", args)]);
    let [drain] = only(watcher.after(THETA), ["approval_drain"]);
    assert_rests_on(&drain, &robbed, theft.block, &theft.transactions);
    assert_figures(&drain, json!({ "spender": drainer, "recipient": actor(BOT), "victims": 6 }));
    assert_near(&drain.artifact.figures["amount"], 600e18, 1e-9);

    for kept in [hook, whale, honeypot, drain] {
        assert_listed(&golem, &kept, "0.002");
    }
}

#[test]
#[ignore = "needs the local chain, which scripts/test provides"]
fn vaults_are_told_apart_by_their_share_prices_and_one_that_fails_counts_against_its_kind() {
    let stage = Stage::open();
    let vaults = [(); 3].map(|()| stage.deploy("Vault", json!([stage.usd])));
    let (saver, sum) = (0x21, 1_000 * USDX);
    for vault in &vaults {
        let deposit =
            call(&actor(saver), vault, "deposit(uint256,address)", json!([sum.to_string(), actor(saver)]));
        stage.block(&[mint(&stage.usd, saver, sum), approve(&stage.usd, saver, vault, sum), deposit]);
    }
    let golem = stage.golem(&vaults.each_ref().map(String::as_str));
    let mut watcher = stage.watch(&golem);
    let earn = |at: usize, dollars: i64| {
        let amount = u128::from(dollars.unsigned_abs()) * USDX;
        let signature = if dollars > 0 { "gain(uint256)" } else { "lose(uint256)" };
        call(&stage.owner, &vaults[at], signature, json!([amount.to_string()]))
    };

    let mut found = Vec::new();
    for dollars in [[1, 10, 50], [1, 10, -50], [1, -102, 50], [1, 10, -50], [1, 10, 50]] {
        only(found, []);
        stage.block(&[0, 1, 2].map(|at| earn(at, dollars[at])));
        found = watcher.after(THETA);
    }
    let found = only(found, ["vault_archetype"; 3]);
    let [steady, risky, directional] = vaults
        .each_ref()
        .map(|vault| found.iter().find(|kept| kept.artifact.contract == vault.parse().ok()).unwrap());
    assert_figures(steady, json!({ "archetype": "steady accrual", "return": 0.005, "rises": 5, "falls": 0 }));
    assert_figures(risky, json!({ "archetype": "tail risk", "max_drawdown": 0.1, "rises": 4, "falls": 1 }));
    assert_figures(directional, json!({ "archetype": "directional", "return": 0.05, "falls": 2 }));
    assert_listed(&golem, steady, "0.01");

    stage.block(&[earn(1, -600)]);
    let [failed, survival] = only(watcher.after(THETA), ["vault_archetype", "vault_survival"]);
    assert_figures(&failed, json!({ "archetype": "failed", "return": -0.662 }));
    assert_figures(
        &survival,
        json!({ "vaults": 3, "failed": 1, "cause": "a vault of the archetype tail risk" }),
    );
    assert_listed(&golem, &survival, "0.02");
    assert_eq!([steady, risky].map(|kept| held(&golem, kept)), [None, Some(false)]);
}
