//! Observing a live chain. Each piece of it commits with its checkpoint, so a kill or a reorg loses and repeats nothing.

use std::time::{Duration, Instant};

use alloy_primitives::B256;
use serde::Deserialize;
use serde_json::json;
use shared_proto::life::{Field, Happening};

use super::{Strategy, book, probes::Harvest, reflect::REFLECTING, watch::Watch, words::quoted};
use crate::{
    chain::{Block, CorticalState, Header, Place, Reader, Witness},
    error::{Error, ErrorKind, Result},
    grimoire::{Change, Changes, Sighting},
    life::{Body, Mind, PERCEPTION, is_faithful},
};

/// Events of one piece of the chain. Of a long one, only its last blocks' routine events are told.
const MAX_ROUTINE_EVENTS: usize = 200;
const TASK: &str = "An observer of a blockchain has flagged these transactions. Say of each, in one plain sentence with no \
    figure of your own, why it may matter. Give {\"summaries\": [\"…\"]}, in their order.";

pub struct Watcher {
    witness: Witness,
    /// As it was last committed. `None` at first, and after a failure.
    at: Option<(Place, Watch)>,
    /// When it last saw the head, and how far behind that it then was.
    seen: (Instant, u64),
    /// In seconds.
    block_time: f64,
    summarised_at: u64,
}

impl Watcher {
    pub fn new(reader: Reader) -> Self {
        Self {
            witness: Witness::new(reader),
            at: None,
            seen: (Instant::now(), u32::MAX.into()),
            block_time: 12.0,
            summarised_at: 0,
        }
    }

    pub fn await_block(&self, most: Duration) -> bool {
        self.witness.reader.await_block(most)
    }

    /// From the newest checkpoint that is still on the chain, or with none from the head.
    fn resume(&self, body: Body, strategy: &Strategy, head: &Header) -> Result<(Place, Watch)> {
        let (reader, mut changes) = (&self.witness.reader, Changes::default());
        let (chain_id, checkpoints) = (reader.chain_id()?, body.grimoire.checkpoints()?);
        let mut places =
            checkpoints.iter().map(|(block, hash)| Place { block: *block, hash: B256::from(*hash) });
        if let Some(followed) = checkpoints
            .first()
            .map(|(block, _)| body.grimoire.checkpoint::<Watch>(*block))
            .transpose()?
            .and_then(|it| it.chain_id)
            .filter(|it| *it != chain_id)
        {
            let why = format!("the RPC serves chain {chain_id}, and this golem follows chain {followed}");
            return Err(Error::new(ErrorKind::WrongState, why).hint("make another golem for another chain"));
        }
        let found = places
            .find_map(|place| self.witness.is_on_chain(place).map(|is_on| is_on.then_some(place)).transpose())
            .transpose()?;
        let (place, watch) = match found {
            Some(place) => (place, body.grimoire.checkpoint(place.block)?),
            None => {
                let from = checkpoints.last().map(|(oldest, _)| *oldest).or(strategy.from_block);
                let header = from.map_or(Ok(head.clone()), |from| {
                    reader.header(from.saturating_sub(1).min(head.number.to()))
                })?;
                let mut watch = Watch::default();
                (watch.chain_id, watch.times) =
                    (Some(chain_id), (header.timestamp.to(), header.timestamp.to()));
                (Place::from(&header), watch)
            }
        };
        let _alone = body.config.home.turn(REFLECTING)?;
        if let Some((newest, _)) = checkpoints.first().filter(|(newest, _)| *newest != place.block) {
            body.config.events.notice(format!(
                "The chain has changed at or before block {newest}, so it is read again from block {}.",
                place.block + 1
            ));
            changes.list.push(Change::Sighting(Sighting::Rewind(place.block + 1)));
            book::rewind(body, place.block, watch.times.1, &mut changes)?;
        }
        let to_block = head.number.to::<u64>();
        if found.is_some() && to_block > place.block {
            changes.events.push(Happening::ScopeAdjusted {
                chain_id,
                from_block: place.block + 1,
                to_block,
                gap_size: to_block - place.block,
            });
        }
        body.commit(changes)?;
        Ok((place, watch))
    }

    /// Anomalies are told again with a summary: the Reasoner's, or else what triage said.
    fn summarise(&mut self, body: Body, strategy: &Strategy, watch: &mut Watch, harvest: &mut Harvest) {
        #[derive(Deserialize)]
        struct Summed {
            summaries: Vec<String>,
        }
        let period = strategy.period(Field::Mev, watch.pools.regime()).unwrap_or(60);
        if watch.unsummarised.is_empty() || watch.times.1 < self.summarised_at + period {
            return;
        }
        self.summarised_at = watch.times.1;
        let curios = std::mem::take(&mut watch.unsummarised);
        let name = |address| {
            watch.protocols.pool(address).map_or_else(|| format!("{address:#x}"), |pool| pool.name(address))
        };
        let plain: Vec<_> = curios
            .iter()
            .map(|it| format!("On {}, in block {}: {}.", name(it.address), it.block, it.reason))
            .collect();
        let worded = Mind::new(body)
            .ask::<Summed>(TASK, &json!({ "transactions": plain }), 50 * plain.len() as u32)
            .map(|it| it.summaries)
            .unwrap_or_default();
        for (at, (curio, plain)) in curios.iter().zip(plain).enumerate() {
            let more = worded
                .get(at)
                .filter(|worded| is_faithful(worded, &plain))
                .map(|worded| format!(" {}", quoted(worded)));
            harvest.events.push(watch.processed(curio, Some(plain + &more.unwrap_or_default())));
        }
    }

