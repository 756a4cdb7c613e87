//! Accounts: who may open one, and the roster that each keeps.

use std::time::Duration;

use anyhow::Result;
use shared_proto::{
    api::{Account, Code, ErasedKeys, OpenAccount, Role},
    ids::{Bytes32, HexBytes, OwnerId},
    limits::{MAX_EPOCHS, MAX_GOLEMS},
    roster::Roster,
    signed::{Charter, Signed},
    time::days,
};

use super::{Caller, Identity, Owner, new_secret, wallets};
use crate::{
    backends::db::{Json, Target, Tx, sql},
    config::Admission,
    http::{ApiError, ApiResult},
};

const INVITATION_LIFE: Duration = days(7);

impl Identity {
    /// Opening the same account again changes nothing.
    pub(super) async fn open_account(&self, owner: &Owner, request: OpenAccount) -> ApiResult<Account> {
        let OpenAccount { charter, roster, invitation } = request;
        let wallet = owner.caller().address();
        if charter.message.owner != owner.id()
            || !self.is_signed_by(wallet, &charter.message, &charter.signature).await?
        {
            return Err(ApiError::invalid(
                "the charter must be for, and signed by, the wallet that signed in",
            ));
        }
        let first = roster.verified(owner.id(), charter.message.root_signer).map_err(ApiError::invalid)?;
        if !first.members.is_empty() {
            return Err(ApiError::invalid(
                "an account opens with no golems in its roster; enrol them afterwards",
            ));
        }

        let mut tx = self.db.begin_for(owner.id()).await?;
        check_wallet(&mut tx, owner).await?;
        match find(&mut tx, owner.caller()).await? {
            Some(account) if account.charter.message == charter.message => return Ok(account),
            Some(_) => {
                return Err(ApiError::new(
                    Code::AccountExists,
                    "this wallet has an account under another root",
                ));
            }
            None => self.admit(&mut tx, owner.id(), invitation.as_deref()).await?,
        }
        if erased_keys(&mut tx, owner.id())
            .await?
            .is_some_and(|keys| charter.message.root_generation < keys.root_generation)
        {
            return Err(ApiError::invalid(
                "a rekey has retired this root; use the generation that the sign-in gave",
            ));
        }
        sql("DELETE FROM erased_owners WHERE owner = $1").bind(owner.id()).run(&mut tx).await?;
        let insert =
            sql("INSERT INTO owners (owner, root_signer, charter, roster, epoch, fingerprint, created_at)
                          VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING")
            .bind(owner.id())
            .bind(charter.message.root_signer)
            .bind(Json(charter.clone()))
            .bind(Json(roster.clone()))
            .bind(first.epoch())
            .bind(first.fingerprint(first.epoch()))
            .bind(self.clock.now());
        if insert.run(&mut tx).await? == 0 {
            return Err(ApiError::new(Code::AccountExists, "another wallet has an account under this root"));
        }
        owner.caller().deed(self.clock.now()).record(&mut tx, "account_opened", wallet).await?;
        tx.commit().await?;
        Ok(Account { wallet, charter, successions: Vec::new(), heritage: None, roster, envelope: None })
    }

    async fn admit(&self, tx: &mut Tx, owner: OwnerId, invitation: Option<&str>) -> ApiResult<()> {
        if !matches!(&*self.admission, Admission::Listed(owners) if !owners.contains(&owner)) {
            return Ok(());
        }
        let refuse =
            |why: &str| Err(ApiError::new(Code::NotInvited, format!("this server is private, and {why}")));
        let Some(code) = invitation else {
            return refuse(&format!("does not list {owner}; ask its operator for an invitation"));
        };
        let redeem = sql("DELETE FROM invitations WHERE code_hash = $1 AND expires_at > $2");
        if redeem.bind(Bytes32::sha256(code.trim())).bind(self.clock.now()).run(tx).await? == 0 {
            return refuse("the invitation is mistyped, used or expired");
        }
        Ok(())
    }

    /// A code that lets one owner join, within a week.
    pub async fn invite(&self) -> Result<String> {
        let code = new_secret("styxinvite");
        let insert = sql("INSERT INTO invitations (code_hash, expires_at) VALUES ($1, $2)");
        self.db.write(insert.bind(Bytes32::sha256(&code)).bind(self.clock.now() + INVITATION_LIFE)).await?;
        Ok(code)
    }
}

async fn find(on: impl Into<Target<'_>>, caller: &Caller) -> Result<Option<Account>> {
    // One statement, so that the envelope and the roster are of the same epoch.
    let select = sql("SELECT COALESCE(m.wallet, o.owner) AS wallet, o.charter, o.successions, o.heritage, o.roster, g.envelope
         FROM owners o LEFT JOIN moved_owners m ON m.owner = o.owner
         LEFT JOIN golems g ON g.owner = o.owner AND g.golem = $2 WHERE o.owner = $1");
    let Some(row) = select.bind(caller.owner()).bind(caller.golem()).optional(on).await? else {
        return Ok(None);
    };
    Ok(Some(Account {
        wallet: row.get("wallet")?,
        successions: row.get::<Json<_>>("successions")?.0,
        heritage: row.maybe("heritage")?.map(HexBytes).filter(|_| caller.golem().is_none()),
        charter: row.get::<Json<_>>("charter")?.0,
        roster: row.get::<Json<_>>("roster")?.0,
        envelope: row.maybe("envelope")?.map(HexBytes),
    }))
}

pub(super) async fn get(on: impl Into<Target<'_>>, caller: &Caller) -> ApiResult<Account> {
    find(on, caller).await?.ok_or_else(|| ApiError::not_found(format!("account for {}", caller.owner())))
}

pub(super) async fn replace_roster(tx: &mut Tx, owner: &Owner, roster: Signed<Roster>) -> ApiResult<()> {
    let epoch = roster.message.epoch();
    // The rest is kept for the wallet, so that a leaked code cannot leave it no room to rekey and revoke.
    if owner.caller().role != Role::Owner
        && (epoch > MAX_EPOCHS / 4 || roster.message.members.len() > MAX_GOLEMS / 2)
    {
        let why = format!(
            "past {} epochs or {} golems, only the owner's wallet changes the roster",
            MAX_EPOCHS / 4,
            MAX_GOLEMS / 2
        );
        return Err(ApiError::new(Code::Forbidden, why));
    }
    let update = sql("UPDATE owners SET epoch = $2, fingerprint = $3, roster = $4 WHERE owner = $1");
    let update =
        update.bind(owner.id()).bind(epoch).bind(roster.message.fingerprint(epoch)).bind(Json(roster));
    Ok(update.run(tx).await.map(drop)?)
}

pub async fn has_account(on: impl Into<Target<'_>>, owner: OwnerId) -> Result<bool> {
    Ok(sql("SELECT epoch FROM owners WHERE owner = $1").bind(owner).optional(on).await?.is_some())
}

/// Refuses a caller whose wallet a rekey has replaced since its request began.
pub async fn check_wallet(tx: &mut Tx, owner: &Owner) -> ApiResult<()> {
    if wallets::owner_of(tx, owner.caller().address()).await? == Some(owner.id()) {
        return Ok(());
    }
    Err(ApiError::new(Code::Unauthenticated, "a rekey has just moved this account; sign in again"))
}

/// Forgets an account whose entries are gone, and gives its number of golems. `None` if there is no account.
pub async fn erase(tx: &mut Tx, owner: OwnerId) -> Result<Option<u64>> {
    let account =
        sql("SELECT charter, roster FROM owners WHERE owner = $1").bind(owner).optional(&mut *tx).await?;
    let Some(account) = account else { return Ok(None) };
    let (Json::<Signed<Charter>>(charter), Json::<Signed<Roster>>(roster)) =
        (account.get("charter")?, account.get("roster")?);
    let keys = ErasedKeys {
        root_generation: charter.message.root_generation,
        epoch: roster.message.epoch(),
        version: roster.message.version,
    };
    sql("INSERT INTO erased_owners (owner, keys) VALUES ($1, $2)")
        .bind(owner)
        .bind(Json(keys))
        .run(tx)
        .await?;
    sql("DELETE FROM sessions WHERE owner = $1").bind(owner).run(tx).await?;
    sql("DELETE FROM allowances WHERE owner = $1").bind(owner).run(tx).await?;
    let golems = sql("DELETE FROM golems WHERE owner = $1").bind(owner).run(tx).await?;
    sql("DELETE FROM owners WHERE owner = $1").bind(owner).run(tx).await.map(|_| Some(golems))
}

pub(super) async fn erased_keys(on: impl Into<Target<'_>>, owner: OwnerId) -> Result<Option<ErasedKeys>> {
    let row = sql("SELECT keys FROM erased_owners WHERE owner = $1").bind(owner).optional(on).await?;
    row.map(|row| row.get("keys").map(|Json(keys)| keys)).transpose()
}
