//! What servers tell each other quickly and may lose: counts of requests, and word that a job is due.

mod local;
mod redis;

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use tokio::sync::watch;

/// No method fails: without the others, a server counts and wakes by itself.
#[async_trait]
pub trait Hub: Send + Sync {
    /// Counts one request, and gives how many `caller` has made in this minute.
    async fn count(&self, caller: &str, minute: u64) -> u64;

    /// Tells the workers of every server that a job is due.
    async fn wake(&self);

    /// Changes at each wake-up.
    fn wake_ups(&self) -> watch::Receiver<()>;

    /// Hears other servers' wake-ups, for as long as it is polled.
    async fn listen(&self);
}

pub fn open(redis_url: Option<&str>) -> Result<Arc<dyn Hub>> {
    Ok(match redis_url {
        Some(url) => Arc::new(redis::Redis::new(url)?),
        None => Arc::new(local::Local::default()),
    })
}
