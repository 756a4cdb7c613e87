// Buying a listing, and collecting its artifact. That is checked here, and never by the server's word.

import type { Api } from "../api.js";
import { StyxError } from "../errors.js";
import { body, httpFor, send, type Http } from "../http.js";
import type { Keyring } from "../keys.js";
import type { Order } from "../orders.js";
import { checkArtifact, openArtifact } from "./artifact.js";
import { buyerKeyOf, publicKeyOf, unwrapKey } from "./delivery.js";

function needKeys(keys: Keyring | null): Uint8Array[] {
  if (keys) return keys.seks;
  throw new StyxError("no_keys", "A direct delivery is made to your account's keys, which are not at hand.");
}

/** Its price is a quote. */
export async function fetchListing(http: Http, id: string): Promise<Api["Listing"]> {
  const listing = await body(
    http.GET("/v1/styx/marketplace/listings/{listing}", { params: { path: { listing: id } } }),
  );
  if (listing.id !== id) throw new StyxError("untrusted", `Styx gave listing ${listing.id} for ${id}.`);
  return listing;
}

/** A new token for what was bought. */
export function accessTo(http: Http, purchase: string): Promise<Api["Access"]> {
  const params = { path: { purchase } };
  return body(http.POST("/v1/styx/marketplace/purchases/{purchase}/access", { params, body: {} }));
}

export function purchaseOrder(
  http: Http,
  listing: Api["Listing"],
  price: bigint,
  keys: Keyring | null,
): Order<Api["Access"]> {
  const request = (headers: Record<string, string>) => {
    const sek = listing.delivery === "direct" ? needKeys(keys).at(-1) : undefined;
    return body(
      http.POST("/v1/styx/marketplace/listings/{listing}/purchase", {
        params: { path: { listing: listing.id } },
        headers,
        body: { price: price.toString(), public_key: sek && publicKeyOf(buyerKeyOf(sek, listing.id)) },
      }),
    );
  };
  return { name: `purchase ${listing.id}`, price, request };
}

/** It may have been bought in an earlier epoch, and that key stands. */
async function keyIn({ purchase, wrapped_key }: Api["Access"], keys: Keyring | null): Promise<Uint8Array> {
  if (!wrapped_key) throw new StyxError("key_pending", "The seller has not delivered the key yet.");
  const ours = needKeys(keys).map((sek) => buyerKeyOf(sek, purchase.listing));
  try {
    const secret = ours.find((one) => publicKeyOf(one) === purchase.public_key);
    if (secret) return await unwrapKey(secret, wrapped_key, purchase.listing);
    throw new StyxError(
      "wrong_key",
      "It was bought with an X25519 key that is not your account's. Download it with the program that bought it.",
    );
  } finally {
    for (const secret of ours) secret.fill(0);
  }
}

/** The token goes to our own server, whatever `content_url` says. */
async function download(url: string, access: Api["Access"], stop?: AbortSignal) {
  const { response } = await httpFor(url, (request) => send(request, stop)).GET(
    "/v1/styx/marketplace/purchases/{purchase}/content",
    {
      params: { path: { purchase: access.purchase.id } },
      headers: { authorization: `Bearer ${access.access_token}` },
      parseAs: "stream",
    },
  );
  const bytes = await response.arrayBuffer().catch(() => {
    stop?.throwIfAborted();
    throw new StyxError("cut_short", "The download was cut short. Check your connection, and try again.");
  });
  return new Uint8Array(bytes);
}

/** The plain artifact, once it has proved to be what `terms` promise. */
export async function collect(
  url: string,
  access: Api["Access"],
  terms: Api["ListingTerms"],
  keys: Keyring | null,
  stop?: AbortSignal,
): Promise<Blob> {
  const key = terms.delivery === "direct" ? await keyIn(access, keys) : null;
  try {
    const bytes = await download(url, access, stop);
    const content = await (key ? openArtifact(key, bytes, terms) : checkArtifact(bytes, terms));
    stop?.throwIfAborted();
    return new Blob([content]);
  } finally {
    key?.fill(0);
  }
}
