//! A golem's ERC-8004 identity.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use serde_json::{Value, json};
use shared_proto::{
    agent::Agent,
    api::GolemInfo,
    ids::{Bytes32, GolemName},
};

use super::Owner;
use crate::{
    chain::{Ether, Rpc},
    error::{Error, ErrorKind, Result},
};

/// 0.005 ETH: far more than it takes on Base, and a bound on what a wrong registry could burn.
const DEFAULT_MAX_GAS: Ether = Ether::from_wei(5_000_000_000_000_000);
/// The chain stores each byte of it.
const MAX_URI_BYTES: usize = 4 << 10;

/// What a registration file says of a golem, besides its name and id. It is public.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Profile {
    pub description: Option<String>,
    /// A URL.
    pub image: Option<String>,
    /// The URL of its listings. [`Owner::shop`] gives it.
    pub shop: Option<String>,
}

impl Profile {
    /// The ERC-8004 registration file. An id that is not minted yet cannot be in it.
    pub fn registration_file(&self, name: &GolemName, agent: Option<Agent>) -> Value {
        let registration = |Agent { registry, id }| json!({ "agentId": id, "agentRegistry": registry });
        json!({
            "type": "https://eips.ethereum.org/EIPS/eip-8004#registration-v1",
            "name": name,
            "description": self.description.as_deref().unwrap_or(if self.shop.is_some() { "An agent that sells what it learns, through Styx and x402." } else { "An agent whose memory is kept in Styx." }),
            "image": self.image.as_deref().unwrap_or_default(),
            "services": Vec::from_iter(self.shop.as_ref().map(|shop| json!({ "name": "styx-marketplace", "endpoint": shop }))),
            "x402Support": true,
            "active": true,
            "registrations": Vec::from_iter(agent.map(registration)),
        })
    }
}

/// How to mint an id.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Registration {
    pub profile: Profile,
    /// Where the registration file will be served. By default the file itself goes on the chain, as a `data:` URI.
    pub uri: Option<String>,
    /// The most that its gas may cost. The default is 0.005 ETH.
    pub max_gas: Option<Ether>,
    /// Mint one though the golem has an id, or is yet to be made.
    pub force: bool,
}

/// What [`Owner::register`] did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Registered {
    pub agent: Agent,
    pub transaction: Bytes32,
    /// The golem's grant now names the id. If not, give the id when the golem is enrolled.
    pub granted: bool,
    pub registration_file: Value,
}

impl Owner {
    /// Mints an id in the server's registry, to the owner's wallet, which pays the gas. If the golem is enrolled,
    /// its grant then names the id.
    pub fn register(&self, golem: &GolemName, rpc_url: &str, options: &Registration) -> Result<Registered> {
        let (wallet, session) = (self.authority.wallet("send a transaction")?, &self.authority.vault.session);
        let registry = self.authority.agent(0)?.registry;
        let enrolled = self.golems()?.into_iter().find(|info| info.name.matches(golem));
        match &enrolled {
            None if options.force || session.info.agent_required => {}
            None => {
                self.authority
                    .vault
                    .golem(golem)
                    .map_err(|error| error.hint("--force mints one for a golem yet to be made"))?;
            }
            Some(GolemInfo { revoked_at: Some(_), .. }) => {
                return Err(Error::new(ErrorKind::WrongState, format!("{golem} is revoked")));
            }
            Some(GolemInfo { agent: Some(agent), .. }) if !options.force => {
                let why = format!("{golem} has the id {} already", agent.id);
                return Err(Error::new(ErrorKind::WrongState, why).hint("--force mints another all the same"));
            }
            Some(_) => {}
        }
        let inline = || {
            format!(
                "data:application/json;base64,{}",
                BASE64_STANDARD.encode(options.profile.registration_file(golem, None).to_string())
            )
        };
        let uri = options.uri.clone().unwrap_or_else(inline);
        if uri.len() > MAX_URI_BYTES || !uri.contains(':') {
            return Err(Error::invalid(format!(
                "the registration file's URI must be one, of up to {MAX_URI_BYTES} bytes"
            )));
        }

        let max_gas = options.max_gas.unwrap_or(DEFAULT_MAX_GAS);
        let (id, transaction) =
            Rpc::new(rpc_url)?.register(wallet, registry, &uri, max_gas, &session.http.events)?;
        if enrolled.is_some() {
            let minted = |error: Error| {
                error
                    .about(format!("the id {id} is minted"))
                    .hint(format!("run `golem owner agent {golem} {id}`"))
            };
            self.set_agent(golem, Some(id)).map_err(minted)?;
        }
        let agent = Agent { registry, id };
        Ok(Registered {
            agent,
            transaction,
            granted: enrolled.is_some(),
            registration_file: options.profile.registration_file(golem, Some(agent)),
        })
    }

    /// Where any x402 client finds what a golem sells.
    pub fn shop(&self, golem: &GolemName) -> Result<String> {
        let vault = &self.authority.vault;
        Ok(format!(
            "{}/v1/styx/marketplace/listings?golem={}",
            vault.session.http.url,
            vault.golem(golem)?.golem
        ))
    }

    /// Has a golem's grant name an id that the owner's wallet owns, or none.
    pub fn set_agent(&self, golem: &GolemName, id: Option<u64>) -> Result<GolemInfo> {
        self.authority.set_agent(self.authority.vault.golem(golem)?, id)
    }
}
