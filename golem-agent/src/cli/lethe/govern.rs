//! The commands by which a member judges entries, and has a say in the rules.

use serde_json::json;
use shared_proto::{
    api::{Flag, NewAppeal, NewDomain, NewProposal, Subscribe, Vote},
    grimoire::Verdict,
    ids::{LetheId, LineageHash, ProposalId, SubscriptionId},
    lethe::DomainName,
    limits::MAX_PAGE,
    money::Usdc,
};

use super::describe;
use crate::{
    Lethe, Result,
    cli::output::{Output, usdc},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the domains, with their rules and the server's
    Domains,
    /// Say that another owner's entry holds
    Confirm { id: LetheId },
    /// Say that another owner's entry is wrong
    Flag {
        id: LetheId,
        /// wrong, outdated, spam or private; it goes into the moderation log
        #[arg(long, default_value = "wrong")]
        reason: Flag,
    },
    /// Show the standing of the owner's lineage (all of its golems, under one hash), or of another
    Standing { lineage: Option<LineageHash> },
    /// Make the lineage's share of readers' fees the owner's credit; syncs do so every six hours
    Collect,
    /// Show the public moderation log, newest first
    Log {
        /// Only what befell this lineage
        #[arg(long)]
        lineage: Option<LineageHash>,
        /// The most lines to show
        #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=MAX_PAGE.into()))]
        limit: u32,
    },
    /// List proposals to change a domain's rules
    Proposals,
    /// Propose a domain's quota or fee; the voting lasts three days
    #[command(group(clap::ArgGroup::new("terms").required(true).multiple(true)))]
    Propose {
        domain: DomainName,
        /// Entries a day from one owner
        #[arg(long, value_name = "N", group = "terms")]
        quota: Option<u32>,
        /// To publish one entry
        #[arg(long, value_name = "USDC", group = "terms")]
        fee: Option<Usdc>,
        /// It is public
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// Vote on a proposal
    Vote {
        proposal: ProposalId,
        #[arg(value_parser = ["yes", "no"], ignore_case = true)]
        ballot: String,
    },
    /// Ask an arbiter to end the lineage's sanction, or to restore one of its entries
    Appeal {
        /// For the arbiter
        text: String,
        /// An entry that is suppressed
        #[arg(long, value_name = "ID")]
        entry: Option<LetheId>,
    },
    /// List the lineage's appeals
    Appeals,
    /// Open a new domain; it takes the tier Trusted
    Open {
        name: DomainName,
        /// It is public
        #[arg(long, value_name = "TEXT")]
        description: String,
    },
    /// Show the Pulse: what happened in each domain in the last six hours
    Pulse,
    /// Have each Pulse sent to a URL, signed
    Subscribe {
        url: String,
        /// Only this domain's part; repeat it for several
        #[arg(long = "domain", value_name = "DOMAIN")]
        domains: Vec<DomainName>,
    },
    /// List the URLs that are sent the Pulse
    Subscriptions,
    /// Stop sending the Pulse to one
    Unsubscribe { id: SubscriptionId },
}

/// Prints a list as `{"items": …}`, or one item after another.
fn list<T: serde::Serialize>(
    out: &Output,
    items: &[T],
    none: &str,
    describe: fn(&T) -> String,
) -> Result<()> {
    out.result(&json!({ "items": items }), |_| describe::each(items, none, describe))
}

pub fn run(command: Command, lethe: &Lethe, out: &Output) -> Result<()> {
    let vote = |id, vote| {
        out.result(&lethe.vote(id, &vote)?, |votes| {
            format!("Your vote is in. It now has {}.", describe::votes(*votes))
        })
    };
    match command {
        Command::Domains => out.result(lethe.info(), describe::info),
        Command::Confirm { id } => vote(id, Vote { verdict: Verdict::Confirmed, flag: None }),
        Command::Flag { id, reason } => vote(id, Vote { verdict: Verdict::Contradicted, flag: Some(reason) }),
        Command::Standing { lineage: None } => out.result(&lethe.standing()?, describe::own_standing),
        Command::Standing { lineage: Some(lineage) } => {
            out.result(&lethe.standing_of(lineage)?, describe::standing)
        }
        Command::Collect => {
            let amount = lethe.collect()?;
            out.result(&json!({ "amount": amount }), |_| {
                format!("{} became credit.", usdc(amount, lethe.is_play_money()))
            })
        }
        Command::Log { lineage, limit } => {
            list(out, &lethe.moderation_log(lineage, limit)?, "The log has nothing.", describe::log_line)
        }
        Command::Proposals => {
            list(out, &lethe.proposals()?, "Nothing has been proposed.", describe::proposal)
        }
        Command::Propose { domain, quota, fee, reason } => {
            out.result(&lethe.propose(&NewProposal { domain, quota, fee, reason })?, describe::proposal)
        }
        Command::Vote { proposal, ballot } => {
            out.result(&lethe.cast_ballot(proposal, ballot.eq_ignore_ascii_case("yes"))?, describe::proposal)
        }
        Command::Appeal { text, entry } => {
            out.result(&lethe.appeal(&NewAppeal { entry, text })?, describe::appeal)
        }
        Command::Appeals => {
            list(out, &lethe.appeals()?, "This lineage has made no appeal.", describe::appeal)
        }
        Command::Open { name, description } => out
            .result(&lethe.open_domain(&NewDomain { name, description })?, |domain| {
                format!("The domain {} is open.", domain.name)
            }),
        Command::Pulse => out.result(&lethe.pulse()?, describe::pulse),
        Command::Subscribe { url, domains } => {
            out.result(&lethe.subscribe(&Subscribe { url, domains })?, describe::subscription)
        }
        Command::Subscriptions => {
            list(out, &lethe.subscriptions()?, "No URL is sent the Pulse.", describe::subscription)
        }
        Command::Unsubscribe { id } => {
            lethe.unsubscribe(id)?;
            out.result(&json!({ "ended": id }), |_| "It is sent no more.".into())
        }
    }
}
