//! Making a golem.

use std::path::PathBuf;

use serde::Serialize;
use shared_proto::{
    ids::{GolemId, GolemName, HexBytes, OwnerId},
    keys::{Keyring, PairingRequest, SecretKey},
};

use super::{Credential, Golem, Restored};
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    grimoire::Arrival,
    home::{self, Config, Settings, files},
    styx::{Authority, Identity, OwnerKey, State},
};

/// How to make a golem. By default it belongs to the owner whose key is in the owner's folder.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Init {
    pub name: Option<GolemName>,
    /// A key file that is missing is made, with a new owner in it.
    pub owner: Option<Credential>,
    /// Make the golem with no owner's key at hand. [`Born::pairing_request`] is for the owner to approve.
    pub pair: bool,
    /// The owner's answer to a pairing request.
    pub envelope: Option<HexBytes>,
    /// Start from what this golem of the same owner left in the Vault.
    pub inherit: Option<GolemName>,
    /// For a private server.
    pub invitation: Option<String>,
}

/// What [`Golem::init`] did.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Born {
    pub name: GolemName,
    pub id: GolemId,
    pub home: PathBuf,
    pub owner: Option<OwnerId>,
    /// If not, it enrols when it first reaches Styx, or waits to be paired.
    pub enrolled: bool,
    /// Where the key of a new owner was put.
    pub new_owner_key: Option<PathBuf>,
    /// A new owner's. It opens every backup, so show it to the owner and nobody else.
    pub recovery_code: Option<String>,
    pub pairing_request: Option<PairingRequest>,
    pub inherited: Option<Restored>,
}

/// The owner of a golem that is being made.
struct Sponsor {
    key: OwnerKey,
    file: Option<PathBuf>,
    is_new: bool,
    /// `None` if Styx cannot be reached.
    authority: Option<Authority>,
}

impl Golem {
    /// Makes a golem in `settings.home` and enrols it. With Styx down it is made all the same, unless it
    /// inherits or its owner is known only by the recovery code.
    ///
    /// On a home that has a golem, this only finishes what is unfinished: a pairing, an enrolment, or an
    /// inheritance into an empty Grimoire.
    pub fn init(settings: Settings, options: Init) -> Result<(Self, Born)> {
        let default_key = settings.default_owner_key();
        let config = Config::load(settings)?;
        files::make_folder(config.home.root())?;
        let _lease = config.home.lease(&config.events)?;
        let state = State::open(&config.home)?;
        let earlier = state.find_identity()?;
        let envelope = options.envelope.as_ref().or(config.envelope.as_ref());

        let mut sponsor = None;
        let mut identity = match earlier.clone() {
            None if envelope.is_some() && !config.home.key().exists() => {
                let why = "an envelope opens only for the golem that asked for it, and there is none here";
                return Err(Error::invalid(why).hint("run `golem init --pair` first"));
            }
            None if options.pair && options.inherit.is_some() => {
                return Err(Error::invalid(
                    "a golem inherits once it is paired: give --inherit along with --envelope",
                ));
            }
            None => {
                if !options.pair && envelope.is_none() {
                    sponsor = Some(Sponsor::find(&config, &options, default_key)?);
                }
                let (key, _) = home::read_or_make_key(&config.home.key())?;
                Identity::new(GolemName::default_for(key.address().into()), config.clock.now())
            }
            Some(identity) => {
                let amends =
                    options.owner.is_some() || options.name.is_some() || options.invitation.is_some();
                let unpaired = identity.envelope.is_none();
                if !identity.enrolled && (options.owner.is_some() || (amends && !unpaired)) {
                    sponsor = Some(Sponsor::find(
                        &config,
                        &options,
                        identity.owner_key.clone().unwrap_or(default_key),
                    )?);
                } else if !(unpaired && (options.pair || envelope.is_some())) {
                    let same_name = options.name.as_ref().is_none_or(|name| name.matches(&identity.name));
                    if options.inherit.is_none() || !same_name {
                        let why = format!(
                            "{} already holds the golem {}",
                            config.home.root().display(),
                            identity.name
                        );
                        return Err(
                            Error::new(ErrorKind::WrongState, why).hint("set GOLEM_HOME to another folder")
                        );
                    }
                }
                identity
            }
        };

        let key = home::read_key(&config.home.key())?;
        if !identity.enrolled {
            identity.name = options.name.clone().unwrap_or(identity.name);
        }
        if let Some(sponsor) = &mut sponsor {
            sponsor.adopt(&mut identity, &key, &state, &options)?;
        } else if let Some(envelope) = envelope.filter(|_| identity.envelope.is_none()) {
            Keyring::open(envelope, &key)?;
            (identity.envelope, identity.enrolled) = (Some(envelope.clone()), true);
        }
        config.write_if_missing()?;
        state.set_identity(&identity)?;

        let golem = Self::assemble(config, state)?;
        let inherited =
            options.inherit.as_ref().map(|name| golem.inherit(name, earlier.is_none())).transpose()?;
        let newcomer = sponsor.filter(|sponsor| sponsor.is_new);
        let keys = identity.envelope.as_ref().map(|envelope| Keyring::open(envelope, &key)).transpose()?;
        let born = Born {
            name: identity.name,
            id: golem.id(),
            home: golem.config.home.root().to_owned(),
            owner: keys.as_ref().map(Keyring::owner),
            enrolled: identity.enrolled,
            recovery_code: newcomer.as_ref().map(|sponsor| sponsor.key.root().recovery_code().to_string()),
            new_owner_key: newcomer.and_then(|sponsor| sponsor.file),
            pairing_request: keys.is_none().then(|| golem.member().pairing_request()).transpose()?,
            inherited,
        };
        Ok((golem, born))
    }

