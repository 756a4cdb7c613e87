//! What is for sale.

use serde::{Deserialize, Serialize};

use super::{Reputation, ReputationTier};
use crate::{
    ParseError,
    ids::{Bytes32, GolemId, ListingId, OwnerId},
    market::{Climate, Decay, MAX_ARTIFACT_BYTES, MAX_PRICE, MIN_PRICE},
    money::Usdc,
    printable,
    time::Timestamp,
};

// In bytes.
const MAX_TITLE: usize = 200;
const MAX_PREVIEW: usize = 4 << 10;
const MAX_LABEL: usize = 64;
const MAX_TAGS: usize = 16;

/// This server's marketplace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MarketInfo {
    /// A server that is free has none.
    pub open: bool,
    pub regime: Climate,
    /// Of a sale, rounded down.
    pub commission_percent: u32,
    /// From this price a sale is held for `escrow_days`, and can be disputed.
    pub escrow_from: Usdc,
    pub escrow_days: u32,
    pub dispute_fee: Usdc,
}

words! {
    /// What an artifact is. All but a file are JSON Lines, one entry a line.
    #[derive(Default)]
    pub enum ListingKind as "a kind of listing" {
        #[default]
        File = "file",
        Grimoire = "grimoire",
        DeathArchive = "death_archive",
    }
}

words! {
    /// Who hands a buyer the key.
    #[derive(Default)]
    pub enum KeyDelivery as "a delivery" {
        /// The server, which holds it.
        #[default]
        Escrowed = "escrowed",
        /// The seller, within a day.
        Direct = "direct",
    }
}

words! {
    /// Whether a listing is for sale.
    pub enum ListingState as "the state of a listing" {
        /// Its artifact has not arrived.
        Draft = "draft",
        Listed = "listed",
        Delisted = "delisted",
        TakenDown = "taken_down",
    }
}

/// What a seller says of a listing. All of it is public, and none of it changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ListingTerms {
    #[serde(default)]
    pub kind: ListingKind,
    /// One line, of up to 200 bytes.
    pub title: String,
    /// Plain text, of up to 4 KiB.
    #[serde(default)]
    pub preview: String,
    pub domain: Option<String>,
    /// Up to 16.
    #[serde(default)]
    pub tags: Vec<String>,
    /// With no folder.
    pub file_name: Option<String>,
    /// Of the plain artifact, in bytes.
    pub size: u64,
    /// Of the plain artifact. The server has checked it if it holds the key.
    pub content_sha256: Bytes32,
    /// Before reputation and decay.
    pub base_price: Usdc,
    #[serde(default)]
    pub decay: Decay,
    #[serde(default)]
    pub delivery: KeyDelivery,
    /// For a direct delivery: the seller's epoch that the key comes from.
    pub key_epoch: Option<u32>,
    /// The listing of which this is another tier, such as a cheaper summary.
    pub tier_of: Option<ListingId>,
    /// With `tier_of`: what this tier is called.
    pub tier_name: Option<String>,
}

/// Refuses text that is too long, or that a terminal or a page would obey.
pub fn check_text(name: &str, text: &str, most: usize) -> Result<(), ParseError> {
    if text.len() > most {
        return Err(ParseError::new(format!(
            "the {name} has {} bytes, over the limit of {most}",
            text.len()
        )));
    }
    if printable(&text.replace("\r\n", "\n")) != text.replace("\r\n", "\n") {
        return Err(ParseError::new(format!("the {name} has a control character")));
    }
    Ok(())
}

fn check_line(name: &str, text: &str, most: usize) -> Result<(), ParseError> {
    check_text(name, text, most)?;
    if text.trim().is_empty() || text.contains(['\n', '\t']) {
        return Err(ParseError::new(format!("the {name} must be one line, and not empty")));
    }
    Ok(())
}

