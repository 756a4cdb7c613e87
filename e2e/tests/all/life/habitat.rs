//! A seeded world: signals that come and go, regularities planted among them, and noise.

use std::collections::BTreeSet;

use golem::{Golem, Heart};
use shared_proto::{
    grimoire::Status,
    ids::Bytes32,
    life::{Resolution, Situation},
};

use crate::support::Dice;

const DOMAINS: [&str; 2] = ["lending", "swaps"];
const OUTCOMES: usize = 8;
/// In each domain: signals that matter alone, pairs that matter only together, and signals that never do.
const SINGLES: usize = 7;
const PAIRS: usize = 3;
const IDLE: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Regularity {
    pub domain: String,
    pub when: Vec<String>,
    pub then: String,
}

pub struct Habitat {
    dice: Dice,
    /// Each with its chance of holding, in percent.
    pub planted: Vec<(Regularity, usize)>,
}

/// How a stretch of ticks went.
#[derive(Default)]
pub struct Score {
    /// Whether the golem expected what an all-knowing one would have, in each episode that a regularity applied to.
    pub agreed: Vec<(u64, bool)>,
}

impl Score {
    /// The share that it got right in the ticks after `from`, up to `to`.
    pub fn between(&self, from: u64, to: u64) -> f64 {
        let within: Vec<_> = self.agreed.iter().filter(|(tick, _)| (from + 1..=to).contains(tick)).collect();
        within.iter().filter(|(_, agreed)| *agreed).count() as f64 / within.len() as f64
    }
}

impl Habitat {
    /// `laws` seeds what is planted, and `luck` what then happens.
    pub fn new(laws: u64, luck: u64) -> Self {
        let (mut dice, mut planted) = (Dice(Bytes32::sha256(format!("laws {laws}"))), Vec::new());
        for domain in DOMAINS {
            let singles = (0..SINGLES).map(|at| vec![format!("single {at}")]);
            for when in singles.chain((0..PAIRS).map(|at| vec![format!("left {at}"), format!("right {at}")]))
            {
                let then = format!("outcome {}", dice.below(OUTCOMES));
                planted.push((Regularity { domain: domain.into(), when, then }, 65 + dice.below(26)));
            }
        }
        Self { dice: Dice(Bytes32::sha256(format!("luck {luck}"))), planted }
    }

    /// From now on, its signals bring another outcome.
    pub fn reverse(&mut self, at: usize) {
        let then = &mut self.planted[at].0.then;
        *then = format!("outcome {}", (then[8..].parse::<usize>().unwrap() + 1) % OUTCOMES);
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.dice.below(100) < percent
    }

    fn situation(&mut self) -> Situation {
        let mut situation = Situation::default();
        situation.domain = Some(DOMAINS[self.dice.below(DOMAINS.len())].into());
        for (name, count, percent) in
            [("single", SINGLES, 9), ("left", PAIRS, 25), ("right", PAIRS, 25), ("idle", IDLE, 25)]
        {
            situation
                .signals
                .extend((0..count).filter(|_| self.chance(percent)).map(|at| format!("{name} {at}")));
        }
        // A decoy, which keeps company with a real signal and does nothing itself.
        if self.chance(if situation.signals.contains(&"single 0".into()) { 80 } else { 5 }) {
            situation.signals.push("companion".into());
        }
        situation.text = format!("Seen: {}", situation.signals.join(", "));
        situation.signals.push("open".into());
        situation
    }

    /// One episode and one tick at a time, each predicted first. Where regularities meet, the strongest has its chance.
    pub fn live(&mut self, golem: &Golem, heart: &mut Heart, ticks: u64) -> Score {
        let mut score = Score::default();
        for tick in 1..=ticks {
            let situation = self.situation();
            let applies = |(it, _): &&(Regularity, usize)| {
                Some(&it.domain) == situation.domain.as_ref()
                    && it.when.iter().all(|signal| situation.signals.contains(signal))
            };
            let law = self.planted.iter().filter(applies).max_by_key(|(_, percent)| *percent).cloned();
            let prediction = golem.predict(&situation).unwrap();
            score
                .agreed
                .extend(law.as_ref().map(|(law, _)| (tick, prediction.expects.as_ref() == Some(&law.then))));

            let (noise, mut resolution) =
                (format!("outcome {}", self.dice.below(OUTCOMES)), Resolution::default());
            resolution.outcome =
                Some(law.filter(|(_, percent)| self.chance(*percent)).map_or(noise, |(law, _)| law.then));
            golem.resolve(prediction.id, &resolution).unwrap();
            assert!(heart.tick().unwrap().alive);
        }
        score
    }

    /// The planted ones that are active insights, and the active insights that are not exactly a planted one.
    pub fn judge(&self, golem: &Golem) -> (Vec<Regularity>, Vec<Regularity>) {
        let planted: BTreeSet<_> = self.planted.iter().map(|(it, _)| it).collect();
        believed(golem).into_iter().partition(|it| planted.contains(it))
    }
}

pub fn believed(golem: &Golem) -> Vec<Regularity> {
    let active =
        golem.insights().unwrap().into_iter().map(|it| it.knowledge).filter(|it| it.status == Status::Active);
    active
        .map(|it| {
            let pattern = it.pattern.unwrap();
            Regularity { domain: it.domain.unwrap_or_default(), when: pattern.when, then: pattern.then }
        })
        .collect()
}
