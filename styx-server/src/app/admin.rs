//! An operator's chores.

use anyhow::{Context, Result};
use shared_proto::{
    api::{Reputation, Usage},
    ids::{Address, LetheId, ListingId, OwnerId},
    lethe::DomainName,
    market::Climate,
};

use super::{App, Swept};
use crate::{
    audit_log,
    backends::{meta, namespaces},
    identity, jobs,
};

impl App {
    /// Renews and deletes Vault entries, and forgets what else has expired. `None` while a restore holds it up.
    pub async fn sweep(&self) -> Result<Option<Swept>> {
        self.identity.purge().await?;
        if meta::hold(&self.db).await?.is_some() {
            return Ok(None);
        }
        let swept = self.vault.sweep().await?;
        self.recall.sweep().await?;
        self.market.sweep().await?;
        self.lethe.sweep().await?;
        self.gate.purge().await?;
        audit_log::purge(&self.db, self.clock.now()).await?;
        Ok(Some(swept))
    }

    /// Gives the number of owners and of entries.
    pub async fn reindex(&self) -> Result<(u64, u64)> {
        let counts = self.recall.reindex().await?;
        self.lethe.reindex().await.map(|()| counts)
    }

    pub async fn invite(&self) -> Result<String> {
        self.identity.invite().await
    }

    /// Starts the jobs that were given up, and says how many they were.
    pub async fn retry_jobs(&self) -> Result<u64> {
        jobs::revive(&self.db, self.clock.now()).await
    }

    /// Says that the database is an older copy: cursors and sessions end, and payouts and sweeping wait.
    pub async fn restored(&self, from_block: Option<u64>) -> Result<()> {
        let mut tx = self.db.begin().await?;
        crate::treasury::note_restore(&mut tx, from_block, self.clock.now()).await?;
        meta::begin_hold(&mut tx, &format!("the database was restored at {}", self.clock.now())).await?;
        // The dump may itself be from a hold.
        namespaces::reincarnate(&mut tx).await?;
        identity::end_all_sessions(&mut tx).await?;
        tx.commit().await
    }

    /// Says how many secrets it wrapped anew, and describes those that neither key opens.
    pub async fn rotate_master_key(&self) -> Result<(u64, Vec<String>)> {
        Ok((self.secrets.rotate(&self.db).await?, self.secrets.audit(&self.db).await?))
    }

    pub async fn move_treasury(&self, address: Address) -> Result<()> {
        self.treasury.as_ref().context("a free server has no treasury")?.move_to(address).await
    }

    pub async fn take_down(&self, listing: ListingId, reason: &str) -> Result<()> {
        self.market.take_down(listing, reason).await?;
        Ok(())
    }

    pub async fn remove_from_lethe(&self, entry: LetheId, reason: &str) -> Result<()> {
        Ok(self.lethe.remove(entry, reason).await?)
    }

    /// Gives each domain that it rotated, with its new epoch.
    pub async fn rotate_lethe_keys(&self, only: Option<&DomainName>) -> Result<Vec<(DomainName, u32)>> {
        Ok(self.lethe.rotate(only).await?)
    }

    pub async fn set_regime(&self, regime: Climate) -> Result<()> {
        self.market.set_climate(regime).await
    }

    /// The address need have no account.
    pub async fn grant_score(&self, address: Address, score: u32) -> Result<Reputation> {
        self.market.reputations.grant(identity::wallets::credit_holder(&self.db, address).await?, score).await
    }

    pub async fn drop_lost_entries(&self) -> Result<u64> {
        self.vault.drop_lost().await
    }

    /// The account that has this address, or this wallet.
    pub async fn find_owner(&self, address: Address) -> Result<OwnerId> {
        let owner = identity::wallets::credit_holder(&self.db, address).await?;
        anyhow::ensure!(identity::has_account(&self.db, owner).await?, "there is no account for {address}");
        Ok(owner)
    }

    /// `None` leaves a quota as it is; `Some(None)` goes back to the setting.
    pub async fn set_quotas(
        &self,
        owner: OwnerId,
        storage: Option<Option<u64>>,
        downloads: Option<Option<u64>>,
    ) -> Result<Usage> {
        self.vault.set_quotas(owner, storage, downloads).await?;
        self.vault.usage(owner).await
    }
}
