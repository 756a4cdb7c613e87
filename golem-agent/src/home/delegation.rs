//! A handle on a golem that a model or a gateway drives. Nothing that it asks for may pass the owner's budget.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shared_proto::money::Usdc;

use crate::error::{Error, ErrorKind, Result};

#[derive(Clone)]
pub struct Delegation {
    /// What is left of `--max-spend`, if that was given.
    pub purse: Option<Arc<Mutex<Usdc>>>,
}

impl Delegation {
    fn open(&self) -> Option<MutexGuard<'_, Usdc>> {
        self.purse.as_ref().map(|purse| purse.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn left(&self) -> Usdc {
        self.open().map_or(Usdc::MAX, |left| *left)
    }

    pub fn take(&self, price: Usdc) -> Result<()> {
        let Some(mut left) = self.open() else { return Ok(()) };
        if price > *left {
            return Err(Error::new(
                ErrorKind::OverBudget,
                format!("it costs {price} USDC, and {} is left of --max-spend", *left),
            ));
        }
        *left = left.saturating_sub(price);
        Ok(())
    }

    pub fn give_back(&self, amount: Usdc) {
        if let Some(mut left) = self.open() {
            *left = left.saturating_add(amount);
        }
    }
}
