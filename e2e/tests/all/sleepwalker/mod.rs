//! The Sleepwalker.

mod deaths;
mod probes;
mod replay;
mod stage;
mod tools;
mod witness;
