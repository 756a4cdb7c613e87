//! Backing up, dying, and the other ways into the upload queue.

use std::{fs::File, io, path::Path};

use serde::Serialize;
use shared_proto::{
    api::{Code, VaultEntry},
    ids::ObjectId,
    keys::Keyring,
    money::Usdc,
    pricing::Ttl,
    sealed::ObjectType,
};

use super::Golem;
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    grimoire::Contents,
    home::Lease,
    styx::{Author, Courier, Delivery, Purpose, Terms, Vault, Waiting},
};

/// What a golem's backup is made of, from the most that it can restore to the least.
pub(super) const PARTS: [(ObjectType, Contents); 3] = [
    (ObjectType::Bundle, Contents::Everything),
    (ObjectType::Testament, Contents::Testament),
    (ObjectType::Playbook, Contents::Playbook),
];

#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct BackupOptions {
    /// How long Styx keeps it. The default is the golem's setting, or 90 days; 365 for the dead.
    pub ttl: Option<Ttl>,
    /// The most that this call may cost. Given, it also lifts the budgets. The default is 1 USDC, with no
    /// cap on play money.
    pub max_spend: Option<Usdc>,
}

/// What a backup came to. It is in the Vault only if `delivery.obstacle` is `None`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Backup {
    #[serde(flatten)]
    pub delivery: Delivery,
    /// Parts that the Vault already has as they are.
    pub unchanged: Vec<VaultEntry>,
}

impl Golem {
    /// Seals the Grimoire and the playbook, where they have changed, and uploads them with whatever else
    /// is waiting. What cannot be uploaded now waits in the queue, which is not an `Err`.
    pub fn backup(&self, options: BackupOptions) -> Result<Backup> {
        let lease = self.config.home.lease(&self.config.events)?;
        let backed_up = self.state.stream(ObjectType::Bundle)?.version;
        if self.grimoire.is_untouched()?
            && backed_up.is_some()
            && backed_up != self.grimoire.version_of(Contents::Everything)?
        {
            let why = "the Grimoire is new and empty, and backing it up would supersede the last real backup";
            return Err(Error::new(ErrorKind::WrongState, why)
                .hint(format!("run `golem restore --golem {}`", self.name)));
        }
        // A playbook that cannot be read must not keep the Grimoire from being backed up.
        if let Err(error) = self.save_playbook() {
            self.config.events.notice(format!("The playbook's changes are left out: {error}."));
        }
        let (vault, keys) = self.reach()?;
        let dead = self.grimoire.own_testament()?.is_some();
        let mut unchanged = Vec::new();
        // The smallest first, so that something is left if funds run out.
        for (object_type, contents) in PARTS.into_iter().rev() {
            let Some(version) = self.grimoire.version_of(contents)? else { continue };
            if let Some(entry) = self.still_stored(object_type, &version, &vault)? {
                unchanged.push(entry);
                continue;
            }
            let terms = Terms {
                ttl: options.ttl.or(self.config.ttl.filter(|_| !dead)),
                default_ttl: if dead { Ttl::Year } else { object_type.default_ttl() },
                renew: self.config.renew,
            };
            // One that was never sent is sealed again, as the terms may have changed.
            let mut sent = self.state.parcels()?.into_iter().filter(|parcel| parcel.sent);
            if !sent.any(|parcel| {
                parcel.waiting.object_type == object_type && parcel.version.as_ref() == Some(&version)
            }) {
                let write = |out: &mut dyn io::Write| self.grimoire.write_records(contents, out);
                self.state.enqueue(&lease, &self.author(&keys), object_type, terms, write)?;
            }
        }
        Ok(Backup { delivery: self.deliver(&lease, vault, options.max_spend, |_| false)?, unchanged })
    }

    /// Ends the golem's life: writes its testament, then backs up for a year. The Grimoire stays, but learns
    /// no more. For a golem that has died, this only finishes the uploads.
    pub fn die(&self, cause: &str, last_words: Option<&str>, options: BackupOptions) -> Result<Backup> {
        if self.grimoire.own_testament()?.is_none() {
            // Death cannot be undone, so a golem that could never upload its testament is told first.
            self.member().keys()?;
            self.save_playbook()?;
            self.grimoire.write_testament(
                cause,
                last_words,
                self.state.spent(self.config.clock.now())?.total,
            )?;
        } else if last_words.is_some() {
            self.config
                .events
                .notice(format!("{} has died already, so its testament stays as it is.", self.name));
        }
        self.backup(options)
    }

