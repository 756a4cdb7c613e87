//! Where each node of the causal graph lies: edges pull, nodes push, and all drift towards the middle.

use std::collections::HashMap;

use crate::browse::Graph;

pub type Point = [f32; 2];

/// From scratch, and when most nodes have a place already.
const ROUNDS: [usize; 2] = [200, 40];
/// An edge at rest is about 1 long.
const GRAVITY: f32 = 1.0;
/// In radians. Points that are this far round from each other fill a disc evenly.
const GOLDEN_ANGLE: f32 = 2.399_963;

#[derive(Default)]
pub struct Atlas {
    pub graph: Graph,
    /// For each node.
    pub points: Vec<Point>,
}

/// The least and the most on each axis.
fn bounds(points: &[Point]) -> [(f32, f32); 2] {
    [0, 1].map(|axis| {
        points
            .iter()
            .fold((f32::MAX, f32::MIN), |(least, most), it| (least.min(it[axis]), most.max(it[axis])))
    })
}

/// The nodes in the order of a walk, so that neighbours start near each other.
fn walk(graph: &Graph) -> Vec<(usize, Option<usize>)> {
    let (mut order, mut seen) = (Vec::new(), vec![false; graph.nodes.len()]);
    for root in 0..graph.nodes.len() {
        let mut waiting = vec![(root, None)];
        while let Some((node, parent)) = waiting.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                order.push((node, parent));
                let edges = graph.nodes[node].edges.iter().map(|edge| &graph.edges[*edge]);
                waiting.extend(edges.map(|edge| (edge.source + edge.target - node, Some(node))));
            }
        }
    }
    order
}

/// Near nodes push one by one, and those in each far square of a grid as one.
fn pushes(points: &[Point]) -> Vec<Point> {
    let (side, bounds) = ((1.7 * (points.len() as f32).powf(0.25)) as usize, bounds(points));
    let square = |point: &Point| {
        [0, 1].map(|axis| {
            let (least, most) = bounds[axis];
            (((point[axis] - least) / (most - least + 1e-3) * side as f32) as usize).min(side - 1)
        })
    };
    let mut squares = vec![Vec::new(); side * side];
    for point in points {
        let [x, y] = square(point);
        squares[y * side + x].push(*point);
    }
    let middle = |points: &Vec<Point>| {
        [0, 1].map(|axis| points.iter().map(|it| it[axis]).sum::<f32>() / points.len().max(1) as f32)
    };
    let middles: Vec<_> = squares.iter().map(middle).collect();
    let push = |point: &Point| {
        let (mut force, [x, y]) = ([0.0; 2], square(point));
        let mut feel = |other: &Point, mass: f32| {
            let (dx, dy) = (point[0] - other[0], point[1] - other[1]);
            let strength = mass / (dx * dx + dy * dy + 0.01);
            force = [force[0] + dx * strength, force[1] + dy * strength];
        };
        for (at, members) in squares.iter().enumerate() {
            if (at % side).abs_diff(x) <= 1 && (at / side).abs_diff(y) <= 1 {
                for other in members {
                    feel(other, 1.0);
                }
            } else {
                feel(&middles[at], members.len() as f32);
            }
        }
        force
    };
    points.iter().map(push).collect()
}

fn relax(graph: &Graph, points: &mut [Point], most_step: f32) {
    let mut forces = pushes(points);
    for edge in &graph.edges {
        let gap = [0, 1].map(|axis| points[edge.target][axis] - points[edge.source][axis]);
        for axis in [0, 1] {
            let pull = gap[axis] * gap[0].hypot(gap[1]);
            forces[edge.source][axis] += pull;
            forces[edge.target][axis] -= pull;
        }
    }
    for (point, force) in points.iter_mut().zip(forces) {
        let force = [0, 1].map(|axis| force[axis] - GRAVITY * point[axis]);
        let scale = (most_step / force[0].hypot(force[1])).min(1.0);
        *point = [0, 1].map(|axis| point[axis] + force[axis] * scale);
    }
}

impl Atlas {
    /// Nodes that it has already stay about where they are.
    pub fn succeeded_by(&self, graph: Graph) -> Self {
        let known: HashMap<_, _> = self.graph.nodes.iter().map(|node| &node.key).zip(&self.points).collect();
        let kept: Vec<_> = graph.nodes.iter().map(|node| known.get(&node.key).map(|point| **point)).collect();
        let (count, kept_count) = (kept.len(), kept.iter().flatten().count());
        if kept_count == count && count == known.len() {
            return Self { graph, points: kept.into_iter().flatten().collect() };
        }
        let is_warm = kept_count * 10 >= 9 * count.max(known.len());
        let mut points = vec![[0.0; 2]; count];
        for (at, (node, parent)) in walk(&graph).into_iter().enumerate() {
            let (from, reach) = parent.map_or(([0.0; 2], (at as f32).sqrt()), |parent| (points[parent], 1.0));
            let (sin, cos) = (at as f32 * GOLDEN_ANGLE).sin_cos();
            points[node] =
                kept[node].filter(|_| is_warm).unwrap_or([from[0] + reach * cos, from[1] + reach * sin]);
        }
        let (rounds, heat) =
            (ROUNDS[usize::from(is_warm)], if is_warm { 0.2 } else { (count as f32).sqrt() / 4.0 });
        for round in 0..if count > 1 { rounds } else { 0 } {
            relax(&graph, &mut points, heat * (1.0 - round as f32 / rounds as f32).powi(2));
        }
        Self { graph, points }
    }

    /// Each node's place, from -1 to 1 on each axis.
    pub fn spread(&self) -> Vec<Point> {
        let bounds = bounds(&self.points);
        let share =
            |value: f32, (least, most): (f32, f32)| (2.0 * value - least - most) / (most - least).max(1.0);
        self.points.iter().map(|point| [0, 1].map(|axis| share(point[axis], bounds[axis]))).collect()
    }
}
