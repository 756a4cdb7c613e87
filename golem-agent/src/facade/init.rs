//! Making a golem, and enrolling one that exists.

use std::path::PathBuf;

use serde::Serialize;
use shared_proto::{
    ids::{GolemId, GolemName, HexBytes, OwnerId},
    keys::{Keyring, PairingRequest},
    life::Phenotype,
    limits::MAX_TEXT_BYTES,
    sealed::ObjectType,
};

use super::{Credential, Golem, Restored, sponsor::Sponsor};
use crate::{
    error::{Error, ErrorKind, Result},
    grimoire::Arrival,
    home::{self, Config, Lease, Settings, files},
    sleepwalker::TEMPLATE,
    styx::{Identity, State},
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
    /// Go on with an empty Grimoire, in a golem whose own is lost or whose inheritance failed.
    pub empty: bool,
    /// Opt in to Styx's searchable index, which reads what passes the strategy filter.
    pub searchable: bool,
    /// Let its clocks end its life.
    pub mortal: bool,
    pub phenotype: Phenotype,
    /// A Markdown file on how it should go about its work, from which its self-memory is seeded.
    pub persona: Option<PathBuf>,
    /// For a private server.
    pub invitation: Option<String>,
    /// An ERC-8004 id that the owner's wallet owns. The golem has access only while it does.
    pub agent_id: Option<u64>,
}

/// How to enrol a golem that exists.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Enrolment {
    /// Another name, if its own is taken.
    pub name: Option<GolemName>,
    /// For a private server.
    pub invitation: Option<String>,
    /// As [`Init::agent_id`].
    pub agent_id: Option<u64>,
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

impl Golem {
    /// Makes a golem in `settings.home` and enrols it. With Styx down it is made all the same, unless it
    /// inherits or its owner is known only by the recovery code.
    ///
    /// On a home that has a golem, this only finishes a pairing, or deals with an empty Grimoire.
    pub fn init(settings: Settings, options: Init) -> Result<(Self, Born)> {
        let credential = options.owner.clone().unwrap_or(Credential::KeyFile(settings.default_owner_key()));
        let mut config = Config::load(settings)?;
        for (is_lacking, setting) in [
            (options.searchable && !config.recall.searchable, "`searchable = true` under [recall]"),
            (options.mortal && !config.life.mortal, "`mortal = true` under [life]"),
            (options.phenotype > config.phenotype, "`phenotype = \"sleepwalker\"` at the top"),
        ] {
            if is_lacking && config.home.config().exists() {
                let why = format!("{} is there already", config.home.config().display());
                return Err(Error::invalid(why).hint(format!("set {setting} in it")));
            }
        }
        config.recall.searchable |= options.searchable;
        config.life.mortal |= options.mortal;
        config.phenotype = config.phenotype.max(options.phenotype);
        let persona =
            options.persona.as_deref().map(|path| home::text::read(path, MAX_TEXT_BYTES)).transpose()?;
        files::make_folder(config.home.root())?;
        let _lease = config.home.lease(&config.events)?;
        let state = State::open(&config.home)?;
        let found = state.find_identity()?;
        let was_unpaired = found.as_ref().is_some_and(|identity| identity.envelope.is_none());
        let Found { identity, sponsor, has_a_past } = match found {
            Some(identity) => {
                Found { identity: resume(&config, identity, &options)?, sponsor: None, has_a_past: true }
            }
            None => conceive(&config, &options, &credential)?,
        };
        config.write_if_missing()?;
        if config.phenotype == Phenotype::Sleepwalker {
            files::write_new(&config.home.strategy(), TEMPLATE.as_bytes())?;
        }
        if let Some(persona) = persona {
            files::write(&config.home.persona(), persona.as_bytes())?;
        }

        let inherit = options.inherit.as_ref().map(|name| format!("golem init --inherit {name}"));
        let restore = has_a_past.then(|| format!("golem restore --golem {}", identity.name));
        // The Grimoire comes first, so that a golem without one is known to have lost it.
        let golem = Self::assemble(config, state, &identity, inherit.as_deref().or(restore.as_deref()))?;
        if was_unpaired && inherit.is_some() && golem.grimoire.check_empty().is_ok() {
            golem.grimoire.set_awaits(inherit.as_deref())?;
        }
        golem.state.set_identity(&identity)?;
        if options.empty {
            golem.go_on_empty()?;
        } else if inherit.is_none()
            && let Err(absent) = golem.grimoire.check_present()
        {
            golem.config.events.notice(format!("{absent}."));
        }
        let inherited = options.inherit.as_ref().map(|name| golem.inherit(name)).transpose()?;
        let keys =
            identity.envelope.as_ref().map(|envelope| Keyring::open(envelope, &golem.key)).transpose()?;
        let (new_owner_key, recovery_code) = sponsor.and_then(Sponsor::into_announcement).unzip();
        let born = Born {
            name: identity.name,
            id: golem.id(),
            home: golem.config.home.root().to_owned(),
            owner: keys.as_ref().map(Keyring::owner),
            enrolled: identity.enrolled,
            new_owner_key,
            recovery_code,
            pairing_request: keys.is_none().then(|| golem.member().pairing_request()).transpose()?,
            inherited,
        };
        Ok((golem, born))
    }

