//! A pattern as entries: an insight, a heuristic and a causal link. No text has a figure, so none changes as evidence grows.

use shared_proto::grimoire::{
    CausalLink, CausalNode, DecayClass, Heuristic, Kind, Knowledge, Pattern, Relationship,
};

use super::{Measure, Window};
use crate::{
    error::Result,
    grimoire::{ACTION, FAILURE, Finding, MENTION, REGIME, SUCCESS},
    life::{rounded, state::Turn},
};

/// Episodes that an insight cites.
const SOURCES: usize = 10;
/// The valence from which an outcome is good, and under whose negative it is bad.
pub const TELLING_VALENCE: f64 = 0.3;

fn phrase(signal: &str) -> String {
    let forms = [(ACTION, "the action ", ""), (REGIME, "a ", " regime"), (MENTION, "a mention of ", "")];
    let form = forms
        .iter()
        .find_map(|(prefix, before, after)| Some(format!("{before}{}{after}", signal.strip_prefix(prefix)?)));
    form.unwrap_or_else(|| signal.into())
}

fn phrases<'a>(signals: impl IntoIterator<Item = &'a String>) -> String {
    signals.into_iter().map(|signal| phrase(signal)).collect::<Vec<_>>().join(" with ")
}

fn within(domain: Option<&str>, clause: &str) -> String {
    let mut chars = clause.chars();
    match domain {
        Some(domain) => format!("In {domain}, {clause}."),
        None => chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).chain(['.']).collect(),
    }
}

pub fn sentence(domain: Option<&str>, pattern: &Pattern) -> String {
    within(domain, &format!("{} tends to be followed by {}", phrases(&pattern.when), pattern.then))
}

/// It goes to siblings once it passes its gate.
fn insight(domain: Option<String>, pattern: Pattern) -> Knowledge {
    let mut insight = Knowledge::new(sentence(domain.as_deref(), &pattern));
    insight.regimes =
        pattern.when.iter().filter_map(|signal| signal.strip_prefix(REGIME)?.parse().ok()).collect();
    if !insight.regimes.is_empty() {
        insight.decay_class = DecayClass::RegimeConditional;
    }
    (insight.domain, insight.gated, insight.pattern) = (domain, true, Some(Box::new(pattern)));
    insight
}

impl Window {
    /// The domain as its newest episode spells it.
    pub fn spelt(&self, turn: &Turn) -> Result<Option<String>> {
        let newest = self.rows.first().map(|row| turn.body.grimoire.find(row.id)).transpose()?.flatten();
        Ok(newest.and_then(|entry| entry.knowledge.domain).filter(|_| !self.domain.is_empty()))
    }
}

/// With its evidence. It is local if any of that is.
pub fn insight_from(turn: &Turn, window: &Window, measure: &Measure) -> Result<Knowledge> {
    let mut insight = insight(window.spelt(turn)?, window.describe(measure));
    insight.sources = window.support(measure).take(SOURCES).map(|row| row.id).collect();
    insight.local = window.support(measure).any(|row| row.local);
    Ok(insight)
}

/// How much of the way from its base rate to certainty the signals take the outcome.
pub fn weight(pattern: &Pattern) -> f64 {
    rounded(((pattern.rate() - pattern.base) / (1.0 - pattern.base).max(0.001)).clamp(0.0, 1.0))
}

fn heuristic(domain: Option<&str>, Pattern { when, then, valence, .. }: &Pattern) -> Knowledge {
    let (actions, conditions): (Vec<_>, Vec<_>) = when.iter().partition(|signal| signal.starts_with(ACTION));
    let (doing, condition) = (phrases(actions), phrases(conditions));
    let action = match (doing.is_empty(), *valence) {
        (true, bad) if bad < -TELLING_VALENCE => format!("guard against {then}"),
        (true, _) => format!("expect {then}"),
        (false, bad) if bad < -TELLING_VALENCE => format!("avoid {doing}, which tends to end in {then}"),
        (false, good) if good > TELLING_VALENCE => format!("prefer {doing}, which tends to end in {then}"),
        (false, _) => format!("expect {then} from {doing}"),
    };
    let clause = if condition.is_empty() { action.clone() } else { format!("given {condition}, {action}") };
    let (mut rule, mut detail) = (Knowledge::new(within(domain, &clause)), Heuristic::default());
    (detail.condition, detail.action) = (Some(condition).filter(|it| !it.is_empty()), Some(action));
    rule.heuristic = Some(Box::new(detail));
    rule
}

/// Only what the agent did itself is taken for a cause.
fn link(domain: Option<&str>, insight: &Finding) -> Knowledge {
    let Pattern { when, then, .. } = &insight.pattern;
    let is_done = when.iter().any(|signal| signal.starts_with(ACTION));
    let (relationship, verb, effect) = match is_done {
        true if then == FAILURE => (Relationship::Inhibits, "inhibits", SUCCESS),
        true => (Relationship::Causes, "causes", &**then),
        false => (Relationship::Correlates, "correlates with", &**then),
    };
    let node = |label: String, node_type: &str| CausalNode {
        label,
        node_type: Some(node_type.into()),
        confidence: None,
        domain: domain.map(String::from),
        entry: None,
    };
    let (source, target) =
        (node(phrases(when), if is_done { "action" } else { "signal" }), node(effect.into(), "outcome"));
    let mut link = Knowledge::new(within(domain, &format!("{} {verb} {effect}", source.label)));
    link.causal_link =
        Some(Box::new(CausalLink { source, target, relationship, weight: Some(weight(&insight.pattern)) }));
    link
}

/// A heuristic or a causal link.
pub fn drawn_from(insight: &Finding, kind: Kind) -> Knowledge {
    let (from, domain) = (&insight.knowledge, insight.knowledge.domain.as_deref());
    let mut drawn =
        if kind == Kind::Heuristic { heuristic(domain, &insight.pattern) } else { link(domain, insight) };
    (drawn.kind, drawn.domain, drawn.confidence, drawn.sources) =
        (kind, from.domain.clone(), from.confidence, vec![insight.id]);
    (drawn.regimes, drawn.decay_class, drawn.pattern) =
        (from.regimes.clone(), from.decay_class, from.pattern.clone());
    (drawn.local, drawn.gated) = (from.local, true);
    drawn
}
