//! A market on the local chain, and a Sleepwalker that watches it.

use golem::{Golem, Kept, Settings, Sleepwalker};
use serde_json::{Value, json};
use shared_proto::life::{Perception, Phenotype};

use crate::support::{Api, Chain, Stack, World};

/// In raw units.
pub const USDX: u128 = 1_000_000;
pub const WETH: u128 = 1_000_000_000_000_000_000;
/// In seconds.
pub const THETA: u64 = 60;
const DAY: u64 = 86_400;
/// What a planted sandwich puts in ahead of its victims.
pub const STAKE: u128 = 500_000 * USDX;

pub struct Stage {
    pub world: World,
    pub chain: Chain,
    /// The answer of the `market` op.
    pub market: Value,
    pub pool: String,
    pub pair: String,
    pub usd: String,
    pub owner: String,
    /// Of the pool's full-range position.
    pub liquidity: u128,
}

pub struct Mined {
    pub block: u64,
    pub transactions: Vec<String>,
}

pub struct Watcher<'a> {
    chain: &'a Chain,
    golem: &'a Golem,
    walker: Sleepwalker<'a>,
    /// How many artifacts [`Self::after`] has given.
    given: usize,
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).into()
}

#[track_caller]
pub fn assert_near(figure: &Value, expected: f64, share: f64) {
    let is_near = figure.as_f64().is_some_and(|it| (it / expected - 1.0).abs() <= share);
    assert!(is_near, "{figure} is not near {expected}");
}

pub fn actor(number: u8) -> String {
    format!("0x{}", format!("{number:02x}").repeat(20))
}

pub fn swap(pool: &str, from: u8, zero_for_one: bool, amount: impl ToString) -> Value {
    json!({ "do": "swap", "pool": pool, "from": actor(from), "zero_for_one": zero_for_one, "amount": amount.to_string() })
}

/// `verb` is `mint` or `burn`.
pub fn position(verb: &str, pool: &str, from: &str, (lower, upper): (i64, i64), liquidity: u128) -> Value {
    json!({ "do": verb, "pool": pool, "from": from, "lower": lower, "upper": upper, "liquidity": liquidity.to_string() })
}

pub fn call(from: &str, to: &str, signature: &str, args: Value) -> Value {
    json!({ "do": "call", "from": from, "to": to, "signature": signature, "args": args })
}

/// Its two victims sell 500,000 USDX between them.
pub fn sandwich(pool: &str, bot: u8) -> [Value; 4] {
    [
        swap(pool, bot, true, STAKE),
        swap(pool, 0xe1, true, 300_000 * USDX),
        swap(pool, 0xe2, true, 200_000 * USDX),
        swap(pool, bot, false, "back"),
    ]
}

/// One artifact of each of these probes, in their order, and no other.
#[track_caller]
pub fn only<const N: usize>(mut found: Vec<Kept>, probes: [&str; N]) -> [Kept; N] {
    found.sort_by_key(|kept| probes.iter().position(|probe| *probe == kept.artifact.probe));
    assert_eq!(found.iter().map(|kept| &*kept.artifact.probe).collect::<Vec<_>>(), probes, "{found:#?}");
    found.try_into().unwrap()
}

impl From<Value> for Mined {
    fn from(answer: Value) -> Self {
        let transactions = answer["transactions"].as_array().unwrap().iter().map(text).collect();
        Self { block: answer["block"].as_u64().unwrap(), transactions }
    }
}

impl Stage {
    /// The chain's time is just past midnight, so that no day or window ends unasked.
    pub fn open() -> Self {
        let (chain, world) = (Chain::start(), World::start(Stack::Embedded));
        let market = chain.op("market", json!({}));
        let [pool, pair, usd, owner, liquidity] =
            ["pool", "pair", "usd", "owner", "liquidity"].map(|name| text(&market[name]));
        let stage =
            Self { world, chain, market, pool, pair, usd, owner, liquidity: liquidity.parse().unwrap() };
        stage.chain.mine(1, DAY - stage.latest("timestamp") % DAY + THETA);
        stage
    }

    /// Of the golem "ada".
    pub fn settings(&self, url: &str) -> Settings {
        let mut settings = self.world.settings("ada");
        settings.chain_url = Some(url.into());
        settings
    }

