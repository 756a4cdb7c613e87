//! What only an owner can do: open an account, and change its roster.

use std::time::Duration;

use shared_proto::{
    agent::Agent,
    api::{Account, Code, Enrol, EraseParams, Erased, GolemInfo, OpenAccount, Revoke, SetAllowance},
    ids::{Address, GolemId, HexBytes},
    keys::{Keyring, PairingRequest, Root, SecretKey},
    limits::MAX_EPOCHS,
    money::Usdc,
    roster::{Member, Roster},
    signed::{Charter, Grant, Signable, Signed},
};
use ureq::http::Method;

use super::{
    Vault,
    http::Request,
    roster_memory::{RosterMemory, known_generation},
    session::Session,
    standing::{OwnerKey, Standing},
};
use crate::{
    error::{Error, ErrorKind, Result},
    home::Config,
};

/// Tries of a change to the roster while others change it too: enough for a fleet that starts at once.
const ATTEMPTS: u32 = 50;

pub struct Authority {
    pub vault: Vault,
    pub(super) key: OwnerKey,
    pub(super) standing: Standing,
    pub(super) memory: RosterMemory,
}

impl Authority {
    /// Signs in to an account that exists.
    pub fn connect(config: &Config, key: &OwnerKey) -> Result<Self> {
        Self::open(config, key, |session, _| {
            let why = format!("Styx at {} has no account for the owner {}", config.url, session.owner);
            Err(Error::new(ErrorKind::NotFound, why).hint("check the owner's key and BARDO_STYX_URL"))
        })
    }

    /// Signs in, and opens an account if there is none.
    pub fn join(config: &Config, key: &OwnerKey, invitation: Option<&str>) -> Result<Self> {
        Self::open(config, key, |session, memory| {
            let (owner, wallet) = (session.owner, session.key.address());
            let (erased, (epoch, version)) =
                (session.erased.unwrap_or_default(), memory.fresh_start(wallet)?);
            // Only the server vouches for these, so it must not be able to use up the numbers.
            let root_generation =
                known_generation(config, wallet)?.max(erased.root_generation.min(MAX_EPOCHS / 2));
            let epoch = epoch.max(erased.epoch.min(MAX_EPOCHS / 2) + 1);

            let (root, version) =
                (key.root(root_generation), version.max(erased.version.min(u32::MAX.into()) + 1));
            let request = OpenAccount {
                charter: Charter { owner, root_signer: root.signer().address(), root_generation }
                    .sign(&session.key),
                roster: Roster::empty(&root.keyring(owner, epoch), version).sign(&root.signer()),
                invitation: invitation.map(String::from),
            };
            session.call(&Request::post("/account").json(&request)).map_err(needs_invitation)
        })
    }

    /// Signs in with or without an account, which is all that credit needs.
    pub fn sign_in(config: &Config, key: &OwnerKey) -> Result<Session> {
        let mut session =
            match key {
                OwnerKey::Wallet(wallet) => {
                    let session = Session::open(config, wallet.clone(), Some(wallet.address().into()))
                        .map_err(|error| match error.is(Code::UnknownSigner) {
                            true => error.hint(
                                "give the new wallet's key as --owner-key, or put it in place of this one",
                            ),
                            false => error,
                        })?;
                    RosterMemory::check_owner(config, wallet.address(), session.owner)?;
                    session
                }
                OwnerKey::Root(root) => Session::open(config, root.signer(), None).map_err(|error| {
                    match error.is(Code::UnknownSigner) {
                        true => error.hint("a rekey ends the recovery code before it"),
                        false => error,
                    }
                })?,
            };
        let seen = RosterMemory::of(config, session.owner).read()?;
        session.expected_network = session.expected_network.take().or(seen.map(|seen| seen.network));
        Ok(session)
    }

