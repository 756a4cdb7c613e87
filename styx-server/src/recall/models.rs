//! The embedding model and the cross-encoder. Each is loaded when it is first needed.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use shared_search::{
    embed::{Embedder, ModelError},
    rerank::Reranker,
};
use tokio::{
    sync::{Mutex, OnceCell, Semaphore},
    task::spawn_blocking,
};

use crate::{
    backends::search::Space,
    config::{ModelSource, SearchConfig},
};

/// How long a model that could not be had is done without.
const PAUSE: Duration = Duration::from_secs(60);
/// A crowd of them must not take all the threads that may block, since commits need those too.
const QUERIES_AT_ONCE: usize = 32;
const PROBE: &str = "Is the model working?";

pub struct Model {
    embedder: Embedder,
    turns: Arc<Semaphore>,
    pub space: Space,
}

pub struct Models {
    config: SearchConfig,
    model: OnceCell<Arc<Model>>,
    failed_at: Mutex<Option<Instant>>,
    reranker: OnceCell<Arc<Reranker>>,
}

fn load(config: &SearchConfig, source: &ModelSource) -> Result<Model> {
    let embedder = match source {
        ModelSource::Folder(folder) => Embedder::from_folder(folder, config.prefixes.clone())?,
        ModelSource::Endpoint(endpoint) => Embedder::from_endpoint(endpoint.clone(), config.prefixes.clone()),
        ModelSource::Hub(hub) => hub.load()?.map_or_else(|| hub.download(&|_| {}), Ok)?,
    };
    let dimensions = embedder.query(PROBE)?.context("the model cannot read English")?.len();
    Ok(Model {
        space: Space { model: embedder.name().into(), dimensions },
        embedder,
        turns: Arc::new(Semaphore::new(QUERIES_AT_ONCE)),
    })
}

impl Models {
    pub fn new(config: SearchConfig) -> Self {
        Self { config, model: OnceCell::new(), failed_at: Mutex::new(None), reranker: OnceCell::new() }
    }

    pub async fn check(&self) -> Result<()> {
        if matches!(self.config.model, Some(ModelSource::Folder(_))) {
            self.needed().await.context("STYX_MODEL")?;
        }
        self.reranker().await.context("STYX_RERANKER").map(drop)
    }

    /// `None` if none is set.
    pub async fn needed(&self) -> Result<Option<Arc<Model>>> {
        let Some(source) = self.config.model.clone() else { return Ok(None) };
        let config = self.config.clone();
        let loaded = self
            .model
            .get_or_try_init(async || spawn_blocking(move || load(&config, &source)).await?.map(Arc::new));
        Ok(Some(loaded.await?.clone()))
    }

    pub fn loaded(&self) -> Option<Arc<Model>> {
        self.model.get().cloned()
    }

    /// `None` too while it cannot be had, so that search goes on by keyword.
    pub async fn at_hand(&self) -> Option<Arc<Model>> {
        if let Some(model) = self.loaded() {
            return Some(model);
        }
        let mut failed_at = self.failed_at.lock().await;
        if failed_at.is_some_and(|time| time.elapsed() < PAUSE) {
            return None;
        }
        self.needed().await.unwrap_or_else(|error| {
            tracing::warn!("Searching by keyword alone: {error:#}");
            *failed_at = Some(Instant::now());
            None
        })
    }

    pub async fn reranker(&self) -> Result<Option<Arc<Reranker>>> {
        let Some(folder) = self.config.reranker.clone() else { return Ok(None) };
        let loaded = self.reranker.get_or_try_init(async || {
            anyhow::Ok(Arc::new(spawn_blocking(move || Reranker::from_folder(&folder)).await??))
        });
        Ok(Some(loaded.await?.clone()))
    }
}

impl Model {
    /// `None` if the model cannot read the text, or is away.
    pub async fn query(self: Arc<Self>, text: String) -> Result<Option<Vec<f32>>> {
        let turn = Arc::clone(&self.turns).acquire_owned().await?;
        let embed = move || (self.embedder.query(&text), turn);
        Ok(spawn_blocking(embed).await?.0.unwrap_or_else(|error| {
            tracing::warn!("Searching by keyword alone: {}", outline(&error));
            None
        }))
    }

    /// An entry that the model refuses gets no vectors, and does not hold up the rest.
    pub async fn entries(self: Arc<Self>, texts: Vec<String>) -> Result<Vec<Vec<Vec<f32>>>> {
        let embed = move || {
            let alone = |text: &String| match self.embedder.entries(std::slice::from_ref(text)) {
                Err(ModelError::Unfit(_)) => self.embedder.query(PROBE).map(|_| Vec::new()),
                vectors => vectors.map(|vectors| vectors.concat()),
            };
            let all = match self.embedder.entries(&texts) {
                Err(ModelError::Unfit(_)) => texts.iter().map(alone).collect(),
                all => all,
            };
            let all = all.map_err(|error| anyhow::anyhow!(outline(&error)))?;
            if let Some(odd) = all.iter().flatten().find(|vector| vector.len() != self.space.dimensions) {
                anyhow::bail!(
                    "the model {} gave {} dimensions, and gave {} before",
                    self.space.model,
                    odd.len(),
                    self.space.dimensions
                );
            }
            Ok(all)
        };
        spawn_blocking(embed).await?
    }
}

/// Without an endpoint's own words, which may quote a user's text.
fn outline(error: &ModelError) -> String {
    error.to_string().split(": ").next().unwrap_or_default().into()
}
