//! The sweeper: renews each golem's newest backup, and deletes what expired too long ago.

use std::time::Duration;

use anyhow::Result;
use shared_proto::{
    api::Code,
    pricing::{GRACE, Ttl},
    sealed::ObjectType,
    time::{Timestamp, days},
};

use super::{
    Vault,
    entries::{self, Stored, select_entries},
    extend::Extension,
    remove::remove,
};
use crate::{
    http::ApiResult,
    ledger::{self, Posting},
    payments::Work,
};

/// Early enough to outlast an outage over a weekend, and under half of the shortest tier.
const RENEW_AHEAD: Duration = days(3);
const BATCH: u32 = 200;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct Swept {
    pub renewed: u64,
    /// Due for renewal, with too little credit.
    pub unaffordable: u64,
    pub deleted: u64,
    /// Left as they are for the next sweep. The log says why.
    pub failed: u64,
}

impl Vault {
    /// Safe to run on several servers at once.
    pub async fn sweep(&self) -> Result<Swept> {
        let mut swept = Swept::default();
        let now = self.clock.now();
        let mut after = (Timestamp::MIN, String::new());
        loop {
            // Entries in their grace are passed over unless they might be renewed.
            let due = select_entries!(
                "WHERE expires_at < $1 AND (expires_at <= $2 OR (renew = 1 AND type IN ($3, $4)))
                 AND expires_at >= $5 AND (expires_at > $5 OR owner || id > $6) ORDER BY expires_at, owner || id LIMIT $7"
            );
            let due = due
                .bind(now + RENEW_AHEAD)
                .bind(now - GRACE)
                .bind(ObjectType::Bundle)
                .bind(ObjectType::Delta);
            let rows = due.bind(after.0).bind(&*after.1).bind(BATCH).all(&self.db).await?;
            if rows.is_empty() {
                return Ok(swept);
            }
            for row in rows {
                let stored = Stored::read(&row, now)?;
                after = (row.get("expires_at")?, format!("{}{}", stored.owner, stored.entry.id));
                if let Err(error) = self.tend(&stored, &mut swept).await {
                    tracing::error!(id = %stored.entry.id, "could not sweep an entry: {:#}", anyhow::Error::from(error));
                    swept.failed += 1;
                }
            }
        }
    }

    /// Renewal comes first, and its failure stops the deletion: an outage of ours must not cost a backup.
    async fn tend(&self, stored: &Stored, swept: &mut Swept) -> ApiResult<()> {
        if self.is_renewable(stored).await? {
            match self.renew(stored).await {
                Ok(true) => {
                    swept.renewed += 1;
                    return Ok(());
                }
                Ok(false) => swept.unaffordable += 1,
                Err(error) if error.code == Code::BlobDamaged => {}
                Err(error) => return Err(error),
            }
        }
        let overdue =
            |stored: &Stored, now| stored.entry.expires_at.is_some_and(|expiry| expiry + GRACE <= now);
        if overdue(stored, self.clock.now()) {
            let mut tx = self.db.begin_for(stored.owner).await?;
            let now = self.clock.now();
            if let Some(stored) = entries::find(&mut tx, stored.owner, stored.entry.id, now).await?
                && overdue(&stored, now)
            {
                remove(&mut tx, &stored, now).await?;
                tx.commit().await?;
                swept.deleted += 1;
            }
        }
        Ok(())
    }

    /// Whether it is a bundle or delta that no sound bundle of its golem has replaced.
    async fn is_renewable(&self, Stored { owner, position, entry, .. }: &Stored) -> Result<bool> {
        if !entry.renew || !matches!(entry.object_type, ObjectType::Bundle | ObjectType::Delta) {
            return Ok(false);
        }
        let newer = select_entries!(
            "WHERE owner = $1 AND golem = $2 AND type = $3 AND position > $4 AND damaged = 0 LIMIT 1"
        );
        let newer = newer.bind(*owner).bind(entry.golem).bind(ObjectType::Bundle).bind(*position);
        Ok(newer.optional(&self.db).await?.is_none())
    }

    /// Extends by the entry's own tier, or the longest shorter one that credit covers. `false` if none.
    async fn renew(&self, stored: &Stored) -> ApiResult<bool> {
        let credit = ledger::balance(&self.db, stored.owner).await?;
        let affordable = |ttl: &Ttl| {
            Some(*ttl) <= stored.entry.ttl && self.prices.price(*ttl, stored.entry.size) <= credit
        };
        let Some(ttl) = Ttl::ALL.into_iter().rfind(affordable) else { return Ok(false) };
        let extension = self.stage_extension(stored, Some(ttl)).await?;
        self.charge_renewal(stored, ttl, &extension).await
    }

    async fn charge_renewal(&self, stored: &Stored, ttl: Ttl, extension: &Extension) -> ApiResult<bool> {
        let Stored { owner, ref entry, .. } = *stored;
        let mut tx = self.db.begin_for(owner).await?;
        let at = self.clock.now();
        // Another sweeper, or the owner, may have extended or deleted it during the copy.
        let current = entries::find(&mut tx, owner, entry.id, at).await?;
        let still_due = current.is_some_and(|current| current.entry.expires_at == entry.expires_at);
        let amount = self.prices.price(ttl, entry.size);
        let fee = Posting { owner, golem: Some(entry.golem), amount, reference: &extension.reference(), at };
        let paid = still_due && ledger::charge(&mut tx, "vault_renewal", &fee).await?;
        if paid {
            extension.apply(&mut tx, owner, at).await?;
        } else {
            extension.abandon(&mut tx, at).await?;
        }
        tx.commit().await?;
        Ok(paid)
    }
}