    fn go_on_empty(&self) -> Result<()> {
        if self.state.stream(ObjectType::Testament)?.sequence > 0 {
            let why = format!("{} has died, and an empty backup would supersede its legacy", self.name);
            return Err(Error::new(ErrorKind::WrongState, why).hint("make a golem in a new GOLEM_HOME"));
        }
        self.check_no_backup_waits()?;
        self.grimoire.set_awaits(None)
    }

    fn inherit(&self, predecessor: &GolemName) -> Result<Restored> {
        if predecessor.matches(&self.name) {
            let advice = format!("`golem restore --golem {predecessor}` brings back its own backup");
            return Err(Error::invalid("a golem cannot inherit from itself").hint(advice));
        }
        self.take_over(predecessor, None, Arrival::Inherit).map_err(|error| match error.kind() {
            ErrorKind::WrongState => error,
            _ => error.hint(format!("{} is still empty, and the same command tries again", self.name)),
        })
    }

    /// Enrols this golem, with its Grimoire, at a server that does not know it: one that refused it when it
    /// first made contact, another server, or one whose data was wiped. It may take another name.
    pub fn enrol(&mut self, owner: &Credential, options: Enrolment) -> Result<()> {
        let (name, invitation) = (options.name, options.invitation.as_deref());
        let lease = self.config.home.lease(&self.config.events)?;
        let mut identity = self.state.identity()?;
        let held =
            identity.envelope.as_ref().map(|envelope| Keyring::open(envelope, &self.key)).transpose()?;
        if let Some(held) = &held
            && !Sponsor::owns(&self.config, owner, held)?
        {
            let why =
                format!("{} belongs to the owner {}, and this is another's key", self.name, held.owner());
            return Err(
                Error::new(ErrorKind::WrongKey, why).hint("give that owner's --owner-key or --recovery-code")
            );
        }
        let mut sponsor = Sponsor::online(&self.config, owner, invitation)?;
        // One that was never enrolled keeps its first keys, to seal its queue again with.
        if identity.enrolled && held.is_some_and(|held| !sponsor.covers(&held)) {
            self.drop_unreadable_uploads(&lease)?;
        }
        (identity.name, identity.agent_id) =
            (name.clone().unwrap_or(identity.name), options.agent_id.or(identity.agent_id));
        sponsor.adopt(&mut identity, &self.key, invitation)?;
        self.state.set_identity(&identity)?;
        *self = Self::assemble(self.config.clone(), State::open(&self.config.home)?, &identity, None)?;
        if name.is_some_and(|name| !name.matches(&self.name)) {
            return Err(Error::invalid(format!(
                "this golem is enrolled as {}, and a name cannot change",
                self.name
            )));
        }
        Ok(())
    }

