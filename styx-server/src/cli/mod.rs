//! The `styx-server` command.

mod admin;
mod logging;
mod payouts;

use std::{net::SocketAddr, path::PathBuf, process::ExitCode};

use admin::Admin;
use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;

use crate::{
    app::{App, Audit, Seams},
    config::{Admission, Config, Role},
};

const EXAMPLES: &str = "Examples:
  styx-server
  styx-server serve --listen 127.0.0.1:9000 --data-dir /var/lib/styx
  styx-server audit --json
  styx-server admin invite
  styx-server admin pay-withdrawals --treasury-key treasury.key --max-total 50";

/// Styx keeps agents' end-to-end encrypted backups (the Vault), and is paid in USDC over x402.
///
/// With nothing set it needs no other process: SQLite and a directory, and play money. DATABASE_URL,
/// STORAGE_BUCKET and STYX_PAYMENTS change that; docs/server.md lists every setting.
#[derive(Parser)]
#[command(name = "styx-server", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// The address to serve on [default: STYX_LISTEN, or 127.0.0.1:8402]
    #[arg(long, global = true, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// The folder for the embedded database and blobs [default: STYX_DATA_DIR, or on loopback styx-data]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// What this process serves [default: STYX_ROLE, or all]
    #[arg(long, global = true)]
    role: Option<Role>,
}

#[derive(Subcommand)]
enum Command {
    /// Answer requests and run jobs (the default)
    Serve,
    /// Make the database and blob store, or bring them up to date; `serve` does this too
    Migrate,
    /// Hold the books against the chain and read every blob; exit 0 if all agree
    Audit {
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Make the searchable index again from the database, and drop the vectors of other models
    Reindex,
    /// An operator's chores
    #[command(subcommand)]
    Admin(Admin),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome =
        tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| runtime.block_on(run(cli)));
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            logging::fatal(&error);
            ExitCode::FAILURE
        }
    }
}

/// `false` if the command found a fault, which it has reported.
async fn run(Cli { command, listen, data_dir, role }: Cli) -> Result<bool> {
    let command = command.unwrap_or(Command::Serve);
    // It runs on a machine that has none of the server's settings.
    if let Command::Admin(Admin::PayWithdrawals(args)) = command {
        return payouts::run(args).await;
    }
    let mut config = Config::read(listen, data_dir, &|name| std::env::var(name).ok())?;
    config.role = role.unwrap_or(config.role);
    logging::start(config.json_logs);
    let app = match command {
        Command::Serve | Command::Migrate => App::prepare(config.clone(), Seams::default()).await?,
        _ => App::attach(config.clone(), Seams::default()).await?,
    };
    let sound = match command {
        Command::Serve => serve(&app, &config).await.map(|()| true),
        Command::Migrate => {
            println!("The database and the blob store are up to date. {}", app.payment_notice());
            Ok(true)
        }
        Command::Audit { json } => {
            let audit = app.audit().await?;
            println!("{}", if json { serde_json::to_string(&audit)? } else { describe(&audit) });
            Ok(audit.faults.is_empty())
        }
        Command::Reindex => {
            let (owners, entries) = app.reindex().await?;
            println!("The index was made again. Owners: {owners}. Entries: {entries}.");
            Ok(true)
        }
        Command::Admin(chore) => admin::run(chore, &app).await,
    };
    app.close().await;
    sound
}

async fn serve(app: &App, config: &Config) -> Result<()> {
    let listener = TcpListener::bind(config.listen)
        .await
        .with_context(|| format!("could not listen on {}", config.listen))?;
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tracing::info!("{}", app.payment_notice());
    if let Admission::Listed(owners) = &config.admission {
        tracing::info!(
            "Owners join by `admin invite`, or if listed in STYX_ALLOWED_OWNERS ({} are).",
            owners.len()
        );
    }
    if config.public_url.is_none() && !config.listen.ip().is_loopback() {
        tracing::warn!("STYX_PUBLIC_URL is not set, so only callers who use a loopback URL can sign in.");
    }
    if config.role == Role::Lethe {
        tracing::info!("This process serves Lethe alone.");
    } else if config.payments.mode != shared_proto::api::PaymentMode::Free
        && config.payments.treasury_key.is_none()
    {
        tracing::info!("STYX_TREASURY_KEY is not set, so withdrawals wait for `admin pay-withdrawals`.");
    }
    println!("Styx is listening on http://{}", listener.local_addr()?);

    let stop = CancellationToken::new();
    let signals = async {
        for notice in
            ["Stopping once the work under way is done. A second signal stops at once.", "Stopping at once."]
        {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            tracing::info!("{notice}");
            stop.cancel();
        }
    };
    tokio::select! { () = app.run(listener, stop.clone()) => {}, () = signals => {} }
    Ok(())
}

fn describe(audit: &Audit) -> String {
    let Audit { entries, bytes, money, treasury, open_payments, open_withdrawals, notes, faults } = audit;
    let mut lines = vec![
        format!("Vault entries read: {entries} ({bytes} bytes)"),
        format!(
            "USDC received: {}, earned: {}, paid out: {}, lost: {}, owed: {}",
            money.received, money.earned, money.paid_out, money.lost, money.owed
        ),
        format!("Under way: {open_payments} payments, {open_withdrawals} withdrawals"),
    ];
    lines.extend(treasury.map(|held| {
        format!("The treasury holds {held} USDC, of which {} is not owed", held.saturating_sub(money.owed))
    }));
    lines.extend(notes.iter().map(|note| format!("Note: {note}")));
    lines.extend(faults.iter().map(|fault| format!("FAULT: {fault}")));
    lines.push(if faults.is_empty() {
        "Books and blobs agree.".into()
    } else {
        format!("Faults: {}", faults.len())
    });
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_is_a_command() {
        for example in EXAMPLES.lines().skip(1) {
            assert!(Cli::try_parse_from(example.split_whitespace()).is_ok(), "{example}");
        }
    }
}
