// How far an entry is from the golem that holds it, and what that does to its confidence.

import type { Held } from "./entry";
import type { Ancestor } from "./types";

const GENERATION_DISCOUNT = 0.85;
const CLADE_DISCOUNT = 0.8;
/** The most that is kept of a stranger's confidence. */
const CEILINGS = new Map([
  ["marketplace", 0.6],
  ["lethe", 0.5],
]);

export interface Traced {
  provenance: string;
  /** How many times it was handed down. */
  generations: number;
  /** Discounted. */
  confidence: number;
}

/** As the last golem of `lineage` reads it. */
export function trace({ heldSince, gist: { origin, stored } }: Held, lineage: Ancestor[]): Traced {
  const generation = lineage.at(-1)?.generation ?? 1;
  const generations = Math.max(generation - (heldSince ?? generation), 0);
  const ceiling = CEILINGS.get(origin.source);
  const source = ceiling || lineage.some(({ golem }) => golem === origin.golem) ? origin.source : "clade";
  const inherited = Math.min(GENERATION_DISCOUNT ** generations, ceiling ?? 1);
  const discount = source === "clade" && generations === 0 ? CLADE_DISCOUNT : inherited;
  // So that 0.9 × 0.85 reads 0.765, not 0.7649999999999999.
  const confidence = discount < 1 ? Math.round(stored * discount * 1e12) / 1e12 : stored;
  return { provenance: generations > 0 ? "predecessor" : source, generations, confidence };
}
