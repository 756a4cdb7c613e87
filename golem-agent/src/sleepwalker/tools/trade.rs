//! The tools that try a swap on a copy of a pool.

use std::{collections::BTreeMap, path::Path};

use alloy_primitives::{Address, U256, utils};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{History, Observatory, Reads, Venue, history::no_pool};
use crate::{
    chain::{Concentrated, Curve, Pool, Quote, Token, read_pool},
    error::{AtPath, Error, ErrorKind, Result},
    home::text,
    sleepwalker::words::significant,
};

/// In ticks, how far a V3 pool is read, until that is far enough.
const REACHES: [i32; 3] = [500, 20_000, 1_800_000];
const MAX_TICKS_BYTES: usize = 16 << 20;
const MAX_VENUES: usize = 20;
/// Blocks in which sandwiches are counted.
const RECENT: u64 = 1_000;

/// An amount is `1.5 WETH` in whole tokens, or `1500000 token0` in raw units.
#[derive(Debug, Clone)]
pub enum Trade {
    Sell(String),
    Buy(String),
}

/// What a swap would give, to the wei.
pub struct PriceImpact(pub Venue, pub Trade);
/// The same swap in several pools of one pair, the best first.
pub struct CompareVenues(pub Vec<Venue>, pub Trade);
/// What a sandwich could take from a sale that allows this share of slippage.
pub struct MevRisk(pub Venue, pub Trade, pub f64);

/// Its numbers are too large for a double, so each is read from its digits.
#[derive(Deserialize)]
struct Ticks {
    pool: Option<Address>,
    scalars: BTreeMap<String, Box<RawValue>>,
    tick_data: BTreeMap<i32, Vec<Box<RawValue>>>,
    token0: Option<Token>,
    token1: Option<Token>,
}

fn digits<T: std::str::FromStr>(name: &str, given: Option<&RawValue>) -> Result<T> {
    given
        .and_then(|given| given.get().trim_matches('"').parse().ok())
        .ok_or_else(|| Error::invalid(format!("{name} is missing, or is no whole number that fits")))
}

fn of_file(path: &Path) -> Result<(Address, Pool)> {
    let file: Ticks = text::json_object(&text::read(path, MAX_TICKS_BYTES)?).at(path)?;
    let read = || -> Result<Pool> {
        let scalar = |name: &str| file.scalars.get(name).map(|it| &**it);
        let edge = |(tick, pair): (&i32, &Vec<Box<RawValue>>)| {
            Ok((
                *tick,
                (
                    digits("a tick's gross liquidity", pair.first().map(|it| &**it))?,
                    digits("a tick's net liquidity", pair.get(1).map(|it| &**it))?,
                ),
            ))
        };
        let curve = Concentrated {
            sqrt_price: digits("sqrt_price_x96", scalar("sqrt_price_x96"))?,
            tick: Some(digits("tick", scalar("tick"))?),
            liquidity: digits("liquidity", scalar("liquidity"))?,
            spacing: digits("tick_spacing", scalar("tick_spacing"))?,
            ticks: file.tick_data.iter().map(edge).collect::<Result<_>>()?,
            known: Some((i32::MIN, i32::MAX)),
        };
        let tokens = file
            .token0
            .as_ref()
            .zip(file.token1.as_ref())
            .map(|(a, b)| [a, b].map(|it| Token::new(it.address, &it.symbol, it.decimals)));
        match curve.is_sound() {
            true => Ok(Pool {
                tokens,
                fee: Some(digits("fee", scalar("fee"))?),
                curve: Curve::Concentrated(curve),
            }),
            false => Err(Error::invalid("its tick_spacing, tick and sqrt_price_x96 do not fit each other")),
        }
    };
    Ok((file.pool.unwrap_or_default(), read().at(path)?))
}

/// A trade, in one pool.
struct Order {
    address: Address,
    pool: Pool,
    /// The token that goes in.
    sold: usize,
    amount: U256,
    is_exact_out: bool,
}

