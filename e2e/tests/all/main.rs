//! The real client against the real server and real stores. It is one program, since linking is slow.

#[macro_use]
mod support;

mod accounts;
mod augment;
mod blobs;
// The longest test. Tests start in the order of their names, so it runs beside the others.
mod books;
mod chain;
mod clade;
mod cli;
mod convergence;
mod crashes;
mod damage;
mod deltas;
mod doctor;
mod fuzz;
mod identity;
mod layers;
mod legacy;
mod lethe;
mod life;
mod market;
mod market_cli;
mod market_listings;
mod market_on_chain;
mod mental_models;
mod models;
mod moving;
mod operation;
mod payments;
mod portal;
mod queue;
mod recall;
mod rekey;
mod rights;
mod searchable;
mod secrecy;
mod server;
mod sleepwalker;
mod spending;
mod strategy;
mod tui;
mod vault;
mod vector_stores;
mod withdrawals;
