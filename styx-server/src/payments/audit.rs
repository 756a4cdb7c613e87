//! Holds payments, the ledger and the sandbox against each other.

use anyhow::Result;
use shared_proto::ids::Address;

use super::{CONFIRM_JOB, RESOLVE_JOB};
use crate::backends::db::{Db, sql};

/// Each check is one statement, so that it sees one moment even on a busy server. It selects `id`s at fault.
const CHECKS: &[(&str, &str)] = &[
    (
        "was settled, but the ledger has no deposit of its amount",
        "SELECT id FROM payments p WHERE state IN ('settled', 'credited') AND NOT EXISTS
         (SELECT 1 FROM ledger l WHERE l.kind = 'deposit' AND l.reference = p.id AND l.amount = p.amount)",
    ),
    (
        "is in the ledger as a deposit, but was not settled",
        "SELECT reference AS id FROM ledger l WHERE kind = 'deposit' AND NOT EXISTS
         (SELECT 1 FROM payments p WHERE p.id = l.reference AND p.state IN ('settled', 'credited'))",
    ),
];

const SANDBOX_CHECKS: &[(&str, &str)] = &[
    (
        "is booked, but the sandbox has no transfer of its amount",
        "SELECT id FROM payments p WHERE state IN ('settled', 'credited') AND NOT EXISTS
         (SELECT 1 FROM sandbox_transfers t WHERE t.id = p.id AND t.amount = p.amount)",
    ),
    (
        "moved money in the sandbox, but is taken for one that did not",
        "SELECT p.id FROM payments p JOIN sandbox_transfers t ON t.id = p.id AND t.amount = p.amount
         WHERE p.state = 'failed'",
    ),
];

/// Describes each fault.
/// `sandbox_payee` is set in a sandbox.
pub async fn audit(db: &Db, sandbox_payee: Option<Address>) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    let unattended = sql("SELECT id FROM payments p WHERE pending IS NOT NULL AND NOT EXISTS
                          (SELECT 1 FROM jobs WHERE kind = $1 AND key = p.id)");
    let unattended = ("is open, and no job will resolve it", unattended.bind(RESOLVE_JOB));
    let unwatched = sql("SELECT id FROM payments p WHERE standing = 'unconfirmed'
         AND NOT EXISTS (SELECT 1 FROM jobs WHERE kind = $1 AND key = p.id)");
    let mut checks =
        vec![unattended, ("is unconfirmed, and no job will confirm it", unwatched.bind(CONFIRM_JOB))];
    checks.extend(CHECKS.iter().map(|(fault, check)| (*fault, sql(check))));
    if let Some(payee) = sandbox_payee {
        let unknown = sql("SELECT id FROM sandbox_transfers t WHERE payee = $1
             AND NOT EXISTS (SELECT 1 FROM payments p WHERE p.id = t.id AND p.state <> 'claimed')");
        checks.push(("paid us in the sandbox, but was never sent for settling", unknown.bind(payee)));
        checks.extend(SANDBOX_CHECKS.iter().map(|(fault, check)| (*fault, sql(check))));
    }
    for (fault, check) in checks {
        for row in check.all(db).await? {
            faults.push(format!("payment {} {fault}", row.get::<String>("id")?));
        }
    }
    Ok(faults)
}

/// How many payments wait for a job to find their outcome, and how many were reversed.
pub async fn counts(db: &Db) -> Result<(u64, u64)> {
    let select = sql(
        "SELECT (SELECT COUNT(*) FROM payments WHERE pending IS NOT NULL) AS open,
         (SELECT COUNT(*) FROM payments WHERE standing <> 'confirmed' AND standing = 'reversed') AS reversed",
    );
    let row = select.one(db).await?;
    Ok((row.get("open")?, row.get("reversed")?))
}
