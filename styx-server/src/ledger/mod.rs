//! The books: double-entry and append-only.
//!
//! Money enters from `treasury` into an owner's `credit:…`, and leaves it for `revenue`. A payment made with
//! a request takes both steps at once, so money for work that cannot be done is simply left as credit.
//! A withdrawal waits in `payouts` until the chain has confirmed it, a sale in `escrow`, and a seller's stake in `bonds`.

pub mod allowance;
mod audit;
pub mod fees;
pub mod statement;

pub use audit::{Totals, all_credit, audit, totals};

use anyhow::{Result, ensure};
use shared_proto::{
    ids::{GolemId, OwnerId},
    money::Usdc,
    time::Timestamp,
};

use crate::backends::db::{Target, Tx, sql};

const TREASURY: &str = "treasury";
const REVENUE: &str = "revenue";
const PAYOUTS: &str = "payouts";
/// What the operator bears when money that left, or never came, cannot be taken from its owner's credit.
const LOSSES: &str = "losses";
/// Between two owners, so that each row has one.
const TRANSIT: &str = "transit";

const ESCROW: &str = "escrow";
const BONDS: &str = "bonds";
/// What Lethe's readers have paid, until its lineages collect it.
const COMMONS: &str = "commons";

/// Where money that leaves an owner's credit goes.
#[derive(Clone, Copy)]
pub enum Pot {
    Revenue,
    Escrow,
    Bonds,
    Commons,
}

impl Pot {
    fn account(self) -> &'static str {
        match self {
            Self::Revenue => REVENUE,
            Self::Escrow => ESCROW,
            Self::Bonds => BONDS,
            Self::Commons => COMMONS,
        }
    }
}

/// One movement of money.
#[derive(Clone, Copy)]
pub struct Posting<'a> {
    pub owner: OwnerId,
    /// On whose request.
    pub golem: Option<GolemId>,
    pub amount: Usdc,
    /// The payment or entry that it is for.
    pub reference: &'a str,
    pub at: Timestamp,
}

fn credit_account(owner: OwnerId) -> String {
    format!("credit:{owner}")
}

pub async fn balance(on: impl Into<Target<'_>>, owner: OwnerId) -> Result<Usdc> {
    let row = sql("SELECT amount FROM balances WHERE account = $1")
        .bind(credit_account(owner))
        .optional(on)
        .await?;
    row.map_or(Ok(Usdc::ZERO), |row| row.get("amount"))
}

/// Credits a settled payment. The database refuses a second deposit with the same reference.
pub async fn deposit(tx: &mut Tx, posting: &Posting<'_>) -> Result<()> {
    add(tx, "deposit", TREASURY, posting).await
}

/// Takes money from credit, for work of the given kind. `false`, and no change, if there is too little.
pub async fn charge(tx: &mut Tx, kind: &str, to: Pot, posting: &Posting<'_>) -> Result<bool> {
    take(tx, kind, to.account(), posting).await
}

/// Makes money that was held its owner's credit. The database refuses a second `sale` or `refund` of one purchase.
/// It first makes good any loss that the owner has caused, since the money may be what was never paid.
pub async fn pay_from(tx: &mut Tx, kind: &str, from: Pot, posting: &Posting<'_>) -> Result<()> {
    add(tx, kind, from.account(), posting).await?;
    let amount = debt(&mut *tx, posting.owner).await?.min(posting.amount);
    ensure!(
        take(tx, "recovery", LOSSES, &Posting { amount, ..*posting }).await?,
        "a balance changed under its lock"
    );
    Ok(())
}

/// Makes money that was held the operator's.
pub async fn keep(tx: &mut Tx, kind: &str, from: Pot, posting: &Posting<'_>) -> Result<()> {
    if posting.amount == Usdc::ZERO {
        return Ok(());
    }
    record(tx, kind, (from.account(), REVENUE), posting, None).await
}

