//! What the screen asks for, and what it is told.

use std::{collections::HashMap, sync::Arc};

use shared_proto::{
    grimoire::Testament,
    ids::{EntryId, GolemName},
    life::{Dream, Generation, Snapshot},
    time::Timestamp,
};

use super::Atlas;
use crate::{
    browse::{Ask, Card, Filter, Listing, Revision},
    error::Result,
    facade::{Sibling, Status},
    grimoire::{Entry, History},
};

/// The entries that something names, less those that were forgotten.
pub type Cited = HashMap<EntryId, Arc<Card>>;

/// What is on the screen, besides the life.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Wants {
    pub list: Option<Ask>,
    /// Its query is still being typed.
    pub is_typing: bool,
    pub entry: Option<EntryId>,
    pub graph: Option<Filter>,
    pub playbook: bool,
    pub lineage: bool,
    pub status: bool,
    pub siblings: bool,
}

pub struct Review {
    pub patch: u64,
    pub accept: bool,
    pub reason: String,
}

pub enum Update {
    Life(Box<Life>),
    Listing(Listing),
    Detail(EntryId, Result<Box<Detail>>),
    Graph(Arc<Atlas>),
    Playbook(Vec<Version>),
    Lineage(Vec<Generation>),
    Status(Result<Box<Status>>),
    Siblings(Result<Vec<Sibling>>),
    /// Another file is in the Grimoire's place, so the desks are to be opened anew.
    Replaced,
    /// Long work, and how far it has got.
    Task(Option<String>),
    Notice(Result<String>),
}

pub struct Life {
    pub name: GolemName,
    pub now: Timestamp,
    pub is_running: bool,
    pub state: Snapshot,
    /// The newest first.
    pub dreams: Arc<Vec<Dream>>,
    pub testaments: Arc<Vec<Testament>>,
    pub cited: Cited,
}

pub struct Detail {
    pub entry: Entry,
    pub card: Arc<Card>,
    pub history: History,
    /// The name of the golem that wrote it, if that is of this lineage.
    pub author: Option<GolemName>,
    /// The entries that have this one among their sources.
    pub led_to: Vec<EntryId>,
    pub cited: Cited,
}

/// One version of the playbook.
pub struct Version {
    /// From 1, with when it was saved. The file's text has none until it is.
    pub saved: Option<(usize, Timestamp)>,
    /// If the Curator wrote it.
    pub tick: Option<u64>,
    pub revisions: Vec<Revision>,
}
