//! Handles on the golem. Its calls block, so each runs on a thread that may.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::Semaphore;

use crate::{
    error::{Error, ErrorKind, Result},
    facade::Golem,
    home::Config,
};

/// Calls at once. Each handle may come to hold the embedding model, so they are few, and the last is used again first.
const HANDLES: usize = 2;

pub struct Pool {
    config: Config,
    idle: Arc<Mutex<Vec<Golem>>>,
    places: Arc<Semaphore>,
}

impl Pool {
    pub fn new(config: Config) -> Self {
        Self { config, idle: Arc::default(), places: Arc::new(Semaphore::new(HANDLES)) }
    }

    pub async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Golem) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (place, idle, config) =
            (self.places.clone().acquire_owned().await, self.idle.clone(), self.config.clone());
        let called = tokio::task::spawn_blocking(move || {
            let (_place, idle) = (place, || idle.lock().unwrap_or_else(PoisonError::into_inner));
            let kept = idle().pop();
            let golem = kept.map_or_else(|| Golem::at(config), Ok)?;
            let outcome = work(&golem);
            idle().push(golem);
            outcome
        });
        called.await.map_err(|error| Error::new(ErrorKind::Io, error))?
    }
}
