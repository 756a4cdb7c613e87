//! Reading the treasury's transfers from the chain, to find those that the books lack.
//!
//! How far it has read is in the database. So a restore rolls that back too, and what was lost is read again.

use std::time::Duration;

use anyhow::{Context, Result};
use shared_proto::ids::Bytes32;

use super::{Treasury, withdrawals};
use crate::{
    backends::{
        chain::{Chain, Moved},
        db::{Db, Tx, sql},
        meta,
    },
    jobs::Next,
    payments::payment_id,
};

pub const WATCH_JOB: &str = "watch_treasury";
/// About one query's worth of blocks.
const WATCH_INTERVAL: Duration = Duration::from_secs(3_600);
/// The fact that gives the last block read.
const READ_TO: &str = "treasury_block";

/// The fact that gives what that was in the dump that was last restored.
const READ_TO_IN_DUMP: &str = "treasury_block_in_dump";

async fn copy(tx: &mut Tx, from: &str, to: &str) -> Result<()> {
    match meta::get(&mut *tx, from).await? {
        Some(block) => meta::set(tx, to, &block).await,
        None => Ok(()),
    }
}

pub async fn note_restore(tx: &mut Tx) -> Result<()> {
    copy(tx, READ_TO, READ_TO_IN_DUMP).await
}

pub(super) async fn rewind(tx: &mut Tx) -> Result<()> {
    copy(tx, READ_TO_IN_DUMP, READ_TO).await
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
            meta::settle(&self.db, READ_TO, &chain.tip().await?.0.number.to_string()).await?;
        }
        Ok(())
    }

    pub async fn run_watch_job(&self) -> Result<Next> {
        self.scan().await.map(|()| Next::Again(WATCH_INTERVAL))
    }

    /// Reads up to the newest block that is final. Safe on several servers at once.
    pub async fn scan(&self) -> Result<()> {
        let Some(chain) = &self.chain else { return Ok(()) };
        let (_, safe) = chain.tip().await?;
        loop {
            let read_to: u64 = meta::get(&self.db, READ_TO).await?.context("run `migrate` first")?.parse()?;
            if read_to >= safe.number {
                return Ok(());
            }
            let last = safe.number.min(read_to + chain.log_span());
            for (transaction, count) in
                chain.dealings(&self.till.token, self.till.payee, read_to + 1..=last).await?
            {
                self.examine(chain, transaction, count).await?;
            }
            let advance = sql("UPDATE meta SET value = $3 WHERE key = $1 AND value = $2");
            self.db.write(advance.bind(READ_TO).bind(read_to.to_string()).bind(last.to_string())).await?;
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
            if (outgoing || moved.to == self.till.payee) && !self.is_known(&moved, outgoing).await? {
                let mut tx = self.db.begin().await?;
                let insert = sql(
                    "INSERT INTO stray_transfers (sender, nonce, recipient, amount, tx_hash, block, outgoing)
                     VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
                );
                let insert = insert.bind(moved.from).bind(moved.nonce).bind(moved.to).bind(moved.amount);
                insert.bind(transaction).bind(moved.block).bind(outgoing).run(&mut tx).await?;
                if outgoing {
                    self.found_lost_payout(&mut tx).await?;
                }
                tx.commit().await?;
            }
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
    pub(super) async fn found_lost_payout(&self, tx: &mut Tx) -> Result<()> {
        if meta::hold(&mut *tx).await?.is_none() {
            tracing::error!(
                "the chain has a payout that these books lack; payouts wait for `styx-server audit`"
            );
        }
        meta::begin_hold(tx, &format!("a payout that the books lack was found at {}", self.clock.now())).await
    }
}
