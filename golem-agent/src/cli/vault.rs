//! `golem vault`, and the part of it that an owner can do as well.

use std::path::PathBuf;

use serde_json::json;
use shared_proto::{
    api::{GolemInfo, VaultEntry},
    ids::{GolemName, ObjectId},
    pricing::Ttl,
    sealed::ObjectType,
};

use super::{
    args::{SpendArgs, UploadArgs, or_stdin},
    delivery::{describe_delivery, undelivered},
    output::{Output, size, table, usdc, when},
};
use crate::{Bought, Delivery, Golem, Result, phrases::kept_until};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the entries of all the owner's golems, newest first
    List(ListArgs),
    /// Encrypt any file, up to 1 GiB once compressed, and store it
    Put {
        /// - is standard input
        file: PathBuf,
        #[command(flatten)]
        upload: UploadArgs,
    },
    /// Decrypt an entry into a new file
    Download(DownloadArgs),
    /// Keep an entry for longer; this works until 30 days after it expired
    Extend(ExtendArgs),
    /// Take an upload off the queue; `golem status` lists them
    Cancel { id: ObjectId },
}

#[derive(clap::Args)]
pub struct ListArgs {
    /// Only this golem's
    #[arg(long, value_name = "NAME")]
    pub golem: Option<GolemName>,
    /// Only grimoire_bundle, death_testament, playbook or file
    #[arg(long = "type", value_name = "TYPE")]
    pub object_type: Option<ObjectType>,
}

#[derive(clap::Args)]
pub struct DownloadArgs {
    pub id: ObjectId,
    /// The file to make. A bundle, testament or playbook is JSON Lines
    #[arg(long, short, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(clap::Args)]
pub struct ExtendArgs {
    pub id: ObjectId,
    /// The time to add: 7d, 30d, 90d or 365d
    #[arg(long, default_value = "90d")]
    pub ttl: Ttl,
    #[command(flatten)]
    pub spend: SpendArgs,
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    match command {
        Command::List(args) => {
            print_list(&golem.vault_entries(args.golem.as_ref(), args.object_type)?, &golem.siblings()?, out)
        }
        Command::Put { file, upload } => report(&golem.store(or_stdin(&file), upload.into())?, out),
        Command::Download(args) => print_download(&golem.download(args.id, &args.output)?, &args, out),
        Command::Extend(args) => {
            out.result(&golem.extend(args.id, args.ttl, args.spend.max_spend)?, describe_extension)
        }
        Command::Cancel { id } => {
            golem.cancel_upload(id)?;
            out.result(&json!({ "id": id, "cancelled": true }), |_| format!("Upload {id} is off the queue."))
        }
    }
}

fn report(delivery: &Delivery, out: &Output) -> Result<()> {
    out.outcome(delivery, undelivered(delivery), |delivery| match describe_delivery(delivery) {
        text if text.is_empty() && delivery.obstacle.is_none() => "Nothing is waiting.".into(),
        text => text,
    })
}

pub fn print_list(entries: &[VaultEntry], golems: &[GolemInfo], out: &Output) -> Result<()> {
    let row = |entry: &VaultEntry| {
        let author = golems.iter().find(|golem| golem.id == entry.golem);
        let marks = [(entry.pinned, " pinned"), (entry.expired, " EXPIRED"), (entry.damaged, " DAMAGED")];
        let marks: String = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
        [
            entry.id.to_string(),
            author.map_or(entry.golem.to_string(), |golem| golem.name.to_string()),
            entry.object_type.to_string(),
            size(entry.size),
            when(entry.created_at),
            entry.expires_at.map_or("never".into(), |expiry| expiry.day()) + &marks,
        ]
    };
    let heading = ["ID", "GOLEM", "TYPE", "SIZE", "CREATED (UTC)", "EXPIRES"].map(String::from);
    out.result(&json!({ "items": entries }), |_| match entries {
        [] => "The Vault has no such entries.".into(),
        _ => table([heading].into_iter().chain(entries.iter().map(row))),
    })
}

pub fn print_download(entry: &VaultEntry, args: &DownloadArgs, out: &Output) -> Result<()> {
    out.result(entry, |entry| {
        format!("Decrypted {} {} into {}.", entry.object_type, entry.id, args.output.display())
    })
}

pub fn describe_extension(bought: &Bought<VaultEntry>) -> String {
    let entry = &bought.value;
    format!("Entry {} is {}, for {}.", entry.id, kept_until(entry), usdc(bought.cost, bought.play_money))
}
