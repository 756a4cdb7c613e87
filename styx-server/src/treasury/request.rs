//! An owner asks for a withdrawal, or cancels one.

use std::time::Duration;

use shared_proto::{
    api::{Code, Payout, PayoutState},
    ids::{Address, Bytes32},
    limits::MIN_WITHDRAWAL,
    money::Usdc,
    signed::{Signable, Signed, Withdrawal},
};

use super::{
    PAYOUT_JOB, Treasury,
    withdrawals::{self, New, Stored},
};
use crate::{
    backends::{db::Tx, meta},
    http::{ApiError, ApiResult},
    identity::{self, Owner, Wallet},
    jobs,
    ledger::{self, Posting},
    payments,
};

pub(super) fn on_hold() -> ApiError {
    let why =
        "withdrawals wait until the operator has squared the books after a restore; nothing was withdrawn";
    ApiError::new(Code::Unavailable, why).retry_after(Duration::from_secs(600))
}

impl Treasury {
    pub(super) async fn get(&self, owner: &Owner, id: Bytes32) -> ApiResult<Stored> {
        let stored =
            withdrawals::find(&self.db, id).await?.filter(|stored| stored.payout.owner == owner.id());
        stored.ok_or_else(|| ApiError::not_found(format!("withdrawal {id}")))
    }

    /// Sets the amount aside, with a job to pay it. The same message again gets the same withdrawal.
    pub(super) async fn withdraw(&self, owner: &Wallet, request: Signed<Withdrawal>) -> ApiResult<Payout> {
        let (id, Withdrawal { to, amount, .. }) = (request.message.digest(), request.message.clone());
        if let Some(earlier) =
            withdrawals::find(&self.db, id).await?.filter(|stored| stored.payout.owner == owner.id())
        {
            return Ok(earlier.payout);
        }
        self.check_request(owner, &request).await?;
        let number = withdrawals::next_number(&self.db, owner.id()).await?;
        let (nonce, credit) =
            (self.nonces.make(owner.id(), number), ledger::balance(&self.db, owner.id()).await?);
        // One that credit cannot cover is refused below, and is not worth asking the chain about.
        let is_spent = amount <= credit && self.till.settlement.is_spent(self.till.payee, nonce).await?;
        self.gate.confirm_for(owner.id()).await?;

        let mut tx = self.db.begin_for(owner.id()).await?;
        let at = self.clock.now();
        identity::check_wallet(&mut tx, owner).await?;
        match withdrawals::numbered(&mut tx, owner.id(), number).await? {
            Some(copy) if copy.payout.id == id => return Ok(copy.payout),
            Some(other) => {
                let why =
                    format!("withdrawal {} is under way, and an owner has one at a time", other.payout.id);
                return Err(ApiError::new(Code::WithdrawalConflict, why));
            }
            None if is_spent => {
                self.found_lost_payout(&mut tx, nonce).await?;
                tx.commit().await?;
                return Err(on_hold());
            }
            None if meta::hold(&mut tx).await?.is_some() => return Err(on_hold()),
            None if amount > credit => return Err(too_little(credit, amount)),
            None => {}
        }
        set_aside(
            &mut tx,
            &Posting { owner: owner.id(), golem: None, amount, reference: &id.to_string(), at },
        )
        .await?;
        if withdrawals::was_just_recovered(&mut tx, owner.id(), to, amount, at - identity::MAX_MESSAGE_LIFE)
            .await?
        {
            let why = "a withdrawal just like it was found paid after a restore, and this may be the same message; wait 10 minutes";
            return Err(ApiError::new(Code::WithdrawalConflict, why));
        }
        let new =
            New { id, owner: owner.id(), number, to, amount, request: Some(request), transaction: None };
        withdrawals::insert(&mut tx, new, at).await?;
        jobs::start(&mut tx, PAYOUT_JOB, &id.to_string(), at).await?;
        owner
            .caller()
            .deed(at)
            .record(&mut tx, "withdrawal_requested", format!("{id}: {amount} USDC to {to}"))
            .await?;
        tx.commit().await?;
        Ok(self.get(owner, id).await?.payout)
    }

    async fn check_request(
        &self,
        owner: &Wallet,
        Signed { message, signature }: &Signed<Withdrawal>,
    ) -> ApiResult<()> {
        if message.owner != owner.id()
            || !self.identity.is_signed_by(owner.caller().address(), message, signature).await?
        {
            return Err(ApiError::invalid(
                "the withdrawal must be for, and signed by, the wallet that signed in",
            ));
        }
        self.identity.check_addressed(&message.audience, message.expiry).map_err(ApiError::invalid)?;
        if message.amount < MIN_WITHDRAWAL {
            return Err(ApiError::invalid(format!("the least withdrawal is {MIN_WITHDRAWAL} USDC")));
        }
        if [Address([0; 20]), self.till.token.address, self.till.payee].contains(&message.to) {
            return Err(ApiError::invalid(
                "money sent to the zero address, to USDC's contract or to the treasury would be lost",
            ));
        }
        Ok(())
    }

    /// It becomes credit again once nothing that the treasury signed for it can land.
    pub(super) async fn cancel(&self, owner: &Wallet, id: Bytes32) -> ApiResult<Payout> {
        self.get(owner, id).await?;
        let mut tx = self.db.begin_for(owner.id()).await?;
        let stored =
            withdrawals::find(&mut tx, id).await?.ok_or_else(|| ApiError::not_found("such withdrawal"))?;
        match stored.payout.state {
            PayoutState::Paid => return Err(ApiError::new(Code::WithdrawalConflict, "it is paid already")),
            PayoutState::Waiting | PayoutState::Sending => {
                withdrawals::advance(&mut tx, &stored, PayoutState::Cancelling, stored.valid_before, None)
                    .await?;
                jobs::start(&mut tx, PAYOUT_JOB, &id.to_string(), self.clock.now()).await?;
            }
            _ => {}
        }
        tx.commit().await?;
        if let Err(error) = self.tend(id, false).await {
            tracing::warn!("a cancellation is left to its job: {error:#}");
        }
        Ok(self.get(owner, id).await?.payout)
    }
}

/// Only credit whose payments our own RPC has confirmed can leave.
async fn set_aside(tx: &mut Tx, posting: &Posting<'_>) -> ApiResult<()> {
    let credit = ledger::balance(&mut *tx, posting.owner).await?;
    let confirmed = credit.saturating_sub(payments::unconfirmed(&mut *tx, Some(posting.owner)).await?);
    if posting.amount <= confirmed && ledger::withdraw(tx, posting).await? {
        return Ok(());
    }
    if posting.amount > credit {
        return Err(too_little(credit, posting.amount));
    }
    let why = format!(
        "the chain has confirmed only {confirmed} of the {credit} USDC of credit so far; try again soon"
    );
    Err(ApiError::new(Code::InsufficientCredit, why))
}

fn too_little(credit: Usdc, amount: Usdc) -> ApiError {
    ApiError::new(
        Code::InsufficientCredit,
        format!("the credit is {credit} USDC, which is less than {amount}"),
    )
}
