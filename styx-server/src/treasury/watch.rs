//! Reading the treasury's transfers from the chain, to find those that the books lack.
//!
//! How far it has read is in the database. So a restore rolls that back too, and what was lost is read again.

use std::time::Duration;

use anyhow::{Context, Result};
use shared_proto::{
    ids::Bytes32,
    time::{Timestamp, days},
};

use super::{Treasury, withdrawals};
use crate::{
    backends::{
        chain::{Chain, Moved, Usage},
        db::{Db, Tx, sql},
        meta,
    },
    jobs::Next,
    payments::payment_id,
};

pub const WATCH_JOB: &str = "watch_treasury";
/// About one query's worth of blocks.
const WATCH_INTERVAL: Duration = Duration::from_secs(3_600);
/// The fact that gives the last block from before the books.
const BEGAN_AT: &str = "treasury_first_block";
/// The fact that gives the last block read.
const READ_TO: &str = "treasury_block";

/// The facts that give what that was in the dump that was last restored, and when that was.
const READ_TO_IN_DUMP: &str = "treasury_block_in_dump";
const RESTORED_AT: &str = "restored_at";
/// For this long after a restore, a move of the treasury may be one that the dump has lost.
const RESTORE_MEMORY: Duration = days(30);
/// Each read starts this many blocks before the last one ended, in case a node that lagged gave too few logs.
const OVERLAP: u64 = 150;
/// Before a nonce, names the fact that it is spent and the books do not know on what.
const SUSPECT: &str = "spent_nonce:";

/// `from_block` has the chain read again from there.
pub async fn note_restore(tx: &mut Tx, from_block: Option<u64>, now: Timestamp) -> Result<()> {
    let Some(read_to) = meta::get(&mut *tx, READ_TO).await? else { return Ok(()) };
    let read_to = from_block.unwrap_or(u64::MAX).min(read_to.parse()?).to_string();
    meta::set(tx, READ_TO, &read_to).await?;
    if from_block.is_some() || meta::hold(&mut *tx).await?.is_none() {
        meta::set(tx, READ_TO_IN_DUMP, &read_to).await?;
        meta::set(tx, RESTORED_AT, &now.to_string()).await?;
    }
    Ok(())
}

/// Goes back to where the dump had read to. `false` if there has been no restore of late.
pub(super) async fn rewind(tx: &mut Tx, now: Timestamp) -> Result<bool> {
    let restored_at = meta::get(&mut *tx, RESTORED_AT).await?.map(|time| time.parse()).transpose()?;
    let block = meta::get(&mut *tx, READ_TO_IN_DUMP).await?;
    match block.filter(|_| restored_at.is_some_and(|time: Timestamp| now < time + RESTORE_MEMORY)) {
        Some(block) => meta::set(tx, READ_TO, &block).await.map(|()| true),
        None => Ok(false),
    }
}

