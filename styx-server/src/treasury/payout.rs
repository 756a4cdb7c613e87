//! Paying a withdrawal: the treasury signs a transfer, and whoever settles our payments sends it.

use std::time::Duration;

use anyhow::{Result, ensure};
use shared_proto::{
    api::{Code, Payout, PayoutSignature, PayoutState, UnsignedPayout},
    ids::{Bytes32, HexBytes},
    limits::MAX_PAGE,
    time::Timestamp,
    x402::{Authorization, Offer, Payment, Seconds, Transfer},
};

use super::{
    Treasury, lock_address,
    request::on_hold,
    withdrawals::{self, Stored},
};
use crate::{
    backends::{chain::is_signed_by, meta},
    http::{ApiError, ApiResult},
    jobs::{self, Next},
    payments::{Clue, Fate, Landing, Submitted, retry_wait},
};

pub const PAYOUT_JOB: &str = "pay_out";
/// How long a signed transfer can land, and so how long a cancellation may take.
pub(super) const SIGNATURE_LIFE: Duration = Duration::from_secs(900);
/// For a withdrawal that waits for an operator, who starts its job anyway.
const IDLE_WAIT: Duration = Duration::from_secs(3_600);
/// A block on Base.
const BLOCK_WAIT: Duration = Duration::from_secs(2);

impl Treasury {
    fn authorization(&self, stored: &Stored, valid_before: u64) -> Authorization {
        Authorization {
            from: self.till.payee,
            to: stored.payout.to,
            value: stored.payout.amount,
            valid_after: Seconds(0),
            valid_before: Seconds(valid_before),
            nonce: self.nonces.make(stored.payout.owner, stored.number),
        }
    }

    pub async fn run_payout_job(&self, id: &str) -> Result<Next> {
        self.tend(id.parse()?, true).await
    }

    /// Makes every open withdrawal's job due, for when what held them up may be gone.
    pub async fn resume(&self) -> Result<()> {
        let open = withdrawals::open(&self.db).await?;
        let mut tx = self.db.begin().await?;
        for stored in open {
            jobs::start(&mut tx, PAYOUT_JOB, &stored.payout.id.to_string(), self.clock.now()).await?;
        }
        tx.commit().await
    }

    pub(super) async fn tend_all(&self) -> Result<()> {
        for open in withdrawals::open(&self.db).await? {
            self.tend(open.payout.id, true).await?;
        }
        Ok(())
    }

    /// Takes a withdrawal as far as it can go now. The chain is asked first, every time.
    pub(super) async fn tend(&self, id: Bytes32, patient: bool) -> Result<Next> {
        let mut has_sent = false;
        while let Some(stored) =
            withdrawals::find(&self.db, id).await?.filter(|stored| stored.payout.state.is_open())
        {
            let Payout { owner, state, requested_at, .. } = stored.payout;
            let clue = Clue { since: requested_at, transaction: stored.transaction };
            let fate =
                self.till.look_up(&self.authorization(&stored, stored.valid_before), clue, patient).await?;
            let signed_at = Timestamp::from_seconds(stored.valid_before) - SIGNATURE_LIFE;
            let again = Next::Again(retry_wait(self.clock.now().since(signed_at)));
            let is_held = meta::hold(&self.db).await?.is_some();
            match fate {
                Fate::Settled(Landing { confirmed: true, transaction }) => {
                    let mut tx = self.db.begin_for(owner).await?;
                    withdrawals::mark_paid(&mut tx, &stored, transaction, self.clock.now()).await?;
                    tx.commit().await?;
                }
                Fate::Settled(_) => return Ok(Next::Again(BLOCK_WAIT)),
                Fate::Displaced => return self.stand_down(&stored, true).await,
                Fate::Expired if is_held => return self.stand_down(&stored, false).await,
                _ if is_held => return Ok(Next::Again(IDLE_WAIT)),
                Fate::Expired if state == PayoutState::Cancelling => {
                    let mut tx = self.db.begin_for(owner).await?;
                    withdrawals::refund(&mut tx, &stored, self.clock.now()).await?;
                    tx.commit().await?;
                }
                Fate::Expired if self.key.is_none() => return self.stand_down(&stored, false).await,
                _ if has_sent || state == PayoutState::Cancelling => return Ok(again),
                Fate::Expired => {
                    let valid_before = (self.clock.now() + SIGNATURE_LIFE).seconds();
                    if self.arm(&stored, valid_before, None).await? {
                        self.send(&Stored { valid_before, signature: None, ..stored }).await?;
                        has_sent = true;
                    }
                }
                Fate::Unused => {
                    self.send(&stored).await?;
                    has_sent = true;
                }
            }
        }
        Ok(Next::Done)
    }

    /// Notes that nothing signed for it can land any more.
    async fn stand_down(&self, stored: &Stored, is_displaced: bool) -> Result<Next> {
        let state = Some(stored.payout.state).filter(|state| *state == PayoutState::Cancelling);
        let mut tx = self.db.begin_for(stored.payout.owner).await?;
        let is_current =
            withdrawals::advance(&mut tx, stored, state.unwrap_or(PayoutState::Waiting), 0, None).await?;
        if is_current && is_displaced {
            self.found_lost_payout(&mut tx, self.nonces.make(stored.payout.owner, stored.number)).await?;
        }
        tx.commit().await?;
        Ok(Next::Again(if is_current { IDLE_WAIT } else { Duration::ZERO }))
    }

