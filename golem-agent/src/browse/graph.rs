//! The causal graph, from the Grimoire's links.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use shared_proto::{
    grimoire::{CausalLink, CausalNode, Kind, Relationship, Status},
    life::label,
    time::Timestamp,
};
use shared_search::tokeniser::fold;

use super::{Card, Filter, Shelf, Terms};

/// More cannot be told apart, and take long to lay out.
const MAX_NODES: usize = 2_000;
const MAX_EDGES: usize = 6_000;

#[derive(Debug, PartialEq)]
pub struct Node {
    /// As labels are compared.
    pub key: String,
    /// As its heaviest edge spells it.
    pub label: String,
    pub node_type: Option<String>,
    /// Places among the edges, and so the heaviest first.
    pub edges: Vec<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Edge {
    /// Places among the nodes.
    pub source: usize,
    pub target: usize,
    pub relationship: Relationship,
    pub weight: f64,
    pub card: Arc<Card>,
    pub evidence: Vec<Arc<Card>>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// The heaviest first.
    pub edges: Vec<Edge>,
    /// Edges that there was no room for.
    pub left_out: usize,
}

impl Graph {
    /// The places of the nodes whose labels have every term of `query`.
    pub fn find(&self, query: &str) -> Vec<usize> {
        let terms = Terms::of(query);
        (0..self.nodes.len()).filter(|at| terms.are_all_in(&fold(&self.nodes[*at].label))).collect()
    }
}

impl Shelf {
    fn sources<'a>(&'a self, card: &'a Card) -> impl Iterator<Item = &'a Arc<Card>> {
        card.sources.iter().filter_map(|id| self.get(*id))
    }

    fn evidence(&self, link: &Card) -> Vec<Arc<Card>> {
        let mut seen = HashSet::new();
        let near = self.sources(link).flat_map(|source| [source].into_iter().chain(self.sources(source)));
        near.filter(|card| card.kind == Kind::Episode && seen.insert(card.id)).cloned().collect()
    }

    pub fn graph(&self, filter: &Filter, now: Timestamp) -> Graph {
        let mut links: Vec<(f64, &Arc<Card>, &CausalLink)> = (self.cards().iter())
            .filter_map(|card| {
                card.link.as_deref().map(|link| (link.weight.unwrap_or(card.confidence), card, link))
            })
            .filter(|(_, card, _)| {
                matches!(card.status, Status::Active | Status::Candidate) && filter.admits(card, now)
            })
            .collect();
        links.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.id.cmp(&a.1.id)));

        let (mut graph, mut places) = (Graph::default(), HashMap::<String, usize>::new());
        for (weight, card, link) in &links {
            if graph.edges.len() == MAX_EDGES {
                break;
            }
            let ends = [&link.source, &link.target].map(|end| (label(&end.label), end));
            let new: HashSet<_> =
                ends.iter().map(|(key, _)| key).filter(|key| !places.contains_key(*key)).collect();
            if graph.nodes.len() + new.len() > MAX_NODES {
                continue;
            }
            let edge = graph.edges.len();
            let [source, target] = ends.map(|(key, CausalNode { label, node_type, .. })| {
                let place = *places.entry(key.clone()).or_insert_with(|| {
                    graph.nodes.push(Node {
                        key,
                        label: label.clone(),
                        node_type: node_type.clone(),
                        edges: Vec::new(),
                    });
                    graph.nodes.len() - 1
                });
                let edges = &mut graph.nodes[place].edges;
                edges.extend((edges.last() != Some(&edge)).then_some(edge));
                place
            });
            let (relationship, evidence) = (link.relationship, self.evidence(card));
            graph.edges.push(Edge {
                source,
                target,
                relationship,
                weight: *weight,
                card: Arc::clone(card),
                evidence,
            });
        }
        graph.left_out = links.len() - graph.edges.len();
        graph
    }
}
