//! Taking a purchase's money out of escrow, once: to its seller, or back to its buyer.

use std::time::Duration;

use anyhow::{Result, ensure};
use shared_proto::{
    api::{DeliverKey, KeyDelivery, Purchase, PurchaseState},
    ids::PurchaseId,
    market::{ArtifactKey, ESCROW_FROM, ESCROW_PERIOD},
    money::Usdc,
    time::{Timestamp, days},
};

use super::{
    Market, disputes, listings,
    purchases::{self, Deal, conflict, outcome},
};
use crate::{
    backends::{
        db::{Tx, sql},
        meta,
    },
    http::{ApiError, ApiResult},
    identity::Caller,
    jobs::{self, Next},
    ledger::{self, Posting, Pot},
    payments::{self, retry_wait},
    reputation::{self, Channel},
};

pub const ESCROW_JOB: &str = "tend_escrow";
/// How far two servers' clocks may differ, for telling which payments came before a purchase.
const SKEW: Duration = Duration::from_secs(60);

/// When a sale whose buyer has its key from `now` is paid out.
pub fn release_time(price: Usdc, now: Timestamp) -> Timestamp {
    if price >= ESCROW_FROM { now + ESCROW_PERIOD } else { now }
}

/// What is due for an open purchase.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Wait(Duration),
    Pay,
    Refund(&'static str),
}

const UNDELIVERED: &str = "the seller did not deliver the key in time";

/// `tx` has locked the purchase.
async fn close(tx: &mut Tx, id: PurchaseId, refund_reason: Option<&str>, now: Timestamp) -> Result<()> {
    let state = if refund_reason.is_some() { PurchaseState::Refunded } else { PurchaseState::Paid };
    let update = sql(
        "UPDATE purchases SET state = $2, refund_reason = $3, closed_at = $4 WHERE id = $1 AND closed_at IS NULL",
    );
    let closed = update.bind(id).bind(state).bind(refund_reason.map(String::from)).bind(now).run(tx).await?;
    ensure!(closed == 1, "purchase {id} was closed under its lock");
    jobs::cancel(tx, ESCROW_JOB, &id.to_string()).await
}

/// `tx` holds the buyer's turn.
pub async fn refund(tx: &mut Tx, purchase: &Purchase, reason: &str, at: Timestamp) -> Result<()> {
    close(tx, purchase.id, Some(reason), at).await?;
    let posting = Posting {
        owner: purchase.buyer,
        golem: None,
        amount: purchase.price,
        reference: &purchase.id.to_string(),
        at,
    };
    ledger::pay_from(tx, "refund", Pot::Escrow, &posting).await
}

/// `tx` holds the seller's turn.
async fn pay(tx: &mut Tx, purchase: &Purchase, at: Timestamp) -> Result<()> {
    let Purchase { id, listing, seller, price, commission, own, .. } = *purchase;
    close(tx, id, None, at).await?;
    let sale = Posting {
        owner: seller,
        golem: None,
        amount: price.saturating_sub(commission),
        reference: &id.to_string(),
        at,
    };
    ledger::pay_from(tx, "sale", Pot::Escrow, &sale).await?;
    ledger::keep(tx, "commission", Pot::Escrow, &Posting { amount: commission, ..sale }).await?;
    if !own {
        sql("UPDATE listings SET sales = sales + 1 WHERE id = $1").bind(listing).run(tx).await?;
        reputation::note(tx, seller, &[outcome(purchase, Channel::Performance, 1.0)], at).await?;
        listings::announce(tx, listing).await?;
    }
    Ok(())
}

impl Market {
    async fn next_step(&self, Deal { purchase, is_taken_down, .. }: &Deal, now: Timestamp) -> Result<Step> {
        let (Purchase { buyer, created_at, due_at, state, .. }, db) = (purchase, &self.db);
        let has = |standing| payments::has_standing(db, *buyer, standing, *created_at + SKEW);
        Ok(match state {
            _ if *is_taken_down => Step::Refund("the operator took the listing down"),
            PurchaseState::Disputed => Step::Wait(days(1)),
            _ if now < *due_at => Step::Wait(due_at.since(now)),
            PurchaseState::AwaitingKey => Step::Refund(UNDELIVERED),
            // Earnings can be withdrawn, so a facilitator's word is not enough for them.
            _ if has("unconfirmed").await? => Step::Wait(retry_wait(now.since(*due_at))),
            _ if has("reversed").await?
                && ledger::debt(db, *buyer).await? > Usdc::ZERO
                && ledger::has_lost_since(db, *buyer, &purchase.id.to_string(), *created_at + SKEW)
                    .await? =>
            {
                Step::Refund("the chain never had the payment that it was bought with")
            }
            _ => Step::Pay,
        })
    }

