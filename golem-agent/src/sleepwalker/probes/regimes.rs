//! A pool's hours: its regime, and an episode of each for the Curator and for dreams.

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};
use shared_proto::{
    grimoire::Regime,
    life::{Happening, Report},
};

use super::Scene;
use crate::sleepwalker::flow::{self, Flow};

const HOUR: u64 = 3_600;
/// Hours that a regime is judged over: at least, and at most.
const HOURS: (usize, usize) = (3, 6);
/// An hour with fewer swaps says too little.
const LEAST_SWAPS: usize = 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Hours {
    pub now: Flow,
    /// The variance, the change and the volume of each of the last.
    past: Vec<[f64; 3]>,
    /// What held in the last.
    signals: Vec<String>,
    pub regime: Option<Regime>,
    /// Another takes its place if the next hour agrees.
    rival: Option<Regime>,
    pub swaps: u64,
}

impl Hours {
    fn sum(&self, what: usize) -> f64 {
        self.past.iter().map(|hour| hour[what]).sum()
    }

    /// Closes the hour, if the scene's block is in another.
    pub fn turn(&mut self, scene: &mut Scene, address: Address, is_lead: bool) {
        if self.now.times.0 / HOUR == scene.block.time / HOUR {
            return;
        }
        let (hour, id) = (std::mem::take(&mut self.now), scene.protocols.id(address));
        let signals = std::mem::take(&mut self.signals);
        if hour.swaps < LEAST_SWAPS {
            return;
        }
        let [variance, _, volume] = [0, 1, 2].map(|what| self.sum(what) / self.past.len().max(1) as f64);
        let against = |now: f64, usual: f64| {
            if now > 1.5 * usual {
                "up"
            } else if now < usual / 1.5 {
                "down"
            } else {
                "steady"
            }
        };
        if !signals.is_empty() {
            let mut episode = Report::default();
            (episode.domain, episode.signals) = (Some(id.clone()), signals);
            (episode.outcome, episode.regime) = (
                Some(format!("volatility {}", against(hour.variance(), variance))),
                self.regime.filter(|_| is_lead),
            );
            episode.key = Some(format!("{address} {}", hour.times.0 / HOUR));
            scene.harvest.episodes.push(episode);
        }
        if self.past.len() >= HOURS.0 {
            self.signals = vec![
                format!("volatility was {}", against(hour.variance(), variance)),
                format!("volume was {}", against(hour.volume, volume)),
            ];
            self.signals.extend(
                (hour.net.abs() > 0.3 * hour.volume)
                    .then(|| format!("one-sided {}", if hour.net > 0.0 { "buying" } else { "selling" })),
            );
            self.signals.extend((hour.sandwich_count > 0).then(|| "sandwiches".into()));
            let quarter = scene.block.time / HOUR % 24 / 6 * 6;
            self.signals
                .extend(hour.is_dated.then(|| format!("{quarter:02}:00 to {:02}:00 utc", quarter + 6)));
        }
        self.swaps += hour.swaps as u64;
        self.past.push([hour.variance(), hour.change(), hour.volume]);
        self.past.drain(..self.past.len().saturating_sub(HOURS.1));
        let to = flow::regime(self.sum(0), self.sum(1), (self.past.len() as u64 * HOUR) as f64);
        match (self.regime, self.rival.replace(to)) {
            (None, _) if self.past.len() >= HOURS.0 => self.regime = Some(to),
            (Some(from), rival) if from != to && (rival == Some(to) || to == Regime::Crisis) => {
                self.regime = Some(to);
                scene.harvest.events.push(Happening::PoolRegimeShift { protocol_id: id, from, to });
            }
            _ => {}
        }
    }
}
