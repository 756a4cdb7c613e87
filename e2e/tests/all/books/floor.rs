//! The real side of the simulation: two servers on one database, the traders, and what the books say.

use std::time::Duration;

use golem::Golem;
use serde_json::json;
use shared_proto::{
    api::Balance,
    ids::{Bytes32, HexBytes, ListingId, OwnerId, PurchaseId},
    keys::SecretKey,
    market::{ArtifactKey, BuyerKey},
    money::Usdc,
    time::Timestamp,
};
use styx_server::backends::db::{Row, sql};

use super::model::{Bond, Model, Op, State, TRADERS};
use crate::support::{Api, Call, Mortal, Stack, Wares, World, block_on};

/// What both sides must agree on after each step.
#[derive(Debug, PartialEq)]
pub struct Books {
    credits: [u64; TRADERS],
    bonds: [Bond; TRADERS],
    /// Listing, buyer, price and state.
    purchases: Vec<(usize, usize, u64, State)>,
}

impl Books {
    /// With the purchases from the `first` on.
    pub fn of(model: &Model, first: usize) -> Self {
        let mut purchases: Vec<_> =
            model.purchases[first..].iter().map(|p| (p.listing, p.buyer, p.price, p.state)).collect();
        purchases.sort_unstable();
        Self { credits: model.credits, bonds: model.bonds, purchases }
    }
}

pub struct Floor {
    pub mortal: Mortal,
    /// The traders, then the operator, each with the time at which it signed in.
    people: Vec<(Api, Timestamp)>,
    listings: Vec<ListingId>,
    purchases: Vec<(PurchaseId, u64)>,
    pub world: World,
}

impl Floor {
    pub fn open(stack: Stack) -> Self {
        let operator = SecretKey::generate();
        let address = operator.address().to_string();
        let world =
            World::with(stack, &[("STYX_OPERATORS", &address), ("STYX_ANONYMOUS_RATE_LIMIT", "1000000")]);
        let enrol = |number| {
            let name = format!("t{number}");
            let mut options = world.options(&name);
            options.owner = Some(world.credential(&name));
            Golem::init(world.settings(&name), options).unwrap();
            world.key(&format!("{name}.key"))
        };
        let keys = (0..TRADERS).map(enrol).chain([operator]);
        let people = keys.map(|key| (Api::sign_in(&world.url, key.clone(), key), world.now())).collect();
        Self { mortal: Mortal::start(&world), people, listings: Vec::new(), purchases: Vec::new(), world }
    }

    pub fn person(&mut self, number: usize) -> Api {
        let (api, since) = &mut self.people[number];
        if self.world.now().since(*since) > Duration::from_secs(1_800) {
            api.token = None;
            (*api, *since) = (api.signed_in(), self.world.now());
        }
        api.clone()
    }

    pub fn list(&mut self, seller: usize, price: u64, direct: bool, decay: &str) {
        let terms = json!({ "delivery": if direct { "direct" } else { "escrowed" }, "decay": decay });
        let id =
            self.person(seller).sell(&Wares::new(b"wares", &Usdc::from_micros(price).to_string(), terms));
        self.listings.push(id);
    }

    pub fn wallet(&mut self, trader: usize) -> u64 {
        let api = self.person(trader);
        api.get(&format!("/sandbox/wallets/{}", api.key.address())).send().ok::<Balance>().balance.micros()
    }

    /// The model takes prices as they are quoted.
    pub fn quote(&mut self, buyer: usize, listing: usize) -> u64 {
        self.person(buyer).listing(self.listings[listing]).price.micros()
    }

