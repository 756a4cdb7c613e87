//! A golem's standing with its owner and with Styx: its keys, its enrolment and its roster.

use shared_proto::{
    api::{Account, Code},
    ids::{Address, HexBytes},
    keys::{Keyring, PairingRequest, SecretKey},
    signed::Succession,
};

use super::{Authority, Identity, OwnerKey, State, Vault, http::Request, session::Session};
use crate::{
    error::{Error, ErrorKind, Result},
    home::{self, Config},
};

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub config: &'a Config,
    pub state: &'a State,
    pub key: &'a SecretKey,
}

impl Member<'_> {
    pub fn pairing_request(&self) -> Result<PairingRequest> {
        Ok(PairingRequest { name: self.state.identity()?.name, public_key: self.key.public_key() })
    }

    /// Those of the owner and its golems, as far as this one knows them.
    pub fn addresses(&self) -> Result<Vec<Address>> {
        let (Identity { roster, wallets, .. }, owner) =
            (self.state.identity()?, self.keys().ok().map(|keys| keys.owner().address()));
        let siblings = roster.iter().flat_map(|roster| &roster.members).map(|member| member.golem.address());
        Ok(siblings.chain(wallets).chain(owner).chain([self.key.address()]).collect())
    }

    fn adopt(&self, envelope: &HexBytes) -> Result<()> {
        self.state.update_identity(|identity| identity.settle(envelope.clone()))
    }

    /// The keys at hand, which may be an epoch or more behind.
    pub fn keys(&self) -> Result<Keyring> {
        let from_setting = |error: Error| error.about("BARDO_STYX_SEK_ENCRYPTED");
        let given = self.config.envelope.as_ref();
        let given_keys = given
            .map(|envelope| Keyring::open(envelope, self.key).map_err(|e| from_setting(e.into())))
            .transpose()?;
        match (self.state.identity()?.envelope, given.zip(given_keys)) {
            (None, Some((envelope, keys))) => self.adopt(envelope).map(|()| keys),
            (None, None) => {
                let why = format!(
                    "this golem waits to be paired; its owner runs `golem owner pair {}`",
                    self.pairing_request()?
                );
                Err(Error::new(ErrorKind::WrongState, why))
            }
            (Some(held), given) => {
                let keys = Keyring::open(&held, self.key)?;
                let first = |keys: &Keyring| keys.sek(1).map(|sek| sek.fingerprint());
                if given.is_some_and(|(_, given)| first(&given) != first(&keys)) {
                    let why = "it holds other keys than this golem's: the fingerprints differ";
                    return Err(from_setting(Error::new(ErrorKind::WrongKey, why)));
                }
                Ok(keys)
            }
        }
    }

    pub fn offline_keys(&self) -> Result<Option<Keyring>> {
        Ok(self
            .state
            .identity()?
            .offline_envelope
            .map(|envelope| Keyring::open(&envelope, self.key))
            .transpose()?)
    }

    /// Finishes an enrolment that `init` could not, with the key file that it was given.
    fn enrol_late(&self, identity: &Identity, keys: &Keyring) -> Result<()> {
        let unfinished = |error: Error| match error.kind() {
            ErrorKind::Unreachable => error,
            _ => error
                .about("this golem is not enrolled yet")
                .hint("`golem enrol` takes --name, --owner-key, --invite and --agent-id"),
        };
        let enrol = || {
            let path = identity.owner_key.as_ref().ok_or_else(|| Error::invalid("it has no owner's key"))?;
            let wallet = home::read_key(path)?;
            if wallet.address() != keys.owner().address() {
                return Err(Error::new(
                    ErrorKind::WrongKey,
                    format!("{} now holds another key", path.display()),
                ));
            }
            let mut owner =
                Authority::join(self.config, &OwnerKey::Wallet(wallet), identity.invitation.as_deref())?;
            self.adopt(&owner.enrol(&self.pairing_request()?, None, identity.agent_id)?.1)
        };
        enrol().map_err(unfinished)
    }

    /// Signs in, and brings the keys and the roster up to date. A wrong key is refused here, by its
    /// fingerprint, before anything is uploaded.
    pub fn connect(&self) -> Result<Vault> {
        let (mut keys, identity) = (self.keys()?, self.state.identity()?);
        if !identity.enrolled {
            self.enrol_late(&identity, &keys)?;
            keys = self.keys()?;
        }
        let config = self.config.after_any_move();
        let mut session = Session::open(&config, self.key.clone(), Some(keys.owner())).map_err(|error| {
            let (url, name) = (&config.url, &identity.name);
            match error.code().and_then(|code| code.parse().ok()) {
                Some(Code::UnknownSigner) => {
                    error.hint(format!("if {url} is the right server, `golem enrol` enrols {name} there"))
                }
                Some(Code::AgentRequired | Code::AgentNotOwned) => {
                    error.hint(format!("its owner gives it one with `golem owner agent {name} ID`, or mints one with `golem owner register {name} --force`"))
                }
                Some(Code::Revoked) => {
                    error.hint("its Grimoire still works here, and `golem export` moves it to a new golem")
                }
                _ => error,
            }
        })?;
        if identity.network.is_none() {
            self.state.update_identity(|identity| {
                identity.network = identity.network.take().or(Some(session.network()))
            })?;
        }
        session.expected_network = session.expected_network.take().or(identity.network.clone());
        let account: Account = session.call(&Request::get("/account"))?;
        account.roster.message.check_keys(&keys)?;
        let advice = "if the server was restored from a copy, its owner runs `golem owner mend`; otherwise run `golem enrol`";
        let root_signer = Succession::follow(keys.owner(), keys.root_signer(), &account.successions);
        let roster = account
            .roster
            .verified(keys.owner(), root_signer)
            .map_err(|error| Error::from(error).hint(advice))?
            .clone();
        if let Some(seen) = &identity.roster {
            roster.check_continues(seen).map_err(|error| Error::from(error).hint(advice))?;
        }

        let newer = account.envelope.filter(|_| roster.epoch() > keys.epoch());
        let fresh = newer.as_ref().map_or(Ok(keys.clone()), |envelope| Keyring::open(envelope, self.key))?;
        roster.check_keys(&fresh)?;
        if (fresh.owner(), fresh.root_signer(), fresh.epoch()) != (keys.owner(), root_signer, roster.epoch())
        {
            return Err(Error::new(
                ErrorKind::Untrusted,
                "Styx gave an envelope and a roster that do not go together",
            ));
        }
        if identity.roster.as_ref() != Some(&roster) {
            self.state.update_identity(|identity| {
                // Another process may have saved a newer one meanwhile.
                if identity.roster.as_ref().is_none_or(|saved| saved.version < roster.version) {
                    // The owner may have approved a request under an earlier name.
                    identity.name = roster
                        .member(self.key.address().into())
                        .map_or(identity.name.clone(), |this| this.name.clone());
                    identity.roster = Some(roster.clone());
                    identity.wallets =
                        account.successions.iter().map(|succession| succession.message.wallet).collect();
                    identity.envelope = newer.or(identity.envelope.take());
                }
            })?;
        }
        Ok(Vault { session, keys: fresh, roster })
    }
}