impl Trade {
    fn in_pool(&self, address: Address, pool: Pool) -> Result<Order> {
        let (Self::Sell(given) | Self::Buy(given), is_exact_out) = (self, matches!(self, Self::Buy(_)));
        let (symbols, words) =
            ([pool.symbol(0), pool.symbol(1)], given.split_whitespace().collect::<Vec<_>>());
        let unfit = || {
            Error::invalid(format!(
                "{given:?} is no amount of this pool's; use `1.5 {}`, or `1500000 token0` in raw units",
                symbols[1]
            ))
        };
        let [figure, name] = words[..] else { return Err(unfit()) };
        let is = |names: [&str; 2]| {
            names
                .iter()
                .position(|it| it.eq_ignore_ascii_case(name))
                .filter(|_| !names[0].eq_ignore_ascii_case(names[1]))
        };
        let raw = is(["token0", "token1"]).map(|side| (side, 0));
        let (side, decimals) = raw
            .or_else(|| {
                is([&symbols[0], &symbols[1]])
                    .zip(pool.tokens.as_ref())
                    .map(|(side, tokens)| (side, tokens[side].decimals))
            })
            .ok_or_else(unfit)?;
        let is_plain = figure.chars().all(|c| c.is_ascii_digit() || c == '.')
            && figure.split_once('.').is_none_or(|(_, places)| places.len() <= decimals.into());
        let amount = utils::parse_units(figure, decimals)
            .ok()
            .filter(|_| is_plain)
            .map(utils::ParseUnits::get_absolute)
            .filter(|it| (1..=255).contains(&it.bit_len()))
            .ok_or_else(unfit)?;
        Ok(Order { address, pool, sold: if is_exact_out { 1 - side } else { side }, amount, is_exact_out })
    }

    /// Reads more of the pool for as long as `work` needs more.
    fn try_in<T>(
        &self,
        observatory: &Observatory,
        venue: &Venue,
        work: impl Fn(&Order) -> Result<T>,
    ) -> Result<T> {
        let address = match venue {
            Venue::Ticks(path) => {
                return of_file(path).and_then(|(address, pool)| work(&self.in_pool(address, pool)?));
            }
            Venue::Chain(address) => Address::from(address.0),
        };
        let (reader, mut outcome) = (observatory.reader()?, Err(no_pool(address)));
        let block = reader.head()?.number.to();
        for reach in REACHES {
            outcome = work(&self.in_pool(
                address,
                read_pool(&reader, address, block, reach)?.ok_or_else(|| no_pool(address))?,
            )?);
            if !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
                break;
            }
        }
        outcome
    }
}

impl Order {
    fn describe(&self) -> Result<(Quote, Value)> {
        let (mut pool, sold) = (self.pool.clone(), self.sold);
        let quote = pool.swap(sold == 0, self.amount, self.is_exact_out)?;
        let [before, after] = [&self.pool, &pool].map(|pool| pool.mark().map_or(f64::NAN, |mark| mark.price));
        let (paid, got) = (f64::from(quote.amount_in), f64::from(quote.amount_out));
        let at_the_price = if sold == pool.quote() { paid / before } else { paid * before };
        let figures = json!({
            "pool": self.address,
            "name": pool.name(self.address),
            "swap": format!("{} for {}", pool.amount(sold, paid), pool.amount(1 - sold, got)),
            "amount_in": quote.amount_in.to_string(),
            "amount_out": quote.amount_out.to_string(),
            "filled": self.amount == if self.is_exact_out { quote.amount_out } else { quote.amount_in },
            "cost": significant(1.0 - got / at_the_price, 5),
            "price_before": significant(pool.whole_price(before), 8),
            "price_after": significant(pool.whole_price(after), 8),
            "ticks_crossed": quote.ticks_crossed,
        });
        Ok((quote, figures))
    }

