//! The commands of a Sleepwalker.

use std::path::PathBuf;

use serde_json::json;
use shared_proto::ids::EntryId;

use super::{
    args::{ReasonerCap, or_stdin},
    output::{Output, count, fields, indented, table},
};
use crate::{Golem, Kept, Observed, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Replay a chain's logs, and show what they hold; a Sleepwalker also publishes that as artifacts
    Observe {
        /// eth_getLogs objects, one a line, oldest first; it may be gzipped, and - is standard input
        #[arg(long, value_name = "FILE")]
        logs: PathBuf,
        /// Keep and publish nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        spend: ReasonerCap,
    },
    /// List what a Sleepwalker has found, with its track record, or show one artifact
    Artifacts {
        /// The one to show
        id: Option<EntryId>,
        /// How many of the newest to list
        #[arg(long, value_name = "N", default_value_t = 30, conflicts_with = "id")]
        limit: usize,
    },
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    match command {
        Command::Observe { logs, dry_run, spend } => {
            golem.cap_reasoner(spend.max_spend);
            let is_kept = !dry_run && golem.is_sleepwalker();
            let aside = if is_kept || dry_run {
                ""
            } else {
                "\n\nOnly a Sleepwalker keeps and sells these; see `golem init --phenotype sleepwalker`."
            };
            out.result(&golem.observe(or_stdin(&logs), !dry_run)?, |observed| {
                describe_observed(observed, is_kept) + aside
            })
        }
        Command::Artifacts { id: Some(id), .. } => out.result(&golem.artifact(id)?, describe),
        Command::Artifacts { limit, .. } => {
            let (items, record) =
                (golem.artifacts()?.into_iter().rev().take(limit).collect::<Vec<_>>(), golem.track_record()?);
            let row = |kept: &Kept| {
                [
                    kept.artifact.id.to_string(),
                    state(kept),
                    verdict(kept).into(),
                    kept.sales.purchases.to_string(),
                    kept.artifact.title.clone(),
                ]
            };
            out.result(&json!({ "items": items, "record": record }), |_| match items.is_empty() {
                true => {
                    "It has found nothing yet. A Sleepwalker looks under `golem run` and `golem observe`."
                        .into()
                }
                false => format!(
                    "{}\n\n{}",
                    table(
                        [["ID", "STATE", "RECIPE", "SOLD", "TITLE"].map(String::from)]
                            .into_iter()
                            .chain(items.iter().map(row))
                    ),
                    record.describe()
                ),
            })
        }
    }
}

fn state(kept: &Kept) -> String {
    json!(kept.state).as_str().unwrap_or_default().into()
}

fn verdict(kept: &Kept) -> &'static str {
    match kept.verdict.map(|verdict| verdict.held) {
        None => "open",
        Some(None) => "untested",
        Some(Some(held)) => {
            if held {
                "held"
            } else {
                "failed"
            }
        }
    }
}

fn describe(kept: &Kept) -> String {
    let Kept { artifact, listing, sales, doubts, .. } = kept;
    let facts = [
        (
            "Kind",
            Some(format!(
                "{}, by the probe {}, with a confidence of {}",
                artifact.kind.as_str().replace('_', " "),
                artifact.probe,
                artifact.confidence
            )),
        ),
        (
            "Evidence",
            artifact
                .contract
                .zip(artifact.blocks())
                .map(|(contract, blocks)| format!("{contract}, {blocks}")),
        ),
    ];
    let fate = [
        ("Recipe", Some(format!("{} ({})", artifact.recipe.claim, verdict(kept)))),
        (
            "State",
            Some(state(kept) + &listing.map(|listing| format!(", as listing {listing}")).unwrap_or_default()),
        ),
        (
            "Sold",
            (sales.purchases > 0)
                .then(|| format!("{}, for {} USDC", count(sales.purchases, "time", "times"), sales.earned)),
        ),
    ];
    let (cited, doubts) = (
        artifact.transactions.iter().map(|tx| ("", Some(tx.to_string()))),
        doubts.iter().map(|rule| ("In doubt", Some(rule.clone()))),
    );
    format!(
        "{}\n{}\n\n{}",
        artifact.title,
        indented(&artifact.text),
        fields(facts.into_iter().chain(cited).chain(fate).chain(doubts))
    )
}

fn describe_observed(
    Observed { logs, other_logs, pools, found, artifacts }: &Observed,
    is_kept: bool,
) -> String {
    let others = if *other_logs > 0 { format!(", and had no use for {other_logs}") } else { String::new() };
    let mut parts = vec![format!("Read {}{others}.", count(*logs, "log", "logs"))];
    parts.extend(pools.iter().map(|pool| {
        let trades = format!(
            "{}, {} just in time, {}",
            count(pool.swaps, "swap", "swaps"),
            pool.jit,
            count(pool.sandwiches, "sandwich", "sandwiches")
        );
        let volume = format!("{} of token0 and {} of token1, in raw units", pool.volume0, pool.volume1);
        fields([
            ("Pool", Some(format!("{} {}", pool.address, pool.name))),
            ("Trades", Some(trades)),
            ("Volume", Some(volume)),
            ("Last tick", pool.last_tick.map(|tick| tick.to_string())),
        ])
    }));
    parts.extend(artifacts.iter().map(|kept| {
        let fate = kept.listing.map_or_else(|| state(kept), |listing| format!("listing {listing}"));
        format!(
            "{}{}\n{}",
            kept.artifact.title,
            if is_kept { format!(" ({fate})") } else { String::new() },
            indented(&kept.artifact.text)
        )
    }));
    if pools.iter().any(|pool| !pool.name.contains('/')) {
        parts.push("Logs do not name a pool's tokens. For whole amounts, put a line such as `ADDRESS GEM/USDC, decimals 18/6` under Watch in STRATEGY.md.".into());
    }
    parts.push(format!(
        "It came to {}{}.",
        count(*found, "artifact", "artifacts"),
        if *found > artifacts.len() as u64 { ", of which those are the first" } else { "" }
    ));
    parts.join("\n\n")
}
