//! The commands that keep a golem in step with its siblings and with Styx.

use std::time::Duration;

use shared_proto::money::Usdc;
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

use super::{
    args::{SpendArgs, seconds},
    delivery::{describe_delivery, undelivered},
    output::{Output, count, tell, usdc},
};
use crate::{Delivery, Golem, LocalApi, Result, RunOptions, Synced};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Exchange what is new with the clade (the owner's other golems), back it up, and update the searchable index and Lethe
    Sync(SpendArgs),
    /// Live: learn from episodes, dream, serve the local API, and keep the clade, the backup and Lethe up to date
    Run {
        /// Stop after this many ticks
        #[arg(long, value_name = "N")]
        ticks: Option<u64>,
        /// Between ticks
        #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
        interval: Duration,
        /// The most that the whole run may cost [default: what the budgets allow]
        #[arg(long, value_name = "USDC")]
        max_spend: Option<Usdc>,
        /// Where the local API listens, on loopback [default: any free port, which the home's api.url names]
        #[arg(long, value_name = "ADDRESS:PORT")]
        listen: Option<std::net::SocketAddr>,
    },
}

pub fn stopped_by_signals(options: RunOptions) -> Result<RunOptions> {
    for signal in [SIGINT, SIGTERM] {
        // In this order, the first signal stops it in good order and the second at once.
        flag::register_conditional_shutdown(signal, 128 + signal, options.stop.clone())?;
        flag::register(signal, options.stop.clone())?;
    }
    Ok(options)
}

/// Shows each sync. Each chore has its own obstacle, and says it once.
pub fn reporter(show: impl Fn(&Synced)) -> impl FnMut(&Synced) {
    let mut said = Vec::new();
    move |synced| {
        let obstacle = synced.delivery.obstacle.as_ref().map(ToString::to_string);
        if !synced.delivery.uploaded.is_empty() || said.len() > 8 {
            said.clear();
        }
        if obstacle.as_ref().is_none_or(|why| !said.contains(why)) {
            show(synced);
            if let Some(why) = &obstacle {
                tell(&format!("It will try again: {why}."));
            }
            said.extend(obstacle);
        }
    }
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    match command {
        Command::Sync(SpendArgs { max_spend }) => {
            let synced = golem.sync(max_spend)?;
            out.outcome(&synced, undelivered(&synced.delivery), |synced| match describe(synced) {
                text if text.is_empty() && synced.delivery.obstacle.is_none() => "All is up to date.".into(),
                text => text,
            })
        }
        Command::Run { ticks, interval, max_spend, listen } => {
            let options =
                stopped_by_signals(RunOptions { ticks, interval, max_spend, ..RunOptions::default() })?;
            let api = LocalApi::start(golem, listen)?;
            if golem.snapshot()?.mortality.death.is_none() {
                tell(&format!(
                    "{} is running, with its API at {}. Ctrl-C syncs once more, and pauses it.",
                    golem.name(),
                    api.url()
                ));
            }
            // It goes on though nobody reads it.
            let last = golem.run(&options, reporter(|synced| drop(out.result(synced, describe))))?;
            drop(api);
            let now = golem.snapshot()?;
            if now.mortality.death.is_some() {
                tell(&format!(
                    "{}'s life {}.",
                    golem.name(),
                    crate::phrases::clocks(now.tick, &now.mortality)
                ));
            }
            out.outcome(&last, undelivered(&last.delivery), describe)
        }
    }
}

/// After a death. The legacy is safe by then, so a failure here is only said.
pub fn tell_siblings(golem: &Golem, legacy: &Delivery, max_spend: Option<Usdc>) {
    let left = max_spend.map(|cap| cap.saturating_sub(legacy.cost()));
    match golem.sync(left).and_then(|synced| synced.delivery.obstacle.clone().map_or(Ok(synced), Err)) {
        Ok(synced) => describe(&synced).lines().for_each(tell),
        Err(error) => tell(&format!("Its siblings may lack its last words until `golem sync`: {error}.")),
    }
}

pub fn describe(Synced { heard, sent, delivery, index, lethe }: &Synced) -> String {
    let (records, entries) =
        (|number| count(number, "record", "records"), |number| count(number, "entry", "entries"));
    let line = |is_so: bool, text: String| if is_so { text + "\n" } else { String::new() };
    [
        line(
            heard.caught_up,
            "The clade's log did not have all that was missed, so siblings' backups were read.".into(),
        ),
        line(heard.received > 0, format!("Received {} from the clade.", records(heard.received))),
        line(*sent > 0, format!("Sent {} to the clade.", records(*sent))),
        describe_delivery(delivery),
        line(
            index.indexed > 0,
            format!(
                "Made {} searchable, for {}.",
                entries(index.indexed),
                usdc(index.cost, index.play_money)
            ),
        ),
        line(index.removed > 0, format!("Took {} out of the searchable index.", entries(index.removed))),
        line(index.held > 0, format!("Held {} back from it; `golem held` says why.", entries(index.held))),
        line(index.reasoning_cost > Usdc::ZERO, format!("The Reasoner cost {} USD.", index.reasoning_cost)),
        super::lethe::report(lethe),
    ]
    .concat()
}
