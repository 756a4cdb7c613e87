//! What an owner does, from any machine that has its key or its recovery code.

use std::path::{Path, PathBuf};

use shared_proto::{
    api::{GolemInfo, ToppedUp, VaultEntry},
    ids::{Bytes32, GolemName, HexBytes, ObjectId, OwnerId},
    keys::{PairingRequest, Root},
    money::Usdc,
    pricing::Ttl,
    sealed::ObjectType,
};
use zeroize::Zeroizing;

use crate::{
    error::{Error, ErrorKind, Result},
    home::{self, Config, Home, Settings},
    styx::{Authority, Bought, OwnerKey, State},
};

/// How an owner proves who it is.
#[derive(Clone)]
#[non_exhaustive]
pub enum Credential {
    /// A file that holds the wallet's private key as hex.
    KeyFile(PathBuf),
    /// It does all that the wallet does, except pay.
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

    /// The code that stands in for this credential. This does not need Styx.
    pub fn recovery_code(&self) -> Result<Zeroizing<String>> {
        Ok(self.key()?.root().recovery_code())
    }

    pub(super) fn key(&self) -> Result<OwnerKey> {
        Ok(match self {
            Self::KeyFile(path) => OwnerKey::Wallet(home::read_key(path)?),
            Self::RecoveryCode(code) => OwnerKey::Root(Root::from_recovery_code(code)?),
        })
    }
}

/// An owner, signed in.
pub struct Owner {
    authority: Authority,
    has_wallet: bool,
}

impl Owner {
    /// Signs in to an account that exists.
    pub fn connect(settings: Settings, credential: &Credential) -> Result<Self> {
        let key = credential.key()?;
        Ok(Self::new(Authority::connect(&Config::load(settings)?, &key)?, &key))
    }

    /// Signs in, and opens an account if there is none. A private server may want an invitation for that.
    pub fn join(settings: Settings, credential: &Credential, invitation: Option<&str>) -> Result<Self> {
        let key = credential.key()?;
        Ok(Self::new(Authority::join(&Config::load(settings)?, &key, invitation)?, &key))
    }

    fn new(authority: Authority, key: &OwnerKey) -> Self {
        Self { authority, has_wallet: matches!(key, OwnerKey::Wallet(_)) }
    }

    pub fn id(&self) -> OwnerId {
        self.authority.vault.roster.owner
    }

    pub fn golems(&self) -> Result<Vec<GolemInfo>> {
        self.authority.vault.golems()
    }

    /// Enrols the golem that made `request`, and gives the envelope to hand to it. From then on it can read
    /// every backup of this owner's, so be sure whose request it is.
    pub fn pair(&mut self, request: &PairingRequest, allowance: Option<Usdc>) -> Result<HexBytes> {
        Ok(self.authority.enrol(request, allowance)?.1)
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

    /// Whether the server is a sandbox.
    pub fn uses_play_money(&self) -> bool {
        self.authority.vault.session.uses_play_money()
    }

    pub fn credit(&self) -> Result<Usdc> {
        self.authority.vault.session.credit()
    }

    /// Buys credit from the owner's wallet.
    pub fn top_up(&self, amount: Usdc, max_spend: Option<Usdc>) -> Result<Bought<ToppedUp>> {
        if !self.has_wallet {
            return Err(Error::invalid(
                "the recovery code has no wallet to pay from; use the owner's key, or a golem's",
            ));
        }
        self.authority.vault.session.top_up(amount, &Bytes32::random().to_string(), max_spend)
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
