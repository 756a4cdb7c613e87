//! One exchange with Styx: the clade's log both ways, a delta of the backup, and the searchable index.

use serde::Serialize;
use shared_proto::{api::VaultEntry, keys::Keyring, money::Usdc, sealed::ObjectType};

use super::Golem;
use crate::{
    error::{ErrorKind, Result},
    events::Events,
    grimoire::Contents,
    home::Lease,
    styx::{Courier, Delivery, Heard, IndexReport, Indexer, Listener, Vault, Waiting, price},
};

/// A restore reads each delta, and Styx renews each, so after this many a bundle takes their place.
const MAX_DELTAS: usize = 50;
/// It does so sooner if they outweigh the bundle, and this.
const MIN_RUN_BYTES: u64 = 1 << 20;

/// What an exchange came to. All of it was done only if `delivery.obstacle` is `None`.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Synced {
    #[serde(flatten)]
    pub heard: Heard,
    /// Records that went to the clade.
    pub sent: u64,
    #[serde(flatten)]
    pub delivery: Delivery,
    pub index: IndexReport,
}

impl Synced {
    pub(super) fn is_eventful(&self) -> bool {
        let Delivery { uploaded, obstacle, .. } = &self.delivery;
        self.heard != Heard::default()
            || !uploaded.is_empty()
            || obstacle.is_some()
            || self.index != IndexReport::default()
    }
}

/// How the newest bundle and its deltas stand in the Vault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Chain {
    Open,
    /// The next change makes a bundle.
    Full,
    /// Styx lacks a part that it acknowledged, or has acknowledged none.
    Broken,
}

/// What an exchange is to do.
#[derive(Clone, Copy)]
pub(super) struct Errand {
    pub share: bool,
    /// The backup and the searchable index.
    pub keep: bool,
    pub max_spend: Option<Usdc>,
    pub unprompted: bool,
}

impl Golem {
    /// Takes what siblings have shared and shares what is new here, brings the backup up to date, and then the
    /// searchable index. What cannot be uploaded now waits in the queue, which is not an `Err`.
    pub fn sync(&self, max_spend: Option<Usdc>) -> Result<Synced> {
        self.exchange(Errand { share: true, keep: true, max_spend, unprompted: false })
    }

    pub(super) fn listener(&self) -> Listener<'_> {
        Listener { member: self.member(), grimoire: &self.grimoire }
    }

    pub(super) fn exchange(&self, errand: Errand) -> Result<Synced> {
        let Errand { share, keep, max_spend, unprompted } = errand;
        if self.grimoire.check_present().is_err() {
            return Ok(Synced { delivery: self.flush(max_spend)?, ..Synced::default() });
        }
        let lease = self.config.home.lease(&if unprompted {
            Events::default()
        } else {
            self.config.events.clone()
        })?;
        let (mut vault, keys) = self.reach()?;
        let (mut synced, dead) = (Synced::default(), self.grimoire.own_testament()?.is_some());
        // Nothing that goes wrong with the clade may keep the backup from being made.
        let mut shortcoming = self.pull(&mut vault, &mut synced.heard).err();
        let unshared =
            if share && shortcoming.is_none() { self.queue_batch(&lease, &keys, &vault)? } else { 0 };
        if keep {
            let fault = match dead {
                true => self.queue_backup(&lease, &keys, &vault, None)?.1,
                false => {
                    let playbook =
                        self.save_playbook().err().map(|error| error.about("the playbook is not backed up"));
                    self.queue_delta(&lease, &keys, &vault)?;
                    playbook
                }
            };
            shortcoming = shortcoming.or(fault);
        }
        let held_before = self.grimoire.count_held()?;
        let indexer = Indexer { member: self.member(), grimoire: &self.grimoire, unprompted };
        if let (Ok(connected), Some(_)) = (&vault, max_spend) {
            let uploads = self
                .state
                .parcels()?
                .iter()
                .map(|parcel| price(connected, parcel))
                .fold(Usdc::ZERO, Usdc::saturating_add);
            if let Err(error) =
                connected.session.check_cap(uploads.saturating_add(indexer.estimate(connected)?), max_spend)
            {
                vault = Err(error);
            }
        }
        let asked =
            |waiting: &Waiting| if waiting.object_type == ObjectType::CladeBatch { share } else { keep };
        let courier =
            Courier { member: self.member(), lease: &lease, max_spend, asked: &asked, dead, unprompted };
        synced.delivery = courier.deliver(&mut vault)?;
        drop(lease);
        let uploaded = &synced.delivery.uploaded;
        if uploaded.iter().any(|uploaded| uploaded.value.object_type == ObjectType::CladeBatch) {
            synced.sent = unshared;
            shortcoming = shortcoming.or(self.pull(&mut vault, &mut synced.heard).err());
        }
        if keep {
            let spent = uploaded.iter().map(|uploaded| uploaded.cost).fold(Usdc::ZERO, Usdc::saturating_add);
            let (vault, cap) = match vault {
                // Taking entries out is free.
                Err(error) if error.kind() == ErrorKind::OverBudget => {
                    (self.member().connect(), Some(Usdc::ZERO))
                }
                vault => (vault, max_spend.map(|cap| cap.saturating_sub(spent))),
            };
            let indexed =
                vault.and_then(|vault| indexer.bring_up_to_date(&vault, cap, held_before, &mut synced.index));
            shortcoming = shortcoming.or(indexed.err());
        }
        synced.delivery.obstacle = synced.delivery.obstacle.or(shortcoming);
        Ok(synced)
    }

    fn pull(&self, vault: &mut Result<Vault>, heard: &mut Heard) -> Result<()> {
        self.listener().pull(vault.as_mut().map_err(|error| error.clone())?, heard)
    }

    /// Gives how many records are on their way.
    fn queue_batch(&self, lease: &Lease, keys: &Keyring, vault: &Result<Vault>) -> Result<u64> {
        let (object_type, unshared) = (ObjectType::CladeBatch, self.grimoire.count_unshared()?);
        // A server that hides our batch from us is not paid for it twice.
        let is_sent =
            self.state.stream(object_type)?.version == self.grimoire.version_of(Contents::Unshared)?;
        if unshared > 0 && !is_sent {
            self.queue_part(
                lease,
                keys,
                vault,
                (object_type, Contents::Unshared),
                Some(object_type.default_ttl()),
            )?;
        }
        Ok(unshared)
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
        let bundle_waits =
            self.state.parcels()?.iter().any(|parcel| parcel.waiting.object_type == ObjectType::Bundle);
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
