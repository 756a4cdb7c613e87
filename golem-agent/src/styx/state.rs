//! The database in which a golem keeps its dealings with Styx.

use std::path::PathBuf;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use shared_proto::{
    ids::{Address, GolemName, HexBytes},
    roster::Roster,
    time::Timestamp,
};

use crate::{
    error::{Error, ErrorKind, Result},
    home::{Home, sqlite},
};

const MIGRATIONS: &[&str] = &[include_str!("../../migrations/styx/0001_state.sql")];

/// Who a golem is to Styx.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub name: GolemName,
    pub born_at: Timestamp,
    /// Its keys, wrapped to its own key. `None` while it waits to be paired.
    pub envelope: Option<HexBytes>,
    /// The newest roster that it has checked.
    pub roster: Option<Roster>,
    /// Whether Styx is known to have enrolled it.
    pub enrolled: bool,
    /// The file that `init` was given, to finish enrolling with if Styx could not be reached then.
    pub owner_key: Option<PathBuf>,
    /// Kept until enrolment.
    pub invitation: Option<String>,
    /// Kept until enrolment: the ERC-8004 id for its grant.
    pub agent_id: Option<u64>,
    /// The keys that it had before enrolment. After a rekey they are not its account's, but may be its queue's.
    pub offline_envelope: Option<HexBytes>,
    /// Where the server said, at first contact, that it is paid.
    pub network: Option<String>,
    /// The owner's, after each rekey.
    #[serde(default)]
    pub wallets: Vec<Address>,
}

impl Identity {
    pub fn new(name: GolemName, born_at: Timestamp) -> Self {
        Self {
            name,
            born_at,
            envelope: None,
            roster: None,
            enrolled: false,
            owner_key: None,
            invitation: None,
            agent_id: None,
            offline_envelope: None,
            network: None,
            wallets: Vec::new(),
        }
    }

    /// Takes the envelope that comes with enrolment. It says whose roster to trust from now on.
    pub fn settle(&mut self, envelope: HexBytes) {
        if !self.enrolled {
            self.offline_envelope = self.envelope.take();
        }
        (self.envelope, self.enrolled, self.invitation, self.agent_id) = (Some(envelope), true, None, None);
    }
}

pub struct State {
    pub(super) db: Connection,
    pub(super) home: Home,
}

impl State {
    pub fn open(home: &Home) -> Result<Self> {
        Ok(Self { db: sqlite::open(&home.state(), MIGRATIONS)?, home: home.clone() })
    }

    pub fn find_identity(&self) -> Result<Option<Identity>> {
        sqlite::json(&self.db, "SELECT json FROM identity", [])
    }

    pub fn identity(&self) -> Result<Identity> {
        self.find_identity()?.ok_or_else(|| Self::no_golem(&self.home))
    }

    pub fn no_golem(home: &Home) -> Error {
        let why = format!("there is no golem in {}", home.root().display());
        Error::new(ErrorKind::NotFound, why).hint("run `golem init`, or set GOLEM_HOME")
    }

    pub fn set_identity(&self, identity: &Identity) -> Result<()> {
        self.db.execute("REPLACE INTO identity VALUES (1, ?1)", [serde_json::to_string(identity)?])?;
        Ok(())
    }

    /// Changes the identity as it is now, not as it was when this process last read it.
    pub fn update_identity(&self, change: impl FnOnce(&mut Identity)) -> Result<()> {
        let tx = sqlite::begin(&self.db)?;
        let mut identity = self.identity()?;
        change(&mut identity);
        self.set_identity(&identity)?;
        Ok(tx.commit()?)
    }
}
