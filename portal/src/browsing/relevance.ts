// How well each entry answers a query, by words.

import { finder, matcher, termsOf } from "../records/search";
import type { Catalogue } from "./catalogue";

export const MAX_QUERY_CHARACTERS = 256;
/** A shorter query is matched by prefix alone, and at once. */
const WEIGHED_FROM = 3;
/** Of the best entry's sum. Exactly half may be worked out a little short. */
const MATCH_FROM = 0.5 - 1e-9;

function charactersOf(query: string): string[] {
  return Array.from(query.trim()).slice(0, MAX_QUERY_CHARACTERS);
}

export function isShort(query: string): boolean {
  return charactersOf(query).length < WEIGHED_FROM;
}

/** For each of the catalogue's items, from 0 for no match to 1. */
export function relevances(catalogue: Catalogue, typed: string): Float64Array {
  const [{ items }, query] = [catalogue, charactersOf(typed).join("")];
  const [sums, named] = [new Float64Array(items.length), catalogue.item(query.toLowerCase())];
  if (!query) return sums.fill(1);
  if (named) return sums.map((_, at) => Number(items[at] === named));
  if (isShort(query)) {
    const matches = matcher(query);
    return sums.map((_, at) => Number(matches(items[at]?.folded ?? "")));
  }
  for (const has of termsOf(query).map(finder)) {
    const holders: number[] = [];
    items.forEach(({ folded }, at) => has(folded) && holders.push(at));
    const weight = Math.log(1 + items.length / holders.length);
    for (const at of holders) sums[at] = (sums[at] ?? 0) + weight;
  }
  const best = sums.reduce((most, sum) => Math.max(most, sum), 0);
  return sums.map((sum) => (sum / best >= MATCH_FROM ? sum / best : 0));
}
