//! An artifact: one finding, with its evidence and the way to prove it wrong.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use shared_proto::{
    grimoire::{CausalLink, CausalNode, DecayClass, Kind, Knowledge, Relationship, Severity, Warning},
    ids::{Address, Bytes32, EntryId, ListingId},
    life::{ArtifactKind, Field},
    money::Usdc,
    time::Timestamp,
};

use crate::error::Result;

/// How later observations of a recipe's `key` decide it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RecipeTest {
    /// The next must have its value, and must come in time.
    Happens,
    /// The next must have its value. With none in time, it is undecided.
    Next,
    /// None may have another value until it is due.
    Holds,
}

/// A claim that new blocks can refute.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    pub claim: String,
    pub test: RecipeTest,
    pub key: String,
    pub value: String,
    /// From the finding, in seconds of the chain's time.
    pub within: u64,
}

/// As a buyer gets it, in its entry's `metadata.artifact`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Artifact {
    /// Of its entry in the Sleepwalker's Grimoire.
    pub id: EntryId,
    pub probe: String,
    pub domain: Field,
    pub kind: ArtifactKind,
    /// What it is about. It is public, so it does not give the finding away.
    pub title: String,
    pub text: String,
    /// The chance that its recipe holds.
    pub confidence: f64,
    pub severity: Option<Severity>,
    /// A file of logs does not say.
    pub chain_id: Option<u64>,
    pub contract: Option<Address>,
    /// The chain's time when it was found, if the logs say.
    pub at: Option<Timestamp>,
    pub from_block: u64,
    pub to_block: u64,
    pub transactions: Vec<Bytes32>,
    pub figures: Value,
    pub recipe: Recipe,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ArtifactState {
    /// It waits for its blocks to be confirmed, and for the golem to be up to date.
    Staged,
    /// Its confidence is under its threshold. Its recipe is run all the same.
    Withheld,
    /// It is in the Grimoire, and has yet to be listed.
    Unlisted,
    Listed,
    /// It is in the Grimoire, and not for sale.
    Unpriced,
    /// A reorg undid its evidence or its recipe failed, and it has yet to be taken off sale.
    Retracting,
    Retracted,
}

/// What its recipe came to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgement {
    /// `None` if nothing put it to the test.
    pub held: Option<bool>,
    pub block: u64,
    /// Seconds after the finding.
    pub after: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sales {
    pub purchases: u64,
    pub earned: Usdc,
    /// Buyers' reviews, with their means from 1 to 5.
    pub reviews: u64,
    pub accuracy: f64,
    pub actionability: f64,
}

/// An artifact, and what has become of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Kept {
    pub artifact: Artifact,
    pub state: ArtifactState,
    /// In Unix seconds of the chain's time.
    pub found_at: u64,
    /// It came from the chain that is followed, and not from a file or a testament.
    pub live: bool,
    /// A reorg has taken the watcher back to before it, and it has not been found again yet.
    pub doubted: bool,
    pub verdict: Option<Judgement>,
    pub listing: Option<ListingId>,
    pub sales: Sales,
    /// The lines of the owner's playbook that it puts in doubt. They are never sold.
    pub doubts: Vec<String>,
}

impl Kept {
    pub(super) fn new(artifact: Artifact, found_at: u64, live: bool) -> Self {
        Self {
            artifact,
            state: ArtifactState::Staged,
            found_at,
            live,
            doubted: false,
            verdict: None,
            listing: None,
            sales: Sales::default(),
            doubts: Vec::new(),
        }
    }
}

impl Artifact {
    /// The blocks that it rests on, in words.
    pub fn blocks(&self) -> Option<String> {
        let (from, to) = (self.from_block, self.to_block);
        self.contract
            .map(|_| if from == to { format!("block {from}") } else { format!("blocks {from} to {to}") })
    }

    /// Lethe takes only entries of its own domains, so only one that is free is given one.
    fn entry_domain(&self, is_free: bool) -> &'static str {
        match self.domain {
            _ if !is_free => self.domain.as_str(),
            Field::Liquidity => "dex-lp",
            Field::Agents => "yield",
            Field::Governance => "governance",
            _ => "risk",
        }
    }

    pub(super) fn to_entry(&self, is_free: bool) -> Result<Knowledge> {
        let cited: Vec<_> = self.transactions.iter().take(6).map(ToString::to_string).collect();
        let evidence = self.contract.zip(self.blocks()).map(|(contract, blocks)| {
            let chain = self.chain_id.map(|id| format!(" on chain {id}")).unwrap_or_default()
                + &self.at.map(|at| format!(", {}", super::words::moment(at.seconds()))).unwrap_or_default();
            format!(
                "\nEvidence: {contract}{chain}, {blocks}{}{}.",
                if cited.is_empty() { "" } else { "; transactions " },
                cited.join(", ")
            )
        });
        let mut entry = Knowledge::new(format!(
            "{}{}\nTo check: {}.",
            self.text,
            evidence.unwrap_or_default(),
            self.recipe.claim
        ));
        (entry.confidence, entry.domain, entry.tags) =
            (self.confidence, Some(self.entry_domain(is_free).into()), vec![self.probe.clone()]);
        (entry.kind, entry.decay_class) = match self.kind {
            ArtifactKind::Warning => (Kind::Warning, DecayClass::Tactical),
            ArtifactKind::CausalLink => (Kind::CausalLink, DecayClass::Tactical),
            ArtifactKind::StrategyFragment => (Kind::StrategyFragment, DecayClass::RegimeConditional),
            ArtifactKind::DeathStudy => (Kind::Insight, DecayClass::Structural),
            _ => (Kind::Insight, DecayClass::RegimeConditional),
        };
        entry.created_at = self.at;
        if entry.kind == Kind::Warning {
            let mut warning = Warning::default();
            (warning.severity, warning.trigger) = (self.severity, Some(self.probe.clone()));
            entry.warning = Some(Box::new(warning));
        }
        let node = |name: &str| {
            Some(CausalNode {
                label: self.figures[name].as_str()?.into(),
                node_type: None,
                confidence: None,
                domain: None,
                entry: None,
            })
        };
        if let (Kind::CausalLink, Some((source, target))) = (entry.kind, node("cause").zip(node("effect"))) {
            let relationship =
                if self.domain == Field::Liquidity { Relationship::Causes } else { Relationship::Correlates };
            entry.causal_link = Some(Box::new(CausalLink { source, target, relationship, weight: None }));
        }
        entry.metadata.insert("artifact", &serde_json::to_string(self)?)?;
        Ok(entry)
    }
}
