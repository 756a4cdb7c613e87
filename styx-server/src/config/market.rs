//! Settings for the marketplace and for reputation.

use shared_proto::ids::Address;

use super::{ByteSize, Reader, chain::public_address};

/// Listing is free, so this bounds what one seller can cost: four of the largest artifacts, and a little.
const DEFAULT_LISTING_BYTES: u64 = 1_100 << 20;

#[derive(Clone)]
pub struct MarketConfig {
    pub arbiters: Vec<Address>,
    /// What one seller's artifacts may come to.
    pub listing_bytes: u64,
    pub reputation_registry: Option<Address>,
    /// Whose feedback in that registry counts.
    pub reviewers: Vec<Address>,
}

impl MarketConfig {
    pub(super) fn read(read: &mut Reader) -> Self {
        let reputation_registry = read.with("STYX_REPUTATION_REGISTRY", public_address);
        if reputation_registry.is_some() {
            read.required("STYX_IDENTITY_REGISTRY", "a score is that of an ERC-8004 id");
            read.required(
                "STYX_REPUTATION_REVIEWERS",
                "anyone can give feedback, so name those whose counts",
            );
        }
        Self {
            arbiters: read.list("STYX_ARBITERS", public_address),
            listing_bytes: read
                .parsed("STYX_LISTING_QUOTA")
                .map_or(DEFAULT_LISTING_BYTES, |ByteSize(bytes)| bytes),
            reputation_registry,
            reviewers: read.list("STYX_REPUTATION_REVIEWERS", public_address),
        }
    }
}
