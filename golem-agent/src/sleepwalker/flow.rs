//! What has gone through one pool over a stretch of blocks, in bounded room. Values are in raw units of its quote token.

use alloy_primitives::B256;
use serde::{Deserialize, Serialize};
use shared_proto::grimoire::Regime;

use super::mev::{self, Jit, Sandwich};
use crate::chain::{Block, Event, Mark, Pool, Step, float};

const YEAR: f64 = 365.0 * 86_400.0;
/// Past this many bars, neighbours are joined.
const MAX_BARS: usize = 400;
/// Of equal volume, for VPIN (Easley, López de Prado and O'Hara 2012).
pub const BUCKETS: usize = 50;
/// Transactions that are kept as evidence of each thing.
const CITED: usize = 12;
/// The seconds between slow samples of the price, and how many it takes to go by them.
const SLOW: (u64, u32) = (300, 10);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Hour {
    pub volume: f64,
    /// Of swaps that were sandwiched.
    pub attacked: f64,
    pub lvr: f64,
}

/// Liquidity that was added or taken and was not just in time.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Moved {
    pub value: f64,
    /// For V3: the value of positions that are not nearly full-range, and that times the tick in the middle of each.
    pub ranged: (f64, f64),
    pub transactions: Vec<B256>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Flow {
    /// Blocks, and their times.
    pub blocks: (u64, u64),
    pub times: (u64, u64),
    pub is_dated: bool,
    pub swaps: usize,
    pub buys: usize,
    pub volume: f64,
    /// Bought less sold.
    pub net: f64,
    log_sizes: f64,
    /// How many swaps there were of each power of two in size, and their sum.
    sizes: std::collections::BTreeMap<i32, (u32, f64)>,
    pub largest: Vec<(f64, B256)>,
    /// The net and the whole of each run of `per_bar` swaps, and how many the last has.
    bars: Vec<(f32, f32)>,
    per_bar: usize,
    in_bar: usize,
    pub open: f64,
    pub close: f64,
    /// Of the log of the price, from block to block.
    variance: f64,
    /// The same from one slow sample to the next, with their count and the last.
    slow: (f64, u32, (u64, f64)),
    /// For a unit of liquidity that stays in range: the volume that it serves, and its loss against rebalancing.
    pub served: f64,
    pub unit_lvr: f64,
    pub lvr: f64,
    pub hours: [Hour; 24],
    /// The loss against rebalancing on each UTC day of the week, from Monday.
    pub weekdays: [f64; 7],
    /// Sums of the base fee and counts: of blocks with swaps, and of those with a sandwich.
    pub gas: [(f64, usize); 2],
    pub sandwiches: Vec<B256>,
    pub sandwich_count: usize,
    pub victims: Vec<f64>,
    pub extracted: f64,
    pub jits: Vec<B256>,
    pub jit_count: usize,
    /// The volume that it wrapped, and that times its share of the fees.
    pub jit_volume: (f64, f64),
    pub taken: Moved,
    pub added: Moved,
}

fn cite(transactions: &mut Vec<B256>, tx: B256) {
    transactions.extend(Some(tx).filter(|tx| transactions.len() < CITED && !transactions.contains(tx)));
}

/// `variance` and `change` are of the log of the price, over `seconds`.
pub fn regime(variance: f64, change: f64, seconds: f64) -> Regime {
    match (variance * YEAR / seconds.max(1.0)).sqrt() {
        1.5.. => Regime::Crisis,
        _ if change.abs() >= 0.02 && change.abs() >= 1.5 * variance.sqrt() => {
            if change > 0.0 {
                Regime::Bull
            } else {
                Regime::Bear
            }
        }
        0.8.. => Regime::HighVol,
        ..0.25 => Regime::LowVol,
        _ => Regime::Sideways,
    }
}

impl Flow {
    fn bar(&mut self, net: f64) {
        if self.bars.is_empty() || self.in_bar >= self.per_bar {
            if self.bars.len() == MAX_BARS {
                self.bars =
                    self.bars.chunks(2).map(|two| (two[0].0 + two[1].0, two[0].1 + two[1].1)).collect();
                self.per_bar *= 2;
            }
            self.bars.push((0.0, 0.0));
            (self.per_bar, self.in_bar) = (self.per_bar.max(1), 0);
        }
        let (last, net) = (self.bars.len() - 1, net.clamp(-1e32, 1e32) as f32);
        (self.bars[last], self.in_bar) =
            ((self.bars[last].0 + net, self.bars[last].1 + net.abs()), self.in_bar + 1);
    }

