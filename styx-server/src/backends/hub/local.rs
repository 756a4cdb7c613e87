//! The hub of one process.

use std::{collections::HashMap, sync::Mutex};

use async_trait::async_trait;
use tokio::sync::watch;

use super::Hub;

#[derive(Default)]
pub struct Local {
    minute: Mutex<Minute>,
    wake_ups: watch::Sender<()>,
}

#[derive(Default)]
struct Minute {
    number: u64,
    counts: HashMap<String, u64>,
}

#[async_trait]
impl Hub for Local {
    async fn count(&self, caller: &str, number: u64) -> u64 {
        let mut minute = self.minute.lock().expect("nothing panics under this lock");
        if minute.number != number {
            *minute = Minute { number, counts: HashMap::new() };
        }
        *minute.counts.entry(caller.into()).and_modify(|count| *count += 1).or_insert(1)
    }

    async fn wake(&self) {
        self.wake_ups.send_replace(());
    }

    fn wake_ups(&self) -> watch::Receiver<()> {
        self.wake_ups.subscribe()
    }

    async fn listen(&self) {
        std::future::pending().await
    }
}
