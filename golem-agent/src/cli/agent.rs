//! `golem owner`: the commands for a golem's ERC-8004 identity.

use serde_json::json;
use shared_proto::ids::GolemName;

use super::output::{Output, tell};
use crate::{Credential, Error, ErrorKind, Ether, Golem, Owner, Profile, Registration, Result, Settings};

#[derive(clap::Args)]
pub struct ProfileArgs {
    /// What the registration file says of it; this is public
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Its picture, for the registration file
    #[arg(long, value_name = "URL")]
    image: Option<String>,
    /// Advertise its listings in the marketplace [default: if it is this home's golem, and a Sleepwalker]
    #[arg(long)]
    shop: bool,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Mint a golem an ERC-8004 id, its public identity on the chain, and print its registration file
    Register {
        name: GolemName,
        /// A node of the chain that the server's registry is on; the owner's wallet pays the gas in ETH
        #[arg(long, env = "STYX_RPC_URL", hide_env_values = true, value_name = "URL")]
        rpc_url: String,
        #[command(flatten)]
        profile: ProfileArgs,
        /// Where you will serve the registration file [default: it is kept on the chain]
        #[arg(long)]
        uri: Option<String>,
        /// The most that the gas may cost [default: 0.005]
        #[arg(long, value_name = "ETH")]
        max_gas: Option<Ether>,
        /// Mint one though the golem has an id, or is yet to be made
        #[arg(long)]
        force: bool,
        /// The operator's invitation to a private server
        #[arg(long, value_name = "CODE")]
        invite: Option<String>,
    },
    /// Print a golem's registration file; with ID, first tie the golem to that ERC-8004 id, or to `none`
    Agent {
        name: GolemName,
        id: Option<String>,
        #[command(flatten)]
        profile: ProfileArgs,
    },
}

impl ProfileArgs {
    fn of(self, golem: &GolemName, owner: &Owner, settings: Settings) -> Result<Profile> {
        let sells = self.shop
            || Golem::open(settings).is_ok_and(|it| it.name().matches(golem) && it.is_sleepwalker());
        Ok(Profile {
            description: self.description,
            image: self.image,
            shop: sells.then(|| owner.shop(golem)).transpose()?,
        })
    }
}

pub fn run(command: Command, settings: Settings, credential: &Credential, out: &Output) -> Result<()> {
    match command {
        Command::Register { name, rpc_url, profile, uri, max_gas, force, invite } => {
            let owner = Owner::join(settings.clone(), credential, invite.as_deref())?;
            let options = Registration { profile: profile.of(&name, &owner, settings)?, uri, max_gas, force };
            let registered = owner.register(&name, &rpc_url, &options)?;
            out.result(&registered, |registered| {
                let (id, registry) = (registered.agent.id, registered.agent.registry);
                tell(&match registered.granted {
                    true => format!("{name} has the id {id} in {registry}, and has access while your wallet owns it."),
                    false => format!("Minted the id {id} in {registry}. Make the golem with `golem init --name {name} --agent-id {id}`."),
                });
                format!("{:#}", registered.registration_file)
            })
        }
        Command::Agent { name, id, profile } => {
            let owner = Owner::connect(settings.clone(), credential)?;
            let not_an_id = |_| Error::invalid("an id is a whole number, or `none`");
            let golem = match id.as_deref() {
                None => owner.golem(&name)?,
                Some("none") => {
                    return out.result(&owner.set_agent(&name, None)?, |_| {
                        format!("{name} is tied to no ERC-8004 id.")
                    });
                }
                Some(id) => owner.set_agent(&name, Some(id.parse().map_err(not_an_id)?))?,
            };
            let none = || {
                Error::new(ErrorKind::NotFound, format!("{name} has no ERC-8004 id"))
                    .hint("`golem owner register` mints one")
            };
            let agent = golem.agent.ok_or_else(none)?;
            let file = profile.of(&name, &owner, settings)?.registration_file(&golem.name, Some(agent));
            out.result(&json!({ "agent": agent, "registration_file": file }), |_| format!("{file:#}"))
        }
    }
}
