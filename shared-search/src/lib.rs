//! Search, as both the golem and the server do it. Internal to Styx: its API may change in any version.

pub mod embed;
pub mod index;
pub mod rank;
mod tokeniser;
pub mod web;
