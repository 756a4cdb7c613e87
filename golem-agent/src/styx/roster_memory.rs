//! The newest roster that an owner's machine has seen from each server. Without it a server could offer one
//! from before a revocation, and have the next key wrapped to the revoked golem.

use std::path::{Path, PathBuf};

use shared_proto::{
    api::Account,
    ids::{Bytes32, OwnerId},
    keys::Root,
    roster::Roster,
};

use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    home::{Config, files},
};

pub struct RosterMemory {
    owner: OwnerId,
    path: PathBuf,
}

fn read(path: &Path) -> Result<Option<Roster>> {
    match std::fs::read(path) {
        Err(_) if !path.exists() => Ok(None),
        bytes => serde_json::from_slice(&bytes.at(path)?).at(path),
    }
}

impl RosterMemory {
    pub fn of(config: &Config, owner: OwnerId) -> Self {
        let server = &Bytes32::sha256(&config.url).to_string()[2..18];
        Self { owner, path: config.owner_dir.join(format!("rosters/{owner}/{server}.json")) }
    }

    pub fn read(&self) -> Result<Option<Roster>> {
        read(&self.path)
    }

    /// An epoch and a version past those of every server: so, a key that no golem has been given. A server
    /// that is new, or has lost the account, or says so, starts there.
    pub fn fresh_start(&self) -> Result<(u32, u64)> {
        let mut start = (1, 1);
        for file in std::fs::read_dir(files::folder_of(&self.path)).into_iter().flatten() {
            let path = file?.path();
            if path.extension().is_some_and(|extension| extension == "json")
                && let Some(seen) = read(&path)?
            {
                start = (start.0.max(seen.epoch() + 1), start.1.max(seen.version + 1));
            }
        }
        Ok(start)
    }

    pub fn keep(&self, roster: &Roster) -> Result<()> {
        if self.read()?.is_some_and(|kept| kept.version >= roster.version) {
            return Ok(());
        }
        let written = files::write(&self.path, &serde_json::to_vec(roster)?);
        written.map_err(|error| error.hint("set STYX_OWNER_DIR to a folder that can be written"))
    }

    /// The account's roster, if the root signed it and it undoes nothing in `seen`.
    pub fn accept(&self, account: &Account, seen: Option<&Roster>, root: &Root) -> Result<Roster> {
        let signer = root.signer().address();
        if account.charter.message.root_signer != signer {
            let why = "this account's keys come from another root: the fingerprints differ";
            return Err(Error::new(ErrorKind::WrongKey, why).hint("use the account's recovery code"));
        }
        let roster = account.roster.verified(self.owner, signer)?;
        if let Some(seen) = seen {
            let advice =
                format!("if you know that the server's data was replaced, delete {}", self.path.display());
            roster.check_continues(seen).map_err(|error| Error::from(error).hint(advice))?;
        }
        self.keep(roster)?;
        Ok(roster.clone())
    }
}
