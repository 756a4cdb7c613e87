//! Traders buy, sell, dispute and withdraw at random, while requests race and a server crashes. The books must
//! stay those of an independent model. `STYX_TEST_SEED` runs another seed.

mod floor;
mod model;

use std::{collections::BTreeMap, time::Duration};

use floor::{Books, Floor};
use model::{DAY, HOUR, Listing, Model, Op, State, TRADERS, USDC};
use serde_json::json;
use shared_proto::{ids::Bytes32, money::Usdc};
use styx_server::backends::db::sql;

use crate::support::{Call, Dice, Fault, Stack, at_once, block_on};

on_both_stacks![the_books_stay_those_of_the_model];

/// The listings that are bought from, and the purchases that are compared after a step, are the newest so many.
const SHELF: usize = 12;
const RECENT: usize = 40;

struct Simulation {
    floor: Floor,
    model: Model,
    dice: Dice,
    step: usize,
    /// How often each thing has happened, to show that the run was not idle.
    seen: BTreeMap<String, usize>,
}

/// Whether it was granted. It is sent again while its payment's outcome is unknown.
fn send(call: &Call) -> bool {
    let mut replies = std::iter::repeat_with(|| call.send()).take(3);
    let reply = replies.find(|reply| reply.status != 503).expect("a payment stayed unknown");
    let is_answer = [200, 201, 202, 400, 402, 404, 409, 410].contains(&reply.status);
    assert!(is_answer, "{}", String::from_utf8_lossy(&reply.body));
    reply.status < 300
}

impl Simulation {
    fn note(&mut self, what: &str) {
        *self.seen.entry(what.into()).or_default() += 1;
    }

    fn amount(&mut self, from: u64, to: u64) -> u64 {
        from + (to - from) * self.dice.below(997) as u64 / 997
    }

    fn listing(&mut self) -> usize {
        self.model.listings.len() - 1 - self.dice.below(SHELF)
    }

    /// Mostly one in this state, and sometimes any that is recent.
    fn purchase(&mut self, state: State) -> Option<usize> {
        let Model { purchases, open, now, .. } = &self.model;
        let mut fit: Vec<_> =
            open.iter().copied().filter(|number| purchases[*number].state == state).collect();
        if fit.is_empty() || self.dice.below(5) == 0 {
            let recent = purchases.len().saturating_sub(RECENT)..purchases.len();
            fit = recent.filter(|number| purchases[*number].at + 30 * DAY > *now).collect();
        }
        fit.get(self.dice.below(fit.len().max(1))).copied()
    }

    fn buy(&mut self, buyer: usize, listing: usize, by_wallet: bool) -> Op {
        let by_wallet = by_wallet && !self.model.listings[listing].ended;
        Op::Buy { buyer, listing, price: self.floor.quote(buyer, listing), by_wallet }
    }

    fn op(&mut self) -> Option<Op> {
        let (trader, listing) = (self.dice.below(TRADERS), self.listing());
        let Listing { ended, .. } = self.model.listings[listing];
        Some(match self.dice.below(100) {
            0..30 if ended && self.model.has_bought(trader, listing) => return None,
            kind @ 0..30 => self.buy(trader, listing, kind < 6),
            30..40 => Op::Deliver(self.purchase(State::AwaitingKey)?),
            40..55 => Op::Access(self.purchase(State::Held)?),
            55..68 => Op::Dispute(self.purchase(State::Held)?),
            kind @ 68..83 => Op::Rule { purchase: self.purchase(State::Disputed)?, upheld: kind < 75 },
            83..87 => Op::Bond { seller: trader, amount: self.amount(USDC / 10, USDC / 3) },
            87 => Op::Release(trader),
            88..93 => Op::Withdraw { trader, amount: self.amount(USDC / 2, 6 * USDC) },
            93..98 => Op::TopUp { trader, amount: self.amount(USDC, 6 * USDC) },
            98 => Op::Delist(listing),
            _ => Op::TakeDown(listing),
        })
    }

    fn list(&mut self) {
        let (seller, direct) = (self.dice.below(TRADERS), self.dice.below(4) == 0);
        let (price, decay) =
            (self.amount(USDC / 50, USDC / 2), ["fixed", "lp", "arbitrage"][self.dice.below(3)]);
        self.floor.list(seller, price, direct, decay);
        self.model.listings.push(Listing { seller, direct, ended: false, taken_down: false });
    }

