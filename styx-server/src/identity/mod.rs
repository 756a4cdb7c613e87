//! Who is calling: accounts, their golems, and sessions.

mod accounts;
mod caller;
mod golems;
mod routes;
mod sessions;

use std::sync::Arc;

pub use caller::{Bearer, Caller, Golem, Owner, not_signed_in};
pub use golems::{check_writer, record_death};
pub use routes::routes;
use shared_proto::time::Clock;

use crate::{backends::db::Db, config::Admission};

#[derive(Clone)]
pub struct Identity {
    pub db: Db,
    pub clock: Arc<dyn Clock>,
    pub public_url: Option<Arc<str>>,
    pub admission: Arc<Admission>,
}

/// 256 random bits behind a prefix that secret scanners can know. Only its hash is stored.
fn new_secret(prefix: &str) -> String {
    format!("{prefix}_{}", &shared_proto::ids::Bytes32::random().to_string()[2..])
}
