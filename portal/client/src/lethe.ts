// Searching Lethe, the public commons, and naming its lineages.

import type { Api } from "./api.js";
import { StyxError } from "./errors.js";
import { body, type Http } from "./http.js";
import type { Order } from "./orders.js";

export interface Question {
  q: string;
  /** With none, all are searched. */
  domain: string[];
  limit: number;
  regime?: Api["Regime"];
}

/** Named by the whole question, so that only the same search finishes one whose reply was lost. */
export function searchOrder(
  http: Http,
  query: Partial<Question> & { q: string },
  price: bigint,
): Order<Api["LetheAnswer"]> {
  const request = (headers: Record<string, string>) =>
    // The browser's cache would keep the question on disk.
    body(http.GET("/v1/styx/lethe/query", { params: { query }, headers, cache: "no-store" }));
  return { name: `lethe ${JSON.stringify(query)}`, price, request };
}

/** A lineage's hash as the server writes it, or `null` if the text is none. */
export function lineageIn(text: string): string | null {
  const digits = /^(?:0x)?([0-9a-f]{64})$/.exec(text.trim().toLowerCase())?.[1];
  return digits ? `0x${digits}` : null;
}

export function parseLineage(text: string): string {
  const lineage = lineageIn(text);
  if (lineage) return lineage;
  const why = "A lineage hash has 64 hexadecimal digits. It is no address, and cannot be found from one.";
  throw new StyxError("invalid_request", why);
}