impl ListingTerms {
    pub fn validate(&self) -> Result<(), ParseError> {
        check_line("title", &self.title, MAX_TITLE)?;
        check_text("preview", &self.preview, MAX_PREVIEW)?;
        self.domain.iter().try_for_each(|domain| check_line("domain", domain, MAX_LABEL))?;
        self.tags.iter().try_for_each(|tag| check_line("tag", tag, MAX_LABEL))?;
        self.tier_name.iter().try_for_each(|name| check_line("tier's name", name, MAX_LABEL))?;
        self.file_name.iter().try_for_each(|name| check_line("file's name", name, MAX_TITLE))?;
        let fault = if self.tags.len() > MAX_TAGS {
            format!("a listing has at most {MAX_TAGS} tags")
        } else if self
            .file_name
            .as_ref()
            .is_some_and(|name| name.contains(['/', '\\']) || name.starts_with('.'))
        {
            "a file's name has no slash, and does not start with a dot".into()
        } else if !(1..=MAX_ARTIFACT_BYTES).contains(&self.size) {
            format!("an artifact has 1 to {MAX_ARTIFACT_BYTES} bytes, and this has {}", self.size)
        } else if !(MIN_PRICE..=MAX_PRICE).contains(&self.base_price) {
            format!("a price is from {MIN_PRICE} to {MAX_PRICE} USDC, and this is {}", self.base_price)
        } else if self.tier_of.is_some() != self.tier_name.is_some() {
            "a tier needs both its name and the listing that it is a tier of".into()
        } else {
            return Ok(());
        };
        Err(ParseError::new(fault))
    }

    /// What is searched by keyword.
    pub fn texts(&self) -> Vec<&str> {
        [&self.title, &self.preview]
            .into_iter()
            .chain(&self.domain)
            .chain(&self.tags)
            .map(String::as_str)
            .collect()
    }
}

/// Sending it again changes nothing.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NewListing {
    /// Random, and the seller's choice.
    pub id: ListingId,
    #[serde(flatten)]
    pub terms: ListingTerms,
    /// The artifact's key, exactly if the delivery is `escrowed`.
    pub key: Option<Bytes32>,
    /// So that it is found by what is in it. They give away roughly what it is about.
    pub embeddings: Option<ContentEmbeddings>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct ContentEmbeddings {
    /// It must be the server's, which a refusal names.
    pub model: String,
    /// 1 to 64.
    pub vectors: Vec<Vec<f32>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Listing {
    pub id: ListingId,
    pub state: ListingState,
    /// Now. Reading one listing by its id makes this a quote, which holds for at least four minutes.
    pub price: Usdc,
    #[serde(flatten)]
    pub terms: ListingTerms,
    pub listed_at: Timestamp,
    pub seller: Reputation,
    /// The golem that listed it, if one did.
    pub golem: Option<GolemId>,
    /// What the seller has staked on its quality.
    pub bond: Usdc,
    /// Those that were paid out, to the seller from others.
    pub sales: u64,
    pub rating: Option<Rating>,
    /// Its other tiers that are for sale, cheapest first. Each is a listing.
    pub tiers: Vec<ListingTier>,
    /// Why the operator took it down. Its title and preview are then withheld from all but its seller.
    pub takedown_reason: Option<String>,
}

/// Means from 1 to 5, weighed by the commission that each buyer paid.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rating {
    pub reviews: u64,
    pub accuracy: f64,
    pub actionability: f64,
    pub novelty: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ListingTier {
    pub id: ListingId,
    pub name: String,
    pub price: Usdc,
    pub size: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ListingPage {
    pub items: Vec<Listing>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

words! {
    /// The order of listings.
    pub enum ListingOrder as "an order" {
        Relevance = "relevance",
        Newest = "newest",
        Cheapest = "cheapest",
        Dearest = "dearest",
        Rating = "rating",
        Sales = "sales",
        Reputation = "reputation",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct BrowseParams {
    /// Plain text of up to 1 KiB, matched by keyword and by meaning.
    pub q: Option<String>,
    pub kind: Option<ListingKind>,
    pub domain: Option<String>,
    pub tag: Option<String>,
    pub seller: Option<OwnerId>,
    pub golem: Option<GolemId>,
    pub delivery: Option<KeyDelivery>,
    pub min_price: Option<Usdc>,
    pub max_price: Option<Usdc>,
    /// Of the seller.
    pub min_tier: Option<ReputationTier>,
    /// The default is `relevance` with `q`, else `newest`.
    pub sort: Option<ListingOrder>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Takedown {
    /// Public. Up to 4 KiB.
    pub reason: String,
}