    /// Commits that a transfer may land until `valid_before`, before its signature goes anywhere.
    async fn arm(&self, stored: &Stored, valid_before: u64, signature: Option<&HexBytes>) -> Result<bool> {
        let id = stored.payout.id.to_string();
        let mut tx = self.db.begin_for(stored.payout.owner).await?;
        let address = lock_address(&mut tx).await?.unwrap_or(self.till.payee);
        ensure!(
            address == self.till.payee,
            "the treasury has moved to {address}; set BARDO_OWNER_ADDRESS to that"
        );
        let wrapped = signature.map(|signature| self.secrets.wrap(&id, &signature.0));
        let armed =
            withdrawals::advance(&mut tx, stored, PayoutState::Sending, valid_before, wrapped).await?;
        if armed && signature.is_some() {
            jobs::start(&mut tx, PAYOUT_JOB, &id, self.clock.now()).await?;
        }
        tx.commit().await.map(|()| armed)
    }

    /// Whatever the answer, only the chain's own word closes the withdrawal.
    pub(super) async fn send(&self, stored: &Stored) -> Result<()> {
        let (id, token) = (stored.payout.id, &self.till.token);
        let authorization = self.authorization(stored, stored.valid_before);
        let signature = match (&stored.signature, &self.key) {
            (Some(wrapped), _) => HexBytes(self.secrets.unwrap(&id.to_string(), wrapped)?.to_vec()),
            (None, Some(key)) => key.sign_digest(authorization.digest(token)),
            (None, None) => return Ok(()),
        };
        let terms = Offer::new(token, authorization.value, authorization.to, SIGNATURE_LIFE.as_secs());
        let payment = Payment::new(terms, Transfer { signature, authorization });
        let submitted = match self.till.verify(&payment).await {
            Ok(None) => self.till.settle(&payment).await,
            Ok(Some(reason)) => Ok(Submitted::Refused(reason)),
            Err(error) => Err(error.into()),
        };
        let (transaction, problem) = match submitted {
            Ok(Submitted::Settled(landing)) => (landing.transaction, None),
            Ok(Submitted::Refused(reason)) => {
                tracing::warn!(%id, "a payout was refused: {reason}");
                (stored.transaction, Some(format!("the treasury's transfer was refused: {reason}")))
            }
            Err(error) => {
                tracing::warn!(%id, "a payout's outcome is not known yet: {error:#}");
                (stored.transaction, Some("the facilitator gave no verdict".into()))
            }
        };
        withdrawals::note_try(&self.db, id, transaction, problem).await
    }

    /// What an operator is asked to sign.
    pub(super) async fn unsigned(&self) -> ApiResult<Vec<UnsignedPayout>> {
        if meta::hold(&self.db).await?.is_some() {
            return Err(on_hold());
        }
        let valid_before = (self.clock.now() + SIGNATURE_LIFE).seconds();
        let waiting = withdrawals::open(&self.db)
            .await?
            .into_iter()
            .filter(|stored| stored.payout.state == PayoutState::Waiting);
        let unsigned = |stored: Stored| {
            let authorization = self.authorization(&stored, valid_before);
            Some(UnsignedPayout {
                id: stored.payout.id,
                request: stored.request?,
                requested_at: stored.payout.requested_at,
                authorization,
            })
        };
        Ok(waiting.filter_map(unsigned).take(MAX_PAGE as usize).collect())
    }

    pub(super) async fn payout(&self, id: Bytes32) -> ApiResult<Stored> {
        withdrawals::find(&self.db, id).await?.ok_or_else(|| ApiError::not_found(format!("withdrawal {id}")))
    }

    /// Takes the treasury's signature from an operator. Repeating it changes nothing.
    pub(super) async fn accept_signature(&self, id: Bytes32, signed: PayoutSignature) -> ApiResult<Payout> {
        let (stored, Seconds(valid_before), now) =
            (self.payout(id).await?, signed.valid_before, self.clock.now());
        if stored.valid_before != valid_before || valid_before == 0 {
            if !(now.seconds() + 1..=(now + SIGNATURE_LIFE * 2).seconds()).contains(&valid_before) {
                return Err(ApiError::invalid(
                    "valid_before is past, or later than the server gave; list the withdrawals again",
                ));
            }
            let digest = self.authorization(&stored, valid_before).digest(&self.till.token);
            if !is_signed_by(self.identity.chain.as_ref(), self.till.payee, digest, &signed.signature.0)
                .await?
            {
                return Err(ApiError::invalid(
                    "the signature is not the treasury's, of this withdrawal's authorization",
                ));
            }
            if stored.payout.state != PayoutState::Waiting
                || !self.arm(&stored, valid_before, Some(&signed.signature)).await?
            {
                return Err(ApiError::new(Code::WithdrawalConflict, "it no longer waits for a signature"));
            }
        }
        Ok(self.payout(id).await?.payout)
    }
}
