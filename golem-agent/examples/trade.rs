//! One owner's golem sells what it knows, and another's buys it. Start `styx-server serve`, whose money is play
//! money, and then: `cargo run --example trade`

use golem::{Golem, Init, Knowledge, Offer, Settings, Ware, proto::api::BrowseParams};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let make = |owner: &str| {
        let mut settings = Settings::from_env()?;
        settings.owner_dir = folder.path().join(owner);
        settings.home = settings.owner_dir.with_extension("golem");
        Golem::init(settings, Init::default()).map(|(golem, _)| golem)
    };
    let (seller, buyer) = (make("seller")?, make("buyer")?);

    let entry = seller.remember(Knowledge::new("Gas on Base is cheapest around 04:00 UTC"))?;
    let ware = Ware::Entries(vec![entry.id], Default::default());
    seller.market()?.sell(&ware, Offer::new("When to pay for gas", "0.25".parse()?))?;

    let market = buyer.market()?;
    let found = market.browse(&BrowseParams { q: Some("gas".into()), ..BrowseParams::default() })?;
    let listing = found.items.first().ok_or("nothing that is for sale matches")?;
    let bought = market.buy(listing.id, None, Some("0.50".parse()?))?;

    for hit in buyer.recall("When is gas cheap?", 1)? {
        println!("For {} USDC: {}", bought.cost, hit.entry.knowledge.content);
    }
    Ok(())
}
