// Which entries a list has, and in what order.

import { SEVERITIES } from "../records/particulars";
import type { Emotion } from "../records/types";
import { stands, type Catalogue, type Category, type Item } from "./catalogue";
import { passes, type Filters } from "./filters";
import { relevances } from "./relevance";

const WEEK_MS = 7 * 86_400_000;
/** Scores are compared to nine places, so that two programs agree. */
const PLACES = 1e9;

export const CALM: Emotion = { pleasure: 0, arousal: 0, dominance: 0 };

/** What each sort key orders by, the highest first. */
const KEYS = {
  score: () => 0,
  confidence: (item) => item.confidence,
  recency: (item) => item.gist.time,
  pnl: (item) => item.pnl ?? -Infinity,
  activations: (item) => item.tally.uses,
} satisfies Record<string, (item: Item) => number>;

export type Sort = keyof typeof KEYS;

export interface Browsing {
  query: string;
  filters: Filters;
  sort: Sort;
}

export interface Ranking {
  ranked: { item: Item; score: number }[];
  /** How many each category would have, were it chosen. */
  counts: Record<Category, number>;
}

function scoreOf({ gist, confidence }: Item, relevance: number, mood: Emotion, now: number): number {
  const { pleasure, arousal, dominance } = gist.pad ?? CALM;
  const recency = 0.5 ** (Math.max(now - gist.time, 0) / WEEK_MS);
  const distance = Math.sqrt(
    (pleasure - mood.pleasure) ** 2 + (arousal - mood.arousal) ** 2 + (dominance - mood.dominance) ** 2,
  );
  return relevance * (0.4 + 0.25 * recency + 0.2 * confidence + 0.15 * (1 - distance / Math.sqrt(12)));
}

function keyOf({ query, filters, sort }: Browsing, now: number): (item: Item) => number {
  if (sort !== "score" || query.trim() || filters.categories.join() !== "warnings") return KEYS[sort];
  return (item) =>
    SEVERITIES.indexOf(item.gist.warning?.severity ?? "medium") +
    (stands(item.gist, now) ? SEVERITIES.length : 0);
}

export function rank(catalogue: Catalogue, browsing: Browsing, mood: Emotion, now: number): Ranking {
  const [{ filters }, relevance, key] = [
    browsing,
    relevances(catalogue, browsing.query),
    keyOf(browsing, now),
  ];
  const counts = { episodes: 0, insights: 0, heuristics: 0, warnings: 0, dreams: 0 };
  const ranked: { item: Item; score: number; key: number; rounded: number }[] = [];
  catalogue.newestFirst.forEach(({ item, at }) => {
    const relevant = relevance[at];
    if (!relevant || !passes(item, filters, now)) return;
    counts[item.category]++;
    if (filters.categories.length > 0 && !filters.categories.includes(item.category)) return;
    const score = scoreOf(item, relevant, mood, now);
    ranked.push({ item, score, key: key(item), rounded: Math.round(score * PLACES) });
  });
  // The sort is stable, which leaves ties to the newer.
  ranked.sort((a, b) => b.key - a.key || b.rounded - a.rounded);
  return { ranked, counts };
}
