//! What a golem has spent, and whether it may spend more.

use std::cell::Cell;

use rusqlite::params;
use serde::{Serialize, de::DeserializeOwned};
use shared_proto::{ids::Bytes32, money::Usdc, time::Timestamp};

use super::{Bought, Member, Session, State, http::Request, pay::BeforeSigning};
use crate::{
    error::{Error, ErrorKind, Result},
    home::{Budget, Delegation, sqlite},
};

/// Which budget a cost comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// What its caller asked for just now. Only the caller's cap limits it.
    Asked,
    Backup,
    Unasked,
    /// Buying credit, which is spent later as one of the others.
    TopUp,
    /// The same, unasked.
    Refill,
    /// What the Reasoner's provider charges. It counts as unasked, and Styx gets none of it.
    Reasoning,
}

impl Purpose {
    fn as_str(self) -> &'static str {
        match self {
            Self::Asked => "asked",
            Self::Backup => "backup",
            Self::Unasked => "unasked",
            Self::TopUp => "top_up",
            Self::Refill => "refill",
            Self::Reasoning => "reasoning",
        }
    }
}

/// What a golem has spent against each part of its [`Budget`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Spent {
    pub daily: Usdc,
    pub monthly: Usdc,
    pub backups: Usdc,
    /// On the Reasoner, this month. It is part of `monthly`, and not of `total`.
    pub reasoning: Usdc,
    /// On everything, in its whole life. Credit counts when it is used, not when it is bought.
    pub total: Usdc,
}

impl Spent {
    pub(crate) fn check(&self, budget: &Budget, purpose: Purpose, cost: Usdc) -> Result<()> {
        let advice = "its owner can raise it in golem.toml, or pass it with `golem sync --max-spend USDC`";
        self.admit(budget, purpose, cost).map_err(|error| error.hint(advice))
    }

    fn admit(&self, budget: &Budget, purpose: Purpose, cost: Usdc) -> Result<()> {
        let limits: &[_] = match purpose {
            Purpose::Backup => &[("backups", budget.backups, self.backups)],
            Purpose::Unasked | Purpose::Refill | Purpose::Reasoning => {
                &[("daily", budget.daily, self.daily), ("monthly", budget.monthly, self.monthly)]
            }
            Purpose::Asked | Purpose::TopUp => &[],
        };
        match limits.iter().find(|(_, limit, spent)| cost > limit.saturating_sub(*spent)) {
            None => Ok(()),
            Some((name, limit, spent)) => {
                let why = format!(
                    "it costs {cost} USDC, and the `{name}` budget has {} left",
                    limit.saturating_sub(*spent)
                );
                Err(Error::new(ErrorKind::OverBudget, why))
            }
        }
    }
}

impl Member<'_> {
    /// Makes a priced request that no queue repeats, and counts what `cost` says it came to.
    pub(super) fn spend<T: DeserializeOwned>(
        &self,
        session: &Session,
        request: Request,
        price: Usdc,
        purpose: Purpose,
        cost: impl Fn(&T) -> Usdc,
    ) -> Result<Bought<T>> {
        let (key, now) = (Bytes32::random().to_string(), self.config.clock.now());
        if let Some(delegation) = &self.config.delegation {
            return self.spend_delegated(delegation, &key, price, |before_signing| {
                session
                    .buy(request, &key, price, before_signing)
                    .map(|bought| Bought { cost: cost(&bought.value).min(price), ..bought })
            });
        }
        let mut bought =
            session.buy(request, &key, price, &|| self.state.record_spending(&key, purpose, price, now))?;
        bought.cost = cost(&bought.value).min(price).max(self.state.counted(&key)?);
        self.state.record_spending(&key, purpose, bought.cost, now)?;
        Ok(bought)
    }

    /// The price is set aside first, so that calls at once cannot pass the budget together. What is known not to be spent comes back.
    fn spend_delegated<T>(
        &self,
        delegation: &Delegation,
        key: &str,
        price: Usdc,
        buy: impl FnOnce(BeforeSigning) -> Result<Bought<T>>,
    ) -> Result<Bought<T>> {
        let (state, now, is_signed) = (self.state, self.config.clock.now(), Cell::new(false));
        delegation.take(price)?;
        let set_aside = || {
            let tx = sqlite::begin(&state.db)?;
            let fits = state.spent(now)?.admit(&self.config.budget, Purpose::Unasked, price);
            fits.map_err(|error| error.hint("only its owner can raise that, in golem.toml"))?;
            state.record_spending(key, Purpose::Unasked, price, now)?;
            Result::Ok(tx.commit()?)
        };
        set_aside().inspect_err(|_| delegation.give_back(price))?;
        let bought = buy(&|| {
            is_signed.set(true);
            Ok(())
        });
        let spent = match &bought {
            _ if is_signed.get() => price,
            Ok(bought) => bought.cost,
            Err(error) if error.code().is_none() && error.kind() == ErrorKind::Unreachable => price,
            Err(_) => Usdc::ZERO,
        };
        if spent < price {
            let row = params![
                key,
                now.day(),
                Purpose::Unasked.as_str(),
                -(price.saturating_sub(spent).micros() as i64)
            ];
            state.db.execute("INSERT INTO spending VALUES (?1, ?2, ?3, ?4)", row)?;
            delegation.give_back(price.saturating_sub(spent));
        }
        bought.map(|bought| Bought { cost: spent, ..bought })
    }
}

