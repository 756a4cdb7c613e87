//! ERC-4626 vaults, by how the price of a share behaves: their archetypes, and which of those survive.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shared_proto::life::{ArtifactKind, Field};

use super::{DAY, Finding, Probe, Scene, recipe};
use crate::{
    chain::{Erc20, Erc4626, Event, Family, Step},
    sleepwalker::{
        RecipeTest,
        words::{counted, number, percent, significant},
    },
};

const ARCHETYPE: Probe = Probe("vault_archetype", Field::Agents, ArtifactKind::Insight, 0.7);
const SURVIVAL: Probe = Probe("vault_survival", Field::Agents, ArtifactKind::CausalLink, 0.75);
/// Moves of the price that it takes to judge a vault, and the least that counts as one.
const MOVES: (usize, f64) = (5, 1e-6);
/// The fall from its peak at which a vault has failed.
const FAILED_FROM: f64 = 0.5;
const LEAST_VAULTS: usize = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Vault {
    /// The block and the time of its first price.
    began: (u64, u64),
    first: f64,
    last: f64,
    peak: f64,
    drawdown: f64,
    rises: usize,
    falls: usize,
    /// Deposits less withdrawals.
    inflow: f64,
    transactions: Vec<B256>,
    /// What it was until it failed, and after how many seconds that was.
    archetype: Option<String>,
    failed_after: Option<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Vaults(BTreeMap<Address, Vault>);

impl Vault {
    fn sample(&mut self, scene: &Scene, price: f64) {
        if self.first == 0.0 && price <= 0.0 {
            return;
        } else if self.first == 0.0 {
            (self.began, self.first, self.last) = ((scene.block.number, scene.block.time), price, price);
        } else if (price / self.last - 1.0).abs() >= MOVES.1 {
            *(if price > self.last { &mut self.rises } else { &mut self.falls }) += 1;
            self.last = price.max(f64::MIN_POSITIVE);
        }
        self.peak = self.peak.max(price);
        self.drawdown = self.drawdown.max(1.0 - price / self.peak.max(f64::MIN_POSITIVE));
        if self.drawdown >= FAILED_FROM {
            self.failed_after.get_or_insert(scene.block.time.saturating_sub(self.began.1));
        } else {
            self.archetype = self.now().map(|(name, _)| name.into());
        }
    }

    fn now(&self) -> Option<(&'static str, &'static str)> {
        Some(match self.drawdown {
            FAILED_FROM.. => ("failed", "it has lost half or more"),
            _ if self.rises + self.falls < MOVES.0 => return None,
            ..0.001 => ("steady accrual", "it gains a little at a time and does not fall, as lending does"),
            0.02.. if self.falls * 4 < self.rises + self.falls => {
                ("tail risk", "many small gains and a rare large loss, as selling options has")
            }
            _ => ("directional", "it moves both ways, as a position in the market does"),
        })
    }
}

impl Vaults {
    pub fn take(&mut self, scene: &Scene, steps: &[Step]) {
        for step in steps {
            let Event::Shares { is_deposit, assets, shares } = step.event else { continue };
            let (vault, assets, shares) =
                (self.0.entry(step.address).or_default(), f64::from(assets), f64::from(shares));
            vault.inflow += if is_deposit { assets } else { -assets };
            vault.transactions.push(step.tx);
            vault.transactions.drain(..vault.transactions.len().saturating_sub(6));
            // Rounding would swamp a small one, and where a node is asked, fees on entry and exit would pass for moves.
            if assets.min(shares) >= 1e7 && scene.reader.is_none() {
                vault.sample(scene, assets / shares);
            }
        }
    }

    pub fn survey(&mut self, scene: &mut Scene) {
        let (protocols, block) = (scene.protocols, scene.block.number);
        self.0.retain(|address, _| protocols.0.contains_key(address));
        for (&address, contract) in protocols.0.iter().filter(|(_, it)| it.family == Family::Erc4626Vault) {
            let (vault, shares) = (self.0.entry(address).or_default(), U256::from(10_u128.pow(30)));
            // A vault with no shares has no price, whatever it answers.
            let reader = scene.reader.filter(|reader| matches!(reader.call(address, Erc20::totalSupplyCall {}, block), Ok(Some(supply)) if !supply.is_zero()));
            if let Some(assets) = reader.and_then(|reader| {
                reader.call(address, Erc4626::convertToAssetsCall { shares }, block).ok()?
            }) {
                vault.sample(scene, f64::from(assets) / 1e30);
            }
            let Some((archetype, meaning)) = vault.now().filter(|_| vault.first > 0.0) else { continue };
            let (name, fact, gain) = (
                scene.name(address),
                scene.fact(format!("archetype {address:#x}"), archetype),
                vault.last / vault.first - 1.0,
            );
            let text = format!(
                "By the price of its shares, {name} is of the archetype “{archetype}”: {meaning}. In {} days it returned {}, with {} and {}, and its worst drawdown was {}. Deposits less withdrawals came to {}.",
                number(significant(scene.block.time.saturating_sub(vault.began.1) as f64 / DAY as f64, 2)),
                percent(gain),
                counted(vault.rises, "rise"),
                counted(vault.falls, "fall"),
                percent(vault.drawdown),
                crate::sleepwalker::words::amount(contract.token.as_ref(), vault.inflow),
            );
            let finding = Finding {
                subject: archetype.into(),
                title: format!("The archetype of {name}"),
                text,
                severity: None,
                blocks: Some((vault.began.0, block)),
                transactions: vault.transactions.clone(),
                figures: json!({ "archetype": archetype, "return": significant(gain, 4), "max_drawdown": significant(vault.drawdown, 4), "rises": vault.rises, "falls": vault.falls }),
                recipe: recipe(RecipeTest::Holds, 7 * DAY, fact, "it keeps that archetype for a week"),
            };
            scene.found(&ARCHETYPE, address, finding);
        }
        self.survival(scene);
    }

    /// There is a new one each time that a vault fails.
    fn survival(&self, scene: &mut Scene) {
        let mut kinds = BTreeMap::<&str, Vec<_>>::new();
        for vault in self.0.values() {
            if let Some(kind) = &vault.archetype {
                kinds.entry(kind).or_default().push(vault);
            }
        }
        let failed = || {
            self.0.iter().filter_map(|(address, it)| {
                Some((*address, it, it.archetype.as_ref()?, it.began.1 + it.failed_after?))
            })
        };
        let count = kinds.values().map(Vec::len).sum::<usize>();
        let Some((address, latest, kind, _)) =
            failed().max_by_key(|(.., time)| *time).filter(|_| count >= LEAST_VAULTS)
        else {
            return;
        };
        let lives = |vaults: &[&Vault]| vaults.iter().filter_map(|it| it.failed_after).collect::<Vec<_>>();
        let rate = |vaults: &[&Vault]| lives(vaults).len() as f64 / vaults.len() as f64;
        let worst = kinds.iter().max_by(|a, b| rate(a.1).total_cmp(&rate(b.1))).map_or("", |(kind, _)| *kind);
        let each = |(kind, vaults): (&&str, &Vec<&Vault>)| {
            let lives = lives(vaults);
            let after = (!lives.is_empty()).then(|| {
                format!(
                    ", after {} days on average",
                    number(significant(
                        lives.iter().sum::<u64>() as f64 / (lives.len() as u64 * DAY) as f64,
                        2
                    ))
                )
            });
            format!("{kind}, {} of {}{}", lives.len(), vaults.len(), after.unwrap_or_default())
        };
        let failures = failed().count();
        scene.fact(format!("archetype of failure {failures}"), kind);
        let finding = Finding {
            subject: failures.to_string(),
            title: format!("Which archetypes of vault fail, among {count}"),
            text: format!(
                "Of {} that were watched, these lost half or more, by their archetype before that: {}. The latest was {address:#x}. The sample is small, and is only what this golem watches.",
                counted(count, "vault"),
                kinds.iter().map(each).collect::<Vec<_>>().join("; "),
            ),
            severity: None,
            blocks: Some((latest.began.0, scene.block.number)),
            transactions: latest.transactions.clone(),
            figures: json!({ "vaults": count, "failed": failures, "cause": format!("a vault of the archetype {worst}"), "effect": "a loss of half or more" }),
            recipe: recipe(
                RecipeTest::Next,
                90 * DAY,
                (format!("archetype of failure {}", failures + 1), worst),
                format!("the next to fail is of the archetype “{worst}”"),
            ),
        };
        scene.found(&SURVIVAL, address, finding);
    }
}
