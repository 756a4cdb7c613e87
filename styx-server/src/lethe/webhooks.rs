//! Sending the Pulse to subscribers, signed as Standard Webhooks has it.

use std::time::Duration;

use anyhow::{Context, Result};
use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use shared_proto::{
    api::{Subscribe, Subscription},
    ids::{OwnerId, SubscriptionId},
    time::{Timestamp, days},
};

use super::{
    Lethe, conflict, domains,
    pulse::{PERIOD, last_end},
};
use crate::{
    backends::{
        db::{Row, sql},
        outbound::Destination,
    },
    http::{ApiError, ApiResult},
    jobs::{self, Next},
};

pub const WEBHOOK_JOB: &str = "lethe_webhook";

const MAX_SUBSCRIPTIONS: u64 = 5;
/// Each is called at once, so this bounds how often an owner can have the server call a URL.
const MAX_MADE_A_DAY: u64 = 20;
/// The shortest and the longest wait before another try. In between, it is as long as the failures have lasted.
const RETRY: (Duration, Duration) = (Duration::from_secs(30), Duration::from_secs(3_600));
/// A Pulse that is older is passed over.
const STALE_AFTER: Duration = days(1);
/// A subscription that has failed for so long ends.
const GIVE_UP_AFTER: Duration = days(7);

impl Lethe {
    async fn secret_of(&self, id: SubscriptionId) -> Result<[u8; 32]> {
        Ok(self.keys().await?.hash("webhook", &[&id.0]).0)
    }

    async fn read_subscription(&self, row: &Row) -> Result<Subscription> {
        let id: SubscriptionId = row.get("id")?;
        let json = self.keys().await?.common.open(&id.0, &row.get::<Vec<u8>>("sealed")?);
        let Subscribe { url, domains } = serde_json::from_str(&json.context("a subscription is damaged")?)?;
        Ok(Subscription {
            id,
            url,
            domains,
            secret: None,
            delivered_until: row.maybe("delivered_until")?,
            failure: row.maybe("failure")?,
            ended: row.get("ended")?,
        })
    }

