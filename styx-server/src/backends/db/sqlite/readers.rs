//! The connections that only read, and see only what is committed.

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    Answer,
    link::{self, Holder, Link},
    outage,
};
use crate::backends::db::{PATIENCE, Sql};

const READERS: u32 = 4;

#[derive(Clone)]
struct Idle(Arc<Mutex<Vec<Link>>>);

impl Idle {
    fn links(&self) -> MutexGuard<'_, Vec<Link>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Readers {
    idle: Idle,
    places: Arc<Semaphore>,
}

struct Loan {
    link: Option<Link>,
    idle: Idle,
    _place: OwnedSemaphorePermit,
}

impl Holder for Loan {
    fn link(&mut self) -> Result<&mut Link> {
        self.link.as_mut().context("a place had no connection")
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.idle.links().extend(self.link.take());
    }
}

impl Readers {
    pub fn open(path: &Path) -> Result<Self> {
        // Any commit empties a reader's cache, so a large one would only take memory.
        let links = (0..READERS)
            .map(|_| Link::open(path, "PRAGMA query_only = on; PRAGMA cache_size = -512"))
            .collect::<Result<_>>()?;
        Ok(Self {
            idle: Idle(Arc::new(Mutex::new(links))),
            places: Arc::new(Semaphore::new(READERS as usize)),
        })
    }

    pub async fn run(&self, sql: Sql) -> Result<Answer> {
        let place = tokio::time::timeout(PATIENCE, Arc::clone(&self.places).acquire_owned()).await;
        let _place = place.ok().and_then(Result::ok).ok_or_else(|| outage("no connection is free"))?;
        let link = self.idle.links().pop();
        link::run(&mut Some(Loan { link, idle: self.idle.clone(), _place }), sql).await
    }

    pub async fn close(&self) {
        let _all = self.places.acquire_many(READERS).await;
        self.places.close();
        self.idle.links().clear();
    }
}
