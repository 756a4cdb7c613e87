//! One priced request: choosing how it is paid, and paying it from credit.

use std::sync::Arc;
use tokio_util::task::TaskTracker;

use anyhow::Result;
use shared_proto::{
    api::Code,
    ids::{Bytes32, OwnerId},
    money::Usdc,
    time::{Clock, Timestamp},
};
use tracing::Instrument;

use super::{
    Ask, Order, Reply, Till, Work, claims,
    idempotency::{self, Earlier, Outcome},
    replay::digest,
    turns::{Turns, busy},
};
use crate::{
    backends::{blobs::Blobs, db::Db, secrets::Secrets},
    http::{ApiError, ApiResult},
    identity::{self, Caller},
    ledger::{self, Posting, allowance},
};

/// Finds stored work again from its order's kind and its JSON.
pub type Decoder = fn(&str, &str) -> Result<Box<dyn Work>>;

pub struct Gate {
    pub(super) db: Db,
    pub(super) clock: Arc<dyn Clock>,
    pub(super) secrets: Secrets,
    /// Set where money outlives a restore of the database.
    pub(super) notes: Option<Arc<dyn Blobs>>,
    pub till: Option<Till>,
    pub(super) public_url: Option<String>,
    pub(super) decode: Decoder,
    pub(super) turns: Turns,
    /// When a round of confirming was last in vain. It is held during one.
    pub(super) vain_round: tokio::sync::Mutex<Option<Timestamp>>,
    tasks: TaskTracker,
}

/// What copies of one request have in common.
pub(super) fn turn_names<O: Order>(order: &O, ask: &Ask, owner: OwnerId) -> Vec<String> {
    let once = order.sold_once().map(|what| format!("{owner}/{what}"));
    ask.key_hash().iter().map(Bytes32::to_string).chain(once).collect()
}

impl Gate {
    pub fn new(
        db: Db,
        clock: Arc<dyn Clock>,
        secrets: Secrets,
        notes: Option<Arc<dyn Blobs>>,
        till: Option<Till>,
        public_url: Option<String>,
        decode: Decoder,
    ) -> Self {
        Self {
            db,
            clock,
            secrets,
            notes,
            till,
            public_url,
            decode,
            turns: Turns::default(),
            vain_round: Default::default(),
            tasks: TaskTracker::new(),
        }
    }

