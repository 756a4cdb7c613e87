//! The commands that give another agent this golem's memory: `golem mcp` and `golem gateway`.

use std::{net::SocketAddr, time::Duration};

use serde_json::json;
use shared_proto::{
    money::Usdc,
    time::{Timestamp, days},
};

use super::{
    args::{CredentialArgs, seconds},
    delivery::undelivered,
    output::{Output, count, failed, tell},
    sync,
};
use crate::{
    Credit, Golem, Reconciled, Result, RunOptions, Settings, Synced,
    gateway::{self, Gateway},
    mcp,
};

/// How soon what is new is synced. A host may not wait long for the last sync.
const INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve the golem's memory to a model over MCP, on standard input and output, and sync and back up meanwhile
    #[command(
        after_help = "In a host's settings:\n  {\"mcpServers\": {\"golem\": {\"command\": \"golem\", \"args\": [\"mcp\"]}}}"
    )]
    Mcp {
        /// The most that this process may cost, besides the budgets
        #[arg(long, value_name = "USDC")]
        max_spend: Option<Usdc>,
        /// Let the model put entries on sale in the marketplace
        #[arg(long)]
        allow_selling: bool,
    },
    /// Add what the golem knows to each prompt, as a proxy for OpenAI's API, Anthropic's, or one like them
    #[command(args_conflicts_with_subcommands = true)]
    Gateway {
        #[command(subcommand)]
        books: Option<Books>,
        #[command(flatten)]
        args: Box<GatewayArgs>,
    },
}

#[derive(clap::Subcommand)]
pub enum Books {
    /// Check what the gateway reported of Styx's charges against Styx's ledger
    Reconcile {
        /// [default: 30 days ago]
        #[arg(long, value_name = "TIME")]
        since: Option<Timestamp>,
        #[command(flatten)]
        credential: CredentialArgs,
    },
}

#[derive(clap::Args)]
pub struct GatewayArgs {
    /// On loopback
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8403")]
    listen: SocketAddr,
    /// The base URL of an API like OpenAI's [default, with no --anthropic: https://api.openai.com/v1]
    #[arg(long, value_name = "URL")]
    openai: Option<String>,
    /// The base URL of one like Anthropic's [default, with no --openai: https://api.anthropic.com]
    #[arg(long, value_name = "URL")]
    anthropic: Option<String>,
    /// Where context comes from. Styx reads each question, and charges for it
    #[arg(long, value_parser = ["local", "styx"], default_value = "local")]
    from: String,
    /// Ask the second model in place of the first when the context has a sure answer; repeatable
    #[arg(long, value_name = "LARGE=SMALL", value_parser = pair)]
    downgrade: Vec<(String, String)>,
    /// How long a request waits for context before it goes on without
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    patience: Duration,
    /// The most that this process may pay Styx, besides the budgets
    #[arg(long, value_name = "USDC")]
    max_spend: Option<Usdc>,
}

fn pair(text: &str) -> std::result::Result<(String, String), &'static str> {
    let models =
        text.split_once('=').map(|(large, small)| (large.trim().to_owned(), small.trim().to_owned()));
    models
        .filter(|(large, small)| !large.is_empty() && !small.is_empty())
        .ok_or("give two models' names, with = between them")
}

/// Standard output is not for these, since an MCP client reads it.
fn reporter() -> impl FnMut(&Synced) + Send {
    sync::reporter(|synced| sync::describe(synced).lines().for_each(tell))
}

/// What was remembered is on the disk, so a last sync that fails is only said.
fn part(golem: &Golem, last: &Synced) {
    sync::describe(last).lines().for_each(tell);
    if let Some(error) = undelivered(&last.delivery) {
        tell(&format!("{} is not all backed up: {error}.", golem.name()));
    }
}

pub fn run(command: Command, settings: Settings, out: &Output) -> Result<()> {
    let golem = Golem::open(settings.clone())?;
    let until_signal = |max_spend| {
        sync::stopped_by_signals(RunOptions { interval: INTERVAL, max_spend, ..RunOptions::default() })
    };
    match command {
        Command::Mcp { max_spend, allow_selling } => {
            mcp::run(&golem, &until_signal(max_spend)?, allow_selling, reporter())
                .map(|last| part(&golem, &last))
        }
        Command::Gateway { books: Some(Books::Reconcile { since, credential }), .. } => {
            let since = since.unwrap_or(settings.clock.now() - days(30));
            let books = golem.reconcile_gateway(
                &Credit::connect(settings.clone(), &credential.or_found(&settings)?)?,
                since,
            )?;
            let failure = (!books.discrepancies.is_empty())
                .then(|| failed("the gateway's records and Styx's ledger differ".into()));
            out.outcome(&books, failure, describe)
        }
        Command::Gateway { args, .. } => {
            let GatewayArgs { listen, openai, anthropic, from, downgrade, patience, max_spend } = *args;
            let (run, from_styx) = (until_signal(max_spend)?, from == "styx");
            let gateway = Gateway::bind(
                &golem,
                gateway::Options { listen, openai, anthropic, from_styx, downgrades: downgrade, patience },
            )?;
            let file = gateway.url_file.display();
            out.result(&json!({ "address": gateway.address, "url_file": gateway.url_file, "from": from }), |_| {
                format!(
                    "{}'s gateway listens on {}, with context from {}. Its URL has a secret in it, so give a client:\n  \
                     export OPENAI_BASE_URL=\"$(cat '{file}')/v1\"\n  export ANTHROPIC_BASE_URL=\"$(cat '{file}')\"",
                    golem.name(),
                    gateway.address,
                    if from_styx { "Styx" } else { "its own Grimoire" },
                )
            })?;
            gateway.run(&golem, &run, reporter()).map(|last| part(&golem, &last))
        }
    }
}

fn describe(books: &Reconciled) -> String {
    let mut lines = vec![format!(
        "The ledger agrees on {}, for {} USDC.",
        count(books.matched, "context", "contexts"),
        books.total
    )];
    lines.extend(books.discrepancies.iter().map(|it| {
        format!(
            "{}: the gateway reported {} USDC, and the ledger has {}.",
            it.reference, it.recorded, it.charged
        )
    }));
    if books.other_queries > 0 {
        let (others, total) = (count(books.other_queries, "other query", "other queries"), books.other_total);
        lines.push(format!("It has {others} of this golem's, for {total} USDC: from its commands, or with a reply that was lost."));
    }
    lines.join("\n")
}
