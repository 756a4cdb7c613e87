//! What a window of a pool's life shows: fees against loss, toxicity, just-in-time liquidity, migration and routing.

use alloy_primitives::{Address, U256};
use serde_json::json;
use shared_proto::life::{ArtifactKind, Field, label};

use super::{Finding, Probe, Scene, recipe};
use crate::{
    chain::Pool,
    sleepwalker::{
        Recipe, RecipeTest,
        flow::{BUCKETS, Flow},
        words::{counted, moment, number, percent, significant},
    },
};

const FEES: Probe = Probe("fees_against_loss", Field::Liquidity, ArtifactKind::StrategyFragment, 0.76);
const ROUTING: Probe = Probe("routing", Field::Liquidity, ArtifactKind::StrategyFragment, 0.78);
const MIGRATION: Probe = Probe("migration", Field::Liquidity, ArtifactKind::Insight, 0.7);
const TOXICITY: Probe = Probe("toxicity", Field::Mev, ArtifactKind::Insight, 0.7);
const JIT: Probe = Probe("jit_liquidity", Field::Mev, ArtifactKind::Insight, 0.75);

/// A window with fewer swaps, or whose blocks span less of it, shows no rate.
const LEAST: (usize, f64) = (100, 0.25);
/// How many times what chance would give a VPIN must be.
const TOXIC_FROM: f64 = 1.25;
/// The share of a swap that one venue must save over another.
const WORTH_ROUTING: f64 = 0.001;
/// Liquidity that moves counts from this share of what a pool's price would have to move 1% to use.
const WORTH_MOVING: f64 = 5.0;
/// In ticks.
const SHIFT_FROM: f64 = 200.0;
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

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

    fn fees(&self, scene: &mut Scene) {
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

    fn toxicity(&self, scene: &mut Scene) {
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

    fn jit(&self, scene: &mut Scene) {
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

    /// What would have to move to matter.
    fn weight(&self) -> f64 {
        self.pool.mark().map_or(f64::MAX, |mark| WORTH_MOVING * mark.liquidity * mark.price.sqrt() * 0.005)
    }

    fn migration(&self, scene: &mut Scene, siblings: &[&Closed]) {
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

    fn routing(&self, scene: &mut Scene, siblings: &[&Closed]) {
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
