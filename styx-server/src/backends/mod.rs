//! Where things are kept. Each concern has one interface, with an embedded and a production side.

pub mod blobs;
pub mod chain;
pub mod db;
pub mod hub;
pub mod meta;
pub mod namespaces;
pub mod outbound;
pub mod search;
pub mod secrets;
pub mod web;

/// The `tracing` target of the moments before and after something becomes durable.
pub const STEP: &str = "styx_server::step";
