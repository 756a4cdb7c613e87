//! A golem's life.

mod api;
mod death;
mod feeling;
mod habitat;
mod learning;
mod reasoner;
mod selves;
