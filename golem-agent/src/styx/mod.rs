//! The client of a Styx server. It trusts the server with nothing but ciphertext, and checks what comes back.

mod authority;
mod budget;
mod courier;
mod http;
mod member;
mod pay;
mod queue;
mod roster_memory;
mod session;
mod state;
mod vault;

pub use authority::{Authority, OwnerKey};
pub use budget::{Purpose, Spent};
pub use courier::{Courier, Delivery, Uploaded};
pub use member::Member;
pub use pay::Bought;
pub use queue::{Author, Parcel, Terms, Waiting};
pub use state::{Identity, State};
pub use vault::Vault;
