//! One exchange with Styx: the clade's log both ways, a delta of the backup, the searchable index, and Lethe.

use serde::Serialize;
use shared_proto::{keys::Keyring, money::Usdc, sealed::ObjectType};

use super::{Golem, LetheReport, deltas::Upkeep, keepsakes::Prompt};
use crate::{
    error::{ErrorKind, Result},
    grimoire::Contents,
    home::Lease,
    styx::{Courier, Delivery, Heard, IndexReport, Indexer, Listener, Vault, price},
};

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
    pub lethe: LetheReport,
}

impl Synced {
    pub(super) fn is_eventful(&self) -> bool {
        let Delivery { uploaded, obstacle, .. } = &self.delivery;
        self.heard != Heard::default()
            || !uploaded.is_empty()
            || obstacle.is_some()
            || self.index != IndexReport::default()
            || self.lethe != LetheReport::default()
    }
}

/// What an exchange is to do.
#[derive(Clone, Copy)]
pub(super) struct Errand {
    pub share: bool,
    /// The backup, the searchable index and Lethe.
    pub keep: bool,
    pub max_spend: Option<Usdc>,
    pub prompt: Prompt,
}

impl Golem {
    /// Takes what siblings have shared and shares what is new here, brings the backup up to date, and then the
    /// searchable index and Lethe. What cannot be uploaded now waits in the queue, which is not an `Err`.
    pub fn sync(&self, max_spend: Option<Usdc>) -> Result<Synced> {
        self.exchange(Errand { share: true, keep: true, max_spend, prompt: Prompt::Asked })
    }

