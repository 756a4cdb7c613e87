// One entry in full, as the worker hands it to the page.

import type { Catalogue } from "../browsing/catalogue";
import { flatten } from "../records/exact";
import type { Entry } from "../records/grimoire";
import { cut, isObject } from "../records/lenient";
import { readEpisode, readPattern, type Episode, type Pattern } from "../records/particulars";
import { timeOf, type Fact, type Kind } from "../records/types";
import { MAX_LISTED, newest, rowOf, type Row } from "./views";

/** Indenting can make JSON a hundred times longer. */
const INDENTED_CHARACTERS = 8_000;
/** Of a field's name, which is repeated for each value under it. */
const NAME_CHARACTERS = 40;

/** Where a kind keeps the values that are shown as they are. */
const PARTICULARS: Partial<Record<Kind, string[]>> = {
  episode: ["episode", "market", "readings"],
  heuristic: ["heuristic"],
  warning: ["warning"],
  causal_link: ["causal_link"],
};

export interface Detail extends Entry, Row {
  /** Its confidence, before any discount. */
  stored: number;
  /** As JSON, with every digit. */
  metadata: string | null;
  /** What only its kind has. For an episode, the market's readings. */
  particulars: [string[], string][];
  episode: Episode | null;
  pattern: Pattern | null;
  /** The newest, and newest first. */
  history: Fact[];
  facts: number;
  /** Its stored confidence, before and after each of the newest changes. */
  confidences: { time: number; confidence: number; reason: string | null }[];
  /** Of the entries that were drawn from it. */
  drawn: { ids: string[]; total: number };
}

function particularsOf(kind: Kind, exact: unknown): Detail["particulars"] {
  const within = PARTICULARS[kind]?.reduce((outer, name) => (isObject(outer) ? outer[name] : null), exact);
  return flatten(within)
    .slice(0, MAX_LISTED)
    .map(([path, value]) => [path.map((name) => cut(name, NAME_CHARACTERS)), value]);
}

function confidencesOf(history: Fact[], created: number): Detail["confidences"] {
  const changes = history.filter((fact) => fact.type === "confidence");
  const points = changes.map(({ stamp, to, reason }) => ({
    time: timeOf(stamp),
    confidence: to,
    reason: cut(reason, 80),
  }));
  return changes[0]
    ? [{ time: created, confidence: changes[0].from, reason: null }, ...points].slice(-MAX_LISTED)
    : [];
}

export function detailOf(catalogue: Catalogue, id: string): Detail | null {
  const { grimoire } = catalogue;
  const [entry, item] = [grimoire.entry(id), catalogue.item(id)];
  if (!entry || !item) return null;
  const [exact, history, drawn] = [grimoire.exactFields(id), grimoire.history(id), catalogue.drawnFrom(id)];
  const compact = JSON.stringify(exact.metadata ?? {});
  const metadata =
    compact.length > INDENTED_CHARACTERS ? compact : JSON.stringify(exact.metadata ?? {}, null, 2);
  return {
    ...entry,
    ...rowOf(catalogue, item),
    stored: item.gist.stored,
    metadata: metadata === "{}" ? null : metadata,
    particulars: particularsOf(entry.kind, exact),
    episode: entry.kind === "episode" ? readEpisode(entry.fields.episode) : null,
    pattern: readPattern(entry.fields.pattern),
    history: newest(history),
    facts: history.length,
    confidences: confidencesOf(history, item.gist.time),
    drawn: { ids: newest(drawn).map((one) => one.id), total: drawn.length },
  };
}
