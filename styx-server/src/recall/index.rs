//! Indexing entries. It writes the database alone, so it succeeds while the vector store is away.

use std::collections::HashSet;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{AboutEntry, Code, Embedding, IndexEntry, IndexedBatch, IndexedEntry},
    grimoire::{Kind, Provenance},
    ids::{Bytes32, EntryId, GolemId, OwnerId},
    limits::{MAX_BATCH_ENTRIES, MAX_IMPORT_LINE_BYTES},
    pricing::{RecallPrices, Ttl},
    time::Timestamp,
};
use shared_search::index::pack;

use super::{
    Recall,
    activity::{self, Counts},
    entries::{self, Editor, Record, holder},
};
use crate::{
    backends::db::{Tx, sql},
    http::{ApiError, ApiResult},
    identity::{self, Golem},
    payments::{Order, Price, Work, json_reply},
    vault,
};

/// A hash in hex.
const MAX_REVISION_BYTES: usize = 66;

pub struct IndexOrder {
    recall: Recall,
    author: Option<Golem>,
    entries: Vec<IndexEntry>,
    ttl: Option<Ttl>,
    is_single: bool,
}

fn check_entry(entry: &IndexEntry) -> ApiResult<()> {
    entry.knowledge.validate().map_err(ApiError::invalid)?;
    if entry
        .about
        .revision
        .as_ref()
        .is_some_and(|revision| revision.len() > MAX_REVISION_BYTES || revision.contains('\0'))
    {
        return Err(ApiError::invalid(format!("a revision is text of up to {MAX_REVISION_BYTES} bytes")));
    }
    if matches!(entry.about.provenance, Some(Provenance::Clade | Provenance::Predecessor)) {
        return Err(ApiError::invalid(
            "that provenance is worked out on reading; give how it was first come by, and `generations`",
        ));
    }
    if json_reply(&entry.knowledge)?.len() > MAX_IMPORT_LINE_BYTES {
        return Err(ApiError::new(
            Code::TooLarge,
            format!("it is over the limit of {MAX_IMPORT_LINE_BYTES} bytes"),
        ));
    }
    Ok(())
}

impl IndexOrder {
    pub(super) fn new(
        recall: Recall,
        author: Option<Golem>,
        mut entries: Vec<IndexEntry>,
        ttl: Option<Ttl>,
        is_single: bool,
    ) -> ApiResult<Self> {
        if !(1..=MAX_BATCH_ENTRIES).contains(&entries.len()) {
            return Err(ApiError::invalid(format!(
                "a batch has 1 to {MAX_BATCH_ENTRIES} entries, not {}",
                entries.len()
            )));
        }
        let mut ids = HashSet::new();
        for (place, entry) in entries.iter_mut().enumerate() {
            let id = *entry
                .about
                .id
                .get_or_insert(EntryId::derived_from(json_reply(&entry.knowledge)?.as_bytes()));
            let checked = check_entry(entry).and_then(|()| {
                ids.insert(id).then_some(()).ok_or_else(|| ApiError::invalid("it stands twice"))
            });
            checked.map_err(|error| {
                if is_single {
                    error
                } else {
                    ApiError::new(error.code, format!("entries[{place}]: {}", error.detail))
                }
            })?;
        }
        Ok(Self { recall, author, entries, ttl, is_single })
    }

    async fn check_embedding(&self, Embedding { model, vector }: &Embedding) -> ApiResult<()> {
        let given = format!("the vector is from {model:.100}, with {} dimensions", vector.len());
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
        Err(ApiError::invalid(match self.recall.models.at_hand().await.map(|ours| ours.space.clone()) {
            None => format!("{given}, and this index has no model; leave `embedding` out"),
            Some(ours) if (&ours.model, ours.dimensions) != (model, vector.len()) => format!(
                "{given}, and this index has {}, with {}; leave `embedding` out",
                ours.model, ours.dimensions
            ),
            Some(_) if !(0.99..=1.01).contains(&length) => {
                format!("the vector's length is {length}, and must be 1")
            }
            Some(_) => return Ok(()),
        }))
    }
}

#[async_trait]
impl Order for IndexOrder {
    type Work = Indexing;

    const KIND: &'static str = "index";
    const DESCRIPTION: &'static str = "Put entries in the Styx searchable index";

    fn prices(&self) -> Vec<Price> {
        Price::only(self.recall.prices.of_batch(self.entries.len() as u64))
    }

    async fn check(&mut self, _funded: bool) -> ApiResult<()> {
        for embedding in self.entries.iter().filter_map(|entry| entry.about.embedding.as_ref()) {
            self.check_embedding(embedding).await?;
        }
        Ok(())
    }

