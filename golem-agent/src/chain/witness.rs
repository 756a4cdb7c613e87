//! Fetching the next blocks of a chain, as one consistent piece that follows from where it had got to.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256, BloomInput};

use super::{
    Event, Reader,
    log::{Block, Header, Log},
};
use crate::error::{Error, ErrorKind, Result};

/// Blocks in one request for logs, unless the provider allows fewer.
const MAX_SPAN: u64 = 1_000;
/// Up to this many blocks, their headers are read, and their blooms may spare the request for logs.
const SCREENED: u64 = 4;
/// Requests of a full span that succeed before a wider one is tried, as a refusal may have been for one busy stretch.
const WIDEN_AFTER: u32 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub block: u64,
    pub hash: B256,
}

impl From<&Header> for Place {
    fn from(header: &Header) -> Self {
        Self { block: header.number.to(), hash: header.hash }
    }
}

pub struct Witness {
    pub reader: Reader,
    span: u64,
    successes: u32,
}

pub fn shifting() -> Error {
    Error::new(ErrorKind::Unreachable, "the chain changed while it was being read")
}

/// Those with logs, and the last. `began` is the time of the block before the first.
fn into_blocks(mut logs: Vec<Log>, began: (u64, u64), headers: &[Header], last: &Header) -> Vec<Block> {
    logs.sort_by_key(|log| (log.block_number, log.log_index));
    logs.dedup_by_key(|log| (log.block_number, log.log_index));
    let (end, mut blocks) = (last.number.to::<u64>(), Vec::<Block>::new());
    let empty = |number: u64, given: Option<u64>| {
        let header = headers.iter().chain([last]).find(|header| header.number == number);
        let between = || {
            began.1
                + last.timestamp.to::<u64>().saturating_sub(began.1).saturating_mul(number - began.0)
                    / (end - began.0)
        };
        let time = header
            .map(|header| header.timestamp.to())
            .or(given.filter(|time| *time >= began.1))
            .unwrap_or_else(between);
        Block { number, time, is_dated: true, gas_gwei: header.and_then(Header::gas_gwei), logs: Vec::new() }
    };
    for log in logs
        .into_iter()
        .filter(|log| log.removed != Some(true) && (began.0 + 1..=end).contains(&log.block_number.to()))
    {
        if blocks.last().is_none_or(|block| log.block_number != block.number) {
            blocks.push(empty(log.block_number.to(), log.block_timestamp.map(|time| time.to())));
        }
        if let Some(block) = blocks.last_mut() {
            block.logs.push(log);
        }
    }
    blocks.extend(Some(empty(end, None)).filter(|_| blocks.last().is_none_or(|block| block.number != end)));
    blocks
}

impl Witness {
    pub fn new(reader: Reader) -> Self {
        Self { reader, span: MAX_SPAN, successes: 0 }
    }

    pub fn is_on_chain(&self, place: Place) -> Result<bool> {
        Ok(self.reader.header(place.block)?.hash == place.hash)
    }

    /// With those of any pool that a watched factory makes meanwhile.
    fn logs(&self, from: u64, to: u64, watched: &[Address]) -> Result<Vec<Log>> {
        let mut logs = self.reader.logs(from, to, watched)?;
        let created = |log| match Event::of(log) {
            Some((_, Event::Created { pool, .. })) => Some(pool).filter(|pool| !watched.contains(pool)),
            _ => None,
        };
        let pools: Vec<_> = logs.iter().filter_map(created).collect::<BTreeSet<_>>().into_iter().collect();
        for pools in pools.chunks(super::protocols::MAX_CONTRACTS) {
            logs.extend(self.reader.logs(from, to, pools)?);
        }
        Ok(logs)
    }

    /// Some of the blocks after `place`, which must be before `head`, with the last one's header. `None` if `place` is
    /// no longer on the chain.
    pub fn fetch(
        &mut self,
        place: Place,
        head: &Header,
        watched: &[Address],
    ) -> Result<Option<(Vec<Block>, Header)>> {
        loop {
            let (from, to) = (place.block + 1, head.number.to::<u64>().min(place.block + self.span));
            let last = if head.number == to { head.clone() } else { self.reader.header(to)? };
            let began = if from == to { None } else { Some(self.reader.header(place.block)?) };
            if began.as_ref().map_or(last.parent_hash, |began| began.hash) != place.hash {
                return Ok(None);
            }
            let is_screened = to - place.block <= SCREENED;
            let headers = (from..to)
                .filter(|_| is_screened)
                .map(|block| self.reader.header(block))
                .collect::<Result<Vec<_>>>()?;
            let may_have = |header: &Header| {
                let has = |address: &Address| {
                    header
                        .logs_bloom
                        .as_ref()
                        .is_none_or(|bloom| bloom.contains_input(BloomInput::Raw(address.as_slice())))
                };
                watched.iter().any(has)
            };
            let is_quiet =
                watched.is_empty() || (is_screened && !headers.iter().chain([&last]).any(may_have));
            let logs = match if is_quiet { Ok(Vec::new()) } else { self.logs(from, to, watched) } {
                // Providers word their limits in many ways, and some only time out.
                Err(error) if to > from => {
                    (self.span, self.successes) = ((to - place.block) / 2, 0);
                    if error.kind() == ErrorKind::Refused {
                        continue;
                    }
                    return Err(error);
                }
                logs => logs?,
            };
            let is_one_reply = is_quiet && from == to;
            if !is_one_reply && !self.is_on_chain((&last).into())? {
                return Err(shifting());
            }
            self.successes += u32::from(to - place.block == self.span);
            if self.successes >= WIDEN_AFTER {
                (self.span, self.successes) = (MAX_SPAN.min(self.span * 2), 0);
            }
            let began = (place.block, began.as_ref().unwrap_or(&last).timestamp.to());
            return Ok(Some((into_blocks(logs, began, &headers, &last), last)));
        }
    }
}
