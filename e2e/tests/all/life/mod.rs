//! A golem's life.

mod habitat;
mod learning;
