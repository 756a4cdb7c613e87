//! What a domain's latest episodes say of a pattern.
//!
//! A pattern is always weighed against its nearest alternatives: the episodes that lack one of its signals, and leaving
//! out those that a stronger pattern explains. So a signal that only keeps company with a real one gains nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shared_proto::{
    grimoire::{Pattern, Verdict},
    ids::EntryId,
};

use super::{Aliases, bits::Bits};
use crate::{error::Result, grimoire::Grimoire, life::rounded};

/// Episodes that are looked at, and the newest of them that are also looked at alone, so that a change shows soon.
const WINDOW: usize = 2_000;
const RECENT: [usize; 2] = [400, 100];
/// Episodes that must support a pattern, and that it takes to compare it with anything.
pub const LEAST_EPISODES: u32 = 3;
/// The least that a pattern must multiply the odds of its outcome by.
const LEAST_ODDS_RATIO: f64 = 3.0;
/// The log of the likelihood ratio at which new episodes support or contradict a pattern: some 20 to 1.
const DECISIVE: f64 = 3.0;

pub struct Row {
    pub place: i64,
    pub id: EntryId,
    pub local: bool,
    valence: i8,
}

/// The newest first.
pub struct Window {
    pub domain: String,
    pub rows: Vec<Row>,
    pub signals: BTreeMap<String, Bits>,
    pub outcomes: BTreeMap<String, Bits>,
    /// All of them, and the recent ones if those are fewer.
    pub spans: Vec<Bits>,
    none: Bits,
}

/// A pattern that may explain episodes before another can claim them.
pub struct Rival {
    when: Vec<String>,
    then: String,
    rows: Bits,
    rate: f64,
}

pub struct Measure {
    pub pattern: Pattern,
    /// The log of the likelihood ratio against its nearest alternative. 0 if it does not stand out.
    pub strength: f64,
    /// The episodes that count as its trials, and those with its outcome.
    applies: Bits,
    outcome: Bits,
}

/// The evidence on a pattern that has not yet come to a verdict.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trial {
    weight: f64,
    /// The place after which episodes count. Those before suggested it, and so prove nothing.
    pub after: i64,
    /// Cycles in a row that it has been almost worthless.
    pub low_cycles: u8,
}

pub fn smoothed((hits, trials): (u32, u32)) -> f64 {
    f64::from(hits + 1) / f64::from(trials + 2)
}

fn likelihood((hits, trials): (u32, u32), rate: f64) -> f64 {
    let term = |count: u32, chance: f64| if count == 0 { 0.0 } else { f64::from(count) * chance.ln() };
    term(hits, rate) + term(trials - hits, 1.0 - rate)
}

/// The least rate that stands out from `base`.
fn telling(base: f64) -> f64 {
    LEAST_ODDS_RATIO * base / (1.0 + (LEAST_ODDS_RATIO - 1.0) * base)
}

/// Each is hits and trials. With nothing to compare it with, it is compared with even odds.
pub fn strength(with: (u32, u32), without: (u32, u32)) -> f64 {
    let rate = |(hits, trials): (u32, u32)| f64::from(hits) / f64::from(trials);
    if with.0 < LEAST_EPISODES || rate(with) < telling(smoothed(without)) {
        return 0.0;
    }
    let both = (with.0 + without.0, with.1 + without.1);
    match without.1 < LEAST_EPISODES {
        true => likelihood(with, rate(with)) - likelihood(with, smoothed(without)),
        false => {
            likelihood(with, rate(with)) + likelihood(without, rate(without)) - likelihood(both, rate(both))
        }
    }
}

impl Window {
    pub fn load(grimoire: &Grimoire, domain: &str, until: i64, aliases: &Aliases) -> Result<Self> {
        let (mut rows, mut signals, mut outcomes, none) =
            (Vec::new(), BTreeMap::new(), BTreeMap::new(), Bits::first(0, WINDOW));
        grimoire.observations(domain, until, WINDOW as u32, |seen| {
            let mark = |sets: &mut BTreeMap<String, Bits>, label: &str| match sets.get_mut(label) {
                Some(set) => set.insert(rows.len()),
                None => sets.entry(label.into()).or_insert(none.clone()).insert(rows.len()),
            };
            for signal in seen.signals.lines() {
                mark(&mut signals, aliases.resolve(signal));
            }
            mark(&mut outcomes, aliases.resolve(seen.outcome));
            rows.push(Row { place: seen.place, id: seen.id, local: seen.local, valence: seen.valence });
        })?;
        let spans = [rows.len()].into_iter().chain(RECENT.into_iter().filter(|count| rows.len() > 2 * count));
        Ok(Self {
            domain: domain.into(),
            spans: spans.map(|count| Bits::first(count, WINDOW)).collect(),
            rows,
            signals,
            outcomes,
            none,
        })
    }

