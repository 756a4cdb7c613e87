//! Liquidity that moves to another pool of the pair, or to another range.

use serde_json::json;
use shared_proto::life::{ArtifactKind, Field};

use super::Closed;
use crate::sleepwalker::{
    flow::Flow,
    probes::{Finding, Probe, Scene},
    words::percent,
};

const MIGRATION: Probe = Probe("migration", Field::Liquidity, ArtifactKind::Insight, 0.7);
/// Liquidity that moves counts from this share of what a pool's price would have to move 1% to use.
const WORTH_MOVING: f64 = 5.0;
/// In ticks.
const SHIFT_FROM: f64 = 200.0;

impl Closed<'_> {
    /// What would have to move to matter.
    fn weight(&self) -> f64 {
        self.pool.mark().map_or(f64::MAX, |mark| WORTH_MOVING * mark.liquidity * mark.price.sqrt() * 0.005)
    }

    pub(super) fn migration(&self, scene: &mut Scene, siblings: &[&Closed]) {
        let (Flow { added, taken, .. }, pool) = (self.flow, self.pool);
        let (lost, gained) =
            (taken.value - added.value, |it: &Closed| it.flow.added.value - it.flow.taken.value);
        let stays_out = self.next(
            scene,
            "liquidity returns",
            -lost > self.weight(),
            "the liquidity does not come back in the next window".into(),
        );
        let heir = siblings
            .iter()
            .filter(|it| it.address != self.address && gained(it) >= lost / 2.0)
            .max_by(|a, b| gained(a).total_cmp(&gained(b)));
        if let Some(heir) = heir.filter(|_| lost > self.weight()) {
            let text = format!(
                "Over {}, providers took a net {} out of {} and put a net {} into {} ({:#x}). Expect depth, and the best route, to follow.",
                self.when(),
                pool.worth(lost),
                self.name(),
                pool.worth(gained(heir)),
                heir.name(),
                heir.address
            );
            let (figures, transactions) = (
                json!({ "to": heir.address, "taken": lost, "added": gained(heir) }),
                [&taken.transactions[..], &heir.flow.added.transactions].concat(),
            );
            return scene.found(
                &MIGRATION,
                self.address,
                Finding { transactions, ..self.finding("Liquidity is migrating", text, figures, stays_out) },
            );
        }
        let [from, to] = [taken, added].map(|moved| moved.ranged.1 / moved.ranged.0);
        if taken.ranged.0.min(added.ranged.0) > self.weight() && (to - from).abs() >= SHIFT_FROM {
            let [was, is] = [from, to].map(|tick| pool.oriented(1.0001_f64.powf(tick)));
            let text = format!(
                "Over {}, providers in {} closed {} of positions centred on {} and opened {} centred on {}, a move of {}, as the price ended at {}. Depth is now greater {} the old centre.",
                self.when(),
                self.name(),
                pool.worth(taken.ranged.0),
                pool.price(was),
                pool.worth(added.ranged.0),
                pool.price(is),
                percent(is / was - 1.0),
                pool.price(self.flow.close),
                if is > was { "above" } else { "below" },
            );
            let (figures, transactions) = (
                json!({ "from_tick": from.round(), "to_tick": to.round() }),
                [&taken.transactions[..], &added.transactions].concat(),
            );
            let recipe = self.next(
                scene,
                "ranges rise",
                is > was,
                "when ranges next move, they move the same way".into(),
            );
            scene.found(
                &MIGRATION,
                self.address,
                Finding { transactions, ..self.finding("Liquidity is migrating", text, figures, recipe) },
            );
        }
    }
}
