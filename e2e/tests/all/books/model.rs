//! The marketplace's money as its manual describes it, in plain numbers. It shares no code with the server.

pub const TRADERS: usize = 6;
pub const USDC: u64 = 1_000_000;
pub const HOUR: u64 = 3_600;
pub const DAY: u64 = 24 * HOUR;
const ESCROW_FROM: u64 = USDC / 10;
const DISPUTE_FEE: u64 = USDC / 10;

/// Traders, listings and purchases go by their numbers.
#[derive(Debug, Clone, Copy)]
pub enum Op {
    TopUp {
        trader: usize,
        amount: u64,
    },
    Withdraw {
        trader: usize,
        amount: u64,
    },
    Buy {
        buyer: usize,
        listing: usize,
        price: u64,
        by_wallet: bool,
    },
    Deliver(usize),
    Access(usize),
    Dispute(usize),
    Rule {
        purchase: usize,
        upheld: bool,
    },
    Bond {
        seller: usize,
        amount: u64,
    },
    Release(usize),
    Delist(usize),
    TakeDown(usize),
    /// Whatever is due by now happens.
    Jobs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    AwaitingKey,
    Held,
    Disputed,
    Paid,
    Refunded,
}

#[derive(Clone, Copy)]
pub struct Listing {
    pub seller: usize,
    pub direct: bool,
    pub ended: bool,
    pub taken_down: bool,
}