    /// `was` is how the pool stood before this block, which leaves out any liquidity that is just in time.
    pub fn take(
        &mut self,
        pool: &Pool,
        block: &Block,
        was: Option<Mark>,
        steps: &[&Step],
        (sandwiches, jits): (&[Sandwich], &[Jit]),
    ) {
        let (quote, hour) = (pool.quote(), (block.time / 3_600 % 24) as usize);
        let last_price = || {
            mev::swaps(steps)
                .last()
                .map(|(_, swap)| (float(swap.amounts[quote]) / float(swap.amounts[1 - quote])).abs())
        };
        let Some(price) = pool
            .mark()
            .map(|mark| mark.price)
            .or_else(last_price)
            .filter(|price| (1e-60..1e60).contains(price))
        else {
            return;
        };
        if self.open == 0.0 {
            (self.open, self.blocks.0, self.times.0) =
                (was.map_or(price, |was| was.price), block.number, block.time);
        }
        (self.close, self.blocks.1, self.times.1, self.is_dated) =
            (price, block.number, block.time, block.is_dated);
        let (sum, count, (time, last)) = &mut self.slow;
        if *last == 0.0 || block.time / SLOW.0 != *time / SLOW.0 {
            (*sum, *count) =
                if *last == 0.0 { (0.0, 0) } else { (*sum + (price / *last).ln().powi(2), *count + 1) };
            (*time, *last) = (block.time, price);
        }
        let swaps = self.swaps;
        for (step, swap) in mev::swaps(steps) {
            let (net, depth) = (float(swap.amounts[quote]), step.after.map_or(0.0, |mark| mark.liquidity));
            (self.swaps, self.buys) = (self.swaps + 1, self.buys + usize::from(net > 0.0));
            (self.volume, self.net, self.log_sizes) =
                (self.volume + net.abs(), self.net + net, self.log_sizes + net.abs().max(1.0).ln());
            let depth = step.before.map_or(depth, |mark| mark.liquidity.max(depth));
            self.served += if depth > 0.0 { net.abs() / depth } else { 0.0 };
            self.hours[hour].volume += net.abs();
            self.bar(net);
            let (count, sum) = self.sizes.entry(net.abs().max(1.0).log2() as i32).or_default();
            (*count, *sum) = (*count + 1, *sum + net.abs());
            self.largest
                .insert(self.largest.partition_point(|(size, _)| *size >= net.abs()), (net.abs(), step.tx));
            self.largest.truncate(3);
        }
        if let Some(was) = was.filter(|was| (1e-60..1e60).contains(&was.price)) {
            let squared = (price / was.price).ln().powi(2);
            let unit = was.price.sqrt() * squared / 4.0;
            (self.variance, self.unit_lvr, self.lvr) =
                (self.variance + squared, self.unit_lvr + unit, self.lvr + unit * was.liquidity);
            self.hours[hour].lvr += unit * was.liquidity;
            // Unix time began on a Thursday.
            self.weekdays[((block.time / 86_400 + 3) % 7) as usize] += unit * was.liquidity;
        }
        for ((sum, count), counts) in self.gas.iter_mut().zip([self.swaps > swaps, !sandwiches.is_empty()]) {
            if let Some(gwei) = block.gas_gwei.filter(|_| counts) {
                (*sum, *count) = (*sum + gwei, *count + 1);
            }
        }
        let worth = |side: usize, amount: f64| if side == quote { amount } else { amount * price };
        for sandwich in sandwiches {
            cite(&mut self.sandwiches, sandwich.front);
            (self.sandwich_count, self.extracted) =
                (self.sandwich_count + 1, self.extracted + worth(sandwich.side, sandwich.profit));
            let victims = sandwich.victims.iter().map(|(_, amount)| worth(sandwich.side, *amount));
            self.hours[hour].attacked += victims.clone().sum::<f64>();
            self.victims.extend(victims.take(100_usize.saturating_sub(self.victims.len())));
        }
        for jit in jits {
            for tx in &jit.transactions {
                cite(&mut self.jits, *tx);
            }
            let wrapped = pool.value(jit.wrapped, price);
            (self.jit_count, self.jit_volume) =
                (self.jit_count + 1, (self.jit_volume.0 + wrapped, self.jit_volume.1 + wrapped * jit.share));
        }
        for step in steps {
            let Event::Liquidity { is_added, amounts, position } = step.event else { continue };
            if jits.iter().any(|jit| Some(jit.position) == position) {
                continue;
            }
            let (moved, value) = (
                if is_added { &mut self.added } else { &mut self.taken },
                pool.value(amounts.map(f64::from), price),
            );
            moved.value += value;
            if let Some((lower, upper, _)) = position.filter(|(lower, upper, _)| upper - lower <= 20_000) {
                moved.ranged =
                    (moved.ranged.0 + value, moved.ranged.1 + value * f64::from(lower + upper) / 2.0);
            }
            if value > moved.value / 20.0 {
                cite(&mut moved.transactions, step.tx);
            }
        }
    }

