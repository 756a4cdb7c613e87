//! `golem life`.

mod describe;

use std::time::Duration;

use serde_json::json;
use shared_proto::{grimoire::Status, life::Topic};

use super::{args::ReasonerCap, output::Output};
use crate::{Golem, Result, Subscription};

/// How often `--follow` looks for more.
const GLANCE: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// With none, it shows how the golem stands
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the regularities that the Curator has found in the episodes, and how each has held
    Insights {
        /// Those that were archived too
        #[arg(long)]
        all: bool,
    },
    /// Have the Curator weigh every episode now, as it does every 50 ticks
    Curate(ReasonerCap),
    /// Have the golem dream now
    Dream(ReasonerCap),
    /// List the latest dreams, or show one
    Dreams {
        cycle: Option<u64>,
        #[arg(long, value_name = "N", default_value_t = 20, conflicts_with = "cycle")]
        limit: u32,
    },
    /// List what dreams have suggested, which only waking episodes can bear out
    Hypotheses,
    /// List the dangers that dreams have rehearsed, and whether the playbook answers them
    Threats,
    /// List the lives of this golem's lineage, and how far each left its predecessor's playbook
    Lineage,
    /// Print events, one a line
    Events {
        /// heartbeat, experience, curator, mortality, affect, dreams, lanes, chain, sleepwalker or dashboard [default: all]
        #[arg(long = "topic", value_name = "TOPIC", value_delimiter = ',')]
        topics: Vec<Topic>,
        /// Start after this sequence number [default: all that are kept, but from now with --follow or dashboard]
        #[arg(long, value_name = "N")]
        after: Option<u64>,
        /// Go on printing them as they happen
        #[arg(long)]
        follow: bool,
    },
}

pub fn run(Args { command }: Args, golem: &Golem, out: &Output) -> Result<()> {
    let Some(command) = command else { return out.result(&golem.snapshot()?, describe::snapshot) };
    match command {
        Command::Insights { all } => {
            let mut items = golem.insights()?;
            items.retain(|it| all || it.knowledge.status != Status::Archived);
            items.sort_by(|a, b| b.knowledge.confidence.total_cmp(&a.knowledge.confidence));
            out.result(&json!({ "items": items }), |_| describe::insights(&items))
        }
        Command::Curate(spend) => {
            golem.cap_reasoner(spend.max_spend);
            golem.curate()?;
            out.result(&golem.snapshot()?.curator, |curator| {
                format!("{}.", crate::phrases::curation(curator))
            })
        }
        Command::Dream(spend) => {
            golem.cap_reasoner(spend.max_spend);
            let (dream, now) = (golem.dream()?, golem.snapshot()?);
            out.result(&json!({ "dream": dream }), |_| match &dream {
                Some(dream) => describe::dream(dream, &now.hypotheses, golem),
                None => "It slept, but had no new episode to dream of.".into(),
            })
        }
        Command::Dreams { cycle: Some(cycle), .. } => {
            let now = golem.snapshot()?;
            out.result(&golem.dream_of(cycle)?, |dream| describe::dream(dream, &now.hypotheses, golem))
        }
        Command::Dreams { limit, .. } => {
            let items = golem.dreams(None, limit)?;
            out.result(&json!({ "items": items }), |_| describe::dreams(&items))
        }
        Command::Hypotheses => {
            let items = golem.snapshot()?.hypotheses;
            out.result(&json!({ "items": items }), |_| describe::hypotheses(&items))
        }
        Command::Threats => {
            let items = golem.snapshot()?.threats;
            out.result(&json!({ "items": items }), |_| describe::threats(&items, golem))
        }
        Command::Lineage => {
            let items = golem.generations()?;
            out.result(&json!({ "items": items }), |_| describe::lineage(&items))
        }
        Command::Events { topics, after, follow } => {
            let from_now = follow || topics.contains(&Topic::Dashboard);
            let mut subscription = Subscription::new(topics, after.or((!from_now).then_some(0)));
            loop {
                let frames = golem.poll(&mut subscription)?;
                frames.iter().try_for_each(|frame| out.result(frame, describe::frame))?;
                match frames.is_empty() {
                    true if follow => std::thread::sleep(GLANCE),
                    true => return Ok(()),
                    false => {}
                }
            }
        }
    }
}
