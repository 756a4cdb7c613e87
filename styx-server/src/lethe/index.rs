//! Lethe in the vector store: a tenant for each domain, with hashed terms and hidden vectors alone.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use shared_proto::{
    api::NoteState,
    grimoire::Knowledge,
    ids::{Bytes32, EntryId, OwnerId},
    lethe::{DomainKey, DomainName},
    time::Timestamp,
};
use shared_search::{index::pack, sap::Sap, tokeniser::Tokeniser};

use super::{Lethe, domains, entries::Stored};
use crate::{
    backends::{
        db::{Tx, sql},
        namespaces,
        search::{Changes, Document, Facets, SearchFailed, Space, Tenant},
    },
    jobs::{self, Next},
};

pub const INDEX_JOB: &str = "lethe_index";

const FEED_ROWS: u32 = 256;
const RESEAL_ROWS: u32 = 32;

/// Up to `$4` entries of the domain `$1` that are from before the epoch `$2`, or lack vectors from the model `$3`, if
/// there is one. Each part is a range of `lethe_entries_keys`, so no other entry is read.
const STALE: &str = "WITH held AS NOT MATERIALIZED
     (SELECT * FROM lethe_entries WHERE domain = $1 AND sealed IS NOT NULL AND state <> 'waiting')
     SELECT * FROM held WHERE epoch < $2
     UNION ALL SELECT * FROM held WHERE epoch = $2 AND COALESCE(model, '') < $3
     UNION ALL SELECT * FROM held WHERE epoch = $2 AND COALESCE(model, '') > $3
     LIMIT $4";

/// Locks the counter of changes until `tx` ends.
pub async fn next_position(tx: &mut Tx, domain: &DomainName) -> Result<u64> {
    let position = namespaces::advance(tx, "lethe").await?;
    sql("UPDATE lethe_domains SET position = $2 WHERE name = $1")
        .bind(domain.clone())
        .bind(position)
        .run(tx)
        .await?;
    Ok(position)
}

/// The position for an entry that changes in `tx`.
pub async fn announce(tx: &mut Tx, domain: &DomainName, now: Timestamp) -> Result<u64> {
    let position = next_position(tx, domain).await?;
    jobs::start(tx, INDEX_JOB, domain.as_str(), now).await.map(|()| position)
}

/// Its owner is a hash, to which nobody has the key.
pub fn tenant(domain: &DomainName, space: Option<&Space>) -> Tenant {
    let hash = Bytes32::sha256(format!("lethe:{domain}"));
    Tenant { owner: OwnerId(*hash.0.first_chunk().expect("a hash has 32 bytes")), space: space.cloned() }
}

/// Terms as the store is given them. Each looks like an address, which the tokeniser leaves whole.
pub fn blind<'a>(key: &DomainKey, terms: impl IntoIterator<Item = &'a String>) -> String {
    let key = key.for_terms();
    let hash =
        |term: &String| Bytes32::sha256([&key[..], term.as_bytes()].concat()).to_string()[..18].to_owned();
    terms.into_iter().map(hash).collect::<Vec<_>>().join(" ")
}

/// An entry's text and vectors under another epoch's key.
pub struct Resealed {
    epoch: u32,
    sealed: Vec<u8>,
    model: Option<String>,
    vectors: Option<Vec<u8>>,
}

impl Resealed {
    /// `false` if the entry has changed since it was read.
    pub async fn save(self, tx: &mut Tx, was: &Stored) -> Result<bool> {
        let update = sql(
            "UPDATE lethe_entries SET epoch = $3, sealed = $4, model = $5, vectors = $6 WHERE id = $1 AND sealed = $2",
        );
        let update = update.bind(was.id).bind(was.sealed.clone()).bind(self.epoch).bind(self.sealed);
        Ok(update.bind(self.model).bind(self.vectors).run(tx).await? == 1)
    }
}

impl Lethe {
    /// It embeds the text too, unless that was done or the model is away.
    pub(super) async fn reseal(&self, entry: &Stored, epoch: u32) -> Result<Resealed> {
        let keys = self.keys().await?;
        let (key, text) =
            (keys.domain(&entry.domain, epoch), entry.text(keys)?.context("the entry has ended")?);
        let (sap, sealed) = (Sap::new(key.for_vectors()), key.seal(&entry.id.0, &text));
        let unembedded = Resealed { epoch, sealed, model: None, vectors: None };
        let Some(model) = self.models.at_hand().await else { return Ok(unembedded) };
        let hidden: Vec<_> = if entry.model.as_ref() == Some(&model.space.model) {
            // They have their noise, and more at each rotation would wear them away.
            entry.units(keys, Some(&model.space)).iter().map(|unit| sap.scale(&sap.query(unit))).collect()
        } else {
            match model.clone().entries(vec![text]).await {
                Ok(units) => units.concat().iter().map(|unit| sap.hide(unit)).collect(),
                Err(error) => {
                    tracing::warn!("an entry of Lethe is found by keyword until the next sweep: {error:#}");
                    return Ok(unembedded);
                }
            }
        };
        Ok(Resealed { model: Some(model.space.model.clone()), vectors: Some(pack(&hidden)), ..unembedded })
    }

