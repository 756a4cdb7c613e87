//! Amounts of USDC. No float ever touches one.

use std::{fmt, str::FromStr};

use crate::ParseError;

const MICROS_PER_USDC: u64 = 1_000_000;

/// An amount of USDC, in whole millionths.
///
/// People write it in USDC (`"4.02"`: `Display` and `FromStr`). JSON carries it in millionths, as x402
/// does (`"4020000"`).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Usdc(u64);

impl Usdc {
    pub const ZERO: Self = Self(0);
    /// A billion USDC: sums of thousands of such amounts still fit a database's 64-bit integer.
    pub const MAX: Self = Self(1_000_000_000 * MICROS_PER_USDC);

    /// Amounts over [`Self::MAX`] become it.
    pub const fn from_micros(micros: u64) -> Self {
        if micros > Self::MAX.0 { Self::MAX } else { Self(micros) }
    }

    pub const fn micros(self) -> u64 {
        self.0
    }

    /// Reads millionths, as JSON and headers carry them.
    pub fn parse_micros(text: &str) -> Result<Self, ParseError> {
        digits(text).filter(|micros| *micros <= Self::MAX.0).map(Self).ok_or_else(|| {
            ParseError::not("an amount in whole millionths of a USDC, such as \"1000000\", up to 10^15", text)
        })
    }

    pub const fn saturating_add(self, other: Self) -> Self {
        Self::from_micros(self.0 + other.0)
    }

    pub const fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

fn digits(text: &str) -> Option<u64> {
    text.bytes().all(|b| b.is_ascii_digit()).then(|| text.parse().ok())?
}

impl fmt::Display for Usdc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction = format!("{:06}", self.0 % MICROS_PER_USDC);
        f.pad(&format!("{}.{:0<2}", self.0 / MICROS_PER_USDC, fraction.trim_end_matches('0')))
    }
}

impl FromStr for Usdc {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let number = text.trim().trim_start_matches('$').trim_end_matches("USDC").trim_end();
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let fraction = if fraction.len() > 6 { fraction.trim_end_matches('0') } else { fraction };
        let well_formed = fraction.len() <= 6 && number.bytes().any(|b| b.is_ascii_digit());
        well_formed
            .then(|| digits(&format!("{whole}{fraction:0<6}")))
            .flatten()
            .filter(|micros| *micros <= Self::MAX.0)
            .map(Self)
            .ok_or_else(|| {
                ParseError::not("an amount of USDC such as 4.02 (at most 6 decimals, up to 10^9)", text)
            })
    }
}

impl serde::Serialize for Usdc {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> serde::Deserialize<'de> for Usdc {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse_micros(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for Usdc {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        utoipa::openapi::ObjectBuilder::new()
            .schema_type(utoipa::openapi::Type::String)
            .pattern(Some("^[0-9]{1,16}$"))
            .description(Some("Millionths of a USDC, as a decimal string."))
            .into()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for Usdc {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_prices_are_exact() {
        for (text, micros) in
            [("4.02", 4_020_000), ("0.000001", 1), (".5", 500_000), ("$1", 1_000_000), ("0", 0)]
        {
            assert_eq!(text.parse::<Usdc>().unwrap().micros(), micros, "{text}");
        }
        assert_eq!(serde_json::to_string(&"4.02".parse::<Usdc>().unwrap()).unwrap(), r#""4020000""#);
    }

    #[test]
    fn what_would_need_rounding_or_guessing_is_refused() {
        for text in ["", ".", "0.0000001", "-1", "+1", "1e3", "1,000", "1.2.3", "1000000001", "NaN"] {
            assert!(text.parse::<Usdc>().is_err(), "{text}");
        }
    }

    #[test]
    fn every_amount_reads_back_as_written() {
        for micros in (0..5_000_000).step_by(997) {
            let amount = Usdc::from_micros(micros);
            assert_eq!(amount.to_string().parse(), Ok(amount));
        }
    }
}
