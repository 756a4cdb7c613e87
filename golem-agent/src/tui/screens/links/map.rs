//! Which part of the graph is in view, and what is selected.

use std::{cmp::Reverse, sync::Arc};

use crate::{
    browse::{Edge, Graph, Node},
    tui::{desks::Atlas, parts::sketch::Spot},
};

const ZOOM_STEP: f64 = 1.5;
const MAX_ZOOM: f64 = 60.0;
/// Of the way from the middle of the view to its edge.
const PAN_STEP: f64 = 0.25;

pub struct Map {
    atlas: Option<Arc<Atlas>>,
    /// Each node's place, from -1 to 1 on each axis.
    points: Vec<Spot>,
    middle: Spot,
    pub zoom: f64,
    /// The nodes, the best connected first.
    pub order: Vec<usize>,
    query: String,
    /// Those of them that the query finds.
    pub found: Vec<usize>,
    pub selected: usize,
    /// A place among the selected node's edges.
    along: Option<usize>,
}

impl Default for Map {
    fn default() -> Self {
        let (points, order, query, found) = Default::default();
        Self {
            atlas: None,
            points,
            middle: (0.0, 0.0),
            zoom: 1.0,
            order,
            query,
            found,
            selected: 0,
            along: None,
        }
    }
}

/// The place after `at` among `count`, or before it, going round.
fn step(at: Option<usize>, count: usize, forwards: bool) -> usize {
    match (at, forwards) {
        (Some(at), true) => (at + 1) % count,
        (None, true) => 0,
        (at, false) => (at.unwrap_or(0) + count - 1) % count,
    }
}

impl Map {
    pub fn has_arrived(&self) -> bool {
        self.atlas.is_some()
    }

    pub fn graph(&self) -> &Graph {
        static EMPTY: Graph = Graph { nodes: Vec::new(), edges: Vec::new(), left_out: 0 };
        self.atlas.as_ref().map_or(&EMPTY, |atlas| &atlas.graph)
    }

    pub fn node(&self) -> Option<&Node> {
        self.graph().nodes.get(self.selected)
    }

    pub fn edge(&self) -> Option<&Edge> {
        Some(&self.graph().edges[*self.node()?.edges.get(self.along?)?])
    }

    /// Where a node is in the view, whose edges are at -1 and 1.
    pub fn place(&self, node: usize) -> Spot {
        let (x, y) = self.points[node];
        ((x - self.middle.0) * self.zoom, (y - self.middle.1) * self.zoom)
    }

    /// The selection stays on its node and its link, if they are still there.
    pub fn accept(&mut self, atlas: Arc<Atlas>) {
        let (graph, link) = (&atlas.graph, self.edge().map(|edge| edge.card.id));
        let kept = self.node().and_then(|old| graph.nodes.iter().position(|node| node.key == old.key));
        self.points = atlas.spread().into_iter().map(|[x, y]| (x.into(), y.into())).collect();
        self.order = (0..graph.nodes.len()).collect();
        self.order.sort_by_key(|node| Reverse(graph.nodes[*node].edges.len()));
        self.along = kept.and_then(|node| {
            graph.nodes[node].edges.iter().position(|edge| Some(graph.edges[*edge].card.id) == link)
        });
        self.atlas = Some(atlas);
        self.find();
        self.selected = kept.or(self.found.first().or(self.order.first()).copied()).unwrap_or_default();
        if kept.is_none() {
            self.fit();
        }
    }

    fn find(&mut self) {
        let found = self.graph().find(&self.query);
        self.found = self.order.iter().copied().filter(|node| found.binary_search(node).is_ok()).collect();
    }

    pub fn search(&mut self, query: &str) {
        if self.query != query {
            self.query = query.into();
            self.find();
            if let Some(node) = self.found.first().copied() {
                self.select(node);
            }
        }
    }

    fn is_in_view(&self, node: usize) -> bool {
        node < self.points.len() && self.place(node).0.abs().max(self.place(node).1.abs()) <= 1.0 + 1e-6
    }

    fn select(&mut self, node: usize) {
        (self.selected, self.along) = (node, None);
        if !self.is_in_view(node) {
            self.middle = self.points[node];
        }
    }

    pub fn select_by_key(&mut self, key: &str) {
        if let Some(node) = self.graph().nodes.iter().position(|node| node.key == key) {
            self.select(node);
        }
    }

    pub fn pan(&mut self, right: f64, down: f64) {
        let go = |from: f64, way: f64| (from + way * PAN_STEP / self.zoom).clamp(-1.0, 1.0);
        self.middle = (go(self.middle.0, right), go(self.middle.1, down));
    }

    /// The selected node stays where it is, if it is in view.
    pub fn zoom(&mut self, inwards: bool) {
        let zoom = (self.zoom * if inwards { ZOOM_STEP } else { 1.0 / ZOOM_STEP }).min(MAX_ZOOM);
        if zoom < 1.01 {
            return self.fit();
        }
        if self.is_in_view(self.selected) {
            let (point, place) = (self.points[self.selected], self.place(self.selected));
            self.middle = (point.0 - place.0 / zoom, point.1 - place.1 / zoom);
        }
        self.zoom = zoom;
    }

    pub fn fit(&mut self) {
        (self.middle, self.zoom) = ((0.0, 0.0), 1.0);
    }

    pub fn next_node(&mut self, forwards: bool) {
        let among = if self.found.is_empty() { &self.order } else { &self.found };
        if !among.is_empty() {
            self.select(
                among[step(among.iter().position(|node| *node == self.selected), among.len(), forwards)],
            );
        }
    }

    pub fn next_edge(&mut self, forwards: bool) {
        self.along = self.node().map(|node| step(self.along, node.edges.len(), forwards));
    }

    pub fn leave_edge(&mut self) {
        self.along = None;
    }

    /// To the other end of the selected link, or of the heaviest.
    pub fn cross(&mut self) {
        let heaviest = self.node().map(|node| &self.graph().edges[node.edges[0]]);
        if let Some(end) = self.edge().or(heaviest).map(|edge| edge.source + edge.target - self.selected) {
            self.select(end);
        }
    }
}
