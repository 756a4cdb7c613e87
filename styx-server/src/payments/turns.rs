//! Makes copies of one request wait for each other in this process, so that they do not all stage the work.
//! It only saves effort: between servers, the database decides.

use std::{collections::HashSet, sync::Mutex, time::Duration};

use shared_proto::api::Code;
use tokio::sync::Notify;

use crate::http::{ApiError, ApiResult};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Turns {
    taken: Mutex<HashSet<String>>,
    freed: Notify,
}

pub struct Turn<'a> {
    turns: &'a Turns,
    names: Vec<String>,
}

impl Turns {
    /// Waits until no other turn has any of `names`.
    pub async fn take(&self, names: Vec<String>) -> ApiResult<Turn<'_>> {
        let wait = async {
            loop {
                let freed = self.freed.notified();
                if self.try_take(&names) {
                    return;
                }
                freed.await;
            }
        };
        tokio::time::timeout(PATIENCE, wait).await.map_err(|_| busy())?;
        Ok(Turn { turns: self, names })
    }

    fn try_take(&self, names: &[String]) -> bool {
        let mut taken = self.taken.lock().expect("nothing panics under this lock");
        let free = !names.iter().any(|name| taken.contains(name));
        if free {
            taken.extend(names.iter().cloned());
        }
        free
    }
}

pub fn busy() -> ApiError {
    ApiError::new(Code::Unavailable, "another copy of this request is under way; send it again, unchanged")
        .retry_after(Duration::from_secs(1))
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut taken = self.turns.taken.lock().expect("nothing panics under this lock");
        for name in &self.names {
            taken.remove(name);
        }
        self.turns.freed.notify_waiters();
    }
}
