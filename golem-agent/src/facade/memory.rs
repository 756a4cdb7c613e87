//! Remembering and recalling. None of it needs Styx.

use std::{io::Write, path::Path};

use shared_proto::{
    grimoire::{Kind, Knowledge, PlaybookVersion, Provenance, Testament, Verdict},
    ids::EntryId,
    limits::MAX_TEXT_BYTES,
    recall::{Filter, Query},
};

use super::Golem;
use crate::{
    error::{AtPath, Result},
    exchange::{Format, ImportOptions, Reader},
    grimoire::{Entry, History, Hit, Imported, Indexed, Recalled, answers},
    home::text,
};

impl Golem {
    /// Writes an entry. It is on the disk when this returns.
    pub fn remember(&self, knowledge: Knowledge) -> Result<Entry> {
        self.remember_from(Provenance::Own, knowledge)
    }

    /// Like [`Golem::remember`], for what it came by in a probe, a dream, a backtest or the like.
    pub fn remember_from(&self, source: Provenance, knowledge: Knowledge) -> Result<Entry> {
        self.grimoire.remember(source, knowledge)
    }

    /// Changes an entry. `change` sees its confidence before any discount; `reason` goes into the history
    /// if that changes.
    pub fn edit(&self, id: EntryId, reason: &str, change: impl FnOnce(&mut Knowledge)) -> Result<Entry> {
        self.grimoire.edit(id, reason, change)
    }

    /// Deletes an entry for good, with any rule and link that the Curator drew from it. Backups made before still hold it.
    pub fn forget(&self, id: EntryId) -> Result<()> {
        let findings = self.grimoire.findings()?;
        let drawn = findings
            .iter()
            .filter(|it| it.knowledge.kind != Kind::Insight && it.id != id && it.knowledge.sources == [id]);
        self.grimoire.forget(&drawn.map(|it| it.id).chain([id]).collect::<Vec<_>>())
    }

    /// With its confidence discounted for its provenance.
    pub fn entry(&self, id: EntryId) -> Result<Entry> {
        self.grimoire.entry(id)
    }

    /// An entry's edits, the evidence for and against it, and its uses.
    pub fn history(&self, id: EntryId) -> Result<History> {
        self.grimoire.history(id)
    }

    /// Records that experience bore an entry out, or did not. The same evidence counts once.
    pub fn validate(&self, id: EntryId, verdict: Verdict, evidence: Option<EntryId>) -> Result<()> {
        self.grimoire.validate(id, verdict, evidence)
    }

    /// Records that the agent acted on an entry, and what came of it, with any profit in US dollars.
    pub fn record_outcome(&self, id: EntryId, success: bool, pnl: Option<f64>) -> Result<()> {
        self.grimoire.activate(id, success, pnl)
    }

    /// The entries that best match `query`, best first. A query is plain text, with no syntax.
    pub fn recall(&self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        Ok(self.search(&Query::new(query, limit))?.hits)
    }

    /// Like [`Golem::recall`], with filters. The first search may download the model, and each one first
    /// indexes what is new.
    pub fn search(&self, query: &Query) -> Result<Recalled> {
        let recalled = self.grimoire.recall(query)?;
        if self.config.lethe.ask
            && query.filter == Filter::default()
            && !recalled.hits.iter().any(|hit| answers(&hit.score_parts))
        {
            self.grimoire.note_gap(&query.text)?;
        }
        Ok(recalled)
    }

    /// Does now the indexing that the next search would. `anew` throws the index away first.
    pub fn index(&self, anew: bool) -> Result<Indexed> {
        self.grimoire.index(anew)
    }

    /// Imports a file of JSON, CSV or Markdown, or a folder of them: all of it or, if a row is wrong, none.
    pub fn import(&self, path: &Path) -> Result<Imported> {
        self.import_with(path, &ImportOptions::default())
    }

    /// Like [`Golem::import`], with a dry run, or with what it would guess settled.
    pub fn import_with(&self, path: &Path, options: &ImportOptions) -> Result<Imported> {
        self.grimoire.import(&Reader::open(path, self.config.home.root(), options)?, options.dry_run).at(path)
    }

    /// Writes every entry as JSON Lines that [`Golem::import`] takes, and gives their number.
    pub fn export(&self, out: impl Write) -> Result<u64> {
        self.export_as(Format::Json, out)
    }

    /// Like [`Golem::export`], in any format.
    pub fn export_as(&self, format: Format, mut out: impl Write) -> Result<u64> {
        self.grimoire.export(format, &mut out)
    }

    /// The versions of `PLAYBOOK.md`, oldest first. If the file has changed, that becomes a version now.
    pub fn playbooks(&self) -> Result<Vec<PlaybookVersion>> {
        self.save_playbook()?;
        self.grimoire.playbooks()
    }

    /// The text of `PLAYBOOK.md`, if that is not its newest version yet.
    pub(crate) fn changed_playbook(&self) -> Result<Option<String>> {
        let path = self.config.home.playbook();
        let text = path.exists().then(|| text::read(&path, MAX_TEXT_BYTES)).transpose()?;
        let newest = self.grimoire.newest_playbook()?.map(|version| version.text);
        Ok(text.filter(|text| Some(text) != newest.as_ref()))
    }

    pub(super) fn save_playbook(&self) -> Result<()> {
        if self.changed_playbook()?.is_none() {
            return Ok(());
        }
        let _turn = self.config.home.playbook_turn()?;
        self.changed_playbook()?.map_or(Ok(()), |text| self.grimoire.save_playbook(text, None))
    }

    /// The testaments of this golem's lineage, oldest first. Its own is the last, if it has died.
    pub fn testaments(&self) -> Result<Vec<Testament>> {
        self.grimoire.testaments()
    }
}
