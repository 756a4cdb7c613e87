//! Deleting an entry. It is free, and goes through the gate for its `Idempotency-Key`.

use anyhow::Result;
use async_trait::async_trait;
use serde::Serialize;
use shared_proto::{
    ids::{Bytes32, ObjectId, OwnerId},
    money::Usdc,
    time::Timestamp,
};

use super::{
    entries::{self, Stored},
    loose,
};
use crate::{
    backends::db::Tx,
    http::ApiResult,
    identity::Owner,
    payments::{Order, Price, Work},
};

#[derive(Clone, Copy, Serialize)]
pub struct Removal(ObjectId);

impl Removal {
    /// Only an owner deletes, so that a stolen golem cannot erase the past.
    pub fn by(_owner: &Owner, id: ObjectId) -> Self {
        Self(id)
    }
}

#[async_trait]
impl Order for Removal {
    type Work = Self;

    const KIND: &'static str = "vault_removal";
    const DESCRIPTION: &'static str = "Delete an entry of the Styx Vault";

    fn prices(&self) -> Vec<Price> {
        Price::only(Usdc::ZERO)
    }

    async fn stage(&mut self, _choice: usize) -> ApiResult<Self> {
        Ok(*self)
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        Ok(Bytes32::sha256(self.0.0))
    }
}

#[async_trait]
impl Work for Removal {
    fn reference(&self) -> String {
        self.0.to_string()
    }

    async fn apply(&self, tx: &mut Tx, owner: OwnerId, now: Timestamp) -> ApiResult<String> {
        let stored =
            entries::find(&mut *tx, owner, self.0, now).await?.ok_or_else(|| entries::missing(self.0))?;
        remove(tx, &stored, now).await?;
        Ok(String::new())
    }
}

pub async fn remove(tx: &mut Tx, stored: &Stored, now: Timestamp) -> Result<()> {
    entries::delete(tx, stored).await?;
    match &stored.blob_key {
        Some(key) => loose::discard(tx, stored.owner, key, stored.entry.size, now).await,
        None => Ok(()),
    }
}
