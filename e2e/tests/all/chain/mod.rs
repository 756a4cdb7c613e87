//! Against anvil and the official x402 facilitator and clients.

mod agents;
mod clients;
mod fleet;
mod outcomes;
mod payouts;
mod restore;
mod settings;
