//! `golem tool`.

use std::path::PathBuf;

use serde_json::Value;
use shared_proto::ids::Address;

use super::{
    args::or_stdin,
    output::{Output, indented, table},
};
use crate::{
    Error, Result, Settings,
    tools::{self, History, Observatory, Trade, Venue},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Classify a pool's regime, by its volatility and its trend
    Regime(Past),
    /// Measure how one-sided a pool's flow is
    Vpin(Past),
    /// Measure what a pool's liquidity lost against rebalancing, and earned in fees
    Lvr(Past),
    /// Sum up a pool's buying, selling, sandwiches and just-in-time liquidity
    Flow(Past),
    /// Quote a swap, to the wei
    Impact {
        /// A pool's address, or a file of a V3 pool's ticks
        pool: String,
        #[command(flatten)]
        trade: Amount,
    },
    /// Quote a swap in several pools of one pair, the best first
    Venues {
        /// Each an address, or a file of ticks
        #[arg(required = true, num_args = 2..)]
        pools: Vec<String>,
        #[command(flatten)]
        trade: Amount,
    },
    /// Work out what a sandwich could take from a sale, before gas
    MevRisk {
        /// A pool's address, or a file of a V3 pool's ticks
        pool: String,
        /// Such as "1.5 WETH", or "1500000 token0" in raw units
        #[arg(long, value_name = "AMOUNT")]
        sell: String,
        /// The slippage that the sale allows
        #[arg(long, value_name = "PERCENT", default_value = "0.5", value_parser = percent)]
        slippage: f64,
    },
    /// Work out a position's impermanent loss
    Il {
        /// The price at the end, as a multiple of that at the start
        ratio: f64,
        /// The edges of a V3 range, as such multiples
        #[arg(long, num_args = 2, value_names = ["LOW", "HIGH"])]
        range: Vec<f64>,
    },
    /// Read an ERC-8004 agent's owner, registration and reputation
    Agent {
        /// The identity registry
        registry: Address,
        /// The agent's number in it
        id: u64,
        /// The reputation registry
        #[arg(long, value_name = "ADDRESS", requires = "clients")]
        reputation: Option<Address>,
        /// Whose feedback counts; give it again for more
        #[arg(long = "client", value_name = "ADDRESS", requires = "reputation")]
        clients: Vec<Address>,
    },
}

#[derive(clap::Args)]
pub struct Past {
    /// The pool, on the chain at GOLEM_CHAIN_URL or among the logs
    #[arg(long, value_name = "ADDRESS")]
    pool: Option<Address>,
    /// A file of logs, as `golem observe` takes
    #[arg(long, value_name = "FILE")]
    logs: Option<PathBuf>,
    /// How many of the chain's last blocks to read
    #[arg(long, value_name = "N", default_value_t = 1_000, conflicts_with = "logs")]
    blocks: u64,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Amount {
    /// What goes in, such as "1.5 WETH", or "1500000 token0" in raw units
    #[arg(long, value_name = "AMOUNT")]
    sell: Option<String>,
    /// What is to come out
    #[arg(long, value_name = "AMOUNT")]
    buy: Option<String>,
}

fn percent(text: &str) -> std::result::Result<f64, &'static str> {
    text.trim_end_matches('%')
        .trim()
        .parse()
        .map(|percent: f64| percent / 100.0)
        .map_err(|_| "use a number such as 0.5")
}

impl Past {
    fn history(self) -> Result<History> {
        let of_chain = self.pool.map(|pool| History::Chain(pool, self.blocks));
        self.logs
            .map(|logs| History::Logs(or_stdin(&logs).into(), self.pool))
            .or(of_chain)
            .ok_or_else(|| Error::invalid("give --pool ADDRESS or --logs FILE"))
    }
}

impl From<Amount> for Trade {
    fn from(Amount { sell, buy }: Amount) -> Self {
        sell.map_or_else(|| Self::Buy(buy.unwrap_or_default()), Self::Sell)
    }
}

fn venue(given: String) -> Result<Venue> {
    let is_address = given.to_lowercase().starts_with("0x") && !given.contains(['.', '/']);
    Ok(if is_address { Venue::Chain(given.parse()?) } else { Venue::Ticks(given.into()) })
}

/// What comes first, in this order, and what is a share.
const LEADING: [&str; 9] =
    ["name", "pool", "from_block", "to_block", "swaps", "unit", "swap", "price_before", "price_after"];
const SHARES: [&str; 7] =
    ["cost", "loss", "change", "volatility", "imbalance", "full_range_fee_apr", "full_range_lvr_apr"];

fn describe(figures: &Value) -> String {
    let mut members: Vec<_> =
        figures.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()).collect();
    members
        .sort_by_key(|(name, _)| LEADING.iter().position(|leading| leading == name).unwrap_or(LEADING.len()));
    let members = || members.iter().copied();
    let lists = |value: &Value| value.as_array().is_some_and(|items| items.iter().any(Value::is_object));
    let plain = |name: &str, value: &Value| match (value.as_str(), value.as_f64()) {
        (Some(text), _) => text.replace('\n', " "),
        (_, Some(share)) if SHARES.contains(&name) => format!("{:.3}%", share * 100.0),
        _ => value.to_string(),
    };
    let rows = table(
        members()
            .filter(|(_, value)| !lists(value))
            .map(|(name, value)| [name.replace('_', " "), plain(name, value)]),
    );
    members().filter(|(_, value)| lists(value)).fold(rows, |text, (name, items)| {
        let each: Vec<_> = items.as_array().into_iter().flatten().map(describe).collect();
        format!("{text}\n{name}\n{}", indented(&each.join("\n\n")))
    })
}

pub fn run(command: Command, settings: Settings, out: &Output) -> Result<()> {
    let observatory = Observatory::new(settings)?;
    let figures = match command {
        Command::Regime(past) => observatory.run(&tools::ClassifyRegime(past.history()?)),
        Command::Vpin(past) => observatory.run(&tools::ComputeVpin(past.history()?)),
        Command::Lvr(past) => observatory.run(&tools::ComputeLvr(past.history()?)),
        Command::Flow(past) => observatory.run(&tools::OrderFlow(past.history()?)),
        Command::Impact { pool, trade } => observatory.run(&tools::PriceImpact(venue(pool)?, trade.into())),
        Command::Venues { pools, trade } => observatory
            .run(&tools::CompareVenues(pools.into_iter().map(venue).collect::<Result<_>>()?, trade.into())),
        Command::MevRisk { pool, sell, slippage } => {
            observatory.run(&tools::MevRisk(venue(pool)?, Trade::Sell(sell), slippage))
        }
        Command::Il { ratio, range } => observatory
            .run(&tools::ImpermanentLoss::new(ratio, range.first().copied().zip(range.get(1).copied()))),
        Command::Agent { registry, id, reputation, clients } => {
            observatory.run(&tools::ReadAgent::new(registry, id, reputation.map(|it| (it, clients))))
        }
    };
    out.result(&figures?, describe)
}
