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

use super::{Golem, keepsakes::Prompt};
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    grimoire::{Contents, Farewell},
    home::Lease,
    styx::{Author, Courier, Delivery, Parcel, Terms, Vault, Waiting},
};

/// What a golem's backup is made of, from the most that it can restore to the least.
pub(super) const PARTS: [(ObjectType, Contents); 3] = [
    (ObjectType::Bundle, Contents::Everything),
    (ObjectType::Testament, Contents::Testament),
    (ObjectType::Playbook, Contents::Playbook),
];

/// What is left unset follows `golem.toml`.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct BackupOptions {
    /// How long Styx keeps it. The default is the golem's setting, or 90 days; 365 for the dead.
    pub ttl: Option<Ttl>,
    /// The most that this call may cost. Given, it takes the place of the budget, and nothing else that is
    /// waiting goes along. The default is 1 USDC, with no cap on play money.
    pub max_spend: Option<Usdc>,
}

/// What a backup came to. All of it is in the Vault only if `delivery.obstacle` is `None`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Backup {
    #[serde(flatten)]
    pub delivery: Delivery,
    /// Parts that the Vault already has as they are.
    pub unchanged: Vec<VaultEntry>,
}

fn is_backup(waiting: &Waiting) -> bool {
    !matches!(waiting.object_type, ObjectType::File | ObjectType::CladeBatch)
}

impl Golem {
    /// Seals the Grimoire and the playbook, where they have changed, and uploads them. What cannot be
    /// uploaded now waits in the queue, which is not an `Err`.
    pub fn backup(&self, options: BackupOptions) -> Result<Backup> {
        let lease = self.config.home.lease(&self.config.events)?;
        self.grimoire.check_present()?;
        let (unfinished, max_spend) = self.go_on_dying(options.max_spend);
        let (vault, keys) = self.reach()?;
        let (unchanged, shortcoming) = self.queue_backup(&lease, &keys, &vault, options.ttl)?;
        self.queue_keepsakes(&lease, &keys, &vault, Prompt::Asked)?;
        let mut delivery = self.deliver(&lease, vault, max_spend, &is_backup)?;
        self.note_any_legacy()?;
        delivery.obstacle = delivery.obstacle.or(unfinished).or(shortcoming);
        Ok(Backup { delivery, unchanged })
    }

    /// Ends the golem's life by the death protocol: its testament, then a backup for a year. The Grimoire stays, but learns
    /// no more. For a golem that has died, this only finishes the uploads. [`Golem::sync`] tells its siblings.
    pub fn die(&self, farewell: Farewell, options: BackupOptions) -> Result<Backup> {
        let has_words = farewell.advice.is_some() || farewell.recommendation.is_some();
        if self.body().death()?.is_none() {
            // Death cannot be undone, so whatever would keep the legacy from the Vault for good is said first.
            let _ = self.reach()?;
            self.grimoire.check_present()?;
            self.save_playbook()?;
        }
        let (was_alive, max_spend) = self.capped(options.max_spend, || self.body().die(farewell));
        if !was_alive? && has_words {
            self.config
                .events
                .notice(format!("{} has died already, so its testament stays as it is.", self.name));
        }
        self.backup(BackupOptions { max_spend, ..options })
    }

