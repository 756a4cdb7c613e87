//! What a golem expects, by what it has learned.

use shared_proto::grimoire::{Kind, Status};

use super::{Body, curator::Aliases};
use crate::{
    error::Result,
    grimoire::{Finding, Usual},
};

/// What a sibling's finding is weighed at, against one's own.
const CLADE_WEIGHT: f64 = 0.8;
/// Episodes after which an outcome that has never come is a shock.
const SETTLED_FROM: u32 = 20;

pub struct Forecast {
    /// The likeliest outcome, and its chance.
    pub likeliest: Option<(String, f64)>,
    /// The active insights that apply, the strongest first.
    pub insights: Vec<Finding>,
    /// Whether the first of them is what it goes by. If not, it goes by what is usual.
    pub is_learned: bool,
    pub usual: Usual,
    pub aliases: Aliases,
}

fn weight(finding: &Finding) -> f64 {
    finding.pattern.rate() * if finding.is_own { 1.0 } else { CLADE_WEIGHT }
}

impl Forecast {
    /// `domain` and `signals` are labels.
    pub fn new(body: Body, domain: &str, signals: &[String]) -> Result<Self> {
        let (findings, usual) = (body.grimoire.findings()?, body.grimoire.usual(domain)?);
        let aliases = Aliases::of(&findings, domain);
        let signals: Vec<_> = signals.iter().map(|signal| aliases.resolve(signal).to_owned()).collect();
        let applies = |it: &&Finding| {
            it.knowledge.kind == Kind::Insight && it.domain == domain && it.pattern.applies_to(&signals)
        };
        let applying: Vec<_> = findings.iter().filter(applies).collect();
        // What a golem has seen fail, it does not take on a sibling's word.
        let is_overruled = |it: &Finding| {
            let has_judged = |own: &&Finding| own.is_own && own.knowledge.status != Status::Candidate;
            !it.is_own && applying.iter().any(|own| has_judged(own) && own.pattern.is_like(&it.pattern))
        };
        let mut insights: Vec<Finding> = applying
            .iter()
            .filter(|it| it.knowledge.status == Status::Active && !is_overruled(it))
            .map(|&it| it.clone())
            .collect();
        insights.sort_by(|a, b| weight(b).total_cmp(&weight(a)));

        let commonest = usual
            .outcomes
            .first()
            .map(|(outcome, _)| (aliases.resolve(outcome).to_owned(), usual.share(outcome)));
        let learned = insights.first().map(|best| (best.pattern.then.clone(), weight(best)));
        let learned = learned.filter(|(then, chance)| {
            *chance >= 0.5
                || commonest.as_ref().is_none_or(|(outcome, share)| outcome == then || chance >= share)
        });
        Ok(Self { is_learned: learned.is_some(), likeliest: learned.or(commonest), insights, usual, aliases })
    }

    /// The insight that it goes by.
    pub fn basis(&self) -> Option<&Finding> {
        self.insights.first().filter(|_| self.is_learned)
    }

    /// From 0 to 1. `expected` is the outcome that was thought likeliest, with its chance.
    pub fn surprise(&self, expected: Option<&(String, f64)>, outcome: &str) -> f64 {
        let is_unheard_of = self.usual.count() >= SETTLED_FROM
            && !self.usual.outcomes.iter().any(|(seen, _)| seen == outcome);
        match expected {
            Some((expected, chance)) if self.aliases.resolve(expected) == self.aliases.resolve(outcome) => {
                (1.0 - chance) / 2.0
            }
            _ if is_unheard_of => 0.9,
            Some((_, chance)) => chance * (1.0 - self.usual.share(outcome) / 2.0),
            None => 0.5,
        }
    }
}
