//! A Uniswap V2 or V3 pool, as far as it is known.

use std::collections::BTreeMap;

use alloy_primitives::{Address, I256, U256};
use serde::{Deserialize, Serialize};

use super::Event;

const Q96: f64 = (1_u128 << 96) as f64;
/// Prices are given in the first of these that a pool has, and else in token1.
const QUOTES: [&str; 7] = ["USDC", "USDT", "DAI", "USDS", "USD", "WETH", "ETH"];
/// Edges of positions that are kept. With more, its ticks count as unknown.
pub(super) const MAX_TICKS: usize = 10_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub address: Address,
    pub symbol: String,
    pub decimals: u8,
}

impl Token {
    /// A contract chooses its own symbol, so only a short and plain one is taken.
    pub fn new(address: Address, symbol: &str, decimals: u8) -> Self {
        let is_plain = (1..=12).contains(&symbol.len())
            && symbol.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
        Self {
            address,
            symbol: if is_plain { symbol.into() } else { format!("{address:#x}")[..10].into() },
            decimals: decimals.min(36),
        }
    }

    pub fn whole(&self, raw: f64) -> f64 {
        raw / 10_f64.powi(self.decimals.into())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Concentrated {
    /// 0 until it is known, and so is the spacing.
    pub sqrt_price: U256,
    pub tick: Option<i32>,
    pub liquidity: u128,
    pub spacing: i32,
    /// The gross and the net liquidity of each, between the two ticks that `known` gives.
    pub ticks: BTreeMap<i32, (u128, i128)>,
    pub known: Option<(i32, i32)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Curve {
    /// A V2 pair's reserves, which are 0 until they are known.
    Product([U256; 2]),
    Concentrated(Concentrated),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    pub tokens: Option<[Token; 2]>,
    /// In millionths.
    pub fee: Option<u32>,
    pub curve: Curve,
}

/// How a pool stands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mark {
    /// Raw units of the quote token for one of the other.
    pub price: f64,
    pub liquidity: f64,
}

pub fn float(amount: I256) -> f64 {
    f64::from(amount.unsigned_abs()) * if amount.is_negative() { -1.0 } else { 1.0 }
}

impl Pool {
    pub fn unknown(is_concentrated: bool) -> Self {
        match is_concentrated {
            true => Self { tokens: None, fee: None, curve: Curve::Concentrated(Concentrated::default()) },
            false => Self { tokens: None, fee: Some(3_000), curve: Curve::Product([U256::ZERO; 2]) },
        }
    }

    pub fn concentrated(&self) -> Option<&Concentrated> {
        match &self.curve {
            Curve::Concentrated(curve) => Some(curve),
            Curve::Product(_) => None,
        }
    }

    /// Which token prices and values are in.
    pub fn quote(&self) -> usize {
        let rank = |token: &Token| {
            QUOTES.iter().position(|quote| token.symbol.starts_with(quote)).unwrap_or(QUOTES.len())
        };
        self.tokens.as_ref().map_or(1, |[first, second]| usize::from(rank(second) <= rank(first)))
    }

    /// From token1 for one of token0.
    pub fn oriented(&self, price: f64) -> f64 {
        if self.quote() == 1 { price } else { price.recip() }
    }

    pub fn mark(&self) -> Option<Mark> {
        let (price, liquidity) = match &self.curve {
            Curve::Product([first, second]) => {
                (f64::from(second) / f64::from(first), (f64::from(first) * f64::from(second)).sqrt())
            }
            Curve::Concentrated(curve) => {
                ((f64::from(curve.sqrt_price) / Q96).powi(2), curve.liquidity as f64)
            }
        };
        price.is_normal().then(|| Mark { price: self.oriented(price), liquidity })
    }

    /// In raw units of the quote token, at a price.
    pub fn value(&self, amounts: [f64; 2], price: f64) -> f64 {
        amounts[self.quote()] + amounts[1 - self.quote()] * price
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match (&mut self.curve, event) {
            (Curve::Product(reserves), Event::Reserves(now)) => *reserves = *now,
            (Curve::Concentrated(curve), Event::Initialized { sqrt_price, tick }) => {
                (curve.sqrt_price, curve.tick) = (*sqrt_price, Some(*tick))
            }
            (Curve::Concentrated(curve), Event::Swap(swap)) => {
                let Some((sqrt_price, liquidity, tick)) = swap.after else { return };
                if self.fee.is_none() && liquidity == curve.liquidity {
                    self.fee =
                        fee_of(swap.amounts.map(float), [curve.sqrt_price, sqrt_price], liquidity as f64);
                }
                (curve.sqrt_price, curve.liquidity, curve.tick) = (sqrt_price, liquidity, Some(tick));
            }
            (
                Curve::Concentrated(curve),
                &Event::Liquidity { is_added, position: Some((lower, upper, liquidity)), .. },
            ) => {
                let change = i128::try_from(liquidity).unwrap_or(i128::MAX) * if is_added { 1 } else { -1 };
                if curve.tick.is_some_and(|tick| (lower..upper).contains(&tick)) {
                    curve.liquidity = curve.liquidity.saturating_add_signed(change);
                }
                for (tick, net) in [(lower, change), (upper, -change)] {
                    if curve.known.is_some_and(|(lowest, highest)| (lowest..=highest).contains(&tick)) {
                        let was = curve.ticks.remove(&tick).unwrap_or_default();
                        let now = (was.0.saturating_add_signed(change), was.1.saturating_add(net));
                        curve.ticks.extend(Some((tick, now)).filter(|_| now.0 > 0));
                    }
                }
                if curve.ticks.len() > MAX_TICKS {
                    (curve.ticks, curve.known) = (BTreeMap::new(), None);
                }
            }
            _ => {}
        }
    }
}

/// The fee that a swap paid, if it crossed no tick: what went in, less what moved the price.
fn fee_of(amounts: [f64; 2], [before, after]: [U256; 2], liquidity: f64) -> Option<u32> {
    let (step, before, after) =
        (f64::from(before.abs_diff(after)) / Q96, f64::from(before) / Q96, f64::from(after) / Q96);
    let moved = [liquidity * step / (before * after), liquidity * step];
    let side = usize::from(amounts[1] > 0.0);
    let fee = (1.0 - moved[side] / amounts[side]) * 1e6;
    // A swap that follows from the one before it also gives out what the price says.
    let is_exact = amounts.iter().all(|amount| amount.abs() > 1e8)
        && (moved[1 - side] / amounts[1 - side] + 1.0).abs() < 1e-7;
    (is_exact && (1.0..=100_000.0).contains(&fee) && (fee - fee.round()).abs() < 0.1)
        .then(|| fee.round() as u32)
}
