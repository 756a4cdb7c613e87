//! Observing a recording.

use std::{collections::BTreeMap, io::Read};

use alloy_primitives::U256;
use serde::Serialize;
use shared_proto::ids::{Address, EntryId};

use super::{
    Kept, Strategy, book, mev,
    probes::{Harvest, Item},
    reflect,
    watch::Watch,
};
use crate::{
    chain::{Block, Event, Recording, Step},
    error::Result,
    grimoire::Changes,
    life::Body,
};

/// Findings, facts and episodes that are entered at once.
const BATCH: usize = 2_000;
/// Artifacts that a result lists.
const MAX_LISTED: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PoolTotals {
    pub address: Address,
    pub name: String,
    pub swaps: u64,
    /// Sums of absolute amounts, in raw units.
    pub volume0: String,
    pub volume1: String,
    /// A V2 pair has none.
    pub last_tick: Option<i32>,
    pub jit: u64,
    pub sandwiches: u64,
}

/// What a recording came to.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Observed {
    pub logs: u64,
    /// Those whose meaning it does not know.
    pub other_logs: u64,
    pub pools: Vec<PoolTotals>,
    /// How many artifacts it came to, new or not, and the first 200.
    pub found: u64,
    pub artifacts: Vec<Kept>,
}

#[derive(Default)]
struct Totals {
    swaps: u64,
    volumes: [U256; 2],
    last_tick: Option<i32>,
    jit: u64,
    sandwiches: u64,
}

impl Totals {
    fn add(&mut self, steps: &[&Step]) {
        for (_, swap) in mev::swaps(steps) {
            self.volumes =
                [0, 1].map(|side| self.volumes[side].saturating_add(swap.amounts[side].unsigned_abs()));
            (self.swaps, self.last_tick) = (self.swaps + 1, swap.after.map(|(.., tick)| tick));
        }
        (self.jit, self.sandwiches) =
            (self.jit + mev::jits(steps).len() as u64, self.sandwiches + mev::sandwiches(steps).len() as u64);
    }
}

/// With a `body`, what is found is staged and reflected on as it goes. With none, nothing is written.
pub fn replay(source: impl Read, strategy: &Strategy, body: Option<Body>) -> Result<Observed> {
    let (mut recording, mut watch, mut harvest) =
        (Recording::new(source)?, Watch::default(), Harvest::default());
    let (mut observed, mut totals, mut last) =
        (Observed::default(), BTreeMap::<_, Totals>::new(), Block::default());
    watch.protocols.1 = strategy.tokens().collect();
    let mut seen = std::collections::HashSet::<EntryId>::new();
    let mut gather = |watch: &Watch, block: u64, harvest: Harvest, observed: &mut Observed| -> Result<()> {
        for (_, time, item) in &harvest.items {
            if let Item::Found(artifact) = item
                && seen.insert(artifact.id)
            {
                observed.found += 1;
                observed.artifacts.extend(
                    (observed.artifacts.len() < MAX_LISTED)
                        .then(|| Kept::new(*artifact.clone(), *time, false)),
                );
            }
        }
        let (Some(body), mut changes) = (body, Changes::default()) else { return Ok(()) };
        book::enter(body, watch, block, harvest, &mut changes)?;
        body.commit(changes).and_then(|()| reflect(body, strategy, None))
    };
    while let Some(block) = recording.next_block()? {
        let steps = watch.take(&block, None, strategy, &mut harvest);
        watch.survey(&block, None, strategy, &mut harvest, false);
        let mut of_pools: Vec<_> = steps
            .iter()
            .filter(|step| matches!(step.event, Event::Swap(_) | Event::Liquidity { .. }))
            .collect();
        of_pools.sort_by_key(|step| step.address);
        for steps in of_pools.chunk_by(|a, b| a.address == b.address) {
            totals.entry(steps[0].address).or_default().add(steps);
        }
        (observed.logs, observed.other_logs) = (
            observed.logs + block.logs.len() as u64,
            observed.other_logs + (block.logs.len() - steps.len()) as u64,
        );
        if harvest.items.len() + harvest.episodes.len() + harvest.events.len() >= BATCH {
            gather(&watch, block.number, std::mem::take(&mut harvest), &mut observed)?;
        }
        last = block;
    }
    watch.survey(&last, None, strategy, &mut harvest, true);
    gather(&watch, last.number, harvest, &mut observed)?;
    let pool = |(address, it): (alloy_primitives::Address, Totals)| PoolTotals {
        address: Address(address.into_array()),
        name: watch.protocols.pool(address).map(|pool| pool.name(address)).unwrap_or_default(),
        swaps: it.swaps,
        volume0: it.volumes[0].to_string(),
        volume1: it.volumes[1].to_string(),
        last_tick: it.last_tick,
        jit: it.jit,
        sandwiches: it.sandwiches,
    };
    Ok(Observed { pools: totals.into_iter().map(pool).collect(), ..observed })
}
