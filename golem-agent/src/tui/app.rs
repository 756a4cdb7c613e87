//! All that the screen knows, and what it wants to know.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use shared_proto::{ids::EntryId, life::Generation};

use super::{
    desks::{Detail, Life, Review, Update, Version, Wants},
    parts::{list::List, page::Scroll},
    prompt::{Prompt, Purpose},
    screens::{dreams::ThreatOrder, links::Map},
};
use crate::{
    browse::{Ask, Feeling, MAX_QUERY_CHARS, Sort, is_short},
    error::{Error, Result},
    facade::{Sibling, Status},
};

/// How long typing must pause before a query of three characters or more is searched for.
const DEBOUNCE: Duration = Duration::from_millis(150);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Grimoire,
    Links,
    Playbook,
    Timeline,
    Hypotheses,
    Threats,
    Mood,
    Memories,
    Clocks,
    Lineage,
    Testaments,
    Sync,
    Clade,
    Review,
}

/// Each screen's name, whose first letter is its key, and its tabs.
pub const SCREENS: [(&str, &[View]); 8] = [
    ("Grimoire", &[View::Grimoire]),
    ("Links", &[View::Links]),
    ("Playbook", &[View::Playbook]),
    ("Dreams", &[View::Timeline, View::Hypotheses, View::Threats]),
    ("Feel", &[View::Mood, View::Memories]),
    ("Styx", &[View::Clocks, View::Lineage, View::Testaments, View::Sync]),
    ("Clade", &[View::Clade]),
    ("Review", &[View::Review]),
];

impl View {
    pub fn screen(self) -> (&'static str, &'static [Self]) {
        SCREENS.into_iter().find(|(_, tabs)| tabs.contains(&self)).unwrap_or(SCREENS[0])
    }
}

/// What can be opened over a view.
#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    Entry(EntryId),
    /// A node of the graph, by its key.
    Node(String),
    Help,
}

pub struct Crumb {
    pub place: Place,
    pub name: String,
    pub scroll: Scroll,
}

/// What a key calls for, beyond the screen.
pub enum Effect {
    Quit,
    Suspend,
    Redraw,
    Review(Review),
}

/// What the desks have told. Each part is `None` until it first arrives.
#[derive(Default)]
pub struct Known {
    pub life: Option<Box<Life>>,
    pub detail: Option<(EntryId, Result<Box<Detail>>)>,
    pub playbook: Option<Vec<Version>>,
    pub lineage: Option<Vec<Generation>>,
    pub status: Option<Result<Box<Status>>>,
    pub siblings: Option<Result<Vec<Sibling>>>,
}

#[derive(Default)]
pub struct App {
    pub has_colour: bool,
    /// The terminal is too small to show what a key would do.
    pub is_cramped: bool,
    pub view: View,
    /// What is open over the view, the last on top.
    pub trail: Vec<Crumb>,
    pub known: Known,
    /// These four are the view's, and start afresh with each. The list's filter is the graph's too.
    pub list: List,
    pub scroll: Scroll,
    pub map: Map,
    pub folds: HashSet<(usize, usize)>,
    pub threat_order: ThreatOrder,
    pub prompt: Option<Prompt>,
    pub search_due: Option<Instant>,
    /// Enter came before the list did.
    opens_on_arrival: bool,
    /// It shows until the next key.
    pub notice: Option<Result<String>>,
    pub task: Option<String>,
}

impl App {
    pub fn new(has_colour: bool) -> Self {
        Self { has_colour, ..Self::default() }
    }

    pub fn place(&self) -> Option<&Place> {
        self.trail.last().map(|crumb| &crumb.place)
    }

    pub fn wants(&self) -> Wants {
        Wants {
            list: matches!(self.view, View::Grimoire | View::Memories).then(|| self.list.ask.clone()),
            is_typing: self.is_searching(),
            entry: self.trail.iter().rev().find_map(|crumb| match crumb.place {
                Place::Entry(id) => Some(id),
                _ => None,
            }),
            graph: (self.view == View::Links).then(|| self.list.ask.filter.clone()),
            playbook: self.view == View::Playbook,
            lineage: matches!(self.view, View::Lineage | View::Testaments),
            status: self.view == View::Sync,
            siblings: self.view == View::Clade,
        }
    }

    pub fn hear(&mut self, update: Update) {
        let known = &mut self.known;
        match update {
            Update::Life(life) => known.life = Some(life),
            Update::Listing(listing) => self.list.accept(listing),
            Update::Detail(id, detail) => known.detail = Some((id, detail)),
            Update::Graph(atlas) => self.map.accept(atlas),
            Update::Playbook(versions) => known.playbook = Some(versions),
            Update::Lineage(generations) => known.lineage = Some(generations),
            Update::Status(status) => known.status = Some(status),
            Update::Siblings(siblings) => known.siblings = Some(siblings),
            Update::Replaced => *self = Self::new(self.has_colour),
            Update::Task(task) => self.task = task,
            Update::Notice(notice) => self.notice = Some(notice),
        }
        if self.opens_on_arrival && self.list.is_current() {
            self.open_selected();
        }
    }

    pub fn show(&mut self, view: View) {
        self.trail.clear();
        if std::mem::replace(&mut self.view, view) == view {
            return;
        }
        let mut ask = Ask::default();
        if view == View::Memories {
            (ask.filter.feeling, ask.sort) = (Some(Feeling::Felt), Sort::Intensity);
        }
        (self.list, self.scroll, self.map, self.folds, self.opens_on_arrival) = Default::default();
        self.list.ask = ask;
    }

    pub fn open(&mut self, place: Place, name: String) {
        self.trail.push(Crumb { place, name, scroll: Scroll::default() });
    }

    /// Its name in the trail gains its kind when that is known.
    pub fn open_entry(&mut self, id: EntryId) {
        self.open(Place::Entry(id), super::parts::figures::short(id));
    }

    pub fn open_selected(&mut self) {
        self.opens_on_arrival = !self.list.is_current();
        if let Some(id) = self.list.hold().filter(|_| !self.opens_on_arrival) {
            self.open_entry(id);
        }
    }

    pub fn is_searching(&self) -> bool {
        matches!(self.prompt, Some(Prompt { purpose: Purpose::Search(..), .. }))
    }

    pub fn type_text(&mut self, text: &str, now: Instant) {
        if self.prompt.as_mut().is_some_and(|prompt| !prompt.add(text)) {
            self.notice =
                Some(Err(Error::invalid(format!("a line takes {MAX_QUERY_CHARS} characters at most"))));
        }
        self.note_typing(now);
    }

    /// A prefix is searched for at once, and so is the graph.
    pub fn note_typing(&mut self, now: Instant) {
        match self.prompt.as_ref().filter(|_| self.is_searching()) {
            Some(prompt) if is_short(&prompt.text) || self.view == View::Links => {
                self.search(&prompt.text.clone())
            }
            Some(_) => self.search_due = Some(now + DEBOUNCE),
            None => {}
        }
    }

    pub fn search(&mut self, query: &str) {
        self.search_due = None;
        self.list.search(query);
        self.map.search(query);
    }

    /// Whether anything has changed.
    pub fn pass_time(&mut self, now: Instant) -> bool {
        let is_due = self.search_due.take_if(|due| *due <= now).is_some();
        if let Some(query) = self.prompt.as_ref().filter(|_| is_due).map(|prompt| prompt.text.clone()) {
            self.search(&query);
        }
        is_due
    }
}
