//! The commands that send a Grimoire to the Vault and bring it back.

use shared_proto::{
    api::VaultEntry,
    ids::{GolemName, ObjectId},
};

use super::{
    args::UploadArgs,
    delivery::{describe_delivery, undelivered},
    output::{Output, count, failed, size, table, when},
};
use crate::{Backup, BackupOptions, Farewell, Golem, Restored, Result, Verification, phrases::kept_until};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Encrypt the Grimoire and upload it to the Vault, unless nothing has changed
    Backup(UploadArgs),

    /// Download and decrypt every backup, and name any that would not restore
    Verify {
        /// Whose backups; this golem's by default
        #[arg(long, value_name = "NAME")]
        golem: Option<GolemName>,
    },
    /// Bring back a golem's Grimoire, unchanged, into this golem's empty one
    Restore {
        /// Whose backup
        #[arg(long, value_name = "NAME")]
        golem: GolemName,
        /// This bundle, rather than the newest that is sound
        #[arg(long, value_name = "ID")]
        bundle: Option<ObjectId>,
    },
    /// End the golem's life: leave a testament and a last backup for a successor
    Die {
        /// What killed it, for the testament
        #[arg(long, default_value = "its owner ended it")]
        cause: String,
        /// Last words for its successor. With publishing to Lethe on, they go there too, anonymised
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        advice: Option<String>,
        /// What kind of successor it recommends
        #[arg(long, value_name = "TEXT")]
        recommend: Option<String>,
        #[command(flatten)]
        upload: UploadArgs,
    },
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    match command {
        Command::Backup(args) => {
            let backup = golem.backup(args.into())?;
            out.outcome(&backup, undelivered(&backup.delivery), describe_backup)
        }
        Command::Die { cause, advice, recommend, upload } => {
            let farewell = Farewell { cause, advice, recommendation: recommend };
            let options = BackupOptions::from(upload);
            let (name, backup) = (golem.name(), golem.die(farewell, options)?);
            if backup.delivery.obstacle.is_none() {
                super::sync::tell_siblings(golem, &backup.delivery, options.max_spend);
            }
            let next = match backup.delivery.obstacle {
                None => format!("In a new GOLEM_HOME, `golem init --inherit {name}` makes its successor."),
                Some(_) => "Keep this home until `golem sync` has uploaded its legacy.".into(),
            };
            let describe = |backup: &Backup| format!("{name} has died.\n{}{next}", describe_backup(backup));
            out.outcome(&backup, undelivered(&backup.delivery), describe)
        }

        Command::Verify { golem: name } => {
            let found = golem.verify(name.as_ref())?;
            let failure = (!found.problems.is_empty()).then(|| failed(found.problems.join("\n       ")));
            out.outcome(&found, failure, describe_verification)
        }
        Command::Restore { golem: name, bundle } => {
            out.result(&golem.restore(&name, bundle)?, |restored| describe_restored("Restored", restored))
        }
    }
}

fn describe_backup(backup: &Backup) -> String {
    let unchanged = |entry: &VaultEntry| {
        format!("Unchanged since {} {}, {}.\n", entry.object_type, entry.id, kept_until(entry))
    };
    backup.unchanged.iter().map(unchanged).chain([describe_delivery(&backup.delivery)]).collect()
}

pub fn describe_restored(verb: &str, restored: &Restored) -> String {
    let Restored { golem, from, entries, deltas, gaps, generation, skipped, warnings } = restored;
    let deltas =
        if *deltas > 0 { format!(" and {}", count(*deltas, "delta", "deltas")) } else { String::new() };
    let mut text = format!(
        "{verb} {} from {golem}'s {} of {} ({}){deltas}. This is generation {generation}.",
        count(*entries, "entry", "entries"),
        from.object_type,
        when(from.created_at),
        from.id
    );
    for better in skipped {
        text += &format!(
            "\nIt fell back past {} {}, which could not be used.",
            better.entry.object_type, better.entry.id
        );
    }
    gaps.iter().chain(warnings).fold(text, |text, warning| format!("{text}\nWarning: {warning}."))
}

fn describe_verification(found: &Verification) -> String {
    let rows = found.checked.iter().map(|checked| {
        let (entry, verdict) = (&checked.entry, if checked.problem.is_some() { "DAMAGED" } else { "ok" });
        [
            verdict.into(),
            entry.id.to_string(),
            entry.object_type.to_string(),
            when(entry.created_at),
            size(entry.size),
        ]
    });
    let summary = if found.problems.is_empty() {
        format!("Every backup of {} is sound.", found.golem)
    } else {
        String::new()
    };
    format!("{}\n{summary}", table(rows))
}
