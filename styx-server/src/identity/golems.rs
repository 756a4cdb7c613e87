//! Enrolling and revoking golems.

use anyhow::Result;
use shared_proto::{
    api::{Code, Enrol, GolemInfo, Revoke},
    ids::{Address, GolemId, HexBytes, OwnerId},
    limits::MAX_EPOCHS,
    money::Usdc,
    roster::{Roster, RosterError},
    sealed::Header,
    signed::{Signed, Succession},
    time::Timestamp,
};
use std::collections::BTreeMap;

use super::{Caller, Identity, Owner, accounts, caller::Refusal};
use crate::{
    backends::db::{Db, Json, Target, Tx, sql},
    http::{ApiError, ApiResult},
    ledger::allowance,
};

/// The key of every epoch, and room for what surrounds them.
const MAX_ENVELOPE_BYTES: usize = 32 * MAX_EPOCHS as usize + 256;

pub(super) fn check_envelope(envelope: &HexBytes) -> ApiResult<()> {
    if (1..=MAX_ENVELOPE_BYTES).contains(&envelope.0.len()) {
        return Ok(());
    }
    Err(ApiError::invalid(format!("an envelope has 1 to {MAX_ENVELOPE_BYTES} bytes")))
}

/// The offered roster must be exactly what the change makes of the current one.
pub(super) fn check_change(expected: Result<Roster, RosterError>, offered: &Roster) -> ApiResult<()> {
    let why = match expected {
        Ok(expected) if expected == *offered => return Ok(()),
        Ok(_) => "the roster is not the current one with just this change; fetch it and sign again".into(),
        Err(refusal) => refusal.to_string(),
    };
    Err(ApiError::new(Code::RosterConflict, why))
}

/// Gives each golem that stays in `roster` its new envelope.
pub(super) async fn replace_envelopes(
    tx: &mut Tx,
    roster: &Roster,
    envelopes: BTreeMap<GolemId, HexBytes>,
) -> ApiResult<()> {
    let staying = || roster.active().map(|member| member.golem);
    if staying().count() != envelopes.len() || !staying().all(|golem| envelopes.contains_key(&golem)) {
        return Err(ApiError::invalid("there must be one envelope for each golem that stays, and no other"));
    }
    for (member, envelope) in envelopes {
        check_envelope(&envelope)?;
        let update = sql("UPDATE golems SET envelope = $3 WHERE owner = $1 AND golem = $2");
        update.bind(roster.owner).bind(member).bind(envelope.0).run(tx).await?;
    }
    Ok(())
}

pub(super) fn no_such_golem(golem: GolemId) -> ApiError {
    ApiError::not_found(format!("golem {golem}"))
}

