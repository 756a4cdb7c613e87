//! Each pool's blocks: sandwiches as they happen, and the sums that its windows and its hours close on.

use std::collections::BTreeMap;

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};
use serde_json::json;
use shared_proto::{
    grimoire::{Regime, Severity},
    life::{ArtifactKind, Field},
};

use super::{DAY, Finding, Probe, Scene, recipe, regimes::Hours, windows};
use crate::{
    chain::{Mark, Pool, Step},
    sleepwalker::{
        RecipeTest,
        flow::Flow,
        mev::{self, Sandwich},
        words::{counted, percent},
    },
};

const SANDWICH: Probe = Probe("sandwich", Field::Mev, ArtifactKind::Warning, 0.7);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Watched {
    /// The price and the liquidity after its last block.
    mark: Option<(f64, f64)>,
    window: Flow,
    hours: Hours,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pools(BTreeMap<Address, Watched>);

fn warn(scene: &mut Scene, address: Address, pool: &Pool, sandwich: &Sandwich) {
    let Sandwich { attacker, front, back, victims, side, stake, returned, profit } = sandwich;
    let (name, sold, block) =
        (pool.name(address), victims.iter().map(|(_, amount)| amount).sum::<f64>(), scene.block.number);
    let again = scene.fact(format!("sandwich {address:#x}"), true);
    let finding = Finding {
        subject: format!("{attacker} {}", scene.block.time / DAY),
        title: format!("A sandwich bot on {name}"),
        text: format!(
            "{attacker:#x} sandwiched {} on {name} in block {block}. It put in {} ahead of their {}, and closed behind them for a profit of {} before gas, which is {} of what they sold. \
             It is this bot's first here that day, and smaller swaps may be taken too. Send swaps here privately, or with a tight limit on slippage.",
            counted(victims.len(), "swap"),
            pool.amount(*side, *stake),
            pool.amount(*side, sold),
            pool.amount(*side, *profit),
            percent(profit / sold),
        ),
        severity: Some(if profit / sold >= 0.01 { Severity::High } else { Severity::Medium }),
        blocks: None,
        transactions: [*front]
            .into_iter()
            .chain(victims.iter().take(28).map(|(tx, _)| *tx))
            .chain([*back])
            .collect(),
        figures: json!({ "attacker": attacker, "victims": victims.len(), "token": side, "front_run": stake, "victims_sold": sold, "profit": returned.to_string() }),
        recipe: recipe(RecipeTest::Happens, DAY, again, "this pool is sandwiched again within a day"),
    };
    scene.found(&SANDWICH, address, finding);
}

impl Pools {
    pub fn take(&mut self, scene: &mut Scene, steps: &[Step]) {
        let (protocols, block) = (scene.protocols, scene.block);
        self.0.retain(|address, _| protocols.0.contains_key(address));
        self.close(scene, false);
        let lead = self.lead();
        for (address, pool, steps) in protocols.by_pool(steps) {
            let (watched, sandwiches, jits) =
                (self.0.entry(address).or_default(), mev::sandwiches(&steps), mev::jits(&steps));
            let was = watched.mark.map(|(price, liquidity)| Mark { price, liquidity }).or(steps[0].before);
            watched.mark = pool.mark().map(|mark| (mark.price, mark.liquidity));
            for sandwich in &sandwiches {
                warn(scene, address, pool, sandwich);
            }
            watched.window.take(pool, block, was, &steps, (&sandwiches, &jits));
            watched.hours.turn(scene, address, lead == Some(address));
            watched.hours.now.take(pool, block, was, &steps, (&sandwiches, &jits));
        }
    }

    /// The windows whose time is up, or at the end of a recording all of them.
    pub fn close(&mut self, scene: &mut Scene, all: bool) {
        let number = |time: u64| time / scene.strategy.window;
        let is_over = |flow: &Flow| {
            flow.open > 0.0
                && (all
                    || if flow.is_dated {
                        number(flow.times.0) < number(scene.block.time)
                    } else {
                        number(scene.block.time.saturating_sub(flow.times.0)) > 0
                    })
        };
        let over = self.0.iter_mut().filter(|(_, it)| is_over(&it.window));
        let closed: Vec<_> = over.map(|(address, it)| (*address, std::mem::take(&mut it.window))).collect();
        windows::close(scene, &closed);
    }

    /// The pool whose regime stands for the market's: the one that has been busy for longest.
    fn lead(&self) -> Option<Address> {
        self.0
            .iter()
            .filter(|(_, it)| it.hours.regime.is_some())
            .max_by_key(|(_, it)| it.hours.swaps)
            .map(|(address, _)| *address)
    }

    pub fn regime(&self) -> Option<Regime> {
        self.0[&self.lead()?].hours.regime
    }
}
