//! What this crate offers to programs, and all that the command line uses.

mod agent;
mod backup;
pub(crate) mod browsing;
mod credit;
mod deltas;
mod doctor;
mod heart;
mod init;
mod keepsakes;
mod lethe;
mod life;
mod market;
mod memory;
mod models;
mod moving;
mod oracle;
mod owner;
mod pace;
mod pocket;
mod relaying;
mod restore;
mod sleepwalker;
mod sponsor;
mod status;
mod subscription;
mod sync;
mod tending;
mod vault;
mod worker;

pub use agent::{Profile, Registered, Registration};
pub use backup::{Backup, BackupOptions};
pub use browsing::Sibling;
pub use credit::Credit;
pub use doctor::{Finding, Health};
pub use heart::Heart;
pub use init::{Born, Enrolment, Init};
pub use lethe::{Consulted, Lethe, LetheReport, Published};
pub use market::{Acquired, Market, Offer, Ware};
pub use models::MentalModels;
pub use moving::{MoveOptions, Moved};
pub use owner::{Credential, Owner, Pairing, Rekeyed};
pub use relaying::{Discrepancy, Reconciled};
pub use restore::{Checked, Restored, Verification};
use shared_proto::{
    ids::{GolemId, GolemName},
    keys::SecretKey,
    time::Timestamp,
};
pub use subscription::{Frame, Subscription};
pub use tending::Tending;

pub use sleepwalker::Sleepwalker;
pub use status::{Funds, Status};
pub use sync::Synced;
pub use worker::RunOptions;

use crate::{
    error::{ErrorKind, Result},
    grimoire::{Grimoire, Keeper},
    home::{self, Config, Settings},
    life::{Body, Faculties},
    styx::{Identity, Member, State},
};

/// One agent's memory: its Grimoire on this disk, and its backups in Styx.
///
/// Any number of threads and processes may each open the same home.
pub struct Golem {
    config: Config,
    key: SecretKey,
    name: GolemName,
    state: State,
    grimoire: Grimoire,
    faculties: Faculties,
}

impl Golem {
    /// Opens the golem that [`Golem::init`] made. It does not touch the network.
    pub fn open(settings: Settings) -> Result<Self> {
        Self::at(Config::load(settings)?)
    }

    pub(crate) fn at(config: Config) -> Result<Self> {
        if !config.home.state().exists() {
            return Err(State::no_golem(&config.home));
        }
        let state = State::open(&config.home)?;
        let identity = state.identity()?;
        let restore = format!("golem restore --golem {}", identity.name);
        Self::assemble(config, state, &identity, Some(&restore))
    }

    /// `awaits` is the command that fills the Grimoire, should this have to make one.
    fn assemble(config: Config, state: State, identity: &Identity, awaits: Option<&str>) -> Result<Self> {
        let (key, name) = (home::read_key(&config.home.key())?, identity.name.clone());
        let keeper = Keeper { golem: key.address().into(), name: name.clone(), born_at: identity.born_at };
        let grimoire =
            Grimoire::open(&config.home.grimoire(), keeper, awaits, &config).map_err(|error| match error
                .kind()
            {
                ErrorKind::Damaged => {
                    error.hint(format!("move it away, and run `golem restore --golem {name}`"))
                }
                _ => error,
            })?;
        Ok(Self { config, key, name, state, grimoire, faculties: Faculties::default() })
    }

    /// The address of its key, which is also its wallet.
    pub fn id(&self) -> GolemId {
        self.key.address().into()
    }

    pub fn name(&self) -> &GolemName {
        &self.name
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.config.clock.now()
    }

    fn body(&self) -> Body<'_> {
        let Self { config, name, grimoire, state, faculties, .. } = self;
        Body { id: self.id(), name, config, grimoire, state, faculties }
    }

    fn member(&self) -> Member<'_> {
        Member { config: &self.config, state: &self.state, key: &self.key }
    }
}
