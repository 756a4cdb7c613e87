//! The gate that every priced request goes through, paying by x402 or from credit.
//!
//! `gate` decides how a request is paid, `settle` takes a payment from claim to outcome, and `claims` keeps
//! its state. `docs/payments.md` draws the whole.

mod ask;
mod audit;
mod by_x402;
mod challenge;
mod claims;
mod credit;
mod gate;
mod idempotency;
mod order;
mod replay;
mod sandbox;
mod settle;
mod settlement;
mod turns;

pub(crate) use ask::{Ask, PricedHeaders};
pub(crate) use audit::audit;
pub(crate) use credit::{TopUpWork, routes};
pub(crate) use gate::{Gate, Till};
pub(crate) use order::{Order, Price, Reply, SHORT_WINDOW, Work, json_reply};
pub(crate) use sandbox::{Sandbox, routes as sandbox_routes};
pub(crate) use settle::RESOLVE_JOB;
pub use settlement::{Fate, Settlement, Submitted};
