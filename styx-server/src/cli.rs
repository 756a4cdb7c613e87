//! The `styx-server` command.

use std::{io::IsTerminal, net::SocketAddr, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::{
    app::{App, Audit, Seams},
    config::{Admission, Config},
};

/// Styx keeps agents' end-to-end encrypted backups (the Vault), and is paid in USDC over x402.
///
/// With nothing set it needs no other process: SQLite and a directory, and play money. DATABASE_URL,
/// STORAGE_BUCKET and STYX_PAYMENTS change that; docs/server.md lists every setting.
#[derive(Parser)]
#[command(name = "styx-server", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// The address to serve on
    #[arg(
        long,
        global = true,
        env = "STYX_LISTEN",
        default_value = "127.0.0.1:8402",
        value_name = "ADDRESS"
    )]
    listen: SocketAddr,

    /// The folder for the embedded database and blobs [default on loopback: styx-data]
    #[arg(long, global = true, env = "STYX_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Answer requests and run jobs (the default)
    Serve,
    /// Make the database and blob store, or bring them up to date; `serve` does this too
    Migrate,
    /// Check that the books balance and read every blob; exit 0 if all agree
    Audit {
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// An operator's chores
    #[command(subcommand)]
    Admin(Admin),
}

#[derive(Subcommand)]
enum Admin {
    /// Print a code that lets one owner join a private server, good for 7 days
    Invite,
    /// Renew and delete Vault entries now, as a running server does every hour
    Sweep,
    /// Start again the jobs that failed too often
    RetryJobs,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,styx_server=info".into());
    let logs =
        tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(std::io::stderr);
    // A program that embeds this one may have set up its own.
    let _ = logs.with_ansi(std::io::stderr().is_terminal()).try_init();

    let outcome =
        tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| runtime.block_on(run(cli)));
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(Cli { command, listen, data_dir }: Cli) -> Result<ExitCode> {
    let config = Config::read(listen, data_dir, &|name| std::env::var(name).ok())?;
    let command = command.unwrap_or(Command::Serve);
    let app = match command {
        Command::Serve | Command::Migrate => App::prepare(config.clone(), Seams::default()).await?,
        _ => App::attach(config.clone(), Seams::default()).await?,
    };
    let mut sound = true;
    match command {
        Command::Serve => serve(&app, &config).await?,
        Command::Migrate => println!("The database and the blob store are up to date."),
        Command::Audit { json } => {
            let audit = app.audit().await?;
            println!("{}", if json { serde_json::to_string(&audit)? } else { describe(&audit) });
            sound = audit.faults.is_empty();
        }
        Command::Admin(Admin::Invite) => println!("{}", app.invite().await?),
        Command::Admin(Admin::RetryJobs) => println!("Jobs started again: {}", app.retry_jobs().await?),
        Command::Admin(Admin::Sweep) => {
            let swept = app.sweep().await?;
            println!(
                "Entries renewed: {}, unaffordable: {}, deleted: {}, failed: {}",
                swept.renewed, swept.unaffordable, swept.deleted, swept.failed
            );
            sound = swept.failed == 0;
        }
    }
    app.close().await;
    Ok(if sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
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
    println!("Styx is listening on http://{}", listener.local_addr()?);

    let stop = CancellationToken::new();
    let wait_for_signal = async {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        tracing::info!("Stopping.");
        stop.cancel();
    };
    tokio::join!(app.serve(listener, stop.clone()), app.work(stop.clone()), wait_for_signal);
    Ok(())
}

fn describe(audit: &Audit) -> String {
    let Audit { entries, bytes, money, open_payments, faults } = audit;
    let mut lines = vec![
        format!("Vault entries read: {entries} ({bytes} bytes)"),
        format!(
            "USDC received: {}, earned: {}, held as credit: {}",
            money.received, money.earned, money.owed
        ),
        format!("Payments still being resolved: {open_payments}"),
    ];
    lines.extend(faults.iter().map(|fault| format!("FAULT: {fault}")));
    lines.push(if faults.is_empty() {
        "Books and blobs agree.".into()
    } else {
        format!("Faults: {}", faults.len())
    });
    lines.join("\n")
}
