//! The hub of several servers. While Redis is away, each falls back on its own.

use std::{sync::Mutex, time::Duration};

use anyhow::Result;
use async_trait::async_trait;
use futures_util::StreamExt;
use redis::{
    Client, FromRedisValue, Pipeline,
    aio::{ConnectionManager, ConnectionManagerConfig},
};
use shared_proto::ids::Bytes32;
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

use super::{Hub, local::Local};
use crate::{backends::web, metrics};

const CHANNEL: &str = "styx:wake";
/// The most that Redis can add to a request.
const TIMEOUT: Duration = Duration::from_millis(500);
/// After a failure, Redis is left alone for this long.
const REST: Duration = Duration::from_secs(2);
/// A subscription that has heard nothing for this long is tested, since a dead one is silent too.
const PING_INTERVAL: Duration = Duration::from_secs(30);
/// A count outlives its minute by this much, in case servers' clocks differ.
const COUNT_SECONDS: i64 = 120;

pub struct Redis {
    client: Client,
    local: Local,
    link: Mutex<Link>,
}

enum Link {
    Up(ConnectionManager),
    Down { retry_at: Instant },
}

/// A manager that has failed may wait on a dead connection for ever, so each outage ends with a new one.
fn connect(client: &Client) -> redis::RedisResult<ConnectionManager> {
    ConnectionManager::new_lazy_with_config(
        client.clone(),
        ConnectionManagerConfig::new().set_number_of_retries(0),
    )
}

impl Redis {
    pub fn new(url: &str) -> Result<Self> {
        web::choose_tls();
        let client = Client::open(url)?;
        Ok(Self { link: Link::Up(connect(&client)?).into(), client, local: Local::default() })
    }

    fn link(&self) -> std::sync::MutexGuard<'_, Link> {
        self.link.lock().expect("nothing panics under this lock")
    }

    /// While Redis is down, one request in each `REST` tries it.
    fn connection(&self) -> Option<ConnectionManager> {
        match &mut *self.link() {
            Link::Up(connection) => Some(connection.clone()),
            Link::Down { retry_at } if *retry_at > Instant::now() => None,
            Link::Down { retry_at } => {
                *retry_at = Instant::now() + REST;
                connect(&self.client).ok()
            }
        }
    }

    async fn ask<T: FromRedisValue>(&self, commands: &Pipeline) -> Option<T> {
        let mut connection = self.connection()?;
        let answer = match timeout(TIMEOUT, commands.query_async(&mut connection)).await {
            Ok(answer) => answer.map_err(|error| error.to_string()),
            Err(_) => Err("it did not answer in time".into()),
        };
        metrics::upstream("redis", answer.is_ok());
        let mut link = self.link();
        match (&answer, &*link) {
            (Err(why), Link::Up(_)) => {
                tracing::warn!(
                    "Redis is away, so rates are counted per server and jobs are polled for: {why}"
                );
                *link = Link::Down { retry_at: Instant::now() + REST };
            }
            (Ok(_), Link::Down { .. }) => {
                tracing::info!("Redis is back.");
                *link = Link::Up(connection);
            }
            _ => {}
        }
        answer.ok()
    }

    /// Returns when the subscription fails.
    async fn relay(&self) -> Result<()> {
        let (mut sink, mut messages) = timeout(REST, self.client.get_async_pubsub()).await??.split();
        timeout(REST, sink.subscribe(CHANNEL)).await??;
        loop {
            match timeout(PING_INTERVAL, messages.next()).await {
                Ok(Some(message)) => {
                    self.local.announce(&String::from_utf8_lossy(message.get_payload_bytes())).await
                }
                Ok(None) => return Ok(()),
                Err(_) => drop(timeout(REST, sink.ping::<redis::Value>()).await??),
            }
        }
    }
}

#[async_trait]
impl Hub for Redis {
    async fn count(&self, caller: &str, minute: u64) -> u64 {
        let here = self.local.count(caller, minute).await;
        let key = format!("styx:rate:{minute}:{}", &Bytes32::sha256(caller).to_string()[2..34]);
        let everywhere = self.ask(redis::pipe().incr(&key, 1).expire(&key, COUNT_SECONDS).ignore()).await;
        everywhere.map_or(here, |(everywhere,): (u64,)| everywhere.max(here))
    }

    async fn announce(&self, topic: &str) {
        self.local.announce(topic).await;
        self.ask::<()>(redis::pipe().publish(CHANNEL, topic).ignore()).await;
    }

    fn subscribe(&self, topic: &str) -> watch::Receiver<()> {
        self.local.subscribe(topic)
    }

    async fn keep(&self, key: &str, value: Vec<u8>, life: Duration) {
        self.ask::<()>(redis::pipe().set_ex(key, value, life.as_secs().max(1)).ignore()).await;
    }

    async fn kept(&self, key: &str) -> Option<Vec<u8>> {
        self.ask(redis::pipe().get(key)).await.and_then(|(value,): (Option<Vec<u8>>,)| value)
    }

    async fn listen(&self) {
        loop {
            if let Err(error) = self.relay().await {
                tracing::debug!("no wake-ups from Redis: {error}");
            }
            sleep(REST).await;
        }
    }
}
