//! How long the Vault keeps an object, and what that costs.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{money::Usdc, sealed::ObjectType, time::days};

/// After it expires, an entry can still be extended for this long. Then it is deleted.
pub const GRACE: Duration = days(30);

const BYTES_PER_GB: u128 = 1_000_000_000;

/// How long an entry is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ttl {
    Week,
    Month,
    Quarter,
    Year,
}

impl Ttl {
    /// Shortest first.
    pub const ALL: [Self; 4] = [Self::Week, Self::Month, Self::Quarter, Self::Year];

    pub const fn days(self) -> u64 {
        match self {
            Self::Week => 7,
            Self::Month => 30,
            Self::Quarter => 90,
            Self::Year => 365,
        }
    }

    pub const fn duration(self) -> Duration {
        days(self.days())
    }
}

impl std::fmt::Display for Ttl {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}d", self.days())
    }
}

impl std::str::FromStr for Ttl {
    type Err = crate::ParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let lower = text.trim().to_ascii_lowercase();
        let count = lower.trim_end_matches("days").trim_end_matches('d').trim_end().parse().ok();
        let tier = Self::ALL.into_iter().find(|tier| Some(tier.days()) == count);
        tier.ok_or_else(|| crate::ParseError::not("a TTL; use 7d, 30d, 90d or 365d", text))
    }
}

as_text!(Ttl, "How long an entry is kept.", |schema| schema.enum_values(Some(["7d", "30d", "90d", "365d"])));

/// A server's prices for writing or extending a Vault entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct VaultPrices {
    pub base_7d: Usdc,
    pub base_30d: Usdc,
    pub base_90d: Usdc,
    pub base_365d: Usdc,
    /// In place of those, to append a delta or a clade batch, or to renew a delta.
    pub base_log: Usdc,
    /// Added for each 10^9 bytes and day, rounded up to a millionth.
    pub per_gb_day: Usdc,
}

impl VaultPrices {
    pub const STANDARD: Self = Self {
        base_7d: Usdc::from_micros(1_000),
        base_30d: Usdc::from_micros(2_000),
        base_90d: Usdc::from_micros(3_000),
        base_365d: Usdc::from_micros(5_000),
        base_log: Usdc::from_micros(500),
        per_gb_day: Usdc::from_micros(2_000),
    };

    pub const FREE: Self = Self {
        base_7d: Usdc::ZERO,
        base_30d: Usdc::ZERO,
        base_90d: Usdc::ZERO,
        base_365d: Usdc::ZERO,
        base_log: Usdc::ZERO,
        per_gb_day: Usdc::ZERO,
    };

    /// The prices of appending or renewing an object of this type.
    pub fn of(self, object_type: ObjectType) -> Self {
        if !object_type.is_logged() {
            return self;
        }
        let base = self.base_log;
        Self { base_7d: base, base_30d: base, base_90d: base, base_365d: base, ..self }
    }

    pub fn price(&self, ttl: Ttl, bytes: u64) -> Usdc {
        let base = match ttl {
            Ttl::Week => self.base_7d,
            Ttl::Month => self.base_30d,
            Ttl::Quarter => self.base_90d,
            Ttl::Year => self.base_365d,
        };
        let byte_days = u128::from(bytes) * u128::from(ttl.days());
        let storage = byte_days.saturating_mul(self.per_gb_day.micros().into()).div_ceil(BYTES_PER_GB);
        base.saturating_add(Usdc::from_micros(storage.try_into().unwrap_or(u64::MAX)))
    }
}

/// A server's prices for its searchable index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RecallPrices {
    /// To index one entry.
    pub index: Usdc,
    /// The same, for each in a batch of ten or more.
    pub index_in_bulk: Usdc,
    pub query: Usdc,
}

impl RecallPrices {
    pub const STANDARD: Self = Self {
        index: Usdc::from_micros(1_000),
        index_in_bulk: Usdc::from_micros(100),
        query: Usdc::from_micros(2_000),
    };
    pub const FREE: Self = Self { index: Usdc::ZERO, index_in_bulk: Usdc::ZERO, query: Usdc::ZERO };
    /// The least entries that are priced in bulk.
    const BULK: u64 = 10;

    pub fn of_batch(&self, entries: u64) -> Usdc {
        let each = if entries >= Self::BULK { self.index_in_bulk } else { self.index };
        Usdc::from_micros(each.micros().saturating_mul(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn storage_is_rounded_up_to_a_millionth() {
        let price = |ttl, bytes| VaultPrices::STANDARD.price(ttl, bytes).micros();
        assert_eq!(price(Ttl::Week, 0), 1_000);
        assert_eq!(price(Ttl::Week, 1), 1_001);
        assert_eq!(price(Ttl::Quarter, 1_000_000_000), 183_000);
        assert_eq!(price(Ttl::Year, 1 << 30), 5_000 + 783_832);
    }
}
