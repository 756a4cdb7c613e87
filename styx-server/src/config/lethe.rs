//! Settings for Lethe: the bounds within which its domains make their own rules.

use std::{ops::RangeInclusive, time::Duration};

use shared_proto::{money::Usdc, time::days};

use super::Reader;

const DEFAULT_DELAY: RangeInclusive<Duration> = Duration::from_secs(3_600)..=Duration::from_secs(6 * 3_600);
const DEFAULT_QUOTA: u64 = 50;
/// Members cannot vote a domain shut.
const LEAST_QUOTA: u64 = 5;
const DEFAULT_MAX_FEE: Usdc = Usdc::from_micros(10_000);

#[derive(Clone)]
pub struct LetheConfig {
    /// How long an entry waits before anyone can read it.
    pub delay: RangeInclusive<Duration>,
    /// Entries a day from one owner. The highest is also that for all domains together.
    pub quotas: RangeInclusive<u32>,
    /// To publish one entry. A domain has the lowest until its members vote.
    pub fees: RangeInclusive<Usdc>,
    /// Webhooks may go to private addresses, and by plain HTTP.
    pub private_webhooks: bool,
    /// No setting turns them off. The benchmark does, to measure them.
    pub defences: bool,
}

/// Such as `1h-6h`, or `5s`.
fn delay(text: &str) -> Result<RangeInclusive<Duration>, &'static str> {
    let span = |text: &str| {
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let units = [("", 1), ("s", 1), ("m", 60), ("h", 3_600)];
        let (_, seconds) =
            units.into_iter().find(|(unit, _)| unit.eq_ignore_ascii_case(&text.trim()[number.len()..]))?;
        Some(Duration::from_secs(u64::from(number.trim().parse::<u32>().ok()?) * seconds))
    };
    let (least, most) = text.split_once('-').unwrap_or((text, text));
    let range = span(least).zip(span(most)).filter(|(least, most)| least <= most && *most <= days(7));
    range
        .map(|(least, most)| least..=most)
        .ok_or("use a time or a range of up to 168h, such as 1h-6h, 30m or 0s")
}

impl LetheConfig {
    pub(super) fn read(read: &mut Reader) -> Self {
        let most = read.number("STYX_LETHE_QUOTA", 1..=100_000).unwrap_or(DEFAULT_QUOTA);
        let least = read.number("STYX_LETHE_MIN_QUOTA", 1..=most).unwrap_or(LEAST_QUOTA.min(most));
        let fee = read.parsed("STYX_LETHE_FEE").unwrap_or(Usdc::ZERO);
        let max_fee = read.parsed("STYX_LETHE_MAX_FEE").unwrap_or(DEFAULT_MAX_FEE.max(fee));
        if max_fee < fee {
            read.fault("STYX_LETHE_MAX_FEE is under STYX_LETHE_FEE");
        }
        Self {
            delay: read.with("STYX_LETHE_DELAY", delay).unwrap_or(DEFAULT_DELAY),
            quotas: least as u32..=most as u32,
            fees: fee..=max_fee,
            private_webhooks: read.flag("STYX_PRIVATE_WEBHOOKS"),
            defences: true,
        }
    }
}
