//! What a Grimoire holds, and the records in which it travels.

mod detail;
mod knowledge;
mod metadata;
mod record;
mod stamp;
mod testament;
mod versioned;

pub use detail::*;
pub use knowledge::*;
pub use metadata::Metadata;
pub use record::*;
pub use stamp::{ReplicaId, Stamp};
pub use testament::Testament;
pub use versioned::EntryRecord;
