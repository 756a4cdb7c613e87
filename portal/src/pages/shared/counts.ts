// Sums of the daily counters of the searchable index and of gateways.

import type { Api } from "styx-client/internal/api";

export type Counted = Pick<Api["ActivityDay"], "day" | "counts">;

/** Each search is counted in the first that fits. */
export const LATENCIES = [
  { counter: "latency_under_5ms", range: "< 5", bound: "< 5 ms", tick: "< 5" },
  { counter: "latency_under_60ms", range: "5–60", bound: "< 60 ms", tick: "< 60" },
  { counter: "latency_under_200ms", range: "60–200", bound: "< 200 ms", tick: "< 200" },
  { counter: "latency_under_1000ms", range: "200–1,000", bound: "< 1 s", tick: "< 1,000" },
  { counter: "latency_over", range: "> 1,000", bound: "> 1 s", tick: "more" },
];

export function total(items: Counted[], counter: string): number {
  return items.reduce((sum, { counts }) => sum + (counts[counter] ?? 0), 0);
}

/** A gateway can take its context from the golem's own Grimoire, and then counts nothing else. */
export function usesIndex(items: Counted[]): boolean {
  return items.some(({ counts }) => Object.keys(counts).some((counter) => !counter.startsWith("gateway_")));
}

export function daily(items: Counted[], days: string[], counter: string): number[] {
  const sums = new Map<string, number>();
  for (const { day, counts } of items) sums.set(day, (sums.get(day) ?? 0) + (counts[counter] ?? 0));
  return days.map((day) => sums.get(day) ?? 0);
}

/** A day with no queries has no rate. */
export function dailyHitRate(items: Counted[], days: string[]): (number | null)[] {
  const hits = daily(items, days, "cache_hits");
  return daily(items, days, "queries").map((queries, at) => (queries ? (hits[at] ?? 0) / queries : null));
}

/** The bound of the bucket that a percentile falls in, or `null` with no searches. */
export function latencyAt(items: Counted[], percentile: number): string | null {
  const counts = LATENCIES.map(({ counter }) => total(items, counter));
  const all = counts.reduce((sum, count) => sum + count);
  let seen = 0;
  const at = counts.findIndex((count) => (seen += count) > 0 && seen * 100 >= all * percentile);
  return LATENCIES[at]?.bound ?? null;
}
