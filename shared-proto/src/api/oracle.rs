//! Asking the searchable index: queries, context for a prompt, and how much of each there has been.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::index::read_both;
use crate::{
    ParseError,
    grimoire::{Kind, Knowledge, Provenance, Regime, Status},
    ids::{Bytes32, EntryId, GolemId, OwnerId},
    money::Usdc,
    recall::{Filter, Query, Ranking, ScoreParts},
    time::Timestamp,
};

/// A part of an owner's index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Namespace {
    /// The caller's own.
    Own,
    Golem(GolemId),
    Clade,
}

impl std::fmt::Display for Namespace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Own => f.write_str("golem:self"),
            Self::Golem(golem) => write!(f, "golem:{golem}"),
            Self::Clade => f.write_str("clade:auto"),
        }
    }
}

impl std::str::FromStr for Namespace {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let known = match text.trim().to_ascii_lowercase().split_once(':') {
            Some(("golem", "self")) => Some(Self::Own),
            Some(("golem", address)) => address.parse().ok().map(Self::Golem),
            Some(("clade", "auto")) => Some(Self::Clade),
            _ => None,
        };
        known.ok_or_else(|| ParseError::not("a namespace; use golem:self, clade:auto or golem:ADDRESS", text))
    }
}

as_text!(Namespace, "`golem:self`, `clade:auto`, or for an owner `golem:` and an address.");

/// A parameter that is a list is given once for each item.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct QueryParams {
    /// Plain text, up to 4 KiB.
    pub q: String,
    /// 1 to 200; the default is 10.
    pub limit: Option<u32>,
    /// By default, all that the caller may read.
    #[serde(default)]
    pub namespace: Vec<Namespace>,
    /// Any one of these.
    #[serde(default)]
    pub kind: Vec<Kind>,
    /// Any one of these.
    #[serde(default)]
    pub domain: Vec<String>,
    /// Any one of these.
    #[serde(default)]
    pub status: Vec<Status>,
    /// All of these.
    #[serde(default)]
    pub tag: Vec<String>,
    /// Before any discount.
    pub min_confidence: Option<f64>,
    pub since: Option<Timestamp>,
    pub before: Option<Timestamp>,
    /// A JSON object, each of whose values an entry must have.
    pub metadata: Option<String>,
    /// Boosts the entries that name it.
    pub regime: Option<Regime>,
    pub ranking: Option<Ranking>,
    /// Have the server's cross-encoder, if it has one, judge the best 20 again.
    pub rerank: Option<bool>,
}

impl QueryParams {
    pub fn of(query: &Query) -> Self {
        let Query { text, limit, filter, regime, ranking } = query.clone();
        Self {
            q: text,
            limit: Some(limit.try_into().unwrap_or(u32::MAX)),
            namespace: Vec::new(),
            kind: filter.kinds,
            domain: filter.domains,
            status: filter.statuses,
            tag: filter.tags,
            min_confidence: filter.min_confidence,
            since: filter.since,
            before: filter.before,
            metadata: serde_json::to_string(&filter.metadata).ok().filter(|_| !filter.metadata.is_empty()),
            regime,
            ranking: Some(ranking),
            rerank: None,
        }
    }

    pub fn to_query(&self) -> Result<Query, ParseError> {
        let Self {
            q,
            limit,
            kind,
            domain,
            status,
            tag,
            min_confidence,
            since,
            before,
            metadata,
            regime,
            ranking,
            ..
        } = self.clone();
        let metadata = metadata.map(|json| json.parse()).transpose()?.unwrap_or_default();
        let filter = Filter {
            kinds: kind,
            domains: domain,
            statuses: status,
            tags: tag,
            min_confidence,
            since,
            before,
            metadata,
        };
        let query = Query {
            text: q,
            limit: limit.unwrap_or(10) as usize,
            filter,
            regime,
            ranking: ranking.unwrap_or_default(),
        };
        query.validate().map(|()| query)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Answer {
    /// Best first.
    pub hits: Vec<Found>,
    /// Null if the search was by keyword alone.
    pub model: Option<String>,
    pub reranked: bool,
    pub cached: bool,
}

/// An entry that matches. Its `confidence` is discounted for its provenance.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Found {
    #[serde(flatten)]
    pub knowledge: Knowledge,
    #[serde(flatten)]
    pub how: HowFound,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HowFound {
    pub id: EntryId,
    pub namespace: Namespace,
    pub provenance: Provenance,
    pub generations: u32,
    /// Higher is better. Scores compare only within one answer.
    pub score: f32,
    pub score_parts: ScoreParts,
}

impl<'de> Deserialize<'de> for Found {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_both(&Box::<RawValue>::deserialize(deserializer)?)
            .map(|(knowledge, how)| Self { knowledge, how })
    }
}

words! {
    /// How much searching a prompt is worth.
    pub enum Route as "a route" {
        /// None, and it is free.
        Skip = "skip",
        /// The best five.
        Light = "light",
        /// The best twenty, reranked to five.
        Full = "full",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Augment {
    /// What the model is about to be asked, up to 4 KiB.
    pub query: String,
    /// What the agent is doing, such as `sensing` or `deciding`.
    pub state: Option<String>,
    /// Left out, it follows from the query and the state.
    pub route: Option<Route>,
    pub regime: Option<Regime>,
    #[serde(default)]
    pub namespaces: Vec<Namespace>,
    /// 50 to 8,000; the default is 500.
    pub max_tokens: Option<u32>,
    /// Before any discount; the default is 0.5.
    pub min_confidence: Option<f64>,
    /// With the gateway's secret, and only then: whose memory is read, and whose credit pays.
    pub owner: Option<OwnerId>,
    pub golem: Option<GolemId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Augmented {
    /// For feedback. Null if the route is `skip`.
    pub id: Option<Bytes32>,
    pub route: Route,
    /// An `<oracle_context>` block, or empty if nothing fits.
    pub context: String,
    /// An estimate of its length, which errs high.
    pub tokens: u32,
    /// Those in the block, in its order.
    pub entries: Vec<EntryId>,
    pub cached: bool,
    /// What Styx has charged for it. A gateway reports this, and does not collect it again.
    pub cost: Usdc,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Feedback {
    /// Of an `augment` in the last seven days. Only the first feedback on it counts.
    pub id: Bytes32,
    /// Whether the model made use of the context.
    pub used: bool,
}

/// What a golem's gateway has relayed on one UTC day, so far.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct GatewayDay {
    /// Any time in that day, which is one of the last 400.
    pub day: Timestamp,
    pub requests: u32,
    /// Those that it added context to.
    pub contexts: u32,
    /// Those of them that it sent to a smaller model.
    pub downgrades: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ActivityParams {
    /// The default is 30 days before `until`. At most 400 days are given.
    pub since: Option<Timestamp>,
    /// The default is now. Its day counts.
    pub until: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Activity {
    /// Oldest first.
    pub items: Vec<ActivityDay>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ActivityDay {
    /// In UTC, such as `2026-03-09`.
    pub day: String,
    /// Null for what the owner did, or the clade's copies.
    pub golem: Option<GolemId>,
    /// By name, as `docs/searchable.md` lists them. Those that are 0 are left out.
    pub counts: BTreeMap<String, u64>,
}
