//! Holds entries and blobs against each other.

use anyhow::Result;
use shared_proto::api::Code;

use super::{
    REMOVE_JOB, Vault, WriteOrder,
    entries::{Stored, select_entries},
    tiers,
};
use crate::{
    backends::db::{Target, sql},
    payments::Order,
};

const BATCH: u32 = 200;

#[derive(Default)]
pub struct Findings {
    pub entries: u64,
    pub bytes: u64,
    pub faults: Vec<String>,
}

impl Vault {
    /// Reads every entry whole, and so also sets or clears its mark of damage.
    pub async fn audit(&self) -> Result<Findings> {
        let mut findings = Findings::default();
        let mut after = (String::new(), 0);
        loop {
            let page =
                select_entries!("WHERE (owner, position) > ($1, $2) ORDER BY owner, position LIMIT $3");
            let rows = page.bind(&*after.0).bind(after.1).bind(BATCH).all(&self.db).await?;
            if rows.is_empty() {
                break;
            }
            for row in rows {
                let stored = Stored::read(&row, self.clock.now())?;
                after = (stored.owner.to_string(), stored.position);
                findings.entries += 1;
                findings.bytes += stored.entry.size;
                let place = stored.blob_key.clone().unwrap_or_else(|| "in its row".into());
                match self.read_through(stored).await {
                    Err(error) if error.code == Code::BlobDamaged => {
                        findings.faults.push(format!("{} ({place}, of owner {})", error.detail, after.0));
                    }
                    Err(error) if error.code != Code::NotFound => return Err(error.into()),
                    _ => {}
                }
            }
        }
        self.find_strays(&mut findings.faults).await?;
        // An id may be written again after it was deleted, so only fees since the entry was made count.
        let twice = sql("SELECT e.id FROM vault_entries e JOIN ledger l ON l.owner = e.owner AND l.reference = e.id
                         WHERE l.kind = $1 AND l.at >= e.created_at GROUP BY e.owner, e.id HAVING COUNT(*) > 1");
        for row in twice.bind(WriteOrder::KIND).all(&self.db).await? {
            findings
                .faults
                .push(format!("the write of entry {} was charged twice", row.get::<String>("id")?));
        }
        Ok(findings)
    }

    pub(super) async fn stray_blobs(&self) -> Result<Vec<String>> {
        let mut strays = Vec::new();
        for prefix in tiers::prefixes() {
            for key in self.blobs.keys(&prefix).await? {
                // It may have been removed, properly, since it was listed.
                if is_stray(&self.db, &key).await? && self.blobs.get(&key).await?.is_some() {
                    strays.push(key);
                }
            }
        }
        Ok(strays)
    }

    async fn find_strays(&self, faults: &mut Vec<String>) -> Result<()> {
        faults.extend(
            self.stray_blobs().await?.iter().map(|key| format!("the blob {key} belongs to no entry")),
        );
        let miscounted = sql(
            "SELECT owner FROM (SELECT owner, stored AS size FROM usage
             UNION ALL SELECT owner, -size FROM vault_entries) AS sizes GROUP BY owner HAVING SUM(size) <> 0",
        );
        for row in miscounted.all(&self.db).await? {
            faults.push(format!(
                "the storage counted for {} is not that of its entries",
                row.get::<String>("owner")?
            ));
        }
        let unattended = sql("SELECT blob_key FROM loose_blobs WHERE NOT EXISTS
                              (SELECT 1 FROM jobs WHERE kind = $1 AND key = blob_key)");
        for row in unattended.bind(REMOVE_JOB).all(&self.db).await? {
            faults.push(format!("the loose blob {} has no job to remove it", row.get::<String>("blob_key")?));
        }
        Ok(())
    }
}

pub(super) async fn is_stray(on: impl Into<Target<'_>>, key: &str) -> Result<bool> {
    let known = sql("SELECT blob_key FROM vault_entries WHERE blob_key = $1
         UNION ALL SELECT blob_key FROM loose_blobs WHERE blob_key = $1");
    Ok(known.bind(key).optional(on).await?.is_none())
}
