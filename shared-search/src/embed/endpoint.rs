//! Embeddings from an OpenAI-compatible endpoint.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Backend, ModelError, Result};
use crate::web;

/// In tokens. Every embedding model takes this many.
const WINDOW: usize = 254;
/// Its tokenizer is not known. English has more bytes to a token than this, and Chinese about as many.
const BYTES_PER_TOKEN: usize = 3;
/// Texts in one request. Some servers take no more.
const BATCH: usize = 32;
const TIMEOUT: Duration = Duration::from_secs(60);
/// In milliseconds: the waits before each further try of a request that was turned away for now.
const BACK_OFF: [u64; 2] = [250, 1_000];
const MAX_RETRY_AFTER: Duration = Duration::from_secs(20);
/// A batch of the largest vectors, written out at length.
const MAX_REPLY_BYTES: u64 = 16 << 20;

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
        let (body, mut waits) = (json!({ "model": model, "input": texts }).to_string(), BACK_OFF.into_iter());
        let away = |error| ModelError::Unavailable(format!("the endpoint {url} cannot be reached ({error})"));
        loop {
            let mut request = self.agent.post(format!("{url}/embeddings")).content_type("application/json");
            if let Some(key) = key {
                request = request.header("authorization", format!("Bearer {key}"));
            }
            let mut response = request.send(&body).map_err(away)?;
            let status = response.status();
            let reply =
                response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec().map_err(away)?;
            if status.is_success() {
                let Reply { mut data } = serde_json::from_slice(&reply).map_err(|_| {
                    ModelError::Unfit(format!("the endpoint {url} did not answer with embeddings"))
                })?;
                data.sort_by_key(|item| item.index);
                return Ok(data.into_iter().map(|item| item.embedding).collect());
            }
            let why = format!("the endpoint {url} answered {status}{}", self.reason(&reply));
            if !status.is_server_error() && !matches!(status.as_u16(), 408 | 429) {
                return Err(ModelError::Unfit(why));
            }
            let wait = Duration::from_millis(waits.next().ok_or(ModelError::Unavailable(why))?);
            let asked =
                response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            std::thread::sleep(asked.map_or(wait, Duration::from_secs).min(MAX_RETRY_AFTER));
        }
    }

    /// A server may repeat the key that it refuses.
    fn reason(&self, reply: &[u8]) -> String {
        let reply: Value = serde_json::from_slice(reply).unwrap_or_default();
        let Some(said) = reply["error"]["message"].as_str().or(reply["error"].as_str()) else {
            return String::new();
        };
        format!(
            ": {:.300}",
            self.endpoint.key.iter().fold(said.to_owned(), |said, key| said.replace(key, "…"))
        )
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
