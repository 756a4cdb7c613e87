//! The observatory's tools. They read the owner's chain, and never a file that a model names.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::tool::{Effect, Needs, Offered, Tool, each, maybe, offer, parsed};
use crate::{
    error::{Error, Result},
    facade::Golem,
    sleepwalker::tools::{self, History, Observatory, Trade, Venue},
};

const DEFAULT_BLOCKS: u64 = 1_000;
const DEFAULT_SLIPPAGE: f64 = 0.5;

pub fn tools() -> Vec<Offered> {
    vec![
        offer::<Measure>(),
        offer::<Quote>(),
        offer::<MevRisk>(),
        offer::<ImpermanentLoss>(),
        offer::<ReadAgent>(),
    ]
}

/// Measure a Uniswap pool's recent past, on the chain that the owner has set. It is free.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Measure {
    /// The pool's address.
    pool: String,
    /// regime: its volatility and trend. vpin: how one-sided its flow is. lvr: what its liquidity lost against rebalancing,
    /// and earned in fees. flow: its buying, selling, sandwiches and just-in-time liquidity.
    #[schemars(extend("enum" = ["regime", "vpin", "lvr", "flow"]))]
    measure: String,
    /// How many of the last blocks to read. The default is 1000.
    blocks: Option<u64>,
}

impl Tool for Measure {
    const NAME: &str = "pool_measure";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        let (observatory, past) = (
            Observatory::of(golem.config()),
            History::Chain(parsed("pool", &self.pool)?, self.blocks.unwrap_or(DEFAULT_BLOCKS)),
        );
        match self.measure.as_str() {
            "regime" => observatory.run(&tools::ClassifyRegime(past)),
            "vpin" => observatory.run(&tools::ComputeVpin(past)),
            "lvr" => observatory.run(&tools::ComputeLvr(past)),
            "flow" => observatory.run(&tools::OrderFlow(past)),
            _ => Err(Error::invalid("the measure is regime, vpin, lvr or flow")),
        }
    }
}

/// Quote a swap and its price impact, in one pool or, the best first, in several of one pair. It trades nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Quote {
    /// The pools' addresses.
    #[schemars(length(min = 1))]
    pools: Vec<String>,
    /// What goes in, such as "1.5 WETH", or "1500000 token0" in raw units. Give this or `buy`.
    sell: Option<String>,
    /// What is to come out.
    buy: Option<String>,
}

impl Tool for Quote {
    const NAME: &str = "swap_quote";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        let trade = self
            .sell
            .map(Trade::Sell)
            .xor(self.buy.map(Trade::Buy))
            .ok_or_else(|| Error::invalid("give either sell or buy"))?;
        let (observatory, pools) = (Observatory::of(golem.config()), each("pools", &self.pools)?);
        match pools[..] {
            [] => Err(Error::invalid("pools must name one or more")),
            [only] => observatory.run(&tools::PriceImpact(Venue::Chain(only), trade)),
            _ => observatory.run(&tools::CompareVenues(pools.into_iter().map(Venue::Chain).collect(), trade)),
        }
    }
}

/// Work out what a sandwich attack could take from a sale in a pool, before gas.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MevRisk {
    /// The pool's address.
    pool: String,
    /// Such as "1.5 WETH".
    sell: String,
    /// The slippage that the sale allows. The default is 0.5.
    slippage_percent: Option<f64>,
}

impl Tool for MevRisk {
    const NAME: &str = "mev_risk";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        let (pool, slippage) = (
            Venue::Chain(parsed("pool", &self.pool)?),
            self.slippage_percent.unwrap_or(DEFAULT_SLIPPAGE) / 100.0,
        );
        Observatory::of(golem.config()).run(&tools::MevRisk(pool, Trade::Sell(self.sell), slippage))
    }
}

/// Work out a liquidity position's impermanent loss. It needs no chain.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ImpermanentLoss {
    /// The price at the end, as a multiple of that at the start.
    ratio: f64,
    /// The lower and the upper edge of a concentrated range, as such multiples. The default is the full range.
    range: Option<[f64; 2]>,
}

impl Tool for ImpermanentLoss {
    const NAME: &str = "impermanent_loss";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Nothing;

    fn call(self, golem: &Golem) -> Result<Value> {
        Observatory::of(golem.config())
            .run(&tools::ImpermanentLoss::new(self.ratio, self.range.map(Into::into)))
    }
}

/// Read an ERC-8004 agent's owner, registration and reputation from the chain.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadAgent {
    /// The identity registry's address.
    registry: String,
    /// The agent's number in it.
    id: u64,
    /// The reputation registry's address.
    reputation: Option<String>,
    /// With `reputation`: the addresses whose feedback counts.
    #[serde(default)]
    clients: Vec<String>,
}

impl Tool for ReadAgent {
    const NAME: &str = "agent_lookup";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        let reputation = maybe("reputation", &self.reputation)?.zip(Some(each("clients", &self.clients)?));
        Observatory::of(golem.config()).run(&tools::ReadAgent::new(
            parsed("registry", &self.registry)?,
            self.id,
            reputation,
        ))
    }
}
