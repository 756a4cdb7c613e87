//! What passive liquidity earns in fees, against what it loses to rebalancing.

use serde_json::json;
use shared_proto::life::{ArtifactKind, Field, label};

use super::Closed;
use crate::sleepwalker::{
    probes::{Probe, Scene},
    words::{counted, number, percent, significant},
};

const FEES: Probe = Probe("fees_against_loss", Field::Liquidity, ArtifactKind::StrategyFragment, 0.76);

impl Closed<'_> {
    pub(super) fn fees(&self, scene: &mut Scene) {
        let (Some((fees, loss)), flow) = (self.flow.yields(self.pool).filter(|_| self.is_busy()), self.flow)
        else {
            return;
        };
        let (pays, even, regime) = (fees >= loss, (8.0 * fees).sqrt(), flow.regime());
        let text = format!(
            "Over {}, passive liquidity in {} earned in fees {} times what it lost against rebalancing (LVR, by the pool's own prices). \
             A full-range position made {} a year in fees and lost {}; a range scales both alike while the price stays in it. The regime was {}, with a volatility of {} a year, \
             as {} in {} took the price to {} ({}). At this volume the fees cover the loss up to a volatility of {}, so {}.",
            self.when(),
            self.name(),
            number(significant(fees / loss, 3)),
            percent(fees),
            percent(loss),
            label(regime.as_str()),
            percent(flow.volatility()),
            self.pool.worth(flow.volume),
            counted(flow.swaps, "swap"),
            self.pool.price(flow.close),
            percent(flow.change().exp() - 1.0),
            percent(even),
            if pays {
                "provide here while it stays under that"
            } else {
                "stay out until it falls under that"
            },
        );
        let figures = json!({ "fee_apr": significant(fees, 4), "lvr_apr": significant(loss, 4), "volatility": significant(flow.volatility(), 4), "break_even_volatility": significant(even, 4), "regime": regime, "swaps": flow.swaps });
        let recipe = self.next(
            scene,
            "fees cover loss",
            pays,
            format!(
                "in the next window the fees {} the loss again",
                if pays { "cover" } else { "fall short of" }
            ),
        );
        scene.found(&FEES, self.address, self.finding("Fees against loss", text, figures, recipe));
    }
}
