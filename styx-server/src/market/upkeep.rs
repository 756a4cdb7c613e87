//! The marketplace's part in sweeping, auditing, squaring after a restore, and erasing an account.

use anyhow::Result;
use shared_proto::{api::Code, ids::OwnerId, pricing::GRACE, time::Timestamp};

use super::{
    BOND_JOB, ESCROW_JOB, Market,
    artifacts::PREFIX,
    bonds,
    listings::{Stored, wordless},
    quotes, sell,
};
use crate::{
    backends::db::{Json, Tx, sql},
    jobs,
    vault::loose,
};

const BATCH: u32 = 200;

/// Each check is one statement, so that it sees one moment even on a busy server. It selects `id`s at fault.
const CHECKS: &[(&str, &str)] = &[
    (
        "has ledger rows that are not those of its price, commission and state",
        "SELECT id FROM (
             SELECT id, 'purchase' AS kind, price AS amount FROM purchases
             UNION ALL SELECT id, 'sale', price - commission FROM purchases WHERE state = 'paid'
             UNION ALL SELECT id, 'commission', commission FROM purchases WHERE state = 'paid'
             UNION ALL SELECT id, 'refund', price FROM purchases WHERE state = 'refunded'
             UNION ALL SELECT reference, kind, -amount FROM ledger WHERE kind IN ('purchase', 'sale', 'commission', 'refund')
         ) AS entries GROUP BY id, kind HAVING SUM(amount) <> 0",
    ),
    (
        "has a dispute whose ledger rows are not those of its fee and ruling",
        "SELECT id FROM (
             SELECT purchase AS id, 'dispute' AS kind, fee AS amount FROM disputes
             UNION ALL SELECT purchase, 'dispute_fee', fee FROM disputes WHERE state = 'rejected'
             UNION ALL SELECT purchase, 'dispute_refund', fee FROM disputes WHERE state IN ('upheld', 'void')
             UNION ALL SELECT purchase, 'slash', slashed FROM disputes
             UNION ALL SELECT reference, kind, -amount FROM ledger WHERE kind IN ('dispute', 'dispute_fee', 'dispute_refund', 'slash')
         ) AS entries GROUP BY id, kind HAVING SUM(amount) <> 0",
    ),
];

/// Delists what the owner sells, takes the words out, and gives its bond back. Its buyers keep their access for a
/// while, or are refunded if they wait for a key. Its record stays, since the address does.
pub async fn erase(tx: &mut Tx, owner: OwnerId, now: Timestamp) -> Result<()> {
    let stranded =
        sql("UPDATE purchases SET due_at = $2 WHERE seller = $1 AND state = 'awaiting_key' RETURNING id");
    for row in stranded.bind(owner).bind(now).all(&mut *tx).await? {
        jobs::start(tx, ESCROW_JOB, &row.get::<String>("id")?, now).await?;
    }
    bonds::release(tx, owner, now).await?;
    let rows = sql("UPDATE listings SET state = state WHERE owner = $1 RETURNING *")
        .bind(owner)
        .all(&mut *tx)
        .await?;
    let listings = rows.iter().map(Stored::read).collect::<Result<Vec<_>>>()?;
    for Stored { id, terms, .. } in listings.clone() {
        sql("UPDATE listings SET terms = $2, golem = NULL, promised = (
                 SELECT COALESCE(listings.promised, listings.terms) FROM purchases
                 WHERE listing = $1 AND closed_at IS NULL LIMIT 1
             ) WHERE id = $1")
        .bind(id)
        .bind(Json(wordless(terms)))
        .run(tx)
        .await?;
        sql("DELETE FROM listing_vectors WHERE listing = $1").bind(id).run(tx).await?;
    }
    sell::end(tx, &listings, None, now).await.map(drop)
}