    /// Waits for the requests under way, even those whose callers have hung up.
    pub async fn drain(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Runs in a task of its own, so that a caller who hangs up cannot stop it between two steps.
    pub async fn run<O: Order>(self: &Arc<Self>, mut order: O, ask: Ask) -> ApiResult<Reply> {
        let gate = Arc::clone(self);
        let task = self.tasks.spawn(async move { gate.serve(&mut order, &ask).await }.in_current_span());
        task.await.map_err(anyhow::Error::from)?
    }

    pub async fn purge(&self) -> Result<()> {
        idempotency::purge(&self.db, self.clock.now()).await?;
        claims::purge(&self.db, self.clock.now()).await
    }

    async fn serve<O: Order>(&self, order: &mut O, ask: &Ask) -> ApiResult<Reply> {
        let priced = order.prices()[0].amount > Usdc::ZERO;
        match (&self.till, &ask.payment, &ask.caller) {
            // A stock client can learn the price, but most work is not sold to a payment alone.
            (Some(_), None, None) if !O::IS_OPEN => Err(self.unfunded(
                order,
                ask,
                "this request needs a session, and then an x402 payment or credit",
            )),
            (_, _, None) if !O::IS_OPEN => Err(identity::not_signed_in()),
            (Some(till), Some(payment), _) if priced => self.by_x402(till, payment, order, ask).await,
            (_, _, Some(caller)) => self.by_credit(caller, order, ask).await,
            (_, _, None) => {
                order.check(false).await?;
                Err(self.unfunded(order, ask, "this request needs an x402 payment"))
            }
        }
    }

    fn unfunded<O: Order>(&self, order: &O, ask: &Ask, why: &str) -> ApiError {
        match &self.till {
            Some(till) => self.challenge(till, order, ask, Code::PaymentRequired, why),
            None => ApiError::invalid("this server is free: it takes no payments and keeps no credit"),
        }
    }

    async fn by_credit<O: Order>(&self, caller: &Caller, order: &mut O, ask: &Ask) -> ApiResult<Reply> {
        let _turn = self.turns.take(turn_names(order, ask, caller.owner())).await?;
        if let Some(reply) = self.recall(caller, order, ask).await? {
            return Ok(reply);
        }
        let price = order.prices()[0].amount;
        let shortfall = self.shortfall::<O>(caller, ask, price).await?;
        let unfunded =
            shortfall.map(|why| self.unfunded(order, ask, &format!("pay {price} USDC by x402: {why}")));
        if let Some(refusal) = order.check(unfunded.is_none()).await.err().or(unfunded) {
            // It may be unfit because a copy of this request, on another server, has just been done.
            return self.recall(caller, order, ask).await?.ok_or(refusal);
        }
        let work = order.stage(0).await?;
        let outcome = self.charge(caller, order, ask, price, &work).await;
        if !matches!(outcome, Ok(Some(_))) {
            self.abandon(&work).await?;
        }
        match outcome {
            Ok(Some(reply)) => Ok(reply),
            Ok(None) => self.replay_key(order, ask).await?.ok_or_else(busy),
            Err(error) if error.is_refusal() => {
                order.earlier(caller.owner()).await?.map(Reply::unpaid).ok_or(error)
            }
            Err(error) => Err(error),
        }
    }

    /// The result of an earlier request under this one's key, or for what is sold once.
    async fn recall<O: Order>(&self, caller: &Caller, order: &mut O, ask: &Ask) -> ApiResult<Option<Reply>> {
        match self.replay_key(order, ask).await? {
            None => Ok(order.earlier(caller.owner()).await?.map(Reply::unpaid)),
            replayed => Ok(replayed),
        }
    }

    /// Why credit cannot pay `price`, if it cannot.
    async fn shortfall<O: Order>(&self, caller: &Caller, ask: &Ask, price: Usdc) -> Result<Option<String>> {
        if price == Usdc::ZERO {
            return Ok(None);
        }
        if O::IS_TOP_UP {
            return Ok(Some("credit is bought with a payment".into()));
        }
        if O::PAYS_ANOTHER && !caller.is_wallet() {
            let Some(golem) = caller.golem() else {
                return Ok(Some(
                    "the recovery code cannot pay a seller, or Lethe's authors, from credit".into(),
                ));
            };
            if !allowance::is_by_wallet(&self.db, caller.owner(), golem).await? {
                return Ok(Some(
                    "credit pays a seller, or Lethe's authors, only within an allowance that the owner's wallet has set".into(),
                ));
            }
        }
        if price > ask.max_charge {
            return Ok(Some(format!("Styx-Max-Charge allows only {} from credit", ask.max_charge)));
        }
        let balance = ledger::balance(&self.db, caller.owner()).await?;
        if price > balance {
            return Ok(Some(format!("the owner's credit is {balance}")));
        }
        let Some(golem) = caller.golem() else { return Ok(None) };
        let left = allowance::left(&self.db, caller.owner(), golem, self.clock.now()).await?;
        Ok((price > left).then(|| format!("this golem has {left} left of its monthly allowance")))
    }

    /// Applies the work and takes its fee, in one commit. `None` if another request has the key.
    async fn charge<O: Order>(
        &self,
        caller: &Caller,
        order: &mut O,
        ask: &Ask,
        amount: Usdc,
        work: &O::Work,
    ) -> ApiResult<Option<Reply>> {
        let (owner, golem, digest) = (caller.owner(), caller.golem(), digest(order).await?);
        let mut joined = self.db.join().await?;
        let tx = &mut joined;
        let outcome = async move {
            tx.take_turn(owner).await?;
            let at = self.clock.now();
            if idempotency::is_taken(tx, ask.key_hash()).await? {
                return Ok(None);
            }
            let json = work.apply(tx, owner, at).await?;
            let allowed = match golem {
                Some(golem) if amount > Usdc::ZERO => allowance::spend(tx, owner, golem, amount, at).await?,
                _ => true,
            };
            let fee = Posting { owner, golem, amount, reference: &work.reference(), at };
            if !allowed || !ledger::charge(tx, O::KIND, work.pot(), &fee).await? {
                return Err(self.unfunded(
                    order,
                    ask,
                    "the credit or the allowance ran out during the request",
                ));
            }
            let request = Earlier { digest, charged: amount, outcome: Outcome::Done(json.clone()) };
            idempotency::take(tx, owner, ask.key_hash(), request, at).await?;
            Ok(Some(Reply { json, charged: amount, receipt: None }))
        }
        .await;
        joined.end(matches!(outcome, Ok(Some(_)))).await?;
        outcome
    }

    pub(super) async fn abandon(&self, work: &impl Work) -> Result<()> {
        let mut tx = self.db.begin().await?;
        work.abandon(&mut tx, self.clock.now()).await?;
        tx.commit().await
    }
}
