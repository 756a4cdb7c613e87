//! Whether the books, the chain and the blobs agree.

use anyhow::Result;
use shared_proto::money::Usdc;

use super::{App, work};
use crate::{
    backends::meta,
    jobs,
    ledger::{self, Totals},
    payments, treasury,
};

#[derive(Debug, Default, serde::Serialize)]
pub struct Audit {
    pub entries: u64,
    pub bytes: u64,
    pub money: Totals,
    /// What the treasury holds.
    pub treasury: Option<Usdc>,
    /// Not faults: jobs are seeing to them.
    pub open_payments: u64,
    pub open_withdrawals: u64,
    /// What it mended after a restore, and what else is worth knowing.
    pub notes: Vec<String>,
    pub faults: Vec<String>,
}

impl App {
    /// Safe beside running servers. After a restore it first squares the books, and ends the hold if they agree.
    pub async fn audit(&self) -> Result<Audit> {
        let mut audit = Audit::default();
        // First, since it may find that there has been a restore.
        if let Some(treasury) = &self.treasury
            && let Err(error) = treasury.scan().await
        {
            audit.faults.push(format!("the treasury's transfers could not be read: {error:#}"));
        }
        let hold = meta::hold(&self.db).await?;
        if hold.is_some() {
            self.square(&mut audit).await?;
        }
        self.audit_money(&mut audit).await?;
        if let Some(why) = hold {
            if audit.faults.is_empty() {
                self.end_hold(&why).await?;
                audit
                    .notes
                    .push(format!("{why}; the books are square again, and payouts and sweeping go on"));
            } else {
                audit.faults.push(format!(
                    "{why}; payouts and sweeping wait until an audit finds no fault in the money"
                ));
            }
        }
        audit.faults.extend(jobs::given_up(&self.db).await?);
        let vault = self.vault.audit().await?;
        audit.faults.extend(vault.faults);
        audit.faults.extend(self.market.audit_artifacts().await?);
        audit.faults.extend(self.lethe.audit().await?);
        Ok(Audit { entries: vault.entries, bytes: vault.bytes, ..audit })
    }

    async fn square(&self, audit: &mut Audit) -> Result<()> {
        if let Some(treasury) = &self.treasury {
            match treasury.square().await {
                Ok(booked) => audit.notes.extend(booked),
                Err(error) => audit.faults.push(format!("the books could not be squared: {error:#}")),
            }
        }
        audit.notes.extend(self.vault.recover().await?);
        audit.notes.extend(self.market.let_strays_go().await?);
        Ok(())
    }

    async fn audit_money(&self, audit: &mut Audit) -> Result<()> {
        let sandbox_payee = self.sandbox.as_ref().map(|_| self.config.payments.payee);
        audit.faults.extend(payments::audit(&self.db, sandbox_payee).await?);
        audit.faults.extend(self.secrets.audit(&self.db).await?);
        audit.faults.extend(ledger::audit(&self.db).await?);
        audit.faults.extend(self.market.audit_money().await?);
        if let Some(treasury) = &self.treasury {
            let findings = treasury.audit().await?;
            audit.treasury = findings.balance;
            audit.faults.extend(findings.faults);
            audit.notes.extend(findings.notes);
        }
        let (open, reversed) = payments::counts(&self.db).await?;
        if reversed > 0 {
            audit.notes.push(format!(
                "payments that the facilitator reported and the chain never had, since reversed: {reversed}"
            ));
        }
        (audit.open_payments, audit.open_withdrawals) = (open, treasury::count_open(&self.db).await?);
        audit.money = ledger::totals(&self.db).await?;
        Ok(())
    }

    async fn end_hold(&self, why: &str) -> Result<()> {
        meta::end_hold(&self.db, why).await?;
        if let Some(treasury) = &self.treasury {
            treasury.resume().await?;
        }
        let mut tx = self.db.begin().await?;
        jobs::push(&mut tx, work::SWEEP_JOB, "", self.clock.now()).await?;
        tx.commit().await
    }
}