    /// Uploads whatever is waiting.
    pub fn sync(&self, max_spend: Option<Usdc>) -> Result<Delivery> {
        let lease = self.config.home.lease(&self.config.events)?;
        let vault = self.member().connect();
        match vault {
            Err(error) if self.state.parcels()?.is_empty() => Err(error),
            vault => self.deliver(&lease, vault, max_spend, |_| true),
        }
    }

    /// Seals any file and stores it in the Vault. It waits in the queue only if Styx cannot be reached.
    pub fn store(&self, path: &Path, options: BackupOptions) -> Result<Delivery> {
        let file = File::open(path).at(path)?;
        let size = file.metadata().at(path)?.len();
        let lease = self.config.home.lease(&self.config.events)?;
        let (vault, keys) = self.reach()?;
        let object_type = ObjectType::File;
        let terms = Terms {
            ttl: options.ttl.or(self.config.ttl),
            default_ttl: object_type.default_ttl(),
            renew: false,
        };
        let id = self.state.enqueue(&lease, &self.author(&keys), object_type, terms, |out| {
            let file = self.config.events.reading("Sealing", size, file);
            io::copy(&mut io::BufReader::with_capacity(256 << 10, file), out).map(|_| None).at(path)
        })?;
        let delivery = self.deliver(&lease, vault, options.max_spend, |waiting| waiting.id == id)?;
        // Its caller was refused, and does not expect it to be paid for later.
        if let Some(refusal) =
            delivery.obstacle.clone().filter(|error| error.kind() != ErrorKind::Unreachable)
            && self.state.parcels()?.iter().any(|parcel| parcel.waiting.id == id && !parcel.sent)
        {
            self.state.cancel(&lease, id)?;
            return Err(refusal);
        }
        Ok(delivery)
    }

    /// Takes an upload off the queue.
    pub fn cancel_upload(&self, id: ObjectId) -> Result<()> {
        self.state.cancel(&self.config.home.lease(&self.config.events)?, id)
    }

    /// The Vault or why it cannot be reached, and the newest keys that can be had either way.
    fn reach(&self) -> Result<(Result<Vault>, Keyring)> {
        match self.member().connect() {
            Err(error) if error.kind() == ErrorKind::WrongKey || error.is(Code::Revoked) => Err(error),
            vault => Ok((vault, self.member().keys()?)),
        }
    }

    fn author<'a>(&'a self, keys: &'a Keyring) -> Author<'a> {
        Author { key: &self.key, keys, now: self.config.clock.now() }
    }

    /// The entry that holds this version, if Styx can still give it back.
    fn still_stored(
        &self,
        object_type: ObjectType,
        version: &str,
        vault: &Result<Vault>,
    ) -> Result<Option<VaultEntry>> {
        let stream = self.state.stream(object_type)?;
        let Some(known) = stream.entry.filter(|_| stream.version.as_deref() == Some(version)) else {
            return Ok(None);
        };
        let vault = vault.as_ref().map_err(Error::clone);
        Ok(match vault.and_then(|vault| vault.entry(known.id)) {
            Ok(entry) => Some(entry).filter(|entry| !entry.expired && !entry.damaged),
            Err(error) if error.is(Code::NotFound) => None,
            // Nothing has changed since it was acknowledged, so it will do until it expires.
            Err(error) if error.kind() == ErrorKind::Unreachable => {
                self.config
                    .events
                    .notice(format!("Going by the last acknowledgement of {object_type}: {error}."));
                Some(known)
                    .filter(|known| known.expires_at.is_none_or(|expiry| self.config.clock.now() < expiry))
            }
            Err(_) => None,
        })
    }

    /// `asked` tells the files that this call is for from those that merely go along.
    fn deliver(
        &self,
        lease: &Lease,
        vault: Result<Vault>,
        max_spend: Option<Usdc>,
        asked: impl Fn(&Waiting) -> bool,
    ) -> Result<Delivery> {
        let dead = self.grimoire.own_testament()?.is_some();
        let purpose = |waiting: &Waiting| match waiting.object_type {
            // No budget stands between a golem and its legacy.
            _ if dead => Purpose::Asked,
            ObjectType::File if asked(waiting) => Purpose::Asked,
            ObjectType::File => Purpose::Unasked,
            _ => Purpose::Backup,
        };
        Courier { member: self.member(), lease, max_spend, purpose: &purpose }.deliver(vault)
    }
}
