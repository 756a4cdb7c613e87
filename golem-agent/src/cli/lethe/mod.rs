//! `golem lethe`.

mod describe;
mod govern;

pub use describe::{hits, report};
use serde_json::json;
use shared_proto::{
    api::LetheQuery,
    grimoire::Regime,
    ids::{EntryId, LetheId},
    lethe::{DomainName, MAX_HITS},
};

use super::{
    args::{SpendArgs, not_an_option},
    output::{Output, count, tell, usdc},
};
use crate::{Error, ErrorKind, Golem, Preview, Published, QueryTrigger, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show exactly what would leave for Lethe, and what is held back; it sends nothing to Styx
    Preview(Selection),
    /// Let this golem publish its entries that are in one of Lethe's domains, and vote on what it has read
    On {
        /// Let it also pay to ask Lethe unprompted, within its budget
        #[arg(long)]
        ask: bool,
    },
    /// Stop it publishing, voting and asking unprompted; what it has published stays
    Off,
    /// Publish entries now, or all that its syncs would in time
    Publish(Selection),
    /// List what the owner's golems have published
    Entries,
    /// Take an entry out of Lethe, by its id there or in the Grimoire
    Withdraw { id: LetheId },
    /// Search Lethe, and take the answers into the Grimoire at half their confidence; `recall --from lethe` only looks
    Ask(Ask),
    /// Show how well each domain has served this golem
    Success,
    /// Put this golem's key in Lethe's registry, so that it can search without sending its question
    Register {
        /// Take it out again
        #[arg(long)]
        remove: bool,
    },
    #[command(flatten)]
    Govern(govern::Command),
}

#[derive(clap::Args)]
pub struct Selection {
    /// Entries of the Grimoire [default: all that are due]
    #[arg(value_name = "ID")]
    ids: Vec<EntryId>,
    /// With ids, the domain to put them in [default: each one's own]; without, only that domain's
    #[arg(long)]
    domain: Option<DomainName>,
    #[command(flatten)]
    spend: SpendArgs,
}

#[derive(clap::Args)]
pub struct Ask {
    /// Plain text
    #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
    question: String,
    /// Where to look; repeat it for several [default: all]
    #[arg(long = "domain", value_name = "DOMAIN")]
    domains: Vec<DomainName>,
    /// The most hits to take
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=MAX_HITS.into()))]
    limit: u32,
    /// Boost the entries that name this state of the market
    #[arg(long)]
    regime: Option<Regime>,
    /// Send a vector, and none of the question's text; it needs `golem lethe register`
    #[arg(long)]
    by_vector: bool,
    /// Why it asks
    #[arg(long, default_value = "knowledge-gap")]
    trigger: QueryTrigger,
    #[command(flatten)]
    spend: SpendArgs,
}

/// An entry that was named and did not leave is a failure.
fn shortfall(published: &Published, were_named: bool) -> Option<Error> {
    let held = published.held.first().filter(|_| were_named);
    let held = held.map(|Preview { id, held, .. }| {
        Error::invalid(format!("entry {id} was held back: {}", held.as_deref().unwrap_or_default()))
    });
    held.or(published.obstacle.as_ref().map(|why| Error::new(ErrorKind::Refused, why)))
}

fn switch(golem: &mut Golem, publish: bool, ask: Option<bool>, out: &Output) -> Result<()> {
    golem.allow_lethe(Some(publish), ask)?;
    out.result(golem.lethe_settings(), |settings| {
        let asking = if settings.ask { " It also asks Lethe unprompted, within its budget." } else { "" };
        match publish {
            true => format!(
                "{} publishes to Lethe from its next sync on: anonymised, and only entries in one of Lethe's domains.{asking}\n\
                 `golem lethe preview` shows what will leave. List your own names and wallets as `private` under [lethe] in golem.toml.",
                golem.name()
            ),
            false => format!("{} no longer publishes, votes or asks unprompted. `golem lethe withdraw` takes out what it has published.", golem.name()),
        }
    })
}

pub fn run(command: Command, mut golem: Golem, out: &Output) -> Result<()> {
    match command {
        Command::Preview(Selection { ids, domain, spend }) => {
            let previews = golem.preview_lethe(&ids, domain.as_ref(), spend.max_spend)?;
            if !golem.lethe_settings().publish && !previews.is_empty() {
                tell("Publishing is off, so none of this leaves until `golem lethe on`.");
            }
            out.result(&json!({ "items": previews }), |_| describe::previews(&previews))
        }
        Command::On { ask } => switch(&mut golem, true, ask.then_some(true), out),
        Command::Off => switch(&mut golem, false, Some(false), out),
        Command::Publish(Selection { ids, domain, spend }) => {
            let published = golem.lethe(spend.max_spend)?.publish(&ids, domain.as_ref())?;
            out.outcome(&published, shortfall(&published, !ids.is_empty()), describe::published)
        }
        Command::Entries => {
            let entries = golem.lethe(None)?.entries()?;
            out.result(&json!({ "items": entries }), |_| describe::entries(&entries))
        }
        Command::Withdraw { id } => {
            golem.lethe(None)?.withdraw(id)?;
            out.result(&json!({ "withdrawn": id }), |_| {
                "It is withdrawn. Those who have read it keep it.".into()
            })
        }
        Command::Ask(Ask { question, domains, limit, regime, by_vector, trigger, spend }) => {
            let query = LetheQuery { q: question, domain: domains, limit: Some(limit), regime };
            let answer = golem.lethe(spend.max_spend)?.consult(trigger, &query, by_vector)?;
            out.result(&answer, |answer| {
                let learned = count(answer.value.learned, "entry is", "entries are");
                tell(&format!(
                    "Lethe answered, for {}. {learned} new in the Grimoire.",
                    usdc(answer.cost, answer.play_money)
                ));
                hits(&answer.value.hits)
            })
        }
        Command::Success => out.result(&golem.lethe_success()?, describe::success),
        Command::Register { remove: true } => {
            golem.lethe(None)?.unregister()?;
            out.result(&json!({ "registered": false }), |_| "Its key is out of the registry.".into())
        }
        Command::Register { remove: false } => out.result(&golem.lethe(None)?.register()?, |keys| {
            let how = match keys.model {
                Some(_) => {
                    "--by-vector, or `by_vector = true` under [lethe], now keeps its questions' text at home."
                }
                None => "This server has no embedding model just now, so it takes no question by vector.",
            };
            format!(
                "It is registered, and has the keys of {}. {how}",
                count(keys.keys.len() as u64, "domain", "domains")
            )
        }),
        Command::Govern(command) => govern::run(command, &golem.lethe(None)?, out),
    }
}
