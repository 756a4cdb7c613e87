// Which entries are kept.

import { CATEGORIES, type Category, type Item } from "./catalogue";
import { EMOTIONS } from "./emotion";

export const BANDS = ["low", "medium", "high"] as const;
export const FEELINGS = [...EMOTIONS, "flashbulb"] as const;
export const STATUSES = ["candidate", "active", "deprecated", "archived"] as const;

/** In milliseconds. `words` is how it was asked for. */
export type Period = { words: string } & ({ last: number } | { from: number; before: number | null });

export interface Filters {
  /** With none, all are kept. */
  categories: Category[];
  band: (typeof BANDS)[number] | null;
  period: Period | null;
  emotion: (typeof FEELINGS)[number] | null;
  /** As a label. */
  domain: string | null;
  status: (typeof STATUSES)[number] | null;
}

export const UNFILTERED: Filters = {
  categories: [],
  band: null,
  period: null,
  emotion: null,
  domain: null,
  status: null,
};

/** From all to each in turn, and from several to all. */
export function nextCategory(filters: Filters): Filters {
  const [only, ...more] = filters.categories;
  const next = only ? CATEGORIES.indexOf(only) + 1 : 0;
  return { ...filters, categories: more.length > 0 ? [] : CATEGORIES.slice(next, next + 1) };
}

function bandOf(confidence: number): Filters["band"] {
  return confidence < 0.3 ? "low" : confidence < 0.6 ? "medium" : "high";
}

function isIn(period: Period, time: number, now: number): boolean {
  if ("last" in period) return time >= now - period.last;
  return time >= period.from && time < (period.before ?? Infinity);
}

/** Whether it passes all but `categories`, which lists count by and the graph ignores. */
export function passes(item: Item, { band, period, emotion, domain, status }: Filters, now: number): boolean {
  return (
    (!band || bandOf(item.confidence) === band) &&
    (!period || isIn(period, item.gist.time, now)) &&
    (!emotion ||
      (emotion === "flashbulb" ? item.feeling?.flashbulb === true : item.feeling?.name === emotion)) &&
    (!domain || item.domain === domain) &&
    (!status || item.gist.status === status)
  );
}