    /// For when the golem is about to lose the keys of what is queued. Backups can be made again.
    fn drop_unreadable_uploads(&self, lease: &Lease) -> Result<()> {
        let parcels = self.state.parcels()?;
        let is_present = self.grimoire.check_present().is_ok();
        if let Some(only_copy) = parcels.iter().find(|parcel| parcel.version.is_none() || !is_present) {
            let why = "an upload is waiting that was sealed under a key that this account does not have";
            let advice = format!("`golem vault cancel {}` drops it", only_copy.waiting.id);
            return Err(Error::new(ErrorKind::WrongKey, why).hint(advice));
        }
        parcels.iter().try_for_each(|parcel| self.state.cancel(lease, parcel.waiting.id))
    }
}

/// Who is in the home, once `init` has looked.
struct Found {
    identity: Identity,
    sponsor: Option<Sponsor>,
    /// It had a Grimoire before, so if there is none now, that is lost.
    has_a_past: bool,
}

/// For a home with no golem.
fn conceive(config: &Config, options: &Init, credential: &Credential) -> Result<Found> {
    if options.envelope.is_some() || config.envelope.is_some() {
        let why = "an envelope opens only for the golem that asked for it, and there is none here";
        return Err(
            Error::invalid(why).hint("run `golem init --pair` first, with BARDO_STYX_SEK_ENCRYPTED unset")
        );
    }
    if options.pair {
        return Ok(Found { identity: newborn(config, options)?, sponsor: None, has_a_past: false });
    }
    let invitation = options.invitation.as_deref();
    let mut sponsor = match &options.inherit {
        Some(predecessor) => Sponsor::of_heir(config, credential, predecessor)?,
        None => Sponsor::of_newborn(config, credential, invitation)?,
    };
    let had_key = config.home.key().exists();
    let mut identity = newborn(config, options)?;
    sponsor.adopt(&mut identity, &home::read_key(&config.home.key())?, invitation)?;
    // A key is left by a refused `init`, which writes no golem.toml, or by the loss of the databases.
    let has_a_past = had_key && sponsor.has_uploads(&identity.name)?.unwrap_or(config.home.config().exists());
    Ok(Found { identity, sponsor: Some(sponsor), has_a_past })
}

/// Makes the golem's key, or takes the one that is there.
fn newborn(config: &Config, options: &Init) -> Result<Identity> {
    if options.pair && options.inherit.is_some() {
        return Err(Error::invalid(
            "a golem inherits once it is paired: give --inherit along with --envelope",
        ));
    }
    let (key, _) = home::read_or_make_key(&config.home.key())?;
    let name = options.name.clone().unwrap_or_else(|| GolemName::default_for(key.address().into()));
    Ok(Identity { agent_id: options.agent_id, ..Identity::new(name, config.clock.now()) })
}

/// What `init` may do to a golem that exists.
fn resume(config: &Config, mut identity: Identity, options: &Init) -> Result<Identity> {
    let envelope = options.envelope.as_ref().or(config.envelope.as_ref());
    let same_name = options.name.as_ref().is_none_or(|name| name.matches(&identity.name));
    match (identity.envelope.is_some(), envelope) {
        (false, Some(envelope)) if same_name => {
            Keyring::open(envelope, &home::read_key(&config.home.key())?)?;
            identity.settle(envelope.clone());
        }
        // The owner may have found the first name taken.
        (false, None) if options.pair => identity.name = options.name.clone().unwrap_or(identity.name),
        (true, _) if same_name && options.inherit.is_some() => {}
        _ if same_name && options.empty => {}
        _ => {
            let why = format!("{} already holds the golem {}", config.home.root().display(), identity.name);
            return Err(Error::new(ErrorKind::WrongState, why).hint("set GOLEM_HOME to another folder"));
        }
    }
    Ok(identity)
}
