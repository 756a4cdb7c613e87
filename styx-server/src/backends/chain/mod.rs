//! Reading a chain through the operator's RPC. An `Err` means that nothing is known.

mod signatures;
mod usdc;

use std::{
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use alloy::{
    primitives::{self, Bytes, U64},
    providers::{Provider, RootProvider},
    rpc::client::RpcClient,
    sol,
    sol_types::SolCall,
    transports::{RpcError, TransportErrorKind},
};
use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json, value::RawValue};
use shared_proto::{ids::Address, x402::Token};
pub use signatures::is_signed_by;
use tokio::sync::OnceCell;
pub use usdc::{Moved, Usage};

use super::web;
use crate::{config::ChainConfig, metrics};

const TIMEOUT: Duration = Duration::from_secs(10);
/// The default where money is real: 20 seconds on Base.
const REAL_CONFIRMATIONS: u64 = 10;
const BLOCK_TIME: Duration = Duration::from_secs(2);
/// In milliseconds: the waits of a call that the provider's rate limit turns away.
const BACK_OFF: [u64; 3] = [300, 1_000, 3_000];
/// Enough to deploy a smart wallet and check a passkey's signature.
const CALL_GAS: u64 = 5_000_000;

sol! {
    function ownerOf(uint256 id) returns (address);
    function getSummary(uint256 id, address[] clients, string tag1, string tag2) returns (uint64 count, int128 value, uint8 decimals);
}

/// Marks an error as the RPC's, so that it is answered as an outage.
#[derive(Debug)]
pub struct ChainFailed;

impl std::fmt::Display for ChainFailed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the RPC of STYX_RPC_URL failed")
    }
}

/// An error that the node gave as its answer.
#[derive(Debug)]
struct Declined {
    reverted: bool,
    message: String,
}