impl Identity {
    /// Repeating the request changes nothing.
    pub(super) async fn enrol(&self, owner: &Owner, request: Enrol) -> ApiResult<GolemInfo> {
        let Enrol { grant, roster, envelope, allowance, suspended } = request;
        check_envelope(&envelope)?;
        let golem = grant.message.golem().map_err(ApiError::invalid)?;
        let account = accounts::get(&self.db, owner.caller()).await?;
        let root_signer = account.charter.message.root_signer;
        let holder = self.check_grant(&account, &grant, suspended).await?;
        if [owner.id().address(), account.wallet, root_signer].contains(&golem.address()) {
            return Err(ApiError::invalid("a golem needs a key of its own, not its owner's"));
        }
        let offered = roster.verified(owner.id(), root_signer).map_err(ApiError::invalid)?;

        let mut tx = self.db.begin_for(owner.id()).await?;
        let current = accounts::get(&mut tx, owner.caller()).await?.roster.message;
        if current != *offered {
            check_change(current.enrolling(&grant.message), offered)?;
            sql("INSERT INTO golems (owner, golem, name, place, signed_grant, envelope, enrolled_at, agent,
                     agent_holder, suspended)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)")
            .bind(owner.id())
            .bind(golem)
            .bind(grant.message.name.clone())
            .bind(current.members.len() as u64)
            .bind(Json(grant.clone()))
            .bind(envelope.0)
            .bind(self.clock.now())
            .bind(grant.message.agent.map(Json))
            .bind(holder)
            .bind(suspended)
            .run(&mut tx)
            .await?;
            owner.caller().deed(self.clock.now()).record(&mut tx, "golem_enrolled", golem).await?;
            let monthly = allowance.unwrap_or(allowance::DEFAULT);
            allowance::set(&mut tx, (owner.id(), golem), monthly, owner.caller().is_wallet()).await?;
            accounts::replace_roster(&mut tx, owner, roster).await?;
        }
        tx.commit().await?;
        self.golem(owner.caller(), golem).await
    }

    /// Starts a new epoch without `golem`. Repeating the request changes nothing.
    pub(super) async fn revoke(
        &self,
        owner: &Owner,
        golem: GolemId,
        request: Revoke,
    ) -> ApiResult<GolemInfo> {
        let Revoke { roster, envelopes } = request;
        let mut tx = self.db.begin_for(owner.id()).await?;
        let account = accounts::get(&mut tx, owner.caller()).await?;
        let current = &account.roster.message;
        let already_revoked = !current.member(golem).ok_or_else(|| no_such_golem(golem))?.is_active();
        let offered =
            roster.verified(owner.id(), account.charter.message.root_signer).map_err(ApiError::invalid)?;
        if !(already_revoked && current == offered) {
            let added = offered.fingerprints.get(current.fingerprints.len()..).unwrap_or_default();
            check_change(current.revoking(golem, added), offered)?;
            replace_envelopes(&mut tx, offered, envelopes).await?;
            let update =
                sql("UPDATE golems SET envelope = NULL, revoked_at = $3 WHERE owner = $1 AND golem = $2");
            update.bind(owner.id()).bind(golem).bind(self.clock.now()).run(&mut tx).await?;
            owner.caller().deed(self.clock.now()).record(&mut tx, "golem_revoked", golem).await?;
            accounts::replace_roster(&mut tx, owner, roster).await?;
        }
        tx.commit().await?;
        self.golem(owner.caller(), golem).await
    }

    pub(super) async fn set_allowance(
        &self,
        owner: &Owner,
        golem: GolemId,
        monthly: Usdc,
    ) -> ApiResult<GolemInfo> {
        let info = self.golem(owner.caller(), golem).await?;
        let mut tx = self.db.begin_for(owner.id()).await?;
        allowance::set(&mut tx, (owner.id(), golem), monthly, owner.caller().is_wallet()).await?;
        owner
            .caller()
            .deed(self.clock.now())
            .record(&mut tx, "allowance_set", format!("{golem}: {monthly} USDC"))
            .await?;
        tx.commit().await?;
        Ok(GolemInfo { allowance: monthly, ..info })
    }

    pub(super) async fn golem(&self, caller: &Caller, golem: GolemId) -> ApiResult<GolemInfo> {
        self.golems(caller)
            .await?
            .into_iter()
            .find(|info| info.id == golem)
            .ok_or_else(|| no_such_golem(golem))
    }

    pub(super) async fn golems(&self, caller: &Caller) -> Result<Vec<GolemInfo>> {
        let select = sql("SELECT golem, name, agent, enrolled_at, last_seen_at, died_at, revoked_at
                          FROM golems WHERE owner = $1 ORDER BY place");
        let rows = select.bind(caller.owner()).all(&self.db).await?;
        let allowances = allowance::all(&self.db, caller.owner(), self.clock.now()).await?;
        rows.iter()
            .map(|row| {
                let id = row.get("golem")?;
                let allowance = allowances.get(&id).copied().unwrap_or_default();
                Ok(GolemInfo {
                    id,
                    name: row.get("name")?,
                    agent: row.maybe("agent")?.map(|Json(agent)| agent),
                    enrolled_at: row.get("enrolled_at")?,
                    last_seen_at: row.maybe("last_seen_at")?,
                    died_at: row.maybe("died_at")?,
                    revoked_at: row.maybe("revoked_at")?,
                    allowance: allowance.monthly,
                    spent_this_month: allowance.spent,
                })
            })
            .collect()
    }
}

