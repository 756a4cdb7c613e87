// Buying time for an entry.

import type { Api } from "../../styx/api";
import { body } from "../../styx/http";
import { Purchase, type Means } from "../../styx/pay";
import { extensionPrice } from "../../styx/prices";
import type { Session } from "../../styx/session";

type VaultEntry = Api["VaultEntry"];

/** A free server can also drop the expiry. */
export type Tier = Api["Ttl"] | "forever";

/** Those not known to have succeeded. They outlive the dialog: a reply may be lost after the money has moved. */
const unfinished = new WeakMap<Session, Map<string, Purchase<VaultEntry>>>();

export function priceOf({ info }: Session, { size }: VaultEntry, tier: Tier): bigint {
  return tier === "forever" ? 0n : extensionPrice(info.vault_prices, tier, size);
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
  const extended = await purchase.make(means);
  purchases.delete(key);
  return extended;
}
