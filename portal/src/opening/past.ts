// What a Grimoire tells of a golem's past: its dreams, feelings, profit and playbooks.

import type { Catalogue, Item } from "../browsing/catalogue";
import { changesOf, type Change } from "../browsing/changes";
import type { FEELINGS } from "../browsing/filters";
import type { Grimoire } from "../records/grimoire";
import { isObject } from "../records/lenient";
import { readDream, type Dream } from "../records/life";
import type { Playbook } from "../records/types";
import { isOwnDream, MAX_LISTED, newest } from "./views";

/** What another golem lived through. */
const NOT_ITS_OWN = ["predecessor", "clade", "marketplace", "lethe"];

/** How many episodes were felt in each way. */
export type Feelings = Partial<Record<(typeof FEELINGS)[number], number>>;

export interface Dreamt {
  /** Of its entry. */
  id: string;
  /** `null` if it is malformed. */
  dream: Dream | null;
}

export interface Profit {
  time: number;
  /** In US dollars, up to and with that time. */
  sum: number;
}

export interface Version extends Omit<Playbook, "text"> {
  number: number;
  /** The first of them. */
  changes: Change[];
  total: number;
}

function byTime(items: Item[]): Item[] {
  return items.sort((a, b) => a.gist.time - b.gist.time);
}

/** This generation's, newest first. */
export function dreamsOf({ grimoire, items }: Catalogue, most: number): Dreamt[] {
  return newest(byTime(items.filter(isOwnDream)), most).map(({ id }) => {
    const metadata = grimoire.entry(id)?.fields.metadata;
    return { id, dream: isObject(metadata) ? readDream(metadata.dream) : null };
  });
}

export function feelingsOf({ items }: Catalogue): Feelings {
  const counts: Feelings = {};
  for (const { category, feeling } of items) {
    if (category !== "episodes" || !feeling) continue;
    counts[feeling.name] = (counts[feeling.name] ?? 0) + 1;
    if (feeling.flashbulb) counts.flashbulb = (counts.flashbulb ?? 0) + 1;
  }
  return counts;
}

/** Of this life's own episodes, oldest first. Of many, some at even steps, and the last. */
export function profitOf({ items }: Catalogue): Profit[] {
  const own = items.filter(
    ({ gist, provenance }) => gist.ownPnl !== null && !NOT_ITS_OWN.includes(provenance),
  );
  const step = Math.ceil(own.length / MAX_LISTED);
  let sum = 0;
  return byTime(own)
    .map(({ gist }) => ({ time: gist.time, sum: (sum += gist.ownPnl ?? 0) }))
    .filter((_, at) => (own.length - 1 - at) % step === 0);
}

/** Newest first, each compared with the one before. */
export function versionsOf({ playbooks }: Grimoire, most: number): Version[] {
  return newest([...playbooks.entries()], most).map(([at, { text, ...about }]) => {
    const changes = changesOf(playbooks[at - 1]?.text ?? "", text);
    return { ...about, number: at + 1, changes: changes.slice(0, MAX_LISTED), total: changes.length };
  });
}
