//! How a golem stands: what it knows, whether that is safe, and what it can pay.

use std::{path::PathBuf, time::Duration};

use serde::Serialize;
use shared_proto::{
    api::{Code, PaymentMode, Usage, VaultEntry},
    grimoire::Ancestor,
    ids::{GolemId, GolemName, OwnerId},
    life::{Mortality, Snapshot},
    money::Usdc,
    pricing::{GRACE, Ttl},
    sealed::ObjectType,
    time::{Timestamp, days},
    x402::Token,
};

use super::{Golem, deltas::Chain};
use crate::{
    error::{ErrorKind, Result},
    grimoire::Contents,
    home::Budget,
    styx::{Spent, Vault, Waiting},
};

/// An expiry this near is worth a warning when Styx cannot say that it will renew.
const NEAR_EXPIRY: Duration = days(7);

/// What a golem knows, whether that is safe, and what it can pay.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Status {
    pub name: GolemName,
    pub id: GolemId,
    /// `None` until it is paired.
    pub owner: Option<OwnerId>,
    pub home: PathBuf,
    pub generation: u32,
    /// The golems that have held its Grimoire, oldest first. The last is this one.
    pub lineage: Vec<Ancestor>,
    pub died_at: Option<Timestamp>,
    /// Heartbeats so far.
    pub ticks: u64,
    /// Its clocks, which run under `golem run`.
    pub mortality: Mortality,
    pub entries: u64,
    pub url: String,
    /// `None` if Styx could not be asked; a warning then says why.
    pub funds: Option<Funds>,
    /// Its newest bundle: as Styx has it, or else as Styx last acknowledged it.
    pub backup: Option<VaultEntry>,
    /// That bundle and its deltas hold the Grimoire and the playbook as they are now.
    pub backed_up: bool,
    /// Deltas since that bundle.
    pub deltas: u64,
    /// Records that its siblings are due, and that the next sync sends.
    pub unshared: u64,
    /// Whether it has opted in to the searchable index.
    pub searchable: bool,
    /// Entries that the strategy filter keeps out of that.
    pub held: u64,
    pub waiting: Vec<Waiting>,
    pub budget: Budget,
    pub spent: Spent,
    /// Whatever puts its memory at risk, each with what to do.
    pub warnings: Vec<String>,
}

/// What a golem can pay with.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Funds {
    pub payments: PaymentMode,
    /// Its own address.
    pub address: GolemId,
    /// Where it pays, such as `base`. `None` if the server is free, or asks for an unexpected network.
    pub network: Option<Token>,
    /// The USDC at that address, if the server could say.
    pub wallet: Option<Usdc>,
    /// Its owner's, which is spent before the wallet.
    pub credit: Usdc,
    /// What it may still spend of that credit this month.
    pub allowance_left: Usdc,
}

impl Golem {
    /// Asks Styx what it has to pay with.
    pub fn funds(&self) -> Result<Funds> {
        self.funds_in(&self.member().connect()?)
    }

    pub(super) fn funds_in(&self, vault: &Vault) -> Result<Funds> {
        let this = vault.golems()?.into_iter().find(|golem| golem.id == self.id());
        Ok(Funds {
            payments: vault.session.info.payments,
            address: self.id(),
            network: vault.session.token().ok(),
            wallet: vault.session.wallet(),
            credit: vault.session.credit()?,
            allowance_left: this
                .map_or(Usdc::ZERO, |this| this.allowance.saturating_sub(this.spent_this_month)),
        })
    }

    /// Its budget, and what it has spent of it. This does not need Styx.
    pub fn budget(&self) -> Result<(Budget, Spent)> {
        Ok((self.config.budget, self.state.spent(self.config.clock.now())?))
    }

