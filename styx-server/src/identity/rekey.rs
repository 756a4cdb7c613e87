//! Moving an account to a new root, and perhaps a new wallet.

use shared_proto::{
    api::{Account, Code, Rekey},
    ids::{Address, OwnerId},
};

use super::{
    Identity, Wallet, accounts,
    golems::{check_change, check_envelope, replace_envelopes},
    wallets,
};
use crate::{
    backends::db::{Json, Tx, sql},
    http::{ApiError, ApiResult},
    ledger,
};

impl Identity {
    /// The owner's address stays, and with it its golems, credit and entries. Repeating it changes nothing.
    pub(super) async fn rekey(&self, owner: &Wallet, request: Rekey) -> ApiResult<Account> {
        let before = accounts::get(&self.db, owner.caller()).await?;
        if before.successions.last().is_some_and(|last| last.message == request.succession.message) {
            return Ok(before);
        }
        self.check_signatures(&before, &request).await?;
        let Rekey { succession, charter, roster, heritage, envelopes, .. } = request;
        let (next, now) = (succession.message.clone(), self.clock.now());
        let offered = roster.verified(owner.id(), next.root_signer).map_err(ApiError::invalid)?;
        check_envelope(&heritage)?;

        let mut tx = self.db.begin_for(owner.id()).await?;
        let mut current = accounts::get(&mut tx, owner.caller()).await?;
        if current.charter != before.charter {
            return Err(ApiError::new(Code::RosterConflict, "another rekey came first"));
        }
        let newest = offered.fingerprint(offered.epoch()).expect("a verified roster has an epoch");
        check_change(current.roster.message.rekeying(newest), offered)?;
        if [next.wallet, next.root_signer].iter().any(|key| offered.member((*key).into()).is_some()) {
            return Err(ApiError::invalid("the new wallet and root signer must not be keys of golems"));
        }
        if sql("SELECT epoch FROM owners WHERE root_signer = $1")
            .bind(next.root_signer)
            .optional(&mut tx)
            .await?
            .is_some()
        {
            return Err(ApiError::new(Code::AccountExists, "an account has this root already"));
        }
        if next.wallet != current.wallet {
            if next.wallet != owner.id().address() {
                self.absorb(&mut tx, next.wallet, owner.id()).await?;
            }
            wallets::assign(&mut tx, owner.id(), next.wallet).await?;
        }
        replace_envelopes(&mut tx, offered, envelopes).await?;
        accounts::replace_roster(&mut tx, owner, roster).await?;
        current.successions.push(succession);
        sql("UPDATE owners SET root_signer = $2, charter = $3, successions = $4, heritage = $5 WHERE owner = $1")
            .bind(owner.id())
            .bind(next.root_signer)
            .bind(Json(charter))
            .bind(Json(current.successions))
            .bind(heritage.0)
            .run(&mut tx)
            .await?;
        let subject = format!("root generation {}, wallet {}", next.root_generation, next.wallet);
        owner.caller().deed(now).record(&mut tx, "rekeyed", subject).await?;
        let account = accounts::get(&mut tx, owner.caller()).await?;
        tx.commit().await?;
        Ok(account)
    }

    /// The wallet must agree, so that a leaked root or recovery code cannot take the account and its money.
    async fn check_signatures(&self, account: &Account, request: &Rekey) -> ApiResult<()> {
        let (present, next) = (&account.charter.message, &request.succession.message);
        let flaw = if next.owner != present.owner || next.root_generation <= present.root_generation {
            "the succession must be for this owner, and for a generation after its charter's"
        } else if request.succession.signer() != Ok(present.root_signer) {
            "the succession must be signed by the present root signer"
        } else if !self.is_signed_by(account.wallet, next, &request.consent).await? {
            "the consent must be the present wallet's signature of the succession"
        } else if request.charter.message != next.charter()
            || !self.is_signed_by(next.wallet, &request.charter.message, &request.charter.signature).await?
        {
            "the charter must match the succession, and be signed by the succession's wallet"
        } else {
            return Ok(());
        };
        Err(ApiError::invalid(flaw))
    }

    /// Takes over the credit and purchases of a wallet that is nobody's yet, since they could no longer be reached afterwards.
    async fn absorb(&self, tx: &mut Tx, wallet: Address, into: OwnerId) -> ApiResult<()> {
        let itself = OwnerId::from(wallet);
        tx.take_turn(itself).await?;
        if accounts::has_account(&mut *tx, itself).await?
            || wallets::owner_of(&mut *tx, wallet).await? != Some(itself)
        {
            return Err(ApiError::new(
                Code::AccountExists,
                "the new wallet has, or had, an account of its own here",
            ));
        }
        let in_flight = sql(
            "SELECT id FROM payments WHERE owner = $1 AND (pending IS NOT NULL OR standing = 'unconfirmed')
             UNION ALL SELECT id FROM withdrawals WHERE owner = $1 AND state NOT IN ('paid', 'cancelled')
             UNION ALL SELECT id FROM purchases WHERE buyer = $1 AND closed_at IS NULL LIMIT 1",
        );
        if in_flight.bind(itself).optional(&mut *tx).await?.is_some() {
            return Err(ApiError::new(
                Code::WithdrawalConflict,
                "the new wallet has a payment, a purchase or a withdrawal under way here; wait for it",
            ));
        }
        let purchases = sql("UPDATE purchases SET buyer = $2 WHERE buyer = $1
             AND listing NOT IN (SELECT listing FROM purchases WHERE buyer = $2 AND state <> 'refunded')");
        purchases.bind(itself).bind(into).run(tx).await?;
        Ok(ledger::hand_over(tx, itself, into, self.clock.now()).await?)
    }
}
