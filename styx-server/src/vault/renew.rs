//! Extending an entry from its owner's credit, unasked.

use shared_proto::{pricing::Ttl, sealed::ObjectType};

use super::{
    Vault,
    entries::{self, Stored},
};
use crate::{
    http::ApiResult,
    ledger::{self, Posting, allowance},
    payments::Work,
};

impl Vault {
    /// Buys the entry's own tier, or the longest shorter one that can be paid for. `false` if none.
    pub(super) async fn renew(&self, stored: &Stored) -> ApiResult<bool> {
        let Stored { owner, ref entry, .. } = *stored;
        // A golem has one newest bundle, but could leave its owner any number of deltas to pay for.
        let limited = entry.object_type == ObjectType::Delta && !entry.pinned;
        let mut funds = ledger::balance(&self.db, owner).await?;
        if limited {
            funds = funds.min(allowance::left(&self.db, owner, entry.golem, self.clock.now()).await?);
        }
        let prices = self.prices.of(entry.object_type);
        let affordable = |ttl: &Ttl| Some(*ttl) <= entry.ttl && prices.price(*ttl, entry.size) <= funds;
        let Some(ttl) = Ttl::ALL.into_iter().rfind(affordable) else { return Ok(false) };
        let extension = self.stage_extension(stored, Some(ttl)).await?;

        let mut tx = self.db.begin_for(owner).await?;
        let (at, amount) = (self.clock.now(), prices.price(ttl, entry.size));
        let fee = Posting { owner, golem: Some(entry.golem), amount, reference: &extension.reference(), at };
        // Another sweeper, or the owner, may have extended or deleted it during the copy.
        let current = entries::find(&mut tx, owner, entry.id, at).await?;
        tx.mark().await?;
        let paid = current.is_some_and(|current| current.entry.expires_at == entry.expires_at)
            && (!limited || allowance::spend(&mut tx, owner, entry.golem, amount, at).await?)
            && ledger::charge(&mut tx, "vault_renewal", ledger::Pot::Revenue, &fee).await?;
        if paid {
            extension.apply(&mut tx, owner, at).await?;
        } else {
            tx.undo_to_mark().await?;
            extension.abandon(&mut tx, at).await?;
        }
        tx.commit().await?;
        Ok(paid)
    }
}