/// What an owner spent of payments that were then reversed, and has not made good.
pub async fn debt(on: impl Into<Target<'_>>, owner: OwnerId) -> Result<Usdc> {
    let select = sql("SELECT CAST(COALESCE(SUM(CASE WHEN from_account = $2 THEN amount WHEN to_account = $2 THEN -amount END), 0) AS BIGINT) AS amount
         FROM ledger WHERE owner = $1 AND kind IN ('reversal', 'recovery')");
    select.bind(owner).bind(LOSSES).one(on).await?.get("amount")
}

/// Whether a payment that was made by `time` has been reversed at a loss since this purchase. A reversal from before
/// it left the owner no credit, so what it paid with came later.
pub async fn has_lost_since(
    on: impl Into<Target<'_>>,
    owner: OwnerId,
    purchase: &str,
    time: Timestamp,
) -> Result<bool> {
    let select = sql("SELECT l.id FROM payments p JOIN ledger l ON l.reference = p.id AND l.kind = 'reversal'
        WHERE p.owner = $1 AND l.owner = $1 AND p.claimed_at <= $4 AND l.from_account = $2
        AND l.id > (SELECT MAX(id) FROM ledger WHERE owner = $1 AND kind = 'purchase' AND reference = $3) LIMIT 1");
    Ok(select.bind(owner).bind(LOSSES).bind(purchase).bind(time).optional(on).await?.is_some())
}

/// Sets credit aside to be paid out. `false`, and no change, if there is too little.
pub async fn withdraw(tx: &mut Tx, posting: &Posting<'_>) -> Result<bool> {
    take(tx, "withdrawal", PAYOUTS, posting).await
}

/// Ends a withdrawal whose money has left. The database refuses to end one twice, in either way.
pub async fn pay_out(tx: &mut Tx, posting: &Posting<'_>) -> Result<()> {
    record(tx, "payout", (PAYOUTS, TREASURY), posting, None).await
}

pub async fn cancel_withdrawal(tx: &mut Tx, posting: &Posting<'_>) -> Result<()> {
    add(tx, "withdrawal_cancelled", PAYOUTS, posting).await
}

/// Books money that the treasury turns out not to have: from the owner's credit as far as that goes, and the
/// rest as a loss, which it gives.
pub async fn take_back(tx: &mut Tx, kind: &str, posting: &Posting<'_>) -> Result<Usdc> {
    let covered = balance(&mut *tx, posting.owner).await?.min(posting.amount);
    ensure!(
        take(tx, kind, TREASURY, &Posting { amount: covered, ..*posting }).await?,
        "a balance changed under its lock"
    );
    let lost = posting.amount.saturating_sub(covered);
    if lost > Usdc::ZERO {
        record(tx, kind, (LOSSES, TREASURY), &Posting { amount: lost, ..*posting }, None).await?;
    }
    Ok(lost)
}

/// Moves all of one owner's credit to another. `tx` holds the turns of both.
pub async fn hand_over(tx: &mut Tx, from: OwnerId, to: OwnerId, at: Timestamp) -> Result<()> {
    let amount = balance(&mut *tx, from).await?;
    if amount > Usdc::ZERO {
        let leaving = Posting { owner: from, golem: None, amount, reference: &to.to_string(), at };
        ensure!(take(tx, "transfer", TRANSIT, &leaving).await?, "a balance changed under its lock");
        add(tx, "transfer", TRANSIT, &Posting { owner: to, reference: &from.to_string(), ..leaving }).await?;
    }
    Ok(())
}

async fn add(tx: &mut Tx, kind: &str, from: &str, posting: &Posting<'_>) -> Result<()> {
    let account = credit_account(posting.owner);
    let add = sql("INSERT INTO balances (account, amount) VALUES ($1, $2)
         ON CONFLICT (account) DO UPDATE SET amount = balances.amount + $2 RETURNING amount");
    let after = add.bind(&*account).bind(posting.amount).one(&mut *tx).await?.get("amount")?;
    record(tx, kind, (from, &account), posting, Some(after)).await
}

async fn take(tx: &mut Tx, kind: &str, to: &str, posting: &Posting<'_>) -> Result<bool> {
    if posting.amount == Usdc::ZERO {
        return Ok(true);
    }
    let account = credit_account(posting.owner);
    let take =
        sql("UPDATE balances SET amount = amount - $2 WHERE account = $1 AND amount >= $2 RETURNING amount");
    let Some(after) = take.bind(&*account).bind(posting.amount).optional(&mut *tx).await? else {
        return Ok(false);
    };
    record(tx, kind, (&account, to), posting, Some(after.get("amount")?)).await?;
    Ok(true)
}

async fn record(
    tx: &mut Tx,
    kind: &str,
    (from, to): (&str, &str),
    posting: &Posting<'_>,
    balance: Option<Usdc>,
) -> Result<()> {
    let insert = sql(
        "INSERT INTO ledger (at, kind, from_account, to_account, amount, owner, golem, reference, balance)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
    )
    .bind(posting.at)
    .bind(kind)
    .bind(from)
    .bind(to)
    .bind(posting.amount)
    .bind(posting.owner)
    .bind(posting.golem)
    .bind(posting.reference)
    .bind(balance);
    ensure!(insert.run(tx).await? == 1, "the ledger took no row");
    Ok(())
}