    pub fn seconds(&self) -> f64 {
        self.times.1.saturating_sub(self.times.0).max(1) as f64
    }

    pub fn change(&self) -> f64 {
        if self.open > 0.0 { (self.close / self.open).ln() } else { 0.0 }
    }

    /// Within its fee, a pool's price lags the market's, so from block to block it seems calmer than that is.
    fn lag(&self) -> f64 {
        if self.slow.1 >= SLOW.1 && self.variance > 0.0 {
            (self.slow.0 / self.variance).max(1.0)
        } else {
            1.0
        }
    }

    pub fn variance(&self) -> f64 {
        self.variance * self.lag()
    }

    /// In the quote token.
    pub fn loss(&self) -> f64 {
        self.lvr * self.lag()
    }

    /// Yearly.
    pub fn volatility(&self) -> f64 {
        (self.variance() * YEAR / self.seconds()).sqrt()
    }

    pub fn regime(&self) -> Regime {
        regime(self.variance(), self.change(), self.seconds())
    }

    /// The geometric mean.
    pub fn typical_size(&self) -> f64 {
        (self.log_sizes / self.swaps.max(1) as f64).exp()
    }

    /// The mean imbalance of buying and selling, in buckets of equal volume.
    pub fn vpin(&self) -> f64 {
        let size = self.bars.iter().map(|(_, whole)| f64::from(*whole)).sum::<f64>() / BUCKETS as f64;
        let (mut buckets, mut poured) = ([0.0_f64; BUCKETS], 0.0);
        for (net, whole) in self
            .bars
            .iter()
            .map(|(net, whole)| (f64::from(*net), f64::from(*whole)))
            .filter(|(_, whole)| *whole > 0.0)
        {
            for (at, bucket) in buckets.iter_mut().enumerate() {
                *bucket += net / whole
                    * ((poured + whole).min(size * (at + 1) as f64) - f64::max(poured, size * at as f64))
                        .max(0.0);
            }
            poured += whole;
        }
        buckets.iter().map(|net| net.abs()).sum::<f64>() / poured.max(1.0)
    }

    /// Roughly what swaps of these sizes would give if each went either way at random. Few or large swaps make it high.
    pub fn vpin_by_chance(&self) -> f64 {
        let bucket = (self.volume / BUCKETS as f64).max(1.0);
        let squares =
            self.sizes.values().map(|(count, sum)| sum * (sum / f64::from(*count)).min(bucket)).sum::<f64>();
        (2.0 / std::f64::consts::PI * squares / BUCKETS as f64).sqrt() / bucket
    }

    /// For a full-range position, each a year's share of its value: what it earns in fees, and loses against rebalancing.
    pub fn yields(&self, pool: &Pool) -> Option<(f64, f64)> {
        let yearly = YEAR / self.seconds() / (2.0 * (self.open * self.close).sqrt().sqrt());
        let fees = self.served * f64::from(pool.fee?) / 1e6;
        (self.unit_lvr > 0.0 && fees > 0.0).then_some((fees * yearly, self.unit_lvr * self.lag() * yearly))
    }
}
