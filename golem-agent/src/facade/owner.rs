//! What an owner does, from any machine that has its key or its recovery code.

use std::path::{Path, PathBuf};

use shared_proto::{
    api::{AuditEvent, Erased, GolemInfo, Usage, VaultEntry},
    ids::{Address, Bytes32, GolemName, HexBytes, ObjectId, OwnerId},
    keys::{PairingRequest, Root},
    money::Usdc,
    pricing::Ttl,
    sealed::ObjectType,
};
use zeroize::Zeroizing;

use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    home::{self, Config, Home, Settings},
    styx::{Authority, Bought, Mended, OwnerKey, State},
};

/// How an owner proves who it is.
#[derive(Clone)]
#[non_exhaustive]
pub enum Credential {
    /// A file that holds the wallet's private key as hex.
    KeyFile(PathBuf),
    /// It does all that the wallet does, except move money or the account.
    RecoveryCode(Zeroizing<String>),
}

impl Credential {
    /// The recovery code in a file. Lines that start with `#` are passed over.
    pub fn recovery_file(path: &Path) -> Result<Self> {
        home::text::read_secret(path).map(Self::RecoveryCode)
    }

    /// The key file that the golem in `settings.home` was made with, or else the one that a bare `init` makes.
    pub fn find(settings: &Settings) -> Result<Self> {
        let home = Home::new(&settings.home);
        let identity = if home.state().exists() { State::open(&home)?.find_identity()? } else { None };
        // A golem that came by pairing or by the code has none, and then the default is as good a guess as any.
        let path =
            identity.and_then(|identity| identity.owner_key).unwrap_or_else(|| settings.default_owner_key());
        if !path.exists() {
            let why = format!("there is no owner's key at {}", path.display());
            return Err(
                Error::new(ErrorKind::NotFound, why).hint("give --owner-key FILE or --recovery-code FILE")
            );
        }
        Ok(Self::KeyFile(path))
    }

    /// The code that stands in for this credential. A rekey changes it, so Styx is asked if it can be reached.
    pub fn recovery_code(&self, settings: Settings) -> Result<Zeroizing<String>> {
        let (key, config) = (self.key()?, Config::load(settings)?);
        if matches!(key, OwnerKey::Wallet(_)) {
            match Authority::connect(&config, &key) {
                Ok(authority) => return Ok(authority.root().recovery_code()),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) if error.kind() == ErrorKind::Unreachable => {
                    config
                        .events
                        .notice(format!("This is the code unless another machine has rekeyed: {error}."));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(key.known_root(&config)?.recovery_code())
    }

    pub(super) fn key(&self) -> Result<OwnerKey> {
        Ok(match self {
            Self::KeyFile(path) => OwnerKey::Wallet(home::read_key(path)?),
            Self::RecoveryCode(code) => OwnerKey::Root(Root::from_recovery_code(code)?),
        })
    }
}

/// How to enrol a golem that asked to be paired.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Pairing {
    /// What it may spend of the owner's credit each month. The default is 15 USDC.
    pub allowance: Option<Usdc>,
    /// An ERC-8004 id that the owner's wallet owns. The golem has access only while it does.
    pub agent_id: Option<u64>,
}

/// What [`Owner::rekey`] did.
#[derive(Clone, serde::Serialize)]
#[non_exhaustive]
pub struct Rekeyed {
    /// It never changes.
    pub owner: OwnerId,
    pub wallet: Address,
    /// Where the new wallet's key was put, if there was no such file.
    pub new_owner_key: Option<PathBuf>,
    /// It opens every backup, so show it to the owner and nobody else.
    pub recovery_code: String,
    /// The golems that are given the new key.
    pub golems: Vec<GolemName>,
}

/// An owner, signed in.
pub struct Owner {
    pub(super) authority: Authority,
    config: Config,
}

impl Owner {
    /// Signs in to an account that exists.
    pub fn connect(settings: Settings, credential: &Credential) -> Result<Self> {
        let config = Config::load(settings)?;
        Ok(Self { authority: Authority::connect(&config, &credential.key()?)?, config })
    }

    /// Signs in, and opens an account if there is none. A private server may want an invitation for that.
    pub fn join(settings: Settings, credential: &Credential, invitation: Option<&str>) -> Result<Self> {
        let config = Config::load(settings)?;
        Ok(Self { authority: Authority::join(&config, &credential.key()?, invitation)?, config })
    }

    /// For a server that was restored from a copy: makes again the enrolments, revocations and rekeys that it has
    /// lost, from the roster that this machine saw there last. `new_key` is the file of a wallet that one moved to.
    pub fn mend(settings: Settings, credential: &Credential, new_key: Option<&Path>) -> Result<Mended> {
        Authority::mend(
            &Config::load(settings)?,
            &credential.key()?,
            new_key.map(home::read_key).transpose()?.as_ref(),
        )
    }

    /// The address of its first wallet.
    pub fn id(&self) -> OwnerId {
        self.authority.vault.roster.owner
    }

    /// Dead and revoked ones too.
    pub fn golems(&self) -> Result<Vec<GolemInfo>> {
        self.authority.vault.golems()
    }

