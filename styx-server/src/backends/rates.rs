//! Counts requests per caller and minute, in this process.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use shared_proto::time::Timestamp;

#[derive(Default)]
pub struct Rates(Mutex<Minute>);

#[derive(Default)]
struct Minute {
    number: u64,
    counts: HashMap<String, u32>,
}

impl Rates {
    /// Counts one request. Past `limit`, says how long to wait.
    pub fn admit(&self, caller: String, limit: u32, now: Timestamp) -> Result<(), Duration> {
        let mut minute = self.0.lock().expect("nothing panics under this lock");
        let number = now.seconds() / 60;
        if minute.number != number {
            *minute = Minute { number, counts: HashMap::new() };
        }
        let count = minute.counts.entry(caller).or_default();
        *count = count.saturating_add(1);
        if *count > limit { Err(Duration::from_secs(60 - now.seconds() % 60)) } else { Ok(()) }
    }
}
