//! How informed a pool's flow is, when its liquidity loses most, and what sandwiches take.

use serde_json::json;
use shared_proto::life::{ArtifactKind, Field};

use super::Closed;
use crate::sleepwalker::{
    flow::BUCKETS,
    probes::{Probe, Scene},
    words::{counted, number, percent, significant},
};

const TOXICITY: Probe = Probe("toxicity", Field::Mev, ArtifactKind::Insight, 0.7);
/// How many times what chance would give a VPIN must be.
const TOXIC_FROM: f64 = 1.25;
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

impl Closed<'_> {
    pub(super) fn toxicity(&self, scene: &mut Scene) {
        let (flow, pool, vpin) = (self.flow, self.pool, self.flow.vpin());
        let (chance, is_toxic) = (flow.vpin_by_chance(), vpin >= TOXIC_FROM * flow.vpin_by_chance());
        let mut text = format!(
            "Over {}, {} had a VPIN of {vpin:.2} in {BUCKETS} buckets of equal volume, against some {chance:.2} if the same swaps had gone either way at random, on {} in {}. Buying less selling of {} came to {}. ",
            self.when(),
            self.name(),
            pool.worth(flow.volume),
            counted(flow.swaps, "swap"),
            pool.symbol(1 - pool.quote()),
            pool.worth(flow.net),
        );
        let mut hours: Vec<_> = (0..24).filter(|hour| flow.is_dated && flow.hours[*hour].lvr > 0.0).collect();
        hours.sort_by(|a, b| flow.hours[*b].lvr.total_cmp(&flow.hours[*a].lvr));
        if hours.len() >= 6 {
            let worst: Vec<_> = hours[..3]
                .iter()
                .map(|hour| format!("{hour:02}:00 ({})", percent(flow.hours[*hour].lvr / flow.lvr)))
                .collect();
            text += &format!(
                "Of the {} that liquidity lost against rebalancing, most fell in the UTC hours from {}. ",
                pool.worth(flow.loss()),
                worst.join(", ")
            );
        }
        let has_weekdays = flow.is_dated && flow.weekdays.iter().all(|lvr| *lvr > 0.0);
        let worst = WEEKDAYS.iter().zip(flow.weekdays).max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((day, lvr)) = worst.filter(|_| has_weekdays) {
            text += &format!(
                "The worst day of the week was {day}, with {} of the loss. ",
                percent(lvr / flow.lvr)
            );
        }
        let mut victims = flow.victims.clone();
        victims.sort_by(f64::total_cmp);
        text += &match victims.first() {
            None => "No swap was sandwiched.".into(),
            Some(smallest) => format!(
                "{} took {} before gas from {} of the volume; the smallest victim sold {}, and the median {}.",
                counted(flow.sandwich_count, "sandwich"),
                pool.worth(flow.extracted),
                percent(flow.hours.iter().map(|hour| hour.attacked).sum::<f64>() / flow.volume),
                pool.worth(*smallest),
                pool.worth(victims[victims.len() / 2]),
            ),
        };
        if let [(all, blocks @ 1..), (attacked, attacks @ 1..)] = flow.gas {
            text += &format!(
                " The base fee was {} gwei in their blocks, against {} in all.",
                number(attacked / attacks as f64),
                number(all / blocks as f64)
            );
        }
        let mut figures = json!({ "vpin": significant(vpin, 3), "vpin_by_chance": significant(chance, 3), "swaps": flow.swaps, "sandwiches": flow.sandwich_count, "lvr_by_utc_hour": flow.is_dated.then(|| flow.hours.map(|hour| significant(hour.lvr, 3))) });
        if has_weekdays {
            figures["lvr_by_weekday"] = json!(flow.weekdays.map(|lvr| significant(lvr, 3)));
        }
        let recipe = self.next(
            scene,
            "toxic",
            is_toxic,
            format!(
                "in the next window VPIN is again {} {TOXIC_FROM} times what chance gives",
                if is_toxic { "over" } else { "under" }
            ),
        );
        let mut finding = self.finding("Map of toxic flow and MEV", text, figures, recipe);
        finding.transactions.splice(..0, flow.sandwiches.iter().copied());
        scene.found(&TOXICITY, self.address, finding);
    }
}
