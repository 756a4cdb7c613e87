//! The marketplace, as one golem uses it for its owner.

mod buy;
mod sell;

pub use buy::Acquired;
pub use sell::{Offer, Ware};
use shared_proto::{
    api::{
        Bond, BrowseParams, Dispute, DisputePage, DisputeParams, Listing, ListingPage, MarketInfo, Marks,
        PageParams, Plea, PostBond, Purchase, Review, ReviewPage, SellerAnalytics,
    },
    ids::{ListingId, PurchaseId},
    limits::MAX_PAGE,
    money::Usdc,
};

use super::Golem;
use crate::{
    error::{Error, ErrorKind, Result},
    styx::{Bought, Vault, collect},
};

/// Listings, purchases and earnings are the owner's, so any of its golems sees them, and they outlive each.
pub struct Market<'a> {
    golem: &'a Golem,
    vault: Vault,
}

impl Golem {
    /// Forgets for good the entries that buying this listing brought, and gives how many. It needs no server.
    pub fn forget_bought(&self, listing: ListingId) -> Result<u64> {
        let ids = self.grimoire.bought_from(listing)?;
        self.grimoire.forget(&ids).map(|()| ids.len() as u64)
    }

    /// Signs in to buy and sell.
    pub fn market(&self) -> Result<Market<'_>> {
        Ok(Market { golem: self, vault: self.member().connect()? })
    }
}

impl Market<'_> {
    /// Whether the server is a sandbox.
    pub fn is_play_money(&self) -> bool {
        self.vault.session.uses_play_money()
    }

    /// A server that is free has no marketplace.
    pub(in crate::facade) fn is_open(&self) -> bool {
        self.vault.session.info.payments != shared_proto::api::PaymentMode::Free
    }

    /// Searches what is on sale, for free.
    pub fn browse(&self, params: &BrowseParams) -> Result<ListingPage> {
        self.vault.market_get("/listings", params)
    }

    /// Its price is a quote, which holds for some minutes.
    pub fn listing(&self, id: ListingId) -> Result<Listing> {
        let listing: Listing = self.vault.market_get(&format!("/listings/{id}"), &())?;
        if listing.id != id || listing.terms.validate().is_err() {
            return Err(Error::new(
                ErrorKind::Untrusted,
                format!("what Styx gave for listing {id} is no such listing"),
            ));
        }
        Ok(listing)
    }

    /// The newest 50.
    pub fn reviews(&self, id: ListingId) -> Result<Vec<Review>> {
        Ok(self.vault.market_get::<ReviewPage>(&format!("/listings/{id}/reviews"), &())?.items)
    }

    /// The owner's own, in any state, newest first.
    pub fn listings(&self) -> Result<Vec<Listing>> {
        collect(usize::MAX, |cursor| {
            let page: ListingPage =
                self.vault.market_get("/stock", &PageParams { limit: Some(MAX_PAGE), cursor })?;
            Ok((page.items, page.next_cursor))
        })
    }

    /// Ends the sale of a listing and its tiers.
    pub fn delist(&self, id: ListingId) -> Result<Listing> {
        self.vault.market_delete(&format!("/listings/{id}"))
    }

    /// Newest first.
    pub fn purchases(&self) -> Result<Vec<Purchase>> {
        self.vault.deals("/purchases", None, None)
    }

    /// Newest first.
    pub fn sales(&self) -> Result<Vec<Purchase>> {
        self.vault.deals("/sales", None, None)
    }

    /// The owner's earnings, sales and reputation.
    pub fn analytics(&self) -> Result<SellerAnalytics> {
        self.vault.market_get("/analytics", &())
    }

    /// Hands over the keys that buyers of direct listings wait for. [`Golem::sync`] and [`Golem::run`] do so too.
    pub fn deliver(&self) -> Result<Vec<PurchaseId>> {
        self.vault.deliver_keys()
    }

    /// Marks a purchase, for other buyers to see.
    pub fn review(&self, id: PurchaseId, marks: &Marks) -> Result<Review> {
        self.vault.market_put(&format!("/purchases/{id}/review"), marks)
    }

    /// The fee comes back, with the price, if the dispute is upheld.
    pub fn dispute(&self, id: PurchaseId, claim: &str, max_spend: Option<Usdc>) -> Result<Bought<Dispute>> {
        let fee = self.vault.market_get::<MarketInfo>("", &())?.dispute_fee;
        let claim = Plea { text: claim.into() };
        self.vault.market_pay(
            self.golem.member(),
            (&format!("/purchases/{id}/dispute"), &claim),
            fee,
            max_spend,
        )
    }

    /// Those that the owner is a party to, newest first.
    pub fn disputes(&self) -> Result<Vec<Dispute>> {
        collect(usize::MAX, |cursor| {
            let params = DisputeParams { to_decide: None, limit: Some(MAX_PAGE), cursor };
            self.vault
                .market_get("/disputes", &params)
                .map(|page: DisputePage| (page.items, page.next_cursor))
        })
    }

    /// Gives the seller's side of a dispute.
    pub fn answer(&self, id: PurchaseId, text: &str) -> Result<Dispute> {
        self.vault.market_put(&format!("/disputes/{id}/answer"), &Plea { text: text.into() })
    }

    /// Adds to what the owner stakes on its quality.
    pub fn post_bond(&self, amount: Usdc, max_spend: Option<Usdc>) -> Result<Bought<Bond>> {
        self.vault.market_pay(self.golem.member(), ("/bond", &PostBond { amount }), amount, max_spend)
    }

    /// It becomes credit once the sales that it backed are closed.
    pub fn release_bond(&self) -> Result<Bond> {
        self.vault.market_delete("/bond")
    }
}
