//! The contracts that are watched, and their state.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    Block, Concentrated, Curve, Discovery, Erc4626, Event, Family, Mark, Pool, Reader, Token,
    identify::{identify, read_pool, read_token},
    known,
    ticks::MAX_TICK,
};
use crate::error::{ErrorKind, Result};

/// Past it, the one that has been quiet longest is dropped, unless the owner listed it.
pub const MAX_CONTRACTS: usize = 500;
/// In ticks, each 0.01%: how far a pool is read on either side of its price, and how near the edge of that it is read again.
const REACH: (i32, i32) = (2_500, 1_200);

/// After which a node is not asked about a contract again.
const MAX_REFUSALS: u8 = 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Contract {
    pub family: Family,
    pub pool: Option<Pool>,
    /// Itself, or what a vault holds.
    pub token: Option<Token>,
    pub is_listed: bool,
    /// The blocks of its first and its last log, or 0.
    pub first_seen: u64,
    pub last_seen: u64,
    /// A node has been asked about it.
    is_read: bool,
    refusals: u8,
    /// The last value of each parameter that it has announced.
    settings: BTreeMap<String, String>,
    /// Its fields, as the last delta left them.
    told: Map<String, Value>,
}

/// A log that was understood.
pub struct Step {
    pub address: Address,
    pub tx: B256,
    pub event: Event,
    /// Of a pool. A V2 pair announces its reserves before its swap, so there both are of afterwards.
    pub before: Option<Mark>,
    pub after: Option<Mark>,
    /// The value that a parameter had, if that is known.
    pub was: Option<String>,
}

impl Contract {
    /// Such as `uniswap_v3_usdc_weth_500`.
    pub fn id(&self, address: Address) -> String {
        let Some((pool, [first, second])) =
            self.pool.as_ref().and_then(|pool| Some((pool, pool.tokens.as_ref()?)))
        else {
            return format!("{address:#x}");
        };
        let (version, fee) = if pool.concentrated().is_some() {
            (3, format!("_{}", pool.fee.unwrap_or_default()))
        } else {
            (2, String::new())
        };
        format!("uniswap_v{version}_{}_{}{fee}", first.symbol, second.symbol).to_lowercase()
    }

    fn fields(&self) -> Map<String, Value> {
        let mut fields: Map<_, _> =
            self.settings.iter().map(|(name, value)| (name.replace(' ', "_"), json!(value))).collect();
        let state = match self.pool.as_ref().map(|pool| &pool.curve) {
            Some(Curve::Product([first, second])) => {
                json!({ "reserve0": first.to_string(), "reserve1": second.to_string() })
            }
            Some(Curve::Concentrated(it)) => {
                json!({ "tick": it.tick, "sqrt_price_x96": it.sqrt_price.to_string(), "liquidity": it.liquidity.to_string() })
            }
            None => Value::Null,
        };
        fields.extend(state.as_object().cloned().unwrap_or_default());
        fields
    }

    fn needs_reading(&self) -> bool {
        let is_near_edge = |it: &Concentrated| {
            let edge = |(tick, (lowest, highest)): (i32, (i32, i32))| {
                (tick - REACH.1).max(-MAX_TICK) < lowest
                    || (tick + REACH.1).min(MAX_TICK - 256 * it.spacing) > highest
            };
            it.tick.zip(it.known).is_some_and(edge)
        };
        !self.is_read || self.pool.as_ref().and_then(Pool::concentrated).is_some_and(is_near_edge)
    }

