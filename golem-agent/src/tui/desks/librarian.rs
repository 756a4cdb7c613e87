//! The desk that reads the Grimoire, and answers again whenever that has changed.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use shared_proto::{
    grimoire::Testament,
    ids::EntryId,
    life::{Dream, PatchStatus, Snapshot},
};

use super::{Atlas, Cited, Detail, Life, Meaning, Review, Update, Version, Wants};
use crate::{
    browse::{Shelf, diff},
    error::{Error, Result},
    facade::Golem,
    grimoire::Bookmark,
};

/// The latest that are shown. Older dreams are among the entries, and `golem playbook` has every version.
const MAX_DREAMS: u32 = 200;
const MAX_VERSIONS: usize = 100;
/// How often ages, periods and the lineage are worked out again if nothing else calls for it.
const UPKEEP: Duration = Duration::from_secs(10);

pub struct Librarian {
    golem: Golem,
    file: (u64, u64),
    wants: Wants,
    shelf: Shelf,
    bookmark: Option<Bookmark>,
    dreams: Arc<Vec<Dream>>,
    testaments: Arc<Vec<Testament>>,
    meaning: Option<Meaning>,
    atlas: Arc<Atlas>,
    /// What has been answered since the shelf last changed, and the life as it was last told.
    answered: Wants,
    told: Option<(Snapshot, bool)>,
    playbook: Option<(Option<Bookmark>, Option<String>)>,
    kept_up_at: Instant,
    /// It is told once, however often it recurs.
    fault: Option<String>,
}

impl Librarian {
    /// It fails now, with the terminal untouched, if there is nothing to browse.
    pub fn new(golem: Golem) -> Result<Self> {
        golem.check_present()?;
        Ok(Self {
            file: golem.grimoire_file()?,
            golem,
            wants: Wants::default(),
            shelf: Shelf::default(),
            bookmark: None,
            dreams: Arc::default(),
            testaments: Arc::default(),
            meaning: None,
            atlas: Arc::default(),
            answered: Wants::default(),
            told: None,
            playbook: None,
            kept_up_at: Instant::now(),
            fault: None,
        })
    }

    /// The screen drops what it has stopped wanting, however briefly, so that is to be answered again.
    pub fn want(&mut self, wants: Wants) {
        self.answered.list.take_if(|ask| Some(&*ask) != wants.list.as_ref());
        self.answered.graph.take_if(|filter| Some(&*filter) != wants.graph.as_ref());
        self.wants = wants;
    }

    pub fn take_meaning(&mut self, meaning: Meaning) {
        (self.meaning, self.answered.list) = (Some(meaning), None);
    }

    pub fn review(&self, Review { patch, accept, reason }: &Review) -> Result<String> {
        let patch = self.golem.review_patch(*patch, *accept, reason)?;
        if *accept && patch.status == PatchStatus::Refused {
            return Err(Error::invalid(format!("patch {} is refused: {}", patch.id, patch.reason)));
        }
        Ok(format!("Patch {} is {}.", patch.id, patch.status))
    }

    pub fn attend(&mut self, tell: &dyn Fn(Update)) {
        let fault = match self.golem.grimoire_file() {
            Ok(file) if file != self.file => return tell(Update::Replaced),
            Ok(_) => self.answer(&self.wants.clone(), tell).err(),
            // What is open can still be read.
            Err(gone) => Some(
                self.answer(&self.wants.clone(), tell)
                    .err()
                    .unwrap_or(gone.about("the Grimoire is gone, and this is what it last held")),
            ),
        };
        let message = fault.as_ref().map(Error::to_string);
        if std::mem::replace(&mut self.fault, message.clone()) != message
            && let Some(error) = fault
        {
            tell(Update::Notice(Err(error)));
        }
    }

