//! How much of its owner's credit a golem may spend in a UTC month.

use std::collections::HashMap;

use anyhow::Result;
use shared_proto::{
    ids::{GolemId, OwnerId},
    money::Usdc,
    time::Timestamp,
};

use crate::backends::db::{Db, Row, Tx, sql};

/// A golem's own default budgets together: 10 USDC unasked, and 5 for backups.
pub const DEFAULT: Usdc = Usdc::from_micros(15_000_000);

#[derive(Clone, Copy, Default)]
pub struct Allowance {
    pub monthly: Usdc,
    pub spent: Usdc,
}

impl Allowance {
    fn read(row: &Row, now: Timestamp) -> Result<Self> {
        let this_month = row.get::<String>("month")? == now.month();
        Ok(Self {
            monthly: row.get("monthly")?,
            spent: if this_month { row.get("spent")? } else { Usdc::ZERO },
        })
    }
}

pub async fn set(
    tx: &mut Tx,
    (owner, golem): (OwnerId, GolemId),
    monthly: Usdc,
    by_wallet: bool,
) -> Result<()> {
    let upsert = sql("INSERT INTO allowances (owner, golem, monthly, by_wallet) VALUES ($1, $2, $3, $4)
                      ON CONFLICT (owner, golem) DO UPDATE SET monthly = $3, by_wallet = $4");
    upsert.bind(owner).bind(golem).bind(monthly).bind(by_wallet).run(tx).await.map(drop)
}

/// Whether the owner's wallet set it, and not the recovery code.
pub async fn is_by_wallet(db: &Db, owner: OwnerId, golem: GolemId) -> Result<bool> {
    let select = sql("SELECT by_wallet FROM allowances WHERE owner = $1 AND golem = $2");
    select.bind(owner).bind(golem).one(db).await?.get("by_wallet")
}

pub async fn left(db: &Db, owner: OwnerId, golem: GolemId, now: Timestamp) -> Result<Usdc> {
    let select = sql("SELECT monthly, month, spent FROM allowances WHERE owner = $1 AND golem = $2");
    let allowance = Allowance::read(&select.bind(owner).bind(golem).one(db).await?, now)?;
    Ok(allowance.monthly.saturating_sub(allowance.spent))
}

pub async fn all(db: &Db, owner: OwnerId, now: Timestamp) -> Result<HashMap<GolemId, Allowance>> {
    let rows = sql("SELECT golem, monthly, month, spent FROM allowances WHERE owner = $1")
        .bind(owner)
        .all(db)
        .await?;
    rows.iter().map(|row| Ok((row.get("golem")?, Allowance::read(row, now)?))).collect()
}

/// `false`, and no change, if `amount` is more than is left.
pub async fn spend(
    tx: &mut Tx,
    owner: OwnerId,
    golem: GolemId,
    amount: Usdc,
    now: Timestamp,
) -> Result<bool> {
    let update = sql("UPDATE allowances SET spent = CASE WHEN month = $3 THEN spent ELSE 0 END + $4, month = $3
                      WHERE owner = $1 AND golem = $2 AND CASE WHEN month = $3 THEN spent ELSE 0 END + $4 <= monthly");
    Ok(update.bind(owner).bind(golem).bind(now.month()).bind(amount).run(tx).await? == 1)
}