    /// Asks Styx if it can, and does not fail if it cannot.
    pub fn status(&self) -> Result<Status> {
        let known = self.state.stream(ObjectType::Bundle)?;
        let (run, mut lacks_a_delta) = (self.state.stream(ObjectType::Delta)?.run, false);
        let mut warnings = Vec::new();
        let remote = self.member().connect().and_then(|vault| {
            let (funds, newest) =
                (self.funds_in(&vault)?, vault.list(Some(self.id()), Some(ObjectType::Bundle), 1)?.pop());
            warnings.extend(newest.as_ref().and_then(|newest| risk(newest, &vault, funds.credit)));
            warnings.extend(vault.session.token().err().filter(|_| funds.payments != PaymentMode::Free).map(|error| error.to_string()));
            lacks_a_delta = !run.is_empty() && self.chain(&vault)? == Chain::Broken;
let Usage { stored, storage_quota, .. } = vault.usage()?;
            if stored > storage_quota / 10 * 9 {
                warnings.push(format!("the owner keeps {stored} bytes of the {storage_quota} that it may; see `golem owner entries`"));
            }
            Ok((funds, newest))
        });
        // A server that refuses us is not the one that acknowledged anything, or no longer has it.
        let is_refused = remote
            .as_ref()
            .is_err_and(|error| error.kind() != ErrorKind::Unreachable && !error.is(Code::Revoked));
        let (funds, backup) =
            match remote {
                Ok((funds, newest)) => (Some(funds), newest),
                Err(error) => {
                    warnings.push(error.to_string());
                    let expiry = known.entry.as_ref().and_then(|entry| entry.expires_at);
                    let near = expiry.filter(|expiry| *expiry < self.config.clock.now() + NEAR_EXPIRY);
                    warnings.extend(near.map(|expiry| {
                        format!("unless it was renewed, the newest backup lasts until {expiry}")
                    }));
                    (None, known.entry.clone())
                }
            };
        let as_acknowledged =
            backup.as_ref().map(|entry| entry.id) == known.entry.as_ref().map(|entry| entry.id);
        if !as_acknowledged && known.entry.is_some() {
            warnings.push(
                "the Vault's newest bundle is not the last one that this golem uploaded; run `golem backup`"
                    .into(),
            );
        }
        if as_acknowledged && lacks_a_delta {
            warnings
                .push("a part of the backup has expired, or is missing or damaged; run `golem sync`".into());
        }
        let playbook = self.changed_playbook();
        let backed_up = as_acknowledged
            && !is_refused
            && matches!(playbook, Ok(None))
            && backup.as_ref().is_some_and(|entry| !entry.expired && !entry.damaged)
            && !lacks_a_delta
            && self.state.backup_tip()?.version == self.grimoire.version_of(Contents::Everything)?;

        let died_at = self.grimoire.own_testament()?.map(|testament| testament.died_at);
        if died_at.is_some() && !backed_up {
            warnings.push(
                "its legacy is not known to be in the Vault; keep this home until `golem sync` succeeds"
                    .into(),
            );
        }
        warnings.extend(
            [playbook.err(), self.grimoire.check_present().err()]
                .into_iter()
                .flatten()
                .map(|error| error.to_string()),
        );

        let waiting: Vec<_> = self.state.parcels()?.into_iter().map(|parcel| parcel.waiting).collect();
        if let Some(oldest) = waiting.first() {
            let why = oldest.reason.as_deref().unwrap_or("it has not been tried");
            warnings.push(format!(
                "uploads have been waiting since {} ({why}); `golem sync` tries again",
                oldest.queued_at
            ));
        }
        let Snapshot { tick: ticks, mortality, .. } = self.snapshot()?;
        if mortality.death.is_some() && died_at.is_none() {
            warnings.push("it is dying, and has yet to write its testament; run `golem sync`".into());
        }
        let lineage = self.grimoire.lineage()?;
        let (budget, spent) = self.budget()?;
        Ok(Status {
            name: self.name.clone(),
            id: self.id(),
            owner: self.member().keys().ok().map(|keys| keys.owner()),
            home: self.config.home.root().to_owned(),
            generation: lineage.last().map_or(1, |this| this.generation),
            lineage,
            died_at,
            ticks,
            mortality,
            entries: self.grimoire.count()?,
            url: self.config.after_any_move().url.clone(),
            funds,
            backup,
            backed_up,
            deltas: run.len() as u64,
            unshared: self.grimoire.count_unshared()?,
            searchable: self.config.recall.searchable,
            held: self.grimoire.count_held()?,
            waiting,
            budget,
            spent,
            warnings,
        })
    }
}

/// Why the newest bundle may not be there when it is needed.
fn risk(bundle: &VaultEntry, vault: &Vault, credit: Usdc) -> Option<String> {
    if bundle.damaged {
        return Some("the newest backup is damaged; run `golem backup`".into());
    }
    let (id, expiry) = (bundle.id, bundle.expires_at?);
    let (day, renewal) = (expiry.day(), vault.price(Ttl::Week, bundle.size));
    if bundle.expired {
        Some(format!(
            "the newest backup has expired; run `golem vault extend {id}` before {}",
            (expiry + GRACE).day()
        ))
    } else if !bundle.renew {
        (expiry < vault.session.now() + NEAR_EXPIRY)
            .then(|| format!("the newest backup expires on {day}, with renewal off"))
    } else {
        let why = || {
            format!(
                "the newest backup expires on {day}, and there is too little credit to renew it; run `golem owner credit add 1`"
            )
        };
        (credit < renewal).then(why)
    }
}
