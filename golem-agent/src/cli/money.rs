//! The commands for a golem's wallet, its owner's credit and its budget.

use serde_json::json;
use shared_proto::{api::ToppedUp, money::Usdc};

use super::{
    args::SpendArgs,
    output::{Output, fields, table, usdc},
};
use crate::{Bought, Golem, Result, phrases::describe_funds};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the golem's own address, and the USDC there
    Wallet,
    /// Show or add to the owner's prepaid credit, which pays before any wallet and renews backups
    Credit {
        #[command(subcommand)]
        action: Option<CreditAction>,
    },
    /// Show what the golem may spend, as set in golem.toml, and what it has spent
    Budget,
}

#[derive(clap::Subcommand)]
pub enum CreditAction {
    /// Buy credit by x402
    Add {
        #[arg(value_name = "USDC")]
        amount: Usdc,
        #[command(flatten)]
        spend: SpendArgs,
    },
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    match command {
        Command::Wallet | Command::Credit { action: None } => {
            out.result(&golem.funds()?, |funds| fields(describe_funds(funds)))
        }
        Command::Credit { action: Some(CreditAction::Add { amount, spend }) } => {
            out.result(&golem.top_up(amount, spend.max_spend)?, describe_top_up)
        }
        Command::Budget => {
            let (budget, spent) = golem.budget()?;
            let row =
                |what: &str, spent: Usdc, limit: Usdc| [what.into(), format!("{spent} of {limit} USDC")];
            out.result(&json!({ "budget": budget, "spent": spent }), |_| {
                table([
                    row("Backups, this month", spent.backups, budget.backups),
                    row("Unasked, today", spent.daily, budget.daily),
                    row("Unasked, this month", spent.monthly, budget.monthly),
                    ["In all its life".into(), format!("{} USDC", spent.total)],
                ])
            })
        }
    }
}

pub fn describe_top_up(bought: &Bought<ToppedUp>) -> String {
    let balance = bought
        .value
        .balance
        .map_or(String::new(), |balance| format!(" The owner's credit is now {balance}."));
    format!("Paid {}.{balance}", usdc(bought.cost, bought.play_money))
}
