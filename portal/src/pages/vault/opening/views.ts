// The parts of a Grimoire that the worker hands to the page. Each is small, however large the Grimoire is.

import { flatten } from "../../../styx/records/exact";
import type { Entry, Grimoire } from "../../../styx/records/grimoire";
import { CITATIONS, type Ancestor, type Fact, type Kind, type Testament } from "../../../styx/records/types";

/** More than two lines of a row can show. */
const EXCERPT_CHARACTERS = 300;
/** Of any one list: an entry's history, a testament's citations, the versions of a playbook. */
export const MAX_LISTED = 200;
/** Of a cited entry. The whole of it is among the entries. */
const CITED_CHARACTERS = 2_000;

/** Indenting can make JSON a hundred times longer. */
const INDENTED_CHARACTERS = 8_000;
/** Of a field's name, which is repeated for each value under it. */
const NAME_CHARACTERS = 40;

const KINDS_WITH_DETAIL: Kind[] = ["episode", "heuristic", "warning", "causal_link"];

export interface Summary {
  lineage: Ancestor[];
  kinds: Map<Kind, number>;
  entries: number;
  forgotten: number;
  facts: number;
  /** The newest, and newest first. `number` counts from 1 at the oldest. */
  playbooks: { number: number; stamp: string }[];
  testaments: { number: number; name: string; generation: number }[];
}

export interface Row extends Pick<Entry, "id" | "kind" | "confidence"> {
  excerpt: string;
  domain: string;
}

export interface Detail extends Entry {
  /** As JSON, with every digit. */
  metadata: string | null;
  /** What only its kind has. */
  particulars: [string[], string][];
  /** The newest, and newest first. */
  history: Fact[];
  tally: Record<"facts" | "confirmed" | "contradicted" | "uses" | "successes", number>;
}

export interface Cited {
  testament: Testament;
  /** `text` is null for an entry that was forgotten. */
  sections: Record<(typeof CITATIONS)[number], { id: string; text: string | null }[]>;
}

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

function newest<T>(list: T[]): T[] {
  return list.slice(-MAX_LISTED).reverse();
}

export function summaryOf(grimoire: Grimoire): Summary {
  const kinds = grimoire.kinds();
  return {
    lineage: grimoire.lineage.slice(-MAX_LISTED),
    kinds,
    entries: [...kinds.values()].reduce((sum, count) => sum + count, 0),
    forgotten: grimoire.forgotten.size,
    facts: grimoire.factCount,
    playbooks: newest(grimoire.playbooks.map(({ stamp }, at) => ({ number: at + 1, stamp }))),
    testaments: newest(
      grimoire.testaments.map(({ name, generation }, at) => ({ number: at + 1, name, generation })),
    ),
  };
}

export function rowOf({ id, kind, confidence, fields }: Entry): Row {
  // Two copies can merge into one whose content was cleared.
  const [excerpt, domain] = [cut(fields.content || "", EXCERPT_CHARACTERS), cut(fields.domain ?? "", 60)];
  return { id, kind, confidence, excerpt, domain };
}

export function detailOf(grimoire: Grimoire, id: string): Detail | null {
  const entry = grimoire.entry(id);
  if (!entry) return null;
  const [exact, history] = [grimoire.exactFields(id), grimoire.history(id)];
  const compact = JSON.stringify(exact.metadata ?? {});
  const metadata =
    compact.length > INDENTED_CHARACTERS ? compact : JSON.stringify(exact.metadata ?? {}, null, 2);
  const votes = history.filter((fact) => fact.type === "validation");
  const uses = history.filter((fact) => fact.type === "activation");
  const confirmed = votes.filter((vote) => vote.verdict === "confirmed").length;
  return {
    ...entry,
    metadata: metadata === "{}" ? null : metadata,
    particulars: KINDS_WITH_DETAIL.includes(entry.kind)
      ? flatten(exact[entry.kind])
          .slice(0, MAX_LISTED)
          .map(([path, value]) => [path.map((name) => cut(name, NAME_CHARACTERS)), value])
      : [],
    history: newest(history),
    tally: {
      facts: history.length,
      confirmed,
      contradicted: votes.length - confirmed,
      uses: uses.length,
      successes: uses.filter((use) => use.success).length,
    },
  };
}

export function citedBy(grimoire: Grimoire, testament: Testament): Cited {
  const cite = (id: string) => {
    const content = grimoire.entry(id)?.fields.content;
    return { id, text: content === undefined ? null : cut(content, CITED_CHARACTERS) };
  };
  const sections = CITATIONS.map((name) => [name, testament[name].slice(0, MAX_LISTED).map(cite)]);
  return { testament, sections: Object.fromEntries(sections) as Cited["sections"] };
}