    /// Gives whether it is at the head.
    fn advance(&mut self, body: Body, strategy: &Strategy, cortex: &CorticalState) -> Result<bool> {
        let (head, kept) = (self.witness.reader.head()?, self.at.take());
        let is_resumed = kept.is_none();
        let (mut place, mut watch) = kept.map_or_else(|| self.resume(body, strategy, &head), Ok)?;
        let (mut harvest, mut changes, top) =
            (Harvest::default(), Changes::default(), head.number.to::<u64>());
        cortex.set_behind(top.checked_sub(place.block).unwrap_or(u32::MAX.into()));
        if is_resumed {
            watch.protocols.list(&strategy.watched.iter().map(|(address, _)| *address).collect::<Vec<_>>());
            let found = watch.protocols.read(&self.witness.reader, place.block)?;
            watch.tell_of(found, &mut harvest);
            watch.tell_state(place.block, None, &mut harvest);
        }
        let was = place.block;
        // A node that is behind what we have read may be catching up, or be on a shorter fork. Its next blocks tell.
        let mut last = Block { number: place.block, time: watch.times.1, is_dated: true, ..Block::default() };
        if top == place.block && head.hash != place.hash {
            return Ok(false);
        } else if top > place.block {
            let watched: Vec<_> = watch.protocols.0.keys().copied().collect();
            let Some((mut blocks, header)) = self.witness.fetch(place, &head, &watched)? else {
                return Ok(false);
            };
            self.summarise(body, strategy, &mut watch, &mut harvest);
            let span = (header.timestamp.to::<u64>().saturating_sub(watch.times.1)) as f64
                / (header.number.to::<u64>() - place.block) as f64;
            self.block_time = span.clamp(0.2, 15.0);
            for block in &blocks {
                watch.take(block, Some(&self.witness.reader), strategy, &mut harvest);
            }
            (place, last) = (Place::from(&header), blocks.pop().unwrap_or(last));
        }
        let has_moved = is_resumed || place.block != was;
        if has_moved && place.block == top {
            let found = watch.protocols.read(&self.witness.reader, top)?;
            watch.tell_of(found, &mut harvest);
            watch.survey(&last, Some(&self.witness.reader), strategy, &mut harvest, false);
        }
        if has_moved {
            let is_routine =
                |event: &Happening| matches!(event, Happening::BlockProcessed { summary: None, .. });
            let mut surplus = harvest
                .events
                .iter()
                .filter(|event| is_routine(event))
                .count()
                .saturating_sub(MAX_ROUTINE_EVENTS);
            harvest.events.retain(|event| {
                !(is_routine(event) && surplus > 0 && {
                    surplus -= 1;
                    true
                })
            });
            book::enter(body, &watch, place.block, harvest, &mut changes)?;
            changes.list.push(Change::Sighting(Sighting::Checkpoint {
                block: place.block,
                hash: place.hash.0,
                json: serde_json::to_string(&watch)?,
            }));
            body.commit(changes)?;
        }
        if has_moved && place.block == top {
            let mut changes = Changes::default();
            book::orphan(body, top, &mut changes)?;
            body.commit(changes)?;
        }
        cortex.perceive(
            watch.chain_id.unwrap_or_default(),
            place.block,
            watch.pools.regime(),
            head.gas_gwei().unwrap_or_default(),
            watch.protocols.0.len(),
        );
        self.seen = (Instant::now(), top.checked_sub(place.block).unwrap_or(u32::MAX.into()));
        self.at = Some((place, watch));
        Ok(place.block >= top)
    }

    /// Takes in the next piece of the chain, and gives whether it is at the head.
    pub fn observe(&mut self, body: Body, strategy: &Strategy, cortex: &CorticalState) -> Result<bool> {
        let advanced = self.advance(body, strategy, cortex);
        match advanced {
            Ok(_) if self.at.is_some() => cortex.set_behind(self.seen.1),
            // It is about to undo a reorg.
            Ok(_) => cortex.set_behind(u32::MAX.into()),
            Err(_) => {
                self.at = None;
                cortex.set_behind(
                    u64::from(cortex.read().chain_blocks_behind)
                        .max(self.seen.1 + (self.seen.0.elapsed().as_secs_f64() / self.block_time) as u64),
                );
            }
        }
        let (now, mut changes) = (
            Some(cortex.read()).filter(|now| now.block > 0 && now.chain_blocks_behind < u32::MAX),
            Changes::default(),
        );
        if now.is_some() && now != body.grimoire.note(PERCEPTION)? {
            changes.note(PERCEPTION, &now)?;
        }
        body.commit(changes).and(advanced)
    }
}