    /// Uploads the backups and files that wait in the queue, and seals nothing new.
    pub fn flush(&self, max_spend: Option<Usdc>) -> Result<Delivery> {
        let lease = self.config.home.lease(&self.config.events)?;
        match self.member().connect() {
            Err(error) if self.state.parcels()?.is_empty() => Err(error),
            vault => self.deliver(&lease, vault, max_spend, &|_| true),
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
        let delivery = self.deliver(&lease, vault, options.max_spend, &|waiting| waiting.id == id)?;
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
        let is_batch =
            self.state.parcels()?.iter().any(|parcel| {
                (parcel.waiting.id, parcel.waiting.object_type) == (id, ObjectType::CladeBatch)
            });
        let lease = if is_batch {
            self.config.home.clade_lease()
        } else {
            self.config.home.lease(&self.config.events)
        };
        self.state.cancel(&lease?, id)
    }

    /// If the Grimoire is lost, a backup in the queue may be its only copy, and the next would replace it.
    pub(super) fn check_no_backup_waits(&self) -> Result<()> {
        if self.grimoire.check_present().is_ok()
            || !self.state.parcels()?.iter().any(|parcel| is_backup(&parcel.waiting))
        {
            return Ok(());
        }
        let why = "the last backup of the lost Grimoire is still in the queue";
        Err(Error::new(ErrorKind::WrongState, why).hint("run `golem sync` first"))
    }

    /// Queues each part that the Vault lacks. Gives those that it has, and why the backup will fall short, if so.
    pub(super) fn queue_backup(
        &self,
        lease: &Lease,
        keys: &Keyring,
        vault: &Result<Vault>,
        ttl: Option<Ttl>,
    ) -> Result<(Vec<VaultEntry>, Option<Error>)> {
        // A playbook that cannot be read fails the backup, but must not keep the Grimoire out of it.
        let mut shortcoming =
            self.save_playbook().err().map(|error| error.about("the playbook is not backed up"));
        let mut unchanged = Vec::new();
        // The smallest first, so that something is left if funds run out.
        for (object_type, contents) in PARTS.into_iter().rev() {
            let Some(version) = self.grimoire.version_of(contents)? else { continue };
            match self.still_stored(object_type, &version, ttl, vault) {
                Ok(Some(entry)) => unchanged.push(entry),
                // There is nothing new to queue, and nothing to show that the Vault still has the old.
                Err(error) if error.kind() == ErrorKind::Unreachable => {
                    shortcoming.get_or_insert(
                        error.about("nothing has changed, but the last backup is unconfirmed"),
                    );
                }
                Ok(None) | Err(_) => self.queue_part(lease, keys, vault, (object_type, contents), ttl)?,
            }
        }
        Ok((unchanged, shortcoming))
    }

    pub(super) fn queue_part(
        &self,
        lease: &Lease,
        keys: &Keyring,
        vault: &Result<Vault>,
        part: (ObjectType, Contents),
        ttl: Option<Ttl>,
    ) -> Result<()> {
        let ((object_type, contents), dead) = (part, self.grimoire.own_testament()?.is_some());
        let mut terms = Terms {
            ttl: ttl.or(self.config.ttl.filter(|_| !dead)),
            default_ttl: if dead { Ttl::Year } else { object_type.default_ttl() },
            renew: self.config.renew,
        };
        let version = self.grimoire.version_of(contents)?;
        let is_same =
            |parcel: &Parcel| parcel.waiting.object_type == object_type && parcel.version == version;
        if let Some(queued) = self.state.parcels()?.into_iter().rfind(is_same) {
            terms.ttl = terms.ttl.or(queued.terms.ttl);
            // One that was never sent is sealed again, as the terms may have changed.
            if queued.sent && queued.terms.ttl.or(Some(queued.terms.default_ttl)) >= terms.ttl {
                return Ok(());
            }
        }
        // A home that was copied back from an older state must not number its objects again.
        if let Ok(vault) = vault
            && let Ok([newest]) = vault.list(Some(self.id()), Some(object_type), 1).as_deref()
        {
            self.state.continue_after(lease, newest)?;
        }
        let write = |out: &mut dyn io::Write| {
            let version = self.grimoire.write_records(contents, out)?;
            if let (Some(version), Contents::Everything | Contents::Since(_)) = (&version, contents) {
                // A Grimoire that cannot be written is backed up all the same, only with no delta to follow.
                let _ = self.grimoire.note_sealed(version);
            }
            Ok(version)
        };
        self.state.enqueue(lease, &self.author(keys), object_type, terms, write).map(drop)
    }

    /// The Vault or why it cannot be reached for now, and the newest keys that can be had either way.
    pub(super) fn reach(&self) -> Result<(Result<Vault>, Keyring)> {
        match self.member().connect() {
            Err(error) if error.kind() == ErrorKind::WrongKey || error.is(Code::Revoked) => Err(error),
            vault => Ok((vault, self.member().keys()?)),
        }
    }

    fn author<'a>(&'a self, keys: &'a Keyring) -> Author<'a> {
        Author { key: &self.key, keys, now: self.config.clock.now() }
    }

    /// The entry that holds this version, if it is the newest, can be read, and was bought for `ttl` or longer.
    fn still_stored(
        &self,
        object_type: ObjectType,
        version: &str,
        ttl: Option<Ttl>,
        vault: &Result<Vault>,
    ) -> Result<Option<VaultEntry>> {
        let stream = self.state.stream(object_type)?;
        let known = stream.entry.filter(|known| known.ttl.is_none() || known.ttl >= ttl);
        let Some(known) = known.filter(|_| stream.version.as_deref() == Some(version)) else {
            return Ok(None);
        };
        let newest = vault.as_ref().map_err(Error::clone)?.list(Some(self.id()), Some(object_type), 1)?.pop();
        Ok(newest.filter(|entry| entry.id == known.id && !entry.expired && !entry.damaged))
    }

    fn deliver(
        &self,
        lease: &Lease,
        mut vault: Result<Vault>,
        max_spend: Option<Usdc>,
        asked: &dyn Fn(&Waiting) -> bool,
    ) -> Result<Delivery> {
        let dead = self.grimoire.own_testament()?.is_some();
        Courier { member: self.member(), lease, max_spend, asked, dead, unprompted: false }
            .deliver(&mut vault)
    }
}
