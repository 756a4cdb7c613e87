//! What is for sale, in this process's memory. It follows the database, which has the last word on each listing.

use std::{collections::HashMap, sync::Arc};

use anyhow::Result;
use shared_proto::{
    api::ListingState,
    ids::{EntryId, ListingId},
};
use shared_search::index::{Candidate, Index};
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    task::spawn_blocking,
};

use super::{
    Market,
    listings::{NAMESPACE, Stored},
    vectors,
};
use crate::backends::{db::sql, namespaces, search::Space};

const BATCH: u32 = 500;
/// The cosine that a listing needs if it shares no word with the query. It is stricter than recall's, since another
/// order than relevance would bring the barely related to the top.
const MIN_COSINE: f32 = 0.2;

#[derive(Clone, Default)]
pub struct Catalogue(Arc<Mutex<Option<Shelf>>>);

pub struct Shelf {
    /// The database's incarnation, and the model.
    mark: (String, Option<Space>),
    position: u64,
    index: Index,
    /// Without their previews, and each with how many rows of vectors the index has of it.
    listings: HashMap<ListingId, (Stored, u64)>,
}

struct Change {
    listing: Stored,
    sources: u64,
    /// `None` if the index has them.
    vectors: Option<Vec<Vec<f32>>>,
}

/// A tier is shown with the listing that it belongs to.
fn is_shelved(listing: &Stored) -> bool {
    listing.state == ListingState::Listed && listing.terms.tier_of.is_none()
}

impl Shelf {
    fn apply(&mut self, changes: Vec<Change>, position: u64) -> Result<()> {
        let (mut update, mut fresh) = (self.index.update()?, HashMap::new());
        for Change { mut listing, sources, vectors } in changes {
            let id = EntryId(listing.id.0);
            if !is_shelved(&listing) {
                self.listings.remove(&listing.id);
                update.remove(id)?;
                continue;
            }
            if let Some(vectors) = vectors {
                update.remove(id)?;
                update.put(id, &listing.terms.texts())?;
                fresh.insert(id, vectors);
            }
            (listing.terms.preview, listing.artifact_key) = (String::new(), None);
            self.listings.insert(listing.id, (listing, sources));
        }
        update.commit()?;
        if let Some(Space { model, .. }) = &self.mark.1 {
            let new = self.index.unembedded(model, u32::MAX)?.into_iter();
            self.index.add_vectors(
                model,
                &new.map(|(doc, id)| (doc, fresh.remove(&id).unwrap_or_default())).collect::<Vec<_>>(),
            )?;
        }
        self.position = position;
        Ok(())
    }

    pub fn all(&self) -> Vec<&Stored> {
        self.listings.values().map(|(listing, _)| listing).collect()
    }

    /// The most relevant first. `vector` is hidden as the stored ones are.
    pub fn search(&mut self, text: &str, vector: Option<&[f32]>) -> Result<Vec<&Stored>> {
        let (model, mut found) = (self.mark.1.as_ref().map(|space| &*space.model), Vec::new());
        for Candidate { doc, parts } in self.index.search(text, model.zip(vector))? {
            if parts.keyword > 0.0 || parts.meaning.is_some_and(|cosine| cosine >= MIN_COSINE) {
                found.extend(
                    self.index
                        .id(doc)?
                        .and_then(|id| self.listings.get(&ListingId(id.0)))
                        .map(|(listing, _)| listing),
                );
            }
        }
        Ok(found)
    }
}

impl Market {
    /// Runs `work` on a catalogue that is up to date, and on a thread that may block.
    pub(super) async fn with_shelf<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Shelf) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (incarnation, head) =
            (namespaces::incarnation(&self.db).await?, namespaces::counter(&self.db, NAMESPACE).await?);
        let mut slot = self.catalogue.0.clone().lock_owned().await;
        let mark = (incarnation, self.models.loaded().map(|model| model.space.clone()));
        if slot.as_ref().is_none_or(|shelf| shelf.mark != mark) {
            *slot = Some(Shelf { mark, position: 0, index: Index::in_memory()?, listings: HashMap::new() });
        }
        while let Some(shelf) = slot.as_mut().filter(|shelf| shelf.position < head) {
            let (changes, position) = self.changes(shelf, head).await?;
            slot = on_shelf(slot, move |shelf| shelf.apply(changes, position)).await?.0;
        }
        Ok(on_shelf(slot, work).await?.1)
    }

    /// The next changes, and the position that they bring the shelf to.
    async fn changes(&self, shelf: &mut Shelf, head: u64) -> Result<(Vec<Change>, u64)> {
        let select = sql("SELECT l.*, (SELECT COUNT(*) FROM listing_vectors WHERE listing = l.id AND model = $2) AS sources
             FROM listings l WHERE position > $1 ORDER BY position LIMIT $3");
        let space = shelf.mark.1.clone();
        let rows = select
            .bind(shelf.position)
            .bind(space.as_ref().map(|space| space.model.clone()))
            .bind(BATCH)
            .all(&self.db)
            .await?;
        let mut changes = Vec::new();
        for row in &rows {
            let (listing, sources) = (Stored::read(row)?, row.get("sources")?);
            let is_indexed = shelf.listings.get(&listing.id).is_some_and(|(_, held)| *held == sources);
            let vectors = match &space {
                _ if is_indexed || !is_shelved(&listing) => None,
                Some(space) if sources > 0 => Some(vectors::load(&self.db, listing.id, space).await?),
                _ => Some(Vec::new()),
            };
            changes.push(Change { listing, sources, vectors });
        }
        Ok((changes, rows.last().map_or(Ok(head), |row| row.get("position"))?))
    }
}

type Slot = OwnedMutexGuard<Option<Shelf>>;

/// A failure throws the shelf away, since it may be half changed.
async fn on_shelf<T: Send + 'static>(
    mut slot: Slot,
    work: impl FnOnce(&mut Shelf) -> Result<T> + Send + 'static,
) -> Result<(Slot, T)> {
    spawn_blocking(move || {
        let mut shelf = slot.take().expect("it was filled under this lock");
        let done = work(&mut shelf)?;
        *slot = Some(shelf);
        Ok((slot, done))
    })
    .await?
}
