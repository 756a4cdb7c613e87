//! What only an owner can do: open an account, and change its roster.

use std::time::Duration;

use shared_proto::{
    api::{Account, Code, Enrol, GolemInfo, OpenAccount, Revoke, SetAllowance},
    ids::{GolemId, HexBytes},
    keys::{FIRST_GENERATION, PairingRequest, Root, SecretKey},
    money::Usdc,
    roster::Roster,
    signed::{Charter, Grant, Signable},
};
use ureq::http::Method;

use super::{Vault, http::Request, roster_memory::RosterMemory, session::Session};
use crate::{
    error::{Error, ErrorKind, Result},
    home::Config,
};

/// Tries of a change to the roster while others change it too: enough for a fleet that starts at once.
const ATTEMPTS: u32 = 50;

pub enum OwnerKey {
    Wallet(SecretKey),
    /// From the recovery code.
    Root(Root),
}

impl OwnerKey {
    pub fn root(&self) -> Root {
        match self {
            Self::Wallet(wallet) => Root::of_key(wallet, FIRST_GENERATION),
            Self::Root(root) => root.clone(),
        }
    }
}

pub struct Authority {
    pub vault: Vault,
    root: Root,
    memory: RosterMemory,
}

impl Authority {
    /// Signs in to an account that exists.
    pub fn connect(config: &Config, key: &OwnerKey) -> Result<Self> {
        Self::open(config, key, |session, _, _| {
            let why = format!("Styx at {} has no account for the owner {}", config.url, session.owner);
            Err(Error::new(ErrorKind::NotFound, why).hint("check the owner's key and BARDO_STYX_URL"))
        })
    }

    /// Signs in, and opens an account if there is none.
    pub fn join(config: &Config, key: &OwnerKey, invitation: Option<&str>) -> Result<Self> {
        Self::open(config, key, |session, root, memory| {
            let (owner, signer) = (session.owner, root.signer());
            let (epoch, version) = memory.fresh_start()?;
            let charter = Charter { owner, root_signer: signer.address(), root_generation: FIRST_GENERATION };
            let request = OpenAccount {
                charter: charter.sign(&session.key),
                roster: Roster::empty(&root.keyring(owner, epoch), version).sign(&signer),
                invitation: invitation.map(String::from),
            };
            session.call(&Request::post("/account").json(&request)).map_err(|error| {
                if error.is(Code::NotInvited) { error.hint("give the code with --invite") } else { error }
            })
        })
    }

    fn open(
        config: &Config,
        key: &OwnerKey,
        if_missing: impl FnOnce(&Session, &Root, &RosterMemory) -> Result<Account>,
    ) -> Result<Self> {
        let root = key.root();
        let session = match key {
            OwnerKey::Wallet(wallet) => Session::open(config, wallet.clone(), Some(wallet.address().into()))?,
            OwnerKey::Root(root) => Session::open(config, root.signer(), None)?,
        };
        let memory = RosterMemory::of(config, session.owner);
        // Read before the server is asked, so that another process's newer roster is no false alarm.
        let seen = memory.read()?;
        let account = match session.call(&Request::get("/account")) {
            Err(error) if error.is(Code::NotFound) => if_missing(&session, &root, &memory)?,
            account => account?,
        };
        let roster = memory.accept(&account, seen.as_ref(), &root)?;
        let keys = root.keyring(session.owner, roster.epoch());
        Ok(Self { vault: Vault { session, keys, roster }, root, memory })
    }

    fn adopt(&mut self, roster: Roster) {
        self.vault.keys = self.root.keyring(roster.owner, roster.epoch());
        self.vault.roster = roster;
    }

    /// Sends the request that `change` makes from the current roster, until it is not overtaken.
    fn amend(&mut self, change: impl Fn(&Self) -> Result<(Roster, Request<'static>)>) -> Result<GolemInfo> {
        let mut attempt = 1;
        loop {
            let (roster, request) = change(self)?;
            match self.vault.session.call(&request) {
                Err(error) if error.is(Code::RosterConflict) && attempt < ATTEMPTS => {
                    std::thread::sleep(Duration::from_millis(shared_proto::random::<1>()[0].into()));
                    let Vault { session, roster: seen, .. } = &self.vault;
                    let account = session.call(&Request::get("/account"))?;
                    self.adopt(self.memory.accept(&account, Some(seen), &self.root)?);
                    attempt += 1;
                }
                outcome => {
                    let info = outcome?;
                    self.memory.keep(&roster)?;
                    self.adopt(roster);
                    return Ok(info);
                }
            }
        }
    }

    /// Enrols the golem unless it is a member already, and gives its envelope.
    pub fn enrol(&mut self, golem: &PairingRequest, allowance: Option<Usdc>) -> Result<(GolemId, HexBytes)> {
        let grant =
            Grant { owner: self.vault.session.owner, name: golem.name.clone(), public_key: golem.public_key };
        let id = grant.golem()?;
        let is_member = |this: &Self| this.vault.roster.member(id).is_some_and(|member| member.is_active());
        if !is_member(self) {
            let enrolled = self.amend(|this| {
                let roster = this.vault.roster.enrolling(&grant)?;
                let request = Enrol {
                    grant: grant.clone().sign(&this.vault.session.key),
                    roster: roster.clone().sign(&this.root.signer()),
                    envelope: this.vault.keys.wrap(&golem.public_key)?,
                    allowance,
                };
                Ok((roster, Request::post("/golems").json(&request)))
            });
            // Another process of the same golem may have been quicker.
            if !is_member(self) {
                enrolled?;
            }
        } else if let Some(allowance) = allowance {
            self.set_allowance(id, allowance)?;
        }
        Ok((id, self.vault.keys.wrap(&golem.public_key)?))
    }

    /// Starts a new epoch, whose key is wrapped to every member of the signed roster but `golem`.
    pub fn revoke(&mut self, golem: GolemId) -> Result<GolemInfo> {
        self.amend(|this| {
            let current = &this.vault.roster;
            // It may have the keys of later epochs from another server.
            let epoch = this.memory.fresh_start()?.0.max(current.epoch() + 1);
            let keys = this.root.keyring(current.owner, epoch);
            let roster = current
                .revoking(golem, &Roster::empty(&keys, 0).fingerprints[current.fingerprints.len()..])?;
            let envelopes = roster.active().map(|member| Ok((member.golem, keys.wrap(&member.public_key)?)));
            let request = Revoke {
                envelopes: envelopes.collect::<Result<_>>()?,
                roster: roster.clone().sign(&this.root.signer()),
            };
            Ok((roster, Request::post(format!("/golems/{golem}/revoke")).json(&request)))
        })
    }

    pub fn set_allowance(&self, golem: GolemId, allowance: Usdc) -> Result<GolemInfo> {
        let request = Request::new(Method::PUT, format!("/golems/{golem}/allowance"));
        self.vault.session.call(&request.json(&SetAllowance { allowance }))
    }
}