    fn answer(&mut self, wants: &Wants, tell: &dyn Fn(Update)) -> Result<()> {
        if self.kept_up_at.elapsed() >= UPKEEP {
            (self.kept_up_at, self.told, self.answered.lineage) = (Instant::now(), None, false);
        }
        self.restock()?;
        let (state, is_running, now) = (self.golem.snapshot()?, self.golem.is_running(), self.golem.now());
        let mood = state.affect.mood;
        if self.told.as_ref().is_none_or(|told| told.0 != state || told.1 != is_running) {
            self.told = Some((state.clone(), is_running));
            tell(Update::Life(Box::new(self.life(state, is_running))));
        }
        let answered = std::mem::replace(&mut self.answered, wants.clone());
        if let Some(id) = wants.entry.filter(|_| wants.entry != answered.entry) {
            tell(Update::Detail(id, self.detail(id).map(Box::new)));
        }
        if let Some(ask) = wants.list.as_ref().filter(|_| wants.list != answered.list) {
            let cosines = self.meaning.as_ref().and_then(|meaning| meaning.cosines_for(&ask.query));
            tell(Update::Listing(self.shelf.list(ask, cosines, mood, now)));
        }
        if let Some(filter) = wants.graph.as_ref().filter(|_| wants.graph != answered.graph) {
            self.atlas = Arc::new(self.atlas.succeeded_by(self.shelf.graph(filter, now)));
            tell(Update::Graph(self.atlas.clone()));
        }
        if wants.lineage && !answered.lineage {
            tell(Update::Lineage(self.golem.generations()?));
        }
        if wants.playbook
            && let Some(versions) = self.versions()?
        {
            tell(Update::Playbook(versions));
        }
        Ok(())
    }

    fn restock(&mut self) -> Result<()> {
        if self.bookmark == Some(self.golem.bookmark()?) {
            return Ok(());
        }
        let (bookmark, has_changed) = self.golem.restock(&mut self.shelf, self.bookmark)?;
        (self.testaments, self.told) = (Arc::new(self.golem.testaments()?), None);
        if has_changed {
            self.dreams = Arc::new(self.golem.dreams(None, MAX_DREAMS)?);
            self.answered = Wants { lineage: self.answered.lineage, ..Wants::default() };
        }
        self.bookmark = Some(bookmark);
        Ok(())
    }

    fn cite(&self, ids: impl Iterator<Item = EntryId>) -> Cited {
        ids.filter_map(|id| Some((id, self.shelf.get(id)?.clone()))).collect()
    }

    fn life(&self, state: Snapshot, is_running: bool) -> Life {
        let rehearsed = self.dreams.iter().flat_map(|dream| &dream.rehearsed);
        let ids = (state.moods.iter().filter_map(|point| point.trigger))
            .chain(state.threats.iter().chain(rehearsed).map(|threat| threat.entry))
            .chain(state.hypotheses.iter().flat_map(|it| it.episodes.iter().chain(&it.insight)).copied())
            .chain(self.testaments.iter().flat_map(Testament::cited));
        Life {
            name: self.golem.name().clone(),
            now: self.golem.now(),
            is_running,
            dreams: self.dreams.clone(),
            testaments: self.testaments.clone(),
            cited: self.cite(ids),
            state,
        }
    }

    fn detail(&self, id: EntryId) -> Result<Detail> {
        let (entry, history) = (self.golem.entry(id)?, self.golem.history(id)?);
        let card = self
            .shelf
            .get(id)
            .cloned()
            .ok_or_else(|| Error::invalid(format!("entry {id} is being written")))?;
        let insights =
            entry.knowledge.episode.as_ref().and_then(|it| it.reflection.as_ref()?.insights.clone());
        let mut led_to = self.shelf.drawn_from(id);
        led_to.extend(Vec::from_iter(insights.into_iter().flatten().filter(|id| !led_to.contains(id))));
        Ok(Detail {
            author: self.golem.ancestor_named(history.origin.golem)?,
            cited: self.cite(card.sources.iter().chain(&led_to).copied()),
            entry,
            card,
            history,
            led_to,
        })
    }

    /// The newest first. `None` if they are as they were last told.
    fn versions(&mut self) -> Result<Option<Vec<Version>>> {
        let seen = (self.bookmark, self.golem.changed_playbook().unwrap_or_default());
        if self.playbook.as_ref() == Some(&seen) {
            return Ok(None);
        }
        let saved = self.golem.saved_playbooks()?;
        let text = |number: usize| number.checked_sub(1).map_or("", |at| &saved[at].text);
        let unsaved = seen.1.as_ref().map(|file| Version {
            saved: None,
            tick: None,
            revisions: diff(text(saved.len()), file),
        });
        let version = |number: usize| Version {
            saved: Some((number, saved[number - 1].stamp.time())),
            tick: saved[number - 1].tick,
            revisions: diff(text(number - 1), text(number)),
        };
        let versions =
            unsaved.into_iter().chain((1..=saved.len()).rev().take(MAX_VERSIONS).map(version)).collect();
        self.playbook = Some(seen);
        Ok(Some(versions))
    }
}
