//! `golem market`.

mod describe;
mod sell;

use std::path::PathBuf;

use serde_json::json;
use shared_proto::{
    api::{BrowseParams, KeyDelivery, ListingKind, ListingOrder, Marks, ReputationTier},
    ids::{ListingId, OwnerId, PurchaseId},
    limits::MAX_PAGE,
    money::Usdc,
};

use super::{
    args::{SpendArgs, not_an_option},
    output::{Output, count, tell, usdc},
};
use crate::{Golem, Market, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Encrypt a file, some entries or the lineage's testaments, and put that on sale
    Sell(Box<sell::Args>),
    /// Search what is for sale, by keyword and by meaning; it is free
    Browse(Box<BrowseArgs>),
    /// Show a listing, with its tiers and reviews
    Show { listing: ListingId },
    /// Buy a listing and take it into the Grimoire, discounted. Buying it again collects it, at no cost
    Buy {
        listing: ListingId,
        /// A new file for the artifact [default: in purchases/ in the golem's home]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        spend: SpendArgs,
    },
    /// Forget for good the entries that a listing brought, say after a refund
    Forget { listing: ListingId },
    /// List what the owner has bought
    Purchases,
    /// Give a purchase its one public review, with marks from 1 to 5
    Review {
        /// The purchase's id, or its listing's
        purchase: PurchaseId,
        #[arg(long, value_name = "1..5")]
        accuracy: u32,
        #[arg(long, value_name = "1..5")]
        actionability: u32,
        #[arg(long, value_name = "1..5")]
        novelty: u32,
        #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
        text: String,
    },
    /// Ask an arbiter for a refund, within 7 days. It costs 0.10 USDC, which comes back if it is upheld
    Dispute {
        /// The purchase's id, or its listing's
        purchase: PurchaseId,
        /// What is wrong with it; the seller and arbiters read this
        #[arg(long, allow_hyphen_values = true)]
        claim: String,
        #[command(flatten)]
        spend: SpendArgs,
    },
    /// List the owner's disputes, as a buyer and as a seller
    Disputes,
    /// Give the seller's side of a dispute
    Answer {
        /// As `golem market disputes` shows it
        purchase: PurchaseId,
        #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
        text: String,
    },
    /// List the owner's listings
    Listings,
    /// End the sale of a listing and its tiers; its buyers can download it for 30 days more
    Delist { listing: ListingId },
    /// List what the owner has sold
    Sales,
    /// Hand over the keys that buyers of direct listings wait for; `sync` and `run` do so too
    Deliver,
    /// Show the owner's earnings, buyers, bond and reputation
    Analytics,
    /// Stake money on the quality of the owner's listings. Upheld disputes take 10, 25, 50 and then 100% of it
    Bond {
        /// What to add
        #[arg(value_name = "USDC", required_unless_present = "release")]
        amount: Option<Usdc>,
        /// Have it back, once the sales that it backed are closed
        #[arg(long, conflicts_with = "amount")]
        release: bool,
        #[command(flatten)]
        spend: SpendArgs,
    },
}

#[derive(clap::Args)]
pub struct BrowseArgs {
    /// Plain text; with none, the newest come first
    #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
    query: Option<String>,
    /// file, grimoire or death_archive
    #[arg(long)]
    kind: Option<ListingKind>,
    #[arg(long)]
    domain: Option<String>,
    #[arg(long)]
    tag: Option<String>,
    #[arg(long, value_name = "ADDRESS")]
    seller: Option<OwnerId>,
    /// escrowed or direct
    #[arg(long)]
    delivery: Option<KeyDelivery>,
    #[arg(long, value_name = "USDC")]
    min_price: Option<Usdc>,
    #[arg(long, value_name = "USDC")]
    max_price: Option<Usdc>,
    /// Of the seller: basic, verified, trusted or sovereign
    #[arg(long, value_name = "TIER")]
    min_tier: Option<ReputationTier>,
    /// relevance, newest, cheapest, dearest, rating, sales or reputation
    #[arg(long, value_name = "ORDER")]
    sort: Option<ListingOrder>,
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=MAX_PAGE.into()))]
    limit: u32,
    /// Where the page before ended
    #[arg(long)]
    cursor: Option<String>,
}

