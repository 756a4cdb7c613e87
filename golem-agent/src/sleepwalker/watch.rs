//! All that is known of a chain at one block, and how the next block changes it. A checkpoint is this, whole.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shared_proto::{
    ids::{Address, Bytes32},
    life::{Field, Happening},
};

use super::{
    Strategy,
    probes::{
        Harvest, Scene, changes, depth::Depths, hooks::Hooks, pools::Pools, tokens::Tokens, vaults::Vaults,
    },
};
use crate::chain::{Block, Curio, Discovery, Protocols, Reader, Step, Triage};

/// Anomalies that may wait for their summary.
const MAX_UNSUMMARISED: usize = 20;

/// A checkpoint is this, so what a later version adds needs a default.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    /// `None` for a recording.
    pub chain_id: Option<u64>,
    /// The times of its first block and its last.
    pub times: (u64, u64),
    pub protocols: Protocols,
    pub pools: Pools,
    pub unsummarised: Vec<Curio>,
    triage: Triage,
    depths: Depths,
    hooks: Hooks,
    tokens: Tokens,
    vaults: Vaults,
    /// When each domain was last surveyed.
    surveyed: BTreeMap<Field, u64>,
}

impl Watch {
    pub fn tell_of(&self, found: Vec<Discovery>, harvest: &mut Harvest) {
        let ours = |address: alloy_primitives::Address| Address(address.into_array());
        let event = |(chain_id, Discovery { address, family, via, parent })| Happening::ProtocolDiscovered {
            chain_id,
            address: ours(address),
            protocol_family: format!("{family:?}"),
            discovered_via: via.into(),
            parent_address: parent.map(ours),
        };
        harvest.events.extend(self.chain_id.into_iter().cycle().zip(found).map(event));
    }

    /// With no steps it tells all of it, for subscribers who are new or have followed a fork that is gone.
    pub fn tell_state(&mut self, block_number: u64, steps: Option<&[Step]>, harvest: &mut Harvest) {
        let chain_id = self.chain_id.unwrap_or_default();
        let update = |(protocol_id, state_delta)| Happening::ProtocolStateUpdate {
            protocol_id,
            chain_id,
            state_delta,
            block_number,
        };
        harvest.events.extend(self.protocols.deltas(steps).into_iter().map(update));
    }

    pub fn processed(&self, curio: &Curio, summary: Option<String>) -> Happening {
        let (chain_id, protocol_id) =
            (self.chain_id.unwrap_or_default(), Some(self.protocols.id(curio.address)));
        let Curio { tx, block, category, score, .. } = curio.clone();
        Happening::BlockProcessed {
            chain_id,
            tx_hash: Bytes32(tx.0),
            block_number: block,
            category,
            protocol_id,
            curiosity_score: score,
            summary,
        }
    }

    fn triage(&mut self, chain_id: u64, block: &Block, steps: &[Step], harvest: &mut Harvest) {
        let Some(curio) = self.triage.score(block.number, steps, &self.protocols) else { return };
        harvest.events.push(self.processed(&curio, None));
        if curio.is_anomaly() {
            let Curio { tx, category, score, reason, .. } = curio.clone();
            harvest.events.push(Happening::ChainAnomaly {
                chain_id,
                tx_hash: Bytes32(tx.0),
                block_number: block.number,
                category,
                score,
                reason,
            });
            self.unsummarised.push(curio);
            self.unsummarised.drain(..self.unsummarised.len().saturating_sub(MAX_UNSUMMARISED));
        }
    }

    pub fn take(
        &mut self,
        block: &Block,
        reader: Option<&Reader>,
        strategy: &Strategy,
        harvest: &mut Harvest,
    ) -> Vec<Step> {
        self.times = (if self.times.0 == 0 { block.time } else { self.times.0.min(block.time) }, block.time);
        let mut found = Vec::new();
        let steps = self.protocols.apply(block, reader, &mut found);
        self.tell_of(found, harvest);
        if let Some(chain_id) = self.chain_id {
            self.triage(chain_id, block, &steps, harvest);
            self.tell_state(block.number, Some(&steps), harvest);
        }
        let scene = &mut Scene {
            chain_id: self.chain_id,
            block,
            protocols: &self.protocols,
            reader,
            strategy,
            harvest,
        };
        self.pools.take(scene, &steps);
        self.depths.take(scene, &steps);
        self.hooks.take(scene, &steps);
        self.tokens.take(scene, &steps);
        self.vaults.take(scene, &steps);
        changes::take(scene, &steps);
        steps
    }

    /// Those that are due at the block that it stands at. At the `end` of a recording all are, and the windows close.
    pub fn survey(
        &mut self,
        block: &Block,
        reader: Option<&Reader>,
        strategy: &Strategy,
        harvest: &mut Harvest,
        end: bool,
    ) {
        let regime = self.pools.regime();
        let scene = &mut Scene {
            chain_id: self.chain_id,
            block,
            protocols: &self.protocols,
            reader,
            strategy,
            harvest,
        };
        for field in [Field::Liquidity, Field::Safety, Field::Agents] {
            let is_due = |period| {
                end || self.surveyed.get(&field).is_none_or(|last| block.time.abs_diff(*last) >= period)
            };
            if !strategy.period(field, regime).is_some_and(is_due) {
                continue;
            }
            self.surveyed.insert(field, block.time);
            match field {
                Field::Liquidity => self.depths.survey(scene),
                Field::Agents => self.vaults.survey(scene),
                _ => {
                    self.hooks.survey(scene);
                    self.tokens.survey(scene);
                }
            }
        }
        if end {
            self.pools.close(scene, true);
        }
    }
}