    fn skip(&mut self, seconds: u64) {
        self.floor.world.skip(Duration::from_secs(seconds));
        self.model.now += seconds;
    }

    fn request(&mut self, op: Op, to_mortal: bool) -> Option<Call> {
        let url = if to_mortal { &self.floor.mortal.url } else { &self.floor.world.url }.clone();
        self.floor.request(&self.model, op, &url)
    }

    fn settle(&mut self) {
        self.floor.settle(&self.model);
        self.model.apply(Op::Jobs);
        self.floor.follow(&self.model);
    }

    /// With `crash`, its server is cut off that long after it is sent, and it is then sent again.
    fn perform(&mut self, op: Op, crash: Option<Duration>) {
        let to_mortal = crash.is_some() || self.dice.below(2) == 0;
        let (call, bought) = (self.request(op, to_mortal).unwrap(), self.model.purchases.len());
        let granted = self.model.apply(op).is_some();
        if let Some(wait) = crash {
            let was_cut = std::thread::scope(|scope| {
                let first = scope.spawn(|| call.try_send().is_err());
                std::thread::sleep(wait);
                self.floor.mortal.crash_and_restart(&self.floor.world);
                first.join().unwrap()
            });
            self.note(if was_cut { "crash in a request" } else { "crash beside a request" });
        } else if matches!(op, Op::Buy { by_wallet: true, .. }) && self.model.purchases.len() > bought {
            match self.dice.below(6) {
                0 => self.floor.world.next_settlement(Fault::LoseReply),
                1 => self.floor.world.next_settlement(Fault::LoseRequest),
                _ => {}
            }
        }
        assert_eq!(send(&call), granted, "step {}: {op:?}", self.step);
        let name = format!("{op:?}");
        self.note(&format!(
            "{} {}",
            name.split([' ', '(']).next().unwrap(),
            if granted { "granted" } else { "refused" }
        ));
        if granted && !matches!(op, Op::Access(_)) {
            self.settle();
        }
    }

    /// Two things that are after the same money.
    fn rivals(&mut self) -> Option<[Op; 2]> {
        let (trader, upheld) = (self.dice.below(TRADERS), self.dice.below(2) == 0);
        let kind = self.dice.below(9);
        let number = self.purchase(match kind {
            0..3 => State::Disputed,
            3 => State::AwaitingKey,
            _ => State::Held,
        })?;
        let (purchase, listing) = (self.model.purchases[number], self.listing());
        let rule = |upheld| Op::Rule { purchase: number, upheld };
        Some(match kind {
            0 => [rule(true), rule(upheld)],
            1 => [rule(upheld), Op::TakeDown(purchase.listing)],
            2 => [rule(true), Op::Bond { seller: purchase.seller, amount: USDC / 5 }],
            3 | 4 => {
                let wait = self.amount(0, DAY);
                self.skip(wait);
                [Op::Jobs, if kind == 3 { Op::Deliver(number) } else { Op::Dispute(number) }]
            }
            5 => [Op::Dispute(number); 2],
            6 => [self.buy(trader, listing, false); 2],
            7 => [self.buy(trader, listing, false), Op::TakeDown(listing)],
            _ => [
                self.buy(trader, listing, false),
                Op::Withdraw { trader, amount: self.model.credits[trader].max(1) },
            ],
        })
    }

    /// Each goes to a server of its own. The books must be those of one order or the other.
    fn race(&mut self, ops: [Op; 2]) {
        let calls = [0, 1].map(|copy| self.request(ops[copy], copy == 1));
        at_once(2, |copy| match &calls[copy] {
            Some(call) => drop(send(call)),
            None => block_on(self.floor.world.app.run_due_jobs()).unwrap(),
        });
        let first = self.model.open.first().copied().unwrap_or(self.model.purchases.len()).saturating_sub(1);
        let outcomes = [(0, false), (0, true), (1, false), (1, true)].map(|(winner, settles)| {
            let mut model = self.model.clone();
            model.apply(ops[winner]);
            if settles {
                model.apply(Op::Jobs);
            }
            model.apply(ops[1 - winner]);
            model.apply(Op::Jobs);
            model
        });
        self.floor.settle(&self.model);
        let books = self.floor.books(first);
        let Some(found) = outcomes.iter().find(|model| Books::of(model, first) == books) else {
            panic!("step {}: {ops:?} gave {books:?}, not {:?}", self.step, Books::of(&outcomes[0], first));
        };
        self.model = found.clone();
        self.floor.follow(&self.model);
        self.note("race");
    }

