// The shapes of nodes and edges on the screen, and what a pointer is on.

import type { ZoomTransform } from "d3-zoom";

import type { Joined, Layout, Placed, Point } from "./layout";

/** In pixels. */
const [LANE_WIDTH, LOOP_RADIUS, REACH] = [22, 13, 7];
const CURVE_STEPS = 12;

/** A node by its key, or an edge by its id. */
export type Choice = { node: string; edge?: undefined } | { edge: string; node?: undefined };

export function onScreen({ x, y }: Point, view: ZoomTransform): Point {
  return { x: view.applyX(x), y: view.applyY(y) };
}

export function radiusOf({ node }: Placed, { k }: ZoomTransform): number {
  return Math.min(4 + 2 * Math.sqrt(node.degree), 16) * Math.min(Math.max(k, 0.3), 1);
}

function along(at: (share: number) => Point): Point[] {
  return Array.from({ length: CURVE_STEPS + 1 }, (_, step) => at(step / CURVE_STEPS));
}

/** From its source to its target. Edges that join the same nodes bend apart, and one to its own node is a loop. */
export function routeOf({ edge, source, target, lane }: Joined, view: ZoomTransform): Point[] {
  const [from, to] = [onScreen(source, view), onScreen(target, view)];
  if (source === target) {
    const radius = LOOP_RADIUS + 5 * lane;
    return along((share) => ({
      x: from.x + radius * Math.sin(2 * Math.PI * share),
      y: from.y - radius + radius * Math.cos(2 * Math.PI * share),
    }));
  }
  if (lane === 0) return [from, to];
  const [dx, dy, side] = [to.x - from.x, to.y - from.y, (lane % 2 === 0) === edge.from < edge.to ? 1 : -1];
  const bend = (side * Math.ceil(lane / 2) * LANE_WIDTH * Math.min(view.k, 1)) / (Math.hypot(dx, dy) || 1);
  return along((share) => {
    const out = 4 * share * (1 - share) * bend;
    return { x: from.x + dx * share - dy * out, y: from.y + dy * share + dx * out };
  });
}

function distanceTo(route: Point[], { x, y }: Point): number {
  return route.reduce((least, to, at) => {
    const from = route[at - 1] ?? to;
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const share = Math.min(
      Math.max(((x - from.x) * dx + (y - from.y) * dy) / (dx * dx + dy * dy || 1), 0),
      1,
    );
    return Math.min(least, Math.hypot(from.x + share * dx - x, from.y + share * dy - y));
  }, Infinity);
}

function nearest<T>(all: T[], distanceOf: (one: T) => number, within: number): T | null {
  let [best, least] = [null as T | null, within];
  for (const one of all) {
    const distance = distanceOf(one);
    if (distance < least) [best, least] = [one, distance];
  }
  return best;
}

/** The node at a point of the screen, or else the edge. */
export function choiceAt({ nodes, edges }: Layout, view: ZoomTransform, point: Point): Choice | null {
  const placed = nearest(
    nodes,
    (one) => distanceTo([onScreen(one, view)], point) - radiusOf(one, view),
    REACH / 2,
  );
  if (placed) return { node: placed.node.key };
  const joined = nearest(edges, (one) => distanceTo(routeOf(one, view), point), REACH);
  return joined && { edge: joined.edge.id };
}
