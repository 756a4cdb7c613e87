//! Finding listings: by their words and meaning, through filters, in an order.

use std::cmp::Reverse;

use shared_proto::{
    api::{BrowseParams, Listing, ListingOrder, ListingPage, ListingState, PageParams, Rating, Reputation},
    ids::ListingId,
    money::Usdc,
};

use super::{
    Market,
    listings::{self, Stored},
    quotes,
};
use crate::{
    backends::db::sql,
    http::{ApiError, ApiResult, Pager},
    identity::Caller,
};

/// Browsing is free and needs no session, and a query has to be embedded.
const MAX_QUERY_BYTES: usize = 1 << 10;

fn admits(params: &BrowseParams, listing: &Stored, seller: &Reputation, price: Usdc) -> bool {
    let (terms, same) =
        (&listing.terms, |a: &String, b: &String| a.trim().to_lowercase() == b.trim().to_lowercase());
    params.kind.is_none_or(|kind| terms.kind == kind)
        && params.domain.as_ref().is_none_or(|wanted| terms.domain.iter().any(|domain| same(domain, wanted)))
        && params.tag.as_ref().is_none_or(|wanted| terms.tags.iter().any(|tag| same(tag, wanted)))
        && params.seller.is_none_or(|seller| listing.owner == seller)
        && params.golem.is_none_or(|golem| listing.golem == Some(golem))
        && params.delivery.is_none_or(|delivery| terms.delivery == delivery)
        && params.min_price.is_none_or(|least| price >= least)
        && params.max_price.is_none_or(|most| price <= most)
        && params.min_tier.is_none_or(|least| seller.tier >= least)
}

/// Whether what is shown, or its order, turns on every seller's reputation, as a price does.
fn weighs_sellers(params: &BrowseParams) -> bool {
    params.min_price.or(params.max_price).is_some()
        || params.min_tier.is_some()
        || matches!(
            params.sort,
            Some(ListingOrder::Cheapest | ListingOrder::Dearest | ListingOrder::Reputation)
        )
}

/// Higher comes first.
fn rank(order: ListingOrder, listing: &Stored, seller: &Reputation, price: Usdc) -> i64 {
    let mean =
        |Rating { accuracy, actionability, novelty, .. }: &Rating| (accuracy + actionability + novelty) / 3.0;
    match order {
        ListingOrder::Cheapest => -(price.micros() as i64),
        ListingOrder::Dearest => price.micros() as i64,
        ListingOrder::Rating => (listing.rating.as_ref().map_or(0.0, mean) * 1e6) as i64,
        ListingOrder::Sales => listing.sales as i64,
        ListingOrder::Reputation => (seller.multiplier * 1e9) as i64,
        ListingOrder::Newest => listing.place as i64,
        _ => 0,
    }
}

impl Market {
    /// A cursor is a place in the order, so a listing that comes or goes meanwhile shifts the pages by one.
    pub(super) async fn browse(&self, params: BrowseParams) -> ApiResult<ListingPage> {
        let pager = Pager::new(&self.db, params.limit, params.cursor.as_deref()).await?;
        let text = params.q.clone().filter(|text| !text.trim().is_empty());
        if text.as_ref().is_some_and(|text| text.len() > MAX_QUERY_BYTES) {
            return Err(ApiError::invalid(format!("q is over the limit of {MAX_QUERY_BYTES} bytes")));
        }
        if params.min_price.zip(params.max_price).is_some_and(|(least, most)| least > most) {
            return Err(ApiError::invalid("min_price is more than max_price"));
        }
        let vector = self.query_vector(text.as_deref()).await?;
        let sellers =
            if weighs_sellers(&params) { self.reputations.all().await? } else { Default::default() };
        let reputations = self.reputations.clone();
        let (climate, now) = (self.climate().await?, self.clock.now());
        let (start, wanted) = (pager.position.unwrap_or(0), pager.wanted() as usize);
        let ids = self.with_shelf(move |shelf| {
            let found = match &text {
                Some(text) => shelf.search(text, vector.as_deref())?,
                None => {
                    let mut all = shelf.all();
                    all.sort_unstable_by_key(|listing| Reverse(listing.place));
                    all
                }
            };
            let (order, blank) = (
                params.sort.unwrap_or(ListingOrder::Relevance),
                reputations.blank(shared_proto::ids::OwnerId([0; 20])),
            );
            let judge = |listing: &Stored| {
                let seller = sellers.get(&listing.owner).unwrap_or(&blank);
                let price = listing.price(seller.multiplier, climate, now);
                admits(&params, listing, seller, price)
                    .then(|| (Reverse(rank(order, listing, seller, price)), listing.id))
            };
            let is_in_order = order == ListingOrder::Relevance;
            let needed = if is_in_order { (start as usize).saturating_add(wanted) } else { usize::MAX };
            let mut ranked: Vec<_> = found.into_iter().filter_map(judge).take(needed).collect();
            ranked.sort_by_key(|(rank, _)| *rank);
            Ok(ranked.into_iter().map(|(_, id)| id).skip(start as usize).take(wanted).collect::<Vec<_>>())
        });
        let (ids, next_cursor) = pager.finish((start.saturating_add(1)..=u64::MAX).zip(ids.await?).collect());
        let mut page = Vec::new();
        for id in ids {
            page.extend(
                listings::find(&self.db, id).await?.filter(|listing| listing.state == ListingState::Listed),
            );
        }
        Ok(ListingPage { items: self.show_all(page).await?, next_cursor })
    }

    async fn query_vector(&self, text: Option<&str>) -> ApiResult<Option<Vec<f32>>> {
        let Some(text) = text.filter(|_| self.check_open().is_ok()) else { return Ok(None) };
        let Some(model) = self.models.at_hand().await else { return Ok(None) };
        let Some(vector) = model.query(text.into()).await? else { return Ok(None) };
        Ok(Some(self.keys().await?.sap.query(&vector)))
    }

    /// The price that it shows is a quote.
    pub(super) async fn inspect(&self, id: ListingId) -> ApiResult<Listing> {
        let listing = self.show(listings::get(&self.db, id).await?.for_others()).await?;
        if listing.state == ListingState::Listed {
            quotes::give(&self.db, id, listing.price, self.clock.now()).await?;
        }
        Ok(listing)
    }

    /// The caller's own, in any state, newest first.
    pub(super) async fn stock(&self, caller: &Caller, params: &PageParams) -> ApiResult<ListingPage> {
        let pager = Pager::new(&self.db, params.limit, params.cursor.as_deref()).await?;
        let select =
            sql("SELECT * FROM listings WHERE owner = $1 AND place < $2 ORDER BY place DESC LIMIT $3");
        let rows = select
            .bind(caller.owner())
            .bind(pager.position.unwrap_or(u64::MAX))
            .bind(pager.wanted())
            .all(&self.db)
            .await?;
        let read = rows.iter().map(|row| Stored::read(row).map(|listing| (listing.place, listing)));
        let (page, next_cursor) = pager.finish(read.collect::<anyhow::Result<_>>()?);
        Ok(ListingPage { items: self.show_all(page).await?, next_cursor })
    }
}
