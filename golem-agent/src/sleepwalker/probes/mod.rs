//! The probes. Some read each block as it comes, and some survey the state on their domain's schedule.

pub mod changes;
pub mod depth;
pub mod hooks;
pub mod pools;
mod regimes;
pub mod tokens;
pub mod vaults;
mod windows;

use alloy_primitives::{Address, B256};
use serde_json::Value;
use shared_proto::{
    grimoire::Severity,
    ids::{self, Bytes32, EntryId},
    life::{ArtifactKind, Field, Happening, Report},
    time::Timestamp,
};

use super::{Artifact, Recipe, RecipeTest, Strategy, words::moment};
use crate::chain::{Block, Protocols, Reader};

pub const DAY: u64 = 86_400;
/// Of one artifact.
const MAX_TRANSACTIONS: usize = 30;

/// Its name, its domain, what it makes, and its confidence before it has a record.
pub struct Probe(pub &'static str, pub Field, pub ArtifactKind, pub f64);

pub struct Finding {
    /// One subject makes one artifact, however often it is found.
    pub subject: String,
    pub title: String,
    pub text: String,
    pub severity: Option<Severity>,
    /// Where its evidence begins, and ends if that is before this block.
    pub blocks: Option<(u64, u64)>,
    pub transactions: Vec<B256>,
    pub figures: Value,
    pub recipe: Recipe,
}

pub enum Item {
    Found(Box<Artifact>),
    /// What recipes are run against, with the first block that it rests on.
    Fact {
        key: String,
        value: String,
        from: u64,
    },
}

/// What some blocks came to.
#[derive(Default)]
pub struct Harvest {
    /// In order, each with its block and that block's time.
    pub items: Vec<(u64, u64, Item)>,
    pub events: Vec<Happening>,
    pub episodes: Vec<Report>,
}

/// What a probe has to go by.
pub struct Scene<'a> {
    pub chain_id: Option<u64>,
    pub block: &'a Block,
    pub protocols: &'a Protocols,
    /// `None` in a replay. A question that fails is taken as unanswered.
    pub reader: Option<&'a Reader>,
    pub strategy: &'a Strategy,
    pub harvest: &'a mut Harvest,
}

/// `fact` is the key that later facts come under, and the value that bears the claim out.
pub fn recipe(
    test: RecipeTest,
    within: u64,
    (key, value): (String, impl ToString),
    claim: impl Into<String>,
) -> Recipe {
    Recipe { claim: claim.into(), test, key, value: value.to_string(), within }
}

impl Probe {
    pub fn artifact(
        &self,
        finding: Finding,
        chain_id: Option<u64>,
        contract: Option<Address>,
        block: u64,
    ) -> Artifact {
        let (
            Self(probe, domain, kind, confidence),
            Finding { subject, title, text, severity, blocks, transactions, figures, recipe },
        ) = (self, finding);
        let (from_block, to_block) = blocks.unwrap_or((block, block));
        Artifact {
            id: EntryId::derived_from(
                format!("artifact {probe} {chain_id:?} {contract:?} {subject}").as_bytes(),
            ),
            probe: probe.to_string(),
            domain: *domain,
            kind: *kind,
            title,
            text,
            confidence: *confidence,
            severity,
            chain_id,
            contract: contract.map(|address| ids::Address(address.into_array())),
            at: None,
            from_block,
            to_block,
            transactions: transactions.iter().take(MAX_TRANSACTIONS).map(|tx| Bytes32(tx.0)).collect(),
            figures,
            recipe,
        }
    }
}

impl Scene<'_> {
    pub fn found(&mut self, probe: &Probe, contract: Address, finding: Finding) {
        if self.strategy.studies(probe.1) {
            let mut artifact = probe.artifact(finding, self.chain_id, Some(contract), self.block.number);
            artifact.at = self.block.is_dated.then(|| Timestamp::from_seconds(self.block.time));
            if self.block.is_dated && !artifact.title.ends_with("UTC") {
                artifact.title += &format!(", {}", moment(self.block.time));
            }
            self.harvest.items.push((self.block.number, self.block.time, Item::Found(Box::new(artifact))));
        }
    }

    /// Gives it back, for the recipe of a finding that follows.
    pub fn fact(&mut self, key: String, value: impl ToString) -> (String, String) {
        self.fact_since(self.block.number, key, value)
    }

    pub fn fact_since(&mut self, from: u64, key: String, value: impl ToString) -> (String, String) {
        let item = Item::Fact { key: key.clone(), value: value.to_string(), from };
        self.harvest.items.push((self.block.number, self.block.time, item));
        (key, value.to_string())
    }

    /// By what the chain says of it. The owner's names for contracts are private.
    pub fn name(&self, address: Address) -> String {
        let contract = self.protocols.0.get(&address);
        match contract.map(|it| (&it.pool, &it.token)) {
            Some((Some(pool), _)) => pool.name(address),
            Some((_, Some(token))) if token.address == address => format!("{} ({address:#x})", token.symbol),
            Some((_, Some(asset))) => format!("the {} vault {address:#x}", asset.symbol),
            _ => format!("{address:#x}"),
        }
    }
}
