//! `golem market sell`.

use std::{io, path::PathBuf};

use clap::ArgGroup;
use serde_json::json;
use shared_proto::{
    api::KeyDelivery,
    grimoire::Kind,
    ids::{EntryId, ListingId},
    market::Decay,
    money::Usdc,
    recall::Filter,
};

use crate::{
    Golem, Offer, Result, Ware,
    cli::{
        args::or_stdin,
        output::{Output, tell, usdc},
    },
};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("ware").required(true).args(["file", "grimoire", "death_archive"])))]
pub struct Args {
    /// Any file of up to 256 MiB; - is standard input
    file: Option<PathBuf>,
    /// Sell entries of the Grimoire: all, or those that the options below choose. Local and bought ones are left out
    #[arg(long)]
    grimoire: bool,
    /// Sell the testaments of this golem's lineage, with the entries that they cite
    #[arg(long)]
    death_archive: bool,
    #[arg(long, required_unless_present = "dry_run", allow_hyphen_values = true)]
    title: Option<String>,
    /// Before reputation and decay. Styx keeps a tenth of what is paid, and from 0.10 paid holds it for 7 days
    #[arg(long, value_name = "USDC", required_unless_present = "dry_run")]
    price: Option<Usdc>,
    /// What anyone can read and search before buying
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    preview: Option<String>,
    /// The field that it belongs to, such as dex-lp
    #[arg(long)]
    domain: Option<String>,
    /// A label; repeat it for several
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// How fast the price falls: fixed, yield, mean_reversion, momentum, lp, death_archive or arbitrage
    #[arg(long)]
    decay: Option<Decay>,
    /// escrowed: Styx holds the key, and any client can buy. direct: it does not, and a golem of yours must deliver
    /// it within a day of each sale
    #[arg(long, default_value = "escrowed")]
    delivery: KeyDelivery,
    /// Make it another tier of this listing, such as a cheaper summary
    #[arg(long, value_name = "LISTING", requires = "tier")]
    tier_of: Option<ListingId>,
    /// What to call that tier
    #[arg(long, value_name = "NAME", requires = "tier_of")]
    tier: Option<String>,
    /// Let it be found by what is in it, which gives away roughly what that is about
    #[arg(long)]
    embed: bool,
    /// Print exactly what a buyer would get, and sell nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
#[group(conflicts_with_all = ["file", "death_archive"])]
#[command(next_help_heading = "With --grimoire, only entries")]
struct Selection {
    /// With this id; repeat it for several
    #[arg(long = "entry", value_name = "ID")]
    ids: Vec<EntryId>,
    /// Of this kind; repeat it to allow several
    #[arg(long = "only-kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// In this domain; repeat it to allow several
    #[arg(long, value_name = "DOMAIN")]
    only_domain: Vec<String>,
    /// With this tag; repeat it to require several
    #[arg(long, value_name = "TAG")]
    only_tag: Vec<String>,
    /// With at least this confidence
    #[arg(long, value_name = "0..1")]
    min_confidence: Option<f64>,
}

pub fn run(args: Args, golem: &Golem, out: &Output) -> Result<()> {
    let (Selection { ids, kinds, only_domain, only_tag, min_confidence }, mut filter) =
        (args.selection, Filter::default());
    (filter.kinds, filter.domains, filter.tags, filter.min_confidence) =
        (kinds, only_domain, only_tag, min_confidence);
    let ware = match &args.file {
        Some(file) => Ware::File(or_stdin(file).into()),
        None if args.grimoire => Ware::Entries(ids, filter),
        None => Ware::DeathArchive,
    };
    let Some((title, price)) = args.title.zip(args.price).filter(|_| !args.dry_run) else {
        return golem.write_ware(&ware, io::BufWriter::new(io::stdout().lock()));
    };
    let mut offer = Offer::new(title, price);
    (offer.preview, offer.domain, offer.tags, offer.decay) =
        (args.preview, args.domain, args.tags, args.decay);
    (offer.delivery, offer.tier, offer.embed) = (args.delivery, args.tier_of.zip(args.tier), args.embed);
    let market = golem.market()?;
    let listing = market.sell(&ware, offer)?;
    out.result(&json!({ "listing_id": listing.id, "listing": listing }), |_| {
        let then = match listing.terms.delivery {
            KeyDelivery::Direct => "Keep `golem run` going, or run `golem market deliver` each day",
            _ => "It stays on sale until it is delisted, whatever becomes of this golem",
        };
        tell(&format!("Listed at {}. {then}.", usdc(listing.price, market.is_play_money())));
        listing.id.to_string()
    })
}
