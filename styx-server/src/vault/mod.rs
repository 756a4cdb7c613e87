//! The Vault: sealed objects, kept for as long as was paid for.

mod audit;
mod entries;
mod extend;
mod log;
pub mod loose;
mod marker;
mod quota;
mod read;
mod recover;
mod remove;
mod renew;
mod routes;
mod sweep;
mod tiers;
mod upload;
mod write;

use std::sync::Arc;

pub use entries::backed_up;
pub use extend::{Extension, ExtensionOrder};
pub use log::Logged;
pub use loose::REMOVE_JOB;
pub use remove::erase;
pub use routes::{Sealed, routes};
use shared_proto::{pricing::VaultPrices, time::Clock};
pub use sweep::Swept;
pub use upload::{MIN_RATE, Upload};

pub use write::{Write, WriteOrder};

use crate::{
    backends::{blobs::Blobs, db::Db},
    config::Limits,
    payments::Gate,
};

#[derive(Clone)]
pub struct Vault {
    pub db: Db,
    pub blobs: Arc<dyn Blobs>,
    pub clock: Arc<dyn Clock>,
    pub gate: Arc<Gate>,
    pub prices: VaultPrices,
    pub limits: Limits,
}
