//! What Styx's server and its clients agree on: ids, money, signed messages, sealed formats and wire types.
//!
//! Nothing here touches a network or a database. `docs/formats.md` specifies the formats.

#[macro_use]
mod text;

pub mod agent;
pub mod api;
pub mod grimoire;
pub mod ids;
pub mod keys;
pub mod lethe;
pub mod life;
pub mod limits;
pub mod market;
pub mod money;
pub mod pricing;
pub mod recall;
pub mod roster;
pub mod sealed;
pub mod signed;
pub mod time;
pub mod x402;

pub use text::{ParseError, printable};

/// Bytes from the operating system's generator.
///
/// # Panics
/// If the system has none, since nothing here is safe without it.
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system's random number generator failed");
    bytes
}
