//! What the knowledge browser reads, beyond what is offered to programs.

use std::{io::Read, os::unix::fs::MetadataExt};

use shared_proto::{
    api::{GolemInfo, VaultEntry},
    grimoire::{PlaybookVersion, Record},
    ids::{EntryId, GolemId, GolemName},
    life::Snapshot,
    limits::MAX_RECORD_BYTES,
    sealed::ObjectType,
};

use super::Golem;
use crate::{
    browse::Shelf,
    error::{AtPath, Result},
    grimoire::{Bookmark, Embedding, News, read_records},
    styx::Vault,
};

/// A manifest and one record.
const MAX_STATE_BYTES: u64 = 2 * MAX_RECORD_BYTES as u64;

/// A golem of the same owner.
#[derive(Clone)]
pub struct Sibling {
    pub info: GolemInfo,
    /// Its newest state in the Vault, or why that cannot be read.
    pub state: Option<(VaultEntry, Result<Snapshot>)>,
}

impl Golem {
    /// Whether `golem run`, or another heart, is working in its home.
    pub(crate) fn is_running(&self) -> bool {
        self.config.home.has_worker()
    }

    /// What tells the file that is now in the Grimoire's place from any other.
    pub(crate) fn grimoire_file(&self) -> Result<(u64, u64)> {
        let path = self.config.home.grimoire();
        path.metadata().map(|file| (file.dev(), file.ino())).at(&path)
    }

    /// It changes whenever the Grimoire does.
    pub(crate) fn bookmark(&self) -> Result<Bookmark> {
        self.grimoire.bookmark()
    }

    /// Brings the shelf from a bookmark up to date. Gives the next, and whether any card has changed.
    pub(crate) fn restock(&self, shelf: &mut Shelf, since: Option<Bookmark>) -> Result<(Bookmark, bool)> {
        let mut has_changed = false;
        let hear = |news: News| {
            has_changed = true;
            shelf.hear(news);
        };
        Ok((self.grimoire.news_since(since, hear)?, has_changed))
    }

    pub(crate) fn embed_query(&self, query: &str) -> Result<Option<Embedding>> {
        self.grimoire.embed_query(query)
    }

    pub(crate) fn cosines(&self, query: &Embedding) -> Result<Vec<(EntryId, f32)>> {
        self.grimoire.cosines(query)
    }

    /// Unlike [`Golem::playbooks`] it writes nothing.
    pub(crate) fn saved_playbooks(&self) -> Result<Vec<PlaybookVersion>> {
        self.grimoire.playbooks()
    }

    /// `None` for a golem that is not of its lineage.
    pub(crate) fn ancestor_named(&self, golem: GolemId) -> Result<Option<GolemName>> {
        Ok(self.grimoire.lineage()?.into_iter().find(|it| it.golem == golem).map(|it| it.name))
    }

    pub(crate) fn check_present(&self) -> Result<()> {
        self.grimoire.check_present()
    }

    /// The owner's other golems. A state that is among `known` is not downloaded again.
    pub(crate) fn sibling_states(&self, known: &[Sibling]) -> Result<Vec<Sibling>> {
        let vault = self.member().connect()?;
        let sibling = |info: GolemInfo| {
            let newest =
                vault.list(Some(info.id), Some(ObjectType::State), 1)?.pop().filter(|it| !it.expired);
            let state = newest.map(|entry| {
                let mut states = known.iter().filter_map(|it| it.state.as_ref());
                let read = states.find(|(known, state)| known.id == entry.id && state.is_ok()).cloned();
                read.unwrap_or_else(|| (entry.clone(), self.state_in(&vault, &entry)))
            });
            Ok(Sibling { info, state })
        };
        vault.golems()?.into_iter().filter(|info| info.id != self.id()).map(sibling).collect()
    }

    fn state_in(&self, vault: &Vault, entry: &VaultEntry) -> Result<Snapshot> {
        let content = vault.open(entry, self.config.home.root(), "Opening")?.take(MAX_STATE_BYTES);
        let life = read_records(content, entry.golem)?.into_iter().find_map(|record| match record {
            Record::Life(life) => Some(life),
            _ => None,
        });
        Ok(serde_json::from_str(life.as_ref().map_or("null", |life| life.state.get()))?)
    }
}

#[cfg(test)]
impl Golem {
    pub(crate) fn restore_records(&self, records: &str, author: GolemId) {
        use crate::grimoire::{Arrival, Contents};
        self.grimoire
            .absorb(records.as_bytes(), author, Contents::Everything, Arrival::Restore, |_| Ok(()))
            .unwrap();
    }
}

#[cfg(test)]
pub mod tests;
