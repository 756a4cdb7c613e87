//! What a Sleepwalker watches, how often it looks, and what it sells, as its `STRATEGY.md` says.

mod document;
mod values;

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

use alloy_primitives::Address;
use regex::Regex;
use shared_proto::{
    grimoire::Regime,
    life::{ArtifactKind, Field},
    limits::MAX_TEXT_BYTES,
};
use values::Every;
pub use values::Price;

use crate::{
    chain::Token,
    error::{AtPath, Result},
    home::text,
};

pub const TEMPLATE: &str = include_str!("../STRATEGY.md");

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Strategy {
    /// Each with what its owner calls it.
    pub watched: Vec<(Address, String)>,
    domains: Option<Vec<Field>>,
    schedule: BTreeMap<Field, Every>,
    thresholds: BTreeMap<ArtifactKind, f64>,
    prices: BTreeMap<ArtifactKind, Price>,
    /// In seconds: what figures are summed over.
    pub window: u64,
    pub confirmations: u64,
    pub from_block: Option<u64>,
    pub listings_a_day: u64,
}

static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(\w+) ?/ ?(\w+)\b.*\bdecimals\W*(\d{1,2}) ?[/,] ?(\d{1,2})\b").expect("it is valid")
});

impl Strategy {
    /// With no file, all is as in the template.
    pub fn load(path: &Path) -> Result<Self> {
        let mut strategy = Self::default();
        strategy.read(TEMPLATE)?;
        if path.exists() {
            strategy.read(&text::read(path, MAX_TEXT_BYTES)?).at(path)?;
        }
        Ok(strategy)
    }

    /// For a recording, which does not name them: those of each pool that is listed as `GEM/USDC, decimals 18/6`.
    pub fn tokens(&self) -> impl Iterator<Item = (Address, [Token; 2])> {
        self.watched.iter().filter_map(|(pool, name)| {
            let (_, [first, second, a, b]) = TOKENS.captures(name)?.extract();
            Some((
                *pool,
                [
                    Token::new(Address::ZERO, first, a.parse().ok()?),
                    Token::new(Address::ZERO, second, b.parse().ok()?),
                ],
            ))
        })
    }

    pub fn studies(&self, field: Field) -> bool {
        self.period(field, None).is_some()
    }

    /// Between two of its surveys, in seconds of the chain's time.
    pub fn period(&self, field: Field, regime: Option<Regime>) -> Option<u64> {
        let theta = match regime {
            Some(Regime::Crisis | Regime::HighVol) => 30,
            Some(Regime::LowVol) => 120,
            _ => 60,
        };
        match self
            .schedule
            .get(&field)
            .filter(|_| self.domains.as_ref().is_none_or(|domains| domains.contains(&field)))?
        {
            Every::Theta(ticks) => Some(ticks * theta),
            Every::Seconds(seconds) => Some(*seconds),
            Every::Never => None,
        }
    }

    pub fn threshold(&self, kind: ArtifactKind) -> f64 {
        self.thresholds.get(&kind).copied().unwrap_or(1.0)
    }

    pub fn price(&self, kind: ArtifactKind) -> Price {
        self.prices.get(&kind).copied().unwrap_or(Price::NotForSale)
    }
}
