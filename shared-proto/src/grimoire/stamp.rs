//! The mark that every change carries.

use std::{fmt, str::FromStr};

use crate::{ParseError, time::Timestamp};

/// One copy of a Grimoire. A restore makes a new one, so two copies never issue the same stamp.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ReplicaId(pub u64);

impl ReplicaId {
    pub fn random() -> Self {
        Self(u64::from_be_bytes(crate::random()))
    }
}

/// A hybrid clock reading, the replica that took it, and that replica's count of changes.
///
/// Stamps are totally ordered, and sort the same as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Stamp {
    /// Unix milliseconds in the high 48 bits, and a counter in the low 16.
    pub clock: u64,
    pub replica: ReplicaId,
    pub sequence: u64,
}

impl Stamp {
    /// Where a new replica starts. No change carries this stamp.
    pub fn start(replica: ReplicaId) -> Self {
        Self { clock: 0, replica, sequence: 0 }
    }

    /// The replica's next stamp: later than this one, even if the wall clock has gone back.
    pub fn next(self, now: Timestamp) -> Self {
        let wall = now.millis().max(0).unsigned_abs() << 16;
        Self {
            clock: wall.max(self.clock.saturating_add(1)),
            replica: self.replica,
            sequence: self.sequence + 1,
        }
    }

    /// Moves the clock up to another replica's, so that what is written next comes after what was seen.
    pub fn observe(&mut self, seen: Self) {
        self.clock = self.clock.max(seen.clock);
    }

    pub fn time(self) -> Timestamp {
        Timestamp::from_millis((self.clock >> 16) as i64)
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}-{:016x}-{:012x}", self.clock, self.replica.0, self.sequence)
    }
}

impl FromStr for Stamp {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut parts = text.split('-');
        let mut part = |digits| {
            let lower_hex = |part: &&str| part.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
            u64::from_str_radix(parts.next().filter(|part| part.len() == digits).filter(lower_hex)?, 16).ok()
        };
        match (part(16), part(16), part(12), parts.next()) {
            (Some(clock), Some(replica), Some(sequence), None) => {
                Ok(Self { clock, replica: ReplicaId(replica), sequence })
            }
            _ => Err(ParseError::not("a stamp", text)),
        }
    }
}

as_text!(Stamp, "A hybrid clock reading, a replica and a sequence number.");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_rise_when_the_wall_clock_goes_back() {
        let future = Stamp::start(ReplicaId(1)).next("2099-01-01".parse().unwrap());
        let mut other = Stamp::start(ReplicaId(0));
        other.observe(future);
        let later = other.next("2026-01-01".parse().unwrap());
        assert!(later > future && later.to_string() > future.to_string());
        assert_eq!(later.to_string().parse(), Ok(later));
    }
}