    pub(super) fn listener(&self) -> Listener<'_> {
        Listener { member: self.member(), grimoire: &self.grimoire }
    }

    /// Delivers what buyers of direct listings wait for. A failure holds up nothing else, and is tried again.
    pub(super) fn hand_over_keys(&self, vault: &Vault) {
        match vault.deliver_keys() {
            Ok(delivered) => {
                for id in delivered {
                    self.config.events.notice(format!("Delivered the key of purchase {id}."));
                }
            }
            Err(error) if error.kind() == ErrorKind::Unreachable => {}
            Err(error) => self.config.events.notice(format!("Buyers' keys could not be delivered: {error}.")),
        }
    }

    pub(super) fn exchange(&self, errand: Errand) -> Result<Synced> {
        let Errand { share, keep, max_spend, prompt } = errand;
        let unprompted = prompt != Prompt::Asked;
        if let Err(absent) = self.grimoire.check_present() {
            // The queue may hold the only copy of it.
            let mut delivery = self.flush(max_spend)?;
            delivery.obstacle = delivery.obstacle.or(delivery.uploaded.is_empty().then_some(absent));
            return Ok(Synced { delivery, ..Synced::default() });
        }
        let (unfinished, max_spend) = if keep { self.go_on_dying(max_spend) } else { (None, max_spend) };
        let ((mut vault, keys), held_before) = (self.reach()?, self.grimoire.count_held()?);
        let indexer = Indexer { member: self.member(), grimoire: &self.grimoire, unprompted };
        // Nothing that goes wrong with the clade may keep the backup from being made.
        let (mut synced, mut shortcoming, mut backup) = (Synced::default(), None, None);
        let deliver = |lease: &Lease, vault: &mut Result<Vault>, max_spend, dead| {
            Courier { member: self.member(), lease, max_spend, asked: &|_| true, dead, unprompted }
                .deliver(vault)
        };
        if share {
            let lease = self.config.home.clade_lease()?;
            shortcoming = self.pull(&mut vault, &mut synced.heard).err();
            if let Ok(vault) = &vault {
                self.hand_over_keys(vault);
            }
            let unshared = self.queue_batch(&lease, &keys, &vault, shortcoming.is_none())?;
            if keep && max_spend.is_some() {
                backup = Some(self.queue_upkeep(&keys, &vault, prompt)?);
                vault = vault.and_then(|vault| self.check_total(&vault, &indexer, max_spend).map(|()| vault));
            }
            synced.delivery = deliver(&lease, &mut vault, max_spend, false)?;
            if !synced.delivery.uploaded.is_empty() {
                synced.sent = unshared;
                shortcoming = shortcoming.or(self.pull(&mut vault, &mut synced.heard).err());
            }
        }
        if keep {
            if !share {
                // The index must not get back what a sibling has just had it forget.
                shortcoming = self.pull(&mut vault, &mut synced.heard).err();
            }
            let left = |delivery: &Delivery| max_spend.map(|cap| cap.saturating_sub(delivery.cost()));
            let Upkeep { lease, is_legacy, fault } =
                backup.map_or_else(|| self.queue_upkeep(&keys, &vault, prompt), Ok)?;
            let delivered = deliver(&lease, &mut vault, left(&synced.delivery), is_legacy)?;
            synced.delivery = synced.delivery.then(delivered);
            drop(lease);
            self.note_any_legacy()?;
            if let Ok(vault) = &vault
                && (unprompted || self.body().has_lived()?)
            {
                // The next exchange asks again.
                let _ = self.read_means(vault);
            }
            let (vault, cap) = match vault {
                // Taking entries out is free.
                Err(error) if error.kind() == ErrorKind::OverBudget => {
                    shortcoming = shortcoming.or(Some(error));
                    (self.member().connect(), Some(Usdc::ZERO))
                }
                vault => (vault, left(&synced.delivery)),
            };
            let is_reached = vault.is_ok();
            let indexed =
                vault.and_then(|vault| indexer.bring_up_to_date(&vault, cap, held_before, &mut synced.index));
            let left = cap
                .map(|cap| cap.saturating_sub(synced.index.cost.saturating_add(synced.index.reasoning_cost)));
            let tended = match is_reached {
                true => {
                    self.tend_lethe(left, unprompted, &mut synced.lethe).map_err(|error| error.about("Lethe"))
                }
                false => Ok(()),
            };
            shortcoming = shortcoming.or(fault).or(indexed.err()).or(tended.err());
            if is_reached && prompt != Prompt::Routine {
                shortcoming = shortcoming.or(self
                    .capped(left.map(|left| left.saturating_sub(synced.lethe.cost)), || self.tend_shop())
                    .0
                    .err()
                    .map(|error| error.about("its shop")));
            }
        }
        synced.delivery.obstacle = synced.delivery.obstacle.or(unfinished).or(shortcoming);
        Ok(synced)
    }

    /// Refuses if what is queued, and what is due to be indexed, would pass the cap together.
    fn check_total(&self, vault: &Vault, indexer: &Indexer, max_spend: Option<Usdc>) -> Result<()> {
        let uploads = self
            .state
            .parcels()?
            .iter()
            .map(|parcel| price(vault, parcel))
            .fold(Usdc::ZERO, Usdc::saturating_add);
        vault.session.check_cap(uploads.saturating_add(indexer.estimate(vault)?), max_spend)
    }

    fn pull(&self, vault: &mut Result<Vault>, heard: &mut Heard) -> Result<()> {
        self.listener().pull(vault.as_mut().map_err(|error| error.clone())?, heard)
    }

    /// Gives how many records are on their way.
    fn queue_batch(
        &self,
        lease: &Lease,
        keys: &Keyring,
        vault: &Result<Vault>,
        has_read_log: bool,
    ) -> Result<u64> {
        let (object_type, unshared) = (ObjectType::CladeBatch, self.grimoire.count_unshared()?);
        // A server that hides our batch from us is not paid for it twice.
        let is_sent =
            self.state.stream(object_type)?.version == self.grimoire.version_of(Contents::Unshared)?;
        // One that has waited may hold what was marked local since.
        let waits = self
            .state
            .parcels()?
            .iter()
            .any(|parcel| parcel.waiting.object_type == object_type && !parcel.sent);
        if waits || (has_read_log && unshared > 0 && !is_sent) {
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
}
