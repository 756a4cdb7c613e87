//! Rules about TTLs: which are offered, where a blob is put, and when it expires.

use shared_proto::{
    ids::Bytes32,
    pricing::{GRACE, Ttl, VaultPrices},
    time::{Timestamp, days},
};

use crate::{backends::blobs::Lifecycle, payments::Price};

/// No lifecycle rule touches this prefix. S3 counts a blob's age from its creation, so whatever outlives
/// its first tier has to be here.
pub const KEPT: &str = "kept/";

/// A TTL, or `None` for no expiry.
pub type Tier = Option<Ttl>;

/// What a request may buy, the default first.
pub fn on_offer(prices: &VaultPrices, asked: Option<Ttl>, default: Ttl) -> Vec<Tier> {
    if asked.is_some() || *prices == VaultPrices::FREE {
        return vec![asked];
    }
    [default].into_iter().chain(Ttl::ALL.into_iter().filter(|ttl| *ttl != default)).map(Some).collect()
}

pub fn priced(prices: &VaultPrices, tiers: &[Tier], bytes: u64) -> Vec<Price> {
    let price = |tier: &Tier| Price {
        amount: tier.map(|ttl| prices.price(ttl, bytes)).unwrap_or_default(),
        buys: tier.map(|ttl| ("ttl", ttl.to_string())),
    };
    tiers.iter().map(price).collect()
}

/// Time is added to what is left. An entry that has expired starts again from now.
pub fn extended(expires_at: Option<Timestamp>, by: Tier, now: Timestamp) -> Option<Timestamp> {
    Some(expires_at?.max(now) + by?.duration())
}

fn prefix(tier: Tier) -> String {
    tier.map_or(KEPT.into(), |ttl| format!("{ttl}/"))
}

pub fn prefixes() -> impl Iterator<Item = String> {
    Ttl::ALL.into_iter().map(Some).chain([None]).map(prefix)
}

/// Random, so that two attempts at one write never share a blob, and a key says nothing of its owner.
pub fn new_blob_key(tier: Tier) -> String {
    format!("{}{}", prefix(tier), &Bytes32::random().to_string()[2..34])
}

/// A backstop for the sweeper: two days after an entry can last be extended.
pub fn lifecycle_rules() -> Vec<Lifecycle> {
    let rule = |ttl: Ttl| {
        let age = ttl.duration() + GRACE + days(2);
        Lifecycle { prefix: prefix(Some(ttl)), days: (age.as_secs() / days(1).as_secs()) as u16 }
    };
    Ttl::ALL.into_iter().map(rule).collect()
}
