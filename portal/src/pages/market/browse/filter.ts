// What is searched for. It lives in the route, so that it can be linked to.

import type { Api, operations } from "styx-client/internal/api";
import { parseUsdc } from "styx-client/internal/money";

import { TIERS } from "../../shared/tiers";
import { DELIVERIES, KINDS } from "../names";

export const ORDERS: Record<Exclude<Api["ListingOrder"], "relevance">, string> = {
  newest: "Newest",
  cheapest: "Cheapest",
  dearest: "Dearest",
  rating: "Best rated",
  sales: "Most sold",
  reputation: "Seller's reputation",
};

/** Each is empty if it is not set. Prices are as they were typed. */
export type Filter = Record<"q" | "domain" | "tag" | "seller" | "min" | "max", string> & {
  kind: Api["ListingKind"] | "";
  delivery: Api["KeyDelivery"] | "";
  tier: Api["ReputationTier"] | "";
  sort: keyof typeof ORDERS | "";
};

export function filterIn(search: string): Filter {
  const query = new URLSearchParams(search);
  const text = (name: string) => query.get(name)?.trim() ?? "";
  const word = <T extends string>(name: string, known: Record<T, string>) =>
    Object.hasOwn(known, text(name)) ? (text(name) as T) : "";
  return {
    q: text("q"),
    domain: text("domain"),
    tag: text("tag"),
    seller: text("seller"),
    min: text("min"),
    max: text("max"),
    kind: word("kind", KINDS),
    delivery: word("delivery", DELIVERIES),
    tier: word("tier", TIERS),
    sort: word("sort", ORDERS),
  };
}

export function browsePath(filter: Partial<Filter>): string {
  const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value));
  return query.size > 0 ? `/market?${query.toString()}` : "/market";
}

/** Throws for a price that cannot be read. */
export function queryOf(filter: Filter): operations["browse_listings"]["parameters"]["query"] {
  const { min, max, tier, ...rest } = filter;
  const micros = (typed: string) => typed && parseUsdc(typed).toString();
  const query = { ...rest, min_tier: tier, min_price: micros(min), max_price: micros(max) };
  return Object.fromEntries(Object.entries(query).filter(([, value]) => value));
}
