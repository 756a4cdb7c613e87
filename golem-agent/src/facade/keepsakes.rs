//! What a life sends to Styx besides its backup, and what it learns there of its means.

use std::time::Duration;

use shared_proto::{
    api::PaymentMode, keys::Keyring, life::DeathPhase, money::Usdc, pricing::Ttl, sealed::ObjectType,
};

use super::{Funds, Golem};
use crate::{error::Result, grimoire::Contents, home::Lease, styx::Vault};

/// Each is in the backup too. By themselves they are small enough for a page to open at once.
const KEEPSAKES: [(ObjectType, Contents); 3] = [
    (ObjectType::Playbook, Contents::Playbook),
    (ObjectType::State, Contents::State),
    (ObjectType::DreamJournal, Contents::Dreams),
];
/// The least time between two of a type, in the middle of a run.
const PERIOD: Duration = Duration::from_secs(3_600);

/// More than they come to, as a rule, for a guess at their price.
const USUAL_BYTES: u64 = 1 << 20;

/// Why a sync is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prompt {
    Asked,
    /// In the middle of a run.
    Routine,
    /// At the end of one.
    Parting,
}

impl Golem {
    /// Those that have changed. A living golem's are not worth queueing for later, nor the last of a budget.
    pub(super) fn queue_keepsakes(
        &self,
        lease: &Lease,
        keys: &Keyring,
        vault: &Result<Vault>,
        prompt: Prompt,
    ) -> Result<()> {
        let (body, (budget, spent)) = (self.body(), self.budget()?);
        let (most, now) = (budget.less_reserve(), self.config.clock.now());
        let price = vault.as_ref().map_or(Usdc::ZERO, |vault| vault.price(Ttl::Quarter, USUAL_BYTES));
        let can_spare = prompt == Prompt::Asked
            || (spent.daily.saturating_add(price) <= most.daily
                && spent.monthly.saturating_add(price) <= most.monthly);
        let is_dead = body.death()?.is_some();
        if !body.has_lived()? || !(is_dead || (vault.is_ok() && can_spare)) {
            return Ok(());
        }
        for (object_type, contents) in KEEPSAKES {
            let (stream, version) = (self.state.stream(object_type)?, self.grimoire.version_of(contents)?);
            let is_early = stream
                .entry
                .is_some_and(|last| prompt == Prompt::Routine && !is_dead && now < last.created_at + PERIOD);
            let waits = self
                .state
                .parcels()?
                .iter()
                .any(|it| it.waiting.object_type == object_type && it.version == version);
            if version.is_some() && version != stream.version && !is_early && !waits {
                self.queue_part(lease, keys, vault, (object_type, contents), None)?;
            }
        }
        Ok(())
    }

    /// Sets the economic clock. If Styx cannot say, the clock goes on from its last reading.
    pub(super) fn read_means(&self, vault: &Vault) -> Result<()> {
        let Funds { payments, wallet, credit, .. } = self.funds_in(vault)?;
        match (payments, wallet) {
            (PaymentMode::Free, _) => self.body().note_funds(None),
            (_, Some(wallet)) => self.body().note_funds(Some(wallet.saturating_add(credit))),
            (_, None) => Ok(()),
        }
    }

    /// Ends the death protocol, if the Vault has the testament and all of the Grimoire.
    pub(super) fn note_any_legacy(&self) -> Result<()> {
        let is_stored = self.body().death()?.is_some_and(|death| death.phase == DeathPhase::Legacy)
            && self.state.stream(ObjectType::Testament)?.version
                == self.grimoire.version_of(Contents::Testament)?
            && self.state.backup_tip()?.version == self.grimoire.version_of(Contents::Everything)?;
        if is_stored { self.body().note_legacy_stored() } else { Ok(()) }
    }
}