    async fn stage(&mut self, _choice: usize) -> ApiResult<Indexing> {
        Ok(Indexing {
            golem: self.author.ok_or_else(identity::not_signed_in)?.id(),
            entries: self.entries.clone(),
            ttl: self.ttl,
            is_single: self.is_single,
            is_free: self.recall.prices == RecallPrices::FREE,
            quota: self.recall.vault.limits.index_bytes,
        })
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        Ok(Bytes32::sha256(json_reply(&(&self.entries, self.ttl, self.is_single))?))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Indexing {
    golem: GolemId,
    entries: Vec<IndexEntry>,
    ttl: Option<Ttl>,
    is_single: bool,
    /// Then nothing expires unless it is told to.
    is_free: bool,
    /// The owner's, in bytes.
    quota: u64,
}

impl Indexing {
    async fn put(
        &self,
        editor: &mut Editor<'_>,
        entry: &IndexEntry,
        linked: bool,
        now: Timestamp,
        counts: &mut Counts,
    ) -> ApiResult<IndexedEntry> {
        let IndexEntry { mut knowledge, about } = entry.clone();
        let AboutEntry {
            id,
            provenance,
            generations,
            bloodstain,
            confirmations,
            contradictions,
            revision,
            embedding,
        } = about;
        let id = id.ok_or_else(|| ApiError::invalid("an entry has no id"))?;
        let old_json = editor.find(id).await?;
        let old: Option<Record> =
            old_json.as_deref().map(serde_json::from_str).transpose().map_err(anyhow::Error::from)?;
        knowledge.promote();
        knowledge.created_at =
            knowledge.created_at.or(old.as_ref().and_then(|old| old.knowledge.created_at)).or(Some(now));
        let is_reworded = old.as_ref().is_some_and(|old| old.knowledge.content != knowledge.content);
        if is_reworded || embedding.is_some() {
            editor.drop_vectors(id).await?;
        }
        let before = old.as_ref().map_or((0, 0), |old| (old.confirmations, old.contradictions));
        counts.add("indexed", 1);
        counts.add("validated", confirmations.saturating_sub(before.0).into());
        counts.add("contradicted", contradictions.saturating_sub(before.1).into());

        let (promoted, is_legacy) =
            (knowledge.is_shared(), bloodstain || knowledge.kind == Kind::DeathReflection);
        let default = if is_legacy { Ttl::Year } else { Ttl::Quarter };
        let expiry = self.ttl.or((!self.is_free).then_some(default)).map(|ttl| now + ttl.duration());
        let record = Record {
            knowledge,
            bloodstain,
            confirmations,
            contradictions,
            indexed_at: old.map_or(now, |old| old.indexed_at),
        };
        let position = editor.save(id, old_json.as_deref(), Some(json_reply(&record)?)).await?;
        if let Some(Embedding { model, vector }) = embedding {
            entries::save_vectors(editor.tx, editor.owner, (id, position), &model, pack(&[vector])).await?;
        }
        let (expires_at, clade_expires_at) = (expiry.filter(|_| !linked), expiry.filter(|_| promoted));
        for (golem, linked, expires_at) in
            [(Some(self.golem), linked, expires_at), (None, false, clade_expires_at)]
        {
            if golem.is_none() && !promoted {
                // Copies share their text, so the clade's would show what is now kept from it.
                sql("DELETE FROM search_copies WHERE owner = $1 AND id = $2 AND golem = ''")
                    .bind(editor.owner)
                    .bind(id)
                    .run(editor.tx)
                    .await?;
                continue;
            }
            sql("INSERT INTO search_copies (owner, id, golem, position, provenance, generations, revision, promoted, linked, expires_at)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (owner, id, golem)
                 DO UPDATE SET position = $4, provenance = $5, generations = $6, revision = $7, promoted = $8, linked = $9, expires_at = $10")
                .bind(editor.owner).bind(id).bind(holder(golem)).bind(position).bind(provenance.unwrap_or(Provenance::Own)).bind(generations)
                .bind(revision.clone()).bind(promoted).bind(linked).bind(expires_at).run(editor.tx).await?;
        }
        Ok(IndexedEntry { id, linked, expires_at, promoted, clade_expires_at })
    }
}

#[async_trait]
impl Work for Indexing {
    fn reference(&self) -> String {
        format!("{} entries", self.entries.len())
    }

    async fn apply(&self, tx: &mut Tx, owner: OwnerId, now: Timestamp) -> ApiResult<String> {
        identity::check_member(tx, owner, self.golem).await?;
        let linked =
            self.ttl.is_none() && vault::backed_up(&mut *tx, owner, now).await?.contains(&self.golem);
        let (mut editor, mut items, mut counts) =
            (Editor::begin(tx, owner).await?, Vec::new(), Counts::default());
        let before = editor.bytes;
        for entry in &self.entries {
            items.push(self.put(&mut editor, entry, linked, now, &mut counts).await?);
        }
        if editor.bytes > self.quota.max(before) {
            let why = format!(
                "the owner's index would have {} bytes, over its quota of {}; forget entries, or ask the operator",
                editor.bytes, self.quota
            );
            return Err(ApiError::new(Code::StorageQuota, why));
        }
        editor.finish(now).await?;
        activity::record(tx, owner, Some(self.golem), &counts, now).await?;
        if self.is_single { json_reply(&items[0]) } else { json_reply(&IndexedBatch { items }) }
    }
}
