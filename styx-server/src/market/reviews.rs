//! Reviews: one from each buyer of a listing.

use anyhow::Result;
use shared_proto::{
    api::{ListingState, MAX_REMARK_BYTES, Marks, PageParams, PurchaseState, Review, ReviewPage, check_text},
    ids::{ListingId, PurchaseId},
};

use super::{
    Market, listings,
    purchases::{self, conflict, outcome},
};
use crate::{
    backends::db::{Json, Row, sql},
    http::{ApiError, ApiResult, Pager},
    identity::Caller,
    reputation::{self, Channel},
};

fn read(row: &Row) -> Result<Review> {
    Ok(Review { at: row.get("at")?, marks: row.get::<Json<_>>("marks")?.0 })
}

impl Market {
    /// Repeating the request changes nothing.
    pub(super) async fn review(&self, buyer: &Caller, id: PurchaseId, marks: Marks) -> ApiResult<Review> {
        purchases::get(&self.db, id, |purchase| purchase.buyer == buyer.owner()).await?;
        let given @ [accuracy, actionability, novelty] = [marks.accuracy, marks.actionability, marks.novelty];
        if !given.iter().all(|mark| (1..=5).contains(mark)) {
            return Err(ApiError::invalid("accuracy, actionability and novelty are each from 1 to 5"));
        }
        check_text("review", &marks.text, MAX_REMARK_BYTES).map_err(ApiError::invalid)?;
        let mut tx = self.db.begin().await?;
        let (purchase, at) = (purchases::lock(&mut tx, id).await?.purchase, self.clock.now());
        if let Some(row) =
            sql("SELECT at, marks FROM reviews WHERE purchase = $1").bind(id).optional(&mut tx).await?
        {
            return Some(read(&row)?)
                .filter(|review| review.marks == marks)
                .ok_or_else(|| conflict("this purchase has its review"));
        }
        match purchase.state {
            _ if purchase.own => return Err(conflict("a seller cannot review its own listing")),
            PurchaseState::AwaitingKey => return Err(conflict("it has not been delivered yet")),
            PurchaseState::Refunded => {
                return Err(conflict("it was refunded, and a review weighs by what was paid"));
            }
            _ => {}
        }
        let earlier = sql(
            "SELECT p.id FROM purchases p JOIN reviews r ON r.purchase = p.id WHERE p.listing = $1 AND p.buyer = $2",
        );
        if earlier.bind(purchase.listing).bind(purchase.buyer).optional(&mut tx).await?.is_some() {
            return Err(conflict("this buyer reviewed the listing when it bought it before"));
        }
        let insert = sql("INSERT INTO reviews (purchase, listing, at, marks) VALUES ($1, $2, $3, $4)");
        insert.bind(id).bind(purchase.listing).bind(at).bind(Json(marks.clone())).run(&mut tx).await?;
        let update = sql("UPDATE listings SET reviews = reviews + 1, review_weight = review_weight + $2,
             accuracy = accuracy + $2 * $3, actionability = actionability + $2 * $4, novelty = novelty + $2 * $5 WHERE id = $1");
        update
            .bind(purchase.listing)
            .bind(purchase.commission)
            .bind(accuracy)
            .bind(actionability)
            .bind(novelty)
            .run(&mut tx)
            .await?;
        let success = f64::from(given.iter().sum::<u32>() - 3) / 12.0;
        reputation::note(&mut tx, purchase.seller, &[outcome(&purchase, Channel::Content, success)], at)
            .await?;
        listings::announce(&mut tx, purchase.listing).await?;
        tx.commit().await?;
        Ok(Review { at, marks })
    }

    /// They do not say who wrote them. Those of a listing that was taken down are withheld with it.
    pub(super) async fn reviews(&self, id: ListingId, params: &PageParams) -> ApiResult<ReviewPage> {
        let pager = Pager::new(&self.db, params.limit, params.cursor.as_deref()).await?;
        if listings::get(&self.db, id).await?.state == ListingState::TakenDown {
            return Ok(ReviewPage { items: Vec::new(), next_cursor: None });
        }
        let select = sql(
            "SELECT place, at, marks FROM reviews WHERE listing = $1 AND place < $2 ORDER BY place DESC LIMIT $3",
        );
        let rows = select
            .bind(id)
            .bind(pager.position.unwrap_or(u64::MAX))
            .bind(pager.wanted())
            .all(&self.db)
            .await?;
        let (items, next_cursor) =
            pager.finish(rows.iter().map(|row| Ok((row.get("place")?, read(row)?))).collect::<Result<_>>()?);
        Ok(ReviewPage { items, next_cursor })
    }
}
