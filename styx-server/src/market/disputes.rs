//! Disputes: a buyer's claim, the seller's answer, and an arbiter's ruling.

use anyhow::Result;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Code, Dispute, DisputePage, DisputeParams, DisputeState, Purchase, PurchaseState, Ruling},
    ids::{Bytes32, OwnerId, PurchaseId},
    market::{DISPUTE_FEE, ESCROW_FROM},
    money::Usdc,
    time::Timestamp,
};

use super::{
    ESCROW_JOB, Market, bonds, check_remark, escrow,
    purchases::{self, Deal, conflict, outcome},
};
use crate::{
    audit_log::{Actor, Deed},
    backends::db::{Tx, sql},
    http::{ApiError, ApiResult, Pager},
    identity::{Caller, Wallet},
    jobs,
    ledger::{self, Posting, Pot},
    payments::{Ask, Order, Price, Reply, Work, json_reply},
    reputation::{self, Channel, Outcome},
};

/// The work of opening one. Its fee waits in escrow with the price.
#[derive(Clone, Serialize, Deserialize)]
pub struct Complaint {
    purchase: PurchaseId,
    claim: String,
    fee: Usdc,
}

pub struct DisputeOrder {
    market: Market,
    complaint: Complaint,
}

fn check_disputable(purchase: &Purchase, now: Timestamp) -> ApiResult<()> {
    Err(conflict(match purchase.state {
        _ if purchase.own => "a seller cannot dispute its own listing".into(),
        _ if purchase.dispute.is_some() => "this purchase has been disputed already".into(),
        PurchaseState::Refunded => "this purchase has been refunded".into(),
        PurchaseState::AwaitingKey => {
            format!("it is refunded anyway unless it is delivered by {}", purchase.due_at)
        }
        _ if purchase.price < ESCROW_FROM => {
            format!("a purchase under {ESCROW_FROM} USDC is paid out at once, and has no dispute")
        }
        PurchaseState::Held if now < purchase.due_at => return Ok(()),
        _ => format!("the time to dispute it ended at {}", purchase.due_at),
    }))
}

#[async_trait]
impl Order for DisputeOrder {
    type Work = Complaint;
    const KIND: &'static str = "dispute";
    const DESCRIPTION: &'static str = "Dispute a purchase; the fee is returned if the dispute is upheld";

    fn prices(&self) -> Vec<Price> {
        Price::only(self.complaint.fee)
    }

    async fn check(&mut self, _funded: bool) -> ApiResult<()> {
        let deal = purchases::get(&self.market.db, self.complaint.purchase, |_| true).await?;
        check_disputable(&deal.purchase, self.market.clock.now())
    }

    async fn stage(&mut self, _choice: usize) -> ApiResult<Complaint> {
        Ok(self.complaint.clone())
    }

    async fn digest(&mut self) -> ApiResult<Bytes32> {
        Ok(Bytes32::sha256(json_reply(&self.complaint)?))
    }
}

#[async_trait]
impl Work for Complaint {
    fn reference(&self) -> String {
        self.purchase.to_string()
    }

    fn pot(&self) -> Pot {
        Pot::Escrow
    }

    async fn apply(&self, tx: &mut Tx, _buyer: OwnerId, now: Timestamp) -> ApiResult<String> {
        check_disputable(&purchases::lock(tx, self.purchase).await?.purchase, now)?;
        sql("UPDATE purchases SET state = 'disputed' WHERE id = $1").bind(self.purchase).run(tx).await?;
        let insert = sql(
            "INSERT INTO disputes (purchase, state, fee, opened_at, claim) VALUES ($1, 'open', $2, $3, $4)",
        );
        insert.bind(self.purchase).bind(self.fee).bind(now).bind(&*self.claim).run(tx).await?;
        json_reply(&self.purchase)
    }
}

/// Ends the purchase's dispute, if it has one open. Its fee goes back to the buyer, unless it is rejected.
async fn end(tx: &mut Tx, purchase: &Purchase, state: DisputeState, at: Timestamp) -> Result<()> {
    let update = sql(
        "UPDATE disputes SET state = $2, ruled_at = $3 WHERE purchase = $1 AND state = 'open' RETURNING fee",
    );
    let Some(row) = update.bind(purchase.id).bind(state).bind(at).optional(&mut *tx).await? else {
        return Ok(());
    };
    let fee = Posting {
        owner: purchase.buyer,
        golem: None,
        amount: row.get("fee")?,
        reference: &purchase.id.to_string(),
        at,
    };
    match state {
        DisputeState::Rejected => ledger::keep(tx, "dispute_fee", Pot::Escrow, &fee).await,
        _ => ledger::pay_from(tx, "dispute_refund", Pot::Escrow, &fee).await,
    }
}

