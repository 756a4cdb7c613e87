// Drawing one frame of the graph.

import type { ZoomTransform } from "d3-zoom";

import { cut } from "../../../records/lenient";
import type { Relationship } from "../../../records/particulars";
import { onScreen, radiusOf, routeOf, type Choice } from "./geometry";
import type { Joined, Layout, Placed, Point } from "./layout";

/** With more edges than this in sight, each is a plain hairline, which is many times faster to draw. */
const MAX_DETAILED = 250;
const MAX_LABELS = 60;
/** In a crowd, more would hide the nodes that they name. */
const MAX_LABELS_IN_CROWD = 12;
/** Of the nodes in sight, how many are tried for a label. */
const MAX_TRIED = 300;
const LABEL_CHARACTERS = 28;
const LABEL_HEIGHT = 15;
/** At a smaller scale, a label beside its node would lie over the next. */
const FLANKED_FROM = 0.5;
const FADED = 0.2;

/** Each one's colour, and its shape, so that colour is not all that tells them apart. */
export const STROKES: Record<Relationship, { colour: string; dash: number[]; end: "arrow" | "bar" | null }> =
  {
    causes: { colour: "--series-1", dash: [], end: "arrow" },
    inhibits: { colour: "--series-4", dash: [], end: "bar" },
    correlates: { colour: "--series-3", dash: [6, 4], end: null },
    derived_from: { colour: "--series-6", dash: [2, 3], end: "arrow" },
  };

export interface Scene {
  layout: Layout;
  view: ZoomTransform;
  width: number;
  height: number;
  /** The keys of the nodes that a search has marked, if there is one. */
  marked: Set<string> | null;
  chosen: Choice | null;
  /** Gives a CSS variable. */
  css: (name: string) => string;
}

type Pen = CanvasRenderingContext2D;

function isInSight(points: Point[], { width, height }: Scene): boolean {
  const margin = 20;
  return (
    points.some(({ x }) => x > -margin) &&
    points.some(({ x }) => x < width + margin) &&
    points.some(({ y }) => y > -margin) &&
    points.some(({ y }) => y < height + margin)
  );
}

function paintEnd(pen: Pen, route: Point[], clear: number, end: "arrow" | "bar"): void {
  const to = route.at(-1);
  const from = to && route.findLast(({ x, y }) => Math.hypot(to.x - x, to.y - y) > clear + 4);
  if (!from) return;
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const corners = end === "arrow" ? [0, 0, 10, 4.5, 10, -4.5] : [2, 7, 5, 7, 5, -7, 2, -7];
  pen.beginPath();
  for (let at = 0; at < corners.length; at += 2) {
    const [back, aside] = [clear + (corners[at] ?? 0), corners[at + 1] ?? 0];
    pen.lineTo(to.x - dx * back - dy * aside, to.y - dy * back + dx * aside);
  }
  pen.fill();
}

function paintEdges(pen: Pen, scene: Scene, isLit: (joined: Joined) => boolean): void {
  const { layout, view, chosen, css } = scene;
  const routed = layout.edges
    .map((joined) => ({ joined, route: routeOf(joined, view), lit: isLit(joined) }))
    .filter(({ route }) => isInSight(route, scene));
  const [areFew, areFewLit] = [routed, routed.filter(({ lit }) => lit)].map(
    ({ length }) => length <= MAX_DETAILED,
  );
  for (const { joined, route, lit } of routed) {
    const [{ edge, target }, isDetailed] = [joined, lit ? areFewLit : areFew];
    const { colour, dash, end } = STROKES[edge.relationship];
    pen.globalAlpha = !lit ? FADED : isDetailed ? 1 : 0.55;
    pen.strokeStyle = css(colour);
    pen.lineWidth = isDetailed
      ? 1 + 1.5 * Math.min(edge.weight, 1) + (edge.id === chosen?.edge ? 1.5 : 0)
      : 1 / devicePixelRatio;
    pen.setLineDash(isDetailed ? dash : []);
    pen.beginPath();
    for (const { x, y } of route) pen.lineTo(x, y);
    pen.stroke();
    if (!isDetailed || !end) continue;
    pen.fillStyle = css(colour);
    paintEnd(pen, route, radiusOf(target, view) + 1, end);
  }
  pen.setLineDash([]);
}

