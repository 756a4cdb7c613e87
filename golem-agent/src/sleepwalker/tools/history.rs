//! The tools that sum up a pool's past.

use std::{collections::BTreeMap, fs::File};

use alloy_primitives::Address;
use serde_json::{Value, json};

use super::{History, Observatory, Reads};
use crate::{
    chain::{Block, Mark, Place, Pool, Protocols, Recording, Witness, read_pool, shifting},
    error::{AtPath, Error, ErrorKind, Result},
    events::Unit,
    sleepwalker::{
        flow::{BUCKETS, Flow},
        mev,
        words::significant,
    },
};

const MAX_BLOCKS: u64 = 100_000;

/// Bull, bear, sideways, high or low volatility, or crisis.
pub struct ClassifyRegime(pub History);
/// The volume-synchronised probability of informed trading.
pub struct ComputeVpin(pub History);
/// Loss against rebalancing, and the fees that stand against it.
pub struct ComputeLvr(pub History);
/// Buying against selling, sizes, sandwiches and just-in-time liquidity.
pub struct OrderFlow(pub History);

#[derive(Default)]
struct Sums {
    protocols: Protocols,
    flows: BTreeMap<Address, (Flow, Option<Mark>)>,
}

impl Sums {
    fn take(&mut self, block: &Block) {
        let steps = self.protocols.apply(block, None, &mut Vec::new());
        self.flows.retain(|address, _| self.protocols.0.contains_key(address));
        for (address, pool, steps) in self.protocols.by_pool(&steps) {
            let (flow, mark) = self.flows.entry(address).or_default();
            let was = std::mem::replace(mark, pool.mark()).or(steps[0].before);
            flow.take(pool, block, was, &steps, (&mev::sandwiches(&steps), &mev::jits(&steps)));
        }
    }
}

pub(super) fn no_pool(address: Address) -> Error {
    Error::new(ErrorKind::NotFound, format!("{address:#x} is no Uniswap V2 or V3 pool on that chain"))
}

fn of_chain(observatory: &Observatory, address: Address, blocks: u64) -> Result<Sums> {
    if !(1..=MAX_BLOCKS).contains(&blocks) {
        return Err(Error::invalid(format!("it reads from 1 to {MAX_BLOCKS} blocks")));
    }
    let (mut witness, mut sums) = (Witness::new(observatory.reader()?), Sums::default());
    let head = witness.reader.head()?;
    let (top, now) = (
        head.number.to::<u64>(),
        read_pool(&witness.reader, address, head.number.to(), 0)?.ok_or_else(|| no_pool(address))?,
    );
    let unknown = Pool::unknown(now.concentrated().is_some());
    sums.protocols.know(address, Pool { curve: unknown.curve, ..now });
    let mut place = Place::from(&witness.reader.header(top.saturating_sub(blocks))?);
    let task = observatory.config.events.task("Reading logs", top - place.block, Unit::Records);
    while place.block < top {
        let (blocks, last) = witness.fetch(place, &head, &[address])?.ok_or_else(shifting)?;
        for block in &blocks {
            sums.take(block);
        }
        task.advance(last.number.to::<u64>() - place.block);
        place = Place::from(&last);
    }
    Ok(sums)
}

fn of_file(observatory: &Observatory, path: &std::path::Path, only: Option<Address>) -> Result<Sums> {
    let (file, mut sums) = (File::open(path)?, Sums::default());
    let mut recording =
        Recording::new(observatory.config.events.reading("Reading logs", file.metadata()?.len(), file))?;
    while let Some(mut block) = recording.next_block()? {
        block.logs.retain(|log| only.is_none_or(|only| only == log.address));
        sums.take(&block);
    }
    Ok(sums)
}

