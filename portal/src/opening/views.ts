// The parts of a Grimoire that the worker hands to the page. Each is small, however large the Grimoire is.

import type { Catalogue, Item } from "../browsing/catalogue";
import type { Grimoire, State } from "../records/grimoire";
import { cut } from "../records/lenient";
import { CITATIONS, type Ancestor, type Testament } from "../records/types";

/** More than two lines of a row can show. */
const EXCERPT_CHARACTERS = 300;
/** Of any one list: an entry's history, a testament's citations, the versions of a playbook. */
export const MAX_LISTED = 200;
/** Of a cited entry. The whole of it is among the entries. */
const CITED_CHARACTERS = 2_000;

export interface Summary {
  lineage: Ancestor[];
  entries: number;
  forgotten: number;
  facts: number;
  /** Of this generation. */
  dreams: number;
  /** Those with the most entries, as labels and in their order. */
  domains: string[];
  state: State | null;
  /** The newest, and newest first. `number` counts from 1 at the oldest. */
  playbooks: { number: number; stamp: string }[];
  testaments: { number: number; name: string; generation: number }[];
}

export interface Row
  extends
    Pick<Item, "id" | "kind" | "confidence" | "feeling" | "tally" | "pnl">,
    Pick<Item["gist"], "time" | "domain" | "status" | "warning"> {
  excerpt: string;
}

export interface Cited {
  testament: Testament;
  /** `text` is null for an entry that was forgotten. */
  sections: Record<(typeof CITATIONS)[number], { id: string; text: string | null }[]>;
}

export function newest<T>(list: T[], most = MAX_LISTED): T[] {
  return list.slice(-most).reverse();
}

export function isOwnDream({ kind, provenance }: Item): boolean {
  return kind === "dream_journal" && provenance === "dream";
}

function domainsOf(items: Item[]): string[] {
  const counts = new Map<string, number>();
  for (const { domain } of items) if (domain) counts.set(domain, (counts.get(domain) ?? 0) + 1);
  const largest = [...counts].sort(([, a], [, b]) => b - a).slice(0, MAX_LISTED);
  return largest.map(([domain]) => domain).sort();
}

export function summaryOf({ grimoire, items }: Catalogue): Summary {
  return {
    lineage: grimoire.lineage.slice(-MAX_LISTED),
    entries: items.length,
    forgotten: grimoire.forgotten.size,
    facts: grimoire.factCount,
    dreams: items.filter(isOwnDream).length,
    domains: domainsOf(items),
    state: grimoire.life(),
    playbooks: newest(grimoire.playbooks.map(({ stamp }, at) => ({ number: at + 1, stamp }))),
    testaments: newest(
      grimoire.testaments.map(({ name, generation }, at) => ({ number: at + 1, name, generation })),
    ),
  };
}

export function rowOf({ grimoire }: Catalogue, item: Item): Row {
  const { id, kind, confidence, feeling, tally, pnl, gist } = item;
  const { time, status, warning } = gist;
  // Two copies can merge into one whose content was cleared.
  const [excerpt, domain] = [
    cut(grimoire.entry(id)?.fields.content ?? "", EXCERPT_CHARACTERS),
    cut(gist.domain, 60),
  ];
  return { id, kind, confidence, feeling, tally, pnl, time, status, warning, excerpt, domain };
}

export function citedBy(grimoire: Grimoire, testament: Testament): Cited {
  const cite = (id: string) => {
    const content = grimoire.entry(id)?.fields.content;
    return { id, text: content === undefined ? null : cut(content, CITED_CHARACTERS) };
  };
  const sections = CITATIONS.map((name) => [name, testament[name].slice(0, MAX_LISTED).map(cite)]);
  return { testament, sections: Object.fromEntries(sections) as Cited["sections"] };
}