    /// After a restore, no escrow closes by itself until an audit has squared the books.
    pub async fn run_escrow_job(&self, key: &str) -> Result<Next> {
        if meta::hold(&self.db).await?.is_some() {
            return Ok(Next::Again(meta::HOLD_WAIT));
        }
        let deal =
            purchases::find(&self.db, key.parse()?).await?.filter(|deal| deal.purchase.closed_at.is_none());
        let (Some(seen), now) = (deal, self.clock.now()) else { return Ok(Next::Done) };
        let step = self.next_step(&seen, now).await?;
        let mut tx = match step {
            Step::Wait(wait) => return Ok(Next::Again(wait)),
            Step::Pay => self.db.begin_for(seen.purchase.seller).await?,
            Step::Refund(_) => self.db.begin_for(seen.purchase.buyer).await?,
        };
        let Deal { purchase, is_taken_down, .. } = purchases::lock(&mut tx, seen.purchase.id).await?;
        if (purchase.state, purchase.due_at, is_taken_down)
            != (seen.purchase.state, seen.purchase.due_at, seen.is_taken_down)
        {
            return Ok(Next::Again(Duration::ZERO));
        }
        match step {
            Step::Refund(reason) => {
                refund(&mut tx, &purchase, reason, now).await?;
                disputes::void(&mut tx, &purchase, now).await?;
                if reason == UNDELIVERED && !purchase.own {
                    reputation::note(
                        &mut tx,
                        purchase.seller,
                        &[outcome(&purchase, Channel::Performance, 0.0)],
                        now,
                    )
                    .await?;
                }
            }
            _ => pay(&mut tx, &purchase, now).await?,
        }
        tx.commit().await.map(|()| Next::Done)
    }

    /// Does what the purchase's job would, so that a seller who is to be paid at once is.
    pub(super) async fn tend_at_once(&self, id: PurchaseId) {
        if let Err(error) = self.run_escrow_job(&id.to_string()).await {
            tracing::warn!("an escrow is left to its job: {error:#}");
        }
    }

    /// The first key to arrive stands, and the buyer's time to dispute starts with it.
    pub(super) async fn deliver(
        &self,
        seller: &Caller,
        id: PurchaseId,
        DeliverKey { wrapped_key }: DeliverKey,
    ) -> ApiResult<Purchase> {
        let is_sellers = |purchase: &Purchase| purchase.seller == seller.owner();
        if purchases::get(&self.db, id, is_sellers).await?.purchase.terms.delivery != KeyDelivery::Direct {
            return Err(conflict("the server holds this listing's key, and has delivered it"));
        }
        if wrapped_key.0.len() != ArtifactKey::WRAPPED_BYTES {
            return Err(ApiError::invalid(format!("a wrapped key has {} bytes", ArtifactKey::WRAPPED_BYTES)));
        }
        let mut tx = self.db.begin().await?;
        let (Deal { purchase, wrapped_key: delivered, .. }, now) =
            (purchases::lock(&mut tx, id).await?, self.clock.now());
        if delivered.is_none() {
            if purchase.state != PurchaseState::AwaitingKey || now >= purchase.due_at {
                return Err(conflict("it is too late: the buyer is refunded"));
            }
            let due_at = release_time(purchase.price, now);
            let update =
                sql("UPDATE purchases SET state = 'held', wrapped_key = $2, due_at = $3 WHERE id = $1");
            update.bind(id).bind(wrapped_key.0).bind(due_at).run(&mut tx).await?;
            jobs::push(&mut tx, ESCROW_JOB, &id.to_string(), due_at).await?;
        }
        tx.commit().await?;
        self.tend_at_once(id).await;
        Ok(purchases::get(&self.db, id, is_sellers).await?.purchase)
    }
}