    fn open(
        config: &Config,
        key: &OwnerKey,
        if_missing: impl FnOnce(&Session, &RosterMemory) -> Result<Account>,
    ) -> Result<Self> {
        let session = Self::sign_in(config, key)?;
        let memory = RosterMemory::of(config, session.owner);
        // Read before the server is asked, so that another process's newer roster is no false alarm.
        let mut seen = memory.read()?;
        let account = match session.call(&Request::get("/account")) {
            Err(error) if error.is(Code::NotFound) => {
                // A new account has only the keys of the present root.
                if let Some(seen) = &mut seen {
                    seen.roster.fingerprints.clear();
                }
                if_missing(&session, &memory)?
            }
            account => account?,
        };
        let network = seen.as_ref().map_or_else(|| session.network(), |seen| seen.network.clone());
        let standing = Standing::check(key, &session, &account, network)?;
        memory.accept(&standing.seen, seen.as_ref())?;
        Ok(Self::new(session, key, standing, memory))
    }

    pub(super) fn new(session: Session, key: &OwnerKey, standing: Standing, memory: RosterMemory) -> Self {
        let vault = Vault { session, keys: standing.keys(), roster: standing.seen.roster.clone() };
        Self { vault, key: key.clone(), standing, memory }
    }

    pub fn root(&self) -> &Root {
        &self.standing.root
    }

    /// The wallet, for what the recovery code may not do.
    pub fn wallet(&self, in_order_to: &str) -> Result<&SecretKey> {
        match &self.key {
            OwnerKey::Wallet(wallet) => Ok(wallet),
            OwnerKey::Root(_) => Err(Error::invalid(format!("the recovery code cannot {in_order_to}"))
                .hint("give the owner's --owner-key")),
        }
    }

    /// Takes a roster that the server has accepted from us, or that was checked.
    fn adopt(&mut self, roster: Roster) -> Result<()> {
        self.standing.seen.roster = roster.clone();
        (self.vault.keys, self.vault.roster) = (self.standing.keys(), roster);
        self.memory.keep(&self.standing.seen)
    }

