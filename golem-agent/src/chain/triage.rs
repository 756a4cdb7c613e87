//! How curious each transaction is: by its size, by a burst of its like, or by what it does.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};

use super::{Event, Protocols, Step, float};

/// Swaps that it takes to know a pool's usual size, and over which that is averaged.
const SIZES: (u32, f64) = (30, 500.0);
/// The sketch counts who deals with which contract, in slices of this many blocks, in two rows of this many cells.
const SLICE: u64 = 25;
const CELLS: usize = 256;
/// Slices that it takes to know what is usual, and over which that is averaged.
const SLICES: (u32, f32) = (4, 20.0);

#[derive(Clone, Serialize, Deserialize)]
pub struct Curio {
    pub tx: B256,
    pub block: u64,
    pub address: Address,
    pub category: String,
    /// From 0 to 1. Over 0.8 it is an anomaly.
    pub score: f64,
    pub reason: String,
}

impl Curio {
    pub fn is_anomaly(&self) -> bool {
        self.score > 0.8
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Triage {
    /// For each pool: a count, and the moving mean and variance of the log of a swap's size.
    sizes: BTreeMap<Address, (u32, f64, f64)>,
    /// After MIDAS (Bhatia et al. 2020): a count-min sketch of this slice's edges, and of their moving mean.
    cells: Vec<(f32, f32)>,
    slice: u64,
    slices: u32,
}

impl Triage {
    fn size(&mut self, pool: Address, amount: f64) -> (f64, String) {
        let ((count, mean, variance), size) =
            (self.sizes.entry(pool).or_default(), amount.abs().max(1.0).ln());
        let (off, is_known) = (size - *mean, *count >= SIZES.0);
        let score = if is_known { (off / variance.sqrt().max(0.5) / 3.5).clamp(0.0, 0.99) } else { 0.0 };
        *count = count.saturating_add(1);
        let rate = f64::from(*count).min(SIZES.1).recip();
        (*mean, *variance) = (*mean + rate * off, (1.0 - rate) * (*variance + rate * off * off));
        (
            score,
            if score > 0.5 { format!("a swap {:.0} times the usual size", off.exp()) } else { String::new() },
        )
    }

    fn burst(&mut self, block: u64, party: Address, contract: Address) -> (f64, String) {
        self.cells.resize(2 * CELLS, (0.0, 0.0));
        for _ in 0..(block / SLICE)
            .abs_diff(std::mem::replace(&mut self.slice, block / SLICE))
            .min(if self.slices == 0 { 1 } else { 100 })
        {
            self.slices = self.slices.saturating_add(1);
            let rate = (self.slices as f32).min(SLICES.1).recip();
            for (now, usual) in &mut self.cells {
                (*now, *usual) = (0.0, ((*usual + rate * (*now - *usual)) * 100.0).floor() / 100.0);
            }
        }
        let (mut now, mut usual) = (f32::MAX, f32::MAX);
        for row in 0..2 {
            // An address is a hash already, but for the zeros that some are chosen to begin with.
            let cell = &mut self.cells[row * CELLS + usize::from(party[19 - row] ^ contract[17 - row])];
            cell.0 += 1.0;
            (now, usual) = (now.min(cell.0), usual.min(cell.1.max(1.0)));
        }
        let chi_squared = f64::from((now - usual).max(0.0).powi(2) / usual);
        let score = if self.slices > SLICES.0 { chi_squared / (chi_squared + 25.0) } else { 0.0 };
        (
            score,
            if score > 0.5 {
                format!("{party:#x} is {:.1} times as busy here as usual", now / usual)
            } else {
                String::new()
            },
        )
    }

    /// The most curious of a block's transactions.
    pub fn score(&mut self, block: u64, steps: &[Step], protocols: &Protocols) -> Option<Curio> {
        self.sizes.retain(|pool, _| protocols.0.contains_key(pool));
        let higher = |a: (f64, String), b: (f64, String)| if b.0 > a.0 { b } else { a };
        let scored = steps.iter().map(|Step { address, tx, event, .. }| {
            let (category, (score, reason)) = match event {
                Event::Swap(swap) => (
                    "Swap",
                    higher(
                        self.size(*address, float(swap.amounts[1])),
                        self.burst(block, swap.recipient, *address),
                    ),
                ),
                Event::Transfer { to, .. } => ("TokenTransfer", self.burst(block, *to, *address)),
                Event::Liquidity { .. } | Event::Shares { .. } => ("LiquidityChange", (0.2, String::new())),
                Event::Created { .. } | Event::Hooked { .. } => ("Deployment", (0.6, "a new pool".into())),
                Event::Control { what, .. } => ("Administration", (0.95, format!("its {what} changed"))),
                Event::Parameter { name, .. } => ("Administration", (0.9, format!("its {name} changed"))),
                Event::Proposal { .. } | Event::Decided { .. } => {
                    ("Governance", (0.85, "a proposal was made or decided".into()))
                }
                _ => ("ProtocolInteraction", (0.0, String::new())),
            };
            Curio {
                tx: *tx,
                block,
                address: *address,
                category: category.into(),
                score: (score.max(0.05) * 1e3).round() / 1e3,
                reason,
            }
        });
        scored.max_by(|a, b| a.score.total_cmp(&b.score))
    }
}
