//! Observing files of logs, with no chain.

use golem::{ArtifactState, Golem, Subscription};
use serde_json::{Value, json};
use shared_proto::{
    api::Marks,
    grimoire::Provenance,
    ids::Bytes32,
    life::{Phenotype, Topic},
};

use crate::support::{Dice, Stack, World, sync, usdc};

const PAIR: &str = "0x00000000000000000000000000000000000000aa";
const SWAP: &str = "0xd78ad95fa46c994b6551d0da85fc275fe613ce37657fb8d5e3d130840159d822";
const SYNC: &str = "0x1c411e9a96e071241c2f21f7726b17ae89e3cab4c78be50e062b03a9fffbbad1";
const ROUTER: u64 = 0x77;
const MIDNIGHT: u64 = 20_000 * 86_400;

/// A V2 pair, and the logs that it writes. A block takes a minute.
struct Pair {
    reserves: [u128; 2],
    block: u64,
    volumes: [u128; 2],
    swaps: u64,
    lines: Vec<String>,
    dice: Dice,
}

impl Pair {
    fn new() -> Self {
        Self {
            reserves: [10_u128.pow(15); 2],
            block: 1,
            volumes: [0; 2],
            swaps: 0,
            lines: Vec::new(),
            dice: Dice(Bytes32::sha256("pair")),
        }
    }

    fn log(&mut self, topics: &[String], words: &[u128]) {
        let data: String = words.iter().map(|word| format!("{word:064x}")).collect();
        let log = json!({
            "address": PAIR,
            "blockNumber": format!("{:#x}", self.block),
            "blockTimestamp": format!("{:#x}", MIDNIGHT + 60 * self.block),
            "transactionHash": Bytes32::sha256(self.swaps.to_string()),
            "logIndex": format!("{:#x}", self.lines.len()),
            "topics": topics,
            "data": format!("0x{data}"),
        });
        self.lines.push(log.to_string());
    }

    fn swap(&mut self, trader: u64, side: usize, paid: u128) -> u128 {
        let (got, mut words) =
            (paid * 997 * self.reserves[1 - side] / (self.reserves[side] * 1_000 + paid * 997), [0; 4]);
        (words[side], words[3 - side]) = (paid, got);
        (self.reserves[side], self.reserves[1 - side]) =
            (self.reserves[side] + paid, self.reserves[1 - side] - got);
        (self.volumes[side], self.volumes[1 - side], self.swaps) =
            (self.volumes[side] + paid, self.volumes[1 - side] + got, self.swaps + 1);
        self.log(&[SYNC.into()], &{ self.reserves });
        self.log(&[SWAP.into(), format!("{ROUTER:#066x}"), format!("{trader:#066x}")], &words);
        got
    }

    /// Three swaps a block, all through one router, of up to so many billionths of the pair.
    fn trade(&mut self, blocks: u64, most: u128) {
        for _ in 0..blocks {
            for _ in 0..3 {
                let (trader, side, size) = (
                    1_000 + self.dice.below(50_000) as u64,
                    self.dice.below(2),
                    1 + self.dice.below(1_000) as u128,
                );
                self.swap(trader, side, size * most * 1_000);
            }
            self.block += 1;
        }
    }

    /// Gives its profit.
    fn sandwich(&mut self, attacker: u64, victims: u64) -> u128 {
        let stake = 10_u128.pow(13);
        let bought = self.swap(attacker, 0, stake);
        (0..victims).for_each(|victim| _ = self.swap(500 + victim, 0, stake));
        let profit = self.swap(attacker, 1, bought) - stake;
        self.block += 1;
        profit
    }

    /// Writes the logs since the last time.
    fn save(&mut self, world: &World) -> std::path::PathBuf {
        std::fs::write(world.path("logs.jsonl"), std::mem::take(&mut self.lines).join("\n")).unwrap();
        world.path("logs.jsonl")
    }
}

