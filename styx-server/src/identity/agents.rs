//! Who owns each ERC-8004 id.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use anyhow::Result;
use shared_proto::{
    agent::{Agent, Registry},
    ids::{Address, OwnerId},
    time::Timestamp,
};

use super::{Identity, wallets};
use crate::backends::{
    chain::Chain,
    db::{Json, sql},
};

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

impl Identity {
    /// The ERC-8004 ids of an owner's newest golems, the dead among them, that it still holds.
    pub async fn agents_of(&self, owner: OwnerId, most: u32) -> Result<Vec<u64>> {
        let Some(agents) = &self.agents else { return Ok(Vec::new()) };
        let select = sql("SELECT agent, agent_holder FROM golems WHERE owner = $1 AND agent IS NOT NULL AND revoked_at IS NULL
             ORDER BY place DESC LIMIT $2");
        let (mut ids, wallet) = (Vec::new(), wallets::wallet_of(&self.db, owner).await?);
        for row in select.bind(owner).bind(most).all(&self.db).await? {
            let (Json::<Agent>(agent), signer) = (row.get("agent")?, row.maybe("agent_holder")?);
            if agent.registry == agents.registry
                && let Some(holder) = agents.holder(agent.id, self.clock.now()).await?
                && (holder == wallet || Some(holder) == signer)
            {
                ids.push(agent.id);
            }
        }
        Ok(ids)
    }
}
