//! What the watcher perceives, for any thread to read without waiting.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};

use shared_proto::{grimoire::Regime, life::Perception};

/// The blocks behind from which its state is stale: more on a chain whose blocks come faster than Ethereum's.
fn stale_from(chain_id: u64) -> u32 {
    if chain_id == 1 { 4 } else { 11 }
}

/// Each signal is written by the watcher alone, and means something by itself.
pub struct CorticalState {
    chain_id: AtomicU64,
    block: AtomicU64,
    chain_blocks_behind: AtomicU32,
    /// Its place among the regimes, from 1.
    regime: AtomicU8,
    /// The bits of an `f32`.
    gas_gwei: AtomicU32,
    contracts: AtomicU32,
}

impl Default for CorticalState {
    /// It is stale until it has seen the chain.
    fn default() -> Self {
        Self {
            chain_id: 0.into(),
            block: 0.into(),
            chain_blocks_behind: u32::MAX.into(),
            regime: 0.into(),
            gas_gwei: 0.into(),
            contracts: 0.into(),
        }
    }
}

impl CorticalState {
    pub fn set_behind(&self, blocks: u64) {
        self.chain_blocks_behind.store(blocks.try_into().unwrap_or(u32::MAX), Relaxed);
    }

    pub fn perceive(
        &self,
        chain_id: u64,
        block: u64,
        regime: Option<Regime>,
        gas_gwei: f64,
        contracts: usize,
    ) {
        self.chain_id.store(chain_id, Relaxed);
        self.block.store(block, Relaxed);
        self.regime.store(
            Regime::ALL.iter().position(|it| Some(*it) == regime).map_or(0, |at| at as u8 + 1),
            Relaxed,
        );
        self.gas_gwei.store((gas_gwei as f32).to_bits(), Relaxed);
        self.contracts.store(contracts as u32, Relaxed);
    }

    pub fn read(&self) -> Perception {
        let mut it = Perception::default();
        (it.chain_id, it.block, it.contracts) =
            (self.chain_id.load(Relaxed), self.block.load(Relaxed), self.contracts.load(Relaxed).into());
        it.chain_blocks_behind = self.chain_blocks_behind.load(Relaxed);
        it.stale = it.chain_blocks_behind >= stale_from(it.chain_id);
        it.regime = Regime::ALL.get(usize::from(self.regime.load(Relaxed)).wrapping_sub(1)).copied();
        it.gas_gwei = (f64::from(f32::from_bits(self.gas_gwei.load(Relaxed))) * 1e4).round() / 1e4;
        it
    }
}
