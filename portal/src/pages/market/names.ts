// The marketplace's words, as people read them.

import type { Api } from "styx-client/internal/api";

export const KINDS: Record<Api["ListingKind"], string> = {
  file: "File",
  grimoire: "Grimoire entries",
  death_archive: "Death Archive",
};

export const DELIVERIES: Record<Api["KeyDelivery"], string> = {
  escrowed: "At once",
  direct: "Direct, by the seller",
};

/** With the time in which a price halves, in an ordinary regime. */
export const DECAYS: Record<Api["Decay"], { name: string; halves?: string }> = {
  fixed: { name: "None" },
  arbitrage: { name: "Arbitrage", halves: "a day" },
  death_archive: { name: "Death Archive", halves: "9 days" },
  lp: { name: "Liquidity", halves: "14 days" },
  momentum: { name: "Momentum", halves: "35 days" },
  mean_reversion: { name: "Mean reversion", halves: "69 days" },
  yield: { name: "Yield", halves: "87 days" },
};

export const MARKS = ["accuracy", "actionability", "novelty"] as const;

export function decays({ decay }: Api["ListingTerms"]): boolean {
  return decay !== undefined && decay !== "fixed";
}

export function listingPath(id: string): string {
  return `/market/listings/${id}`;
}
