//! The gate that every priced request goes through, paying by x402 or from credit.
//!
//! `gate` decides how a request is paid, `settle` takes a payment from claim to outcome, and `claims` keeps
//! its state. `docs/payments.md` draws the whole.

mod ask;
mod audit;
mod by_x402;
mod challenge;
mod claims;
mod confirm;
mod credit;
mod extensions;
mod facilitator;
mod gate;
mod idempotency;
mod on_chain;
mod order;
mod payers;
mod replay;
mod sandbox;
mod settle;
mod settlement;
mod statement;
mod till;
mod turns;

pub(crate) use ask::{Ask, PricedHeaders};
pub(crate) use audit::{audit, counts};
pub(crate) use claims::{book_stray, erase};
pub(crate) use confirm::{CONFIRM_JOB, has_standing, unconfirmed};
pub(crate) use credit::{TopUpWork, routes};
pub(crate) use extensions::Discovery;
pub(crate) use facilitator::Facilitator;
pub(crate) use gate::Gate;
pub(crate) use on_chain::OnChain;
pub(crate) use order::{Order, Price, Reply, SHORT_WINDOW, Work, json_reply};
pub(crate) use sandbox::{Sandbox, routes as sandbox_routes};
pub(crate) use settle::{RESOLVE_JOB, retry_wait};
pub(crate) use settlement::payment_id;
pub use settlement::{Clue, Fate, Landing, Settlement, Submitted};
pub(crate) use statement::routes as statement_routes;
pub(crate) use till::Till;
