//! The client of a Styx server. It trusts the server with nothing but ciphertext, and checks what comes back.

mod authority;
mod budget;
mod chain;
mod courier;
mod credit;
mod http;
mod member;
mod mend;
mod pay;
mod queue;
mod rekey;
mod roster_memory;
mod session;
mod standing;
mod state;
mod vault;

pub use authority::Authority;
pub use budget::{Purpose, Spent};
pub use chain::{Ether, Rpc};
pub use courier::{Courier, Delivery, Uploaded};
pub use member::Member;
pub use mend::Mended;
pub use pay::Bought;
pub use queue::{Author, Parcel, Terms, Waiting};
pub use session::Session;
pub use standing::OwnerKey;
pub use state::{Identity, State};
pub use vault::Vault;
