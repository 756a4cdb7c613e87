//! Delivering the queue.

use std::{cell::Cell, fs::File, io, path::Path};

use serde::Serialize;
use shared_proto::{
    api::{Code, PaymentMode, ToppedUp, VaultEntry, WriteParams},
    ids::{Bytes32, ObjectId},
    money::Usdc,
    pricing::Ttl,
    sealed::{ObjectType, SignatureCheck},
};

use super::{
    Author, Bought, Member, Purpose, State, Vault, Waiting, http::Request, pay::BeforeSigning, queue::Parcel,
};
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    home::{Config, Lane, Lease},
};

/// Tries of one parcel: enough for a new epoch to begin during each of the first two.
const ATTEMPTS: u32 = 3;
/// The key has changed, or an earlier try arrived and has been deleted since.
const AGAIN: [Code; 3] = [Code::StaleEpoch, Code::PaymentCredited, Code::NotFound];

/// An object that Styx has acknowledged, and what it cost.
pub type Uploaded = Bought<VaultEntry>;

/// What a try at emptying the queue came to.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Delivery {
    pub uploaded: Vec<Uploaded>,
    /// Safe on this disk, but not yet in the Vault.
    pub waiting: Vec<Waiting>,
    /// Credit that the golem bought, so that Styx can renew its newest backup.
    pub topped_up: Option<Bought<ToppedUp>>,
    /// Why something that the call was for is not in the Vault.
    #[serde(skip)]
    pub obstacle: Option<Error>,
}

impl Delivery {
    pub fn cost(&self) -> Usdc {
        self.uploaded.iter().map(|uploaded| uploaded.cost).fold(Usdc::ZERO, Usdc::saturating_add)
    }

    /// This one, and then another.
    pub(crate) fn then(self, later: Self) -> Self {
        Self {
            uploaded: [self.uploaded, later.uploaded].concat(),
            obstacle: self.obstacle.or(later.obstacle),
            ..later
        }
    }
}

pub struct Courier<'a> {
    pub member: Member<'a>,
    pub lease: &'a Lease,
    pub max_spend: Option<Usdc>,
    /// What the call is for. The rest goes along if its budget allows, unless there is a `max_spend`.
    pub asked: &'a dyn Fn(&Waiting) -> bool,
    /// No budget stands between a golem and its legacy.
    pub dead: bool,
    /// It is background work, and so within the budget for what is spent unasked.
    pub unprompted: bool,
}

