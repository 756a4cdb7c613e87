//! Opening the search index and the model, and making do when either fails.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Serialize;
use shared_proto::{ids::EntryId, time::Timestamp};
use shared_search::{
    embed::Embedder,
    index::{self, Index},
};

use super::{Grimoire, follow::remove, vectors};
use crate::{
    error::{ErrorKind, Result},
    home::{Config, Model, sqlite},
};

/// How long a model or a disk that has failed is left alone.
const PAUSE: Duration = Duration::from_secs(60);

/// What the index holds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Indexed {
    pub entries: u64,
    /// The model in use. With none, search is by keyword alone.
    pub model: Option<String>,
    /// Those used before, whose vectors are kept.
    pub other_models: Vec<String>,
}

/// Each part is opened when it is first needed.
#[derive(Default)]
pub(super) struct Search {
    /// With none, the index is in memory.
    file: Option<PathBuf>,
    /// Where a restore leaves vectors for it.
    carried: Option<PathBuf>,
    model: Model,
    index: Option<Index>,
    /// Stands in while the file cannot be written.
    spare: Option<Index>,
    embedder: Option<Embedder>,
    no_disk_until: Option<Timestamp>,
    no_model_until: Option<Timestamp>,
}

impl Search {
    pub fn new(config: &Config) -> Self {
        Self {
            file: Some(config.home.index()),
            carried: Some(config.home.carried()),
            model: config.model.clone(),
            ..Self::default()
        }
    }

    fn discard(&mut self) -> Result<()> {
        self.index = None;
        self.carried.as_deref().map_or(Ok(()), vectors::discard)?;
        self.file.as_deref().map_or(Ok(()), sqlite::discard)
    }
}

fn open(file: Option<&Path>) -> Result<Index> {
    Ok(match file {
        Some(path) => Index::new(sqlite::open(path, index::MIGRATIONS)?)?,
        None => Index::in_memory()?,
    })
}

impl Grimoire {
    /// Brings the index up to date, or makes it `anew`. Where a search would make do, this fails.
    pub fn index(&self, anew: bool) -> Result<Indexed> {
        self.check_present()?;
        let search = &mut *self.search.borrow_mut();
        search.embedder = search.model.load(&self.events, true)?;
        if anew {
            search.discard()?;
        }
        (search.no_disk_until, search.no_model_until) = (None, None);
        self.on_file(search, &|index, embedder| {
            let model = embedder.map(|embedder| embedder.name().to_owned());
            let mut other_models = index.models()?;
            other_models.retain(|other| Some(other) != model.as_ref());
            Ok(Indexed { entries: index.count()?, model, other_models })
        })
    }

    /// Runs `work` on an index that is up to date. If the model or the disk fails, it goes on by keyword.
    pub(super) fn with_index<T>(
        &self,
        work: &dyn Fn(&mut Index, Option<&Embedder>) -> Result<T>,
    ) -> Result<T> {
        let search = &mut *self.search.borrow_mut();
        let is_paused = |until: Option<Timestamp>| until.is_some_and(|until| self.clock.now() < until);
        while !is_paused(search.no_disk_until) {
            let mut attempt = || {
                if search.embedder.is_none() && !is_paused(search.no_model_until) {
                    search.embedder = search.model.load(&self.events, false)?;
                }
                self.on_file(search, work)
            };
            let error = match attempt() {
                Err(error) if matches!(error.kind(), ErrorKind::Unreachable | ErrorKind::Io) => error,
                outcome => return outcome,
            };
            self.events.notice(format!("Searching by keyword alone: {error}."));
            let until = Some(self.clock.now() + PAUSE);
            match error.kind() {
                ErrorKind::Unreachable => (search.embedder, search.no_model_until) = (None, until),
                _ => (search.index, search.no_disk_until) = (None, until),
            }
        }
        let spare = search.spare.take().map_or_else(|| open(None), Ok)?;
        let spare = search.spare.insert(spare);
        self.follow(spare)?;
        work(spare, None)
    }

    /// Runs `work` with the model, or with none if that is away. It leaves the index as it is.
    pub fn with_embedder<T>(&self, mut work: impl FnMut(Option<&Embedder>) -> Result<T>) -> Result<T> {
        let search = &mut *self.search.borrow_mut();
        if search.no_model_until.is_none_or(|until| until <= self.clock.now()) {
            let mut attempt = || {
                if search.embedder.is_none() {
                    search.embedder = search.model.load(&self.events, false)?;
                }
                work(search.embedder.as_ref())
            };
            match attempt() {
                Err(error) if error.kind() == ErrorKind::Unreachable => {
                    self.events.notice(format!("Going by keyword alone: {error}."))
                }
                outcome => return outcome,
            }
            (search.embedder, search.no_model_until) = (None, Some(self.clock.now() + PAUSE));
        }
        work(None)
    }

    /// An index that cannot be read is made again.
    fn on_file<T>(
        &self,
        search: &mut Search,
        work: &dyn Fn(&mut Index, Option<&Embedder>) -> Result<T>,
    ) -> Result<T> {
        let attempt = |search: &mut Search| {
            let index = search.index.take().map_or_else(|| open(search.file.as_deref()), Ok)?;
            let index = search.index.insert(index);
            self.catch_up(index, search.carried.as_deref())?;
            search.embedder.iter().try_for_each(|embedder| self.embed(index, embedder))?;
            work(index, search.embedder.as_ref())
        };
        match attempt(search) {
            Err(error) if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Unsupported) => {
                // The damage may be the Grimoire's, and then the index is worth keeping.
                self.check_file()?;
                self.events.notice(format!("Making the search index again: {error}."));
                search.discard()?;
                attempt(search)
            }
            outcome => outcome,
        }
    }

    fn catch_up(&self, index: &mut Index, carried: Option<&Path>) -> Result<()> {
        // Opened first, so that the index is sure to have the entries that they came with.
        let waiting = carried.and_then(|path| Some((File::open(path).ok()?, path)));
        self.follow(index)?;
        waiting.map_or(Ok(()), |(file, path)| vectors::take_in(index, file, path))
    }

    /// The index's file as it is, not brought up to date. `None` if it is missing or cannot be had.
    pub(super) fn index_file(&self) -> Option<Index> {
        open(Some(self.search.borrow().file.as_deref().filter(|file| file.exists())?)).ok()
    }

    pub(super) fn carried_path(&self) -> Option<PathBuf> {
        self.search.borrow().carried.clone()
    }

    /// Takes a forgotten entry's words and vectors off the disk now, rather than at the next search.
    pub(super) fn unindex(&self, ids: &[EntryId]) -> Result<()> {
        self.prune_carried()?;
        let search = &mut *self.search.borrow_mut();
        let Some(file) = search.file.clone().filter(|file| file.exists()) else { return Ok(()) };
        let index = search.index.take().map_or_else(|| open(Some(&file)), Ok);
        index.and_then(|index| remove(search.index.insert(index), ids)).or_else(|_| search.discard())?;
        sqlite::empty_journal(&file);
        Ok(())
    }
}
