//! The share of a pool's fees that just-in-time liquidity takes.

use serde_json::json;
use shared_proto::life::{ArtifactKind, Field};

use super::Closed;
use crate::sleepwalker::{
    flow::Flow,
    probes::{Finding, Probe, Scene},
    words::{counted, percent, significant},
};

const JIT: Probe = Probe("jit_liquidity", Field::Mev, ArtifactKind::Insight, 0.75);

impl Closed<'_> {
    pub(super) fn jit(&self, scene: &mut Scene) {
        let (Flow { jit_count, jit_volume: (wrapped, taken), jits, volume, .. }, pool) =
            (self.flow, self.pool);
        let recipe = self.next(
            scene,
            "jit",
            *jit_count > 0,
            "the next window has just-in-time liquidity again".into(),
        );
        if *jit_count == 0 || *wrapped <= 0.0 {
            return;
        }
        let fees = pool
            .fee
            .map(|fee| format!(", or some {}", pool.worth(taken * f64::from(fee) / 1e6)))
            .unwrap_or_default();
        let text = format!(
            "Over {}, liquidity was minted just ahead of a swap and burned just behind it {} on {}. It wrapped {}, which is {} of the volume and {} on average, and took {} of those swaps' fees. \
             That is {} of all the pool's fees{fees}: take it off any estimate of passive yield that is made from volume.",
            self.when(),
            counted(*jit_count, "time"),
            self.name(),
            pool.worth(*wrapped),
            percent(wrapped / volume),
            pool.worth(wrapped / *jit_count as f64),
            percent(taken / wrapped),
            percent(taken / volume),
        );
        let figures = json!({ "cases": jit_count, "share_of_volume": significant(wrapped / volume, 3), "share_of_fees": significant(taken / volume, 3) });
        scene.found(
            &JIT,
            self.address,
            Finding {
                transactions: jits.clone(),
                ..self.finding("Just-in-time liquidity", text, figures, recipe)
            },
        );
    }
}