pub fn sleepwalker(world: &World, name: &str, strategy: &str) -> Golem {
    let mut options = world.options(name);
    options.phenotype = Phenotype::Sleepwalker;
    let (golem, _) = Golem::init(world.settings(name), options).unwrap();
    std::fs::write(world.path(&format!("{name}/STRATEGY.md")), strategy).unwrap();
    golem
}

pub fn told(golem: &Golem, what: &str) -> Vec<Value> {
    let mut subscription = Subscription::new([Topic::Sleepwalker], Some(0));
    let frames = std::iter::from_fn(|| {
        Some(golem.poll(&mut subscription).unwrap()).filter(|frames| !frames.is_empty())
    });
    frames
        .flatten()
        .map(|frame| json!(frame))
        .filter(|event| event["type"] == format!("sleepwalker:{what}"))
        .collect()
}

#[test]
fn what_a_replay_finds_is_sold_reviewed_and_judged_by_the_next_file() {
    let (world, mut pair) = (World::start(Stack::Embedded), Pair::new());
    let (ada, buyer) = (
        sleepwalker(
            &world,
            "ada",
            &format!("## Watch\n- {PAIR} GEM/USDC, decimals 9/9\n## Chain\nwindow: 4h"),
        ),
        world.strangers_golem("dee"),
    );
    pair.trade(60, 100_000);
    let profit = pair.sandwich(0xbad, 4);
    let logs = pair.save(&world);
    let observed = ada.observe(&logs, true).unwrap();
    let totals = &observed.pools[0];
    assert_eq!(
        (totals.swaps, totals.sandwiches, [&totals.volume0, &totals.volume1]),
        (pair.swaps, 1, pair.volumes.map(|it| it.to_string()).each_ref())
    );
    let probes: Vec<_> = observed.artifacts.iter().map(|kept| (&*kept.artifact.probe, kept.state)).collect();
    assert_eq!(
        probes,
        ["sandwich", "fees_against_loss", "toxicity"].map(|probe| (probe, ArtifactState::Listed))
    );
    let (warning, listing) = (&observed.artifacts[0].artifact, observed.artifacts[0].listing.unwrap());
    assert_eq!(
        (&warning.figures["profit"], warning.transactions.len(), warning.to_block),
        (&json!(profit.to_string()), 6, 61)
    );
    assert!(
        warning.text.contains("4 swaps on Uniswap V2 GEM/USDC") && warning.text.contains("10,000 GEM"),
        "{}",
        warning.text
    );
    ada.observe(&logs, true).unwrap();
    assert_eq!((ada.artifacts().unwrap().len(), ada.market().unwrap().listings().unwrap().len()), (3, 3));

    let market = buyer.market().unwrap();
    let terms = market.listing(listing).unwrap().terms;
    assert!(terms.base_price == usdc("0.002") && !terms.preview.contains("00bad"), "{terms:?}");
    let purchase = market.buy(listing, None, None).unwrap().value.purchase;
    let bought = buyer.recall("sandwiched", 1).unwrap().remove(0).entry;
    assert!(
        bought.provenance == Provenance::Marketplace
            && bought.knowledge.content.contains(&warning.transactions[0].to_string())
    );
    market
        .review(purchase.id, &Marks { accuracy: 5, actionability: 4, novelty: 3, text: String::new() })
        .unwrap();
    sync(&ada);
    sync(&ada);
    assert_eq!(told(&ada, "artifact_purchased").len(), 1);

    pair.trade(5, 100_000);
    pair.sandwich(0xbee, 1);
    let next = ada.observe(&pair.save(&world), true).unwrap().artifacts.remove(0);
    assert_eq!(
        ada.artifact(warning.id).unwrap().verdict.map(|it| (it.held, it.block)),
        Some((Some(true), 67))
    );
    let preview = market.listing(next.listing.unwrap()).unwrap().terms.preview;
    assert!(
        preview.contains("Forecasts that came true: 1 of 1")
            && preview.contains("accurate by their buyers: 1 of 1"),
        "{preview}"
    );

    pair.trade(1, 100_000);
    pair.block += 1_500;
    pair.trade(1, 100_000);
    ada.observe(&pair.save(&world), true).unwrap();
    assert_eq!(ada.artifact(next.artifact.id).unwrap().verdict.unwrap().held, Some(false));
    assert!(ada.entry(next.artifact.id).unwrap().knowledge.confidence < 0.3);
    assert_eq!(ada.track_record().unwrap().half_life_hours, Some(24.0));
}

