//! A node, of which only questions can be asked.

use std::time::Duration;

use alloy_primitives::{Address, B256, Bytes, U64};
use alloy_sol_types::SolCall;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shared_search::web::is_loopback;

use super::{
    Rpc,
    log::{Header, Log},
};
use crate::{
    error::{Error, ErrorKind, Result},
    home::Config,
};

/// All that a [`Reader`] can ask. None of it changes a chain.
#[derive(Clone, Copy)]
enum Question {
    ChainId,
    Header,
    Logs,
    Code,
    Storage,
    Call,
}

/// What a node says of a call that the contract, and not the node, has failed.
const REVERTS: [&str; 6] =
    ["revert", "invalid opcode", "invalid jump", "evm error", "out of gas", "vm execution error"];

/// It holds no key, and has no way to send a transaction.
pub struct Reader(Rpc);

impl Reader {
    pub fn new(config: &Config) -> Result<Self> {
        let none = || {
            Error::invalid("no chain is set").hint("set GOLEM_CHAIN_URL, or url under [chain] in golem.toml")
        };
        let url = config.chain_url.as_deref().ok_or_else(none)?;
        if !config.enabled && !is_loopback(url) {
            return Err(Error::invalid(
                "the golem is kept off the network, by BARDO_STYX_ENABLED or by `enabled` in golem.toml",
            ));
        }
        Rpc::new(url).map(Self)
    }

    fn ask<T: DeserializeOwned>(&self, question: Question, params: Value) -> Result<T> {
        let method = match question {
            Question::ChainId => "eth_chainId",
            Question::Header => "eth_getBlockByNumber",
            Question::Logs => "eth_getLogs",
            Question::Code => "eth_getCode",
            Question::Storage => "eth_getStorageAt",
            Question::Call => "eth_call",
        };
        self.0.ask(method, params)
    }

    pub fn chain_id(&self) -> Result<u64> {
        Ok(self.ask::<U64>(Question::ChainId, json!([]))?.to())
    }

    pub fn head(&self) -> Result<Header> {
        self.ask(Question::Header, json!(["latest", false]))
    }

    pub fn header(&self, block: u64) -> Result<Header> {
        let header: Option<Header> = self.ask(Question::Header, json!([U64::from(block), false]))?;
        header
            .ok_or_else(|| Error::new(ErrorKind::Unreachable, format!("the RPC does not have block {block}")))
    }

    pub(super) fn logs(&self, from: u64, to: u64, addresses: &[Address]) -> Result<Vec<Log>> {
        self.ask(
            Question::Logs,
            json!([{ "fromBlock": U64::from(from), "toBlock": U64::from(to), "address": addresses }]),
        )
    }

    pub fn code(&self, address: Address, block: u64) -> Result<Bytes> {
        self.ask(Question::Code, json!([address, U64::from(block)]))
    }

    pub(super) fn storage(&self, address: Address, slot: B256, block: u64) -> Result<B256> {
        self.ask(Question::Storage, json!([address, slot, U64::from(block)]))
    }

    /// What a call would give if `from` made it. `None` if it reverts.
    pub fn simulate(
        &self,
        from: Address,
        to: Address,
        call: &impl SolCall,
        block: u64,
    ) -> Result<Option<Bytes>> {
        let params =
            json!([{ "from": from, "to": to, "data": Bytes::from(call.abi_encode()) }, U64::from(block)]);
        match self.ask(Question::Call, params) {
            Err(error)
                if error.kind() == ErrorKind::Refused
                    && REVERTS.iter().any(|words| error.to_string().to_lowercase().contains(words)) =>
            {
                Ok(None)
            }
            reply => reply.map(Some),
        }
    }

    /// `None` if the contract has no such function.
    pub fn call<C: SolCall>(&self, to: Address, call: C, block: u64) -> Result<Option<C::Return>> {
        Ok(self.simulate(Address::ZERO, to, &call, block)?.and_then(|data| C::abi_decode_returns(&data).ok()))
    }

    /// Waits that long at most, and gives whether a block was announced.
    pub fn await_block(&self, most: Duration) -> bool {
        self.0.await_block(most)
    }
}
