//! The picture of the graph. It draws as many links and labels as can be told apart, those that matter most first.

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
    style::Style,
    text::Span,
};
use shared_proto::grimoire::Relationship;

use super::{Map, colour};
use crate::{
    browse::Edge,
    tui::parts::{
        figures::ACCENT,
        sketch::{Spot, strokes, write_at},
        text::fit,
    },
};

/// Columns and rows between the outermost nodes and the edge of the picture.
const MARGIN: Spot = (6.0, 1.0);
/// The shares of the cells that links in the background may cross, and that labels may cover.
const INK: f64 = 0.3;
const LABELS: f64 = 0.2;
const LABEL_WIDTH: usize = 24;
/// Links of the selected node that are drawn in colour.
const MAX_BRIGHT: usize = 40;
/// With more nodes in view than this, one with no label is a small dot, which a label may hide.
const FEW: usize = 60;

/// The sign on a link that goes that way.
pub fn mark(relationship: Relationship, (right, down): Spot) -> &'static str {
    let eighth = ((2.0 * down).atan2(right) / std::f64::consts::FRAC_PI_4).round() as i32;
    match relationship {
        Relationship::Inhibits => "×",
        Relationship::Correlates => "~",
        _ => ["→", "↘", "↓", "↙", "←", "↖", "↑", "↗"][eighth.rem_euclid(8) as usize],
    }
}

struct Picture<'a> {
    map: &'a Map,
    area: Rect,
    buffer: &'a mut Buffer,
    spots: Vec<Spot>,
    /// For each cell, whether a label must keep off it.
    taken: Vec<bool>,
}

pub fn picture(map: &Map, area: Rect, buffer: &mut Buffer) {
    let (across, down) = (f64::from(area.width) / 2.0, f64::from(area.height) / 2.0);
    let spot = |(x, y): Spot| {
        ((across + x * (across - MARGIN.0)).floor() + 0.5, (down + y * (down - MARGIN.1)).floor() + 0.5)
    };
    let spots = (0..map.order.len()).map(|node| spot(map.place(node))).collect();
    let mut picture = Picture { map, area, buffer, spots, taken: vec![false; area.area() as usize] };
    let neighbours = picture.links();
    picture.nodes(&neighbours);
}

