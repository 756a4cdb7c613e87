//! Embedding what was indexed, and keeping the vector store in step with the database.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::Namespace,
    ids::{EntryId, OwnerId},
};
use shared_search::index::{pack, unpack};

use super::{
    Recall,
    entries::{self, Copy, Record},
    models::Model,
};
use crate::{
    backends::{
        db::{Json, sql},
        search::{Changes, Document, Facets, SearchFailed, Tenant},
    },
    jobs::{self, Next},
};

pub const FOLLOW_JOB: &str = "follow_index";
/// How long a job embeds before it lets others run.
const SLICE: Duration = Duration::from_secs(5);
/// Rows that are read at once: to embed, and to feed the store.
const EMBED_ROWS: u32 = 64;
const FEED_ROWS: u32 = 256;
/// In bytes of JSON and vectors: the most that the store is fed at once, unless one entry has more.
const FEED_BYTES: usize = 1 << 20;

/// In bytes of text: how much is embedded at once.
#[derive(Clone, Copy)]
pub enum Effort {
    /// What a query can wait for: an entry or two that was indexed just now.
    Slight = 4 << 10,
    /// At least one entry, whatever its size.
    Full = 32 << 10,
}

/// Where an owner's index stands in the database, or how far a store has followed it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// The database's incarnation, and the index's generation.
    history: String,
    head: u64,
    /// Up to this position, entries have their vectors.
    pub embedded: u64,
}