impl State {
    /// Counts once for each key, at the highest cost that it was given.
    pub fn record_spending(&self, key: &str, purpose: Purpose, cost: Usdc, now: Timestamp) -> Result<()> {
        let rise = cost.saturating_sub(self.counted(key)?);
        if rise > Usdc::ZERO {
            let row = params![key, now.day(), purpose.as_str(), rise.micros() as i64];
            self.db.execute("INSERT INTO spending VALUES (?1, ?2, ?3, ?4)", row)?;
        }
        Ok(())
    }

    /// What has been counted for a key so far.
    pub fn counted(&self, key: &str) -> Result<Usdc> {
        let select = "SELECT COALESCE(SUM(micros), 0) FROM spending WHERE key = ?1";
        Ok(Usdc::from_micros(self.db.query_row(select, [key], |row| row.get::<_, i64>(0))?.unsigned_abs()))
    }

    /// What has been counted on this day under keys that begin so.
    pub fn counted_on(&self, prefix: &str, now: Timestamp) -> Result<Usdc> {
        let select = "SELECT COALESCE(SUM(micros), 0) FROM spending WHERE purpose = 'reasoning' AND day = ?2 AND key >= ?1 AND key < ?1 || '~'";
        Ok(Usdc::from_micros(
            self.db.query_row(select, [prefix, &now.day()], |row| row.get::<_, i64>(0))?.unsigned_abs(),
        ))
    }

    /// What it has spent on Styx and the Reasoner since a mark, and the mark to go on from. 0 is its birth.
    pub fn spent_after(&self, mark: i64) -> Result<(Usdc, i64)> {
        let select = "SELECT COALESCE(SUM(micros) FILTER (WHERE purpose NOT IN ('top_up', 'refill')), 0), COALESCE(MAX(rowid), ?1)
                      FROM spending WHERE rowid > ?1";
        let (micros, mark): (i64, i64) =
            self.db.prepare_cached(select)?.query_row([mark], |row| row.try_into())?;
        Ok((Usdc::from_micros(micros.max(0).unsigned_abs()), mark))
    }

    pub fn spent(&self, now: Timestamp) -> Result<Spent> {
        let sum = |purpose: Purpose, period: &str| -> Result<Usdc> {
            let select = "SELECT COALESCE(SUM(micros), 0) FROM spent WHERE purpose = ?1 AND day >= ?2 AND day < ?2 || '~'";
            let micros: i64 =
                self.db.prepare_cached(select)?.query_row([purpose.as_str(), period], |row| row.get(0))?;
            Ok(Usdc::from_micros(micros.unsigned_abs()))
        };
        // Credit that was bought unasked pays for what is done unasked, so the two are not added.
        let unasked = |period: &str| {
            Result::Ok(
                sum(Purpose::Unasked, period)?
                    .max(sum(Purpose::Refill, period)?)
                    .saturating_add(sum(Purpose::Reasoning, period)?),
            )
        };
        Ok(Spent {
            daily: unasked(&now.day())?,
            monthly: unasked(&now.month())?,
            backups: sum(Purpose::Backup, &now.month())?,
            reasoning: sum(Purpose::Reasoning, &now.month())?,
            total: sum(Purpose::Asked, "")?
                .saturating_add(sum(Purpose::Backup, "")?)
                .saturating_add(sum(Purpose::Unasked, "")?),
        })
    }
}
