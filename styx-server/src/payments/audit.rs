//! Holds payments, the ledger and the sandbox against each other.

use anyhow::Result;
use shared_proto::ids::Address;

use super::RESOLVE_JOB;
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

/// The faults, and the number of payments whose outcome a job has yet to find.
pub async fn audit(db: &Db, payee: Address) -> Result<(Vec<String>, u64)> {
    let mut faults = Vec::new();
    let unattended = sql("SELECT id FROM payments p WHERE pending IS NOT NULL AND NOT EXISTS
                          (SELECT 1 FROM jobs WHERE kind = $1 AND key = p.id)");
    let unattended = ("is open, and no job will resolve it", unattended.bind(RESOLVE_JOB));
    let unknown = sql("SELECT id FROM sandbox_transfers t WHERE payee = $1 AND NOT EXISTS
                       (SELECT 1 FROM payments p WHERE p.id = t.id AND p.state <> 'claimed')");
    let unknown = ("paid us in the sandbox, but was never sent for settling", unknown.bind(payee));
    let checks: Vec<_> =
        CHECKS.iter().map(|(fault, check)| (*fault, sql(check))).chain([unattended, unknown]).collect();
    for (fault, check) in checks {
        for row in check.all(db).await? {
            faults.push(format!("payment {} {fault}", row.get::<String>("id")?));
        }
    }
    let open = sql("SELECT COUNT(*) AS open FROM payments WHERE pending IS NOT NULL").one(db).await?;
    Ok((faults, open.get("open")?))
}