#[test]
fn the_command_forgives_how_a_file_was_saved_and_a_wrong_line_publishes_nothing() {
    let (world, mut pair) = (World::start(Stack::Embedded), Pair::new());
    let (plain, ada) = (world.cli("plain").init("plain"), world.cli("ada"));
    ada.text(&["init", "--owner-key", "alice.key", "--name", "ada", "--phenotype", "sleepwalker"]);
    pair.sandwich(0xbad, 1);
    pair.trade(2, 1_000);
    let (lines, observe) = (pair.lines.clone(), ["observe", "--logs", "logs.jsonl"]);
    let save = |text: String| std::fs::write(world.path("logs.jsonl"), text).unwrap();

    save(lines.join("\n"));
    let clean = plain.json(&observe);
    assert_eq!([&clean["pools"][0]["swaps"], &clean["pools"][0]["jit"], &clean["found"]], [9, 0, 1]);
    assert_eq!(plain.text(&["export"]), "");
    let undone = lines[1].replace("\"logIndex\":\"0x1\"", "\"logIndex\":\"0x99\"");
    let untidy = [&lines[1], &lines[0], &lines[1], &undone, &undone.replacen('{', "{\"removed\":true,", 1)]
        .map(String::as_str)
        .join("\r\n");
    save(format!("\u{feff}{untidy}\r\n\r\n{}\r\n", lines[2..].join("\r\n")));
    assert_eq!(plain.json(&observe), clean);

    let cut_short = lines[17].replace("\"data\":\"0x00", "\"data\":\"0x");
    for (last, words) in [
        (&*lines[0], "oldest first"),
        (&cut_short, "do not fit"),
        ("{\"address\": 1}", "address"),
        ("[]", "one log a line"),
    ] {
        save(format!("{}\n{last}", lines.join("\n")));
        ada.fails(&observe, 1, &["logs.jsonl", "line 19", words]);
    }
    save(lines.join("\n"));
    assert_eq!(ada.json(&[&observe[..], &["--dry-run"]].concat()), clean);
    assert_eq!(ada.json(&["artifacts"])["items"], json!([]));

    // With Styx away they wait, and the next sync lists them.
    ada.with("BARDO_STYX_ENABLED", "false").text(&observe);
    assert_eq!(ada.json(&["artifacts"])["items"][0]["state"], "unlisted");
    ada.text(&["sync"]);
    assert!(
        ada.text(&["artifacts"]).contains("listed")
            && ada.json(&["market", "browse"])["items"][0]["tags"][1] == "sandwich"
    );
    std::fs::write(world.path("ada/STRATEGY.md"), "## Prices\nwarning: cheap").unwrap();
    ada.fails(&["run", "--ticks", "1"], 1, &["STRATEGY.md", "line 2", "cheap"]);
}