    fn inherit(&self, predecessor: &GolemName, just_made: bool) -> Result<Restored> {
        if predecessor.matches(&self.name) {
            let advice = format!("`golem restore --golem {predecessor}` brings back its own backup");
            return Err(Error::invalid("a golem cannot inherit from itself").hint(advice));
        }
        self.take_over(predecessor, None, Arrival::Inherit).map_err(|error| match just_made {
            true => error
                .hint(format!("{} was made, empty; the same command tries the inheritance again", self.name)),
            false => error,
        })
    }
}

impl Sponsor {
    /// Reads or makes the owner's key, and refuses what can be refused before a golem is made.
    fn find(config: &Config, options: &Init, default_key: PathBuf) -> Result<Self> {
        let credential = options.owner.clone().unwrap_or(Credential::KeyFile(default_key));
        let (key, file, is_new) = match &credential {
            // An heir's owner exists, so a missing file is a mistake.
            Credential::KeyFile(path) if options.inherit.is_none() => {
                let (wallet, is_new) = home::read_or_make_key(path)?;
                (OwnerKey::Wallet(wallet), Some(path), is_new)
            }
            Credential::KeyFile(path) => (credential.key()?, Some(path), false),
            Credential::RecoveryCode(_) => (credential.key()?, None, false),
        };
        let file = file.map(|path| std::path::absolute(path).at(path)).transpose()?;
        let connected = match &options.inherit {
            Some(name) => Authority::connect(config, &key)
                .and_then(|found| found.vault.golem(name).map(drop).map(|()| found)),
            None => Authority::join(config, &key, options.invitation.as_deref()),
        };
        let authority = match (connected, &file) {
            (Ok(authority), _) => Some(authority),
            (Err(error), Some(_)) if error.kind() == ErrorKind::Unreachable && options.inherit.is_none() => {
                config.events.notice(format!("Working offline: {error}."));
                None
            }
            (Err(error), Some(file)) if is_new => {
                let kept = format!(
                    "the new owner's key is in {}, and `golem owner recovery-code` shows its code",
                    file.display()
                );
                return Err(error.hint(kept));
            }
            (Err(error), _) => return Err(error),
        };
        Ok(Self { key, file, is_new, authority })
    }

    /// Gives the golem its keys, and enrols it if Styx can be reached.
    fn adopt(
        &mut self,
        identity: &mut Identity,
        key: &SecretKey,
        state: &State,
        options: &Init,
    ) -> Result<()> {
        let keys = match (&self.authority, &self.key) {
            (Some(authority), _) => authority.vault.keys.clone(),
            (None, OwnerKey::Wallet(wallet)) => self.key.root().keyring(wallet.address().into(), 1),
            (None, OwnerKey::Root(_)) => unreachable!("a recovery code is refused while Styx is down"),
        };
        let held = identity.envelope.as_ref().map(|envelope| Keyring::open(envelope, key)).transpose()?;
        if held.is_some_and(|held| held.owner() != keys.owner()) && !state.parcels()?.is_empty() {
            let why = "uploads are waiting that were sealed for this golem's first owner";
            return Err(Error::new(ErrorKind::WrongKey, why).hint("drop each with `golem vault cancel ID`"));
        }
        let request = PairingRequest { name: identity.name.clone(), public_key: key.public_key() };
        identity.owner_key = self.file.clone();
        match &mut self.authority {
            Some(authority) => {
                let taken = authority.vault.roster.named(&request.name).is_some();
                let (id, envelope) = authority.enrol(&request, None).map_err(|error| match taken {
                    true => error.hint(format!(
                        "pick another --name; `golem restore --golem {}` then brings its memory here",
                        request.name
                    )),
                    false => error,
                })?;
                // An earlier try may have enrolled this key under another name.
                identity.name =
                    authority.vault.roster.member(id).map_or(request.name, |member| member.name.clone());
                (identity.envelope, identity.enrolled, identity.invitation) = (Some(envelope), true, None);
            }
            None => {
                identity.envelope = Some(keys.wrap(&request.public_key)?);
                identity.invitation = options.invitation.clone().or(identity.invitation.take());
            }
        }
        Ok(())
    }
}
