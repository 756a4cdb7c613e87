//! What each view shows.

pub mod clade;
pub mod clocks;
pub mod dreams;
pub mod entry;
pub mod feel;
pub mod grimoire;
pub mod help;
pub mod lineage;
pub mod links;
pub mod playbook;
pub mod review;
pub mod sync;
pub mod testaments;