    /// The request for `op` at the server with this `url`, safe to send twice. `None` for the jobs.
    pub fn request(&mut self, model: &Model, op: Op, url: &str) -> Option<Call> {
        let person = match op {
            Op::TopUp { trader, .. } | Op::Withdraw { trader, .. } | Op::Release(trader) => trader,
            Op::Buy { buyer: trader, .. } | Op::Bond { seller: trader, .. } => trader,
            Op::Deliver(number) => model.purchases[number].seller,
            Op::Access(number) | Op::Dispute(number) => model.purchases[number].buyer,
            Op::Delist(listing) => model.listings[listing].seller,
            Op::Rule { .. } | Op::TakeDown(_) => TRADERS,
            Op::Jobs => return None,
        };
        let (mut api, id) = (self.person(person), |number: usize| self.purchases[number].0);
        api.url = url.into();
        let call = match op {
            Op::TopUp { amount, .. } => api.top_up(Usdc::from_micros(amount)).paid(),
            Op::Withdraw { amount, .. } => {
                api.withdraw(&Usdc::from_micros(amount).to_string(), api.key.address())
            }
            Op::Buy { listing, price, by_wallet, .. } => {
                api.token.take_if(|_| by_wallet);
                let public_key =
                    model.listings[listing].direct.then(|| BuyerKey::from_bytes([1; 32]).public_key());
                let order = json!({ "price": Usdc::from_micros(price), "public_key": public_key });
                let call = api.buy(self.listings[listing]).json(&order);
                if by_wallet { call.paid() } else { call }
            }
            Op::Deliver(number) => {
                let body = json!({ "wrapped_key": HexBytes(vec![1; ArtifactKey::WRAPPED_BYTES]) });
                api.market("PUT", &format!("/purchases/{}/key", id(number))).json(&body)
            }
            Op::Access(number) => api.market("POST", &format!("/purchases/{}/access", id(number))),
            Op::Dispute(number) => api.dispute(id(number)),
            Op::Rule { purchase, upheld } => api.rule(id(purchase), upheld),
            Op::Bond { amount, .. } => {
                api.market("POST", "/bond").json(&json!({ "amount": Usdc::from_micros(amount) }))
            }
            Op::Release(_) => api.market("DELETE", "/bond"),
            Op::Delist(listing) => api.market("DELETE", &format!("/listings/{}", self.listings[listing])),
            Op::TakeDown(listing) => api.take_down(self.listings[listing]),
            Op::Jobs => unreachable!(),
        };
        Some(call.key(&Bytes32::random().to_string()))
    }

    /// Does all that is due. A bond that has to wait asks again only hourly, and the model's comes back at once.
    pub fn settle(&self, model: &Model) {
        block_on(self.world.app.run_due_jobs()).unwrap();
        if model.bonds.iter().any(|bond| bond.released_at.is_some()) {
            self.world.make_jobs_due("return_bond");
            block_on(self.world.app.run_due_jobs()).unwrap();
        }
    }

    fn trader(&self, owner: OwnerId) -> usize {
        self.people.iter().position(|(api, _)| api.key.address() == owner.address()).unwrap()
    }

    fn listing_and_buyer(&self, row: &Row) -> (usize, usize) {
        let listing: ListingId = row.get("listing").unwrap();
        (self.listings.iter().rposition(|id| *id == listing).unwrap(), self.trader(row.get("buyer").unwrap()))
    }

    /// Learns the ids of the purchases that the model has gained. Those of one race can be in either order.
    pub fn follow(&mut self, model: &Model) {
        if model.purchases.len() == self.purchases.len() {
            return;
        }
        let select = sql("SELECT id, listing, buyer, place FROM purchases WHERE place > $1 ORDER BY place");
        let last = self.purchases.iter().rev().take(3).map(|(_, place)| *place).max().unwrap_or(0);
        let mut rows = self.world.rows(select.bind(last));
        for p in &model.purchases[self.purchases.len()..] {
            let at = rows.iter().position(|row| self.listing_and_buyer(row) == (p.listing, p.buyer));
            let row = rows.remove(at.expect("the server lacks a purchase"));
            self.purchases.push((row.get("id").unwrap(), row.get("place").unwrap()));
        }
        assert!(rows.is_empty(), "the server has a purchase too many");
    }

    /// With the purchases from the `first` on.
    pub fn books(&self, first: usize) -> Books {
        let mut books = Books { credits: [0; TRADERS], bonds: Default::default(), purchases: Vec::new() };
        for row in self.world.rows(sql("SELECT account, amount FROM balances")) {
            let owner = row.get::<String>("account").unwrap().trim_start_matches("credit:").parse().unwrap();
            books.credits[self.trader(owner)] = row.get("amount").unwrap();
        }
        for row in self.world.rows(sql("SELECT * FROM bonds")) {
            books.bonds[self.trader(row.get("owner").unwrap())] = Bond {
                amount: row.get("amount").unwrap(),
                strikes: row.get("strikes").unwrap(),
                released_at: row.maybe("released_at").unwrap().map(Timestamp::seconds),
            };
        }
        let from = self.purchases[first..].iter().map(|(_, place)| *place).min().unwrap_or(0);
        let earlier: Vec<_> = self.purchases[..first].iter().rev().take(3).map(|(_, place)| *place).collect();
        let select =
            sql("SELECT place, listing, buyer, price, state FROM purchases WHERE place >= $1").bind(from);
        for row in self.world.rows(select).iter().filter(|row| !earlier.contains(&row.get("place").unwrap()))
        {
            let (listing, buyer) = self.listing_and_buyer(row);
            let state = match &*row.get::<String>("state").unwrap() {
                "awaiting_key" => State::AwaitingKey,
                "held" => State::Held,
                "disputed" => State::Disputed,
                "paid" => State::Paid,
                _ => State::Refunded,
            };
            books.purchases.push((listing, buyer, row.get("price").unwrap(), state));
        }
        books.purchases.sort_unstable();
        books
    }
}