    /// Sends the request that `change` makes from the current roster, until it is not overtaken.
    fn amend(&mut self, change: impl Fn(&Self) -> Result<(Roster, Request<'static>)>) -> Result<GolemInfo> {
        let mut attempt = 1;
        loop {
            let (roster, request) = change(self)?;
            match self.vault.session.call(&request) {
                Err(error) if error.is(Code::RosterConflict) && attempt < ATTEMPTS => {
                    std::thread::sleep(Duration::from_millis(shared_proto::random::<1>()[0].into()));
                    let (session, seen) = (&self.vault.session, &self.standing.seen);
                    let newer = Standing::check(
                        &self.key,
                        session,
                        &session.call(&Request::get("/account"))?,
                        seen.network.clone(),
                    )?;
                    self.memory.accept(&newer.seen, Some(seen))?;
                    self.standing = newer;
                    self.adopt(self.standing.seen.roster.clone())?;
                    attempt += 1;
                }
                outcome => return outcome.and_then(|info| self.adopt(roster).map(|()| info)),
            }
        }
    }

    /// `id` in the server's registry.
    pub fn agent(&self, id: u64) -> Result<Agent> {
        let none = || {
            Error::invalid("this server has no ERC-8004 registry")
                .hint("its operator sets STYX_IDENTITY_REGISTRY")
        };
        Ok(Agent { registry: self.vault.session.info.identity_registry.ok_or_else(none)?, id })
    }

    fn grant(&self, golem: &PairingRequest, agent_id: Option<u64>) -> Result<Signed<Grant>> {
        let session = &self.vault.session;
        if agent_id.is_some() {
            self.wallet("name an ERC-8004 id")?;
        } else if session.info.agent_required {
            let why = "this server takes only golems with an ERC-8004 id";
            let advice = format!("`golem owner register {}` makes one, to give as --agent-id", golem.name);
            return Err(Error::new(ErrorKind::Refused, why).hint(advice));
        }
        let agent = agent_id.map(|id| self.agent(id)).transpose()?;
        Ok(Grant { owner: session.owner, name: golem.name.clone(), public_key: golem.public_key, agent }
            .sign(&session.key))
    }

    pub(super) fn admit(
        &mut self,
        grant: &Signed<Grant>,
        allowance: Option<Usdc>,
        suspended: bool,
    ) -> Result<GolemInfo> {
        self.amend(|this| {
            let roster = this.vault.roster.enrolling(&grant.message)?;
            let request = Enrol {
                grant: grant.clone(),
                roster: roster.clone().sign(&this.root().signer()),
                envelope: this.vault.keys.wrap(&grant.message.public_key)?,
                allowance,
                suspended,
            };
            Ok((roster, Request::post("/golems").json(&request)))
        })
    }

    /// Enrols the golem unless it is a member already, and gives its envelope.
    pub fn enrol(
        &mut self,
        golem: &PairingRequest,
        allowance: Option<Usdc>,
        agent_id: Option<u64>,
    ) -> Result<(GolemId, HexBytes)> {
        let id = golem.public_key.address()?.into();
        let member = |this: &Self| this.vault.roster.member(id).filter(|member| member.is_active()).cloned();
        if let Some(member) = member(self) {
            allowance.map(|allowance| self.set_allowance(id, allowance)).transpose()?;
            agent_id.map(|agent_id| self.set_agent(&member, Some(agent_id))).transpose()?;
        } else {
            let enrolled = self.admit(&self.grant(golem, agent_id)?, allowance, false);
            // Another process of the same golem may have been quicker.
            if member(self).is_none() {
                enrolled?;
            }
        }
        Ok((id, self.vault.keys.wrap(&golem.public_key)?))
    }

    /// Starts a new epoch, whose key is wrapped to every member of the signed roster but `golem`.
    pub fn revoke(&mut self, golem: GolemId) -> Result<GolemInfo> {
        // It may have the keys of later epochs from another server.
        let epoch = self.memory.fresh_start(self.standing.seen.wallet.unwrap_or(Address([0; 20])))?.0;
        self.revoke_into(golem, epoch)
    }

    /// The new epoch is `epoch`, or the next one if that is later.
    pub(super) fn revoke_into(&mut self, golem: GolemId, epoch: u32) -> Result<GolemInfo> {
        self.amend(|this| {
            let current = &this.vault.roster;
            let keys = this.standing.keys_to(epoch.max(current.epoch() + 1));
            let roster = current
                .revoking(golem, &Roster::empty(&keys, 0).fingerprints[current.fingerprints.len()..])?;
            let request = Revoke {
                envelopes: envelopes(&roster, &keys)?,
                roster: roster.clone().sign(&this.root().signer()),
            };
            Ok((roster, Request::post(format!("/golems/{golem}/revoke")).json(&request)))
        })
    }

    pub fn set_allowance(&self, golem: GolemId, allowance: Usdc) -> Result<GolemInfo> {
        let request = Request::new(Method::PUT, format!("/golems/{golem}/allowance"));
        self.vault.session.call(&request.json(&SetAllowance { allowance }))
    }

    pub fn set_agent(&self, golem: &Member, agent_id: Option<u64>) -> Result<GolemInfo> {
        let grant =
            self.grant(&PairingRequest { name: golem.name.clone(), public_key: golem.public_key }, agent_id)?;
        self.vault
            .session
            .call(&Request::new(Method::PUT, format!("/golems/{}/grant", golem.golem)).json(&grant))
    }

    /// It reads nothing of the account, so it works on one whose roster a leaked root has spoiled.
    pub fn erase(config: &Config, key: &OwnerKey) -> Result<Erased> {
        let session = Self::sign_in(config, key)?;
        let confirm = EraseParams { confirm: Some(session.owner) };
        session.call(&Request::new(Method::DELETE, "/account").query(&confirm))
    }
}

pub(super) fn needs_invitation(error: Error) -> Error {
    if error.is(Code::NotInvited) { error.hint("give the code with --invite") } else { error }
}

/// The keys, wrapped to each member of the signed roster that is not revoked, and to nobody else.
pub(super) fn envelopes(
    roster: &Roster,
    keys: &Keyring,
) -> Result<std::collections::BTreeMap<GolemId, HexBytes>> {
    roster.active().map(|member| Ok((member.golem, keys.wrap(&member.public_key)?))).collect()
}