/// Refuses an object unless its author is still a member, and sealed it under the owner's current key.
pub async fn check_writer(on: impl Into<Target<'_>>, header: &Header) -> ApiResult<()> {
    let select = sql("SELECT o.epoch, o.fingerprint FROM owners o JOIN golems g ON g.owner = o.owner
                      WHERE o.owner = $1 AND g.golem = $2 AND g.revoked_at IS NULL");
    let row = select.bind(header.owner).bind(header.golem).optional(on).await?.ok_or(Refusal::Revoked)?;
    let epoch: u32 = row.get("epoch")?;
    if header.epoch < epoch {
        let detail = format!(
            "the object is sealed under epoch {}; fetch epoch {epoch}'s key and reseal it",
            header.epoch
        );
        return Err(ApiError::new(Code::StaleEpoch, detail));
    }
    if header.epoch > epoch || header.fingerprint != row.get("fingerprint")? {
        let detail = "the object is sealed under a key that is not this owner's: the fingerprints differ";
        return Err(ApiError::new(Code::WrongKey, detail));
    }
    Ok(())
}

/// Refuses a golem that has been revoked, or erased, since its request began.
pub async fn check_member(tx: &mut Tx, owner: OwnerId, golem: GolemId) -> ApiResult<()> {
    let select = sql("SELECT golem FROM golems WHERE owner = $1 AND golem = $2 AND revoked_at IS NULL");
    select.bind(owner).bind(golem).optional(tx).await?.map(drop).ok_or(Refusal::Revoked.into())
}

/// Whether the roster knows the object's author and key, and the author could have had that key.
pub async fn knows_author(on: impl Into<Target<'_>>, header: &Header) -> Result<bool> {
    let select = sql("SELECT roster FROM owners WHERE owner = $1").bind(header.owner);
    let Some(row) = select.optional(on).await? else { return Ok(false) };
    let roster = row.get::<Json<Signed<Roster>>>("roster")?.0.message;
    Ok(roster.fingerprint(header.epoch) == Some(header.fingerprint)
        && roster.member(header.golem).is_some_and(|author| author.could_write_in(header.epoch)))
}

/// Notes that the author of this testament has died.
pub async fn record_death(tx: &mut Tx, testament: &Header, now: Timestamp) -> Result<()> {
    let update = sql("UPDATE golems SET died_at = $3 WHERE owner = $1 AND golem = $2 AND died_at IS NULL");
    update.bind(testament.owner).bind(testament.golem).bind(now).run(tx).await.map(drop)
}

/// Whether the address is the owner's own, its wallet's, its root signer's or one of its golems'.
pub async fn is_owners_key(tx: &mut Tx, owner: OwnerId, address: Address) -> Result<bool> {
    let select = sql("SELECT owner FROM golems WHERE owner = $1 AND golem = $2
         UNION ALL SELECT owner FROM owners WHERE owner = $1 AND root_signer = $2
         UNION ALL SELECT owner FROM moved_owners WHERE owner = $1 AND wallet = $2");
    Ok(owner.address() == address || select.bind(owner).bind(address).optional(tx).await?.is_some())
}

pub async fn died_at(db: &Db, owner: OwnerId, golem: GolemId) -> Result<Option<Timestamp>> {
    let select = sql("SELECT died_at FROM golems WHERE owner = $1 AND golem = $2");
    select.bind(owner).bind(golem).optional(db).await?.map_or(Ok(None), |row| row.maybe("died_at"))
}

/// Every address that is known to be the owner's, and the names of its golems.
pub async fn addresses_and_names(db: &Db, owner: OwnerId) -> Result<(Vec<Address>, Vec<String>)> {
    let select = sql("SELECT golem AS address, name FROM golems WHERE owner = $1
         UNION ALL SELECT root_signer, NULL FROM owners WHERE owner = $1
         UNION ALL SELECT wallet, NULL FROM moved_owners WHERE owner = $1");
    let (mut addresses, mut names) = (vec![owner.address()], Vec::new());
    for row in select.bind(owner).all(db).await? {
        addresses.push(row.get("address")?);
        names.extend(row.maybe::<String>("name")?);
    }
    if let Some(row) = sql("SELECT successions FROM owners WHERE owner = $1").bind(owner).optional(db).await?
    {
        let Json::<Vec<Signed<Succession>>>(successions) = row.get("successions")?;
        addresses.extend(successions.iter().map(|succession| succession.message.wallet));
    }
    Ok((addresses, names))
}
