//! A seller's stake on its quality.

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Bond, Code, Purchase},
    ids::{Bytes32, OwnerId},
    market::{ESCROW_FROM, MAX_PRICE},
    money::Usdc,
    time::Timestamp,
};

use super::Market;
use crate::{
    backends::{
        db::{Db, Target, Tx, sql},
        meta,
    },
    http::{ApiError, ApiResult},
    identity::{self, Caller},
    jobs::{self, Next},
    ledger::{self, Posting, Pot},
    payments::{Ask, Order, Price, Reply, Work, json_reply},
};

pub const BOND_JOB: &str = "return_bond";
/// In percent of what is left: what the first upheld dispute takes, the second, the third, and each later one.
const SLASHES: [u64; 4] = [10, 25, 50, 100];
/// A buyer may have seen the bond just before it was released, so it backs the sales of this long after too.
const NOTICE: Duration = Duration::from_secs(3_600);

pub async fn find(on: impl Into<Target<'_>>, owner: OwnerId) -> Result<Bond> {
    let row = sql("SELECT amount, strikes, released_at FROM bonds WHERE owner = $1")
        .bind(owner)
        .optional(on)
        .await?;
    let Some(row) = row else { return Ok(Bond::default()) };
    Ok(Bond {
        amount: row.get("amount")?,
        strikes: row.get("strikes")?,
        released_at: row.maybe("released_at")?,
    })
}

async fn lock(tx: &mut Tx, owner: OwnerId) -> Result<Bond> {
    sql("UPDATE bonds SET amount = amount WHERE owner = $1").bind(owner).run(tx).await?;
    find(tx, owner).await
}

/// What backs a sale that is made now.
pub async fn staked(db: &Db, owner: OwnerId) -> Result<Usdc> {
    find(db, owner).await.map(|bond| if bond.released_at.is_some() { Usdc::ZERO } else { bond.amount })
}

/// What it takes goes to the operator, so that neither a buyer nor an arbiter gains by a false dispute.
pub async fn slash(tx: &mut Tx, purchase: &Purchase, at: Timestamp) -> Result<Usdc> {
    let Bond { amount, strikes, .. } = lock(tx, purchase.seller).await?;
    if amount == Usdc::ZERO {
        return Ok(amount);
    }
    let amount =
        Usdc::from_micros(amount.micros() * SLASHES[(strikes as usize).min(SLASHES.len() - 1)] / 100);
    sql("UPDATE bonds SET amount = amount - $2, strikes = strikes + 1 WHERE owner = $1")
        .bind(purchase.seller)
        .bind(amount)
        .run(tx)
        .await?;
    let posting =
        Posting { owner: purchase.seller, golem: None, amount, reference: &purchase.id.to_string(), at };
    ledger::keep(tx, "slash", Pot::Bonds, &posting).await.map(|()| amount)
}

/// Both the order and its work, since there is nothing to stage.
#[derive(Clone, Serialize, Deserialize)]
pub struct Staking {
    amount: Usdc,
}

#[async_trait]
impl Order for Staking {
    type Work = Self;
    const KIND: &'static str = "bond";
    const DESCRIPTION: &'static str = "A seller's quality bond in the Styx marketplace";

    fn prices(&self) -> Vec<Price> {
        Price::only(self.amount)
    }

    async fn stage(&mut self, _choice: usize) -> ApiResult<Self> {
        Ok(self.clone())
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        Ok(Bytes32::sha256(json_reply(self)?))
    }
}

#[async_trait]
impl Work for Staking {
    fn reference(&self) -> String {
        Self::KIND.into()
    }

    fn pot(&self) -> Pot {
        Pot::Bonds
    }

    /// Adding to a bond that was released stakes all of it again.
    async fn apply(&self, tx: &mut Tx, owner: OwnerId, _now: Timestamp) -> ApiResult<String> {
        let upsert = sql("INSERT INTO bonds (owner, amount) VALUES ($1, $2)
             ON CONFLICT (owner) DO UPDATE SET amount = bonds.amount + $2, released_at = NULL");
        upsert.bind(owner).bind(self.amount).run(tx).await?;
        json_reply(&find(tx, owner).await?)
    }
}

/// Starts giving the bond back, unless that has begun. `tx` holds the owner's turn.
pub async fn release(tx: &mut Tx, owner: OwnerId, now: Timestamp) -> Result<()> {
    let update =
        sql("UPDATE bonds SET released_at = $2 WHERE owner = $1 AND amount > 0 AND released_at IS NULL");
    if update.bind(owner).bind(now).run(tx).await? == 1 {
        jobs::push(tx, BOND_JOB, &owner.to_string(), now + NOTICE).await?;
    }
    Ok(())
}

impl Market {
    pub(super) async fn post_bond(&self, seller: &Caller, amount: Usdc, ask: Ask) -> ApiResult<Reply> {
        self.check_open()?;
        if !(ESCROW_FROM..=MAX_PRICE).contains(&amount) {
            return Err(ApiError::invalid(format!(
                "a bond is added to by {ESCROW_FROM} to {MAX_PRICE} USDC at a time"
            )));
        }
        if !identity::has_account(&self.db, seller.owner()).await? {
            return Err(ApiError::new(Code::Forbidden, "a seller needs an account; open one first"));
        }
        self.vault.gate.run(Staking { amount }, ask).await
    }

    pub(super) async fn release_bond(&self, seller: &Caller) -> Result<Bond> {
        let mut tx = self.db.begin_for(seller.owner()).await?;
        release(&mut tx, seller.owner(), self.clock.now()).await?;
        let bond = find(&mut tx, seller.owner()).await?;
        tx.commit().await.map(|()| bond)
    }

    pub async fn run_bond_job(&self, key: &str) -> Result<Next> {
        if meta::hold(&self.db).await?.is_some() {
            return Ok(Next::Again(meta::HOLD_WAIT));
        }
        let (owner, at) = (key.parse()?, self.clock.now());
        let mut tx = self.db.begin_for(owner).await?;
        let Bond { amount, released_at: Some(released_at), .. } = lock(&mut tx, owner).await? else {
            return Ok(Next::Done);
        };
        let backed = sql(
            "SELECT id FROM purchases WHERE seller = $1 AND closed_at IS NULL AND created_at < $2 AND price >= $3 LIMIT 1",
        );
        let backed =
            backed.bind(owner).bind(released_at + NOTICE).bind(ESCROW_FROM).optional(&mut tx).await?;
        if at < released_at + NOTICE || backed.is_some() {
            return Ok(Next::Again(NOTICE));
        }
        sql("UPDATE bonds SET amount = 0, released_at = NULL WHERE owner = $1")
            .bind(owner)
            .run(&mut tx)
            .await?;
        if amount > Usdc::ZERO {
            let posting = Posting { owner, golem: None, amount, reference: Staking::KIND, at };
            ledger::pay_from(&mut tx, "bond_return", Pot::Bonds, &posting).await?;
        }
        tx.commit().await.map(|()| Next::Done)
    }
}