impl Picture<'_> {
    /// From the top left, if it is in view.
    fn cell(&self, node: usize) -> Option<Position> {
        let (x, y) = self.spots[node];
        (x > 0.0 && y > 0.0 && x < self.area.width.into() && y < self.area.height.into())
            .then(|| Position::new(x as u16, y as u16))
    }

    fn draw(&mut self, edges: &[&Edge], style: Style, has_marks: bool) {
        let lines: Vec<_> =
            edges.iter().map(|edge| (self.spots[edge.source], self.spots[edge.target])).collect();
        strokes(self.buffer, self.area, style, &lines);
        for (edge, (from, to)) in edges.iter().zip(lines).filter(|_| has_marks) {
            let way = (to.0 - from.0, to.1 - from.1);
            let sign = Span::styled(mark(edge.relationship, way), style.fg(colour(edge.relationship)));
            write_at(self.buffer, self.area, (from.0 + 0.6 * way.0, from.1 + 0.6 * way.1), sign);
        }
    }

    /// Gives the nodes at the ends of the selected node's links, that of the selected link first.
    fn links(&mut self) -> Vec<usize> {
        let (map, graph) = (self.map, self.map.graph());
        let in_view =
            graph.edges.iter().filter(|edge| self.cell(edge.source).or(self.cell(edge.target)).is_some());
        let mut ink = INK * f64::from(self.area.area());
        let background: Vec<_> = (in_view.clone())
            .take_while(|edge| {
                let (from, to) = (self.spots[edge.source], self.spots[edge.target]);
                ink -= (to.0 - from.0).abs().max((to.1 - from.1).abs()).clamp(1.0, self.area.width.into());
                ink > 0.0
            })
            .collect();
        self.draw(&background, Style::new().dim(), in_view.count() <= FEW);
        let own = map
            .node()
            .iter()
            .flat_map(|node| node.edges.iter().take(MAX_BRIGHT))
            .map(|edge| &graph.edges[*edge])
            .collect::<Vec<_>>();
        let bright = map.edge().map_or(own.clone(), |edge| vec![edge]);
        for kind in Relationship::ALL {
            let edges: Vec<_> = bright.iter().copied().filter(|edge| edge.relationship == *kind).collect();
            self.draw(&edges, Style::new().fg(colour(*kind)).bold(), true);
        }
        map.edge().into_iter().chain(own).map(|edge| edge.source + edge.target - map.selected).collect()
    }

    /// Takes so many cells from a column on, if they are all free.
    fn take(&mut self, x: i32, y: u16, width: usize) -> bool {
        let Some(x) = usize::try_from(x).ok().filter(|x| x + width <= self.area.width.into()) else {
            return false;
        };
        let cells = &mut self.taken[usize::from(y) * usize::from(self.area.width) + x..][..width];
        let is_free = !cells.contains(&true);
        cells.iter_mut().for_each(|cell| *cell |= is_free);
        is_free
    }

    fn nodes(&mut self, neighbours: &[usize]) {
        let (map, corner) = (self.map, self.area);
        let mut seen = vec![false; map.order.len()];
        let by_rank = [map.selected]
            .into_iter()
            .map(|node| (node, Style::new().fg(ACCENT).bold().reversed()))
            .chain(map.found.iter().map(|node| (*node, Style::new().yellow().bold().underlined())))
            .chain(neighbours.iter().map(|node| (*node, Style::new().bold())))
            .chain(map.order.iter().map(|node| (*node, Style::new())))
            .filter(|(node, _)| !std::mem::replace(&mut seen[*node], true));
        let in_view: Vec<_> =
            by_rank.filter_map(|(node, style)| Some((node, self.cell(node)?, style))).collect();
        let is_crowded = in_view.len() > FEW;
        for (_, at, style) in in_view.iter().rev() {
            let dot = if is_crowded && *style == Style::new() { "·" } else { "●" };
            self.put(
                corner.x + at.x,
                corner.y + at.y,
                Span::styled(dot, style.not_underlined().not_reversed()),
            );
            if !is_crowded {
                self.take(at.x.into(), at.y, 1);
            }
        }
        let mut room = (LABELS * f64::from(corner.area())) as usize;
        for (node, at, style) in in_view {
            let label = fit(vec![map.graph().nodes[node].label.clone().into()], LABEL_WIDTH);
            let (width, x) = (label.width(), i32::from(at.x));
            if room < width || (is_crowded && !self.take(x, at.y, 1)) {
                continue;
            }
            // With a space on each side: right of its dot, left of it, or else above or below.
            let (centred, rows) = (
                x - width as i32 / 2 - 1,
                [at.y.checked_sub(1), Some(at.y + 1).filter(|y| *y < corner.height)],
            );
            let beside = [(x + 1, at.y), (x - width as i32 - 2, at.y)].into_iter();
            let mut places =
                beside.chain(rows.into_iter().flatten().filter(|_| !is_crowded).map(|y| (centred, y)));
            let Some((x, y)) = places.find(|(x, y)| self.take(*x, *y, width + 2)) else { continue };
            room -= width;
            self.put(
                corner.x + at.x,
                corner.y + at.y,
                Span::styled("●", style.not_underlined().not_reversed()),
            );
            self.put(corner.x + x as u16, corner.y + y, " ".repeat(width + 2).into());
            self.put(corner.x + x as u16 + 1, corner.y + y, Span::styled(label.to_string(), style));
        }
    }

    fn put(&mut self, x: u16, y: u16, span: Span) {
        self.buffer.set_span(
            x,
            y,
            &Span::styled(span.content, Style::reset().patch(span.style)),
            self.area.right() - x,
        );
    }
}
