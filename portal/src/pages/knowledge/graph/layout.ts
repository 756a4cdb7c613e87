// Where nodes stand. One keeps its place while the graph changes around it.

import { forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";

import type { Graph, GraphEdge, GraphNode } from "../../../browsing/graph";

const LINK_LENGTH = 90;
const REPULSION = -260;
/** It comes to rest in 150 steps. */
const COOLING = 0.045;

export interface Point {
  x: number;
  y: number;
}

export interface Placed extends Point {
  node: GraphNode;
  /** Where it is pinned. */
  fx?: number | null;
  fy?: number | null;
}

export interface Joined {
  edge: GraphEdge;
  source: Placed;
  target: Placed;
  /** How many heavier edges join the same two nodes. */
  lane: number;
}

export class Layout {
  /** Those with the most edges first. */
  nodes: Placed[] = [];
  edges: Joined[] = [];
  /** With those that a filter hides. */
  private readonly places = new Map<string, Placed>();
  private readonly simulation = forceSimulation<Placed>()
    .force("charge", forceManyBody().strength(REPULSION).theta(1.2))
    .force("x", forceX().strength(0.05))
    .force("y", forceY().strength(0.07))
    .alphaDecay(COOLING)
    .alpha(0)
    .stop();

  get isSettled(): boolean {
    return this.simulation.alpha() < this.simulation.alphaMin();
  }

  set({ nodes, edges }: Graph): void {
    const { places, simulation } = this;
    const fresh = new Set(nodes.filter(({ key }) => !places.has(key)).map(({ key }) => key));
    if (this.isSettled) for (const placed of places.values()) [placed.fx, placed.fy] = [placed.x, placed.y];
    // The simulation gives a place to a node that has none.
    for (const node of nodes)
      places.set(node.key, Object.assign(places.get(node.key) ?? { x: NaN, y: NaN }, { node }));
    this.nodes = nodes
      .flatMap(({ key }) => places.get(key) ?? [])
      .sort((a, b) => b.node.degree - a.node.degree);
    const lanes = new Map<string, number>();
    this.edges = edges.flatMap((edge) => {
      const [source, target, pair] = [
        places.get(edge.from),
        places.get(edge.to),
        [edge.from, edge.to].sort().join("\n"),
      ];
      const lane = lanes.get(pair) ?? 0;
      lanes.set(pair, lane + 1);
      return source && target ? { edge, source, target, lane } : [];
    });
    const links = this.edges.filter(({ source, target, lane }) => source !== target && lane === 0);
    simulation.force("link", null).nodes(this.nodes).force("link", forceLink(links).distance(LINK_LENGTH));
    if (fresh.size > 0) simulation.alpha(1);
  }

  /** Frees every node to find a new place. */
  shake(): void {
    for (const placed of this.places.values()) [placed.fx, placed.fy] = [null, null];
    this.simulation.alpha(1);
  }

  /** Takes one step, and then more for as long as that is given. */
  step(milliseconds: number): void {
    const until = performance.now() + milliseconds;
    do this.simulation.tick();
    while (!this.isSettled && performance.now() < until);
  }
}
