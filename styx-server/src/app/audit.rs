//! Whether the books and the blobs agree.

use anyhow::Result;

use super::App;
use crate::{
    jobs,
    ledger::{self, Totals},
    payments,
};

#[derive(Debug, serde::Serialize)]
pub struct Audit {
    pub entries: u64,
    pub bytes: u64,
    pub money: Totals,
    /// Not a fault: a job is finding their outcome.
    pub open_payments: u64,
    pub faults: Vec<String>,
}

impl App {
    /// Safe beside running servers.
    pub async fn audit(&self) -> Result<Audit> {
        let (mut faults, open_payments) = payments::audit(&self.db, self.config.payments.payee).await?;
        faults.extend(ledger::audit(&self.db).await?);
        faults.extend(jobs::given_up(&self.db).await?);
        let vault = self.vault.audit().await?;
        faults.extend(vault.faults);
        let money = ledger::totals(&self.db).await?;
        Ok(Audit { entries: vault.entries, bytes: vault.bytes, money, open_payments, faults })
    }
}
