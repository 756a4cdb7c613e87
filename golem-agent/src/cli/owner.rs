//! `golem owner`.

use serde_json::json;
use shared_proto::{
    api::GolemInfo,
    ids::{GolemName, ObjectId},
    keys::PairingRequest,
    money::Usdc,
};

use super::{
    account, agent,
    args::CredentialArgs,
    credit,
    output::{Output, table, tell, when},
    vault::{DownloadArgs, ExtendArgs, ListArgs, describe_extension, print_download, print_list},
};
use crate::{Owner, Pairing, Result, Settings};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    credential: CredentialArgs,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the owner's golems
    List,
    /// Enrol a golem from its `golem init --pair` request, and print its envelope. It can then read every backup
    Pair {
        request: PairingRequest,
        /// What it may spend of the owner's credit each month [default: 15]
        #[arg(long, value_name = "USDC")]
        allowance: Option<Usdc>,
        /// The operator's invitation to a private server
        #[arg(long, value_name = "CODE")]
        invite: Option<String>,
        /// An ERC-8004 id that the owner's wallet owns; the golem has access only while it does
        #[arg(long, value_name = "ID")]
        agent_id: Option<u64>,
    },
    /// End a golem's access for good, and change the key that the others use
    Revoke { name: GolemName },
    /// Set what a golem may spend of the owner's credit each month
    Allowance {
        name: GolemName,
        #[arg(value_name = "USDC")]
        monthly: Usdc,
    },
    #[command(flatten)]
    Agent(agent::Command),
    #[command(flatten)]
    Credit(credit::Command),
    /// List the entries in the Vault, newest first
    Entries(ListArgs),
    /// Decrypt a Vault entry into a new file
    Download(DownloadArgs),
    /// Keep a Vault entry for longer
    Extend(ExtendArgs),
    /// on: Styx renews the entry from credit, whatever comes after it. off: it never does
    Renewal {
        id: ObjectId,
        #[arg(value_parser = ["on", "off"])]
        setting: String,
    },
    /// Delete a Vault entry for good
    Delete { id: ObjectId },
    /// Copy the account, its golems and its Vault to another Styx, and have this home use that
    Move(super::moving::Args),
    #[command(flatten)]
    Account(account::Command),
}

pub fn run(Args { credential, command }: Args, settings: Settings, out: &Output) -> Result<()> {
    let credential = credential.or_found(&settings)?;
    let owner = || Owner::connect(settings.clone(), &credential);
    match command {
        Command::Account(command) => account::run(command, settings, &credential, out),
        Command::Move(args) => super::moving::run(args, settings, &credential, out),
        Command::Agent(command) => agent::run(command, settings, &credential, out),
        Command::Credit(command) => credit::run(command, &crate::Credit::connect(settings, &credential)?, out),
        Command::List => {
            let owner = owner()?;
            let golems = owner.golems()?;
            out.result(&json!({ "owner": owner.id(), "items": golems }), |_| describe_golems(&golems))
        }
        Command::Pair { request, allowance, invite, agent_id } => {
            let mut owner = Owner::join(settings, &credential, invite.as_deref())?;
            let envelope = owner.pair(&request, Pairing { allowance, agent_id })?;
            let (name, id, owner) = (&request.name, request.public_key.address()?, owner.id());
            out.result(&json!({ "name": name, "id": id, "owner": owner, "envelope": envelope }), |_| {
                tell(&format!("{name}, with the address {id}, is enrolled for the owner {owner}."));
                tell("Give it this envelope, by `golem init --envelope HEX` or BARDO_STYX_SEK_ENCRYPTED:");
                envelope.to_string()
            })
        }
        Command::Revoke { name } => out.result(&owner()?.revoke(&name)?, |golem| {
            format!(
                "{} is revoked. Its backups stay; later ones use a key that it does not have.\n\
                 Only its newest is renewed. If that may be a thief's, keep an older one with `golem owner renewal ID on`.",
                golem.name
            )
        }),
        Command::Allowance { name, monthly } => out
            .result(&owner()?.set_allowance(&name, monthly)?, |golem| {
                format!("{} may spend {} USDC of credit a month.", golem.name, golem.allowance)
            }),
        Command::Entries(args) => {
            let owner = owner()?;
            print_list(&owner.vault_entries(args.golem.as_ref(), args.object_type)?, &owner.golems()?, out)
        }
        Command::Download(args) => print_download(&owner()?.download(args.id, &args.output)?, &args, out),
        Command::Extend(args) => {
            out.result(&owner()?.extend(args.id, args.ttl, args.spend.max_spend)?, describe_extension)
        }
        Command::Renewal { id, setting } => out.result(&owner()?.set_renewal(id, setting == "on")?, |_| {
            format!("Renewal of {id} is {setting}.")
        }),
        Command::Delete { id } => {
            owner()?.delete(id)?;
            out.result(&json!({ "id": id, "deleted": true }), |_| format!("Deleted {id}."))
        }
    }
}

fn describe_golems(golems: &[GolemInfo]) -> String {
    let row = |golem: &GolemInfo| {
        let state = match (golem.revoked_at, golem.died_at) {
            (Some(_), _) => "revoked",
            (None, Some(_)) => "dead",
            (None, None) => "alive",
        };
        [
            golem.name.to_string(),
            state.into(),
            golem.id.to_string(),
            golem.agent.map_or("-".into(), |agent| agent.id.to_string()),
            golem.last_seen_at.map_or("never".into(), when),
            format!("{} of {}", golem.spent_this_month, golem.allowance),
        ]
    };
    let heading =
        ["NAME", "STATE", "ADDRESS", "AGENT ID", "LAST SEEN (UTC)", "CREDIT USED"].map(String::from);
    table([heading].into_iter().chain(golems.iter().map(row)))
}