fn browse(args: BrowseArgs, market: &Market, out: &Output) -> Result<()> {
    let params = BrowseParams {
        q: args.query,
        kind: args.kind,
        domain: args.domain,
        tag: args.tag,
        seller: args.seller,
        golem: None,
        delivery: args.delivery,
        min_price: args.min_price,
        max_price: args.max_price,
        min_tier: args.min_tier,
        sort: args.sort,
        limit: Some(args.limit),
        cursor: args.cursor,
    };
    out.result(&market.browse(&params)?, |page| {
        if let Some(cursor) = &page.next_cursor {
            tell(&format!("There are more, with --cursor {cursor}."));
        }
        describe::each(&page.items, "Nothing that is for sale matches.", describe::listing)
    })
}

/// People have the listing's id at hand more often than the purchase's.
fn purchase_of(market: &Market, id: PurchaseId) -> Result<PurchaseId> {
    let newest = market.purchases()?.into_iter().find(|purchase| purchase.listing.0 == id.0);
    Ok(newest.map_or(id, |purchase| purchase.id))
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    let market = || golem.market();
    match command {
        Command::Sell(args) => sell::run(*args, golem, out),
        Command::Browse(args) => browse(*args, &market()?, out),
        Command::Show { listing } => {
            let market = market()?;
            let (listing, reviews) = (market.listing(listing)?, market.reviews(listing)?);
            out.result(&json!({ "listing": listing, "reviews": reviews }), |_| {
                describe::whole_listing(&listing, &reviews)
            })
        }
        Command::Buy { listing, output, spend } => {
            out.result(&market()?.buy(listing, output.as_deref(), spend.max_spend)?, describe::acquired)
        }
        Command::Forget { listing } => {
            let forgotten = golem.forget_bought(listing)?;
            out.result(&json!({ "forgotten": forgotten }), |_| {
                format!("Forgot {}.", count(forgotten, "entry", "entries"))
            })
        }
        Command::Purchases => {
            describe::list(out, &market()?.purchases()?, "The owner has bought nothing.", describe::purchase)
        }
        Command::Sales => {
            describe::list(out, &market()?.sales()?, "The owner has sold nothing.", describe::purchase)
        }
        Command::Listings => {
            describe::list(out, &market()?.listings()?, "The owner has no listings.", describe::listing)
        }
        Command::Disputes => {
            describe::list(out, &market()?.disputes()?, "The owner has no disputes.", describe::dispute)
        }
        Command::Review { purchase, accuracy, actionability, novelty, text } => {
            let (market, marks) = (market()?, Marks { accuracy, actionability, novelty, text });
            out.result(&market.review(purchase_of(&market, purchase)?, &marks)?, |_| {
                "The review is published.".into()
            })
        }
        Command::Dispute { purchase, claim, spend } => {
            let market = market()?;
            out.result(&market.dispute(purchase_of(&market, purchase)?, &claim, spend.max_spend)?, |opened| {
                let fee = usdc(opened.cost, opened.play_money);
                format!(
                    "Disputed, for {fee}. The price is held until an arbiter rules; `golem market disputes` shows how it stands.\n\
                     Its entries stay in the Grimoire until `golem market forget {}`.",
                    opened.value.purchase.listing
                )
            })
        }
        Command::Answer { purchase, text } => {
            out.result(&market()?.answer(purchase, &text)?, describe::dispute)
        }
        Command::Delist { listing } => {
            out.result(&market()?.delist(listing)?, |_| format!("{listing} is no longer for sale."))
        }
        Command::Deliver => {
            let delivered = market()?.deliver()?;
            out.result(&json!({ "delivered": delivered }), |_| {
                format!("Delivered {}.", count(delivered.len() as u64, "key", "keys"))
            })
        }
        Command::Analytics => {
            let market = market()?;
            out.result(&market.analytics()?, |figures| describe::analytics(figures, market.is_play_money()))
        }
        Command::Bond { amount: Some(amount), spend, .. } => out
            .result(&market()?.post_bond(amount, spend.max_spend)?, |bond| {
                format!("The bond is {}.", usdc(bond.value.amount, bond.play_money))
            }),
        Command::Bond { amount: None, .. } => {
            out.result(&market()?.release_bond()?, |bond| match bond.released_at {
                Some(_) => format!(
                    "{} USDC becomes credit in an hour, or once the sales that it backed are closed.",
                    bond.amount
                ),
                None => "There is no bond.".into(),
            })
        }
    }
}
