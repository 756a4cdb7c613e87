//! Keeping a backup up to date between bundles.

use shared_proto::{api::VaultEntry, keys::Keyring, sealed::ObjectType};

use super::{Golem, keepsakes::Prompt};
use crate::{
    error::{Error, Result},
    events::Events,
    grimoire::Contents,
    home::Lease,
    styx::Vault,
};

/// A restore reads each delta, and Styx renews each, so after this many a bundle takes their place.
const MAX_DELTAS: usize = 50;
/// It does so sooner if they outweigh the bundle, and this.
const MIN_RUN_BYTES: u64 = 1 << 20;

/// How the newest bundle and its deltas stand in the Vault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Chain {
    Open,
    /// The next change makes a bundle.
    Full,
    /// Styx lacks a part that it acknowledged, or has acknowledged none.
    Broken,
}

/// What the backup lacks is in the queue.
pub(super) struct Upkeep {
    pub lease: Lease,
    /// It is what a dead golem leaves, which no budget holds up.
    pub is_legacy: bool,
    /// Why the backup will fall short, if so.
    pub fault: Option<Error>,
}

impl Golem {
    pub(super) fn queue_upkeep(
        &self,
        keys: &Keyring,
        vault: &Result<Vault>,
        prompt: Prompt,
    ) -> Result<Upkeep> {
        let lease = self.config.home.lease(&if prompt == Prompt::Asked {
            self.config.events.clone()
        } else {
            Events::default()
        })?;
        let is_legacy = self.grimoire.own_testament()?.is_some() && !self.has_changed_since_legacy()?;
        let fault = if is_legacy {
            self.queue_backup(&lease, keys, vault, None)?.1
        } else {
            let fault = self.save_playbook().err().map(|error| error.about("the playbook is not backed up"));
            self.queue_delta(&lease, keys, vault)?;
            fault
        };
        self.queue_keepsakes(&lease, keys, vault, prompt)?;
        Ok(Upkeep { lease, is_legacy, fault })
    }

    /// Whether a dead golem's testament and last bundle were stored, and it has forgotten something since.
    fn has_changed_since_legacy(&self) -> Result<bool> {
        let (testament, bundle) =
            (self.state.stream(ObjectType::Testament)?, self.state.stream(ObjectType::Bundle)?);
        let is_stored = testament
            .entry
            .zip(bundle.entry)
            .is_some_and(|(testament, bundle)| bundle.created_at >= testament.created_at);
        Ok(is_stored
            && !self.bundle_waits()?
            && bundle.version != self.grimoire.version_of(Contents::Everything)?)
    }

    fn bundle_waits(&self) -> Result<bool> {
        Ok(self.state.parcels()?.iter().any(|parcel| parcel.waiting.object_type == ObjectType::Bundle))
    }

    /// Queues what the backup lacks: as a delta if there is something to build on, else as a bundle.
    fn queue_delta(&self, lease: &Lease, keys: &Keyring, vault: &Result<Vault>) -> Result<()> {
        let tip = self.state.backup_tip()?;
        if tip.entry.is_none() && self.grimoire.is_blank()? {
            return Ok(());
        }
        // While Styx cannot be asked, the backup is taken to be as it was left.
        let chain = vault.as_ref().ok().and_then(|vault| self.chain(vault).ok()).unwrap_or(Chain::Open);
        if chain != Chain::Broken && tip.version == self.grimoire.version_of(Contents::Everything)? {
            return Ok(());
        }
        let bundle_waits = self.bundle_waits()?;
        let base = tip.version.map(|version| self.grimoire.sealed_version(&version)).transpose()?.flatten();
        let part = match base.filter(|_| chain == Chain::Open && !bundle_waits) {
            Some(base) => (ObjectType::Delta, Contents::Since(base)),
            None => (ObjectType::Bundle, Contents::Everything),
        };
        self.queue_part(lease, keys, vault, part, None)
    }

    pub(super) fn chain(&self, vault: &Vault) -> Result<Chain> {
        let is_sound = |entry: &VaultEntry| !entry.expired && !entry.damaged;
        let known = self.state.stream(ObjectType::Bundle)?.entry.map(|known| known.id);
        let newest = vault.list(Some(self.id()), Some(ObjectType::Bundle), 1)?.pop();
        let Some(bundle) = newest.filter(|newest| Some(newest.id) == known && is_sound(newest)) else {
            return Ok(Chain::Broken);
        };
        let run = self.state.stream(ObjectType::Delta)?.run;
        // One more may have arrived whose acknowledgement did not.
        let mut deltas = vault.list(Some(self.id()), Some(ObjectType::Delta), run.len() + 1)?;
        deltas.retain(|delta| run.contains(&delta.id) && is_sound(delta));
        let bytes: u64 = deltas.iter().map(|delta| delta.size).sum();
        Ok(if deltas.len() < run.len() {
            Chain::Broken
        } else if run.len() >= MAX_DELTAS || bytes > bundle.size.max(MIN_RUN_BYTES) {
            Chain::Full
        } else {
            Chain::Open
        })
    }
}
