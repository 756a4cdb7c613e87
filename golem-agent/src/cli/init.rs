//! `golem init`.

use shared_proto::ids::{GolemName, HexBytes};

use super::{
    args::CredentialArgs,
    backup::describe_restored,
    output::{Output, tell},
};
use crate::{Born, Enrolment, Golem, Init, Result, Settings};

#[derive(clap::Args)]
pub struct Args {
    /// What to call it; each of an owner's golems has its own name
    #[arg(long)]
    name: Option<GolemName>,

    #[command(flatten)]
    owner: CredentialArgs,

    /// Start as the successor of this golem: from its bundle, else its testament, else its playbook
    #[arg(long, value_name = "NAME")]
    inherit: Option<GolemName>,

    /// In a golem whose Grimoire is lost, or whose inheritance failed: go on with an empty one
    #[arg(long, conflicts_with = "inherit")]
    empty: bool,

    /// Opt in to the searchable index: Styx may read the entries that pass the strategy filter, to search them
    #[arg(long)]
    searchable: bool,
    /// Let its clocks (money, being wrong, and chance) end its life under `golem run`
    #[arg(long)]
    mortal: bool,
    /// sleepwalker makes one that watches a chain and sells what it learns
    #[arg(long, default_value = "active")]
    phenotype: shared_proto::life::Phenotype,
    /// Markdown on how it should go about its work, which seeds its self-memory and temperament
    #[arg(long, value_name = "FILE")]
    persona: Option<std::path::PathBuf>,
    /// Use no owner's key here; print a request for the owner to approve on another machine
    #[arg(long, conflicts_with_all = ["owner_key", "recovery_code", "envelope", "invite"])]
    pair: bool,

    /// Finish pairing, with what `golem owner pair` printed (or set BARDO_STYX_SEK_ENCRYPTED)
    #[arg(long, value_name = "HEX", conflicts_with_all = ["owner_key", "recovery_code", "name", "invite"])]
    envelope: Option<HexBytes>,

    /// The operator's invitation to a private server
    #[arg(long, value_name = "CODE")]
    invite: Option<String>,
    /// An ERC-8004 id that the owner's wallet owns; the golem has access only while it does
    #[arg(long, value_name = "ID", conflicts_with_all = ["pair", "envelope"])]
    agent_id: Option<u64>,
}

#[derive(clap::Args)]
pub struct EnrolArgs {
    /// Another name, if its own is taken
    #[arg(long)]
    name: Option<GolemName>,

    #[command(flatten)]
    owner: CredentialArgs,

    /// The operator's invitation to a private server
    #[arg(long, value_name = "CODE")]
    invite: Option<String>,
    /// An ERC-8004 id that the owner's wallet owns; the golem has access only while it does
    #[arg(long, value_name = "ID")]
    agent_id: Option<u64>,
}

pub fn enrol(args: EnrolArgs, settings: Settings, out: &Output) -> Result<()> {
    let mut golem = Golem::open(settings.clone())?;
    golem.enrol(
        &args.owner.or_found(&settings)?,
        Enrolment { name: args.name, invitation: args.invite, agent_id: args.agent_id },
    )?;
    if settings.url.is_some() {
        tell("If it has moved to another server, set `url` in its golem.toml too.");
    }
    let name = golem.name();
    out.result(&serde_json::json!({ "name": name, "id": golem.id() }), |_| {
        format!("{name} is enrolled with Styx.")
    })
}

pub fn run(args: Args, settings: Settings, out: &Output) -> Result<()> {
    let options = Init {
        name: args.name,
        owner: args.owner.given()?,
        pair: args.pair,
        envelope: args.envelope,
        inherit: args.inherit,
        empty: args.empty,
        searchable: args.searchable,
        mortal: args.mortal,
        phenotype: args.phenotype,
        persona: args.persona,
        invitation: args.invite,
        agent_id: args.agent_id,
    };
    out.result(&Golem::init(settings, options)?.1, describe)
}

fn describe(born: &Born) -> String {
    let mut lines = vec![format!("The golem {} lives in {}.", born.name, born.home.display())];
    lines.push(match &born.pairing_request {
        Some(request) => format!(
            "\nTo pair it, run this where the owner's key is, and bring back the envelope that it prints:\n\n    \
             golem owner pair {request}\n\nIt must show the address {}.\n\
             Then run `golem init --envelope HEX` here.",
            born.id
        ),
        None if born.enrolled => {
            format!("It is enrolled with Styx{}.", born.owner.map_or(String::new(), |owner| format!(", for the owner {owner}")))
        }
        None => "It remembers and recalls now, and enrols with Styx at its first backup.".into(),
    });
    lines.extend(born.inherited.as_ref().map(|inherited| describe_restored("Inherited", inherited)));
    if let Some((path, code)) = born.new_owner_key.as_ref().zip(born.recovery_code.as_ref()) {
        lines.push(format!(
            "\nYou are a new owner, and your key is in {}.\n\
             Write down this recovery code. It alone can bring back your backups, and anyone who has it can read them:\n\n    {code}",
            path.display()
        ));
    }
    lines.join("\n")
}