    /// The commonest signals and outcomes, of those that some episode which is not local has.
    pub fn vocabulary(&self, most: usize) -> (Vec<&String>, Vec<&String>) {
        let mut shareable = self.none.clone();
        for (at, _) in self.rows.iter().enumerate().filter(|(_, row)| !row.local) {
            shareable.insert(at);
        }
        let [signals, outcomes] = [&self.signals, &self.outcomes].map(|sets| {
            let mut labels: Vec<_> = sets
                .iter()
                .map(|(label, rows)| (std::cmp::Reverse(rows.shared(&shareable)), label))
                .collect();
            labels.sort();
            labels.into_iter().filter(|(count, _)| count.0 > 0).take(most).map(|(_, label)| label).collect()
        });
        (signals, outcomes)
    }

    fn signal(&self, label: &str) -> &Bits {
        self.signals.get(label).unwrap_or(&self.none)
    }

    fn matching<'a>(&self, within: &Bits, when: impl IntoIterator<Item = &'a String>) -> Bits {
        when.into_iter().fold(within.clone(), |rows, signal| rows.and(self.signal(signal)))
    }

    pub fn rival(&self, when: &[String], then: &str) -> Rival {
        let rows = self.matching(&self.spans[0], when);
        let rate = smoothed((rows.shared(self.outcomes.get(then).unwrap_or(&self.none)), rows.count()));
        Rival { when: when.into(), then: then.into(), rows, rate }
    }

    /// Over whichever span it stands out most in. A rival explains the episodes that they share if it is the stronger,
    /// or if it is as strong and this one is `new`.
    pub fn measure(&self, when: &[String], then: &str, rivals: &[Rival], is_new: bool) -> Measure {
        let (own, outcome) = (self.rival(when, then), self.outcomes.get(then).unwrap_or(&self.none));
        let explains = |rival: &&Rival| {
            let is_stronger = rival.rate > own.rate || (is_new && rival.rate == own.rate);
            is_stronger && rival.then == then && !rival.when.iter().all(|signal| when.contains(signal))
        };
        let tally = |rows: &Bits| (rows.shared(outcome), rows.count());
        let (mut best, mut base) = (None::<(f64, (u32, u32))>, 0.0_f64);
        let open = rivals
            .iter()
            .filter(explains)
            .fold(self.spans[0].clone(), |open, rival| open.without(&rival.rows));
        let applies = open.and(&own.rows);
        for span in &self.spans {
            let (open, with) = (open.and(span), tally(&applies.and(span)));
            let mut least = f64::INFINITY;
            for left_out in when {
                let without = tally(
                    &self
                        .matching(&open, when.iter().filter(|it| *it != left_out))
                        .without(self.signal(left_out)),
                );
                let is_told_apart = when.len() == 1 || without.1 >= LEAST_EPISODES;
                least = least.min(if is_told_apart { strength(with, without) } else { 0.0 });
                // A few recent episodes say less of the alternative than all of them do.
                if best.is_none() || without.1 >= 50 {
                    base = base.max(smoothed(without));
                }
            }
            if best.is_none_or(|(most, _)| least > most) {
                best = Some((least, with));
            }
        }
        let (strength, (hits, trials)) = best.unwrap_or_default();
        let pattern =
            Pattern { when: when.into(), then: then.into(), trials, hits, base: rounded(base), valence: 0.0 };
        Measure { pattern, strength, applies, outcome: outcome.clone() }
    }

    /// The episodes that support it, the newest first.
    pub fn support<'a>(&'a self, measure: &'a Measure) -> impl Iterator<Item = &'a Row> {
        let supports = |at: &usize| measure.applies.contains(*at) && measure.outcome.contains(*at);
        (0..self.rows.len()).filter(supports).map(|at| &self.rows[at])
    }

    /// The pattern, with how its episodes went.
    pub fn describe(&self, measure: &Measure) -> Pattern {
        let (sum, count) = self
            .support(measure)
            .fold((0.0, 0.0), |(sum, count), row| (sum + f64::from(row.valence), count + 1.0));
        Pattern { valence: rounded(sum / f64::max(count, 1.0)), ..measure.pattern.clone() }
    }

    /// A sequential test of the pattern against its base rate, on the episodes that are new to the trial. Gives each
    /// verdict with the episode that decided it, or `None` if no episode put it to the test.
    pub fn test(&self, measure: &Measure, trial: &mut Trial, after: i64) -> Option<Vec<(Verdict, EntryId)>> {
        let base = measure.pattern.base.clamp(0.001, 0.99);
        let claimed = measure.pattern.rate().min(0.95).max(telling(base));
        let (fresh, mut verdicts) =
            (self.rows.partition_point(|row| row.place > after.max(trial.after)), None);
        for at in (0..fresh).rev().filter(|at| measure.applies.contains(*at)) {
            let (verdicts, ratio) = (
                verdicts.get_or_insert_with(Vec::new),
                match measure.outcome.contains(at) {
                    true => claimed / base,
                    false => (1.0 - claimed) / (1.0 - base),
                },
            );
            trial.weight = rounded(trial.weight + ratio.ln());
            if trial.weight.abs() >= DECISIVE {
                verdicts.push((
                    if trial.weight > 0.0 { Verdict::Confirmed } else { Verdict::Contradicted },
                    self.rows[at].id,
                ));
                trial.weight = 0.0;
            }
        }
        verdicts
    }
}