impl Courier<'_> {
    /// Uploads what is waiting, oldest first. What cannot go now stays, with the reason.
    pub fn deliver(&self, vault: &mut Result<Vault>) -> Result<Delivery> {
        let state: &State = self.member.state;
        let (asked, mut others): (Vec<_>, Vec<_>) = state
            .parcels()?
            .into_iter()
            .filter(|parcel| Lane::of(parcel.waiting.object_type) == self.lease.lane)
            .partition(|parcel| (self.asked)(&parcel.waiting));
        others.retain(|_| self.max_spend.is_none());
        let over_cap = vault.as_ref().ok().and_then(|vault| {
            let total =
                asked.iter().map(|parcel| price(vault, parcel)).fold(Usdc::ZERO, Usdc::saturating_add);
            vault.session.check_cap(total, self.max_spend).err()
        });
        if let Some(error) = over_cap {
            *vault = Err(error);
        }
        let mut delivery = Delivery::default();
        let signed = Cell::new(Usdc::ZERO);
        let mut held_up: Vec<(ObjectType, Error)> = Vec::new();
        for mut parcel in asked.into_iter().chain(others) {
            let (object_type, is_asked) = (parcel.waiting.object_type, (self.asked)(&parcel.waiting));
            // A newer backup must not overtake an older one, or the older would become the latest.
            let earlier = held_up.iter().find(|(held, _)| *held == object_type && parcel.version.is_some());
            let outcome = match (&mut *vault, earlier) {
                (Err(error), _) => Err(error.clone()),
                (_, Some((_, error))) => Err(error.clone()),
                (Ok(vault), None) => self.deliver_one(vault, &mut parcel, is_asked, &signed),
            };
            let error = match outcome {
                Ok(uploaded) => {
                    delivery.uploaded.push(uploaded);
                    continue;
                }
                // It is made from the Grimoire, so the next backup makes it again.
                Err(error) if error.kind() == ErrorKind::Damaged && parcel.version.is_some() => {
                    state.cancel(self.lease, parcel.waiting.id)?;
                    let command = if self.lease.lane == Lane::Vault { "backup" } else { "sync" };
                    error.hint(format!("it was dropped; run `golem {command}` to make it again"))
                }
                Err(error) => {
                    parcel.waiting.reason = Some(error.to_string());
                    state.save_parcel(self.lease, parcel.waiting.id, &parcel)?;
                    if error.kind() == ErrorKind::Unreachable {
                        *vault = Err(error.clone());
                    }
                    held_up.push((object_type, error.clone()));
                    error
                }
            };
            delivery.obstacle = delivery.obstacle.or(is_asked.then_some(error));
        }
        state.tidy(self.lease)?;
        if let Ok(vault) = vault
            && self.lease.lane == Lane::Vault
            && delivery.obstacle.is_none()
            && self.max_spend.is_none()
        {
            match self.refill(vault) {
                Ok(bought) => delivery.topped_up = bought,
                Err(error) => self
                    .member
                    .config
                    .events
                    .notice(format!("No credit was bought to renew the backup: {error}.")),
            }
        }
        delivery.waiting = state.parcels()?.into_iter().map(|parcel| parcel.waiting).collect();
        Ok(delivery)
    }

    /// Buys credit if there is too little to renew the newest bundle, so that it outlasts the golem.
    fn refill(&self, vault: &Vault) -> Result<Option<Bought<ToppedUp>>> {
        let (state, Config { budget, clock, .. }) = (self.member.state, self.member.config);
        let bundle = state
            .stream(ObjectType::Bundle)?
            .entry
            .filter(|bundle| bundle.renew && budget.top_up > Usdc::ZERO);
        let renewal =
            bundle.and_then(|bundle| Some(vault.price(bundle.ttl?, bundle.size))).unwrap_or_default();
        if renewal == Usdc::ZERO || vault.session.credit()? >= renewal {
            return Ok(None);
        }
        let (amount, key) = (budget.top_up, Bytes32::random().to_string());
        state.spent(clock.now())?.check(budget, Purpose::Refill, amount)?;
        let count = || state.record_spending(&key, Purpose::Refill, amount, clock.now());
        vault.session.top_up(amount, &key, Some(amount), &count).map(Some)
    }

    /// `signed` is what this call has signed for so far.
    fn deliver_one(
        &self,
        vault: &mut Vault,
        parcel: &mut Parcel,
        is_asked: bool,
        signed: &Cell<Usdc>,
    ) -> Result<Uploaded> {
        let (state, Config { budget, clock, events, .. }) = (self.member.state, self.member.config);
        let purpose = match parcel.waiting.object_type {
            ObjectType::File | ObjectType::CladeBatch if is_asked && !self.unprompted => Purpose::Asked,
            ObjectType::File | ObjectType::CladeBatch => Purpose::Unasked,
            _ if self.dead => Purpose::Asked,
            ObjectType::State | ObjectType::DreamJournal if self.unprompted => Purpose::Unasked,
            ObjectType::State | ObjectType::DreamJournal => Purpose::Asked,
            _ => Purpose::Backup,
        };
        let (mut attempt, mut is_gone) = (1, false);
        let uploaded = loop {
            // A revoked golem has the old key, so nothing sealed under it may leave once we know better.
            if is_gone || (parcel.epoch < vault.keys.epoch() && !parcel.sent) {
                let author = Author { key: self.member.key, keys: &vault.keys, now: clock.now() };
                state.reseal(self.lease, &author, self.member.offline_keys()?.as_ref(), parcel, events)?;
            }
            let (key, cost) = (parcel.waiting.id.to_string(), price(vault, parcel));
            let (counted, is_agreed) = (state.counted(&key)?, Cell::new(false));
            // The server sets the price, and may have raised it since an earlier try.
            let check = || {
                vault.session.check_cap(signed.get().saturating_add(cost), self.max_spend)?;
                if self.max_spend.is_some() && self.member.config.delegation.is_none() {
                    return Ok(());
                }
                state.spent(clock.now())?.check(budget, purpose, cost.saturating_sub(counted))
            };
            // One that may have arrived is sent whatever is left, to learn that. Nothing more is signed for it then.
            let may_pay = check();
            if !parcel.sent {
                may_pay.clone()?;
            }
            // A server can take a payment and deny it, so the payment counts from when it is signed.
            let before_signing = || {
                may_pay.clone()?;
                if !is_agreed.replace(true) {
                    signed.set(signed.get().saturating_add(cost));
                }
                state.record_spending(&key, purpose, cost, clock.now())
            };
            match self.upload(vault, parcel, &before_signing) {
                Err(error) if attempt < ATTEMPTS && AGAIN.iter().any(|code| error.is(*code)) => {
                    is_gone = error.is(Code::NotFound);
                    *vault = self.member.connect()?;
                    attempt += 1;
                }
                // An earlier try arrived, so long ago that it is of no use now.
                Ok(Bought { value, .. }) if attempt < ATTEMPTS && (value.expired || value.damaged) => {
                    (is_gone, attempt) = (true, attempt + 1);
                }
                outcome => break outcome?,
            }
        };
        let key = parcel.waiting.id.to_string();
        let count_cost = || state.record_spending(&key, purpose, uploaded.cost, clock.now());
        state.acknowledge(self.lease, parcel, &uploaded.value, count_cost)?;
        Ok(uploaded)
    }

    fn upload(&self, vault: &Vault, parcel: &mut Parcel, before_signing: BeforeSigning) -> Result<Uploaded> {
        let (state, id) = (self.member.state, parcel.waiting.id);
        let path = state.parcel_path(parcel.waiting.object_type, id);
        let sha256 = self.sound_hash(id, &path)?;
        let sent_before = std::mem::replace(&mut parcel.sent, true);
        state.save_parcel(self.lease, id, parcel)?;

        let params = WriteParams { ttl: ttl(vault, parcel), renew: Some(parcel.terms.renew) };
        let request = Request::post(route(parcel.waiting.object_type)).query(&params).file(&path);
        let uploaded: Uploaded =
            match vault.session.buy(request, &id.to_string(), price(vault, parcel), before_signing) {
                // The reply may be a replay, which says nothing of the entry as it is now.
                Ok(uploaded) if sent_before => Bought { value: vault.entry(id)?, ..uploaded },
                Ok(uploaded) => uploaded,
                // It arrived so long ago that the server has forgotten the key.
                Err(error) if error.is(Code::EntryExists) || error.is(Code::IdempotencyConflict) => Bought {
                    value: vault.entry(id)?,
                    cost: price(vault, parcel),
                    play_money: vault.session.uses_play_money(),
                },
                Err(error) => {
                    // A refusal comes after the server has looked for the key, so it does not have the object.
                    parcel.sent = error.code().is_none() || error.kind() == ErrorKind::Unreachable;
                    return Err(error);
                }
            };
        if (uploaded.value.id, uploaded.value.sha256) != (id, sha256) {
            return Err(Error::new(
                ErrorKind::Untrusted,
                format!("Styx acknowledged other bytes than those of {id}"),
            ));
        }
        Ok(uploaded)
    }

    /// The hash of a parcel's file, if the disk has kept it whole.
    fn sound_hash(&self, id: ObjectId, path: &Path) -> Result<Bytes32> {
        let lost =
            |why: &dyn std::fmt::Display| Error::damaged(format!("the queued upload {id} is damaged: {why}"));
        let mut file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(lost(&"its file is missing"));
            }
            file => file.at(path)?,
        };
        let mut check = SignatureCheck::default();
        io::copy(&mut file, &mut check).at(path)?;
        check.verify(self.member.key.address().into()).map_err(|_| lost(&"its file has changed"))?;
        Ok(check.sha256())
    }
}

pub(super) fn route(object_type: ObjectType) -> &'static str {
    match object_type {
        ObjectType::Delta => "/deltas",
        ObjectType::CladeBatch => "/clade/log",
        _ => "/entries",
    }
}

fn ttl(vault: &Vault, parcel: &Parcel) -> Option<Ttl> {
    let charges = vault.session.info.payments != PaymentMode::Free;
    parcel.terms.ttl.or(charges.then_some(parcel.terms.default_ttl))
}

pub fn price(vault: &Vault, parcel: &Parcel) -> Usdc {
    let prices = vault.session.info.vault_prices.of(parcel.waiting.object_type);
    ttl(vault, parcel).map_or(Usdc::ZERO, |ttl| prices.price(ttl, parcel.waiting.size))
}
