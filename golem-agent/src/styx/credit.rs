//! An owner's credit: buying it, withdrawing it, and reading what became of it.

use std::time::{Duration, Instant};

use shared_proto::{
    api::{
        AuditEvent, AuditLog, Balance, PageParams, Payout, PayoutPage, PayoutState, Statement, StatementLine,
        StatementParams, TopUp, ToppedUp,
    },
    ids::{Address, Bytes32},
    limits::MAX_PAGE,
    money::Usdc,
    signed::{Signable, Withdrawal},
    time::Timestamp,
};

use super::{
    Bought,
    http::Request,
    pay::{BeforeSigning, check_before_repeating},
    session::{Session, collect},
};
use crate::error::Result;

/// Long enough to wait out a rate limit.
const REQUEST_LIFE: Duration = Duration::from_secs(300);
/// A server that has the treasury's key signs within this. Otherwise its operator has to.
const SIGNING_PATIENCE: Duration = Duration::from_secs(5);
/// For the transfer and its confirmations.
const SENDING_PATIENCE: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

fn paged(path: &str, cursor: Option<String>) -> Request<'static> {
    Request::get(path).query(&PageParams { limit: Some(MAX_PAGE), cursor })
}

impl Session {
    pub fn credit(&self) -> Result<Usdc> {
        Ok(self.call::<Balance>(&Request::get("/credit"))?.balance)
    }

    pub fn top_up(
        &self,
        amount: Usdc,
        key: &str,
        max_spend: Option<Usdc>,
        before_signing: BeforeSigning,
    ) -> Result<Bought<ToppedUp>> {
        self.check_cap(amount, max_spend)?;
        let request = Request::post("/credit").json(&TopUp { amount, beneficiary: None });
        self.buy(request, key, amount, before_signing)
            .map_err(|error| check_before_repeating(error, "golem credit"))
    }

    pub fn withdraw(&self, amount: Usdc, to: Address) -> Result<Payout> {
        let (audience, expiry) = (self.http.url.clone(), self.now() + REQUEST_LIFE);
        let message =
            Withdrawal { owner: self.owner, to, amount, audience, nonce: Bytes32::random(), expiry };
        self.call(&Request::post("/withdrawals").json(&message.sign(&self.key))).map_err(|error| match error
            .code()
        {
            None => check_before_repeating(error, "golem owner withdrawals"),
            Some(_) => error,
        })
    }

    /// The withdrawal once it has ended, or as it stands when waiting is of no more use.
    pub fn await_payout(&self, mut payout: Payout) -> Payout {
        let began = Instant::now();
        loop {
            let patience =
                if payout.state == PayoutState::Sending { SENDING_PATIENCE } else { SIGNING_PATIENCE };
            if !payout.state.is_open() || payout.problem.is_some() || began.elapsed() > patience {
                return payout;
            }
            std::thread::sleep(POLL_INTERVAL);
            match self.call(&Request::get(format!("/withdrawals/{}", payout.id))) {
                Ok(newer) => payout = newer,
                Err(_) => return payout,
            }
        }
    }

    pub fn cancel_withdrawal(&self, id: Bytes32) -> Result<Payout> {
        self.call(&Request::post(format!("/withdrawals/{id}/cancel")))
    }

    pub fn withdrawals(&self) -> Result<Vec<Payout>> {
        collect(usize::MAX, |cursor| {
            self.call(&paged("/withdrawals", cursor)).map(|page: PayoutPage| (page.items, page.next_cursor))
        })
    }

    pub fn statement(
        &self,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
    ) -> Result<Vec<StatementLine>> {
        collect(usize::MAX, |cursor| {
            let params = StatementParams { since, until, format: None, limit: Some(MAX_PAGE), cursor };
            self.call(&Request::get("/statement").query(&params))
                .map(|page: Statement| (page.items, page.next_cursor))
        })
    }

    pub fn audit_log(&self, limit: usize) -> Result<Vec<AuditEvent>> {
        collect(limit, |cursor| {
            self.call(&paged("/audit-log", cursor)).map(|page: AuditLog| (page.items, page.next_cursor))
        })
    }
}
