//! An owner's money at a server.

use shared_proto::{
    api::{Payout, StatementLine, ToppedUp},
    ids::{Address, Bytes32},
    money::Usdc,
    time::Timestamp,
};

use super::Credential;
use crate::{
    error::{Error, Result},
    home::{Config, Settings},
    styx::{Authority, Bought, OwnerKey, Session},
};

/// An owner's prepaid credit. It needs no account: any wallet can have some, and it outlives an erased account.
pub struct Credit {
    session: Session,
    has_wallet: bool,
}

impl Credit {
    /// Signs in as the owner. It needs no golem.
    pub fn connect(settings: Settings, credential: &Credential) -> Result<Self> {
        let key = credential.key()?;
        Ok(Self {
            session: Authority::sign_in(&Config::load(settings)?, &key)?,
            has_wallet: matches!(key, OwnerKey::Wallet(_)),
        })
    }

    fn wallet(&self) -> Result<Address> {
        let none = || {
            Error::invalid("the recovery code has no wallet, and moves no money")
                .hint("give the owner's --owner-key")
        };
        self.has_wallet.then(|| self.session.key.address()).ok_or_else(none)
    }

    /// Whether the server is a sandbox.
    pub fn is_play_money(&self) -> bool {
        self.session.uses_play_money()
    }

    /// What the owner has paid ahead, or has earned.
    pub fn balance(&self) -> Result<Usdc> {
        self.session.credit()
    }

    /// Buys credit from the owner's wallet.
    pub fn top_up(&self, amount: Usdc, max_spend: Option<Usdc>) -> Result<Bought<ToppedUp>> {
        self.wallet()?;
        self.session.top_up(amount, &Bytes32::random().to_string(), max_spend, &|| Ok(()))
    }

    /// Asks for credit to be sent as USDC, to the owner's wallet by default. The server pays it in its own time.
    pub fn withdraw(&self, amount: Usdc, to: Option<Address>) -> Result<Payout> {
        self.session.withdraw(amount, to.unwrap_or(self.wallet()?))
    }

    /// Waits up to a minute for a withdrawal to be paid, and gives it as it then stands.
    pub fn await_payout(&self, payout: Payout) -> Payout {
        self.session.await_payout(payout)
    }

    /// Newest first.
    pub fn withdrawals(&self) -> Result<Vec<Payout>> {
        self.session.withdrawals()
    }

    /// It becomes credit again, unless a transfer that is already signed lands first.
    pub fn cancel_withdrawal(&self, id: Bytes32) -> Result<Payout> {
        self.session.cancel_withdrawal(id)
    }

    /// Every change to the credit from `since` and before `until`, oldest first.
    pub fn statement(
        &self,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
    ) -> Result<Vec<StatementLine>> {
        self.session.statement(since, until)
    }
}