/// For a purchase that is refunded with no ruling. `tx` holds the buyer's turn.
pub async fn void(tx: &mut Tx, purchase: &Purchase, now: Timestamp) -> Result<()> {
    end(tx, purchase, DisputeState::Void, now).await
}

fn is_party(caller: &Caller, purchase: &Purchase) -> bool {
    [purchase.buyer, purchase.seller].contains(&caller.owner())
}

fn missing(id: PurchaseId) -> ApiError {
    ApiError::not_found(format!("dispute over purchase {id}"))
}

impl Market {
    pub(super) async fn dispute(
        &self,
        buyer: &Caller,
        id: PurchaseId,
        claim: String,
        ask: Ask,
    ) -> ApiResult<Reply> {
        purchases::get(&self.db, id, |purchase| purchase.buyer == buyer.owner()).await?;
        check_remark("claim", &claim)?;
        let order = DisputeOrder {
            market: self.clone(),
            complaint: Complaint { purchase: id, claim, fee: DISPUTE_FEE },
        };
        self.vault.gate.run(order, ask).await?.with(&self.read_dispute(id).await?)
    }

    async fn read_dispute(&self, id: PurchaseId) -> ApiResult<Dispute> {
        let row = sql("SELECT * FROM disputes WHERE purchase = $1")
            .bind(id)
            .optional(&self.db)
            .await?
            .ok_or_else(|| missing(id))?;
        Ok(Dispute {
            purchase: purchases::get(&self.db, id, |_| true).await?.purchase,
            state: row.get("state")?,
            opened_at: row.get("opened_at")?,
            claim: row.get("claim")?,
            answer: row.maybe("answer")?,
            ruled_at: row.maybe("ruled_at")?,
            arbiter: row.maybe("arbiter")?,
            reason: row.maybe("reason")?,
            slashed: row.get("slashed")?,
        })
    }

    /// The disputed purchase, for one who may decide it. An operator may decide its own, or nobody might.
    pub(super) async fn to_judge(&self, arbiter: &Wallet, id: PurchaseId) -> ApiResult<Deal> {
        self.reputations.check_arbiter(arbiter.caller()).await?;
        let deal = purchases::find(&self.db, id)
            .await?
            .filter(|deal| deal.purchase.dispute.is_some())
            .ok_or_else(|| missing(id))?;
        if is_party(arbiter.caller(), &deal.purchase) && !self.identity.is_operator(arbiter.caller()) {
            return Err(ApiError::new(
                Code::Forbidden,
                "an arbiter cannot decide a dispute that it is a party to",
            ));
        }
        Ok(deal)
    }

    pub(super) async fn show_dispute(&self, caller: &Caller, id: PurchaseId) -> ApiResult<Dispute> {
        let dispute = self.read_dispute(id).await?;
        if is_party(caller, &dispute.purchase) || self.reputations.is_arbiter(caller).await? {
            Ok(dispute)
        } else {
            Err(missing(id))
        }
    }