    /// What the victim gets behind a front-run of this size, and what the attacker then gets back.
    fn sandwiched(&self, stake: U256) -> Result<(U256, U256)> {
        let (mut pool, is_down) = (self.pool.clone(), self.sold == 0);
        let front = pool.swap(is_down, stake, false)?;
        let got = pool.swap(is_down, self.amount, false)?.amount_out;
        Ok((got, pool.swap(!is_down, front.amount_out, false)?.amount_out + (stake - front.amount_in)))
    }

    fn risk(&self, slippage: f64) -> Result<Value> {
        let fair = self.sandwiched(U256::ZERO)?.0;
        let least = f64::from(fair) * (1.0 - slippage);
        let allows = |stake: U256| self.sandwiched(stake).map(|(got, _)| f64::from(got) >= least);
        let (mut low, mut high) = (U256::ZERO, self.amount);
        while high.bit_len() < 200 && allows(high)? {
            (low, high) = (high, high * U256::from(2));
        }
        for _ in 0..40 {
            let middle = low + (high - low) / U256::from(2);
            (low, high) = if allows(middle)? { (middle, high) } else { (low, middle) };
        }
        let (got, back) = self.sandwiched(low)?;
        let (profit, pool) = (back.saturating_sub(low), &self.pool);
        let share = f64::from(profit) / f64::from(self.amount);
        Ok(json!({
            "pool": self.address,
            "name": pool.name(self.address),
            "risk": if share >= 0.001 { "high" } else if share > 0.0 { "some" } else { "none" },
            "front_run": (!profit.is_zero()).then(|| pool.amount(self.sold, f64::from(low))),
            "attacker_profit": pool.amount(self.sold, f64::from(profit)),
            "attacker_profit_raw": profit.to_string(),
            "victim_loss": pool.amount(1 - self.sold, if profit.is_zero() { 0.0 } else { f64::from(fair.saturating_sub(got)) }),
        }))
    }
}

impl Reads for PriceImpact {
    fn read(&self, observatory: &Observatory) -> Result<Value> {
        self.1.try_in(observatory, &self.0, Order::describe).map(|(_, figures)| figures)
    }
}

impl Reads for CompareVenues {
    fn read(&self, observatory: &Observatory) -> Result<Value> {
        if !(2..=MAX_VENUES).contains(&self.0.len()) {
            return Err(Error::invalid(format!("name 2 to {MAX_VENUES} pools")));
        }
        let tried = |order: &Order| Ok((order.pool.tokens.clone(), order.describe()?));
        let mut all = self
            .0
            .iter()
            .map(|venue| self.1.try_in(observatory, venue, tried))
            .collect::<Result<Vec<_>>>()?;
        if all.iter().any(|(tokens, _)| *tokens != all[0].0) {
            return Err(Error::invalid("those pools are not all of one pair of tokens"));
        }
        all.sort_by_key(|(_, (quote, _))| (std::cmp::Reverse(quote.amount_out), quote.amount_in));
        let venues: Vec<_> = all.into_iter().map(|(_, (_, figures))| figures).collect();
        Ok(json!({ "best": venues[0]["pool"], "venues": venues }))
    }
}

impl Reads for MevRisk {
    fn read(&self, observatory: &Observatory) -> Result<Value> {
        let Self(venue, trade, slippage) = self;
        if !(0.0..=0.5).contains(slippage) || matches!(trade, Trade::Buy(_)) {
            return Err(Error::invalid("it takes an amount to sell, and a slippage of 0 to 50%"));
        }
        let mut figures = trade.try_in(observatory, venue, |order| order.risk(*slippage))?;
        if let Venue::Chain(address) = venue {
            let flow = History::Chain(*address, RECENT).sum(observatory).map(|(.., flow)| flow);
            let flow = flow.or_else(|error| {
                if error.kind() == ErrorKind::NotFound { Ok(Default::default()) } else { Err(error) }
            })?;
            (figures["recent_swaps"], figures["recent_sandwiches"]) =
                (json!(flow.swaps), json!(flow.sandwich_count));
        }
        Ok(figures)
    }
}
