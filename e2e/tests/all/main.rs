//! The real client against the real server and real stores. It is one program, since linking is slow.

#[macro_use]
mod support;

mod blobs;
mod cli;
mod crashes;
mod damage;
mod identity;
mod layers;
mod legacy;
mod payments;
mod queue;
mod rights;
mod secrecy;
mod server;
mod vault;
