// The canvas that the graph stands on: its size, its pan and zoom, and when it is drawn.

import { select } from "d3-selection";
import { zoom, zoomIdentity, type D3ZoomEvent, type ZoomTransform } from "d3-zoom";

import type { Graph } from "../../../browsing/graph";
import { choiceAt, type Choice } from "./geometry";
import { Layout, type Point } from "./layout";
import { paint } from "./paint";

/** Of a frame, what the layout may take before it stops for the next. */
const LAYOUT_MS = 4;
const [LEAST_SCALE, MOST_SCALE, MOST_FITTED_SCALE] = [0.02, 6, 1.4];
/** In pixels, around a graph that is fitted. It leaves room for labels. */
const MARGIN = 44;

export class Stage {
  private readonly layout = new Layout();
  private readonly zoom = zoom<HTMLCanvasElement, unknown>()
    .scaleExtent([LEAST_SCALE, MOST_SCALE])
    .clickDistance(4);
  private readonly resizing = new ResizeObserver(() => this.redraw());
  private readonly variables = new Map<string, string>();
  private view = zoomIdentity;
  /** Until someone moves the view, it keeps the whole graph in sight. */
  private isFitted = true;
  private marked: Set<string> | null = null;
  private chosen: Choice | null = null;
  private frame = 0;

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.zoom.on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
      this.view = transform;
      if (sourceEvent) this.isFitted = false;
      this.redraw();
    });
    select(canvas).call(this.zoom);
    this.resizing.observe(canvas);
  }

  close(): void {
    cancelAnimationFrame(this.frame);
    this.resizing.disconnect();
    select(this.canvas).on(".zoom", null);
  }

  show(graph: Graph): void {
    this.layout.set(graph);
    this.redraw();
  }

  highlight(marked: Set<string> | null, chosen: Choice | null): void {
    [this.marked, this.chosen] = [marked, chosen];
    this.redraw();
  }

  /** For when the theme has changed. */
  recolour(): void {
    this.variables.clear();
    this.redraw();
  }

  choiceAt(point: Point): Choice | null {
    return choiceAt(this.layout, this.view, point);
  }

  pan(x: number, y: number): void {
    this.isFitted = false;
    this.zoom.translateBy(select(this.canvas), x / this.view.k, y / this.view.k);
  }

  scale(by: number): void {
    this.isFitted = false;
    this.zoom.scaleBy(select(this.canvas), by);
  }

  fit(): void {
    this.isFitted = true;
    this.redraw();
  }

  shake(): void {
    this.layout.shake();
    this.fit();
  }

  /** Brings a node or an edge to the middle, near enough to read. */
  centre({ node, edge }: Choice): void {
    const joined = this.layout.edges.find((one) => one.edge.id === edge);
    const points = joined
      ? [joined.source, joined.target]
      : this.layout.nodes.filter((one) => one.node.key === node);
    this.isFitted = false;
    this.move(this.framing(points, Math.max(this.view.k, 1)));
  }

  private move(to: ZoomTransform): void {
    if (to.toString() !== this.view.toString()) this.zoom.transform(select(this.canvas), to);
  }

  /** The view that has these in its middle, as near as they fit and `most` allows. */
  private framing(points: Point[], most: number): ZoomTransform {
    if (points.length === 0) return this.view;
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const fits = Math.min(
      (width - 2 * MARGIN) / (right - left),
      (height - 2 * MARGIN) / (bottom - top),
      most,
    );
    return zoomIdentity
      .translate(width / 2, height / 2)
      .scale(Math.max(fits, LEAST_SCALE))
      .translate(-(left + right) / 2, -(top + bottom) / 2);
  }

  private redraw(): void {
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  private draw(): void {
    const { canvas, layout, marked, chosen } = this;
    if (!layout.isSettled) layout.step(LAYOUT_MS);
    if (this.isFitted) this.move(this.framing(layout.nodes, MOST_FITTED_SCALE));
    this.frame = 0;
    canvas.ariaBusy = String(!layout.isSettled);
    if (!layout.isSettled) this.redraw();
    if (!layout.isSettled && matchMedia("(prefers-reduced-motion: reduce)").matches) return;

    const [{ clientWidth: width, clientHeight: height }, pen] = [canvas, canvas.getContext("2d")];
    const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
    pen?.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    if (pen) paint(pen, { layout, view: this.view, width, height, marked, chosen, css: this.css });
  }

  private readonly css = (name: string): string => {
    const value = this.variables.get(name) ?? getComputedStyle(this.canvas).getPropertyValue(name).trim();
    this.variables.set(name, value);
    return value;
  };
}
