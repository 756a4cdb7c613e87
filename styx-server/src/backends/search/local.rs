//! The store of one process: the golem's own index, in memory, for each owner that has searched of late.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use anyhow::{Context, Result};
use async_trait::async_trait;
use shared_proto::ids::{EntryId, OwnerId};
use shared_search::index::{Candidate, Index};
use tokio::task::spawn_blocking;

use super::{Changes, Facets, Nominee, Search, SearchFailed, Space, Tenant, VectorStore};

/// As many as compete in a golem's own search.
const MAX_NOMINEES: usize = 1_000;
/// Past this many bytes of text and vectors, the owners that searched longest ago make room. An index takes a
/// few times as much memory.
const MAX_BYTES: usize = 128 << 20;
/// What an empty index counts as.
const BASE_BYTES: usize = 64 << 10;

struct Shelf {
    index: Index,
    /// With each document's bytes.
    facets: HashMap<EntryId, (Facets, usize)>,
    bytes: usize,
}

struct Slot {
    shelf: Arc<Mutex<Shelf>>,
    mark: Option<String>,
    bytes: usize,
    used_at: Instant,
}

#[derive(Default)]
pub struct Local(Mutex<HashMap<Tenant, Slot>>);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shelf {
    fn apply(&mut self, space: Option<&Space>, Changes { removed, put, .. }: Changes) -> Result<usize> {
        let (mut update, mut vectors) = (self.index.update()?, HashMap::new());
        for id in removed.iter().chain(put.iter().map(|document| &document.id)) {
            if let Some((_, bytes)) = self.facets.remove(id) {
                self.bytes -= bytes;
                update.remove(*id)?;
            }
        }
        for document in put {
            update.put(document.id, &document.texts.iter().map(String::as_str).collect::<Vec<_>>())?;
            let bytes =
                document.texts.iter().map(String::len).chain(document.vectors.iter().map(Vec::len)).sum();
            self.bytes += bytes;
            self.facets.insert(document.id, (document.facets, bytes));
            vectors.insert(document.id, document.vectors);
        }
        update.commit()?;
        if let Some(Space { model, .. }) = space {
            let new = self.index.unembedded(model, u32::MAX)?.into_iter();
            self.index.add_vectors(
                model,
                &new.map(|(doc, id)| (doc, vectors.remove(&id).unwrap_or_default())).collect::<Vec<_>>(),
            )?;
        }
        Ok(self.bytes)
    }

    fn search(
        &mut self,
        space: Option<&Space>,
        Search { text, vector, sieve }: Search,
    ) -> Result<Vec<Nominee>> {
        let mut nominees = Vec::new();
        for Candidate { doc, parts } in
            self.index.search(&text, space.map(|space| &*space.model).zip(vector.as_deref()))?
        {
            let id = self
                .index
                .id(doc)?
                .filter(|id| self.facets.get(id).is_some_and(|(facets, _)| sieve.passes(facets)));
            nominees.extend(id.map(|id| (id, parts)));
            if nominees.len() == MAX_NOMINEES {
                break;
            }
        }
        Ok(nominees)
    }
}

impl Local {
    fn shelf(&self, tenant: &Tenant) -> Result<Arc<Mutex<Shelf>>> {
        let mut slots = locked(&self.0);
        let slot =
            slots.get_mut(tenant).context("the index had to make room for another").context(SearchFailed)?;
        slot.used_at = Instant::now();
        Ok(slot.shelf.clone())
    }
}

#[async_trait]
impl VectorStore for Local {
    fn lasts(&self) -> bool {
        false
    }

    async fn mark(&self, tenant: &Tenant) -> Result<Option<String>> {
        Ok(locked(&self.0).get(tenant).and_then(|slot| slot.mark.clone()))
    }

    async fn apply(&self, tenant: &Tenant, changes: Changes) -> Result<()> {
        let (shelf, space, mark) = (self.shelf(tenant)?, tenant.space.clone(), changes.mark.clone());
        let applied = spawn_blocking(move || locked(&shelf).apply(space.as_ref(), changes))
            .await
            .map_err(Into::into)
            .flatten();
        let mut slots = locked(&self.0);
        if let Some(slot) = slots.get_mut(tenant) {
            (slot.mark, slot.bytes) =
                applied.as_ref().map_or((None, slot.bytes), |bytes| (Some(mark), BASE_BYTES + bytes));
        }
        while slots.values().map(|slot| slot.bytes).sum::<usize>() > MAX_BYTES
            && let Some((idle, _)) =
                slots.iter().filter(|(other, _)| *other != tenant).min_by_key(|(_, slot)| slot.used_at)
        {
            let idle = idle.clone();
            slots.remove(&idle);
        }
        applied.map(drop)
    }

    async fn clear(&self, tenant: &Tenant) -> Result<()> {
        let shelf =
            Arc::new(Mutex::new(Shelf { index: Index::in_memory()?, facets: HashMap::new(), bytes: 0 }));
        let mut slots = locked(&self.0);
        slots.retain(|other, _| other.owner != tenant.owner);
        slots.insert(tenant.clone(), Slot { shelf, mark: None, bytes: BASE_BYTES, used_at: Instant::now() });
        Ok(())
    }

    async fn search(&self, tenant: &Tenant, search: Search) -> Result<Vec<Nominee>> {
        let (shelf, space) = (self.shelf(tenant)?, tenant.space.clone());
        spawn_blocking(move || locked(&shelf).search(space.as_ref(), search)).await?
    }

    async fn keep_only(&self, space: &Space) -> Result<()> {
        locked(&self.0).retain(|tenant, _| tenant.space.as_ref() == Some(space));
        Ok(())
    }

    async fn erase(&self, owner: OwnerId) -> Result<()> {
        locked(&self.0).retain(|tenant, _| tenant.owner != owner);
        Ok(())
    }
}
