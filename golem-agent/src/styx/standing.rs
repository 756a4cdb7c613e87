//! An owner's key, and an account as that key has checked it.

use shared_proto::{
    api::Account,
    keys::{FIRST_GENERATION, Keyring, Root, SecretKey},
};

use super::{
    roster_memory::{Seen, known_generation},
    session::Session,
};
use crate::{
    error::{Error, ErrorKind, Result},
    home::Config,
};

#[derive(Clone)]
pub enum OwnerKey {
    Wallet(SecretKey),
    /// From the recovery code.
    Root(Root),
}

impl OwnerKey {
    pub fn root(&self, generation: u32) -> Root {
        match self {
            Self::Wallet(wallet) => Root::of_key(wallet, generation),
            Self::Root(root) => root.clone(),
        }
    }

    /// Its root as far as this machine knows. Only a server knows of a rekey that was made elsewhere.
    pub fn known_root(&self, config: &Config) -> Result<Root> {
        let Self::Wallet(wallet) = self else { return Ok(self.root(FIRST_GENERATION)) };
        Ok(self.root(known_generation(config, wallet.address())?))
    }
}

/// An account as its owner has checked it.
pub(super) struct Standing {
    pub root: Root,
    /// The keys from before the last rekey.
    pub heritage: Option<Keyring>,
    pub seen: Seen,
}

impl Standing {
    pub fn check(key: &OwnerKey, session: &Session, account: &Account, network: String) -> Result<Self> {
        let (charter, wallet) = (&account.charter.message, account.charter.signer().ok());
        if charter.owner != session.owner
            || matches!(key, OwnerKey::Wallet(key) if wallet != Some(key.address()))
        {
            return Err(Error::new(ErrorKind::Untrusted, "Styx gave a charter that this owner did not sign"));
        }
        let root = key.root(charter.root_generation);
        if charter.root_signer != root.signer().address() {
            let why = "this account's keys come from another root: the fingerprints differ";
            return Err(Error::new(ErrorKind::WrongKey, why).hint("use the account's recovery code"));
        }
        let roster = account.roster.verified(session.owner, charter.root_signer)?.clone();
        let heritage =
            account.heritage.as_ref().map(|envelope| Keyring::open(envelope, &root.signer())).transpose()?;
        // Anyone can make an envelope, and one with keys of later epochs would choose the next key for us.
        if heritage
            .as_ref()
            .is_some_and(|keys| keys.owner() != roster.owner || keys.epoch() >= roster.epoch())
        {
            return Err(Error::new(
                ErrorKind::Untrusted,
                "Styx gave earlier keys that do not go with the roster",
            ));
        }
        let standing = Self {
            root,
            heritage,
            seen: Seen { wallet, root_generation: charter.root_generation, roster, network },
        };
        standing.seen.roster.check_keys(&standing.keys())?;
        Ok(standing)
    }

    pub fn keys_to(&self, epoch: u32) -> Keyring {
        match &self.heritage {
            Some(heritage) => self.root.keyring_after(heritage, epoch),
            None => self.root.keyring(self.seen.roster.owner, epoch),
        }
    }

    pub fn keys(&self) -> Keyring {
        self.keys_to(self.seen.roster.epoch())
    }
}
