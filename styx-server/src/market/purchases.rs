//! Purchases as they are stored, and who may see one.

use anyhow::Result;
use shared_proto::{
    api::{Code, ListingKind, ListingState, Purchase, PurchasePage, PurchaseParams, PurchaseState},
    ids::{HexBytes, ListingId, OwnerId, PurchaseId},
    money::Usdc,
};

use super::{Market, listings::wordless};
use crate::{
    backends::db::{Json, Row, Sql, Target, Tx, sql},
    http::{ApiError, ApiResult, Pager},
    identity::Caller,
    reputation::{Channel, Outcome},
};

/// The commission that makes an outcome weigh 1: that of a sale of 1 USDC. So a record costs what it is worth.
const UNIT_COMMISSION: Usdc = Usdc::from_micros(100_000);
/// So that no one sale makes a reputation.
const MAX_WEIGHT: f64 = 3.0;
/// What the dead leave weighs more, for good and for ill.
const DEATHBED_WEIGHT: f64 = 1.5;

macro_rules! select_purchases {
    ($rest:literal) => {
        crate::backends::db::sql(concat!(
            "SELECT p.*, COALESCE(CASE WHEN p.closed_at IS NULL THEN l.promised END, l.terms) AS terms,
                 l.state AS listing_state, d.state AS dispute, r.at AS reviewed_at
             FROM purchases p JOIN listings l ON l.id = p.listing
             LEFT JOIN disputes d ON d.purchase = p.id LEFT JOIN reviews r ON r.purchase = p.id ",
            $rest
        ))
    };
}

pub struct Deal {
    pub place: u64,
    pub purchase: Purchase,
    pub wrapped_key: Option<HexBytes>,
    pub is_taken_down: bool,
}

impl Deal {
    fn read(row: &Row) -> Result<Self> {
        let is_taken_down = row.get::<ListingState>("listing_state")? == ListingState::TakenDown;
        let Json(terms) = row.get("terms")?;
        let purchase = Purchase {
            id: row.get("id")?,
            listing: row.get("listing")?,
            terms: if is_taken_down { wordless(terms) } else { terms },
            buyer: row.get("buyer")?,
            seller: row.get("seller")?,
            price: row.get("price")?,
            commission: row.get("commission")?,
            state: row.get("state")?,
            created_at: row.get("created_at")?,
            due_at: row.get("due_at")?,
            closed_at: row.maybe("closed_at")?,
            refund_reason: row.maybe("refund_reason")?,
            public_key: row.maybe("public_key")?,
            own: row.get("own")?,
            accesses: row.get("accesses")?,
            reviewed: row.maybe::<i64>("reviewed_at")?.is_some(),
            dispute: row.maybe("dispute")?,
        };
        Ok(Self {
            place: row.get("place")?,
            purchase,
            wrapped_key: row.maybe("wrapped_key")?.map(HexBytes),
            is_taken_down,
        })
    }
}

/// What a purchase says of its seller. One from oneself weighs nothing.
pub fn outcome(purchase: &Purchase, channel: Channel, success: f64) -> Outcome {
    let paid = (purchase.commission.micros() as f64 / UNIT_COMMISSION.micros() as f64).min(MAX_WEIGHT);
    let legacy = if purchase.terms.kind == ListingKind::DeathArchive { DEATHBED_WEIGHT } else { 1.0 };
    Outcome { channel, success, weight: if purchase.own { 0.0 } else { paid * legacy } }
}

pub fn conflict(why: impl Into<String>) -> ApiError {
    ApiError::new(Code::PurchaseConflict, why)
}

fn missing(id: PurchaseId) -> ApiError {
    ApiError::not_found(format!("purchase {id}"))
}

async fn first(on: impl Into<Target<'_>>, select: Sql) -> Result<Option<Deal>> {
    select.optional(on).await?.as_ref().map(Deal::read).transpose()
}

pub async fn find(on: impl Into<Target<'_>>, id: PurchaseId) -> Result<Option<Deal>> {
    first(on, select_purchases!("WHERE p.id = $1").bind(id)).await
}

/// The purchase, if `is_party` says that the caller may know of it.
pub async fn get(
    on: impl Into<Target<'_>>,
    id: PurchaseId,
    is_party: impl Fn(&Purchase) -> bool,
) -> ApiResult<Deal> {
    find(on, id).await?.filter(|deal| is_party(&deal.purchase)).ok_or_else(|| missing(id))
}

/// As it stands until `tx` ends.
pub async fn lock(tx: &mut Tx, id: PurchaseId) -> ApiResult<Deal> {
    sql("UPDATE purchases SET state = state WHERE id = $1").bind(id).run(tx).await?;
    get(tx, id, |_| true).await
}

/// The one that has not been refunded.
pub async fn standing(on: impl Into<Target<'_>>, listing: ListingId, buyer: OwnerId) -> Result<Option<Deal>> {
    first(
        on,
        select_purchases!("WHERE p.listing = $1 AND p.buyer = $2 AND p.state <> 'refunded'")
            .bind(listing)
            .bind(buyer),
    )
    .await
}

#[derive(Clone, Copy)]
pub enum Side {
    Buyer,
    Seller,
}

impl Market {
    pub(super) async fn list_purchases(
        &self,
        caller: &Caller,
        side: Side,
        params: &PurchaseParams,
    ) -> ApiResult<PurchasePage> {
        let pager = Pager::new(&self.db, params.limit, params.cursor.as_deref()).await?;
        let select = match (side, params.state) {
            // Every running golem asks this, so it has an index to itself.
            (Side::Seller, Some(PurchaseState::AwaitingKey)) => select_purchases!(
                "WHERE p.seller = $1 AND p.closed_at IS NULL AND p.place < $2 AND ($3 IS NULL OR p.listing = $3) AND p.state = $4
                 ORDER BY p.place DESC LIMIT $5"
            ),
            (Side::Seller, _) => select_purchases!(
                "WHERE p.seller = $1 AND p.place < $2 AND ($3 IS NULL OR p.listing = $3) AND ($4 IS NULL OR p.state = $4)
                 ORDER BY p.place DESC LIMIT $5"
            ),
            (Side::Buyer, _) => select_purchases!(
                "WHERE p.buyer = $1 AND p.place < $2 AND ($3 IS NULL OR p.listing = $3) AND ($4 IS NULL OR p.state = $4)
                 ORDER BY p.place DESC LIMIT $5"
            ),
        };
        let select = select
            .bind(caller.owner())
            .bind(pager.position.unwrap_or(u64::MAX))
            .bind(params.listing)
            .bind(params.state);
        let rows = select.bind(pager.wanted()).all(&self.db).await?;
        let read = rows.iter().map(|row| Deal::read(row).map(|deal| (deal.place, deal.purchase)));
        let (items, next_cursor) = pager.finish(read.collect::<Result<_>>()?);
        Ok(PurchasePage { items, next_cursor })
    }
}
