//! Which pool of a pair is cheapest, for a typical swap and for a large one.

use alloy_primitives::U256;
use serde_json::json;
use shared_proto::life::{ArtifactKind, Field};

use super::Closed;
use crate::sleepwalker::{
    RecipeTest,
    probes::{Probe, Scene, recipe},
    words::{percent, significant},
};

const ROUTING: Probe = Probe("routing", Field::Liquidity, ArtifactKind::StrategyFragment, 0.78);
/// The share of a swap that one venue must save over another.
const WORTH_ROUTING: f64 = 0.001;

impl Closed<'_> {
    /// The share of a buy and a sale of this value that fees and price impact take. It does not depend on which pool's price lags.
    fn cost(&self, value: f64) -> Option<f64> {
        let (mark, quote) = (self.pool.mark()?, self.pool.quote());
        let got = |side: usize, amount: f64| {
            Some(f64::from(
                self.pool.clone().swap(side == 0, U256::try_from(amount).ok()?, false).ok()?.amount_out,
            ))
        };
        let exact = got(quote, value)
            .zip(got(1 - quote, value / mark.price))
            .map(|(bought, sold)| 1.0 - (bought * mark.price + sold) / (2.0 * value));
        // With its ticks unknown, as if its liquidity went on as it is at the price.
        let kept = 1.0 - f64::from(self.pool.fee?) / 1e6;
        exact.or(Some(1.0 - kept / (1.0 + kept * value / (mark.liquidity * mark.price.sqrt()))))
    }

    pub(super) fn routing(&self, scene: &mut Scene, siblings: &[&Closed]) {
        let sizes = [self.flow.typical_size(), self.flow.largest.first().map_or(0.0, |(size, _)| *size)];
        let ranked = sizes.map(|size| {
            let mut costs: Vec<_> = siblings.iter().filter_map(|it| Some((it.cost(size)?, *it))).collect();
            costs.sort_by(|a, b| a.0.total_cmp(&b.0));
            costs
        });
        let [[(_, usual), _, ..], [(_, large), _, ..]] = [&ranked[0][..], &ranked[1][..]] else { return };
        let pair = self
            .pool
            .tokens
            .iter()
            .flatten()
            .map(|token| format!("{:#x}", token.address))
            .collect::<Vec<_>>()
            .join(" ");
        let best = scene.fact_since(
            self.flow.blocks.0,
            format!("best venues {pair}"),
            format!("{:#x} {:#x}", usual.address, large.address),
        );
        if ranked.iter().all(|costs| costs[costs.len() - 1].0 - costs[0].0 < WORTH_ROUTING) {
            return;
        }
        let [small, big] = [0, 1].map(|at| {
            let costs: Vec<_> =
                ranked[at].iter().map(|(cost, it)| format!("{} on {}", percent(*cost), it.name())).collect();
            format!("a swap of {} costs {}", self.pool.worth(sizes[at]), costs.join(", "))
        });
        let text = format!(
            "After {}, in fees and price impact, {small}. That is a typical one; for the window's largest, {big}. Route typical swaps through {:#x}, and large ones through {:#x}.",
            self.when(),
            usual.address,
            large.address
        );
        let costs = |at: usize| {
            ranked[at]
                .iter()
                .map(|(cost, it)| json!({ "pool": it.address, "cost": significant(*cost, 4) }))
                .collect::<Vec<_>>()
        };
        let figures = json!({ "typical": { "size": sizes[0], "venues": costs(0) }, "largest": { "size": sizes[1], "venues": costs(1) } });
        let recipe = recipe(
            RecipeTest::Next,
            3 * scene.strategy.window,
            best,
            "after the next window the same venues are cheapest",
        );
        scene.found(
            &ROUTING,
            self.address,
            self.finding("The cheapest route, against its rivals", text, figures, recipe),
        );
    }
}
