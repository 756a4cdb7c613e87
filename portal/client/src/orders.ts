// Priced requests. One whose reply was lost is finished by the next try, and not made anew.

import { hasCode } from "./errors.js";
import { Purchase, type Means, type Payer } from "./pay.js";

/** What is paid for. A payer has one of each under way at a time. */
export interface Order<T> {
  name: string;
  price: bigint;
  request: (headers: Record<string, string>) => Promise<T>;
}

/** They outlive the dialog: a reply may be lost after the money has moved. */
const unfinished = new WeakMap<Payer, Map<string, Purchase<unknown>>>();

/** The earlier try at an order, if it may have been paid for. */
export function unansweredOrder(payer: Payer, name: string): { price: bigint; means: Means } | null {
  const purchase = unfinished.get(payer)?.get(name);
  return purchase?.unanswered ? { price: purchase.price, means: purchase.unanswered } : null;
}

export async function place<T>(payer: Payer, { name, price, request }: Order<T>, means: Means): Promise<T> {
  const purchases = unfinished.get(payer) ?? new Map<string, Purchase<unknown>>();
  const purchase = (purchases.get(name) as Purchase<T> | undefined) ?? new Purchase(payer, price, request);
  unfinished.set(payer, purchases.set(name, purchase));
  try {
    const result = await purchase.make(means);
    purchases.delete(name);
    return result;
  } catch (error) {
    // The server gives these only for an order that it has not taken, even if a payment came with it.
    const isRefused = hasCode(error, "price_changed", "not_for_sale", "purchase_conflict", "invalid_request");
    // A search is repeated only for a while. After that its payment can get no answer.
    const isStale = hasCode(error, "idempotency_conflict");
    if (isRefused || isStale || !purchase.unanswered) purchases.delete(name);
    throw error;
  }
}