    fn read(
        &mut self,
        reader: &Reader,
        address: Address,
        block: u64,
        found: &mut Vec<Discovery>,
    ) -> Result<()> {
        if self.family == Family::Unknown {
            let discovery = identify(reader, address, block)?;
            self.family = discovery.family;
            found.extend(Some(discovery).filter(|it| it.family != Family::Unknown));
        }
        match self.family {
            Family::UniswapV2Pair | Family::UniswapV3Pool => {
                self.pool = read_pool(reader, address, block, REACH.0)?.or(self.pool.take())
            }
            Family::Erc20Token => self.token = Some(read_token(reader, address, block)?),
            Family::Erc4626Vault => {
                let asset = reader.call(address, Erc4626::assetCall {}, block)?;
                self.token = asset.map(|asset| read_token(reader, asset, block)).transpose()?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives the value that it had.
    fn set(&mut self, name: String, value: String) -> Option<String> {
        if self.settings.len() >= 100 && !self.settings.contains_key(&name) {
            self.settings.pop_first();
        }
        self.settings.insert(name, value)
    }
}

/// The contracts, and the tokens that the owner has given for pools that no node is asked about.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Protocols(pub BTreeMap<Address, Contract>, pub BTreeMap<Address, [Token; 2]>);

impl Protocols {
    pub fn pool(&self, address: Address) -> Option<&Pool> {
        self.0.get(&address)?.pool.as_ref()
    }

    pub fn id(&self, address: Address) -> String {
        self.0.get(&address).map_or_else(|| format!("{address:#x}"), |contract| contract.id(address))
    }

    /// The steps of each pool that has any.
    pub fn by_pool<'a>(&'a self, steps: &'a [Step]) -> Vec<(Address, &'a Pool, Vec<&'a Step>)> {
        let mut each = BTreeMap::<_, Vec<_>>::new();
        for step in steps {
            each.entry(step.address).or_default().push(step);
        }
        each.into_iter().filter_map(|(address, steps)| Some((address, self.pool(address)?, steps))).collect()
    }

    pub fn know(&mut self, address: Address, pool: Pool) -> &mut Contract {
        let contract = self.entry(address);
        contract.family =
            if pool.concentrated().is_some() { Family::UniswapV3Pool } else { Family::UniswapV2Pair };
        contract.pool = Some(pool);
        contract
    }

    fn entry(&mut self, address: Address) -> &mut Contract {
        if self.0.len() >= MAX_CONTRACTS && !self.0.contains_key(&address) {
            let unlisted = self.0.iter().filter(|(_, it)| !it.is_listed);
            let quietest =
                unlisted.min_by_key(|(_, it)| (it.pool.is_some(), it.last_seen)).map(|(address, _)| *address);
            if let Some(address) = quietest {
                self.0.remove(&address);
            }
        }
        self.0.entry(address).or_default()
    }

    /// Watches these from now on, and no longer those that were listed before.
    pub fn list(&mut self, listed: &[Address]) {
        self.0.retain(|address, contract| !contract.is_listed || listed.contains(address));
        for address in listed {
            self.entry(*address).is_listed = true;
        }
    }

    /// Asks about those that are new, or whose price has left the ticks that are known. They must stand at `block`.
    pub fn read(&mut self, reader: &Reader, block: u64) -> Result<Vec<Discovery>> {
        let mut found = Vec::new();
        for (&address, contract) in
            self.0.iter_mut().filter(|(_, it)| it.needs_reading() && it.refusals < MAX_REFUSALS)
        {
            match contract.read(reader, address, block, &mut found) {
                // The node may have dropped that block's state. Or the contract is made to fail, and must hold up no other.
                Err(error) if error.kind() == ErrorKind::Refused => contract.refusals += 1,
                outcome => (contract.is_read, contract.refusals) = (outcome.map(|()| true)?, 0),
            }
        }
        Ok(found)
    }

    /// A new pool has no positions, so all of its ticks are known.
    fn create(
        &mut self,
        reader: Option<&Reader>,
        block: u64,
        (address, tokens, tier): (Address, [Address; 2], Option<(u32, i32)>),
    ) -> Family {
        let mut pool = Pool::unknown(tier.is_some());
        if let Some((fee, spacing)) = tier.filter(|(_, spacing)| (1..=16_384).contains(spacing)) {
            let known = Some((-2 * MAX_TICK, 2 * MAX_TICK));
            (pool.fee, pool.curve) =
                (Some(fee), Curve::Concentrated(Concentrated { spacing, known, ..Concentrated::default() }));
        }
        // A node that has dropped the state of that block is asked again at the head.
        let read = reader.map(|reader| tokens.map(|token| read_token(reader, token, block).ok()));
        let is_read = matches!(read, Some([Some(_), Some(_)]));
        let [first, second] = read.unwrap_or_default();
        pool.tokens = Some([
            first.unwrap_or(Token::new(tokens[0], "", 0)),
            second.unwrap_or(Token::new(tokens[1], "", 0)),
        ]);
        let contract = self.know(address, pool);
        (contract.is_read, contract.last_seen) = (is_read, block);
        contract.family
    }

    pub fn apply(&mut self, block: &Block, reader: Option<&Reader>, found: &mut Vec<Discovery>) -> Vec<Step> {
        let mut steps = Vec::new();
        for log in &block.logs {
            let (address, Some((family, event))) = (log.address, Event::of(log)) else { continue };
            let given = self.1.get(&address).filter(|_| self.pool(address).is_none()).cloned();
            let contract = self.entry(address);
            // A pair and a vault are tokens too.
            if family != Family::Unknown
                && family != contract.family
                && matches!(contract.family, Family::Unknown | Family::Erc20Token)
            {
                (contract.family, contract.is_read) = (family, false);
                if matches!(family, Family::UniswapV2Pair | Family::UniswapV3Pool) {
                    contract.pool = known::pool(address)
                        .or(Some(Pool { tokens: given, ..Pool::unknown(family == Family::UniswapV3Pool) }));
                }
                found.push(Discovery { address, family, via: "abi_resolution", parent: None });
            }
            (contract.first_seen, contract.last_seen) =
                (if contract.first_seen == 0 { block.number } else { contract.first_seen }, block.number);
            let before = contract.pool.as_ref().and_then(Pool::mark);
            if let Some(pool) = &mut contract.pool {
                pool.apply(&event);
            }
            let was = match &event {
                Event::Control { what, to, .. } => contract.set(what.to_string(), format!("{to:#x}")),
                Event::Parameter { name, of, to, .. } => contract
                    .set(of.as_ref().map_or(name.to_string(), |of| format!("{name} {of}")), to.clone()),
                _ => None,
            };
            let after = contract.pool.as_ref().and_then(Pool::mark);
            // Any contract can write such a log, so it never replaces a pool that is known.
            if let Event::Created { pool, tokens, tier } = event
                && self.pool(pool).is_none()
            {
                let family = self.create(reader, block.number, (pool, tokens, tier));
                found.push(Discovery { address: pool, family, via: "factory_event", parent: Some(address) });
            }
            steps.push(Step { address, tx: log.transaction_hash, event, before, after, was });
        }
        steps
    }

    /// For each contract whose state these steps have changed: its id, and the fields that did. With no steps, all of each.
    pub fn deltas(&mut self, steps: Option<&[Step]>) -> Vec<(String, Value)> {
        let delta = |(address, contract): (&Address, &mut Contract)| {
            let now = contract.fields();
            let changed: Map<_, _> = now
                .clone()
                .into_iter()
                .filter(|(name, value)| steps.is_none() || contract.told.get(name) != Some(value))
                .collect();
            contract.told = now;
            (!changed.is_empty()).then(|| (contract.id(*address), Value::Object(changed)))
        };
        self.0
            .iter_mut()
            .filter(|(address, _)| {
                steps.is_none_or(|steps| steps.iter().any(|step| step.address == **address))
            })
            .filter_map(delta)
            .collect()
    }
}
