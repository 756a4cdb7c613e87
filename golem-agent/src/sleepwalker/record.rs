//! How a Sleepwalker's artifacts have fared, by their recipes and by their buyers' reviews.

use std::collections::BTreeMap;

use serde::Serialize;
use shared_proto::{life::ArtifactKind, money::Usdc};

use super::{
    ArtifactState, Kept, RecipeTest,
    words::{counted, number, percent, significant},
};

/// The mean mark from which buyers found an artifact right, or acted on it.
const GOOD_FROM: f64 = 3.5;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    pub held: u64,
    pub of: u64,
}

/// Of the artifacts whose confidence was in one tenth.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Calibration {
    pub confidence: f64,
    #[serde(flatten)]
    pub accuracy: Accuracy,
}

/// Of those that were published.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TrackRecord {
    pub published: u64,
    pub purchases: u64,
    pub earned: Usdc,
    /// Recipes that say what will happen, and those that only say that a fact will stand.
    pub forecasts: Accuracy,
    pub facts: Accuracy,
    pub by_probe: BTreeMap<String, Accuracy>,
    /// Reviewed artifacts that their buyers found accurate.
    pub by_buyers: Accuracy,
    pub calibration: Vec<Calibration>,
    /// The mean squared error of the confidences: 0 is perfect, and guessing gives 0.25.
    pub brier: Option<f64>,
    /// The time in which half are refuted, by Kaplan and Meier's estimate. `None` while more than half stand.
    pub half_life_hours: Option<f64>,
    /// Reviewed death studies that their buyers could act on.
    pub extraction: Accuracy,
}

impl Accuracy {
    fn count(&mut self, held: bool) {
        (self.held, self.of) = (self.held + u64::from(held), self.of + 1);
    }
}

/// Each life is its seconds, and whether it ended in a refutation.
fn half_life(mut lives: Vec<(u64, bool)>) -> Option<f64> {
    lives.sort_by_key(|(seconds, is_refuted)| (*seconds, !is_refuted));
    let mut standing = 1.0;
    lives.iter().enumerate().filter(|(_, (_, is_refuted))| *is_refuted).find_map(|(at, (seconds, _))| {
        standing *= 1.0 - 1.0 / (lives.len() - at) as f64;
        (standing <= 0.5 + 1e-9).then(|| significant(*seconds as f64 / 3_600.0, 3))
    })
}

impl TrackRecord {
    pub(crate) fn of(all: &[Kept]) -> Self {
        let (mut record, mut tenths, mut errors, mut lives) =
            (Self::default(), BTreeMap::<u8, (f64, Accuracy)>::new(), Vec::new(), Vec::new());
        for Kept { artifact, verdict, sales, .. } in
            all.iter().filter(|kept| !matches!(kept.state, ArtifactState::Staged | ArtifactState::Withheld))
        {
            (record.published, record.purchases, record.earned) = (
                record.published + 1,
                record.purchases + sales.purchases,
                record.earned.saturating_add(sales.earned),
            );
            let by_recipe = verdict.and_then(|verdict| verdict.held);
            let by_buyers = (sales.reviews > 0).then_some(sales.accuracy >= GOOD_FROM);
            if let Some(is_right) = by_buyers {
                record.by_buyers.count(is_right);
            }
            if sales.reviews > 0 && artifact.kind == ArtifactKind::DeathStudy {
                record.extraction.count(sales.actionability >= GOOD_FROM);
            }
            if let Some((held, verdict)) = by_recipe.zip(*verdict) {
                (if artifact.recipe.test == RecipeTest::Holds {
                    &mut record.facts
                } else {
                    &mut record.forecasts
                })
                .count(held);
                record.by_probe.entry(artifact.probe.clone()).or_default().count(held);
                lives.push(if held { (artifact.recipe.within, false) } else { (verdict.after, true) });
            }
            for held in by_recipe.into_iter().chain(by_buyers) {
                let (sum, accuracy) = tenths.entry((artifact.confidence * 10.0 + 1e-9) as u8).or_default();
                *sum += artifact.confidence;
                accuracy.count(held);
                errors.push((artifact.confidence - f64::from(held)).powi(2));
            }
        }
        record.calibration = tenths
            .into_values()
            .map(|(sum, accuracy)| Calibration {
                confidence: significant(sum / accuracy.of as f64, 2),
                accuracy,
            })
            .collect();
        record.brier =
            (!errors.is_empty()).then(|| significant(errors.iter().sum::<f64>() / errors.len() as f64, 2));
        record.half_life_hours = half_life(lives);
        record
    }

    /// A sentence a line, as a listing shows it.
    pub fn describe(&self) -> String {
        let of = |what: &str, Accuracy { held, of }: Accuracy| {
            (of > 0).then(|| format!("{what}: {held} of {of} ({}).", percent(held as f64 / of as f64)))
        };
        let tenths: Vec<_> = self
            .calibration
            .iter()
            .map(|it| format!("{} of {} at {}", it.accuracy.held, it.accuracy.of, it.confidence))
            .collect();
        let lines = [
            Some(format!(
                "{} published, {}.",
                counted(self.published as usize, "artifact"),
                counted(self.purchases as usize, "purchase")
            )),
            of("Forecasts that came true", self.forecasts),
            of("Facts that stood", self.facts),
            of("Found accurate by their buyers", self.by_buyers),
            self.brier.map(|brier| format!("Calibration: {}; Brier score {brier}.", tenths.join(", "))),
            (self.half_life_hours.is_some() || self.forecasts.of + self.facts.of >= 10).then(|| {
                self.half_life_hours.map_or("Half-life: longer than its recipes run.".into(), |hours| {
                    format!("Half-life: {} hours.", number(hours))
                })
            }),
            of("Death studies that their buyers acted on", self.extraction),
            self.brier.is_none().then(|| "None has been put to the test yet.".into()),
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn those_that_were_followed_only_for_a_while_count_for_that_while() {
        assert_eq!(
            half_life(vec![(3_600, true), (7_200, false), (10_800, true), (14_400, false)]),
            Some(3.0)
        );
        assert_eq!(half_life(vec![(3_600, true), (7_200, false), (7_200, false)]), None);
    }
}
