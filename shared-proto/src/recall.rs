//! What a search asks for, and how a hit explains its score.

use serde::{Deserialize, Serialize};

use crate::{
    ParseError,
    grimoire::{Kind, Knowledge, Metadata, Regime, Status},
    limits::{MAX_PAGE, MAX_QUERY_BYTES},
    time::Timestamp,
};

words! {
    /// How relevance is joined with age, quality and provenance.
    #[derive(Default)]
    pub enum Ranking as "a ranking" {
        /// Relevance multiplies the rest, so that being fresh never makes up for being beside the point.
        #[default]
        Product = "product",
        Additive = "additive",
    }
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Query {
    /// Plain text, with no syntax.
    pub text: String,
    pub limit: usize,
    pub filter: Filter,
    /// The market's present state. Entries that name it are boosted.
    pub regime: Option<Regime>,
    pub ranking: Ranking,
}

impl Query {
    pub fn new(text: impl Into<String>, limit: usize) -> Self {
        Self {
            text: text.into(),
            limit,
            filter: Filter::default(),
            regime: None,
            ranking: Ranking::default(),
        }
    }

    pub fn validate(&self) -> Result<(), ParseError> {
        let Filter { min_confidence, since, before, .. } = self.filter;
        let fault = if self.text.len() > MAX_QUERY_BYTES {
            format!("the query is over the limit of {MAX_QUERY_BYTES} bytes")
        } else if self.limit > MAX_PAGE as usize {
            format!("a query gives at most {MAX_PAGE} hits, not {}", self.limit)
        } else if let Some(least) = min_confidence.filter(|least| !(0.0..=1.0).contains(least)) {
            format!("the least confidence is {least}, but must be from 0 to 1")
        } else if let Some((since, before)) = since.zip(before).filter(|(since, before)| since >= before) {
            format!("no time is both since {since} and before {before}")
        } else {
            return Ok(());
        };
        Err(ParseError::new(fault))
    }
}

/// An entry must meet every condition that is set. Domains and tags match in any letter case.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Filter {
    /// Any one of these.
    pub kinds: Vec<Kind>,
    /// Any one of these.
    pub domains: Vec<String>,
    /// Any one of these.
    pub statuses: Vec<Status>,
    /// All of these.
    pub tags: Vec<String>,
    /// Before any discount for provenance.
    pub min_confidence: Option<f64>,
    /// Created at this time or later.
    pub since: Option<Timestamp>,
    pub before: Option<Timestamp>,
    /// Each of these keys, with this value or a list that holds it. `7` and `"7"` are the same value.
    pub metadata: Metadata,
}

impl Filter {
    pub fn admits(&self, entry: &Knowledge) -> bool {
        let is_among = |label: &String, labels: &[String]| {
            labels.iter().any(|other| other.to_lowercase() == label.to_lowercase())
        };
        (self.kinds.is_empty() || self.kinds.contains(&entry.kind))
            && (self.statuses.is_empty() || self.statuses.contains(&entry.status))
            && (self.domains.is_empty()
                || entry.domain.as_ref().is_some_and(|domain| is_among(domain, &self.domains)))
            && self.tags.iter().all(|tag| is_among(tag, &entry.tags))
            && self.min_confidence.is_none_or(|least| entry.confidence >= least)
            && self.since.is_none_or(|since| entry.created_at.is_some_and(|created| created >= since))
            && self.before.is_none_or(|before| entry.created_at.is_some_and(|created| created < before))
            && self
                .metadata
                .iter()
                .all(|(key, wanted)| entry.metadata.get(key).is_some_and(|held| holds(held, wanted)))
    }
}

/// Both are JSON text.
fn holds(held: &str, wanted: &str) -> bool {
    plain_values(held).contains(&plain(wanted))
}

/// A value of metadata as a filter compares it. Numbers stay as written, so that no digit of a large one is lost.
#[doc(hidden)]
pub fn plain(json: &str) -> String {
    serde_json::from_str(json).unwrap_or_else(|_| json.into())
}

/// All that a value matches: itself and, if it is a list, its items.
#[doc(hidden)]
pub fn plain_values(json: &str) -> Vec<String> {
    let items = serde_json::from_str::<Vec<&serde_json::value::RawValue>>(json).unwrap_or_default();
    items.iter().map(|item| item.get()).chain([json]).map(plain).collect()
}

/// What a score is made of. `docs/recall.md` gives the formula.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ScoreParts {
    /// BM25.
    pub keyword: f32,
    /// The cosine of the entry's closest chunk. `None` if there is no model, or it cannot read the query.
    pub meaning: Option<f32>,
    /// A cross-encoder's judgement, from 0 for the worst that it saw to 1 for the best.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerank: Option<f32>,
    /// Those, fused: 1 for an entry that is the best by each.
    pub semantic: f32,
    pub temporal: f32,
    pub quality: f32,
    pub provenance: f32,
    pub regime: f32,
}

impl Default for ScoreParts {
    /// Those of an entry that does not match, and is otherwise beyond reproach.
    fn default() -> Self {
        Self {
            keyword: 0.0,
            meaning: None,
            rerank: None,
            semantic: 0.0,
            temporal: 1.0,
            quality: 1.0,
            provenance: 1.0,
            regime: 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_matches_as_text_or_within_a_list() {
        assert!(holds("7", r#""7""#) && holds(r#"["a",7]"#, "7") && holds(r#""\u00e9""#, r#""é""#));
        assert!(
            !holds("110106227894665936356241", "110106227894665936356242") && !holds(r#""ab""#, r#""a""#)
        );
    }
}
