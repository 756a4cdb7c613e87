//! A request that brings its payment: validate, price, verify, claim, stage, settle, make visible.

use shared_proto::{ids::OwnerId, x402::Payment};

use super::{
    Ask, Gate, Order, Reply, Till,
    claims::{self, Pending},
    gate::turn_names,
    json_reply,
    replay::{digest, still_pending},
    settlement::payment_id,
    turns::busy,
};
use crate::{http::ApiResult, identity::wallets};

impl Gate {
    pub(super) async fn by_x402<O: Order>(
        &self,
        till: &Till,
        payment: &Payment,
        order: &mut O,
        ask: &Ask,
    ) -> ApiResult<Reply> {
        let payer = payment.payload.authorization.from;
        let id = payment_id(&till.token, payer, payment.payload.authorization.nonce);
        let owner = match ask.caller {
            Some(caller) => caller.owner(),
            None => {
                wallets::credit_holder(&self.db, order.beneficiary().map_or(payer, OwnerId::address)).await?
            }
        };
        let names = [turn_names(order, ask, owner), vec![id.clone()]].concat();
        let _turn = self.turns.take(names).await?;
        // With no session a key belongs to the payer, who is known only once the payment is verified.
        let signed_in = ask.caller.is_some();
        if let Some(reply) = self.replay(till, &id, signed_in, order, ask).await? {
            return Ok(reply);
        }
        if signed_in && let Some(json) = order.earlier(owner).await? {
            return Ok(Reply::unpaid(json));
        }
        let (choice, payment) = match self.vet(till, payment, order, ask).await {
            Ok(vetted) => vetted,
            // It may be unfit because a copy of this request, on another server, has just been done.
            Err(refusal) => return self.replay(till, &id, signed_in, order, ask).await?.ok_or(refusal),
        };

        if !claims::claim(&self.db, &id, payer, ask, self.clock.now()).await?
            && let Some(reply) = self.replay(till, &id, true, order, ask).await?
        {
            return Ok(reply);
        }

        // Where an earlier result is given, the payment's claim stays, since the facilitator has seen it.
        if !signed_in && let Some(reply) = self.replay_key(order, ask).await? {
            return Ok(reply);
        }
        // The payment is verified, and is not public, so it shows who is asking. A wallet that a rekey left is nobody.
        if !signed_in
            && let Some(json) = order.earlier(owner).await?
            && wallets::wallet_of(&self.db, owner).await? == payer
        {
            return Ok(Reply::unpaid(json));
        }
        if owner.address() != payer {
            self.note_owner(&id, owner).await?;
        }
        let work = match order.stage(choice).await {
            Ok(work) => work,
            Err(error) => {
                claims::release(&self.db, &id).await?;
                return Err(error);
            }
        };
        let pending = Pending {
            payment,
            owner,
            golem: ask.caller.and_then(|caller| caller.golem()),
            key_hash: ask.key_hash(),
            is_top_up: O::IS_TOP_UP,
            kind: O::KIND.into(),
            work: json_reply(&work)?,
        };
        if !self.open(till, &id, digest(order).await?, &pending).await? {
            // A copy on another server got there first, with this payment or this key.
            claims::release(&self.db, &id).await?;
            self.abandon(&work).await?;
            return self.replay(till, &id, true, order, ask).await?.ok_or_else(busy);
        }
        let claim = self.settle(till, &id, &pending).await.map_err(still_pending)?;
        self.answer(till, claim, order, ask).await
    }

    /// Checks the request and its payment. Gives the price that it pays, and the payment as it is to be settled.
    async fn vet<O: Order>(
        &self,
        till: &Till,
        payment: &Payment,
        order: &mut O,
        ask: &Ask,
    ) -> ApiResult<(usize, Payment)> {
        order.check(true).await?;
        let prices = order.prices();
        let choice = till.choice(payment, &prices, self.clock.now().seconds(), order.window());
        let choice = choice.map_err(|reason| self.refusal(till, order, ask, &reason))?;
        let payment = self.for_settling::<O>(till, till.offer(&prices[choice], order.window()), payment, ask);
        match till.verify(&payment).await? {
            Some(reason) => Err(self.refusal(till, order, ask, &reason)),
            None => Ok((choice, payment)),
        }
    }

    /// The result of an earlier request with this payment or, if `by_key`, under this key.
    async fn replay<O: Order>(
        &self,
        till: &Till,
        id: &str,
        by_key: bool,
        order: &mut O,
        ask: &Ask,
    ) -> ApiResult<Option<Reply>> {
        match self.replay_payment(till, id, order, ask).await? {
            None if by_key => self.replay_key(order, ask).await,
            replayed => Ok(replayed),
        }
    }
}
