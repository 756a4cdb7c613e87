// How long the Vault keeps an entry, and what that costs.

import type { Api } from "./api.js";

const DAY_MS = 86_400_000;
const BYTES_PER_GB = 1_000_000_000n;

/** After it expires, an entry can still be extended for this long. */
export const GRACE_MS = 30 * DAY_MS;

/** Shortest first. */
export const TTLS: Api["Ttl"][] = ["7d", "30d", "90d", "365d"];

export function daysOf(ttl: Api["Ttl"]): number {
  return parseInt(ttl, 10);
}

export function isFree(prices: Api["VaultPrices"]): boolean {
  return TTLS.every((ttl) => extensionPrice(prices, ttl, 1) === 0n) && BigInt(prices.base_log) === 0n;
}

function storage(prices: Api["VaultPrices"], ttl: Api["Ttl"], bytes: number): bigint {
  return (BigInt(bytes) * BigInt(daysOf(ttl)) * BigInt(prices.per_gb_day) + BYTES_PER_GB - 1n) / BYTES_PER_GB;
}

/** Writing costs the same. */
export function extensionPrice(prices: Api["VaultPrices"], ttl: Api["Ttl"], bytes: number): bigint {
  return BigInt(prices[`base_${ttl}`]) + storage(prices, ttl, bytes);
}

/** The least that the server's own renewal of an entry can cost. */
export function leastRenewalPrice(prices: Api["VaultPrices"], { type, size }: Api["VaultEntry"]): bigint {
  const isLogged = type === "grimoire_delta" || type === "clade_batch";
  return BigInt(isLogged ? prices.base_log : prices.base_7d) + storage(prices, "7d", size);
}

/** Time is added to what is left. An entry that has expired starts again from now. */
export function extendedExpiry(expiresAt: string, ttl: Api["Ttl"], now: number): number {
  return Math.max(Date.parse(expiresAt), now) + daysOf(ttl) * DAY_MS;
}
