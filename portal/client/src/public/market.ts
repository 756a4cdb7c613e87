import { StyxError } from "../errors.js";
import { body, httpFor, send } from "../http.js";
import { accessTo, collect, fetchListing, purchaseOrder } from "../market/buy.js";
import type { Session } from "../session.js";
import type { Keeper } from "./keeper.js";
import { checkAmount, type Till } from "./till.js";
import type { Market, Purchase } from "./types.js";

export function marketOf(session: Session, keeper: Keeper, till: Till): Market {
  /** The server need not know who is looking. */
  const anonymous = httpFor(session.url, (request) => send(request, session.signal));

  async function purchaseOf(listing: string): Promise<Purchase | undefined> {
    const params = { query: { listing } };
    const { items } = await body(session.http.GET("/v1/styx/marketplace/purchases", { params }));
    return items.find((one) => one.listing === listing.toLowerCase() && one.state !== "refunded");
  }

  async function keysFor({ delivery }: Purchase["terms"]) {
    return delivery === "direct" ? (await keeper.refreshed()).keys : null;
  }

  return {
    search: (text, options) =>
      body(anonymous.GET("/v1/styx/marketplace/listings", { params: { query: { ...options, q: text } } })),

    async buy(id, options) {
      // JavaScript may leave it out, and a purchase has no default.
      checkAmount((options as typeof options | undefined)?.maxSpend);
      const earlier = await purchaseOf(id);
      if (earlier) return earlier;
      if (!session.wallet)
        throw new StyxError("forbidden", "A recovery code cannot buy. Sign in with the wallet.");
      const listing = await fetchListing(anonymous, id.toLowerCase());
      const order = purchaseOrder(session.http, listing, BigInt(listing.price), await keysFor(listing));
      return (await till.pay(order, options.maxSpend)).purchase;
    },

    async download(listing) {
      const purchase = await purchaseOf(listing);
      if (!purchase) throw new StyxError("not_found", `You have not bought ${listing}, or it was refunded.`);
      const [access, keys] = [await accessTo(session.http, purchase.id), await keysFor(purchase.terms)];
      const content = await collect(session.url, access, purchase.terms, keys, session.signal);
      return new Uint8Array(await content.arrayBuffer());
    },
  };
}
