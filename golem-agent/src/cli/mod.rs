//! The `golem` command. Results go to standard output; progress, notices and errors to standard error.

mod account;
mod agent;
mod args;
mod backup;
mod credit;
mod delivery;
mod doctor;
mod examples;
mod exchange;
mod experience;
mod init;
mod lethe;
mod life;
mod market;
mod memory;
mod models;
mod money;
mod moving;
mod observe;
mod oracle;
mod output;
mod owner;
mod progress;
mod recall;
mod selves;
mod serving;
mod show;
mod status;
mod sync;
mod tools;
mod vault;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use output::Output;

use crate::{Error, ErrorKind, Golem, Result, Settings};

/// As clap exits.
const MISUSED: u8 = 2;
/// `EX_TEMPFAIL` of sysexits.h: the same command may work later, and nothing is lost meanwhile.
const UNREACHABLE: u8 = 75;

/// Memory for an agent that outlives it.
///
/// A golem is one agent's memory. Its Grimoire is what it has learned, kept on this disk. Styx is the server
/// whose Vault keeps its backups, encrypted so that only its owner and the owner's other golems can read them.
///
/// The golem lives in GOLEM_HOME (~/.golem), and its server is BARDO_STYX_URL (http://127.0.0.1:8402).
#[derive(Parser)]
#[command(name = "golem", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print the result, or the error, as JSON
    #[arg(long, global = true, display_order = 900)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Make a golem, and enrol it with Styx
    Init(init::Args),
    /// Enrol this golem with a Styx that does not know it, keeping its Grimoire
    Enrol(init::EnrolArgs),
    #[command(flatten)]
    Memory(memory::Command),
    #[command(flatten)]
    Recall(recall::Command),
    #[command(flatten)]
    Exchange(exchange::Command),
    #[command(flatten)]
    Serving(serving::Command),
    #[command(flatten)]
    Show(show::Command),
    #[command(flatten)]
    Sync(sync::Command),
    #[command(flatten)]
    Experience(experience::Command),
    /// Show the golem's clocks, mood, insights, dreams, lineage and events
    Life(life::Args),
    /// Show, check and patch self-memory: how each of the golem's lanes goes about its work
    #[command(name = "self")]
    Selves(selves::Args),
    #[command(flatten)]
    Observe(observe::Command),
    /// Read a chain or a file of logs: price impact, MEV risk, VPIN, LVR and more
    #[command(subcommand)]
    Tool(tools::Command),
    #[command(flatten)]
    Oracle(oracle::Command),
    #[command(flatten)]
    Backup(backup::Command),
    /// Show what the golem knows, whether that is backed up, and what it can pay
    Status,
    /// Check the settings, the server, the clock, the model, the keys, the credit and the backup
    Doctor,
    /// Browse what the golem knows, feels and has dreamt, on the whole screen. It may be running, stopped or dead
    Tui,
    /// List, store, download and extend entries of the Vault, where Styx keeps encrypted backups
    #[command(subcommand)]
    Vault(vault::Command),
    /// Publish to, ask and help to govern Lethe, the public commons of anonymised knowledge
    #[command(subcommand)]
    Lethe(lethe::Command),
    /// Get mental models, ideas to think a hard decision through with, and report which have helped
    #[command(subcommand)]
    Models(models::Command),
    /// Sell, browse, buy, review and dispute knowledge in the marketplace
    #[command(subcommand)]
    Market(market::Command),
    #[command(flatten)]
    Money(money::Command),
    /// Act as the owner: pair, register and revoke golems, withdraw credit, rekey, delete backups
    Owner(owner::Args),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let matches = examples::add(Cli::command()).try_get_matches();
    let Cli { command, json } = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(misuse) if misuse.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            Output { json: true }
                .error(&Error::invalid(misuse.to_string().trim().trim_start_matches("error: ")));
            return MISUSED.into();
        }
        Err(misuse) => misuse.exit(),
    };
    let out = Output { json };
    match run(command, &out) {
        Ok(()) => ExitCode::SUCCESS,
        // As in `golem export | head`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            out.error(&error);
            if error.kind() == ErrorKind::Unreachable { UNREACHABLE.into() } else { ExitCode::FAILURE }
        }
    }
}

fn run(command: Command, out: &Output) -> Result<()> {
    let mut settings = Settings::from_env()?;
    settings.observer = Some(progress::observer());
    match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "golem", &mut script);
            let script = String::from_utf8_lossy(&script);
            out.result(&serde_json::json!({ "script": script }), |_| script.to_string())
        }
        Command::Doctor => doctor::run(settings, out),
        Command::Serving(command) => serving::run(command, settings, out),
        Command::Exchange(command) => exchange::run(command, &Golem::open(settings)?, out),
        Command::Init(args) => init::run(args, settings, out),
        Command::Enrol(args) => init::enrol(args, settings, out),
        Command::Owner(args) => owner::run(args, settings, out),
        Command::Memory(command) => memory::run(command, &Golem::open(settings)?, out),
        Command::Recall(command) => recall::run(command, &Golem::open(settings)?, out),
        Command::Show(command) => show::run(command, &Golem::open(settings)?, out),
        Command::Sync(command) => sync::run(command, &Golem::open(settings)?, out),
        Command::Experience(command) => experience::run(command, &Golem::open(settings)?, out),
        Command::Life(args) => life::run(args, &Golem::open(settings)?, out),
        Command::Selves(args) => selves::run(args, &Golem::open(settings)?, out),
        Command::Observe(command) => observe::run(command, &Golem::open(settings)?, out),
        Command::Tool(command) => tools::run(command, settings, out),
        Command::Oracle(command) => oracle::run(command, &Golem::open(settings)?, out),
        Command::Backup(command) => backup::run(command, &Golem::open(settings)?, out),
        Command::Status => status::run(&Golem::open(settings)?, out),
        Command::Tui if out.json => Err(crate::tui::needs_a_person()),
        Command::Tui => crate::tui::run(settings),
        Command::Vault(command) => vault::run(command, &Golem::open(settings)?, out),
        Command::Lethe(command) => lethe::run(command, Golem::open(settings)?, out),
        Command::Models(command) => models::run(command, &Golem::open(settings)?, out),
        Command::Market(command) => market::run(command, &Golem::open(settings)?, out),
        Command::Money(command) => money::run(command, &Golem::open(settings)?, out),
    }
}
