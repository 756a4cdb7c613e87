//! What a listing costs now, and the server's share of it.

use std::time::Duration;

use crate::money::Usdc;

const COMMISSION_PERCENT: u64 = 10;
/// Of the base price.
const FLOOR_PERCENT: u64 = 5;
/// The factor is rounded to this many parts, so that no float touches the amount.
const PARTS: u128 = 1_000_000_000;

words! {
    /// How fast knowledge loses its edge, and so its price.
    #[derive(Default)]
    pub enum Decay as "a rate of decay" {
        #[default]
        Fixed = "fixed",
        Arbitrage = "arbitrage",
        DeathArchive = "death_archive",
        Lp = "lp",
        Momentum = "momentum",
        MeanReversion = "mean_reversion",
        Yield = "yield",
    }
}

impl Decay {
    fn per_day(self) -> f64 {
        match self {
            Self::Fixed => 0.0,
            Self::Arbitrage => 0.693,
            Self::DeathArchive => 0.08,
            Self::Lp => 0.05,
            Self::Momentum => 0.02,
            Self::MeanReversion => 0.01,
            Self::Yield => 0.008,
        }
    }
}

words! {
    /// The regime of the market, as a server's operator sets it. Prices decay faster in a wilder one.
    #[derive(Default)]
    pub enum Climate as "a regime" {
        CalmBull = "calm_bull",
        CalmBear = "calm_bear",
        #[default]
        Unknown = "unknown",
        Volatile = "volatile",
        Crisis = "crisis",
    }
}

impl Climate {
    fn pace(self) -> f64 {
        match self {
            Self::CalmBull => 0.5,
            Self::CalmBear => 0.8,
            Self::Unknown => 1.0,
            Self::Volatile => 1.5,
            Self::Crisis => 2.0,
        }
    }
}

/// `reputation` is the seller's multiplier. The age counts in whole minutes, so that a price stands still for one.
pub fn price(base: Usdc, reputation: f64, decay: Decay, climate: Climate, age: Duration) -> Usdc {
    let days = (age.as_secs() / 60) as f64 / 1_440.0;
    let factor = reputation * (-decay.per_day() * climate.pace() * days).exp();
    let scaled = u128::from(base.micros()) * (factor * PARTS as f64).round() as u128 / PARTS;
    Usdc::from_micros((scaled as u64).max((base.micros() * FLOOR_PERCENT).div_ceil(100)))
}

/// Rounded down.
pub fn commission(price: Usdc) -> Usdc {
    Usdc::from_micros(price.micros() * COMMISSION_PERCENT / 100)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::days;

    #[test]
    fn a_price_decays_to_a_twentieth_and_no_further() {
        let after =
            |count, decay, climate| price("4.02".parse().unwrap(), 1.0, decay, climate, days(count)).micros();
        assert_eq!(after(1_000, Decay::Fixed, Climate::Crisis), 4_020_000);
        assert_eq!(after(1, Decay::Arbitrage, Climate::Unknown), 2_010_295);
        assert_eq!(after(2, Decay::Arbitrage, Climate::CalmBull), 2_010_295);
        assert_eq!(after(30, Decay::Arbitrage, Climate::Unknown), 201_000);
        assert_eq!(
            price(Usdc::from_micros(1_000), 1.25, Decay::Lp, Climate::Unknown, days(0)).micros(),
            1_250
        );
    }

    #[test]
    fn the_commission_is_rounded_down() {
        assert_eq!(
            [9, 19, 4_020_000].map(|price| commission(Usdc::from_micros(price)).micros()),
            [0, 1, 402_000]
        );
    }
}