function paintNodes(pen: Pen, { view, marked, chosen, css }: Scene, nodes: Placed[]): void {
  for (const placed of nodes) {
    const [{ x, y }, radius, { key }] = [onScreen(placed, view), radiusOf(placed, view), placed.node];
    pen.fillStyle = css(key === chosen?.node ? "--accent" : marked?.has(key) ? "--series-2" : "--muted");
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    if (key !== chosen?.node && !marked?.has(key)) continue;
    [pen.strokeStyle, pen.lineWidth] = [pen.fillStyle, 1.5];
    pen.beginPath();
    pen.arc(x, y, radius + 3, 0, 2 * Math.PI);
    pen.stroke();
  }
}

/** Of those that would overlap, the first is kept. */
function paintLabels(pen: Pen, { layout, view, css, width: room }: Scene, nodes: Placed[]): void {
  // A label goes to the side that fewer edges leave by, where it hides no arrowhead.
  const downwards = new Map<Placed, number>();
  for (const { source, target } of layout.edges) {
    const slope = (target.y - source.y) / (Math.hypot(target.x - source.x, target.y - source.y) || 1);
    downwards.set(source, (downwards.get(source) ?? 0) + slope);
    downwards.set(target, (downwards.get(target) ?? 0) - slope);
  }
  const most = nodes.length > MAX_TRIED ? MAX_LABELS_IN_CROWD : MAX_LABELS;
  const taken: (Point & { width: number })[] = [];
  [pen.font, pen.textBaseline] = [`12px ${css("--sans")}`, "middle"];
  for (const placed of nodes.slice(0, MAX_TRIED)) {
    const [text, centre] = [cut(placed.node.name, LABEL_CHARACTERS), onScreen(placed, view)];
    const [width, clear] = [pen.measureText(text).width + 6, radiusOf(placed, view) + 4];
    const middle = Math.max(Math.min(centre.x - width / 2, room - width), 0);
    const ends = [centre.y + clear, centre.y - clear - LABEL_HEIGHT].map((y) => ({ x: middle, y }));
    const flanks = [centre.x + clear, centre.x - clear - width]
      .filter((x) => view.k >= FLANKED_FROM && x >= 0 && x + width <= room)
      .map((x) => ({ x, y: centre.y - LABEL_HEIGHT / 2 }));
    const free = [...((downwards.get(placed) ?? 0) > 0 ? ends.reverse() : ends), ...flanks].find(({ x, y }) =>
      taken.every((it) => it.x > x + width || it.x + it.width < x || Math.abs(it.y - y) >= LABEL_HEIGHT),
    );
    if (!free) continue;
    const { x, y } = free;
    [pen.globalAlpha, pen.fillStyle] = [0.8, css("--surface")];
    pen.fillRect(x, y, width, LABEL_HEIGHT);
    [pen.globalAlpha, pen.fillStyle] = [1, css("--text")];
    pen.fillText(text, x + 3, y + LABEL_HEIGHT / 2);
    if (taken.push({ x, y, width }) === most) return;
  }
}

/** What is chosen, or else marked, stands out with what it touches. */
export function paint(pen: Pen, scene: Scene): void {
  const { layout, view, marked, chosen } = scene;
  const isFocal = (key: string) => (chosen ? key === chosen.node : (marked?.has(key) ?? true));
  const isLit = ({ edge }: Joined) => edge.id === chosen?.edge || isFocal(edge.from) || isFocal(edge.to);
  const touched = new Set(layout.edges.filter(isLit).flatMap(({ source, target }) => [source, target]));
  const inSight = layout.nodes.filter((placed) => isInSight([onScreen(placed, view)], scene));
  const focal = inSight.filter(({ node }) => isFocal(node.key));
  const near = inSight.filter((placed) => touched.has(placed) && !isFocal(placed.node.key));
  const far = inSight.filter((placed) => !touched.has(placed) && !isFocal(placed.node.key));
  pen.clearRect(0, 0, scene.width, scene.height);
  paintEdges(pen, scene, isLit);
  pen.globalAlpha = 2 * FADED;
  paintNodes(pen, scene, far);
  pen.globalAlpha = 1;
  paintNodes(pen, scene, [...near, ...focal]);
  paintLabels(pen, scene, [...focal, ...near, ...(inSight.length <= MAX_LABELS ? far : [])]);
}
