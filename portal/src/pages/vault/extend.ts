// Buying time for an entry.

import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";
import { isSpent, Purchase, type Means } from "styx-client/internal/pay";
import { extensionPrice, TTLS } from "styx-client/internal/prices";
import type { Session } from "styx-client/internal/session";

type VaultEntry = Api["VaultEntry"];

/** A free server can also drop the expiry. */
export type Tier = Api["Ttl"] | "forever";

/** Those not known to have succeeded. They outlive the dialog: a reply may be lost after the money has moved. */
const unfinished = new WeakMap<Session, Map<string, Purchase<VaultEntry>>>();

export function priceOf({ info }: Session, { size }: VaultEntry, tier: Tier): bigint {
  return tier === "forever" ? 0n : extensionPrice(info.vault_prices, tier, size);
}

/** An extension of this entry that may have been paid for. */
export function unansweredFor(session: Session, entry: VaultEntry): { tier: Tier; means: Means } | null {
  for (const tier of TTLS) {
    const means = unfinished.get(session)?.get(`${entry.id} ${tier}`)?.unanswered;
    if (means) return { tier, means };
  }
  return null;
}

export async function extend(
  session: Session,
  entry: VaultEntry,
  tier: Tier,
  means: Means,
): Promise<VaultEntry> {
  const purchases = unfinished.get(session) ?? new Map<string, Purchase<VaultEntry>>();
  const key = `${entry.id} ${tier}`;
  const params = { path: { id: entry.id }, query: { ttl: tier === "forever" ? undefined : tier } };
  const purchase =
    purchases.get(key) ??
    new Purchase(session, priceOf(session, entry, tier), (headers) =>
      body(session.http.POST("/v1/styx/entries/{id}/extend", { params, headers })),
    );
  unfinished.set(session, purchases.set(key, purchase));
  const extended = await purchase.make(means).catch((error: unknown) => {
    if (isSpent(error)) purchases.delete(key);
    throw error;
  });
  purchases.delete(key);
  return extended;
}
