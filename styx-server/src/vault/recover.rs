//! After a restore: the blob store has moved on since the dump. A sealed object says whose it is and is signed,
//! so a blob that the database has lost can be an entry again.

use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use shared_proto::{
    api::VaultEntry,
    ids::{Bytes32, OwnerId},
    pricing::{GRACE, Ttl, VaultPrices},
    sealed::{HEADER_BYTES, Header, ObjectType, SignatureCheck},
    time::Timestamp,
};

use super::{
    Vault,
    entries::{self, Stored, select_entries},
    loose,
    remove::remove,
    tiers::KEPT,
    write::new_entry,
};
use crate::{
    audit_log::{Actor, Deed},
    backends::{blobs::StoreFailed, db::Tx},
    identity,
};

/// A whole object, signed by the golem that it names.
struct Found {
    key: String,
    header: Header,
    size: u64,
    sha256: Bytes32,
}

impl Vault {
    /// Deals with each blob that belongs to nothing, and describes what it did.
    pub async fn recover(&self) -> Result<Vec<String>> {
        let (mut found, mut done) = (Vec::new(), Vec::new());
        for key in self.stray_blobs().await? {
            match self.inspect(&key).await? {
                Some(object) => found.push(object),
                None => {
                    let mut tx = self.db.begin().await?;
                    done.push(self.let_go(&mut tx, OwnerId([0; 20]), &key, "is no whole object").await?);
                    tx.commit().await?;
                }
            }
        }
        // The dump may have been taken during an upload or an extension that was finished afterwards.
        // One whose payment is still open is that payment's to finish or give up.
        let (staged, open) = (loose::staged(&self.db).await?, self.gate.open_work().await?);
        for key in staged.iter().filter(|key| !open.iter().any(|work| work.contains(*key))) {
            found.extend(self.inspect(key).await?);
        }
        found.sort_by_key(|object| object.header.sequence);
        for object in found {
            let mut tx = self.db.begin_for(object.header.owner).await?;
            if loose::take(&mut tx, &object.key).await?
                || super::audit::is_stray(&mut tx, &object.key).await?
            {
                done.push(self.take_in(&mut tx, object).await?);
            }
            tx.commit().await?;
        }
        Ok(done)
    }

    async fn inspect(&self, key: &str) -> Result<Option<Found>> {
        let Some(mut chunks) = self.blobs.get(key).await? else { return Ok(None) };
        let (mut start, mut check, mut size) = (Vec::new(), SignatureCheck::default(), 0);
        while let Some(chunk) = chunks.try_next().await.context(StoreFailed)? {
            start.extend(chunk.iter().take(HEADER_BYTES - start.len()));
            check.update(&chunk);
            size += chunk.len() as u64;
        }
        let header = Header::parse(&start).ok().filter(|header| check.verify(header.golem).is_ok());
        Ok(header.map(|header| Found { key: key.into(), header, size, sha256: check.sha256() }))
    }

    /// It stays for the grace period, in case a newer dump turns up.
    async fn let_go(&self, tx: &mut Tx, owner: OwnerId, key: &str, why: &str) -> Result<String> {
        let remove_at = self.clock.now() + GRACE;
        loose::discard(tx, owner, key, 0, remove_at).await?;
        Ok(format!("the blob {key} {why}, and will be removed on {}", remove_at.day()))
    }

    async fn take_in(&self, tx: &mut Tx, Found { key, header, size, sha256 }: Found) -> Result<String> {
        let (Header { owner, id, .. }, now) = (header.clone(), self.clock.now());
        match entries::find(&mut *tx, owner, id, now).await? {
            // It was extended, by a time that is lost.
            Some(Stored { blob_key: Some(old), entry, position, .. })
                if entry.sha256 == sha256 && key.starts_with(KEPT) =>
            {
                loose::discard(tx, owner, &old, size, now).await?;
                let expires_at = entry.expires_at.map(|expiry| expiry.max(now) + Ttl::Month.duration());
                let entry = VaultEntry { expires_at, ..entry };
                entries::save_extension(tx, &Stored { owner, position, blob_key: Some(key), entry }).await?;
                Ok(format!("entry {id} of {owner} has its extended blob again, and 30 more days"))
            }
            Some(_) => self.let_go(tx, owner, &key, &format!("is another copy of entry {id}")).await,
            None if identity::knows_author(&mut *tx, &header).await? => {
                let (ttl, expires_at) = self.terms_of(&key, &header, now);
                let entry = VaultEntry { expires_at, ..new_entry(&header, size, sha256, ttl, now) };
                entries::insert(tx, owner, &entry, Some(key), None).await?;
                entries::put_later_ones_after(tx, owner, &entry).await?;
                if header.object_type == ObjectType::Testament {
                    identity::record_death(tx, &header, now).await?;
                }
                Deed { owner, actor: Actor::Operator, at: now }.record(tx, "entry_recovered", id).await?;
                Ok(format!("entry {id} of {owner} was recovered from its blob"))
            }
            None => {
                self.let_go(
                    tx,
                    owner,
                    &key,
                    &format!("is from a golem or a key of {owner} that the dump lacks"),
                )
                .await
            }
        }
    }

    /// The key's prefix gives the tier that was paid for. Its owner gets a week at least to notice.
    fn terms_of(&self, key: &str, header: &Header, now: Timestamp) -> (Option<Ttl>, Option<Timestamp>) {
        let tier = key.split_once('/').and_then(|(prefix, _)| prefix.parse().ok());
        let ttl = tier.or((self.prices != VaultPrices::FREE).then_some(header.object_type.default_ttl()));
        let expiry = |ttl: Ttl| (header.sealed_at.min(now) + ttl.duration()).max(now + Ttl::Week.duration());
        (ttl, ttl.map(expiry))
    }

    /// Deletes each entry that is marked as damaged and whose blob is gone, and says how many they were.
    pub async fn drop_lost(&self) -> Result<u64> {
        let mut dropped = 0;
        for row in select_entries!("WHERE damaged = 1 AND blob_key IS NOT NULL").all(&self.db).await? {
            let Stored { owner, blob_key, entry, .. } = Stored::read(&row, self.clock.now())?;
            if self.blobs.get(blob_key.as_deref().unwrap_or_default()).await?.is_none() {
                let mut tx = self.db.begin_for(owner).await?;
                let at = self.clock.now();
                if let Some(stored) =
                    entries::find(&mut tx, owner, entry.id, at).await?.filter(|now| now.blob_key == blob_key)
                {
                    remove(&mut tx, &stored, Deed { owner, actor: Actor::Operator, at }).await?;
                    dropped += 1;
                }
                tx.commit().await?;
            }
        }
        Ok(dropped)
    }
}
