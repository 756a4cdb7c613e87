//! Listings as they are stored, and as callers are shown them.

use std::collections::{HashMap, hash_map::Entry};

use anyhow::Result;
use shared_proto::{
    api::{Listing, ListingState, ListingTerms, ListingTier, Rating},
    ids::{Bytes32, GolemId, ListingId, OwnerId},
    market::{self, Climate},
    money::Usdc,
    time::Timestamp,
};

use super::{Market, bonds};
use crate::{
    backends::{
        db::{Json, Row, Target, Tx, sql},
        namespaces,
    },
    http::{ApiError, ApiResult},
};

/// Its counter rises with each change to a listing, for the catalogue to follow.
pub const NAMESPACE: &str = "market";

#[derive(Clone)]
pub struct Stored {
    pub place: u64,
    pub id: ListingId,
    pub owner: OwnerId,
    pub golem: Option<GolemId>,
    pub state: ListingState,
    pub terms: ListingTerms,
    /// Of the stored bytes.
    pub sha256: Option<Bytes32>,
    pub blob_key: Option<String>,
    pub artifact_key: Option<String>,
    pub listed_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub takedown_reason: Option<String>,
    pub sales: u64,
    pub rating: Option<Rating>,
}

impl Stored {
    pub fn read(row: &Row) -> Result<Self> {
        let (reviews, weight) = (row.get::<u64>("reviews")?, row.get::<u64>("review_weight")?);
        let mean = |mark| row.get::<u64>(mark).map(|sum| sum as f64 / weight.max(1) as f64);
        let rating = Rating {
            reviews,
            accuracy: mean("accuracy")?,
            actionability: mean("actionability")?,
            novelty: mean("novelty")?,
        };
        Ok(Self {
            place: row.get("place")?,
            id: row.get("id")?,
            owner: row.get("owner")?,
            golem: row.maybe("golem")?,
            state: row.get("state")?,
            terms: row.get::<Json<_>>("terms")?.0,
            sha256: row.maybe("sha256")?,
            blob_key: row.maybe("blob_key")?,
            artifact_key: row.maybe("artifact_key")?,
            listed_at: row.get("listed_at")?,
            ended_at: row.maybe("ended_at")?,
            takedown_reason: row.maybe("takedown_reason")?,
            sales: row.get("sales")?,
            rating: (reviews > 0).then_some(rating),
        })
    }

    pub fn price(&self, multiplier: f64, climate: Climate, now: Timestamp) -> Usdc {
        market::price(self.terms.base_price, multiplier, self.terms.decay, climate, now.since(self.listed_at))
    }

    /// Without the words of one that was taken down, which may be why it was.
    pub fn for_others(mut self) -> Self {
        if self.state == ListingState::TakenDown {
            self.terms = wordless(self.terms);
        }
        self
    }
}

pub fn wordless(terms: ListingTerms) -> ListingTerms {
    let tier_name = terms.tier_name.map(|_| "Removed".into());
    ListingTerms {
        title: "Removed".into(),
        preview: String::new(),
        domain: None,
        tags: Vec::new(),
        file_name: None,
        tier_name,
        ..terms
    }
}

pub fn missing(id: ListingId) -> ApiError {
    ApiError::not_found(format!("listing {id}"))
}

pub async fn find(on: impl Into<Target<'_>>, id: ListingId) -> Result<Option<Stored>> {
    sql("SELECT * FROM listings WHERE id = $1")
        .bind(id)
        .optional(on)
        .await?
        .as_ref()
        .map(Stored::read)
        .transpose()
}

/// One that has been for sale.
pub async fn get(on: impl Into<Target<'_>>, id: ListingId) -> ApiResult<Stored> {
    find(on, id).await?.filter(|listing| listing.state != ListingState::Draft).ok_or_else(|| missing(id))
}

/// As it stands until `tx` ends.
pub async fn lock(tx: &mut Tx, id: ListingId) -> Result<Option<Stored>> {
    let lock = sql("UPDATE listings SET state = state WHERE id = $1 RETURNING *");
    lock.bind(id).optional(tx).await?.as_ref().map(Stored::read).transpose()
}

pub async fn tiers_of(on: impl Into<Target<'_>>, id: ListingId) -> Result<Vec<Stored>> {
    sql("SELECT * FROM listings WHERE tier_of = $1 ORDER BY place")
        .bind(id)
        .all(on)
        .await?
        .iter()
        .map(Stored::read)
        .collect()
}

/// Tells every server's catalogue that the listing has changed. `tx` has locked it, and locks no other afterwards.
pub async fn announce(tx: &mut Tx, id: ListingId) -> Result<()> {
    let position = namespaces::advance(tx, NAMESPACE).await?;
    sql("UPDATE listings SET position = $2 WHERE id = $1").bind(id).bind(position).run(tx).await.map(drop)
}

impl Market {
    pub(super) async fn price_of(&self, listing: &Stored) -> Result<Usdc> {
        Ok(listing.price(
            self.reputations.of(listing.owner).await?.multiplier,
            self.climate().await?,
            self.clock.now(),
        ))
    }

    pub(super) async fn show(&self, listing: Stored) -> Result<Listing> {
        Ok(self.show_all(vec![listing]).await?.remove(0))
    }

    pub(super) async fn show_all(&self, listings: Vec<Stored>) -> Result<Vec<Listing>> {
        let (climate, now, mut sellers, mut shown) =
            (self.climate().await?, self.clock.now(), HashMap::new(), Vec::new());
        for listing in listings {
            let (seller, bond) = match sellers.entry(listing.owner) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert((
                    self.reputations.of(listing.owner).await?,
                    bonds::staked(&self.db, listing.owner).await?,
                )),
            };
            let on_sale = tiers_of(&self.db, listing.id)
                .await?
                .into_iter()
                .filter(|tier| tier.state == ListingState::Listed);
            let mut tiers: Vec<_> = on_sale
                .map(|tier| ListingTier {
                    id: tier.id,
                    price: tier.price(seller.multiplier, climate, now),
                    size: tier.terms.size,
                    name: tier.terms.tier_name.unwrap_or_default(),
                })
                .collect();
            tiers.sort_by_key(|tier| tier.price);
            let price = listing.price(seller.multiplier, climate, now);
            let Stored { id, state, terms, listed_at, golem, sales, rating, takedown_reason, .. } = listing;
            let (seller, bond) = (seller.clone(), *bond);
            shown.push(Listing {
                id,
                state,
                price,
                terms,
                listed_at,
                seller,
                golem,
                bond,
                sales,
                rating,
                tiers,
                takedown_reason,
            });
        }
        Ok(shown)
    }
}
