//! The sweeper: renews each golem's newest backup, and deletes what expired too long ago.

use std::{collections::HashSet, time::Duration};

use anyhow::Result;
use shared_proto::{
    api::Code,
    ids::OwnerId,
    pricing::GRACE,
    sealed::ObjectType,
    time::{Timestamp, days},
};

use super::{
    Vault,
    entries::{self, Stored, select_entries},
    remove::remove,
};
use crate::{
    audit_log::{Actor, Deed},
    http::{ApiError, ApiResult},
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

/// The bundles that this sweep has read whole, by owner and position.
type Sound = HashSet<(OwnerId, u64)>;

fn is_overdue(stored: &Stored, now: Timestamp) -> bool {
    stored.entry.expires_at.is_some_and(|expiry| expiry + GRACE <= now)
}

/// Damage is a finding here, which the read has recorded, and no failure.
fn unless_damaged<T>(outcome: ApiResult<T>) -> ApiResult<Option<T>> {
    match outcome {
        Err(ApiError { code: Code::BlobDamaged, .. }) => Ok(None),
        other => other.map(Some),
    }
}

impl Vault {
    /// Safe to run on several servers at once.
    pub async fn sweep(&self) -> Result<Swept> {
        let (mut swept, mut sound) = (Swept::default(), Sound::new());
        let now = self.clock.now();
        let mut after = (Timestamp::MIN, String::new());
        loop {
            // What a newer bundle has replaced is passed over until it is overdue.
            let due = select_entries!(
                "WHERE expires_at < $1 AND (expires_at <= $2 OR pinned = 1 OR (renew = 1 AND type IN ($3, $4)
                   AND NOT EXISTS (SELECT 1 FROM vault_entries n WHERE n.owner = e.owner AND n.golem = e.golem
                                   AND n.type = $3 AND n.position > e.position AND n.damaged = 0)))
                 AND expires_at >= $5 AND (expires_at > $5 OR owner || id > $6)
                 ORDER BY expires_at, owner || id LIMIT $7"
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
                if let Err(error) = self.tend(&stored, &mut swept, &mut sound).await {
                    let error = anyhow::Error::from(error);
                    tracing::error!(id = %stored.entry.id, "could not sweep an entry: {error:#}");
                    swept.failed += 1;
                }
            }
        }
    }

    /// Renewal comes first, and its failure stops the deletion: an outage of ours must not cost a backup.
    async fn tend(&self, stored: &Stored, swept: &mut Swept, sound: &mut Sound) -> ApiResult<()> {
        if self.is_renewable(stored, sound).await? {
            match unless_damaged(self.renew(stored).await)? {
                Some(true) => {
                    swept.renewed += 1;
                    return Ok(());
                }
                Some(false) => swept.unaffordable += 1,
                None => {}
            }
        }
        if is_overdue(stored, self.clock.now()) {
            let mut tx = self.db.begin_for(stored.owner).await?;
            let now = self.clock.now();
            if let Some(stored) = entries::find(&mut tx, stored.owner, stored.entry.id, now).await?
                && is_overdue(&stored, now)
            {
                remove(&mut tx, &stored, Deed { owner: stored.owner, actor: Actor::Server, at: now }).await?;
                tx.commit().await?;
                swept.deleted += 1;
            }
        }
        Ok(())
    }

    /// Whether it is pinned, or is a bundle that no sound one has replaced, or a delta on such a bundle.
    async fn is_renewable(&self, stored: &Stored, sound: &mut Sound) -> ApiResult<bool> {
        let Stored { position, entry, .. } = stored;
        if entry.pinned || !matches!(entry.object_type, ObjectType::Bundle | ObjectType::Delta) {
            return Ok(entry.pinned);
        }
        loop {
            let newest = select_entries!(
                "WHERE owner = $1 AND golem = $2 AND type = $3 AND damaged = 0 ORDER BY position DESC LIMIT 1"
            );
            let newest = newest.bind(stored.owner).bind(entry.golem).bind(ObjectType::Bundle);
            let Some(row) = newest.optional(&self.db).await? else {
                return Ok(entry.renew && entry.object_type == ObjectType::Bundle);
            };
            let newest = Stored::read(&row, self.clock.now())?;
            if newest.position <= *position {
                return Ok(entry.renew);
            }
            // Nobody may ever have read it. If it is damaged, this marks it, and the one before is next.
            let name = (newest.owner, newest.position);
            if sound.contains(&name) || unless_damaged(self.read_through(newest).await)?.is_some() {
                sound.insert(name);
                return Ok(false);
            }
        }
    }
}
