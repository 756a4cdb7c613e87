//! Sharing a reader's fee among the lineages that answered, and paying each what it is due.
//!
//! A share is due to a hash, not to an owner, until that owner collects it. So no row says whose entry was read.

use std::{collections::BTreeSet, time::Duration};

use anyhow::Result;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use shared_proto::{
    ids::{Bytes32, LineageHash, OwnerId},
    market::commission,
    money::Usdc,
    time::Timestamp,
};

use super::{Lethe, lineages};
use crate::{
    backends::db::{Json, Tx, sql},
    http::ApiResult,
    jobs::{self, Next},
    ledger::{self, Posting, Pot},
    payments::{Work, has_standing, json_reply},
};

pub const SHARE_JOB: &str = "lethe_share";

/// About as long as a payment takes to be confirmed.
const CONFIRMATION_WAIT: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub(super) id: Bytes32,
    pub(super) price: Usdc,
    pub(super) lineages: BTreeSet<LineageHash>,
    /// The shares wait until the reader's payments are confirmed, since they can be withdrawn.
    pub(super) waits: bool,
}

/// `amount` divides evenly among them.
async fn share(tx: &mut Tx, lineages: &BTreeSet<LineageHash>, amount: Usdc) -> Result<()> {
    for lineage in lineages {
        let credit = sql("INSERT INTO lethe_lineages (lineage, due) VALUES ($1, $2)
             ON CONFLICT (lineage) DO UPDATE SET due = lethe_lineages.due + $2");
        credit.bind(*lineage).bind(amount.micros() / lineages.len() as u64).run(tx).await?;
    }
    Ok(())
}

/// Makes some of what the commons holds the operator's.
pub async fn keep(tx: &mut Tx, reader: OwnerId, amount: Usdc, reference: &str, at: Timestamp) -> Result<()> {
    ledger::keep(
        tx,
        "lethe_commission",
        Pot::Commons,
        &Posting { owner: reader, golem: None, amount, reference, at },
    )
    .await
}

#[async_trait]
impl Work for Reading {
    fn reference(&self) -> String {
        self.id.to_string()
    }

    fn pot(&self) -> Pot {
        Pot::Commons
    }

    /// The operator has the commission, what does not divide, and all of a query that found nothing.
    async fn apply(&self, tx: &mut Tx, reader: OwnerId, at: Timestamp) -> ApiResult<String> {
        let (net, count) = (self.price.saturating_sub(commission(self.price)), self.lineages.len() as u64);
        let shared = Usdc::from_micros(net.micros().checked_div(count).unwrap_or(0) * count);
        if self.waits && shared > Usdc::ZERO {
            let insert = sql(
                "INSERT INTO lethe_shares (id, reader, lineages, amount, at) VALUES ($1, $2, $3, $4, $5)",
            );
            insert
                .bind(self.id)
                .bind(reader)
                .bind(Json(self.lineages.clone()))
                .bind(shared)
                .bind(at)
                .run(tx)
                .await?;
            jobs::start(tx, SHARE_JOB, &reader.to_string(), at).await?;
        } else if shared > Usdc::ZERO {
            share(tx, &self.lineages, shared).await?;
        }
        keep(tx, reader, self.price.saturating_sub(shared), &self.reference(), at).await?;
        json_reply(&at)
    }
}

/// Makes what is due to a lineage its owner's credit. `tx` holds that owner's turn.
pub async fn pay_out(tx: &mut Tx, owner: OwnerId, hash: LineageHash, at: Timestamp) -> Result<Usdc> {
    if lineages::find(&mut *tx, hash).await?.due == Usdc::ZERO {
        return Ok(Usdc::ZERO);
    }
    let mut lineage = lineages::lock(tx, hash).await?;
    let amount = std::mem::take(&mut lineage.due);
    lineage.save(tx).await?;
    ledger::pay_from(
        tx,
        "lethe_income",
        Pot::Commons,
        &Posting { owner, golem: None, amount, reference: "lethe", at },
    )
    .await?;
    Ok(amount)
}

impl Lethe {
    /// Hands on a reader's oldest waiting shares. If it has caused the operator a loss, they go towards that.
    pub(super) async fn share_out(&self, reader: OwnerId) -> Result<Next> {
        let mut tx = self.db.begin_for(reader).await?;
        let oldest = sql("SELECT * FROM lethe_shares WHERE reader = $1 ORDER BY at LIMIT 1").bind(reader);
        let Some(row) = oldest.optional(&mut tx).await? else { return Ok(Next::Done) };
        if has_standing(&mut tx, reader, "unconfirmed", row.get("at")?).await? {
            return Ok(Next::Again(CONFIRMATION_WAIT));
        }
        let (id, amount): (String, _) = (row.get("id")?, row.get("amount")?);
        if ledger::debt(&mut tx, reader).await? > Usdc::ZERO {
            keep(&mut tx, reader, amount, &id, self.clock.now()).await?;
        } else {
            share(&mut tx, &row.get::<Json<_>>("lineages")?.0, amount).await?;
        }
        sql("DELETE FROM lethe_shares WHERE id = $1").bind(id).run(&mut tx).await?;
        tx.commit().await.map(|()| Next::Again(Duration::ZERO))
    }

    pub(super) async fn collect(&self, owner: OwnerId) -> Result<Usdc> {
        let hash = self.keys().await?.lineage(owner);
        let mut tx = self.db.begin_for(owner).await?;
        let amount = pay_out(&mut tx, owner, hash, self.clock.now()).await?;
        tx.commit().await.map(|()| amount)
    }
}