/// In the chain's order, and within a block what came in first.
pub(super) async fn strays(db: &Db) -> Result<Vec<(Moved, bool)>> {
    let select = sql("SELECT sender, nonce, recipient, amount, tx_hash, block, outgoing FROM stray_transfers
         ORDER BY block, outgoing, nonce");
    let rows = select.all(db).await?;
    rows.iter()
        .map(|row| {
            let moved = Moved {
                from: row.get("sender")?,
                to: row.get("recipient")?,
                amount: row.get("amount")?,
                nonce: row.get("nonce")?,
                transaction: row.get("tx_hash")?,
                block: row.get("block")?,
            };
            Ok((moved, row.get("outgoing")?))
        })
        .collect()
}

impl Treasury {
    /// What the chain had before the books began is none of theirs.
    pub async fn begin_watching(&self) -> Result<()> {
        if let Some(chain) = &self.chain
            && meta::get(&self.db, READ_TO).await?.is_none()
        {
            let began = meta::settle(&self.db, BEGAN_AT, &chain.tip().await?.0.number.to_string()).await?;
            meta::settle(&self.db, READ_TO, &began).await?;
        }
        Ok(())
    }

    pub async fn run_watch_job(&self) -> Result<Next> {
        self.scan().await.map(|()| Next::Again(WATCH_INTERVAL))
    }

    /// Reads up to the newest block that is final. Safe on several servers at once.
    pub async fn scan(&self) -> Result<()> {
        let Some(chain) = &self.chain else { return Ok(()) };
        let ((_, safe), mut overlap) = (chain.tip().await?, OVERLAP);
        loop {
            let read_to: u64 = meta::get(&self.db, READ_TO).await?.context("run `migrate` first")?.parse()?;
            if read_to >= safe.number && overlap == 0 {
                return Ok(());
            }
            let began: u64 = meta::get(&self.db, BEGAN_AT).await?.context("run `migrate` first")?.parse()?;
            let first = read_to.saturating_sub(std::mem::take(&mut overlap)).max(began) + 1;
            let last = safe.number.min(read_to + chain.log_span());
            for (transaction, count) in
                chain.dealings(&self.till.token, self.till.payee, first..=last).await?
            {
                self.examine(chain, transaction, count).await?;
            }
            let advance = sql("UPDATE meta SET value = $3 WHERE key = $1 AND value = $2");
            self.db
                .write(advance.bind(READ_TO).bind(read_to.to_string()).bind(last.max(read_to).to_string()))
                .await?;
        }
    }

    async fn examine(&self, chain: &Chain, transaction: Bytes32, transfers: u64) -> Result<()> {
        let booked =
            sql("SELECT (SELECT COUNT(*) FROM payments WHERE tx_hash = $1 AND standing = 'confirmed')
             + (SELECT COUNT(*) FROM withdrawals WHERE tx_hash = $1 AND state = 'paid') AS booked");
        if booked.bind(transaction).one(&self.db).await?.get::<u64>("booked")? >= transfers {
            return Ok(());
        }
        let moved = chain.moved_in(&self.till.token, transaction).await?;
        for moved in moved.with_context(|| format!("the RPC has logs of {transaction}, and no receipt"))? {
            let outgoing = moved.from == self.till.payee && self.nonces.read(moved.nonce).is_some();
            // Anyone can send nothing, and there is nothing to book for it.
            if moved.amount.micros() > 0 && (outgoing || moved.to == self.till.payee) {
                self.note_if_stray(&moved, outgoing).await?;
            }
        }
        Ok(())
    }

    async fn note_if_stray(&self, moved: &Moved, outgoing: bool) -> Result<()> {
        if self.is_known(moved, outgoing).await? {
            return Ok(());
        }
        let mut tx = self.db.begin().await?;
        let insert =
            sql("INSERT INTO stray_transfers (sender, nonce, recipient, amount, tx_hash, block, outgoing)
             VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING");
        let insert = insert.bind(moved.from).bind(moved.nonce).bind(moved.to).bind(moved.amount);
        insert.bind(moved.transaction).bind(moved.block).bind(outgoing).run(&mut tx).await?;
        if outgoing {
            self.hold_for_lost_payout(&mut tx).await?;
        }
        tx.commit().await
    }

    /// Finds what each nonce that began a hold was spent on, in case the scan has passed it by.
    pub(super) async fn trace_suspects(&self) -> Result<()> {
        let Some(chain) = &self.chain else { return Ok(()) };
        for row in sql("SELECT key, value FROM meta WHERE key LIKE $1")
            .bind(format!("{SUSPECT}%"))
            .all(&self.db)
            .await?
        {
            self.trace(chain, row.get("value")?).await?;
            self.db.write(sql("DELETE FROM meta WHERE key = $1").bind(row.get::<String>("key")?)).await?;
        }
        Ok(())
    }

    async fn trace(&self, chain: &Chain, nonce: Bytes32) -> Result<()> {
        let (token, payee, (head, safe)) = (&self.till.token, self.till.payee, chain.tip().await?);
        // The chain may have reorganised since, or the RPC erred.
        if !chain.is_spent(token, payee, nonce, Some(head.number)).await? {
            return Ok(());
        }
        // The nonce has these books' tag in it, so it is no older than they are.
        let began = meta::get(&self.db, BEGAN_AT).await?.context("run `migrate` first")?.parse()?;
        let since = Timestamp::from_seconds(chain.block(Some(began)).await?.time);
        match chain.usage(token, payee, nonce, head.number, since).await? {
            Usage::Moved(moved) if moved.block <= safe.number => self.note_if_stray(&moved, true).await?,
            Usage::Moved(moved) => {
                anyhow::bail!("the payout in {} has too few confirmations so far", moved.transaction)
            }
            Usage::Cancelled { .. } => tracing::error!(
                "the treasury's key cancelled the nonce {nonce}; only `admin move-treasury` frees its owner"
            ),
        }
        Ok(())
    }

    /// Whether the books have the transfer, or a job is about to book it.
    pub(super) async fn is_known(&self, moved: &Moved, outgoing: bool) -> Result<bool> {
        if let Some((owner, number)) = self.nonces.read(moved.nonce).filter(|_| outgoing) {
            let stored = withdrawals::numbered(&self.db, owner, number).await?;
            return Ok(stored
                .is_some_and(|stored| (stored.payout.to, stored.payout.amount) == (moved.to, moved.amount)));
        }
        let select = sql(
            "SELECT id FROM payments WHERE id = $1 AND amount = $2 AND state NOT IN ('claimed', 'failed')",
        );
        let id = payment_id(&self.till.token, moved.from, moved.nonce);
        Ok(select.bind(id).bind(moved.amount).optional(&self.db).await?.is_some())
    }

    /// The database must have been restored, whether or not anyone said so.
    pub(super) async fn found_lost_payout(&self, tx: &mut Tx, nonce: Bytes32) -> Result<()> {
        meta::set(tx, &format!("{SUSPECT}{nonce}"), &nonce.to_string()).await?;
        self.hold_for_lost_payout(tx).await
    }

    async fn hold_for_lost_payout(&self, tx: &mut Tx) -> Result<()> {
        if meta::hold(&mut *tx).await?.is_none() {
            tracing::error!(
                "the chain has a payout that these books lack; payouts wait for `styx-server audit`"
            );
        }
        meta::begin_hold(tx, &format!("a payout that the books lack was found at {}", self.clock.now())).await
    }
}
