//! Instants, and the clock that is passed to whatever needs one.

use std::{
    fmt,
    ops::{Add, Sub},
    str::FromStr,
    time::Duration,
};

use crate::ParseError;

/// A span of whole days.
pub const fn days(count: u64) -> Duration {
    Duration::from_secs(count * 86_400)
}

/// An instant, to the millisecond, between the years 1 and 9999. It is written as RFC 3339 in UTC.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Timestamp(i64);

impl Timestamp {
    pub const MIN: Self = Self(-62_135_596_800_000);
    pub const MAX: Self = Self(253_402_128_000_000);

    /// Values outside the range are brought to its nearest end.
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(Self::MIN.0, Self::MAX.0))
    }

    pub fn from_seconds(seconds: u64) -> Self {
        Self(0) + Duration::from_secs(seconds)
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    /// Unix seconds, as signed messages count them.
    pub fn seconds(self) -> u64 {
        (self.0 / 1000).max(0).unsigned_abs()
    }

    /// Zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis((self.0 - earlier.0).max(0).unsigned_abs())
    }

    /// The UTC date, such as `2026-03-09`.
    pub fn day(self) -> String {
        self.instant().strftime("%Y-%m-%d").to_string()
    }

    /// The UTC month, such as `2026-03`.
    pub fn month(self) -> String {
        self.instant().strftime("%Y-%m").to_string()
    }

    fn instant(self) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.0).expect("MIN and MAX lie within jiff's range")
    }
}

fn whole_millis(span: Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self::from_millis(self.0.saturating_add(whole_millis(span)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self::from_millis(self.0.saturating_sub(whole_millis(span)))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.instant())
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Timestamp {
    type Err = ParseError;

    /// Takes ISO 8601. A date or time with no offset is read as UTC.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let trimmed = text.trim();
        let instant = trimmed.parse::<jiff::Timestamp>().or_else(|_| {
            let civil = trimmed.trim_end_matches(" UTC").parse::<jiff::civil::DateTime>()?;
            jiff::tz::Offset::UTC.to_timestamp(civil)
        });
        let millis = instant.ok().map(|instant| instant.as_millisecond());
        let known = millis.filter(|millis| (Self::MIN.0..=Self::MAX.0).contains(millis));
        known
            .map(Self)
            .ok_or_else(|| ParseError::not("a time such as 2026-03-09T14:23:00Z or 2026-03-09", text))
    }
}

as_text!(Timestamp, "An instant, as RFC 3339.", |schema| {
    schema.format(Some(utoipa::openapi::SchemaFormat::KnownFormat(utoipa::openapi::KnownFormat::DateTime)))
});

/// A source of the present time.
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
}

/// The machine's clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(jiff::Timestamp::now().as_millisecond())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_read_into_utc() {
        for (text, utc) in [
            ("2025-07-24T19:00-07:00", "2025-07-25T02:00:00Z"),
            ("2025-07-24 19:00:00.250", "2025-07-24T19:00:00.25Z"),
            ("2025-07-24 19:00 UTC", "2025-07-24T19:00:00Z"),
            ("2025-07-24", "2025-07-24T00:00:00Z"),
        ] {
            assert_eq!(text.parse::<Timestamp>().unwrap().to_string(), utc);
        }
        assert!("01/02/2024".parse::<Timestamp>().is_err());
    }

    #[test]
    fn extremes_survive_a_round_trip() {
        for millis in [i64::MIN, i64::MAX] {
            let time = Timestamp::from_millis(millis);
            assert_eq!(time.to_string().parse(), Ok(time));
        }
    }
}
