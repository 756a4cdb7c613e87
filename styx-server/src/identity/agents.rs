//! Who owns each ERC-8004 id.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use anyhow::Result;
use shared_proto::{agent::Registry, ids::Address, time::Timestamp};

use crate::backends::chain::Chain;

/// So also how long a golem's access can outlast the sale of its id.
const CACHE_LIFE: Duration = Duration::from_secs(300);
/// About 5 MB.
const MAX_CACHED: usize = 100_000;

pub struct Agents {
    pub registry: Registry,
    /// Every golem needs an id.
    pub required: bool,
    chain: Chain,
    cache: Mutex<HashMap<u64, (Option<Address>, Timestamp)>>,
}

impl Agents {
    pub fn new(chain: Chain, address: Address, required: bool) -> Self {
        Self {
            registry: Registry { chain_id: chain.id(), address },
            required,
            chain,
            cache: Mutex::default(),
        }
    }

    /// `None` if there is no such id. An outage is an `Err`, and is not remembered.
    pub(super) async fn holder(&self, id: u64, now: Timestamp) -> Result<Option<Address>> {
        let cached = self.cache.lock().expect("nothing panics under this lock").get(&id).copied();
        match cached {
            Some((holder, asked_at)) if now < asked_at + CACHE_LIFE => Ok(holder),
            _ => self.ask(id, now).await,
        }
    }

    /// Passes the cache by.
    pub(super) async fn ask(&self, id: u64, now: Timestamp) -> Result<Option<Address>> {
        let holder = self.chain.owner_of(self.registry.address, id).await?;
        let mut cache = self.cache.lock().expect("nothing panics under this lock");
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(id, (holder, now));
        Ok(holder)
    }
}