impl Mark {
    pub fn is_embedded(&self) -> bool {
        self.embedded >= self.head
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Chore {
    Embedding,
    Feeding,
}

/// In this process, one task at a time does each chore for an owner.
#[derive(Default)]
pub struct Turns(Mutex<HashMap<(OwnerId, Chore), Weak<Turn>>>);

type Turn = tokio::sync::Mutex<()>;

impl Turns {
    fn of(&self, owner: OwnerId, chore: Chore) -> Arc<Turn> {
        let mut turns = self.0.lock().expect("nothing panics under this lock");
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(&(owner, chore)).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert((owner, chore), Arc::downgrade(&turn));
        turn
    }
}

pub fn tenant(owner: OwnerId, model: Option<&Arc<Model>>) -> Tenant {
    Tenant { owner, space: model.map(|model| model.space.clone()) }
}

impl Recall {
    /// `None` if the owner has never indexed anything.
    pub(super) async fn head(&self, Tenant { owner, space }: &Tenant) -> Result<Option<Mark>> {
        let select = sql("SELECT (SELECT value FROM meta WHERE key = 'incarnation') || generation AS history, head,
                                 COALESCE((SELECT done FROM search_models WHERE owner = $1 AND model = $2), 0) AS done
                          FROM search_owners WHERE owner = $1");
        let row = select
            .bind(*owner)
            .bind(space.as_ref().map(|space| space.model.clone()))
            .optional(&self.db)
            .await?;
        row.map(|row| {
            Ok(Mark { history: row.get("history")?, head: row.get("head")?, embedded: row.get("done")? })
        })
        .transpose()
    }

    /// For a request: embeds a little of what is due, unless a job is at it, and leaves the rest to one.
    pub(super) async fn embed_some(&self, owner: OwnerId, model: &Arc<Model>, effort: Effort) -> Result<()> {
        let turn = self.turns.of(owner, Chore::Embedding);
        // What was indexed just now takes its job a moment, and is worth the wait.
        let Ok(_turn) = tokio::time::timeout(Duration::from_millis(250), turn.lock()).await else {
            return Ok(());
        };
        let is_done = self.embed(owner, model, effort).await.unwrap_or_else(|error| {
            tracing::warn!("could not embed entries: {error:#}");
            false
        });
        if !is_done {
            let mut tx = self.db.begin().await?;
            jobs::start_if_missing(&mut tx, FOLLOW_JOB, &owner.to_string(), self.clock.now()).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Embeds the next entries, and says whether they were the last.
    async fn embed(&self, owner: OwnerId, model: &Arc<Model>, effort: Effort) -> Result<bool> {
        let name = &*model.space.model;
        let select = sql("SELECT e.id, e.position, CASE WHEN v.id IS NULL THEN e.record END AS record
                          FROM search_entries e LEFT JOIN search_vectors v ON v.owner = e.owner AND v.id = e.id AND v.model = $2
                          WHERE e.owner = $1 AND e.position > COALESCE((SELECT done FROM search_models WHERE owner = $1 AND model = $2), 0)
                          ORDER BY e.position LIMIT $3");
        let rows = select.bind(owner).bind(name).bind(EMBED_ROWS).all(&self.db).await?;
        let (mut places, mut texts, mut bytes, mut done, mut is_last) =
            (Vec::new(), Vec::new(), 0, None, rows.len() < EMBED_ROWS as usize);
        for row in rows {
            let position: u64 = row.get("position")?;
            if let Some(Json::<Record>(record)) = row.maybe("record")? {
                bytes += record.knowledge.content.len();
                if bytes > effort as usize && (!texts.is_empty() || matches!(effort, Effort::Slight)) {
                    is_last = false;
                    break;
                }
                places.push((row.get::<EntryId>("id")?, position));
                texts.push(record.knowledge.content);
            }
            done = Some(position);
        }
        let Some(done) = done else { return Ok(is_last) };
        let vectors = model.clone().entries(texts).await?;
        let mut tx = self.db.begin_for(owner).await?;
        for (place, chunks) in places.into_iter().zip(vectors) {
            entries::save_vectors(&mut tx, owner, place, name, pack(&chunks)).await?;
        }
        let advance = sql("INSERT INTO search_models (owner, model, done) SELECT owner, $2, $3 FROM search_owners WHERE owner = $1 AND head >= $3
                           ON CONFLICT (owner, model) DO UPDATE SET done = $3 WHERE search_models.done < $3");
        advance.bind(owner).bind(name).bind(done).run(&mut tx).await?;
        tx.commit().await.map(|()| is_last)
    }

    /// How far the store has followed.
    pub(super) async fn stores_mark(&self, tenant: &Tenant) -> Result<Option<Mark>> {
        Ok(self.store.mark(tenant).await?.and_then(|mark| serde_json::from_str(&mark).ok()))
    }

    /// Feeds the store until it has all that was committed before the call. It gives up after `patience`.
    pub(super) async fn feed(&self, tenant: &Tenant, patience: Duration) -> Result<()> {
        let (turn, began) = (self.turns.of(tenant.owner, Chore::Feeding), Instant::now());
        let _turn = turn.lock().await;
        // In this order, so that another server's feeding cannot put the store ahead of the goal.
        let mark = self.stores_mark(tenant).await?;
        let Some(goal) = self.head(tenant).await? else { return self.store.erase(tenant.owner).await };
        let mut mark = match mark.filter(|mark| {
            mark.history == goal.history && mark.head <= goal.head && mark.embedded <= goal.embedded
        }) {
            Some(mark) => mark,
            None => {
                self.store.clear(tenant).await?;
                Mark { head: 0, embedded: 0, ..goal.clone() }
            }
        };
        while mark != goal {
            if began.elapsed() > patience {
                return Err(anyhow!("it is still catching up").context(SearchFailed));
            }
            // An entry that was fed before it was embedded is fed again.
            let with_vectors = mark.embedded < goal.embedded;
            let (from, to) =
                if with_vectors { (mark.embedded, goal.embedded) } else { (mark.head, goal.head) };
            let (mut changes, reached) = self.changes(tenant, from, to).await?;
            mark.head = mark.head.max(reached);
            if with_vectors {
                mark.embedded = reached;
            }
            changes.mark = serde_json::to_string(&mark)?;
            self.store.apply(tenant, changes).await?;
        }
        Ok(())
    }

    /// The first of the changes between two positions, and the position that they reach.
    async fn changes(&self, Tenant { owner, space }: &Tenant, from: u64, to: u64) -> Result<(Changes, u64)> {
        let select = sql("SELECT e.id, e.position, e.record, v.chunks
                          FROM search_entries e LEFT JOIN search_vectors v ON v.owner = e.owner AND v.id = e.id AND v.model = $2
                          WHERE e.owner = $1 AND e.position > $3 AND e.position <= $4 ORDER BY e.position LIMIT $5");
        let model = space.as_ref().map(|space| space.model.clone());
        let rows = select.bind(*owner).bind(model).bind(from).bind(to).bind(FEED_ROWS).all(&self.db).await?;
        let (mut changes, mut bytes, mut reached) = (Changes::default(), 0, to);
        let Some(last) = rows.last() else { return Ok((changes, to)) };
        let select =
            sql("SELECT c.* FROM search_entries e JOIN search_copies c ON c.owner = e.owner AND c.id = e.id
                          WHERE e.owner = $1 AND e.position > $2 AND e.position <= $3");
        let mut namespaces = HashMap::<EntryId, Vec<Namespace>>::new();
        for row in select.bind(*owner).bind(from).bind(last.get::<u64>("position")?).all(&self.db).await? {
            namespaces.entry(row.get("id")?).or_default().push(Copy::read(&row)?.namespace());
        }
        for row in rows.iter() {
            if bytes > FEED_BYTES {
                break;
            }
            let id = row.get("id")?;
            reached = row.get("position")?;
            let Some(json) = row.maybe::<String>("record")? else {
                changes.removed.push(id);
                continue;
            };
            bytes += json.len();
            let Record { knowledge, .. } = serde_json::from_str(&json)?;
            let chunks = row.maybe::<Vec<u8>>("chunks")?.zip(space.as_ref());
            bytes += chunks.as_ref().map_or(0, |(chunks, _)| chunks.len());
            changes.put.push(Document {
                id,
                texts: knowledge.texts().into_iter().map(String::from).collect(),
                facets: Facets::of(&knowledge, namespaces.get(&id).map_or(&[], Vec::as_slice)),
                vectors: chunks.map(|(chunks, space)| unpack(&chunks, space.dimensions)).unwrap_or_default(),
            });
        }
        Ok((changes, reached))
    }

    pub async fn run_follow_job(&self, owner: &str) -> Result<Next> {
        let (owner, began): (OwnerId, _) = (owner.parse().context("the job's key")?, Instant::now());
        let model = self.models.at_hand().await;
        let (tenant, mut embedded) = (tenant(owner, model.as_ref()), Ok(model.is_none()));
        while let (Some(model), Ok(false)) = (&model, &embedded)
            && began.elapsed() < SLICE
        {
            let turn = self.turns.of(owner, Chore::Embedding);
            let _turn = turn.lock().await;
            embedded = self.embed(owner, model, Effort::Full).await;
        }
        if self.store.lasts() || self.store.mark(&tenant).await?.is_some() {
            self.feed(&tenant, Duration::MAX).await?;
        }
        Ok(if embedded? { Next::Done } else { Next::Again(Duration::ZERO) })
    }
}
