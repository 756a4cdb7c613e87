//! Buying a listing, through the gate. The price goes into escrow.

use anyhow::Result;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Buy, Code, KeyDelivery, ListingState, PurchaseState},
    ids::{Address, Bytes32, ListingId, OwnerId, PurchaseId},
    market::{self, DELIVERY_PERIOD},
    money::Usdc,
    time::Timestamp,
};

use super::{
    ESCROW_JOB, Market,
    access::Grant,
    escrow,
    listings::{self, Stored},
    purchases, quotes,
};
use crate::{
    backends::db::{Tx, sql},
    http::{ApiError, ApiResult},
    identity, jobs,
    ledger::Pot,
    payments::{Ask, Order, Price, Reply, SHORT_WINDOW, Work, json_reply},
};

pub struct PurchaseOrder {
    market: Market,
    listing: Stored,
    request: Buy,
    price: Usdc,
    /// The price is that of a quote, not the one of this moment.
    is_quoted: bool,
    payer: Option<Address>,
}

/// What the gate stores as the result. A token is made for each reply, and never stored.
#[derive(Serialize, Deserialize)]
struct Sold {
    /// Erasing an account takes it out.
    purchase: Option<PurchaseId>,
}

fn not_for_sale(id: ListingId) -> ApiError {
    ApiError::new(
        Code::NotForSale,
        format!("listing {id} is no longer for sale; if you bought it, sign in for a token"),
    )
}

impl Market {
    pub(super) async fn buy(&self, id: ListingId, request: Buy, ask: Ask) -> ApiResult<Reply> {
        self.check_open()?;
        request.public_key.map(market::check_public_key).transpose().map_err(ApiError::invalid)?;
        let (listing, now) = (listings::get(&self.db, id).await?, self.clock.now());
        // A price that is only named has yet to be offered and paid.
        let named =
            ask.amount().map(|paid| (paid, now)).or(request.price.map(|seen| (seen, now + SHORT_WINDOW)));
        let (price, is_quoted) = match named {
            Some((price, until)) if quotes::holds(&self.db, id, price, until).await? => (price, true),
            _ => (self.price_of(&listing).await?, false),
        };
        let (base_url, public_key) = (self.vault.gate.base_url(&ask), request.public_key);
        let order =
            PurchaseOrder { market: self.clone(), listing, request, price, is_quoted, payer: ask.payer() };
        let reply = self.vault.gate.run(order, ask).await?;
        let erased =
            || ApiError::new(Code::AccessEnded, "the account that bought it was erased; sign in for a token");
        let purchase = reply.result::<Sold>()?.purchase.ok_or_else(erased)?;
        self.tend_at_once(purchase).await;
        let deal = purchases::get(&self.db, purchase, |_| true).await?;
        reply.with(&self.grant(deal, Grant::Buyer(public_key), &base_url).await?)
    }
}

#[async_trait]
impl Order for PurchaseOrder {
    type Work = Sale;
    const KIND: &'static str = "purchase";
    const DESCRIPTION: &'static str = "A listing in the Styx marketplace";
    const IS_OPEN: bool = true;
    const PAYS_ANOTHER: bool = true;

    fn prices(&self) -> Vec<Price> {
        Price::only(self.price)
    }

    async fn check(&mut self, _funded: bool) -> ApiResult<()> {
        let (Self { market, listing, price, .. }, id) = (&*self, self.listing.id);
        if listing.state != ListingState::Listed {
            return Err(not_for_sale(id));
        }
        if listing.terms.delivery == KeyDelivery::Direct && self.request.public_key.is_none() {
            return Err(ApiError::invalid(
                "the seller of this listing hands over its key itself, so send an X25519 key as public_key; nothing was paid",
            ));
        }
        if !self.is_quoted {
            quotes::give(&market.db, id, *price, market.clock.now()).await?;
        }
        match self.request.price.filter(|seen| seen != price) {
            Some(seen) => Err(ApiError::new(
                Code::PriceChanged,
                format!("it now costs {price} USDC, not {seen}; nothing was paid"),
            )),
            None => Ok(()),
        }
    }

    fn sold_once(&self) -> Option<String> {
        Some(self.listing.id.to_string())
    }

    async fn earlier(&mut self, owner: OwnerId) -> ApiResult<Option<String>> {
        let deal = purchases::standing(&self.market.db, self.listing.id, owner).await?;
        deal.map(|deal| json_reply(&Sold { purchase: Some(deal.purchase.id) })).transpose()
    }

    async fn stage(&mut self, _choice: usize) -> ApiResult<Sale> {
        self.market.check_deliverable(&self.listing).await?;
        let (id, public_key) = (PurchaseId::new(self.market.clock.now()), self.request.public_key);
        Ok(Sale { id, listing: self.listing.id, price: self.price, public_key, payer: self.payer })
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        Ok(Bytes32::sha256(json_reply(&(self.listing.id, self.request.public_key))?))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Sale {
    id: PurchaseId,
    listing: ListingId,
    price: Usdc,
    public_key: Option<Bytes32>,
    payer: Option<Address>,
}

impl Sale {
    async fn is_own(&self, tx: &mut Tx, buyer: OwnerId, seller: OwnerId) -> Result<bool> {
        for address in [buyer.address()].into_iter().chain(self.payer) {
            if identity::is_owners_key(tx, seller, address).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[async_trait]
impl Work for Sale {
    fn reference(&self) -> String {
        self.id.to_string()
    }

    fn pot(&self) -> Pot {
        Pot::Escrow
    }

    /// A listing that was delisted while the payment was on its way is still sold.
    async fn apply(&self, tx: &mut Tx, buyer: OwnerId, now: Timestamp) -> ApiResult<String> {
        if purchases::standing(&mut *tx, self.listing, buyer).await?.is_some() {
            return Err(purchases::conflict("this buyer has bought the listing already"));
        }
        let is_there =
            |listing: &Stored| listing.state != ListingState::TakenDown && listing.blob_key.is_some();
        let listing = listings::lock(tx, self.listing)
            .await?
            .filter(is_there)
            .ok_or_else(|| not_for_sale(self.listing))?;
        // Erasing took away what it promised, and whoever could deliver it.
        if !identity::has_account(&mut *tx, listing.owner).await? {
            return Err(not_for_sale(self.listing));
        }
        let (state, due_at) = match listing.terms.delivery {
            KeyDelivery::Direct => (PurchaseState::AwaitingKey, now + DELIVERY_PERIOD),
            _ => (PurchaseState::Held, escrow::release_time(self.price, now)),
        };
        let insert = sql("INSERT INTO purchases (id, listing, buyer, seller, own, price, commission, state, public_key, created_at, due_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)")
            .bind(self.id)
            .bind(self.listing)
            .bind(buyer)
            .bind(listing.owner)
            .bind(self.is_own(tx, buyer, listing.owner).await?)
            .bind(self.price)
            .bind(market::commission(self.price))
            .bind(state)
            .bind(self.public_key)
            .bind(now)
            .bind(due_at);
        insert.run(tx).await?;
        jobs::push(tx, ESCROW_JOB, &self.id.to_string(), due_at).await?;
        json_reply(&Sold { purchase: Some(self.id) })
    }
}
