//! The picture of the graph. It draws as many links and labels as can be told apart, those that matter most first.

use std::collections::HashSet;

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
        text::{fit, width_of},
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
    /// The cells that a label must keep off.
    taken: HashSet<Position>,
}

pub fn picture(map: &Map, area: Rect, buffer: &mut Buffer) {
    let (across, down) = (f64::from(area.width) / 2.0, f64::from(area.height) / 2.0);
    let spot = |(x, y): Spot| {
        ((across + x * (across - MARGIN.0)).floor() + 0.5, (down + y * (down - MARGIN.1)).floor() + 0.5)
    };
    let spots = (0..map.order.len()).map(|node| spot(map.place(node))).collect();
    let mut picture = Picture { map, area, buffer, spots, taken: HashSet::new() };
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
            let sign =
                Span::styled(mark(edge.relationship, way), style.not_dim().fg(colour(edge.relationship)));
            match edge.source == edge.target {
                true => {
                    write_at(self.buffer, self.area, (from.0, from.1 - 1.0), Span::styled("↺", sign.style))
                }
                false => write_at(self.buffer, self.area, (from.0 + 0.6 * way.0, from.1 + 0.6 * way.1), sign),
            }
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

    /// So many cells from a column on, if they are in the picture and free.
    fn free(&self, x: i32, y: i32, width: usize) -> Option<Rect> {
        let cells = Rect::new(x.try_into().ok()?, y.try_into().ok()?, width as u16, 1);
        let is_inside = cells.right() <= self.area.width && cells.bottom() <= self.area.height;
        (is_inside && !cells.positions().any(|at| self.taken.contains(&at))).then_some(cells)
    }

    /// Of the places round a dot, that which hides the least of the links. It has a space at each end.
    fn room_for(&self, width: usize, dot: Position, is_crowded: bool) -> Option<Rect> {
        let (x, y, across) = (i32::from(dot.x), i32::from(dot.y), width as i32);
        let places =
            [(x + 1, y), (x - across - 2, y), (x - across / 2 - 1, y - 1), (x - across / 2 - 1, y + 1)];
        let hidden = |cells: &Rect| {
            cells
                .positions()
                .filter(|at| self.buffer[(self.area.x + at.x, self.area.y + at.y)].symbol() != " ")
                .count()
        };
        // Above or below, it might be taken for another dot's.
        let places = places.into_iter().take(if is_crowded { 2 } else { 4 });
        places
            .filter_map(|(x, y)| self.free(x, y, width + 2))
            .min_by_key(|cells| hidden(cells) + 5 * usize::from(cells.y != dot.y))
    }

    fn nodes(&mut self, neighbours: &[usize]) {
        let (map, plain) = (self.map, Style::new());
        let mut seen = vec![false; map.order.len()];
        let by_rank = [(map.selected, plain.fg(ACCENT).bold().reversed())]
            .into_iter()
            .chain(map.found.iter().map(|node| (*node, plain.yellow().bold().underlined())))
            .chain(neighbours.iter().map(|node| (*node, plain.bold())))
            .chain(map.order.iter().map(|node| (*node, plain)))
            .filter(|(node, _)| !std::mem::replace(&mut seen[*node], true));
        let in_view: Vec<_> =
            by_rank.filter_map(|(node, style)| Some((node, self.cell(node)?, style))).collect();
        let is_crowded = in_view.len() > FEW;
        let dot_style = |style: Style| style.not_underlined().not_reversed();
        for (_, at, style) in in_view.iter().rev() {
            self.put(*at, if is_crowded && *style == plain { "·" } else { "●" }, dot_style(*style));
            self.taken.extend((!is_crowded).then_some(*at));
        }
        let mut room = (LABELS * f64::from(self.area.area())) as usize;
        for (node, at, style) in in_view {
            if room < LABEL_WIDTH {
                break;
            } else if !self.taken.insert(at) && is_crowded {
                continue;
            }
            let label = fit(vec![map.graph().nodes[node].label.clone().into()], LABEL_WIDTH).to_string();
            let Some(cells) = self.room_for(width_of(&label), at, is_crowded) else { continue };
            room -= width_of(&label);
            self.taken.extend(cells.positions());
            self.put(at, "●", dot_style(style));
            self.put(cells.as_position(), &" ".repeat(cells.width.into()), plain);
            self.put(Position::new(cells.x + 1, cells.y), &label, style);
        }
    }

    fn put(&mut self, at: Position, text: &str, style: Style) {
        self.buffer.set_string(self.area.x + at.x, self.area.y + at.y, text, Style::reset().patch(style));
    }
}
