//! The vector store: terms and vectors of the searchable index. It only nominates entries, and the database
//! has the last word.

mod local;
mod qdrant;
mod sieve;

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use shared_proto::{
    ids::{EntryId, OwnerId},
    recall::ScoreParts,
};
pub use sieve::{Facets, Sieve};

use crate::config::QdrantConfig;

/// In an error's chain: the store is away or behind, and the same call may work later.
#[derive(Debug)]
pub struct SearchFailed;

impl std::fmt::Display for SearchFailed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the vector store failed")
    }
}

/// An embedding model. Each has an index of its own.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Space {
    pub model: String,
    pub dimensions: usize,
}

/// One owner's index. No other owner's entries move its scores.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Tenant {
    pub owner: OwnerId,
    /// `None` is by keyword alone.
    pub space: Option<Space>,
}

pub struct Document {
    pub id: EntryId,
    pub texts: Vec<String>,
    pub facets: Facets,
    /// One for each chunk; none until it is embedded.
    pub vectors: Vec<Vec<f32>>,
}

#[derive(Default)]
pub struct Changes {
    pub removed: Vec<EntryId>,
    /// Each replaces any document with its id.
    pub put: Vec<Document>,
    /// How far the store has followed the database, once these are in.
    pub mark: String,
}

#[derive(Clone)]
pub struct Search {
    pub text: String,
    pub vector: Option<Vec<f32>>,
    pub sieve: Sieve,
}

/// An entry, and those parts of its score that are about relevance.
pub type Nominee = (EntryId, ScoreParts);

#[async_trait]
pub trait VectorStore: Send + Sync {
    /// Whether it outlives this process, and so is worth filling before anyone asks.
    fn lasts(&self) -> bool;

    /// `None` if it has nothing of the tenant's.
    async fn mark(&self, tenant: &Tenant) -> Result<Option<String>>;

    async fn apply(&self, tenant: &Tenant, changes: Changes) -> Result<()>;

    /// Leaves the tenant an empty index. It comes before the first `apply`.
    async fn clear(&self, tenant: &Tenant) -> Result<()>;

    /// The most relevant documents that pass the sieve, best first.
    async fn search(&self, tenant: &Tenant, search: Search) -> Result<Vec<Nominee>>;

    /// Drops the indexes of every other model.
    async fn keep_only(&self, space: &Space) -> Result<()>;

    /// Drops an owner's index of every model.
    async fn erase(&self, owner: OwnerId) -> Result<()>;
}

pub fn open(qdrant: Option<&QdrantConfig>) -> Result<Arc<dyn VectorStore>> {
    Ok(match qdrant {
        Some(config) => Arc::new(qdrant::Qdrant::new(config)?),
        None => Arc::new(local::Local::default()),
    })
}