#[test]
fn its_strategy_says_what_is_studied_withheld_given_and_listed() {
    let (world, mut pair) = (World::start(Stack::Embedded), Pair::new());
    pair.trade(60, 100_000);
    pair.sandwich(0xbad, 1);
    let logs = pair.save(&world);
    let states = |name, strategy| {
        let golem = sleepwalker(&world, name, &format!("window: 4h\n{strategy}"));
        let kept = golem.observe(&logs, true).unwrap().artifacts;
        kept.iter()
            .map(|it| {
                (
                    it.state,
                    golem
                        .entry(it.artifact.id)
                        .ok()
                        .and_then(|entry| entry.knowledge.domain)
                        .unwrap_or_default(),
                )
            })
            .collect::<Vec<_>>()
    };
    use ArtifactState::{Listed, Unlisted, Unpriced, Withheld};
    let expected = [(Unpriced, "risk"), (Withheld, ""), (Listed, "mev_hazard")]
        .map(|(state, domain)| (state, domain.to_owned()));
    assert_eq!(states("ada", "# Prices\nwarnings: free\n# Thresholds\nStrategy fragment: 90%"), expected);
    let expected = [Unlisted, Listed].map(|state| (state, "mev_hazard".to_owned()));
    assert_eq!(states("bo", "# Schedule\nliquidity: never\n# Prices\nlistings a day: 1"), expected);
}

#[test]
fn a_change_of_regime_and_a_cluster_of_findings_each_call_for_a_dream() {
    let (world, mut pair) = (World::start(Stack::Embedded), Pair::new());
    let ada = sleepwalker(&world, "ada", "");
    let mut heart = ada.heart().unwrap();
    let mut triggers = |pair: &mut Pair| {
        ada.observe(&pair.save(&world), true).unwrap();
        (0..8).for_each(|_| _ = heart.tick().unwrap());
        told(&ada, "dream_triggered")
            .iter()
            .map(|event| event["trigger"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    pair.trade(6 * 60, 10_000);
    pair.trade(2 * 60, 5_000_000);
    assert_eq!(triggers(&mut pair), ["regime_shift"]);
    let shift = told(&ada, "regime_shift").remove(0);
    assert_eq!([&shift["from"], &shift["to"]], ["low_vol", "crisis"]);
    let now = ada.snapshot().unwrap();
    assert_eq!((now.sleep.threshold, now.sleep.cycles), (21.0, 1));

    (0..4).for_each(|attacker| _ = pair.sandwich(0xbad + attacker, 1));
    assert_eq!(triggers(&mut pair), ["regime_shift", "anomaly_cluster"]);
}

#[test]
fn a_window_of_a_week_names_its_worst_day() {
    let (world, mut pair) = (World::start(Stack::Embedded), Pair::new());
    let ada = sleepwalker(&world, "ada", "window: 30 days");
    // The first day is a Friday.
    for day in 0..9 {
        pair.trade(20, if day == 3 { 1_000_000 } else { 10_000 });
        pair.block += 24 * 60 - 20;
    }
    let kept = ada.observe(&pair.save(&world), false).unwrap().artifacts;
    let map = &kept.iter().find(|it| it.artifact.probe == "toxicity").unwrap().artifact;
    assert!(map.text.contains("The worst day of the week was Monday"), "{}", map.text);
}

#[test]
fn twenty_listings_that_nobody_buys_end_in_an_intensive_dream() {
    let (world, mut pair) = (World::start(Stack::Embedded), Pair::new());
    let ada = sleepwalker(&world, "ada", "");
    let mut heart = ada.heart().unwrap();
    let mut strain_after = |attackers: std::ops::Range<u64>| {
        attackers.for_each(|attacker| _ = pair.sandwich(0xbad + attacker, 1));
        ada.observe(&pair.save(&world), true).unwrap();
        let strains = (0..80).map(|_| heart.tick().map(|_| ada.snapshot().unwrap().affect.strain).unwrap());
        strains.collect::<Vec<_>>()
    };
    assert_eq!(strain_after(0..19), [0; 80]);
    let strains = strain_after(19..20);
    assert_eq!(told(&ada, "artifact_published").len(), 20);
    // Only an intensive dream ends the strain at once.
    assert!(strains.windows(2).any(|two| two[0] >= 9 && two[1] <= 1) && strains[79] == 0, "{strains:?}");
}
