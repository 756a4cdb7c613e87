//! What servers share quickly and may lose: counts of requests, word that something has happened, and a cache.

mod local;
mod redis;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use async_trait::async_trait;
use tokio::sync::watch;

const JOBS: &str = "jobs";

/// No method fails: without the others, a server counts and wakes by itself.
#[async_trait]
pub trait Hub: Send + Sync {
    /// Counts one request, and gives how many `caller` has made in this minute.
    async fn count(&self, caller: &str, minute: u64) -> u64;

    /// Tells those who have subscribed to `topic`, on every server.
    async fn announce(&self, topic: &str);

    /// Changes at each announcement.
    fn subscribe(&self, topic: &str) -> watch::Receiver<()>;

    /// Keeps a value for at most `life`.
    async fn keep(&self, key: &str, value: Vec<u8>, life: Duration);

    async fn kept(&self, key: &str) -> Option<Vec<u8>>;

    /// Tells the workers of every server that a job is due.
    async fn wake(&self) {
        self.announce(JOBS).await;
    }

    fn wake_ups(&self) -> watch::Receiver<()> {
        self.subscribe(JOBS)
    }

    /// Hears other servers' announcements, for as long as it is polled.
    async fn listen(&self);
}

pub fn open(redis_url: Option<&str>) -> Result<Arc<dyn Hub>> {
    Ok(match redis_url {
        Some(url) => Arc::new(redis::Redis::new(url)?),
        None => Arc::new(local::Local::default()),
    })
}
