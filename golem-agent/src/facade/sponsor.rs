//! An owner whose key is on the golem's own machine, and who gives the golem its keys there.

use std::path::PathBuf;

use shared_proto::{
    ids::GolemName,
    keys::{FIRST_GENERATION, Keyring, PairingRequest, SecretKey},
};

use super::Credential;
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    home::{self, Config},
    styx::{Authority, Identity, OwnerKey, Vault},
};

pub(super) struct Sponsor {
    key: OwnerKey,
    file: Option<PathBuf>,
    is_new: bool,
    link: Link,
}

enum Link {
    Online(Box<Authority>),
    /// With the first epoch's key, which needs no server.
    Offline(Keyring),
}

fn key_file(credential: &Credential) -> Result<Option<PathBuf>> {
    match credential {
        Credential::KeyFile(path) => std::path::absolute(path).map(Some).at(path),
        Credential::RecoveryCode(_) => Ok(None),
    }
}

fn mention_new_key(error: Error, path: &std::path::Path) -> Error {
    error.hint(format!(
        "the new owner's key is in {}, and `golem owner recovery-code` shows its code",
        path.display()
    ))
}

fn has_uploads(vault: &Vault, golem: &GolemName) -> Result<bool> {
    Ok(!vault.list(Some(vault.golem(golem)?.golem), None, 1)?.is_empty())
}

impl Sponsor {
    /// Whether the credential is that of the owner who gave out `held`. The server is asked only after a rekey.
    pub fn owns(config: &Config, credential: &Credential, held: &Keyring) -> Result<bool> {
        let key = credential.key()?;
        let founded_it =
            matches!(&key, OwnerKey::Wallet(wallet) if wallet.address() == held.owner().address());
        if founded_it || key.known_root(config)?.signer().address() == held.root_signer() {
            return Ok(true);
        }
        match Authority::connect(config, &key) {
            Err(error) if error.kind() == ErrorKind::Unreachable => Err(error),
            account => Ok(account.is_ok_and(|account| account.vault.roster.owner == held.owner())),
        }
    }

    /// An owner that exists, at a server that answers.
    pub fn online(config: &Config, credential: &Credential, invitation: Option<&str>) -> Result<Self> {
        let key = credential.key()?;
        let link = Link::Online(Authority::join(config, &key, invitation)?.into());
        Ok(Self { key, file: key_file(credential)?, is_new: false, link })
    }

    /// Makes the owner if its key file is missing, and does without Styx if that is down.
    pub fn of_newborn(config: &Config, credential: &Credential, invitation: Option<&str>) -> Result<Self> {
        let Credential::KeyFile(path) = credential else {
            return Self::online(config, credential, invitation);
        };
        let (wallet, is_new) = home::read_or_make_key(path)?;
        let (owner, key) = (wallet.address().into(), OwnerKey::Wallet(wallet));
        let link = match Authority::join(config, &key, invitation) {
            Ok(authority) => Link::Online(authority.into()),
            Err(error) if error.kind() == ErrorKind::Unreachable => {
                config.events.notice(format!("Working offline: {error}."));
                Link::Offline(key.root(FIRST_GENERATION).keyring(owner, 1))
            }
            Err(error) if is_new => return Err(mention_new_key(error, path)),
            Err(error) => return Err(error),
        };
        Ok(Self { key, file: key_file(credential)?, is_new, link })
    }

    /// Refuses, before any golem is made, if there is nothing to inherit.
    pub fn of_heir(config: &Config, credential: &Credential, predecessor: &GolemName) -> Result<Self> {
        let key = credential.key().map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                error.hint("an heir needs its owner's --owner-key or --recovery-code, or --pair")
            }
            _ => error,
        })?;
        let authority = Authority::connect(config, &key)?;
        if !has_uploads(&authority.vault, predecessor)? {
            let why = format!("{predecessor} has no bundle, testament or playbook in the Vault");
            return Err(Error::new(ErrorKind::NotFound, why));
        }
        Ok(Self { key, file: key_file(credential)?, is_new: false, link: Link::Online(authority.into()) })
    }

    /// Whether the Vault has anything of this golem's. `None` if Styx cannot be asked.
    pub fn has_uploads(&self, golem: &GolemName) -> Result<Option<bool>> {
        let Link::Online(authority) = &self.link else { return Ok(None) };
        has_uploads(&authority.vault, golem).map(Some)
    }

    /// Whether the keys that it gives include all of `held`.
    pub fn covers(&self, held: &Keyring) -> bool {
        let keys = match &self.link {
            Link::Online(authority) => &authority.vault.keys,
            Link::Offline(keys) => keys,
        };
        keys.sek(held.epoch()).is_some_and(|sek| sek.fingerprint() == held.newest().fingerprint())
    }

    /// Gives the golem its keys, and enrols it if Styx can be reached.
    pub fn adopt(
        &mut self,
        identity: &mut Identity,
        key: &SecretKey,
        invitation: Option<&str>,
    ) -> Result<()> {
        let request = PairingRequest { name: identity.name.clone(), public_key: key.public_key() };
        identity.owner_key = self.file.clone();
        match &mut self.link {
            Link::Offline(keys) => {
                identity.envelope = Some(keys.wrap(&request.public_key)?);
                identity.invitation = invitation.map(String::from);
            }
            Link::Online(authority) => {
                let taken = authority.vault.roster.named(&request.name).is_some();
                let advice = format!(
                    "pick another --name; `golem restore --golem {}` brings back its memory",
                    request.name
                );
                let enrolled = authority.enrol(&request, None, identity.agent_id);
                let (id, envelope) = enrolled.map_err(|error| match &self.file {
                    Some(path) if self.is_new => mention_new_key(error, path),
                    _ if taken => error.hint(advice),
                    _ => error,
                })?;
                // An earlier try may have enrolled this key under another name.
                identity.name =
                    authority.vault.roster.member(id).map_or(request.name, |member| member.name.clone());
                identity.roster = Some(authority.vault.roster.clone());
                // A server could ask for a new enrolment just to be paid in other money.
                identity.network.get_or_insert(authority.vault.session.network());
                identity.settle(envelope);
            }
        }
        Ok(())
    }

    /// For a new owner: where its key is, and its recovery code.
    pub fn into_announcement(self) -> Option<(PathBuf, String)> {
        self.file
            .filter(|_| self.is_new)
            .map(|file| (file, self.key.root(FIRST_GENERATION).recovery_code().to_string()))
    }
}
