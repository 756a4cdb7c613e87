//! A filter in the terms that every store can apply: labels, and two numbers.

use shared_proto::{
    api::Namespace,
    grimoire::Knowledge,
    ids::Bytes32,
    recall::{Filter, plain, plain_values},
    time::Timestamp,
};

/// Hashed, so that the store holds no text.
fn label(field: &str, value: impl std::fmt::Display) -> String {
    Bytes32::sha256(format!("{field}\0{value}")).to_string()[2..18].into()
}

pub struct Facets {
    pub(super) labels: Vec<String>,
    pub(super) confidence: f64,
    pub(super) created: Timestamp,
}

impl Facets {
    pub fn of(knowledge: &Knowledge, namespaces: &[Namespace]) -> Self {
        let mut labels = vec![label("kind", knowledge.kind), label("status", knowledge.status)];
        labels.extend(namespaces.iter().map(|namespace| label("namespace", namespace)));
        labels.extend(knowledge.domain.iter().map(|domain| label("domain", domain.to_lowercase())));
        labels.extend(knowledge.tags.iter().map(|tag| label("tag", tag.to_lowercase())));
        for (key, json) in knowledge.metadata.iter() {
            labels.extend(plain_values(json).iter().map(|value| label(&format!(".{key}"), value)));
        }
        Self {
            labels,
            confidence: knowledge.confidence,
            created: knowledge.created_at.unwrap_or(Timestamp::MIN),
        }
    }
}

#[derive(Clone)]
pub struct Sieve {
    /// A document needs one label of each group.
    pub(super) groups: Vec<Vec<String>>,
    pub(super) min_confidence: Option<f64>,
    pub(super) since: Option<Timestamp>,
    pub(super) before: Option<Timestamp>,
}

impl Sieve {
    /// With no `namespaces`, it takes all of the tenant's.
    pub fn new(filter: &Filter, namespaces: &[Namespace]) -> Self {
        let mut groups: Vec<Vec<String>> = vec![
            namespaces.iter().map(|namespace| label("namespace", namespace)).collect(),
            filter.kinds.iter().map(|kind| label("kind", kind)).collect(),
            filter.statuses.iter().map(|status| label("status", status)).collect(),
            filter.domains.iter().map(|domain| label("domain", domain.to_lowercase())).collect(),
        ];
        groups.retain(|group| !group.is_empty());
        groups.extend(filter.tags.iter().map(|tag| vec![label("tag", tag.to_lowercase())]));
        groups.extend(filter.metadata.iter().map(|(key, json)| vec![label(&format!(".{key}"), plain(json))]));
        Self { groups, min_confidence: filter.min_confidence, since: filter.since, before: filter.before }
    }

    pub(super) fn passes(&self, facets: &Facets) -> bool {
        self.groups.iter().all(|group| group.iter().any(|label| facets.labels.contains(label)))
            && self.min_confidence.is_none_or(|least| facets.confidence >= least)
            && self.since.is_none_or(|since| facets.created >= since)
            && self.before.is_none_or(|before| facets.created < before)
    }
}
