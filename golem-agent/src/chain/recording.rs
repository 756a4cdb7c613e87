//! A file of logs, one a line as `eth_getLogs` gives them, read a block at a time.

use std::{collections::HashMap, io::Read};

use alloy_primitives::Address;

use super::{
    Event,
    log::{Block, Log},
};
use crate::{
    error::{Error, Result},
    home::text::{Lines, decoded, json_object, unzipped},
};

const MAX_LINE_BYTES: usize = 1 << 20;
/// Far more than a block has gas for.
const MAX_BLOCK_LOGS: usize = 100_000;
const MAX_BLOCK_BYTES: usize = 64 << 20;
const MAX_ADDRESSES: usize = 100_000;
/// For logs that have no time: a block of Ethereum's, in seconds.
const BLOCK_TIME: u64 = 12;
/// Numbers and times are far below it, so sums of them are safe.
const MAX_NUMBER: u64 = 1 << 36;

pub struct Recording<'a> {
    lines: Lines<Box<dyn Read + 'a>>,
    next: Option<Log>,
    /// The last block of each contract. Files of several may be joined end to end.
    reached: HashMap<Address, u64>,
}

impl<'a> Recording<'a> {
    /// It may be gzipped.
    pub fn new(source: impl Read + 'a) -> Result<Self> {
        Ok(Self {
            lines: Lines::new(Box::new(decoded(unzipped(source)?)), MAX_LINE_BYTES),
            next: None,
            reached: HashMap::new(),
        })
    }

    fn parse(line: &str) -> Result<Log> {
        let log: Log = json_object(line).map_err(|error| {
            match line.starts_with(['[', '{']) && !line.ends_with('}') || line.contains("\"result\"") {
                true => {
                    error.hint("give one log a line, as `jq -c '(.result? // .)[]'` makes of a node's reply")
                }
                false => error,
            }
        })?;
        if log.block_number.max(log.block_timestamp.unwrap_or_default()) > MAX_NUMBER {
            return Err(Error::invalid(
                "its blockNumber or its blockTimestamp, which is in seconds, is too large",
            ));
        } else if Event::claims_swap(&log) && Event::of(&log).is_none() {
            return Err(Error::invalid(
                "it is a Swap by its first topic, but its other topics or its data do not fit one",
            ));
        }
        Ok(log)
    }

    fn read(&mut self) -> Result<Option<Log>> {
        while let Some(line) = self.lines.next()? {
            // Joining files leaves their byte order marks at the starts of lines.
            let line = line.trim_start_matches('\u{feff}').trim();
            let log = Some(line).filter(|line| !line.is_empty()).map(Self::parse).transpose();
            let about = |error: Error| error.about(format!("line {}", self.lines.number));
            let Some(log) = log.map_err(about)? else { continue };
            let (block, count) = (log.block_number.to::<u64>(), self.reached.len());
            let reached = self.reached.entry(log.address).or_default();
            if block < *reached {
                let why = format!("block {block} comes after block {reached} of the same contract");
                return Err(about(Error::invalid(why).hint("sort the logs, oldest first")));
            } else if count > MAX_ADDRESSES {
                return Err(about(Error::invalid(format!("it has logs of over {MAX_ADDRESSES} contracts"))));
            }
            *reached = block;
            return Ok(Some(log));
        }
        Ok(None)
    }

    /// A log that stands twice counts once, and one that is marked `removed` not at all.
    pub fn next_block(&mut self) -> Result<Option<Block>> {
        let Some(first) = self.next.take().map_or_else(|| self.read(), |log| Ok(Some(log)))? else {
            return Ok(None);
        };
        let (number, given) = (
            first.block_number.to::<u64>(),
            first.block_timestamp.map(|time| time.to::<u64>()).filter(|time| *time > 0),
        );
        let (mut bytes, mut logs) = (0, vec![first]);
        while let Some(log) = self.read()? {
            if log.block_number != number {
                self.next = Some(log);
                break;
            }
            bytes += log.data.len() + 32 * log.topics.len();
            logs.push(log);
            if logs.len() > MAX_BLOCK_LOGS || bytes > MAX_BLOCK_BYTES {
                return Err(Error::invalid(format!(
                    "block {number} is over the limit of {MAX_BLOCK_LOGS} logs or {MAX_BLOCK_BYTES} bytes"
                )));
            }
        }
        // The sort keeps the order of copies, and the last says whether the log stands.
        logs.sort_by_key(|log| (log.log_index, log.transaction_hash, log.address));
        let copies = logs.chunk_by(|a, b| {
            (a.log_index, a.transaction_hash, a.address) == (b.log_index, b.transaction_hash, b.address)
        });
        let logs = copies.filter_map(<[_]>::last).filter(|log| log.removed != Some(true)).cloned().collect();
        Ok(Some(Block {
            number,
            time: given.unwrap_or(number * BLOCK_TIME),
            is_dated: given.is_some(),
            gas_gwei: None,
            logs,
        }))
    }
}
