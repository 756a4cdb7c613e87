//! Logs, blocks and headers, as a node gives them.

use alloy_primitives::{Address, B256, Bloom, Bytes, U64, U128};
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Log {
    pub address: Address,
    pub topics: Vec<B256>,
    pub data: Bytes,
    pub block_number: U64,
    /// Not every node gives it.
    pub block_timestamp: Option<U64>,
    pub transaction_hash: B256,
    pub log_index: U64,
    pub removed: Option<bool>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub number: U64,
    pub hash: B256,
    pub parent_hash: B256,
    pub timestamp: U64,
    pub logs_bloom: Option<Box<Bloom>>,
    pub base_fee_per_gas: Option<U128>,
}

impl Header {
    pub fn gas_gwei(&self) -> Option<f64> {
        self.base_fee_per_gas.map(|wei| f64::from(wei) / 1e9)
    }
}

/// The logs of one block that are watched, in order.
#[derive(Default)]
pub struct Block {
    pub number: u64,
    /// In Unix seconds. If it is not dated, a guess that is good only for spans of time.
    pub time: u64,
    pub is_dated: bool,
    pub gas_gwei: Option<f64>,
    pub logs: Vec<Log>,
}