    /// Newest first.
    pub(super) async fn list_disputes(
        &self,
        caller: &Caller,
        params: &DisputeParams,
    ) -> ApiResult<DisputePage> {
        let pager = Pager::new(&self.db, params.limit, params.cursor.as_deref()).await?;
        let select = if params.to_decide == Some(true) {
            self.reputations.check_arbiter(caller).await?;
            let select = sql("SELECT d.place, d.purchase FROM disputes d JOIN purchases p ON p.id = d.purchase
                 WHERE d.state = 'open' AND ($1 IS NULL OR $1 NOT IN (p.buyer, p.seller)) AND d.place < $2 ORDER BY d.place DESC LIMIT $3");
            select.bind(Some(caller.owner()).filter(|_| !self.identity.is_operator(caller)))
        } else {
            let select =
                sql("SELECT d.place, d.purchase FROM disputes d JOIN purchases p ON p.id = d.purchase
                 WHERE (p.buyer = $1 OR p.seller = $1) AND d.place < $2 ORDER BY d.place DESC LIMIT $3");
            select.bind(caller.owner())
        };
        let rows = select.bind(pager.position.unwrap_or(u64::MAX)).bind(pager.wanted()).all(&self.db).await?;
        let (ids, next_cursor) = pager.finish(
            rows.iter().map(|row| Ok((row.get("place")?, row.get("purchase")?))).collect::<Result<_>>()?,
        );
        let mut items = Vec::new();
        for id in ids {
            items.push(self.read_dispute(id).await?);
        }
        Ok(DisputePage { items, next_cursor })
    }

    /// It takes the place of any earlier answer.
    pub(super) async fn answer(&self, seller: &Caller, id: PurchaseId, text: &str) -> ApiResult<Dispute> {
        purchases::get(&self.db, id, |purchase| purchase.seller == seller.owner()).await?;
        check_remark("answer", text)?;
        let update = sql("UPDATE disputes SET answer = $2 WHERE purchase = $1 AND state = 'open'");
        let (answered, dispute) =
            (self.db.write(update.bind(id).bind(text)).await? == 1, self.read_dispute(id).await?);
        answered.then_some(dispute).ok_or_else(|| conflict("the dispute has been decided"))
    }

    /// The first ruling stands. Repeating it changes nothing.
    pub(super) async fn rule(
        &self,
        arbiter: &Wallet,
        id: PurchaseId,
        Ruling { upheld, reason }: Ruling,
    ) -> ApiResult<Dispute> {
        let buyer = self.to_judge(arbiter, id).await?.purchase.buyer;
        check_remark("reason", &reason)?;
        let (state, address) =
            (if upheld { DisputeState::Upheld } else { DisputeState::Rejected }, arbiter.caller().address());
        let mut tx = self.db.begin_for(buyer).await?;
        let (purchase, at) = (purchases::lock(&mut tx, id).await?.purchase, self.clock.now());
        if purchase.state == PurchaseState::Disputed {
            end(&mut tx, &purchase, state, at).await?;
            let slashed = if upheld {
                uphold(&mut tx, &purchase, at).await?
            } else {
                reject(&mut tx, &purchase, at).await?
            };
            let update =
                sql("UPDATE disputes SET arbiter = $2, reason = $3, slashed = $4 WHERE purchase = $1");
            update.bind(id).bind(address).bind(&*reason).bind(slashed).run(&mut tx).await?;
            Deed { owner: purchase.seller, actor: Actor::Server, at }
                .record(&mut tx, "dispute_decided", format!("{id}: {state}"))
                .await?;
        }
        tx.commit().await?;
        self.tend_at_once(id).await;
        let dispute = self.read_dispute(id).await?;
        let is_ours = (dispute.state, dispute.arbiter) == (state, Some(address));
        if is_ours { Ok(dispute) } else { Err(conflict(format!("the dispute is {} already", dispute.state))) }
    }
}

/// Gives what it took of the seller's bond.
async fn uphold(tx: &mut Tx, purchase: &Purchase, now: Timestamp) -> Result<Usdc> {
    escrow::refund(tx, purchase, "its dispute was upheld", now).await?;
    let slashed = bonds::slash(tx, purchase, now).await?;
    // A finding against a seller counts in full, however cheap the sale.
    let unsafe_sale = outcome(purchase, Channel::Safety, 0.0);
    let outcomes = [
        outcome(purchase, Channel::Performance, 0.0),
        Outcome { weight: unsafe_sale.weight.max(1.0), ..unsafe_sale },
    ];
    reputation::note(tx, purchase.seller, &outcomes, now).await.map(|()| slashed)
}

/// The sale is then due, and is paid as any other is.
async fn reject(tx: &mut Tx, purchase: &Purchase, now: Timestamp) -> Result<Usdc> {
    sql("UPDATE purchases SET state = 'held', due_at = $2 WHERE id = $1")
        .bind(purchase.id)
        .bind(now)
        .run(tx)
        .await?;
    jobs::push(tx, ESCROW_JOB, &purchase.id.to_string(), now).await?;
    reputation::note(tx, purchase.seller, &[outcome(purchase, Channel::Safety, 1.0)], now)
        .await
        .map(|()| Usdc::ZERO)
}
