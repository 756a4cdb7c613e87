//! A window of a pool's life that has closed, and the probes that read it.

mod fees;
mod jit;
mod migration;
mod routing;
mod toxicity;

use alloy_primitives::Address;

use super::{Finding, Scene, recipe};
use crate::{
    chain::Pool,
    sleepwalker::{
        Recipe, RecipeTest,
        flow::Flow,
        words::{counted, moment},
    },
};

/// A window with fewer swaps, or whose blocks span less of it, shows no rate.
const LEAST: (usize, f64) = (100, 0.25);

struct Closed<'a> {
    address: Address,
    pool: &'a Pool,
    flow: &'a Flow,
    /// In seconds.
    window: u64,
}

impl Closed<'_> {
    fn name(&self) -> String {
        self.pool.name(self.address)
    }

    fn is_busy(&self) -> bool {
        self.flow.swaps >= LEAST.0 && self.flow.seconds() >= LEAST.1 * self.window as f64
    }

    fn when(&self) -> String {
        let Flow { blocks, times, is_dated, .. } = self.flow;
        let (seconds, minutes) = (self.flow.seconds(), (self.flow.seconds() / 60.0).round() as usize);
        let hours = if seconds < 7_200.0 {
            counted(minutes, "minute")
        } else {
            counted((seconds / 3_600.0).round() as usize, "hour")
        };
        if *is_dated {
            format!("{hours} from {}", moment(times.0))
        } else {
            format!("blocks {} to {}", blocks.0, blocks.1)
        }
    }

    fn next(&self, scene: &mut Scene, what: &str, value: impl ToString, claim: String) -> Recipe {
        recipe(
            RecipeTest::Next,
            3 * scene.strategy.window,
            scene.fact_since(self.flow.blocks.0, format!("{what} {:#x}", self.address), value),
            claim,
        )
    }

    /// With its largest swaps for evidence.
    fn finding(&self, title: &str, text: String, figures: serde_json::Value, recipe: Recipe) -> Finding {
        let (blocks, transactions) =
            (Some(self.flow.blocks), self.flow.largest.iter().map(|(_, tx)| *tx).collect());
        Finding {
            subject: format!("{:?}", self.flow.blocks),
            title: format!("{title}: {}, {}", self.name(), self.when()),
            text,
            severity: None,
            blocks,
            transactions,
            figures,
            recipe,
        }
    }
}

pub fn close(scene: &mut Scene, flows: &[(Address, Flow)]) {
    let protocols = scene.protocols;
    let closed: Vec<_> = flows
        .iter()
        .filter_map(|(address, flow)| {
            Some(Closed {
                address: *address,
                pool: protocols.pool(*address)?,
                flow,
                window: scene.strategy.window,
            })
        })
        .collect();
    for one in &closed {
        let siblings: Vec<_> = closed
            .iter()
            .filter(|it| it.pool.tokens.is_some() && it.pool.tokens == one.pool.tokens)
            .collect();
        one.fees(scene);
        one.jit(scene);
        one.migration(scene, &siblings);
        if one.is_busy() {
            one.toxicity(scene);
            if siblings
                .iter()
                .max_by_key(|it| it.flow.swaps)
                .is_some_and(|busiest| busiest.address == one.address)
            {
                one.routing(scene, &siblings);
            }
        }
    }
}
