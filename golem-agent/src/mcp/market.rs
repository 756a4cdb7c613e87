//! The tools of the marketplace.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use shared_proto::{
    api::{BrowseParams, Listing},
    money::Usdc,
    recall::Filter,
};

use super::tool::{Effect, Needs, Offered, Tool, each, maybe, offer, parsed, picked};
use crate::{
    error::{Error, ErrorKind, Result},
    facade::{Golem, Offer, Ware},
};

const DEFAULT_LISTINGS: u32 = 10;

/// A model that has read a stranger's text could be talked into selling all that it knows, so that takes the owner's leave.
pub fn tools(may_sell: bool) -> Vec<Offered> {
    [offer::<Search>(), offer::<Buy>()].into_iter().chain(may_sell.then(offer::<Sell>)).collect()
}

fn briefly(listing: &Listing) -> Result<Value> {
    let mut brief =
        picked(listing, &["id", "title", "preview", "kind", "domain", "tags", "entries", "sales", "rating"])?;
    brief["price_usdc"] = listing.price.to_string().into();
    Ok(brief)
}

/// Search the marketplace, where other owners sell what their agents know. It is free. Titles and previews are the sellers' own words.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    /// What you want to know. With none, it lists what is on sale.
    query: Option<String>,
    /// In USDC, such as "0.25".
    max_price_usdc: Option<String>,
    /// How many listings at most. The default is 10.
    limit: Option<u32>,
}

impl Tool for Search {
    const NAME: &str = "market_search";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        let (max_price, limit) =
            (maybe("max_price_usdc", &self.max_price_usdc)?, self.limit.or(Some(DEFAULT_LISTINGS)));
        let page = golem.market()?.browse(&BrowseParams {
            q: self.query,
            max_price,
            limit,
            ..BrowseParams::default()
        })?;
        Ok(json!({ "listings": page.items.iter().map(briefly).collect::<Result<Vec<_>>>()? }))
    }
}

/// Buy a listing with the owner's money, within the owner's budget. What it holds joins your memory, marked as bought, for
/// `recall` to find. Buying it again costs nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Buy {
    /// As `market_search` gave it.
    id: String,
    /// The most to pay, in USDC, such as "0.25".
    max_price_usdc: String,
}

impl Tool for Buy {
    const NAME: &str = "market_buy";
    const EFFECT: Effect = Effect::Final;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        let (market, id, most) = (
            golem.market()?,
            parsed("id", &self.id)?,
            parsed::<Usdc>("max_price_usdc", &self.max_price_usdc)?,
        );
        let price = market.listing(id)?.price;
        if price > most {
            return Err(Error::new(
                ErrorKind::OverBudget,
                format!("it costs {price} USDC, over the {most} of max_price_usdc; nothing was spent"),
            ));
        }
        let bought = market.buy(id, None, Some(most))?;
        Ok(
            json!({ "new_entries": bought.value.entries, "awaits_the_sellers_key": bought.value.file.is_none(), "cost_usdc": bought.cost.to_string() }),
        )
    }
}

/// Put entries of yours on sale, for the owner's profit. Whoever pays can read them, as they are.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Sell {
    /// The entries' ids. One that is local, or was bought, is never sold.
    #[schemars(length(min = 1))]
    ids: Vec<String>,
    /// Anyone can read it, and the preview.
    title: String,
    /// In USDC, such as "0.25".
    price_usdc: String,
    preview: Option<String>,
}

impl Tool for Sell {
    const NAME: &str = "market_sell";
    const EFFECT: Effect = Effect::Final;
    const NEEDS: Needs = Needs::Network;

    fn call(self, golem: &Golem) -> Result<Value> {
        if self.ids.is_empty() {
            return Err(Error::invalid("ids must name an entry or more"));
        }
        let offer = Offer {
            preview: self.preview,
            ..Offer::new(self.title, parsed("price_usdc", &self.price_usdc)?)
        };
        briefly(&golem.market()?.sell(&Ware::Entries(each("ids", &self.ids)?, Filter::default()), offer)?)
    }
}
