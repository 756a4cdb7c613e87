//! Taking a note in, and letting it out when its delay has passed.

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Code, Note, NoteState},
    ids::{Bytes32, EntryId, GolemId, LetheId, LineageHash, OwnerId, Pseudonym},
    lethe::DomainName,
    money::Usdc,
    time::{Timestamp, days},
};
use shared_search::{anonymise, claim};

use super::{
    Lethe, conflict,
    entries::{self, Stored, Traits},
    hour, index,
    lineages::{self, Lineage},
};
use crate::{
    backends::db::{Json, Target, Tx, sql},
    http::{ApiError, ApiResult},
    identity,
    jobs::{self, Next},
    payments::{Ask, Order, Price, Reply, Work},
};

pub const RELEASE_JOB: &str = "lethe_release";

/// For how long after its death what a golem publishes is from its deathbed.
const DEATHBED: Duration = days(2);

/// The gate stores a reply beside its owner, so this one says nothing.
const RECEIPT: &str = "null";

pub struct PublishOrder {
    lethe: Lethe,
    fee: Usdc,
    submission: Submission,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Submission {
    id: LetheId,
    domain: DomainName,
    lineage: LineageHash,
    pseudonym: Pseudonym,
    traits: Traits,
    source: Option<Bytes32>,
    fingerprint: Bytes32,
    epoch: u32,
    sealed: Vec<u8>,
    again: bool,
    delay: Duration,
    /// Entries a day: the server's, and the domain's.
    quotas: (u32, u32),
}

impl Submission {
    /// The entry that stands for it already, if one does. The same words from one lineage always get the same id.
    async fn existing(&self, on: impl Into<Target<'_>>) -> ApiResult<Option<Stored>> {
        let select =
            sql("SELECT * FROM lethe_entries WHERE id = $1 OR source = $2 ORDER BY sealed IS NULL, id <> $1");
        for row in select.bind(self.id).bind(self.source).all(on).await? {
            let entry = Stored::read(&row)?;
            if entry.state == NoteState::Removed {
                return Err(ApiError::new(Code::NotPublishable, "an arbiter removed this entry before"));
            }
            if (entry.id == self.id && entry.sealed.is_some()) || (entry.source.is_some() && !self.again) {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    /// Counts it among the lineage's deeds of the day, if there is room.
    fn count(&self, lineage: &mut Lineage, now: Timestamp) -> ApiResult<()> {
        lineage.check_may_publish(now)?;
        let (in_all, in_domain) = (lineage.quota(self.quotas.0, now), self.quotas.1);
        let published = &mut lineage.today(now).published;
        let why = if published.values().sum::<u32>() >= in_all {
            format!("this owner may publish {in_all} entries a day")
        } else if published.get(&self.domain).is_some_and(|count| *count >= in_domain) {
            format!("{} takes {in_domain} entries a day from one owner", self.domain)
        } else {
            *published.entry(self.domain.clone()).or_default() += 1;
            return Ok(());
        };
        let refusal =
            ApiError::new(Code::LetheQuota, format!("{why}, and it has; the day ends at midnight UTC"));
        Err(refusal.retry_at_midnight(now))
    }
}

#[async_trait]
impl Order for PublishOrder {
    type Work = Submission;
    const KIND: &'static str = "lethe_publish";
    const DESCRIPTION: &'static str = "Publish an entry to Lethe";

    fn prices(&self) -> Vec<Price> {
        Price::only(self.fee)
    }

    async fn check(&mut self, _funded: bool) -> ApiResult<()> {
        let mut lineage = lineages::find(&self.lethe.db, self.submission.lineage).await?;
        self.submission.count(&mut lineage, self.lethe.clock.now())
    }

    fn sold_once(&self) -> Option<String> {
        Some(self.submission.id.to_string())
    }

    async fn earlier(&mut self, _owner: OwnerId) -> ApiResult<Option<String>> {
        Ok(self.submission.existing(&self.lethe.db).await?.map(|_| RECEIPT.into()))
    }

    async fn stage(&mut self, _choice: usize) -> ApiResult<Submission> {
        Ok(self.submission.clone())
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        Ok(self.lethe.keys().await?.hash("request", &[&self.submission.id.0]))
    }
}

#[async_trait]
impl Work for Submission {
    fn reference(&self) -> String {
        "lethe".into()
    }

    async fn apply(&self, tx: &mut Tx, owner: OwnerId, now: Timestamp) -> ApiResult<String> {
        if !identity::has_account(&mut *tx, owner).await? {
            return Err(ApiError::not_found("account any more"));
        }
        let mut lineage = lineages::lock(tx, self.lineage).await?;
        if self.existing(&mut *tx).await?.is_some() {
            return Err(conflict("Lethe has this entry already"));
        }
        self.count(&mut lineage, now)?;
        lineage.save(tx).await?;
        if let Some(source) = self.source {
            entries::withdraw_all(tx, entries::drawn_from(source), false, now).await?;
            sql("UPDATE lethe_entries SET source = NULL WHERE source = $1").bind(source).run(tx).await?;
        }
        let upsert = sql("INSERT INTO lethe_entries
             (id, domain, lineage, pseudonym, term, state, traits, source, fingerprint, epoch, sealed, published_at)
             VALUES ($1, $2, $3, $4, $5, 'waiting', $6, $7, $8, $9, $10, $11)
             ON CONFLICT (id) DO UPDATE SET domain = $2, pseudonym = $4, state = 'waiting', traits = $6, source = $7, epoch = $9,
             sealed = $10, cleared = 0, term = CASE WHEN lethe_entries.released = 1 THEN lethe_entries.term ELSE $5 END,
             published_at = CASE WHEN lethe_entries.released = 1 THEN lethe_entries.published_at ELSE $11 END");
        let upsert = upsert.bind(self.id).bind(self.domain.clone()).bind(self.lineage).bind(self.pseudonym);
        let upsert = upsert.bind(lineage.suspensions).bind(Json(self.traits.clone())).bind(self.source);
        let upsert = upsert.bind(self.fingerprint).bind(self.epoch).bind(self.sealed.clone());
        upsert.bind(now + self.delay).run(tx).await?;
        jobs::start(tx, RELEASE_JOB, &self.id.to_string(), now + self.delay).await?;
        Ok(RECEIPT.into())
    }
}

impl Lethe {
    fn random_delay(&self) -> Duration {
        let (least, most) = (*self.config.delay.start(), *self.config.delay.end());
        least
            + (most - least)
                .mul_f64(f64::from(u32::from_be_bytes(shared_proto::random())) / f64::from(u32::MAX))
    }

    /// Repeating it changes nothing, and costs nothing.
    pub(super) async fn publish(
        &self,
        owner: OwnerId,
        golem: GolemId,
        note: Note,
        ask: Ask,
    ) -> ApiResult<Reply> {
        let Note { domain, content, kind, confidence, decay_class, mut regimes, source, again } = note;
        if !(0.0..=1.0).contains(&confidence) {
            return Err(ApiError::invalid(format!("confidence is {confidence}, but must be from 0 to 1")));
        }
        let (lineage, domain) = (self.member(owner).await?, self.domain(&domain).await?);
        let known = self.known(owner).await?;
        anonymise::check_kind(kind)
            .and_then(|()| anonymise::check(&content, &known))
            .map_err(|why| ApiError::new(Code::NotPublishable, format!("it cannot be published: {why}")))?;
        regimes.sort();
        regimes.dedup();
        let (keys, died_at) = (self.keys().await?, identity::died_at(&self.db, owner, golem).await?);
        let fingerprint = keys.hash("words", &[claim::wording(&content).as_bytes()]);
        let id = LetheId(EntryId::derived_from(&keys.hash("id", &[&lineage.0, &fingerprint.0]).0).0);
        let bloodstain = died_at.is_some_and(|time| self.clock.now() < time + DEATHBED);
        let submission = Submission {
            id,
            lineage,
            pseudonym: keys.pseudonym(owner, golem),
            traits: Traits {
                kind,
                confidence: (confidence * 10.0).round() / 10.0,
                decay_class,
                regimes,
                bloodstain,
            },
            source: source.map(|source| entries::source_hash(keys, lineage, source)),
            fingerprint,
            epoch: domain.epoch,
            sealed: keys.domain(&domain.name, domain.epoch).seal(&id.0, content.trim()),
            again,
            delay: self.random_delay(),
            quotas: (*self.config.quotas.end(), domain.quota),
            domain: domain.name,
        };
        // A key's row would say when this owner published.
        let reply = self
            .gate
            .run(
                PublishOrder { lethe: self.clone(), fee: domain.fee, submission: submission.clone() },
                ask.unkeyed(),
            )
            .await?;
        let entry = submission
            .existing(&self.db)
            .await?
            .ok_or_else(|| conflict("the entry was withdrawn as soon as it was taken"))?;
        reply.with(&self.views(&[entry]).await?[0])
    }

    pub(super) async fn release(&self, id: LetheId) -> Result<Next> {
        let Some(entry) =
            entries::find(&self.db, id).await?.filter(|entry| entry.state == NoteState::Waiting)
        else {
            return Ok(Next::Done);
        };
        if self.clock.now() < entry.published_at {
            return Ok(Next::Again(entry.published_at.since(self.clock.now())));
        }
        let fresh = self.reseal(&entry, self.domain(&entry.domain).await?.epoch).await?;
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        lineages::lock(&mut tx, entry.lineage).await?;
        let position = index::announce(&mut tx, &entry.domain, now).await?;
        if !fresh.save(&mut tx, &entry).await? {
            return Ok(Next::Again(Duration::ZERO));
        }
        // The first stands, with its votes: a copy earns nothing, and gives a falsehood no second start.
        let original = sql(
            "SELECT id FROM lethe_entries WHERE fingerprint = $1 AND state IN ('published', 'suppressed', 'removed')",
        );
        let is_copy = original.bind(entry.fingerprint).optional(&mut tx).await?.is_some();
        let state = if is_copy { NoteState::Duplicate } else { NoteState::Published };
        let update = sql(
            "UPDATE lethe_entries SET state = $2, published_at = $3, position = $4, released = $5 WHERE id = $1",
        );
        let since = if entry.released { entry.published_at } else { hour(now) };
        update
            .bind(id)
            .bind(state)
            .bind(since)
            .bind(position)
            .bind(entry.released || !is_copy)
            .run(&mut tx)
            .await?;
        super::review::start(&mut tx, entry.lineage, now).await?;
        tx.commit().await.map(|()| Next::Done)
    }
}
