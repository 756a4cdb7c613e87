//! A golem's access to its owner's Vault and credit.

use std::path::Path;

use shared_proto::{
    api::{GolemInfo, ToppedUp, VaultEntry},
    ids::{Bytes32, GolemName, ObjectId},
    money::Usdc,
    pricing::Ttl,
    sealed::ObjectType,
};

use super::Golem;
use crate::{
    error::Result,
    styx::{Bought, Purpose, Vault},
};

impl Golem {
    /// The owner's golems, this one among them.
    pub fn siblings(&self) -> Result<Vec<GolemInfo>> {
        self.member().connect()?.golems()
    }

    /// The owner's Vault entries, newest first, expired ones too.
    pub fn vault_entries(
        &self,
        golem: Option<&GolemName>,
        object_type: Option<ObjectType>,
    ) -> Result<Vec<VaultEntry>> {
        self.member().connect()?.list_by_name(golem, object_type)
    }

    /// Decrypts a Vault entry into a new file, which appears only if all of it is sound.
    pub fn download(&self, id: ObjectId, to: &Path) -> Result<VaultEntry> {
        self.member().connect()?.save(id, to)
    }

    /// Adds time to a Vault entry, up to 30 days after it expired.
    pub fn extend(&self, id: ObjectId, by: Ttl, max_spend: Option<Usdc>) -> Result<Bought<VaultEntry>> {
        self.purchase(Purpose::Asked, |vault, key| vault.extend(id, by, key, max_spend))
    }

    /// Buys credit for the owner, from this golem's wallet.
    pub fn top_up(&self, amount: Usdc, max_spend: Option<Usdc>) -> Result<Bought<ToppedUp>> {
        self.purchase(Purpose::TopUp, |vault, key| vault.session.top_up(amount, key, max_spend, &|| Ok(())))
    }

    fn purchase<T>(
        &self,
        purpose: Purpose,
        buy: impl FnOnce(&Vault, &str) -> Result<Bought<T>>,
    ) -> Result<Bought<T>> {
        let key = Bytes32::random().to_string();
        let bought = buy(&self.member().connect()?, &key)?;
        self.state.record_spending(&key, purpose, bought.cost, self.config.clock.now())?;
        Ok(bought)
    }
}
