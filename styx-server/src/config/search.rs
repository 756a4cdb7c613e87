//! Settings for the searchable index: its store and its models.

use std::path::{Path, PathBuf};

use shared_search::embed::{
    Endpoint, Prefixes,
    hub::{self, Hub},
};

use super::Reader;

#[derive(Clone)]
pub struct SearchConfig {
    pub qdrant: Option<QdrantConfig>,
    pub model: Option<ModelSource>,
    pub prefixes: Prefixes,
    pub reranker: Option<PathBuf>,
}

#[derive(Clone)]
pub struct QdrantConfig {
    /// Of its gRPC port.
    pub url: String,
    pub api_key: Option<String>,
    /// Each collection's name starts with this.
    pub prefix: String,
}

#[derive(Clone)]
pub enum ModelSource {
    Hub(Hub),
    Folder(PathBuf),
    Endpoint(Endpoint),
}

impl SearchConfig {
    pub(super) fn read(read: &mut Reader, data_dir: &Path) -> Self {
        let prefix = read.with("QDRANT_PREFIX", |prefix| {
            let is_plain =
                prefix.len() <= 64 && prefix.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            is_plain.then(|| prefix.to_owned()).ok_or("use up to 64 letters, digits and hyphens")
        });
        let qdrant = read.url("QDRANT_URL").map(|url| QdrantConfig {
            url,
            api_key: read.text("QDRANT_API_KEY"),
            prefix: prefix.unwrap_or_else(|| "styx".into()),
        });
        let name = read.text("STYX_MODEL").unwrap_or_else(|| "default".into());
        let model = match (name.to_lowercase().as_str(), read.url("STYX_EMBEDDINGS_URL")) {
            ("none" | "off", _) => None,
            ("default", Some(_)) => {
                read.fault("STYX_MODEL must name a model, because STYX_EMBEDDINGS_URL is set");
                None
            }
            (_, Some(url)) => Some(ModelSource::Endpoint(Endpoint {
                url: url.trim_end_matches("/embeddings").into(),
                model: name,
                key: read.text("STYX_EMBEDDINGS_KEY"),
            })),
            ("default", None) => Some(ModelSource::Hub(Hub {
                url: read.url("HF_ENDPOINT").unwrap_or_else(|| hub::DEFAULT_URL.into()),
                cache: read
                    .text("HF_HOME")
                    .map_or(data_dir.join("models"), |home| Path::new(&home).join("styx")),
            })),
            (_, None) => Some(ModelSource::Folder(name.into())),
        };
        let prefix = |name| read.text(name).unwrap_or_default();
        Self {
            qdrant,
            model,
            prefixes: Prefixes { query: prefix("STYX_QUERY_PREFIX"), entry: prefix("STYX_ENTRY_PREFIX") },
            reranker: read.text("STYX_RERANKER").map(PathBuf::from),
        }
    }
}