impl Market {
    pub async fn sweep(&self) -> Result<()> {
        quotes::purge(&self.db, self.clock.now()).await?;
        self.embed_the_rest().await?;
        if self.config.reputation_registry.is_none() {
            return Ok(());
        }
        for row in sql("SELECT DISTINCT owner FROM listings WHERE state = 'listed'").all(&self.db).await? {
            if let Err(error) = self.reputations.refresh(row.get("owner")?).await {
                tracing::warn!("sellers' ERC-8004 scores were not read: {error:#}");
                break;
            }
        }
        Ok(())
    }

    /// Describes each purchase whose money is not where it should be.
    pub async fn audit_money(&self) -> Result<Vec<String>> {
        let unattended = sql(
            "SELECT id FROM purchases p WHERE closed_at IS NULL AND NOT EXISTS (SELECT 1 FROM jobs WHERE kind = $1 AND key = p.id)",
        );
        let mut checks = vec![("is open, and no job will close it", unattended.bind(ESCROW_JOB))];
        checks.extend(CHECKS.iter().map(|(fault, check)| (*fault, sql(check))));
        let mut faults = Vec::new();
        for (fault, check) in checks {
            for row in check.all(&self.db).await? {
                faults.push(format!("purchase {} {fault}", row.get::<String>("id")?));
            }
        }
        let stuck = sql(
            "SELECT owner FROM bonds b WHERE released_at IS NOT NULL AND NOT EXISTS (SELECT 1 FROM jobs WHERE kind = $1 AND key = b.owner)",
        );
        for row in stuck.bind(BOND_JOB).all(&self.db).await? {
            faults.push(format!(
                "the bond of {} was released, and no job will return it",
                row.get::<String>("owner")?
            ));
        }
        Ok(faults)
    }

    /// Reads every artifact that anyone is owed, and describes each fault.
    pub async fn audit_artifacts(&self) -> Result<Vec<String>> {
        let (mut faults, mut after) = (Vec::new(), 0);
        loop {
            let page = sql(
                "SELECT * FROM listings WHERE place > $1 AND blob_key IS NOT NULL AND state <> 'taken_down' ORDER BY place LIMIT $2",
            );
            let rows = page.bind(after).bind(BATCH).all(&self.db).await?;
            for listing in rows.iter().map(Stored::read) {
                let listing = listing?;
                after = listing.place;
                match async { self.read(&listing, false).await?.skip().await }.await {
                    Err(error) if error.code != Code::BlobDamaged => return Err(error.into()),
                    // It may have been removed, properly, since it was listed.
                    Err(error) if super::listings::get(&self.db, listing.id).await?.blob_key.is_some() => {
                        faults.push(format!(
                            "{}; `admin take-down` ends it, and refunds what is in escrow",
                            error.detail
                        ))
                    }
                    _ => {}
                }
            }
            if rows.is_empty() {
                break;
            }
        }
        faults.extend(
            self.stray_blobs().await?.iter().map(|key| format!("the blob {key} belongs to no listing")),
        );
        Ok(faults)
    }

    async fn stray_blobs(&self) -> Result<Vec<String>> {
        let mut strays = Vec::new();
        for key in self.vault.blobs.keys(PREFIX).await? {
            let known = sql(
                "SELECT blob_key FROM listings WHERE blob_key = $1 UNION ALL SELECT blob_key FROM loose_blobs WHERE blob_key = $1",
            );
            if known.bind(&*key).optional(&self.db).await?.is_none()
                && self.vault.blobs.get(&key).await?.is_some()
            {
                strays.push(key);
            }
        }
        Ok(strays)
    }

    /// After a restore: a blob alone says nothing of its listing. It stays a while, in case a newer dump turns up.
    pub async fn let_strays_go(&self) -> Result<Vec<String>> {
        let (mut done, remove_at) = (Vec::new(), self.clock.now() + GRACE);
        for key in self.stray_blobs().await? {
            let mut tx = self.db.begin().await?;
            loose::discard(&mut tx, OwnerId([0; 20]), &key, 0, remove_at).await?;
            tx.commit().await?;
            done.push(format!(
                "the blob {key} is of a listing that was lost, and will be removed on {}",
                remove_at.day()
            ));
        }
        Ok(done)
    }
}
