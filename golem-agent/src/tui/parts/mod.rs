//! What screens are made of.

pub mod figures;
pub mod list;
pub mod page;
pub mod sketch;
pub mod text;
