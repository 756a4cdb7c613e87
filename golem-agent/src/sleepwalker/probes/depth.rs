//! Liquidity cliffs in V3 pools, and liquidity that is pulled from V2 pairs.

use std::{
    collections::BTreeMap,
    ops::Bound::{Excluded, Included},
};

use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};
use serde_json::json;
use shared_proto::{
    grimoire::Severity,
    life::{ArtifactKind, Field},
};

use super::{DAY, Finding, Probe, Scene, recipe};
use crate::{
    chain::{Concentrated, Event, Pool, Step, Swap},
    sleepwalker::{
        RecipeTest, mev,
        words::{number, percent, significant},
    },
};

const CLIFF: Probe = Probe("liquidity_cliff", Field::Liquidity, ArtifactKind::CausalLink, 0.8);
const PULLED: Probe = Probe("liquidity_pulled", Field::Liquidity, ArtifactKind::Warning, 0.8);
/// The share of its liquidity that a pool must lose, and in ticks how near its price.
const DROP_FROM: f64 = 0.5;
const NEAR: i32 = 1_000;
/// Of one pool: cliffs that are remembered, and changes of positions that are kept as evidence.
const REMEMBERED: usize = 16;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Sounded {
    /// The ticks of the cliffs that it has told of.
    cliffs: Vec<i32>,
    /// Those that swaps went over: the tick, the ticks that it lies between, and the liquidity that ends there.
    felt: Vec<(i32, (i32, i32), f64)>,
    /// With the two ticks of each.
    changes: Vec<(B256, u64, i32, i32)>,
    /// What a pair had before its liquidity was pulled.
    had: Option<f64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Depths(BTreeMap<Address, Sounded>);

struct Cliff {
    tick: i32,
    is_down: bool,
    /// The liquidity on the price's side of it, and on the other.
    near: f64,
    far: f64,
    /// Of the token that is sold, with the fee: what takes the price there.
    reach: Option<f64>,
    /// For one that a swap went over: the tick that the swap began at.
    since: Option<i32>,
}

fn remember<T>(list: &mut Vec<T>, item: T) {
    list.push(item);
    list.drain(..list.len().saturating_sub(REMEMBERED));
}

/// The nearest on one side of the price.
fn cliff(curve: &Concentrated, fee: u32, is_down: bool) -> Option<Cliff> {
    let (now, root) = (curve.tick?, |tick: i32| 1.0001_f64.powf(f64::from(tick) / 2.0));
    let ticks: Vec<_> = if is_down {
        curve.ticks.range(now - NEAR..=now).rev().collect()
    } else {
        curve.ticks.range(now + 1..=now + NEAR).collect()
    };
    let (mut near, mut from, mut reach) =
        (curve.liquidity as f64, f64::from(curve.sqrt_price) / 2_f64.powi(96), 0.0);
    for (&tick, &(_, net)) in ticks {
        reach += near * if is_down { root(tick).recip() - from.recip() } else { root(tick) - from };
        let far = (near + if is_down { -(net as f64) } else { net as f64 }).max(0.0);
        // A narrow position that the price has yet to reach makes no pool shallower than it is now.
        if far <= (1.0 - DROP_FROM) * near.min(curve.liquidity as f64) && near > 0.0 && curve.liquidity > 0 {
            return Some(Cliff {
                tick,
                is_down,
                near,
                far,
                since: None,
                reach: Some(reach.max(0.0) / (1.0 - f64::from(fee) / 1e6)),
            });
        }
        (near, from) = (far, root(tick));
    }
    None
}

fn key(address: Address, tick: i32) -> String {
    format!("cliff {address:#x} {tick}")
}

fn tell(scene: &mut Scene, address: Address, pool: &Pool, cliffs: &[Cliff], evidence: Vec<(B256, u64)>) {
    let name = pool.name(address);
    let each = |Cliff { tick, is_down, near, far, reach, since }: &Cliff| {
        let (price, sold) = (pool.oriented(1.0001_f64.powi(*tick)), usize::from(!is_down));
        let side = if *is_down == (pool.quote() == 1) { "Below" } else { "Above" };
        let beyond = if *far > near * 1e-6 {
            format!("each further unit moves the price {} times as far", number(significant(near / far, 3)))
        } else {
            "there is next to nothing to trade against".into()
        };
        let reach = reach
            .map(|reach| {
                format!(
                    " Selling {} gets there; keep swaps under that, or split them over venues.",
                    pool.amount(sold, reach)
                )
            })
            .unwrap_or_default();
        let place = match since.map(|since| (since, pool.price(pool.oriented(1.0001_f64.powi(since))))) {
            Some((since, from)) => {
                format!("Somewhere from {from} to {} (ticks {since} to {tick})", pool.price(price))
            }
            None => format!("{side} {} (tick {tick})", pool.price(price)),
        };
        format!("{place}, active liquidity falls by {}, so {beyond}.{reach}", percent(1.0 - far / near))
    };
    let now =
        pool.mark().map(|mark| format!(", whose price was {}", pool.price(mark.price))).unwrap_or_default();
    let figures: Vec<_> = cliffs.iter().map(|it| json!({ "tick": it.tick, "drop": significant(1.0 - it.far / it.near, 3), "amount_in": it.reach, "zero_for_one": it.is_down })).collect();
    let finding = Finding {
        subject: format!("{} {}", cliffs[0].tick, scene.block.time / DAY),
        title: format!("A liquidity cliff near the price of {name}"),
        text: format!(
            "At block {}, there was a cliff in {name}{now}. {}",
            scene.block.number,
            cliffs.iter().map(each).collect::<Vec<_>>().join(" ")
        ),
        severity: None,
        blocks: evidence.first().map(|(_, block)| (*block, scene.block.number)),
        transactions: evidence.iter().map(|(tx, _)| *tx).collect(),
        figures: json!({ "cliffs": figures, "cause": format!("a swap past tick {} in {name}", cliffs[0].tick), "effect": "a jump in slippage" }),
        recipe: recipe(
            RecipeTest::Holds,
            DAY,
            (key(address, cliffs[0].tick), true),
            format!(
                "for a day, liquidity still halves {} tick {}",
                if cliffs[0].since.is_some() { "on the way to" } else { "at" },
                cliffs[0].tick
            ),
        ),
    };
    scene.found(&CLIFF, address, finding);
}

impl Sounded {
    /// With its ticks unknown, as in a recording, a cliff shows only when a swap goes over it.
    fn feel(&mut self, scene: &mut Scene, address: Address, pool: &Pool, step: &Step) {
        let mut gone = |is_gone: &dyn Fn(i32, i32, f64) -> bool| {
            for (tick, ..) in self.felt.extract_if(.., |(_, (low, high), drop)| is_gone(*low, *high, *drop)) {
                scene.fact(key(address, tick), false);
            }
        };
        let (to, before, after) = match (&step.event, step.before.zip(step.after)) {
            (&Event::Liquidity { is_added: false, position: Some((lower, upper, liquidity)), .. }, _) => {
                return gone(&|low, high, drop| {
                    liquidity as f64 >= drop / 2.0
                        && [lower, upper].iter().any(|edge| (low..=high).contains(edge))
                });
            }
            (Event::Swap(Swap { after: Some((.., to)), .. }), Some((before, after))) => (*to, before, after),
            _ => return,
        };
        let from = pool.oriented(before.price).log(1.0001).floor() as i32;
        let (low, high, is_drop) =
            (from.min(to) + 1, from.max(to), after.liquidity <= (1.0 - DROP_FROM) * before.liquidity);
        // A long swap may climb one side of a narrow position and come down the other.
        let is_even = !is_drop && before.liquidity > (1.0 - DROP_FROM) * after.liquidity && high - low < 10;
        gone(&|first, last, _| is_even && low <= first && last <= high);
        if is_drop
            && before.liquidity > 0.0
            && (0..NEAR).contains(&(high - low))
            && self.felt.iter().all(|(tick, ..)| (tick - to).abs() > NEAR / 10)
        {
            let made_it = |(tx, block, lower, upper): &(B256, u64, i32, i32)| {
                Some((*tx, *block, *if to < from { lower } else { upper }))
                    .filter(|(.., edge)| (low..=high).contains(edge))
            };
            let made = self.changes.iter().rev().find_map(made_it);
            let tick = made.map_or(to + i32::from(to < from), |(.., edge)| edge);
            remember(
                &mut self.felt,
                (
                    tick,
                    if made.is_some() { (tick, tick) } else { (low, high) },
                    before.liquidity - after.liquidity,
                ),
            );
            let cliff = Cliff {
                tick,
                is_down: to < from,
                near: before.liquidity,
                far: after.liquidity,
                reach: None,
                since: made.is_none().then_some(from),
            };
            let evidence =
                made.map(|(tx, block, _)| (tx, block)).into_iter().chain([(step.tx, scene.block.number)]);
            tell(scene, address, pool, &[cliff], evidence.collect());
        }
    }

    fn pulled(&mut self, scene: &mut Scene, address: Address, pool: &Pool, steps: &[&Step]) {
        let (key, now) =
            (format!("stays shallow {address:#x}"), pool.mark().map_or(0.0, |mark| mark.liquidity));
        if self.had.take_if(|had| now > 0.75 * *had).is_some() {
            scene.fact(key.clone(), false);
        }
        let Some(was) =
            steps.iter().find_map(|step| step.before).filter(|was| now <= (1.0 - DROP_FROM) * was.liquidity)
        else {
            return;
        };
        let burns: Vec<_> = steps
            .iter()
            .filter(|step| matches!(step.event, Event::Liquidity { is_added: false, .. }))
            .map(|step| step.tx)
            .collect();
        let (name, [before, after]) = (
            pool.name(address),
            [was.liquidity, now].map(|liquidity| pool.worth(2.0 * liquidity * was.price.sqrt())),
        );
        self.had = Some(was.liquidity);
        let finding = Finding {
            subject: scene.block.number.to_string(),
            title: format!("Liquidity was pulled from {name}"),
            text: format!(
                "In block {}, {} of the liquidity of {name} was withdrawn: it held {before}, and now holds {after}. Quote again before you route through it.",
                scene.block.number,
                percent(1.0 - now / was.liquidity)
            ),
            severity: Some(if now < 0.1 * was.liquidity { Severity::Critical } else { Severity::High }),
            blocks: None,
            transactions: burns,
            figures: json!({ "drop": significant(1.0 - now / was.liquidity, 3) }),
            recipe: recipe(
                RecipeTest::Holds,
                DAY,
                (key, true),
                "for a day, it stays under three quarters of what it had",
            ),
        };
        scene.found(&PULLED, address, finding);
    }
}

impl Depths {
    pub fn take(&mut self, scene: &mut Scene, steps: &[Step]) {
        self.0.retain(|address, _| scene.protocols.0.contains_key(address));
        for (address, pool, steps) in scene.protocols.by_pool(steps) {
            let (sounded, known) =
                (self.0.entry(address).or_default(), pool.concentrated().map(|curve| curve.known.is_some()));
            let is_jit = !mev::jits(&steps).is_empty();
            for step in steps.iter().filter(|_| !is_jit) {
                if known == Some(false) {
                    sounded.feel(scene, address, pool, step);
                }
                if let Event::Liquidity { position: Some((lower, upper, _)), .. } = step.event {
                    remember(&mut sounded.changes, (step.tx, scene.block.number, lower, upper));
                }
            }
            if known.is_none() {
                sounded.pulled(scene, address, pool, &steps);
            }
        }
    }

    pub fn survey(&mut self, scene: &mut Scene) {
        for (&address, pool) in
            scene.protocols.0.iter().filter_map(|(address, it)| Some((address, it.pool.as_ref()?)))
        {
            let Some(curve) = pool.concentrated().filter(|curve| curve.known.is_some()) else { continue };
            let sounded = self.0.entry(address).or_default();
            sounded.cliffs.retain(|&tick| {
                let now = curve.tick.unwrap_or_default();
                let between = curve
                    .ticks
                    .range((Excluded(tick.min(now)), Included(tick.max(now))))
                    .map(|(_, (_, net))| *net as f64)
                    .sum::<f64>();
                let above = curve.liquidity as f64 + if tick > now { between } else { -between };
                let below = above - curve.ticks.get(&tick).map_or(0.0, |(_, net)| *net as f64);
                let stands = above.min(below) <= (1.0 - DROP_FROM) * above.max(below) && above != below;
                scene.fact(key(address, tick), stands);
                stands
            });
            let mut cliffs: Vec<_> = [true, false]
                .into_iter()
                .filter_map(|is_down| cliff(curve, pool.fee.unwrap_or_default(), is_down))
                .collect();
            cliffs.retain(|cliff| !sounded.cliffs.contains(&cliff.tick));
            let made_it = |(.., lower, upper): &&(B256, u64, i32, i32)| {
                cliffs.iter().any(|cliff| [*lower, *upper].contains(&cliff.tick))
            };
            let evidence =
                sounded.changes.iter().filter(made_it).map(|(tx, block, ..)| (*tx, *block)).collect();
            if !cliffs.is_empty() {
                for cliff in &cliffs {
                    remember(&mut sounded.cliffs, cliff.tick);
                }
                tell(scene, address, pool, &cliffs, evidence);
            }
        }
    }
}
