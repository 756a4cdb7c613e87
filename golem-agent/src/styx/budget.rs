//! What a golem has spent, and whether it may spend more.

use rusqlite::params;
use serde::Serialize;
use shared_proto::{money::Usdc, time::Timestamp};

use super::State;
use crate::{
    error::{Error, ErrorKind, Result},
    home::Budget,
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
}

impl Purpose {
    fn as_str(self) -> &'static str {
        match self {
            Self::Asked => "asked",
            Self::Backup => "backup",
            Self::Unasked => "unasked",
            Self::TopUp => "top_up",
            Self::Refill => "refill",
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
    /// On everything, in its whole life. Credit counts when it is used, not when it is bought.
    pub total: Usdc,
}

impl Spent {
    pub(super) fn check(&self, budget: &Budget, purpose: Purpose, cost: Usdc) -> Result<()> {
        let limits: &[_] = match purpose {
            Purpose::Backup => &[("backups", budget.backups, self.backups)],
            Purpose::Unasked | Purpose::Refill => {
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
                Err(Error::new(ErrorKind::OverBudget, why)
                    .hint("raise it in golem.toml, or run `golem sync --max-spend USDC`"))
            }
        }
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

    pub fn spent(&self, now: Timestamp) -> Result<Spent> {
        let sum = |purpose: Purpose, period: &str| -> Result<Usdc> {
            let select =
                "SELECT COALESCE(SUM(micros), 0) FROM spending WHERE purpose = ?1 AND day LIKE ?2 || '%'";
            let micros: i64 = self.db.query_row(select, [purpose.as_str(), period], |row| row.get(0))?;
            Ok(Usdc::from_micros(micros.unsigned_abs()))
        };
        let unasked = |period: &str| {
            Result::Ok(sum(Purpose::Unasked, period)?.saturating_add(sum(Purpose::Refill, period)?))
        };
        Ok(Spent {
            daily: unasked(&now.day())?,
            monthly: unasked(&now.month())?,
            backups: sum(Purpose::Backup, &now.month())?,
            total: sum(Purpose::Asked, "")?
                .saturating_add(sum(Purpose::Backup, "")?)
                .saturating_add(sum(Purpose::Unasked, "")?),
        })
    }
}
