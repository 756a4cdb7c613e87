// Whether the server will renew an entry by itself. It mirrors the sweeper's rules.

import type { Api } from "styx-client/internal/api";
import { leastRenewalPrice } from "styx-client/internal/prices";

type VaultEntry = Api["VaultEntry"];

export type Outlook = "renews" | "damaged" | "off" | "unpinned" | "replaced" | "no_credit" | "no_allowance";

export interface Circumstances {
  prices: Api["VaultPrices"];
  credit: bigint;
  /** What its golem may still spend this month. */
  allowance: bigint;
  /** Its golem's newest bundle that is not damaged. */
  newest: VaultEntry | null;
}

export function isBackup({ type }: VaultEntry): boolean {
  return type === "grimoire_bundle" || type === "grimoire_delta";
}

/** Whether it is the newest bundle, or a delta after that. */
export function isInNewestBackup(entry: VaultEntry, newest: VaultEntry | null): boolean {
  if (!newest || entry.type !== "grimoire_delta") return entry.id === newest?.id;
  return Date.parse(entry.created_at) >= Date.parse(newest.created_at);
}

export function outlookOf(entry: VaultEntry, { prices, credit, allowance, newest }: Circumstances): Outlook {
  if (entry.damaged) return "damaged";
  if (!entry.pinned) {
    if (!isBackup(entry)) return "unpinned";
    if (!entry.renew) return "off";
    if (!isInNewestBackup(entry, newest)) return "replaced";
  }
  const price = leastRenewalPrice(prices, entry);
  if (credit < price) return "no_credit";
  return entry.type === "grimoire_delta" && !entry.pinned && allowance < price ? "no_allowance" : "renews";
}
