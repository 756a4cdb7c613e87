//! The marketplace, for a person. A stranger's words are always indented, so they cannot pass for ours.

use serde::Serialize;
use serde_json::json;
use shared_proto::{
    api::{
        Dispute, KeyDelivery, Listing, ListingState, Marks, Purchase, PurchaseState, Reputation, Review,
        SellerAnalytics,
    },
    market::{Decay, ESCROW_FROM},
    money::Usdc,
};

use crate::{
    Acquired, Bought, Result,
    cli::output::{Output, count, fields, indented, preview, size, usdc, when},
};

pub fn each<T>(items: &[T], none: &str, describe: impl Fn(&T) -> String) -> String {
    if items.is_empty() { none.into() } else { items.iter().map(describe).collect::<Vec<_>>().join("\n\n") }
}

pub fn list<T: Serialize>(
    out: &Output,
    items: &[T],
    none: &str,
    describe: impl Fn(&T) -> String,
) -> Result<()> {
    out.result(&json!({ "items": items }), |_| each(items, none, describe))
}

fn standing(Reputation { tier, score, multiplier, .. }: &Reputation) -> String {
    format!("{tier}, with a score of {score} and prices x{multiplier:.3}")
}

pub fn listing(listing: &Listing) -> String {
    let Listing { id, state, price, terms, sales, rating, tiers, .. } = listing;
    let notes = [
        (*state != ListingState::Listed).then(|| state.as_str().replace('_', " ")),
        Some(format!("{price} USDC, {}, {}, {} seller", terms.kind, size(terms.size), listing.seller.tier)),
        (terms.delivery == KeyDelivery::Direct).then(|| "direct".into()),
        (*sales > 0).then(|| format!("{sales} sold")),
        rating.as_ref().map(|marks| {
            format!("rated {:.1}", (marks.accuracy + marks.actionability + marks.novelty) / 3.0)
        }),
        (!tiers.is_empty()).then(|| count(tiers.len() as u64, "other tier", "other tiers")),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    format!(
        "{id} {}\n{}",
        notes.join(", "),
        indented(&format!("{}\n{}", terms.title, preview(&terms.preview)))
    )
}

pub fn whole_listing(listing: &Listing, reviews: &[Review]) -> String {
    let Listing { id, state, price, terms, seller, bond, rating, .. } = listing;
    let decay = if terms.decay == Decay::Fixed {
        String::new()
    } else {
        format!(", decaying as {} from {}", terms.decay, terms.base_price)
    };
    let facts = fields([
        ("Listing", Some(format!("{id}, {}", state.as_str().replace('_', " ")))),
        ("Put up", Some(when(listing.listed_at))),
        ("Price", (*state == ListingState::Listed).then(|| format!("{price} USDC{decay}"))),
        (
            "Disputes",
            (*state == ListingState::Listed && *price < ESCROW_FROM)
                .then(|| format!("none, as it costs under {ESCROW_FROM} USDC")),
        ),
        ("Artifact", Some(format!("{}, {}, {} delivery", terms.kind, size(terms.size), terms.delivery))),
        ("SHA-256", Some(terms.content_sha256.to_string())),
        ("Tier of", terms.tier_of.map(|main| main.to_string())),
        ("Seller", Some(format!("{}: {}", seller.owner, standing(seller)))),
        ("Bond", (*bond > Usdc::ZERO).then(|| format!("{bond} USDC"))),
        ("Sold", Some(format!("{}, besides any still in escrow", listing.sales))),
        (
            "Rating",
            rating.as_ref().map(|it| {
                format!(
                    "accuracy {:.1}, actionability {:.1}, novelty {:.1}",
                    it.accuracy, it.actionability, it.novelty
                )
            }),
        ),
    ]);
    let labels: Vec<_> = terms.domain.iter().chain(&terms.tags).map(String::as_str).collect();
    let mut parts = vec![
        facts,
        indented(format!("{}\n{}\n{}", terms.title, terms.preview, labels.join(", ")).trim_end()),
    ];
    parts.extend(
        listing.takedown_reason.iter().map(|reason| format!("Taken down, because:\n{}", indented(reason))),
    );
    parts.extend(listing.tiers.iter().map(|tier| {
        format!("Tier {}, {} USDC, {}\n{}", tier.id, tier.price, size(tier.size), indented(&tier.name))
    }));
    parts.extend(reviews.iter().map(
        |Review { at, marks: Marks { accuracy, actionability, novelty, text } }| {
            format!(
                "Review of {}: accuracy {accuracy}, actionability {actionability}, novelty {novelty}\n{}",
                at.day(),
                indented(text)
            )
        },
    ));
    parts.iter().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n\n")
}

fn state_of(purchase: &Purchase) -> String {
    match (purchase.state, &purchase.refund_reason) {
        (_, Some(reason)) => format!("refunded, because {reason}"),
        (PurchaseState::AwaitingKey, _) => format!("waits for its key until {} UTC", when(purchase.due_at)),
        (PurchaseState::Held, _) => format!("in escrow until {} UTC", when(purchase.due_at)),
        (PurchaseState::Paid, _) => "paid to the seller".into(),
        (state, _) => state.to_string(),
    }
}

pub fn purchase(purchase: &Purchase) -> String {
    let Purchase { id, listing, price, created_at, terms, .. } = purchase;
    let about = indented(&format!("{}\nlisting {listing}", terms.title));
    format!("{id} {price} USDC on {}, {}\n{about}", created_at.day(), state_of(purchase))
}

pub fn acquired(
    Bought { value: Acquired { purchase, file, entries }, cost, play_money }: &Bought<Acquired>,
) -> String {
    let paid = if *cost == Usdc::ZERO {
        "Bought before".into()
    } else {
        format!("Bought for {}", usdc(*cost, *play_money))
    };
    let then = match file {
        Some(file) => format!(
            "Its hash is right, and it is in {}.\nNew in the Grimoire, at a discount: {}.",
            file.display(),
            count(*entries, "entry", "entries")
        ),
        None => format!(
            "Run `golem market buy {}` again to collect it. If the key does not come, the price is refunded.",
            purchase.listing
        ),
    };
    format!("{paid}: purchase {}, {}.\n{then}", purchase.id, state_of(purchase))
}

pub fn dispute(dispute: &Dispute) -> String {
    let said = [
        ("Claim", Some(&dispute.claim)),
        ("Answer", dispute.answer.as_ref()),
        ("Ruling", dispute.reason.as_ref()),
    ];
    let said = said.into_iter().filter_map(|(label, text)| Some(format!("{label}:\n{}", indented(text?))));
    let slashed = if dispute.slashed > Usdc::ZERO {
        format!(", and {} USDC of the bond was taken", dispute.slashed)
    } else {
        String::new()
    };
    let head = format!(
        "{}\nDisputed on {}: {}{slashed}",
        purchase(&dispute.purchase),
        dispute.opened_at.day(),
        dispute.state
    );
    [head].into_iter().chain(said).collect::<Vec<_>>().join("\n")
}

pub fn analytics(figures: &SellerAnalytics, play_money: bool) -> String {
    let SellerAnalytics { earned, commission, buyers, returning_buyers, bond, .. } = figures;
    let releasing = if bond.released_at.is_some() { ", on its way back" } else { "" };
    let totals = fields([
        (
            "Earned",
            Some(format!(
                "{}, after {commission} of commission; it is the owner's credit",
                usdc(*earned, play_money)
            )),
        ),
        ("In escrow", Some(format!("{} USDC", figures.in_escrow))),
        ("Refunded", Some(format!("{} USDC", figures.refunded))),
        ("Sales", Some(figures.sales.to_string())),
        ("Downloads", Some(figures.accesses.to_string())),
        ("Buyers", Some(format!("{buyers}, of whom {returning_buyers} came back"))),
        (
            "Bond",
            Some(format!(
                "{} USDC{releasing}; {}",
                bond.amount,
                count(bond.strikes.into(), "strike", "strikes")
            )),
        ),
        ("Reputation", Some(standing(&figures.reputation))),
    ]);
    let best = figures.listings.iter().take(10).map(|it| {
        format!(
            "{} {} USDC from {}\n{}",
            it.id,
            it.earnings,
            count(it.sales, "sale", "sales"),
            indented(&it.title)
        )
    });
    [totals].into_iter().chain(best).collect::<Vec<_>>().join("\n\n")
}
