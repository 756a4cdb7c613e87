//! Uniswap V4 hooks. The last 14 bits of a hook's address are its permissions.

use alloy_primitives::{Address, keccak256};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shared_proto::{
    grimoire::Severity,
    life::{ArtifactKind, Field},
};

use super::{DAY, Finding, Probe, Scene, recipe};
use crate::{
    chain::{Event, Step, implementation_of},
    sleepwalker::RecipeTest,
};

const HOOK: Probe = Probe("hook_permissions", Field::Safety, ArtifactKind::Warning, 0.85);
/// From the lowest bit, each with the harm that it allows, if that is worth a warning.
const PERMISSIONS: [(&str, Option<&str>); 14] = [
    ("afterRemoveLiquidityReturnDelta", Some("keep any part of a withdrawal")),
    ("afterAddLiquidityReturnDelta", Some("charge a deposit anything")),
    ("afterSwapReturnDelta", Some("keep any part of a swap's output")),
    ("beforeSwapReturnDelta", Some("take a swap's input and set the price itself")),
    ("afterDonate", None),
    ("beforeDonate", None),
    ("afterSwap", None),
    ("beforeSwap", None),
    ("afterRemoveLiquidity", Some("block withdrawals")),
    ("beforeRemoveLiquidity", Some("block withdrawals")),
    ("afterAddLiquidity", None),
    ("beforeAddLiquidity", None),
    ("afterInitialize", None),
    ("beforeInitialize", None),
];
const DYNAMIC_FEE: u32 = 0x80_0000;
const MAX_HOOKS: usize = 30;

/// Those that it has warned of, each with when.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Hooks(Vec<(Address, u64)>);

/// What stands for the code that it runs, and whether that can be replaced.
fn code(scene: &Scene, hook: Address) -> Option<(String, bool)> {
    let (reader, block) = (scene.reader?, scene.block.number);
    let implementation = implementation_of(reader, hook, block).ok()?;
    Some((
        keccak256(reader.code(implementation.unwrap_or(hook), block).ok()?).to_string(),
        implementation.is_some(),
    ))
}

impl Hooks {
    pub fn take(&mut self, scene: &mut Scene, steps: &[Step]) {
        for step in steps {
            let Event::Hooked { pool, fee, hooks } = step.event else { continue };
            if hooks.is_zero() || self.0.iter().any(|(known, _)| *known == hooks) {
                continue;
            }
            let bits = u16::from_be_bytes([hooks[18], hooks[19]]);
            let granted: Vec<_> = PERMISSIONS
                .iter()
                .enumerate()
                .filter(|(bit, _)| bits >> bit & 1 == 1)
                .map(|(_, it)| it)
                .collect();
            let (code, is_proxy) = code(scene, hooks).unzip();
            let mut harms: Vec<_> = granted.iter().filter_map(|(_, harm)| *harm).collect();
            harms.dedup();
            harms.extend((fee == DYNAMIC_FEE).then_some("set the fee of each swap, up to all of it"));
            harms.extend((is_proxy == Some(true)).then_some("be upgraded to other code at any time"));
            if harms.is_empty() {
                continue;
            }
            self.0.push((hooks, scene.block.time));
            self.0.drain(..self.0.len().saturating_sub(MAX_HOOKS));
            let names: Vec<_> = granted.iter().map(|(name, _)| *name).collect();
            let finding = Finding {
                subject: hooks.to_string(),
                title: format!("What the Uniswap V4 hook {hooks:#x} is able to do"),
                text: format!(
                    "The V4 pool {pool}, made in block {}, has the hook {hooks:#x}, which can {}. Its permissions are: {}. That is what it is able to do, and not what its code does: read that before you deposit or route here.",
                    scene.block.number,
                    harms.join("; "),
                    if names.is_empty() { "none".into() } else { names.join(", ") },
                ),
                severity: Some(match (bits & 0b1111 != 0, is_proxy) {
                    (true, Some(true)) => Severity::Critical,
                    (true, _) | (_, Some(true)) => Severity::High,
                    _ => Severity::Medium,
                }),
                blocks: None,
                transactions: vec![step.tx],
                figures: json!({ "hook": hooks, "pool": pool, "permissions": names, "dynamic_fee": fee == DYNAMIC_FEE, "upgradeable": is_proxy }),
                recipe: recipe(
                    if code.is_some() { RecipeTest::Holds } else { RecipeTest::Next },
                    7 * DAY,
                    (format!("code {hooks:#x}"), code.unwrap_or_default()),
                    "for a week, the hook runs the same code",
                ),
            };
            scene.found(&HOOK, step.address, finding);
        }
    }

    pub fn survey(&self, scene: &mut Scene) {
        for (hook, _) in
            self.0.iter().filter(|(_, time)| scene.block.time <= time + 7 * DAY).collect::<Vec<_>>()
        {
            if let Some((code, _)) = code(scene, *hook) {
                scene.fact(format!("code {hook:#x}"), code);
            }
        }
    }
}
