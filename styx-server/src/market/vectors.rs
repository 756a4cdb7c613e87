//! Embeddings of previews, and of content where a seller gives them. None is stored as it is.

use anyhow::Result;
use shared_proto::{
    api::{ContentEmbeddings, ListingState},
    ids::ListingId,
    market::MAX_CONTENT_VECTORS,
};
use shared_search::{
    index::{pack, unpack},
    sap::normalise,
};

use super::{Market, listings};
use crate::{
    backends::{
        db::{Db, Tx, sql},
        search::Space,
    },
    http::{ApiError, ApiResult},
    jobs::{self, Next},
};

pub const EMBED_JOB: &str = "embed_listing";

/// Vectors that are fit to store.
pub struct Hidden {
    model: String,
    source: &'static str,
    chunks: Vec<u8>,
}

pub async fn store(tx: &mut Tx, id: ListingId, Hidden { model, source, chunks }: Hidden) -> Result<()> {
    let insert = sql(
        "INSERT INTO listing_vectors (listing, model, source, chunks) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
    );
    insert.bind(id).bind(model).bind(source).bind(chunks).run(tx).await.map(drop)
}

/// Unit vectors, still hidden.
pub async fn load(db: &Db, id: ListingId, space: &Space) -> Result<Vec<Vec<f32>>> {
    let select = sql("SELECT chunks FROM listing_vectors WHERE listing = $1 AND model = $2");
    let mut vectors = Vec::new();
    for row in select.bind(id).bind(&*space.model).all(db).await? {
        vectors.extend(unpack(&row.get::<Vec<u8>>("chunks")?, space.dimensions));
    }
    vectors.iter_mut().for_each(|vector| normalise(vector));
    Ok(vectors)
}

impl Market {
    async fn hide(&self, model: &str, source: &'static str, units: &[Vec<f32>]) -> Result<Hidden> {
        let sap = &self.keys().await?.sap;
        Ok(Hidden {
            model: model.into(),
            source,
            chunks: pack(&units.iter().map(|unit| sap.hide(unit)).collect::<Vec<_>>()),
        })
    }

    pub(super) async fn hide_content(&self, given: Option<ContentEmbeddings>) -> ApiResult<Option<Hidden>> {
        let Some(ContentEmbeddings { model: theirs, mut vectors }) = given else { return Ok(None) };
        if !(1..=MAX_CONTENT_VECTORS).contains(&vectors.len()) {
            return Err(ApiError::invalid(format!("a listing takes 1 to {MAX_CONTENT_VECTORS} embeddings")));
        }
        let by_keyword =
            || ApiError::invalid("this server searches by keyword alone just now, so it takes no embeddings");
        let Space { model, dimensions } = self.models.at_hand().await.ok_or_else(by_keyword)?.space.clone();
        if let Some(odd) = vectors.iter().find(|vector| theirs != model || vector.len() != dimensions) {
            return Err(ApiError::invalid(format!(
                "these embeddings are from {theirs:.100}, with {} dimensions, and this server's are from {model}, with {dimensions}",
                odd.len()
            )));
        }
        if vectors.iter().any(|vector| !vector.iter().map(|x| x * x).sum::<f32>().is_normal()) {
            return Err(ApiError::invalid("an embedding is all zeros, or is not finite"));
        }
        vectors.iter_mut().for_each(|vector| normalise(vector));
        Ok(Some(self.hide(&model, "content", &vectors).await?))
    }

    /// While the model cannot be had, it leaves the listing to the next sweep.
    pub async fn run_embed_job(&self, key: &str) -> Result<Next> {
        let listing = listings::find(&self.db, key.parse()?)
            .await?
            .filter(|listing| listing.state == ListingState::Listed);
        let Some(listing) = listing else { return Ok(Next::Done) };
        let Some(model) = self.models.at_hand().await else { return Ok(Next::Done) };
        let units = model.clone().entries(vec![listing.terms.texts().join("\n")]).await?.concat();
        let hidden = self.hide(&model.space.model, "preview", &units).await?;
        let mut tx = self.db.begin().await?;
        if listings::lock(&mut tx, listing.id)
            .await?
            .is_some_and(|listing| listing.state == ListingState::Listed)
        {
            store(&mut tx, listing.id, hidden).await?;
            listings::announce(&mut tx, listing.id).await?;
        }
        tx.commit().await.map(|()| Next::Done)
    }

    /// So that the seller's next search finds it by meaning, unless that would wait for a download.
    pub(super) async fn embed_at_once(&self, id: ListingId) {
        if self.models.loaded().is_some()
            && let Err(error) = self.run_embed_job(&id.to_string()).await
        {
            tracing::warn!("a listing is left to its job: {error:#}");
        }
    }

    /// Starts a job for each listing that the present model has not embedded.
    pub(super) async fn embed_the_rest(&self) -> Result<()> {
        if sql("SELECT id FROM listings WHERE state = 'listed' LIMIT 1").optional(&self.db).await?.is_none() {
            return Ok(());
        }
        let Some(model) = self.models.at_hand().await else { return Ok(()) };
        let select = sql("SELECT id FROM listings l WHERE state = 'listed' AND NOT EXISTS
             (SELECT 1 FROM listing_vectors WHERE listing = l.id AND model = $1 AND source = 'preview')");
        for rows in select.bind(&*model.space.model).all(&self.db).await?.chunks(200) {
            let mut tx = self.db.begin().await?;
            for row in rows {
                jobs::start_if_missing(&mut tx, EMBED_JOB, &row.get::<String>("id")?, self.clock.now())
                    .await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}
