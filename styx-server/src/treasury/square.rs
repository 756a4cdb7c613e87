//! After a restore: booking what the chain remembers and the database has lost.

use anyhow::Result;
use shared_proto::ids::{Bytes32, OwnerId};

use super::{
    Treasury, watch,
    withdrawals::{self, New},
};
use crate::{
    audit_log::{Actor, Deed},
    backends::{
        chain::Moved,
        db::{Tx, sql},
    },
    identity::wallets,
    ledger::{self, Posting},
    payments::{self, payment_id},
};

/// `false` if another audit has dealt with it.
async fn take_stray(tx: &mut Tx, moved: &Moved) -> Result<bool> {
    let delete = sql("DELETE FROM stray_transfers WHERE sender = $1 AND nonce = $2");
    Ok(delete.bind(moved.from).bind(moved.nonce).run(tx).await? == 1)
}

impl Treasury {
    /// Describes each thing that it booked. Safe to repeat.
    pub async fn square(&self) -> Result<Vec<String>> {
        self.gate.catch_up().await?;
        self.tend_all().await?;
        self.scan().await?;
        self.trace_suspects().await?;
        let mut strays = watch::strays(&self.db).await?;
        // All that came in goes first, so that a payout finds the credit that it was made from.
        strays.sort_by_key(|(_, outgoing)| *outgoing);
        let mut booked = Vec::new();
        for (moved, outgoing) in strays {
            booked.extend(match self.nonces.read(moved.nonce).filter(|_| outgoing) {
                Some((owner, number)) => self.book_payout(&moved, owner, number).await?,
                None => self.book_payment(&moved).await?,
            });
        }
        Ok(booked)
    }

    /// What it bought is lost with its request, so it is credit.
    async fn book_payment(&self, moved: &Moved) -> Result<Option<String>> {
        let (id, amount) = (payment_id(&self.till.token, moved.from, moved.nonce), moved.amount);
        let owner = match self.gate.noted_owner(&id).await? {
            Some(owner) => wallets::credit_holder(&self.db, owner.address()).await?,
            None => wallets::credit_holder(&self.db, moved.from).await?,
        };
        let mut tx = self.db.begin_for(owner).await?;
        let at = self.clock.now();
        let is_new =
            take_stray(&mut tx, moved).await? && payments::book_stray(&mut tx, &id, owner, moved, at).await?;
        if is_new {
            ledger::deposit(&mut tx, &Posting { owner, golem: None, amount, reference: &id, at }).await?;
            Deed { owner, actor: Actor::Operator, at }.record(&mut tx, "payment_recovered", &id).await?;
        }
        tx.commit().await?;
        Ok(is_new.then(|| format!("credited {amount} USDC to {owner}, paid in {}", moved.transaction)))
    }

    async fn book_payout(&self, moved: &Moved, owner: OwnerId, number: u32) -> Result<Option<String>> {
        let Moved { to, amount, transaction, .. } = *moved;
        let mut tx = self.db.begin_for(owner).await?;
        let at = self.clock.now();
        if !take_stray(&mut tx, moved).await? {
            return Ok(None);
        }
        match withdrawals::numbered(&mut tx, owner, number).await? {
            Some(same) if (same.payout.to, same.payout.amount) == (to, amount) => {
                return tx.commit().await.map(|()| None);
            }
            // It was cancelled after the dump, and its nonce went to this one.
            Some(other) if other.payout.state.is_open() => {
                withdrawals::refund(&mut tx, &other, at).await?;
            }
            _ => {}
        }
        let id = Bytes32::sha256(payment_id(&self.till.token, moved.from, moved.nonce));
        withdrawals::insert(
            &mut tx,
            New { id, owner, number, to, amount, request: None, transaction: Some(transaction) },
            at,
        )
        .await?;
        let posting = Posting { owner, golem: None, amount, reference: &id.to_string(), at };
        let lost = ledger::take_back(&mut tx, "withdrawal", &posting).await?;
        Deed { owner, actor: Actor::Operator, at }.record(&mut tx, "withdrawal_recovered", id).await?;
        tx.commit().await?;
        let loss = if lost.micros() > 0 {
            format!("; its credit was {lost} short, which is your loss")
        } else {
            String::new()
        };
        Ok(Some(format!("booked a withdrawal of {amount} USDC by {owner}, paid in {transaction}{loss}")))
    }
}
