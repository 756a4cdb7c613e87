//! Which model finds entries by meaning, and getting hold of it.

use std::path::PathBuf;

use serde::Deserialize;
use shared_search::{
    embed::{
        Embedder, Endpoint, Prefixes,
        hub::{self, Hub},
    },
    web::is_loopback,
};

use super::{
    Home,
    values::{checked_url, folder, variable},
};
use crate::{
    error::{Error, ErrorKind, Result},
    events::{Events, Unit},
};

/// The embedding model. What is set here overrides `[search]` in `golem.toml`.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ModelSettings {
    /// `GOLEM_MODEL`: `default`, `none`, a folder with an ONNX model, or with `url` a model's name there.
    pub name: Option<String>,
    /// `GOLEM_EMBEDDINGS_URL`: an OpenAI-compatible API. It is sent the text of entries and queries.
    pub url: Option<String>,
    /// `GOLEM_EMBEDDINGS_KEY`: its bearer token.
    pub key: Option<String>,
    /// `HF_ENDPOINT`: where the default model is downloaded from.
    pub hub: Option<String>,
    /// Where that is kept: `styx` in `HF_HOME`, or by default `styx/models` in the user's cache.
    pub cache: Option<PathBuf>,
}

impl ModelSettings {
    pub(super) fn from_env() -> Self {
        Self {
            name: variable("GOLEM_MODEL"),
            url: variable("GOLEM_EMBEDDINGS_URL"),
            key: variable("GOLEM_EMBEDDINGS_KEY"),
            hub: variable("HF_ENDPOINT"),
            cache: folder("HF_HOME", None).ok().map(|home| home.join("styx")),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SearchSection {
    model: Option<String>,
    url: Option<String>,
    query_prefix: String,
    entry_prefix: String,
}

#[derive(Clone, Default)]
enum Source {
    #[default]
    Nothing,
    Hub(Hub),
    Folder(PathBuf),
    Endpoint(Endpoint),
}

/// The choice in force.
#[derive(Clone, Default)]
pub struct Model {
    source: Source,
    prefixes: Prefixes,
    online: bool,
}

impl Model {
    pub(super) fn choose(
        given: ModelSettings,
        file: SearchSection,
        home: &Home,
        online: bool,
    ) -> Result<Self> {
        // A path in golem.toml starts from the home, wherever the command is run.
        let base = if given.name.is_some() { PathBuf::new() } else { home.root().into() };
        let name = given.name.or(file.model).map_or("default".into(), |name| name.trim().to_owned());
        let url = given.url.or(file.url);
        let source = match (name.to_lowercase().as_str(), url) {
            ("none" | "off", _) => Source::Nothing,
            ("default", Some(_)) => {
                return Err(Error::invalid("an embeddings endpoint needs a model's name")
                    .hint("set GOLEM_MODEL, or model under [search] in golem.toml"));
            }
            (_, Some(url)) => {
                let setting = "GOLEM_EMBEDDINGS_URL, or url under [search] in golem.toml,";
                let url = checked_url(&url, setting, "http://127.0.0.1:11434/v1")?;
                Source::Endpoint(Endpoint {
                    url: url.trim_end_matches("/embeddings").into(),
                    model: name,
                    key: given.key,
                })
            }
            (word, None) if word == "default" || word.eq_ignore_ascii_case(hub::NAME) => {
                let user_cache =
                    folder("XDG_CACHE_HOME", std::env::home_dir().map(|home| home.join(".cache")));
                let fallback =
                    user_cache.map_or(home.root().join("models"), |cache| cache.join("styx/models"));
                let url = given.hub.as_deref().unwrap_or(hub::DEFAULT_URL).trim_end_matches('/').into();
                Source::Hub(Hub { url, cache: given.cache.unwrap_or(fallback) })
            }
            (_, None) => Source::Folder(match name.strip_prefix("~/").zip(std::env::home_dir()) {
                Some((rest, user)) => user.join(rest),
                None => base.join(name),
            }),
        };
        Ok(Self { source, prefixes: Prefixes { query: file.query_prefix, entry: file.entry_prefix }, online })
    }

    /// `None` if none is wanted. Unless it is `insistent`, it does not repeat a download that has just failed.
    pub fn load(&self, events: &Events, insistent: bool) -> Result<Option<Embedder>> {
        let away = |why: String| Err(Error::new(ErrorKind::Unreachable, why));
        let offline = "this golem is kept off the network";
        Ok(Some(match &self.source {
            Source::Nothing => return Ok(None),
            Source::Folder(folder) => Embedder::from_folder(folder, self.prefixes.clone())?,
            Source::Endpoint(endpoint) if self.online || is_loopback(&endpoint.url) => {
                Embedder::from_endpoint(endpoint.clone(), self.prefixes.clone())
            }
            Source::Endpoint(_) => {
                return away(format!("{offline}, and its embeddings endpoint is on another machine"));
            }
            Source::Hub(hub) => match hub.load()? {
                Some(embedder) => embedder,
                None if !self.online => {
                    return away(format!("{offline}, so {} was not downloaded", hub::NAME));
                }
                None if !insistent && hub.failed_lately() => {
                    return away(format!(
                        "{} could not be downloaded of late; `golem index` tries again",
                        hub::NAME
                    ));
                }
                None => {
                    let (name, megabytes) = (hub::NAME, hub::DOWNLOAD_BYTES.div_ceil(1_000_000));
                    events.notice(format!(
                        "Downloading {name} ({megabytes} MB) to {}, to search by meaning.",
                        hub.cache.display()
                    ));
                    let task = events.task("Downloading", hub::DOWNLOAD_BYTES, Unit::Bytes);
                    hub.download(&|bytes| task.advance(bytes))?
                }
            },
        }))
    }
}
