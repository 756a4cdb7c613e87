//! The strategy filter: what must not leave the golem in the clear. In doubt, it holds back.

mod judge;
mod rules;

pub use judge::{NO_VERDICT, prompt, verdicts};
pub use rules::by_rules;