    /// Both servers run the jobs that become due. With `crash`, one is cut off, and its leases run out.
    fn pass(&mut self, crash: Option<Duration>) {
        let span = self.amount(HOUR, 2 * DAY);
        self.skip(span);
        let finish = self.floor.mortal.run_jobs();
        if let Some(wait) = crash {
            std::thread::sleep(wait);
            self.floor.mortal.crash_and_restart(&self.floor.world);
            self.note("crash among the jobs");
        }
        block_on(self.floor.world.app.run_due_jobs()).unwrap();
        finish();
        self.skip(if crash.is_some() { 61 } else { 0 });
        self.settle();
    }

    fn advance(&mut self) {
        let wait = Duration::from_micros(self.amount(500, 25_000));
        match self.dice.below(1_000) {
            0..40 => self.list(),
            kind @ 40..55 => self.pass((kind < 43).then_some(wait)),
            55..105 => {
                if let Some(ops) = self.rivals() {
                    self.race(ops);
                }
            }
            kind => {
                let op = loop {
                    if let Some(op) = self.op() {
                        break op;
                    }
                };
                self.perform(op, (kind < 117).then_some(wait));
            }
        }
        self.step += 1;
        if self.step.is_multiple_of(10) {
            let first = self.model.purchases.len().saturating_sub(RECENT);
            assert_eq!(self.floor.books(first), Books::of(&self.model, first), "by step {}", self.step);
        }
    }

    fn check_everything(&mut self) {
        let Self { floor, model, .. } = self;
        assert_eq!(floor.books(0), Books::of(model, 0));
        assert_eq!(std::array::from_fn(|trader| floor.wallet(trader)), model.wallets);
        let owed = model.credits.iter().sum::<u64>()
            + model.bonds.iter().map(|bond| bond.amount).sum::<u64>()
            + model.escrow();
        assert_eq!(owed + model.revenue + model.wallets.iter().sum::<u64>(), TRADERS as u64 * 100 * USDC);
        let (audit, amount) = (floor.world.audit(), |micros| json!(Usdc::from_micros(micros)));
        assert_eq!(audit["faults"], json!([]));
        assert_eq!(
            (&audit["money"]["owed"], &audit["money"]["earned"]),
            (&amount(owed), &amount(model.revenue))
        );
        // It began with play money too.
        assert_eq!(audit["treasury"], amount(100 * USDC + owed + model.revenue));
        let closings = sql(
            "SELECT COUNT(*) AS closings, COUNT(DISTINCT reference) AS closed FROM ledger WHERE kind IN ('sale', 'refund')",
        );
        let (row, closed) =
            (&floor.world.rows(closings)[0], (model.purchases.len() - model.open.len()) as u64);
        assert_eq!([row.get::<u64>("closings").unwrap(), row.get("closed").unwrap()], [closed; 2]);
    }
}

fn the_books_stay_those_of_the_model(stack: Stack) {
    let steps = if stack == Stack::PostgresS3 { 10_000 } else { 1_000 };
    let dice = Dice(Bytes32::sha256(std::env::var("STYX_TEST_SEED").unwrap_or("402".into())));
    let floor = Floor::open(stack);
    let model =
        Model { now: floor.world.now().seconds(), wallets: [100 * USDC; TRADERS], ..Model::default() };
    let mut run = Simulation { floor, model, dice, step: 0, seen: BTreeMap::new() };
    for trader in 0..TRADERS {
        run.perform(Op::TopUp { trader, amount: 5 * USDC }, None);
    }
    (0..SHELF).for_each(|_| run.list());

    while run.step < steps {
        run.advance();
        if run.step.is_multiple_of(steps / 4) {
            run.check_everything();
        }
    }

    let closed = |state| run.model.purchases.iter().filter(|p| p.state == state).count();
    println!("{} paid, {} refunded, {:#?}", closed(State::Paid), closed(State::Refunded), run.seen);
    assert!(
        closed(State::Paid) > steps / 100 && closed(State::Refunded) > steps / 100 && run.model.slashed > 0
    );
    for what in ["Buy", "Deliver", "Access", "Dispute", "Rule", "Withdraw"] {
        assert!(
            ["granted", "refused"].iter().all(|how| run.seen.contains_key(&format!("{what} {how}"))),
            "{what}"
        );
    }
    assert!(run.seen["race"] > steps / 50);
}