    /// Brings a domain's entries to its present key and the present model, and a store that lasts up to date.
    pub(super) async fn tend_index(&self, name: &DomainName) -> Result<Next> {
        let domain = self.domain(name).await?;
        if domain.position == 0 {
            return Ok(Next::Done);
        }
        let space = self.models.at_hand().await.map(|model| model.space.clone());
        let model = space.as_ref().map(|space| space.model.clone());
        let rows = sql(STALE)
            .bind(name.clone())
            .bind(domain.epoch)
            .bind(model.clone())
            .bind(RESEAL_ROWS)
            .all(&self.db)
            .await?;
        let mut has_moved = false;
        for entry in rows.iter().map(Stored::read) {
            let entry = entry?;
            let fresh = match entry.text(self.keys().await?) {
                Ok(_) => self.reseal(&entry, domain.epoch.max(entry.epoch)).await?,
                // `audit` names it. Marked as done, it does not hold up the rest.
                Err(_) => {
                    Resealed { epoch: domain.epoch, sealed: Vec::new(), model: model.clone(), vectors: None }
                }
            };
            if fresh.epoch == entry.epoch && fresh.model.is_none() {
                break;
            }
            let mut tx = self.db.begin().await?;
            let position = next_position(&mut tx, name).await?;
            if fresh.save(&mut tx, &entry).await? {
                let update = sql("UPDATE lethe_entries SET position = $2 WHERE id = $1");
                update.bind(entry.id).bind(position).run(&mut tx).await?;
                tx.commit().await?;
            }
            has_moved = true;
        }
        if has_moved {
            return Ok(Next::Again(Duration::ZERO));
        }
        if self.store.lasts() {
            self.feed(&domain, space.as_ref(), Duration::MAX).await?;
        }
        Ok(Next::Done)
    }

    /// Feeds the store until it has all that the domain had when it was read. It gives up after `patience`.
    pub(super) async fn feed(
        &self,
        domain: &domains::Stored,
        space: Option<&Space>,
        patience: Duration,
    ) -> Result<()> {
        let (tenant, keys, began) = (tenant(&domain.name, space), self.keys().await?, Instant::now());
        let history = format!("{}/{}/", namespaces::incarnation(&self.db).await?, domain.epoch);
        let behind = || anyhow!("it is still catching up").context(SearchFailed);
        let turn = self.feeding.lock().await.entry(domain.name.clone()).or_default().clone();
        let _turn = tokio::time::timeout(patience, turn.lock()).await.map_err(|_| behind())?;
        let mark = self.store.mark(&tenant).await?;
        let mut position = match mark.and_then(|mark| mark.strip_prefix(&history)?.parse().ok()) {
            Some(position) => position,
            None => self.store.clear(&tenant).await.map(|()| 0)?,
        };
        let (key, mut tokeniser) = (keys.domain(&domain.name, domain.epoch), Tokeniser::default());
        let sap = Sap::new(key.for_vectors());
        while position < domain.position {
            if began.elapsed() > patience {
                return Err(behind());
            }
            let select = sql(
                "SELECT * FROM lethe_entries WHERE domain = $1 AND position > $2 ORDER BY position LIMIT $3",
            );
            let rows = select.bind(domain.name.clone()).bind(position).bind(FEED_ROWS).all(&self.db).await?;
            position = rows.last().map_or(Ok(domain.position), |row| row.get("position"))?;
            let mut changes = Changes { mark: format!("{history}{position}"), ..Changes::default() };
            for entry in rows.iter().map(Stored::read) {
                let entry = entry?;
                // `audit` names one that is damaged, and it must not keep the rest from being found.
                let Some(text) =
                    entry.text(keys).ok().flatten().filter(|_| entry.state == NoteState::Published)
                else {
                    changes.removed.push(EntryId(entry.id.0));
                    continue;
                };
                let (repeats, _) = tokeniser.count(&[&text]);
                let terms =
                    repeats.iter().flat_map(|(term, count)| std::iter::repeat_n(term, *count as usize));
                changes.put.push(Document {
                    id: EntryId(entry.id.0),
                    texts: vec![blind(&key, terms)],
                    facets: Facets::of(&Knowledge::new(""), &[]),
                    vectors: entry.units(keys, space).iter().map(|unit| sap.query(unit)).collect(),
                });
            }
            self.store.apply(&tenant, changes).await?;
        }
        Ok(())
    }

    /// Makes each domain's index again from the database.
    pub async fn reindex(&self) -> Result<()> {
        for domain in self.domains().await?.iter().filter(|domain| domain.position > 0) {
            self.store.erase(tenant(&domain.name, None).owner).await?;
            while let Next::Again(_) = self.tend_index(&domain.name).await? {}
        }
        Ok(())
    }
}
