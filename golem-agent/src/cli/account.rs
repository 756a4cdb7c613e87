//! `golem owner`: the commands about the account as a whole.

use std::path::PathBuf;

use serde_json::json;
use shared_proto::{
    api::{AuditEvent, GolemInfo},
    ids::Address,
    limits::MIN_WITHDRAWAL,
};

use super::{
    args::check_is_path,
    output::{Output, count, fields, size, table, when},
};
use crate::{Credential, Error, Mended, Owner, Rekeyed, Result, Settings};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what the owner keeps and has downloaded today, against its quotas
    Usage,
    /// Show what was done in the account, newest first
    Log {
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: usize,
    },
    /// Print the code that stands in for the owner's key; `golem init --recovery-code FILE` uses it
    RecoveryCode,
    /// Change the root key and the recovery code, and perhaps the wallet; golems, credit and backups go along
    Rekey {
        /// A file with the private key of the wallet to move to; if it is missing, a new wallet is made
        #[arg(long, value_name = "FILE")]
        new_owner_key: Option<PathBuf>,
    },
    /// After the server was restored from a copy: make again the enrolments, revocations and rekeys that it lost
    Mend {
        /// If a lost rekey moved the account to another wallet: that wallet's key, with the old as --owner-key
        #[arg(long, value_name = "FILE")]
        new_owner_key: Option<PathBuf>,
    },
    /// Erase the account for good: every backup, every golem's access, and the log
    Erase {
        /// Go ahead; without it, only say what would go
        #[arg(long)]
        yes: bool,
    },
}

pub fn run(command: Command, settings: Settings, credential: &Credential, out: &Output) -> Result<()> {
    let owner = || Owner::connect(settings.clone(), credential);
    match command {
        Command::RecoveryCode => {
            let code = credential.recovery_code(settings)?;
            out.result(&json!({ "recovery_code": *code }), |_| code.to_string())
        }
        Command::Usage => out.result(&owner()?.usage()?, |usage| {
            let share = |used, quota| Some(format!("{} of {}", size(used), size(quota)));
            fields([
                ("Stored", share(usage.stored, usage.storage_quota)),
                ("Downloaded today", share(usage.downloaded, usage.download_quota)),
            ])
        }),
        Command::Log { limit } => {
            let owner = owner()?;
            let (events, golems) = (owner.audit_log(limit)?, owner.golems()?);
            out.result(&json!({ "items": events }), |_| describe_log(&events, &golems))
        }
        Command::Rekey { new_owner_key } => {
            if let Some(path) = &new_owner_key {
                check_is_path(path)?;
                if path.to_string_lossy().parse::<Address>().is_ok() && !path.exists() {
                    return Err(Error::invalid(
                        "the new wallet has to sign, so give a file with its key, not its address",
                    ));
                }
            }
            out.result(&owner()?.rekey(new_owner_key.as_deref())?, describe_rekey)
        }
        Command::Mend { new_owner_key } => {
            new_owner_key.as_deref().map(check_is_path).transpose()?;
            out.result(&Owner::mend(settings, credential, new_owner_key.as_deref())?, describe_mending)
        }
        Command::Erase { yes: false } => {
            let owner = owner()?;
            let (golems, stored) =
                (count(owner.golems()?.len() as u64, "golem", "golems"), size(owner.usage()?.stored));
            let what = format!(
                "this would erase the account {}, with {golems} and {stored} of backups, for good, end its listings, and withdraw its entries from Lethe",
                owner.id()
            );
            Err(Error::invalid(what).hint("add --yes to go ahead"))
        }
        Command::Erase { yes: true } => out.result(&Owner::erase(settings, credential)?, |erased| {
            let (golems, entries) = (count(erased.golems, "golem", "golems"), count(erased.entries, "entry", "entries"));
            let way_out = match erased.credit >= MIN_WITHDRAWAL {
                true => "`golem owner withdraw all` takes it out".into(),
                false => format!("a withdrawal needs {MIN_WITHDRAWAL}"),
            };
            format!("Erased the account, with {golems} and {entries}.\nIts credit of {} USDC stays the wallet's; {way_out}.", erased.credit)
        }),
    }
}

fn describe_log(events: &[AuditEvent], golems: &[GolemInfo]) -> String {
    let row = |event: &AuditEvent| {
        let actor = golems
            .iter()
            .find(|golem| Some(golem.id) == event.golem)
            .map(|golem| format!("golem {}", golem.name));
        let subject = golems.iter().fold(event.subject.clone(), |text, golem| {
            text.replace(&golem.id.to_string(), golem.name.as_str())
        });
        [when(event.at), actor.unwrap_or_else(|| event.actor.clone()), event.action.clone(), subject]
    };
    table([["WHEN (UTC)", "WHO", "DID", "TO"].map(String::from)].into_iter().chain(events.iter().map(row)))
}

fn describe_mending(Mended { enrolled, need_agent_ids, revoked, rekeys }: &Mended) -> String {
    let mut lines = Vec::new();
    for name in enrolled.iter().filter(|name| !revoked.contains(name)) {
        lines.push(format!(
            "Enrolled {name} again. It may use no credit until `golem owner allowance {name} USDC`."
        ));
        lines.extend(
            need_agent_ids
                .then(|| format!("It has no access until `golem owner agent {name} ID`, or `none`.")),
        );
    }
    lines.extend(revoked.iter().map(|name| format!("Revoked {name} again.")));
    lines.extend((*rekeys > 0).then(|| "Rekeyed again, to the root and recovery code that you had.".into()));
    lines.push("The server has every change to the roster that this machine knows of.".into());
    lines.join("\n")
}

fn describe_rekey(Rekeyed { owner, wallet, new_owner_key, recovery_code, golems }: &Rekeyed) -> String {
    let mut lines = vec![format!("The account {owner} has a new root, and its wallet is {wallet}.")];
    lines.extend(
        new_owner_key
            .as_ref()
            .map(|path| format!("That wallet is new, and its key is in {}.", path.display())),
    );
    if *wallet != owner.address() {
        lines.push(
            "Wherever the old key is kept, put the new one in its place, or give it as --owner-key.".into(),
        );
    }
    if !golems.is_empty() {
        let names: Vec<_> = golems.iter().map(|name| name.as_str()).collect();
        lines.push(format!(
            "These golems get the new key; revoke any that you do not know: {}.",
            names.join(", ")
        ));
    }
    lines.push(format!(
        "\nThe old recovery code no longer signs in. Write down the new one:\n\n    {recovery_code}"
    ));
    lines.join("\n")
}
