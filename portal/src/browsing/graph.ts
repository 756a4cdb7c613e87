// The causal links of a Grimoire, as a graph.

import { cut } from "../records/lenient";
import { readLink, type Link, type Relationship } from "../records/particulars";
import { label } from "../records/search";
import type { Catalogue } from "./catalogue";
import { passes, type Filters } from "./filters";

const MAX_NODES = 2_000;
const MAX_EDGES = 6_000;
/** Of what is shown of a node. The whole is in its links' entries. */
const NAME_CHARACTERS = 200;

export interface GraphNode {
  /** Its name as a label. */
  key: string;
  name: string;
  type: string | null;
  domain: string | null;
  /** The entry that it stands for. */
  entry: string | null;
  /** How many edges end at it. */
  degree: number;
}

export interface GraphEdge {
  /** Of its entry. */
  id: string;
  /** The keys of its ends. */
  from: string;
  to: string;
  relationship: Relationship;
  weight: number;
}

export interface Graph {
  nodes: GraphNode[];
  /** The heaviest first. */
  edges: GraphEdge[];
  /** Edges that there was no room for. */
  leftOut: number;
}

function nodeOf(key: string, { label: name, type, domain, entry }: Link["source"]): GraphNode {
  const short = (text: string | null) => text && cut(text, NAME_CHARACTERS);
  return {
    key,
    name: cut(name, NAME_CHARACTERS),
    type: short(type),
    domain: short(domain),
    entry,
    degree: 0,
  };
}

export function graphOf(catalogue: Catalogue, filters: Filters, now: number): Graph {
  const links = catalogue.items
    .filter(({ kind, gist }) => kind === "causal_link" && ["active", "candidate"].includes(gist.status))
    .filter((item) => passes(item, filters, now))
    .flatMap(({ id, confidence }) => {
      const link = readLink(catalogue.grimoire.entry(id)?.fields.causal_link);
      return link ? { ...link, id, weight: link.weight ?? confidence } : [];
    })
    .sort((a, b) => b.weight - a.weight || (b.id > a.id ? 1 : -1));
  const [nodes, edges] = [new Map<string, GraphNode>(), [] as GraphEdge[]];
  const attach = (key: string, end: Link["source"]) => {
    const node = nodes.get(key) ?? nodeOf(key, end);
    node.degree++;
    nodes.set(key, node);
  };
  for (const { id, source, target, relationship, weight } of links) {
    if (edges.length === MAX_EDGES) break;
    const [from, to] = [label(source.label), label(target.label)];
    if (nodes.size + [...new Set([from, to])].filter((key) => !nodes.has(key)).length > MAX_NODES) continue;
    attach(from, source);
    if (to !== from) attach(to, target);
    edges.push({ id, from, to, relationship, weight });
  }
  return { nodes: [...nodes.values()], edges, leftOut: links.length - edges.length };
}

/** The ids of the episodes among an edge's sources and their sources. */
export function evidenceOf(catalogue: Catalogue, id: string): string[] {
  const sourcesOf = (of: string) => catalogue.item(of)?.gist.sources ?? [];
  const sources = [...new Set(sourcesOf(id))];
  const reached = new Set([...sources, ...sources.flatMap(sourcesOf)]);
  return [...reached].filter((source) => catalogue.item(source)?.kind === "episode");
}