#[derive(Clone, Copy)]
pub struct Purchase {
    pub listing: usize,
    pub buyer: usize,
    pub seller: usize,
    pub price: u64,
    pub state: State,
    pub at: u64,
    due: u64,
    delivered: bool,
    disputed: bool,
    upheld: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Bond {
    pub amount: u64,
    pub strikes: u64,
    pub released_at: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Model {
    pub now: u64,
    pub wallets: [u64; TRADERS],
    pub credits: [u64; TRADERS],
    pub bonds: [Bond; TRADERS],
    pub revenue: u64,
    pub slashed: u64,
    pub listings: Vec<Listing>,
    pub purchases: Vec<Purchase>,
    /// The purchases whose money is in escrow.
    pub open: Vec<usize>,
}

fn take(from: &mut u64, amount: u64) -> Option<()> {
    from.checked_sub(amount).map(|left| *from = left)
}

impl Model {
    pub fn has_bought(&self, buyer: usize, listing: usize) -> bool {
        self.purchases.iter().any(|p| p.listing == listing && p.buyer == buyer && p.state != State::Refunded)
    }

    pub fn escrow(&self) -> u64 {
        let held = |p: Purchase| p.price + if p.state == State::Disputed { DISPUTE_FEE } else { 0 };
        self.open.iter().map(|number| held(self.purchases[*number])).sum()
    }

    fn release_time(&self, price: u64) -> u64 {
        self.now + if price >= ESCROW_FROM { 7 * DAY } else { 0 }
    }

    /// `None` if it is refused, and then nothing has changed.
    pub fn apply(&mut self, op: Op) -> Option<()> {
        match op {
            Op::TopUp { trader, amount } => {
                take(&mut self.wallets[trader], amount)?;
                self.credits[trader] += amount;
            }
            Op::Withdraw { trader, amount } => {
                (amount >= USDC).then_some(())?;
                take(&mut self.credits[trader], amount)?;
                self.wallets[trader] += amount;
            }
            Op::Buy { buyer, listing, price, by_wallet } => {
                return self.buy(buyer, listing, price, by_wallet);
            }
            Op::Deliver(number) => {
                let p = self.purchases[number];
                if !p.delivered {
                    (p.state == State::AwaitingKey && self.now < p.due).then_some(())?;
                    let due = self.release_time(p.price);
                    self.purchases[number] = Purchase { state: State::Held, delivered: true, due, ..p };
                }
            }
            Op::Access(number) => {
                let p = self.purchases[number];
                (p.state != State::Refunded && !self.listings[p.listing].taken_down).then_some(())?;
            }
            Op::Dispute(number) => {
                let p = self.purchases[number];
                (p.state == State::Held && self.now < p.due && !p.disputed && p.buyer != p.seller)
                    .then_some(())?;
                take(&mut self.credits[p.buyer], DISPUTE_FEE)?;
                self.purchases[number] = Purchase { state: State::Disputed, disputed: true, ..p };
            }
            Op::Rule { purchase, upheld } => return self.rule(purchase, upheld),
            Op::Bond { seller, amount } => {
                take(&mut self.credits[seller], amount)?;
                let bond = &mut self.bonds[seller];
                (bond.amount, bond.released_at) = (bond.amount + amount, None);
            }
            Op::Release(seller) if self.bonds[seller].amount > 0 => {
                self.bonds[seller].released_at.get_or_insert(self.now);
            }
            Op::Release(_) => {}
            Op::Delist(listing) => self.listings[listing].ended = true,
            Op::TakeDown(listing) => {
                (self.listings[listing].ended, self.listings[listing].taken_down) = (true, true);
            }
            Op::Jobs => self.settle(),
        }
        Some(())
    }

    fn buy(&mut self, buyer: usize, listing: usize, price: u64, by_wallet: bool) -> Option<()> {
        let Listing { seller, direct, ended, .. } = self.listings[listing];
        (!by_wallet || self.wallets[buyer] >= price).then_some(())?;
        if self.has_bought(buyer, listing) {
            return Some(());
        }
        (!ended).then_some(())?;
        take(if by_wallet { &mut self.wallets[buyer] } else { &mut self.credits[buyer] }, price)?;
        let (state, due) = if direct {
            (State::AwaitingKey, self.now + DAY)
        } else {
            (State::Held, self.release_time(price))
        };
        self.open.push(self.purchases.len());
        let (at, delivered, disputed, upheld) = (self.now, false, false, None);
        self.purchases.push(Purchase {
            listing,
            buyer,
            seller,
            price,
            state,
            at,
            due,
            delivered,
            disputed,
            upheld,
        });
        Some(())
    }

    fn rule(&mut self, number: usize, upheld: bool) -> Option<()> {
        let p = self.purchases[number];
        if p.state != State::Disputed {
            return (p.upheld == Some(upheld)).then_some(());
        }
        self.purchases[number].upheld = Some(upheld);
        if !upheld {
            self.revenue += DISPUTE_FEE;
            (self.purchases[number].state, self.purchases[number].due) = (State::Held, self.now);
            return Some(());
        }
        self.close(number, State::Refunded);
        let bond = &mut self.bonds[p.seller];
        if bond.amount > 0 {
            let taken = bond.amount / [10, 4, 2, 1][bond.strikes.min(3) as usize];
            (bond.amount, bond.strikes) = (bond.amount - taken, bond.strikes + 1);
            (self.revenue, self.slashed) = (self.revenue + taken, self.slashed + taken);
        }
        Some(())
    }

    fn close(&mut self, number: usize, state: State) {
        let p = self.purchases[number];
        if state == State::Paid {
            self.revenue += p.price / 10;
            self.credits[p.seller] += p.price - p.price / 10;
        } else {
            self.credits[p.buyer] += p.price + if p.state == State::Disputed { DISPUTE_FEE } else { 0 };
        }
        self.purchases[number].state = state;
        self.open.retain(|other| *other != number);
    }

    /// Closes this purchase, if that is due.
    fn tend(&mut self, number: usize) {
        let p = self.purchases[number];
        match p.state {
            State::Paid | State::Refunded => {}
            _ if self.listings[p.listing].taken_down => self.close(number, State::Refunded),
            State::AwaitingKey if p.due <= self.now => self.close(number, State::Refunded),
            State::Held if p.due <= self.now => self.close(number, State::Paid),
            _ => {}
        }
    }

    fn settle(&mut self) {
        self.open.clone().into_iter().for_each(|number| self.tend(number));
        for seller in 0..TRADERS {
            let Some(free_at) = self.bonds[seller].released_at.map(|time| time + HOUR) else { continue };
            let is_backed = |p: Purchase| p.seller == seller && p.at < free_at && p.price >= ESCROW_FROM;
            if free_at <= self.now && !self.open.iter().any(|number| is_backed(self.purchases[*number])) {
                self.credits[seller] += std::mem::take(&mut self.bonds[seller].amount);
                self.bonds[seller].released_at = None;
            }
        }
    }
}
