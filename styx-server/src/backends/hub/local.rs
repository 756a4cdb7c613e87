//! The hub of one process.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use async_trait::async_trait;
use tokio::sync::watch;

use super::Hub;

/// What the cache may hold. When it is full, it starts again empty.
const CACHE_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Local {
    minute: Mutex<Minute>,
    topics: Mutex<HashMap<String, watch::Sender<()>>>,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    bytes: usize,
    values: HashMap<String, (Instant, Vec<u8>)>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}

#[derive(Default)]
struct Minute {
    number: u64,
    counts: HashMap<String, u64>,
}

#[async_trait]
impl Hub for Local {
    async fn count(&self, caller: &str, number: u64) -> u64 {
        let mut minute = locked(&self.minute);
        if minute.number != number {
            *minute = Minute { number, counts: HashMap::new() };
        }
        *minute.counts.entry(caller.into()).and_modify(|count| *count += 1).or_insert(1)
    }

    async fn announce(&self, topic: &str) {
        if let Some(subscribers) = locked(&self.topics).get(topic) {
            subscribers.send_replace(());
        }
    }

    fn subscribe(&self, topic: &str) -> watch::Receiver<()> {
        let mut topics = locked(&self.topics);
        if topics.len() == topics.capacity() {
            topics.retain(|_, subscribers| !subscribers.is_closed());
        }
        topics.entry(topic.into()).or_default().subscribe()
    }

    async fn keep(&self, key: &str, value: Vec<u8>, life: Duration) {
        let mut cache = locked(&self.cache);
        if cache.bytes > CACHE_BYTES {
            *cache = Cache::default();
        }
        cache.bytes += key.len() + value.len();
        cache.values.insert(key.into(), (Instant::now() + life, value));
    }

    async fn kept(&self, key: &str) -> Option<Vec<u8>> {
        locked(&self.cache)
            .values
            .get(key)
            .filter(|(until, _)| Instant::now() < *until)
            .map(|(_, value)| value.clone())
    }

    async fn listen(&self) {
        std::future::pending().await
    }
}
