//! The real client against the real server and real stores. It is one program, since linking is slow.

#[macro_use]
mod support;

mod accounts;
mod blobs;
mod chain;
mod cli;
mod crashes;
mod damage;
mod identity;
mod layers;
mod legacy;
mod models;
mod operation;
mod payments;
mod queue;
mod recall;
mod rekey;
mod rights;
mod secrecy;
mod server;
mod spending;
mod vault;
mod withdrawals;
