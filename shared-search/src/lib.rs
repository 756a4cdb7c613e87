//! Search, as both the golem and the server do it. Internal to Styx: its API may change in any version.

mod bm25;
mod tokeniser;

pub use bm25::{Bm25, Match};
