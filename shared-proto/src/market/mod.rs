//! The marketplace's rules and formats: what a sale costs, how an artifact is encrypted, and how its key travels.

mod artifact;
mod delivery;
mod price;

use std::time::Duration;

pub use artifact::{ArtifactError, ArtifactKey, ArtifactOpener, sealed_size};
pub use delivery::{BuyerKey, check_public_key};
pub use price::{Climate, Decay, commission, price};

use crate::{money::Usdc, time::days};

/// Listing is free, and a browser holds an artifact in memory.
pub const MAX_ARTIFACT_BYTES: u64 = 256 << 20;
/// Less would cost more to settle than it brings.
pub const MIN_PRICE: Usdc = Usdc::from_micros(1_000);
/// More is likelier a slip of the unit than a price.
pub const MAX_PRICE: Usdc = Usdc::from_micros(10_000_000_000);
/// From this price the money is held, and can be disputed.
pub const ESCROW_FROM: Usdc = Usdc::from_micros(100_000);
pub const ESCROW_PERIOD: Duration = days(7);
/// How long a seller has to hand over a key that the server does not hold.
pub const DELIVERY_PERIOD: Duration = days(1);
pub const DISPUTE_FEE: Usdc = Usdc::from_micros(100_000);
/// The most that stock x402 clients pay unless they are told otherwise.
pub const STOCK_CLIENT_LIMIT: Usdc = Usdc::from_micros(1_000_000);
/// Embeddings of one listing's content.
pub const MAX_CONTENT_VECTORS: usize = 64;
