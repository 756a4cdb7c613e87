//! A listing's life: a draft, then for sale, then ended, and at last without its artifact.

use std::time::Duration;

use anyhow::Result;
use axum::extract::Request;
use shared_proto::{
    api::{Code, KeyDelivery, Listing, ListingState, NewListing},
    ids::ListingId,
    market::sealed_size,
    time::{Timestamp, days},
};

use super::{
    EMBED_JOB, ESCROW_JOB, Market, check_remark,
    listings::{self, Stored},
    vectors,
};
use crate::{
    audit_log::{Actor, Deed},
    backends::db::{Json, Tx, sql},
    http::{ApiError, ApiResult},
    identity::{self, Caller},
    jobs::{self, Next},
    reputation::{self, Channel, Outcome},
    vault::loose,
};

pub const LISTING_JOB: &str = "tend_listing";
/// Drafts and listings for sale, of one seller. Every server holds their words in memory.
const MAX_LISTINGS: u64 = 10_000;
/// Of one listing, besides itself.
const MAX_TIERS: usize = 4;
/// How long a draft waits for its artifact, and an ended listing for payments that were on their way.
const PATIENCE: Duration = days(1);
/// How long its buyers can still download an ended listing.
const AFTERLIFE: Duration = days(30);

impl Market {
    /// Repeating the request changes nothing.
    pub(super) async fn draft(&self, caller: &Caller, new: NewListing) -> ApiResult<Listing> {
        self.check_open()?;
        let (NewListing { id, terms, key, embeddings }, owner) = (new, caller.owner());
        terms.validate().map_err(ApiError::invalid)?;
        if key.is_some() != (terms.delivery == KeyDelivery::Escrowed) {
            return Err(ApiError::invalid(
                "an escrowed listing needs its key, and a direct one must not send it",
            ));
        }
        let hidden = self.hide_content(embeddings).await?;
        let (mut tx, now) = (self.db.begin_for(owner).await?, self.clock.now());
        let taken = || ApiError::new(Code::EntryExists, format!("another listing has the id {id}"));
        if let Some(earlier) = listings::find(&mut tx, id).await? {
            drop(tx);
            let is_same = (earlier.owner, &earlier.terms) == (owner, &terms);
            return if is_same { Ok(self.show(earlier).await?) } else { Err(taken()) };
        }
        if !identity::has_account(&mut tx, owner).await? {
            return Err(ApiError::new(Code::Forbidden, "a seller needs an account; open one first"));
        }
        self.check_room(&mut tx, caller, sealed_size(terms.size)).await?;
        if let Some(main) = terms.tier_of {
            check_tier(&mut tx, caller, main).await?;
        }
        let insert = sql(
            "INSERT INTO listings (id, owner, golem, state, tier_of, size, artifact_key, listed_at, terms)
             VALUES ($1, $2, $3, 'draft', $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING",
        )
        .bind(id)
        .bind(owner)
        .bind(caller.golem())
        .bind(terms.tier_of)
        .bind(sealed_size(terms.size))
        .bind(key.map(|key| self.secrets.wrap(&id.to_string(), &key.0)))
        .bind(now)
        .bind(Json(terms));
        if insert.run(&mut tx).await? == 0 {
            return Err(taken());
        }
        if let Some(hidden) = hidden {
            vectors::store(&mut tx, id, hidden).await?;
        }
        jobs::push(&mut tx, LISTING_JOB, &id.to_string(), now + PATIENCE).await?;
        tx.commit().await?;
        Ok(self.show(self.own(caller, id).await?).await?)
    }

    async fn check_room(&self, tx: &mut Tx, caller: &Caller, size: u64) -> ApiResult<()> {
        let select = sql(
            "SELECT COUNT(*) AS count, CAST(COALESCE(SUM(size), 0) AS BIGINT) AS size FROM listings WHERE owner = $1 AND size > 0",
        );
        let (held, quota) = (select.bind(caller.owner()).one(tx).await?, self.config.listing_bytes);
        let (count, bytes) = (held.get::<u64>("count")?, held.get::<u64>("size")?);
        if count < MAX_LISTINGS && bytes + size <= quota {
            return Ok(());
        }
        let why = format!(
            "a seller can keep {MAX_LISTINGS} artifacts of {quota} bytes in all, and has {count} of {bytes}. \
             One that is delisted counts for a day, or for 30 if it was bought"
        );
        Err(ApiError::new(Code::StorageQuota, why))
    }

    async fn own(&self, caller: &Caller, id: ListingId) -> ApiResult<Stored> {
        let listing = listings::find(&self.db, id).await?.filter(|listing| listing.owner == caller.owner());
        listing.ok_or_else(|| ApiError::not_found(format!("listing {id} of yours")))
    }

    /// Takes a draft's artifact, and puts it on sale. Repeating the request changes nothing.
    pub(super) async fn publish(
        &self,
        caller: &Caller,
        id: ListingId,
        upload: Request,
    ) -> ApiResult<Listing> {
        let draft = self.own(caller, id).await?;
        if draft.state == ListingState::Draft {
            let (key, sha256) = self.receive(&draft, upload).await?;
            let (mut tx, now) = (self.db.begin_for(draft.owner).await?, self.clock.now());
            // Its id may have been given up, and drafted again with other terms.
            let update =
                sql("UPDATE listings SET state = 'listed', blob_key = $2, sha256 = $3, listed_at = $4
                 WHERE place = $1 AND state = 'draft' AND terms = $5");
            let update = update.bind(draft.place).bind(&*key).bind(sha256).bind(now).bind(Json(draft.terms));
            if update.run(&mut tx).await? == 1 {
                loose::adopt(&mut tx, &key).await?;
                jobs::cancel(&mut tx, LISTING_JOB, &id.to_string()).await?;
                jobs::start(&mut tx, EMBED_JOB, &id.to_string(), now).await?;
                caller.deed(now).record(&mut tx, "listing_published", id).await?;
                listings::announce(&mut tx, id).await?;
            } else {
                loose::abandon(&mut tx, &key, now).await?;
            }
            tx.commit().await?;
            self.embed_at_once(id).await;
            self.reputations.try_refresh(caller.owner()).await;
        }
        Ok(self.show(self.own(caller, id).await?).await?)
    }

    /// Ends the sale of a listing and of its tiers. Its buyers keep their access for a while.
    pub(super) async fn delist(&self, caller: &Caller, id: ListingId) -> ApiResult<Listing> {
        self.own(caller, id).await?;
        let (mut tx, now) = (self.db.begin_for(caller.owner()).await?, self.clock.now());
        let family = family(&mut tx, id).await?;
        if !end(&mut tx, &family, None, now).await?.is_empty() {
            caller.deed(now).record(&mut tx, "listing_delisted", id).await?;
        }
        tx.commit().await?;
        Ok(self.show(self.own(caller, id).await?).await?)
    }

    /// Ends the sale of a listing and of its tiers, and all access to them. What is still in escrow is refunded.
    pub async fn take_down(&self, id: ListingId, reason: &str) -> ApiResult<Listing> {
        check_remark("reason", reason)?;
        let owner = listings::get(&self.db, id).await?.owner;
        let (mut tx, at) = (self.db.begin_for(owner).await?, self.clock.now());
        let family = family(&mut tx, id).await?;
        let is_new =
            family.iter().any(|listing| listing.id == id && listing.state != ListingState::TakenDown);
        if is_new {
            reputation::note(
                &mut tx,
                owner,
                &[Outcome { channel: Channel::Safety, success: 0.0, weight: 1.0 }],
                at,
            )
            .await?;
            Deed { owner, actor: Actor::Operator, at }.record(&mut tx, "listing_taken_down", id).await?;
        }
        end(&mut tx, &family, Some(reason), at).await?;
        tx.commit().await?;
        // Each one's job would find out when it is due. Apart from the rest, this holds no lock that a job waits for.
        let open = sql("SELECT id FROM purchases WHERE seller = $1 AND closed_at IS NULL
             AND listing IN (SELECT id FROM listings WHERE id = $2 OR tier_of = $2)");
        for row in open.bind(owner).bind(id).all(&self.db).await? {
            let mut tx = self.db.begin().await?;
            jobs::start(&mut tx, ESCROW_JOB, &row.get::<String>("id")?, at).await?;
            tx.commit().await?;
        }
        Ok(self.show(listings::get(&self.db, id).await?).await?)
    }

    /// Forgets a draft that was never finished, and the artifact of an ended listing once nobody is owed it.
    pub async fn run_listing_job(&self, key: &str) -> Result<Next> {
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        let Some(listing) = listings::lock(&mut tx, key.parse()?).await? else { return Ok(Next::Done) };
        let sold = sql(
            "SELECT COUNT(*) AS sold, COUNT(*) - COUNT(closed_at) AS open FROM purchases WHERE listing = $1",
        );
        let sold = sold.bind(listing.id).one(&mut tx).await?;
        let is_owed = listing.state == ListingState::Delisted && sold.get::<u64>("sold")? > 0;
        let until =
            listing.ended_at.unwrap_or(listing.listed_at) + if is_owed { AFTERLIFE } else { PATIENCE };
        if listing.state == ListingState::Listed {
            return Ok(Next::Done);
        } else if now < until || sold.get::<u64>("open")? > 0 {
            return Ok(Next::Again(if now < until { until.since(now) } else { PATIENCE }));
        }
        if let Some(blob) = &listing.blob_key {
            loose::discard(&mut tx, listing.owner, blob, sealed_size(listing.terms.size), now).await?;
        }
        let forget = match listing.sha256 {
            None => "DELETE FROM listings WHERE id = $1",
            Some(_) => {
                "UPDATE listings SET size = 0, blob_key = NULL, artifact_key = NULL, promised = NULL WHERE id = $1"
            }
        };
        sql(forget).bind(listing.id).run(&mut tx).await?;
        sql("DELETE FROM listing_vectors WHERE listing = $1").bind(listing.id).run(&mut tx).await?;
        tx.commit().await.map(|()| Next::Done)
    }
}

async fn check_tier(tx: &mut Tx, caller: &Caller, main: ListingId) -> ApiResult<()> {
    let is_fit = |main: Stored| {
        (main.owner, main.state, main.terms.tier_of) == (caller.owner(), ListingState::Listed, None)
    };
    if !listings::find(&mut *tx, main).await?.is_some_and(is_fit) {
        return Err(ApiError::invalid(format!(
            "a tier belongs to a listing of yours that is for sale and is no tier itself; {main} is not one"
        )));
    }
    if listings::tiers_of(tx, main).await?.iter().filter(|tier| tier.ended_at.is_none()).count() >= MAX_TIERS
    {
        return Err(ApiError::invalid(format!("a listing has at most {MAX_TIERS} other tiers")));
    }
    Ok(())
}

/// The listing and its tiers, locked.
async fn family(tx: &mut Tx, id: ListingId) -> Result<Vec<Stored>> {
    let lock = sql("UPDATE listings SET state = state WHERE id = $1 OR tier_of = $1 RETURNING *");
    lock.bind(id).all(tx).await?.iter().map(Stored::read).collect()
}

/// Delists the listings that `tx` has locked, or with a `reason` takes them down. Gives those that it changed.
pub(super) async fn end(
    tx: &mut Tx,
    all: &[Stored],
    reason: Option<&str>,
    now: Timestamp,
) -> Result<Vec<ListingId>> {
    let state = if reason.is_some() { ListingState::TakenDown } else { ListingState::Delisted };
    let ending: Vec<_> =
        all.iter().filter(|listing| listing.state < state).map(|listing| listing.id).collect();
    for id in &ending {
        let update = sql("UPDATE listings SET state = $2, ended_at = $3, takedown_reason = $4 WHERE id = $1");
        update.bind(*id).bind(state).bind(now).bind(reason.map(String::from)).run(tx).await?;
        jobs::push(tx, LISTING_JOB, &id.to_string(), now + PATIENCE).await?;
        listings::announce(tx, *id).await?;
    }
    Ok(ending)
}
