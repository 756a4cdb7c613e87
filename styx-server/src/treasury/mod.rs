//! Money leaving: withdrawals, and holding the books against the treasury's address on the chain.
//!
//! An owner's nth payout always has the same nonce, which the token lets be spent once. So no crash, race or
//! restored database can send one twice. `docs/payments.md` draws the whole.

mod audit;
mod nonce;
mod payout;
mod request;
mod routes;
mod square;
mod watch;
mod withdrawals;

use std::sync::Arc;

use anyhow::{Result, ensure};
pub use nonce::Nonces;
pub use payout::PAYOUT_JOB;
pub use routes::routes;
use shared_proto::{ids::Address, keys::SecretKey, time::Clock};
pub use watch::{WATCH_JOB, note_restore};
pub use withdrawals::count_open;

use crate::{
    backends::{
        chain::Chain,
        db::{Db, Tx, sql},
        meta,
        secrets::Secrets,
    },
    identity::Identity,
    payments::{Gate, Till},
};

/// The fact that names the treasury, where money is real.
pub const ADDRESS: &str = "treasury";
/// The fact that says when that last changed.
const MOVED_AT: &str = "treasury_moved_at";

/// A free server has none.
#[derive(Clone)]
pub struct Treasury {
    pub db: Db,
    pub clock: Arc<dyn Clock>,
    pub secrets: Secrets,
    pub identity: Identity,
    pub gate: Arc<Gate>,
    pub till: Till,
    /// `None` in a sandbox, whose transfers are in the database and are restored with it.
    pub chain: Option<Chain>,
    /// Without it, withdrawals wait for an operator's signature.
    pub key: Option<SecretKey>,
    pub nonces: Nonces,
}

/// The treasury that the database names, if it names one. It cannot change until `tx` ends.
async fn lock_address(tx: &mut Tx) -> Result<Option<Address>> {
    let lock = sql("UPDATE meta SET value = value WHERE key = $1 RETURNING value");
    lock.bind(ADDRESS).optional(tx).await?.map(|row| row.get("value")).transpose()
}

impl Treasury {
    /// Another address has other nonces, so it must not take over a payout that this one may yet make.
    pub async fn move_to(&self, address: Address) -> Result<()> {
        ensure!(self.chain.is_some(), "only a server that takes real money is tied to its treasury");
        self.scan().await?;
        self.tend_all().await?;
        self.trace_suspects().await?;
        let mut tx = self.db.begin().await?;
        lock_address(&mut tx).await?;
        if meta::hold(&mut tx).await?.is_some() {
            let unbooked = sql(
                "SELECT nonce FROM stray_transfers UNION ALL SELECT key FROM meta WHERE key LIKE 'spent_nonce:%'",
            );
            ensure!(
                unbooked.optional(&mut tx).await?.is_none(),
                "the old treasury's transfers must be booked first; run `audit`"
            );
        }
        // The dump may be from before this move, so the new address has transfers to be found too.
        if watch::rewind(&mut tx, self.clock.now()).await? {
            meta::begin_hold(
                &mut tx,
                &format!("the treasury moved, after a restore, at {}", self.clock.now()),
            )
            .await?;
        }
        let signed =
            sql("SELECT id FROM withdrawals WHERE state IN ('sending', 'cancelling') AND valid_before > 0");
        ensure!(
            signed.optional(&mut tx).await?.is_none(),
            "a withdrawal is signed and may yet land; unset STYX_TREASURY_KEY on the servers, and try again in {} minutes",
            payout::SIGNATURE_LIFE.as_secs() / 60 + 5
        );
        meta::set(&mut tx, MOVED_AT, &self.clock.now().to_string()).await?;
        meta::set(&mut tx, ADDRESS, &address.to_string()).await?;
        tx.commit().await
    }
}
