//! What only an owner can do: open an account, and change its roster.

use std::{path::PathBuf, time::Duration};

use shared_proto::{
    api::{Account, Code, Enrol, GolemInfo, OpenAccount, Revoke, SetAllowance},
    ids::{Bytes32, GolemId, HexBytes},
    keys::{FIRST_GENERATION, PairingRequest, Root, SecretKey},
    money::Usdc,
    roster::Roster,
    signed::{Charter, Grant, Signable},
};
use ureq::http::Method;

use super::{Vault, http::Request, session::Session};
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    home::{Config, files},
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

/// The newest roster that this machine has seen from one server. Without it a server could offer one from
/// before a revocation, and have the next key wrapped to the revoked golem.
struct RosterMemory(PathBuf);

impl RosterMemory {
    fn of(config: &Config, session: &Session) -> Self {
        let server = &Bytes32::sha256(&config.url).to_string()[2..18];
        Self(config.owner_dir.join("rosters").join(format!("{}-{server}.json", session.owner)))
    }

    fn read(&self) -> Result<Option<Roster>> {
        match std::fs::read(&self.0) {
            Err(_) if !self.0.exists() => Ok(None),
            bytes => serde_json::from_slice(&bytes.at(&self.0)?).at(&self.0),
        }
    }

    fn keep(&self, roster: &Roster) -> Result<()> {
        if self.read()?.is_some_and(|kept| kept.version >= roster.version) {
            return Ok(());
        }
        let written = files::write(&self.0, &serde_json::to_vec(roster)?);
        written.map_err(|error| error.hint("set STYX_OWNER_DIR to a folder that can be written"))
    }

    /// The account's roster, if the root signed it and it undoes nothing in `seen`.
    fn accept(
        &self,
        account: &Account,
        seen: Option<&Roster>,
        session: &Session,
        root: &Root,
    ) -> Result<Roster> {
        let signer = root.signer().address();
        if account.charter.message.root_signer != signer {
            let why = "this account's keys come from another root: the fingerprints differ";
            return Err(Error::new(ErrorKind::WrongKey, why).hint("use the account's recovery code"));
        }
        let roster = account.roster.verified(session.owner, signer)?;
        if let Some(seen) = seen {
            let advice =
                format!("if you know that the server's data was replaced, delete {}", self.0.display());
            roster.check_continues(seen).map_err(|error| Error::from(error).hint(advice))?;
        }
        self.keep(roster)?;
        Ok(roster.clone())
    }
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
        Self::open(config, key, |session, root, seen| {
            let (owner, signer) = (session.owner, root.signer());
            // A server that has lost the account, or says so, gets a key that no earlier golem has.
            let (epoch, version) = seen.map_or((1, 1), |seen| (seen.epoch() + 1, seen.version + 1));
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
        if_missing: impl FnOnce(&Session, &Root, Option<&Roster>) -> Result<Account>,
    ) -> Result<Self> {
        let root = key.root();
        let session = match key {
            OwnerKey::Wallet(wallet) => Session::open(config, wallet.clone(), Some(wallet.address().into()))?,
            OwnerKey::Root(root) => Session::open(config, root.signer(), None)?,
        };
        let memory = RosterMemory::of(config, &session);
        // Read before the server is asked, so that another process's newer roster is no false alarm.
        let seen = memory.read()?;
        let account = match session.call(&Request::get("/account")) {
            Err(error) if error.is(Code::NotFound) => if_missing(&session, &root, seen.as_ref())?,
            account => account?,
        };
        let roster = memory.accept(&account, seen.as_ref(), &session, &root)?;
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
                    self.adopt(self.memory.accept(&account, Some(seen), session, &self.root)?);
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
            let keys = this.root.keyring(this.vault.session.owner, this.vault.roster.epoch() + 1);
            let roster = this.vault.roster.revoking(golem, keys.newest().fingerprint())?;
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