    /// One of them.
    pub fn golem(&self, name: &GolemName) -> Result<GolemInfo> {
        let id = self.authority.vault.golem(name)?.golem;
        let unlisted =
            || Error::new(ErrorKind::Untrusted, format!("Styx does not list {name}, which the roster has"));
        self.golems()?.into_iter().find(|info| info.id == id).ok_or_else(unlisted)
    }

    /// Enrols the golem that made `request`, and gives the envelope to hand to it. From then on it can read
    /// every backup of this owner's, so be sure whose request it is.
    pub fn pair(&mut self, request: &PairingRequest, options: Pairing) -> Result<HexBytes> {
        Ok(self.authority.enrol(request, options.allowance, options.agent_id)?.1)
    }

    /// Ends a golem's access, and changes the key so that it could not read later backups if it stole them.
    pub fn revoke(&mut self, golem: &GolemName) -> Result<GolemInfo> {
        let member = self.authority.vault.golem(golem)?;
        if !member.is_active() {
            return Err(Error::new(ErrorKind::WrongState, format!("{golem} is revoked already")));
        }
        self.authority.revoke(member.golem)
    }

    /// Sets what a golem may spend of the owner's credit each month.
    pub fn set_allowance(&self, golem: &GolemName, monthly: Usdc) -> Result<GolemInfo> {
        self.authority.set_allowance(self.authority.vault.golem(golem)?.golem, monthly)
    }

    /// Moves the account to a new root, and to the wallet in the key file `new_key`, which is made if it is
    /// missing. Golems, credit and backups go along. The old recovery code, and any old wallet, lose their access.
    pub fn rekey(self, new_key: Option<&Path>) -> Result<Rekeyed> {
        let (owner, old_wallet) = (self.id(), self.authority.wallet("rekey")?.address());
        let golems = self.authority.vault.roster.active().map(|member| member.name.clone()).collect();
        let new_key = new_key.map(|path| std::path::absolute(path).at(path)).transpose()?;
        let (wallet, is_new) = new_key.as_deref().map(home::read_or_make_key).transpose()?.unzip();
        let root = self.authority.rekey(&self.config, wallet.as_ref())?;
        if let Some(path) = &new_key
            && let Err(error) = redirect_home(&self.config.home, old_wallet, path)
        {
            self.config.events.notice(format!("From now on, give --owner-key: {error}."));
        }
        Ok(Rekeyed {
            owner,
            wallet: wallet.map_or(old_wallet, |wallet| wallet.address()),
            new_owner_key: new_key.filter(|_| is_new == Some(true)),
            recovery_code: root.recovery_code().to_string(),
            golems,
        })
    }

    /// Erases the account for good: every backup, every golem's access, and the audit log. Credit stays the wallet's.
    pub fn erase(settings: Settings, credential: &Credential) -> Result<Erased> {
        Authority::erase(&Config::load(settings)?, &credential.key()?)
    }

    /// Up to `limit` of the things that were done in the account, newest first.
    pub fn audit_log(&self, limit: usize) -> Result<Vec<AuditEvent>> {
        self.authority.vault.session.audit_log(limit)
    }

    /// Its storage and downloads, and their quotas.
    pub fn usage(&self) -> Result<Usage> {
        self.authority.vault.usage()
    }

    /// Newest first, expired ones too.
    pub fn vault_entries(
        &self,
        golem: Option<&GolemName>,
        object_type: Option<ObjectType>,
    ) -> Result<Vec<VaultEntry>> {
        self.authority.vault.list_by_name(golem, object_type)
    }

    /// Decrypts a Vault entry into a new file, which appears only if all of it is sound.
    pub fn download(&self, id: ObjectId, to: &Path) -> Result<VaultEntry> {
        self.authority.vault.save(id, to)
    }

    /// Adds time to a Vault entry, up to 30 days after it expired.
    pub fn extend(&self, id: ObjectId, by: Ttl, max_spend: Option<Usdc>) -> Result<Bought<VaultEntry>> {
        self.authority.vault.extend(id, by, &Bytes32::random().to_string(), max_spend)
    }

    /// With `true`, Styx renews the entry from credit whatever comes after it. With `false`, it never does.
    pub fn set_renewal(&self, id: ObjectId, renew: bool) -> Result<VaultEntry> {
        self.authority.vault.set_renewal(id, renew)
    }

    /// Deletes a Vault entry for good. No golem can.
    pub fn delete(&self, id: ObjectId) -> Result<()> {
        self.authority.vault.delete(id)
    }
}

/// Has the golem of this home, if it knows the old wallet's file, find the new one's.
fn redirect_home(home: &Home, old_wallet: Address, new_key: &Path) -> Result<()> {
    if !home.state().exists() {
        return Ok(());
    }
    State::open(home)?.update_identity(|identity| {
        if identity
            .owner_key
            .as_deref()
            .is_some_and(|path| home::read_key(path).is_ok_and(|key| key.address() == old_wallet))
        {
            identity.owner_key = Some(new_key.into());
        }
    })
}
