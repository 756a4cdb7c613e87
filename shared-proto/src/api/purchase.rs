//! Buying, and what may follow: reviews, disputes and the seller's books.

use serde::{Deserialize, Serialize};

use super::{ListingTerms, Reputation};
use crate::{
    ids::{Address, Bytes32, HexBytes, ListingId, OwnerId, PurchaseId},
    money::Usdc,
    time::Timestamp,
};

/// On an artifact that comes encrypted: its key, wrapped for the buyer, as hex.
pub const WRAPPED_KEY: &str = "styx-wrapped-key";
/// A review, a claim, an answer to one, or the reason for a ruling or a takedown.
pub const MAX_REMARK_BYTES: usize = 4 << 10;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Buy {
    /// An X25519 key. With it the artifact comes encrypted, and its key wrapped. A direct delivery needs one.
    pub public_key: Option<Bytes32>,
    /// The price that the buyer has seen. Unless that is a quote that still holds, or the price now, nothing is sold.
    pub price: Option<Usdc>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct AskAccess {
    /// As in a purchase. A direct delivery is always for the key that it was bought with.
    pub public_key: Option<Bytes32>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Access {
    /// A JWT, for `Authorization: Bearer` at `content_url`.
    pub access_token: String,
    pub content_url: String,
    pub expires_at: Timestamp,
    /// Of the plain artifact.
    pub content_sha256: Bytes32,
    /// Null with no public key, and until a direct delivery is made.
    pub wrapped_key: Option<HexBytes>,
    pub purchase: Purchase,
}

words! {
    /// Where a purchase's money is.
    pub enum PurchaseState as "the state of a purchase" {
        /// In escrow, until the seller delivers the key or `due_at` refunds it.
        AwaitingKey = "awaiting_key",
        /// In escrow, until `due_at`.
        Held = "held",
        /// In escrow, until a ruling.
        Disputed = "disputed",
        /// With the seller.
        Paid = "paid",
        /// The buyer's credit again. Its access has ended.
        Refunded = "refunded",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Purchase {
    pub id: PurchaseId,
    pub listing: ListingId,
    pub terms: ListingTerms,
    pub buyer: OwnerId,
    pub seller: OwnerId,
    pub price: Usdc,
    /// The server's share of the price.
    pub commission: Usdc,
    pub state: PurchaseState,
    pub created_at: Timestamp,
    pub due_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    pub refund_reason: Option<String>,
    /// The buyer's X25519 key, if it gave one.
    pub public_key: Option<Bytes32>,
    /// The buyer is the seller, so it counts for no reputation, and cannot be reviewed or disputed.
    pub own: bool,
    /// Downloads.
    pub accesses: u64,
    pub reviewed: bool,
    pub dispute: Option<DisputeState>,
}

/// Newest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PurchasePage {
    pub items: Vec<Purchase>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct PurchaseParams {
    pub listing: Option<ListingId>,
    pub state: Option<PurchaseState>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct DeliverKey {
    /// For the purchase's `public_key`.
    pub wrapped_key: HexBytes,
}

/// Each mark is from 1 to 5.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Marks {
    pub accuracy: u32,
    pub actionability: u32,
    pub novelty: u32,
    /// Public. Up to 4 KiB.
    #[serde(default)]
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Review {
    pub at: Timestamp,
    pub marks: Marks,
}

/// Newest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReviewPage {
    pub items: Vec<Review>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

/// A buyer's claim, or a seller's answer. The other side and arbiters read it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Plea {
    /// Up to 4 KiB.
    pub text: String,
}

words! {
    /// How a dispute stands.
    pub enum DisputeState as "the state of a dispute" {
        Open = "open",
        /// The buyer has its price and its fee back.
        Upheld = "upheld",
        /// The seller is paid, and the fee is kept.
        Rejected = "rejected",
        /// The purchase was refunded for another reason, and the fee with it.
        Void = "void",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Dispute {
    pub purchase: Purchase,
    pub state: DisputeState,
    pub opened_at: Timestamp,
    pub claim: String,
    /// The seller's.
    pub answer: Option<String>,
    pub ruled_at: Option<Timestamp>,
    pub arbiter: Option<Address>,
    /// The arbiter's.
    pub reason: Option<String>,
    /// What was taken of the seller's bond.
    pub slashed: Usdc,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DisputePage {
    pub items: Vec<Dispute>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct DisputeParams {
    /// `true` lists the open ones that the caller may decide, in place of those that it is a party to.
    pub to_decide: Option<bool>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    /// For the buyer, or for the one who appeals.
    pub upheld: bool,
    /// Up to 4 KiB.
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct PostBond {
    /// What to add to the bond.
    pub amount: Usdc,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Bond {
    pub amount: Usdc,
    /// How many upheld disputes have taken from it. It is never reset.
    pub strikes: u32,
    /// When the seller asked for it back. It returns once the sales that it backed are closed.
    pub released_at: Option<Timestamp>,
}

/// A seller's figures. What it bought from itself counts in the amounts, and not in the buyers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SellerAnalytics {
    /// Paid into its credit, after commission.
    pub earned: Usdc,
    /// What open sales would pay it.
    pub in_escrow: Usdc,
    pub commission: Usdc,
    pub refunded: Usdc,
    /// Those that were not refunded.
    pub sales: u64,
    pub accesses: u64,
    pub buyers: u64,
    /// Those that bought more than once.
    pub returning_buyers: u64,
    pub bond: Bond,
    pub reputation: Reputation,
    /// Of the last 90, the UTC days with a sale, oldest first.
    pub days: Vec<SalesDay>,
    /// The 200 that brought the most.
    pub listings: Vec<ListingSales>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SalesDay {
    pub day: String,
    pub sales: u64,
    /// Paid or in escrow, after commission.
    pub earnings: Usdc,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ListingSales {
    pub id: ListingId,
    pub title: String,
    pub sales: u64,
    /// Paid or in escrow, after commission.
    pub earnings: Usdc,
    pub accesses: u64,
}