impl std::fmt::Display for Declined {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Declined {}

#[derive(Debug, Clone, Copy)]
pub struct Block {
    pub number: u64,
    /// Unix seconds.
    pub time: u64,
}

#[derive(Clone)]
pub struct Chain {
    provider: RootProvider,
    /// What of the URL may be an API key.
    secrets: Arc<[String]>,
    id: u64,
    /// The id that the RPC gave, once it has answered.
    its_id: Arc<OnceCell<u64>>,
    confirmations: u64,
    /// How many blocks' logs the RPC gives at once. Providers differ, so it shrinks until they are given.
    log_span: Arc<AtomicU64>,
}

fn evm(address: Address) -> primitives::Address {
    address.0.into()
}

fn ours(address: primitives::Address) -> Address {
    Address(address.into())
}

impl Chain {
    /// Asks the RPC which chain it is. If it is away and the chain is `known`, that is checked when it is back.
    pub async fn connect(config: &ChainConfig, known: Option<u64>) -> Result<Self> {
        let url: reqwest::Url = config.rpc_url.parse()?;
        let parts = [url.path(), url.query().unwrap_or_default(), url.password().unwrap_or_default()];
        let secrets =
            parts.iter().flat_map(|part| part.split(['/', '&', '='])).filter(|word| word.len() >= 8);
        let chain = Self {
            secrets: secrets.map(String::from).collect(),
            provider: RootProvider::new(RpcClient::new_http_with_client(
                web::client(&config.rpc_url, TIMEOUT)?,
                url,
            )),
            id: 0,
            its_id: Arc::default(),
            confirmations: 1,
            log_span: Arc::new(usdc::MAX_LOG_SPAN.into()),
        };
        let id = match (chain.its_id().await, known) {
            (Err(error), Some(known)) => {
                tracing::warn!("starting without the chain: {error:#}");
                known
            }
            (id, _) => id?,
        };
        let is_real = Token::on_chain(id).is_some_and(|token| !token.is_test);
        Ok(Self {
            id,
            confirmations: config.confirmations.unwrap_or(if is_real { REAL_CONFIRMATIONS } else { 1 }),
            ..chain
        })
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// About how long a transfer takes to have enough confirmations.
    pub fn finality(&self) -> Duration {
        BLOCK_TIME * (self.confirmations - 1) as u32
    }

    async fn its_id(&self) -> Result<u64> {
        let ask = async || anyhow::Ok(self.send::<U64>("eth_chainId", json!([])).await?.to());
        self.its_id.get_or_try_init(ask).await.copied()
    }

    async fn send<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T> {
        let mut waits = BACK_OFF.into_iter();
        let answer = loop {
            let answer = self.provider.raw_request::<_, Box<RawValue>>(method.into(), params.clone()).await;
            match waits.next().filter(|_| answer.as_ref().is_err_and(is_throttled)) {
                Some(wait) => tokio::time::sleep(Duration::from_millis(wait)).await,
                None => break answer,
            }
        };
        let answer = answer.map_err(|error| self.describe(error));
        let reverted =
            |error: &anyhow::Error| error.downcast_ref().is_some_and(|Declined { reverted, .. }| *reverted);
        metrics::upstream("rpc", answer.as_ref().err().is_none_or(reverted));
        let answer =
            answer.and_then(|json| serde_json::from_str(json.get()).context("its answer is malformed"));
        answer.context(method).context(ChainFailed)
    }

    /// The library's own messages name the URL.
    fn describe(&self, error: RpcError<TransportErrorKind>) -> anyhow::Error {
        match error {
            _ if is_throttled(&error) => anyhow!("its rate limit is reached"),
            RpcError::ErrorResp(answer) => {
                let message =
                    self.secrets.iter().fold(answer.message.to_string(), |text, key| text.replace(key, "…"));
                let words = ["revert", "out of gas", "invalid opcode", "evm error"];
                let reverted =
                    answer.code == 3 || words.iter().any(|word| message.to_lowercase().contains(word));
                Declined { reverted, message: format!("{message:.200}") }.into()
            }
            RpcError::Transport(TransportErrorKind::Custom(cause)) => {
                anyhow!(cause.downcast_ref().map_or("the request failed".into(), web::describe))
            }
            RpcError::Transport(failure) => match failure.as_http_error().map(|error| error.status) {
                // Some providers decline a query for too many logs in this way.
                Some(status @ (400 | 413)) => {
                    Declined { reverted: false, message: format!("HTTP {status}") }.into()
                }
                Some(status) => anyhow!("HTTP {status}"),
                None => anyhow!("the request failed"),
            },
            _ => anyhow!("its answer is not JSON-RPC"),
        }
    }

    async fn ask<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T> {
        let its_id = self.its_id().await?;
        if its_id != self.id {
            return Err(anyhow!("it serves chain {its_id}, not {}", self.id).context(ChainFailed));
        }
        self.send(method, params).await
    }

    /// What the call returns, or `None` if it reverts. `block` is the newest by default.
    async fn try_call(&self, to: Address, call: &impl SolCall, block: Option<u64>) -> Result<Option<Bytes>> {
        let request = json!({ "to": to, "data": Bytes::from(call.abi_encode()), "gas": U64::from(CALL_GAS) });
        match self.ask("eth_call", json!([request, tag(block)])).await {
            Err(error) if error.downcast_ref().is_some_and(|Declined { reverted, .. }| *reverted) => Ok(None),
            other => other.map(Some),
        }
    }

    async fn call<C: SolCall>(&self, to: Address, call: &C, block: Option<u64>) -> Result<Option<C::Return>> {
        let unfit = || format!("{to} does not answer {}; is it a contract on this chain?", C::SIGNATURE);
        let decode =
            |bytes: Bytes| C::abi_decode_returns(&bytes).ok().with_context(unfit).context(ChainFailed);
        self.try_call(to, call, block).await?.map(decode).transpose()
    }

    /// The newest by default.
    pub async fn block(&self, number: Option<u64>) -> Result<Block> {
        #[derive(serde::Deserialize)]
        struct Header {
            number: U64,
            timestamp: U64,
        }
        let Header { number, timestamp } =
            self.ask("eth_getBlockByNumber", json!([tag(number), false])).await?;
        Ok(Block { number: number.to(), time: timestamp.to() })
    }

    /// The newest block, and the newest that has enough confirmations.
    pub async fn tip(&self) -> Result<(Block, Block)> {
        let head = self.block(None).await?;
        if self.confirmations == 1 {
            return Ok((head, head));
        }
        Ok((head, self.block(Some(head.number.saturating_sub(self.confirmations - 1))).await?))
    }

    /// Fails, and not as an outage, if there is no contract at `address`.
    pub async fn check_contract(&self, address: Address) -> Result<()> {
        let code: Bytes = self.ask("eth_getCode", json!([address, "latest"])).await?;
        ensure!(!code.is_empty(), "there is no contract at {address} on chain {}", self.id);
        Ok(())
    }

    /// What `reviewers` together say of an ERC-8004 id, in whole points. It is 0 for less, and for nothing.
    pub async fn score(&self, registry: Address, id: u64, reviewers: &[Address]) -> Result<u32> {
        let clients = reviewers.iter().copied().map(evm).collect();
        let call = getSummaryCall {
            id: primitives::U256::from(id),
            clients,
            tag1: String::new(),
            tag2: String::new(),
        };
        let summary = self.call(registry, &call, None).await?.filter(|summary| summary.count > 0);
        let points =
            summary.and_then(|summary| Some(summary.value / 10i128.checked_pow(summary.decimals.into())?));
        Ok(points.unwrap_or(0).clamp(0, u32::MAX.into()) as u32)
    }

    /// Who owns an ERC-721 token. `None` if it was never minted, or is burnt.
    pub async fn owner_of(&self, registry: Address, id: u64) -> Result<Option<Address>> {
        Ok(self.call(registry, &ownerOfCall { id: primitives::U256::from(id) }, None).await?.map(ours))
    }
}

fn is_throttled(error: &RpcError<TransportErrorKind>) -> bool {
    match error {
        // A revert's message is a contract's, which anyone can write.
        RpcError::ErrorResp(answer) if answer.code != 3 && !answer.message.contains("revert") => {
            let words = ["rate limit", "rate exceeded", "too many requests", "per second"];
            answer.code == 429 || words.iter().any(|word| answer.message.to_lowercase().contains(word))
        }
        RpcError::Transport(failure) => failure.as_http_error().is_some_and(|error| error.status == 429),
        _ => false,
    }
}

fn tag(block: Option<u64>) -> Value {
    block.map_or("latest".into(), |number| json!(U64::from(number)))
}
