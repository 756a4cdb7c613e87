//! The newest state of an account that an owner's machine has seen at each server. Without it a server could
//! offer a roster from before a revocation or a rekey, and have the next key go to whom it was kept from.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shared_proto::{
    ids::{Address, Bytes32, OwnerId},
    keys::FIRST_GENERATION,
    roster::{Roster, RosterError},
};

use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    home::{Config, files},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Seen {
    /// The key that signed the charter. `None` for a smart wallet.
    pub wallet: Option<Address>,
    pub root_generation: u32,
    pub roster: Roster,
    /// Where the server said, at first contact, that it is paid.
    pub network: String,
}

pub struct RosterMemory {
    owner: OwnerId,
    folder: PathBuf,
    path: PathBuf,
}

fn read(path: &Path) -> Result<Option<Seen>> {
    match std::fs::read(path) {
        // Another process may make the file just after it was missed.
        Err(error) if error.kind() == std::io::ErrorKind::NotFound || !path.exists() => Ok(None),
        bytes => serde_json::from_slice(&bytes.at(path)?).at(path),
    }
}

fn folder(config: &Config) -> PathBuf {
    config.owner_dir.join("rosters/v1")
}

/// What was seen of any owner at any server, if it is `wanted`.
fn all(folder: &Path, wanted: impl Fn(&Seen) -> bool) -> Result<Vec<Seen>> {
    let mut found = Vec::new();
    for file in std::fs::read_dir(folder).into_iter().flatten() {
        let path = file?.path();
        if path.extension().is_some_and(|extension| extension == "json") {
            found.extend(read(&path)?.filter(&wanted));
        }
    }
    Ok(found)
}

/// The newest generation of a wallet's root that this machine knows of. An earlier one may have leaked.
pub fn known_generation(config: &Config, wallet: Address) -> Result<u32> {
    let seen = all(&folder(config), |seen| seen.wallet == Some(wallet))?;
    Ok(seen.iter().map(|seen| seen.root_generation).max().unwrap_or(FIRST_GENERATION))
}

impl RosterMemory {
    pub fn of(config: &Config, owner: OwnerId) -> Self {
        let (server, folder) = (&Bytes32::sha256(&config.url).to_string()[2..18], folder(config));
        Self { owner, path: folder.join(format!("{owner}-{server}.json")), folder }
    }

    /// Refuses a server that takes `wallet` for another owner than a rekey made it there. Going on would open a
    /// second account, and leave the first with the old wallet.
    pub fn check_owner(config: &Config, wallet: Address, named: OwnerId) -> Result<()> {
        for seen in all(&folder(config), |seen| seen.wallet == Some(wallet) && seen.roster.owner != named)? {
            let there = Self::of(config, seen.roster.owner);
            if there.read()?.is_some_and(|seen| seen.wallet == Some(wallet)) {
                let why = format!(
                    "Styx does not know of the rekey that gave the account {} to this wallet",
                    there.owner
                );
                let advice = format!(
                    "if it was restored from a copy, run `golem owner mend --owner-key OLD --new-owner-key NEW`; if it was wiped, delete {}",
                    there.path.display()
                );
                return Err(Error::new(ErrorKind::Untrusted, why).hint(advice));
            }
        }
        Ok(())
    }

    pub fn read(&self) -> Result<Option<Seen>> {
        read(&self.path)
    }

    /// An epoch and a version past those of every server: so, a key that no golem has been given. A server
    /// that is new, or has lost the account, or says so, starts there.
    pub fn fresh_start(&self, wallet: Address) -> Result<(u32, u64)> {
        let seen = all(&self.folder, |seen| seen.roster.owner == self.owner || seen.wallet == Some(wallet))?;
        Ok(seen.iter().fold((1, 1), |start, Seen { roster, .. }| {
            (start.0.max(roster.epoch() + 1), start.1.max(roster.version + 1))
        }))
    }

    pub fn keep(&self, seen: &Seen) -> Result<()> {
        if self.read()?.is_some_and(|kept| kept.roster.version >= seen.roster.version) {
            return Ok(());
        }
        let written = files::write(&self.path, &serde_json::to_vec(seen)?);
        written.map_err(|error| error.hint("set STYX_OWNER_DIR to a folder that can be written"))
    }

    /// Keeps what is `offered`, if it undoes nothing that was `seen`.
    pub fn accept(&self, offered: &Seen, seen: Option<&Seen>) -> Result<()> {
        if let Some(seen) = seen {
            let rolled_back =
                RosterError::RolledBack { seen: seen.roster.version, offered: offered.roster.version };
            let continues = offered.roster.check_continues(&seen.roster);
            let continues =
                if offered.root_generation < seen.root_generation { Err(rolled_back) } else { continues };
            let advice = format!(
                "if the server was restored from a copy, run `golem owner mend`; if the account was erased, delete {}",
                self.path.display()
            );
            continues.map_err(|error| Error::from(error).hint(advice))?;
        }
        self.keep(offered)
    }
}