    pub fn golem(&self, watched: &[&str]) -> Golem {
        self.golem_at(&self.chain.rpc, watched, "")
    }

    /// It surveys each domain at every theta tick. `more` goes under the heading Chain.
    pub fn golem_at(&self, url: &str, watched: &[&str], more: &str) -> Golem {
        let mut options = self.world.options("ada");
        options.phenotype = Phenotype::Sleepwalker;
        let (golem, _) = Golem::init(self.settings(url), options).unwrap();
        let strategy = format!(
            "## Watch\n- {}\n\n## Chain\n{more}\n\n## Schedule\n- Protocol safety: every theta tick\n- Agent analytics: every theta tick\n",
            watched.join("\n- ")
        );
        std::fs::write(self.world.path("ada/STRATEGY.md"), strategy).unwrap();
        golem
    }

    /// It has taken its first step.
    pub fn watch<'a>(&'a self, golem: &'a Golem) -> Watcher<'a> {
        let mut watcher =
            Watcher { chain: &self.chain, golem, walker: golem.sleepwalker().unwrap(), given: 0 };
        watcher.step();
        watcher
    }

    #[track_caller]
    pub fn block(&self, steps: &[Value]) -> Mined {
        self.block_after(12, steps)
    }

    #[track_caller]
    pub fn block_after(&self, seconds: u64, steps: &[Value]) -> Mined {
        self.chain.op("block", json!({ "steps": steps, "seconds": seconds })).into()
    }

    #[track_caller]
    pub fn deploy(&self, contract: &str, args: Value) -> String {
        text(&self.chain.op("deploy", json!({ "contract": contract, "args": args }))["address"])
    }

    /// A step that gives the protocol a quarter of the pool's fees.
    pub fn fee_switch(&self) -> Value {
        call(&self.owner, &self.pool, "setFeeProtocol(uint8,uint8)", json!([4, 4]))
    }

    #[track_caller]
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let mut reply: Value = Api::anonymous(&self.chain.rpc).call("POST", "/").json(&request).send().ok();
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// A number in the header of the last block.
    pub fn latest(&self, field: &str) -> u64 {
        let header = self.rpc("eth_getBlockByNumber", json!(["latest", false]));
        u64::from_str_radix(&text(&header[field])[2..], 16).unwrap()
    }

    #[track_caller]
    fn read(&self, to: &str, signature: &str, args: Value) -> Value {
        self.chain.op("read", json!({ "to": to, "signature": signature, "args": args }))["result"].take()
    }

    pub fn dollars_of(&self, holder: u8) -> u128 {
        text(&self.read(&self.usd, "balanceOf(address)", json!([actor(holder)]))).parse().unwrap()
    }

    /// Of a V3 pool, by the pool itself.
    pub fn state(&self, pool: &str) -> Value {
        let slot = self.read(pool, "slot0() returns (uint160, int24)", json!([]));
        let (tick, liquidity) =
            (text(&slot[1]).parse::<i64>().unwrap(), self.read(pool, "liquidity()", json!([])));
        json!({ "sqrt_price_x96": slot[0], "tick": tick, "liquidity": liquidity })
    }

    pub fn tick(&self) -> i64 {
        self.state(&self.pool)["tick"].as_i64().unwrap()
    }

    /// A range of the pool, with edges about this many ticks from its price.
    pub fn range(&self, below: i64, above: i64) -> (i64, i64) {
        let tick = self.tick();
        ((tick - below) / 60 * 60, (tick + above) / 60 * 60)
    }
}

impl Watcher<'_> {
    pub fn try_step(&mut self) -> golem::Result<Perception> {
        self.walker.step()
    }

    #[track_caller]
    pub fn step(&mut self) -> Perception {
        self.try_step().unwrap()
    }

    /// Lets the chain's time pass and confirms its blocks. Gives the artifacts that are new since the last call.
    #[track_caller]
    pub fn after(&mut self, seconds: u64) -> Vec<Kept> {
        for (blocks, seconds) in [(1, seconds), (2, 0)] {
            self.chain.mine(blocks, seconds);
            self.step();
        }
        let new = self.golem.artifacts().unwrap().split_off(self.given);
        self.given += new.len();
        new
    }
}
