//! `golem owner`: the commands for credit, withdrawals and the statement.

use std::io::Write;

use serde_json::json;
use shared_proto::{
    api::{Direction, Payout, PayoutState, StatementLine},
    ids::{Address, Bytes32},
    money::Usdc,
    time::Timestamp,
};

use super::{
    money::{CreditAction, describe_top_up},
    output::{Output, table, usdc, when},
};
use crate::{Credit, Error, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the owner's credit, or add to it from the owner's wallet
    Credit {
        #[command(subcommand)]
        action: Option<CreditAction>,
    },
    /// Have credit sent as USDC
    Withdraw {
        /// At least 1, or `all`
        #[arg(value_name = "USDC", value_parser = amount)]
        amount: Amount,
        /// Where to, on the server's network [default: the owner's wallet]
        #[arg(long, value_name = "ADDRESS", value_parser = Address::parse_checked)]
        to: Option<Address>,
        /// Return once it is accepted, without waiting for the transfer
        #[arg(long)]
        no_wait: bool,
    },
    /// List withdrawals, newest first, or cancel one
    Withdrawals {
        #[command(subcommand)]
        action: Option<WithdrawalAction>,
    },
    /// Show every change to the credit, oldest first
    Statement {
        /// From this time, such as 2026-03-01
        #[arg(long, value_name = "TIME")]
        since: Option<Timestamp>,
        /// Before this time
        #[arg(long, value_name = "TIME")]
        until: Option<Timestamp>,
        /// Print it as CSV
        #[arg(long)]
        csv: bool,
    },
}

#[derive(clap::Subcommand)]
pub enum WithdrawalAction {
    /// Make a withdrawal that is not paid credit again
    Cancel { id: Bytes32 },
}

/// `None` is all that there is.
#[derive(Clone)]
pub struct Amount(Option<Usdc>);

fn amount(text: &str) -> Result<Amount> {
    Ok(Amount(Some(text).filter(|text| *text != "all").map(str::parse).transpose()?))
}

pub fn run(command: Command, credit: &Credit, out: &Output) -> Result<()> {
    let describe = |payout: &Payout| describe_payout(payout, credit.is_play_money());
    match command {
        Command::Credit { action: None } => {
            let balance = credit.balance()?;
            out.result(&json!({ "credit": balance }), |_| usdc(balance, credit.is_play_money()))
        }
        Command::Credit { action: Some(CreditAction::Add { amount, spend }) } => {
            out.result(&credit.top_up(amount, spend.max_spend)?, describe_top_up)
        }
        Command::Withdraw { amount: Amount(amount), to, no_wait } => {
            let payout = credit.withdraw(amount.map_or_else(|| credit.balance(), Ok)?, to)?;
            out.result(&if no_wait { payout } else { credit.await_payout(payout) }, describe)
        }
        Command::Withdrawals { action: Some(WithdrawalAction::Cancel { id }) } => {
            out.result(&credit.cancel_withdrawal(id)?, describe)
        }
        Command::Withdrawals { action: None } => {
            let payouts = credit.withdrawals()?;
            let line = |payout: &Payout| {
                format!("{}  {}\n    {}\n", when(payout.requested_at), payout.id, describe(payout))
            };
            out.result(&json!({ "items": payouts }), |_| match payouts.is_empty() {
                true => "There are no withdrawals.".into(),
                false => payouts.iter().map(line).collect(),
            })
        }
        Command::Statement { csv: true, .. } if out.json => {
            Err(Error::invalid("give --csv or --json, not both"))
        }
        Command::Statement { since, until, csv: true } => {
            let rows: String = credit.statement(since, until)?.iter().map(StatementLine::to_csv).collect();
            Ok(write!(std::io::stdout().lock(), "{}{rows}", StatementLine::CSV_HEADING)?)
        }
        Command::Statement { since, until, csv: false } => {
            let lines = credit.statement(since, until)?;
            out.result(&json!({ "items": lines }), |_| describe_statement(&lines))
        }
    }
}

fn describe_payout(payout: &Payout, play_money: bool) -> String {
    let what = format!("{} to {}", usdc(payout.amount, play_money), payout.to);
    match (payout.state, &payout.problem) {
        (PayoutState::Paid, _) => {
            format!("Paid {what}, in {}.", payout.transaction.as_deref().unwrap_or("an unknown transaction"))
        }
        (PayoutState::Cancelled, _) => format!("Cancelled {what}; it is credit again."),
        (PayoutState::Cancelling, _) => format!(
            "Cancelling {what}; it is credit again once no signed transfer can land, in about 15 minutes."
        ),
        (_, Some(problem)) => format!(
            "Set aside {what}, but {problem}. Styx goes on trying; `golem owner withdrawals` shows it."
        ),
        (PayoutState::Waiting, None) => format!("Set aside {what}; it waits for the treasury's signature."),
        _ => format!("Sending {what}; the chain has yet to confirm it."),
    }
}

fn describe_statement(lines: &[StatementLine]) -> String {
    let row = |line: &StatementLine| {
        let amount = format!("{}{}", if line.direction == Direction::Out { '-' } else { '+' }, line.amount);
        let about = line.transaction.clone().unwrap_or_else(|| line.reference.clone());
        [when(line.at), line.kind.clone(), amount, line.balance.to_string(), about]
    };
    let heading = ["WHEN (UTC)", "KIND", "USDC", "CREDIT", "TRANSACTION OR ENTRY"].map(String::from);
    table([heading].into_iter().chain(lines.iter().map(row)))
}
