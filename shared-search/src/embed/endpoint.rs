//! Embeddings from an OpenAI-compatible endpoint.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::{Backend, ModelError, Result};
use crate::web;

/// In tokens. Every embedding model takes this many.
const WINDOW: usize = 254;
/// Its tokenizer is not known. English has more bytes to a token than this, and Chinese about as many.
const BYTES_PER_TOKEN: usize = 3;
/// Texts in one request. Some servers take no more.
const BATCH: usize = 32;
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Endpoint {
    /// What comes before `/embeddings`.
    pub url: String,
    pub model: String,
    pub key: Option<String>,
}

pub struct Client {
    endpoint: Endpoint,
    agent: ureq::Agent,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Client {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { agent: web::agent(&endpoint.url, TIMEOUT), endpoint }
    }

    fn ask(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let Endpoint { url, model, key } = &self.endpoint;
        let (headers, body) = (
            Vec::from_iter(key.iter().map(|key| ("authorization", format!("Bearer {key}")))),
            json!({ "model": model, "input": texts }),
        );
        let reply = web::post_json(
            &self.agent,
            &format!("{url}/embeddings"),
            &headers,
            &body,
            key.as_deref(),
            TIMEOUT,
        )
        .map_err(|error| error.about(&format!("the endpoint {url}")))?;
        let Reply { mut data } = serde_json::from_slice(&reply)
            .map_err(|_| ModelError::Unfit(format!("the endpoint {url} did not answer with embeddings")))?;
        data.sort_by_key(|item| item.index);
        Ok(data.into_iter().map(|item| item.embedding).collect())
    }
}

impl Backend for Client {
    fn window(&self) -> usize {
        WINDOW
    }

    fn count_tokens(&self, text: &str) -> usize {
        text.len().div_ceil(BYTES_PER_TOKEN)
    }

    fn run(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        Ok(texts.chunks(BATCH).map(|batch| self.ask(batch)).collect::<Result<Vec<_>>>()?.concat())
    }
}
