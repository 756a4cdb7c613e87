//! What a swap would give, to the wei.

use alloy_primitives::{U256, U512};

use super::{
    Concentrated, Curve, Pool,
    ticks::{MAX_TICK, sqrt_price_at, tick_at},
};
use crate::error::{Error, ErrorKind, Result};

/// A fee is in millionths.
const WHOLE: u32 = 1_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Quote {
    /// With the fee.
    pub amount_in: U256,
    pub amount_out: U256,
    pub ticks_crossed: u32,
}

/// No product of a price, a liquidity and an amount overflows it.
type Wide = U512;

fn wide(value: U256) -> Wide {
    Wide::from(value)
}

fn divide(dividend: Wide, divisor: Wide, is_up: bool) -> Wide {
    if is_up { dividend.div_ceil(divisor) } else { dividend / divisor }
}

/// Of token0 or of token1, between two prices.
fn amount(of_token0: bool, a: Wide, b: Wide, liquidity: Wide, is_up: bool) -> Wide {
    let product = liquidity * a.abs_diff(b);
    match of_token0 {
        true => divide(divide(product << 96_usize, a.max(b), is_up), a.min(b), is_up),
        false => divide(product, Wide::ONE << 96_usize, is_up),
    }
}

/// The price after this much of a token goes in or out, rounded in the pool's favour.
fn moved(price: Wide, liquidity: Wide, amount: Wide, of_token0: bool, is_in: bool) -> Wide {
    let (scaled, product) = (liquidity << 96_usize, amount * price);
    match (of_token0, is_in) {
        // The pool has 256 bits, and rounds otherwise where they do not suffice.
        (true, true) if (scaled + product).bit_len() > 256 => scaled.div_ceil(scaled / price + amount),
        (true, true) => (scaled * price).div_ceil(scaled + product),
        (true, false) => (scaled * price).div_ceil(scaled - product),
        (false, true) => price + (amount << 96_usize) / liquidity,
        (false, false) => price - (amount << 96_usize).div_ceil(liquidity),
    }
}

impl Concentrated {
    /// Whether its price is in its tick, or at that tick's upper edge, where a swap downwards leaves it.
    pub fn is_sound(&self) -> bool {
        let is_in = |tick: i32| {
            (-MAX_TICK..MAX_TICK).contains(&tick)
                && (sqrt_price_at(tick)..=sqrt_price_at(tick + 1)).contains(&self.sqrt_price)
        };
        (1..=16_384).contains(&self.spacing) && self.tick.is_some_and(is_in)
    }

    /// The next tick that has a position's edge, or the end of the bitmap's word: a pool stops, and rounds, at both.
    fn next_stop(&self, tick: i32, is_down: bool) -> i32 {
        let spacing = self.spacing.max(1);
        let from = tick.div_euclid(spacing) + i32::from(!is_down);
        let (start, from) = (from.div_euclid(256) * 256 * spacing, from * spacing);
        let stop = match is_down {
            true => self.ticks.range(start..=from).next_back().map_or(start, |(tick, _)| *tick),
            false => self
                .ticks
                .range(from..=start + 255 * spacing)
                .next()
                .map_or(start + 255 * spacing, |(tick, _)| *tick),
        };
        stop.clamp(-MAX_TICK, MAX_TICK)
    }

    fn swap(&mut self, fee: u32, zero_for_one: bool, given: U256, is_exact_out: bool) -> Result<Quote> {
        let unread = || Error::new(ErrorKind::NotFound, "the swap goes beyond the ticks that are known");
        let ((lowest, highest), mut tick) =
            self.known.zip(self.tick).filter(|_| self.is_sound()).ok_or_else(unread)?;
        let limit = wide(if zero_for_one {
            sqrt_price_at(-MAX_TICK) + U256::ONE
        } else {
            sqrt_price_at(MAX_TICK) - U256::ONE
        });
        let (fee, net) = (Wide::from(fee), Wide::from(WHOLE - fee));
        let (mut price, mut left, mut paid, mut got, mut ticks_crossed) =
            (wide(self.sqrt_price), wide(given), Wide::ZERO, Wide::ZERO, 0);
        while !left.is_zero() && (if zero_for_one { price > limit } else { price < limit }) {
            let (stop, liquidity) = (self.next_stop(tick, zero_for_one), Wide::from(self.liquidity));
            if !(lowest..=highest).contains(&stop) {
                return Err(unread());
            }
            let at_stop = wide(sqrt_price_at(stop));
            let target = if zero_for_one { at_stop.max(limit) } else { at_stop.min(limit) };
            let (taken, given) = (
                |to| amount(zero_for_one, price, to, liquidity, true),
                |to| amount(!zero_for_one, price, to, liquidity, false),
            );
            let usable = left * net / Wide::from(WHOLE);
            let next = match is_exact_out {
                true if left < given(target) => moved(price, liquidity, left, !zero_for_one, false),
                false if usable < taken(target) => moved(price, liquidity, usable, zero_for_one, true),
                _ => target,
            };
            let cost = if is_exact_out || next == target {
                taken(next) + (taken(next) * fee).div_ceil(net)
            } else {
                left
            };
            let out = if is_exact_out { given(next).min(left) } else { given(next) };
            (left, paid, got) =
                (left.saturating_sub(if is_exact_out { out } else { cost }), paid + cost, got + out);
            if next == at_stop {
                if let Some((_, net)) = self.ticks.get(&stop) {
                    self.liquidity = self.liquidity.saturating_add_signed(if zero_for_one {
                        net.saturating_neg()
                    } else {
                        *net
                    });
                    ticks_crossed += 1;
                }
                tick = stop - i32::from(zero_for_one);
            } else if next != price {
                tick = tick_at(next.saturating_to());
            }
            price = next;
        }
        (self.sqrt_price, self.tick) = (price.saturating_to(), Some(tick));
        Ok(Quote { amount_in: paid.saturating_to(), amount_out: got.saturating_to(), ticks_crossed })
    }
}

impl Pool {
    /// Makes the swap, in this copy of the pool. A V3 pool that runs dry fills it in part.
    pub fn swap(&mut self, zero_for_one: bool, amount: U256, is_exact_out: bool) -> Result<Quote> {
        let unknown = || Error::new(ErrorKind::WrongState, "the pool has no price or no liquidity");
        let fee = self.fee.filter(|fee| *fee < WHOLE && self.mark().is_some()).ok_or_else(unknown)?;
        let reserves = match &mut self.curve {
            Curve::Concentrated(curve) => return curve.swap(fee, zero_for_one, amount, is_exact_out),
            Curve::Product(reserves) => reserves,
        };
        let (from, to) = if zero_for_one { (0, 1) } else { (1, 0) };
        let (held, offered, net, whole) =
            (wide(reserves[from]), wide(reserves[to]), Wide::from(WHOLE - fee), Wide::from(WHOLE));
        let (paid, got) = match wide(amount) {
            wanted if is_exact_out && wanted >= offered => {
                return Err(Error::invalid("the pair does not hold that much"));
            }
            wanted if is_exact_out => {
                (held * wanted * whole / ((offered - wanted) * net) + Wide::ONE, wanted)
            }
            paid => (paid, paid * net * offered / (held * whole + paid * net)),
        };
        (reserves[from], reserves[to]) = ((held + paid).saturating_to(), (offered - got).saturating_to());
        Ok(Quote { amount_in: paid.saturating_to(), amount_out: got.saturating_to(), ticks_crossed: 0 })
    }
}
