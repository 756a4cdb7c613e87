//! The tools that need no pool.

use alloy_primitives::U256;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use shared_proto::ids::Address;

use super::{Observatory, Reads};
use crate::{
    chain::Erc8004,
    error::{Error, ErrorKind, Result},
    sleepwalker::words::significant,
};

/// What a position loses against holding its tokens, fees aside.
pub struct ImpermanentLoss {
    ratio: f64,
    range: Option<(f64, f64)>,
}

/// An ERC-8004 agent: its owner, its registration, and what some clients have said of it.
pub struct ReadAgent {
    registry: Address,
    id: u64,
    reputation: Option<(Address, Vec<Address>)>,
}

impl ImpermanentLoss {
    /// The price ends at `ratio` times its start. A V3 range's edges are multiples of the start too.
    pub fn new(ratio: f64, range: Option<(f64, f64)>) -> Self {
        Self { ratio, range }
    }
}

impl Reads for ImpermanentLoss {
    fn read(&self, _: &Observatory) -> Result<Value> {
        let (ratio, (low, high)) = (self.ratio, self.range.unwrap_or((0.0, f64::INFINITY)));
        if !((1e-12..=1e12).contains(&ratio) && (0.0..high).contains(&low)) {
            return Err(Error::invalid(
                "the ratio must be from 10^-12 to 10^12, and a range's low edge from 0 and under its high",
            ));
        }
        let holdings = |price: f64| {
            let root = price.clamp(low, high).sqrt();
            (root.recip() - high.sqrt().recip(), root - low.sqrt())
        };
        let [held, kept] = [holdings(1.0), holdings(ratio)].map(|(base, quote)| base * ratio + quote);
        Ok(json!({ "loss": significant(1.0 - kept / held, 6), "in_range": (low..=high).contains(&ratio) }))
    }
}

impl ReadAgent {
    /// `reputation` is that registry, and the clients whose feedback counts.
    pub fn new(registry: Address, id: u64, reputation: Option<(Address, Vec<Address>)>) -> Self {
        Self { registry, id, reputation }
    }
}

impl Reads for ReadAgent {
    fn read(&self, observatory: &Observatory) -> Result<Value> {
        let (reader, registry, id) = (observatory.reader()?, self.registry.0.into(), U256::from(self.id));
        let block = reader.head()?.number.to();
        let unknown =
            || Error::new(ErrorKind::NotFound, format!("{} has no agent {id} on that chain", self.registry));
        let owner = reader.call(registry, Erc8004::ownerOfCall { id }, block)?.ok_or_else(unknown)?;
        let uri = reader.call(registry, Erc8004::tokenURICall { id }, block)?.unwrap_or_default();
        // A file that is kept elsewhere is a stranger's URL, and is not fetched.
        let inline = uri
            .strip_prefix("data:application/json;base64,")
            .and_then(|data| serde_json::from_slice::<Value>(&BASE64_STANDARD.decode(data).ok()?).ok());
        let wallet = reader.call(registry, Erc8004::getAgentWalletCall { id }, block)?;
        let mut agent = json!({ "id": self.id, "owner": owner, "wallet": wallet, "uri": inline.is_none().then_some(uri), "registration": inline });
        if let Some((registry, clients)) = &self.reputation {
            let call = Erc8004::getSummaryCall {
                id,
                clients: clients.iter().map(|client| client.0.into()).collect(),
                tag1: String::new(),
                tag2: String::new(),
            };
            let refused =
                || Error::new(ErrorKind::Refused, format!("{registry} gives no summary for those clients"));
            let summary = reader.call(registry.0.into(), call, block)?.ok_or_else(refused)?;
            (agent["feedback"], agent["score"]) =
                (json!(summary.count), json!(summary.value as f64 / 10_f64.powi(summary.decimals.into())));
        }
        Ok(agent)
    }
}
