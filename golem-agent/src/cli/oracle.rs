//! The commands about Styx's searchable index, other than `recall --from styx`.

use serde_json::json;
use shared_proto::{
    api::{Activity, ActivityParams, Augment, Augmented, Route},
    grimoire::Regime,
    ids::{Bytes32, EntryId},
    time::Timestamp,
};

use super::{
    args::{SpendArgs, not_an_option},
    output::{Output, count, indented, preview, tell, usdc},
};
use crate::{Golem, Held, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Get context for a prompt from the searchable index, as an <oracle_context> block
    Augment {
        /// What the model is about to be asked; Styx reads it
        #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
        query: String,
        /// What the agent is doing, such as sensing or deciding
        #[arg(long)]
        state: Option<String>,
        /// skip, light or full [default: by the query and the state]
        #[arg(long)]
        route: Option<Route>,
        /// Boost the entries that name this state of the market
        #[arg(long)]
        regime: Option<Regime>,
        #[command(flatten)]
        spend: SpendArgs,
    },
    /// Say whether the model made use of the context that `augment` gave
    Feedback {
        id: Bytes32,
        #[arg(value_parser = ["used", "ignored"])]
        verdict: String,
    },
    /// List what the strategy filter keeps out of the searchable index, and why
    Held {
        /// Let the next sync index this entry after all
        #[arg(long, value_name = "ID")]
        release: Option<EntryId>,
    },
    /// Show this golem's daily use of the searchable index
    Activity {
        /// From this day [default: 30 days ago]
        #[arg(long, value_name = "TIME")]
        since: Option<Timestamp>,
    },
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    match command {
        Command::Augment { query, state, route, regime, spend } => {
            let oracle = golem.oracle(spend.max_spend)?;
            let augmented = oracle.augment(Augment { query, state, route, regime, ..Augment::default() })?;
            out.result(&augmented, |Augmented { id, route, context, entries, cost, .. }| {
                let feedback =
                    id.map(|id| format!(" Its id, for `golem feedback`, is {id}.")).unwrap_or_default();
                let cost = usdc(*cost, oracle.is_play_money());
                tell(&format!(
                    "Route {route}: {}, for {cost}.{feedback}",
                    count(entries.len() as u64, "entry", "entries")
                ));
                context.clone()
            })
        }
        Command::Feedback { id, verdict } => {
            golem.oracle(None)?.feedback(id, verdict == "used")?;
            out.result(&json!({ "id": id, "used": verdict == "used" }), |_| "Counted.".into())
        }
        Command::Held { release: Some(id) } => {
            golem.release(id)?;
            out.result(&json!({ "id": id, "released": true }), |_| format!("The next sync indexes {id}."))
        }
        Command::Held { release: None } => {
            let held = golem.held()?;
            let describe = |Held { id, content, reason }: &Held| {
                format!("{id}  {reason}\n{}\n", indented(&preview(content)))
            };
            out.result(&json!({ "held": held }), |_| match held.is_empty() {
                true => "Nothing is held back.".into(),
                false => held.iter().map(describe).collect::<Vec<_>>().join("\n"),
            })
        }
        Command::Activity { since } => out.result(
            &golem.oracle(None)?.activity(&ActivityParams { since, until: None })?,
            describe_activity,
        ),
    }
}

fn describe_activity(Activity { items }: &Activity) -> String {
    if items.is_empty() {
        return "It has not used the searchable index in that time.".into();
    }
    let mut text = String::new();
    for item in items {
        let counts: Vec<_> =
            item.counts.iter().map(|(name, amount)| format!("{} {amount}", name.replace('_', " "))).collect();
        text += &format!("{}  {}\n", item.day, counts.join(", "));
    }
    text
}
