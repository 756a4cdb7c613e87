//! Text as vectors: by a model in this process, or by an OpenAI-compatible endpoint.

mod chunks;
mod endpoint;
pub mod hub;
mod onnx;

use std::path::Path;

pub use endpoint::Endpoint;
use shared_proto::ids::Bytes32;

pub use crate::error::ModelError;

/// More than any embedding model gives, and few enough for the index's integer arithmetic.
pub const MAX_DIMENSIONS: usize = 8_192;
/// Raise it when the same model would give an entry other vectors, as when chunks are cut elsewhere.
const VECTORS_VERSION: u8 = 1;

type Result<T> = std::result::Result<T, ModelError>;

/// What some models, such as E5 and nomic, want before each text.
#[derive(Debug, Clone, Default)]
pub struct Prefixes {
    pub query: String,
    pub entry: String,
}

trait Backend: Send + Sync {
    /// The most tokens of text that it takes at once.
    fn window(&self) -> usize;
    fn count_tokens(&self, text: &str) -> usize;
    /// `false` for a script that it cannot read, since all such texts would get the same vector.
    fn can_read(&self, _text: &str) -> bool {
        true
    }
    /// One vector for each text.
    fn run(&self, texts: &[String]) -> Result<Vec<Vec<f32>>>;
}

pub struct Embedder {
    name: String,
    backend: Box<dyn Backend>,
    prefixes: Prefixes,
}

impl Embedder {
    /// `identity` is whatever tells this model from another with the same label.
    fn new(label: &str, identity: &str, backend: impl Backend + 'static, prefixes: Prefixes) -> Self {
        let version =
            Bytes32::sha256(format!("{VECTORS_VERSION}\n{identity}\n{}", prefixes.entry)).to_string();
        Self { name: format!("{label}@{}", &version[2..10]), backend: Box::new(backend), prefixes }
    }

    /// A sentence model's folder, as Hugging Face lays one out.
    pub fn from_folder(folder: &Path, prefixes: Prefixes) -> Result<Self> {
        Self::from_files(onnx::Files::read(folder)?, prefixes)
            .map_err(|error| ModelError::Unfit(format!("{}: {error}", folder.display())))
    }

    /// It is named by its files alone, so that moving them embeds nothing again.
    fn from_files(files: onnx::Files, prefixes: Prefixes) -> Result<Self> {
        let (label, identity) = (if hub::is_default(&files) { hub::NAME } else { "onnx" }, files.identity());
        Ok(Self::new(label, &identity, onnx::Onnx::load(files)?, prefixes))
    }

    pub fn from_endpoint(endpoint: Endpoint, prefixes: Prefixes) -> Self {
        let (label, url) = (endpoint.model.clone(), endpoint.url.clone());
        Self::new(&label, &url, endpoint::Client::new(endpoint), prefixes)
    }

    /// Vectors compare only with those made under the same name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Of a query that is longer than the model takes, the start counts. `None` if the model cannot read it.
    pub fn query(&self, text: &str) -> Result<Option<Vec<f32>>> {
        let start = self.chunks(&self.prefixes.query, text).into_iter().take(1);
        Ok(self.run(&start.collect::<Vec<_>>())?.pop())
    }

    /// For each entry, a vector for each of its chunks that the model can read.
    pub fn entries(&self, texts: &[String]) -> Result<Vec<Vec<Vec<f32>>>> {
        let chunks: Vec<_> = texts.iter().map(|text| self.chunks(&self.prefixes.entry, text)).collect();
        let mut vectors = self.run(&chunks.concat())?.into_iter();
        Ok(chunks.iter().map(|chunks| vectors.by_ref().take(chunks.len()).collect()).collect())
    }

    fn chunks(&self, prefix: &str, text: &str) -> Vec<String> {
        let count = |text: &str| self.backend.count_tokens(text);
        let room = self.backend.window().saturating_sub(count(prefix));
        chunks::split(text, room, &count)
            .into_iter()
            .filter(|chunk| !chunk.trim().is_empty() && self.backend.can_read(chunk))
            .map(|chunk| format!("{prefix}{chunk}"))
            .collect()
    }

    /// Unit vectors.
    fn run(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let unfit = |what: String| ModelError::Unfit(format!("the model {} gave {what}", self.name));
        let mut vectors = self.backend.run(texts)?;
        if vectors.len() != texts.len() {
            return Err(unfit(format!("{} vectors for {} texts", vectors.len(), texts.len())));
        }
        for vector in &mut vectors {
            let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
            if !(1..=MAX_DIMENSIONS).contains(&vector.len()) {
                return Err(unfit(format!(
                    "{} dimensions, where 1 to {MAX_DIMENSIONS} are taken",
                    vector.len()
                )));
            } else if !length.is_finite() {
                return Err(unfit("a vector that is not finite".into()));
            }
            vector.iter_mut().for_each(|x| *x /= length.max(f32::MIN_POSITIVE));
        }
        Ok(vectors)
    }
}
