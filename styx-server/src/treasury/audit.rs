//! Weighs the treasury against what the books owe.

use anyhow::Result;
use shared_proto::{
    api::Payout,
    money::Usdc,
    time::{Timestamp, days},
};

use super::{
    MOVED_AT, PAYOUT_JOB, Treasury,
    payout::SIGNATURE_LIFE,
    watch,
    withdrawals::{self, Stored},
};
use crate::{
    backends::{db::sql, meta},
    ledger, payments,
};

/// How far back payouts are looked for on the chain again. Base is final within an hour.
const RECHECK_SPAN: std::time::Duration = days(7);

/// Each check is one statement, and selects the `id`s at fault.
const CHECKS: &[(&str, &str)] = &[
    (
        "is paid, but the ledger does not show its amount leaving",
        "SELECT id FROM withdrawals w WHERE state = 'paid' AND amount <> (SELECT COALESCE(SUM(l.amount), 0)
         FROM ledger l WHERE l.owner = w.owner AND l.reference = w.id AND l.to_account = 'treasury')",
    ),
    (
        "is in the ledger as paid, but is not",
        "SELECT reference AS id FROM ledger l WHERE kind = 'payout' AND NOT EXISTS
         (SELECT 1 FROM withdrawals w WHERE w.id = l.reference AND w.state = 'paid')",
    ),
];

#[derive(Default)]
pub struct Findings {
    /// What the treasury holds, if the chain could be asked.
    pub balance: Option<Usdc>,
    pub faults: Vec<String>,
    pub notes: Vec<String>,
}

impl Treasury {
    pub async fn audit(&self) -> Result<Findings> {
        let mut findings = Findings::default();
        let unattended = sql("SELECT id FROM withdrawals w WHERE state NOT IN ('paid', 'cancelled')
             AND NOT EXISTS (SELECT 1 FROM jobs WHERE kind = $1 AND key = w.id)");
        let mut checks = vec![("is open, and no job will pay it", unattended.bind(PAYOUT_JOB))];
        checks.extend(CHECKS.iter().map(|(fault, check)| (*fault, sql(check))));
        for (fault, check) in checks {
            for row in check.all(&self.db).await? {
                findings.faults.push(format!("withdrawal {} {fault}", row.get::<String>("id")?));
            }
        }
        if let Err(error) = self.recheck(&mut findings).await.and(self.weigh(&mut findings).await) {
            findings.faults.push(format!("the treasury could not be weighed: {error:#}"));
        }
        Ok(findings)
    }

    /// A chain that reorganised deeper than `STYX_CONFIRMATIONS` may have dropped a payout. The dropped transfer
    /// may yet land, so the only safe way to make it good is under its own nonce.
    async fn recheck(&self, findings: &mut Findings) -> Result<()> {
        let Some(chain) = &self.chain else { return Ok(()) };
        let moved_at: Option<Timestamp> =
            meta::get(&self.db, MOVED_AT).await?.map(|time| time.parse()).transpose()?;
        for paid in withdrawals::paid_since(&self.db, self.clock.now() - RECHECK_SPAN).await? {
            let Payout { id, owner, requested_at, .. } = paid.payout;
            let nonce = self.nonces.make(owner, paid.number);
            if self.till.settlement.is_spent(self.till.payee, nonce).await? {
                continue;
            }
            let moved = chain.moved_in(&self.till.token, paid.transaction.unwrap_or(nonce)).await?;
            if moved.iter().flatten().any(|moved| moved.nonce == nonce) {
                continue;
            }
            let dropped = format!("withdrawal {id} is booked as paid, but the chain has dropped it");
            // Another address has other nonces, so this one cannot stand in for it.
            if moved_at.is_some_and(|moved_at| paid.request.is_none() || requested_at <= moved_at) {
                findings
                    .notes
                    .push(format!("{dropped}, unless an earlier treasury paid it in another transaction"));
            } else if self.key.is_none() {
                findings.faults.push(format!(
                "{dropped}; run `audit` with STYX_TREASURY_KEY set, since a transfer by hand could pay it twice"
            ));
            } else {
                let valid_before = (self.clock.now() + SIGNATURE_LIFE).seconds();
                self.send(&Stored { valid_before, signature: None, ..paid }).await?;
                findings
                    .faults
                    .push(format!("{dropped}; it was sent again under its nonce, so run `audit` again"));
            }
        }
        Ok(())
    }

    async fn weigh(&self, findings: &mut Findings) -> Result<()> {
        for (moved, outgoing) in watch::strays(&self.db).await? {
            if self.is_known(&moved, outgoing).await? {
                continue;
            }
            let what = format!("{} USDC in {}", moved.amount, moved.transaction);
            match outgoing {
                true => findings.faults.push(format!("a payout of {what} is not in the books")),
                false => findings.notes.push(format!(
                    "{} paid the treasury {what}, for no request in the books; `admin restored` and `audit` would credit it",
                    moved.from
                )),
            }
        }

        // Servers may be running, so what leaves the treasury while it is weighed is not counted as owed.
        let before = ledger::totals(&self.db).await?;
        let mut excused = payments::unconfirmed(&self.db, None).await?;
        let balance = self.till.settlement.balance(self.till.payee).await?;
        for open in withdrawals::open(&self.db).await? {
            let nonce = self.nonces.make(open.payout.owner, open.number);
            if open.valid_before > 0 && self.till.settlement.is_spent(self.till.payee, nonce).await? {
                excused = excused.saturating_add(open.payout.amount);
            } else if let Some(problem) = open.payout.problem {
                findings.notes.push(format!("withdrawal {} is held up: {problem}", open.payout.id));
            }
        }
        excused =
            excused.saturating_add(ledger::totals(&self.db).await?.paid_out.saturating_sub(before.paid_out));
        let shortfall = before.owed.saturating_sub(excused).saturating_sub(balance);
        if shortfall > Usdc::ZERO {
            findings.faults.push(format!(
                "the treasury {} holds {balance} USDC, which is {shortfall} less than it owes; send it that",
                self.till.payee
            ));
        }
        findings.balance = Some(balance);
        Ok(())
    }
}
