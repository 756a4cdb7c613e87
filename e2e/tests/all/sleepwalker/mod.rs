//! The Sleepwalker.

mod deaths;
mod dreams;
mod probes;
mod replay;
mod stage;
mod tools;
mod witness;
