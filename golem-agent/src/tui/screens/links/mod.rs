//! The causal graph: a picture of it, and words on what is selected.

mod map;
mod paint;

pub use map::Map;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::{Color, Stylize},
};
use shared_proto::grimoire::Relationship;

use super::grimoire::query;
use crate::{
    browse::{Edge, Graph},
    phrases::count,
    tui::{
        app::App,
        parts::{
            figures::{ACCENT, dotted, rule, spaced, verb},
            page::{Page, Scroll, Target},
            text::Spans,
        },
    },
};

/// Of a node's links, and of each link's episodes.
const MAX_LINKS: usize = 200;
const MAX_EPISODES: usize = 3;

fn colour(relationship: Relationship) -> Color {
    match relationship {
        Relationship::Causes => Color::Green,
        Relationship::Inhibits => Color::Red,
        Relationship::Correlates => Color::Yellow,
        _ => Color::LightBlue,
    }
}

/// What an edge claims, and how well that is founded.
fn claim(graph: &Graph, edge: &Edge, page: &mut Page) {
    let [source, target] = [edge.source, edge.target].map(|node| graph.nodes[node].label.clone().bold());
    let verb = format!(" {} ", verb(edge.relationship)).fg(colour(edge.relationship));
    let domain = edge.card.domain.as_ref().map(|domain| format!(" in {domain}").dim());
    let facts = format!("{:.2} · {}", edge.weight, count(edge.evidence.len() as u64, "episode", "episodes"));
    page.ends([source, verb, target].into_iter().chain(domain).collect(), vec![facts.dim()]);
}

pub fn draw(app: &App, bar: Rect, area: Rect, buffer: &mut Buffer) {
    let (map, ask, graph) = (&app.map, &app.list.ask, app.map.graph());
    let found = (!ask.query.trim().is_empty()).then(|| format!(" ({} found)", map.found.len()).dim());
    let asked = query(ask).into_iter().chain(found);
    let filters = ask.filter.commands().into_iter().map(|command| format!(" {command}").fg(ACCENT));
    let left_out = (graph.left_out > 0).then(|| format!("{} left out", graph.left_out).yellow());
    let size = format!(
        "{}, {}",
        count(graph.nodes.len() as u64, "node", "nodes"),
        count(graph.edges.len() as u64, "link", "links")
    );
    let zoom = (map.zoom > 1.0).then(|| format!("×{:.1}", map.zoom).dim());
    rule(asked.chain(filters).collect(), dotted([Some(size.into()), left_out, zoom]), bar, buffer);
    let Some(node) = map.node() else {
        let why = match (map.has_arrived(), ask.filter.commands().is_empty()) {
            (false, _) => "Laying the graph out…",
            (true, true) => "There is no causal link yet. The Curator draws them from episodes.",
            (true, false) => "No causal link passes the filters. :clear clears them.",
        };
        return Page::say(why, area, buffer);
    };
    let [picture, line, status] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(1), Constraint::Length(2)]).areas(area);
    paint::picture(map, picture, buffer);
    let legend =
        Relationship::ALL.iter().filter(|kind| graph.edges.iter().any(|edge| edge.relationship == **kind));
    let legend = legend.map(|kind| {
        Some(format!("{} {}", paint::mark(*kind, (1.0, 0.0)), spaced(kind.as_str())).fg(colour(*kind)))
    });
    let about = [
        Some(node.label.clone().bold()),
        node.node_type.clone().map(Stylize::dim),
        Some(count(node.edges.len() as u64, "link", "links").dim()),
    ];
    rule(dotted(about), dotted(legend), line, buffer);
    let mut page = Page::new(status);
    match map.edge() {
        Some(edge) => {
            claim(graph, edge, &mut page);
            let episodes: Spans =
                dotted(edge.evidence.iter().take(MAX_EPISODES).map(|card| Some(card.excerpt.clone().into())));
            page.line(if episodes.is_empty() {
                vec!["No episode is among its sources.".dim()]
            } else {
                episodes
            });
        }
        None => {
            for edge in node.edges.iter().take(2) {
                claim(graph, &graph.edges[*edge], &mut page);
            }
        }
    }
    Scroll::default().draw(page, status, buffer);
}

/// A node's links, each with its first episodes.
pub fn node_page(graph: &Graph, key: &str, page: &mut Page) {
    let Some(node) = graph.nodes.iter().find(|node| node.key == key) else {
        return page.text("This node is no longer in the graph.");
    };
    page.line(dotted([Some(node.label.clone().bold()), node.node_type.clone().map(Stylize::dim)]));
    for edge in node.edges.iter().take(MAX_LINKS).map(|edge| &graph.edges[*edge]) {
        page.gap();
        page.stop(Target::Entry(edge.card.id), |page| claim(graph, edge, page));
        for card in edge.evidence.iter().take(MAX_EPISODES) {
            page.link("  ", Some(card));
        }
    }
    page.more(node.edges.len().saturating_sub(MAX_LINKS), "link", "links");
}