    /// The last Pulse is sent at once, so that a subscriber can try its end.
    pub(super) async fn subscribe(&self, owner: OwnerId, mut asked: Subscribe) -> ApiResult<Subscription> {
        self.member(owner).await?;
        let all = self.domains().await?;
        asked.domains.sort();
        asked.domains.dedup();
        asked.domains.iter().try_for_each(|name| domains::among(&all, name).map(drop))?;
        Destination::of(&asked.url, self.config.private_webhooks).await.map_err(ApiError::invalid)?;
        let (now, key) = (self.clock.now(), &self.keys().await?.common);
        let (mut tx, id) = (self.db.begin_for(owner).await?, SubscriptionId::new(now));
        let count = sql("SELECT COUNT(sealed) AS held, COUNT(CASE WHEN created_at > $2 THEN 1 END) AS made
             FROM lethe_subscriptions WHERE owner = $1");
        let count = count.bind(owner).bind(now - days(1)).one(&mut tx).await?;
        if count.get::<u64>("held")? >= MAX_SUBSCRIPTIONS || count.get::<u64>("made")? >= MAX_MADE_A_DAY {
            return Err(conflict(format!(
                "an owner may have {MAX_SUBSCRIPTIONS} subscriptions, and make {MAX_MADE_A_DAY} a day"
            )));
        }
        let sealed = key.seal(&id.0, &serde_json::to_string(&asked).map_err(anyhow::Error::from)?);
        let insert = sql(
            "INSERT INTO lethe_subscriptions (id, owner, sealed, next_until, created_at) VALUES ($1, $2, $3, $4, $5) RETURNING *",
        );
        let row = insert.bind(id).bind(owner).bind(sealed).bind(last_end(now)).bind(now).one(&mut tx).await?;
        jobs::start(&mut tx, WEBHOOK_JOB, &id.to_string(), now).await?;
        tx.commit().await?;
        let secret = Some(format!("whsec_{}", BASE64_STANDARD.encode(self.secret_of(id).await?)));
        Ok(Subscription { secret, ..self.read_subscription(&row).await? })
    }

    pub(super) async fn subscriptions(&self, owner: OwnerId) -> Result<Vec<Subscription>> {
        let (select, mut all) = (
            sql("SELECT * FROM lethe_subscriptions WHERE owner = $1 AND sealed IS NOT NULL ORDER BY id"),
            Vec::new(),
        );
        for row in select.bind(owner).all(&self.db).await? {
            all.push(self.read_subscription(&row).await?);
        }
        Ok(all)
    }

    pub(super) async fn unsubscribe(&self, owner: OwnerId, id: SubscriptionId) -> ApiResult<()> {
        let delete = sql("UPDATE lethe_subscriptions SET sealed = NULL, ended = 1 WHERE id = $1 AND owner = $2 AND sealed IS NOT NULL").bind(id).bind(owner);
        (self.db.write(delete).await? == 1)
            .then_some(())
            .ok_or_else(|| ApiError::not_found(format!("subscription {id}")))
    }

    /// The inner `Err` is the subscriber's failure.
    async fn send_pulse(&self, to: &Subscription, until: Timestamp) -> Result<Result<(), String>> {
        let mut pulse = self.pulse(until).await?;
        pulse.domains.retain(|summary| to.domains.is_empty() || to.domains.contains(&summary.domain));
        let (id, body) = (format!("pulse_{}_{}", to.id, until.seconds()), serde_json::to_string(&pulse)?);
        let (key, now) =
            (hmac::Key::new(hmac::HMAC_SHA256, &self.secret_of(to.id).await?), self.clock.now().seconds());
        let signature = BASE64_STANDARD.encode(hmac::sign(&key, format!("{id}.{now}.{body}").as_bytes()));
        let headers = [
            ("webhook-id", id),
            ("webhook-timestamp", now.to_string()),
            ("webhook-signature", format!("v1,{signature}")),
        ];
        Ok(match Destination::of(&to.url, self.config.private_webhooks).await {
            Ok(destination) => destination.post_json(&headers, body).await,
            Err(why) => Err(why),
        })
    }

    pub(super) async fn call_subscriber(&self, id: SubscriptionId) -> Result<Next> {
        let select = sql("SELECT * FROM lethe_subscriptions WHERE id = $1 AND ended = 0").bind(id);
        let Some(row) = select.optional(&self.db).await? else { return Ok(Next::Done) };
        let now = self.clock.now();
        let until = row.get::<Timestamp>("next_until")?.max(last_end(now - STALE_AFTER) + PERIOD);
        if now < until {
            return Ok(Next::Again(until.since(now)));
        }
        let Ok(_turn) = self.calling.try_acquire() else {
            // All fall due together, so they spread out.
            return Ok(Next::Again(Duration::from_secs(1 + u64::from(shared_proto::random::<1>()[0]) / 4)));
        };
        match self.send_pulse(&self.read_subscription(&row).await?, until).await? {
            Ok(()) => {
                let update = sql("UPDATE lethe_subscriptions SET delivered_until = $2, next_until = $3, failing_since = NULL,
                     failure = NULL WHERE id = $1");
                self.db.write(update.bind(id).bind(until).bind(until + PERIOD)).await?;
                Ok(Next::Again((until + PERIOD).since(now)))
            }
            Err(why) => {
                let since = row.maybe("failing_since")?.unwrap_or(now);
                let has_ended = now.since(since) >= GIVE_UP_AFTER;
                let update = sql(
                    "UPDATE lethe_subscriptions SET failing_since = $2, failure = $3, ended = $4 WHERE id = $1 AND ended = 0",
                );
                self.db.write(update.bind(id).bind(since).bind(why).bind(has_ended)).await?;
                Ok(if has_ended { Next::Done } else { Next::Again(now.since(since).clamp(RETRY.0, RETRY.1)) })
            }
        }
    }
}