impl History {
    pub(super) fn sum(&self, observatory: &Observatory) -> Result<(Address, Pool, Flow)> {
        let mut sums = match self {
            Self::Logs(path, only) => of_file(observatory, path, only.map(|only| only.0.into())).at(path)?,
            Self::Chain(address, blocks) => of_chain(observatory, address.0.into(), *blocks)?,
        };
        sums.flows.retain(|_, (flow, _)| flow.swaps > 0);
        if sums.flows.len() > 1 {
            let some: Vec<_> = sums.flows.keys().take(5).map(|address| format!("{address:#x}")).collect();
            return Err(Error::invalid(format!(
                "the logs have {} pools, such as {}",
                sums.flows.len(),
                some.join(", ")
            ))
            .hint("name one with --pool"));
        }
        let summed = sums
            .flows
            .pop_first()
            .and_then(|(address, (flow, _))| Some((address, sums.protocols.pool(address)?.clone(), flow)));
        summed.ok_or_else(|| Error::new(ErrorKind::NotFound, "there is no swap of that pool in those blocks"))
    }

    /// What the tool adds, after what all of them say. Values are in whole units of the quote token, if its decimals are known.
    fn report(
        &self,
        observatory: &Observatory,
        least: usize,
        figures: impl FnOnce(&Pool, &Flow, &dyn Fn(f64) -> f64) -> Value,
    ) -> Result<Value> {
        let (address, pool, flow) = self.sum(observatory)?;
        if flow.swaps < least || (least > 1 && flow.blocks.0 == flow.blocks.1) {
            return Err(Error::invalid(format!(
                "it takes {least} swaps over several blocks, and there are {}",
                flow.swaps
            )));
        }
        let whole = |raw: f64| {
            significant(pool.tokens.as_ref().map_or(raw, |tokens| tokens[pool.quote()].whole(raw)), 10)
        };
        let unit =
            format!("{}{}", if pool.tokens.is_some() { "" } else { "raw " }, pool.symbol(pool.quote()));
        let mut all = figures(&pool, &flow, &whole);
        let common = json!({ "pool": address, "name": pool.name(address), "from_block": flow.blocks.0, "to_block": flow.blocks.1, "swaps": flow.swaps, "unit": unit });
        for (name, value) in common.as_object().into_iter().flatten() {
            all[name] = value.clone();
        }
        Ok(all)
    }
}

impl Reads for ClassifyRegime {
    fn read(&self, observatory: &Observatory) -> Result<Value> {
        self.0.report(observatory, 10, |pool, flow, _| {
            let [volatility, change, price] =
                [flow.volatility(), flow.change().exp() - 1.0, pool.whole_price(flow.close)]
                    .map(|it| significant(it, 6));
            json!({ "regime": flow.regime(), "volatility": volatility, "change": change, "price": price })
        })
    }
}

impl Reads for ComputeVpin {
    fn read(&self, observatory: &Observatory) -> Result<Value> {
        self.0.report(observatory, BUCKETS, |_, flow, whole| json!({ "vpin": significant(flow.vpin(), 4), "vpin_by_chance": significant(flow.vpin_by_chance(), 4), "buckets": BUCKETS, "bucket_volume": whole(flow.volume / BUCKETS as f64) }))
    }
}

impl Reads for ComputeLvr {
    fn read(&self, observatory: &Observatory) -> Result<Value> {
        self.0.report(observatory, 2, |pool, flow, whole| {
            let (fee_apr, lvr_apr) = flow.yields(pool).map(|(fees, loss)| (significant(fees, 4), significant(loss, 4))).unzip();
            let fees = pool.fee.map(|fee| whole(flow.volume * f64::from(fee) / 1e6));
            json!({ "lvr": whole(flow.loss()), "fees": fees, "full_range_fee_apr": fee_apr, "full_range_lvr_apr": lvr_apr, "volatility": significant(flow.volatility(), 4) })
        })
    }
}

impl Reads for OrderFlow {
    fn read(&self, observatory: &Observatory) -> Result<Value> {
        self.0.report(observatory, 1, |_, flow, whole| {
            json!({
                "buys": flow.buys,
                "sells": flow.swaps - flow.buys,
                "volume": whole(flow.volume),
                "net_bought": whole(flow.net),
                "imbalance": significant(flow.net / flow.volume.max(1.0), 4),
                "typical_size": whole(flow.typical_size()),
                "largest": flow.largest.iter().map(|(size, tx)| json!({ "size": whole(*size), "transaction": tx })).collect::<Vec<_>>(),
                "sandwiches": flow.sandwich_count,
                "sandwich_profit": whole(flow.extracted),
                "jit": flow.jit_count,
            })
        })
    }
}
