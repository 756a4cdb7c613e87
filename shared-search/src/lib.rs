//! Search, as both the golem and the server do it. Internal to Styx: its API may change in any version.

pub mod anonymise;
pub mod bm25;
pub mod claim;
pub mod context;
pub mod embed;
mod error;
pub mod fusion;
pub mod index;
pub mod rank;
pub mod rerank;
pub mod sap;
pub mod tokeniser;
pub mod web;

/// How many threads one search or one embedding may use. Asking the system reads several files.
fn cores() -> usize {
    static CORES: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(8));
    *CORES
}
