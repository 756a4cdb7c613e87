//! The Styx server. This library is internal: it serves the `styx-server` binary and the tests, and may
//! change in any version. Programs use the HTTP API.
//!
//! Each module imports only those listed after it.
#![doc(hidden)]

pub mod cli;

pub mod app;

mod market;

mod lethe;
mod reputation;

mod recall;

mod clade;

mod vault;

mod treasury;

pub mod payments;

mod identity;

mod audit_log;

mod ledger;

mod jobs;

mod http;

pub mod backends;

mod metrics;

pub mod config;
