//! Settings for how much callers may do.

use shared_proto::limits::MAX_BLOB_BYTES;

use super::Reader;

/// Each running golem holds one. Their unfinished heads can take 256 MiB in all.
const DEFAULT_CONNECTIONS: u64 = 4_096;
/// Requests a minute. A golem that syncs 100,000 entries one at a time stays under it.
const DEFAULT_RATE: u64 = 120_000;
/// Requests a minute from one network address. A command of the `golem` program makes two.
const DEFAULT_ANONYMOUS_RATE: u64 = 6_000;
/// Requests a minute from one network address that may each cost a call to the facilitator or the RPC.
const DEFAULT_CHAIN_RATE: u64 = 1_200;
/// Room for four uploads of the largest size.
const DEFAULT_STAGING_BYTES: u64 = 4 * MAX_BLOB_BYTES;
/// A daily backup of the largest size, each kept for 90 days.
const DEFAULT_STORAGE_BYTES: u64 = 100 << 30;
/// Downloads are free, so this bounds what one owner can cost in traffic. It lets a full Vault be read in a day.
const DEFAULT_DOWNLOAD_BYTES: u64 = 100 << 30;
/// Some 100,000 entries of 2 KB. The in-process store holds an owner's whole index in memory.
const DEFAULT_INDEX_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy)]
pub struct Limits {
    /// Open at once, in one process.
    pub connections: usize,
    pub rate_per_minute: u64,
    pub anonymous_rate_per_minute: u64,
    pub chain_rate_per_minute: u64,
    /// What one owner may have uploaded but not yet paid for.
    pub staging_bytes: u64,
    /// What one owner may keep.
    pub storage_bytes: u64,
    /// What one owner may download in a UTC day.
    pub download_bytes: u64,
    /// What one owner may have in the searchable index.
    pub index_bytes: u64,
}

impl Limits {
    pub(super) fn read(read: &mut Reader) -> Self {
        let rates = 1..=u32::MAX.into();
        let mut size = |name, default| read.parsed(name).map_or(default, |ByteSize(bytes)| bytes);
        Self {
            staging_bytes: size("STYX_STAGING_BYTES", DEFAULT_STAGING_BYTES),
            storage_bytes: size("STYX_STORAGE_QUOTA", DEFAULT_STORAGE_BYTES),
            index_bytes: size("STYX_INDEX_QUOTA", DEFAULT_INDEX_BYTES),
            download_bytes: size("STYX_DOWNLOAD_QUOTA", DEFAULT_DOWNLOAD_BYTES),
            rate_per_minute: read.number("STYX_RATE_LIMIT", rates.clone()).unwrap_or(DEFAULT_RATE),
            chain_rate_per_minute: read
                .number("STYX_CHAIN_RATE_LIMIT", rates.clone())
                .unwrap_or(DEFAULT_CHAIN_RATE),
            anonymous_rate_per_minute: read
                .number("STYX_ANONYMOUS_RATE_LIMIT", rates)
                .unwrap_or(DEFAULT_ANONYMOUS_RATE),
            connections: read.number("STYX_MAX_CONNECTIONS", 1..=1_000_000).unwrap_or(DEFAULT_CONNECTIONS)
                as usize,
        }
    }
}

/// Bytes, written with or without a unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ByteSize(pub u64);

impl std::str::FromStr for ByteSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = match &text[number.len()..] {
            "" | "b" => Some(1),
            unit => ["k", "m", "g", "t"].iter().zip(1..).find_map(|(prefix, power)| {
                match unit.strip_prefix(prefix)? {
                    "b" => Some(1000u64.pow(power)),
                    "ib" => Some(1024u64.pow(power)),
                    _ => None,
                }
            }),
        };
        let bytes = unit.and_then(|unit| number.trim().parse::<u64>().ok()?.checked_mul(unit));
        // It has to fit JSON's numbers.
        bytes
            .filter(|bytes| *bytes < 1 << 53)
            .map(Self)
            .ok_or("use a whole number of bytes, or one such as 500MB or 20GiB")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_units_and_refuse_guesses() {
        for (text, bytes) in [("0", 0), ("12 B", 12), ("500MB", 500_000_000), ("20 GiB", 20 << 30)] {
            assert_eq!(text.parse(), Ok(ByteSize(bytes)));
        }
        assert!(
            ["", "GB", "1.5GB", "-1", "5G", "99999999TB"]
                .iter()
                .all(|text| text.parse::<ByteSize>().is_err())
        );
    }
}
